//! Curves whose keys each have an interpolation of their own, as an animator's do.

use std::ops::{Add, Mul};

use serde::{Deserialize, Serialize};

use crate::{Curve, Interpolation, Key};

/// Slopes are measured over this share of a segment.
const GLANCE: f64 = 1e-2;

/// What happens from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ease {
    /// The key holds.
    Step,
    /// A straight line, or a great arc.
    Linear,
    /// A Hermite segment.
    Cubic,
}

/// One key of a spline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Keyframe<T> {
    /// Seconds in a clip, or frames in a shot.
    pub time: f64,
    /// Its value.
    pub value: T,
    /// Incoming and outgoing, per unit of time. Those of steps and lines are filled in too.
    pub slopes: [T; 2],
    /// What follows it.
    pub ease: Ease,
}

/// At least one key, with times that never fall.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spline<T>(pub Vec<Keyframe<T>>);

/// The slope of a function at a time, from the side that `step` leads to. It is exact for a parabola.
pub fn slope_at<T: Key>(value: impl Fn(f64) -> T, time: f64, step: f64) -> T {
    let here = value(time);
    let [near, far] = [1.0, 2.0].map(|steps| value(time + steps * step).beside(here) + here * -1.0);
    (near * 4.0 + far * -1.0) * (0.5 / step) as f32
}

impl<T: Key> Keyframe<T> {
    /// With no slope.
    pub fn flat(time: f64, value: T) -> Self {
        Self { time, value, slopes: [value * 0.0; 2], ease: Ease::Linear }
    }

    /// Through a linear map.
    pub fn map<U>(self, linear: impl Fn(T) -> U) -> Keyframe<U> {
        Keyframe { time: self.time, value: linear(self.value), slopes: self.slopes.map(linear), ease: self.ease }
    }

    /// The value at a time between this key and the next.
    pub fn toward(&self, next: &Self, time: f64) -> T {
        let length = (next.time - self.time) as f32;
        let t = (time - self.time) as f32 / length;
        match self.ease {
            Ease::Step => self.value.settled(),
            Ease::Linear => self.value.settled().toward(next.value.settled(), t),
            Ease::Cubic => hermite((self.value, self.slopes[1]), (next.value, next.slopes[0]), length, t).settled(),
        }
    }
}

/// The share `t` of the way from one value and slope to another, which is `length` later.
pub fn hermite<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(from: (T, T), to: (T, T), length: f32, t: f32) -> T {
    let (eased, bulge) = (t * t * (3.0 - 2.0 * t), length * t * (1.0 - t));
    from.0 * (1.0 - eased) + to.0 * eased + from.1 * (bulge * (1.0 - t)) + to.1 * (-bulge * t)
}

impl<T: Key> Spline<T> {
    /// One value throughout.
    pub fn held(value: T) -> Self {
        Self(vec![Keyframe::flat(0.0, value)])
    }

    /// From keys in order. It gives steps and lines their slopes, and rotations the signs that join them the short way.
    pub fn new(mut keys: Vec<Keyframe<T>>) -> Self {
        for at in 1..keys.len() {
            let (before, own) = (keys[at - 1], keys[at]);
            let sign = own.value.sign_beside(before.value);
            keys[at] = own.map(|value| value * sign);
            let (own, length) = (keys[at], own.time - before.time);
            if before.ease == Ease::Step || before.ease == Ease::Linear && length <= 0.0 {
                (keys[at - 1].slopes[1], keys[at].slopes[0]) = (own.value * 0.0, own.value * 0.0);
            } else if before.ease == Ease::Linear {
                let slope = |time, step: f64| slope_at(|time| before.toward(&own, time), time, step * length);
                (keys[at - 1].slopes[1], keys[at].slopes[0]) = (slope(before.time, 0.05), slope(own.time, -0.05));
            }
        }
        Self(keys)
    }

    /// Keys on a function of some splines, at each time at which any of those has one. `lanes` is their times and eases.
    pub fn over(lanes: impl IntoIterator<Item = (f64, Ease)>, value: impl Fn(f64) -> T) -> Option<Self> {
        let mut all: Vec<_> = lanes.into_iter().collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let poses: Vec<_> = all.chunk_by(|a, b| b.0 - a.0 < 1e-6).collect();
        let key = |at: usize| {
            let (time, near) = (poses[at][0].0, [at.checked_sub(1), Some(at + 1)].map(|at| poses.get(at?)));
            let slope = |other: &&[(f64, Ease)]| {
                let step = GLANCE * (other[0].0 - time);
                // A step that arrives at the key is no slope.
                slope_at(&value, time + 1e-3 * step, step) * value(time + step).sign_beside(value(time))
            };
            let is_step = poses[at].iter().all(|own| own.1 == Ease::Step);
            let slopes = near.map(|other| other.map_or(value(time) * 0.0, slope));
            Keyframe { time, value: value(time), slopes, ease: if is_step { Ease::Step } else { Ease::Cubic } }
        };
        (!poses.is_empty()).then(|| Self::new((0..poses.len()).map(key).collect()))
    }

    /// The time and the ease of each key.
    pub fn marks(&self) -> impl Iterator<Item = (f64, Ease)> {
        self.0.iter().map(|key| (key.time, key.ease))
    }

    /// The value at any time. It holds before the first key and after the last.
    pub fn at(&self, time: f64) -> T {
        match self.0.partition_point(|key| key.time <= time) {
            next if next == 0 || next == self.0.len() => self.0[next.saturating_sub(1)].value.settled(),
            next => self.0[next - 1].toward(&self.0[next], time),
        }
    }

    /// A key that can be put at a time without changing the curve.
    pub fn key_at(&self, time: f64) -> Keyframe<T> {
        let next = self.0.partition_point(|key| key.time <= time);
        match (next.checked_sub(1).map(|at| &self.0[at]), self.0.get(next)) {
            (Some(before), _) if before.time == time => *before,
            (Some(before), Some(next)) => {
                let slope = slope_at(|time| before.toward(next, time), time, GLANCE * (next.time - before.time));
                Keyframe { time, value: self.at(time), slopes: [slope; 2], ease: before.ease }
            }
            _ => Keyframe::flat(time, self.at(time)),
        }
    }

    /// Without what comes before a time.
    #[must_use]
    pub fn since(&self, time: f64) -> Self {
        let later = self.0.iter().filter(|key| key.time > time).copied();
        Self((self.0[0].time <= time).then(|| self.key_at(time)).into_iter().chain(later).collect())
    }

    /// Through a linear map.
    pub fn map<U>(&self, linear: impl Fn(T) -> U) -> Spline<U> {
        Spline(self.0.iter().map(|key| key.map(&linear)).collect())
    }

    /// With something added to each value.
    #[must_use]
    pub fn plus(mut self, offset: T) -> Self {
        self.0.iter_mut().for_each(|key| key.value = key.value + offset);
        self
    }

    /// Whether it ever changes by more than `least`.
    pub fn moves(&self, least: f32) -> bool {
        let first = self.0[0].value;
        let middles = self.0.windows(2).map(|pair| self.at(pair[0].time + 0.3 * (pair[1].time - pair[0].time)));
        self.0.iter().map(|key| key.value).chain(middles).any(|value| value.apart(first) > least)
    }

    /// With one interpolation throughout. Among other kinds, a step takes a second key just before it.
    pub fn curve(&self) -> Curve<T> {
        let eases = || self.0[..self.0.len() - 1].iter().map(|key| key.ease);
        let mut keys = self.0.clone();
        let interpolation = if eases().all(|ease| ease == Ease::Linear) {
            Interpolation::Linear
        } else if eases().all(|ease| ease == Ease::Step) {
            Interpolation::Step
        } else {
            for (at, pair) in self.0.windows(2).enumerate().rev().filter(|(_, pair)| pair[0].ease == Ease::Step) {
                keys.insert(
                    at + 1,
                    Keyframe::flat(pair[1].time - GLANCE * (pair[1].time - pair[0].time), pair[0].value),
                );
            }
            Interpolation::Cubic(keys.iter().map(|key| key.slopes).collect())
        };
        let (times, values) = keys.iter().map(|key| (key.time as f32, key.value)).unzip();
        Curve { times, values, interpolation }
    }
}

impl<T: Key> From<&Curve<T>> for Spline<T> {
    fn from(curve: &Curve<T>) -> Self {
        let key = |at: usize| {
            let flat = Keyframe::flat(curve.times[at].into(), curve.values[at]);
            match &curve.interpolation {
                Interpolation::Step => Keyframe { ease: Ease::Step, ..flat },
                Interpolation::Linear => flat,
                Interpolation::Cubic(slopes) => Keyframe { slopes: slopes[at], ease: Ease::Cubic, ..flat },
            }
        };
        Self::new((0..curve.times.len()).map(key).collect())
    }
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    #[test]
    fn steps_lines_and_cubics_keep_their_shapes_in_one_curve() {
        let key = |time: f64, angle: f32, ease| Keyframe { ease, ..Keyframe::flat(time, Quat::from_rotation_x(angle)) };
        let keys = [(0.0, 0.0, Ease::Step), (1.0, 1.0, Ease::Linear), (2.0, 2.0, Ease::Cubic), (4.0, 0.5, Ease::Cubic)];
        let spline = Spline::new(keys.map(|(time, angle, ease)| key(time, angle, ease)).into());
        let (curve, cut) = (spline.curve(), spline.since(1.25));
        assert!(spline.at(1.5).apart(Quat::from_rotation_x(1.5)) < 1e-6);
        for time in (0..40).map(|tenth| f64::from(tenth) / 10.0) {
            assert!(curve.at(time as f32).apart(spline.at(time)) < 1e-3, "{time}");
            assert!(cut.at(time).apart(spline.at(time.max(1.25))) < 1e-5, "{time}");
        }
    }
}
