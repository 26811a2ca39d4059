//! An agent's keys, as an animator gets them.

use std::path::{Path, PathBuf};

use glam::Quat;
use serde_json::Value;
use walla::{Promoting, Quiet};
use walla_anim::{Curve, Interpolation, Key, RawClip, Skeleton};
use walla_base::Diagnostics;
use walla_crowd::{AgentId, Crowd};
use walla_rig::Character;

use crate::keyed_takes;
use crate::stage::{self, folder};
use crate::takes::{STOCK, Take};

/// Some of them play mirror images.
const WALKERS: &str =
    "frames = [1, 240]\n[[group]]\nname = 'a'\ncount = 6\nplace = { box = [[0, 0, -15], [1, 0, 15]], spacing = 3 }
    cue = [{ go_along = [1, 0, 0] }]\n";

pub fn promote(cache: &Path, agent: &str, name: &str) -> (PathBuf, Value) {
    let path = folder().join(name);
    let figures = walla::promote(cache, agent, &path, &Promoting::default(), &Quiet).unwrap();
    (path, figures)
}

fn read(path: &Path) -> Character {
    walla_formats::read_character(path, &mut Diagnostics::default()).unwrap()
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn walkers(name: &str, bodies: &str, clips: &str) -> (PathBuf, Crowd) {
    let path = stage::write(
        &format!("{name}.toml"),
        &format!("{WALKERS}[cast.own]\nbodies = ['{bodies}']\nclips = ['{clips}']"),
    );
    let cache = stage::open(&path, &[]).unwrap().simulate().unwrap();
    (cache.clone(), Crowd::open(&cache, None).unwrap())
}

fn rotation<'a>((skeleton, clip): (&Skeleton, &'a RawClip), name: &str) -> Option<&'a Curve<Quat>> {
    clip.joints
        .iter()
        .find(|curves| skeleton[curves.joint].name == name)?
        .rotation
        .as_ref()
        .filter(|own| own.times.len() > 1)
}

/// Compares the `keys` of each agent's glTF with a source's curves, by the recipe's own spans. The turn from one key to
/// the next is the same whatever the mirror and the rest poses are. Gives how many keys were plain and mirrored.
fn assert_source_keys(name: &str, (cache, crowd): &(PathBuf, Crowd), source: &Character) -> [usize; 2] {
    let (mut counts, clock) = ([0; 2], &crowd.roster().clock);
    for agent in crowd.agents() {
        let id = crowd.roster().name(agent);
        let (file, notes) = (
            read(&promote(cache, &id, &format!("{name}.glb")).0),
            json(&promote(cache, &id, &format!("{name}.json")).0),
        );
        let blends: Vec<[f64; 2]> = serde_json::from_value(notes["blends"].clone()).unwrap();
        assert!(blends.iter().map(|[from, to]| to - from).sum::<f64>() <= 240.0 / 5.0, "{id} blends over {blends:?}");
        let (keys, motion) = (file.clips.iter().find(|clip| clip.name == "keys").unwrap(), &crowd.cast(agent).motion);
        let is_alone = |frames: [f64; 2]| {
            frames[0] >= 1.0
                && frames[1] <= 240.0
                && blends.iter().all(|own| frames[1] < own[0] - 0.02 || frames[0] > own[1] + 0.02)
        };
        for joint in source.skeleton.joints().iter().filter(|joint| joint.parent.is_some()) {
            let Some(curve) = rotation((&file.skeleton, keys), &joint.name) else {
                assert!(source.clips.iter().any(|clip| {
                    rotation((&source.skeleton, clip), &joint.name)
                        .is_none_or(|own| own.values.iter().all(|it| it.apart(own.values[0]) < 1e-4))
                }));
                continue;
            };
            let frames: Vec<_> = curve.times.iter().map(|&time| (f64::from(time) + keys.start) * 24.0).collect();
            for at in (1..frames.len()).filter(|&at| is_alone([frames[at - 1], frames[at]])) {
                let [from, to] = [at - 1, at].map(|at| crowd.playhead(agent, clock.rate.time(frames[at])));
                let clip =
                    source.clips.iter().find(|clip| clip.name == motion[from.clip].name).unwrap_or(&source.clips[0]);
                let twin = joint.name.replace("Left", "#").replace("Right", "Left").replace('#', "Right");
                let own = rotation((&source.skeleton, clip), if from.mirrored { &twin } else { &joint.name }).unwrap();
                let is_at = |time: f32, seconds: f32| {
                    [0.0, clip.duration].iter().any(|lap| ((time - seconds).abs() - lap).abs() < 3e-3)
                };
                let first =
                    own.times.iter().position(|&time| is_at(time, from.seconds)).expect("each key is a source's");
                assert!(
                    is_at(own.times[first + 1], to.seconds),
                    "{id} lacks a key of {} after {}",
                    joint.name,
                    frames[at - 1]
                );
                let turned = own.values[first].apart(own.values[first + 1]);
                assert!(
                    (curve.values[at - 1].apart(curve.values[at]) - turned).abs() < 2e-4,
                    "{id} {} {}",
                    joint.name,
                    frames[at]
                );
                // With its tangents scaled, it goes the same way between.
                let middle = own.at(own.times[first].midpoint(own.times[first + 1])).apart(own.values[first]);
                let found = curve.at(curve.times[at - 1].midpoint(curve.times[at])).apart(curve.values[at - 1]);
                assert!((found - middle).abs() < 0.012, "{id} {} {}: {found} {middle}", joint.name, frames[at]);
                counts[usize::from(from.mirrored)] += 1;
            }
        }
    }
    counts
}

#[test]
fn outside_blends_the_stock_biped_has_its_clips_keys_and_no_others() {
    let cache = stage::open(&stage::shot("promoted", WALKERS), &[]).unwrap().simulate().unwrap();
    let counts = assert_source_keys("promoted", &(cache.clone(), Crowd::open(&cache, None).unwrap()), &STOCK);
    assert!(counts.iter().all(|&count| count > 500), "{counts:?}");
}

#[test]
fn so_has_the_stock_deer() {
    let deer = walla_stock::deer().into_iter().find(|deer| !deer.clips.is_empty()).unwrap();
    let counts = assert_source_keys("promoted_deer", &walkers("promoted_deer", "stock:deer", "stock:deer"), &deer);
    assert!(counts.iter().all(|&count| count > 500), "{counts:?}");
}

/// The ID of an agent who plays one clip, and not its mirror image.
fn unmirrored(crowd: &Crowd) -> String {
    let is_plain = |&agent: &AgentId| crowd.whole_recipe(agent).spans.iter().all(|span| !span.mirrored);
    crowd.roster().name(crowd.agents().find(is_plain).unwrap())
}

fn values(curve: &Value) -> Vec<(f64, f32)> {
    curve
        .as_array()
        .unwrap()
        .iter()
        .map(|key| (key["frame"].as_f64().unwrap(), key["value"].as_f64().unwrap() as f32))
        .collect()
}

#[test]
fn a_gltf_walk_keyed_every_four_frames_keeps_its_keys_its_tangents_and_its_goal() {
    keyed_takes::gltf("posed");
    let shot = walkers("posed", "stock:people#ben", "posed.gltf");
    assert!(
        assert_source_keys("posed_hero", &shot, &read(&folder().join("posed.gltf"))).iter().all(|&count| count > 500)
    );
    let (path, figures) = promote(&shot.0, &unmirrored(&shot.1), "posed_count.glb");
    let (file, mut keys, mut channels) = (read(&path), 0, 0);
    let clip = file.clips.iter().find(|clip| clip.name == "keys").unwrap();
    for curve in clip.joints.iter().filter_map(|curves| curves.rotation.as_ref()).filter(|curve| curve.times.len() > 1)
    {
        assert!(matches!(curve.interpolation, Interpolation::Cubic(_)));
        (keys, channels) = (keys + curve.times.len(), channels + 1);
    }
    println!("{keys} keys against {} plotted", channels * 240);
    assert!(
        3 * keys <= channels * 240
            && 3 * figures["keys"].as_u64().unwrap() <= figures["keys_if_plotted"].as_u64().unwrap()
    );

    // The goal was on the foot in the take's world, and stays on it under the root, which has the travel.
    let goal =
        |axis: &str| &clip.rig.controls.iter().find(|own| own.0 == format!("ik_foot_l.translation.{axis}")).unwrap().1;
    let joint = |name: &str| file.skeleton.joints().iter().position(|joint| joint.name == name).unwrap();
    for key in &goal("z").0 {
        let pose = clip.model_pose(&file.skeleton, key.time as f32);
        let foot = pose[0].inverse().point(pose[joint("LeftFoot")].translation);
        assert!((foot.z - key.value).abs() < 0.03 && key.value.abs() < 0.6, "{foot} {}", key.value);
    }
}

#[test]
fn an_fbx_walk_goes_back_to_fbx_with_its_euler_curves_and_its_foot_roll() {
    keyed_takes::fbx("eulers");
    let (cache, crowd) = walkers("eulers", "stock:people#ben", "eulers.fbx");
    let (id, times) = (unmirrored(&crowd), keyed_takes::times());
    let (agent, notes) = (crowd.roster().agent(&id).unwrap(), json(&promote(&cache, &id, "eulers.json").0));
    let text = std::fs::read(promote(&cache, &id, "eulers_hero.fbx").0).unwrap();
    let blends: Vec<[f64; 2]> = serde_json::from_value(notes["blends"].clone()).unwrap();
    let assert_keys = |curve: &Value, wanted: &dyn Fn(f32) -> f32| {
        let mut keys = values(curve);
        keys.retain(|key| (1.0..240.0).contains(&key.0) && blends.iter().all(|own| key.0 < own[0] || key.0 > own[1]));
        assert!((40..=65).contains(&keys.len()), "{}", keys.len());
        for (frame, value) in keys {
            let seconds = crowd.playhead(agent, crowd.roster().clock.rate.time(frame)).seconds;
            let time = times.iter().find(|&&time| (time - seconds).abs() < 3e-3).expect("each key is a source's");
            assert!((value - wanted(*time)).abs() < 0.01, "{frame}: {value} {}", wanted(*time));
            // The FBX has the same number.
            assert!(text.windows(4).any(|bytes| bytes == value.to_le_bytes()));
        }
    };
    for name in ["Hips", "LeftUpperLeg", "RightLowerLeg", "LeftLowerArm"] {
        let node = STOCK.skeleton.joints().iter().position(|joint| joint.name == name).unwrap();
        let euler =
            &notes["joints"].as_array().unwrap().iter().find(|joint| joint["name"] == name).unwrap()["keys"]["euler"];
        assert_eq!(euler["order"], "zxy", "{name}");
        assert_keys(&euler["degrees"][0], &|time| keyed_takes::angles(node, time).x);
    }
    assert_eq!(
        (&notes["controls"][0]["name"], &notes["goals"][0]["name"]),
        (&"ik_foot_l.roll".into(), &"ik_foot_l".into())
    );
    assert_keys(&notes["controls"][0]["keys"], &keyed_takes::roll);
    let back = read(&folder().join("eulers_hero.fbx"));
    assert!(back.clips[0].rig.controls.iter().any(|own| own.0 == "ik_foot_l_controls.roll" && own.1.moves(10.0)));
}

#[test]
fn capture_is_reduced_to_shared_key_poses_that_keep_the_skin_within_the_tolerance() {
    Take::of("walk_turn_45").write("reduced");
    let (cache, crowd) = walkers("reduced", "stock:people#ben", "takes/reduced.bvh");
    let (path, figures) = promote(&cache, "a_0", "reduced.glb");
    assert!(
        figures["keyed_clips"].as_array().unwrap().is_empty() && figures["key_poses"].as_u64().unwrap() <= 96,
        "{figures}"
    );
    let (file, poses) = (read(&path), json(&promote(&cache, "a_0", "reduced.json").0)["poses"].clone());
    let keys = file.clips.iter().find(|clip| clip.name == "keys").unwrap();
    let times = &rotation((&file.skeleton, keys), "LeftFoot").unwrap().times;
    assert!(
        times.len() == poses.as_array().unwrap().len()
            && *times == rotation((&file.skeleton, keys), "Head").unwrap().times
    );

    let (figure, mut pose, clock) =
        (walla_hero::Figure::new(&crowd, AgentId(0)), Default::default(), &crowd.roster().clock);
    let mut worst = [0.0f32; 2];
    for frame in (2..480).map(|half| f64::from(half) / 2.0) {
        let (beat, time) = (clock.beat_of_frame(frame), clock.rate.time(frame));
        if crowd.recipe(AgentId(0), time).spans_during(beat, beat).len() == 1 {
            crowd.clip_pose(AgentId(0), crowd.playhead(AgentId(0), time), &mut pose);
            let (body, mut found) = (
                &crowd.member(AgentId(0)).body.skeleton,
                keys.model_pose(&file.skeleton, (frame / 24.0 - keys.start) as f32),
            );
            body.to_local(&mut pose.joints);
            file.skeleton.to_local(&mut found);
            let named = |name: &str| found[file.skeleton.joints().iter().position(|joint| joint.name == name).unwrap()];
            let worst = &mut worst[usize::from(frame.fract() != 0.0)];
            *worst = worst.max(
                figure.apart(&body.joints().iter().map(|joint| named(&joint.name)).collect::<Vec<_>>(), &pose.joints),
            );
        }
    }
    let [on_frames, between] = worst;
    assert!((0.001..0.00505).contains(&on_frames) && between < 0.015, "{worst:?}");
}
