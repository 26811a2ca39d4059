//! Props that stand or crawl are walked round, and any prop that runs into someone is noted.

use crate::journal::Note;
use crate::movers::{CRAWL, Footprint, Mover};
use crate::walker::{Aim, Step, Walker};

/// A prop is steered round from this far off, with this much to spare. Metres.
const SIGHT: f32 = 8.0;
const SPARE: f32 = 0.3;

impl Walker {
    /// Bends its aim round the end of a prop that is in its way.
    pub fn go_round_props(&mut self, step: &Step) {
        let (wanted, distance) = match self.aim {
            Aim::Go(wanted) => (wanted, None),
            Aim::Reach(wanted, distance) => (wanted, Some(distance)),
            Aim::Stand(_) | Aim::Act => return,
        };
        let (here, onward, berth) = (self.position(), wanted.normalize_or_zero(), self.berth());
        let prints = step.world.movers.iter().map(|mover| mover.at(step.key));
        let slow = prints.filter(|print| print.velocity.length() <= CRAWL && print.is_level_with(self.spot.position.y));
        let covers =
            |print: &&Footprint| distance.is_some_and(|distance| print.gap(here + onward * distance).length() < berth);
        if let Some(print) = slow.clone().find(covers) {
            // Its spot is under a prop, so it stops beside that.
            if print.gap(here).length() < berth + 1.0 {
                (self.aim, self.cue.is_over) = (Aim::Stand(None), true);
                self.note(step.beat(), Note::GaveUp);
            }
            return;
        }
        let ahead = onward * distance.map_or(SIGHT, |distance| distance.min(SIGHT));
        let mut ends = slow.filter_map(|print| print.way_round(here, ahead, berth + SPARE)).flatten();
        if let Some(end) = ends.find(|&end| step.terrain.is_clear(self.spot, end)) {
            self.aim = Aim::Go(end.normalize_or_zero() * wanted.length());
        }
    }

    /// Notes the first time that a prop runs into it.
    pub fn check_for_a_hit(&mut self, step: &Step) {
        let hits = |mover: &&Mover| {
            let print = mover.at(step.key + 1);
            print.is_level_with(self.spot.position.y) && print.gap(self.position()).length() < 0.1
        };
        if let Some(mover) = step.world.movers.iter().find(hits).filter(|_| self.hit.is_none()) {
            self.hit = Some((mover.prop, step.beat()));
            self.note(step.beat(), Note::WasHit(mover.prop));
        }
    }
}
