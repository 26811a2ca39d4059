//! Saves a simulation between two steps, and takes it up from there. Whatever the shot alone decides is made again.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walla_base::files::{AtomicFile, SharedFile};
use walla_base::{Diagnostic, Result};
use walla_crowd::Beat;
use walla_crowd::sealed::{seal_value, unseal_value, verified};

use crate::Simulation;
use crate::formations::Drill;
use crate::leaders::Trail;
use crate::queues::Queue;
use crate::spool::{Pages, Spool};
use crate::walker::Walker;

/// Agents in one block of the file.
const BLOCK: usize = 2048;

/// Where a simulation keeps what it has done so far.
pub struct Keeping {
    /// A folder of its own, which the caller removes once the cache is written.
    pub folder: PathBuf,
    /// Stands for all that it is made from.
    pub identity: String,
    /// The least time between checkpoints. With none, it neither makes any nor resumes.
    pub interval: Option<Duration>,
}

/// The last block, which eight bytes of its own start follow.
#[derive(Serialize, Deserialize)]
struct Shared {
    identity: String,
    key: i32,
    /// Each has walkers, with whether they are still pinned.
    blocks: Vec<std::ops::Range<u64>>,
    pages: Pages,
    unborn: Vec<u32>,
    queues: Vec<Queue>,
    drills: Vec<Vec<Option<Drill>>>,
    signals: Vec<Option<Beat>>,
    arrivals: BTreeMap<usize, (bool, Option<Beat>)>,
    trails: BTreeMap<u32, Trail>,
}

impl Simulation<'_> {
    /// Everyone has just been spooled.
    pub(crate) fn save(&self, (path, identity): (&Path, &str), spool: &mut Spool) -> Result<()> {
        let (mut file, mut blocks, mut end) = (AtomicFile::create(path)?, Vec::new(), 0u64);
        let mut write = |bytes: &[u8]| file.write_all(bytes).map_err(|error| Diagnostic::io("write", path, &error));
        let sealed = |some: &[Walker]| seal_value(&some.iter().map(|one| (one.pin.is_some(), one)).collect::<Vec<_>>());
        for batch in self.walkers.all.chunks(8 * rayon::current_num_threads() * BLOCK) {
            for block in batch.par_chunks(BLOCK).map(sealed).collect::<Vec<_>>() {
                write(&block)?;
                blocks.push(end..end + block.len() as u64);
                end += block.len() as u64;
            }
        }
        write(&seal_value(&Shared {
            identity: identity.to_owned(),
            key: self.key,
            blocks,
            pages: spool.pages.clone(),
            unborn: self.unborn.clone(),
            queues: self.queues.clone(),
            drills: self.companies.iter().map(|company| company.drills.clone()).collect(),
            signals: self.world.signals.clone(),
            arrivals: self.world.arrivals.clone(),
            trails: self.world.trails.clone(),
        }))?;
        write(&end.to_le_bytes())?;
        spool.sync().and_then(|()| file.commit())
    }

    /// Goes on from a checkpoint of this simulation, if there is a whole one. Otherwise nothing is changed.
    pub(crate) fn resume(&mut self, (path, identity): (&Path, &str), spool: &mut Spool) -> Option<()> {
        let file = SharedFile::from(File::open(path).ok()?);
        let shared = unseal_value(&file.last_block()).filter(|own: &Shared| own.identity == identity)?;
        shared.blocks.par_iter().all(|block| verified(&file.read(block)).is_some()).then_some(())?;
        spool.resume(shared.pages)?;
        let blocks = shared.blocks.iter().filter_map(|block| unseal_value::<Vec<(bool, Walker)>>(&file.read(block)));
        for ((is_pinned, saved), slot) in blocks.flatten().zip(0..) {
            let own = &mut self.walkers[saved.agent as usize];
            *own = Walker { pin: own.pin.take().filter(|_| is_pinned), slot, ..saved };
        }
        self.walkers.sort_by(|walker| walker.slot);
        self.companies.iter_mut().zip(shared.drills).for_each(|(company, drills)| company.drills = drills);
        (self.key, self.unborn, self.queues) = (shared.key, shared.unborn, shared.queues);
        (self.world.signals, self.world.arrivals, self.world.trails) = (shared.signals, shared.arrivals, shared.trails);
        self.world.everyone.note_all(&self.walkers);
        Some(())
    }
}
