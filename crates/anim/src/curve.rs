//! Keys as they were authored.

use std::ops::{Add, Mul};

use glam::{Mat3, Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::hermite;

/// A value that a curve can carry.
pub trait Key: Copy + Add<Output = Self> + Mul<f32, Output = Self> {
    /// The straight way from one value to another.
    fn toward(self, other: Self, t: f32) -> Self {
        self * (1.0 - t) + other * t
    }

    /// Makes a weighted sum a legal value again.
    fn settled(self) -> Self {
        self
    }

    /// How far it is from another: a length, or an angle in radians.
    fn apart(self, other: Self) -> f32;

    /// -1 if its negative means the same and is nearer to another, as a rotation's may be, or else 1.
    fn sign_beside(self, _other: Self) -> f32 {
        1.0
    }

    /// With that sign.
    fn beside(self, other: Self) -> Self {
        self * self.sign_beside(other)
    }
}

impl Key for f32 {
    fn apart(self, other: Self) -> f32 {
        (self - other).abs()
    }
}

impl Key for Vec3 {
    fn apart(self, other: Self) -> f32 {
        self.distance(other)
    }
}

impl Key for Vec4 {
    fn apart(self, other: Self) -> f32 {
        self.distance(other)
    }
}

impl Key for Mat3 {
    fn apart(self, other: Self) -> f32 {
        (self - other).to_cols_array().into_iter().fold(0.0, |most, part| part.abs().max(most))
    }
}

impl Key for Quat {
    fn toward(self, other: Self, t: f32) -> Self {
        self.slerp(other, t).settled()
    }

    fn settled(self) -> Self {
        if self.length_squared() > 1e-12 { self.normalize() } else { Self::IDENTITY }
    }

    fn apart(self, other: Self) -> f32 {
        2.0 * (self.beside(other) - other).length()
    }

    fn sign_beside(self, other: Self) -> f32 {
        if self.dot(other) < 0.0 { -1.0 } else { 1.0 }
    }
}

/// What happens between keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Interpolation<T> {
    /// Each key holds until the next.
    Step,
    /// Straight lines, or great arcs for rotations.
    Linear,
    /// Hermite segments, with each key's incoming and outgoing slope per second.
    Cubic(Vec<[T; 2]>),
}

/// One animated value. Whoever makes it sees to it that there is a key, that times never fall, that the lists are
/// equally long and that every number is finite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve<T> {
    /// Seconds from the clip's start.
    pub times: Vec<f32>,
    /// The value at each time.
    pub values: Vec<T>,
    /// What happens between them.
    pub interpolation: Interpolation<T>,
}

impl<T: Key> Curve<T> {
    /// One value throughout.
    pub fn held(value: T) -> Self {
        Self { times: vec![0.0], values: vec![value], interpolation: Interpolation::Step }
    }

    /// Straight lines through a value at each time, or one key if they are all `alike`. There is at least one.
    pub fn through(times: &[f32], mut values: Vec<T>, alike: impl Fn(T, T) -> bool) -> Self {
        if values.iter().all(|&value| alike(values[0], value)) {
            values.truncate(1);
        }
        Self { times: times[..values.len()].to_vec(), values, interpolation: Interpolation::Linear }
    }

    /// The value at any time. It holds before the first key and after the last.
    pub fn at(&self, seconds: f32) -> T {
        let next = self.times.partition_point(|&time| time <= seconds);
        if next == 0 || next == self.times.len() {
            return self.values[next.saturating_sub(1)].settled();
        }
        let (a, b) = (self.values[next - 1], self.values[next]);
        let length = self.times[next] - self.times[next - 1];
        let t = (seconds - self.times[next - 1]) / length;
        match &self.interpolation {
            Interpolation::Step => a.settled(),
            Interpolation::Linear => a.settled().toward(b.settled(), t),
            Interpolation::Cubic(slopes) => {
                hermite((a, slopes[next - 1][1]), (b, slopes[next][0]), length, t).settled()
            }
        }
    }

    /// Applies a linear map to values and slopes, then adds `offset` to the values.
    pub fn transform(&mut self, linear: impl Fn(T) -> T, offset: Option<T>) {
        for value in &mut self.values {
            *value = offset.map_or(linear(*value), |offset| linear(*value) + offset);
        }
        if let Interpolation::Cubic(slopes) = &mut self.interpolation {
            slopes.iter_mut().for_each(|pair| *pair = pair.map(&linear));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cubic_curve_reproduces_a_cubic() {
        let interpolation = Interpolation::Cubic(vec![[3.0; 2], [27.0; 2]]);
        let cube = Curve { times: vec![1.0, 3.0], values: vec![1.0f32, 27.0], interpolation };
        assert_eq!([0.0, 1.5, 2.0, 9.0].map(|t| cube.at(t)), [1.0, 3.375, 8.0, 27.0]);
    }
}
