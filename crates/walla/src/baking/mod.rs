//! Rig baking, for the command and the Python package. It is internal to Walla, and nothing here is stable.

mod controls;
mod example;
mod heat;
mod points;
mod rigs;
mod skeleton;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use walla_bake::{Baked, Errors, Examples, MOST_BONES, MOST_CORRECTIVES, MOST_INFLUENCES, Settings, spread_of};
use walla_base::files::AtomicFile;
use walla_base::{Axis, Diagnostic, Diagnostics, Place, Progress, Result, files, matches, unknown_name};
use walla_export::{check_character, export_character};
use walla_rig::{Character, bare};
use walla_shot::{Asset, Source, fits_mesh};

pub use controls::controls;
pub(crate) use controls::{face_curves, write_curves};
pub(crate) use example::write_example;
pub use walla_bake::{Control, calisthenic};

use crate::Watcher;
use crate::describe::{rounded, shown};
use crate::outputs::check_apart;
use crate::watcher::Watching;

const INFLUENCES: usize = 4;
const FACE_BONES: usize = 40;
/// The smoothing unless it is given, which costs a skin next to nothing; and that of a bare `--smooth`, for garments.
const SMOOTH: f32 = 1.0;
/// See [`SMOOTH`].
pub const SMOOTH_GARMENTS: f32 = 10.0;
/// A bake that is out by this share of its meshes' size has more likely been given the wrong skeleton than a hard case.
const SUSPECT: f32 = 0.1;

/// How a rig is baked. docs/rig-baking.md says what each means.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Baking {
    pub skeleton: Option<PathBuf>,
    pub rest: Option<PathBuf>,
    pub bones: Option<usize>,
    pub influences: Option<usize>,
    pub smooth: Option<f32>,
    pub correctives: usize,
    pub face: bool,
    pub dual: bool,
    pub calisthenic: bool,
    /// With this, the poses' file is a crowd's cache.
    pub agent: Option<String>,
    pub lock_weights: Vec<String>,
    pub lock_bones: Vec<String>,
    pub units: Option<f64>,
    pub up: Option<Axis>,
    pub fps: Option<f64>,
    pub heat_map: Option<PathBuf>,
}

impl Baking {
    fn check(&self) -> Result<()> {
        let counts = [
            ("bones", self.bones, 1..=MOST_BONES),
            ("influences", self.influences, 1..=MOST_INFLUENCES),
            ("correctives", Some(self.correctives), 0..=MOST_CORRECTIVES),
        ];
        for (name, count, range) in counts {
            if let Some(count) = count.filter(|count| !range.contains(count)) {
                let cause = format!("a bake has from {} to {} {name}, and not {count}", range.start(), range.end());
                return Err(Diagnostic::error(cause).into());
            }
        }
        let numbers = [
            ("smoothing", self.smooth.map(f64::from), 0.0..=1e6),
            ("unit", self.units, 1e-6..=1e3),
            ("frame rate", self.fps, 0.01..=1e4),
        ];
        if let Some((name, Some(number), range)) =
            numbers.iter().find(|own| own.1.is_some_and(|it| !own.2.contains(&it)))
        {
            return Err(Diagnostic::error(format!(
                "a {name} is from {} to {}, and not {number}",
                range.start(),
                range.end()
            ))
            .into());
        }
        let cause = match self.heat_map.as_deref().map(files::extension) {
            _ if self.is_of_rig() && (self.skeleton.is_some() || self.rest.is_some()) => {
                "--face, --dual, --calisthenic and --agent bake a rig, which has its own skeleton and rest mesh"
            }
            _ if self.face && (self.correctives > 0 || self.calisthenic || self.dual) => {
                "a face is baked from its morphs alone, with no --correctives, --calisthenic or --dual"
            }
            Some(extension) if extension != "png" => "a heat map's name ends with .png",
            _ => return Ok(()),
        };
        Err(Diagnostic::error(cause).into())
    }

    fn is_of_rig(&self) -> bool {
        self.face || self.dual || self.calisthenic || self.agent.is_some()
    }

    fn settings(&self, character: &Character, has_weights: bool) -> Result<Settings> {
        let (joints, meshes) = (character.skeleton.joints(), &character.meshes);
        let is_joint = |pattern: &str, name: &str| matches(pattern, name) || matches(pattern, bare(name));
        let on_joints = |all: &[String]| {
            joints.iter().map(|joint| all.iter().any(|own| is_joint(own, &joint.name))).collect::<Vec<_>>()
        };
        if !self.lock_weights.is_empty() && !has_weights {
            let error = Diagnostic::error("these meshes have no weights to lock");
            return Err(error.hint("give a --skeleton whose file has the same meshes, skinned").into());
        }
        for (pattern, has_meshes) in
            self.lock_weights.iter().map(|it| (it, true)).chain(self.lock_bones.iter().map(|it| (it, false)))
        {
            let meshes = meshes.iter().filter(|_| has_meshes).map(|part| &part.mesh);
            if !joints.iter().any(|joint| is_joint(pattern, &joint.name))
                && !meshes.clone().any(|mesh| fits_mesh(pattern, mesh))
            {
                let cause = format!("no {} is called {pattern:?}", if has_meshes { "mesh or joint" } else { "joint" });
                let known = meshes.map(|mesh| mesh.name.as_str()).chain(joints.iter().map(|joint| joint.name.as_str()));
                return Err(unknown_name(cause, pattern, "the rig", known).into());
            }
        }
        Ok(Settings {
            bones: self.bones.unwrap_or(if self.face { FACE_BONES } else { 0 }),
            influences: self.influences.unwrap_or(INFLUENCES),
            smooth: self.smooth.unwrap_or(SMOOTH),
            correctives: self.correctives,
            locked_meshes: meshes
                .iter()
                .map(|part| self.lock_weights.iter().any(|own| fits_mesh(own, &part.mesh)))
                .collect(),
            locked_weights: on_joints(&self.lock_weights),
            free_bones: on_joints(&self.lock_bones)
                .into_iter()
                .map(|is_locked| !is_locked && !self.lock_bones.is_empty())
                .collect(),
        })
    }
}

fn examples(source: &Source, baking: &Baking, diagnostics: &mut Diagnostics) -> Result<Examples> {
    match rigs::read(source, baking, diagnostics)? {
        Some(rig) => rigs::examples(rig, baking),
        None if baking.skeleton.is_none() && baking.bones.is_none() => {
            let error = Diagnostic::error("these poses have no skeleton").at(source.place.clone());
            Err(error.hint("give one with --skeleton FILE, or have bones placed with --bones N").into())
        }
        None => points::examples(source, baking, diagnostics),
    }
}

fn baked(source: &Source, baking: &Baking, progress: &dyn Progress, diagnostics: &mut Diagnostics) -> Result<Baked> {
    progress.begin("Reading", 1);
    if baking.face {
        let rig = rigs::read(source, baking, diagnostics)?.unwrap_or_default();
        return walla_bake::bake_face(&rig, &baking.settings(&rig, true)?, progress, diagnostics);
    }
    let examples = examples(source, baking, diagnostics)?;
    let settings = baking.settings(&examples.character, examples.has_weights)?;
    let baked = walla_bake::bake(&examples, &settings, progress, diagnostics)?;
    if baking.skeleton.is_some() && baked.fitted.rms > SUSPECT * spread_of(&examples.poses[0]).1 {
        let warning = Diagnostic::warning("the skeleton hardly follows these poses").at(source.place.clone());
        diagnostics.push(warning.hint("see that both have the same frames, units and up axis, and are in world space"));
    }
    Ok(baked)
}

fn check_inputs(inputs: impl IntoIterator<Item = Source>, output: &Path) -> Result<()> {
    inputs.into_iter().try_for_each(|source| match &source.asset {
        Asset::File(path) => check_apart(&walla_formats::file_of(path), output),
        Asset::Stock(_) => Ok(()),
    })
}

/// Bakes poses or a rig to a skinned skeleton, with a heat map beside it. Gives the figures that docs/rig-baking.md lists.
pub fn bake(poses: &Path, to: &Path, baking: &Baking, watcher: &dyn Watcher) -> crate::Result<Value> {
    let (watching, source) = (Watching(watcher), Source::typed(poses));
    watching.over(|diagnostics| {
        baking.check().and(check_character(to))?;
        check_inputs(
            [poses].into_iter().chain(baking.skeleton.as_deref()).chain(baking.rest.as_deref()).map(Source::typed),
            to,
        )?;
        let mut own = Diagnostics::default();
        let baked = baked(&source, baking, &watching, &mut own).map_err(|error| error.or_at(&source.place));
        diagnostics.extend(own.or_at(&source.place));
        let Baked { character, held_out, uncorrected, fitted, welded } = &baked?;
        let heat_map = baking.heat_map.clone().unwrap_or_else(|| to.with_extension("heat.png"));
        let (errors, title) = held_out.as_ref().map_or((fitted, "the poses"), |own| (own, "held-out poses"));
        let picture =
            heat::png(character, errors, (title, baking.face)).map_err(|error| error.or_at(&Place::file(&heat_map)))?;
        let (picture, drivers) = (AtomicFile::holding(&heat_map, &picture)?, &character.playback.drivers);
        export_character(character, to, diagnostics).and_then(|()| picture.commit())?;
        let figures = |errors: &Errors| figures(character, errors, baking.face);
        Ok(json!({
            "file": shown(to),
            "heat_map": shown(&heat_map),
            "points": fitted.by_point.len(),
            "welded": welded,
            "joints": character.skeleton.len(),
            "influences": character.meshes.iter().map(|part| part.skin.influences).max(),
            "correctives": drivers.correctives.names.len(),
            "face_controls": drivers.face.rows.len(),
            "held_out": held_out.as_ref().map(figures),
            "uncorrected": uncorrected.as_ref().map(figures),
            "fitted": figures(fitted),
        }))
    })
}

fn figures(character: &Character, errors: &Errors, is_face: bool) -> Value {
    let brief = |number: f32| (rounded(number) * 1e4).round() / 1e4;
    let [mut point, pose] = errors.worst_at;
    let mesh = character
        .meshes
        .iter()
        .map(|part| &part.mesh)
        .find(|mesh| point.checked_sub(mesh.points().len()).map(|left| point = left).is_none());
    let first = (character.clips[0].start * character.playback.rate.unwrap_or(0.0)).round() as i64;
    let mut worst = json!({ "mesh": mesh.map(|mesh| &mesh.name), "point": point });
    if !is_face {
        worst["frame"] = (first + pose as i64).into();
    }
    json!({
        "poses": errors.poses,
        "rms_mm": brief(1e3 * errors.rms),
        "worst_mm": brief(1e3 * errors.worst),
        "stretch_percent": brief(1e2 * errors.stretch),
        "worst_at": worst,
    })
}

/// Writes a rig as it goes through its calisthenic, for another program to deform.
pub fn write_calisthenic(
    rig: &Path,
    to: &Path,
    (combinations, fps): (Option<usize>, Option<f64>),
    watcher: &dyn Watcher,
) -> crate::Result<Value> {
    let (source, baking) = (Source::typed(rig), Baking { calisthenic: true, ..Baking::default() });
    Watching(watcher).over(|diagnostics| {
        check_character(to).and(check_inputs([source.clone()], to))?;
        let mut rig = rigs::read(&source, &baking, diagnostics)?.unwrap_or_default();
        let fps = fps.unwrap_or(rigs::RATE);
        let (clip, controls) = rigs::exercised(&rig, combinations, fps).map_err(|error| error.or_at(&source.place))?;
        let poses = (f64::from(clip.duration) * fps).round() as u64 + 1;
        (rig.clips, rig.playback.rate) = (vec![clip], Some(fps));
        export_character(&rig, to, diagnostics)
            .map(|()| json!({ "file": shown(to), "controls": controls, "poses": poses }))
    })
}
