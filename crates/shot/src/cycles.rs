//! A cast's cycles, and what cues and edits ask of them.

use walla_base::{Place, Spread, files};
use walla_crowd::Cycling;

use crate::Source;
use crate::assets::resolve_one;
use crate::file::{CycleTable, CycleValue, Named, ShotFile};
use crate::resolver::Resolver;
use crate::values::{At, Drawn};

const AMOUNTS: std::ops::RangeInclusive<f64> = 0.0..=1.0;
const RATES: std::ops::RangeInclusive<f64> = 0.0..=20.0;

/// A cycle, before its file is read.
#[derive(Clone, Debug)]
pub struct CyclePlan {
    /// What cues and edits call it.
    pub name: String,
    /// Its points.
    pub source: Source,
    /// The clip that it was made on, and where that was written.
    pub clip: Option<(String, Place)>,
    /// How much of it each agent has.
    pub amount: Spread,
    /// How fast each plays it.
    pub pace: Spread,
    /// Whether it repeats.
    pub is_looped: bool,
}

fn name_of(table: &CycleTable) -> Option<String> {
    let stem = |file: &At<String>| files::stem(file.split('#').next().unwrap_or(file).as_ref());
    table.name.as_ref().map(|name| name.value.clone()).or(table.file.as_ref().map(stem))
}

impl Resolver<'_> {
    pub fn cycle_plans(&mut self, tables: &[At<CycleTable>]) -> Vec<CyclePlan> {
        let one = |(at, table): (usize, &At<CycleTable>)| {
            self.require(table.file.is_some(), &table.span, "a cycle needs its `file`")?;
            let is_new = tables[..at].iter().all(|other| name_of(other) != name_of(table));
            self.require(is_new, &table.span, "another cycle of this cast has the same name: give this one a `name`")?;
            let is_free = table.clip.is_none();
            self.goes_with(&table.rate, "a cycle with a `clip` goes at that clip's rate", is_free);
            self.goes_with(&table.r#loop, "a cycle with a `clip` repeats as that clip does", is_free);
            Some(CyclePlan {
                name: name_of(table)?,
                source: self.diagnostics.keep(resolve_one(self.sources, table.file.as_ref()?))?,
                clip: table.clip.as_ref().map(|name| self.mention(name)),
                amount: self.drawn(&table.amount, "amount", AMOUNTS, 1.0).unwrap_or(Spread::exactly(1.0)),
                pace: self.drawn(&table.rate, "rate", RATES, 1.0).unwrap_or(Spread::exactly(1.0)),
                is_looped: table.r#loop.as_ref().is_none_or(|typed| typed.value),
            })
        };
        tables.iter().enumerate().filter_map(one).collect()
    }

    pub fn cyclings(&mut self, file: &ShotFile, table: &Named<At<CycleValue>>) -> Vec<Cycling<Spread>> {
        let known: Vec<_> = file.cast.values().flat_map(|cast| &cast.cycle).filter_map(|it| name_of(it)).collect();
        let one = |(name, typed): (&At<String>, &At<CycleValue>)| {
            self.one_of(name, "cycle", &known)?;
            let (amount, rate) = match typed.value {
                CycleValue::Amount(amount) => (Some(amount), None),
                CycleValue::Anew { amount, rate } => (amount, Some(rate)),
            };
            let mut drawn = |own: Option<Drawn>, key, range| self.drawn(&own.map(|it| typed.with(it)), key, range, 1.0);
            let amount = drawn(amount, "amount", AMOUNTS).unwrap_or(Spread::exactly(1.0));
            Some(Cycling { name: name.value.clone(), amount, rate: drawn(rate, "rate", RATES) })
        };
        table.iter().filter_map(one).collect()
    }
}
