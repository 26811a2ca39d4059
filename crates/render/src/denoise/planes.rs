//! Pictures laid out for filtering sixteen pixels at a time, with a wavelet whose taps spread further on each pass.

use fearless_simd::prelude::*;
use rayon::prelude::*;

use crate::lanes::{Floats, LANES, Lanes, Vectors, rest};

/// Empty pixels on either side of the picture, as far as a tap reaches.
pub(super) const BORDER: usize = LANES;
const TAPS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];

/// Rows of numbers with a border, `N` to a pixel, each row holding one plane's run after another.
pub(super) struct Planes<const N: usize> {
    values: Vec<f32>,
    pitch: usize,
    pub height: usize,
}

impl<const N: usize> Planes<N> {
    pub fn new([width, height]: [usize; 2], pixel: impl Fn([usize; 2]) -> [f32; N] + Sync) -> Self {
        let pitch = width.next_multiple_of(LANES) + 2 * BORDER;
        Self::by_rows(pitch, height, |y, row| {
            for x in 0..width {
                pixel([x, y]).iter().enumerate().for_each(|(n, &value)| row[n * pitch + BORDER + x] = value);
            }
        })
    }

    /// Planes of the same size, from each run of sixteen pixels. `x` counts the border, as it does below.
    pub fn filtered(&self, run: impl Fn([usize; 2]) -> [Lanes; N] + Sync) -> Self {
        Self::by_rows(self.pitch, self.height, |y, row| {
            for x in (BORDER..self.pitch - BORDER).step_by(LANES) {
                for (plane, lanes) in run([x, y]).iter().enumerate() {
                    row[plane * self.pitch + x..][..LANES].copy_from_slice(&lanes.0);
                }
            }
        })
    }

    fn by_rows(pitch: usize, height: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Self {
        let mut values = vec![0.0; N * pitch * height];
        values.par_chunks_mut(N * pitch).enumerate().for_each(|(y, row)| fill(y, row));
        Self { values, pitch, height }
    }

    /// One plane from the first pixel of a row on.
    pub fn row(&self, plane: usize, y: usize) -> &[f32] {
        self.from(plane, [BORDER, y])
    }

    /// One plane from a pixel on.
    #[inline(always)]
    pub fn from(&self, plane: usize, [x, y]: [usize; 2]) -> &[f32] {
        &self.values[(y * N + plane) * self.pitch + x..]
    }

    #[inline(always)]
    pub fn run<S: Simd>(&self, simd: S, plane: usize, at: [usize; 2]) -> Floats<S> {
        Floats::from_slice(simd, &self.from(plane, at)[..LANES])
    }

    #[inline(always)]
    pub fn vectors<S: Simd>(&self, simd: S, first: usize, at: [usize; 2]) -> Vectors<S> {
        Vectors { x: self.run(simd, first, at), y: self.run(simd, first + 1, at), z: self.run(simd, first + 2, at) }
    }
}

/// The five by five taps about a pixel that are in the picture's rows, with their weights.
#[inline(always)]
pub(super) fn taps([x, y]: [usize; 2], stride: usize, height: usize) -> impl Iterator<Item = ([usize; 2], f32)> {
    (0..TAPS.len() * TAPS.len()).filter_map(move |tap| {
        let (across, down) = (tap % TAPS.len(), tap / TAPS.len());
        let y = (y + down * stride).checked_sub(2 * stride).filter(|&y| y < height)?;
        Some(([x + across * stride - 2 * stride, y], TAPS[across] * TAPS[down]))
    })
}

/// Nearly `exp(-x)`, and zero from 8 on.
#[inline(always)]
pub(super) fn falloff<S: Simd>(x: Floats<S>) -> Floats<S> {
    let base = rest(x * 0.125).max(0.0);
    let fourth = (base * base) * (base * base);
    fourth * fourth
}
