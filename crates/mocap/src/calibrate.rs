//! Corrects a take's reference pose from how the take really moves. A capture's T-pose is often only nominal.

use glam::{Quat, Vec2, Vec3};
use walla_anim::{JointId, Rigid};
use walla_base::math::{heading_of, plan, twist_about_y};
use walla_base::series::{quantile, rates, smooth};

use crate::anatomy::Limb;
use crate::profile::{ARM_AXES, LEG_AXES, Profile, twist_between};

/// A limb has to bend this much on average, as a sine, to show its hinge.
const LEAST_BEND: f32 = 0.12;
/// An ankle that is slower than this, and near its lowest, is over a flat foot. Metres a second.
const FLAT_SPEED: f32 = 0.3;
/// A foot that seems to be further than this from flat is doing something else, such as standing on tiptoe. Radians.
const MOST_FOOT_TILT: f32 = 0.6;
/// People hold their heads between these pitches, where down is positive. Radians.
const HEAD_PITCH: (f32, f32) = (-0.04, 0.14);
/// A head that is further from that is meant to be. Radians.
const MOST_HEAD_TILT: f32 = 0.45;

impl Profile {
    /// `poses` are upright, of the standard size, and `step` seconds apart.
    pub(crate) fn calibrate(&mut self, poses: &[Vec<Rigid>], step: f32) {
        let axes = [LEG_AXES, LEG_AXES, ARM_AXES[0], ARM_AXES[1]];
        for (index, limb) in self.anatomy.limbs().collect::<Vec<_>>().into_iter().enumerate() {
            // A forearm's twist is the wrist's business, but a shin has none.
            for joint in &limb[..if index < 2 { 2 } else { 1 }] {
                self.align_hinge(poses, limb, *joint, axes[index]);
            }
        }
        (0..2).for_each(|side| self.flatten_foot(poses, step, side));
        self.level_head(poses, step);
    }

    /// A reference pose that was picked from the take may have been caught looking round. Over the whole take, the
    /// trunk and the head are taken to face as the hips do.
    pub(crate) fn square_trunk(&mut self, poses: &[Vec<Rigid>]) {
        for joint in [self.anatomy.spine.clone(), self.anatomy.neck.clone()].concat() {
            let twist = |pose: &Vec<Rigid>| {
                twist_about_y(self.turn(pose, self.anatomy.hips).conjugate() * self.turn(pose, joint))
            };
            self.retune(joint, Quat::from_rotation_y(quantile(poses.iter().map(twist), 0.5).unwrap_or_default()));
        }
    }

    /// A capture's head is only as level as its markers were put on. Someone upright who keeps it tilted one way
    /// through a whole walk, or who stands with their chin up, is taken to be looking ahead.
    fn level_head(&mut self, poses: &[Vec<Rigid>], step: f32) {
        let pitch = |pose: &Vec<Rigid>, joint: JointId| {
            let turn = self.turn(pose, joint);
            libm::atan2f(-(turn * Vec3::Z).y, (turn * Vec3::Y).y)
        };
        let median = |joint: JointId| quantile(poses.iter().map(|pose| pitch(pose, joint)), 0.5).unwrap_or_default();
        let Some(&head) = self.anatomy.neck.last() else { return };
        let pelvis: Vec<_> = poses.iter().map(|pose| plan(self.anatomy.pelvis(pose))).collect();
        let walks = quantile(rates(&pelvis, step).into_iter().map(Vec2::length), 0.5).is_some_and(|speed| speed > 0.5);
        let (usual, most) = (median(head), if walks { HEAD_PITCH.1 } else { f32::INFINITY });
        let excess = usual - usual.clamp(HEAD_PITCH.0, most);
        if median(self.anatomy.chest()).abs() < 0.3 && excess.abs() < MOST_HEAD_TILT {
            let neck = self.anatomy.neck.clone();
            for (at, &joint) in neck.iter().enumerate() {
                self.retune(joint, Quat::from_rotation_x(excess * (at + 1) as f32 / neck.len() as f32));
            }
        }
    }

    fn retune(&mut self, joint: JointId, turn: Quat) {
        let rotation = &mut self.reference[joint.index()].rotation;
        *rotation = (turn * *rotation).normalize();
    }

    fn align_hinge(&mut self, poses: &[Vec<Rigid>], limb: Limb, joint: JointId, (bone, wanted): (Vec3, Vec3)) {
        let bend = |pose: &Vec<Rigid>| {
            let [top, hinge, end] = limb.map(|joint| pose[joint.index()].translation);
            self.turn(pose, joint).conjugate()
                * (hinge - top).normalize_or_zero().cross((end - hinge).normalize_or_zero())
        };
        let axis = poses.iter().map(bend).sum::<Vec3>() / poses.len() as f32;
        if axis.length() > LEAST_BEND {
            self.retune(joint, twist_between(axis, wanted, bone));
        }
    }

    fn flatten_foot(&mut self, poses: &[Vec<Rigid>], step: f32, side: usize) {
        let (foot, toe) = (self.anatomy.legs[side][2], self.anatomy.toes[side]);
        let ankles = smooth(&poses.iter().map(|pose| pose[foot.index()].translation).collect::<Vec<_>>(), 1.5);
        let speeds: Vec<_> = rates(&ankles, step).into_iter().map(Vec3::length).collect();
        let low = quantile(ankles.iter().map(|ankle| ankle.y), 0.05).unwrap_or_default() + 0.03;
        let slow: Vec<_> = (0..poses.len()).filter(|&at| speeds[at] < FLAT_SPEED && ankles[at].y < low).collect();
        let Some(usual) = quantile(slow.iter().map(|&at| speeds[at]), 0.6) else { return };
        let flat = slow.iter().filter(|&&at| speeds[at] <= usual).map(|&at| &poses[at]);
        let up = flat.map(|pose| self.turn(pose, foot).conjugate() * Vec3::Y).sum::<Vec3>().normalize_or(Vec3::Y);
        if up.angle_between(Vec3::Y) > MOST_FOOT_TILT {
            return;
        }
        let (sole, mut turn) = (&mut self.soles[side], Quat::from_rotation_arc(up, Vec3::Y));
        turn = Quat::from_rotation_y(-heading_of(plan(turn * sole.ball))) * turn;
        if toe.is_some() {
            let ball = turn * sole.ball;
            sole.ankle_height = (sole.ankle_height + sole.ball.y - ball.y).max(0.04);
            (sole.ball, sole.heel.y) = (ball, -sole.ankle_height);
        }
        std::iter::once(foot).chain(toe).for_each(|joint| self.retune(joint, turn));
    }
}
