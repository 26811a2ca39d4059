//! Finds a few cubic keys that give back a dense performance.

use glam::{Quat, Vec3};
use walla_anim::{Curve, Interpolation, JointCurves, JointId, Key};

use super::limbs::Pose;
use super::route::RATE;
use crate::skeleton::{HIPS, JOINTS, LEGS};
use crate::spline::hermite;

/// Keys fall on frames and half frames: every second sample.
const KEY_GRID: usize = 2;
/// How far the hips may stray. Metres.
const HIPS_SLACK: f32 = 0.001;
/// How far the pelvis may stray, and the joints down a planted leg. Each moves the sole about 2 mm. Radians.
const PELVIS_SLACK: f32 = 0.002;
const PLANTED_SLACK: [f32; 5] = [0.003, 0.006, 0.012, 0.03, 1.0];
/// A swinging leg may stray this many times further.
const SWING_SLACK: f32 = 3.5;
/// How far any other joint may stray. Radians.
const FREE_SLACK: f32 = 0.01;

/// Curves for every joint that moves. `poses` has one spare sample at each end, for the slopes there.
pub fn curves(poses: &[Pose]) -> Vec<JointCurves> {
    let keyed = |joint: usize| {
        let mut last = Quat::IDENTITY;
        let unflipped = poses.iter().map(|pose| {
            last = pose.rotations[joint].beside(last);
            last
        });
        let rotations: Vec<_> = unflipped.collect();
        let stray = |at: usize, value: Quat| 2.0 * (value - rotations[at]).length() / slack(joint, &poses[at]);
        let path = || {
            let places: Vec<Vec3> = poses.iter().map(|pose| pose.hips).collect();
            fit(&places, |at, value| value.distance(places[at]) / HIPS_SLACK)
        };
        let moves = joint == HIPS || rotations.iter().any(|own| !own.abs_diff_eq(Quat::IDENTITY, 1e-5));
        moves.then(|| JointCurves {
            joint: JointId(joint as u16),
            translation: (joint == HIPS).then(path),
            rotation: Some(fit(&rotations, stray)),
        })
    };
    (0..JOINTS).filter_map(keyed).collect()
}

fn slack(joint: usize, pose: &Pose) -> f32 {
    let in_leg = |side: usize| {
        let slack = PLANTED_SLACK[LEGS[side].iter().position(|&own| own == joint)?];
        Some(if pose.planted[side] { slack } else { slack * SWING_SLACK })
    };
    in_leg(0).or(in_leg(1)).unwrap_or(if joint == HIPS { PELVIS_SLACK } else { FREE_SLACK })
}

/// From each key, reaches as far as it can while `stray` stays under 1. Tangents are unbroken.
pub fn fit<T: Key>(samples: &[T], stray: impl Fn(usize, T) -> f32) -> Curve<T> {
    /// A span that fails may still fit when it is longer, so this many more are tried.
    const PATIENCE: usize = 6;
    let key = |at: usize| (samples[at], (samples[at + 1] + samples[at - 1] * -1.0) * (RATE / 2.0));
    let fits = |from: usize, to: usize| {
        let span = (to - from) as f32;
        let value = |at: usize| hermite(key(from), key(to), span / RATE, (at - from) as f32 / span).settled();
        (from + 1..to).all(|at| stray(at, value(at)) < 1.0)
    };
    let (mut chosen, mut from, last) = (vec![1], 1, samples.len() - 2);
    while from < last {
        let mut best = from + KEY_GRID;
        for to in (from + 2 * KEY_GRID..=last).step_by(KEY_GRID) {
            if to > best + PATIENCE * KEY_GRID {
                break;
            }
            best = if fits(from, to) { to } else { best };
        }
        chosen.push(best);
        from = best;
    }
    Curve {
        times: chosen.iter().map(|&at| (at - 1) as f32 / RATE).collect(),
        values: chosen.iter().map(|&at| samples[at]).collect(),
        interpolation: Interpolation::Cubic(chosen.iter().map(|&at| [key(at).1; 2]).collect()),
    }
}
