//! From a face's posed bones back to its controls.

use std::path::Path;

use serde_json::{Map, Value, json};
use walla_anim::{Rigid, rigid_fit};
use walla_base::{Diagnostic, Place, Result, files, limits};
use walla_rig::{FaceTable, bare};
use walla_shot::Source;

use super::{check_inputs, rigs};
use crate::Watcher;
use crate::describe::shown;
use crate::watcher::Watching;

/// Each control that is ever used, with its value in each of some poses of parent_from_joint.
pub(crate) fn face_curves(
    table: &FaceTable,
    rest: &[Rigid],
    poses: impl IntoIterator<Item = Vec<Rigid>>,
) -> Vec<(String, Vec<f32>)> {
    let values = if table.rows.is_empty() { Vec::new() } else { table.read(rest, poses) };
    let curves = table
        .rows
        .iter()
        .enumerate()
        .map(|(at, row)| (row.control.clone(), values.iter().map(|all| all[at]).collect::<Vec<_>>()));
    curves.filter(|curve| curve.1.iter().any(|&value| value > 0.0)).collect()
}

/// Writes those as JSON. They have a value on each frame from the first.
pub(crate) fn write_curves(path: &Path, curves: &[(String, Vec<f32>)], (first, fps): (i32, f64)) -> Result<()> {
    let rounded = |values: &[f32]| values.iter().map(|&value| (f64::from(value) * 1e4).round() / 1e4).collect();
    let controls: Map<_, _> = curves.iter().map(|(name, values)| (name.clone(), rounded(values))).collect();
    files::write(path, format!("{}\n", json!({ "fps": fps, "first_frame": first, "controls": controls })).as_bytes())
}

/// Writes the values of a baked face's controls on each frame of a clip. `rig` has the table, unless `posed` does.
pub fn controls(posed: &Path, rig: Option<&Path>, to: &Path, watcher: &dyn Watcher) -> crate::Result<Value> {
    Watching(watcher).over(|diagnostics| {
        if files::extension(to) != "json" {
            return Err(Diagnostic::error("controls are written as JSON").at(Place::file(to)).hint("end its name with .json").into());
        }
        check_inputs([posed].into_iter().chain(rig).map(Source::typed), to)?;
        let mut read = |path: &Path| {
            let mut own = rigs::character(&Source::typed(path), diagnostics)?;
            let space = own.playback.space.unwrap_or_default();
            rigs::to_walla(&mut own, space);
            Result::<_>::Ok(own)
        };
        let (own, other) = (read(posed)?, rig.map(read).transpose()?);
        let (baked, fault) = (other.as_ref().unwrap_or(&own), |cause: String| Diagnostic::error(cause).at(Place::file(posed)));
        let (table, skeleton) = (&baked.playback.drivers.face, &own.skeleton);
        if table.rows.is_empty() {
            let error = Diagnostic::error("this file has no table of face bones").at(Place::file(rig.unwrap_or(posed)));
            return Err(error.hint("give the file that `walla bake --face` wrote with --rig").into());
        }
        let clip = own.clips.first().unwrap_or(&own.playback.pose);
        let find = |name: &str| skeleton.ids().find(|&joint| bare(&skeleton[joint].name) == bare(name));
        let pair = |joint: walla_anim::JointId| {
            let name = &baked.skeleton[joint].name;
            find(name).map(|own| (joint.index(), own.index())).ok_or_else(|| fault(format!("this skeleton lacks the face bone {name:?}")))
        };
        let pairs: Vec<_> = table.joints().into_iter().map(pair).collect::<std::result::Result<_, _>>()?;
        let fps = own.playback.rate.or_else(|| walla_formats::rate_of(clip)).unwrap_or(rigs::RATE);
        let count = (f64::from(clip.duration) * fps).round() as u64 + 1;
        limits::FRAMES.check(count)?;
        // Another program may have turned the bones' axes and changed their size, so moves are compared as the head has them.
        let (ours, theirs) = (skeleton.rest_model(), baked.skeleton.rest_model());
        let spread = |rest: &[Rigid], side: fn(&(usize, usize)) -> usize| {
            walla_bake::spread_of(&pairs.iter().map(|pair| rest[side(pair)].translation).collect::<Vec<_>>()).1
        };
        let scale = if pairs.len() > 1 { spread(&theirs, |pair| pair.0) / spread(&ours, |pair| pair.1) } else { 1.0 };
        let places = pairs.iter().map(|&(joint, own)| (ours[own].translation * scale, theirs[joint].translation, 1.0));
        let facing = rigid_fit(places).unwrap_or_default().rotation;
        let rest: Vec<_> = baked.skeleton.joints().iter().map(|joint| joint.rest).collect();
        let pose = |frame: u64| {
            let (local, mut pose) = (clip.local_pose(skeleton, (frame as f64 / fps) as f32), rest.clone());
            for &(joint, own) in &pairs {
                let change = skeleton.joints()[own].rest.inverse() * local[own];
                let turn = Rigid { rotation: theirs[joint].rotation.conjugate() * facing * ours[own].rotation, ..Rigid::IDENTITY };
                pose[joint] = pose[joint] * turn * Rigid { translation: change.translation * scale, ..change } * turn.inverse();
            }
            pose
        };
        let (curves, first) = (face_curves(table, &rest, (0..count).map(pose)), (clip.start * fps).round() as i32);
        write_curves(to, &curves, (first, fps))?;
        Ok(json!({ "file": shown(to), "frames": count, "controls": curves.iter().map(|own| own.0.as_str()).collect::<Value>() }))
    })
}
