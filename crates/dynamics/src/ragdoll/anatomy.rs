//! A ragdoll's bones, their shapes and the ranges of their joints, from a body's rig and its skin.

use glam::{Mat3, Quat, Vec3};
use walla_anim::{Detail, JointId};
use walla_base::series::quantile;
use walla_crowd::Member;

use crate::limbs::Limbs;

/// A box holds all but this share of the skin on each side.
const LEFT_OUT: f32 = 0.002;
/// Flesh, in kilograms a cubic metre.
const DENSITY: f32 = 1000.0;

/// A bone's solid, in its own space: about its joint, as it lies in the fit's reference pose.
#[derive(Clone, Copy)]
pub(super) enum Solid {
    Capsule([Vec3; 2], f32),
    /// Its middle, and half of its size.
    Box(Vec3, Vec3),
}

/// How a bone can turn on its parent.
#[derive(Clone, Copy)]
pub(super) struct Socket {
    /// Its axes in the parent's space, with the bone in the middle of its range, and in the bone's own.
    pub frames: [Quat; 2],
    /// How far it turns either way about each. Radians. A hinge has only the first.
    pub range: Vec3,
}

#[derive(Clone)]
pub(super) struct Bone {
    pub joint: JointId,
    /// An earlier bone, for all but the first.
    pub parent: usize,
    pub solid: Solid,
    /// A forearm's hand, which is wider than its capsule. It has no weight, and meets no ragdoll.
    pub hand: Option<Solid>,
    pub socket: Socket,
    /// How fast balance brings it back to its place. Radians a second.
    pub poise: f32,
}

pub(super) struct Anatomy {
    pub bones: Vec<Bone>,
    /// For each joint of the body, the bone that it goes with.
    pub owners: Vec<Option<usize>>,
    /// The bones of the chest and of the head.
    pub chest: usize,
    pub head: usize,
    /// Each forearm's bone, and the middle of its hand in that one's space.
    pub hands: Vec<(usize, Vec3)>,
}

impl Solid {
    /// Kilograms, at the body's own size.
    pub fn mass(&self) -> f32 {
        let volume = match *self {
            Self::Capsule([a, b], radius) => 3.1 * radius * radius * (a.distance(b) + radius),
            Self::Box(_, half) => 6.0 * half.element_product(),
        };
        DENSITY * volume
    }
}

impl Socket {
    /// A bone that lies along `bone` in the reference pose, and along `middle` in the middle of its range. The range is
    /// in degrees: bending about `hinge`, twisting, and leaning aside.
    fn new(bone: Vec3, hinge: Vec3, middle: Vec3, range: [f32; 3]) -> Self {
        let (bone, middle) = (bone.normalize_or(Vec3::Y), middle.normalize_or(Vec3::Y));
        let hinge = hinge.reject_from(bone).try_normalize().unwrap_or(bone.any_orthonormal_vector());
        let own = Quat::from_mat3(&Mat3::from_cols(hinge, bone, hinge.cross(bone))).normalize();
        Self { frames: [Quat::from_rotation_arc(bone, middle) * own, own], range: range.map(f32::to_radians).into() }
    }

    /// One that bends from straight up to some degrees.
    fn hinge(bone: Vec3, above: Vec3, hinge: Vec3, most: f32) -> Self {
        let middle = Quat::from_axis_angle(hinge.normalize_or(Vec3::X), 0.5 * most.to_radians()) * above;
        Self::new(bone, hinge, middle, [0.5 * most, 0.0, 0.0])
    }

    pub fn is_hinge(&self) -> bool {
        self.range.y == 0.0
    }

    /// The turn in it, from the turns of the parent and of the bone.
    pub fn turn(&self, [parent, own]: [Quat; 2]) -> Quat {
        let turn = (parent * self.frames[0]).conjugate() * own * self.frames[1];
        if turn.w < 0.0 { -turn } else { turn }
    }

    /// The angles of such a turn, as rapier's limits measure them.
    pub fn angles(turn: Quat) -> Vec3 {
        turn.xyz().map(|part| 2.0 * libm::atan2f(part, turn.w))
    }

    /// The turn that has some angles.
    pub fn turn_of(angles: Vec3) -> Quat {
        Quat::from_vec4(angles.map(|angle| libm::tanf(0.5 * angle)).extend(1.0)).normalize()
    }
}

struct Builder<'a> {
    limbs: Limbs<'a>,
    /// Where each joint is in the reference pose, and what turns its skin from rest to there.
    places: Vec<Vec3>,
    turns: Vec<Quat>,
    /// Each bone, with the joint at its far end if it is long and round.
    bones: Vec<(Bone, Option<JointId>)>,
}

impl Builder<'_> {
    fn way(&self, from: JointId, to: JointId) -> Vec3 {
        self.places[to.index()] - self.places[from.index()]
    }

    fn add(&mut self, (joint, end): (JointId, Option<JointId>), parent: usize, socket: Socket, poise: f32) -> usize {
        let solid = Solid::Box(Vec3::ZERO, Vec3::ZERO);
        self.bones.push((Bone { joint, parent, solid, hand: None, socket, poise }, end));
        self.bones.len() - 1
    }

    fn solid(&self, (joint, end): (JointId, Option<JointId>), others: &[JointId], least: f32) -> Solid {
        let own = |point: Vec3| self.turns[joint.index()] * (point - self.limbs.places[joint.index()]);
        let skin: Vec<Vec3> = self.limbs.skin_of(joint, others).into_iter().map(own).collect();
        let span =
            |axis: Vec3| [LEFT_OUT, 1.0 - LEFT_OUT].map(|share| quantile(skin.iter().map(|it| it.dot(axis)), share));
        let Some(way) = end.map(|end| self.way(joint, end)) else {
            let [low, high] = [0, 1].map(|end| Vec3::from(Vec3::AXES.map(|axis| span(axis)[end].unwrap_or(0.0))));
            return Solid::Box(low.midpoint(high), (0.5 * (high - low)).max(Vec3::splat(least)));
        };
        let axis = way.normalize_or(Vec3::Y);
        let collider = self.limbs.capsule(joint, [Vec3::ZERO, way], (&skin, 0.85));
        let radius = collider.radii[0].midpoint(collider.radii[1]).max(least);
        // A forearm goes on to the fingertips. Anything else ends at its next joint.
        let beyond = (span(axis)[1].unwrap_or(0.0) - way.length() - radius).max(0.0);
        Solid::Capsule([collider.ends[0] + axis * 0.3 * radius, collider.ends[1] + axis * beyond], radius)
    }

    fn person(&mut self, member: &Member, chest: usize) -> Vec<(usize, Vec3)> {
        for (leg, side) in member.fit.legs.iter().zip([1.0, -1.0]) {
            let (thigh, shin) = (self.way(leg.thigh, leg.shin), self.way(leg.shin, leg.foot));
            let hip = Socket::new(thigh, Vec3::X, Vec3::new(0.22 * side, -0.7, 0.7), [68.0, 35.0, 32.0]);
            let hip = self.add((leg.thigh, Some(leg.shin)), 0, hip, 9.0);
            let knee = self.add((leg.shin, Some(leg.foot)), hip, Socket::hinge(shin, thigh, Vec3::X, 140.0), 14.0);
            self.add((leg.foot, None), knee, Socket::new(shin, Vec3::X, shin, [38.0, 18.0, 20.0]), 30.0);
        }
        let arm = |(arm, side): (&walla_anim::Arm, f32)| {
            let [shoulder, elbow, wrist] = arm.joints;
            let (upper, lower) = (self.way(shoulder, elbow), self.way(elbow, wrist));
            let hinge = upper.cross(Vec3::Z);
            let socket = Socket::new(upper, hinge, Vec3::new(0.75 * side, -0.3, 0.5), [80.0, 75.0, 85.0]);
            let above = self.add((shoulder, Some(elbow)), chest, socket, 0.0);
            let forearm = self.add((elbow, Some(wrist)), above, Socket::hinge(lower, upper, hinge, 145.0), 0.0);
            if let Solid::Box(middle, half) = self.solid((wrist, None), &[], 0.01 * member.height) {
                self.bones[forearm].0.hand = Some(Solid::Box(lower + middle, half));
            }
            (forearm, 1.28 * lower)
        };
        member.fit.arms.iter().zip([1.0, -1.0]).map(arm).collect()
    }

    fn creature(&mut self, creature: &walla_anim::Creature) {
        for limb in &creature.limbs {
            let joints: Vec<_> = self.bones.iter().map(|own| own.0.joint).collect();
            let mut parent = self.limbs.owners(&joints)[limb.joints[0].index()].unwrap_or(0);
            for (at, pair) in limb.joints.windows(2).enumerate() {
                let (way, aside) = (self.way(pair[0], pair[1]), if at == 0 { 25.0 } else { 6.0 });
                let socket = Socket::new(way, limb.axis, way, [60.0, 8.0, aside]);
                parent = self.add((pair[0], Some(pair[1])), parent, socket, 9.0 + 6.0 * at as f32);
            }
        }
        if let [first, .., last] = creature.tail[..] {
            let way = self.way(first, last);
            self.add((first, Some(last)), 0, Socket::new(way, Vec3::X, way, [50.0, 10.0, 50.0]), 0.0);
        }
    }
}

impl Anatomy {
    pub fn new(member: &Member) -> Self {
        let (fit, rest) = (&member.fit, member.body.skeleton.rest_model());
        let (mut reference, mut turns) = (Vec::new(), vec![Quat::IDENTITY; fit.links.len()]);
        fit.place_joints(Vec3::ZERO, Detail::Full, &mut turns, &mut reference);
        let mut own = Builder {
            limbs: Limbs::new(member, |_| true),
            places: reference.iter().map(|joint| joint.translation).collect(),
            turns: reference
                .iter()
                .zip(&rest)
                .map(|(joint, rest)| joint.rotation * rest.rotation.conjugate())
                .collect(),
            bones: Vec::new(),
        };
        let (spine, is_person) = (own.limbs.spine(), fit.creature.is_none());
        let up = if is_person { Vec3::Y } else { Vec3::Z };
        let bent = |forward: f32, range| Socket::new(up, Vec3::X, up + Vec3::Z * forward, range);
        let mut chest = own.add((fit.hips, None), 0, bent(0.0, [0.0; 3]), 8.0);
        let mut vertebrae = vec![spine.len().div_ceil(4), (2 * spine.len()).div_ceil(3).min(spine.len() - 1)];
        vertebrae.dedup();
        for &joint in vertebrae.into_iter().filter(|&at| at > 0).filter_map(|at| spine.get(at)) {
            let range = if is_person { [28.0, 22.0, 18.0] } else { [12.0, 10.0, 14.0] };
            chest = own.add((joint, None), chest, bent(0.15, range), 5.0);
        }
        let mut head = chest;
        if let Some((&first, &last)) = fit.neck.first().zip(fit.neck.last()) {
            if !is_person && first != last {
                let way = own.way(first, last);
                head = own.add((first, Some(last)), head, Socket::new(way, Vec3::X, way, [40.0, 15.0, 45.0]), 4.0);
            }
            head = own.add((if is_person { first } else { last }, None), head, bent(0.05, [42.0, 60.0, 30.0]), 0.0);
        }
        fit.creature.iter().for_each(|creature| own.creature(creature));
        let hands = if is_person { own.person(member, chest) } else { Vec::new() };
        let joints: Vec<_> = own.bones.iter().map(|bone| bone.0.joint).collect();
        let solid = |(bone, end): &(Bone, Option<JointId>)| {
            let others: Vec<_> = joints.iter().copied().filter(|&joint| joint != bone.joint).collect();
            Bone { solid: own.solid((bone.joint, *end), &others, 0.02 * member.height), ..bone.clone() }
        };
        Self { bones: own.bones.iter().map(solid).collect(), owners: own.limbs.owners(&joints), chest, head, hands }
    }
}
