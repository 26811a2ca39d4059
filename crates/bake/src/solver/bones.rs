//! Fits the bones' moves to the weights.
//!
//! The error is quadratic in the moves' matrices. One pass over the points gives its gradient, and the weights alone give
//! its Hessian, so the bones can then settle against each other many times without the points being read again.

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch, f32x16};
use glam::{DMat4, DVec3, DVec4, Mat3, Mat4, Vec3};

use super::block::Block;
use super::lanes::{Lanes, Move, Vector, combine, dot, load, minus, plus, splat, times};
use crate::Blend;

/// The part of the surface that a bone moves. Points count by the squares of their weights.
#[derive(Clone, Default)]
pub(super) struct Patch {
    pub mass: f32,
    pub centre: Vec3,
    /// The second moments about its centre.
    moments: Mat3,
    /// From a torque to the turn that answers it.
    compliance: Mat3,
    /// The bones that share points with it, and itself. Each has the sum over those points of both weights times
    /// `[own offset, 1] [other's offset, 1]ᵀ`.
    pub overlaps: Vec<(usize, Mat4)>,
}

impl Patch {
    /// The root mean square distance of its points from its centre.
    pub fn radius(&self) -> f32 {
        (trace(&self.moments) / self.mass.max(1e-20)).max(0.0).sqrt()
    }
}

fn trace(matrix: &Mat3) -> f32 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}

pub(super) fn patches(rest: &[Vec3], weights: &[Blend], bones: usize) -> Vec<Patch> {
    let (mut slots, mut sums) = (vec![u32::MAX; bones * bones], Vec::<DMat4>::new());
    for (point, blend) in rest.iter().zip(weights) {
        let point = point.as_dvec3().extend(1.0);
        let square = DMat4::from_cols(point * point.x, point * point.y, point * point.z, point);
        for (at, (one, weight)) in blend.iter().enumerate() {
            for (other, by) in blend.iter().take(at + 1) {
                let slot = &mut slots[one.max(other) * bones + one.min(other)];
                if *slot == u32::MAX {
                    *slot = sums.len() as u32;
                    sums.push(DMat4::ZERO);
                }
                sums[*slot as usize] += square * (f64::from(weight) * f64::from(by));
            }
        }
    }
    let sum = |one: usize, other: usize| sums.get(slots[one.max(other) * bones + one.min(other)] as usize);
    let firsts: Vec<DVec4> = (0..bones).map(|bone| sum(bone, bone).map_or(DVec4::ZERO, |own| own.w_axis)).collect();
    let centres: Vec<Vec3> = firsts.iter().map(|first| (first.truncate() / first.w.max(1e-30)).as_vec3()).collect();
    let about = |bone: usize| DMat4::from_translation(-DVec3::from(centres[bone]));
    let patch = |bone: usize| {
        let centred = |other: usize, sum: &DMat4| about(bone) * *sum * about(other).transpose();
        let moments = sum(bone, bone).map_or(Mat3::ZERO, |own| Mat3::from_mat4(centred(bone, own).as_mat4()));
        // Points in a line say nothing of a turn about it, which this keeps small.
        let stiffness = trace(&moments) * 1.0001 + firsts[bone].w as f32 * 1e-9 + 1e-20;
        let overlap = |other: usize| sum(bone, other).map(|sum| (other, centred(other, sum).as_mat4()));
        Patch {
            mass: firsts[bone].w as f32,
            centre: centres[bone],
            moments,
            compliance: (Mat3::IDENTITY - moments * stiffness.recip()).inverse(),
            overlaps: (0..bones).filter_map(overlap).collect(),
        }
    };
    (0..bones).map(patch).collect()
}

/// All that is the same for each block.
pub(super) struct BoneStep<'a> {
    pub rest: &'a [Vec3],
    pub weights: &'a [Blend],
    pub patches: &'a [Patch],
    /// For each bone, whether its motion is given.
    pub locked: &'a [bool],
    /// How many times each bone is moved.
    pub sweeps: usize,
}

/// How the errors pull on a bone: their moments about its centre, then their sum.
type Pull = [[Lanes; 3]; 4];

#[inline(always)]
fn add_to<S: Simd>(sums: &mut [Lanes; 3], more: Vector<S>) {
    sums[0].add(more[0]);
    sums[1].add(more[1]);
    sums[2].add(more[2]);
}

#[inline(always)]
fn columns<S: Simd>(simd: S, matrix: &Mat3) -> [Vector<S>; 3] {
    [splat(simd, matrix.x_axis), splat(simd, matrix.y_axis), splat(simd, matrix.z_axis)]
}

impl BoneStep<'_> {
    pub fn run(&self, level: Level, block: &mut Block) {
        dispatch!(level, simd => {
            let mut pulls = self.pulls(simd, block);
            for _ in 0..self.sweeps {
                for (bone, patch) in self.patches.iter().enumerate() {
                    if !self.locked[bone] && patch.mass > 1e-10 {
                        let change = follow(simd, &mut block.moves[bone], patch, &pulls[bone]);
                        self.relieve(simd, patch, change, &mut pulls);
                    }
                }
            }
        });
    }

    #[inline(always)]
    fn pulls<S: Simd>(&self, simd: S, block: &Block) -> Vec<Pull> {
        let mut pulls = vec![Pull::default(); self.patches.len()];
        for ((&rest, blend), wanted) in self.rest.iter().zip(self.weights).zip(&block.points) {
            if blend.iter().all(|(bone, _)| self.locked[bone]) {
                continue;
            }
            let error = minus(load(simd, wanted), block.skinned(simd, blend, splat(simd, rest)));
            for (bone, weight) in blend.iter() {
                let arm = ((rest - self.patches[bone].centre) * weight).extend(weight).to_array();
                for (sums, by) in pulls[bone].iter_mut().zip(arm) {
                    add_to(sums, times(error, f32x16::splat(simd, by)));
                }
            }
        }
        pulls
    }

    /// Takes off every pull what a change to one bone has answered.
    #[inline(always)]
    fn relieve<S: Simd>(&self, simd: S, patch: &Patch, change: [Vector<S>; 4], pulls: &mut [Pull]) {
        for (other, overlap) in patch.overlaps.iter().filter(|each| !self.locked[each.0]) {
            for (sums, [x, y, z, w]) in pulls[*other].iter_mut().zip(overlap.to_cols_array_2d()) {
                let turned = combine([change[0], change[1], change[2]], splat(simd, -Vec3::new(x, y, z)));
                add_to(sums, minus(turned, times(change[3], f32x16::splat(simd, w))));
            }
        }
    }
}

/// Moves a bone as its pull asks, and gives the change in its axes and its centre. The axis of the turn is Gauss and
/// Newton's, and the angle is the best about it, so no step makes things worse however far it has to go.
#[inline(always)]
fn follow<S: Simd>(simd: S, own: &mut Move, patch: &Patch, pull: &Pull) -> [Vector<S>; 4] {
    let (axes, centre, moments) = (own.axes(simd), splat(simd, patch.centre), columns(simd, &patch.moments));
    let mut local = moments;
    for (column, pulled) in local.iter_mut().zip(pull) {
        let pulled = load(simd, pulled);
        *column = [dot(axes[0], pulled), dot(axes[1], pulled), dot(axes[2], pulled)];
    }
    let torque = [local[1][2] - local[2][1], local[2][0] - local[0][2], local[0][1] - local[1][0]];
    let axis = times(combine(columns(simd, &patch.compliance), torque), f32x16::splat(simd, patch.mass.recip()));
    let axis = times(axis, 1.0 / (dot(axis, axis) + 1e-30).sqrt());
    let goal = [plus(local[0], moments[0]), plus(local[1], moments[1]), plus(local[2], moments[2])];
    let sine = dot(axis, torque) / patch.mass;
    let cosine = (goal[0][0] + goal[1][1] + goal[2][2] - dot(axis, combine(goal, axis))) / patch.mass + 1e-9;
    let ([a, b, c], d) = (times(axis, sine), (sine * sine + cosine * cosine).sqrt() + cosine + 1e-12);
    let [x, y, z, w] = own.quaternion(simd);
    let turn = [
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    ];
    let shift = times(load(simd, &pull[3]), f32x16::splat(simd, patch.mass.recip()));
    own.set(turn, centre, plus(own.point(simd, centre), shift));
    let now = own.axes(simd);
    [minus(now[0], axes[0]), minus(now[1], axes[1]), minus(now[2], axes[2]), shift]
}

/// Carries the free bones on by a share of the way that they have come since `before`, which then takes their place.
pub(super) fn carry_on(level: Level, step: &BoneStep, moves: &mut [Move], before: &mut Vec<Move>, share: f32) {
    let last = std::mem::replace(before, moves.to_vec());
    dispatch!(level, simd => {
        for (bone, (own, last)) in moves.iter_mut().zip(&last).enumerate() {
            if share > 0.0 && !step.locked[bone] {
                let (centre, mut turn) = (splat(simd, step.patches[bone].centre), own.quaternion(simd));
                for (now, then) in turn.iter_mut().zip(last.quaternion(simd)) {
                    *now += (*now - then) * share;
                }
                let (now, then) = (own.point(simd, centre), last.point(simd, centre));
                own.set(turn, centre, plus(now, times(minus(now, then), f32x16::splat(simd, share))));
            }
        }
    });
}
