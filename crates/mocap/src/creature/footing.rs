//! Finds an animal's pace and its contacts from feet that were keyed by eye, and makes those feet hold still.

use std::ops::Range;

use glam::Vec2;
use walla_anim::MotionPose;
use walla_base::math::{ease, plan, raised};
use walla_base::series::{quantile, rates, runs};

/// A foot within this of its own lowest bears weight, and within the second it may. Metres, for the standard leg.
const BEARING: (f32, f32) = (0.015, 0.035);
/// A foot whose lowest is higher than this never reaches the ground.
const HIGHEST_FLOOR: f32 = 0.1;
/// A foot that is planted firmly, and one that is planted at all, skate at no more than these shares of the body's
/// speed, and at this many metres a second.
const SKATE: (f32, f32, f32) = (0.12, 0.88, 0.1);
/// A clip plays on the spot if its bearing feet slide faster than this. Metres a second.
const TREADMILL_SPEED: f32 = 0.2;
/// The least that a foot is lifted in the middle of a long swing. Metres.
const LEAST_LIFT: f32 = 0.04;
/// Shorter gaps and shorter contacts are flicker. Seconds.
const SHORTEST_SWING: f32 = 0.08;
const SHORTEST_CONTACT: f32 = 0.03;
/// An animal whose body is under this share of its standing height is lying down, and its feet bear nothing.
const LYING: f32 = 0.6;

/// For each leg, the samples during which its foot is planted, both ends included.
pub(super) type Contacts = Vec<Vec<Range<usize>>>;

/// One foot through a clip.
struct Trace {
    heights: Vec<f32>,
    velocities: Vec<Vec2>,
}

impl Trace {
    /// Heights are over the foot's own lowest.
    fn new(poses: &[MotionPose], leg: usize, step: f32) -> Self {
        let floor = quantile(poses.iter().map(|pose| pose.feet[leg].clearance), 0.08).unwrap_or_default();
        let floor = floor.clamp(0.0, HIGHEST_FLOOR);
        Self {
            heights: poses.iter().map(|pose| pose.feet[leg].clearance - floor).collect(),
            velocities: rates(&poses.iter().map(|pose| pose.feet[leg].place).collect::<Vec<_>>(), step),
        }
    }

    fn contacts(&self, pace: Vec2, speed: f32, stands: &[bool], step: f32) -> Vec<Range<usize>> {
        let is_low = |at: usize| stands[at] && self.heights[at] < BEARING.1 + 0.004 * speed;
        let skate = |at: usize| (self.velocities[at] + pace).length();
        let still = |share: f32| move |&at: &usize| is_low(at) && skate(at) < SKATE.2 + share * speed;
        let count = |share: f32| (0..stands.len()).filter(still(share)).count();
        // Feet that swing like pendulums are right at no moment, and are down whenever they are low and going back.
        let is_firm = 3 * count(SKATE.0) >= 2 * count(SKATE.1);
        let is_down = |at: usize| {
            let goes_back = is_low(at) && self.velocities[at].dot(pace) < -(1.0 - SKATE.1) * pace.length_squared();
            if is_firm { still(SKATE.0)(&at) } else { goes_back || pace == Vec2::ZERO && still(SKATE.1)(&at) }
        };
        let mut all: Vec<Range<usize>> = Vec::new();
        for run in runs(stands.len(), is_down) {
            match all.last_mut() {
                Some(before) if (run.start - before.end) as f32 * step < SHORTEST_SWING => before.end = run.end - 1,
                _ => all.push(run.start..run.end - 1),
            }
        }
        all.retain(|run| run.len() as f32 * step >= SHORTEST_CONTACT);
        all
    }
}

/// Finds the contacts. If the clip plays on the spot, gives its pace too, and moves it at that pace.
pub(super) fn find(poses: &mut [MotionPose], standing: f32, step: f32) -> (Contacts, Option<Vec2>) {
    let traces: Vec<_> = (0..poses[0].feet.len()).map(|leg| Trace::new(poses, leg, step)).collect();
    let stands: Vec<_> = poses.iter().map(|pose| pose.pelvis.y > LYING * standing).collect();
    let contacts = |pace: Vec2, speed: f32| -> Contacts {
        traces.iter().map(|trace| trace.contacts(pace, speed, &stands, step)).collect()
    };
    let slides = |axis: usize| {
        let all = traces.iter().flat_map(|trace| trace.heights.iter().zip(&trace.velocities));
        all.filter(|(height, _)| **height < BEARING.0).map(move |(_, velocity)| -velocity[axis])
    };
    let guess = Vec2::from_array([0, 1].map(|axis| quantile(slides(axis), 0.5).unwrap_or_default()));
    let own = plan(poses[poses.len() - 1].pelvis - poses[0].pelvis).length() / (step * poses.len() as f32);
    if guess.length() < TREADMILL_SPEED.max(own) {
        let speeds = rates(&poses.iter().map(|pose| plan(pose.pelvis)).collect::<Vec<_>>(), step);
        let usual = quantile(speeds.into_iter().map(Vec2::length), 0.5).unwrap_or_default();
        return (contacts(Vec2::ZERO, usual), None);
    }
    // The pace at which the feet skate as far forward as back.
    let (mut gone, mut samples) = (Vec2::ZERO, 0);
    for (leg, run) in
        contacts(guess, guess.length()).iter().enumerate().flat_map(|(leg, all)| all.iter().map(move |run| (leg, run)))
    {
        gone += poses[run.start].feet[leg].place - poses[run.end].feet[leg].place;
        samples += run.len();
    }
    let pace = if samples == 0 { guess } else { gone / (samples as f32 * step) };
    let pace = if pace.x.abs() < 0.25 * pace.y.abs() { pace.with_x(0.0) } else { pace };
    for (at, pose) in poses.iter_mut().enumerate() {
        let gone = pace * (at as f32 * step);
        pose.pelvis += raised(gone, 0.0);
        pose.feet.iter_mut().for_each(|foot| foot.place += gone);
    }
    (contacts(pace, pace.length()), Some(pace))
}

/// Holds each foot on one footprint while it is planted, and shares out what that moved it by over its swings.
pub(super) fn lock(poses: &mut [MotionPose], contacts: &Contacts) {
    let planted = || {
        contacts
            .iter()
            .enumerate()
            .flat_map(|(leg, all)| all.iter().flat_map(move |run| run.clone().map(move |at| (leg, at))))
    };
    let floor = quantile(planted().map(|(leg, at)| poses[at].feet[leg].clearance), 0.5).unwrap_or_default();
    poses.iter_mut().for_each(|pose| pose.pelvis.y -= floor);
    for (leg, all) in contacts.iter().enumerate().filter(|(_, all)| !all.is_empty()) {
        let points: Vec<_> = poses.iter().map(|pose| raised(pose.feet[leg].place, pose.feet[leg].clearance)).collect();
        let print = |run: &Range<usize>| {
            (points[run.start..=run.end].iter().sum::<glam::Vec3>() / (run.len() + 1) as f32).with_y(0.0)
        };
        let prints: Vec<_> = all.iter().map(print).collect();
        for (at, pose) in poses.iter_mut().enumerate() {
            let within = at.clamp(all[0].start, all[all.len() - 1].end);
            let next = all.partition_point(|run| run.end < within);
            let (change, least) = if all[next].start <= within {
                (prints[next] - points[within], 0.0)
            } else {
                let (from, to) = (all[next - 1].end, all[next].start);
                let (along, stride) = ((within - from) as f32 / (to - from) as f32, prints[next] - prints[next - 1]);
                let least = LEAST_LIFT.min(0.1 * stride.length()) * 4.0 * along * (1.0 - along);
                ((prints[next - 1] - points[from]).lerp(prints[next] - points[to], ease(along)), least)
            };
            let point = points[at] + change;
            (pose.feet[leg].place, pose.feet[leg].clearance) = (plan(point), point.y.max(least));
        }
    }
}
