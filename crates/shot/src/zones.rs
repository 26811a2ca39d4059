//! Where a shot's agents may walk: the costs and gates of its regions, and its casts' limits.

use walla_nav::{NavSettings, Zone};

use crate::file::{CastTable, ShotFile};
use crate::shot::{FURTHEST_FRAME, Resolver};

impl Resolver<'_> {
    /// The regions that have a cost or are gates.
    pub fn zones(&mut self, file: &ShotFile) -> Vec<Zone> {
        let mut zones = Vec::new();
        for (table, region) in file.region.values().zip(self.regions.clone()) {
            let cost = self.number(&table.cost, "cost", 0.1..=1000.0);
            let opens = self.number(&table.opens, "opens", -FURTHEST_FRAME..=FURTHEST_FRAME);
            let shuts = self.number(&table.shuts, "shuts", -FURTHEST_FRAME..=FURTHEST_FRAME);
            if let Some(typed) = table.shuts.as_ref().filter(|_| opens.is_some()) {
                self.require(opens != shuts, &typed.span, "a gate cannot open and shut on the same frame");
            }
            zones.extend((cost.is_some() || opens.or(shuts).is_some()).then_some(Zone { region, cost, opens, shuts }));
        }
        zones
    }

    /// The ground that a cast can walk on.
    pub fn footing(&mut self, table: &CastTable) -> NavSettings {
        let usual = NavSettings::default();
        NavSettings {
            slope: self.number(&table.slope, "slope", 1.0..=80.0).map_or(usual.slope, f32::to_radians),
            step: self.length(&table.step, "step", 0.01..=0.45).unwrap_or(usual.step),
            ..usual
        }
    }
}
