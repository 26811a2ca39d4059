//! The light of flames, for sixteen hits at a time. Each hit draws one lamp, by how much light it would get from it.

use fearless_simd::prelude::*;
use glam::Vec3;
use walla_scene::Lamp;

use crate::lanes::{Floats, Vectors, on_circle, splat};

/// A way toward a lamp.
pub(crate) struct Drawn<S: Simd> {
    pub direction: Vectors<S>,
    /// How far that way is free of the flame itself.
    pub distance: Floats<S>,
    /// Its irradiance, over the chance that it was drawn.
    pub light: Vectors<S>,
}

/// `lamps` are about the camera, and there is at least one. The three numbers are even.
#[inline(always)]
pub(crate) fn draw<S: Simd>(
    simd: S,
    lamps: &[Lamp],
    position: Vectors<S>,
    [pick, height, turn]: [Floats<S>; 3],
) -> Drawn<S> {
    let (zero, mut total) = (splat(simd, 0.0), splat(simd, 0.0));
    for lamp in lamps {
        total += falloff(simd, lamp, position) * lamp.light.element_sum();
    }
    let (mut left, mut middle, mut color, mut radius) =
        (pick * total, position, Vectors::splat(simd, Vec3::ZERO), zero);
    for lamp in lamps {
        let is_open = left.simd_ge(0.0);
        middle = Vectors::choose(is_open, Vectors::splat(simd, lamp.position), middle);
        color = Vectors::choose(is_open, Vectors::splat(simd, lamp.light / lamp.light.element_sum()), color);
        radius = is_open.select(splat(simd, lamp.radius), radius);
        left -= falloff(simd, lamp, position) * lamp.light.element_sum();
    }
    // A point on a ball of a third of its size, which gives its shadows soft edges.
    let (y, (cos, sin)) = (height * 2.0 - 1.0, on_circle(turn));
    let ring = (splat(simd, 1.0) - y * y).max(0.0).sqrt();
    let way = middle + Vectors { x: cos * ring, y, z: sin * ring } * (radius * 0.33) - position;
    Drawn {
        direction: way.normalized(),
        distance: (way.dot(way).sqrt() - radius * 1.33).max(0.0),
        light: color * total,
    }
}

/// One over the square of the distance, which stays finite within the flame.
#[inline(always)]
fn falloff<S: Simd>(simd: S, lamp: &Lamp, position: Vectors<S>) -> Floats<S> {
    let way = Vectors::splat(simd, lamp.position) - position;
    (way.dot(way) + lamp.radius * lamp.radius).recip()
}
