//! Twist joints, which spread a limb's turn about itself along its bone, so that the skin is not wrung at one end.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{Joint, JointId, Rigid, Skeleton};
use walla_base::Result;
use walla_base::math::{ease_between, wrap_angle};

use crate::face::turned;
use crate::{Character, Skin, SkinnedMesh};

/// Where along a bone joints are added. The last is only for a forearm: another bone's far end turns as the bone does.
const PLACES: [f32; 3] = [0.0, 0.5, 1.0];
/// The share of a twist that the end of a bone takes up. The joint beyond it keeps the rest, as its skin does.
const TAKEN_UP: f32 = 0.85;

/// The angle of a rotation about a unit axis. It dies away where it would flip: toward a half turn of twist or swing.
pub(crate) fn twist_of(rotation: Quat, axis: Vec3) -> f32 {
    let (sin, cos) = (rotation.xyz().dot(axis), rotation.w);
    let angle = wrap_angle(2.0 * libm::atan2f(sin, cos));
    angle * ease_between(0.0, 0.09, sin * sin + cos * cos) * ease_between(PI, 0.8 * PI, angle.abs())
}

/// A long bone of a limb.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bone {
    /// The joint that carries it, its own, and the one at its far end.
    pub joints: [JointId; 3],
    /// Whether the far joint's twist goes up it, as a hand's does.
    pub follows_end: bool,
}

/// A bone's twist joints, and what moves them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Twist {
    bone: Bone,
    /// The inverse of the rest rotation of each of the bone's joints.
    unbind: [Quat; 3],
    along: Vec3,
    /// Each with its rotation at rest, and how far along the bone its skin is.
    joints: Vec<(JointId, Quat, f32)>,
}

impl Twist {
    /// For twist joints that a character has.
    pub fn new(character: &Character, bone: Bone, joints: &[JointId]) -> Self {
        let rest = character.skeleton.rest_model();
        let [from, to] = [1, 2].map(|at| rest[bone.joints[at].index()].translation);
        let place = |joint: JointId| {
            let (mut sum, mut total) = (rest[joint.index()].translation * 1e-6, 1e-6);
            for part in character.meshes.iter().filter(|_| !is_added(&character.skeleton, joint)) {
                for (vertex, &point) in part.mesh.positions.iter().enumerate() {
                    let weight: f32 = part.skin.of(vertex).filter(|each| each.0 == joint).map(|each| each.1).sum();
                    (sum, total) = (sum + point * weight, total + weight);
                }
            }
            share_along([from, to], sum / total)
        };
        Self {
            unbind: bone.joints.map(|joint| rest[joint.index()].rotation.conjugate()),
            along: (to - from).normalize_or(Vec3::Y),
            joints: joints.iter().map(|&joint| (joint, rest[joint.index()].rotation, place(joint))).collect(),
            bone,
        }
    }

    pub fn drives(&self, joint: JointId) -> bool {
        self.joints.iter().any(|own| own.0 == joint)
    }

    /// Turns the twist joints of a pose of model_from_joint. What hangs from them stays as it is.
    pub fn apply(&self, pose: &mut [Rigid]) {
        let [carrier, own, end] = [0, 1, 2].map(|at| pose[self.bone.joints[at].index()].rotation * self.unbind[at]);
        let near = -twist_of(carrier.conjugate() * own, self.along);
        let far = if self.bone.follows_end { twist_of(own.conjugate() * end, self.along) } else { 0.0 };
        for &(joint, rest, place) in &self.joints {
            pose[joint.index()].rotation = own * turned(self.along * TAKEN_UP * (near + (far - near) * place)) * rest;
        }
    }

    pub fn is_sound(&self, joints: usize) -> bool {
        JointId::are_among(self.joints.iter().map(|own| own.0).chain(self.bone.joints), joints)
    }
}

fn share_along([from, to]: [Vec3; 2], point: Vec3) -> f32 {
    ((point - from).dot(to - from) / from.distance_squared(to).max(1e-12)).clamp(0.0, 1.0)
}

/// An added joint has its bone's name before its own, and its tip at that bone's far end.
fn is_added(skeleton: &Skeleton, joint: JointId) -> bool {
    let Joint { name, parent, tip, .. } = &skeleton[joint];
    let own = parent.and_then(|parent| name.strip_prefix(&skeleton[parent].name));
    tip.is_some() && own.is_some_and(|own| own.starts_with("_twist_"))
}

/// Adds twist joints for a bone after a skeleton's others, and gives them.
pub(crate) fn add_joints(skeleton: &mut Skeleton, bone: Bone) -> Result<Vec<JointId>> {
    let (rest, mut joints, [_, own, end]) = (skeleton.rest_model(), skeleton.joints().to_vec(), bone.joints);
    let (whole, first) = (rest[own.index()].inverse().point(rest[end.index()].translation), joints.len());
    joints.extend(PLACES.iter().take(2 + usize::from(bone.follows_end)).zip(1..).map(|(&place, number)| Joint {
        name: format!("{}_twist_{number}", skeleton[own].name),
        parent: Some(own),
        rest: Rigid::from_translation(whole * place),
        tip: Some(whole * (1.0 - place)),
    }));
    *skeleton = Skeleton::new(joints)?;
    Ok(skeleton.ids().skip(first).collect())
}

/// Shares the weights that a mesh has on a bone out among the twist joints that Walla has added to that bone. It does
/// nothing to a rigid mesh, or to a vertex that has some already.
pub fn share_twist_weights(skeleton: &Skeleton, part: &mut SkinnedMesh) {
    let mut added: Vec<Vec<JointId>> = vec![Vec::new(); skeleton.len()];
    for joint in skeleton.ids().filter(|&joint| is_added(skeleton, joint)) {
        skeleton[joint].parent.into_iter().for_each(|bone| added[bone.index()].push(joint));
    }
    let (skin, rest) = (&part.skin, skeleton.rest_model());
    let mut used = skin.joints.iter().zip(&skin.weights).filter(|each| *each.1 > 0.0).map(|each| each.0);
    let first = used.next();
    if added.iter().all(Vec::is_empty) || used.all(|joint| Some(joint) == first) {
        return;
    }
    let shared = |(vertex, &point): (usize, &Vec3)| -> Vec<(JointId, f32)> {
        let split = |(bone, weight): (JointId, f32)| {
            let own = added.get(bone.index()).map_or(&[][..], Vec::as_slice);
            if own.is_empty() || skin.of(vertex).any(|each| own.contains(&each.0)) {
                return [(bone, weight), (bone, 0.0)];
            }
            let top = rest[own[0].index()];
            let place =
                2.0 * share_along([top.translation, top.point(skeleton[own[0]].tip.unwrap_or_default())], point);
            let (node, joint) = ((place as usize).min(1), |node: usize| own.get(node).copied().unwrap_or(bone));
            let further = place - node as f32;
            [(joint(node), weight * (1.0 - further)), (joint(node + 1), weight * further)]
        };
        skin.of(vertex).flat_map(split).filter(|each| each.1 > 0.0).collect()
    };
    part.skin = Skin::of_lists(part.mesh.positions.iter().enumerate().map(shared).collect());
}
