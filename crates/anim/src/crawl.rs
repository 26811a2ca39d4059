//! The second stance of a person's rig: on hands and feet, with the hips high.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::math::{ease, ease_between};

use crate::{Detail, Fit, Foothold, JointId, MotionPose, Rigid};

/// The heights of the hips and of the shoulders, as shares of a straight leg and a straight arm.
const HIPS: f32 = 0.66;
const SHOULDERS: f32 = 0.76;
/// How far a planted hand gets from under its shoulder, as a share of the arm.
const SWEEP: f32 = 0.52;
/// The wrist over the ground, as a share of the arm.
const PALM: f32 = 0.065;
/// How far ahead of the feet the hips are, as a share of the leg. It keeps the knees clear of the elbows and the chest.
const AHEAD: f32 = 0.24;
/// The share of the trunk's pitch that the hips, the neck and the head take.
const PITCHES: [f32; 3] = [0.8, 0.62, 0.26];
/// The share of the clip's sway and bounce that is kept.
const SWAY: f32 = 0.45;
/// How far the heels rise, and the knees turn out. Radians.
const HEELS: f32 = 0.55;
const KNEES: f32 = 0.12;

/// How one body stands on all fours.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crawl {
    /// Where the left hand rests on the ground, from the root.
    pub hand: Vec3,
    /// How far ahead of that or behind it a planted hand can be.
    pub sweep: f32,
    /// From shoulder to wrist.
    pub arm: f32,
    pelvis: Vec3,
    /// The pelvis of the body as it stands.
    standing: f32,
    pitch: f32,
}

/// What is asked of a hand, in the agent's space.
#[derive(Clone, Copy, Debug, Default)]
pub struct Handhold {
    /// The point on the ground, or over it, that is under the wrist.
    pub place: Vec3,
    /// How the hand is turned from lying flat and pointing ahead.
    pub turn: Quat,
}

impl Crawl {
    /// None unless the body is a person's, with arms.
    pub fn new(fit: &Fit) -> Option<Self> {
        let (arm, leg) = (fit.arms.first().filter(|_| fit.creature.is_none())?, fit.legs.first()?);
        let link = |joint: JointId| fit.links.iter().find(|link| link.joint == joint);
        let chain = std::iter::successors(link(arm.joints[0]), |own| link(own.anchor?)).take(fit.links.len());
        let shoulder: Vec3 = chain.map(|link| link.offset).sum();
        let length = link(arm.joints[1])?.offset.length() + link(arm.joints[2])?.offset.length();
        let (trunk, standing) = (shoulder.with_x(0.0).length(), leg.length() + leg.sole.ankle_height);
        let pelvis = Vec3::new(0.0, HIPS * standing, AHEAD * leg.length());
        let slope = libm::asinf(((pelvis.y - (SHOULDERS + PALM) * length) / trunk.max(1e-3)).clamp(-0.8, 0.8));
        Some(Self {
            hand: Vec3::new(1.2 * shoulder.x, 0.0, pelvis.z + trunk * libm::cosf(slope) + 0.05 * length),
            sweep: SWEEP * length,
            arm: length,
            pitch: FRAC_PI_2 + slope - libm::atan2f(shoulder.z, shoulder.y),
            pelvis,
            standing,
        })
    }

    /// How far the hands have gone to the ground, when the body is so far down. They get there last.
    pub fn reaching(down: f32) -> f32 {
        ease_between(0.3, 0.95, down)
    }

    /// Sets `joints` to a body that is `down` on all fours by a share from 0 to 1. Its legs keep the clip's steps.
    pub fn solve(
        &self,
        (fit, source): (&Fit, &MotionPose),
        (footholds, hands): (&[Foothold], [Handhold; 2]),
        (down, detail): (f32, Detail),
        turns: &mut Vec<Quat>,
        joints: &mut Vec<Rigid>,
    ) {
        fit.turns(&source.turns, detail, turns);
        let is_in_leg = |joint| {
            fit.legs.iter().any(|leg| [leg.thigh, leg.shin, leg.foot].contains(&joint) || leg.toe == Some(joint))
        };
        // Arms hang as the clip has them, until they reach for the ground. What has no part of its own goes with its anchor.
        joints.resize(fit.links.len(), Rigid::IDENTITY);
        for link in &fit.links {
            let (joint, own) = (link.joint, turns[link.joint.index()]);
            let pitched = |share: f32| {
                let steadied = Quat::IDENTITY.lerp(own, 1.0 - down * (1.0 - SWAY));
                Quat::from_rotation_x(self.pitch * share * down) * steadied * own.conjugate()
            };
            let change = match link.anchor {
                _ if joint == fit.hips => pitched(PITCHES[0]),
                _ if is_in_leg(joint) || fit.arms.iter().any(|arm| arm.joints[0] == joint) => Quat::IDENTITY,
                _ if fit.neck.last() == Some(&joint) => pitched(PITCHES[2]),
                _ if fit.neck.contains(&joint) => pitched(PITCHES[1]),
                Some(anchor) if anchor == fit.hips => pitched(1.0),
                anchor => anchor.map_or(Quat::IDENTITY, |anchor| joints[anchor.index()].rotation),
            };
            (joints[joint.index()].rotation, turns[joint.index()]) = (change, change * own);
        }
        for (leg, side) in fit.legs.iter().zip([1.0, -1.0]) {
            let splay = Quat::from_rotation_y(side * KNEES * down);
            [leg.thigh, leg.shin].into_iter().for_each(|joint| turns[joint.index()] = splay * turns[joint.index()]);
            let foot = turns[leg.foot.index()];
            let rise = HEELS + 0.6 * libm::asinf((foot * Vec3::Z).y.clamp(-1.0, 1.0));
            let change = foot * Quat::from_rotation_x(rise * down) * foot.conjugate();
            leg.toe.iter().chain([&leg.foot]).for_each(|joint| turns[joint.index()] = change * turns[joint.index()]);
        }
        let upright = fit.pelvis(source.pelvis);
        let low = self.pelvis + (upright - Vec3::Y * 0.98 * self.standing) * SWAY;
        let pelvis = fit.solve_legs(upright.lerp(low, down.midpoint(ease(down))), footholds, turns);
        fit.place_joints(pelvis, detail, turns, joints);
        let reaching = Self::reaching(down);
        for ((arm, hold), side) in fit.arms.iter().zip(hands).zip([1.0, -1.0]) {
            let [forearm, hand] = [arm.joints[1], arm.joints[2]].map(JointId::index);
            let (wrist, flat) =
                (hold.place + Vec3::Y * PALM * self.arm, hold.turn * Quat::from_rotation_y(-side * FRAC_PI_2));
            // The elbow points back and a little out, whatever the clip does with it.
            let pole = Vec3::new(0.3 * side, 0.0, -1.0) * reaching * self.arm;
            let asked = (joints[hand].translation.lerp(wrist, reaching), Some(turns[hand].slerp(flat, reaching)));
            fit.reach_arm(arm, asked, pole, joints, turns);
            // The forearm takes half of the turn that lays the palm down.
            let wrung = turns[forearm].conjugate() * turns[hand];
            let twist = Quat::from_xyzw(wrung.x, 0.0, 0.0, wrung.w + 1e-6).normalize();
            turns[forearm] *= Quat::IDENTITY.lerp(twist, 0.5 * reaching);
        }
        fit.place_joints(pelvis, detail, turns, joints);
    }
}
