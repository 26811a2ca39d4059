//! Seats a person on a mount: pelvis on the saddle, feet in the stirrups, hands on the reins.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::limits;
use walla_base::math::soft_positive;

use crate::{Detail, Fit, Foothold, JointId, MotionPose, Rigid};

/// The hip joints over the seat, and what a knee needs beside the mount. Metres, for the standard leg.
const SEAT_DEPTH: f32 = 0.095;
const KNEE_ROOM: f32 = 0.06;
/// From between the hands on the reins to the left wrist.
const WRIST: Vec3 = Vec3::new(0.085, 0.0, -0.075);
/// From the pelvis to a left wrist that holds something upright, clear of the knee.
const BEARING: Vec3 = Vec3::new(0.37, 0.24, 0.2);
/// How far the toes turn out, and the heels go down. Radians.
const FOOT_ANGLES: (f32, f32) = (0.22, 0.14);
/// For each radian that a rider crouches: how far the pelvis rises from the seat, and the hands go forward. Metres.
const CROUCH: (f32, f32) = (0.09, 0.22);

/// A point that moves with a joint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// The joint.
    pub joint: JointId,
    /// From the joint to the point, in the body's axes at rest.
    pub offset: Vec3,
}

/// Where a rider meets a mount.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tack {
    /// The top of the saddle.
    pub seat: Pin,
    /// The treads: left, then right.
    pub stirrups: [Pin; 2],
    /// Between the hands.
    pub reins: Pin,
    /// Half the mount's width between the knees.
    pub girth: f32,
}

/// A person's arm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arm {
    /// The joints at the shoulder, the elbow and the wrist.
    pub joints: [JointId; 3],
    /// Whether its hand carries something.
    pub carries: bool,
}

/// What is asked of a rider, in their own space, whose origin is the seat.
#[derive(Clone, Copy, Debug)]
pub struct Astride {
    /// As in [`Tack`].
    pub stirrups: [Vec3; 2],
    /// The same.
    pub reins: Vec3,
    /// The same.
    pub girth: f32,
    /// How far the trunk pitches forward to stay upright on a saddle that tips, and how much further it crouches.
    pub pitch: [f32; 2],
    /// How far the clip has the pelvis from where it began.
    pub bounce: Vec3,
}

impl Fit {
    /// How far a clip's pelvis has to come down to be in a saddle.
    pub fn over_saddle(&self, pelvis: Vec3) -> f32 {
        self.pelvis(pelvis).y - SEAT_DEPTH * self.scale
    }

    /// Sets `joints` to a person astride. The clip keeps the trunk, the head and the way that the elbows point.
    pub fn solve_astride(
        &self,
        source: &MotionPose,
        on: &Astride,
        detail: Detail,
        turns: &mut Vec<Quat>,
        joints: &mut Vec<Rigid>,
    ) {
        let ([level, crouch], size) = (on.pitch, self.scale);
        self.turns(&source.turns, detail, turns);
        let pitched = |share: f32| Quat::from_rotation_x(level + share * crouch);
        let (trunk, hips, head) = (pitched(1.0), pitched(0.6), pitched(0.2));
        for (joint, turn) in (0..).map(JointId).zip(turns.iter_mut()) {
            let is_head = || self.neck.last() == Some(&joint);
            *turn = *if joint == self.hips {
                &hips
            } else if is_head() {
                &head
            } else {
                &trunk
            } * *turn;
        }
        let bounce = (on.bounce * size).clamp_length_max(0.04 * size);
        let pelvis = Vec3::Y * (SEAT_DEPTH + CROUCH.0 * crouch) * size + bounce.with_y(bounce.y.max(-0.01));
        for ((leg, stirrup), side) in self.legs.iter().zip(on.stirrups).zip([1.0, -1.0]) {
            let hip = pelvis + turns[self.hips.index()] * leg.socket;
            let foot = Quat::from_rotation_y(side * FOOT_ANGLES.0) * Quat::from_rotation_x(-FOOT_ANGLES.1);
            let place = stirrup - Quat::from_rotation_y(side * FOOT_ANGLES.0) * leg.sole.ball.with_y(0.0);
            let place = place - Vec3::Y * FOOT_ANGLES.1 * (leg.sole.ball.z - leg.sole.heel.z);
            // The knee swings out about the line from hip to ankle until it clears the mount.
            let line = hip.distance(place + Vec3::Y * leg.sole.ankle_height);
            let out = (leg.upper * leg.upper - 0.25 * line * line).max(0.01 * size).sqrt();
            let wanted = on.girth + KNEE_ROOM * size - side * hip.x.midpoint(place.x);
            let splay = Quat::from_rotation_y(side * libm::asinf((wanted / out).clamp(0.1, 0.85)));
            (turns[leg.thigh.index()], turns[leg.shin.index()]) = (splay * Quat::from_rotation_x(-0.9), splay);
            leg.toe.iter().chain([&leg.foot]).for_each(|joint| turns[joint.index()] = foot);
            let hold = Foothold { place, clearance: 0.0, normal: Vec3::Y, heading: 0.0, hold: 0.0 };
            leg.reach(&leg.lay_foot(foot, &hold, hip), hip, turns);
        }
        self.place_joints(pelvis, detail, turns, joints);
        for (arm, side) in self.arms.iter().zip([1.0, -1.0]) {
            let sided = Vec3::new(side, 1.0, 1.0) * size;
            let wrist = if arm.carries { pelvis + BEARING * sided } else { on.reins + WRIST * sided };
            let wrist = wrist + Vec3::Z * CROUCH.1 * crouch * size * f32::from(arm.carries);
            // The thumb is up, and what it holds leans forward with a crouch.
            let grip = Quat::from_rotation_z(-side * std::f32::consts::FRAC_PI_2);
            let hand = arm.carries.then(|| pitched(1.3) * Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2) * grip);
            self.reach_arm(arm, (wrist, hand), Vec3::ZERO, joints, turns);
        }
        self.place_joints(pelvis, detail, turns, joints);
    }

    /// Turns an arm and all that it carries to bring the wrist to a point. Its elbow stays on the side where it was,
    /// once `pole` has been added to that.
    pub fn reach_arm(
        &self,
        arm: &Arm,
        (target, hand): (Vec3, Option<Quat>),
        pole: Vec3,
        joints: &[Rigid],
        turns: &mut [Quat],
    ) {
        let [shoulder, elbow, wrist] = arm.joints.map(|joint| joints[joint.index()].translation);
        let (upper, lower, way) = (shoulder.distance(elbow), elbow.distance(wrist), target - shoulder);
        let length = upper + lower;
        let distance = (way.length() - soft_positive(way.length() - 0.98 * length, 0.02 * length)).max(0.3 * length);
        let (ahead, along) =
            (way.normalize_or(Vec3::Z), (upper * upper - lower * lower + distance * distance) / (2.0 * distance));
        let aside = (elbow - shoulder.midpoint(wrist) + Vec3::new(0.0, -0.05, -0.05) * length + pole)
            .reject_from_normalized(ahead);
        let bent = ahead * along + aside.normalize_or(Vec3::NEG_Y) * (upper * upper - along * along).max(0.0).sqrt();
        let arc = |from: Vec3, to: Vec3| Quat::from_rotation_arc(from.normalize(), to.normalize());
        let top = arc(elbow - shoulder, bent);
        let fore = arc(top * (wrist - elbow), ahead * distance - bent) * top;
        let changes = [top, fore, hand.map_or(fore, |hand| hand * turns[arm.joints[2].index()].conjugate())];
        let mut bones = [None::<u8>; limits::JOINTS.most as usize];
        for link in &self.links {
            let own = arm.joints.iter().position(|&own| own == link.joint).map(|bone| bone as u8);
            let joint = link.joint.index();
            bones[joint] = own.or(link.anchor.and_then(|anchor| bones[anchor.index()]));
            turns[joint] = bones[joint].map_or(turns[joint], |bone| changes[usize::from(bone)] * turns[joint]);
        }
    }
}
