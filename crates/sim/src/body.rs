//! The room that a body takes on the ground: a disc for a person, and a capsule for whatever is long.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::math::raised;
use walla_crowd::{Cast, Member};
use walla_geom::Shape;

use crate::{GroupDirection, Layout, Troupe};

/// The height that goes with the standard leg, and the width that goes with a girth of 1. Metres.
const STANDARD_HEIGHT: f32 = 1.75;
pub(crate) const STANDARD_WIDTH: f32 = 0.5;
/// What a swinging head, a leg or a rider's foot adds to a long body's width, as a share of its length.
const SWING: f32 = 0.07;
/// What a lowered head and a tail add to each end, as such a share.
const STRETCH: f32 = 0.06;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Build {
    /// Its width over a standard person's.
    pub girth: f32,
    /// Half the length of the capsule's core, and how far its middle is ahead of the root. Metres.
    pub reach: f32,
    pub lead: f32,
}

impl Default for Build {
    fn default() -> Self {
        Self { girth: 1.0, reach: 0.0, lead: 0.0 }
    }
}

impl Build {
    pub fn of(member: &Member, scale: f32) -> Self {
        if member.fit.creature.is_none() {
            return Self { girth: member.fit.scale.max(member.height / STANDARD_HEIGHT) * scale, ..Self::default() };
        }
        let (size, centre) = (member.footprint.size() * scale, member.footprint.centre() * scale);
        let width = size.x + SWING * size.z;
        Self {
            girth: width / STANDARD_WIDTH,
            reach: ((0.5 + STRETCH) * size.z - 0.35 * width).max(0.0),
            lead: centre.z,
        }
    }

    /// The largest that any agent of a group can have. Whoever is on two legs and of a person's size counts as one.
    pub fn largest(group: &GroupDirection, troupe: Troupe) -> Self {
        Self::largest_of(group, troupe.cast)
    }

    fn largest_of(group: &GroupDirection, cast: &Cast) -> Self {
        let of = |member: &Member| Self::of(member, group.height.map_or(1.0, |all| all.high as f32 / member.height));
        let largest = cast.members.iter().map(of).max_by(|a, b| a.length().total_cmp(&b.length()));
        largest.filter(|build| build.reach > 0.0 || !(0.7..1.3).contains(&build.girth)).unwrap_or_default()
    }

    /// From nose to tail, with the room that a person has around them. Metres.
    pub fn length(&self) -> f32 {
        2.0 * self.reach + STANDARD_WIDTH * self.girth
    }

    /// The distance between roots at which two of them stand clear whichever way they face, given that for people.
    pub fn room(&self, for_people: f32) -> f32 {
        2.0 * (self.reach + self.lead.abs()) + for_people * self.girth
    }

    /// From the root to the middles of a few discs that cover the core of one that faces a way.
    pub fn discs(self, facing: Vec2) -> impl Iterator<Item = Vec3> {
        [-1.0, -0.33, 0.33, 1.0].into_iter().map(move |along| raised(facing * (self.lead + along * self.reach), 0.0))
    }

    /// Easy gaps in a formation: across a row, and between rows.
    pub fn gaps(&self) -> Vec2 {
        Vec2::new(0.95 * self.girth, 1.2 * self.girth + 2.0 * self.reach)
    }
}

impl GroupDirection {
    /// Grows or shrinks a square that holds people easily, until it holds a cast's animals so.
    pub fn make_room(&mut self, cast: &Cast) {
        let build = Build::largest_of(self, cast);
        if let Layout::Scatter { shape: Shape::Box(corners), .. } = &mut self.layout {
            *corners = corners.map(|corner| corner * (build.girth + 1.2 * build.reach));
        }
    }
}

/// From the nearest point of one segment to that of another. Each has its middle and half of its length as vectors,
/// and the first lies about the origin.
#[inline]
pub(crate) fn gap_between(own: Vec2, middle: Vec2, other: Vec2) -> Vec2 {
    let along = |point: Vec2, half: Vec2| half * (point.dot(half) / (half.length_squared() + 1e-9)).clamp(-1.0, 1.0);
    let from_end = |sign: f32| middle + other * sign - along(middle + other * sign, own);
    let to_end = |sign: f32| middle + along(own * sign - middle, other) - own * sign;
    let cross = own.perp_dot(other).abs();
    if middle.perp_dot(own).abs() < cross && middle.perp_dot(other).abs() < cross {
        return middle.normalize_or(Vec2::X) * 0.01;
    }
    let gaps = [from_end(1.0), from_end(-1.0), to_end(1.0), to_end(-1.0)];
    gaps.into_iter().fold(gaps[0], |best, gap| if gap.length_squared() < best.length_squared() { gap } else { best })
}

#[cfg(test)]
mod tests {
    use walla_base::Random;

    use super::*;

    #[test]
    fn the_gap_is_the_least_between_any_two_points() {
        for scene in (0..200).map(Random::new) {
            let [own, middle, other] =
                [0, 1, 2].map(|at| Vec2::new(scene.with(at).between(-2.0, 2.0), scene.with(at + 9).between(-2.0, 2.0)));
            let shares = || (-50..=50).map(|at| at as f32 / 50.0);
            let gaps = shares().flat_map(|a| shares().map(move |b| (middle + other * b - own * a).length()));
            assert!((gap_between(own, middle, other).length() - gaps.fold(9.0, f32::min)).abs() < 0.05);
        }
    }
}
