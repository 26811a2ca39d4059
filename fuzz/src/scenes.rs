//! Characters, sets, cameras and moving points: each is read, and then used as the next stage would use it.

use std::path::Path;

use glam::{DAffine3, Vec3};
use walla_formats::point_cache::PointCache;
use walla_formats::{CameraTake, read_cameras, read_characters, read_lines, read_moving_set, read_pc2, read_rest};
use walla_mocap::{Reading, Survey};
use walla_rig::{Body, Character};
use walla_scene::Ground;

use crate::files::{accepted, write};

/// A body's levels of detail are made only up to this size, or they would take most of the time.
const MOST_VERTICES: usize = 300;

fn are_finite(samples: &[Vec<Vec3>]) -> bool {
    samples.iter().flatten().all(|point| point.is_finite())
}

fn character(character: Character) {
    for clip in &character.clips {
        let pose = clip.model_pose(&character.skeleton, 0.4 * clip.duration);
        assert!(pose.iter().all(|joint| joint.rotation.is_finite() && joint.translation.is_finite()));
        assert!(are_finite(&[character.points_at(clip, 0.4 * clip.duration)]), "a posed point is not finite");
    }
    _ = Survey::new(&character, &Reading::default());
    if (1..MOST_VERTICES).contains(&character.meshes.iter().map(|part| part.mesh.positions.len()).sum()) {
        _ = Body::build(character);
    }
}

fn set(path: &Path) {
    let Some(moving) = accepted(|warnings| read_moving_set(path, warnings)) else { return };
    walla_formats::detect_set_space(path, &moving, true);
    let set = moving.into_set();
    assert!(set.triangles().flatten().all(|corner| corner.is_finite()), "a corner of the set is not finite");
    Ground::new(Some(&set)).under(set.bounds().max, 0.0);
}

fn cameras(path: &Path) {
    for raw in accepted(|warnings| read_cameras(path, warnings)).unwrap_or_default() {
        raw.build(DAffine3::IDENTITY, |seconds| seconds * 24.0).map(|camera| camera.view(1.5));
    }
}

/// A file that may hold anything.
pub fn scene(names: &[&str], bytes: &[u8]) {
    let path = &write(names, bytes);
    walla_formats::dependencies(path);
    accepted(|warnings| read_characters(path, warnings)).into_iter().flatten().for_each(character);
    set(path);
    cameras(path);
}

pub fn bvh(bytes: &[u8]) {
    let path = &write(&["a.bvh"], bytes);
    accepted(|warnings| read_characters(path, warnings)).into_iter().flatten().for_each(character);
}

pub fn obj(bytes: &[u8]) {
    let path = &write(&["a.obj", "a.mtl"], bytes);
    walla_formats::dependencies(path);
    set(path);
    accepted(|_| read_lines(path));
    accepted(|warnings| read_rest(path, warnings));
    accepted(|warnings| walla_formats::read_sequence(path.parent().unwrap(), None, warnings));
}

pub fn take(bytes: &[u8]) {
    let path = &write(&["a.take"], bytes);
    if let Some(take) = accepted(|_| CameraTake::read(path)) {
        take.camera().view(take.range().last.into());
        take.operation(0);
        cameras(path);
    }
}

pub fn pc2(bytes: &[u8]) {
    let path = &write(&["a.pc2"], bytes);
    assert!(accepted(|_| read_pc2(path)).is_none_or(|frames| are_finite(&frames.samples)));
}

pub fn point_cache(bytes: &[u8]) {
    let path = &write(&["a.wpc"], bytes);
    let Some(cache) = accepted(|_| PointCache::open(path)) else { return };
    for object in cache.objects() {
        assert!(accepted(|_| cache.read(object, None)).is_none_or(|sequence| are_finite(&sequence.samples)));
    }
}
