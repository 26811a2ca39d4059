//! The approved cache that a shot is pinned to.

use std::path::PathBuf;

use walla_base::Place;

use crate::assets::expand;
use crate::file::FreezeTable;
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::At;

/// What a shot says of its approved cache.
#[derive(Clone, Debug)]
pub struct FreezePlan {
    /// The cache.
    pub cache: PathBuf,
    /// Patterns for the groups and agents that are simulated again, with where each was written.
    pub except: Vec<(String, Place)>,
    /// The frame from which they are.
    pub from: Option<f64>,
    /// Where it was written.
    pub place: Place,
}

impl Resolver<'_> {
    pub fn freeze(&mut self, table: &At<FreezeTable>) -> Option<FreezePlan> {
        self.require(table.cache.is_some(), &table.span, "`freeze` needs the approved `cache`")?;
        let typed = table.cache.as_ref()?;
        let mut found = self.diagnostics.keep(expand(self.sources, typed, &typed.span))?;
        self.require(
            found.len() == 1,
            &typed.span,
            format!("this has to be one file, and it matches {}", found.len()),
        )?;
        Some(FreezePlan {
            cache: found.remove(0),
            except: table.except.iter().map(|name| self.mention(name)).collect(),
            from: self.number(&table.from, "from", -FURTHEST_FRAME..=FURTHEST_FRAME),
            place: self.sources.place(&typed.span),
        })
    }
}
