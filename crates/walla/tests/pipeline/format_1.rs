//! The files in tests/format-1 open for good. They are never made again: a new format gets a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};

use glam::{DMat4, DVec3, Vec3};
use serde_json::{Value, json};
use walla::{Crowd, Options, Quiet, Shot};
use walla_formats::CameraTake;

use crate::stage::{folder, write};

/// Metres. It leaves room for another order of sums, and none for a change that could be seen.
const TOLERANCE: f64 = 1e-4;
const FRAMES: [f64; 4] = [-3.0, 1.0, 17.4, 318.0];

pub fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/format-1").join(name)
}

fn opened(shot: &Path, work: &str) -> walla::Result<Shot<'static>> {
    let mut options = Options::default();
    options.work = Some(folder().join(work));
    Shot::open(shot, &options, &Quiet)
}

/// For each agent and frame, some of its joints and of its points in the world, unless it is absent.
fn poses(crowd: &Crowd) -> Value {
    let at = |agent, frame: f64| {
        crowd.bounds(agent, frame, frame)?;
        let (pose, meshes) = (crowd.pose(agent, frame), crowd.deform(agent, frame, 0));
        let world = |own: Vec3| {
            let point: DVec3 = DMat4::from_cols_array_2d(&pose.world_from_agent).transform_point3(own.as_dvec3());
            point.to_array().map(|metres| (metres * 1e6).round() / 1e6)
        };
        let joints = pose.agent_from_joint.iter().step_by(5).map(|matrix| world(Vec3::from_slice(&matrix[3])));
        let points = meshes.iter().flat_map(|mesh| mesh.points.iter().step_by(mesh.points.len().div_ceil(3)));
        let points = points.map(|&point| world(point.into()));
        Some(json!({ "joints": joints.collect::<Vec<_>>(), "points": points.collect::<Vec<_>>() }))
    };
    crowd.agents().map(|agent| (crowd.id(agent), json!(FRAMES.map(|frame| at(agent, frame))))).collect()
}

#[track_caller]
fn assert_near(found: &Value, wanted: &Value, place: &str) {
    match (found, wanted) {
        (Value::Array(all), Value::Array(wanted)) if all.len() == wanted.len() => {
            all.iter().zip(wanted).zip(0..).for_each(|((a, b), at)| assert_near(a, b, &format!("{place}.{at}")));
        }
        (Value::Object(all), Value::Object(wanted)) if all.len() == wanted.len() => {
            wanted.iter().for_each(|(key, own)| assert_near(&found[key], own, &format!("{place}.{key}")));
        }
        _ => {
            let is_near = found.as_f64().zip(wanted.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE);
            assert!(is_near || found == wanted, "{place} is {found}, and was {wanted}");
        }
    }
}

fn expected() -> Value {
    serde_json::from_slice(&fs::read(stored("poses.json")).unwrap()).unwrap()
}

#[test]
fn the_cache_gives_the_poses_that_it_gave() {
    let found = poses(&Crowd::open(stored("crowd.walla"), None).unwrap());

    assert_near(&found, &expected(), "crowd");
}

#[test]
fn the_shot_that_is_frozen_to_it_gives_them_too() {
    let cache = opened(&stored("frozen.toml"), "frozen_1").unwrap().simulate().unwrap();
    assert_near(&poses(&Crowd::open(cache, None).unwrap()), &expected(), "frozen");
}

/// A later Walla may simulate better, so only who is there is held to.
#[test]
fn the_pack_is_whole_and_its_shot_renders() {
    assert!(walla::verify_pack(stored("pack"), &Quiet).unwrap() > 5);
    let shot = opened(&stored("pack"), "pack_1").unwrap();
    let crowd = Crowd::open(shot.simulate().unwrap(), None).unwrap();
    let ids = |poses: Value| poses.as_object().unwrap().keys().cloned().collect::<std::collections::BTreeSet<_>>();
    assert_eq!(ids(poses(&crowd)), ids(expected()));
    let frames = shot.render(folder().join("pack_1"), Some(17..=17), walla::Finish::Final).unwrap();
    assert_eq!(image::image_dimensions(&frames[0]).unwrap(), (96, 54));
}

#[test]
fn the_camera_take_and_the_point_cache_play_as_they_did() {
    let take = CameraTake::read(&stored("pack/files/camera.take")).unwrap();
    assert_eq!((take.range().iter(), take.operation(3).pan), (1..=4, 4.0));
    assert_eq!((take.frames[3].position, take.frames[3].focal_length), (Vec3::new(0.75, 1.5, 9.0), 28.0));

    let points = walla_formats::read_sequence(&stored("points.wpc"), None, &mut Default::default()).unwrap();
    let crowd = Crowd::open(stored("crowd.walla"), None).unwrap();
    let mesh = &crowd.deform(crowd.agent("walkers_0").unwrap(), 4.0, 0)[0];
    let world = DMat4::from_cols_array_2d(&mesh.world_from_agent);
    assert_eq!((points.first_frame, points.samples.len()), (0, 6));
    for (&point, stored) in mesh.points.iter().zip(&points.samples[4]) {
        assert!(world.transform_point3(Vec3::from(point).as_dvec3()).as_vec3().distance(*stored) < 6e-4);
    }
}

#[test]
fn a_file_from_a_newer_walla_says_so_whatever_else_is_in_it() {
    let newer = |name: &str, at: usize| {
        let (mut bytes, path) = (fs::read(stored(name)).unwrap(), folder().join("newer").join(name));
        bytes[at] = 2;
        walla_base::files::write(&path, &bytes[..64]).map(|()| path).unwrap()
    };
    write("newer/base.toml", "format = 2\nunheard_of = true");
    let files = [
        ("cache", newer("crowd.walla", 8)),
        ("point cache", newer("points.wpc", 8)),
        ("shot", write("newer/shot.toml", "format = 1\ninclude = ['base.toml']\nframes = [1, 2]")),
        ("camera take", write("newer/camera.take", r#"{ "format": 2, "frames": "elsewhere" }"#)),
        ("pack", write("newer/pack/pack.json", r#"{ "format": 2, "shot": [] }"#).with_file_name("")),
    ];
    for (kind, path) in files {
        let error = walla::inspect(&path, &Quiet).unwrap_err().to_string();
        let cause = format!("this {kind} is from a newer Walla: its format is 2");
        assert!(error.contains(&cause) && error.contains("upgrade Walla") && error.contains("newer/"), "{error}");
    }
}
