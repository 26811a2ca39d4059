//! Turns what a cue wants into what an agent wishes, given who and what is near it.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec2;
use walla_base::math::{direction_of, plan};
use walla_base::simd;
use walla_nav::Wall;

use crate::avoid::{Steerer, steer};
use crate::choose::SLOWEST_PACE;
use crate::cruise::SAFETY;
use crate::gates::waits_at_a_gate;
use crate::impasse::{Impasse, Outlook};
use crate::near::{Near, Neighbour, Plans};
use crate::neighbours::Neighbours;
use crate::postures::Posture;
use crate::press;
use crate::walker::{Aim, Step, Walker};

/// Walls are looked for this far. Metres.
const WALL_REACH: f32 = 2.0;
/// Someone is in the way within this strip ahead: its half width and its length in metres, and the seconds of
/// closing that are added to that.
const IN_THE_WAY: (f32, f32, f32) = (0.4, 0.62, 0.45);
/// A walk cannot bend round someone who is in the way by more than this, as a cosine.
const SHARPEST_DODGE: f32 = 0.8;
/// People flinch from passing nearer than this many metres, within this many seconds.
const BRUSH: (f32, f32) = (0.55, 0.3);
/// Nearer than this many metres they step apart whatever their clips do: that many times as hard, and at up to this many
/// metres a second beside a share of their speed.
const SHOVE: (f32, f32, f32) = (0.45, 2.0, 0.35);
/// The sense of a crowd comes and goes over a couple of seconds, so that lanes do not waver.
const CROWDING_GAIN: f32 = 0.08;
/// Someone who sets off is soon this fast. Metres a second.
const STARTING_SPEED: f32 = 0.6;
/// Within this of its spot, an agent has no room left to dodge. Metres.
const LAST_STEPS: f32 = 1.2;

/// Someone makes way for one who would pass within this many metres, this many seconds before that.
const MAKING_WAY: (f32, f32) = (0.6, 3.0);
/// The fastest sidestep, and how soon before a meeting it begins. Metres a second; seconds.
const SIDESTEP: (f32, f32) = (0.8, 1.5);
/// The fastest shuffle, for the standard leg. Metres a second.
pub(crate) const SHUFFLE: f32 = 0.26;
/// People shuffle up to this many metres from each other, closing the gap over this many seconds.
const PRESSED: (f32, f32) = (0.52, 0.7);

/// Everyone, and room for what is near one of them.
pub(crate) struct Surroundings<'a> {
    pub everyone: &'a Neighbours,
    pub near: Near,
    pub walls: Vec<Wall>,
}

/// What a first look at those who are near tells.
struct Glance {
    /// A bit for each who is so, as in the next two.
    brushing: u32,
    pressing: u32,
    in_the_way: u32,
    /// How many thoughts the agent could skip before anyone came too near.
    spare: u8,
    /// The way that the agent is going, or else facing.
    facing: Vec2,
}

impl<'a> Surroundings<'a> {
    pub fn new(everyone: &'a Neighbours) -> Self {
        Self { everyone, near: Near::default(), walls: Vec::new() }
    }

    pub fn steer(&mut self, walker: &mut Walker, step: &Step) {
        if walker.build.reach > 0.0 && walker.has_played {
            walker.ease_pace(step);
            self.everyone.around(simd::level(), walker, &mut self.near);
            walker.mind_flanks(step, self.everyone, &self.near);
        }
        if step.world.has_frozen {
            self.make_way(walker, step);
        }
        let (wanted, distance) = match walker.aim {
            Aim::Go(wanted) => (wanted, f32::INFINITY),
            Aim::Reach(wanted, distance) => (wanted, distance),
            Aim::Stand(_) | Aim::Act => (Vec2::ZERO, 0.0),
        };
        if wanted == Vec2::ZERO {
            (walker.wish, walker.is_blocked, walker.impasse) = (Vec2::ZERO, false, Impasse::default());
            (walker.inching, walker.jam) = (Vec2::ZERO, None);
            if walker.velocity.length_squared() < 0.01 {
                return (walker.recoil, walker.shove) = (Vec2::ZERO, Vec2::ZERO);
            }
        }
        // Half the agents think at each step. Two who meet then seldom dodge at once, and so seldom the same way.
        if (walker.random.bits() as i32 ^ step.key) & 1 == 0 {
            return;
        }
        let around = self.everyone.around(simd::level(), walker, &mut self.near);
        let (glance, lapse) = (self.glance(walker), walker.cruise.take_lapse());
        walker.recoil = self.recoil(walker, BRUSH.0, glance.brushing);
        walker.shove = if walker.recoil == Vec2::ZERO {
            Vec2::ZERO
        } else {
            self.recoil(walker, SHOVE.0, glance.brushing) * SHOVE.1
        };
        walker.shove = walker.shove.clamp_length_max(SHOVE.2 + 0.4 * walker.velocity.length());
        walker.crowding +=
            (around as f32 - walker.crowding) * if walker.crowding == 0.0 { 1.0 } else { lapse * CROWDING_GAIN };
        if wanted == Vec2::ZERO {
            return;
        }
        if waits_at_a_gate(walker, step, wanted, &self.near) {
            (walker.wish, walker.is_blocked, walker.impasse) = (Vec2::ZERO, false, Impasse::default());
            return (walker.inching, walker.jam) = (Vec2::ZERO, None);
        }
        step.terrain.walls_near(walker.spot, WALL_REACH, &mut self.walls);
        let wanted = wanted
            * step.terrain.going(walker.spot, wanted).max((SLOWEST_PACE * walker.size / wanted.length()).min(1.0));
        let (wanted, squeeze) = self.in_the_press(walker, step, wanted, (glance.pressing, lapse));
        let now = f64::from(step.beat()) * step.beat_seconds;
        let outlook = Outlook {
            wanted,
            velocity: walker.velocity,
            near: &self.near,
            is_near_a_wall: !self.walls.is_empty(),
            elapsed: 2.0 * lapse * step.seconds,
            now,
        };
        let wanted = walker.impasse.resolve(&outlook, |other| self.everyone.sign(other).bearing);
        if let Some(note) = walker.impasse.news(|| self.ahead(wanted).map(|other| self.everyone.sign(other).agent)) {
            walker.note(step.beat(), note);
        }
        walker.inching = Vec2::ZERO;
        if wanted == Vec2::ZERO {
            walker.jam = None;
            // It waits its turn, facing the way that it will go.
            return (walker.wish, walker.is_blocked) = (walker.impasse.bearing.onward, true);
        }
        if self.jams(walker, wanted, distance) {
            return;
        }
        let steerer = Steerer {
            position: walker.position(),
            velocity: walker.velocity,
            wanted,
            wish: walker.wish,
            girth: walker.build.girth * (2.0 * squeeze - 1.0),
            handedness: walker.random.between(0.005, 0.03),
            walks_for: distance / wanted.length().max(0.1),
        };
        walker.wish = steer(simd::level(), &steerer, &self.near, &self.walls);
        walker.is_blocked = self.is_blocked(walker, distance, &glance);
        if !walker.wishes_to_go() {
            walker.inching = self.inching(walker, if walker.wish == Vec2::ZERO { wanted } else { walker.wish });
        }
        let is_open = self.walls.is_empty() && !self.everyone.has_long_bodies;
        walker.set_cruise(step, glance.spare * u8::from(is_open));
    }

    fn glance(&self, walker: &Walker) -> Glance {
        let speed = walker.velocity.length();
        let facing = if speed > 0.3 { walker.velocity / speed } else { direction_of(walker.heading) };
        dispatch!(simd::level(), simd => {
            let (others, way) = (self.near.lanes(simd, walker.build.girth), Plans::splat(simd, facing));
            let (ahead, closing) = (others.position.dot(way), speed.max(STARTING_SPEED) - others.velocity.dot(way));
            let aside = (others.position.dot(way.perp()) + others.velocity.dot(way.perp()) * IN_THE_WAY.2).abs();
            let is_in_the_strip = aside.simd_lt(others.girth * IN_THE_WAY.0)
                & ahead.simd_ge(0.0)
                & ahead.simd_lt(others.girth * IN_THE_WAY.1 + closing * IN_THE_WAY.2);
            let reach = others.girth * press::REACH.0;
            Glance {
                brushing: others.passing(simd, walker.velocity, BRUSH),
                pressing: others.those(others.position.dot(others.position).simd_lt(reach * reach)),
                in_the_way: others.those(is_in_the_strip & closing.simd_gt(0.1)),
                spare: u8::from(others.passing(simd, walker.velocity, SAFETY[0]) == 0)
                    + u8::from(others.passing(simd, walker.velocity, SAFETY[1]) == 0),
                facing,
            }
        })
    }

    /// Someone who is frozen goes round nobody. Whoever stands in their way walks out of it in good time, and whoever
    /// is about to be walked into all the same sidesteps.
    fn make_way(&self, walker: &mut Walker, step: &Step) {
        let (here, room) = (walker.position(), walker.build.room(MAKING_WAY.0));
        let (mut sidestep, mut soonest) = (Vec2::ZERO, None);
        self.everyone.each_within(walker.in_grid(), 2.0 * MAKING_WAY.1, u64::MAX, |other| {
            let offset = here - plan(other.position);
            let passing = |own: Vec2| {
                let closing = other.velocity - own;
                let time = offset.dot(closing) / closing.length_squared().max(0.05);
                Some((time.max(0.0), offset - closing * time.max(0.0)))
                    .filter(|it| other.sign.is_heedless && it.1.length() < room)
            };
            if let Some((time, gap)) = passing(walker.velocity - walker.sidestep).filter(|it| it.0 < SIDESTEP.1) {
                sidestep += gap.normalize_or(offset.perp().normalize_or_zero()) * (room - gap.length())
                    / (0.7 * time).max(0.25);
            }
            let standing = passing(Vec2::ZERO)
                .filter(|it| it.0 > 0.0 && it.0 < soonest.map_or(MAKING_WAY.1, |first: (f32, Vec2)| first.0));
            soonest = standing.or(soonest);
            false
        });
        walker.making_way = sidestep.clamp_length_max(SIDESTEP.0) * f32::from(walker.posture == Posture::Standing);
        if let (Aim::Stand(_), Some((_, gap))) = (walker.aim, soonest.filter(|it| it.1.length() < 0.6 * room)) {
            let side = walker.way_out(step, gap.normalize_or(Vec2::X), None);
            walker.aim = Aim::Reach(side * walker.size, room - gap.length() + 0.3);
        }
    }

    /// The nearest who is in the way of a direction.
    fn ahead(&self, way: Vec2) -> Option<&Neighbour> {
        let in_the_way = self.near.iter().filter(|other| other.position.dot(way) > other.position.perp_dot(way).abs());
        in_the_way.min_by_key(|other| other.position.length_squared().to_bits())
    }

    /// The shuffle toward a wish that there is room for: it slides past those who are near.
    fn inching(&self, walker: &Walker, wish: Vec2) -> Vec2 {
        let within_room = |velocity: Vec2, other: &Neighbour| {
            let (toward, gap) = (
                other.position.normalize_or_zero(),
                other.position.length() - PRESSED.0 * walker.build.girth.midpoint(other.girth),
            );
            velocity
                - toward
                    * (velocity.dot(toward) - (gap / PRESSED.1).max(-0.1) - other.velocity.dot(toward).min(0.0))
                        .max(0.0)
        };
        let wish = wish.clamp_length_max(SHUFFLE * walker.size);
        let velocity = self.near.iter().chain(self.near.iter()).fold(wish, within_room);
        if velocity.dot(wish) > 0.2 * wish.length_squared() {
            velocity.clamp_length_max(wish.length())
        } else {
            Vec2::ZERO
        }
    }

    /// The velocity that would keep it clear of those whom it is about to brush, whatever its clips and wishes.
    fn recoil(&self, walker: &Walker, room: f32, brushing: u32) -> Vec2 {
        let away = |other: &Neighbour| {
            // Runners can pass right through each other in that time.
            let closing = other.velocity - walker.velocity;
            let time = (-other.position.dot(closing) / (closing.length_squared() + 1e-6)).clamp(0.0, BRUSH.1);
            let soon = other.position + closing * time;
            let room = room * walker.build.girth.midpoint(other.girth);
            if soon.length_squared() >= room * room {
                return Vec2::ZERO;
            }
            -(soon + 0.3 * other.position).normalize_or_zero() * (room - soon.length()) / BRUSH.1
        };
        self.near.some(brushing).map(away).sum()
    }

    /// Steering thinks that any velocity can be taken up, but clips go forward while they turn. Where that would
    /// lead into someone, the agent has to stop and turn first.
    fn is_blocked(&self, walker: &Walker, distance: f32, glance: &Glance) -> bool {
        let can_dodge =
            || distance > LAST_STEPS && walker.wish.dot(glance.facing) > SHARPEST_DODGE * walker.wish.length();
        let is_dodged = |other: &Neighbour| {
            let passing = walker.wish - other.velocity;
            let room = IN_THE_WAY.0 * walker.build.girth.midpoint(other.girth);
            passing.dot(other.position.normalize_or_zero()) < 0.2
                || passing.perp_dot(other.position).abs() > room * passing.length()
        };
        self.near.some(glance.in_the_way).any(|other| !(can_dodge() && is_dodged(other)))
    }
}
