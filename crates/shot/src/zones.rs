//! Where a shot's agents may walk: the costs and gates of its regions, and its casts' limits.

use walla_base::Diagnostic;
use walla_nav::{NavSettings, Zone};

use crate::CastPlan;
use crate::file::{CastTable, ShotFile};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;

/// A foot finds ground this far above the root. Metres.
const HIGHEST_STEP: f32 = 0.45;
/// A `step` under this was typed in the wrong unit. Metres, for an adult.
const LOWEST_STEP: f32 = 0.02;
/// Casts whose `height` is within these shares of a tall person's have a person's room.
const USUAL_SIZES: std::ops::Range<f32> = 0.6..1.3;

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

    /// The ground that a cast can walk on. Dolls and giants need room in proportion.
    pub fn footing(&mut self, table: &CastTable, cast: &CastPlan) -> NavSettings {
        let usual = NavSettings::default();
        let size =
            cast.height.map(|height| height.high as f32 / usual.height).filter(|size| !USUAL_SIZES.contains(size));
        let (size, step) = (size.unwrap_or(1.0), self.length(&table.step, "step", 0.001..=100.0));
        if let Some(typed) = table.step.as_ref().filter(|_| step > Some(HIGHEST_STEP)) {
            let warning = Diagnostic::warning(format!("feet are not planted on steps over {HIGHEST_STEP} m high"));
            let hint = "agents will climb them all the same; if these are ordinary stairs, give [set] its `units`";
            self.diagnostics.push(warning.at(self.sources.place(&typed.span)).hint(hint));
        }
        if let Some(typed) = table.step.as_ref().filter(|_| step.is_some_and(|step| step < LOWEST_STEP * size)) {
            let warning = Diagnostic::warning("with so low a `step`, any kerb or bump is a wall");
            self.diagnostics.push(warning.at(self.sources.place(&typed.span)).hint("it is in the shot's `units`"));
        }
        NavSettings {
            radius: usual.radius * size,
            height: usual.height * size,
            slope: self.number(&table.slope, "slope", 1.0..=80.0).map_or(usual.slope, f32::to_radians),
            step: step.unwrap_or((usual.step * size).min(HIGHEST_STEP)),
            area: None,
        }
    }
}
