//! The footprints along a route, and how each foot rolls over one and swings to the next.
//!
//! Timings and angles are the usual adult means of clinical gait analysis: the heel strikes with the sole at 20
//! degrees, is flat by 12% of the stride, rises from 30%, and the ball leaves at 59%.

use glam::{Quat, Vec3};
use walla_base::math::{ease, ease_between, soft_positive};

use super::route::{HANDLE, RATE, Route, Script};
use crate::skeleton::{ANKLE_HEIGHT, BALL, HEEL, SIDES, TOE_TIP};
use crate::spline::{hermite, hump, mix, sloped, through};

/// Film frames in a stride of two steps, by metres a second.
const STRIDE_FRAMES: [(f32, f32); 6] = [(0.0, 26.0), (0.55, 32.0), (0.9, 29.0), (1.3, 25.0), (1.6, 23.0), (2.6, 17.0)];
/// How far ahead of the body the normal walk's foot lands, and how far behind it lifts. The angles here are for these.
const NORMAL_REACH: (f32, f32) = (0.3, 0.5);
/// The share of a stride for which a foot is in the air, by metres a second.
const AIRBORNE: [(f32, f32); 5] = [(0.0, 0.37), (0.55, 0.37), (1.3, 0.41), (1.7, 0.43), (2.6, 0.65)];
/// When a foot that stays down lifts. Seconds.
const FOREVER: f32 = 1000.0;
/// A swinging ankle passes the other no nearer than this. Metres.
const PASSING_ROOM: f32 = 0.125;
/// The heel's rise gathers pace as this power of time.
const RISE_POWER: f32 = 2.6;

/// Film frames in a stride at a speed.
pub fn stride_frames(speed: f32) -> f32 {
    through(&STRIDE_FRAMES, speed)
}

/// 0 in a walk and 1 in a run.
pub fn running(speed: f32) -> f32 {
    ease_between(1.7, 2.5, speed)
}

/// The ankle of a foot that has rolled onto its heel or its ball, from the point under it when it is flat.
pub fn rolled_ankle(place: Vec3, heading: f32, pitch: f32) -> Vec3 {
    let pivot = if pitch < 0.0 { HEEL } else { BALL };
    place + Vec3::Y * ANKLE_HEIGHT + Quat::from_rotation_y(heading) * (pivot - Quat::from_rotation_x(pitch) * pivot)
}

/// One foot's stay on the ground.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub land: f32,
    pub lift: f32,
    /// Under the ankle of the flat foot.
    place: Vec3,
    heading: f32,
    /// How far from the body it lands and lifts, over the normal walk's reach.
    pub arriving: f32,
    leaving: f32,
    /// How much of a run it is.
    run: f32,
}

/// A foot at one moment.
#[derive(Clone, Copy)]
pub struct FootPose {
    pub ankle: Vec3,
    pub heading: f32,
    /// Positive with the heel up.
    pub pitch: f32,
    /// How far the toes are bent up.
    pub toes: f32,
    /// The share of its swing that has passed, if it is in the air.
    pub swing: Option<f32>,
}

impl FootPose {
    pub fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.heading) * Quat::from_rotation_x(self.pitch)
    }
}

impl Footprint {
    /// Puts a foot beside where the body will be as it passes over.
    fn new(route: &Route, side: f32, land: f32, lift: f32) -> Self {
        let speed = route.speed.at(land);
        let share = through(&[(0.5, 0.41), (1.3, 0.382), (1.6, 0.368), (2.6, 0.36)], speed);
        let passing = land + share * (lift - land).min(0.9);
        // The foot on the inside of a turn opens early and the other follows late, so that the toes never point in.
        let inside = (route.heading.rate(land) * side * 3.0).clamp(-1.0, 1.0);
        let pace = route.speed.at(passing);
        let heading = route.heading.at(passing + inside * 0.16);
        let out = through(&[(0.0, 0.105), (0.6, 0.075), (1.3, 0.06), (2.6, 0.045)], pace);
        let toe_out = through(&[(0.0, 0.16), (1.3, 0.09), (2.6, 0.05)], pace);
        let offset = Vec3::new(side * out, 0.0, -0.022 * ease_between(0.6, 0.0, pace));
        let place = route.position(passing) + Quat::from_rotation_y(heading) * offset;
        let ahead = |time: f32| (place - route.position(time)).dot(Quat::from_rotation_y(heading) * Vec3::Z);
        Self {
            land,
            lift,
            place,
            heading: heading + side * toe_out,
            arriving: (ahead(land) / NORMAL_REACH.0).clamp(0.0, 1.1),
            leaving: (-ahead(lift) / NORMAL_REACH.1).clamp(0.0, 1.15),
            run: running(route.speed.at(passing)),
        }
    }

    /// The foot as it rolls from heel to ball. Neither slides.
    fn pose(&self, time: f32) -> FootPose {
        let strike = mix(-0.34 * self.arriving, -0.13, self.run);
        let push = mix(0.08 + 0.86 * self.leaving, 0.9, self.run);
        let lowering = 1.0 - ease((time - self.land) / mix(0.14, 0.06, self.run));
        let rising = (1.0 - (self.lift - time) / mix(0.31, 0.17, self.run)).max(0.0);
        let pitch = strike * lowering + push * libm::powf(rising, RISE_POWER);
        let ankle = rolled_ankle(self.place, self.heading, pitch);
        FootPose { ankle, heading: self.heading, pitch, toes: pitch.max(0.0), swing: None }
    }
}

/// The left foot's footprints and the right's, in order.
pub struct Footwork(pub [Vec<Footprint>; 2]);

impl Footwork {
    pub fn new(script: &Script, route: &Route) -> Self {
        let (handle, step) = (HANDLE as f32 / RATE, |time: f32| stride_frames(route.speed.at(time)) / 48.0);
        // Steps from before the clip opens come in pairs, so that the left foot is the first to land in it.
        let early = if script.first_step.is_some() { 0 } else { 6 };
        let mut land = script.first_step.unwrap_or(-(early as f32) * step(0.0));
        // The first two are where the feet already stand.
        let mut landings = if early == 0 { vec![-handle; 2] } else { vec![land - 2.0 * step(land), land - step(land)] };
        let count = script.steps.map_or(usize::MAX, |steps| 2 + early + steps);
        while landings.len() < count && land < script.frames as f32 / 24.0 + 2.0 * handle {
            landings.push(land);
            land += step(land + 0.25);
        }
        let lift = |next: &f32| {
            let speed = route.speed.at(next - 0.25).max(route.speed.at(next - 0.7));
            next - through(&AIRBORNE, speed) * stride_frames(speed) / 24.0
        };
        Self([0, 1].map(|side| {
            let print = |at: usize| {
                Footprint::new(route, SIDES[side], landings[at], landings.get(at + 2).map_or(FOREVER, lift))
            };
            (side..landings.len()).step_by(2).map(print).collect()
        }))
    }

    /// The index of the footprint that a foot is on, or has last left.
    fn latest(&self, side: usize, time: f32) -> usize {
        self.0[side].partition_point(|print| print.land <= time).saturating_sub(1)
    }

    /// The footprint that a foot is on, or has last left.
    pub fn footprint(&self, side: usize, time: f32) -> &Footprint {
        &self.0[side][self.latest(side, time)]
    }

    pub fn pose(&self, side: usize, time: f32) -> FootPose {
        let at = self.latest(side, time);
        let from = &self.0[side][at];
        if time <= from.lift { from.pose(time) } else { self.swing(side, [from, &self.0[side][at + 1]], time) }
    }

    /// Leaves and lands at the speed of the roll, and in between lifts as the measured knee makes it.
    fn swing(&self, side: usize, [from, to]: [&Footprint; 2], time: f32) -> FootPose {
        const GLANCE: f32 = 0.004;
        let (span, vigour, run) = (to.land - from.lift, from.leaving.min(1.0), from.run.midpoint(to.run));
        let t = (time - from.lift) / span;
        let (start, before, end) = (from.pose(from.lift), from.pose(from.lift - GLANCE), to.pose(to.land));
        let leaving = (start.ankle - before.ankle) * (span / GLANCE);
        let stride = end.ankle - start.ankle;
        let mut ankle =
            hermite((start.ankle, leaving), (end.ankle, stride * mix(0.06 * to.arriving, 0.36, run)), 1.0, t);
        // The foot trails while the knee folds.
        ankle -= stride * mix(0.02, 0.05, run) * hump(t * mix(1.3, 1.0, run));

        let peak = (mix(mix(0.45, 0.25, vigour), 0.36, run), mix(start.ankle.y + 0.026 + 0.028 * vigour, 0.4, run));
        let low = (0.72, mix(0.112, 0.19, run), mix(-0.08, -0.6, run));
        let heights = [(0.0, start.ankle.y, leaving.y), (peak.0, peak.1, 0.0), low, (1.0, end.ankle.y, -0.12 * run)];
        ankle.y = sloped(&heights, t);

        let spin = (start.pitch - before.pitch) * span / GLANCE;
        let most = (mix(0.15, 0.3, run), start.pitch + spin * mix(0.06, 0.11, run), 0.0);
        let through_swing =
            (mix(0.55, 0.66, run), mix(most.1, end.pitch, 0.58), (end.pitch - most.1) * mix(1.7, 2.1, run));
        let pitch = sloped(&[(0.0, start.pitch, spin), most, through_swing, (1.0, end.pitch, 0.0)], t);
        let heading = mix(start.heading, end.heading, ease_between(0.06, 0.96, t));

        let outward = Quat::from_rotation_y(start.heading.midpoint(end.heading)) * Vec3::X * SIDES[side];
        let other = self.footprint(1 - side, from.lift + 0.5 * span);
        let gap = |part: Vec3| {
            (start.ankle.midpoint(end.ankle) - other.place - Quat::from_rotation_y(other.heading) * part).dot(outward)
        };
        let room = gap(HEEL).min(gap(TOE_TIP));
        ankle += outward * (PASSING_ROOM - room).clamp(0.012, 0.2) * hump(t) * hump(t) * (1.0 - run);

        let toes = start.toes * (1.0 - ease(t / 0.7));
        let (foot, bent) = (Quat::from_rotation_x(pitch), Quat::from_rotation_x(pitch - toes));
        let lowest = ankle.y + (foot * HEEL).y.min((foot * BALL + bent * (TOE_TIP - BALL)).y);
        // A short step has no push to lift it and no heel to land on, so it is carried higher, or it would scuff.
        let rolling = mix(vigour, to.arriving.min(1.0), ease(t));
        let clearance = mix(0.034 * libm::powf(hump(t), 0.75), 0.013 * hump(t), rolling);
        ankle.y += soft_positive(clearance - lowest, 0.012 * hump(t) + 1e-6);
        FootPose { ankle, heading, pitch, toes, swing: Some(t) }
    }
}
