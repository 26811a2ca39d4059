//! What a bake adds to a plain skin: correctives that follow the pose, and bones in place of a face's morphs.
//! docs/rig-baking.md has the format.

use glam::{Mat3, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{Curve, JointId, MorphCurve, RawClip, Rigid, Skeleton};
use walla_base::linear::System;

use crate::{turn_of, turned};

const CORRECTIVE: &str = "pose_fix_";
/// When controls are read from bones, a radian counts as much as a shift of this share of the table's largest.
const LEVER: f32 = 0.25;

/// Both. They are in each joint's own axes, so only a change of scale changes them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drivers {
    /// The morphs that follow the pose.
    pub correctives: Correctives,
    /// The controls that move bones.
    pub face: FaceTable,
}

impl Drivers {
    /// Whether there is none of either.
    pub fn is_empty(&self) -> bool {
        self.correctives.names.is_empty() && self.face.rows.is_empty()
    }

    pub(crate) fn scale(&mut self, scale: f32) {
        for joint in &mut self.correctives.joints {
            joint.rest.translation *= scale;
            joint.gains.iter_mut().flat_map(|gains| &mut gains[12..]).for_each(|gain| *gain /= scale);
        }
        self.face.rows.iter_mut().flat_map(|row| &mut row.moves).for_each(|own| own.shift *= scale);
    }
}

/// Morphs whose weights are linear in some features of each joint's move on its parent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Correctives {
    /// The morphs.
    pub names: Vec<String>,
    /// The joints that bear on any.
    pub joints: Vec<JointGains>,
}

/// How one joint bears on the correctives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JointGains {
    /// Its parent, then itself.
    pub joints: [JointId; 2],
    /// Its parent_from_joint at rest.
    pub rest: Rigid,
    /// For each corrective.
    pub gains: Vec<[f32; Correctives::FEATURES]>,
}

impl JointGains {
    /// With no gains yet. A root has none.
    pub fn of(skeleton: &Skeleton, joint: JointId) -> Option<Self> {
        Some(Self { joints: [skeleton[joint].parent?, joint], rest: skeleton[joint].rest, gains: Vec::new() })
    }

    /// The features of its move from rest, in a pose of model_from_joint: the columns of its rotation less the identity;
    /// its quaternion's vector times that's square, as blended skins differ in the cube of an angle; and its shift.
    pub fn features(&self, pose: &[Rigid]) -> [f32; Correctives::FEATURES] {
        let change = (pose[self.joints[0].index()] * self.rest).inverse() * pose[self.joints[1].index()];
        let (turn, mut all) = (change.rotation.normalize(), [0.0; Correctives::FEATURES]);
        (Mat3::from_quat(turn) - Mat3::IDENTITY).write_cols_to_slice(&mut all);
        // The real part makes it the same for both signs of the quaternion.
        (turn.xyz() * (4.0 * turn.w * turn.xyz().length_squared())).write_to_slice(&mut all[9..]);
        change.translation.write_to_slice(&mut all[12..]);
        all
    }
}

impl Correctives {
    /// How many numbers describe a joint's move.
    pub const FEATURES: usize = 15;

    /// The name of one, from 0.
    pub fn name(index: usize) -> String {
        format!("{CORRECTIVE}{:02}", index + 1)
    }

    /// Whether a morph is one by its name. Its weight may then be below zero, and is never a clip's to set.
    pub fn is_one(morph: &str) -> bool {
        morph.strip_prefix(CORRECTIVE).is_some_and(|number| number.parse::<u16>().is_ok())
    }

    /// Each one's weight in a pose of model_from_joint, from -1 to 1.
    pub fn weights(&self, pose: &[Rigid]) -> Vec<f32> {
        let mut weights = vec![0.0f32; self.names.len()];
        for joint in &self.joints {
            let features = joint.features(pose);
            for (weight, gains) in weights.iter_mut().zip(&joint.gains) {
                *weight += gains.iter().zip(features).map(|(gain, feature)| gain * feature).sum::<f32>();
            }
        }
        weights.iter_mut().for_each(|weight| *weight = weight.clamp(-1.0, 1.0));
        weights
    }
}

/// What each control of a face does to its bones. Turns add up as vectors, and so do shifts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FaceTable {
    /// One for each control.
    pub rows: Vec<FaceRow>,
}

/// What one control does at 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaceRow {
    /// The name of the morph that it was.
    pub control: String,
    /// The bones that it moves.
    pub moves: Vec<FaceMove>,
}

/// A bone's move from rest, in its own axes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaceMove {
    /// The bone.
    pub joint: JointId,
    /// An axis times an angle in radians.
    pub turn: Vec3,
    /// A length.
    pub shift: Vec3,
}

impl FaceTable {
    /// Its bones, rising.
    pub fn joints(&self) -> Vec<JointId> {
        let mut all: Vec<_> = self.rows.iter().flat_map(|row| &row.moves).map(|own| own.joint).collect();
        all.sort();
        all.dedup();
        all
    }

    /// Moves its bones in a pose of parent_from_joint, for a value of each control.
    pub fn apply(&self, values: &[f32], pose: &mut [Rigid]) {
        let mut sums = vec![[Vec3::ZERO; 2]; pose.len()];
        for (row, &value) in self.rows.iter().zip(values) {
            for own in &row.moves {
                let [turn, shift] = sums[own.joint.index()];
                sums[own.joint.index()] = [turn + own.turn * value, shift + own.shift * value];
            }
        }
        for (joint, [turn, shift]) in pose.iter_mut().zip(sums).filter(|each| each.1 != [Vec3::ZERO; 2]) {
            *joint = *joint * Rigid { rotation: turned(turn), translation: shift };
        }
    }

    /// The way back: for each of some poses of parent_from_joint, the values that give it best, none below zero.
    pub fn read(&self, rest: &[Rigid], poses: impl IntoIterator<Item = Vec<Rigid>>) -> Vec<Vec<f32>> {
        let (joints, moves) = (self.joints(), self.rows.iter().flat_map(|row| &row.moves));
        let lever = LEVER * moves.fold(1e-6, |most, own| own.shift.length().max(most));
        let numbers =
            |turn: Vec3, shift: Vec3| [turn * lever, shift].into_iter().flat_map(|own| own.as_dvec3().to_array());
        // For each number of each bone, what each control adds to it.
        let mut ways = vec![vec![0.0; self.rows.len()]; 6 * joints.len()];
        for (control, own) in
            self.rows.iter().enumerate().flat_map(|(at, row)| row.moves.iter().map(move |own| (at, own)))
        {
            let first = 6 * joints.partition_point(|&joint| joint < own.joint);
            ways[first..].iter_mut().zip(numbers(own.turn, own.shift)).for_each(|(way, number)| way[control] += number);
        }
        let mut system = System::new(self.rows.len());
        ways.iter().for_each(|way| system.add_square(way, 1.0));
        (0..self.rows.len()).for_each(|at| system.row(at)[at] *= 1.0 + 1e-9);
        let values = |pose: Vec<Rigid>| {
            let changes = joints.iter().map(|joint| rest[joint.index()].inverse() * pose[joint.index()]);
            let mut pulls = vec![0.0; self.rows.len()];
            for (way, number) in
                ways.iter().zip(changes.flat_map(|own| numbers(turn_of(own.rotation), own.translation)))
            {
                walla_base::linear::add_scaled(&mut pulls, way, number);
            }
            system
                .solve_non_negative(&pulls)
                .into_iter()
                .map(|value| if value < 5e-4 { 0.0 } else { value as f32 })
                .collect()
        };
        poses.into_iter().map(values).collect()
    }

    /// Gives a clip that moves the bones a curve for each control that it has none for.
    pub fn add_curves(&self, skeleton: &Skeleton, clip: &mut RawClip) {
        let joints = self.joints();
        let keyed = clip.joints.iter().filter(|curves| joints.contains(&curves.joint));
        let keys = keyed
            .flat_map(|own| [own.translation.as_ref().map(|it| &it.times), own.rotation.as_ref().map(|it| &it.times)]);
        let mut times: Vec<f32> = keys.flatten().flatten().copied().collect();
        times.sort_by(f32::total_cmp);
        times.dedup_by(|a, b| *a - *b < 1e-4);
        let rest: Vec<_> = skeleton.joints().iter().map(|joint| joint.rest).collect();
        let values = self.read(&rest, times.iter().map(|&time| clip.local_pose(skeleton, time)));
        for (at, row) in self.rows.iter().enumerate() {
            if values.iter().any(|all| all[at] > 0.0) && clip.morphs.iter().all(|curve| curve.morph != row.control) {
                let weight = Curve::through(&times, values.iter().map(|all| all[at]).collect(), |a, b| a == b);
                clip.morphs.push(MorphCurve { morph: row.control.clone(), weight });
            }
        }
    }
}
