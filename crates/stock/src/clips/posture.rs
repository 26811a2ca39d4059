//! Whole postures, and the way from one to the next: for what is acted pose to pose, and not walked.

use glam::{Quat, Vec3, vec3};
use walla_base::math::ease_between;

use super::acting::ArmPose;
use super::feet::{FootPose, rolled_ankle};
use super::limbs::{Pose, aimed, angles, swing_arm, two_bones};
use crate::skeleton::arm_from_hanging;
use crate::skeleton::{ARMS, CHEST, FOREARM, Frame, HEAD, HIPS, JOINTS, LEGS, NECK, SIDES, SPINE, UPPER_ARM};
use crate::spline::through;

/// How far ahead of the pelvis the feet of someone who stands are. Metres.
pub const STANDING_FEET: f32 = -0.022;
/// How far the toes turn out. Radians.
const TOE_OUT: f32 = 0.16;
/// Toes bend no further than this. Radians.
const TOE_BEND: f32 = 1.2;
/// The head follows the trunk by this long. Seconds.
const HEAD_LAG: f32 = 0.05;

/// A clip that is acted.
pub struct Act {
    pub name: &'static str,
    /// In film frames.
    pub frames: usize,
    /// The posture at a time in seconds, which may be just outside the clip.
    pub posture: Box<dyn Fn(f32) -> Posture + Send + Sync>,
}

/// Where a hand goes. Sides are alike: +X is outward.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub wrist: Vec3,
    /// The ways that the elbow, the fingers and the palm point.
    pub elbow: Vec3,
    pub fingers: Vec3,
    pub palm: Vec3,
}

/// An arm and a leg. +X is outward.
#[derive(Clone, Copy, Default)]
pub struct Side {
    /// Under the ankle of the flat foot.
    pub foot: Vec3,
    /// Degrees by which the heel is raised.
    pub heel: f32,
    /// Degrees by which the knee is turned out.
    pub knee: f32,
    pub arm: ArmPose,
    /// What the hand does in place of following the arm's angles, and how fully.
    pub reach: Reach,
    pub reaching: f32,
}

/// The whole body. Angles are degrees in the clip's space: a turn to the left, a bow, and a roll that lifts the left.
#[derive(Clone, Copy)]
pub struct Posture {
    /// The point between the hip joints.
    pub pelvis: Vec3,
    pub hips: Vec3,
    pub chest: Vec3,
    pub head: Vec3,
    /// Left, then right.
    pub sides: [Side; 2],
}

/// An arm's four main angles, with its palm inward.
pub fn arm(forward: f32, out: f32, twist: f32, elbow: f32) -> ArmPose {
    ArmPose { forward, out, twist, elbow, palm: -8.0, wrist: 0.0 }
}

impl Posture {
    /// As the idles begin and end.
    pub fn standing() -> Self {
        let side = Side { foot: vec3(0.105, 0.0, STANDING_FEET), arm: arm(-1.0, 8.0, -10.0, 13.0), ..Side::default() };
        Self { pelvis: Vec3::Y * 0.934, hips: Vec3::ZERO, chest: Vec3::ZERO, head: Vec3::ZERO, sides: [side; 2] }
    }

    /// With the pelvis at a height and a distance ahead, and the hips, the chest and the head bowed.
    pub fn body(self, (y, z): (f32, f32), bows: [f32; 3]) -> Self {
        let [hips, chest, head] = bows.map(|bow| Vec3::Y * bow);
        Self { pelvis: vec3(0.0, y, z), hips, chest, head, ..self }
    }

    /// With the head turned to the left and bowed further. The chest goes a little with it.
    pub fn looking(self, turn: f32, bow: f32) -> Self {
        let look = vec3(turn, bow, 0.0);
        Self { head: self.head + look, chest: self.chest + look * 0.2, ..self }
    }

    /// With the pelvis shifted to the left, and the trunk twisted and rolled.
    pub fn swayed(self, shift: f32, twist: f32, roll: f32) -> Self {
        let turn = vec3(twist, 0.0, roll);
        let (pelvis, hips) = (self.pelvis + Vec3::X * shift, self.hips + turn * 0.3);
        Self { pelvis, hips, chest: self.chest + turn, head: self.head + turn * 0.6, ..self }
    }

    pub fn side(mut self, side: usize, change: impl Fn(&mut Side)) -> Self {
        change(&mut self.sides[side]);
        self
    }

    pub fn both(self, change: impl Fn(&mut Side)) -> Self {
        self.side(0, &change).side(1, &change)
    }

    pub fn arm(self, side: usize, arm: ArmPose) -> Self {
        self.side(side, |side| (side.arm, side.reaching) = (arm, 0.0))
    }

    pub fn arms(self, arm: ArmPose) -> Self {
        self.arm(0, arm).arm(1, arm)
    }

    pub fn hand(self, side: usize, reach: Reach) -> Self {
        self.side(side, |side| (side.reach, side.reaching) = (reach, 1.0))
    }

    pub fn hands(self, reach: Reach) -> Self {
        self.hand(0, reach).hand(1, reach)
    }

    /// With a hand that the chest carries: `reach` is as it would be on someone who stands straight.
    pub fn held(self, side: usize, reach: Reach) -> Self {
        let (frame, turns, flip) = (Frame::performer(), self.trunk(), vec3(SIDES[side], 1.0, 1.0));
        let turned = |way: Vec3| turns[CHEST] * (way * flip) * flip;
        let wrist = frame.place(CHEST, self.pelvis, &turns) * flip + turned(reach.wrist - frame.0[CHEST]);
        let [elbow, fingers, palm] = [reach.elbow, reach.fingers, reach.palm].map(turned);
        self.hand(side, Reach { wrist, elbow, fingers, palm })
    }

    /// With a foot at a height and a distance ahead, and its heel raised.
    pub fn foot(self, side: usize, (y, z): (f32, f32), heel: f32) -> Self {
        self.side(side, |side| (side.foot.y, side.foot.z, side.heel) = (y, z, heel))
    }

    pub fn feet(self, place: (f32, f32), heel: f32) -> Self {
        self.foot(0, place, heel).foot(1, place, heel)
    }

    /// The posture at a time on the way through some (seconds, posture) keys. Nothing overshoots, so a foot or a hand
    /// that two keys have in one place stays there.
    pub fn between(keys: &[(f32, Self)], time: f32) -> Self {
        let number = |time: f32, of: &dyn Fn(&Self) -> Option<f32>| {
            through(&keys.iter().filter_map(|(at, key)| Some((*at, of(key)?))).collect::<Vec<_>>(), time)
        };
        let vector = |time: f32, of: &dyn Fn(&Self) -> Option<Vec3>| {
            Vec3::from([0, 1, 2].map(|axis| number(time, &|key| Some(of(key)?[axis]))))
        };
        let side = |side: usize| {
            let own = |of: fn(&Side) -> f32| number(time, &|key| Some(of(&key.sides[side])));
            let reach = |of: fn(&Reach) -> Vec3| {
                vector(time, &|key| (key.sides[side].reaching > 0.0).then(|| of(&key.sides[side].reach)))
            };
            Side {
                foot: vector(time, &|key| Some(key.sides[side].foot)),
                heel: own(|it| it.heel),
                knee: own(|it| it.knee),
                arm: ArmPose {
                    forward: own(|it| it.arm.forward),
                    out: own(|it| it.arm.out),
                    twist: own(|it| it.arm.twist),
                    elbow: own(|it| it.arm.elbow),
                    palm: own(|it| it.arm.palm),
                    wrist: own(|it| it.arm.wrist),
                },
                reach: Reach {
                    wrist: reach(|it| it.wrist),
                    elbow: reach(|it| it.elbow),
                    fingers: reach(|it| it.fingers),
                    palm: reach(|it| it.palm),
                },
                reaching: own(|it| it.reaching),
            }
        };
        Self {
            pelvis: vector(time, &|key| Some(key.pelvis)),
            hips: vector(time, &|key| Some(key.hips)),
            chest: vector(time, &|key| Some(key.chest)),
            head: vector(time - HEAD_LAG, &|key| Some(key.head)),
            sides: [side(0), side(1)],
        }
    }

    fn trunk(&self) -> [Quat; JOINTS] {
        let turn = |degrees: Vec3| angles(degrees.x.to_radians(), degrees.y.to_radians(), degrees.z.to_radians());
        let mut turns = [turn(self.hips); JOINTS];
        (turns[CHEST], turns[HEAD]) = (turn(self.chest), turn(self.head));
        turns[SPINE] = turns[HIPS].lerp(turns[CHEST], 0.55);
        turns[NECK] = turns[CHEST].lerp(turns[HEAD], 0.45);
        turns
    }

    pub fn pose(&self, frame: &Frame) -> Pose {
        let mut turns = self.trunk();
        for (at, side) in self.sides.iter().enumerate() {
            swing_arm(at, side.arm, &mut turns);
            if side.reaching > 0.0 {
                side.reach_from(at, frame.place(ARMS[at][1], self.pelvis, &turns), &mut turns);
            }
            let (heading, pitch) = (SIDES[at] * TOE_OUT, side.heel.to_radians());
            let ankle = rolled_ankle(side.foot * vec3(SIDES[at], 1.0, 1.0), heading, pitch);
            let toes = pitch.clamp(0.0, TOE_BEND) * ease_between(0.1, 0.0, side.foot.y);
            let foot = FootPose { ankle, heading, pitch, toes, swing: None };
            let hip = frame.place(LEGS[at][0], self.pelvis, &turns);
            frame.bend_leg(at, hip, (foot, side.knee.to_radians()), &mut turns);
        }
        Pose::new(frame, self.pelvis, &turns, self.sides.map(|side| side.foot.y < 0.02))
    }
}

impl Side {
    /// Takes an arm from the turns that its angles gave toward those that reach, each joint about its parent.
    fn reach_from(&self, side: usize, shoulder: Vec3, turns: &mut [Quat; JOINTS]) {
        let (sign, Reach { wrist, elbow, fingers, palm }) = (SIDES[side], self.reach);
        let [wrist, elbow, fingers, palm] = [wrist, elbow, fingers, palm].map(|way| way * vec3(sign, 1.0, 1.0));
        let hinge = (wrist - shoulder).cross(elbow);
        let [upper, lower] = two_bones([UPPER_ARM, FOREARM], wrist - shoulder, elbow).map(|bone| aimed(bone, hinge));
        let hand = aimed(fingers, -sign * palm);
        let bend = lower.conjugate() * hand;
        let half_twist = Quat::IDENTITY.lerp(Quat::from_xyzw(0.0, bend.y, 0.0, bend.w).normalize(), 0.5);
        let (mut swung_above, mut wanted_above, mut above) = (Quat::IDENTITY, Quat::IDENTITY, Quat::IDENTITY);
        for (&joint, wanted) in ARMS[side][1..].iter().zip([upper, lower * half_twist, hand]) {
            let (swung, wanted) = (turns[joint], wanted * arm_from_hanging(sign).conjugate());
            above *= (swung_above.conjugate() * swung).slerp(wanted_above.conjugate() * wanted, self.reaching);
            (turns[joint], swung_above, wanted_above) = (above, swung, wanted);
        }
    }
}

impl Act {
    /// One that goes through some keys, and ends at the last.
    pub fn keyed(name: &'static str, keys: Vec<(f32, Posture)>) -> Self {
        let frames = libm::roundf(keys[keys.len() - 1].0 * 24.0) as usize;
        Self { name, frames, posture: Box::new(move |time| Posture::between(&keys, time)) }
    }

    /// A loop. Its posture is given a wave, which goes from 1 to -1 and back a number of times in the loop, and lags by
    /// a share of one of those times.
    pub fn looped(name: &'static str, frames: usize, posture: fn(&dyn Fn(u32, f32) -> f32) -> Posture) -> Self {
        let at = move |time: f32| {
            let share = time * 24.0 / frames as f32;
            posture(&|times, lag| libm::cosf(std::f32::consts::TAU * (share * times as f32 - lag)))
        };
        Self { name, frames, posture: Box::new(at) }
    }
}
