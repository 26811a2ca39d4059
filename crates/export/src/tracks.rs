//! Curves of places, where their times lie among a shot's frames, and how formats with fewer kinds of key follow them.

use glam::{DQuat, DVec3, EulerRot, Quat, Vec3};
use walla_anim::{Curve, Interpolation, Key, Rigid};
use walla_base::FrameRange;
use walla_crowd::Crowd;

use crate::performance::follow;

/// A key that is within this share of a frame of one is on it, but for rounding.
const ON_FRAME: f64 = 1e-3;

/// A rotation whose components stray by less than this is still.
const STILL: f32 = 1e-7;

/// Where curves' times lie among the shot's frames.
#[derive(Clone, Copy)]
pub struct Timing {
    /// The frame at a time of 0.
    pub first: f64,
    pub fps: f64,
}

impl Timing {
    pub fn new(crowd: &Crowd, frames: FrameRange) -> Self {
        Self { first: frames.first.into(), fps: crowd.roster().clock.rate.fps() }
    }

    pub fn time(self, frame: f64) -> f32 {
        ((frame - self.first) / self.fps) as f32
    }

    pub fn frame(self, time: f32) -> f64 {
        let frame = self.first + f64::from(time) * self.fps;
        if (frame - frame.round()).abs() < ON_FRAME { frame.round() } else { frame }
    }
}

/// parent_from_node over time.
pub struct Track {
    pub translation: Curve<Vec3>,
    pub rotation: Curve<Quat>,
}

impl Track {
    pub fn at(&self, time: f32) -> Rigid {
        Rigid { rotation: self.rotation.at(time), translation: self.translation.at(time) }
    }

    /// From a place at each time.
    pub fn through(times: &[f32], places: impl Iterator<Item = Rigid>) -> Self {
        let mut last = Quat::IDENTITY;
        let (translations, rotations) =
            places.map(|place| (place.translation, follow(&mut last, place.rotation))).unzip();
        let rotation = Curve::through(times, rotations, |a: Quat, b| a.abs_diff_eq(b, STILL));
        Self { translation: Curve::through(times, translations, |a, b| a == b), rotation }
    }
}

/// A curve's key times, with enough between them that straight lines follow it to within a frame's sampling.
pub fn straight_times<T: Key>(curve: &Curve<T>, timing: Timing, is_straight: bool) -> Vec<f32> {
    let is_straight = is_straight && matches!(curve.interpolation, Interpolation::Linear);
    let mut times = vec![curve.times[0]];
    for pair in curve.times.windows(2) {
        let between = timing.frame(pair[0]).floor() as i64 + 1..timing.frame(pair[1]).ceil() as i64;
        times.extend(between.take_while(|_| !is_straight).map(|frame| timing.time(frame as f64)).chain([pair[1]]));
    }
    times
}

/// Each rotation as three angles in degrees, the outermost first, that are as near as can be to the three before.
pub fn eulers(rotations: impl Iterator<Item = DQuat>, order: EulerRot) -> impl Iterator<Item = DVec3> {
    rotations.scan(DVec3::ZERO, move |last, rotation| {
        let one = DVec3::from(rotation.normalize().to_euler(order)).map(f64::to_degrees);
        let other = DVec3::new(one.x + 180.0, 180.0 - one.y, one.z + 180.0);
        let [one, other] = [one, other].map(|angles| angles + ((*last - angles) / 360.0).round() * 360.0);
        *last = if other.distance_squared(*last) < one.distance_squared(*last) { other } else { one };
        Some(*last)
    })
}
