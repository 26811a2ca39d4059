//! Says what Walla understands of any file that it reads.

use std::path::Path;

use serde_json::{Map, Value, json};
use walla_anim::RawClip;
use walla_base::{Diagnostic, Diagnostics, FrameRange, FrameRate, Place, Result, Space};
use walla_formats::point_cache::{self, Entry, Header, PointCache};
use walla_formats::{CameraTake, Outline, VariantSet};
use walla_geom::{Material, Mesh};
use walla_mocap::{BasePose, Build, Reading, Survey, Trim, nominal_rate};
use walla_rig::Character;
use walla_scene::{MovingObject, Optics, RawCamera};

use crate::Watcher;
use crate::delivery::packing::Manifest;
use crate::describe::{bytes_per_agent_frame, rounded, unit};
use crate::watcher::Watching;

/// Describes a take, markers, a character, a set, a cut, a shot, a pack or a cache, as docs/commands.md lists.
pub fn inspect(path: impl AsRef<Path>, watcher: &dyn Watcher) -> crate::Result<Value> {
    inspect_with(path.as_ref(), (&[], None), watcher)
}

/// The same with overrides for a shot, and a rate for a cut. It is the command's.
#[doc(hidden)]
pub fn inspect_with(
    path: &Path,
    (with, rate): (&[String], Option<FrameRate>),
    watcher: &dyn Watcher,
) -> crate::Result<Value> {
    Watching(watcher).over(|diagnostics| match walla_formats::format_of(path).as_str() {
        _ if let Some((folder, pack)) = Manifest::find(path)? => shot(&folder.join(pack.shot), &[&pack.with, with].concat(), diagnostics),
        "toml" => shot(path, with, diagnostics),
        "walla" => cache(path),
        point_cache::EXTENSION => points(path),
        CameraTake::EXTENSION => with_cameras(path, take, diagnostics),
        "c3d" | "trc" => crate::capture::describe_markers(path, diagnostics),
        "edl" | "otio" => crate::capture::describe_cut(path, rate, diagnostics),
        "obj" => set(path, diagnostics),
        "bvh" => character(path, diagnostics),
        "abc" => with_cameras(path, set, diagnostics),
        "fbx" | "gltf" | "glb" => with_cameras(path, character, diagnostics),
        "usd" => {
            let Outline { has_joints, variant_sets } = walla_formats::outline_stage(path).map_err(|it| it.or_at(&Place::file(path)))?;
            let mut report = with_cameras(path, if has_joints { character } else { set }, diagnostics)?;
            let row = |set: VariantSet| json!({ "prim": set.prim, "name": set.name, "chosen": set.chosen, "variants": set.variants });
            report["variant_sets"] = variant_sets.into_iter().map(row).collect();
            Ok(report)
        }
        _ => {
            let error = Diagnostic::error("Walla does not read this kind of file").at(Place::file(path));
            Err(error.hint("it reads .abc, .bvh, .c3d, .edl, .fbx, .gltf, .glb, .obj, .otio, .trc, .usd, .toml shots, .take cameras, and .walla and .wpc caches").into())
        }
    })
}

fn take(path: &Path, _: &mut Diagnostics) -> Result<Value> {
    CameraTake::read(path).map(|take| json!({ "kind": "camera take", "note": take.note }))
}

/// What `describe` says of a file, and its cameras. It may have nothing else.
fn with_cameras(
    path: &Path,
    describe: fn(&Path, &mut Diagnostics) -> Result<Value>,
    diagnostics: &mut Diagnostics,
) -> Result<Value> {
    let mut own = Diagnostics::default();
    let (cameras, report) =
        (walla_formats::read_cameras(path, &mut own).unwrap_or_default(), describe(path, diagnostics));
    if cameras.is_empty() {
        return report;
    }
    diagnostics.extend(own);
    let mut report = match report {
        Err(error) if walla_formats::is_bare(&error) => json!({ "kind": "cameras" }),
        other => other?,
    };
    let row = |camera: &RawCamera| {
        let (first, last) = camera.samples.first().zip(camera.samples.last())?;
        let Optics { focal_length, film, offset } = first.optics;
        Some(json!({
            "name": camera.name,
            "frames": camera.rate.map(|rate| [first, last].map(|sample| (sample.seconds * rate).round() as i64)),
            "fps": camera.rate.map(rounded),
            "focal_length": rounded(focal_length),
            "film": film.to_array().map(rounded),
            "film_offset": offset.to_array().map(rounded),
        }))
    };
    report["cameras"] = cameras.iter().filter_map(row).collect();
    Ok(report)
}

/// A file's first character, or its set if nothing in it is rigged.
fn character(path: &Path, diagnostics: &mut Diagnostics) -> Result<Value> {
    let mut own = Diagnostics::default();
    let all = walla_formats::read_characters(path, &mut own)?;
    let character = &all[0];
    let is_still = character.clips.is_empty()
        && character.meshes.iter().all(|part| part.morphs.is_empty() && part.skin.influences == 1);
    let survey = Survey::new(character, &Reading::default());
    if survey.is_err() && is_still && !character.meshes.is_empty() {
        return set(path, diagnostics);
    }
    diagnostics.extend(own);
    let mut report = figure(character, survey);
    walla_formats::slate::read(path)?.into_iter().for_each(|start| report["timecode"] = start.to_string().into());
    if all.len() > 1 {
        report["bodies"] = all.iter().map(|one| one.name.as_str()).collect();
    }
    Ok(report)
}

fn figure(character: &Character, survey: Result<Survey>) -> Value {
    let (skeleton, is_take) = (&character.skeleton, character.meshes.is_empty());
    let mut report = json!({ "kind": if is_take { "take" } else { "character" }, "joints": skeleton.len() });
    match &survey {
        Ok(survey) => {
            let metres = survey.space.metres_per_unit;
            let roles =
                survey.anatomy.roles().into_iter().map(|(role, joint)| (role, skeleton[joint].name.clone().into()));
            report["up"] = survey.space.up.to_string().into();
            report["facing"] = survey.facing.to_string().into();
            report["units"] = if survey.unit_is_known { unit(survey.space) } else { "unknown".into() };
            report["metres_per_unit"] = rounded(metres).into();
            report["leg_metres"] = rounded(f64::from(survey.leg) * metres).into();
            report["base_pose"] = match survey.base_pose {
                BasePose::Rest => "the rest pose",
                BasePose::Opening => "the opening T-pose",
                BasePose::Upright => "the most upright frame",
            }
            .into();
            report["found_by"] = if survey.anatomy.by_shape { "shape" } else { "names" }.into();
            report["parts"] = roles.collect::<Map<_, _>>().into();
        }
        Err(error) => {
            report["not_a_person"] = error.diagnostics()[0].cause.clone().into();
            if let Ok(build) = Build::new(character, &Reading::default()) {
                let roles = build.roles().into_iter().map(|(role, joint)| (role, skeleton[joint].name.clone().into()));
                report["up"] = build.space.up.to_string().into();
                report["facing"] = build.facing.to_string().into();
                report["units"] = unit(build.space);
                report["legs"] = build.leg_count().into();
                report["leg_metres"] = rounded(build.leg).into();
                report["parts"] = roles.collect::<Map<_, _>>().into();
            }
        }
    }
    report["joint_names"] = skeleton.joints().iter().map(|joint| joint.name.as_str()).collect();
    if !is_take {
        let mut morphs: Vec<_> =
            character.meshes.iter().flat_map(|part| &part.morphs).map(|morph| morph.name.as_str()).collect();
        morphs.sort_unstable();
        morphs.dedup();
        report["size"] = character.bounds().size().to_array().map(rounded).to_vec().into();
        add_meshes(&mut report, character.meshes.iter().map(|part| &part.mesh).collect(), &character.materials);
        report["morphs"] = morphs.into();
    }
    report["clips"] = character.clips.iter().map(|raw| clip(raw, character, survey.as_ref().ok())).collect();
    report
}

fn clip(raw: &RawClip, character: &Character, survey: Option<&Survey>) -> Value {
    let rate = nominal_rate(raw);
    let mut report = json!({
        "name": raw.name,
        "seconds": rounded(raw.duration),
        "frames": (raw.duration * rate).round() as u64 + 1,
        "fps": (f64::from(rate) * 1000.0).round() / 1000.0,
    });
    if let Some(trim) =
        survey.filter(|_| raw.rate.is_some()).map(|survey| Trim::find(raw, &character.skeleton, survey, rate))
    {
        report["t_pose_frames"] = trim.t_pose_frames.into();
        report["glitch_frames"] = trim.glitch_frames.into();
        report["mended"] = (!trim.mended.is_empty()).then(|| json!(trim.mended)).into();
        report["range"] = json!([trim.first, trim.last]);
        if let Some(cadence) = trim.odd_cadence {
            report["doubtful_fps"] = format!("{cadence:.1} steps a second").into();
        }
    }
    report
}

fn add_meshes(report: &mut Value, meshes: Vec<&Mesh>, materials: &[Material]) {
    let row = |mesh: &&Mesh| json!({ "name": mesh.name, "vertices": mesh.positions.len(), "triangles": mesh.triangles.len() });
    let material = |material: &Material| json!({ "name": material.name, "texture": material.color_texture.as_ref().map(|image| &image.name) });
    report["triangles"] = meshes.iter().map(|mesh| mesh.triangles.len()).sum::<usize>().into();
    report["meshes"] = meshes.iter().map(row).collect();
    report["materials"] = materials.iter().map(material).collect();
}

fn set(path: &Path, diagnostics: &mut Diagnostics) -> Result<Value> {
    let all = walla_formats::read_moving_set(path, diagnostics)?;
    let (found, rate) = (walla_formats::detect_set_space(path, &all, true), all.rate);
    let frames = [0, all.samples() as i64 - 1].map(|at| i64::from(all.first_frame) + at);
    let how = |object: &MovingObject| {
        let motion = if object.rigid_motion().is_some() { "rigid" } else { "deforming" };
        json!({ "name": object.mesh.name, "motion": motion })
    };
    let moving: Vec<Value> = all.objects.iter().filter(|object| !object.is_still()).map(how).collect();
    let set = all.into_set();
    let bounds = set.bounds();
    let units = found.metres_per_unit.map(|metres_per_unit| unit(Space { metres_per_unit, ..Space::default() }));
    let mut report = json!({
        "kind": "set",
        "up": found.up.map_or("as the shot".to_owned(), |up| up.to_string()),
        "units": units.unwrap_or("as the shot".into()),
        "because": found.why,
        "bounds": ([bounds.min, bounds.max].map(|corner| corner.to_array().map(rounded))),
    });
    add_meshes(&mut report, set.meshes.iter().collect(), &set.materials);
    if !moving.is_empty() {
        (report["frames"], report["fps"], report["moving"]) = (json!(frames), rounded(rate).into(), moving.into());
    }
    Ok(report)
}

fn shot(path: &Path, with: &[String], diagnostics: &mut Diagnostics) -> Result<Value> {
    let shot = walla_shot::Shot::open(path, with, walla_stock::CASTING, diagnostics)?;
    let direction = &shot.direction;
    let cast = |cast: &walla_shot::CastPlan| json!({ "name": cast.name, "bodies": cast.bodies.len(), "clip_files": cast.clips.len(), "actions": cast.actions.len() });
    let groups = direction.groups.iter().zip(&shot.castings).map(|(group, casting)| {
        json!({ "name": group.name, "cast": shot.casts[casting.cast].name, "agents": group.count, "cues": group.cues.len() })
    });
    Ok(json!({
        "kind": "shot",
        "frames": shot.no_frames.is_none().then_some([direction.frames.first, direction.frames.last]),
        "fps": direction.rate.fps(),
        "units": unit(direction.space),
        "up": direction.space.up.to_string(),
        "set": shot.set.as_ref().and_then(|set| Some(set.mesh.as_ref()?.source.asset.label())),
        "agents": direction.agent_count(),
        "casts": shot.casts.iter().map(cast).collect::<Value>(),
        "groups": groups.collect::<Value>(),
    }))
}

fn cache(path: &Path) -> Result<Value> {
    let crowd = walla_crowd::Crowd::open(path, Some(FrameRange { first: 0, last: 0 }))?;
    let (roster, FrameRange { first, last }) = (crowd.roster(), crowd.roster().frames);
    let casts = crowd.casts().iter().map(|(name, cast)| {
        let bodies: Vec<_> = cast.members.iter().map(|member| &member.body.name).collect();
        json!({ "name": name, "clips": cast.motion.clips.len(), "bodies": bodies })
    });
    let group = |group: &walla_crowd::Group| {
        let cast = group
            .agents
            .clone()
            .next()
            .map(|first| &crowd.casts()[usize::from(crowd.roster().agents[first as usize].cast)].0);
        json!({ "name": group.name, "cast": cast, "agents": group.agents.len() })
    };
    Ok(json!({
        "kind": "cache",
        "format": walla_crowd::FORMAT.version,
        "frames": [first, last],
        "fps": roster.clock.rate.fps(),
        "units": unit(roster.space),
        "up": roster.space.up.to_string(),
        "agents": roster.agents.len(),
        "recipe_bytes": crowd.recipe_bytes(),
        "bytes_per_agent_frame": bytes_per_agent_frame(&crowd),
        "casts": casts.collect::<Value>(),
        "groups": roster.groups.iter().map(group).collect::<Value>(),
    }))
}

fn points(path: &Path) -> Result<Value> {
    let cache = PointCache::open(path)?;
    let Header { space, rate } = cache.header();
    let row = |object: &Entry| {
        let (FrameRange { first, last }, meshes) = (object.frames, object.meshes.iter().map(|mesh| mesh.0.as_str()));
        json!({ "name": object.name, "frames": [first, last], "bound": rounded(object.bound), "meshes": meshes.collect::<Value>() })
    };
    Ok(json!({
        "kind": "point cache",
        "fps": rounded(rate),
        "units": space.map(unit),
        "up": space.map(|space| space.up.to_string()),
        "objects": cache.objects().iter().map(row).collect::<Value>(),
    }))
}
