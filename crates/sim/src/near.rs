//! Those whom one agent has to mind, as a list and as lanes. The lanes tell at once which few need a closer look.

use std::ops::Deref;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16};
use glam::Vec2;

/// No agent minds more than this many.
const MOST: usize = 16;

/// An agent as another sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neighbour {
    /// From the one who looks. Between long bodies, from the nearest point of one's core to that of the other's.
    pub position: Vec2,
    /// Between how it moves and how it is about to.
    pub velocity: Vec2,
    pub girth: f32,
    /// Where it is among everyone.
    pub place: u32,
}

#[derive(Default)]
pub(crate) struct Near {
    list: Vec<Neighbour>,
    /// Positions, velocities and girths. Lanes beyond the list hold anything finite.
    columns: [[f32; MOST]; 5],
}

/// A vector in plan for each lane.
#[derive(Clone, Copy)]
pub(crate) struct Plans<S: Simd> {
    pub x: f32x16<S>,
    pub z: f32x16<S>,
}

impl<S: Simd> Plans<S> {
    #[inline(always)]
    pub fn splat(simd: S, Vec2 { x, y }: Vec2) -> Self {
        Self { x: f32x16::splat(simd, x), z: f32x16::splat(simd, y) }
    }

    #[inline(always)]
    pub fn load(simd: S, [x, z]: [&[f32; 16]; 2]) -> Self {
        Self { x: f32x16::load_array_ref(simd, x), z: f32x16::load_array_ref(simd, z) }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x16<S> {
        self.x * other.x + self.z * other.z
    }

    /// As [`Vec2::perp`].
    #[inline(always)]
    pub fn perp(self) -> Self {
        Self { x: -self.z, z: self.x }
    }

    #[inline(always)]
    pub fn length(self) -> f32x16<S> {
        self.dot(self).sqrt()
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { x: self.x + other.x, z: self.z + other.z }
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Self {
        Self { x: self.x - other.x, z: self.z - other.z }
    }

    #[inline(always)]
    pub fn times(self, factor: f32x16<S>) -> Self {
        Self { x: self.x * factor, z: self.z * factor }
    }
}

/// All of them, from an agent of some girth.
pub(crate) struct Lanes<S: Simd> {
    pub position: Plans<S>,
    pub velocity: Plans<S>,
    /// The mean of each one's and the agent's.
    pub girth: f32x16<S>,
    present: u32,
}

impl<S: Simd> Lanes<S> {
    /// A bit for each neighbour whose lane is set.
    #[inline(always)]
    pub fn those(&self, mask: mask32x16<S>) -> u32 {
        mask.to_bitmask() as u32 & self.present
    }

    /// Those who would come within some metres, for a girth of 1, in so many seconds at a velocity.
    #[inline(always)]
    pub fn passing(&self, simd: S, velocity: Vec2, (room, seconds): (f32, f32)) -> u32 {
        let closing = self.velocity.minus(Plans::splat(simd, velocity));
        let time = (-self.position.dot(closing) / (closing.dot(closing) + 1e-6)).max(0.0).min(seconds);
        let (soon, room) = (self.position.plus(closing.times(time)), self.girth * room);
        self.those(soon.dot(soon).simd_lt(room * room))
    }
}

/// The numbers of the bits that are set.
#[inline(always)]
pub(crate) fn each_bit(mut bits: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let at = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        at
    })
}

impl Near {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.list.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, other: Neighbour) {
        let values = [other.position.x, other.position.y, other.velocity.x, other.velocity.y, other.girth];
        self.columns.iter_mut().zip(values).for_each(|(column, value)| column[self.list.len() % MOST] = value);
        self.list.push(other);
    }

    /// Keeps only the nearest, if there are too many.
    #[inline]
    pub fn finish(&mut self) {
        if self.list.len() > MOST {
            self.list.sort_by_key(|other| other.position.length_squared().to_bits());
            let nearest: [_; MOST] = std::array::from_fn(|at| self.list[at]);
            self.clear();
            nearest.into_iter().for_each(|other| self.push(other));
        }
    }

    #[inline(always)]
    pub fn lanes<S: Simd>(&self, simd: S, girth: f32) -> Lanes<S> {
        let [x, z, along_x, along_z, girths] = &self.columns;
        Lanes {
            position: Plans::load(simd, [x, z]),
            velocity: Plans::load(simd, [along_x, along_z]),
            girth: (f32x16::load_array_ref(simd, girths) + girth) * 0.5,
            present: (1 << self.list.len()) - 1,
        }
    }

    /// Those whose bits are set.
    #[inline(always)]
    pub fn some(&self, bits: u32) -> impl Iterator<Item = &Neighbour> + Clone {
        each_bit(bits).map(|at| &self.list[at])
    }
}

impl Deref for Near {
    type Target = [Neighbour];

    #[inline(always)]
    fn deref(&self) -> &[Neighbour] {
        &self.list
    }
}
