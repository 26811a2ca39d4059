//! Smooths sky light and bounce light.
//!
//! Soft light is divided by the albedo, blurred by an edge-avoiding wavelet (Dammertz and others, 2010) whose edges
//! come from normals, positions and the light's own variance (Schied and others, 2017), and multiplied back.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use glam::Vec3;
use rayon::prelude::*;

use super::planes::{BORDER, Planes, falloff, taps};
use crate::lanes::{Floats, Lanes, Lanes3, Vectors, splat};
use crate::paths::Samples;

/// Pixels between taps, pass by pass.
const STRIDES: [usize; 4] = [1, 2, 4, 8];
/// The pixel filter's mean weights for a neighbour's samples and for a pixel's own.
const PIXEL_FILTER: [f32; 3] = [0.13, 0.74, 0.13];
/// A tap's weight falls by e at this squared distance between normals.
const NORMAL_TOLERANCE: f32 = 0.25;
/// And at this many pixels off the plane of the surface.
const PLANE_TOLERANCE: f32 = 3.0;
/// And at this many variances of squared difference in brightness.
const BRIGHTNESS_TOLERANCE: f32 = 40.0;
/// A pixel on an edge is like none of its neighbours, so its tolerances widen by this many times its own variance.
const EDGE_TOLERANCE: f32 = 2.0;
/// A few paths may all find the same sky, and a neighbour whose paths were all blocked would then stay as a speck. So
/// a path's variance is at least this share of the square of their mean.
const LEAST_SPREAD: f32 = 0.05;
/// Keeps a channel that a surface hardly reflects from dividing by nothing.
const LEAST_ALBEDO: f32 = 1e-4;

/// Sums over those of one pixel's samples that can have soft light.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sums {
    /// Over the camera rays, down to `paths`.
    rays: f32,
    albedo: f32,
    normal: Vec3,
    position: Vec3,
    position_square: f32,
    /// Over the paths.
    paths: f32,
    path_albedo: Vec3,
    soft: Vec3,
    brightness_square: f32,
}

impl Sums {
    #[inline(always)]
    pub fn add(&mut self, samples: &Samples, lane: usize, bounced: bool) {
        if !samples.lit.contains(lane) {
            return;
        }
        let (albedo, position) = (samples.albedo.get(lane), samples.position.get(lane));
        self.rays += 1.0;
        self.albedo += albedo.element_sum();
        self.normal += samples.normal.get(lane);
        self.position += position;
        self.position_square += position.length_squared();
        if bounced {
            let soft = samples.soft.get(lane);
            self.paths += 1.0;
            self.path_albedo += albedo;
            self.soft += soft;
            self.brightness_square += soft.element_sum() * soft.element_sum();
        }
    }

    /// Adds the light of haze, with the share that it hides, which stands for an albedo. A normal turns with the logarithm of
    /// that, so that haze in front of a near thing is kept apart from haze in front of a far one.
    pub fn add_haze(&mut self, haze: glam::Vec4) {
        let (light, hidden) = (haze.truncate(), haze.w);
        if hidden > 0.0 {
            (self.rays, self.paths, self.albedo) = (self.rays + 1.0, self.paths + 1.0, self.albedo + 3.0 * hidden);
            self.normal += glam::Vec2::from_angle(0.9 * hidden.ln()).extend(0.0);
            (self.path_albedo, self.soft) = (self.path_albedo + hidden, self.soft + light);
            self.brightness_square += light.element_sum().powi(2);
        }
    }

    /// Its soft light over its albedo, with all its noise.
    pub fn raw(&self) -> Vec3 {
        self.soft / self.path_albedo.max(Vec3::splat(LEAST_ALBEDO))
    }

    /// With another sum of soft light, and of its squared brightness.
    pub fn with_soft(self, sums: glam::Vec4) -> Self {
        Self { soft: sums.truncate(), brightness_square: sums.w, ..self }
    }

    /// The mean of its samples' positions, or zero.
    pub(super) fn position(&self) -> Vec3 {
        self.position / self.rays.max(1.0)
    }

    fn guides(&self, pixel_width: f32) -> [f32; GUIDES] {
        let share = self.rays.max(1.0).recip();
        let (normal, position) = (self.normal * share, self.position());
        let scatter = (self.position_square * share - position.length_squared()).max(0.0);
        let turn = NORMAL_TOLERANCE + EDGE_TOLERANCE * (1.0 - normal.length_squared()).max(0.0);
        let rise = position.length_squared() * (pixel_width * PLANE_TOLERANCE).powi(2) + EDGE_TOLERANCE * scatter;
        let (Vec3 { x, y, z }, per_rise) = (position, rise.max(1e-12).recip());
        [normal.x, normal.y, normal.z, x, y, z, turn.recip(), per_rise, self.albedo]
    }

    fn light(&self) -> [f32; LIGHT] {
        let (light, albedo) = (self.raw(), self.path_albedo.element_sum() / 3.0);
        // One path tells nothing of its spread, so that is taken to be as large as the light itself.
        let spread = match self.paths > 1.0 {
            true => (self.brightness_square * self.paths - self.soft.element_sum().powi(2)) / (self.paths - 1.0),
            false => self.brightness_square,
        };
        let spread = spread.max(LEAST_SPREAD * self.soft.element_sum().powi(2) / self.paths.max(1.0));
        [light.x, light.y, light.z, spread / (albedo * albedo).max(1e-12), (albedo * 20.0).min(self.paths)]
    }
}

/// The guides' planes: the normal, the position, one over the tolerance for each, and the sum of the albedos.
const NORMAL: usize = 0;
const POSITION: usize = 3;
const PER_TURN: usize = 6;
const PER_RISE: usize = 7;
const ALBEDO: usize = 8;
const GUIDES: usize = 9;
/// The light's planes: its colour, its variance, and how much it counts, which is nothing where no path was taken.
const VARIANCE: usize = 3;
const TRUST: usize = 4;
const LIGHT: usize = 5;

/// Each pixel's soft light over its albedo, row by row. A pixel is `pixel_width` wide at one metre.
pub(crate) fn soft_light(
    level: Level,
    size @ [width, height]: [usize; 2],
    sums: impl Fn([usize; 2]) -> Sums + Sync,
    pixel_width: f32,
) -> Vec<Vec3> {
    let guides = Planes::new(size, |at| sums(at).guides(pixel_width));
    let mut light = Planes::new(size, |at| sums(at).light());
    for stride in STRIDES {
        let pass = Pass { guides: &guides, light: &light, stride };
        light = light.filtered(|at| dispatch!(level, simd => pass.filter(simd, at)));
    }
    // The albedo that this multiplies has been through the pixel filter, so the light is mixed as that was.
    let mixed = |index: usize| {
        let (mut sum, mut total, (x, y)) = (Vec3::ZERO, 1e-20, (index % width + BORDER, index / width));
        for row in y.saturating_sub(1)..(y + 2).min(height) {
            let [red, green, blue] = [0, 1, 2].map(|plane| &light.from(plane, [x - 1, row])[..3]);
            for (column, albedo) in guides.from(ALBEDO, [x - 1, row])[..3].iter().enumerate() {
                let weight = albedo * PIXEL_FILTER[column] * PIXEL_FILTER[row + 1 - y];
                sum += Vec3::new(red[column], green[column], blue[column]) * weight;
                total += weight;
            }
        }
        sum / total
    };
    (0..width * height).into_par_iter().map(mixed).collect()
}

struct Pass<'a> {
    guides: &'a Planes<GUIDES>,
    light: &'a Planes<LIGHT>,
    stride: usize,
}

impl Pass<'_> {
    /// The mean variance of the nine pixels around each, which is steadier than its own.
    #[inline(always)]
    fn variance_around<S: Simd>(&self, simd: S, [x, y]: [usize; 2]) -> Floats<S> {
        let (mut variance, mut total) = (splat(simd, 0.0), splat(simd, 1e-12));
        for y in y.saturating_sub(1)..(y + 2).min(self.light.height) {
            for x in x - 1..x + 2 {
                let trust = self.light.run(simd, TRUST, [x, y]);
                variance += self.light.run(simd, VARIANCE, [x, y]) * trust;
                total += trust;
            }
        }
        variance / total
    }

    #[inline(always)]
    fn filter<S: Simd>(&self, simd: S, at: [usize; 2]) -> [Lanes; LIGHT] {
        let Self { guides, light, stride } = *self;
        let (normal, position) = (guides.vectors(simd, NORMAL, at), guides.vectors(simd, POSITION, at));
        if !normal.dot(normal).simd_gt(0.0).any_true() {
            return Default::default();
        }
        let (per_turn, per_rise) = (guides.run(simd, PER_TURN, at), guides.run(simd, PER_RISE, at));
        let (own, own_trust) = (light.vectors(simd, 0, at).sum(), light.run(simd, TRUST, at));
        let tolerance = self.variance_around(simd, at) * BRIGHTNESS_TOLERANCE + own * own * 1e-4 + 1e-12;
        let per_change = own_trust.min(1.0) / tolerance;
        let (mut sum, mut variance, mut total) = (Vectors::splat(simd, Vec3::ZERO), splat(simd, 0.0), splat(simd, 0.0));
        for (tap, weight) in taps(at, stride, light.height) {
            let (turn, color) = (guides.vectors(simd, NORMAL, tap) - normal, light.vectors(simd, 0, tap));
            let (rise, change) = ((guides.vectors(simd, POSITION, tap) - position).dot(normal), color.sum() - own);
            let apart = turn.dot(turn) * per_turn + rise * rise * per_rise + change * change * per_change;
            let weight = (falloff(apart) + 1e-5) * light.run(simd, TRUST, tap) * weight;
            sum = sum + color * weight;
            variance += light.run(simd, VARIANCE, tap) * weight * weight;
            total += weight;
        }
        let scale = total.max(1e-15).recip();
        // A pixel that no path informed has its neighbours' light now, and passes it on only if it is a surface.
        let trust = normal.dot(normal).simd_gt(0.0).select(own_trust.max(total), splat(simd, 0.0));
        let [red, green, blue] = Lanes3::of(sum * scale).0;
        [red, green, blue, Lanes::of(variance * scale * scale), Lanes::of(trust)]
    }
}
