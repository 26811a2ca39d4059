//! Prints what the readers make of a file as JSON, for checks by outside programs: `dump character|set FILE`.

use std::path::Path;
use std::process::ExitCode;

use serde_json::{Value, json};
use walla_base::{Diagnostics, Result};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, kind, path] = &arguments[..] else { return ExitCode::from(2) };
    let mut warnings = Diagnostics::default();
    let read = if kind == "set" { set } else { character }(Path::new(path), &mut warnings);
    warnings.iter().for_each(|warning| eprintln!("{warning}"));
    match &read {
        Ok(value) => println!("{value}"),
        Err(error) => eprintln!("{error}"),
    }
    ExitCode::from(u8::from(read.is_err()))
}

fn set(path: &Path, warnings: &mut Diagnostics) -> Result<Value> {
    let set = walla_formats::read_set(path, warnings)?;
    let space = walla_formats::detect_set_space(path, &set);
    let colors: Vec<_> = set.materials.iter().map(|material| material.color).collect();
    Ok(json!({ "meshes": set.meshes, "colors": colors, "up": space.up, "metres_per_unit": space.metres_per_unit }))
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
