//! Values that change over time, and values that differ from agent to agent.

use std::ops::{Add, Mul, Sub};

use serde::{Deserialize, Serialize};

use crate::Random;

/// A value keyed on frames. It holds before the first key and after the last. Two keys give a straight line at an
/// even pace; more give a smooth curve through them all, which rests between two keys that are the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Keyed<T>(Vec<(f64, T)>);

impl<T: Copy + PartialEq + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>> Keyed<T> {
    /// A value that never changes.
    pub fn constant(value: T) -> Self {
        Self(vec![(0.0, value)])
    }

    /// `None` unless there is a key and the frames rise.
    pub fn new(keys: Vec<(f64, T)>) -> Option<Self> {
        let rising = keys.is_sorted_by(|a, b| a.0 < b.0) && keys.iter().all(|key| key.0.is_finite());
        (rising && !keys.is_empty()).then_some(Self(keys))
    }

    /// The keys, as (frame, value).
    pub fn keys(&self) -> &[(f64, T)] {
        &self.0
    }

    /// The same keys with other values.
    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Keyed<U> {
        Keyed(self.0.iter().map(|&(frame, value)| (frame, change(value))).collect())
    }

    /// The value at a frame, whole or not.
    pub fn at(&self, frame: f64) -> T {
        let keys = &self.0;
        let next = keys.partition_point(|key| key.0 <= frame);
        if next == 0 || next == keys.len() {
            return keys[next.saturating_sub(1)].1;
        }
        let ((from, a), (to, b)) = (keys[next - 1], keys[next]);
        let tangent = |at: usize| {
            let (before, after) = (keys[at.saturating_sub(1)], keys[(at + 1).min(keys.len() - 1)]);
            let rests = keys[at.saturating_sub(1)..keys.len().min(at + 2)].windows(2).any(|two| two[0].1 == two[1].1);
            (after.1 - before.1) * if rests { 0.0 } else { ((to - from) / (after.0 - before.0)) as f32 }
        };
        let t = ((frame - from) / (to - from)) as f32;
        a + (b - a) * (t * t * (3.0 - 2.0 * t)) + (tangent(next - 1) * (1.0 - t) - tangent(next) * t) * (t * (1.0 - t))
    }
}

/// A number that each agent draws for itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    /// The least that is drawn.
    pub low: f64,
    /// The most.
    pub high: f64,
}

impl Spread {
    /// The same number for everyone.
    pub fn exactly(value: f64) -> Self {
        Self { low: value, high: value }
    }

    /// One agent's number.
    pub fn draw(self, random: Random) -> f64 {
        self.low + (self.high - self.low) * f64::from(random.unit())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_keys_are_a_line_and_hold_outside() {
        let keyed = Keyed::new(vec![(10.0, 1.0f32), (20.0, 3.0)]).unwrap();
        assert_eq!([0.0, 12.5, 99.0].map(|frame| keyed.at(frame)), [1.0, 1.5, 3.0]);
    }

    #[test]
    fn a_middle_key_has_no_corner() {
        let keyed = Keyed::new(vec![(0.0, 0.0f32), (10.0, 5.0), (40.0, 2.0)]).unwrap();
        let (before, after) = (keyed.at(10.0) - keyed.at(9.99), keyed.at(10.01) - keyed.at(10.0));
        assert!((before - after).abs() < 5e-5 && keyed.at(10.0) == 5.0);
    }
}
