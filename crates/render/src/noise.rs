//! Smooth noise through space, and keys for the cells of a lattice.

use glam::{IVec3, Vec3};
use walla_base::Random;

pub(crate) fn key_of(key: Random, cell: IVec3) -> Random {
    key.with(cell.to_array().iter().fold(0, |bits, &part| bits << 21 | (part as u64 & 0x1F_FFFF)))
}

/// A point along axes that no floor or wall follows.
pub(crate) fn askew(point: Vec3) -> Vec3 {
    glam::Quat::from_xyzw(0.36, 0.48, 0.0, 0.8) * point
}

/// Smooth noise from 0 to 1, which changes over about one unit.
pub(crate) fn noise(key: Random, at: Vec3) -> f32 {
    let (cell, part) = (at.floor().as_ivec3(), (at - at.floor()).map(walla_base::math::ease));
    let corner = |bits: i32| {
        let step = IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2);
        key_of(key, cell + step).unit() * Vec3::select(step.cmpeq(IVec3::ONE), part, 1.0 - part).element_product()
    };
    (0..8).map(corner).sum()
}
