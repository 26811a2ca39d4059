//! Loops: tells whether a clip is one, closes its seam, and unrolls it so that it can be analysed like any other.

use glam::{Quat, Vec3};
use walla_anim::{Curve, Foot, Interpolation, JointId, Key, MotionPose, RawClip, Rigid, Root, Skeleton};
use walla_base::math::{direction_of, from_facing, plan, raised, twist_about_y, wrap_angle};

/// A clip loops if no joint ends further than this from where it began. Radians.
const SEAM_ANGLE: f32 = 0.09;
/// A lap that turns less than this goes straight, and the rest is seam. Radians.
const STRAIGHT_LAP: f32 = 0.14;

/// A pose that is given in a root's space, in the space around that root.
pub(crate) fn placed(pose: &MotionPose, root: Root) -> MotionPose {
    let (facing, turn) = (direction_of(root.heading), Quat::from_rotation_y(root.heading));
    let point = |point| root.position + from_facing(facing, point);
    let foot =
        |foot: &Foot| Foot { place: point(foot.place), heading: wrap_angle(foot.heading + root.heading), ..*foot };
    MotionPose {
        turns: pose.turns.iter().map(|&own| turn * own).collect(),
        pelvis: raised(point(plan(pose.pelvis)), pose.pelvis.y),
        feet: pose.feet.iter().map(foot).collect(),
        morphs: pose.morphs.clone(),
    }
}

/// The way back from a move.
pub(crate) fn undone(root: Root) -> Root {
    root.to(Root::default())
}

/// The move that takes the first pose to the last.
fn lap(poses: &[MotionPose], hips: JointId) -> Root {
    let (first, last) = (&poses[0], &poses[poses.len() - 1]);
    let turned = twist_about_y(last.turns[hips.index()] * first.turns[hips.index()].conjugate());
    let heading = if turned.abs() < STRAIGHT_LAP { 0.0 } else { turned };
    Root { position: plan(last.pelvis) - from_facing(direction_of(heading), plan(first.pelvis)), heading }
}

/// Whether the last pose is the first again. `watched` begins with the hips. A clip that calls itself a loop or a
/// cycle often lacks its closing frame, and is given the benefit of that. So is one that `is_gait` by its name.
pub(crate) fn closes((name, is_gait): (&str, bool), poses: &[MotionPose], watched: &[JointId]) -> bool {
    let is_named = is_gait || ["loop", "cycle"].iter().any(|word| name.to_lowercase().contains(word));
    let slack = if is_named { 5.0 } else { 1.0 };
    let (first, last, lap) = (&poses[0], &poses[poses.len() - 1], lap(poses, watched[0]));
    // A turn on the spot ends as it began, but nobody spins for ever.
    let spins = lap.heading != 0.0 && first.pelvis.distance(last.pelvis) < 0.3 && !is_named;
    let last = placed(last, undone(lap));
    !spins
        && (first.pelvis.y - last.pelvis.y).abs() < 0.02 * slack
        && watched
            .iter()
            .all(|joint| first.turns[joint.index()].angle_between(last.turns[joint.index()]) < SEAM_ANGLE * slack)
}

/// A cycle on the spot that ends one frame before its first pose comes round again, with that frame added.
pub(crate) fn with_closing_key(raw: &RawClip, skeleton: &Skeleton) -> Option<RawClip> {
    fn close<T: Key>(curve: &mut Curve<T>, end: f32) {
        curve.times.push(end);
        curve.values.push(curve.values[0]);
        if let Interpolation::Cubic(slopes) = &mut curve.interpolation {
            slopes.push(slopes[0]);
        }
    }
    let times = raw.joints.iter().filter_map(|curves| Some(&curves.rotation.as_ref()?.times));
    let frame = times.flat_map(|all| all.windows(2)).map(|pair| pair[1] - pair[0]).reduce(f32::min)?;
    let [first, before, last] = [0.0, raw.duration - frame, raw.duration].map(|at| raw.model_pose(skeleton, at));
    let apart =
        |a: &[Rigid], b: &[Rigid]| a.iter().zip(b).map(|(a, b)| a.translation.distance(b.translation)).sum::<f32>();
    let (step, seam) = (apart(&before, &last), apart(&last, &first));
    ((0.4 * step..2.0 * step).contains(&seam) && apart(&before, &first) > 1.2 * seam && frame < 0.1).then(|| {
        let mut closed = RawClip { duration: raw.duration + frame, ..raw.clone() };
        for curves in &mut closed.joints {
            curves.translation.iter_mut().for_each(|curve| close(curve, closed.duration));
            curves.rotation.iter_mut().for_each(|curve| close(curve, closed.duration));
        }
        closed.morphs.iter_mut().for_each(|morph| close(&mut morph.weight, closed.duration));
        closed
    })
}

/// Spreads the seam over the whole loop, then adds `laps` more before it and after it.
pub(crate) fn unrolled(mut poses: Vec<MotionPose>, hips: JointId, laps: usize) -> Vec<MotionPose> {
    let (lap, count) = (lap(&poses, hips), poses.len() - 1);
    let (wanted, last) = (placed(&poses[0], lap), poses[count].clone());
    for (at, pose) in poses.iter_mut().enumerate() {
        let share = at as f32 / count as f32;
        pose.pelvis += Vec3::Y * (wanted.pelvis.y - last.pelvis.y) * share;
        for ((turn, wanted), last) in pose.turns.iter_mut().zip(&wanted.turns).zip(&last.turns) {
            *turn *= Quat::IDENTITY.lerp(last.conjugate() * *wanted, share);
        }
        for ((foot, wanted), last) in pose.feet.iter_mut().zip(&wanted.feet).zip(&last.feet) {
            foot.place += (wanted.place - last.place) * share;
            foot.clearance += (wanted.clearance - last.clearance) * share;
            foot.heading += wrap_angle(wanted.heading - last.heading) * share;
        }
    }
    let mut root = (0..laps).fold(Root::default(), |root, _| root.then(undone(lap)));
    let mut all = Vec::new();
    for _ in 0..2 * laps + 1 {
        all.extend(poses[..count].iter().map(|pose| placed(pose, root)));
        root = root.then(lap);
    }
    all.push(placed(&poses[0], root));
    all
}
