//! What is left to do of a shot, and the part of it that one task does.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use walla_base::{Diagnostic, Diagnostics, Result};

use super::plan::Plan;
use crate::filming::pictures::Supply;
use crate::staging::caches::IfStale;
use crate::{Finish, Shot, Watcher};

pub(super) struct Backlog {
    pub has_cache: bool,
    /// How many frames were asked for, and those that are missing or out of date.
    pub count: usize,
    pub missing: Vec<i32>,
    /// The movie, if it is up to date.
    pub movie: Option<PathBuf>,
}

impl Backlog {
    /// As in `1-4, 9`.
    pub fn missing_in_words(&self) -> String {
        let words =
            |run: &[i32]| if let [first, .., last] = run { format!("{first}-{last}") } else { run[0].to_string() };
        self.missing.chunk_by(|a, b| a + 1 == *b).map(words).collect::<Vec<_>>().join(", ")
    }

    /// The first thing that it lacks.
    pub fn lack(&self) -> Option<String> {
        match self {
            Self { has_cache: false, .. } => Some("its simulation".to_owned()),
            Self { missing, .. } if !missing.is_empty() => Some(format!("frames {}", self.missing_in_words())),
            Self { movie, .. } => movie.is_none().then(|| "its movie".to_owned()),
        }
    }
}

impl Plan {
    /// It neither simulates nor renders, and waits for no simulation.
    pub fn backlog(&self, wedge: usize, watcher: &dyn Watcher) -> Result<Backlog> {
        let (shot, quiet) = (self.open(wedge, watcher).map_err(|error| error.0)?, &mut Diagnostics::default());
        shot.plan.no_frames.clone().map_or(Ok(()), Err)?;
        shot.check_movie_size(self.finish())?;
        let (all, finish) = (shot.frames_or_all(self.frames.clone())?, self.finish());
        let bill = shot.finished_path().exists().then(|| shot.bill(quiet).ok()).flatten();
        let cache = bill.and_then(|bill| shot.stages(&bill, IfStale::Stop, quiet).ok().flatten());
        let count = all.count() as usize;
        let Some(key) = cache.map(|cache| cache.0.key) else {
            return Ok(Backlog { has_cache: false, count, missing: all.iter().collect(), movie: None });
        };
        let (outputs, _) = shot.outputs(key, &self.folder.join("frames"), (all, finish));
        let missing = outputs.iter().filter(|frame| shot.is_stale(frame)).map(|frame| frame.0).collect();
        let (movie, key, _) = shot.movie_output(key, &self.folder, (all, finish));
        Ok(Backlog { has_cache: true, count, missing, movie: shot.store.fresh(&movie, key).map(|()| movie) })
    }
}

impl Shot<'_> {
    /// Renders some of a run's frames. It fails rather than simulate, as every other task would too.
    pub(super) fn render_simulated(
        &self,
        folder: &Path,
        all: Option<RangeInclusive<i32>>,
        (own, finish): (RangeInclusive<i32>, Finish),
    ) -> crate::Result<()> {
        self.watching.over(|diagnostics| {
            let found = self.locked_stages(&self.bill(diagnostics)?, IfStale::Stop, diagnostics)?;
            let (cache, _) =
                found.ok_or_else(|| Diagnostic::error("the shot has not been simulated, or has changed since"))?;
            let (mut outputs, _) = self.outputs(cache.key, folder, (self.frames_or_all(all)?, finish));
            outputs.retain(|frame| own.contains(&frame.0));
            self.render_stale(Supply::Cache(&cache), outputs, finish)
        })
    }
}
