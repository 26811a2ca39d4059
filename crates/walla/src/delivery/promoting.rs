//! The stage that hands one agent to an animator.

use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::{Value, json};
use walla_anim::{Curve, Spline};
use walla_base::{Diagnostic, FrameRange, files};
use walla_crowd::Crowd;
use walla_export::{ExportOptions, check_promoted, export_promoted};
use walla_hero::{Moving, Promotion, Settings, frames_there};

use crate::Watcher;
use crate::baking::{face_curves, write_curves};
use crate::describe::shown;
use crate::watcher::Watching;

/// The tolerance unless one is given, and those that can be. Metres.
const TOLERANCE: f32 = 0.005;
const TOLERANCES: RangeInclusive<f32> = 0.0..=1.0;

/// How an agent is promoted.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Promoting {
    /// The frames, which may reach a second beyond the shot's. The default is all on which the agent is there.
    pub frames: Option<RangeInclusive<i32>>,
    /// How far the key poses of blends and of capture may leave the skin, in metres. The default is 5 mm.
    pub tolerance: Option<f32>,
    /// Whether keyed clips are reduced to key poses too, as suits those that were baked to every frame.
    pub reduces_all: bool,
}

/// Writes an agent of a `.walla` file with its clips' own keys, in the format that `to` ends in. Gives the figures
/// that docs/promotion.md lists.
pub fn promote(
    cache: impl AsRef<Path>,
    agent: &str,
    to: impl AsRef<Path>,
    promoting: &Promoting,
    watcher: &dyn Watcher,
) -> crate::Result<Value> {
    let (to, watching) = (to.as_ref(), Watching(watcher));
    watching.over(|diagnostics| {
        check_promoted(to)?;
        let tolerance = promoting.tolerance.unwrap_or(TOLERANCE);
        if !TOLERANCES.contains(&tolerance) {
            return Err(Diagnostic::error(format!("a tolerance is from 0 to 1 m, and this is {tolerance}")).into());
        }
        let frames = promoting.frames.as_ref().map(|all| FrameRange { first: *all.start(), last: *all.end() });
        let crowd = Crowd::open(cache.as_ref(), frames.filter(|frames| frames.first <= frames.last))?;
        let (id, asked) =
            (crowd.roster().agent(agent)?, ExportOptions { frames, ..Default::default() }.frames_of(&crowd)?);
        let absent =
            || Diagnostic::error(format!("{agent} is not there on any of frames {}-{}", asked.first, asked.last));
        let frames = frames_there(&crowd, id, asked).ok_or_else(absent)?;
        let zero = crowd.roster().frames.first.min(0);
        if files::extension(to).starts_with("gl") && frames.first < zero {
            let error = Diagnostic::error(format!("this shot's glTF has no time before frame {zero}"));
            return Err(error.hint("start there, or write FBX or USD").into());
        }
        let mut hero = Promotion::new(&crowd, id, frames, Settings { tolerance, reduces_all: promoting.reduces_all });
        let face = add_face_controls(&crowd, &mut hero);
        export_promoted((&crowd, &hero), to, &watching, diagnostics)?;
        let (mut figures, beside) = (figures(&crowd, &hero), to.with_extension("controls.json"));
        // JSON and FBX have a place for controls.
        if !face.is_empty() && !["json", "fbx"].contains(&files::extension(to).as_str()) {
            write_curves(&beside, &face, (frames.first, crowd.roster().clock.rate.fps()))?;
            figures["face_controls"] = shown(&beside);
        }
        Ok(figures)
    })
}

/// A face of baked bones is animated by the controls that they were baked from. Gives those on each frame.
fn add_face_controls(crowd: &Crowd, hero: &mut Promotion) -> Vec<(String, Vec<f32>)> {
    let (member, mut rest) = (crowd.member(hero.agent), crowd.look_of(hero.agent).rest());
    member.body.skeleton.to_local(&mut rest);
    let curves = face_curves(&member.rigging.drivers.face, &rest, hero.finals().map(|sample| sample.locals.clone()));
    let frames: Vec<_> = hero.frames.iter().map(|frame| frame as f32).collect();
    for (name, values) in &curves {
        let is_bend = |at: usize| {
            at == 0 || values.get(at + 1).is_none_or(|next| (values[at - 1] + next - 2.0 * values[at]).abs() > 1e-5)
        };
        let (times, values): (Vec<_>, _) =
            (0..values.len()).filter(|&at| is_bend(at)).map(|at| (frames[at], values[at])).unzip();
        hero.controls.retain(|own| own.0 != *name);
        hero.controls.push((name.clone(), Spline::from(&Curve::through(&times, values, |a, b| a == b))));
    }
    curves
}

fn figures(crowd: &Crowd, hero: &Promotion) -> Value {
    let counts = |all: &[Moving]| -> Vec<usize> {
        all.iter().flat_map(|own| [own.translation.0.len(), own.rotation.0.len()]).filter(|&count| count > 1).collect()
    };
    let (keys, motion) = (counts(&hero.joints), &crowd.cast(hero.agent).motion);
    let mut clips: Vec<_> = hero
        .runs
        .iter()
        .map(|run| (&motion[run.clip].name, hero.sources.contains_key(&(run.clip, run.mirrored))))
        .collect();
    clips.sort();
    clips.dedup();
    let named =
        |has_keys: bool| clips.iter().filter(|own| own.1 == has_keys).map(|own| own.0.as_str()).collect::<Value>();
    json!({
        "agent": crowd.roster().name(hero.agent),
        "frames": [hero.frames.first, hero.frames.last],
        "keyed_clips": named(true),
        "reduced_clips": named(false),
        "blended_frames": hero.blends.iter().map(|[from, to]| (to - from) as u64).sum::<u64>(),
        "key_poses": hero.poses.len(),
        "keys": keys.iter().sum::<usize>(),
        "keys_if_plotted": keys.len() as u64 * hero.frames.count(),
        "simulation_keys": counts(&hero.added).iter().sum::<usize>(),
    })
}
