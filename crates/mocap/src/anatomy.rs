//! Which joint of a skeleton is which part of a person.

use glam::Vec3;
use walla_anim::{JointId, Rigid, Skeleton};
use walla_base::{Diagnostic, Place, Result, nearest_name};
use walla_rig::bare;

use crate::names::Name;
use crate::{by_name, by_shape};

/// What a shot's `map` can name.
pub const ROLES: [&str; 16] = [
    "hips",
    "head",
    "left_thigh",
    "left_shin",
    "left_foot",
    "left_toe",
    "right_thigh",
    "right_shin",
    "right_foot",
    "right_toe",
    "left_upper_arm",
    "left_forearm",
    "left_hand",
    "right_upper_arm",
    "right_forearm",
    "right_hand",
];

/// Joints that the user has named: one of [`ROLES`], the joint's name, and where that was written.
pub type JointMap = Vec<(String, String, Place)>;

/// The joints at the top, the hinge and the end of a leg or an arm.
pub(crate) type Limb = [JointId; 3];

/// An arm.
#[derive(Clone, Debug)]
pub(crate) struct Arm {
    pub clavicle: Option<JointId>,
    pub limb: Limb,
    /// Thumb first; up to three joints each.
    pub fingers: [Vec<JointId>; 5],
}

/// The parts of a person. Pairs are left, then right.
#[derive(Clone, Debug)]
pub struct Anatomy {
    pub(crate) hips: JointId,
    /// From above the hips to the chest.
    pub(crate) spine: Vec<JointId>,
    /// The neck's joints, then the head.
    pub(crate) neck: Vec<JointId>,
    pub(crate) legs: [Limb; 2],
    pub(crate) toes: [Option<JointId>; 2],
    pub(crate) arms: Option<[Arm; 2]>,
    /// Whether the limbs were found from the skeleton's shape, its names being no help.
    pub by_shape: bool,
}

/// A skeleton with what the searches need of it.
pub(crate) struct Bones<'a> {
    pub skeleton: &'a Skeleton,
    pub names: Vec<Name>,
    /// In any pose.
    pub points: Vec<Vec3>,
    /// Bones shorter than this have no length to speak of.
    pub tiny: f32,
    /// Beside [`ROLES`].
    mapped: [Option<JointId>; ROLES.len()],
}

impl Bones<'_> {
    pub fn name(&self, joint: JointId) -> &Name {
        &self.names[joint.index()]
    }

    pub fn distance(&self, a: JointId, b: JointId) -> f32 {
        self.points[a.index()].distance(self.points[b.index()])
    }

    pub fn is_under(&self, joint: JointId, above: JointId) -> bool {
        self.skeleton.lineage(joint).skip(1).any(|each| each == above)
    }

    /// The joint that the user gave a role.
    pub fn mapped(&self, side: usize, role: &str) -> Option<JointId> {
        let sided = format!("{}_{role}", ["left", "right"][side]);
        ROLES.iter().position(|each| *each == role || *each == sided).and_then(|at| self.mapped[at])
    }

    /// The joints under one that are parts of the body.
    pub fn children(&self, of: JointId) -> impl Iterator<Item = JointId> {
        self.skeleton.children(of).filter(|&child| !self.name(child).is_helper())
    }

    fn fork(&self, a: JointId, b: JointId) -> Option<JointId> {
        self.skeleton.lineage(a).find(|&above| above == b || self.is_under(b, above))
    }

    /// The joints that lead down to `to`, itself included, after its line has left that of `from`.
    fn path(&self, from: JointId, to: JointId) -> Vec<JointId> {
        let fork = self.fork(from, to);
        let mut path: Vec<_> = self.skeleton.lineage(to).take_while(|&joint| Some(joint) != fork).collect();
        path.reverse();
        path
    }
}

impl Anatomy {
    /// Finds the parts from the user's map, then names, then shape. `pose` is any model_from_joint.
    pub(crate) fn find(skeleton: &Skeleton, pose: &[Rigid], map: &JointMap) -> Result<Self> {
        let points: Vec<_> = pose.iter().map(|joint| joint.translation).collect();
        let extent = points.iter().fold(0.0f32, |most, point| most.max(point.distance(points[0])));
        let names = skeleton.joints().iter().map(|joint| Name::new(&joint.name)).collect();
        let bones = Bones { skeleton, names, points, tiny: 0.01 * extent, mapped: resolve(skeleton, map)? };

        let (named_legs, named_arms) = (by_name::legs(&bones), by_name::arms(&bones));
        let shaped = if named_legs.is_none() || named_arms.is_none() { by_shape::limbs(&bones) } else { [None; 2] };
        let with_map = |limbs: [Limb; 2], roles: [&str; 3]| {
            [0, 1].map(|side| [0, 1, 2].map(|at| bones.mapped(side, roles[at]).unwrap_or(limbs[side][at])))
        };
        let legs = named_legs.or(shaped[0]).map(|legs| with_map(legs, by_name::LEG_ROLES)).ok_or_else(no_legs)?;
        let apart = |arms: &[Limb; 2]| arms.as_flattened().iter().all(|joint| !legs.as_flattened().contains(joint));
        let arms = named_arms.or(shaped[1]).map(|arms| with_map(arms, by_name::ARM_ROLES)).filter(apart);

        let shoulders = arms.and_then(|[left, right]| bones.fork(left[0], right[0]));
        let on_neck = |joint: JointId| skeleton[joint].parent.filter(|_| bones.name(joint).has(&["neck"]));
        let chest = shoulders.map(|joint| on_neck(joint).unwrap_or(joint));
        let limbs: Vec<_> = legs.iter().chain(arms.iter().flatten()).map(|limb| limb[0]).collect();
        let head = by_name::head(&bones).or_else(|| by_shape::head(&bones, shoulders?, &limbs));
        let chest = chest.or_else(|| skeleton.lineage(head?).skip(1).find(|&joint| on_neck(joint).is_none()));
        let hips = by_name::hips(&bones, chest.unwrap_or(legs[0][0]));
        let hips = hips.or_else(|| bones.fork(legs[0][0], legs[1][0])).ok_or_else(no_legs)?;
        let chest = chest.unwrap_or(hips);
        let neck = head.map_or_else(Vec::new, |head| bones.path(chest, head));
        let arm = |side: usize, limb: Limb| Arm {
            clavicle: skeleton[limb[0]].parent.filter(|&joint| bones.is_under(joint, chest) && !neck.contains(&joint)),
            fingers: by_name::fingers(&bones, side, limb[2]),
            limb,
        };
        let anatomy = Self {
            hips,
            spine: bones.path(hips, chest),
            arms: arms.map(|[left, right]| [arm(0, left), arm(1, right)]),
            neck,
            toes: [0, 1].map(|side| by_name::toe(&bones, side, legs[side][2])),
            legs,
            by_shape: named_legs.is_none(),
        };
        anatomy.checked(&bones)
    }

    fn checked(self, bones: &Bones) -> Result<Self> {
        let roles = self.roles();
        let fault = |cause: String| Err(Diagnostic::error(cause).hint("name the right joints in `map`").into());
        for (at, (role, joint)) in roles.iter().enumerate() {
            if let Some((other, _)) = roles[..at].iter().find(|(_, earlier)| earlier == joint) {
                return fault(format!("the joint {:?} would be both {other} and {role}", bones.skeleton[*joint].name));
            }
        }
        for [a, b] in self.limbs().flat_map(|limb| [[limb[0], limb[1]], [limb[1], limb[2]]]) {
            if bones.distance(a, b) <= bones.tiny || bones.is_under(a, b) || bones.is_under(self.hips, a) {
                return fault(format!("{:?} to {:?} is not a limb", bones.skeleton[a].name, bones.skeleton[b].name));
            }
        }
        Ok(self)
    }

    /// The legs, then the arms.
    pub(crate) fn limbs(&self) -> impl Iterator<Item = Limb> {
        self.legs.into_iter().chain(self.arms.iter().flatten().map(|arm| arm.limb))
    }

    /// The top of the spine.
    pub(crate) fn chest(&self) -> JointId {
        self.spine.last().copied().unwrap_or(self.hips)
    }

    /// From hip to ankle in a pose: the mean of both legs.
    pub(crate) fn leg_length(&self, pose: &[Rigid]) -> f32 {
        let bone = |a: JointId, b: JointId| pose[a.index()].translation.distance(pose[b.index()].translation);
        self.legs.iter().map(|&[thigh, shin, foot]| bone(thigh, shin) + bone(shin, foot)).sum::<f32>() / 2.0
    }

    /// The point between the hip joints in a pose.
    pub(crate) fn pelvis(&self, pose: &[Rigid]) -> Vec3 {
        pose[self.legs[0][0].index()].translation.midpoint(pose[self.legs[1][0].index()].translation)
    }

    /// For each joint, whether it belongs to this person: it is, or is under, the joint that holds all their parts.
    pub(crate) fn own_joints(&self, skeleton: &Skeleton) -> Vec<bool> {
        let mut tops: Vec<_> = self.roles().into_iter().map(|role| role.1).collect();
        let holds_all = |top: &JointId| tops.iter().all(|&part| skeleton.lineage(part).any(|above| above == *top));
        tops.extend(skeleton.lineage(self.hips).find(holds_all));
        skeleton.ids().map(|joint| skeleton.lineage(joint).any(|above| tops.contains(&above))).collect()
    }

    /// Every joint that has a part to play, with the part's name.
    pub fn roles(&self) -> Vec<(String, JointId)> {
        let mut roles = vec![("hips".to_owned(), self.hips)];
        let mut chain = |name: &str, joints: &[JointId]| {
            roles.extend(joints.iter().enumerate().map(|(at, &joint)| (format!("{name}_{}", at + 1), joint)));
        };
        chain("spine", &self.spine);
        chain("neck", &self.neck[..self.neck.len().saturating_sub(1)]);
        roles.extend(self.neck.last().map(|&head| ("head".to_owned(), head)));
        for (side, word) in ["left", "right"].into_iter().enumerate() {
            let mut add = |role: &str, joint: JointId| roles.push((format!("{word}_{role}"), joint));
            by_name::LEG_ROLES.into_iter().zip(self.legs[side]).for_each(|(role, joint)| add(role, joint));
            self.toes[side].into_iter().for_each(|toe| add("toe", toe));
            let Some(arm) = self.arms.as_ref().map(|arms| &arms[side]) else { continue };
            arm.clavicle.into_iter().for_each(|clavicle| add("clavicle", clavicle));
            by_name::ARM_ROLES.into_iter().zip(arm.limb).for_each(|(role, joint)| add(role, joint));
            for (words, joints) in by_name::FINGERS.iter().zip(&arm.fingers) {
                joints.iter().enumerate().for_each(|(at, &joint)| add(&format!("{}_{}", words[0], at + 1), joint));
            }
        }
        roles
    }
}

fn no_legs() -> Diagnostic {
    Diagnostic::error("this skeleton has no pair of legs that Walla can recognise")
        .hint("name them: map = { left_thigh = \"...\", left_shin = \"...\", left_foot = \"...\", right_thigh = ... }")
}

fn resolve(skeleton: &Skeleton, map: &JointMap) -> Result<[Option<JointId>; ROLES.len()]> {
    let mut mapped = [None; ROLES.len()];
    for (role, name, place) in map {
        let fault = |cause: String, near: Option<&str>| {
            let error = Diagnostic::error(cause).at(place.clone());
            near.map_or(error.clone(), |near| error.hint(format!("did you mean {near:?}?")))
        };
        let at = ROLES.iter().position(|each| each == role);
        let at = at.ok_or_else(|| fault(format!("a map has no role called {role:?}"), nearest_name(role, ROLES)))?;
        let joint = skeleton.ids().find(|&joint| skeleton[joint].name == *name);
        let near = || nearest_name(name, skeleton.joints().iter().map(|joint| joint.name.as_str()));
        let joint = joint.or_else(|| skeleton.ids().find(|&joint| bare(&skeleton[joint].name) == name));
        mapped[at] = Some(joint.ok_or_else(|| fault(format!("no joint is called {name:?}"), near()))?);
    }
    Ok(mapped)
}
