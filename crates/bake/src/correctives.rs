//! What a skin leaves wrong, as a few shapes that follow the pose.
//!
//! Each point's error, taken back to rest, is regressed on the joints near it. The principal components of what that
//! predicts are the shapes, so each shape's weight is linear in the joints' features too. Components of the raw error
//! would hold more of the examples, but nothing could work out their weights on new motion.

use std::collections::BTreeMap;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use rayon::prelude::*;
use walla_anim::{JointId, Rigid, Skeleton};
use walla_base::Random;
use walla_base::linear::System;
use walla_rig::{Correctives, JointGains};

use crate::solver::Solution;
use crate::{Blend, Surface};

const FEATURES: usize = Correctives::FEATURES;
/// A point is regressed on at most this many joints.
const NEAR_JOINTS: usize = 6;
/// The ridge, as a share of a feature's mean square: always, and more for each feature that there is to a pose.
const RIDGE: (f64, f64) = (1e-4, 2e-3);
/// A weight of 1 lies this far beyond the most that the examples need.
const HEADROOM: f32 = 1.25;
/// An offset under this share of the surface's size is left out.
const UNSEEN: f32 = 4e-5;
/// So many more components than are wanted are iterated, which makes the last of those settle sooner.
const SPARE: usize = 4;
const ITERATIONS: usize = 10;

/// The drivers, and each shape's offset at each point of the surface.
#[derive(Default)]
pub(crate) struct Fixes {
    pub drivers: Correctives,
    pub shapes: Vec<(String, Vec<Vec3>)>,
}

/// Points that depend on the same joints.
struct Group {
    points: Vec<usize>,
    /// Their features, among all the joints'.
    columns: Vec<usize>,
    /// For each axis of each point, the gain on each of those.
    gains: Vec<f32>,
}

/// Example poses with the skin that was fitted to them.
pub(crate) struct Fit<'a> {
    pub surface: &'a Surface,
    pub examples: &'a [Vec<Vec3>],
    pub skeleton: &'a Skeleton,
    pub solution: &'a Solution,
}

#[inline]
fn add_scaled(to: &mut [f32], from: &[f32], by: f32) {
    to.iter_mut().zip(from).for_each(|(own, other)| *own += by * other);
}

impl Fit<'_> {
    /// model_from_joint for each joint.
    pub fn pose(&self, pose: usize) -> Vec<Rigid> {
        self.solution.moves[pose].iter().zip(self.skeleton.rest_model()).map(|(&moved, rest)| moved * rest).collect()
    }

    fn matrices(&self, pose: usize) -> Vec<Affine3A> {
        self.solution.moves[pose].iter().map(|own| own.matrix()).collect()
    }

    /// The surface in a pose as it should be, and as it is.
    pub fn both(&self, pose: usize, fixes: &Fixes) -> [Vec<Vec3>; 2] {
        let (mut points, moves) = (self.surface.rest.clone(), self.matrices(pose));
        for ((_, offsets), weight) in fixes.shapes.iter().zip(fixes.drivers.weights(&self.pose(pose))) {
            points.iter_mut().zip(offsets).for_each(|(point, offset)| *point += offset * weight);
        }
        points.iter_mut().zip(&self.solution.weights).for_each(|(point, blend)| *point = blend.point(&moves, *point));
        [self.surface.gather(&self.examples[pose]), points]
    }

    /// At most `count` correctives, from some of the poses. There are fewer if more would not be seen.
    pub fn correctives(&self, poses: &[usize], count: usize) -> Fixes {
        let (joints, features) = if count == 0 { Default::default() } else { self.features(poses) };
        if joints.is_empty() {
            return Fixes::default();
        }
        let moves: Vec<_> = poses.iter().map(|&pose| self.matrices(pose)).collect();
        let groups = self.groups(&joints).into_par_iter().map(|group| self.regress(group, (poses, &moves), &features));
        let groups: Vec<_> = groups.flatten().collect();
        let (shapes, gains) = components(&groups, &features, count + SPARE);
        let mut fixes = Fixes { drivers: Correctives { names: Vec::new(), joints }, shapes: Vec::new() };
        for (shape, gains) in shapes.iter().zip(&gains).take(count) {
            let reach = HEADROOM * features.iter().fold(0.0, |most, own| dot(own, gains).abs().max(most));
            let mut offsets = vec![Vec3::ZERO; self.surface.rest.len()];
            for (&point, own) in groups.iter().flat_map(|group| &group.points).zip(shape.as_chunks().0) {
                let offset = Vec3::from_array(*own) * reach;
                offsets[point] = if offset.length() > UNSEEN * self.surface.size { offset } else { Vec3::ZERO };
            }
            if offsets.iter().any(|offset| offset.length() > 2.0 * UNSEEN * self.surface.size) {
                fixes.shapes.push((Correctives::name(fixes.shapes.len()), offsets));
                for (joint, own) in fixes.drivers.joints.iter_mut().zip(gains.as_chunks::<FEATURES>().0) {
                    let mut own = own.map(|gain| gain / reach);
                    own[12..].iter_mut().for_each(|gain| *gain /= self.shift_unit());
                    joint.gains.push(own);
                }
            }
        }
        fixes.drivers.names = fixes.shapes.iter().map(|shape| shape.0.clone()).collect();
        fixes.drivers.joints.retain(|joint| joint.gains.as_flattened().iter().any(|gain| gain.abs() > 1e-4));
        fixes
    }

    /// The shift that counts as a radian.
    fn shift_unit(&self) -> f32 {
        0.25 * self.surface.size
    }

    /// The joints that move with skin on both sides of them, and all their features in each pose.
    fn features(&self, poses: &[usize]) -> (Vec<JointGains>, Vec<Vec<f32>>) {
        let mut has_skin = vec![false; self.skeleton.len()];
        self.solution.weights.iter().flat_map(Blend::iter).for_each(|own| has_skin[own.0] = true);
        let skinned: Vec<_> = self.skeleton.ids().filter(|joint| has_skin[joint.index()]).collect();
        let is_outside =
            |joint: JointId| skinned.iter().any(|&own| self.skeleton.lineage(own).all(|above| above != joint));
        let posed: Vec<_> = poses.iter().map(|&pose| self.pose(pose)).collect();
        let (mut joints, mut features) = (Vec::new(), vec![Vec::new(); poses.len()]);
        for joint in
            self.skeleton.ids().filter(|&joint| is_outside(joint)).filter_map(|it| JointGains::of(self.skeleton, it))
        {
            let mut own: Vec<_> = posed.iter().map(|pose| joint.features(pose)).collect();
            own.iter_mut().flat_map(|all| &mut all[12..]).for_each(|shift| *shift /= self.shift_unit());
            // Rounding is no feature: a body of other proportions would make much of a gain on it.
            let is_live: [_; FEATURES] =
                std::array::from_fn(|at| own.iter().any(|all| (all[at] - own[0][at]).abs() > 1e-3));
            if is_live.contains(&true) {
                for (all, own) in features.iter_mut().zip(own) {
                    all.extend(own.into_iter().zip(is_live).map(|(value, is_live)| if is_live { value } else { 0.0 }));
                }
                joints.push(joint);
            }
        }
        (joints, features)
    }

    /// A point depends on the joints between its bones, and then on those at their ends.
    fn groups(&self, joints: &[JointGains]) -> Vec<Group> {
        let skeleton = self.skeleton;
        let place = |joint: JointId| joints.iter().position(|own| own.joints[1] == joint);
        let lineages: Vec<Vec<_>> =
            skeleton.ids().map(|joint| skeleton.lineage(joint).filter_map(place).collect()).collect();
        let ends = |joint: JointId| {
            let below = skeleton.ids().filter(|&other| {
                skeleton[other]
                    .parent
                    .is_some_and(|parent| lineages[parent.index()].first() == lineages[joint.index()].first())
            });
            lineages[joint.index()].first().copied().into_iter().chain(below.filter_map(place)).collect::<Vec<_>>()
        };
        let (ends, mut all): (Vec<_>, BTreeMap<Vec<usize>, Vec<usize>>) =
            (skeleton.ids().map(ends).collect(), BTreeMap::new());
        for (point, blend) in self.solution.weights.iter().enumerate() {
            let (mut under, mut scores) = (BTreeMap::<usize, f32>::new(), BTreeMap::<usize, f32>::new());
            for (bone, weight) in blend.iter() {
                lineages[bone].iter().for_each(|&joint| *under.entry(joint).or_default() += weight);
                ends[bone].iter().for_each(|&joint| *scores.entry(joint).or_default() += 0.02 * weight);
            }
            under.into_iter().for_each(|(joint, share)| *scores.entry(joint).or_default() += share * (1.0 - share));
            let mut best: Vec<_> = scores.into_iter().filter(|own| own.1 > 1e-3).collect();
            best.sort_by(|a, b| b.1.total_cmp(&a.1));
            let mut chosen: Vec<_> = best.into_iter().take(NEAR_JOINTS).map(|own| own.0).collect();
            chosen.sort_unstable();
            all.entry(chosen).or_default().push(point);
        }
        let split = |(joints, points): (&Vec<usize>, &Vec<usize>)| {
            let columns: Vec<_> = joints.iter().flat_map(|joint| joint * FEATURES..(joint + 1) * FEATURES).collect();
            let group =
                |points: &[usize]| Group { points: points.to_vec(), columns: columns.clone(), gains: Vec::new() };
            points.chunks(256).filter(|_| !joints.is_empty()).map(group).collect::<Vec<_>>()
        };
        all.iter().flat_map(split).collect()
    }

    /// None if the skin is right there already.
    fn regress(
        &self,
        mut group: Group,
        (poses, moves): (&[usize], &[Vec<Affine3A>]),
        features: &[Vec<f32>],
    ) -> Option<Group> {
        group.columns.retain(|&column| features.iter().any(|all| all[column] != 0.0));
        let (width, mut is_wrong) = (group.columns.len(), false);
        let (mut system, mut sums) = (System::new(width), vec![0.0f32; 3 * width * group.points.len()]);
        for ((&pose, moves), features) in poses.iter().zip(moves).zip(features) {
            let row: Vec<_> = group.columns.iter().map(|&column| features[column]).collect();
            system.add_square(&row.iter().map(|&value| value.into()).collect::<Vec<_>>(), 1.0);
            for (&point, sums) in group.points.iter().zip(sums.chunks_mut(3 * width)) {
                let (skin, wanted) = (
                    self.solution.weights[point].matrix(moves),
                    self.examples[pose][self.surface.sources[point] as usize],
                );
                let error = Vec3A::from(wanted) - skin.transform_point3a(self.surface.rest[point].into());
                if error.length_squared() > (0.25 * UNSEEN * self.surface.size).powi(2) {
                    // Damped, as a joint that is twisted right round leaves its skin no thickness to move.
                    let back = skin.matrix3.transpose();
                    let offset = (back * skin.matrix3 + Mat3A::IDENTITY * 0.02).inverse() * (back * error) * 1.02;
                    sums.chunks_mut(width).zip(offset.to_array()).for_each(|(sums, by)| add_scaled(sums, &row, by));
                    is_wrong = true;
                }
            }
        }
        let mean = (0..width).map(|at| system.row(at)[at]).sum::<f64>() / width as f64;
        (0..width).for_each(|at| system.row(at)[at] += mean * (RIDGE.0 + RIDGE.1 * width as f64 / poses.len() as f64));
        let factor = system.factored();
        for own in sums.chunks_mut(width).filter(|_| is_wrong) {
            let mut wide: Vec<f64> = own.iter().map(|&sum| sum.into()).collect();
            factor.solve(&mut wide);
            own.iter_mut().zip(wide).for_each(|(own, gain)| *own = gain as f32);
        }
        is_wrong.then_some(Group { gains: sums, ..group })
    }
}

/// In eight running sums, which the compiler can keep in one register.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let (mut sums, (a, a_rest), (b, b_rest)) = ([0.0; 8], a.as_chunks::<8>(), b.as_chunks::<8>());
    a.iter().zip(b).for_each(|(a, b)| (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]));
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// The first principal components of what the groups predict, by subspace iteration: unit shapes over the axes of the
/// groups' points, and each one's gains on the features.
fn components(groups: &[Group], features: &[Vec<f32>], count: usize) -> (Vec<Vec<f32>>, Vec<Vec<f32>>) {
    let gains_of = |shape: &Vec<f32>| {
        let (mut all, mut shape) = (vec![0.0; features[0].len()], shape.iter());
        for group in groups {
            let mut own = vec![0.0; group.columns.len()];
            group.gains.chunks(own.len()).zip(&mut shape).for_each(|(row, &by)| add_scaled(&mut own, row, by));
            group.columns.iter().zip(own).for_each(|(&column, gain)| all[column] += gain);
        }
        all
    };
    // Each pose's prediction, times how much of the shape it has.
    let spread = |gains: &Vec<f32>| {
        let (mut mix, mut shape) = (vec![0.0; gains.len()], Vec::new());
        features.iter().for_each(|own| add_scaled(&mut mix, own, dot(own, gains)));
        for group in groups {
            let own: Vec<_> = group.columns.iter().map(|&column| mix[column]).collect();
            shape.extend(group.gains.chunks(own.len()).map(|row| dot(row, &own)));
        }
        shape
    };
    let noise = |at: usize| {
        (0..features[0].len() as u64).map(|own| Random::new(at as u64).with(own).between(-1.0, 1.0)).collect()
    };
    let (mut shapes, mut gains): (Vec<Vec<f32>>, Vec<Vec<f32>>) = (Vec::new(), (0..count).map(noise).collect());
    for _ in 0..ITERATIONS {
        shapes = orthonormal(gains.par_iter().map(spread).collect());
        gains = shapes.par_iter().map(gains_of).collect();
    }
    (shapes, gains)
}

/// Gram and Schmidt's, twice over. A vector that the earlier ones span is dropped.
fn orthonormal(vectors: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    let mut all: Vec<Vec<f32>> = Vec::new();
    for mut own in vectors {
        let largest = own.iter().fold(1e-30, |most, value| value.abs().max(most));
        own.iter_mut().for_each(|value| *value /= largest);
        let before = dot(&own, &own).sqrt();
        for other in all.iter().chain(&all) {
            let along = dot(&own, other);
            add_scaled(&mut own, other, -along);
        }
        let length = dot(&own, &own).sqrt();
        all.extend((length > 2e-6 * before).then(|| own.into_iter().map(|value| value / length).collect()));
    }
    all
}
