//! Steering: scores the velocities that a walker could take up, against its neighbours and the walls.
//!
//! The loops run over all candidates at once and have no branches, so that they compile to SIMD. They use only
//! exactly rounded operations, so every instruction set picks the same one.

use fearless_simd::{Level, dispatch};
use glam::Vec2;
use walla_nav::Wall;

use crate::neighbours::Neighbour;

const CANDIDATES: usize = 32;
/// Each candidate but the last as a share of the wanted speed, and the sine of its angle from the wanted direction.
/// The last is whatever was chosen before.
#[rustfmt::skip]
const FAN: [(f32, f32); CANDIDATES - 1] = [
    (1.0, 0.0), (1.0, 0.1), (1.0, -0.1), (1.0, 0.22), (1.0, -0.22), (1.0, 0.38), (1.0, -0.38), (0.97, 0.58),
    (0.97, -0.58), (0.9, 0.8), (0.9, -0.8), (1.15, 0.0), (1.15, 0.25), (1.15, -0.25), (0.87, 0.0), (0.8, 0.25),
    (0.8, -0.25), (0.72, 0.0), (0.72, 0.55), (0.72, -0.55), (0.55, 0.0), (0.55, 0.35), (0.55, -0.35), (0.55, 0.75),
    (0.55, -0.75), (0.65, 0.95), (0.65, -0.95), (0.5, 1.0), (0.5, -1.0), (0.4, 0.0), (0.0, 0.0),
];
/// People like to pass no nearer than this, from middle to middle, and cannot pass nearer than the second. Metres.
const COMFORT: f32 = 0.72;
const TOUCH: f32 = 0.5;
/// What each of those is worth against walking as wanted.
const COMFORT_WEIGHT: f32 = 1.1;
const TOUCH_WEIGHT: f32 = 9.0;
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

struct Candidates {
    x: [f32; CANDIDATES],
    z: [f32; CANDIDATES],
    cost: [f32; CANDIDATES],
}

/// The best velocity.
pub(crate) fn steer(level: Level, agent: &Steerer, near: &[Neighbour], walls: &[Wall]) -> Vec2 {
    dispatch!(level, _simd => {
        let mut all = Candidates::new(agent);
        near.iter().for_each(#[inline(always)] |other| all.mind(agent, other));
        walls.iter().for_each(#[inline(always)] |wall| all.mind_wall(agent, wall));
        let best = (1..CANDIDATES).fold(0, |best, at| if all.cost[at] < all.cost[best] { at } else { best });
        Vec2::new(all.x[best], all.z[best])
    })
}

/// `f32::max` minds NaN, which costs three instructions where this takes one.
#[inline(always)]
fn at_least(value: f32, least: f32) -> f32 {
    if value > least { value } else { least }
}

#[inline(always)]
fn at_most(value: f32, most: f32) -> f32 {
    if value < most { value } else { most }
}

impl Candidates {
    #[inline(always)]
    fn new(agent: &Steerer) -> Self {
        let (wanted, mut all) = (agent.wanted, Self { x: [agent.wish.x; _], z: [agent.wish.y; _], cost: [0.0; _] });
        for (at, (share, sine)) in FAN.into_iter().enumerate() {
            let (along, across) = (share * (1.0 - sine * sine).sqrt(), share * sine);
            (all.x[at], all.z[at]) = (wanted.x * along + wanted.y * across, wanted.y * along - wanted.x * across);
        }
        let unit = 1.0 / wanted.length_squared().max(0.01);
        for at in 0..CANDIDATES {
            let candidate = Vec2::new(all.x[at], all.z[at]);
            let strays = candidate.distance_squared(wanted) + STEADINESS * candidate.distance_squared(agent.wish);
            all.cost[at] = (strays + agent.handedness * candidate.perp_dot(wanted)) * unit;
        }
        all
    }

    #[inline(always)]
    fn mind(&mut self, agent: &Steerer, other: &Neighbour) {
        let (offset, girth) = (other.position, agent.girth.midpoint(other.girth));
        let closing = (agent.velocity - other.velocity).length().max(0.8);
        let soon = (offset.length() - 0.5 * TOUCH * girth).max(0.15) / closing;
        let taken_up = soon / (soon + if agent.velocity.length_squared() < 0.1 { LAG.1 } else { LAG.0 });
        let carried = agent.velocity * (1.0 - taken_up) - other.velocity;
        let [comfort, touch] = [COMFORT, TOUCH].map(|distance| 1.0 / (distance * distance * girth * girth));
        let latest = agent.walks_for.clamp(SOONEST, HORIZON);
        for at in 0..CANDIDATES {
            let relative = Vec2::new(self.x[at], self.z[at]) * taken_up + carried;
            let time = at_most(at_least(offset.dot(relative) / (relative.length_squared() + 1e-3), SOONEST), latest);
            let gap = (offset - relative * time).length_squared();
            let (crowded, touching) = (at_least(1.0 - gap * comfort, 0.0), at_least(1.0 - gap * touch, 0.0));
            let harm = COMFORT_WEIGHT * crowded * crowded + TOUCH_WEIGHT * touching * touching;
            self.cost[at] += harm / ((time + 0.25) * (time + 0.25) * (1.0 + time));
        }
    }

    #[inline(always)]
    fn mind_wall(&mut self, agent: &Steerer, wall: &Wall) {
        let (length, from) = (wall.a.distance(wall.b).max(1e-4), agent.position - wall.a);
        let along = (wall.b - wall.a) / length;
        let side = along.perp();
        let (away, at_wall, latest) = (from.dot(side), from.dot(along), agent.walks_for.min(WALL_HORIZON));
        if away < -0.01 {
            return;
        }
        for at in 0..CANDIDATES {
            let candidate = Vec2::new(self.x[at], self.z[at]);
            let toward = at_least(-candidate.dot(side), 1e-4);
            let time = away.max(0.0) / toward;
            let lands = at_wall + candidate.dot(along) * at_most(time, latest);
            let hits = (lands > -CORNER_ROOM) & (lands < length + CORNER_ROOM);
            let harm = WALL_WEIGHT * toward * at_least(latest - time, 0.0) / (time + 0.2);
            self.cost[at] += if hits { harm } else { 0.0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use walla_base::{Random, simd};

    use super::*;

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
            let other = Neighbour { position: velocity * 2.0, velocity: -velocity, girth: 1.0, ..Neighbour::default() };
            steer(simd::level(), &walking(velocity), &[other], &[])
        };
        let (one, other) = (dodge(Vec2::new(1.3, 0.0)), dodge(Vec2::new(-1.3, 0.0)));
        assert!(one.y * other.y < -0.01 && one.x > 0.5, "{one} {other}");
        assert_eq!(steer(simd::level(), &walking(Vec2::X), &[], &[]), Vec2::X);
    }

    #[test]
    fn every_instruction_set_picks_what_the_plain_one_does() {
        for scene in (0..300).map(Random::new) {
            let point = |at: u64| Vec2::new(scene.with(at).between(-2.0, 2.0), scene.with(at + 99).between(-2.0, 2.0));
            let other = |at: u64| Neighbour {
                position: point(at),
                velocity: point(at + 20),
                girth: 1.0,
                ..Neighbour::default()
            };
            let (near, walls) = ((1..9).map(other).collect::<Vec<_>>(), [Wall { a: point(40), b: point(41) }]);
            let picks: Vec<_> =
                simd::levels().iter().map(|level| steer(level.1, &walking(point(0)), &near, &walls)).collect();
            assert!(picks.iter().all(|pick| *pick == picks[0]), "{picks:?}");
        }
    }
}
