//! Carries a body over its footwork.
//!
//! In the normal walk the pelvis turns 5 degrees and lists 4 each way, and the chest turns against it. Its height is
//! not designed: it is what the measured bend of the standing knee leaves.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use walla_base::math::{ease_between, plan};

use super::acting::ArmPose;
use super::feet::{Footwork, running};
use super::limbs::{Pose, angles, swing_arm};
use super::route::{Route, Script, Signal, seconds};
use crate::skeleton::{CHEST, Frame, HEAD, HIP_HEIGHT, HIPS, JOINTS, LEGS, NECK, SIDES, SPINE};
use crate::spline::{hump, mix, through};

/// The knee's bend in degrees, by the share of its stance that has passed: it gives as it takes the weight.
const STANCE_KNEE: [(f32, f32); 4] = [(0.0, 6.0), (0.23, 17.0), (0.62, 7.0), (1.0, 7.0)];
/// No knee is straighter than this, or it would pop. Degrees.
const LEAST_KNEE: f32 = 5.0;
/// The knees of someone who stands. Degrees.
const STANDING_KNEE: f32 = 7.0;

pub struct Performance<'a> {
    script: &'a Script,
    frame: &'a Frame,
    route: Route,
    feet: Footwork,
    /// How far the left foot is ahead of the right: about 1 as it lands in the normal walk.
    lead: Signal,
    /// Toward 1 while the left leg alone bears the weight, and -1 for the right.
    support: Signal,
    /// Toward 1 as the left leg takes the weight, and the right hip drops.
    list: Signal,
    /// The speed, as the trunk and the arms follow it.
    pace: Signal,
    /// Of the point between the hip joints.
    height: Signal,
}

impl<'a> Performance<'a> {
    pub fn new(script: &'a Script, frame: &'a Frame) -> Self {
        let route = Route::new(script);
        let feet = Footwork::new(script, &route);
        let apart = |time| feet.pose(0, time).ankle - feet.pose(1, time).ankle;
        let lead = route.signal(|time| apart(time).dot(route.facing(time) * Vec3::Z) / 0.58).blurred(0.06);
        let swinging = |shape: fn(f32) -> f32| {
            route.signal(|time| {
                feet.pose(1, time).swing.map_or(0.0, shape) - feet.pose(0, time).swing.map_or(0.0, shape)
            })
        };
        let (support, list) = (swinging(|_| 1.0).blurred(0.13), swinging(|t| 1.5 * hump(0.3 + t)).blurred(0.085));
        let (pace, height) = (route.speed.blurred(0.15), route.signal(|_| 0.0));
        let mut all = Self { script, frame, route, feet, lead, support, list, pace, height };
        all.height = all.ride();
        all
    }

    /// The point between the hip joints, and the pelvis's turn.
    fn pelvis(&self, time: f32) -> (Vec3, Quat) {
        let (pace, facing) = (self.pace.at(time), self.route.facing(time));
        let (weight, vigour) = (through(&self.script.acting.weight, time), (pace / 1.3).min(1.15));
        let sway =
            through(&[(0.0, 0.05), (0.9, 0.03), (1.3, 0.022), (2.6, 0.012)], pace) * self.support.at(time + 0.03);
        let lean = self.lean(time);
        let offset = Vec3::new(sway + 0.042 * weight + 0.25 * lean.x, self.height.at(time), 0.0);
        let turn = -0.085 * self.lead.at(time) + (0.12 * self.look(time - 0.15) - 0.05 * weight);
        let list = mix(0.025, 0.065, vigour) * self.list.at(time + 0.05) + 0.045 * weight;
        let tilt = 0.02 * vigour + 0.09 * running(pace) + 0.4 * lean.z;
        (self.route.position(time) + facing * offset, facing * angles(turn, tilt, list - 0.6 * lean.x))
    }

    /// How far the body leans into its acceleration, toward its left and ahead. Radians.
    fn lean(&self, time: f32) -> Vec3 {
        Vec3::new(self.pace.at(time) * self.route.heading.rate(time), 0.0, self.pace.rate(time + 0.1)) * 0.055
    }

    /// How far the head is turned to the left. It leads the body into a turn. Radians.
    fn look(&self, time: f32) -> f32 {
        let ahead = self.route.heading.at(time + 0.35) - self.route.heading.at(time);
        through(&self.script.acting.look, time).to_radians() + 0.9 * libm::tanhf(ahead)
    }

    fn socket(&self, side: usize, (pelvis, turn): (Vec3, Quat)) -> Vec3 {
        pelvis + turn * self.frame.0[LEGS[side][0]].with_y(0.0)
    }

    /// How far the pelvis can rise before a knee is straighter than `knee` says for its side.
    fn headroom(&self, time: f32, knee: impl Fn(usize) -> f32) -> f32 {
        let ([upper, lower], pelvis) = (self.frame.leg_bones(), self.pelvis(time));
        let room = |side: usize| {
            let to_hip = self.socket(side, pelvis) - self.feet.pose(side, time).ankle;
            let reach = upper * upper + lower * lower + 2.0 * upper * lower * libm::cosf(knee(side).to_radians());
            (reach - plan(to_hip).length_squared()).max(0.0).sqrt() - to_hip.y
        };
        room(0).min(room(1))
    }

    /// The height of the pelvis throughout: as high as the knees allow in a walk, and a bounce in a run.
    fn ride(&self) -> Signal {
        let walking = |time: f32| {
            self.headroom(time, |side| {
                let print = self.feet.footprint(side, time);
                let stance = (time - print.land) / (print.lift - print.land).min(0.8);
                mix(STANDING_KNEE, through(&STANCE_KNEE, stance), print.arriving.min(1.0))
            })
        };
        let bouncing = |time: f32| {
            let since = time - self.feet.footprint(0, time).land.max(self.feet.footprint(1, time).land);
            HIP_HEIGHT - 0.026 - 0.034 * libm::cosf(TAU * (since - 0.105) / (17.0 / 48.0))
        };
        let wanted = self.route.signal(|time| mix(walking(time), bouncing(time), running(self.route.speed.at(time))));
        let (most, mut height) = (self.route.signal(|time| self.headroom(time, |_| LEAST_KNEE)), wanted.blurred(0.035));
        // Smoothing lifts the troughs out of the legs' reach, so they are pressed back down.
        for _ in 0..12 {
            let excess = Signal(height.0.iter().zip(&most.0).map(|(own, most)| (own - most).max(0.0)).collect());
            height.0.iter_mut().zip(excess.blurred(0.04).0).for_each(|(own, excess)| *own -= 1.8 * excess);
        }
        height
    }

    pub fn pose(&self, sample: usize) -> Pose {
        let time = seconds(sample);
        let pelvis = self.pelvis(time);
        let mut turns = [pelvis.1; JOINTS];
        self.trunk(time, &mut turns);
        for side in 0..2 {
            self.arm(side, time, &mut turns);
            self.frame.bend_leg(side, self.socket(side, pelvis), (self.feet.pose(side, time), 0.0), &mut turns);
        }
        let planted = [0, 1].map(|side| self.feet.pose(side, time).swing.is_none_or(|t| !(0.1..0.9).contains(&t)));
        Pose::new(self.frame, pelvis.0, &turns, planted)
    }

    fn trunk(&self, time: f32, turns: &mut [Quat; JOINTS]) {
        let (acting, pace, facing) = (&self.script.acting, self.pace.at(time), self.route.facing(time));
        let (run, lean, weight) = (running(pace), self.lean(time), through(&acting.weight, time - 0.1));
        let breath = self.script.breath(time) * ease_between(0.5, 0.0, pace);
        let nod = through(&acting.nod, time).to_radians();
        let bounce = (self.height.at(time - 0.06) - self.height.at(time - 0.16)) * 0.3;
        let turn = mix(0.065, 0.19, run) * self.lead.at(time - 0.02) + 0.3 * self.look(time - 0.08);
        let stoop = 0.03 * pace.min(1.6) + 0.1 * run + lean.z - 0.012 * breath + 0.15 * nod - bounce;
        let roll = -0.014 * self.support.at(time) - 0.035 * weight - lean.x;
        turns[CHEST] = facing * angles(turn, stoop, roll);
        turns[SPINE] = turns[HIPS].lerp(turns[CHEST], 0.55);
        let tilt = through(&acting.tilt, time).to_radians() + 0.015 * weight - 0.4 * lean.x;
        let pitch = nod + 0.015 * pace + 0.5 * bounce;
        turns[HEAD] = facing * angles(self.look(time) + 0.012 * self.lead.at(time), pitch, tilt);
        turns[NECK] = turns[CHEST].lerp(turns[HEAD], 0.45);
    }

    /// Each arm swings with the other side's leg, further back than forward, and its forearm and hand trail.
    fn arm(&self, side: usize, time: f32, turns: &mut [Quat; JOINTS]) {
        let (sign, pace) = (SIDES[side], self.pace.at(time));
        let (run, vigour) = (running(pace), (pace / 1.3).min(1.3));
        let swing = |lag: f32| -sign * self.lead.at(time - lag + 0.04 * run);
        let weight = through(&self.script.acting.weight, time - 0.2) * sign;
        let gait = ArmPose {
            forward: mix(-1.0 - 4.0 * vigour + (9.0 + 7.0 * vigour) * swing(0.02), -14.0 + 25.0 * swing(0.0), run),
            out: mix(8.0 + 3.0 * weight + 0.5 * vigour, 13.0, run),
            twist: mix(-10.0 - 4.0 * swing(0.05), -20.0 - 7.0 * swing(0.0), run),
            elbow: mix(13.0 + 9.0 * vigour + 11.0 * swing(0.07), 96.0 + 11.0 * swing(0.02), run),
            palm: -8.0,
            wrist: 5.0 * swing(0.16) * (1.0 - run),
        };
        swing_arm(side, self.script.acting.arms[side].over(gait, time), turns);
    }
}
