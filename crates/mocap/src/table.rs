//! The transitions clip by clip, as people see them and overrule them.

use serde::{Deserialize, Serialize};
use walla_anim::ClipId;

use crate::{Moves, Reel, Transition};

/// Agents think about their clips only three times a second, so a transition that was set by hand is open for this
/// long to either side of its frame. Its target moves by as much, which keeps the two clips in step. Seconds.
const OPEN_SECONDS: f32 = 0.2;

/// What the user says about going from one clip to another. It holds for their mirror images too.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ruling {
    /// The clip that is left.
    pub from: ClipId,
    /// The clip that follows.
    pub to: ClipId,
    /// Whether the transitions that would be found between them are dropped.
    pub forbids: bool,
    /// The seconds in each at which one is added.
    pub at: Option<[f32; 2]>,
    /// How long their blends take, in seconds.
    pub blend: Option<f32>,
    /// What their transitions cost.
    pub cost: Option<f32>,
}

/// The ways from one clip to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Passage {
    /// The clip that is left.
    pub from: ClipId,
    /// The clip that follows, as it is or mirrored.
    pub to: ClipId,
    /// How many transitions there are.
    pub count: usize,
    /// The least of their costs.
    pub cost: f32,
    /// The seconds in each clip of the cheapest.
    pub at: [f32; 2],
}

impl Ruling {
    pub(crate) fn covers(&self, from: &Reel, to: &Reel) -> bool {
        (self.from, self.to) == (from.clip, to.clip)
    }

    /// Amends the ways on from one exit.
    pub(crate) fn amend(&self, moves: &Moves, exit: u32, ways: &mut Vec<Transition>) {
        let reel_at = |moment: u32| &moves.reels[moves.moments[moment as usize].reel as usize];
        let from = reel_at(exit);
        for way in ways.iter_mut().filter(|way| self.covers(from, reel_at(way.to))) {
            (way.cost, way.blend) = (self.cost.unwrap_or(way.cost), self.blend.or(way.blend));
        }
        let Some([leaving, entering]) = self.at.filter(|_| from.clip == self.from) else { return };
        let images = [from.mirrored, false].map(|mirrored| &moves.reels[Moves::reel_of(self.to, mirrored) as usize]);
        let late = from.seconds(exit) - leaving;
        let late = if from.looped { late - from.duration * libm::roundf(late / from.duration) } else { late };
        if let Some(to) = images.into_iter().find(|to| to.chosen).filter(|_| late.abs() <= OPEN_SECONDS) {
            let to = to.moment(to.inside(entering + late));
            ways.push(Transition { to, cost: self.cost.unwrap_or(0.0), blend: self.blend });
        }
    }
}

impl Moves {
    /// Each pair of clips that has a transition, in the order of the clips.
    pub fn passages(&self) -> Vec<Passage> {
        let mut all = std::collections::BTreeMap::<_, Passage>::new();
        for from in self.reels.iter().filter(|reel| !reel.mirrored) {
            for exit in (from.first..from.first + from.steps).step_by(2) {
                for way in &self.exits[exit as usize / 2] {
                    let to = &self.reels[self.moments[way.to as usize].reel as usize];
                    let at = [from.seconds(exit), to.seconds(way.to)];
                    let new = Passage { from: from.clip, to: to.clip, count: 0, cost: way.cost, at };
                    let known = all.entry((from.clip, to.clip)).or_insert(new);
                    *known = Passage { count: known.count + 1, ..if new.cost < known.cost { new } else { *known } };
                }
            }
        }
        all.into_values().collect()
    }
}
