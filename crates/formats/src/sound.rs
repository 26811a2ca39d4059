//! The last check on what any reader made: shapes, skins and instances multiply numbers that were each in range.

use glam::{DAffine3, Mat3, Vec3};
use walla_base::{Diagnostic, Result};
use walla_rig::Character;
use walla_scene::MovingSet;

/// No real length or angle is larger, and products of three such numbers still fit an `f32`.
pub(crate) const LARGEST_NUMBER: f32 = 1e12;
/// No shape is driven further.
const LARGEST_WEIGHT: f32 = 1e6;

fn are_sound(points: &[Vec3]) -> bool {
    points.iter().all(|point| point.abs().cmple(Vec3::splat(LARGEST_NUMBER)).all())
}

/// Gives the cause, unless all of something's transforms are in range.
pub(crate) fn places(all: &[DAffine3]) -> std::result::Result<(), &'static str> {
    let is_sound = all.iter().flat_map(DAffine3::to_cols_array).all(|number| number.abs() <= LARGEST_NUMBER.into());
    is_sound.then_some(()).ok_or("its transform is too large, or is not a number")
}

fn require(holds: bool, part: &str, name: &str) -> Result<()> {
    let error = || Diagnostic::error(format!("{part} of {name:?} is too large, or is not a number")).into();
    if holds { Ok(()) } else { Err(error()) }
}

pub(crate) fn set(set: MovingSet) -> Result<MovingSet> {
    for object in &set.objects {
        let name = &object.mesh.name;
        require(object.points.iter().chain([&object.mesh.positions]).all(|own| are_sound(own)), "a point", name)?;
        require(places(&object.places).is_ok(), "the transform", name)?;
    }
    Ok(set)
}

pub(crate) fn character(character: Character) -> Result<Character> {
    for part in &character.meshes {
        require(are_sound(&part.mesh.positions), "a point", &part.mesh.name)?;
        part.morphs
            .iter()
            .try_for_each(|morph| require(are_sound(&morph.position_offsets), "an offset", &morph.name))?;
    }
    for clip in character.clips.iter().chain([&character.playback.pose]) {
        for curve in clip.morphs.iter().chain(clip.morphs_apart.iter().map(|own| &own.1)) {
            require(curve.weight.values.iter().all(|weight| weight.abs() <= LARGEST_WEIGHT), "a weight", &curve.morph)?;
        }
        for stretch in &clip.stretches {
            require(
                stretch.matrix.values.iter().all(Mat3::is_finite),
                "the scale",
                &character.skeleton[stretch.joint].name,
            )?;
        }
    }
    Ok(character)
}
