//! The window of `walla view`, and movies of its viewport. docs/viewer.md and docs/wheels.md are its manual.
//!
//! Internal to Walla: nothing here is stable. Use the command.

mod app;
mod document;
mod draw;
mod effects;
mod eye;
mod gpu;
mod guides;
mod jobs;
mod movies;
mod otio;
mod overlays;
mod picking;
mod plates;
mod reload;
mod sound;
mod stage;
#[cfg(test)]
mod tests;
mod wheels;
mod window;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use app::App;
pub use gpu::Gpu;
pub use movies::{dailies, playblast};
pub use overlays::Overlay;
use walla::{Options, Shot, Watcher};
pub use window::open_window;

/// What the command line asks to see.
#[derive(Clone, Default)]
pub struct Request {
    /// The shot's file.
    pub shot: PathBuf,
    /// How it is opened.
    pub options: Options,
    /// What is drawn over it.
    pub overlays: std::collections::BTreeSet<Overlay>,
    /// Whether sprites and covers are left out.
    pub hides_effects: bool,
    /// Whether scattered copies are.
    pub hides_copies: bool,
    /// Whether movies are small.
    pub is_draft: bool,
}

impl Request {
    fn open<'a>(&self, watcher: &'a dyn Watcher) -> walla_base::Result<Shot<'a>> {
        Ok(Shot::open(&self.shot, &self.options, watcher)?)
    }
}

/// A run that is called off unwinds, and leaves nothing here half changed.
fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
