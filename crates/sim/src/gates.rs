//! Waiting at a gate that is shut.

use glam::Vec2;
use walla_base::math::{direction_of, from_facing};

use crate::near::Neighbour;
use crate::walker::{Step, Walker};

/// People stop this far from a gate, and this far behind someone who waits at it. Metres, for the standard leg.
const ROOM: (f32, f32) = (0.4, 0.62);
/// Coming to a stand takes as far as this many seconds of walking.
const STOPPING_SECONDS: f32 = 0.55;
/// Whoever stands needs this much more room before they close up. Metres, for the standard leg.
const RELUCTANCE: f32 = 0.6;
/// Someone who is slower than this waits too. Metres a second.
const WAITING: f32 = 0.45;
/// How far round they look for a way past those who wait. Radians.
const ASIDE: f32 = 0.6;

/// Whether someone has come up to a shut gate, or to those who wait before it.
#[inline]
pub(crate) fn waits_at_a_gate(walker: &Walker, step: &Step, wanted: Vec2, near: &[Neighbour]) -> bool {
    let Some(gap) = step.terrain.gate_ahead(walker.spot, wanted, step.frame()) else { return false };
    let stands = walker.wish == Vec2::ZERO;
    let spare = (STOPPING_SECONDS * walker.velocity.length()).max(if stands { RELUCTANCE * walker.size } else { 0.0 });
    let way = wanted.normalize_or_zero();
    let is_before = |other: &Neighbour, way: Vec2| {
        let girth = walker.build.girth.midpoint(other.girth);
        other.velocity.dot(way) < WAITING
            && other.position.dot(way) > 0.2 * girth
            && other.position.perp_dot(way).abs() < 0.55 * girth
            && other.position.length() < ROOM.1 * girth + spare
    };
    let is_barred = |angle: f32| near.iter().any(|other| is_before(other, from_facing(way, direction_of(angle))));
    // Whoever can still get by to one side does, so that they gather round the gate and not in a file.
    let is_hemmed_in = || walker.velocity.length() < 0.5 * WAITING || is_barred(ASIDE) && is_barred(-ASIDE);
    // Those who are pressed against a post by their neighbours have nobody straight ahead.
    let is_close = |other: &Neighbour| {
        other.position.dot(way) > 0.0 && other.position.length() < (ROOM.1 + RELUCTANCE) * other.girth
    };
    let is_pressed = || walker.velocity.length() < 0.2 * WAITING && near.iter().any(is_close);
    gap < ROOM.0 * walker.size + walker.build.reach + spare || is_barred(0.0) && is_hemmed_in() || is_pressed()
}
