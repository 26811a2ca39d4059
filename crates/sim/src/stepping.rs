//! Takes some agents through a step. A few at a time go through each part of it together, and each part gets only those
//! who are due for it, which keeps the processor's caches warm and its guesses right.

use walla_base::simd::{self, prefetch};

use crate::cruise::Cruisers;
use crate::near::each_bit;
use crate::neighbours::{Noted, Told};
use crate::surroundings::Surroundings;
use crate::walker::{Presence, Step, Walker};

/// Agents who go together.
const FEW: usize = 16;

/// Agents who are stored together, and what the grid knows of them.
pub(crate) type Batch<'a> = (&'a mut [Walker], &'a mut [Noted], &'a mut [Told]);

impl Walker {
    pub fn heed_cues(&mut self, step: &Step) {
        if self.is_cued(step) && !self.is_down && !self.is_left_alone() {
            self.follow_cues(step);
            self.review_cruise();
        }
    }

    /// A large crowd fits in no cache, so each agent is asked for from memory a little before its turn.
    #[inline(always)]
    fn fetch_what_walks(&self) {
        prefetch(&self.presence);
        prefetch(&self.fading[1]);
        prefetch(&self.spot);
        prefetch(&self.shuffle);
        prefetch(&self.keys);
    }

    /// That part, once it has come, tells what else is needed.
    #[inline(always)]
    fn fetch_what_is_due(&self, step: &Step) {
        let soon = step.moves.moments.get(self.cruise.moment as usize + 2..).and_then(<[_]>::first_chunk::<3>);
        soon.into_iter().for_each(prefetch);
        self.keys.last().into_iter().for_each(prefetch);
        if self.cruise.steps == 0 {
            prefetch(&self.impasse);
            prefetch(&self.cue);
            prefetch(&self.script);
            prefetch(&self.random);
            prefetch(&self.jam);
            prefetch(&self.spans);
        }
    }

    #[inline]
    fn is_left_alone(&self) -> bool {
        (self.cruise.steps > 0) & self.cruise.is_steady
    }
}

/// A bit for each who passes.
#[inline(always)]
fn those(walkers: &[Walker], passes: impl Fn(&Walker) -> bool) -> u32 {
    walkers.iter().rev().fold(0, |bits, walker| bits << 1 | u32::from(passes(walker)))
}

/// There is a step for each group. If the agents `are_cued`, they have heeded their cues already.
pub(crate) fn advance((mut rest, noted, told): Batch, (steps, are_cued): (&[Step], bool), around: &mut Surroundings) {
    let (mut cruisers, step_of) = (Cruisers::default(), |walker: &Walker| &steps[walker.group as usize]);
    for (noted, told) in noted.chunks_mut(FEW).zip(told.chunks_mut(FEW)) {
        let walkers = rest.split_off_mut(..noted.len()).unwrap_or_default();
        let present = those(walkers, |walker| (walker.presence == Presence::Here) & !walker.is_down);
        let free = if steps[0].world.has_frozen { present & those(walkers, |one| one.pin.is_none()) } else { present };
        let was_alone = those(walkers, Walker::is_left_alone);
        for at in each_bit(if are_cued { 0 } else { present & !was_alone }) {
            let step = step_of(&walkers[at]);
            walkers[at].heed_cues(step);
        }
        let mut cruising = free & those(walkers, |walker| walker.cruise.steps > 0);
        for at in each_bit(free & !cruising) {
            let (step, walker) = (step_of(&walkers[at]), &mut walkers[at]);
            if !step.world.movers.is_empty() && step.company.deck.is_none() {
                walker.await_blows(step);
                if !walker.is_unaware(step) {
                    walker.mind_props(step);
                }
            }
            around.steer(walker, step);
            cruising |= u32::from(walker.cruise.steps > 0) << at;
        }
        for at in each_bit(free & !(cruising & those(walkers, |walker| walker.cruise.plays_on))) {
            let step = step_of(&walkers[at]);
            walkers[at].cruise.plays_on = false;
            walkers[at].choose_clip(step);
        }
        for at in each_bit(cruising) {
            let step = step_of(&walkers[at]);
            cruising ^= u32::from(!cruisers.load(at, &mut walkers[at], step)) << at;
            rest.get(FEW + at).into_iter().for_each(Walker::fetch_what_walks);
        }
        if cruising != 0 {
            cruisers.advance(simd::level(), steps[0].seconds);
        }
        for (at, walker) in walkers.iter_mut().enumerate() {
            if cruising >> at & 1 == 1 {
                cruisers.unload(at, walker, step_of(walker));
            } else if free >> at & 1 == 1 {
                walker.move_root(step_of(walker));
            }
            rest.get(at).into_iter().for_each(|next| next.fetch_what_is_due(step_of(next)));
            walker.cruise.steps = walker.cruise.steps.saturating_sub(1);
            let is_as_told = was_alone >> at & 1 == 1;
            (noted[at], told[at]) =
                if is_as_told { around.everyone.note_move(walker) } else { around.everyone.note(walker) };
        }
    }
}
