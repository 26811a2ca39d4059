//! Other people's file formats, a module each. Data stays in its file's units and axes.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod bvh;
mod fbx;
mod gltf;
mod graph;
mod grey;
mod obj;
mod points;
mod sequence;
mod set_space;
mod text;
mod texture;

use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, Diagnostics, Error, Place, Result, files};
use walla_geom::Sequence;
use walla_rig::Character;
use walla_scene::{MovingSet, RawCamera, Set};

pub use grey::{GreyImage, read_grey};
pub use points::{Column, PointList, read_points};
pub use set_space::{SetSpace, detect_set_space};
pub use texture::read_texture;

/// The colour of faces that have no material: that of concrete. A paler one washes out in sunlight.
const PLAIN_GREY: glam::Vec3 = glam::Vec3::splat(0.4);

/// Reads a skeleton with its meshes and clips from a `.bvh`, `.fbx`, `.gltf` or `.glb` file.
pub fn read_character(path: &Path, diagnostics: &mut Diagnostics) -> Result<Character> {
    let character = read_whole(path, diagnostics)?;
    diagnostics.extend(sequence::beyond_crowds(&character).map(|warning| warning.at(Place::file(path))));
    Ok(character)
}

/// Reads the moving points of a file's meshes. `clip` names one of its clips, and is needed if it has several.
pub fn read_sequence(path: &Path, clip: Option<&str>, diagnostics: &mut Diagnostics) -> Result<Sequence> {
    let read = match format_of(path).as_str() {
        "fbx" if fbx::has_caches(path) => fbx::read_moving_set(path, clip, diagnostics).map(MovingSet::into_sequence),
        _ => sequence::of_character(&read_whole(path, diagnostics)?, clip),
    };
    read.map_err(|error| error.or_at(&Place::file(path)))
}

fn read_whole(path: &Path, diagnostics: &mut Diagnostics) -> Result<Character> {
    let read = match files::extension(path).as_str() {
        "bvh" => bvh::read(path, diagnostics),
        "fbx" => fbx::read_character(path, diagnostics),
        "gltf" | "glb" => gltf::read_character(path, diagnostics),
        _ => Err(unknown_format("a character or a take", ".bvh, .fbx, .gltf or .glb")),
    };
    let mut character = read.map_err(|error| error.or_at(&Place::file(path)))?;
    let mut clips = std::mem::take(&mut character.clips);
    let mut pose = std::mem::take(&mut character.playback.pose);
    for clip in clips.iter_mut().chain([&mut pose]) {
        character.drive_in_betweens(clip);
        clip.timeline_rate = character.playback.rate.map(|rate| rate as f32);
    }
    character.playback.pose = pose;
    Ok(Character { clips, ..character })
}

/// Reads things that stand still from an `.obj`, `.fbx`, `.gltf` or `.glb` file.
pub fn read_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<Set> {
    let read = match files::extension(path).as_str() {
        "obj" => obj::read(path, diagnostics),
        "fbx" => fbx::read_set(path, diagnostics),
        "gltf" | "glb" => gltf::read_set(path, diagnostics),
        _ => Err(unknown_format("a set", ".obj, .fbx, .gltf or .glb")),
    };
    let set = read.map_err(|error| error.or_at(&Place::file(path)))?;
    if set.meshes.is_empty() {
        return Err(Diagnostic::error("this set has no faces").at(Place::file(path)).into());
    }
    Ok(set)
}

/// Reads things that may move.
pub fn read_moving_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<MovingSet> {
    let read = match format_of(path).as_str() {
        "fbx" => fbx::read_moving_set(path, None, diagnostics),
        "gltf" | "glb" => gltf::read_moving_set(path, diagnostics),
        _ => read_set(path, diagnostics).map(MovingSet::from),
    };
    read.map_err(|error| error.or_at(&Place::file(path)))
}

/// Reads every perspective camera of a file.
pub fn read_cameras(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<RawCamera>> {
    let read = match format_of(path).as_str() {
        "fbx" => fbx::read_cameras(path, diagnostics),
        "gltf" | "glb" => gltf::read_cameras(path, diagnostics),
        _ => Err(unknown_format("a camera", ".abc, .usd, .fbx or .glb")),
    };
    read.map_err(|error| error.or_at(&Place::file(path)))
}

/// A name, and the USD variants that follow it, as in `man.usd{costume=red}`. They travel in the name, as arguments do
/// in USD's own identifiers, so that two choices of one file are two assets everywhere.
pub fn split_variants(name: &str) -> (&str, &str) {
    let is_usd = |&at: &usize| files::extension(Path::new(&name[..at])).starts_with("usd");
    name.split_at(name.match_indices('{').map(|(at, _)| at).find(is_usd).unwrap_or(name.len()))
}

/// A file's extension in lower case, whatever variants follow it.
pub fn format_of(path: &Path) -> String {
    files::extension(Path::new(split_variants(&path.to_string_lossy()).0))
}

/// The file itself, then each existing side file that reading it would open. Faults are left for the readers.
pub fn dependencies(path: &Path) -> Vec<PathBuf> {
    let side_files = match files::extension(path).as_str() {
        "gltf" | "glb" => gltf::side_files(path),
        "fbx" => fbx::side_files(path),
        "obj" => obj::side_files(path),
        _ => Vec::new(),
    };
    let mut all = vec![path.to_owned()];
    for file in side_files {
        if file.is_file() && !all.contains(&file) {
            all.push(file);
        }
    }
    all
}

fn unknown_format(what: &str, extensions: &str) -> Error {
    Diagnostic::error(format!("Walla cannot read {what} from this kind of file"))
        .hint(format!("export it as {extensions}"))
        .into()
}
