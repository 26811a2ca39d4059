//! A character's own clips: played whole as moving points, or in a crowd as far as rigid joints go.

use glam::Mat3;
use walla_anim::RawClip;
use walla_base::{Diagnostic, Result, limits, unknown_name};
use walla_geom::Sequence;
use walla_rig::Character;

use crate::budget::Budget;

/// A joint that stretches by a smaller share than this would not be seen to in a crowd.
const UNSEEN_STRETCH: f32 = 0.01;
const USUAL_RATES: [f64; 8] = [24.0, 25.0, 30.0, 24_000.0 / 1001.0, 30_000.0 / 1001.0, 48.0, 50.0, 60.0];
/// A key that is within this share of a frame of one is on it.
const OFF_FRAME: f64 = 0.005;

/// One of a character's clips, or the pose that it was saved in if it has none.
pub(crate) fn of_character(character: &Character, wanted: Option<&str>, budget: &Budget) -> Result<Sequence> {
    if character.meshes.is_empty() {
        return Err(Diagnostic::error("this file has no mesh, so it has no points to move").into());
    }
    let names = || character.clips.iter().map(|clip| clip.name.as_str());
    let is_named = |clip: &&RawClip| [Some(&clip.name[..]), clip.name.rsplit('|').next()].contains(&wanted);
    let clip = match (wanted, &character.clips[..]) {
        (None, []) => &character.playback.pose,
        (None, [only]) => only,
        (_, all) => all.iter().find(is_named).ok_or_else(|| no_clip(wanted, names()))?,
    };
    let rate = character.playback.rate.or(rate_of(clip)).unwrap_or(USUAL_RATES[0]);
    let frames = (f64::from(clip.duration) * rate) as u64;
    limits::FRAMES.check(frames)?;
    budget.meshes(1, character.meshes.iter().map(|part| part.mesh.points().len()).sum(), [0, frames as usize])?;
    character.sequence(clip, rate)
}

/// The frame rate that a clip's keys suggest, if it has any length.
pub fn rate_of(clip: &RawClip) -> Option<f64> {
    let rotations = clip.joints.iter().filter_map(|curves| Some(&curves.rotation.as_ref()?.times));
    let translations = clip.joints.iter().filter_map(|curves| Some(&curves.translation.as_ref()?.times));
    let keys = rotations.chain(translations).chain(clip.morphs.iter().map(|curve| &curve.weight.times)).flatten();
    let found = || rate_of_keys(keys.map(|&time| clip.start + f64::from(time)));
    clip.rate.map(f64::from).or_else(|| (clip.duration > 0.0).then(found))
}

/// For a file that states no frame rate: the first usual one that has a frame at each of these times, or else film's.
pub(crate) fn rate_of_keys(times: impl Iterator<Item = f64> + Clone) -> f64 {
    let fits = |rate: &f64| times.clone().all(|time| (time * rate - (time * rate).round()).abs() < OFF_FRAME);
    USUAL_RATES.into_iter().find(fits).unwrap_or(USUAL_RATES[0])
}

/// The error for a clip that is not among a file's, or for naming none of several.
pub(crate) fn no_clip<'a>(wanted: Option<&str>, names: impl Iterator<Item = &'a str>) -> Diagnostic {
    let cause = wanted
        .map_or("this file has several clips, and none was named".into(), |it| format!("no clip is called {it:?}"));
    unknown_name(cause, wanted.unwrap_or_default(), "it", names)
}

/// A warning for each thing that the character does and a crowd does not.
pub(crate) fn beyond_crowds(character: &Character) -> impl Iterator<Item = Diagnostic> {
    let is_seen = |matrix: &Mat3| !matrix.abs_diff_eq(Mat3::IDENTITY, UNSEEN_STRETCH);
    let stretched = character.clips.iter().filter_map(move |clip| {
        let joint = clip.stretches.iter().find(|stretch| stretch.matrix.values.iter().any(is_seen))?.joint;
        let (clip, joint) = (&clip.name, &character.skeleton[joint].name);
        Some(format!("a crowd's joints are rigid, so the animated scale of {joint:?} in {clip:?} is ignored"))
    });
    let apart = character.clips.iter().filter_map(|clip| {
        let (clip, morph) = (&clip.name, &clip.morphs_apart.first()?.1.morph);
        Some(format!("a crowd has one weight for each name, so {morph:?} moves alike on every mesh in {clip:?}"))
    });
    let shares = || character.playback.deformers.iter().flat_map(|deformer| &deformer.dual);
    let is_dual = character.is_dual();
    let whole = if is_dual { "dual-quaternion" } else { "linear" };
    let mixed = shares().any(|&share| share != f32::from(is_dual));
    let mixed = mixed.then(|| format!("a crowd does not blend two ways of skinning, so all of it is {whole}"));
    stretched
        .chain(apart)
        .chain(mixed)
        .map(|cause| Diagnostic::warning(cause).hint("`walla export FILE` plays it as it is"))
}
