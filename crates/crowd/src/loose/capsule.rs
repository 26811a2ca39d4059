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
}
