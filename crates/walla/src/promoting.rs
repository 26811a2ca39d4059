//! The stage that hands one agent to an animator.

use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::{Value, json};
use walla_base::{Diagnostic, FrameRange};
use walla_crowd::Crowd;
use walla_export::{ExportOptions, check_promoted, export_promoted};
use walla_hero::{Moving, Promotion, Settings, frames_there};

use crate::Watcher;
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
        let hero = Promotion::new(&crowd, id, frames, Settings { tolerance, reduces_all: promoting.reduces_all });
        export_promoted((&crowd, &hero), to, &watching, diagnostics).map(|()| figures(&crowd, &hero))
    })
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
