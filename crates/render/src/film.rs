//! The pixel filter. Each sample counts toward the nine pixels around it, which leaves less than half the variance
//! of giving it to one pixel alone, for the same sharpness.

use std::ops::{AddAssign, Mul};

use fearless_simd::prelude::*;
use glam::{Vec3, Vec4};

use crate::lanes::{Floats, Lanes, on_circle};

/// Pixels along a tile's side.
pub(crate) const SIDE: usize = 16;
/// With the ring of its neighbours' pixels that a tile's samples reach.
pub(crate) const REACH: usize = SIDE + 2;

/// A sample's weights for the pixel before its own, its own and the next, from its place in its own, from 0 to 1.
/// The window is Blackman-Harris, three pixels from end to end: the one that Cycles calls 1.5 pixels wide.
#[inline(always)]
pub(crate) fn weights<S: Simd>(place: Floats<S>) -> [Lanes; 3] {
    let mut weights = [Lanes::default(); 3];
    for (pixel, weight) in weights.iter_mut().enumerate() {
        let cos = -on_circle((place + (2 - pixel) as f32) * (1.0 / 3.0)).0;
        *weight = Lanes::of((((cos * -0.04672 + 0.28256) * cos - 0.45325) * cos + 0.21747).max(0.0));
    }
    weights
}

/// For a denoiser that needs each pixel's noise to be its own: a place drawn from about that window, and weights that give
/// all to one pixel. They still tell which sample is nearest its middle.
#[inline(always)]
pub(crate) fn drawn<S: Simd>(even: Floats<S>) -> (Floats<S>, [Lanes; 3]) {
    // The window is close to a normal curve with a deviation of 0.42 pixels, and this to that one's quantiles.
    let t = even * 2.0 - 1.0;
    let (square, fourth) = (t * t, t * t * t * t);
    let off = t * (fourth * fourth * fourth * square * 0.9 + square * 0.35 + 1.25) * 0.42;
    (off + 0.5, [Lanes::default(), Lanes::of(square * -1e-3 + 1.0), Lanes::default()])
}

/// Weighted sums of samples.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Exposure {
    /// With the sum of the weights last.
    light: Vec4,
    /// With the blocked sunlight over the width of its shadow's edge.
    albedo: Vec4,
    /// With the blocked sunlight.
    sun: Vec4,
}

impl Exposure {
    #[inline(always)]
    pub fn new(light: Vec3) -> Self {
        Self { light: light.extend(1.0), ..Self::default() }
    }

    /// With what the denoiser needs. `shadow` is one over the width of its edge, or zero in the sun.
    #[inline(always)]
    pub fn guided(self, albedo: Vec3, sun: Vec3, shadow: f32) -> Self {
        let blocked = if shadow > 0.0 { sun.element_sum() } else { 0.0 };
        Self { albedo: albedo.extend(blocked * shadow), sun: sun.extend(blocked), ..self }
    }

    /// The sum of the weights, which is never quite zero.
    pub fn weight(self) -> f32 {
        self.light.w.max(1e-20)
    }

    pub fn light(self) -> Vec3 {
        self.light.truncate() / self.weight()
    }

    pub fn albedo(self) -> Vec3 {
        self.albedo.truncate() / self.weight()
    }

    /// The sunlight if there were no shadows.
    pub fn sun(self) -> Vec3 {
        self.sun.truncate() / self.weight()
    }

    /// The share of it that is blocked, and that over the width of the shadow's edge.
    pub fn shade(self) -> [f32; 2] {
        [self.sun.w, self.albedo.w].map(|part| part / self.sun.truncate().element_sum().max(1e-20))
    }
}

impl AddAssign for Exposure {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.light += other.light;
        self.albedo += other.albedo;
        self.sun += other.sun;
    }
}

impl Mul<f32> for Exposure {
    type Output = Self;
    #[inline(always)]
    fn mul(self, weight: f32) -> Self {
        Self { light: self.light * weight, albedo: self.albedo * weight, sun: self.sun * weight }
    }
}

/// What can be put through the filter.
pub(crate) trait Filtered: Copy + Default + AddAssign + Mul<f32, Output = Self> {}
impl<T: Copy + Default + AddAssign + Mul<f32, Output = T>> Filtered for T {}

/// What one tile's samples give to its pixels and to the ring around them.
pub(crate) struct Film<T = Exposure>([[T; REACH]; REACH]);

impl<T: Filtered> Film<T> {
    pub fn new() -> Self {
        Self(Default::default())
    }

    /// Adds the samples of the tile's pixel `[x, y]`. It counts the same however many it had.
    pub fn add(&mut self, [x, y]: [usize; 2], stamp: &Stamp<T>, samples: u32) {
        for (cells, row) in self.0[y..].iter_mut().zip(&stamp.0) {
            cells[x..].iter_mut().zip(row).for_each(|(cell, &part)| *cell += part * (samples as f32).recip());
        }
    }
}

/// What one pixel's samples give to the nine around it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stamp<T = Exposure>([[T; 3]; 3]);

impl<T: Filtered> Stamp<T> {
    /// One of the nine, by its steps from the top left one.
    #[inline]
    pub fn cell(&self, [x, y]: [usize; 2]) -> T {
        self.0[y][x]
    }

    /// Adds a sample, with its weights across and down.
    #[inline(always)]
    pub fn add(&mut self, sample: T, [across, down]: [[f32; 3]; 2]) {
        let row = across.map(|weight| sample * weight);
        for (cells, weight) in self.0.iter_mut().zip(down) {
            cells.iter_mut().zip(row).for_each(|(cell, part)| *cell += part * weight);
        }
    }
}

/// The pixels of a picture, from its tiles in reading order. The sums are in that order too, whoever made the tiles.
pub(crate) fn develop<'a, T: Filtered + 'a>(
    films: impl Iterator<Item = &'a Film<T>>,
    [width, height]: [usize; 2],
) -> Vec<T> {
    let (mut pixels, across) = (vec![T::default(); width * height], width.div_ceil(SIDE));
    for (index, film) in films.enumerate() {
        let inside = |tile: usize, size: usize| {
            (0..REACH).filter_map(move |at| Some((at, (tile * SIDE + at).checked_sub(1).filter(|&to| to < size)?)))
        };
        for (row, y) in inside(index / across, height) {
            inside(index % across, width).for_each(|(column, x)| pixels[y * width + x] += film.0[row][column]);
        }
    }
    pixels
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use super::*;

    #[test]
    fn the_weights_are_the_blackman_harris_window() {
        let places = Lanes(std::array::from_fn(|lane| lane as f32 / 15.0));
        let found = fearless_simd::dispatch!(walla_base::simd::level(), simd => weights(places.load(simd)));
        for (lane, pixel) in (0..16).flat_map(|lane| [0, 1, 2].map(|pixel| (lane, pixel))) {
            let x = TAU * ((places[lane] - (pixel as f32 - 0.5)) / 3.0 + 0.5);
            let wanted = 0.35875 - 0.48829 * x.cos() + 0.14128 * (2.0 * x).cos() - 0.01168 * (3.0 * x).cos();
            assert!((found[pixel][lane] - wanted).abs() < 1e-4);
        }
    }
}
