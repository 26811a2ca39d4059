//! Rolls a foot over its heel and ball, and bends the leg to reach it, in closed form.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::math::{ease, ease_between, plan, raised, soft_positive, twist_about_y, wrap_angle};

use crate::{Foot, JointId};

/// The pivot passes from heel to ball over this much pitch, as a sine, either side of flat.
const PIVOT_BLEND: f32 = 0.05;
/// A planted foot that is pitched less than this is drawn toward flat, so that capture noise cannot rock it.
const FLAT_PITCH: f32 = 0.12;
/// At this pitch a planted foot stands on a point, and is free to swivel on it.
const SWIVEL_PITCH: f32 = 0.6;
/// Toes bend up no further than this. Radians.
const TOE_BEND: f32 = 1.0;
/// A trailing heel is raised at most this much to spare the pelvis a drop. Radians.
const HEEL_RAISE: f32 = 0.55;
/// The share of its length beyond which a planted leg pulls the pelvis down. Straighter than this, the knee pops.
const PLANTED_REACH: f32 = 0.9975;
/// A leg that pushes off keeps this share of its length in hand. Straight, its knee would snap forward as it lifts.
const PUSH_OFF_BEND: f32 = 0.035;
/// A trailing foot pulls the pelvis down by no more than this share of the leg. It leaves the ground early instead,
/// which shows far less than the pelvis springing up as it lets go.
const TRAILING_PULL: f32 = 0.015;
/// The share of its length that no leg passes.
const FULL_REACH: f32 = 0.999;

/// The underside of a foot, measured from its ankle in the reference pose, where it is flat and points along +Z.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sole {
    /// The ankle's height.
    pub ankle_height: f32,
    /// What the foot rolls over with its toes up.
    pub heel: Vec3,
    /// What it rolls over with its heel up: the toe joint, or the tip of a foot that has none.
    pub ball: Vec3,
}

impl Sole {
    /// The ankle of a foot that is turned by `turn`, from its place on a footprint that points along `footprint`.
    #[inline]
    pub fn ankle(&self, turn: Quat, footprint: Quat) -> Vec3 {
        let pivot = self.ball.lerp(self.heel, ease_between(-PIVOT_BLEND, PIVOT_BLEND, (turn * Vec3::Z).y));
        footprint * pivot - turn * pivot + Vec3::Y * self.ankle_height
    }

    /// The foot whose ankle is at a point over the ground y = 0.
    pub fn foot(&self, ankle: Vec3, turn: Quat) -> Foot {
        let heading = twist_about_y(turn);
        let place = ankle - self.ankle(turn, Quat::from_rotation_y(heading));
        Foot { place: plan(place), clearance: place.y, heading }
    }
}

/// What is asked of a foot, in the agent's space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Foothold {
    /// The foot's place, on the ground.
    pub place: Vec3,
    /// How far over the ground it is.
    pub clearance: f32,
    /// The ground's normal.
    pub normal: Vec3,
    /// The heading of the nearest footprint in time.
    pub heading: f32,
    /// 1 while the foot is planted, easing to 0 in the air.
    pub hold: f32,
}

impl Foothold {
    /// A foot that nothing holds, over level ground.
    pub fn free(foot: Foot) -> Self {
        let Foot { place, clearance, heading } = foot;
        Self { place: raised(place, 0.0), clearance, normal: Vec3::Y, heading, hold: 0.0 }
    }
}

/// A leg of a body. In the reference pose it hangs straight down, and its knee bends about +X.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leg {
    /// The joint at the hip.
    pub thigh: JointId,
    /// The joint at the knee.
    pub shin: JointId,
    /// The joint at the ankle.
    pub foot: JointId,
    /// The joint at the ball of the foot.
    pub toe: Option<JointId>,
    /// The hip joint, from the point between the hips, in the reference pose.
    pub socket: Vec3,
    /// From hip to knee.
    pub upper: f32,
    /// From knee to ankle.
    pub lower: f32,
    /// The foot's shape.
    pub sole: Sole,
}

/// A foot that has been laid on its foothold.
#[derive(Clone, Copy, Default)]
pub(crate) struct LaidFoot {
    ankle: Vec3,
    turn: Quat,
    /// The pitch that brings the toes level with the ground.
    toe_bend: f32,
    /// How much the ground has a say in the toes.
    grounded: f32,
    /// How far the footprint has turned the foot from the clip's heading.
    swivel: f32,
    /// How far behind its hip it is, from 0 to 1.
    trailing: f32,
}

impl Leg {
    /// From hip to ankle, when straight.
    #[inline]
    pub fn length(&self) -> f32 {
        self.upper + self.lower
    }

    /// Places the foot, which the clip turns by `turn`, for a hip joint at `hip`.
    pub(crate) fn lay_foot(&self, turn: Quat, hold: &Foothold, hip: Vec3) -> LaidFoot {
        let own_heading = twist_about_y(turn);
        let tilt = Quat::from_rotation_y(-own_heading) * turn;
        let ahead = tilt * Vec3::Z;
        let pitch = libm::atan2f(-ahead.y, ahead.z);
        let held_pitch = pitch * (1.0 - hold.hold * (1.0 - ease(pitch.abs() / FLAT_PITCH)));
        let on_point = ease(pitch.abs() / SWIVEL_PITCH);
        let tilt = tilt.lerp(Quat::from_rotation_x(held_pitch), hold.hold);

        let to_footprint = wrap_angle(hold.heading - own_heading) * hold.hold;
        let swivel = to_footprint * (1.0 - on_point);
        let footprint = Quat::from_rotation_y(own_heading + to_footprint);
        let slope = Quat::from_rotation_arc(Vec3::Y, hold.normal);
        let ankle_for = |turn: Quat| hold.place + Vec3::Y * hold.clearance + slope * self.sole.ankle(turn, footprint);
        let turn = Quat::from_rotation_y(own_heading + swivel) * tilt;

        // A trailing leg that cannot reach rises onto its ball, as a person's does.
        let (length, to_hip) = (self.length(), hip - ankle_for(turn));
        let trailing = ease(to_hip.dot(footprint * Vec3::Z) / (0.25 * length));
        let short = soft_positive(to_hip.length() - (PLANTED_REACH - PUSH_OFF_BEND * on_point) * length, 0.01 * length);
        let raise = (short / self.sole.ball.length().max(0.05 * length)).min(HEEL_RAISE) * trailing * hold.hold;
        let turn = turn * Quat::from_rotation_x(raise);
        LaidFoot {
            ankle: ankle_for(turn),
            turn: slope * turn,
            toe_bend: soft_positive(held_pitch + raise - 0.02, 0.02).min(TOE_BEND),
            grounded: 1.0 - ease(hold.clearance / (0.12 * length)),
            swivel,
            trailing: trailing.max(ease(to_hip.z / (0.25 * length))),
        }
    }

    /// How far the hip joint is over the highest from which the leg reaches its foot.
    pub(crate) fn shortfall(&self, foot: &LaidFoot, hip: Vec3) -> f32 {
        let (reach, to_hip) = (PLANTED_REACH * self.length(), hip - foot.ankle);
        // A foot that is too far out is dragged instead: no crouch would reach it.
        let highest = (reach * reach - plan(to_hip).length_squared()).max(0.5 * reach * reach).sqrt();
        (to_hip.y - highest).min(0.3 * self.length())
    }

    /// How far the hip joint comes down for that, easing in before the leg is straight.
    pub(crate) fn drop_needed(&self, foot: &LaidFoot, hip: Vec3) -> f32 {
        let drop = soft_positive(self.shortfall(foot, hip), 0.007 * self.length());
        drop / (1.0 + drop * foot.trailing / (TRAILING_PULL * self.length()))
    }

    /// Turns thigh, shin, foot and toe to put the ankle in its place. The knee points where the clip had it.
    pub(crate) fn reach(&self, foot: &LaidFoot, hip: Vec3, turns: &mut [Quat]) {
        let (length, to_ankle) = (self.length(), foot.ankle - hip);
        let (down, asked) = (to_ankle.normalize_or(Vec3::NEG_Y), to_ankle.length());
        let least = (self.upper - self.lower).abs() + 0.05 * length;
        let distance = (asked - soft_positive(asked - FULL_REACH * length, 0.002 * length)).max(least);
        let along = (self.upper * self.upper - self.lower * self.lower + distance * distance) / (2.0 * distance);
        let out = (self.upper * self.upper - along * along).max(0.0).sqrt();

        let swivel = Quat::from_rotation_y(0.5 * foot.swivel);
        let (thigh, shin) = (swivel * turns[self.thigh.index()], swivel * turns[self.shin.index()]);
        let knee = down * along + down.cross(thigh * Vec3::X).normalize_or(thigh * Vec3::Z) * out;
        let aimed = |turn: Quat, bone: Vec3| Quat::from_rotation_arc(turn * Vec3::NEG_Y, bone.normalize()) * turn;
        turns[self.thigh.index()] = aimed(thigh, knee);
        turns[self.shin.index()] = aimed(shin, down * distance - knee);
        if let Some(toe) = self.toe {
            let own = turns[self.foot.index()].conjugate() * turns[toe.index()];
            turns[toe.index()] = foot.turn * own.lerp(Quat::from_rotation_x(-foot.toe_bend), foot.grounded);
        }
        turns[self.foot.index()] = foot.turn;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leg() -> Leg {
        let sole = Sole { ankle_height: 0.08, heel: Vec3::new(0.0, -0.08, -0.06), ball: Vec3::new(0.0, -0.06, 0.13) };
        let (thigh, shin, foot) = (JointId(0), JointId(1), JointId(2));
        Leg { thigh, shin, foot, toe: None, socket: Vec3::ZERO, upper: 0.44, lower: 0.41, sole }
    }

    #[test]
    fn a_planted_foot_rolls_without_sliding_and_the_leg_reaches_it() {
        let (leg, hip) = (leg(), Vec3::new(0.05, 0.85, 0.1));
        let hold =
            Foothold { place: Vec3::new(0.1, 0.0, 0.2), clearance: 0.0, normal: Vec3::Y, heading: 0.0, hold: 1.0 };
        for (pitch, pivot) in [(-0.4, leg.sole.heel), (0.0, leg.sole.heel), (0.3, leg.sole.ball), (0.9, leg.sole.ball)]
        {
            let turn = Quat::from_rotation_y(0.2) * Quat::from_rotation_x(pitch);
            let mut turns = [Quat::IDENTITY, Quat::IDENTITY, turn];
            leg.reach(&leg.lay_foot(turn, &hold, hip), hip, &mut turns);
            let knee = hip + turns[0] * Vec3::NEG_Y * leg.upper;
            let touching = knee + turns[1] * Vec3::NEG_Y * leg.lower + turns[2] * pivot;
            assert!(touching.abs_diff_eq(hold.place + pivot + Vec3::Y * 0.08, 1e-4), "{pitch}: {touching}");
            assert!(knee.z > 0.2, "the knee bends forward");
        }
    }
}
