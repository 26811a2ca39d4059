//! Joints, their hierarchy and their rest pose.

use std::ops::{Index, Mul};

use glam::{Affine3A, DAffine3, Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::{Diagnostic, Result, limits};

/// A rotation, then a translation. Joints carry no scale: importers fold it into lengths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rigid {
    /// Applied first.
    pub rotation: Quat,
    /// Applied second.
    pub translation: Vec3,
}

impl Rigid {
    /// Moves nothing.
    pub const IDENTITY: Self = Self { rotation: Quat::IDENTITY, translation: Vec3::ZERO };

    /// Moves without turning.
    pub fn from_translation(translation: Vec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// Where a point goes.
    #[inline]
    pub fn point(self, point: Vec3) -> Vec3 {
        self.rotation * point + self.translation
    }

    /// The way back.
    #[inline]
    #[must_use]
    pub fn inverse(self) -> Self {
        let rotation = self.rotation.conjugate();
        Self { rotation, translation: rotation * -self.translation }
    }

    /// As a matrix.
    #[inline]
    pub fn matrix(self) -> Affine3A {
        Affine3A::from_rotation_translation(self.rotation, self.translation)
    }
}

impl From<DAffine3> for Rigid {
    /// Without its scale, which has to be even.
    fn from(matrix: DAffine3) -> Self {
        let (_, rotation, translation) = matrix.to_scale_rotation_translation();
        Self { rotation: rotation.normalize().as_quat(), translation: translation.as_vec3() }
    }
}

impl Mul for Rigid {
    type Output = Self;
    #[inline]
    fn mul(self, inner: Self) -> Self {
        Self { rotation: self.rotation * inner.rotation, translation: self.point(inner.translation) }
    }
}

/// A joint's index in its skeleton.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JointId(pub u16);

impl JointId {
    /// For indexing.
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// One joint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joint {
    /// As its file spells it, namespace and all. An unnamed joint is called after its index there.
    pub name: String,
    /// An earlier joint, or none for a root.
    pub parent: Option<JointId>,
    /// parent_from_joint at rest.
    pub rest: Rigid,
    /// Where a chain's last bone ends, in this joint's space, if the file says (BVH's `End Site`).
    pub tip: Option<Vec3>,
}

/// A checked hierarchy, with parents before their children.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Skeleton {
    joints: Vec<Joint>,
}

impl Skeleton {
    /// Checks order, limits and numbers. The caller adds the place to an error.
    pub fn new(mut joints: Vec<Joint>) -> Result<Self> {
        limits::JOINTS.check(joints.len() as u64)?;
        let mut depths: Vec<u64> = Vec::with_capacity(joints.len());
        for joint in &mut joints {
            let fault = |what: &str| Diagnostic::error(format!("the joint {:?} {what}", joint.name));
            let above = joint.parent.map_or(Some(0), |parent| depths.get(parent.index()).copied());
            let depth = above.ok_or_else(|| fault("comes before its parent"))? + 1;
            limits::DEPTH.check(depth)?;
            depths.push(depth);
            let Rigid { rotation, translation } = joint.rest;
            if !(translation.is_finite() && rotation.length().is_normal() && joint.tip.is_none_or(Vec3::is_finite)) {
                return Err(fault("has a rest transform that is not a number").into());
            }
            joint.rest.rotation = rotation.normalize();
        }
        Ok(Self { joints })
    }

    /// All joints, in order.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// How many joints.
    pub fn len(&self) -> usize {
        self.joints.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.joints.is_empty()
    }

    /// Every joint's index, parents first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = JointId> + Clone + use<> {
        (0..self.joints.len() as u16).map(JointId)
    }

    /// The joints directly under one.
    pub fn children(&self, of: JointId) -> impl Iterator<Item = JointId> {
        self.ids().skip(of.index()).filter(move |&id| self[id].parent == Some(of))
    }

    /// A joint, its parent, and so on to the root.
    pub fn lineage(&self, of: JointId) -> impl Iterator<Item = JointId> {
        std::iter::successors(Some(of), |&id| self[id].parent)
    }

    /// Turns a pose of parent_from_joint into one of model_from_joint.
    pub fn to_model(&self, pose: &mut [Rigid]) {
        for (index, joint) in self.joints.iter().enumerate() {
            if let Some(parent) = joint.parent {
                pose[index] = pose[parent.index()] * pose[index];
            }
        }
    }

    /// Turns a pose of model_from_joint into one of parent_from_joint.
    pub fn to_local(&self, pose: &mut [Rigid]) {
        for (index, joint) in self.joints.iter().enumerate().rev() {
            if let Some(parent) = joint.parent {
                pose[index] = pose[parent.index()].inverse() * pose[index];
            }
        }
    }

    /// model_from_joint at rest.
    pub fn rest_model(&self) -> Vec<Rigid> {
        let mut pose: Vec<_> = self.joints.iter().map(|joint| joint.rest).collect();
        self.to_model(&mut pose);
        pose
    }

    /// Scales every length, then moves the whole skeleton by `new_from_old`.
    pub fn transform(&mut self, scale: f32, new_from_old: Rigid) {
        for joint in &mut self.joints {
            joint.rest.translation *= scale;
            joint.tip = joint.tip.map(|tip| tip * scale);
            if joint.parent.is_none() {
                joint.rest = new_from_old * joint.rest;
            }
        }
    }
}

impl Index<JointId> for Skeleton {
    type Output = Joint;
    fn index(&self, id: JointId) -> &Joint {
        &self.joints[id.index()]
    }
}
