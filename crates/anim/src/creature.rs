//! Poses an animal: its trunk leans and bends as a whole, and then each leg reaches for its foothold.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::math::{ease_between, soft_positive};

use crate::limb::LaidHoof;
use crate::{Detail, Fit, Foothold, JointId, Limb, MotionPose, Rigid, Tack};

/// The share of the trunk's pitch and bank that the neck takes back, to keep the head nearer to level.
const LEVELLING: f32 = 0.55;
/// The share of its stretch that a leg uses before the body is lowered for it: in good time, and at the last moment.
const EFFORT: (f32, f32) = (0.45, 0.9);
/// At the last moment it comes down by no more than this share of a leg. A hoof that slips shows less than a jolt.
const MOST_DROP: f32 = 0.025;

/// How a body is carried, beyond what its clips say. Radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lean {
    /// Nose up.
    pub pitch: f32,
    /// To its left.
    pub bank: f32,
    /// How much further left its shoulders point than its hips.
    pub curve: f32,
    /// How much further up.
    pub arch: f32,
}

/// What the fit of a body that is no person has, beside the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Creature {
    /// Beside the fit's legs: in pairs from front to back, left before right. None, if it does not walk.
    pub limbs: Vec<Limb>,
    /// For each joint, where it is along the body: -0.5 at the hind legs, 0.5 at the fore legs, and 1 at the head.
    pub stations: Vec<f32>,
    /// From the hind legs to the fore legs.
    pub span: f32,
    /// The trunk's joints, from back to front.
    pub spine: Vec<JointId>,
    /// The tail's joints.
    pub tail: Vec<JointId>,
    /// Where it is ridden. The fit of one take to another has none.
    pub tack: Option<Tack>,
}

impl Creature {
    /// Sets `joints` to the trunk with its lean, and to the legs as the clip has them.
    fn pose_trunk(&self, fit: &Fit, source: &MotionPose, lean: Lean, turns: &mut Vec<Quat>, joints: &mut Vec<Rigid>) {
        fit.turns(&source.turns, Detail::Full, turns);
        let mut pelvis = fit.pelvis(source.pelvis);
        if lean != Lean::default() {
            let about = |axis: Vec3, angle: f32| Quat::from_vec4((axis * angle).extend(2.0 - angle * angle / 6.0));
            for (turn, &station) in turns.iter_mut().zip(&self.stations) {
                let kept = 1.0 - LEVELLING * ease_between(0.5, 1.0, station);
                let pitch = (lean.pitch + lean.arch * station.clamp(-0.5, 0.5)) * kept;
                let tilt = about(Vec3::NEG_X, pitch) * about(Vec3::NEG_Z, lean.bank * kept);
                *turn = (about(Vec3::Y, lean.curve * station) * tilt).normalize() * *turn;
            }
            // It banks about its line on the ground. A bend begins at the hips, and would carry both ends aside.
            pelvis = Quat::from_rotation_z(-lean.bank) * pelvis;
            let bow = self.span * (0.125 + 0.5 * self.stations[fit.hips.index()].powi(2));
            pelvis -= Vec3::new(lean.curve * (bow - 0.125 * self.span), lean.arch * bow, 0.0);
        }
        fit.place_joints(pelvis, Detail::Full, turns, joints);
    }

    pub(crate) fn solve(
        &self,
        fit: &Fit,
        (source, lean): (&MotionPose, Lean),
        footholds: &[Foothold],
        turns: &mut Vec<Quat>,
        joints: &mut Vec<Rigid>,
    ) {
        self.pose_trunk(fit, source, lean, turns, joints);
        let mut hooves = [LaidHoof::default(); Fit::MOST_LEGS];
        let mut drop = 0.0f32;
        for (at, (limb, hold)) in self.limbs.iter().zip(footholds).enumerate() {
            hooves[at] = lay(fit, source, at, hold);
            if hold.hold > 0.0 {
                let short = limb.shortfall(&hooves[at], EFFORT.1, joints, turns);
                let (length, short) = (fit.legs[at].length(), soft_positive(short, 0.007 * fit.legs[at].length()));
                drop = drop.max(short / (1.0 + short / (MOST_DROP * length)) * hold.hold);
            }
        }
        joints.iter_mut().for_each(|joint| joint.translation.y -= drop);
        self.limbs.iter().zip(&hooves).for_each(|(limb, hoof)| limb.reach(hoof, joints, turns));
    }

    pub(crate) fn drop_needed(&self, fit: &Fit, source: &MotionPose, leg: usize, hold: &Foothold) -> f32 {
        let (mut turns, mut joints) = (Vec::new(), Vec::new());
        self.pose_trunk(fit, source, Lean::default(), &mut turns, &mut joints);
        self.limbs[leg].shortfall(&lay(fit, source, leg, hold), EFFORT.0, &joints, &turns)
    }
}

fn lay(fit: &Fit, source: &MotionPose, leg: usize, hold: &Foothold) -> LaidHoof {
    let own = &fit.legs[leg];
    let lift = (hold.clearance - source.feet[leg].clearance * fit.scale) / own.length();
    LaidHoof::new(&own.sole, fit.own_turn(&source.turns, own.foot), hold, lift)
}
