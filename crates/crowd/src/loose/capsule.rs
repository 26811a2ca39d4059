//! Tapered capsules, which stand for a body's limbs.

use glam::{Vec3, Vec3A};
use serde::{Deserialize, Serialize};
use walla_anim::{JointId, Rigid};

/// A capsule on a joint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Collider {
    /// What carries it.
    pub joint: JointId,
    /// The middles of its ends, on the body at rest.
    pub ends: [Vec3; 2],
    /// Its radius at each.
    pub radii: [f32; 2],
}

/// A capsule in its place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Capsule {
    /// The middle of one end, and the way from there to the other.
    pub start: Vec3A,
    /// See `start`.
    pub along: Vec3A,
    /// At each end.
    pub radii: [f32; 2],
    /// One over the square of its length.
    shortness: f32,
}

impl Collider {
    /// It, moved as its joint's vertices are.
    pub fn placed(&self, new_from_rest: Rigid) -> Capsule {
        let [start, end] = self.ends.map(|end| Vec3A::from(new_from_rest.point(end)));
        Capsule::new(start, end - start, self.radii)
    }
}

impl Capsule {
    /// One from a point, along a vector.
    #[inline]
    pub fn new(start: Vec3A, along: Vec3A, radii: [f32; 2]) -> Self {
        Self { start, along, radii, shortness: 1.0 / along.length_squared().max(1e-10) }
    }

    /// Part of the way to another.
    #[inline]
    #[must_use]
    pub fn toward(&self, other: &Self, share: f32) -> Self {
        let radii = [0, 1].map(|end| self.radii[end] + (other.radii[end] - self.radii[end]) * share);
        Self::new(self.start.lerp(other.start, share), self.along.lerp(other.along, share), radii)
    }

    /// From its core to a point, and its radius there.
    #[inline]
    pub fn gap(&self, point: Vec3A) -> (Vec3A, f32) {
        let share = ((point - self.start).dot(self.along) * self.shortness).clamp(0.0, 1.0);
        (point - self.start - self.along * share, self.radii[0] + (self.radii[1] - self.radii[0]) * share)
    }

    /// How far a point is outside it.
    #[inline]
    pub fn distance(&self, point: Vec3A) -> f32 {
        let (gap, radius) = self.gap(point);
        gap.length() - radius
    }

    /// What takes a point out to some clearance, if it is nearer.
    #[inline]
    pub fn push(&self, point: Vec3A, clearance: f32) -> Option<Vec3A> {
        let (gap, radius) = self.gap(point);
        let (squared, room) = (gap.length_squared(), (radius + clearance).max(0.0));
        (squared < room * room).then(|| gap * (room / squared.max(1e-12).sqrt() - 1.0))
    }

    /// Takes the whole line between two points out to their clearances, so that no limb slips between them.
    #[inline]
    pub fn push_edge(&self, [a, b]: [Vec3A; 2], clearances: [f32; 2]) -> Option<[Vec3A; 2]> {
        let (near, far) = (self.gap(a).0, self.gap(b).0);
        let share = (-near.dot(far - near) / ((far - near).length_squared() + 1e-12)).clamp(0.0, 1.0);
        let push = self.push(a.lerp(b, share), clearances[0] + (clearances[1] - clearances[0]) * share)?;
        let push = push / (share * share + (1.0 - share) * (1.0 - share));
        Some([a + push * (1.0 - share), b + push * share])
    }
}
