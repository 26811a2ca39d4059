//! The parts of a body that hands touch, as rounded boxes and as points of skin.

use glam::{IVec3, Vec3};
use walla_anim::JointId;
use walla_geom::Aabb;
use walla_rig::Body;

use super::performance::Stance;
use crate::STANDARD_LEG;
use crate::profile::Profile;

pub(super) const HEAD: usize = 0;
pub(super) const CHEST: usize = 1;
pub(super) const BELLY: usize = 2;
/// Left, then right. Each arm is its upper arm, its forearm and its hand, and each leg its thigh and its shin.
pub(super) const HANDS: [usize; 2] = [9, 12];
pub(super) const SHINS: [usize; 2] = [4, 6];
pub(super) const NAMES: [&str; 13] = [
    "head",
    "chest",
    "hips",
    "left thigh",
    "left shin",
    "right thigh",
    "right shin",
    "left upper arm",
    "left forearm",
    "left hand",
    "right upper arm",
    "right forearm",
    "right hand",
];
/// So many points stand for a part's skin.
const POINTS: usize = 500;
/// How square a rounded box is: 2 would be an ellipsoid.
const SQUARENESS: f32 = 2.6;

#[derive(Clone)]
pub(super) struct Part {
    pub joint: JointId,
    /// From that joint, in the reference pose.
    pub centre: Vec3,
    pub half: Vec3,
    /// Each in its own joint's space, and about how far apart they are.
    points: Vec<(JointId, Vec3)>,
    pub spacing: f32,
    /// The outermost points of what a hand holds, or of the foot under a shin, each in its own joint's space.
    pub held: Vec<(JointId, Vec3)>,
}

/// Beside [`NAMES`]. A body with no arms has none of theirs.
pub(super) struct Skin(pub Vec<Part>);

impl Part {
    pub fn middle(&self, stance: &Stance) -> Vec3 {
        stance.carried(self.joint, self.centre)
    }

    /// Where a point is in its box, whose sides are at 1, and how many times as far out as its surface that is.
    pub fn locate(&self, stance: &Stance, point: Vec3) -> (Vec3, f32) {
        let own = stance.turns[self.joint.index()].conjugate() * (point - self.middle(stance)) / self.half;
        (
            own,
            libm::powf(own.abs().map(|along| libm::powf(along, SQUARENESS)).element_sum(), SQUARENESS.recip())
                .max(1e-3),
        )
    }

    /// The point of its surface that is at a place in its box, and the way out there.
    pub fn surface(&self, stance: &Stance, place: Vec3) -> [Vec3; 2] {
        let out = (place * place.abs() / self.half).normalize_or(Vec3::Y);
        [stance.carried(self.joint, self.centre + place * self.half), stance.turns[self.joint.index()] * out]
    }

    pub fn points<'a>(&'a self, stance: &'a Stance) -> impl Iterator<Item = Vec3> + Clone + 'a {
        self.points.iter().map(|&(joint, own)| stance.joints[joint.index()].point(own))
    }
}

impl Skin {
    /// That of an average adult, on any skeleton.
    pub fn standard(profile: &Profile) -> Self {
        let (anatomy, size) = (&profile.anatomy, profile.anatomy.leg_length(&profile.reference) / STANDARD_LEG);
        let part = |joint: JointId, centre: Vec3, half: Vec3| {
            let (centre, local) = (centre - profile.at(joint), profile.reference[joint.index()].rotation.conjugate());
            let ways =
                (0..27).map(|at| IVec3::new(at % 3 - 1, at / 3 % 3 - 1, at / 9 - 1).as_vec3().normalize_or_zero());
            Part {
                joint,
                centre,
                half,
                points: ways.map(|way| (joint, local * (centre + way * half))).collect(),
                spacing: 0.6 * half.max_element(),
                held: Vec::new(),
            }
        };
        let trunk = |joint: JointId, from: Vec3, [x, y, z]: [f32; 3], half: [f32; 3]| {
            part(joint, from + size * Vec3::new(x, y, z), size * Vec3::from(half))
        };
        let bone = |[from, to]: [JointId; 2], radius: f32| {
            let (a, b) = (profile.at(from), profile.at(to));
            part(from, a.midpoint(b), (0.55 * (b - a).abs()).max(Vec3::splat(size * radius)))
        };
        let (head, chest) = (anatomy.neck.last().copied().unwrap_or(anatomy.chest()), anatomy.chest());
        let shoulders = anatomy
            .arms
            .as_ref()
            .map_or(profile.at(chest), |[left, right]| profile.at(left.limb[0]).midpoint(profile.at(right.limb[0])));
        let mut all = vec![
            trunk(head, profile.at(head), [0.0, 0.05, 0.02], [0.085, 0.12, 0.105]),
            trunk(chest, shoulders, [0.0, -0.11, 0.01], [0.16, 0.19, 0.12]),
            trunk(anatomy.hips, anatomy.pelvis(&profile.reference), [0.0, 0.08, -0.01], [0.17, 0.18, 0.125]),
        ];
        all.extend(anatomy.legs.iter().flat_map(|leg| [bone([leg[0], leg[1]], 0.08), bone([leg[1], leg[2]], 0.055)]));
        for ([top, elbow, wrist], side) in anatomy.arms.iter().flatten().map(|arm| arm.limb).zip([1.0, -1.0]) {
            let hand = trunk(wrist, profile.at(wrist), [0.085 * side, 0.0, 0.0], [0.095, 0.02, 0.045]);
            all.extend([bone([top, elbow], 0.048), bone([elbow, wrist], 0.04), hand]);
        }
        Self(all)
    }

    /// A body's own. Its feet are no part of it, and nor is what hangs from a helper, such as a sword in a slot.
    pub fn of(body: &Body, profile: &Profile) -> Self {
        let (mut own, anatomy, rest) = (Self::standard(profile), &profile.anatomy, body.skeleton.rest_model());
        let (lower, upper) = anatomy.spine.split_at(anatomy.spine.len() / 2);
        let mut part_of: Vec<Option<usize>> = vec![None; rest.len()];
        for &(joint, anchor) in &profile.order {
            let is_apart = profile.names[joint.index()].is_helper() || anatomy.legs.iter().any(|leg| leg[2] == joint);
            let of_trunk =
                [(lower, BELLY), (upper, CHEST)].into_iter().find(|own| own.0.contains(&joint)).map(|own| own.1);
            let carried = anchor.filter(|_| !is_apart).and_then(|anchor| part_of[anchor.index()]);
            part_of[joint.index()] = own.0.iter().rposition(|part| part.joint == joint).or(of_trunk).or(carried);
        }
        let mut faces: Vec<Vec<(JointId, [Vec3; 3])>> = vec![Vec::new(); own.0.len()];
        for mesh in body.parts().iter().map(|part| part.skinned(0, body.morph_names())) {
            for (corners, vertices) in mesh.mesh.corners().zip(&mesh.mesh.triangles) {
                let Some((joint, _)) = mesh.skin.of(vertices[0] as usize).max_by(|a, b| a.1.total_cmp(&b.1)) else {
                    continue;
                };
                match part_of[joint.index()] {
                    Some(part) => faces[part].push((joint, corners)),
                    None => {
                        let holder = body
                            .skeleton
                            .lineage(joint)
                            .find_map(|above| part_of[above.index()])
                            .filter(|part| HANDS.contains(part) || SHINS.contains(part));
                        holder.into_iter().for_each(|hand| own.0[hand].held.extend(corners.map(|at| (joint, at))));
                    }
                }
            }
        }
        for (part, faces) in own.0.iter_mut().zip(faces) {
            let outermost = |at: i32| {
                let way = IVec3::new(at % 5 - 2, at / 5 % 5 - 2, at / 25 - 2).as_vec3();
                part.held
                    .iter()
                    .max_by(|a, b| a.1.dot(way).total_cmp(&b.1.dot(way)))
                    .map(|&(joint, at)| (joint, rest[joint.index()].inverse().point(at)))
            };
            part.held = (0..125).filter_map(outermost).collect();
            let (points, spacing) = scattered(&faces);
            if !points.is_empty() {
                (part.points, part.spacing) = (
                    points.into_iter().map(|(joint, at)| (joint, rest[joint.index()].inverse().point(at))).collect(),
                    spacing,
                );
                let room =
                    Aabb::around(part.points.iter().map(|&(joint, at)| profile.reference[joint.index()].point(at)));
                (part.centre, part.half) =
                    (room.centre() - profile.at(part.joint), (0.5 * room.size()).max(Vec3::splat(1e-3)));
            }
        }
        own
    }
}

/// Points that lie evenly over some triangles, and how far apart they are.
fn scattered(faces: &[(JointId, [Vec3; 3])]) -> (Vec<(JointId, Vec3)>, f32) {
    let area = |[a, b, c]: [Vec3; 3]| 0.5 * (b - a).cross(c - a).length();
    let (each, mut points, mut owed) =
        (faces.iter().map(|own| area(own.1)).sum::<f32>() / POINTS as f32, Vec::new(), 0.0);
    for &(joint, [a, b, c]) in faces.iter().filter(|_| each > 0.0) {
        owed += area([a, b, c]) / each;
        while owed >= 1.0 {
            // The plastic number's sequence, folded into the triangle.
            let [u, v] = [0.754_877_7, 0.569_840_3].map(|step: f32| (step * points.len() as f32).fract());
            let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
            points.push((joint, a + (b - a) * u + (c - a) * v));
            owed -= 1.0;
        }
    }
    (points, each.sqrt())
}

/// How far the first points have to go along a way to rest on the second, which they may have sunk into. `spacing` is
/// how near two have to pass to meet.
pub(super) fn clearing(
    moved: impl Iterator<Item = Vec3>,
    still: impl Iterator<Item = Vec3>,
    way: Vec3,
    spacing: f32,
) -> Option<f32> {
    let (across, up) = way.any_orthonormal_pair();
    let flat = |own: Vec3| Vec3::new(own.dot(across), own.dot(up), own.dot(way));
    let moved: Vec<_> = moved.map(flat).collect();
    let room = Aabb::around(moved.iter().map(|own| own.with_z(0.0))).grown(spacing);
    let under = still.map(flat).filter(|own| room.contains(own.with_z(0.0)));
    let pairs = under.flat_map(|own| moved.iter().map(move |other| own - other));
    pairs.filter(|apart| apart.truncate().length_squared() < spacing * spacing).map(|apart| apart.z).reduce(f32::max)
}
