//! Boxes along the axes.

use glam::{Affine3A, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aabb {
    /// The least corner.
    pub min: Vec3,
    /// The greatest.
    pub max: Vec3,
}

impl Aabb {
    /// Holds nothing.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The least box around some points.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| all.union(Self { min: point, max: point }))
    }

    /// Whether it holds nothing.
    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    /// The least box around both.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Larger by `margin` on every side.
    #[must_use]
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Its middle.
    pub fn centre(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// Its extent along each axis.
    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    /// Whether a point is in it or on it.
    pub fn contains(self, point: Vec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    /// Whether two overlap or touch.
    pub fn meets(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && self.max.cmpge(other.min).all()
    }

    /// How far any point of it is from the origin.
    pub fn reach(self) -> f32 {
        self.min.abs().max(self.max.abs()).length()
    }

    /// The least box around this one once it is moved.
    #[inline]
    #[must_use]
    pub fn transformed(self, new_from_old: &Affine3A) -> Self {
        if self.is_empty() {
            return self;
        }
        let centre = new_from_old.transform_point3a(self.centre().into());
        let half = new_from_old.matrix3.abs() * Vec3A::from(self.size() * 0.5);
        Self { min: (centre - half).into(), max: (centre + half).into() }
    }
}
