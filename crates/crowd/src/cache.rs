//! The `.walla` file: a header, sealed blocks, and an index of them at the end. docs/cache.md has the layout.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walla_base::files::{AtomicFile, SharedFile};
use walla_base::{Diagnostic, Error, Format, Place, Result};

use crate::sealed::{seal_value, unseal_value};
use crate::{Recipe, Roster, codec};

const MAGIC: &[u8; 8] = b"\x89WALLA\r\n";
/// The cache's format. A change to any type in docs/cache-layout.txt makes a new one.
pub const FORMAT: Format = Format { name: "cache", version: 1 };
/// Agents in a chunk.
pub const CHUNK_AGENTS: usize = 256;
/// Root keys in a chunk: about 13 seconds.
pub(crate) const CHUNK_KEYS: i32 = 160;
/// Chunks that a thread makes before any is written.
const HELD_CHUNKS: usize = 32;

/// Where the blocks lie in the file.
#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    /// The roster's block.
    pub roster: Range<u64>,
    /// Each cast's name in the shot, and its block.
    pub casts: Vec<(String, Range<u64>)>,
    /// For each run of agents, its chunks in the order of time.
    pub chunks: Vec<Vec<Range<u64>>>,
}

/// Writes a cache, which appears only once it is whole.
pub struct CacheWriter<'a> {
    path: PathBuf,
    file: AtomicFile,
    written: u64,
    roster: &'a Roster,
    index: Index,
}

impl<'a> CacheWriter<'a> {
    /// Starts a cache. Each cast comes with its name, and already sealed by [`seal_value`], as it was prepared.
    pub fn create(path: &Path, roster: &'a Roster, casts: &[(&str, &[u8])]) -> Result<Self> {
        let file = AtomicFile::create(path)?;
        let mut writer = Self { path: path.to_owned(), file, written: 0, roster, index: Index::default() };
        writer.append(&[MAGIC, &FORMAT.version.to_le_bytes()[..]].concat())?;
        writer.index.roster = writer.append(&seal_value(roster))?;
        for &(name, cast) in casts {
            let block = writer.append(cast)?;
            writer.index.casts.push((name.to_owned(), block));
        }
        Ok(writer)
    }

    fn append(&mut self, block: &[u8]) -> Result<Range<u64>> {
        self.file.write_all(block).map_err(|error| Diagnostic::io("write", &self.path, &error))?;
        self.written += block.len() as u64;
        Ok(self.written - block.len() as u64..self.written)
    }

    /// Writes every agent's recipe, asking for a few at a time from many threads, and puts the file in its place.
    pub fn finish(self, recipe_of: impl Fn(usize) -> Recipe + Sync) -> Result<()> {
        self.finish_in_runs(|agents| Ok(agents.map(&recipe_of)))
    }

    /// The same, asking for the agents of a chunk together.
    pub fn finish_in_runs<Recipes: ExactSizeIterator<Item = Recipe>>(
        mut self,
        recipes_of: impl Fn(Range<usize>) -> Result<Recipes> + Sync,
    ) -> Result<()> {
        let Roster { clock, frames, agents, .. } = self.roster;
        let (first, last) = Roster::keys(clock, *frames);
        let keys: Vec<_> =
            (first..last).step_by(CHUNK_KEYS as usize).map(|key| (key, last.min(key + CHUNK_KEYS))).collect();
        let encode = |&start: &usize| -> Result<Vec<Vec<u8>>> {
            Ok(codec::encode(recipes_of(start..agents.len().min(start + CHUNK_AGENTS))?, clock, &keys))
        };
        let starts: Vec<usize> = (0..agents.len()).step_by(CHUNK_AGENTS).collect();
        for batch in starts.chunks(HELD_CHUNKS.div_ceil(keys.len().max(1)) * rayon::current_num_threads()) {
            for chunks in batch.par_iter().map(encode).collect::<Result<Vec<_>>>()? {
                let blocks = chunks.iter().map(|chunk| self.append(chunk)).collect::<Result<_>>()?;
                self.index.chunks.push(blocks);
            }
        }
        self.close()
    }

    /// Copies the recipes of another cache of the same agents and frames, and puts the file in its place.
    pub fn finish_from(mut self, other: &Path) -> Result<()> {
        let file = CacheFile::open(other)?;
        for chunks in &file.index.chunks {
            let blocks = chunks.iter().map(|chunk| self.append(&file.block(chunk))).collect::<Result<_>>()?;
            self.index.chunks.push(blocks);
        }
        self.close()
    }

    fn close(mut self) -> Result<()> {
        let index = self.append(&seal_value(&self.index))?;
        self.append(&index.start.to_le_bytes())?;
        self.file.commit()
    }
}

/// An open cache, whose blocks are read only when they are asked for. It stays as it is if a new one takes its name.
pub(crate) struct CacheFile {
    pub path: PathBuf,
    pub index: Index,
    file: SharedFile,
}

impl CacheFile {
    pub fn open(path: &Path) -> Result<Self> {
        let file = SharedFile::from(File::open(path).map_err(|error| Diagnostic::io("read", path, &error))?);
        let header = file.read(&(0..12));
        let Some((version, _)) = header.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk) else {
            return Err(Diagnostic::error("this is not a Walla cache").at(Place::file(path)).into());
        };
        FORMAT.check(u32::from_le_bytes(*version).into()).map_err(|fault| fault.at(Place::file(path)))?;
        let index = unseal_value(&file.last_block()).ok_or_else(|| damaged(path, "the index"))?;
        Ok(Self { path: path.to_owned(), index, file })
    }

    /// A block that lies outside the file is cut short, and so fails its checksum.
    pub fn block(&self, range: &Range<u64>) -> Vec<u8> {
        self.file.read(range)
    }
}

/// Each of a cache's casts as [`CacheWriter::create`] takes it: its name, and its sealed block.
pub fn cast_blocks(path: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let file = CacheFile::open(path)?;
    Ok(file.index.casts.iter().map(|(name, block)| (name.clone(), file.block(block))).collect())
}

pub(crate) fn damaged(path: &Path, part: &str) -> Error {
    let diagnostic = Diagnostic::error("the cache is damaged or cut short").at(Place::within(path, part));
    diagnostic.hint("copy it again; or delete it, and its shot simulates again").into()
}
