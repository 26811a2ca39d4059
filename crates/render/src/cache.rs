//! Keeps deformed agents within a memory budget. A pose that was dropped is made again, to the same bits.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use walla_base::{Error, Result};

use crate::Stats;
use crate::agents::{Agents, Bounds, Deformed, PoseId, Scratch};
use crate::detail::{COAT, FINER};
use crate::hair::Coat;
use crate::lanes::LANES;
use crate::shape::Placed;

/// A thread lets go of its poses when it holds this many. It finds them by a table with so many places.
const PINS: usize = 4096;
const PLACES: usize = 8 * PINS;
/// A dropped pose of this many bytes leaves its outline, which is under a hundredth of that.
const WORTH_AN_OUTLINE: usize = 64 << 10;

/// The poses of one frame, shared by all threads.
pub(crate) struct Cache<'a> {
    pub agents: &'a Agents<'a>,
    budget: usize,
    /// Hair and subdivision take so long that a thread does better to wait for another's. These are shared out by member.
    slow: [Mutex<()>; 64],
    held: Mutex<Held<'a>>,
}

#[derive(Default)]
struct Held<'a> {
    /// Each with whether it was asked for since the hand last passed it.
    poses: HashMap<PoseId, (Arc<Deformed<'a>>, bool)>,
    /// The order in which the hand passes them.
    clock: VecDeque<PoseId>,
    /// Of poses that were dropped. Most rays that enter a figure's bounds miss these, and so need no pose.
    outlines: HashMap<PoseId, Box<[Bounds; LANES]>>,
    bytes: usize,
    ever_deformed: Vec<bool>,
    /// By member, as [`Stats::hairs`].
    coats: HashMap<u32, [u64; 2]>,
    stats: Stats,
    fault: Option<Error>,
}

impl<'a> Cache<'a> {
    pub fn new(agents: &'a Agents<'a>, budget: usize) -> Self {
        let held = Held { ever_deformed: vec![false; agents.members.len()], ..Held::default() };
        Self { agents, budget, slow: std::array::from_fn(|_| Mutex::new(())), held: Mutex::new(held) }
    }

    /// What was done, or why an agent could not be deformed.
    pub fn finish(&self) -> Result<Stats> {
        let mut held = self.lock();
        let agents_deformed = held.ever_deformed.iter().filter(|&&was| was).count();
        let stats = Stats {
            agents: self.agents.members.len(),
            agents_deformed,
            twins: self.agents.twin_counts(),
            hairs: [0, 1].map(|kind| held.coats.values().map(|hairs| hairs[kind]).sum()),
            ..held.stats
        };
        held.fault.take().map_or(Ok(stats), Err)
    }

    fn lock(&self) -> MutexGuard<'_, Held<'a>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Deforms outside the lock. Two threads may race to make the same pose, and then the first is kept.
    fn get(&self, id: PoseId, wanted: &dyn Fn(Bounds) -> bool, scratch: &mut Scratch) -> Option<Arc<Deformed<'a>>> {
        let _alone = (id.level > FINER).then(|| self.slow[id.member as usize % self.slow.len()].lock());
        {
            let mut held = self.lock();
            if let Some((pose, asked)) = held.poses.get_mut(&id) {
                *asked = true;
                return Some(pose.clone());
            }
            let is_missed = held.outlines.get(&id).is_some_and(|outline| !outline.iter().copied().any(wanted));
            if is_missed || held.fault.is_some() {
                return None;
            }
        }
        let made = self.agents.deform(id, scratch);
        let held = &mut *self.lock();
        let made = made.map_err(|fault| held.fault = Some(fault)).ok()?;
        held.stats.deformations += 1;
        held.ever_deformed[id.member as usize] = true;
        held.coats.extend(made.coat.as_ref().map(|coat| (id.member, coat.hairs)));
        held.shrink_to(self.budget.saturating_sub(made.bytes()));
        Some(match held.poses.entry(id) {
            Entry::Occupied(first) => first.get().0.clone(),
            Entry::Vacant(room) => {
                held.bytes += made.bytes();
                held.stats.peak_geometry_bytes = held.stats.peak_geometry_bytes.max(held.bytes);
                held.clock.push_back(id);
                room.insert((Arc::new(made), false)).0.clone()
            }
        })
    }
}

impl Held<'_> {
    /// Drops poses that no thread has pinned, sparing those in recent use.
    fn shrink_to(&mut self, bytes: usize) {
        for _ in 0..2 * self.clock.len() {
            let Some(id) = self.clock.pop_front_if(|_| self.bytes > bytes) else { return };
            let Entry::Occupied(mut entry) = self.poses.entry(id) else { continue };
            if std::mem::take(&mut entry.get_mut().1) || Arc::strong_count(&entry.get().0) > 1 {
                self.clock.push_back(id);
            } else {
                let (pose, _) = entry.remove();
                self.bytes -= pose.bytes();
                if pose.bytes() >= WORTH_AN_OUTLINE {
                    self.outlines.entry(id).or_insert_with(|| Box::new(pose.outline()));
                }
            }
        }
    }
}

struct Pin<'a> {
    id: PoseId,
    /// Kept beside the name, so that a ray which misses them touches no more memory.
    bounds: Bounds,
    pose: Arc<Deformed<'a>>,
}

/// The poses that one thread is tracing. It reaches them with no lock, and the cache does not drop them.
pub(crate) struct Pins<'a> {
    cache: &'a Cache<'a>,
    pins: Vec<Pin<'a>>,
    /// Where a pose may be among the pins.
    places: Box<[u32; PLACES]>,
    bytes: usize,
    /// This thread's part of the budget.
    allowance: usize,
    scratch: Scratch,
}

impl<'a> Pins<'a> {
    pub fn new(cache: &'a Cache<'a>) -> Self {
        let allowance = cache.budget / (2 * rayon::current_num_threads());
        let places = Box::new([0; PLACES]);
        Self { cache, pins: Vec::new(), places, bytes: 0, allowance, scratch: Scratch::default() }
    }

    /// A pose, deformed now if need be. There is none if the frame has failed.
    #[inline(always)]
    pub fn get(&mut self, id: PoseId) -> Option<Placed<'_>> {
        self.get_if(id, |_| true)
    }

    /// A pose, if its own bounds, which are tighter than its figure's, are `wanted`.
    #[inline(always)]
    pub fn get_if(&mut self, id: PoseId, wanted: impl Fn(Bounds) -> bool + Copy) -> Option<Placed<'_>> {
        self.trim();
        let (at, is_wanted) = self.find(id, wanted);
        if is_wanted { Some(self.placed(at)) } else { None }
    }

    /// The same for a hairy member's hair.
    #[inline(always)]
    pub fn coat(&mut self, member: u32, wanted: impl Fn(Bounds) -> bool + Copy) -> Option<&Coat> {
        self.trim();
        let (at, is_wanted) = self.find(PoseId { member, level: COAT }, wanted);
        if is_wanted { self.pins[at].pose.coat.as_deref() } else { None }
    }

    /// Lets go of all poses if they are too many. Until then, what [`Self::find`] gave holds.
    #[inline(always)]
    pub fn trim(&mut self) {
        if self.bytes > self.allowance || self.pins.len() > PINS {
            self.pins.clear();
            self.bytes = 0;
        }
    }

    /// Where a pose is among the pins, and whether it is there and `wanted`.
    #[inline(always)]
    pub fn find(&mut self, id: PoseId, wanted: impl Fn(Bounds) -> bool + Copy) -> (usize, bool) {
        let place = (id.member as usize + usize::from(id.level) * 6151) % PLACES;
        let at = self.places[place] as usize;
        match self.pins.get(at) {
            Some(pin) if pin.id == id => (at, wanted(pin.bounds)),
            _ => self.pin(place, id, wanted),
        }
    }

    #[inline(always)]
    pub fn placed(&self, at: usize) -> Placed<'_> {
        self.pins[at].pose.placed()
    }

    #[cold]
    #[inline(never)]
    fn pin(&mut self, place: usize, id: PoseId, wanted: impl Fn(Bounds) -> bool) -> (usize, bool) {
        let Some(pose) = self.cache.get(id, &wanted, &mut self.scratch) else { return (0, false) };
        let (at, bounds) = (self.pins.len(), pose.bounds());
        // A few very large ones would otherwise be let go and pinned again for every ray.
        let counted = if id.level > FINER { pose.bytes().min(self.allowance / 4) } else { pose.bytes() };
        (self.places[place], self.bytes) = (at as u32, self.bytes + counted);
        self.pins.push(Pin { id, bounds, pose });
        (at, wanted(bounds))
    }
}
