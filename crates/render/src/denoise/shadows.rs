//! Smooths the share of sunlight that is blocked, over a small part of each shadow's own soft edge.
//!
//! That edge is as wide as the sun is, seen from what casts the shadow. So the shadow of a roof loses its grain, while
//! that of a foot is not touched.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use glam::Vec3;

use super::planes::{Planes, falloff, taps};
use crate::film::Exposure;
use crate::lanes::{Lanes, splat};

/// Pixels between taps, pass by pass.
const STRIDES: [usize; 3] = [1, 2, 4];
/// A tap's weight falls by e at this share of the edge's width, which widens the edge by about a tenth.
const REACH: f32 = 0.14;

/// The guides' planes: the position, and how bright the sun would be there.
const POSITION: usize = 0;
const SUN: usize = 3;
/// The planes that are smoothed: the share that is blocked, and that over the edge's width.
const SHADE: usize = 0;
const SHARP_SHADE: usize = 1;

/// The share of each pixel's sunlight that is blocked, row by row. `pixel` gives its samples, and where they are.
pub(super) fn shades(
    level: Level,
    size @ [width, height]: [usize; 2],
    pixel: impl Fn([usize; 2]) -> (Exposure, Vec3) + Sync,
) -> Vec<f32> {
    let guides = Planes::new(size, |at| {
        let (exposure, position) = pixel(at);
        position.extend(exposure.sun().element_sum()).to_array()
    });
    let mut shades = Planes::new(size, |at| pixel(at).0.shade());
    for stride in STRIDES {
        shades = shades.filtered(|at| dispatch!(level, simd => filter(simd, (&guides, &shades), at, stride)));
    }
    (0..height).flat_map(|y| &shades.row(SHADE, y)[..width]).copied().collect()
}

#[inline(always)]
fn filter<S: Simd>(simd: S, (guides, shades): (&Planes<4>, &Planes<2>), at: [usize; 2], stride: usize) -> [Lanes; 2] {
    let position = guides.vectors(simd, POSITION, at);
    let own = [shades.run(simd, SHADE, at), shades.run(simd, SHARP_SHADE, at)];
    if !guides.run(simd, SUN, at).simd_gt(0.0).any_true() {
        return own.map(Lanes::of);
    }
    let own_sharpness = own[1] / own[0].max(1e-12);
    // A pixel that the sun could not light keeps what it has.
    let mut total = splat(simd, 1e-12);
    let mut sums = [own[0] * total, own[1] * total];
    for (tap, weight) in taps(at, stride, guides.height) {
        let (shade, sharp) = (shades.run(simd, SHADE, tap), shades.run(simd, SHARP_SHADE, tap));
        let (away, sharpness) = (guides.vectors(simd, POSITION, tap) - position, sharp / shade.max(1e-12));
        let per_metre = sharpness.max(own_sharpness) * (1.0 / REACH);
        let weight = falloff(away.dot(away) * per_metre * per_metre) * guides.run(simd, SUN, tap) * weight;
        sums = [shade.mul_add(weight, sums[0]), sharp.mul_add(weight, sums[1])];
        total += weight;
    }
    [Lanes::of(sums[0] / total), Lanes::of(sums[1] / total)]
}
