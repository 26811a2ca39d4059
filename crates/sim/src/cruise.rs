//! Most agents, most of the time, just walk on. They decide less often, and sixteen of them are moved at once.

use std::f32::consts::{PI, TAU};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::Vec2;
use serde::{Deserialize, Serialize};
use walla_base::math::heading_of;
use walla_crowd::Beat;

use crate::near::Plans;
use crate::stride::{
    DRIFT_SLEW, FASTEST_TURN, LONGER, MOST_DRIFT, MOST_SWERVE, Pace, SHORTER, SIDEWAYS, TURN_SECONDS, TURN_SLEW,
};
use crate::walker::{Aim, Presence, Step, Walker};
use crate::{Action, Order};

/// Someone skips a thought if nobody would come within this many metres in this many seconds, and two by the next.
pub(crate) const SAFETY: [(f32, f32); 2] = [(0.6, 0.75), (0.66, 1.1)];
/// They have to be this far from their spot, and between these speeds. Metres; metres a second.
const FAR: f32 = 3.0;
const EASY_SPEEDS: (f32, f32) = (0.5, 1.9);
/// Steps from one thought to the next.
const STEPS: u8 = 2;

/// What an agent who just walks on has settled until it next thinks.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Cruise {
    /// The steps that are left. With none, it is not cruising.
    pub steps: u8,
    /// How many thoughts it skips.
    pub skipped: u8,
    /// Whether its clip needs no look at the next step.
    pub plays_on: bool,
    /// Whether its cue needs no look until then, and when that began.
    pub is_steady: bool,
    began: Beat,
    /// The heading of its wish.
    bearing: f32,
    /// The moment that its clip was last at.
    pub moment: u32,
}

impl Cruise {
    /// How many times as long as usual it is since the last thought.
    #[inline]
    pub fn take_lapse(&mut self) -> f32 {
        f32::from(1 + std::mem::take(&mut self.skipped))
    }
}

impl Walker {
    #[inline]
    fn has_far_to_go(&self) -> bool {
        matches!(self.aim, Aim::Go(wanted) | Aim::Reach(wanted, FAR..) if wanted != Vec2::ZERO)
    }

    /// It has just thought. Neighbours and walls would let it skip `spare` thoughts.
    #[inline]
    pub fn set_cruise(&mut self, step: &Step, spare: u8) {
        let is_calm = self.has_played
            && self.wishes_to_go()
            && self.has_far_to_go()
            && !self.is_perched
            && self.escape.is_none()
            && self.settling.seconds <= 0.0
            && self.build.reach == 0.0
            && [self.shuffle, self.sidestep, self.shove, self.making_way] == [Vec2::ZERO; 4]
            && step.company.group.turning_radius.is_none()
            && step.world.movers.is_empty()
            && !step.world.has_frozen;
        let Some(cue) = self.cue.index.filter(|_| is_calm).map(|index| &step.company.group.cues[index]) else { return };
        let is_own_master = cue.order == Order::Loose
            && cue.arrive.is_none()
            && self.party.size <= 1
            && matches!(
                cue.action,
                Action::GoTo { .. } | Action::GoAlong(_) | Action::Follow { .. } | Action::Wander { .. }
            );
        let is_steady = is_own_master
            && !step.company.has_triggers
            && !self.cue.is_over
            && self
                .cue
                .ends
                .is_none_or(|end| end > step.beat() + Beat::from(STEPS * (1 + spare)) * step.clock.key_beats);
        let is_at_ease = is_own_master
            & (EASY_SPEEDS.0.powi(2)..EASY_SPEEDS.1.powi(2)).contains(&self.velocity.length_squared())
            & step.terrain.gate_ahead(self.spot, self.wish, step.frame()).is_none();
        let (skipped, began, bearing) = (spare * u8::from(is_at_ease), self.cue.began, heading_of(self.wish));
        self.cruise = Cruise { steps: STEPS * (1 + skipped), skipped, is_steady, began, bearing, ..self.cruise };
    }

    /// Ends its cruise if its cue has just changed its mind.
    #[inline]
    pub fn review_cruise(&mut self) {
        let goes_on = self.presence == Presence::Here && self.cue.began == self.cruise.began && self.has_far_to_go();
        self.cruise.steps *= u8::from(goes_on);
    }
}

/// What moving each of sixteen agents takes, and then gives.
#[derive(Default)]
pub(crate) struct Cruisers {
    /// The clips' velocity in the agent's space, and then the move in the world.
    own: [[f32; 16]; 2],
    /// The clips' rate of turn, and then the turn.
    turn: [f32; 16],
    drift: [[f32; 16]; 2],
    turn_drift: [f32; 16],
    heading: [f32; 16],
    wish: [[f32; 16]; 2],
    recoil: [[f32; 16]; 2],
    /// The heading from which the clips' own turn would end along the wish.
    bearing: [f32; 16],
    /// Its size, and then the clips' speed.
    size: [f32; 16],
    /// 1 if the clip is under way.
    goes: [f32; 16],
}

#[inline(always)]
fn within<S: Simd>(value: f32x16<S>, most: f32x16<S>) -> f32x16<S> {
    value.max(-most).min(most)
}

#[inline(always)]
fn ease<S: Simd>(share: f32x16<S>) -> f32x16<S> {
    let share = share.max(0.0).min(1.0);
    share * share * (3.0 - share * 2.0)
}

#[inline(always)]
fn wrapped<S: Simd>(angle: f32x16<S>) -> f32x16<S> {
    // Adding this rounds to a whole number.
    const WHOLE: f32 = 12_582_912.0;
    angle - ((angle * (0.5 / PI) + WHOLE) - WHOLE) * TAU
}

#[inline(always)]
fn shortened<S: Simd>(vector: Plans<S>, most: f32x16<S>) -> Plans<S> {
    vector.times((most / vector.length().max(1e-9)).min(1.0))
}

/// The sine and the cosine, from series for half of the angle.
#[inline(always)]
fn direction<S: Simd>(heading: f32x16<S>) -> Plans<S> {
    let half = wrapped(heading) * 0.5;
    let x = half * half;
    let sin = half * ((((x * (1.0 / 362_880.0) - 1.0 / 5040.0) * x + 1.0 / 120.0) * x - 1.0 / 6.0) * x + 1.0);
    let cos = ((((x * (-1.0 / 3_628_800.0) + 1.0 / 40320.0) * x - 1.0 / 720.0) * x + 1.0 / 24.0) * x - 0.5) * x + 1.0;
    Plans { x: sin * cos * 2.0, z: cos * cos - sin * sin }
}

impl Cruisers {
    /// Puts an agent in a lane, unless it is stopping: a stop is stretched to land on its spot.
    #[inline(always)]
    pub fn load(&mut self, lane: usize, walker: &mut Walker, step: &Step) -> bool {
        let (lane, pace @ Pace { velocity: own, turn_rate: turn, moment, .. }) = (lane % 16, walker.clips_pace(step));
        walker.cruise.plays_on = walker.plays_on(step, &pace);
        walker.cruise.moment = step.moves.moments.element_offset(moment).unwrap_or(0) as u32;
        let pairs = [&mut self.own, &mut self.drift, &mut self.wish, &mut self.recoil];
        for (pair, value) in pairs.into_iter().zip([own, walker.drift, walker.wish, walker.recoil]) {
            (pair[0][lane], pair[1][lane]) = (value.x, value.y);
        }
        (self.turn[lane], self.turn_drift[lane], self.heading[lane]) = (turn, walker.turn_drift, walker.heading);
        self.bearing[lane] = walker.cruise.bearing - 0.5 * (moment.turned[0] + moment.turned[1]);
        (self.size[lane], self.goes[lane]) = (walker.size, f32::from(moment.goes()));
        moment.to_rest.is_none()
    }

    /// What [`Walker::move_root`] does, for those who cruise.
    pub fn advance(&mut self, level: Level, seconds: f32) {
        dispatch!(level, simd => self.advance_with(simd, seconds));
    }

    #[inline(always)]
    fn advance_with<S: Simd>(&mut self, simd: S, seconds: f32) {
        let (own, heading) = (Plans::load(simd, self.own.each_ref()), f32x16::load_array(simd, self.heading));
        let (speed, goes) = (own.length(), f32x16::load_array(simd, self.goes).simd_gt(0.0));
        let under_way = ease(speed / (f32x16::load_array(simd, self.size) * 0.35));
        let fastest = goes.select((under_way * 0.55 + 0.45) * FASTEST_TURN.0, under_way);
        let error = wrapped(f32x16::load_array(simd, self.bearing) - heading);
        let wanted = within(error * (1.0 / TURN_SECONDS), fastest.min(MOST_SWERVE / speed.max(0.1)));
        let turn_drift = f32x16::load_array(simd, self.turn_drift);
        let turn_drift = turn_drift + within(wanted - turn_drift, f32x16::splat(simd, TURN_SLEW * seconds));
        let turn = (f32x16::load_array(simd, self.turn) + turn_drift) * seconds;

        let facing = direction(heading + turn * 0.5);
        let left = Plans { x: facing.z, z: -facing.x };
        let (wish, recoil) = (Plans::load(simd, self.wish.each_ref()), Plans::load(simd, self.recoil.each_ref()));
        let wish = Plans { x: wish.dot(left), z: wish.dot(facing) };
        let recoil = Plans { x: recoil.dot(left), z: recoil.dot(facing) };
        let along = own.times(1.0 / speed.max(1e-9));
        let ahead = (wish.plus(recoil).dot(along) - speed).max(speed * -SHORTER).min(speed * LONGER);
        let aside = wish.dot(along.perp()) * ease((wish.dot(along) / wish.length().max(1e-9) - 0.5) * (1.0 / 0.35));
        let aside = within(aside, speed * SIDEWAYS) + recoil.dot(along.perp());
        let drift = Plans::load(simd, self.drift.each_ref());
        let change = along.times(ahead).plus(along.perp().times(aside)).minus(drift);
        let drift = drift.plus(shortened(change, f32x16::splat(simd, DRIFT_SLEW * seconds)));
        let drift = shortened(drift, speed * MOST_DRIFT);
        let offset = left.times((own.x + drift.x) * seconds).plus(facing.times((own.z + drift.z) * seconds));

        (self.own, self.drift) = ([offset.x.to_array(), offset.z.to_array()], [drift.x.to_array(), drift.z.to_array()]);
        (self.turn, self.turn_drift, self.size) = (turn.to_array(), turn_drift.to_array(), speed.to_array());
    }

    /// Ends the step of the agent in a lane.
    #[inline]
    pub fn unload(&self, lane: usize, walker: &mut Walker, step: &Step) {
        let (lane, pair) = (lane % 16, |both: &[[f32; 16]; 2]| Vec2::new(both[0][lane % 16], both[1][lane % 16]));
        #[cfg(debug_assertions)]
        self.compare_with_the_plain_stride(lane, walker, step);
        (walker.drift, walker.turn_drift) = (pair(&self.drift), self.turn_drift[lane]);
        walker.go(step, pair(&self.own), self.turn[lane], self.size[lane]);
    }

    /// Every test that simulates holds the lanes to their plain twin.
    #[cfg(debug_assertions)]
    fn compare_with_the_plain_stride(&self, lane: usize, walker: &Walker, step: &Step) {
        let Walker { random, size, heading, aim, wish, recoil, drift, turn_drift, playing, fading, .. } = *walker;
        let mut twin =
            Walker { size, heading, aim, wish, recoil, drift, turn_drift, playing, fading, ..Walker::default() };
        // Off the floors nothing stops it, and half a turn from its wish it may go either way.
        twin.is_perched = true;
        if random.with(step.key as u64).index(16) == 0 && heading.abs() < 20.0 && walker.turn_to(wish).abs() < 1.0 {
            twin.move_root(step);
            let offset = Vec2::new(self.own[0][lane], self.own[1][lane]);
            assert!(
                twin.position().distance(offset) < 1e-4 * size.max(1.0)
                    && (twin.heading - heading - self.turn[lane]).abs() < 1e-4
            );
        }
    }
}
