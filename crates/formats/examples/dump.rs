//! Prints what the readers make of a file as JSON, for checks by outside programs:
//! `dump character|set|cameras FILE`, or `dump sequence FILE [CLIP]`.

use std::path::Path;
use std::process::ExitCode;

use serde_json::{Value, json};
use walla_base::{Diagnostics, Result};
use walla_geom::Sequence;
use walla_scene::{CameraSample, Optics};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, kind, path, clip @ ..] = &arguments[..] else { return ExitCode::from(2) };
    let mut warnings = Diagnostics::default();
    let read = match kind.as_str() {
        "set" => set(Path::new(path), &mut warnings),
        "cameras" => cameras(Path::new(path), &mut warnings),
        "sequence" => sequence(Path::new(path), clip.first().map(String::as_str), &mut warnings),
        _ => character(Path::new(path), &mut warnings),
    };
    warnings.iter().for_each(|warning| eprintln!("{warning}"));
    match &read {
        Ok(value) => println!("{value}"),
        Err(error) => eprintln!("{error}"),
    }
    ExitCode::from(u8::from(read.is_err()))
}

fn set(path: &Path, warnings: &mut Diagnostics) -> Result<Value> {
    let set = walla_formats::read_set(path, warnings)?;
    let space = walla_formats::detect_set_space(path, &walla_formats::read_still_set(path, warnings)?, true);
    let colors: Vec<_> = set.materials.iter().map(|material| material.color).collect();
    Ok(json!({ "meshes": set.meshes, "colors": colors, "up": space.up, "metres_per_unit": space.metres_per_unit }))
}

fn cameras(path: &Path, warnings: &mut Diagnostics) -> Result<Value> {
    let sample = |sample: &CameraSample| {
        let Optics { focal_length, film, offset } = sample.optics;
        json!({ "seconds": sample.seconds, "place": sample.world_from_camera, "lens": focal_length, "film": film, "offset": offset })
    };
    let cameras = walla_formats::read_cameras(path, warnings)?;
    Ok(cameras.iter().map(|camera| camera.samples.iter().map(sample).collect::<Value>()).collect())
}

fn sequence(path: &Path, clip: Option<&str>, warnings: &mut Diagnostics) -> Result<Value> {
    let Sequence { rate, first_frame, samples, space, .. } = walla_formats::read_sequence(path, clip, warnings)?;
    Ok(json!({ "rate": rate, "first_frame": first_frame, "samples": samples, "space": space }))
}

/// The skeleton, the meshes, and each clip's pose at 0.37 of its length.
fn character(path: &Path, warnings: &mut Diagnostics) -> Result<Value> {
    let character = walla_formats::read_character(path, warnings)?;
    let skeleton = &character.skeleton;
    let poses = character.clips.iter().map(|clip| {
        let seconds = 0.37 * clip.duration;
        let morphs: Vec<_> = clip.morphs.iter().map(|curve| (&curve.morph, curve.weight.at(seconds))).collect();
        json!({ "seconds": seconds, "rate": clip.rate, "joints": clip.model_pose(skeleton, seconds), "morphs": morphs })
    });
    let poses: Vec<_> = poses.collect();
    Ok(
        json!({ "joints": skeleton.joints(), "rest": skeleton.rest_model(), "meshes": character.meshes, "poses": poses }),
    )
}
