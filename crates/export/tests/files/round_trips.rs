//! glTF, FBX and BVH, read back. tests/outside/test_exchange.py asks Blender and the glTF Validator.

use std::path::Path;

use glam::Vec3;
use walla_base::{Axis, Diagnostics, Interval, Silent, Space};
use walla_crowd::{AgentId, Crowd, Deformed, Pose};
use walla_export::{ExportOptions, export};
use walla_formats::{read_cameras, read_character, read_sequence, read_set};
use walla_rig::Character;

use crate::awkward;

const CENTIMETRES_Z_UP: Space = Space { metres_per_unit: 0.01, up: Axis::Z };

/// The warnings.
fn exported(crowd: &Crowd, options: &ExportOptions, path: &Path) -> String {
    let mut warnings = Diagnostics::default();
    export(crowd, options, path, &Silent, &mut warnings).unwrap();
    warnings.iter().map(ToString::to_string).collect()
}

fn read(path: &Path) -> Character {
    read_character(path, &mut Diagnostics::default()).unwrap()
}

/// In the world, in metres with Y up. One who is not there has shrunk to its root.
fn deformed(crowd: &Crowd, agent: AgentId, frame: i32) -> Vec<Vec3> {
    let (time, mut pose, mut points) = (crowd.roster().clock.rate.time(frame.into()), Pose::default(), Vec::new());
    crowd.deform(agent, time, 0, &mut pose, Deformed { points: &mut points, normals: None });
    let size = f64::from(u8::from(crowd.is_present(agent, Interval::at(time))));
    points.iter().map(|point| pose.world_from_agent.transform_point3(point.as_dvec3() * size).as_vec3()).collect()
}

#[track_caller]
fn assert_same_points(a: &[Vec3], b: &[Vec3]) {
    let furthest = |a: &[Vec3], b: &[Vec3]| {
        a.iter().map(|a| b.iter().map(|b| a.distance(*b)).fold(f32::MAX, f32::min)).fold(0.0, f32::max)
    };
    assert!(a.len() == b.len() && furthest(a, b).max(furthest(b, a)) < 1e-4, "{a:?} is not {b:?}");
}

#[test]
fn gltf_is_in_metres_and_has_everyone_who_is_there() {
    let folder = tempfile::tempdir().unwrap();
    let crowd = awkward::crowd(folder.path(), CENTIMETRES_Z_UP, 5, 10);
    for name in ["a.glb", "é 1.GLTF"] {
        assert_eq!(exported(&crowd, &ExportOptions::default(), &folder.path().join(name)), "");
        let mut warnings = Diagnostics::default();
        let played = read_sequence(&folder.path().join(name), None, &mut warnings).unwrap();
        assert_eq!((played.first_frame, played.samples.len()), (101, 10));
        assert_eq!(warnings.iter().count(), 0);
        for (frame, all) in (101..).zip(&played.samples) {
            let mut rest = &all[..];
            for agent in crowd.agents() {
                let wanted = deformed(&crowd, agent, frame);
                let own = rest.split_off(..wanted.len()).unwrap();
                // One who is not there has no keys but the nearest.
                let is_absent = wanted.iter().all(|point| *point == wanted[0]);
                assert_same_points(own, &if is_absent { vec![own[0]; own.len()] } else { wanted });
            }
            assert!(rest.is_empty());
        }
        let (last, path) = (AgentId(3), folder.path().join(format!("alone {name}")));
        exported(&crowd, &ExportOptions { agents: Some(&[last]), ..Default::default() }, &path);
        let alone = read_sequence(&path, None, &mut warnings).unwrap();
        assert_same_points(&alone.samples[5], &deformed(&crowd, last, 106));
        let colors = || played.materials.iter().filter(|it| it.name == "shirt").map(|it| it.color);
        assert!((0..4).all(|agent| colors().any(|color| Some(color) == crowd.color(AgentId(agent), 0))));
    }
    let text = std::fs::read_to_string(folder.path().join("é 1.GLTF")).unwrap();
    let json: serde_json::Value = serde_json::from_str(&text).unwrap();
    let mut positions: Vec<_> = json["meshes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["primitives"][0]["attributes"]["POSITION"].as_u64())
        .collect();
    positions.sort_unstable();
    positions.dedup();
    assert_eq!((positions.len(), json["images"].as_array().unwrap().len()), (3, 1));
}

#[test]
fn gltf_has_the_set_and_the_camera_and_names_the_zoom() {
    let (folder, (set, camera)) = (tempfile::tempdir().unwrap(), awkward::scene());
    let (crowd, path) = (awkward::crowd(folder.path(), Space::default(), 5, 10), folder.path().join("a.glb"));
    let options = ExportOptions { agents: Some(&[]), set: Some(&set), camera: Some(&camera), ..Default::default() };
    assert!(exported(&crowd, &options, &path).contains("KHR_animation_pointer"));
    assert_same_points(
        &read_set(&path, &mut Diagnostics::default()).unwrap().meshes[0].positions,
        &set.meshes[0].positions,
    );
    let seen = read_cameras(&path, &mut Diagnostics::default()).unwrap()[0].samples[4];
    assert!(seen.world_from_camera.translation.abs_diff_eq(camera.view(105.0).position, 1e-5));
    assert!((seen.optics.focal_length - 28.0).abs() < 1e-3);
}

#[test]
fn fbx_and_bvh_hold_one_agent_in_the_shots_space() {
    let folder = tempfile::tempdir().unwrap();
    let (crowd, agent) = (awkward::crowd(folder.path(), CENTIMETRES_Z_UP, 5, 10), AgentId(3));
    let [fbx, bvh] = ["a.fbx", "a.bvh"].map(|name| folder.path().join(name));
    for path in [&fbx, &bvh] {
        let error = export(&crowd, &ExportOptions::default(), path, &Silent, &mut Diagnostics::default()).unwrap_err();
        assert!(error.to_string().contains("--agents east-side_0") && !path.exists(), "{error}");
    }
    let options = ExportOptions { agents: Some(&[agent]), ..Default::default() };
    assert_eq!(exported(&crowd, &options, &fbx), "");
    assert!(exported(&crowd, &options, &bvh).contains("no morphs"));
    let (played, take) = (read_sequence(&fbx, None, &mut Diagnostics::default()).unwrap(), read(&bvh));
    assert_eq!(
        (played.space, played.rate, played.first_frame, played.samples.len()),
        (Some(CENTIMETRES_Z_UP), 24.0, 101, 10)
    );
    assert!(played.materials.iter().any(|material| material.color_texture.is_some()));
    for (frame, points) in (101..).zip(&played.samples) {
        assert_same_points(
            &points.iter().map(|&it| CENTIMETRES_Z_UP.to_walla(it)).collect::<Vec<_>>(),
            &deformed(&crowd, agent, frame),
        );
        let mut pose = Pose::default();
        crowd.pose(agent, crowd.roster().clock.rate.time(frame.into()), walla_anim::Detail::Full, &mut pose);
        let wanted: Vec<_> =
            pose.joints.iter().map(|it| pose.world_from_agent.as_affine3a().transform_point3(it.translation)).collect();
        let found = take.clips[0].model_pose(&take.skeleton, (frame - 101) as f32 / 24.0);
        assert_same_points(
            &found[1..].iter().map(|it| CENTIMETRES_Z_UP.to_walla(it.translation)).collect::<Vec<_>>(),
            &wanted,
        );
    }
}
