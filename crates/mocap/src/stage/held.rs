//! Keeps what the actor did not have out of the ground: a short knight's sword would plough it, and so would long shoes.

use glam::{Quat, Vec3};
use walla_anim::Foothold;
use walla_base::series::{envelope, smooth};

use super::performance::Stance;
use super::scene::Actor;
use super::skin::{HANDS, SHINS};

/// A wrist tips what it holds by at most so many radians, in so many steps.
const MOST_TIP: (f32, usize) = (0.8, 8);
const SIGMA_SECONDS: f32 = 0.12;
/// What is held stays this far over the lower foot's ground. Metres, for the standard body.
const CLEARANCE: f32 = 0.03;

impl Actor<'_> {
    /// The lowest point that a hand holds, from its wrist and once that has turned, and how deep that lies.
    fn depth(&self, side: usize, stance: &Stance, turn: Quat) -> Option<(Vec3, f32)> {
        let (hand, soles) = (
            &self.player.skin.0[HANDS[side]],
            self.fit.legs.iter().map(|leg| stance.at(leg.foot).y - leg.sole.ankle_height),
        );
        let arms = hand
            .held
            .iter()
            .map(|&(joint, own)| turn * (stance.joints[joint.index()].point(own) - stance.at(hand.joint)));
        let lowest = arms.min_by(|a, b| a.y.total_cmp(&b.y))?;
        Some((lowest, soles.fold(f32::MAX, f32::min) + CLEARANCE * self.fit.scale - stance.at(hand.joint).y - lowest.y))
    }

    /// Bends toes up until they clear the ground under their feet. The stance has been placed, and is again.
    pub(super) fn lift_toes(&self, stance: &mut Stance, holds: &[Foothold; 2]) {
        for ((leg, shin), hold) in self.fit.legs.iter().zip(SHINS).zip(holds) {
            let Some(toe) = leg.toe else { continue };
            let across = stance.turns[toe.index()] * Vec3::X;
            let needed = |own: &(_, Vec3)| {
                let arm = stance.joints[toe.index()].point(own.1) - stance.at(toe);
                let (depth, rise) = ((hold.place - stance.at(toe) - arm).dot(hold.normal), arm.cross(across));
                // Only what is well ahead of the joint rises as it bends.
                let lever = rise.dot(hold.normal);
                if lever > 0.3 * leg.sole.ball.z { libm::atanf(depth / lever) } else { 0.0 }
            };
            let bend = self.player.skin.0[shin].held.iter().filter(|own| own.0 == toe).map(needed).fold(0.0, f32::max);
            stance.turns[toe.index()] = Quat::from_axis_angle(across, -bend) * stance.turns[toe.index()];
        }
        stance.place(&self.fit);
    }

    /// Tips each wrist that has to be.
    pub(super) fn tip_wrists(&mut self) {
        let sigma = SIGMA_SECONDS / self.performance.step;
        for side in self.sides().filter(|&side| !self.player.skin.0[HANDS[side]].held.is_empty()) {
            let tip = |stance: &Stance| {
                let step = |turn: Quat, _| {
                    let Some((arm, depth)) = self.depth(side, stance, turn).filter(|own| own.1 > 0.0) else {
                        return turn;
                    };
                    let by = arm.cross(Vec3::Y) * 2.0 * depth / arm.length_squared().max(1e-6);
                    Quat::from_scaled_axis(by.clamp_length_max(MOST_TIP.0 / MOST_TIP.1 as f32)) * turn
                };
                (0..MOST_TIP.1).fold(Quat::IDENTITY, step).to_scaled_axis()
            };
            let (tips, hand) =
                (smooth(&self.stances.iter().map(tip).collect::<Vec<_>>(), sigma), self.fit.arms[side].joints[2]);
            let moved: Vec<_> = self
                .player
                .skeleton
                .ids()
                .filter(|&joint| self.player.skeleton.lineage(joint).any(|above| above == hand))
                .collect();
            for (stance, tip) in self.stances.iter_mut().zip(tips) {
                moved.iter().for_each(|joint| {
                    stance.turns[joint.index()] = Quat::from_scaled_axis(tip) * stance.turns[joint.index()]
                });
                stance.place(&self.placing);
            }
        }
    }

    /// How far a hand has to rise on each sample, beyond some way that it is already moved.
    pub(super) fn hoisting(&self, side: usize, moved: &[Vec3]) -> Vec<f32> {
        let depth = |(stance, moved): (&Stance, &Vec3)| {
            self.depth(side, stance, Quat::IDENTITY).map_or(0.0, |own| (own.1 - moved.y).max(0.0))
        };
        envelope(&self.stances.iter().zip(moved).map(depth).collect::<Vec<_>>(), SIGMA_SECONDS / self.performance.step)
    }
}
