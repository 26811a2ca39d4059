//! The caches that the stages hand each other: where each is kept, when it is made again, and how it is written.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use walla_base::{Diagnostic, Lock, Place, Result, files};
use walla_crowd::sealed::{seal_value, unseal_value};
use walla_crowd::{CacheWriter, Cast, Roster, cast_blocks};
use walla_sim::Tally;

use crate::Shot;
use crate::outputs::{copy, is_same_file};
use crate::store::Key;

/// The endings of a shot's caches, in the order that they are made. Each but the last is skipped where the stage after
/// it has nothing to do.
const ENDINGS: [&str; 5] = [UNDRESSED, UNEDITED, STIFF, UNSTYLED, FINISHED];
const UNDRESSED: &str = "undressed.walla";
const UNEDITED: &str = "unedited.walla";
const STIFF: &str = "stiff.walla";
const UNSTYLED: &str = "unstyled.walla";
const FINISHED: &str = "walla";

/// A cast's name and its sealed block.
pub(crate) type CastBlock = (String, Vec<u8>);

/// A cache that is up to date.
pub(crate) struct Simulated {
    pub path: PathBuf,
    /// Stands for its content and the set's.
    pub key: Key,
    /// The same without what is only seen.
    pub content: Key,
    pub tally: Tally,
    /// What the store keeps its journal under.
    pub journal: Key,
    /// Keeps other runs from replacing it. Whoever has opened the file can take this, and drop it.
    pub lock: Cell<Lock>,
}

/// What a stage does about a cache that is out of date.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfStale {
    Make,
    /// It gives none, and writes nothing.
    Stop,
}

impl Shot<'_> {
    /// Where the crowd is kept as it was simulated.
    pub(crate) fn simulated_path(&self) -> PathBuf {
        if self.dresses() { self.in_work(UNDRESSED) } else { self.unedited_path() }
    }

    /// The same once it is dressed.
    pub(crate) fn unedited_path(&self) -> PathBuf {
        if self.plan.edits.is_empty() { self.edited_path() } else { self.in_work(UNEDITED) }
    }

    /// Where the crowd is kept once it has been edited.
    pub(crate) fn edited_path(&self) -> PathBuf {
        self.in_work(if self.loose().next().is_some() { STIFF } else { FINISHED })
    }

    /// The same once it has been swung.
    pub(crate) fn swung_path(&self) -> PathBuf {
        self.in_work(if self.is_styled() { UNSTYLED } else { FINISHED })
    }

    /// Where the last of its stages leaves it.
    pub(crate) fn finished_path(&self) -> PathBuf {
        self.in_work(FINISHED)
    }

    /// Whether a file is one that any stage may write over.
    pub(crate) fn is_own_cache(&self, path: &Path) -> bool {
        ENDINGS.into_iter().any(|ending| is_same_file(path, &self.in_work(ending)))
    }

    /// What was learnt in making the cache at `path` from `key`. If that is stale and another cache in the work folder
    /// was made from the same, as that of a shot which this one includes and only edits is, it is copied.
    pub(crate) fn refresh<T: DeserializeOwned + serde::Serialize>(
        &self,
        (path, key): (&Path, Key),
        if_stale: IfStale,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Option<T>> {
        let known = self.store.fresh(path, key);
        if known.is_some() || if_stale == IfStale::Stop {
            return Ok(known);
        }
        let _alone =
            self.store.lock(key, false, || self.watching.0.note("Waiting for another run to make the same crowd"));
        let borrowed = |twin: PathBuf| {
            self.store.fresh::<T>(&twin, key)?;
            // Its own shot may replace it meanwhile.
            copy(&twin, path).ok().and_then(|()| self.store.fresh(&twin, key))
        };
        let others = self.work.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let twin = others.filter(|other| files::extension(other) == "walla").find_map(borrowed);
        let learnt = twin.map_or_else(make, Ok)?;
        self.store.stamp(path, key, &learnt).map(|()| Some(learnt))
    }
}

/// Each of a cache's casts, after a change to those that are wanted. The others are never unsealed.
pub(crate) fn changed_casts(
    from: &Path,
    is_wanted: impl Fn(usize) -> bool,
    change: impl Fn(usize, &mut Cast),
) -> Result<Vec<CastBlock>> {
    let mut blocks = cast_blocks(from)?;
    for (index, (_, block)) in blocks.iter_mut().enumerate().filter(|own| is_wanted(own.0)) {
        let mut cast =
            unseal_value(block).ok_or_else(|| Diagnostic::error("this cache is damaged").at(Place::file(from)))?;
        change(index, &mut cast);
        *block = seal_value(&cast);
    }
    Ok(blocks)
}

/// Begins a cache that has these casts.
pub(crate) fn writer<'a>(to: &Path, roster: &'a Roster, blocks: &[CastBlock]) -> Result<CacheWriter<'a>> {
    let blocks: Vec<_> = blocks.iter().map(|(name, block)| (name.as_str(), &block[..])).collect();
    CacheWriter::create(to, roster, &blocks)
}
