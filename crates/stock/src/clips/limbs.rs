//! Turns arms and legs, by their angles or to reach a point. Turns are in the model's space.

use glam::{Quat, Vec3};
use walla_base::math::soft_positive;

use super::acting::ArmPose;
use super::feet::FootPose;
use crate::skeleton::{ARMS, CHEST, Frame, HIP_HEIGHT, HIPS, JOINTS, LEGS, SIDES, arm_from_hanging, parent};

/// One moment of a clip.
pub struct Pose {
    /// Where the root joint is.
    pub hips: Vec3,
    /// parent_from_joint.
    pub rotations: [Quat; JOINTS],
    /// Whether each foot is on the ground, or about to be.
    pub planted: [bool; 2],
}

impl Pose {
    /// `pelvis` is the point between the hip joints.
    pub fn new(frame: &Frame, pelvis: Vec3, turns: &[Quat; JOINTS], planted: [bool; 2]) -> Self {
        let local = |joint: usize| parent(joint).map_or(turns[joint], |above| turns[above].conjugate() * turns[joint]);
        let rotations = std::array::from_fn(|joint| local(joint).normalize());
        Self { hips: frame.place(HIPS, pelvis, turns), rotations, planted }
    }
}

/// A turn to the left, then a bow, then a roll that lifts the left side. Radians.
pub fn angles(turn: f32, bow: f32, roll: f32) -> Quat {
    Quat::from_rotation_y(turn) * Quat::from_rotation_x(bow) * Quat::from_rotation_z(roll)
}

/// The turn of something that hung straight down, to lie along `bone` with its +X along `hinge`.
pub fn aimed(bone: Vec3, hinge: Vec3) -> Quat {
    let up = -bone.normalize();
    let hinge = hinge.reject_from_normalized(up).normalize();
    Quat::from_rotation_axes(hinge, up, hinge.cross(up))
}

/// Two bones that reach as near to `target` as they can, with the joint between them toward `pole`.
pub fn two_bones([upper, lower]: [f32; 2], target: Vec3, pole: Vec3) -> [Vec3; 2] {
    let (down, distance) = (target.normalize(), target.length().min(upper + lower));
    let along = (upper * upper - lower * lower + distance * distance) / (2.0 * distance);
    let out = pole.reject_from_normalized(down).normalize();
    let first = down * along + out * (upper * upper - along * along).max(0.0).sqrt();
    [first, down * distance - first]
}

/// Sets an arm's turns from its angles. The collar bone follows.
pub fn swing_arm(side: usize, arm: ArmPose, turns: &mut [Quat; JOINTS]) {
    let sign = SIDES[side];
    let [forward, out, twist, elbow, palm, wrist] =
        [arm.forward, arm.out, arm.twist, arm.elbow, arm.palm, arm.wrist].map(f32::to_radians);
    let shrug = 0.14 * soft_positive(out - 0.4, 0.2) + 0.12 * soft_positive(forward - 0.7, 0.2);
    let upper = turns[CHEST]
        * Quat::from_rotation_x(-forward)
        * Quat::from_rotation_z(sign * out)
        * Quat::from_rotation_y(sign * twist);
    let lower = upper * Quat::from_rotation_x(-elbow) * Quat::from_rotation_y(sign * palm * 0.5);
    let hand = lower * Quat::from_rotation_y(sign * palm * 0.5) * Quat::from_rotation_x(-wrist);
    turns[ARMS[side][0]] = turns[CHEST]
        * angles(
            -sign * 0.16 * libm::tanhf(1.3 * forward),
            -0.35 * soft_positive(forward - 0.5, 0.3),
            sign * (shrug - 0.04),
        );
    for (&joint, turn) in ARMS[side][1..].iter().zip([upper, lower, hand]) {
        turns[joint] = turn * arm_from_hanging(sign).conjugate();
    }
}

impl Frame {
    /// Where a joint is, once those above it have their turns.
    pub fn place(&self, joint: usize, pelvis: Vec3, turns: &[Quat; JOINTS]) -> Vec3 {
        match parent(joint) {
            Some(above) => self.place(above, pelvis, turns) + turns[above] * (self.0[joint] - self.0[above]),
            None => pelvis + turns[HIPS] * (self.0[HIPS] - Vec3::Y * HIP_HEIGHT),
        }
    }

    /// The lengths of the thigh and the shin.
    pub fn leg_bones(&self) -> [f32; 2] {
        [0, 1].map(|bone| self.0[LEGS[0][bone]].distance(self.0[LEGS[0][bone + 1]]))
    }

    /// Bends the knee to reach the ankle, pointing it between the foot's way and the pelvis's, and then `splay`
    /// radians further out.
    pub fn bend_leg(&self, side: usize, hip: Vec3, (foot, splay): (FootPose, f32), turns: &mut [Quat; JOINTS]) {
        let ([thigh, shin, ankle, toes, tip], down) = (LEGS[side], (foot.ankle - hip).normalize());
        let across = Quat::from_rotation_y(foot.heading) * Vec3::X * 2.0 + turns[HIPS] * Vec3::X;
        let hinge = Quat::from_axis_angle(down, -SIDES[side] * splay) * across.reject_from_normalized(down);
        let rest = Quat::from_rotation_arc((self.0[shin] - self.0[thigh]).normalize(), Vec3::NEG_Y);
        let bones = two_bones(self.leg_bones(), foot.ankle - hip, down.cross(hinge));
        [turns[thigh], turns[shin]] = bones.map(|bone| aimed(bone, hinge) * rest);
        turns[ankle] = foot.rotation();
        turns[toes] = turns[ankle] * Quat::from_rotation_x(-foot.toes);
        turns[tip] = turns[toes];
    }
}
