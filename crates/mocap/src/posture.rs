//! Takes the crouch out of capture whose skeleton has longer legs than its performer had.
//!
//! A solver that misplaces the hip joints keeps the knees bent by 15 degrees or so through a whole take. The hips are
//! then a centimetre or two low, which is hard to measure and easy to see.

use std::ops::Range;

use glam::{Quat, Vec3};
use walla_anim::MotionPose;
use walla_base::math::{ease_between, plan, raised};
use walla_base::series::{quantile, rates, smooth};

use crate::STANDARD_LEG;
use crate::profile::Profile;

/// The share of its length that a leg has when someone stands or walks over it: a knee bent by about 11 degrees.
const EASY_REACH: f32 = 0.995;
/// Hips that are lower than that by up to the first are raised. By the second, they are meant to be low. Metres.
const CROUCH: (f32, f32) = (0.035, 0.06);
/// Between these speeds a walk becomes a run, whose knees are rightly bent. Metres a second.
const RUNNING: (f32, f32) = (1.8, 2.3);
/// The bell that spreads the lift over whole steps, which leaves the bob of each as it was. Seconds.
const LIFT_SIGMA: f32 = 0.3;

/// Raises the pelvis until the straightest planted leg of each step is nearly straight.
pub(crate) fn stand_tall(poses: &mut [MotionPose], planted: &[Vec<Range<usize>>; 2], profile: &Profile, step: f32) {
    let anatomy = &profile.anatomy;
    let middle = anatomy.pelvis(&profile.reference);
    let headroom = |pose: &MotionPose, leg: usize| {
        let ([thigh, _, ankle], foot) = (anatomy.legs[leg], pose.feet[leg]);
        let hip = pose.pelvis + pose.turns[anatomy.hips.index()] * (profile.at(thigh) - middle);
        let turn = pose.turns[ankle.index()];
        let span = hip - raised(foot.place, 0.0) - profile.soles[leg].ankle(turn, Quat::from_rotation_y(foot.heading));
        ((EASY_REACH * STANDARD_LEG).powi(2) - plan(span).length_squared()).max(0.0).sqrt() - span.y
    };
    let mut rooms = vec![f32::INFINITY; poses.len()];
    for (leg, runs) in planted.iter().enumerate() {
        for at in runs.iter().flat_map(|run| run.start..poses.len().min(run.end + 1)) {
            rooms[at] = rooms[at].min(headroom(&poses[at], leg));
        }
    }
    let speeds = rates(&poses.iter().map(|pose| pose.pelvis).collect::<Vec<_>>(), step);
    let reach = (LIFT_SIGMA / step) as usize;
    let lift = |at: usize| {
        let near = at.saturating_sub(reach)..poses.len().min(at + reach + 1);
        let room = quantile(rooms[near.clone()].iter().map(|room| room.min(1.0)), 0.25).unwrap_or_default();
        let speed = (speeds[near.clone()].iter().sum::<Vec3>() / near.len() as f32).length();
        room.max(0.0) * ease_between(CROUCH.1, CROUCH.0, room) * ease_between(RUNNING.1, RUNNING.0, speed)
    };
    let lifts = smooth(&(0..poses.len()).map(lift).collect::<Vec<_>>(), LIFT_SIGMA / step);
    poses.iter_mut().zip(lifts).for_each(|(pose, lift)| pose.pelvis.y += lift);
}
