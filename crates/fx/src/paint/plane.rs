//! A value for each pixel.

use std::ops::{Add, Mul};

use glam::{IVec2, Vec2};
use rayon::prelude::*;

/// What can be blended.
pub trait Value: Copy + Default + Send + Sync + Add<Output = Self> + Mul<f32, Output = Self> {}
impl<T: Copy + Default + Send + Sync + Add<Output = T> + Mul<f32, Output = T>> Value for T {}

/// A value for each pixel. Pixels' middles are at whole numbers, and the edge goes on for ever.
#[derive(Clone, Debug, PartialEq)]
pub struct Plane<T> {
    /// Its width and height, each at least 1.
    pub size: IVec2,
    /// By rows, from the top.
    pub values: Vec<T>,
}

/// The four pixels around a point, each with its share.
#[inline]
pub(super) fn taps(point: Vec2) -> [(IVec2, f32); 4] {
    // The standard `floor` is a call on the oldest processors, and this is not.
    let point = point.clamp(Vec2::splat(-1.0), Vec2::splat(1e6));
    let first = (point + 1.0).as_ivec2() - 1;
    let Vec2 { x, y } = point - first.as_vec2();
    [
        (first, (1.0 - x) * (1.0 - y)),
        (first + IVec2::X, x * (1.0 - y)),
        (first + IVec2::Y, (1.0 - x) * y),
        (first + 1, x * y),
    ]
}

impl<T: Value> Plane<T> {
    /// Fills one on all threads.
    pub fn from_fn(size: IVec2, value: impl Fn(IVec2) -> T + Sync) -> Self {
        let mut values = vec![T::default(); size.x as usize * size.y as usize];
        values.par_chunks_mut(size.x as usize).with_min_len(16).enumerate().for_each(|(y, row)| {
            row.iter_mut().enumerate().for_each(|(x, own)| *own = value(IVec2::new(x as i32, y as i32)));
        });
        Self { size, values }
    }

    /// One pixel.
    #[inline]
    pub fn get(&self, at: IVec2) -> T {
        let at = at.min(self.size - 1).max(IVec2::ZERO);
        self.values[at.y as usize * self.size.x as usize + at.x as usize]
    }

    #[inline]
    pub(super) fn contains(&self, point: Vec2) -> bool {
        point.cmpge(Vec2::splat(-0.5)).all() && point.cmple(self.size.as_vec2() - 0.5).all()
    }

    /// Bilinear.
    #[inline]
    pub(super) fn at(&self, point: Vec2) -> T {
        taps(point).iter().fold(T::default(), |sum, &(at, share)| sum + self.get(at) * share)
    }

    /// By Catmull and Rom's cubic, which keeps a brush's edge.
    pub(super) fn sharp(&self, point: Vec2) -> T {
        let point = point.clamp(Vec2::ZERO, (self.size - 1).as_vec2());
        let first = point.as_ivec2();
        let [across, down] = (point - first.as_vec2()).to_array().map(|t| {
            let s = 1.0 - t;
            [-0.5 * t * s * s, 1.0 + t * t * (1.5 * t - 2.5), 1.0 + s * s * (1.5 * s - 2.5), -0.5 * s * t * t]
        });
        (0..16).fold(T::default(), |sum, tap| {
            sum + self.get(first + IVec2::new(tap % 4, tap / 4) - 1)
                * (across[tap as usize % 4] * down[tap as usize / 4])
        })
    }

    /// The mean of the square around each pixel.
    pub(super) fn blurred(&self, radius: i32) -> Self {
        let share = 1.0 / (2 * radius + 1) as f32;
        let along = |from: &Self, way: IVec2| {
            Self::from_fn(from.size, |at| {
                (-radius..=radius).fold(T::default(), |sum, step| sum + from.get(at + way * step)) * share
            })
        };
        along(&along(self, IVec2::X), IVec2::Y)
    }

    /// With every second pixel of every second row, smoothed.
    pub(super) fn halved(&self) -> Self {
        let smooth = self.blurred(1);
        Self::from_fn((self.size + 1) / 2, |at| smooth.get(at * 2))
    }
}
