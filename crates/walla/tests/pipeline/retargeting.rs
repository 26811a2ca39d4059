use std::f32::consts::FRAC_PI_2;
use std::sync::{Arc, LazyLock};

use glam::{Quat, Vec3};
use serde_json::json;
use walla_anim::{ClipId, Detail, Foothold, MotionPose, Playhead, Rigid};
use walla_base::{Diagnostics, Place};
use walla_crowd::Cast;
use walla_mocap::{BodySource, Catalogue, ClipSettings, Reading, TakeSource};
use walla_rig::Character;

use crate::takes::{RATE, Take};

const WALK: &str = "walk_turn_90";
const ARM: [&str; 2] = ["UpperArm", "LowerArm"];
const LEG: [&str; 2] = ["UpperLeg", "LowerLeg"];

static BODY: LazyLock<Character> = LazyLock::new(|| walla_stock::people().swap_remove(0));

fn prepare(name: &str, take: &Take, settings: ClipSettings, reading: Reading) -> (Cast, Catalogue, String) {
    let (path, mut diagnostics) = (take.write(name), Diagnostics::default());
    let character = Arc::new(walla_formats::read_character(&path, &mut diagnostics).unwrap());
    let (name, source, place) = (name.to_owned(), String::new(), Place::file(&path));
    let body = BodySource { character: BODY.clone(), place: place.clone(), ..BodySource::default() };
    let take = TakeSource { name, character, clip: 0, reading, settings, is_action: false, source, place };
    let (cast, catalogue) = walla_mocap::prepare(vec![body], &[take], &mut diagnostics).unwrap();
    (cast, catalogue, diagnostics.into_iter().map(|warning| warning.cause).collect())
}

/// The body moves as the stock clip does: each bone points the same way, with the same twist.
#[track_caller]
fn assert_plays_as_stock(name: &str, take: &Take) {
    let (cast, catalogue, warnings) = prepare(name, take, ClipSettings::default(), Reading::default());
    assert_eq!(warnings, "");
    assert_matches(&cast, &catalogue, take.frames.len());
}

#[track_caller]
fn assert_matches(cast: &Cast, catalogue: &Catalogue, frames: usize) {
    let (truth, member) = (Take::of(WALK), &cast.members[0]);
    let skipped = truth.frames.len() as f32 - frames as f32 + catalogue.clips[0].frames[0];
    let (mut source, mut turns, mut joints) = (MotionPose::default(), Vec::new(), Vec::new());
    for frame in (30..truth.frames.len() - 20).step_by(7) {
        let seconds = (frame as f32 - skipped) / RATE;
        cast.motion.sample(Playhead { clip: ClipId(0), mirrored: false, seconds }, &mut source);
        let holds = [0, 1].map(|leg| Foothold::free(member.fit.foot(leg, source.feet[leg])));
        member.fit.solve(&source, &holds, Detail::Full, &mut turns, &mut joints);
        let level = |pose: &[Rigid]| Quat::from_rotation_y(-walla_base::math::twist_about_y(pose[0].rotation));
        for (index, joint) in member.body.skeleton.joints().iter().enumerate() {
            // The take has no fingers.
            if truth.joints.iter().all(|own| own.0 != joint.name) {
                continue;
            }
            let wanted = level(&truth.frames[frame]) * truth.frames[frame][truth.index(&joint.name)].rotation;
            let error = wanted.angle_between(level(&joints) * joints[index].rotation).to_degrees();
            assert!(
                error < 10.0 || joint.name.contains("Toes"),
                "{} is {error} degrees off at frame {frame}",
                joint.name
            );
        }
    }
    assert!((catalogue.clips[0].turn.to_degrees() - 88.0).abs() < 10.0);
}

fn inspect(name: &str, take: &Take) -> serde_json::Value {
    walla::inspect(take.write(name), &walla::Quiet).unwrap()
}

#[test]
fn arms_down_or_out_and_splayed_legs_give_the_same_motion() {
    let take = Take::of(WALK);
    let out = take.aimed(take.zero.clone(), ARM, Vec3::X);
    let down = take.aimed(take.zero.clone(), ARM, Vec3::NEG_Y);
    let splayed = take.aimed(out.clone(), LEG, Vec3::new(0.36, -1.0, 0.0));
    for (name, zero) in [("arms_out", out), ("arms_down", down), ("splayed", splayed)] {
        assert_plays_as_stock(name, &Take { zero, ..take.clone() });
    }
}

#[test]
fn a_longer_spine_is_spread_and_helper_joints_are_ignored() {
    let mut take = Take::of(WALK);
    let (spine, chest, foot) = (take.index("Spine"), take.index("Chest"), take.index("LeftFoot"));
    for (share, name, parent) in [(0.33, "Spine1", "Spine"), (0.67, "Spine2", "Spine1")] {
        take.add((name, parent, Some("Chest")), |pose| Rigid {
            rotation: pose[spine].rotation,
            translation: pose[spine].translation.lerp(pose[chest].translation, share),
        });
    }
    take.add(("LeftFootIK", "Hips", None), |pose| Rigid::from_translation(pose[foot].translation));
    take.add(("LeftKneePole", "Hips", None), |pose| pose[0] * Rigid::from_translation(Vec3::new(0.1, -0.4, 0.6)));
    assert_plays_as_stock("long_spine", &take);
    let parts = &inspect("long_spine", &take)["parts"];
    assert_eq!((&parts["left_foot"], &parts["spine_4"]), (&json!("LeftFoot"), &json!("Chest")));
}

#[test]
fn namespaces_are_ignored_and_nameless_joints_are_found_by_shape() {
    let (mut spaced, mut nameless) = (Take::of(WALK), Take::of(WALK));
    spaced.rename(|_, name| format!("take 1:rig:{name}"));
    assert_plays_as_stock("spaced", &spaced);
    assert_eq!(inspect("spaced", &spaced)["parts"]["right_hand"], "take 1:rig:RightHand");
    nameless.rename(|index, _| format!("bone{index}"));
    assert_plays_as_stock("nameless", &nameless);
    assert_eq!(inspect("nameless", &nameless)["found_by"], "shape");
}

#[test]
fn a_map_overrides_the_names() {
    let mut take = Take::of(WALK);
    take.rename(|_, name| match name {
        "LeftHand" => "LeftElbow".to_owned(),
        "LeftLowerArm" => "LeftWrist".to_owned(),
        _ => name.to_owned(),
    });
    let entry = |(role, joint): (&str, &str)| (role.to_owned(), joint.to_owned(), Place::default());
    let map = [("left_forearm", "LeftWrist"), ("left_hand", "LeftElbow")].map(entry).into();
    let (cast, catalogue, _) = prepare("mapped", &take, ClipSettings::default(), Reading { map, ..Reading::default() });
    assert_matches(&cast, &catalogue, take.frames.len());
}

#[test]
fn units_and_axes_are_detected_and_reported() {
    let z_up = Quat::from_rotation_x(FRAC_PI_2);
    let cases = [
        ("z_up_cm", z_up, 100.0, ["+Z", "-Y", "cm"]),
        ("sideways_inches", Quat::from_rotation_y(FRAC_PI_2), 1.0 / 0.0254, ["+Y", "+X", "in"]),
        ("no_unit", Quat::IDENTITY, 18.0, ["+Y", "+Z", "unknown"]),
    ];
    for (name, file_from_walla, units_per_metre, found) in cases {
        let take = Take { file_from_walla, units_per_metre, ..Take::of(WALK) };
        let report = inspect(name, &take);
        assert_eq!(["up", "facing", "units"].map(|key| report[key].as_str().unwrap()), found);
        assert_plays_as_stock(name, &take);
    }
}

#[test]
fn an_opening_t_pose_and_a_glitch_are_dropped_unless_the_range_says_otherwise() {
    let mut take = Take::of(WALK);
    take.frames[2] = take.aimed(take.frames[2].clone(), LEG, Vec3::Y);
    take.frames.insert(0, take.aimed(take.aimed(take.zero.clone(), ARM, Vec3::X), LEG, Vec3::NEG_Y));
    let clip = &inspect("t_pose", &take)["clips"][0];
    assert_eq!((&clip["t_pose_frames"], &clip["range"][0]), (&json!(1), &json!(4)));
    assert_plays_as_stock("t_pose", &take);
    let settings = ClipSettings { range: Some([20.0, 200.0]), ..ClipSettings::default() };
    assert_eq!(prepare("t_pose", &take, settings, Reading::default()).0.motion.clips[0].duration().round(), 3.0);
}

#[test]
fn a_dropout_in_the_middle_is_mended_and_reported() {
    let mut take = Take::of(WALK);
    take.frames[98..103].fill(take.zero.clone());
    assert_eq!(inspect("dropout", &take)["clips"][0]["mended"], json!([[98, 102]]));
    assert_plays_as_stock("dropout", &take);
}

#[test]
fn a_zero_pose_that_is_no_pose_at_all_is_not_assumed_to_be_one() {
    // Some exporters lay every bone along one axis, so that the zero pose is a heap.
    let mut take = Take::of(WALK);
    take.zero = take.aimed(take.aimed(take.zero.clone(), ARM, Vec3::Y), LEG, Vec3::new(0.01, 1.0, 0.0));
    assert_plays_as_stock("heap", &take);
}

#[test]
fn a_wrong_frame_time_is_doubted_and_can_be_corrected() {
    let take = Take { frame_time: 4.0 / RATE, ..Take::of(WALK) };
    let (_, _, warnings) = prepare("slowed", &take, ClipSettings::default(), Reading::default());
    assert!(warnings.contains("steps a second"), "{warnings}");
    let (cast, catalogue, warnings) =
        prepare("slowed", &take, ClipSettings { fps: Some(RATE), ..ClipSettings::default() }, Reading::default());
    assert_eq!(warnings, "");
    assert_matches(&cast, &catalogue, take.frames.len());
}

#[test]
fn a_walk_on_the_spot_gets_its_travel_from_its_feet() {
    let (mut take, seconds) = (Take::of("walk"), (Take::of("walk").frames.len() - 1) as f32 / RATE);
    let travelling = prepare("travelling", &take, ClipSettings::default(), Reading::default()).1.clips[0].speed;
    let pace = (take.frames.last().unwrap()[0].translation - take.frames[0][0].translation) / seconds;
    for (at, pose) in take.frames.iter_mut().enumerate() {
        pose.iter_mut().for_each(|joint| joint.translation -= pace.with_y(0.0) * at as f32 / RATE);
    }
    let facts = &prepare("treadmill", &take, ClipSettings::default(), Reading::default()).1.clips[0];
    assert!(facts.on_the_spot && (facts.speed / travelling - 1.0).abs() < 0.03, "{facts:?}");
}

#[test]
fn contacts_are_found_through_a_drifting_floor_and_can_be_stated() {
    let (level, mut drifting) = (Take::of(WALK), Take::of(WALK));
    for (at, pose) in drifting.frames.iter_mut().enumerate() {
        pose.iter_mut().for_each(|joint| joint.translation.y += 0.1 * at as f32 / RATE);
    }
    let contacts = |name: &str, take: &Take, settings| {
        prepare(name, take, settings, Reading::default()).0.motion.clips[0].contacts.clone()
    };
    let (wanted, found) =
        (contacts("level", &level, ClipSettings::default()), contacts("drifting", &drifting, ClipSettings::default()));
    assert!(wanted[0].len() >= 4 && wanted[0].len() == found[0].len(), "{wanted:?} {found:?}");
    assert!(
        wanted[0].iter().zip(&found[0]).all(|(a, b)| (a.start - b.start).abs() < 0.06 && (a.end - b.end).abs() < 0.06),
        "{wanted:?} {found:?}"
    );

    let stated = contacts(
        "level",
        &level,
        ClipSettings {
            contacts: vec![("left".into(), vec![[30.0, 60.0]], Place::default())],
            ..ClipSettings::default()
        },
    );
    assert!(stated[0].len() == 1 && (stated[0][0].start - 0.5).abs() < 0.01 && stated[1] == wanted[1]);
}
