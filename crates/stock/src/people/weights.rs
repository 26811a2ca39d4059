//! Which joints move each point. Weights go by position alone, so that every layer of cloth moves with the next.

use std::ops::Range;

use glam::{Vec2, Vec3};
use walla_anim::JointId;
use walla_base::math::ease_between;
use walla_rig::Skin;

use super::figure::{FIGURE, WRIST};
use super::hand::{self, DIGITS};
use crate::sculpt::field::chain;
use crate::skeleton::{ARMS, BALL, CHEST, HEAD, HIPS, JOINTS, KNEE_HEIGHT, LEGS, NECK, SPINE, UPPER_ARM};
use crate::spline::mix;

const INFLUENCES: usize = 4;
/// The fingers' joints follow the others: by side, by digit, and from the knuckle out.
const FINGERS: Range<usize> = JOINTS..JOINTS + 30;

/// A weight for every joint.
#[derive(Clone)]
pub struct Weights([f32; FINGERS.end]);

impl Weights {
    pub fn only(joint: usize) -> Self {
        Self(std::array::from_fn(|other| f32::from(other == joint)))
    }

    /// Hands a share of one joint's weight to another.
    fn pass(&mut self, from: usize, to: usize, share: f32) {
        let moved = self.0[from] * share;
        self.0[from] -= moved;
        self.0[to] += moved;
    }

    pub fn toward(&self, other: &Self, share: f32) -> Self {
        Self(std::array::from_fn(|joint| mix(self.0[joint], other.0[joint], share)))
    }

    /// How far the point belongs to an arm, to a leg and to the head.
    pub fn limbs(&self) -> [f32; 3] {
        let sum = |joints: &[usize]| joints.iter().map(|&joint| self.0[joint]).sum::<f32>();
        let arms = sum(&ARMS[0][1..]) + sum(&ARMS[1][1..]) + self.0[FINGERS].iter().sum::<f32>();
        [arms, sum(LEGS.as_flattened()), self.0[HEAD]]
    }

    /// As if the figure had no limbs.
    pub fn trunk(point: Vec3) -> Self {
        let mut weights = Self::only(HIPS);
        weights.pass(HIPS, SPINE, ease_between(1.0, 1.16, point.y));
        weights.pass(SPINE, CHEST, ease_between(1.14, 1.32, point.y));
        // The jaw hangs lower than the nape, so the neck's joints take over along a slope.
        let (up, out) = (point.y + 0.45 * point.z, point.x.abs());
        let central = ease_between(0.12, 0.06, out).max(ease_between(1.49, 1.53, point.y));
        weights.pass(CHEST, NECK, ease_between(1.44, 1.51, up) * central);
        weights.pass(NECK, HEAD, ease_between(1.495, 1.56, up));
        let clavicle = ARMS[usize::from(point.x < 0.0)][0];
        weights.pass(CHEST, clavicle, ease_between(0.04, 0.16, out) * ease_between(1.26, 1.4, point.y));
        weights
    }

    pub fn body(point: Vec3) -> Self {
        let (side, at) = (usize::from(point.x < 0.0), FIGURE.on_arm(point));
        let ([_, upper, lower, hand], along) = (ARMS[side], at.y);
        // Under the shoulder, a point belongs to the arm as far as it is nearer to that than to the ribs.
        let nearer = ease_between(-0.035, 0.035, FIGURE.torso(point) - FIGURE.arm(point));
        let arm = ease_between(-0.07, 0.06, along) * mix(1.0, nearer, ease_between(-0.02, 0.07, along));
        let arm = arm * ease_between(0.125, 0.07, Vec2::new(at.x, 0.7 * at.z).length() - 0.1 * along.max(0.0));

        let mut weights = Self::trunk(point);
        weights.legs(point);
        weights.0.iter_mut().for_each(|weight| *weight *= 1.0 - arm);
        weights.0[upper] = arm;
        weights.pass(upper, lower, ease_between(-0.05, 0.05, along - UPPER_ARM));
        weights.pass(lower, hand, ease_between(-0.025, 0.02, along - WRIST));
        if weights.0[hand] > 0.0 {
            weights.fingers(side, hand::local(point));
        }
        weights
    }

    fn fingers(&mut self, side: usize, at: Vec3) {
        let distances = DIGITS.map(|digit| chain(at, &digit));
        let least = distances.into_iter().fold(1.0, f32::min);
        // Neighbours share the web between them, and nothing beyond it.
        let nearness =
            distances.map(|each| ease_between(mix(0.012, 0.002, ease_between(0.095, 0.12, at.y)), 0.0, each - least));
        let (hand, whole) = (ARMS[side][3], self.0[ARMS[side][3]] / nearness.iter().sum::<f32>());
        for (index, digit) in DIGITS.iter().enumerate() {
            let past = |joint: usize| (at - digit[joint].0).dot((digit[joint + 1].0 - digit[joint].0).normalize());
            let (first, soft) = (FINGERS.start + 15 * side + 3 * index, if index == 0 { 0.024 } else { 0.013 });
            self.0[first] =
                whole * nearness[index] * ease_between(-soft, soft, past(0)) * ease_between(0.02, 0.004, least);
            self.0[hand] -= self.0[first];
            self.pass(first, first + 1, ease_between(-0.008, 0.008, past(1)));
            self.pass(first + 1, first + 2, ease_between(-0.007, 0.007, past(2)));
        }
    }

    fn legs(&mut self, point: Vec3) {
        // The groin's crease rises toward the hip, and the seat stays with the pelvis lower than the lap does.
        let crease = 0.865 + 0.45 * point.x.abs().min(0.16) + 0.12 * point.z;
        let leg = ease_between(crease + 0.085, crease - 0.095, point.y);
        let seam = mix(0.002, 0.045, ease_between(0.74, 0.86, point.y));
        let left = ease_between(-seam, seam, point.x);
        for ([thigh, shin, foot, toes, _], share) in LEGS.into_iter().zip([left, 1.0 - left]) {
            self.0[thigh] = self.0[HIPS] * leg * share;
            self.pass(thigh, shin, ease_between(0.06, -0.06, point.y - KNEE_HEIGHT));
            self.pass(shin, foot, ease_between(0.135, 0.065, point.y - 0.25 * point.z.max(0.0)));
            self.pass(foot, toes, ease_between(-0.022, 0.022, point.z - BALL.z));
        }
        self.0[HIPS] *= 1.0 - leg;
    }

    /// A skirt follows both thighs, each the more on its own side, and falls over the knees of someone who sits.
    pub fn skirt(point: Vec3) -> Self {
        let mut weights = Self::trunk(point);
        let (leg, left) = (ease_between(1.02, 0.78, point.y), ease_between(-0.1, 0.1, point.x));
        weights.0[LEGS[0][0]] = weights.0[HIPS] * leg * left;
        weights.0[LEGS[1][0]] = weights.0[HIPS] * leg * (1.0 - left);
        weights.0[HIPS] *= 1.0 - leg;
        for [thigh, shin, ..] in LEGS {
            weights.pass(thigh, shin, ease_between(0.09, -0.07, point.y - KNEE_HEIGHT));
        }
        weights
    }

    /// What is on the head moves with it, but for long hair, which lies on the back.
    pub fn headgear(point: Vec3) -> Self {
        let mut weights = Self::only(HEAD);
        weights.pass(HEAD, CHEST, 0.85 * ease_between(1.57, 1.42, point.y + point.z.max(0.0)));
        weights
    }

    /// The joints that count most, with weights that sum to 1. Slight weights are dropped, as they only cost time.
    fn strongest(&self) -> [(JointId, f32); INFLUENCES] {
        let mut best = [(JointId(0), 0.0); INFLUENCES];
        for (joint, weight) in self.0.iter().enumerate().map(|(joint, weight)| (JointId(joint as u16), weight - 0.004))
        {
            if let Some(place) = best.iter().position(|held| held.1 < weight) {
                best[place..].rotate_right(1);
                best[place] = (joint, weight);
            }
        }
        let whole: f32 = best.iter().map(|each| each.1).sum();
        best.map(|(joint, weight)| (joint, weight / whole))
    }

    pub fn skin<'a>(vertices: impl Iterator<Item = &'a Self>) -> Skin {
        let (joints, weights) = vertices.flat_map(Self::strongest).unzip();
        Skin { influences: INFLUENCES, joints, weights }
    }
}
