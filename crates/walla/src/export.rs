//! The stage that hands a crowd on as USD.

use std::ops::RangeInclusive;
use std::path::Path;

use walla_base::{Diagnostics, FrameRange, Result};
use walla_crowd::Crowd;
use walla_export::{ExportOptions, estimate_bytes, export_usd};

use crate::crowd::find_agent;
use crate::describe::bytes_in_words;
use crate::watcher::Watching;
use crate::{Shot, Watcher};

/// Which part of a crowd is exported. The default is all of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The frames, which may reach a second beyond the shot's.
    pub frames: Option<RangeInclusive<i32>>,
    /// The agents, by IDs such as `east_12`.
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
    watching.over(|_| export(cache.as_ref(), to.as_ref(), selection, ExportOptions::default(), watching))
}

fn export(cache: &Path, to: &Path, selection: &Selection, around: ExportOptions, watching: Watching) -> Result<()> {
    let frames = selection.frames.as_ref().map(|frames| FrameRange { first: *frames.start(), last: *frames.end() });
    let crowd = Crowd::open(cache, frames.filter(|frames| frames.first <= frames.last))?;
    let find_all = |names: &Vec<String>| names.iter().map(|name| find_agent(&crowd, name)).collect::<Result<Vec<_>>>();
    let agents = selection.agents.as_ref().map(find_all).transpose()?;
    let options = ExportOptions { frames, agents: agents.as_deref(), ..around };
    watching.0.note(&format!(
        "{} will take about {}",
        to.display(),
        bytes_in_words(estimate_bytes(&crowd, &options, to)?)
    ));
    export_usd(&crowd, &options, to, &watching)
}

impl Shot<'_> {
    pub(crate) fn usd(
        &self,
        cache: &Path,
        to: &Path,
        selection: &Selection,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let (look, set) = (&self.plan.look, self.set(diagnostics)?);
        let around = ExportOptions {
            set: set.as_ref(),
            camera: Some(&look.camera),
            daylight: Some(look.daylight(self.plan.direction.frames.first.into())),
            size: look.render.size,
            shutter: look.render.shutter,
            ..ExportOptions::default()
        };
        export(cache, to, selection, around, self.watching)
    }
}
