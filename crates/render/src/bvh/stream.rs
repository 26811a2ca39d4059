//! Takes many rays that have nothing in common through their trees together, breadth first.
//!
//! One ray's walk is a chain: each node waits for memory, and then for a branch that cannot be foreseen. A step of all
//! the rays has no such branch, and its nodes come from memory at the same time.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u8x64, u32x16};

use walla_base::simd::prefetch;

use super::walk::Slabs;
use super::{Beam, Boxes, LEAF, Tree};
use crate::lanes::{Floats, LANES, LaneSet};

/// The most rays in a stream.
pub(crate) const WALKERS: usize = 64;
/// The bits of a key that number its walker.
const WALKER: u32 = WALKERS as u32 - 1;

/// A ray, and the tree that it walks.
pub(crate) struct Walker<'a> {
    tree: &'a Tree,
    boxes: &'a [Boxes],
    slabs: Slabs,
}

impl<'a> Walker<'a> {
    #[inline(always)]
    pub fn new(tree: &'a Tree, boxes: &'a [Boxes], beam: &Beam) -> Self {
        Self { tree, boxes, slabs: Slabs::new(beam) }
    }
}

/// Children that walkers enter.
#[derive(Default)]
struct Entries {
    /// The bits of the distance to each, with its walker in the lowest.
    keys: Vec<u32>,
    children: Vec<u32>,
    /// The lists are longer, so that whole vectors can be read and written at their end.
    count: usize,
}

impl Entries {
    #[inline(always)]
    fn add<S: Simd>(&mut self, [keys, children]: [u32x16<S>; 2], chosen: mask32x16<S>) {
        if self.keys.len() < self.count + 2 * LANES {
            self.grow();
        }
        self.keys[self.count..][..LANES].copy_from_slice(&keys.compress(chosen).to_array());
        self.children[self.count..][..LANES].copy_from_slice(&children.compress(chosen).to_array());
        self.count += LaneSet::of(chosen).count() as usize;
    }

    #[cold]
    fn grow(&mut self) {
        self.keys.resize(2 * (self.count + LANES), 0);
        self.children.resize(self.keys.len(), 0);
    }

    /// Sixteen keys and children, and which of them are in use.
    #[inline(always)]
    fn get<S: Simd>(&self, simd: S, first: usize) -> ([u32x16<S>; 2], mask32x16<S>) {
        let keys = u32x16::from_slice(simd, &self.keys[first..][..LANES]);
        let children = u32x16::from_slice(simd, &self.children[first..][..LANES]);
        ([keys, children], LaneSet::first(LANES.min(self.count - first)).mask(simd))
    }

    /// Each walker, with the number of the node or the leaf that it enters.
    #[inline(always)]
    fn iter(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        let pairs = self.keys[..self.count].iter().zip(&self.children);
        pairs.map(|(key, child)| ((key & WALKER) as usize, (child & !LEAF) as usize))
    }
}

/// The state of some walks. Its lists are kept between them.
#[derive(Default)]
pub(crate) struct Stream {
    unsorted: Entries,
    nodes: Entries,
    leaves: Entries,
    out_of_reach: Entries,
}

impl Stream {
    /// Puts so many walkers at their roots.
    #[inline(always)]
    pub fn start<S: Simd>(&mut self, simd: S, walkers: usize) {
        (self.unsorted.count, self.nodes.count, self.out_of_reach.count) = (0, 0, 0);
        let lanes = u32x16::load_array(simd, std::array::from_fn(|lane| lane as u32));
        for first in (0..walkers).step_by(LANES) {
            let used = LaneSet::first(LANES.min(walkers - first)).mask(simd);
            self.nodes.add([lanes + first as u32, u32x16::splat(simd, 0)], used);
        }
    }

    /// Finds the leaves that are entered within `reach`. `walker` gives each, and how far it looks.
    #[inline(always)]
    pub fn spread<'a, S: Simd>(&mut self, simd: S, reach: f32, walker: impl Fn(usize) -> (&'a Walker<'a>, f32)) {
        self.leaves.count = 0;
        loop {
            for first in (0..self.unsorted.count).step_by(LANES) {
                let (entries @ [keys, children], used) = self.unsorted.get(simd, first);
                let (near, is_node) = (keys.simd_le(reach.to_bits() | WALKER), children.simd_lt(LEAF));
                self.nodes.add(entries, used & near & is_node);
                self.leaves.add(entries, used & near & !is_node);
                if reach.is_finite() {
                    self.out_of_reach.add(entries, used & !near);
                }
            }
            self.unsorted.count = 0;
            if self.nodes.count == 0 {
                return;
            }
            for (at, node) in self.nodes.iter() {
                prefetch(&walker(at).0.boxes[node]);
            }
            for (at, node) in self.nodes.iter() {
                let (Walker { tree, boxes, slabs }, far) = walker(at);
                let (enters, entered) = slabs.span(simd, &boxes[node], far);
                let keys = (enters.to_bits() & (!WALKER & 0x7FFF_FFFF)) | at as u32;
                self.unsorted.add([keys, u32x16::load_array_ref(simd, &tree.nodes[node].0)], entered);
            }
            self.nodes.count = 0;
        }
    }

    /// Each walker and leaf that the last spread found.
    #[inline(always)]
    pub fn leaves(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        self.leaves.iter()
    }

    /// Takes up what was out of reach, as `far` as each of at most sixteen walkers still looks. Gives the least
    /// distance to any of it.
    #[inline(always)]
    pub fn resume<S: Simd>(&mut self, simd: S, far: Floats<S>) -> Option<f32> {
        let mut least = u32x16::splat(simd, u32::MAX);
        for first in (0..self.out_of_reach.count).step_by(LANES) {
            let (entries @ [keys, _], used) = self.out_of_reach.get(simd, first);
            let bytes: u8x64<S> = ((keys & (LANES as u32 - 1)) * 0x0404_0404 + 0x0302_0100).bitcast();
            let wanted = used & (keys & !WALKER).bitcast::<Floats<S>>().simd_le(far.swizzle_dyn(bytes));
            self.unsorted.add(entries, wanted);
            least = wanted.select(least.min(keys), least);
        }
        self.out_of_reach.count = 0;
        (self.unsorted.count > 0).then_some(f32::from_bits(least.reduce_min()))
    }
}
