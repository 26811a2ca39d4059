//! What a clip does, as a director would say it, and the path that follows from that.

use glam::{Quat, Vec3};

use super::acting::Acting;
use crate::spline::through;

/// Samples a second: four to a film frame.
pub const RATE: f32 = 96.0;
/// The performance is worked out for this many samples either side of the clip, so that its ends are like its middle.
pub const HANDLE: usize = 240;

/// (seconds, value) pairs.
pub type Keys = Vec<(f32, f32)>;

/// The direction of one clip.
#[derive(Clone, Default)]
pub struct Script {
    pub name: &'static str,
    /// In film frames.
    pub frames: usize,
    /// Metres a second.
    pub speed: Keys,
    /// Degrees to the left.
    pub heading: Keys,
    /// Degrees a second that are added to the heading throughout.
    pub curve: f32,
    /// When the left foot first lands, if the clip opens standing. Otherwise it lands as the clip opens.
    pub first_step: Option<f32>,
    /// How many steps land from then on, if the clip ends standing.
    pub steps: Option<usize>,
    pub acting: Acting,
}

/// A value for each sample, handles included.
pub struct Signal(pub Vec<f32>);

/// The time of a sample.
pub fn seconds(sample: usize) -> f32 {
    (sample as f32 - HANDLE as f32) / RATE
}

impl Signal {
    pub fn at(&self, seconds: f32) -> f32 {
        let place = (seconds * RATE + HANDLE as f32).clamp(0.0, (self.0.len() - 1) as f32);
        let before = (place as usize).min(self.0.len() - 2);
        self.0[before] + (self.0[before + 1] - self.0[before]) * (place - before as f32)
    }

    /// Change a second, over a fifth of one.
    pub fn rate(&self, seconds: f32) -> f32 {
        (self.at(seconds + 0.1) - self.at(seconds - 0.1)) / 0.2
    }

    /// Smoothed by a bell of `sigma` seconds.
    pub fn blurred(&self, sigma: f32) -> Self {
        let (reach, last) = ((3.5 * sigma * RATE) as usize, self.0.len() - 1);
        let bell = |tap: usize| (tap as f32 - reach as f32) / (sigma * RATE);
        let taps: Vec<_> = (0..=2 * reach).map(|tap| libm::expf(-0.5 * bell(tap) * bell(tap))).collect();
        let whole: f32 = taps.iter().sum();
        let mean = |at: usize| {
            let terms = taps.iter().zip(at..).map(|(tap, at)| tap * self.0[at.saturating_sub(reach).min(last)]);
            terms.sum::<f32>() / whole
        };
        Self((0..=last).map(mean).collect())
    }
}

/// The smooth path over the ground that the body sways about.
pub struct Route {
    pub speed: Signal,
    /// Radians.
    pub heading: Signal,
    x: Signal,
    z: Signal,
}

impl Route {
    pub fn new(script: &Script) -> Self {
        let times = || (0..=script.frames * 4 + 2 * HANDLE).map(seconds);
        let speed = Signal(times().map(|time| through(&script.speed, time)).collect());
        let turned = |time| (through(&script.heading, time) + script.curve * time).to_radians();
        let heading = Signal(times().map(turned).collect());
        let travel = |along: fn(f32) -> f32| {
            let mut gone = 0.0;
            let step = |time: f32| {
                let middle = time - 0.5 / RATE;
                gone += speed.at(middle) * along(heading.at(middle)) / RATE;
                gone
            };
            let all: Vec<_> = times().map(step).collect();
            Signal(all.iter().map(|gone| gone - all[HANDLE]).collect())
        };
        Self { x: travel(libm::sinf), z: travel(libm::cosf), speed, heading }
    }

    pub fn position(&self, seconds: f32) -> Vec3 {
        Vec3::new(self.x.at(seconds), 0.0, self.z.at(seconds))
    }

    pub fn facing(&self, seconds: f32) -> Quat {
        Quat::from_rotation_y(self.heading.at(seconds))
    }

    /// Samples a function of time over the whole route.
    pub fn signal(&self, value: impl Fn(f32) -> f32) -> Signal {
        Signal((0..self.x.0.len()).map(|sample| value(seconds(sample))).collect())
    }
}
