//! A take by itself, with no crowd: a solved skeleton, a prop, or a face.

use std::path::Path;

use walla_base::{Diagnostic, Place, Result, files};
use walla_rig::Character;

use crate::character::KeyedCharacter;
use crate::{bvh, gltf};

/// Fails unless a take can be written to a file of this name.
pub fn check_motion(path: &Path) -> Result<()> {
    if matches!(files::extension(path).as_str(), "bvh" | "glb" | "gltf") {
        return Ok(());
    }
    let error = Diagnostic::error("Walla cannot write a take to this kind of file").at(Place::file(path));
    Err(error.hint("end its name with .bvh, .glb or .gltf").into())
}

/// Writes a character's first clip, which has a key on each frame. It is in metres with Y up. BVH leaves out its meshes
/// and morphs, and needs a skeleton with one root and no rest rotations.
pub fn export_motion(take: &Character, path: &Path) -> Result<()> {
    check_motion(path)?;
    let keyed = KeyedCharacter::new(take);
    if files::extension(path) != "bvh" {
        return gltf::write_take(&keyed, path).map(drop);
    }
    let times: Vec<_> = keyed.frames.iter().map(|frame| keyed.timing.time(frame.into())).collect();
    bvh::export_tracks(&take.skeleton, (&keyed.tracks, &times), keyed.timing.fps, path)
}
