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
use crate::tile::Pixel;

/// Pixels between taps, pass by pass.
const STRIDES: [usize; 4] = [1, 2, 4, 8];
const TAPS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
/// Empty pixels around the picture, as far as a tap reaches.
const BORDER: usize = LANES;
/// A tap's weight falls by e at this squared distance between normals.
const NORMAL_TOLERANCE: f32 = 0.15;
/// And at this many pixels off the plane of the surface.
const PLANE_TOLERANCE: f32 = 2.0;
/// And at this many variances of squared difference in brightness.
const BRIGHTNESS_TOLERANCE: f32 = 12.0;
/// Keeps a channel that a surface hardly reflects from dividing by nothing.
const LEAST_ALBEDO: f32 = 1e-4;

/// Rows of numbers with a border, `N` to a pixel, each row holding one run after another.
#[derive(Clone)]
struct Planes<const N: usize> {
    values: Vec<f32>,
    pitch: usize,
}

impl<const N: usize> Planes<N> {
    fn new([width, height]: [usize; 2], pixel: impl Fn(usize) -> [f32; N] + Sync) -> Self {
        let pitch = width.next_multiple_of(LANES) + 2 * BORDER;
        let mut values = vec![0.0; N * pitch * height];
        values.par_chunks_mut(N * pitch).enumerate().for_each(|(y, row)| {
            for x in 0..width {
                pixel(y * width + x).iter().enumerate().for_each(|(n, &value)| row[n * pitch + BORDER + x] = value);
            }
        });
        Self { values, pitch }
    }

    /// Sixteen pixels of one plane. `x` counts the border.
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, plane: usize, [x, y]: [usize; 2]) -> Floats<S> {
        Floats::from_slice(simd, &self.values[(y * N + plane) * self.pitch + x..][..LANES])
    }

    #[inline(always)]
    fn vectors<S: Simd>(&self, simd: S, first: usize, at: [usize; 2]) -> Vectors<S> {
        Vectors { x: self.run(simd, first, at), y: self.run(simd, first + 1, at), z: self.run(simd, first + 2, at) }
    }
}

/// The guides' planes: the normal, the position, and how far the pixel's own light can be trusted.
const NORMAL: usize = 0;
const POSITION: usize = 3;
/// The light's planes: its colour, its variance, and how much it counts, which is nothing where no path was taken.
const VARIANCE: usize = 3;
const TRUST: usize = 4;

/// The colours of a picture `size` pixels large, each from `paths` paths. A pixel is `pixel_width` wide at one metre.
pub(crate) fn denoise(level: Level, pixels: &[Pixel], size: [usize; 2], paths: u32, pixel_width: f32) -> Vec<Vec3> {
    let guides = Planes::new(size, |index| {
        let Pixel { normal, position, coverage, .. } = pixels[index];
        let (normal, position) = (normal / coverage.max(1e-6), position / coverage.max(1e-6));
        [normal.x, normal.y, normal.z, position.x, position.y, position.z]
    });
    let mut light = Planes::new(size, |index| {
        let Pixel { soft, soft_square, path_albedo, .. } = pixels[index];
        let (light, albedo) = (soft / path_albedo.max(Vec3::splat(LEAST_ALBEDO)), path_albedo.element_sum() / 3.0);
        // One path tells nothing of its spread, so that is taken to be as large as the light itself.
        let spread = soft_square - if paths > 1 { soft.element_sum().powi(2) } else { 0.0 };
        let variance = spread.max(0.0) / (albedo * albedo).max(1e-12) / (paths - 1).max(1) as f32;
        [light.x, light.y, light.z, variance, (albedo / 0.05).min(1.0)]
    });
    let mut next = light.clone();
    for stride in STRIDES {
        let pass = Pass { guides: &guides, light: &light, height: size[1], stride, pixel_width };
        let rows = next.values.par_chunks_mut(5 * light.pitch).enumerate();
        rows.for_each(|(y, row)| dispatch!(level, simd => pass.row(simd, y, row)));
        std::mem::swap(&mut light, &mut next);
    }
    let color = |(index, pixel): (usize, &Pixel)| {
        let at = index / size[0] * 5 * light.pitch + BORDER + index % size[0];
        pixel.sharp + pixel.albedo * Vec3::from([0, 1, 2].map(|plane| light.values[at + plane * light.pitch]))
    };
    pixels.par_iter().enumerate().map(color).collect()
}

struct Pass<'a> {
    guides: &'a Planes<6>,
    light: &'a Planes<5>,
    height: usize,
    stride: usize,
    pixel_width: f32,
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

    /// The mean brightness and variance of the nine pixels around each, which are steadier than its own.
    #[inline(always)]
    fn surroundings<S: Simd>(&self, simd: S, [x, y]: [usize; 2]) -> Floats<S> {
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
    fn filter<S: Simd>(&self, simd: S, at @ [x, y]: [usize; 2]) -> [Lanes; 5] {
        let Self { guides, light, stride, .. } = *self;
        let (normal, position) = (guides.vectors(simd, NORMAL, at), guides.vectors(simd, POSITION, at));
        let (own, own_trust) = (light.vectors(simd, 0, at).sum(), light.run(simd, TRUST, at));
        let per_plane = (position.dot(position) * (self.pixel_width * PLANE_TOLERANCE).powi(2)).max(1e-12).recip();
        let per_brightness =
            own_trust / (self.surroundings(simd, at) * BRIGHTNESS_TOLERANCE + own * own * 1e-4 + 1e-12);
        let (mut sum, mut variance, mut total) = (Vectors::splat(simd, Vec3::ZERO), splat(simd, 0.0), splat(simd, 0.0));
        for (down, row_weight) in TAPS.into_iter().enumerate() {
            let Some(y) = (y + down * stride).checked_sub(2 * stride).filter(|&y| y < self.height) else { continue };
            for (across, column_weight) in TAPS.into_iter().enumerate() {
                let tap = [x + across * stride - 2 * stride, y];
                let (turn, color) = (guides.vectors(simd, NORMAL, tap) - normal, light.vectors(simd, 0, tap));
                let (rise, change) = ((guides.vectors(simd, POSITION, tap) - position).dot(normal), color.sum() - own);
                let apart = turn.dot(turn) * (1.0 / NORMAL_TOLERANCE)
                    + rise * rise * per_plane
                    + change * change * per_brightness;
                let weight = (falloff(apart) + 1e-5) * light.run(simd, TRUST, tap) * (row_weight * column_weight);
                sum = sum + color * weight;
                variance += light.run(simd, VARIANCE, tap) * weight * weight;
                total += weight;
            }
        }
        let scale = total.max(1e-15).recip();
        // A pixel that no path informed has its neighbours' light now, and passes it on only if it is a surface.
        let trust = normal.dot(normal).simd_gt(0.0).select(own_trust.max((total * 4.0).min(1.0)), splat(simd, 0.0));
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
