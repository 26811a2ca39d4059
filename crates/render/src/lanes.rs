//! Sixteen numbers or vectors at a time: one register with AVX-512, two with AVX2, four with NEON.

use std::ops::{Add, Index, IndexMut, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16};
use fearless_simd::{i32x16, u32x16};
use glam::Vec3;

/// Rays in a batch, children of a node, and vertices or triangles of a leaf.
pub(crate) const LANES: usize = 16;

/// A number for each lane, in registers.
pub(crate) type Floats<S> = f32x16<S>;

/// A number for each lane, in memory.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Floats<S> {
        Floats::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn of<S: Simd>(values: Floats<S>) -> Self {
        Self(values.to_array())
    }
}

impl Index<usize> for Lanes {
    type Output = f32;
    #[inline(always)]
    fn index(&self, lane: usize) -> &f32 {
        &self.0[lane % LANES]
    }
}

impl IndexMut<usize> for Lanes {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f32 {
        &mut self.0[lane % LANES]
    }
}

/// A vector for each lane, in memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lanes3(pub [Lanes; 3]);

impl Lanes3 {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Vectors<S> {
        Vectors { x: self.0[0].load(simd), y: self.0[1].load(simd), z: self.0[2].load(simd) }
    }

    #[inline(always)]
    pub fn of<S: Simd>(vectors: Vectors<S>) -> Self {
        Self([Lanes::of(vectors.x), Lanes::of(vectors.y), Lanes::of(vectors.z)])
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0][lane], self.0[1][lane], self.0[2][lane])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, to: Vec3) {
        (self.0[0][lane], self.0[1][lane], self.0[2][lane]) = to.into();
    }
}

/// A vector or a colour for each lane, in registers.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<S: Simd> {
    pub x: Floats<S>,
    pub y: Floats<S>,
    pub z: Floats<S>,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn splat(simd: S, v: Vec3) -> Self {
        Self { x: splat(simd, v.x), y: splat(simd, v.y), z: splat(simd, v.z) }
    }

    #[inline(always)]
    pub fn grey(value: Floats<S>) -> Self {
        Self { x: value, y: value, z: value }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// Of unit length, or zero if it was.
    #[inline(always)]
    pub fn normalized(self) -> Self {
        self * self.dot(self).max(1e-36).sqrt().recip()
    }

    #[inline(always)]
    pub fn largest(self) -> Floats<S> {
        self.x.max(self.y).max(self.z)
    }

    #[inline(always)]
    pub fn sum(self) -> Floats<S> {
        self.x + self.y + self.z
    }

    #[inline(always)]
    pub fn lerp(self, to: Self, share: Floats<S>) -> Self {
        self + (to - self) * share
    }

    #[inline(always)]
    pub fn choose(mask: mask32x16<S>, yes: Self, no: Self) -> Self {
        Self { x: mask.select(yes.x, no.x), y: mask.select(yes.y, no.y), z: mask.select(yes.z, no.z) }
    }
}

macro_rules! lanewise {
    ($name:ident, $method:ident) => {
        impl<S: Simd> $name for Vectors<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self { x: self.x.$method(other.x), y: self.y.$method(other.y), z: self.z.$method(other.z) }
            }
        }
    };
}
lanewise!(Add, add);
lanewise!(Sub, sub);
lanewise!(Mul, mul);

impl<S: Simd> Mul<Floats<S>> for Vectors<S> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, scale: Floats<S>) -> Self {
        self * Self::grey(scale)
    }
}

#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::splat(simd, value)
}

/// `1 - x`.
#[inline(always)]
pub(crate) fn rest<S: Simd>(x: Floats<S>) -> Floats<S> {
    -x + 1.0
}

/// The point of the unit circle at a share of a turn from (-1, 0), from 0 to 1, good to 0.00001.
#[inline(always)]
pub(crate) fn on_circle<S: Simd>(turn: Floats<S>) -> (Floats<S>, Floats<S>) {
    // Series for half of the angle, which is within a quarter turn of zero.
    let half = (turn - 0.5) * std::f32::consts::PI;
    let x = half * half;
    let sin = half * ((((x * (1.0 / 362_880.0) - 1.0 / 5040.0) * x + 1.0 / 120.0) * x - 1.0 / 6.0) * x + 1.0);
    let cos = ((((x * (-1.0 / 3_628_800.0) + 1.0 / 40320.0) * x - 1.0 / 720.0) * x + 1.0 / 24.0) * x - 0.5) * x + 1.0;
    (cos * cos - sin * sin, sin * cos * 2.0)
}

/// A set of lanes, which yields them in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LaneSet(pub u32);

impl LaneSet {
    /// The first `count` lanes.
    #[inline(always)]
    pub fn first(count: usize) -> Self {
        Self((1 << count) - 1)
    }

    #[inline(always)]
    pub fn of<S: Simd>(mask: mask32x16<S>) -> Self {
        Self(mask.to_bitmask() as u32)
    }

    #[inline(always)]
    pub fn mask<S: Simd>(self, simd: S) -> mask32x16<S> {
        mask32x16::from_bitmask(simd, self.0.into())
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    pub fn contains(self, lane: usize) -> bool {
        self.0 >> lane & 1 == 1
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// The lowest lane of a set that has one.
    #[inline(always)]
    pub fn lowest(self) -> usize {
        self.0.trailing_zeros() as usize % LANES
    }

    #[inline(always)]
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lane = (self.0 != 0).then(|| self.lowest());
            self.0 &= self.0.wrapping_sub(1);
            lane
        })
    }
}

/// Some of a table's words. Its length is a power of two, round which the indices are counted.
#[inline(always)]
pub(crate) fn gather<S: Simd>(simd: S, table: &[u32], indices: i32x16<S>) -> u32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return u32x16::load_array(simd, gathered_with_avx2(avx2, table, indices.to_array()));
    }
    u32x16::load_array(simd, indices.to_array().map(|index| table[index as usize & (table.len() - 1)]))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn gathered_with_avx2(avx2: Avx2, table: &[u32], indices: [i32; LANES]) -> [u32; LANES] {
        assert!((1..=1 << 30).contains(&table.len()));
        let (low, high) = (i32x16::load_array(avx2, indices) & (table.len() - 1) as i32).split();
        #[expect(unsafe_code, reason = "portable SIMD has no gather")]
        let half = |indices: fearless_simd::i32x8<_>| -> fearless_simd::u32x8<_> {
            // SAFETY: each index has been masked to lie from 0 to the table's last.
            unsafe { std::arch::x86_64::_mm256_i32gather_epi32::<4>(table.as_ptr().cast(), indices.into()) }
                .simd_into(avx2)
        };
        half(low).combine(half(high)).to_array()
    }
);
