//! The sun and the sky, for sixteen rays at a time.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;
use glam::Vec3;
use walla_scene::Daylight;

use crate::lanes::{Floats, Vectors, on_circle, rest, splat};

/// A narrower sun, in radians, is too small for single precision.
const LEAST_SUN_ANGLE: f32 = 1e-3;

pub(crate) struct Light {
    pub daylight: Daylight,
    /// Two axes across the sun.
    across: (Vec3, Vec3),
    /// One minus the cosine of the sun's radius.
    cap: f32,
    /// Of directions toward the sun, for each steradian.
    pub sun_density: f32,
    /// Irradiance over the cosine's mean: the sun's radiance over its density.
    pub sun_weight: Vec3,
}

impl Light {
    pub fn new(daylight: &Daylight) -> Self {
        let daylight = Daylight { to_sun: daylight.to_sun.normalize_or(Vec3::Y), ..*daylight };
        let cap = 2.0 * (daylight.sun_angle.clamp(LEAST_SUN_ANGLE, 3.0) / 4.0).sin().powi(2);
        let (across, sun_weight) = (daylight.to_sun.any_orthonormal_pair(), daylight.sun / (1.0 - cap / 2.0));
        Self { daylight, across, cap, sun_density: 1.0 / (TAU * cap), sun_weight }
    }

    /// A direction toward the sun's disc, from two even numbers.
    #[inline(always)]
    pub fn toward_sun<S: Simd>(&self, simd: S, height: Floats<S>, turn: Floats<S>) -> Vectors<S> {
        let (drop, (cos, sin)) = (height * self.cap, on_circle(turn));
        let sideways = Vectors::splat(simd, self.across.0) * cos + Vectors::splat(simd, self.across.1) * sin;
        Vectors::splat(simd, self.daylight.to_sun) * rest(drop) + sideways * (drop * (rest(drop) + 1.0)).sqrt()
    }

    /// The sun's radiance along rays.
    #[inline(always)]
    pub fn sun<S: Simd>(&self, simd: S, direction: Vectors<S>) -> Vectors<S> {
        let chord = direction - Vectors::splat(simd, self.daylight.to_sun);
        let within = chord.dot(chord).simd_lt(2.0 * self.cap);
        Vectors::splat(simd, self.sun_weight) * within.select(splat(simd, self.sun_density), splat(simd, 0.0))
    }

    /// The sky's radiance along rays: [`Daylight::sky`] on sixteen lanes.
    #[inline(always)]
    pub fn sky<S: Simd>(&self, simd: S, direction: Vectors<S>) -> Vectors<S> {
        let low = rest(direction.y.max(0.0));
        let Daylight { zenith, horizon, .. } = self.daylight;
        Vectors::splat(simd, zenith).lerp(Vectors::splat(simd, horizon), (low * low) * (low * low))
    }
}

/// The power heuristic: the share of a sample that counts, when another way of sampling could have found it too.
#[inline(always)]
pub(crate) fn balance<S: Simd>(own_density: Floats<S>, other_density: Floats<S>) -> Floats<S> {
    let ratio = other_density / own_density.max(1e-12);
    ratio.mul_add(ratio, 1.0).recip()
}
