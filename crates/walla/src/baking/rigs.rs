//! Example poses from a rig that Walla can play itself.

use glam::Vec3;
use rayon::prelude::*;
use walla_anim::{Curve, MorphCurve, RawClip, Rigid, Skeleton};
use walla_bake::{Examples, exercise};
use walla_base::{Diagnostic, Diagnostics, Result, Space, limits, matches, unknown_name};
use walla_crowd::Crowd;
use walla_export::{ExportOptions, as_character};
use walla_rig::{Character, Correctives, Drivers, bare, is_of_face};
use walla_shot::{Asset, Source};

use super::Baking;
use crate::preparing::assets;

/// Frames a second where nothing says.
pub(super) const RATE: f64 = 24.0;

/// The character of a file or of the stock. A part names one of its bodies, or its clips.
pub(super) fn character(source: &Source, diagnostics: &mut Diagnostics) -> Result<Character> {
    let mut all = match &source.asset {
        Asset::File(path) => walla_formats::read_whole(path, diagnostics)?,
        Asset::Stock(_) => assets::characters(source, diagnostics)?,
    };
    let Some(part) = &source.part else { return Ok(all.swap_remove(0)) };
    let is_named = |clip: &RawClip| matches(part, &clip.name) || matches(part, bare(&clip.name));
    if let Some(at) = all.iter().position(|own| own.clips.iter().any(is_named)) {
        all[at].clips.retain(is_named);
        return Ok(all.swap_remove(at));
    } else if let Some(at) = all.iter().position(|own| matches(part, &own.name)) {
        return Ok(all.swap_remove(at));
    }
    let known = all.iter().flat_map(|own| own.clips.iter().map(|clip| clip.name.as_str()).chain([own.name.as_str()]));
    Err(unknown_name(format!("no body or clip is called {part:?}"), part, &source.asset.label(), known)
        .at(source.place.clone())
        .into())
}

/// Brings a character from its file's space to metres with Y up.
pub(super) fn to_walla(character: &mut Character, space: Space) {
    if space != Space::default() {
        character
            .transform(space.metres_per_unit as f32, Rigid { rotation: space.rotation(), translation: Vec3::ZERO });
    }
    character.playback.space = Some(Space::default());
}

/// In metres with Y up. None if the poses are only moving points.
pub(super) fn read(source: &Source, baking: &Baking, diagnostics: &mut Diagnostics) -> Result<Option<Character>> {
    let is_asked = baking.is_of_rig() || matches!(source.asset, Asset::Stock(_));
    let mut own = Diagnostics::default();
    let mut rig = match (&source.asset, &baking.agent) {
        (Asset::File(path), Some(agent)) => {
            let crowd = Crowd::open(path, None)?;
            as_character(&crowd, crowd.roster().agent(agent)?, ExportOptions::default().frames_of(&crowd)?)?
        }
        _ if is_asked => character(source, &mut own)?,
        (Asset::File(path), _)
            if baking.skeleton.is_none() && baking.rest.is_none() && !walla_formats::is_points(path) =>
        {
            let Ok(rig) = character(source, &mut own) else { return Ok(None) };
            let is_blended =
                |part: &walla_rig::SkinnedMesh| part.skin.weights.iter().any(|weight| (0.01..0.99).contains(weight));
            if !rig.meshes.iter().any(|part| is_blended(part) || !part.morphs.is_empty()) {
                return Ok(None);
            }
            rig
        }
        _ => return Ok(None),
    };
    diagnostics.extend(own);
    let stated = rig.playback.space.unwrap_or_default();
    to_walla(
        &mut rig,
        Space { metres_per_unit: baking.units.unwrap_or(stated.metres_per_unit), up: baking.up.unwrap_or(stated.up) },
    );
    Ok(Some(rig))
}

/// A rig's calisthenic with any correctives that it has, and how many controls that moves.
pub(super) fn exercised(rig: &Character, combinations: Option<usize>, fps: f64) -> Result<(RawClip, usize)> {
    let (mut ranges, Drivers { correctives, face }) = (walla_mocap::joint_ranges(rig), &rig.playback.drivers);
    let of_face = face.joints();
    ranges.retain(|range| !of_face.contains(&range.0));
    if ranges.is_empty() {
        let error = Diagnostic::error("this rig has no joint to bend");
        return Err(error.hint("to bake its morphs, give it a clip that moves them, or use --face").into());
    }
    let mut clip = exercise(&rig.skeleton, &ranges, combinations, fps);
    let times: Vec<_> =
        (0..=(f64::from(clip.duration) * fps).round() as usize).map(|frame| (frame as f64 / fps) as f32).collect();
    let weights: Vec<_> =
        times.iter().map(|&time| correctives.weights(&clip.model_pose(&rig.skeleton, time))).collect();
    for (at, name) in correctives.names.iter().enumerate() {
        let weight = Curve::through(&times, weights.iter().map(|all| all[at]).collect(), |a, b| a == b);
        clip.morphs.push(MorphCurve { morph: name.clone(), weight });
    }
    Ok((clip, ranges.len()))
}

pub(super) fn make_dual(rig: &mut Character) {
    rig.playback.deformers.resize(rig.meshes.len(), Default::default());
    for (own, part) in rig.playback.deformers.iter_mut().zip(&rig.meshes) {
        own.dual = vec![1.0; part.mesh.points().len()];
    }
}

/// Takes out the morphs that are part of the poses. One that holds a weight throughout becomes part of the rest shape.
fn drop_posed_morphs(rig: &mut Character, clips: &[RawClip]) {
    let curves =
        |name: &str| clips.iter().map(|clip| clip.morphs.iter().find(|own| own.morph == name)).collect::<Vec<_>>();
    for part in &mut rig.meshes {
        for morph in std::mem::take(&mut part.morphs) {
            let weights: Vec<_> = curves(&morph.name)
                .into_iter()
                .flat_map(|own| own.map_or(&[0.0][..], |own| &own.weight.values))
                .collect();
            let held = weights.iter().all(|own| *own == weights[0]).then_some(*weights[0]);
            match held.filter(|_| !Correctives::is_one(&morph.name)) {
                Some(0.0) => part.morphs.push(morph),
                Some(weight) => {
                    let mesh = &mut part.mesh;
                    for (all, offsets) in
                        [(&mut mesh.positions, &morph.position_offsets), (&mut mesh.normals, &morph.normal_offsets)]
                    {
                        morph
                            .vertices
                            .iter()
                            .zip(offsets)
                            .for_each(|(&at, offset)| all[at as usize] += offset * weight);
                    }
                }
                None => {}
            }
        }
    }
}

/// Every frame of a rig's clips, or its calisthenic. Its face is left as it is.
pub(super) fn examples(mut rig: Character, baking: &Baking) -> Result<Examples> {
    if rig.meshes.is_empty() {
        return Err(Diagnostic::error("this file has no mesh, so it has nothing to bake").into());
    }
    let rate = baking.fps.or(rig.playback.rate).or_else(|| walla_formats::rate_of(rig.clips.first()?)).unwrap_or(RATE);
    let mut clips = std::mem::take(&mut rig.clips);
    if baking.calisthenic || clips.iter().all(|clip| clip.duration == 0.0) {
        let (mut clip, _) = exercised(&rig, None, rate)?;
        let look = clips.first().into_iter().flat_map(|own| &own.morphs);
        clip.morphs.extend(look.filter(|own| own.weight.times.len() == 1 && !Correctives::is_one(&own.morph)).cloned());
        clips = vec![clip];
    }
    let keeps_joints = baking.bones.is_none();
    clips.iter_mut().for_each(|clip| clip.morphs.retain(|curve| !is_of_face(&curve.morph)));
    if baking.dual {
        make_dual(&mut rig);
    }
    let count = |clip: &RawClip| (f64::from(clip.duration) * rate).round() as u64 + 1;
    let points: u64 = rig.meshes.iter().map(|part| part.mesh.points().len() as u64).sum();
    limits::POSED_POINTS.check(clips.iter().map(count).sum::<u64>().saturating_mul(points))?;
    let times = clips.iter().flat_map(|clip| (0..count(clip)).map(move |frame| (clip, (frame as f64 / rate) as f32)));
    let times: Vec<_> = times.collect();
    let poses = times.par_iter().map(|&(clip, time)| rig.points_at(clip, time)).collect();
    let joints =
        times.iter().filter(|_| keeps_joints).map(|&(clip, time)| clip.model_pose(&rig.skeleton, time)).collect();
    drop_posed_morphs(&mut rig, &clips);
    if !keeps_joints {
        (rig.skeleton, rig.playback.drivers) = (Skeleton::default(), Drivers::default());
    }
    let first_frame = (clips[0].start * rate).round() as i32;
    Ok(Examples { character: rig, has_weights: keeps_joints, poses, joints, rate, first_frame })
}
