//! What lighting says about some agents' levels of detail.

use walla_base::Place;
use walla_render::Grade;

use crate::file::LodTable;
use crate::shot::Resolver;
use crate::values::At;

/// Some agents, and how their level of detail is chosen.
#[derive(Clone, Debug)]
pub struct LodPlan {
    /// Groups and IDs, each with where it was written. With none, it is for everyone.
    pub names: Vec<(String, Place)>,
    /// What they get.
    pub grade: Grade,
}

impl Resolver<'_> {
    pub fn lod(&mut self, table: &At<LodTable>) -> Option<LodPlan> {
        self.require(table.level.is_some() != table.bias.is_some(), &table.span, "give a `level` or a `bias`")?;
        let level =
            self.number(&table.level, "level", 0..=walla_rig::LEVELS as u32 - 1).map(|own| Grade::Level(own as u8));
        let grade = level.or(self.number(&table.bias, "bias", -16.0..=16.0).map(Grade::Bias))?;
        let names = table.group.iter().chain(&table.agents);
        Some(LodPlan { names: names.map(|name| (name.value.clone(), self.sources.place(&name.span))).collect(), grade })
    }
}
