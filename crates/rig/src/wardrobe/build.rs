//! The dial that every person has, from slight to stout, and how joints follow any dial.

use glam::Vec3;
use walla_anim::{JointId, Skeleton};

use crate::{Body, Morph, Part};

/// The morph's name. A body that has one of its own keeps it.
pub const BUILD: &str = "build";

/// How much thicker each part is at 1, by a word of its role. Hands, feet and heads stay as they are.
const GIRTHS: [(&str, f32); 8] = [
    ("hips", 0.24),
    ("spine", 0.26),
    ("neck", 0.14),
    ("clavicle", 0.1),
    ("upper_arm", 0.24),
    ("forearm", 0.14),
    ("thigh", 0.2),
    ("shin", 0.13),
];
/// The share of the chest's growth by which the arms move out.
const SHOULDERS: f32 = 0.1;
/// A joint that a morph moves by less than this stays. Metres.
const LEAST_SHIFT: f32 = 0.001;

/// What the dial does about one joint.
#[derive(Clone, Copy, Default)]
pub(super) struct Bone {
    start: Vec3,
    way: Vec3,
    girth: f32,
    shift: Vec3,
}

/// `roles` names joints as `left_thigh` or `spine_2`. An animal, which has no such roles, thickens all over.
pub(super) fn bones(skeleton: &Skeleton, roles: &[(String, JointId)]) -> Vec<Bone> {
    let (rest, mut bones) = (skeleton.rest_model(), Vec::<Bone>::new());
    let role = |joint: JointId| roles.iter().find(|role| role.1 == joint).map(|role| role.0.as_str());
    let is_person = roles.iter().any(|role| role.0 == "left_thigh");
    for joint in skeleton.ids() {
        let (start, above) = (rest[joint.index()].translation, skeleton[joint].parent.map(|at| bones[at.index()]));
        let tips = skeleton.children(joint).filter(|&child| !is_person || role(child).is_some());
        let along = tips.map(|child| rest[child.index()].translation - start).sum::<Vec3>();
        let own = Bone { start, way: along.normalize_or_zero(), ..above.unwrap_or_default() };
        bones.push(match role(joint) {
            _ if !is_person => Bone { girth: if own.way == Vec3::ZERO { 0.0 } else { GIRTHS[7].1 }, ..own },
            // A twist joint goes with the bone that it lies along.
            None => above.unwrap_or_default(),
            Some(role) => Bone {
                girth: GIRTHS.iter().find(|each| role.contains(each.0)).map_or(0.0, |each| each.1),
                way: if role == "hips" || role.contains("spine") { Vec3::Y } else { own.way },
                shift: if role.contains("upper_arm") { Vec3::X * start.x * SHOULDERS } else { own.shift },
                start,
            },
        });
    }
    bones
}

/// Everything that a part lies around thickens about its bones, so layers keep their order.
pub(super) fn stoutness(part: &Part, bones: &[Bone]) -> Morph {
    let offset = |(vertex, &point): (usize, &Vec3)| {
        let about = |(joint, weight): (JointId, f32)| {
            let Bone { start, way, girth, shift } = bones[joint.index()];
            (shift + (point - start - way * way.dot(point - start)) * girth) * weight
        };
        part.weights().of(vertex).map(about).sum()
    };
    Morph::sparse(BUILD, &part.positions().iter().enumerate().map(offset).collect::<Vec<_>>(), 0.0)
}

impl Body {
    /// How far each joint moves with a morph, unless none does: as the skin does where it passes from the joint's
    /// parent to it, or for an eye or the like, as all that it moves does.
    pub fn joint_shifts(&self, morph: usize, parts: &[usize]) -> Option<Vec<Vec3>> {
        let mut sums = vec![(Vec3::ZERO, 0.0); self.skeleton.len()];
        for part in parts.iter().map(|&part| &self.parts[part]) {
            let mut offsets = vec![Vec3::ZERO; part.positions().len()];
            part.shifts_of(morph)
                .flat_map(|shift| shift.offsets())
                .for_each(|(vertex, offset)| offsets[vertex] += offset);
            for (vertex, offset) in offsets.into_iter().enumerate() {
                for (joint, weight) in part.weights().of(vertex) {
                    let above = part.weights().of(vertex).filter(|other| other.0 < joint).map(|other| other.1);
                    let share = weight * (above.sum::<f32>() + 1e-4);
                    sums[joint.index()] = (sums[joint.index()].0 + offset * share, sums[joint.index()].1 + share);
                }
            }
        }
        let mut shifts = Vec::<Vec3>::new();
        for (joint, (sum, weight)) in self.skeleton.joints().iter().zip(sums) {
            shifts.push(if weight > 0.0 {
                sum / weight
            } else {
                joint.parent.map_or(Vec3::ZERO, |at| shifts[at.index()])
            });
        }
        shifts.iter().any(|shift| shift.length() > LEAST_SHIFT).then_some(shifts)
    }
}
