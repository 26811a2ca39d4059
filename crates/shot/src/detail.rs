//! What lighting says about some agents' levels of detail.

use walla_render::Grade;

use crate::Name;
use crate::file::LodTable;
use crate::resolver::Resolver;
use crate::values::At;

/// Some agents, and how their level of detail is chosen.
#[derive(Clone, Debug)]
pub struct LodPlan {
    /// Groups and IDs. With none, it is for everyone.
    pub names: Vec<Name>,
    /// What they get.
    pub grade: Grade,
}

impl Resolver<'_> {
    pub fn lod(&mut self, table: &At<LodTable>) -> Option<LodPlan> {
        self.require(table.level.is_some() != table.bias.is_some(), &table.span, "give a `level` or a `bias`")?;
        let level =
            self.number(&table.level, "level", 0..=walla_rig::LEVELS as u32 - 1).map(|own| Grade::Level(own as u8));
        let grade = level.or(self.number(&table.bias, "bias", -16.0..=16.0).map(Grade::Bias))?;
        Some(LodPlan { names: self.names(table.group.iter().chain(&table.agents)), grade })
    }
}
