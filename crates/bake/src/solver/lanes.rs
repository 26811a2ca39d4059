//! Points and rigid moves in sixteen poses at once. No sum runs across lanes until the end, so every instruction set
//! gives the same bits.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x16};
use glam::{Quat, Vec3};
use walla_anim::Rigid;

pub(super) const LANES: usize = 16;

/// A number in each pose of a block.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::simd_from(simd, self.0)
    }

    #[inline(always)]
    pub fn of<S: Simd>(values: f32x16<S>) -> Self {
        Self(values.into())
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, more: f32x16<S>) {
        *self = Self::of(more + self.load(more.simd));
    }

    #[inline(always)]
    pub fn sum(&self) -> f64 {
        let fours: [f32; 4] =
            std::array::from_fn(|at| (self.0[at] + self.0[at + 8]) + (self.0[at + 4] + self.0[at + 12]));
        f64::from((fours[0] + fours[2]) + (fours[1] + fours[3]))
    }
}

pub(super) type Vector<S> = [f32x16<S>; 3];

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, [x, y, z]: &[Lanes; 3]) -> Vector<S> {
    [x.load(simd), y.load(simd), z.load(simd)]
}

#[inline(always)]
pub(super) fn splat<S: Simd>(simd: S, point: Vec3) -> Vector<S> {
    [f32x16::splat(simd, point.x), f32x16::splat(simd, point.y), f32x16::splat(simd, point.z)]
}

#[inline(always)]
pub(super) fn dot<S: Simd>(a: Vector<S>, b: Vector<S>) -> f32x16<S> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
pub(super) fn minus<S: Simd>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
pub(super) fn plus<S: Simd>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

#[inline(always)]
pub(super) fn times<S: Simd>(a: Vector<S>, by: f32x16<S>) -> Vector<S> {
    [a[0] * by, a[1] * by, a[2] * by]
}

/// Three columns times a vector.
#[inline(always)]
pub(super) fn combine<S: Simd>([x, y, z]: [Vector<S>; 3], by: Vector<S>) -> Vector<S> {
    plus(plus(times(x, by[0]), times(y, by[1])), times(z, by[2]))
}

/// A bone's move from rest.
#[derive(Clone, Copy, Default)]
pub(super) struct Move {
    /// A unit quaternion: x, y, z, w.
    pub turn: [Lanes; 4],
    /// The columns of the same as a matrix, then the translation.
    pub columns: [[Lanes; 3]; 4],
}

impl Move {
    /// From a move in each lane.
    pub fn new(of_lane: impl Fn(usize) -> Rigid) -> Self {
        let mut own = Self::default();
        for lane in 0..LANES {
            let rigid = of_lane(lane);
            own.turn.iter_mut().zip(rigid.rotation.to_array()).for_each(|(all, value)| all.0[lane] = value);
            let values = rigid.matrix().to_cols_array();
            own.columns.as_flattened_mut().iter_mut().zip(values).for_each(|(all, value)| all.0[lane] = value);
        }
        own
    }

    pub fn in_lane(&self, lane: usize) -> Rigid {
        let rotation = Quat::from_array(self.turn.each_ref().map(|all| all.0[lane]));
        Rigid { rotation, translation: Vec3::from_array(self.columns[3].each_ref().map(|all| all.0[lane])) }
    }

    #[inline(always)]
    pub fn axes<S: Simd>(&self, simd: S) -> [Vector<S>; 3] {
        [load(simd, &self.columns[0]), load(simd, &self.columns[1]), load(simd, &self.columns[2])]
    }

    #[inline(always)]
    pub fn quaternion<S: Simd>(&self, simd: S) -> [f32x16<S>; 4] {
        [self.turn[0].load(simd), self.turn[1].load(simd), self.turn[2].load(simd), self.turn[3].load(simd)]
    }

    #[inline(always)]
    pub fn point<S: Simd>(&self, simd: S, point: Vector<S>) -> Vector<S> {
        plus(combine(self.axes(simd), point), load(simd, &self.columns[3]))
    }

    /// Takes a quaternion of any length above zero, and puts the point `from` at `to`.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, [x, y, z, w]: [f32x16<S>; 4], from: Vector<S>, to: Vector<S>) {
        let unit = 1.0 / (x * x + y * y + z * z + w * w).sqrt();
        let (x, y, z, w) = (x * unit, y * unit, z * unit, w * unit);
        self.turn = [Lanes::of(x), Lanes::of(y), Lanes::of(z), Lanes::of(w)];
        let (x2, y2, z2) = (x + x, y + y, z + z);
        let axes = [
            [1.0 - (y * y2 + z * z2), x * y2 + w * z2, x * z2 - w * y2],
            [x * y2 - w * z2, 1.0 - (x * x2 + z * z2), y * z2 + w * x2],
            [x * z2 + w * y2, y * z2 - w * x2, 1.0 - (x * x2 + y * y2)],
        ];
        let columns = [axes[0], axes[1], axes[2], minus(to, combine(axes, from))];
        for (own, [x, y, z]) in self.columns.iter_mut().zip(columns) {
            *own = [Lanes::of(x), Lanes::of(y), Lanes::of(z)];
        }
    }
}
