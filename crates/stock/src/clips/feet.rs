//! The footprints along a route, and how each foot rolls over one and swings to the next.
//!
//! Timings and angles follow the adult means in Winter's "Biomechanics and Motor Control of Human Gait" and Perry's
//! "Gait Analysis": the heel strikes with the sole at 20 degrees, is flat by 12% of the stride, rises from 30%, and
//! the ball leaves at 59%.

use glam::{Quat, Vec3};
use walla_base::math::{ease, ease_between, soft_positive};

use super::route::{HANDLE, RATE, Route, Script};
use crate::skeleton::{ANKLE_HEIGHT, BALL, HEEL, SIDES, TOE_TIP};
use crate::spline::{hermite, hump, mix, sloped, through};

/// Film frames in a stride of two steps, by metres a second.
const STRIDE_FRAMES: [(f32, f32); 6] = [(0.0, 26.0), (0.55, 32.0), (0.9, 29.0), (1.3, 25.0), (1.6, 23.0), (2.6, 17.0)];
/// The stride of the normal walk, which the angles here belong to. Metres.
const NORMAL_STRIDE: f32 = 1.354;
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

/// One foot's stay on the ground.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub land: f32,
    pub lift: f32,
    /// Under the ankle of the flat foot.
    place: Vec3,
    heading: f32,
    /// The length of the strides to it and from it, over the normal stride.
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
    /// Where a foot that lands at a time goes: beside where the body will be as it passes over.
    fn new(route: &Route, side: f32, land: f32) -> Self {
        let speed = route.speed.at(land);
        let (run, stride) = (running(speed), stride_frames(speed) / 24.0);
        let passing = land + stride * mix(0.236, 0.135, run);
        // The foot on the inside of a turn opens early and the other follows late, so that the toes never point in.
        let inside = (route.heading.rate(land) * side * 3.0).clamp(-1.0, 1.0);
        let pace = route.speed.at(passing);
        let heading = route.heading.at(passing + inside * 0.16);
        let out = through(&[(0.0, 0.105), (0.6, 0.075), (1.3, 0.06), (2.6, 0.045)], pace);
        let toe_out = through(&[(0.0, 0.16), (1.3, 0.09), (2.6, 0.05)], pace);
        let offset = Vec3::new(side * out, 0.0, -0.035 * ease_between(0.6, 0.0, pace));
        let place = route.position(passing) + Quat::from_rotation_y(heading) * offset;
        Self { land, lift: f32::INFINITY, place, heading: heading + side * toe_out, arriving: 0.0, leaving: 0.0, run }
    }

    /// The foot as it rolls from heel to ball. Neither slides.
    fn pose(&self, time: f32) -> FootPose {
        let strike = mix(-0.34 * self.arriving, -0.13, self.run);
        let push = mix(0.1 + 0.84 * self.leaving * self.leaving.min(1.0).sqrt(), 0.85, self.run);
        let lowering = 1.0 - ease((time - self.land) / mix(0.14, 0.06, self.run));
        let rising = (1.0 - (self.lift - time) / mix(0.31, 0.17, self.run)).max(0.0);
        let pitch = strike * lowering + push * libm::powf(rising, RISE_POWER);
        let pivot = if pitch < 0.0 { HEEL } else { BALL };
        let rolled = pivot - Quat::from_rotation_x(pitch) * pivot;
        let ankle = self.place + Vec3::Y * ANKLE_HEIGHT + Quat::from_rotation_y(self.heading) * rolled;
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
        let opening = land - 2.0 * step(land);
        let mut all = SIDES.map(|side| vec![Footprint::new(route, side, if early == 0 { -handle } else { opening })]);
        for number in 0..script.steps.map_or(usize::MAX, |steps| steps + early) {
            let (own, speed) = (&mut all[number % 2], route.speed.at(land - 0.2));
            let mut next = Footprint::new(route, SIDES[number % 2], land);
            let last = own.len() - 1;
            next.arriving = (next.place.distance(own[last].place) / NORMAL_STRIDE).min(1.12);
            let airborne = through(&[(0.0, 0.37), (0.55, 0.36), (1.3, 0.41), (1.7, 0.42), (2.6, 0.66)], speed);
            (own[last].lift, own[last].leaving) = (land - airborne * stride_frames(speed) / 24.0, next.arriving);
            own.push(next);
            if land > script.frames as f32 / 24.0 + handle {
                break;
            }
            land += step(land + 0.25);
        }
        Self(all)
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
        let (span, vigour, run) = (to.land - from.lift, to.arriving.min(1.0), from.run.midpoint(to.run));
        let t = (time - from.lift) / span;
        let (start, before, end) = (from.pose(from.lift), from.pose(from.lift - GLANCE), to.pose(to.land));
        let leaving = (start.ankle - before.ankle) * (span / GLANCE);
        let mut ankle = hermite((start.ankle, leaving), (end.ankle, (end.ankle - start.ankle) * 0.08), 1.0, t);

        let peak = (mix(mix(0.45, 0.25, vigour), 0.36, run), mix(start.ankle.y + 0.03 + 0.022 * vigour, 0.43, run));
        let low = (0.72, mix(0.115, 0.21, run), mix(-0.08, -0.75, run));
        let heights = [(0.0, start.ankle.y, leaving.y), (peak.0, peak.1, 0.0), low, (1.0, end.ankle.y, -0.1)];
        ankle.y = sloped(&heights, t);

        let spin = (start.pitch - before.pitch) * span / GLANCE;
        let most = (mix(0.19, 0.3, run), start.pitch + spin * mix(0.08, 0.13, run), 0.0);
        let pitch = sloped(&[(0.0, start.pitch, spin), most, (mix(0.97, 0.95, run), end.pitch, 0.0)], t);
        let heading = mix(start.heading, end.heading, ease(t));

        let outward = Quat::from_rotation_y(start.heading.midpoint(end.heading)) * Vec3::X * SIDES[side];
        let other = self.footprint(1 - side, from.lift + 0.5 * span).place;
        let room = (start.ankle.midpoint(end.ankle) - other).dot(outward);
        ankle += outward * (PASSING_ROOM - room).clamp(0.012, 0.2) * hump(t) * (1.0 - run);

        let toes = start.toes * (1.0 - ease(t / 0.45));
        let (foot, bent) = (Quat::from_rotation_x(pitch), Quat::from_rotation_x(pitch - toes));
        let lowest = ankle.y + (foot * HEEL).y.min((foot * BALL + bent * (TOE_TIP - BALL)).y);
        ankle.y += soft_positive(0.016 * hump(t) - lowest, 0.012 * hump(t) + 1e-6);
        FootPose { ankle, heading, pitch, toes, swing: Some(t) }
    }
}
