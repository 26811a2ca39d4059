//! The locomotion root: where a take goes, with its sway left in the body.

use glam::{Vec2, Vec3};
use walla_anim::{JointId, MotionPose, Root};
use walla_base::math::{ease_between, heading_of, plan, raised, twist_about_y, wrap_angle};
use walla_base::series::{quantile, rates, smooth};

use crate::contacts::usual_floor;

/// The bell that takes the sway out of the position. Wider ones begin to slide the root out from under a stop. Seconds.
const POSITION_SIGMA: f32 = 0.25;
/// The same for the heading.
const HEADING_SIGMA: f32 = 0.3;
/// A foot within this of its lowest is bearing weight. Metres.
const BEARING_HEIGHT: f32 = 0.015;
/// A clip plays on the spot if its bearing feet slide faster than this and its hips stay put. Metres a second.
const TREADMILL_SPEED: f32 = 0.2;

/// The root under each pose. `trunk` is the hips and the chest.
pub(crate) fn derive(poses: &[MotionPose], trunk: [JointId; 2], step: f32) -> Vec<Root> {
    let positions = smooth(&poses.iter().map(|pose| plan(pose.pelvis)).collect::<Vec<_>>(), POSITION_SIGMA / step);
    let mut heading = 0.0;
    let facing = poses.iter().map(|pose| {
        // The line across the hips stays level when the body bends over or lies on its back.
        let left: Vec3 = pose.turns[trunk[0].index()] * Vec3::X * 2.0 + pose.turns[trunk[1].index()] * Vec3::X;
        let level = plan(left).length_squared() > 0.5;
        let now = if level { heading_of(plan(left).perp()) } else { twist_about_y(pose.turns[trunk[0].index()]) };
        heading += wrap_angle(now - heading);
        heading
    });
    let facing = smooth(&facing.collect::<Vec<_>>(), HEADING_SIGMA / step);
    // Someone who walks forward heads where they go, whatever way their hips are turned.
    let crab = rates(&positions, step).into_iter().zip(&facing).map(|(velocity, facing)| {
        let angle = wrap_angle(heading_of(velocity) - facing);
        angle * ease_between(0.3, 0.7, velocity.length()) * ease_between(0.9, 0.6, angle.abs())
    });
    let crab = smooth(&crab.collect::<Vec<_>>(), 0.1 / step);
    (0..poses.len()).map(|at| Root { position: positions[at], heading: facing[at] + crab[at] }).collect()
}

/// If the clip plays on the spot, moves it so that its bearing feet stand still, and says so. A loop gets one pace.
pub(crate) fn add_travel(poses: &mut [MotionPose], step: f32, looped: bool) -> bool {
    let strayed = poses.iter().map(|pose| plan(pose.pelvis - poses[0].pelvis).length()).fold(0.0, f32::max);
    let floor = usual_floor(poses);
    let slides = [0, 1].map(|leg| rates(&poses.iter().map(|pose| pose.feet[leg].place).collect::<Vec<_>>(), step));
    let bearing = |at: usize| {
        let leg = usize::from(poses[at].feet[1].clearance < poses[at].feet[0].clearance);
        (poses[at].feet[leg].clearance < floor + BEARING_HEIGHT).then_some((at, -slides[leg][at]))
    };
    let paces: Vec<(usize, Vec2)> = (0..poses.len()).filter_map(bearing).collect();
    let median = |paces: &[(usize, Vec2)]| {
        Vec2::from_array([0, 1].map(|axis| quantile(paces.iter().map(|pace| pace.1[axis]), 0.5).unwrap_or_default()))
    };
    let pace_near = |at: usize| {
        let (next, reach) = (paces.partition_point(|pace| pace.0 < at), (0.15 / step) as usize);
        median(&paces[next.saturating_sub(reach)..paces.len().min(next + reach + 1)])
    };
    let travel: Vec<_> =
        if looped { vec![median(&paces); poses.len()] } else { (0..poses.len()).map(pace_near).collect() };
    let brisk = quantile(travel.iter().map(|pace| pace.length()), 0.7).unwrap_or_default();
    // Feet that slide every way are dancing.
    let is_steady = median(&paces).length() > 0.3 * brisk;
    if brisk < TREADMILL_SPEED || !is_steady || strayed > 0.4 * brisk * step * poses.len() as f32 {
        return false;
    }
    let mut gone = Vec2::ZERO;
    for (pose, pace) in poses.iter_mut().zip(smooth(&travel, 0.1 / step)) {
        pose.pelvis += raised(gone, 0.0);
        pose.feet.iter_mut().for_each(|foot| foot.place += gone);
        gone += pace * step;
    }
    true
}
