//! Steering: scores the velocities that a walker could take up, against its neighbours and the walls.
//!
//! Sixteen candidates are scored at once, with no branches. Only exactly rounded operations are used, so every
//! instruction set picks the same one.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::Vec2;
use walla_nav::Wall;

use crate::near::{Near, Plans};

const CANDIDATES: usize = 32;
/// Each candidate but the first as a share of the wanted speed, and the sine of its angle from the wanted direction.
/// The first is whatever was chosen before. The second half strays so far that it seldom needs to be tried.
#[rustfmt::skip]
const FAN: [(f32, f32); CANDIDATES] = [
    (0.0, 0.0), (1.0, 0.0), (1.0, 0.1), (1.0, -0.1), (1.0, 0.22), (1.0, -0.22), (1.0, 0.38), (1.0, -0.38),
    (1.15, 0.0), (1.15, 0.25), (1.15, -0.25), (0.87, 0.0), (0.8, 0.25), (0.8, -0.25), (0.72, 0.0), (0.55, 0.0),
    (0.97, 0.58), (0.97, -0.58), (0.9, 0.8), (0.9, -0.8), (0.72, 0.55), (0.72, -0.55), (0.55, 0.35), (0.55, -0.35),
    (0.55, 0.75), (0.55, -0.75), (0.65, 0.95), (0.65, -0.95), (0.5, 1.0), (0.5, -1.0), (0.4, 0.0), (0.0, 0.0),
];
/// People like to pass no nearer than this, from middle to middle, and cannot pass nearer than the second. Metres.
const COMFORT: f32 = 0.72;
const TOUCH: f32 = 0.5;
/// What each of those is worth against walking as wanted.
const COMFORT_WEIGHT: f32 = 1.1;
const TOUCH_WEIGHT: f32 = 9.0;
/// Whatever their paths, people want this much room a moment from now: metres, seconds, and what it is worth.
const ROOM: f32 = 0.68;
const MOMENT: f32 = 0.7;
const ROOM_WEIGHT: f32 = 8.0;
/// How much more a step aside costs than a change of pace.
const SWERVING: f32 = 0.2;
/// Meetings are foreseen between these times. Seconds.
const SOONEST: f32 = 0.2;
const HORIZON: f32 = 2.6;
/// About how long a walker takes to get up a new velocity, and someone who stands. Seconds.
const LAG: (f32, f32) = (0.3, 0.6);
/// What a change of mind costs, against straying from the wanted velocity.
const STEADINESS: f32 = 0.45;
/// Walls count if they would be met within this long. Seconds.
const WALL_HORIZON: f32 = 1.3;
const WALL_WEIGHT: f32 = 1.2;
/// Someone who walks into a corner misses it by no less than this. Metres.
const CORNER_ROOM: f32 = 0.12;

/// What steering knows of the agent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Steerer {
    pub position: Vec2,
    pub velocity: Vec2,
    /// What its cue wants.
    pub wanted: Vec2,
    /// What it chose last.
    pub wish: Vec2,
    pub girth: f32,
    /// How much it prefers its right, which settles who goes which way.
    pub handedness: f32,
    /// It will have stopped by then, so what lies beyond is no matter. Seconds.
    pub walks_for: f32,
}

/// Half of the candidates.
struct Candidates<S: Simd> {
    x: f32x16<S>,
    z: f32x16<S>,
    cost: f32x16<S>,
}

/// The best velocity.
pub(crate) fn steer(level: Level, agent: &Steerer, near: &Near, walls: &[Wall]) -> Vec2 {
    dispatch!(level, simd => {
        let (meetings, mut best) = (Meetings::new(simd, agent, near), (f32::INFINITY, agent.wanted));
        for mut half in [Candidates::new(simd, agent, 0), Candidates::new(simd, agent, 16)] {
            if half.cost.simd_lt(best.0).any_true() {
                for other in 0..near.len() {
                    half.mind(&meetings, other % 16);
                }
                for wall in walls {
                    half.mind_wall(agent, wall);
                }
                let least = half.cost.reduce_min();
                let at = half.cost.simd_eq(least).to_bitmask().trailing_zeros() as usize % 16;
                best = if least < best.0 { (least, Vec2::new(half.x[at], half.z[at])) } else { best };
            }
        }
        best.1
    })
}

/// glam's own square root is an SSE instruction from `libm`, and mixing that with AVX stalls some processors: it took a
/// quarter of a whole simulation. The bits are the same.
#[inline(always)]
fn length(vector: Vec2) -> f32 {
    vector.length_squared().sqrt()
}

/// How each neighbour bears on any candidate.
struct Meetings<S: Simd> {
    offset: Plans<S>,
    /// A candidate's velocity past the neighbour is itself times this, plus `carried`: nobody turns at once.
    taken_up: f32x16<S>,
    carried: Plans<S>,
    /// The same for where the neighbour will be in a moment.
    soon_taken_up: f32,
    soon_offset: Plans<S>,
    /// One over the square of their girth.
    per_area: f32x16<S>,
    latest: f32,
}

impl<S: Simd> Meetings<S> {
    #[inline(always)]
    fn new(simd: S, agent: &Steerer, near: &Near) -> Self {
        let (others, own) = (near.lanes(simd, agent.girth), Plans::splat(simd, agent.velocity));
        let (offset, closing) = (others.position, own.minus(others.velocity).length().max(0.8));
        let lag = if agent.velocity.length_squared() < 0.1 { LAG.1 } else { LAG.0 };
        let apart = (offset.length() - others.girth * (0.5 * TOUCH)).max(0.15);
        let (taken_up, soon_taken_up) = (apart / (apart + closing * lag), MOMENT * MOMENT / (MOMENT + lag));
        let soon = offset.plus(others.velocity.times(f32x16::splat(simd, MOMENT)));
        Self {
            offset,
            taken_up,
            carried: own.times(1.0 - taken_up).minus(others.velocity),
            soon_taken_up,
            soon_offset: soon.minus(Plans::splat(simd, agent.velocity * (MOMENT - soon_taken_up))),
            per_area: 1.0 / (others.girth * others.girth),
            latest: agent.walks_for.clamp(SOONEST, HORIZON),
        }
    }
}

impl<S: Simd> Candidates<S> {
    #[inline(always)]
    fn new(simd: S, agent: &Steerer, first: usize) -> Self {
        let (wanted, wish) = (agent.wanted, agent.wish);
        let (mut shares, mut sines) = ([0.0; 16], [0.0; 16]);
        for (at, &(share, sine)) in FAN[first..].iter().take(16).enumerate() {
            (shares[at], sines[at]) = (share, sine);
        }
        let (share, sine) = (f32x16::from_slice(simd, &shares), f32x16::from_slice(simd, &sines));
        let (along, across) = (share * (1.0 - sine * sine).sqrt(), share * sine);
        let (mut x, mut z) = (along * wanted.x + across * wanted.y, along * wanted.y - across * wanted.x);
        if first == 0 {
            let is_first = fearless_simd::mask32x16::from_bitmask(simd, 1);
            (x, z) = (is_first.select(f32x16::splat(simd, wish.x), x), is_first.select(f32x16::splat(simd, wish.y), z));
        }
        let strays = (x - wanted.x) * (x - wanted.x) + (z - wanted.y) * (z - wanted.y);
        let wavers = (x - wish.x) * (x - wish.x) + (z - wish.y) * (z - wish.y);
        let aside = x * wanted.y - z * wanted.x;
        let unit = 1.0 / wanted.length_squared().max(0.01);
        let cost = strays + wavers * STEADINESS + aside * agent.handedness + aside * aside * (unit * SWERVING);
        Self { x, z, cost: cost * unit }
    }

    #[inline(always)]
    fn mind(&mut self, meetings: &Meetings<S>, at: usize) {
        let Meetings { offset, taken_up, carried, soon_taken_up, soon_offset, per_area, latest } = meetings;
        let (x, z) = (self.x * taken_up[at] + carried.x[at], self.z * taken_up[at] + carried.z[at]);
        let time = ((x * offset.x[at] + z * offset.z[at]) / (x * x + z * z + 1e-3)).max(SOONEST).min(*latest);
        let (x, z) = (x * time - offset.x[at], z * time - offset.z[at]);
        let gap = (x * x + z * z) * per_area[at];
        let crowded = (1.0 - gap * (1.0 / (COMFORT * COMFORT))).max(0.0);
        let touching = (1.0 - gap * (1.0 / (TOUCH * TOUCH))).max(0.0);
        let harm = crowded * crowded * COMFORT_WEIGHT + touching * touching * TOUCH_WEIGHT;
        // Two who drift together side by side come nearest far in the future, and are too near long before that.
        let (x, z) = (self.x * *soon_taken_up - soon_offset.x[at], self.z * *soon_taken_up - soon_offset.z[at]);
        let pressed = (1.0 - (x * x + z * z) * (per_area[at] * (1.0 / (ROOM * ROOM)))).max(0.0);
        self.cost += harm / ((time + 0.25) * (time + 0.25) * (time + 1.0)) + pressed * pressed * ROOM_WEIGHT;
    }

    #[inline(always)]
    fn mind_wall(&mut self, agent: &Steerer, wall: &Wall) {
        let (length, from) = (length(wall.a - wall.b).max(1e-4), agent.position - wall.a);
        let along = (wall.b - wall.a) / length;
        let side = along.perp();
        let (away, at_wall, latest) = (from.dot(side), from.dot(along), agent.walks_for.min(WALL_HORIZON));
        if away < -0.01 {
            return;
        }
        let toward = (self.x * -side.x - self.z * side.y).max(1e-4);
        let time = away.max(0.0) / toward;
        let lands = (self.x * along.x + self.z * along.y) * time.min(latest) + at_wall;
        let hits = lands.simd_gt(-CORNER_ROOM) & lands.simd_lt(length + CORNER_ROOM);
        let harm = toward * WALL_WEIGHT * (latest - time).max(0.0) / (time + 0.2);
        self.cost = hits.select(self.cost + harm, self.cost);
    }
}

#[cfg(test)]
mod tests {
    use walla_base::{Random, simd};

    use super::*;
    use crate::near::Neighbour;

    fn near(all: impl IntoIterator<Item = Neighbour>) -> Near {
        let mut near = Near::default();
        all.into_iter().for_each(|other| near.push(other));
        near
    }

    fn walking(velocity: Vec2) -> Steerer {
        Steerer {
            position: Vec2::ZERO,
            velocity,
            wanted: velocity,
            wish: velocity,
            girth: 1.0,
            handedness: 0.02,
            walks_for: 9.0,
        }
    }

    #[test]
    fn two_who_meet_head_on_pass_on_opposite_sides() {
        let dodge = |velocity: Vec2| {
            let other = Neighbour { position: velocity * 2.0, velocity: -velocity, girth: 1.0, place: 0 };
            steer(simd::level(), &walking(velocity), &near([other]), &[])
        };
        let (one, other) = (dodge(Vec2::new(1.3, 0.0)), dodge(Vec2::new(-1.3, 0.0)));
        assert!(one.y * other.y < -0.01 && one.x > 0.5, "{one} {other}");
        assert_eq!(steer(simd::level(), &walking(Vec2::X), &near([]), &[]), Vec2::X);
    }

    /// One candidate's cost, with no walls.
    fn plain_cost(agent: &Steerer, near: &[Neighbour], candidate: Vec2) -> f32 {
        let (unit, aside) = (1.0 / agent.wanted.length_squared().max(0.01), candidate.perp_dot(agent.wanted));
        let strays = candidate.distance_squared(agent.wanted) + STEADINESS * candidate.distance_squared(agent.wish);
        let harm = |other: &Neighbour| {
            let lag = if agent.velocity.length_squared() < 0.1 { LAG.1 } else { LAG.0 };
            let apart = (other.position.length() - 0.5 * TOUCH).max(0.15);
            let taken_up = apart / (apart + lag * agent.velocity.distance(other.velocity).max(0.8));
            let passing = agent.velocity.lerp(candidate, taken_up) - other.velocity;
            let time = (passing.dot(other.position) / (passing.length_squared() + 1e-3)).clamp(SOONEST, HORIZON);
            let within = |gap: Vec2, room: f32| (1.0 - gap.length_squared() / (room * room)).max(0.0).powi(2);
            let gap = other.position - passing * time;
            let harm = COMFORT_WEIGHT * within(gap, COMFORT) + TOUCH_WEIGHT * within(gap, TOUCH);
            let soon =
                other.position + (other.velocity - agent.velocity.lerp(candidate, MOMENT / (MOMENT + lag))) * MOMENT;
            harm / ((time + 0.25).powi(2) * (time + 1.0)) + ROOM_WEIGHT * within(soon, ROOM)
        };
        let harms: f32 = near.iter().map(harm).sum();
        (strays + agent.handedness * aside + SWERVING * unit * aside * aside) * unit + harms
    }

    #[test]
    fn every_instruction_set_picks_what_the_plain_one_does() {
        for scene in (0..300).map(Random::new) {
            let point = |at: u64| Vec2::new(scene.with(at).between(-2.0, 2.0), scene.with(at + 99).between(-2.0, 2.0));
            let other = |at: u64| Neighbour { position: point(at), velocity: point(at + 20), girth: 1.0, place: 0 };
            let (near, walls) = (near((1..9).map(other)), [Wall { a: point(40), b: point(41) }]);
            let picks: Vec<_> =
                simd::levels().iter().map(|level| steer(level.1, &walking(point(0)), &near, &walls)).collect();
            assert!(picks.iter().all(|pick| *pick == picks[0]), "{picks:?}");

            let agent = walking(point(0));
            let fan =
                FAN.map(|(share, sine)| Vec2::new((1.0 - sine * sine).sqrt(), -sine).rotate(agent.wanted) * share);
            let least =
                fan.map(|candidate| plain_cost(&agent, &near, candidate)).into_iter().fold(f32::INFINITY, f32::min);
            assert!(
                (plain_cost(&agent, &near, steer(simd::level(), &agent, &near, &[])) - least).abs()
                    < 1e-3 * (1.0 + least)
            );
        }
    }
}
