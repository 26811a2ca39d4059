//! Finds the particles within two sizes of each, and weighs them by a cubic spline.

use std::f32::consts::FRAC_1_PI;

use glam::Vec3;

use super::Parcel;

/// Of a cell's key, for each axis. Cells that are further apart than these count share keys, which only costs time.
const BITS: u32 = 20;

/// Sorts particles by cell, along X first, and gives each one's key.
pub(super) fn sort(parcels: &mut Vec<Parcel>, size: f32) -> Vec<i64> {
    let key = |own: &Parcel| {
        let cell = (own.position * (0.5 / size)).floor().clamp(Vec3::splat(-1e6), Vec3::splat(1e6)).as_i64vec3();
        cell.x + (cell.z << BITS) + (cell.y << (2 * BITS))
    };
    let mut order: Vec<(i64, u32)> = parcels.iter().map(key).zip(0..).collect();
    order.sort_by_key(|own| own.0);
    *parcels = order.iter().map(|own| parcels[own.1 as usize]).collect();
    order.into_iter().map(|own| own.0).collect()
}

/// The share of the density that a particle gives at a distance in sizes, and the slope of that.
#[inline]
pub(super) fn spline(apart: f32) -> (f32, f32) {
    let (outer, inner) = (2.0 - apart, (1.0 - apart).max(0.0));
    (
        FRAC_1_PI * (0.25 * outer * outer * outer - inner * inner * inner),
        FRAC_1_PI * (3.0 * inner * inner - 0.75 * outer * outer),
    )
}

/// Goes through sorted particles in order, with a place in each of the nine rows of cells about the last.
pub(super) struct Sweep<'a> {
    keys: &'a [i64],
    rows: [(i64, usize); 9],
}

impl<'a> Sweep<'a> {
    pub fn new(keys: &'a [i64], first: usize) -> Self {
        let row = |at: usize| {
            let shift = ((at as i64 % 3 - 1) << BITS) + ((at as i64 / 3 - 1) << (2 * BITS));
            (shift, keys.partition_point(|&key| key < keys[first] + shift - 1))
        };
        Self { keys, rows: std::array::from_fn(row) }
    }

    /// Visits all that are in the cells about a particle's, and so that one too.
    #[inline]
    pub fn about(&mut self, own: usize, mut visit: impl FnMut(usize)) {
        for (shift, start) in &mut self.rows {
            let middle = self.keys[own] + *shift;
            *start += self.keys[*start..].iter().take_while(|&&key| key < middle - 1).count();
            let row = self.keys[*start..].iter().take_while(|&&key| key <= middle + 1);
            (*start..).zip(row).for_each(|(other, _)| visit(other));
        }
    }
}
