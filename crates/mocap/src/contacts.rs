//! Finds when each foot is planted, and brings the floor to zero under those feet.

use std::ops::Range;

use glam::Vec3;
use walla_anim::{MotionPose, Root};
use walla_base::math::{ease, raised};
use walla_base::series::{quantile, rates, runs, smooth, widened};

/// A foot is surely planted under this speed, plus a fifth of the body's. Metres a second.
const STILL_SPEED: f32 = 0.15;
/// It stays planted up to this speed, plus a share of the body's: captured feet squash and swim.
const HELD_SPEED: f32 = 0.25;
const HELD_SHARE: f32 = 0.4;
/// A still foot that is higher than this is held in the air. Metres.
const HIGHEST_CONTACT: f32 = 0.05;
/// A contact ends when its foot is this far over its own lowest. Metres.
const PEEL_HEIGHT: f32 = 0.022;
/// Shorter gaps and shorter contacts are flicker. Seconds.
const SHORTEST_SWING: f32 = 0.1;
const SHORTEST_CONTACT: f32 = 0.06;
/// A still foot over the floor is at the top of a jump, unless it stays for this long. Seconds.
const RAISED_CONTACT: f32 = 0.3;
/// The least that a swinging foot clears the ground by, per metre a second of its speed, and at most.
const SWING_CLEARANCE: (f32, f32) = (0.008, 0.02);

/// Nobody is off the ground for longer than this. Seconds.
const LONGEST_FLIGHT: f32 = 1.0;
/// Someone whose pelvis is less far over their lower foot may be lying, rolling or on their hands. Metres.
const UPRIGHT: f32 = 0.5;

fn lowest(pose: &MotionPose) -> f32 {
    pose.feet.iter().map(|foot| foot.clearance).fold(f32::INFINITY, f32::min)
}

/// The height that a take's lower foot keeps coming down to.
pub(crate) fn usual_floor(poses: &[MotionPose]) -> f32 {
    quantile(poses.iter().map(lowest), 0.1).unwrap_or_default()
}

/// Takes out a floor that rises and falls: inertial suits drift, and some takes cross uneven ground.
pub(crate) fn level(poses: &mut [MotionPose], step: f32) {
    let usual = usual_floor(poses);
    let shown = |pose: &MotionPose| if pose.pelvis.y - lowest(pose) > UPRIGHT { lowest(pose) } else { usual };
    let reach = (0.5 * LONGEST_FLIGHT / step) as usize;
    // The least and then the greatest over a flight's length cuts off every jump and keeps every slope.
    let floors = widened(&widened(&poses.iter().map(shown).collect::<Vec<_>>(), reach, f32::min), reach, f32::max);
    for (pose, floor) in poses.iter_mut().zip(smooth(&floors, 0.2 / step)) {
        pose.pelvis.y -= floor;
        pose.feet.iter_mut().for_each(|foot| foot.clearance -= floor);
    }
}

/// The samples during which one foot is planted, both ends included.
pub(crate) fn find(poses: &[MotionPose], roots: &[Root], leg: usize, step: f32) -> Vec<Range<usize>> {
    let points: Vec<Vec3> = poses.iter().map(|pose| raised(pose.feet[leg].place, pose.feet[leg].clearance)).collect();
    let speeds: Vec<_> = rates(&points, step).into_iter().map(Vec3::length).collect();
    let paces = rates(&roots.iter().map(|root| root.position).collect::<Vec<_>>(), step);
    let floor = usual_floor(poses);
    let is_slow = |at: usize| speeds[at] < HELD_SPEED + HELD_SHARE * paces[at].length();
    // A foot on a step or a rock bears weight too: it is long still, and for a while it is the lower of the two.
    let bears =
        |at: usize| points[at].y <= poses[at].feet[leg ^ 1].clearance && poses[at].pelvis.y - points[at].y > UPRIGHT;
    let mut floors = vec![floor; poses.len()];
    for run in runs(poses.len(), is_slow) {
        let own = quantile(run.clone().filter(|&at| bears(at)).map(|at| points[at].y), 0.5);
        if let Some(own) = own.filter(|&own| own > floor + HIGHEST_CONTACT && run.len() as f32 * step > RAISED_CONTACT)
        {
            floors[run].fill(own);
        }
    }
    let held = |at: usize| is_slow(at) && points[at].y < floors[at] + HIGHEST_CONTACT;
    let mut all: Vec<Range<usize>> = Vec::new();
    for run in runs(poses.len(), held) {
        let own_floor = quantile(run.clone().map(|at| points[at].y), 0.5).unwrap_or_default();
        let mut down = run.clone().filter(|&at| points[at].y < own_floor + PEEL_HEIGHT);
        let is_sure = run.clone().any(|at| speeds[at] < STILL_SPEED + 0.2 * paces[at].length());
        let Some(first) = down.next().filter(|_| is_sure) else { continue };
        let last = down.next_back().unwrap_or(first);
        match all.last_mut() {
            Some(before) if (first - before.end) as f32 * step < SHORTEST_SWING => before.end = last,
            _ => all.push(first..last),
        }
    }
    let at_an_end = |run: &Range<usize>| run.end > run.start && (run.start == 0 || run.end == poses.len() - 1);
    all.retain(|run| run.len() as f32 * step >= SHORTEST_CONTACT || at_an_end(run));
    all
}

/// Lowers the body onto the floor that its planted feet show, and each foot onto it while it is planted.
pub(crate) fn ground(poses: &mut [MotionPose], contacts: &[Vec<Range<usize>>; 2], step: f32) {
    let heights = [0, 1].map(|leg| poses.iter().map(|pose| pose.feet[leg].clearance).collect::<Vec<_>>());
    let lowest = heights.iter().flatten().copied().fold(f32::INFINITY, f32::min);
    let floors = [0, 1].map(|leg| floor_under(&heights[leg], &contacts[leg]).unwrap_or(vec![lowest; poses.len()]));
    let shared: Vec<_> = floors[0].iter().zip(&floors[1]).map(|(left, right)| left.midpoint(*right)).collect();
    poses.iter_mut().zip(smooth(&shared, 0.5 / step)).for_each(|(pose, floor)| pose.pelvis.y -= floor);
    for (leg, floor) in floors.iter().enumerate() {
        let speeds = rates(&poses.iter().map(|pose| pose.feet[leg].place).collect::<Vec<_>>(), step);
        for (at, pose) in poses.iter_mut().enumerate() {
            let least = (SWING_CLEARANCE.0 * speeds[at].length()).min(SWING_CLEARANCE.1);
            let planted = contacts[leg].iter().any(|run| (run.start..=run.end).contains(&at));
            pose.feet[leg].clearance = if planted { 0.0 } else { (heights[leg][at] - floor[at]).max(least) };
        }
    }
}

/// A foot's own height while it is planted, and an eased way from each contact to the next.
fn floor_under(heights: &[f32], contacts: &[Range<usize>]) -> Option<Vec<f32>> {
    let (first, last) = (contacts.first()?.start, contacts.last()?.end);
    let floor = |at: usize| {
        let at = at.clamp(first, last);
        let next = contacts.partition_point(|run| run.end < at);
        if contacts[next].start <= at {
            return heights[at];
        }
        let (from, to) = (contacts[next - 1].end, contacts[next].start);
        heights[from] + (heights[to] - heights[from]) * ease((at - from) as f32 / (to - from) as f32)
    };
    Some((0..heights.len()).map(floor).collect())
}
