//! Dual quaternions, which blend joints without the pinch that matrices leave in a twisted or folded limb (Kavan,
//! Collins, Žára and O'Sullivan, "Geometric Skinning with Approximate Dual Quaternion Blending", 2008).

use fearless_simd::prelude::*;
use glam::Quat;
use walla_anim::{JointId, Rigid};

use crate::skinning::{Lanes, Vectors};

/// A rigid move: its rotation's x, y, z and w, then those of half its translation times that rotation.
#[derive(Clone, Copy, Debug)]
pub struct Dual(pub [f32; 8]);

impl From<Rigid> for Dual {
    fn from(Rigid { rotation, translation }: Rigid) -> Self {
        let [a, b] =
            [rotation, Quat::from_vec4((translation * 0.5).extend(0.0)) * rotation].map(|part| part.to_array());
        Self([a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]])
    }
}

/// The columns of the matrix of each lane's blend. As in UsdSkel, signs follow the joint of the greatest weight.
#[inline(always)]
pub(crate) fn blend<S: Simd>(
    simd: S,
    duals: &[Dual],
    joints: &[JointId],
    weights: &[Lanes],
    lane: usize,
) -> [Vectors<S>; 4] {
    let zero = S::f32s::splat(simd, 0.0);
    let (mut pivot, mut greatest, mut sum) = ([zero; 4], zero, [zero; 8]);
    for (joint, weights) in joints.iter().zip(weights) {
        let weight = weights.load(simd, lane);
        for (pivot, &entry) in pivot.iter_mut().zip(&duals[joint.index()].0) {
            *pivot = weight.simd_gt(greatest).select(S::f32s::splat(simd, entry), *pivot);
        }
        greatest = greatest.max(weight);
    }
    for (joint, weights) in joints.iter().zip(weights) {
        let Dual(own) = &duals[joint.index()];
        let side = pivot[0].mul_add(own[0], pivot[1].mul_add(own[1], pivot[2].mul_add(own[2], pivot[3] * own[3])));
        let weight = weights.load(simd, lane).copysign(side);
        for (sum, &entry) in sum.iter_mut().zip(own) {
            *sum = weight.mul_add(entry, *sum);
        }
    }
    let [x, y, z, w, dx, dy, dz, dw] = sum;
    // Every entry is quadratic in the sum, so this normalises it. The floor is for lanes that hold no vertex.
    let two = S::f32s::splat(simd, 2.0) / x.mul_add(x, y.mul_add(y, z.mul_add(z, w.mul_add(w, 1e-30))));
    let (one, [x2, y2, z2, w2]) = (S::f32s::splat(simd, 1.0), [x * two, y * two, z * two, w * two]);
    [
        [one - y * y2 - z * z2, x * y2 + w * z2, x * z2 - w * y2],
        [x * y2 - w * z2, one - x * x2 - z * z2, y * z2 + w * x2],
        [x * z2 + w * y2, y * z2 - w * x2, one - x * x2 - y * y2],
        [
            w2 * dx - dw * x2 + y2 * dz - z2 * dy,
            w2 * dy - dw * y2 + z2 * dx - x2 * dz,
            w2 * dz - dw * z2 + x2 * dy - y2 * dx,
        ],
    ]
}
