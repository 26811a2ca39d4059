//! A clip as its file has it: curves on the file's own skeleton.

use glam::{Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Curve, JointId, Key, RigKeys, Rigid, Skeleton};

/// One joint's parent_from_joint over time. What has no curve stays at rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JointCurves {
    /// The joint.
    pub joint: JointId,
    /// Replaces the rest translation.
    pub translation: Option<Curve<Vec3>>,
    /// Replaces the rest rotation.
    pub rotation: Option<Curve<Quat>>,
}

/// How a joint scales and shears what it moves, in its own space. Its children do not inherit this: their own curves
/// already hold what it does to them. A crowd's joints are rigid, and leave it out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    /// The joint.
    pub joint: JointId,
    /// Applied before the joint's rotation.
    pub matrix: Curve<Mat3>,
}

/// The weight of every morph with one name, over time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MorphCurve {
    /// The morph's name.
    pub morph: String,
    /// Its weight.
    pub weight: Curve<f32>,
}

/// A take or a keyed clip, before any analysis.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RawClip {
    /// Its name in the file, or the file's stem where the format has no names.
    pub name: String,
    /// Seconds from the first key, which is at 0, to the last.
    pub duration: f32,
    /// Seconds from the start of its file's timeline to its first key.
    pub start: f64,
    /// Frames a second, if it is dense capture with a key on every frame.
    pub rate: Option<f32>,
    /// Frames a second on its file's timeline, if the file has one.
    pub timeline_rate: Option<f32>,
    /// The joints that move.
    pub joints: Vec<JointCurves>,
    /// The joints that change in size or shape.
    pub stretches: Vec<Stretch>,
    /// The morphs that move.
    pub morphs: Vec<MorphCurve>,
    /// Where one mesh's morph does not follow the curve of its name: the mesh's index, and its own. A crowd has one
    /// weight for each name, so these are neither played by one nor stored.
    #[serde(skip)]
    pub morphs_apart: Vec<(usize, MorphCurve)>,
    /// What else was keyed.
    pub rig: RigKeys,
}

impl RawClip {
    /// Capture, from each frame's root translation and its joints' rotations in turn.
    pub fn captured(name: String, fps: f64, roots: Vec<Vec3>, rotations: &[Quat]) -> Self {
        let times: Vec<_> = (0..roots.len()).map(|frame| (frame as f64 / fps) as f32).collect();
        let (count, duration) = (rotations.len() / roots.len(), times[times.len() - 1]);
        let mut translation = Some(Curve::through(&times, roots, |_, _| false));
        let curves = |joint: usize| {
            let own = rotations[joint..].iter().step_by(count).scan(Quat::IDENTITY, |last, next| {
                *last = next.beside(*last);
                Some(*last)
            });
            let rotation = Some(Curve::through(&times, own.collect(), |_, _| false));
            JointCurves { joint: JointId(joint as u16), translation: translation.take(), rotation }
        };
        Self { name, duration, rate: Some(fps as f32), joints: (0..count).map(curves).collect(), ..Self::default() }
    }

    /// From each frame's parent_from_joint for every joint. There is at least one frame.
    pub fn posed(name: String, fps: f64, frames: &[Vec<Rigid>]) -> Self {
        let times: Vec<_> = (0..frames.len()).map(|frame| (frame as f64 / fps) as f32).collect();
        let curves = |joint: usize| {
            let turns = frames.iter().scan(Quat::IDENTITY, |last, pose| {
                *last = pose[joint].rotation.normalize().beside(*last);
                Some(*last)
            });
            let places = frames.iter().map(|pose| pose[joint].translation).collect();
            JointCurves {
                joint: JointId(joint as u16),
                translation: Some(Curve::through(&times, places, |a: Vec3, b| a.abs_diff_eq(b, 5e-7))),
                rotation: Some(Curve::through(&times, turns.collect(), |a: Quat, b| a.abs_diff_eq(b, 2e-7))),
            }
        };
        let (joints, rate) = ((0..frames[0].len()).map(curves).collect(), Some(fps as f32));
        Self { name, duration: times[times.len() - 1], rate, timeline_rate: rate, joints, ..Self::default() }
    }

    /// model_from_joint for every joint of the clip's skeleton.
    pub fn model_pose(&self, skeleton: &Skeleton, seconds: f32) -> Vec<Rigid> {
        let mut pose = self.local_pose(skeleton, seconds);
        skeleton.to_model(&mut pose);
        pose
    }

    /// parent_from_joint for each.
    pub fn local_pose(&self, skeleton: &Skeleton, seconds: f32) -> Vec<Rigid> {
        let mut pose: Vec<_> = skeleton.joints().iter().map(|joint| joint.rest).collect();
        for curves in &self.joints {
            let local = &mut pose[curves.joint.index()];
            local.translation = curves.translation.as_ref().map_or(local.translation, |curve| curve.at(seconds));
            local.rotation = curves.rotation.as_ref().map_or(local.rotation, |curve| curve.at(seconds));
        }
        pose
    }
}
