//! Finds where a rider would meet an animal: from what the user says, from its joints' names, or from its shape.

use glam::{Vec2, Vec3, Vec3Swizzles};
use walla_anim::{JointId, Pin, Tack};
use walla_rig::Character;

use super::Build;

/// The seat is this share of the way from the fore feet to the hind.
const SEAT_STATION: f32 = 0.38;
/// From the seat to a stirrup, without the mount's width, and to the hands. Shares of the seat's height.
const STIRRUP: Vec3 = Vec3::new(0.04, -0.37, 0.11);
const REINS: Vec3 = Vec3::new(0.0, 0.17, 0.24);

/// What the user says about a mount's saddle: points of the standing body, in its own metres.
#[derive(Clone, Copy, Debug, Default)]
pub struct Saddle {
    /// The top of the seat.
    pub seat: Option<Vec3>,
    /// The tread of the left stirrup.
    pub stirrup: Option<Vec3>,
    /// Between the hands.
    pub reins: Option<Vec3>,
}

/// The greatest x at which the line through (y, z) meets a skin whose axes have been swapped by `axes`.
fn outermost(character: &Character, axes: fn(Vec3) -> Vec3, through: Vec2) -> Option<f32> {
    let crossing = |corners: [Vec3; 3]| {
        let [a, b, c] = corners.map(axes);
        let shares = [(b, c), (c, a), (a, b)].map(|(from, to)| (from.yz() - through).perp_dot(to.yz() - through));
        let shares = Vec3::from(shares) / shares.iter().sum::<f32>();
        shares.cmpge(Vec3::ZERO).all().then(|| shares.dot(Vec3::new(a.x, b.x, c.x)))
    };
    character.meshes.iter().flat_map(|part| part.mesh.corners()).filter_map(crossing).reduce(f32::max)
}

/// The tack of a character that has been stood on the origin.
pub(super) fn find(character: &Character, build: &Build, stated: Saddle) -> Tack {
    let [fore, hind] = [build.legs.first(), build.legs.last()].map(|leg| leg.map_or(0.0, |leg| build.at(leg.foot()).z));
    let named = |side: Option<usize>, words: &[&str]| {
        let joint = build.names.iter().position(|name| name.side == side && name.has(words))?;
        Some(Pin { joint: JointId(joint as u16), offset: Vec3::ZERO })
    };
    let place = |pin: Pin| build.at(pin.joint) + pin.offset;
    let z = fore + (hind - fore) * SEAT_STATION;
    let top = outermost(character, Vec3::yxz, Vec2::new(1e-4, z)).unwrap_or(1.1 * build.leg);
    let seat = stated.seat.or(named(None, &["saddle", "seat"]).map(place)).unwrap_or(Vec3::new(0.0, top, z));
    let under = build.spine.iter().rev().find(|&&joint| build.at(joint).z <= seat.z).unwrap_or(&build.hips);
    let pinned = |point: Vec3| Pin { joint: *under, offset: point - build.at(*under) };

    let width = |down: f32| outermost(character, |at| at, Vec2::new(seat.y * (1.0 - down), seat.z + 0.1 * seat.y));
    let widest = [0.15, 0.25, 0.33].into_iter().filter_map(width).fold(0.1 * seat.y, f32::max);
    let stirrup = |side: usize| {
        let sided = |point: Vec3| pinned(point.with_x(point.x.abs() * [1.0, -1.0][side]));
        let usual = seat + STIRRUP * seat.y + Vec3::X * widest;
        stated.stirrup.map(sided).or(named(Some(side), &["stirrup"])).unwrap_or(sided(usual))
    };
    Tack {
        seat: pinned(seat),
        stirrups: [0, 1].map(stirrup),
        reins: stated.reins.map(pinned).or(named(None, &["rein", "reins"])).unwrap_or(pinned(seat + REINS * seat.y)),
        girth: width(0.14).unwrap_or(widest),
    }
}
