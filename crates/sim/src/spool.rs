//! Keeps what agents have done on disk, so that memory does not grow with the shot's length.

use std::collections::BTreeMap;
use std::io::{Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walla_base::files::SharedFile;
use walla_base::simd::prefetch;
use walla_base::{Diagnostic, Place, Result};
use walla_crowd::sealed::{summed, verified};
use walla_crowd::{CHUNK_AGENTS, RootKey, Span};

use crate::walker::Walker;
use crate::walkers::Walkers;

/// Keys that an agent holds before they are spooled.
pub(crate) const HELD_KEYS: usize = 16;
/// In place of a key's four bytes, this says that the key follows whole.
const WHOLE: [u8; 4] = [0x80; 4];

/// All that one agent has done.
#[derive(Default)]
pub(crate) struct History {
    pub keys: Vec<RootKey>,
    pub spans: Vec<Span>,
}

/// What a run of agents did between two spoolings, and where each one's record begins.
struct Page {
    bytes: Vec<u8>,
    starts: Vec<u32>,
}

impl Page {
    fn new(bytes: Vec<u8>) -> Option<Self> {
        let (all, mut starts) = (verified(&bytes)?, Vec::with_capacity(CHUNK_AGENTS));
        let mut rest = all;
        while let Some((&length, record)) = rest.split_first_chunk() {
            starts.push((all.len() - record.len()) as u32);
            rest = record.get(u32::from_le_bytes(length) as usize..)?;
        }
        Some(Self { bytes, starts })
    }
}

/// The pages of some runs of agents, by the number of the run. They stay packed until a history is asked for.
pub(crate) struct Past {
    runs: BTreeMap<usize, Vec<Page>>,
    /// No history has many more keys than this.
    keys: usize,
}

impl Past {
    pub fn of(&self, agent: usize) -> History {
        let mut history = History { keys: Vec::with_capacity(self.keys), spans: Vec::new() };
        for Page { bytes, starts } in &self.runs[&(agent / CHUNK_AGENTS)] {
            take(&bytes[starts[agent % CHUNK_AGENTS] as usize..], &mut history).expect("its checksum was right");
        }
        history
    }
}

/// Where each page lies: for each time that agents were spooled, one for each run of them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Pages(Vec<Vec<Range<u64>>>);

impl Pages {
    fn end(&self) -> u64 {
        self.0.iter().flatten().next_back().map_or(0, |page| page.end)
    }
}

pub(crate) struct Spool {
    path: PathBuf,
    file: SharedFile,
    pub pages: Pages,
}

fn numbers(RootKey { position: [x, y, z], heading }: RootKey) -> [i32; 4] {
    [x, y, z, heading]
}

/// Where the last two keys lead.
fn guess([before, last]: [[i32; 4]; 2]) -> [i32; 4] {
    std::array::from_fn(|at| last[at].wrapping_mul(2).wrapping_sub(before[at]))
}

/// Adds the length of an agent's record, and then the record.
fn put(mut page: Vec<u8>, walker: &Walker) -> Vec<u8> {
    page.extend([0; 4]);
    let start = page.len();
    // Those who are pinned have their recipes already.
    let (keys, spans) = if walker.pin.is_some() { Default::default() } else { (&walker.keys[..], &walker.spans[..]) };
    let mut page = postcard::to_extend(&(keys.len(), spans), page).expect("a vector takes any value");
    let mut last = [[0; 4]; 2];
    for key in keys.iter().map(|&key| numbers(key)) {
        let guess = guess(last);
        let misses: [i32; 4] = std::array::from_fn(|at| key[at].wrapping_sub(guess[at]));
        if misses.iter().all(|miss| (-127..128).contains(miss)) {
            page.extend(misses.map(|miss| miss as u8));
        } else {
            page.extend(WHOLE);
            page.extend(key.map(i32::to_le_bytes).as_flattened());
        }
        last = [last[1], key];
    }
    let length = (page.len() - start) as u32;
    page[start - 4..start].copy_from_slice(&length.to_le_bytes());
    page
}

fn take<'a>(page: &'a [u8], history: &mut History) -> Option<&'a [u8]> {
    let ((count, spans), mut rest): ((usize, Vec<Span>), _) = postcard::take_from_bytes(page).ok()?;
    let mut word = || rest.split_off(..4)?.first_chunk().copied();
    let mut last = [[0; 4]; 2];
    for _ in 0..count {
        let key @ [x, y, z, heading] = match (word()?, guess(last)) {
            (WHOLE, _) => [word()?, word()?, word()?, word()?].map(i32::from_le_bytes),
            (misses, guess) => std::array::from_fn(|at| guess[at].wrapping_add((misses[at] as i8).into())),
        };
        history.keys.push(RootKey { position: [x, y, z], heading });
        last = [last[1], key];
    }
    history.spans.extend(spans);
    Some(rest)
}

impl Spool {
    /// Opens the file with no pages, but leaves its bytes for [`resume`](Self::resume).
    pub fn open(path: &Path) -> Result<Self> {
        let file = walla_base::files::open_working(path).map_err(|error| Diagnostic::io("write", path, &error))?.into();
        Ok(Self { path: path.to_owned(), file, pages: Pages::default() })
    }

    /// Takes up the pages of an earlier run, if all are whole.
    pub fn resume(&mut self, pages: Pages) -> Option<()> {
        let is_whole = |page: &Range<u64>| verified(&self.file.read(page)).is_some();
        pages.0.par_iter().flatten().all(is_whole).then(|| self.pages = pages)
    }

    /// Moves everyone's keys and spans to the disk.
    pub fn add(&mut self, walkers: &mut Walkers) -> Result<()> {
        let page = |slots: &[u32]| {
            let room = Vec::with_capacity(8 * HELD_KEYS * slots.len());
            let walker = |at: usize| {
                let ahead = |steps: usize| slots.get(at + steps).map(|&slot| &walkers.all[slot as usize]);
                if let Some((later, soon)) = ahead(6).zip(ahead(3)) {
                    prefetch(&later.keys);
                    prefetch(&later.spans);
                    soon.keys.iter().step_by(4).for_each(prefetch);
                    soon.spans.first().into_iter().for_each(prefetch);
                }
                &walkers.all[slots[at] as usize]
            };
            summed((0..slots.len()).map(walker).fold(room, put))
        };
        let (mut end, mut places, file) = (self.pages.end(), Vec::new(), self.file.alone());
        let failed = |error| Diagnostic::io("write", &self.path, &error);
        file.seek(SeekFrom::Start(end)).map_err(failed)?;
        for batch in walkers.slots.chunks(64 * rayon::current_num_threads() * CHUNK_AGENTS) {
            for page in batch.par_chunks(CHUNK_AGENTS).map(page).collect::<Vec<_>>() {
                file.write_all(&page).map_err(failed)?;
                places.push(end..end + page.len() as u64);
                end += page.len() as u64;
            }
        }
        self.pages.0.push(places);
        walkers.all.par_iter_mut().with_min_len(CHUNK_AGENTS).for_each(Walker::forget);
        Ok(())
    }

    /// Waits until the disk has all the pages.
    pub fn sync(&mut self) -> Result<()> {
        Ok(self.file.alone().sync_data().map_err(|error| Diagnostic::io("write", &self.path, &error))?)
    }

    /// The histories of some agents, and of those who share their pages. None has over about `keys` keys.
    pub fn past(&self, agents: impl Iterator<Item = usize>, keys: usize) -> Result<Past> {
        let read = |run: usize| {
            let pages = self.pages.0.iter().map(|pages| Page::new(self.file.read(&pages[run])));
            Some((run, pages.collect::<Option<_>>()?))
        };
        let runs: std::collections::BTreeSet<_> = agents.map(|agent| agent / CHUNK_AGENTS).collect();
        let damaged = || Diagnostic::error("this was damaged while it was in use").at(Place::file(&self.path));
        let runs = runs.into_iter().map(read).collect::<Option<_>>();
        Ok(Past { runs: runs.ok_or_else(|| damaged().hint("simulate again"))?, keys })
    }
}

impl Walker {
    fn forget(&mut self) {
        self.spooled_keys += self.keys.len() as u32;
        self.keys.clear();
        self.keys.shrink_to(HELD_KEYS);
        self.spans.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_glide_and_keys_that_jump_come_back() {
        let key =
            |at: i32| RootKey { position: [100 * at, if at == 9 { i32::MIN } else { -128 }, at * at], heading: -at };
        let walker = Walker { keys: (0..30).map(key).collect(), spans: vec![Span::default()], ..Walker::default() };
        let (page, mut history) = (put(Vec::new(), &walker), History::default());
        assert_eq!(take(&page[4..], &mut history), Some(&[][..]));
        assert!(history.keys == walker.keys[..] && history.spans == walker.spans && page.len() < 8 * 30);
    }
}
