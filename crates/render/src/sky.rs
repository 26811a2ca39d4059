//! The sun and the sky, for sixteen rays at a time.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;
use glam::Vec3;
use walla_scene::Daylight;

use crate::Lighting;
use crate::dome::Dome;
use crate::lanes::{Floats, LaneSet, Lanes, Lanes3, Vectors, on_circle, rest, splat};

/// A narrower sun, in radians, is too small for single precision.
const LEAST_SUN_ANGLE: f32 = 1e-3;

#[derive(Clone, Copy)]
pub(crate) struct SunAndSky<'a> {
    pub daylight: Daylight,
    /// The image that is the sky, with what multiplies it and its turn.
    dome: Option<(&'a Dome, (f32, f32))>,
    /// Two axes across the sun.
    across: (Vec3, Vec3),
    /// One minus the cosine of the sun's radius.
    cap: f32,
    /// Of directions toward the sun, for each steradian.
    pub sun_density: f32,
    /// Irradiance over the cosine's mean: the sun's radiance over its density.
    pub sun_weight: Vec3,
}

impl<'a> SunAndSky<'a> {
    pub fn new(lighting: &Lighting, dome: Option<&'a Dome>) -> Self {
        let daylight = Daylight { to_sun: lighting.daylight.to_sun.normalize_or(Vec3::Y), ..lighting.daylight };
        let cap = 2.0 * (daylight.sun_angle.clamp(LEAST_SUN_ANGLE, 3.0) / 4.0).sin().powi(2);
        let (across, sun_weight) = (daylight.to_sun.any_orthonormal_pair(), daylight.sun / (1.0 - cap / 2.0));
        Self { daylight, dome: dome.zip(Some(lighting.dome)), across, cap, sun_density: 1.0 / (TAU * cap), sun_weight }
    }

    pub fn has_dome(&self) -> bool {
        self.dome.is_some()
    }

    pub fn toward_dome(&self, numbers: [f32; 4]) -> Option<Vec3> {
        self.dome.map(|(dome, (_, turn))| dome.draw(numbers, turn))
    }

    /// Its radiance along a direction, and the density with which that is drawn.
    pub fn dome(&self, direction: Vec3) -> Option<(Vec3, f32)> {
        let (dome, (strength, turn)) = self.dome?;
        Some(dome.along(direction, turn)).map(|(radiance, density)| (radiance * strength, density))
    }

    /// Its radiance along some rays. If they were drawn with some densities, only the share that drawing it does not count.
    #[inline(never)]
    pub fn dome_along(&self, directions: &Lanes3, lanes: LaneSet, densities: Option<&Lanes>) -> Lanes3 {
        let mut all = Lanes3::default();
        for (lane, (radiance, own)) in lanes.iter().filter_map(|lane| Some((lane, self.dome(directions.get(lane))?))) {
            all.set(lane, radiance * densities.map_or(1.0, |all| share(all[lane], own)));
        }
        all
    }

    /// What lights haze from all around. Far haze has this colour, so it meets the sky at the horizon.
    pub fn ambient(&self) -> Vec3 {
        self.dome.map_or(self.daylight.horizon, |(dome, (strength, _))| dome.mean * strength)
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

/// The same for one sample.
#[inline(always)]
pub(crate) fn share(own_density: f32, other_density: f32) -> f32 {
    ((other_density / own_density.max(1e-12)).powi(2) + 1.0).recip()
}
