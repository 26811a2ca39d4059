//! Smooths sky light and bounce light, and nothing else.
//!
//! Soft light is divided by the albedo, blurred by an edge-avoiding wavelet (Dammertz and others, 2010) whose edges
//! come from normals, positions and the light's own variance (Schied and others, 2017), and multiplied back. Textures,
//! outlines and sun shadows never pass through the blur, so a figure a few pixels tall stays as sharp as it was traced.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use glam::Vec3;
use rayon::prelude::*;

use crate::lanes::{Floats, LANES, Lanes, Lanes3, Vectors, rest, splat};
use crate::paths::Samples;

/// Pixels between taps, pass by pass.
const STRIDES: [usize; 4] = [1, 2, 4, 8];
const TAPS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
/// The pixel filter's mean weights for a neighbour's samples and for a pixel's own.
const PIXEL_FILTER: [f32; 3] = [0.13, 0.74, 0.13];
/// Empty pixels on either side of the picture, as far as a tap reaches.
const BORDER: usize = LANES;
/// A tap's weight falls by e at this squared distance between normals.
const NORMAL_TOLERANCE: f32 = 0.25;
/// And at this many pixels off the plane of the surface.
const PLANE_TOLERANCE: f32 = 3.0;
/// And at this many variances of squared difference in brightness.
const BRIGHTNESS_TOLERANCE: f32 = 40.0;
/// A pixel on an edge is like none of its neighbours, so its tolerances widen by this many times its own variance.
const EDGE_TOLERANCE: f32 = 2.0;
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

    fn guides(&self, pixel_width: f32) -> [f32; GUIDES] {
        let share = self.rays.max(1.0).recip();
        let (normal, position) = (self.normal * share, self.position * share);
        let scatter = (self.position_square * share - position.length_squared()).max(0.0);
        let turn = NORMAL_TOLERANCE + EDGE_TOLERANCE * (1.0 - normal.length_squared()).max(0.0);
        let rise = position.length_squared() * (pixel_width * PLANE_TOLERANCE).powi(2) + EDGE_TOLERANCE * scatter;
        let (Vec3 { x, y, z }, per_rise) = (position, rise.max(1e-12).recip());
        [normal.x, normal.y, normal.z, x, y, z, turn.recip(), per_rise, self.albedo]
    }

    fn light(&self) -> [f32; LIGHT] {
        let (light, albedo) =
            (self.soft / self.path_albedo.max(Vec3::splat(LEAST_ALBEDO)), self.path_albedo.element_sum() / 3.0);
        // One path tells nothing of its spread, so that is taken to be as large as the light itself.
        let spread = match self.paths > 1.0 {
            true => (self.brightness_square * self.paths - self.soft.element_sum().powi(2)) / (self.paths - 1.0),
            false => self.brightness_square,
        };
        [light.x, light.y, light.z, spread.max(0.0) / (albedo * albedo).max(1e-12), (albedo * 20.0).min(self.paths)]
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

/// Rows of numbers with a border, `N` to a pixel, each row holding one plane's run after another.
#[derive(Clone)]
struct Planes<const N: usize> {
    values: Vec<f32>,
    pitch: usize,
}

impl<const N: usize> Planes<N> {
    fn new([width, height]: [usize; 2], pixel: impl Fn([usize; 2]) -> [f32; N] + Sync) -> Self {
        let pitch = width.next_multiple_of(LANES) + 2 * BORDER;
        let mut values = vec![0.0; N * pitch * height];
        values.par_chunks_mut(N * pitch).enumerate().for_each(|(y, row)| {
            for x in 0..width {
                pixel([x, y]).iter().enumerate().for_each(|(n, &value)| row[n * pitch + BORDER + x] = value);
            }
        });
        Self { values, pitch }
    }

    /// One plane from a pixel on. `x` counts the border.
    #[inline(always)]
    fn from(&self, plane: usize, [x, y]: [usize; 2]) -> &[f32] {
        &self.values[(y * N + plane) * self.pitch + x..]
    }

    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, plane: usize, at: [usize; 2]) -> Floats<S> {
        Floats::from_slice(simd, &self.from(plane, at)[..LANES])
    }

    #[inline(always)]
    fn vectors<S: Simd>(&self, simd: S, first: usize, at: [usize; 2]) -> Vectors<S> {
        Vectors { x: self.run(simd, first, at), y: self.run(simd, first + 1, at), z: self.run(simd, first + 2, at) }
    }
}

/// Each pixel's soft light over its albedo, row by row. A pixel is `pixel_width` wide at one metre.
pub(crate) fn soft_light(
    level: Level,
    size @ [width, height]: [usize; 2],
    sums: impl Fn([usize; 2]) -> Sums + Sync,
    pixel_width: f32,
) -> Vec<Vec3> {
    let guides = Planes::new(size, |at| sums(at).guides(pixel_width));
    let mut light = Planes::new(size, |at| sums(at).light());
    let mut next = light.clone();
    for stride in STRIDES {
        let pass = Pass { guides: &guides, light: &light, height, stride };
        let rows = next.values.par_chunks_mut(LIGHT * light.pitch).enumerate();
        rows.for_each(|(y, row)| dispatch!(level, simd => pass.row(simd, y, row)));
        std::mem::swap(&mut light, &mut next);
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
    height: usize,
    stride: usize,
}

impl Pass<'_> {
    #[inline(always)]
    fn row<S: Simd>(&self, simd: S, y: usize, row: &mut [f32]) {
        let pitch = self.light.pitch;
        for x in (BORDER..pitch - BORDER).step_by(LANES) {
            for (plane, lanes) in self.filter(simd, [x, y]).iter().enumerate() {
                row[plane * pitch + x..][..LANES].copy_from_slice(&lanes.0);
            }
        }
    }

    /// The mean variance of the nine pixels around each, which is steadier than its own.
    #[inline(always)]
    fn variance_around<S: Simd>(&self, simd: S, [x, y]: [usize; 2]) -> Floats<S> {
        let (mut variance, mut total) = (splat(simd, 0.0), splat(simd, 1e-12));
        for y in y.saturating_sub(1)..(y + 2).min(self.height) {
            for x in x - 1..x + 2 {
                let trust = self.light.run(simd, TRUST, [x, y]);
                variance += self.light.run(simd, VARIANCE, [x, y]) * trust;
                total += trust;
            }
        }
        variance / total
    }

    #[inline(always)]
    fn filter<S: Simd>(&self, simd: S, at @ [x, y]: [usize; 2]) -> [Lanes; LIGHT] {
        let Self { guides, light, stride, .. } = *self;
        let (normal, position) = (guides.vectors(simd, NORMAL, at), guides.vectors(simd, POSITION, at));
        let (per_turn, per_rise) = (guides.run(simd, PER_TURN, at), guides.run(simd, PER_RISE, at));
        let (own, own_trust) = (light.vectors(simd, 0, at).sum(), light.run(simd, TRUST, at));
        let tolerance = self.variance_around(simd, at) * BRIGHTNESS_TOLERANCE + own * own * 1e-4 + 1e-12;
        let per_change = own_trust.min(1.0) / tolerance;
        let (mut sum, mut variance, mut total) = (Vectors::splat(simd, Vec3::ZERO), splat(simd, 0.0), splat(simd, 0.0));
        for (down, row_weight) in TAPS.into_iter().enumerate() {
            let Some(y) = (y + down * stride).checked_sub(2 * stride).filter(|&y| y < self.height) else { continue };
            for (across, column_weight) in TAPS.into_iter().enumerate() {
                let tap = [x + across * stride - 2 * stride, y];
                let (turn, color) = (guides.vectors(simd, NORMAL, tap) - normal, light.vectors(simd, 0, tap));
                let (rise, change) = ((guides.vectors(simd, POSITION, tap) - position).dot(normal), color.sum() - own);
                let apart = turn.dot(turn) * per_turn + rise * rise * per_rise + change * change * per_change;
                let weight = (falloff(apart) + 1e-5) * light.run(simd, TRUST, tap) * (row_weight * column_weight);
                sum = sum + color * weight;
                variance += light.run(simd, VARIANCE, tap) * weight * weight;
                total += weight;
            }
        }
        let scale = total.max(1e-15).recip();
        // A pixel that no path informed has its neighbours' light now, and passes it on only if it is a surface.
        let trust = normal.dot(normal).simd_gt(0.0).select(own_trust.max(total), splat(simd, 0.0));
        let [red, green, blue] = Lanes3::of(sum * scale).0;
        [red, green, blue, Lanes::of(variance * scale * scale), Lanes::of(trust)]
    }
}

/// Nearly `exp(-x)`, and zero from 8 on.
#[inline(always)]
fn falloff<S: Simd>(x: Floats<S>) -> Floats<S> {
    let base = rest(x * 0.125).max(0.0);
    let fourth = (base * base) * (base * base);
    fourth * fourth
}
