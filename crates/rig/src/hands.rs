//! Shapes for the fingers, over whatever the clips do with them.

use glam::Quat;
use serde::{Deserialize, Serialize};
use walla_anim::{JointId, Rigid, Skeleton};

use crate::face::Branches;

/// What a hand can be asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HandShape {
    /// Hang loose.
    Relaxed,
    /// Lie flat.
    Open,
    /// Close round a handle.
    Grip,
    /// Close on itself.
    Fist,
}

impl HandShape {
    /// All of them, with their names in shots.
    pub const ALL: [(&str, Self); 4] =
        [("relaxed", Self::Relaxed), ("open", Self::Open), ("grip", Self::Grip), ("fist", Self::Fist)];
}

/// One hand's fingers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hand {
    /// Each joint, with its rotation on its parent in each shape.
    joints: Vec<(JointId, [Quat; 4])>,
    branches: Branches,
}

impl Hand {
    /// `joints` has each joint of the fingers, with its rotation on its parent in each of [`HandShape::ALL`].
    pub fn new(skeleton: &Skeleton, joints: Vec<(JointId, [Quat; 4])>) -> Self {
        Self { branches: Branches::new(skeleton, |joint| joints.iter().any(|each| each.0 == joint)), joints }
    }

    /// Whether it has no fingers that bend.
    pub fn is_rigid(&self) -> bool {
        self.joints.is_empty()
    }

    /// Takes the fingers of a pose of model_from_joint part of the way to a shape.
    pub fn shape(&self, shape: HandShape, weight: f32, pose: &mut [Rigid]) {
        self.branches.repose(pose, |locals| {
            for (joint, shapes) in &self.joints {
                let rotation = &mut locals[joint.index()].rotation;
                *rotation = rotation.lerp(shapes[shape as usize], weight);
            }
        });
    }

    pub(crate) fn is_sound(&self, joints: usize) -> bool {
        JointId::are_among(self.joints.iter().map(|own| own.0), joints) && self.branches.is_sound(joints)
    }
}
