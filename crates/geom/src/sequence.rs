//! Meshes whose points move, however that came about.

use glam::Vec3;
use walla_base::{FrameRange, Space};

use crate::{Material, Mesh};

/// Meshes of one topology throughout, with a sample of their points on each frame, in their file's world space.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sequence {
    /// As they are at the first sample.
    pub meshes: Vec<Mesh>,
    /// What the meshes' pieces index.
    pub materials: Vec<Material>,
    /// The file's units and up axis, if it states them.
    pub space: Option<Space>,
    /// Samples a second.
    pub rate: f64,
    /// The first sample's time, in frames at that rate.
    pub first_frame: i32,
    /// At least one. Each has the [`Mesh::points`] of every mesh in turn.
    pub samples: Vec<Vec<Vec3>>,
}

impl Sequence {
    /// The frames of its samples.
    pub fn frames(&self) -> FrameRange {
        FrameRange { first: self.first_frame, last: self.first_frame.saturating_add(self.samples.len() as i32 - 1) }
    }
}
