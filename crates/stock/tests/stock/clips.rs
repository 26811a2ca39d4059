use std::sync::LazyLock;

use glam::Vec3;
use walla_anim::{Interpolation, RawClip, Rigid};
use walla_rig::Character;

use crate::joint;

static CLIPS: LazyLock<Character> = LazyLock::new(walla_stock::clips);

fn clip(name: &str) -> &'static RawClip {
    CLIPS.clips.iter().find(|clip| clip.name == name).unwrap()
}

/// A joint at evenly spaced times, both ends included.
fn track(clip: &RawClip, name: &str, steps: usize) -> Vec<Rigid> {
    let at = joint(&CLIPS.skeleton, name);
    (0..=steps).map(|step| clip.model_pose(&CLIPS.skeleton, clip.duration * step as f32 / steps as f32)[at]).collect()
}

#[test]
fn keys_are_cubic_and_sparse() {
    for clip in &CLIPS.clips {
        let curves: Vec<_> = clip.joints.iter().filter_map(|joint| joint.rotation.as_ref()).collect();
        assert!(curves.iter().all(|curve| matches!(curve.interpolation, Interpolation::Cubic(_))));
        let rate = curves.iter().map(|curve| curve.times.len() - 1).sum::<usize>() as f32 / curves.len() as f32;
        let most = match clip.name.as_str() {
            name if name.starts_with("idle") => 1.5,
            // It jumps twice a second.
            "cheer_3" => 12.0,
            _ => 8.0,
        };
        assert!(rate / clip.duration < most, "{} has {} keys a second", clip.name, rate / clip.duration);
    }
}

#[test]
fn planted_feet_neither_slide_nor_sink_between_keys() {
    let rest = CLIPS.skeleton.rest_model();
    for (clip, side) in CLIPS.clips.iter().flat_map(|clip| ["Left", "Right"].map(|side| (clip, side))) {
        let (name, steps) = (format!("{side}Toes"), (clip.duration * 100.0) as usize);
        let height = rest[joint(&CLIPS.skeleton, &name)].translation.y;
        let toes = track(clip, &name, steps);
        let lowest = toes.iter().map(|toes| toes.translation.y - height).fold(1.0, f32::min);
        assert!(lowest.abs() < 0.006, "{}: the lowest that the ball gets is {lowest}", clip.name);

        let is_down = |toes: &Rigid| toes.translation.y < height + 0.005 && (toes.rotation * Vec3::Y).y > 0.999;
        let stances: Vec<_> = toes.chunk_by(|a, b| is_down(a) == is_down(b)).filter(|run| is_down(&run[0])).collect();
        let least = if ["dive", "fall", "get_up"].contains(&clip.name.as_str()) { 0 } else { steps / 5 };
        assert!(stances.iter().map(|run| run.len()).sum::<usize>() > least, "{} is hardly planted", clip.name);
        for stance in stances {
            let middle = stance.iter().map(|toes| toes.translation).sum::<Vec3>() / stance.len() as f32;
            let slide = stance.iter().map(|toes| (toes.translation - middle).with_y(0.0).length()).fold(0.0, f32::max);
            assert!(slide < 0.007, "{}: the {side} ball slides {slide}", clip.name);
        }
    }
}

#[test]
fn the_walk_has_the_measured_joint_angles() {
    let [hip, knee, ankle] = ["LeftUpperLeg", "LeftLowerLeg", "LeftFoot"].map(|name| track(clip("walk"), name, 100));
    let swing = |from: &Rigid, to: &Rigid| {
        let bone = to.translation - from.translation;
        bone.z.atan2(-bone.y).to_degrees()
    };
    // Adult means at a natural cadence, by percent of the stride. People differ from them by about 6 degrees.
    let knees = [(0, 4.0), (15, 21.0), (30, 12.0), (40, 8.0), (50, 14.0), (72, 64.0), (80, 54.0), (90, 18.0)];
    for (at, measured) in knees {
        let bend = swing(&hip[at], &knee[at]) - swing(&knee[at], &ankle[at]);
        assert!((bend - measured).abs() < 7.0, "the knee is at {bend} at {at}%");
    }
    for (at, measured) in [(0, 21.0), (30, -1.0), (50, -15.0), (85, 24.0)] {
        let thigh = swing(&hip[at], &knee[at]);
        assert!((thigh - measured).abs() < 6.0, "the thigh is at {thigh} at {at}%");
    }
    let toes_up = |at: usize| (ankle[at].rotation * Vec3::Z).y.asin().to_degrees();
    assert!((15.0..25.0).contains(&toes_up(0)) && toes_up(20).abs() < 1.0 && toes_up(60) < -45.0);
}

#[test]
fn cycles_close_and_travel_at_their_speeds() {
    for (name, speed) in [("walk_slow", 0.9), ("walk", 1.3), ("walk_brisk", 1.6), ("run", 2.9), ("idle", 0.0)] {
        let clip = clip(name);
        let [first, last] = [0.0, clip.duration].map(|seconds| clip.model_pose(&CLIPS.skeleton, seconds));
        for (first, last) in first.iter().zip(last) {
            let seam = last.translation - first.translation - Vec3::Z * speed * clip.duration;
            assert!(seam.length() < 0.003, "{name} ends {seam} from where it should");
        }
    }
}

#[test]
fn starts_stops_and_turns_meet_the_idle_and_turn_as_named() {
    let ends = |name: &str| [0.0, clip(name).duration].map(|seconds| clip(name).model_pose(&CLIPS.skeleton, seconds));
    let [stand, _] = ends("idle");
    for (name, end) in [("start", 0), ("start_180", 0), ("stop", 1), ("turn_90", 0), ("turn_90", 1), ("wave", 1)] {
        let pose = &ends(name)[end];
        let local = |pose: &[Rigid], at: usize| (pose[0].inverse() * pose[at]).translation;
        let furthest = (0..pose.len()).map(|at| local(pose, at).distance(local(&stand, at))).fold(0.0, f32::max);
        assert!(furthest < 0.04, "{name} is {furthest} from the idle");
    }
    for clip in CLIPS.clips.iter().filter(|clip| clip.name.contains("turn") || clip.name.starts_with("start")) {
        let Some(Ok(degrees)) = clip.name.rsplit('_').next().map(str::parse::<f32>) else { continue };
        let facing = ends(&clip.name)[1][0].rotation * Vec3::Z;
        assert!(
            facing.angle_between(glam::Quat::from_rotation_y(degrees.to_radians()) * Vec3::Z) < 0.15,
            "{}",
            clip.name
        );
    }
}
