//! The stage that hands a crowd on as USD.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, Diagnostics, FrameRange, Result};
use walla_crowd::{AgentId, Crowd};
use walla_export::{ExportOptions, estimate_bytes, texture_folder};

use crate::describe::bytes_in_words;
use crate::simulate::Simulated;
use crate::watcher::Watching;
use crate::{Shot, Watcher};

/// Which part of a crowd is exported. The default is all of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The frames, which may reach a second beyond the shot's.
    pub frames: Option<RangeInclusive<i32>>,
    /// The agents, by IDs such as `east_12`, or by their group's name.
    pub agents: Option<Vec<String>>,
}

/// Exports the crowd in a `.walla` file to a `.usdc` or `.usda` file. A cache has no set and no camera.
pub fn export_cache(
    cache: impl AsRef<Path>,
    to: impl AsRef<Path>,
    selection: &Selection,
    watcher: &dyn Watcher,
) -> crate::Result<()> {
    let watching = Watching(watcher);
    watching.over(|diagnostics| {
        export((cache.as_ref(), to.as_ref()), selection, ExportOptions::default(), watching, diagnostics)
    })
}

/// The agents with some IDs, and those of the groups with those names.
pub(crate) fn find_agents(crowd: &Crowd, names: &[String]) -> Result<Vec<AgentId>> {
    let find = |name: &String| match crowd.roster().groups.iter().find(|group| group.name == *name) {
        Some(group) if crowd.roster().agent(name).is_err() => Ok(group.agents.clone().map(AgentId).collect()),
        _ => crowd.roster().agent(name).map(|agent| vec![agent]),
    };
    names.iter().map(find).collect::<Result<Vec<Vec<_>>>>().map(|all| all.concat())
}

fn export(
    (cache, to): (&Path, &Path),
    selection: &Selection,
    around: ExportOptions,
    watching: Watching,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let frames = selection.frames.as_ref().map(|frames| FrameRange { first: *frames.start(), last: *frames.end() });
    let crowd = Crowd::open(cache, frames.filter(|frames| frames.first <= frames.last))?;
    let agents = selection.agents.as_ref().map(|names| find_agents(&crowd, names)).transpose()?;
    let options = ExportOptions { frames, agents: agents.as_deref(), ..around };
    if walla_base::files::extension(to).starts_with("usd") {
        watching.0.note(&format!(
            "{} will take about {}",
            to.display(),
            bytes_in_words(estimate_bytes(&crowd, &options, to)?)
        ));
    }
    walla_export::export(&crowd, &options, to, &watching, diagnostics)
}

/// The images that an export keeps beside its layer.
fn textures_beside(layer: &Path) -> Vec<PathBuf> {
    let entries = texture_folder(&std::path::absolute(layer).unwrap_or_default()).read_dir().into_iter().flatten();
    entries.flatten().map(|entry| entry.path()).filter(|file| file.to_str().is_some()).collect()
}

impl Shot<'_> {
    /// Exports the whole shot, unless that layer and its textures are up to date.
    pub(crate) fn refresh_usd(&self, cache: &Simulated, to: &Path, diagnostics: &mut Diagnostics) -> Result<()> {
        let key = cache.key.with(env!("WALLA_PICTURE_CODE")).with_shown(&self.plan.look);
        if self.store.fresh::<Vec<PathBuf>>(to, key).is_some_and(|textures| textures.iter().all(|file| file.exists())) {
            return Ok(());
        }
        self.usd(&cache.path, to, &Selection::default(), diagnostics)?;
        self.store.stamp(to, key, &textures_beside(to))
    }

    pub(crate) fn usd(
        &self,
        cache: &Path,
        to: &Path,
        selection: &Selection,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let (look, set) = (&self.plan.look, self.set_again()?);
        if let Some(place) = &look.keyed_light {
            let first = self.plan.direction.frames.first;
            let cause = format!("the light is keyed, but the USD holds it as it is at frame {first}");
            diagnostics.push(Diagnostic::warning(cause).at(place.clone()));
        }
        let props = self.props(&mut Diagnostics::default())?;
        let around = ExportOptions {
            props: &props,
            set: set.as_ref(),
            camera: Some(&look.camera),
            daylight: Some(look.daylight(self.plan.direction.frames.first.into())),
            size: look.render.size,
            shutter: look.render.shutter,
            ..ExportOptions::default()
        };
        export((cache, to), selection, around, self.watching, diagnostics)
    }
}
