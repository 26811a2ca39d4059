//! A promoted agent in each format: with a layer in FBX and JSON, and as two animations in glTF and USD.

use std::path::Path;

use glam::Vec3;
use walla_anim::{Curve, Key, Keyframe, Rigid, Spline};
use walla_base::{Diagnostic, Diagnostics, Place, Progress, Result, Space, files};
use walla_crowd::Crowd;
use walla_hero::{Moving, Promotion, Sample};

use crate::framing::Framing;
use crate::performance::{Moment, Performance, blend_shape};
use crate::puppet::Puppet;
use crate::space::StageSpace;
use crate::tracks::{Timing, Track};
use crate::{ExportOptions, fbx, gltf, json, stage, usd};

/// The names of the two animations.
pub const FINAL: &str = "final";
pub const KEYS: &str = "keys";

/// Fails unless a promotion can be written to a file of this kind.
pub fn check_promoted(path: &Path) -> Result<()> {
    if usd::is_layer(path) || ["glb", "gltf", "fbx", "json"].contains(&files::extension(path).as_str()) {
        return Ok(());
    }
    let error = Diagnostic::error("Walla cannot promote an agent to this kind of file").at(Place::file(path));
    Err(error.hint("end its name with .glb, .gltf, .fbx, .usda, .usdc or .json").into())
}

/// Writes a promotion in the format that `path` ends in, whole or not at all.
pub fn export_promoted(
    (crowd, hero): (&Crowd, &Promotion),
    path: &Path,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    check_promoted(path)?;
    let (agents, frames) = ([hero.agent], Some(hero.frames));
    let options = ExportOptions { agents: Some(&agents), frames, copies_bodies: true, ..ExportOptions::default() };
    let framing = Framing::exact(hero.agent);
    match files::extension(path).as_str() {
        "json" => json::write(crowd, hero, path),
        "fbx" => {
            fbx::write(crowd, (&puppet(crowd, hero, framing, crowd.roster().space), Some(hero)), hero.frames, path)
        }
        "glb" | "gltf" => {
            let warnings =
                gltf::write((crowd, &options), |_| Ok(puppet(crowd, hero, framing, Space::default())), path, progress)?;
            diagnostics.extend(warnings.or_at(&Place::file(path)));
            Ok(())
        }
        _ => stage::export((crowd, &options, Some(hero)), path, progress, diagnostics),
    }
}

/// Some samples of a promotion, with their frames.
fn performance(crowd: &Crowd, hero: &Promotion, samples: impl Iterator<Item = (f64, Sample)>) -> Performance {
    let (agent, body) = (&crowd.roster().agents[hero.agent.index()], &crowd.member(hero.agent).body);
    let blend = agent.blend.map(|(other, share)| (blend_shape(body, other), share));
    let moment = |(frame, Sample { root, mut locals, mut numbers }): (f64, Sample)| {
        body.skeleton.to_model(&mut locals);
        numbers.extend(blend.map(|own| own.1));
        let (position, rotation) = (root.translation.as_dvec3(), root.rotation.as_dquat().normalize());
        Moment { frame, position, rotation, joints: locals, weights: numbers }
    };
    Performance {
        scale: agent.scale,
        joint_from_rest: crowd.look_of(hero.agent).rest().into_iter().map(Rigid::inverse).collect(),
        morphs: hero.morphs.iter().map(|own| own.0).chain(blend.map(|own| own.0)).collect(),
        moments: samples.map(moment).collect(),
    }
}

/// The crowd itself, on every frame.
pub fn finals(crowd: &Crowd, hero: &Promotion) -> Performance {
    performance(crowd, hero, hero.frames.iter().map(f64::from).zip(hero.finals().cloned()))
}

/// The clips alone, wherever any joint has a key.
pub fn key_poses(crowd: &Crowd, hero: &Promotion) -> Performance {
    let marks = hero.joints.iter().flat_map(|own| {
        let marks = [own.translation.marks().collect::<Vec<_>>(), own.rotation.marks().collect()];
        marks.into_iter().filter(|all| all.len() > 1).flatten()
    });
    let mut frames: Vec<_> = marks.map(|mark| mark.0).collect();
    frames.extend(frames.is_empty().then_some(f64::from(hero.frames.first)));
    frames.sort_by(f64::total_cmp);
    frames.dedup_by(|a, b| (*a - *b).abs() < 1e-3);
    let sample = |frame: f64| {
        let locals = hero.joints.iter().map(|own| own.at(frame)).collect();
        (
            frame,
            Sample {
                root: hero.root.at(frame),
                locals,
                numbers: hero.morphs.iter().map(|own| own.1.at(frame)).collect(),
            },
        )
    };
    performance(crowd, hero, frames.into_iter().map(sample))
}

/// `final`, with `keys` beside it. Those are only right for metres with Y up.
fn puppet(crowd: &Crowd, hero: &Promotion, agent: Framing, space: Space) -> Puppet {
    let (timing, own) = (Timing::new(crowd, hero.frames), finals(crowd, hero));
    let mut puppet = Puppet::of(crowd, (agent, &own), timing, StageSpace::new(space));
    let track = |own: &Moving| Track {
        translation: curve::<Vec3>(&own.translation, timing),
        rotation: curve(&own.rotation, timing),
    };
    let shown = |morph: usize, keyed: Option<&Spline<f32>>| {
        let last = puppet.morphs.iter().find(|own| own.0 == morph).map_or(Curve::held(0.0), |own| own.1.clone());
        let keyed = keyed.map_or(last.clone(), |keys| curve(keys, timing));
        (last.values != [0.0] || keyed.values != [0.0]).then_some(((morph, last), (morph, keyed)))
    };
    let morphs =
        own.morphs.iter().enumerate().filter_map(|(at, &morph)| shown(morph, hero.morphs.get(at).map(|own| &own.1)));
    let (last, keyed) = morphs.unzip();
    puppet.morphs = last;
    puppet.goals = hero.goals.iter().map(|(name, keys)| (name.clone(), track(keys))).collect();
    let (root, joints) = (track(&hero.root), hero.joints.iter().map(track).collect());
    let keys = Puppet { root, joints, morphs: keyed, bind: Vec::new(), goals: Vec::new(), keys: None, ..puppet };
    Puppet { keys: Some(Box::new(keys)), ..puppet }
}

/// Keys in frames as a curve. glTF has no time before its origin, so one that goes further back is cut there.
fn curve<T: Key>(keys: &Spline<T>, timing: Timing) -> Curve<T> {
    let keys = if keys.0.len() > 1 { keys.since(timing.first.min(0.0)) } else { keys.clone() };
    let timed = |key: &Keyframe<T>| Keyframe {
        time: timing.time(key.time).into(),
        slopes: key.slopes.map(|slope| slope * timing.fps as f32),
        ..*key
    };
    Spline(keys.0.iter().map(timed).collect()).curve()
}
