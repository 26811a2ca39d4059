//! Where the sun's three shadow maps lie: a fine one on the nearest of the crowd, and coarser ones beyond.

use std::ops::Range;

use glam::{DVec3, Mat3, Mat4, Vec3};

use super::troupe::Seen;
use crate::eye::Eye;

/// Texels along a map's side.
pub const SIDE: u32 = 2048;
/// By its distance, an agent is in one map or in two that adjoin.
pub const BANDS: usize = 5;
/// What is further than this toward the sun from a map's middle casts no shadow in it. Metres, or the map's radius.
const DEPTH: f32 = 400.0;

/// A ball of the world, and the map of it.
#[derive(Clone, Copy, PartialEq)]
pub struct Cascade {
    middle: DVec3,
    radius: f32,
    /// How far from the camera it is used.
    pub reach: f32,
    world_from_sun: Mat3,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Cascades {
    pub each: [Cascade; 3],
    /// The distances at which one band gives way to the next.
    edges: [f32; BANDS - 1],
}

/// Maps that changed with every step of the crowd would shimmer.
fn stepped(distance: f32, round: fn(f32) -> f32) -> f32 {
    (round(2.0 * distance.max(1.0).log2()) / 2.0).exp2()
}

impl Cascade {
    pub fn texel(&self) -> f32 {
        2.0 * self.radius / SIDE as f32
    }

    /// From the world about a camera. Depth rises toward the sun.
    pub fn clip_from_near(&self, camera: DVec3) -> Mat4 {
        let scale = Vec3::new(self.radius, self.radius, 2.0 * DEPTH.max(self.radius)).recip();
        Mat4::from_translation(Vec3::Z * 0.5)
            * Mat4::from_mat3(Mat3::from_diagonal(scale) * self.world_from_sun.transpose())
            * Mat4::from_translation((camera - self.middle).as_vec3())
    }
}

impl Cascades {
    pub fn new(eye: &Eye, to_sun: Vec3, seen: &[Seen]) -> Self {
        let ends = |[near, far, size]: [f32; 3], own: &Seen| {
            [near.min(own.distance), far.max(own.distance), size.max(own.radius)]
        };
        let [near, far, size] = if seen.is_empty() { [1.0; 3] } else { seen.iter().fold([f32::MAX, 0.0, 0.0], ends) };
        let near = stepped(near, f32::floor);
        let (first, second) = (1.5 * near + 14.0, 3.0 * near + 55.0);
        let (across, up) = to_sun.any_orthonormal_pair();
        let world_from_sun = Mat3::from_cols(across, up, to_sun);
        let corners = eye.corners().map(Vec3::normalize);
        let way = corners.iter().sum::<Vec3>().normalize();
        let cascade = |(from, reach): (f32, f32)| {
            let along = from.midpoint(reach);
            let rim = corners.iter().flat_map(|&corner| [from, reach].map(|far| (corner * far).distance(way * along)));
            let radius = ((8.0 * rim.fold(0.0, f32::max).log2()).ceil() / 8.0).exp2();
            // It moves by whole texels.
            let (axes, texel) = (world_from_sun.as_dmat3(), f64::from(2.0 * radius / SIDE as f32));
            let middle = axes.transpose() * (eye.view.position + (way * along).as_dvec3());
            Cascade { middle: axes * ((middle / texel).round() * texel), radius, reach, world_from_sun }
        };
        let start = (0.7 * near - 3.0).max(0.0);
        let margin = (size * (1.0 + 1.0 / to_sun.y.max(0.1))).min(0.5 * (second - first));
        Self {
            each: [(start, first), (start, second), (0.0, stepped(far.max(second + 150.0), f32::ceil))].map(cascade),
            edges: [first - margin, first + margin, second - margin, second + margin],
        }
    }

    #[inline]
    pub fn band(&self, distance: f32) -> usize {
        self.edges.iter().filter(|&&edge| edge < distance).count()
    }

    /// The bands that are in a map.
    pub fn bands(map: usize) -> Range<usize> {
        (2 * map).saturating_sub(1)..(2 * map + 2).min(BANDS)
    }
}
