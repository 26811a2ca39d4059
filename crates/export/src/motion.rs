//! A take by itself, with no crowd: a solved skeleton, a prop, or a face.

use std::path::Path;

use walla_anim::{Curve, JointId};
use walla_base::{Diagnostic, FrameRange, Place, Result, files};
use walla_rig::Character;

use crate::puppet::Track;
use crate::{bvh, gltf};

/// Fails unless a take can be written to a file of this name.
pub fn check_motion(path: &Path) -> Result<()> {
    if matches!(files::extension(path).as_str(), "bvh" | "glb" | "gltf") {
        return Ok(());
    }
    let error = Diagnostic::error("Walla cannot write a take to this kind of file").at(Place::file(path));
    Err(error.hint("end its name with .bvh, .glb or .gltf").into())
}

/// Writes a character's first clip, which has a key on each frame. It is in metres with Y up, and its skeleton has one
/// root and no rest rotations. BVH leaves out its meshes and morphs.
pub fn export_motion(take: &Character, path: &Path) -> Result<()> {
    check_motion(path)?;
    let (clip, skeleton) = (&take.clips[0], &take.skeleton);
    let track = |joint: JointId| {
        let (rest, own) = (skeleton[joint].rest, clip.joints.iter().find(|curves| curves.joint == joint));
        Track {
            translation: own.and_then(|own| own.translation.clone()).unwrap_or(Curve::held(rest.translation)),
            rotation: own.and_then(|own| own.rotation.clone()).unwrap_or(Curve::held(rest.rotation)),
        }
    };
    let (tracks, fps): (Vec<_>, _) = (skeleton.ids().map(track).collect(), f64::from(clip.rate.unwrap_or(1.0)));
    let frames = FrameRange { first: 0, last: (f64::from(clip.duration) * fps).round() as i32 };
    if files::extension(path) != "bvh" {
        return gltf::write_take((take, &tracks), (frames, fps), path);
    }
    let times: Vec<_> = frames.iter().map(|frame| (f64::from(frame) / fps) as f32).collect();
    bvh::export_tracks(skeleton, (&tracks, &times), fps, path)
}
