//! A smooth curve through points, measured by its length.

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::math::plan;

use crate::Aabb;

/// Straight pieces between two of the points that a path goes through.
const PIECES: usize = 16;

/// A curve, as many short straight pieces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Path {
    points: Vec<Vec3>,
    /// The length up to each point.
    lengths: Vec<f32>,
}

impl Path {
    /// The curve through some points. It closes smoothly if the last is the first. None unless two of them differ.
    pub fn through(given: &[Vec3]) -> Option<Self> {
        let mut given = given.to_vec();
        given.dedup_by(|a, b| a.distance(*b) < 1e-3);
        let last = given.len().checked_sub(1).filter(|&last| last > 0)?;
        let is_closed = last > 2 && given[0].distance(given[last]) < 1e-3;
        // A tangent no longer than the shorter chord beside it cannot make the curve loop or swing wide.
        let tangent = |at: usize| {
            let before = if at > 0 {
                at - 1
            } else if is_closed {
                last - 1
            } else {
                return given[1] - given[0];
            };
            let after = if at < last {
                at + 1
            } else if is_closed {
                1
            } else {
                return given[last] - given[last - 1];
            };
            let (from, to) = (given[at] - given[before], given[after] - given[at]);
            (from.normalize() + to.normalize()) * (0.55 * from.length().min(to.length()))
        };
        let mut points = vec![given[0]];
        for at in 0..last {
            let (a, b, out, into) = (given[at], given[at + 1], tangent(at), tangent(at + 1));
            points.extend((1..=PIECES).map(|piece| {
                let t = piece as f32 / PIECES as f32;
                a + (b - a) * (t * t * (3.0 - 2.0 * t)) + (out * (1.0 - t) - into * t) * (t * (1.0 - t))
            }));
        }
        let mut lengths = vec![0.0];
        points.windows(2).for_each(|pair| lengths.push(lengths[lengths.len() - 1] + pair[0].distance(pair[1])));
        Some(Self { points, lengths })
    }

    /// In metres.
    pub fn length(&self) -> f32 {
        self.lengths[self.lengths.len() - 1]
    }

    /// Whether it ends where it begins.
    pub fn is_closed(&self) -> bool {
        self.points[0].distance(self.points[self.points.len() - 1]) < 2e-3
    }

    /// The ends of its pieces.
    pub fn points(&self) -> &[Vec3] {
        &self.points
    }

    /// The box around it.
    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.points.iter().copied())
    }

    fn piece(&self, along: f32) -> usize {
        self.lengths.partition_point(|&length| length <= along).clamp(1, self.points.len() - 1) - 1
    }

    /// The point at a length along it. Beyond its ends a closed path goes round again, and another goes straight on.
    pub fn at(&self, along: f32) -> Vec3 {
        let along = if self.is_closed() { along.rem_euclid(self.length()) } else { along };
        let piece = self.piece(along);
        let (a, b) = (self.points[piece], self.points[piece + 1]);
        a + (b - a).normalize_or_zero() * (along - self.lengths[piece])
    }

    /// The unit direction there, evened over a metre.
    pub fn direction(&self, along: f32) -> Vec3 {
        (self.at(along + 0.5) - self.at(along - 0.5)).normalize_or(Vec3::Z)
    }

    /// The length along it of the point that is nearest in plan, among the pieces between two lengths.
    pub fn nearest(&self, to: Vec2, (from, until): (f32, f32)) -> f32 {
        let on = |piece: usize| {
            let (a, step) = (plan(self.points[piece]), plan(self.points[piece + 1] - self.points[piece]));
            let t = ((to - a).dot(step) / step.length_squared().max(1e-12)).clamp(0.0, 1.0);
            (
                (a + step * t).distance_squared(to),
                self.lengths[piece] + (self.lengths[piece + 1] - self.lengths[piece]) * t,
            )
        };
        (self.piece(from)..=self.piece(until)).map(on).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(from, |best| best.1)
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use super::*;

    #[test]
    fn a_ring_of_points_gives_a_circle() {
        let on_ring = |at: i32| Vec3::new((at as f32 * TAU / 8.0).sin(), 0.0, (at as f32 * TAU / 8.0).cos()) * 10.0;
        let path = Path::through(&(0..=8).map(on_ring).collect::<Vec<_>>()).unwrap();
        assert!(path.is_closed() && (path.length() - 10.0 * TAU).abs() < 0.1);
        assert!((0..90).all(|along| (path.at(along as f32).length() - 10.0).abs() < 0.03));
        assert!((path.nearest(Vec2::new(20.0, 0.0), (0.0, 60.0)) - 2.5 * TAU).abs() < 0.3);
        assert_eq!(Path::through(&[Vec3::X, Vec3::X]), None);
    }
}
