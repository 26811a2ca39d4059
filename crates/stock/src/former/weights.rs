//! Which joints move each point. Weights go by position alone, so that every layer of cloth moves with the next.

use glam::{Vec2, Vec3};
use walla_base::math::ease_between;

use super::figure::{Figure, WRIST};
use crate::skeleton::{ARMS, BALL, CHEST, HEAD, HIPS, JOINTS, KNEE_HEIGHT, LEGS, NECK, SPINE, UPPER_ARM};
use crate::spline::mix;

/// A weight for every joint.
pub struct Weights(pub [f32; JOINTS]);

impl Weights {
    fn only(joint: usize) -> Self {
        Self(std::array::from_fn(|other| f32::from(other == joint)))
    }

    /// Hands a share of one joint's weight to another.
    fn pass(&mut self, from: usize, to: usize, share: f32) {
        let moved = self.0[from] * share;
        self.0[from] -= moved;
        self.0[to] += moved;
    }

    fn trunk(point: Vec3) -> Self {
        let mut weights = Self::only(HIPS);
        weights.pass(HIPS, SPINE, ease_between(1.0, 1.16, point.y));
        weights.pass(SPINE, CHEST, ease_between(1.14, 1.32, point.y));
        weights
    }

    pub fn body(figure: &Figure, point: Vec3) -> Self {
        let (side, out) = (usize::from(point.x < 0.0), point.x.abs());
        let ([clavicle, upper, lower, hand], at) = (ARMS[side], figure.on_arm(point));
        let along = at.y;
        // Under the shoulder, a point belongs to the arm as far as it is nearer to that than to the ribs.
        let nearer = ease_between(-0.035, 0.035, figure.trunk(point) - figure.arm(point));
        let arm = ease_between(-0.07, 0.06, along) * mix(1.0, nearer, ease_between(-0.02, 0.07, along));
        let arm = arm * ease_between(0.125, 0.07, Vec2::new(at.x, 0.7 * at.z).length() - 0.1 * along.max(0.0));

        let mut weights = Self::trunk(point);
        // The jaw hangs lower than the nape, so the neck's joints take over along a slope.
        let up = point.y + 0.45 * point.z;
        weights.pass(
            CHEST,
            NECK,
            ease_between(1.44, 1.5, up) * ease_between(0.12, 0.07, out).max(ease_between(1.49, 1.52, point.y)),
        );
        weights.pass(NECK, HEAD, ease_between(1.49, 1.545, up));
        weights.pass(CHEST, clavicle, ease_between(0.04, 0.16, out) * ease_between(1.26, 1.4, point.y));
        weights.legs(point);
        weights.0.iter_mut().for_each(|weight| *weight *= 1.0 - arm);
        weights.0[upper] = arm;
        weights.pass(upper, lower, ease_between(-0.05, 0.05, along - UPPER_ARM));
        weights.pass(lower, hand, ease_between(-0.025, 0.02, along - WRIST));
        weights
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

    /// A skirt follows both thighs, each the more on its own side.
    pub fn skirt(point: Vec3) -> Self {
        let mut weights = Self::trunk(point);
        let (leg, left) = (0.92 * ease_between(1.02, 0.76, point.y), ease_between(-0.11, 0.11, point.x));
        weights.0[LEGS[0][0]] = weights.0[HIPS] * leg * left;
        weights.0[LEGS[1][0]] = weights.0[HIPS] * leg * (1.0 - left);
        weights.0[HIPS] *= 1.0 - leg;
        weights
    }

    /// What is on the head moves with it, but for long hair, which lies on the back.
    pub fn headgear(point: Vec3) -> Self {
        let mut weights = Self::only(HEAD);
        weights.pass(HEAD, CHEST, 0.8 * ease_between(1.54, 1.4, point.y + point.z.max(0.0)));
        weights
    }
}
