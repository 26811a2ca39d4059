//! Takes one ray, or a packet of rays that run side by side, through a tree.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};
use glam::{Vec3, Vec3A};

use walla_base::simd::prefetch;

use super::{Boxes, LEAF, Tree};
use crate::lanes::{Floats, LANES, LaneSet, Vectors, splat};

/// Stretches where a ray leaves a box by more than rounding can take off, so that no box is missed by a hair.
const SLACK: f32 = 1.000_001;
/// The share of a product that a few roundings can change.
const ROUNDING: f32 = 3e-7;

/// One ray, or a hull around rays whose directions have the same signs. Along each axis, the front of the hull is
/// the first to reach a box and its back is the last to leave.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Beam {
    front: Vec3A,
    back: Vec3A,
    front_pace: Vec3A,
    back_pace: Vec3A,
}

impl Beam {
    /// `pace` is one over the direction, and is finite.
    #[inline(always)]
    pub fn ray(origin: Vec3, pace: Vec3) -> Self {
        let (origin, pace) = (origin.into(), pace.into());
        Self { front: origin, back: origin, front_pace: pace, back_pace: pace * SLACK }
    }

    /// The hull around rays, from the least and the greatest of their origins and paces.
    #[inline(always)]
    pub fn hull(origins: [Vec3A; 2], paces: [Vec3A; 2]) -> Self {
        let forward = paces[0].cmpgt(Vec3A::ZERO);
        let pick = |pair: [Vec3A; 2], first: usize| Vec3A::select(forward, pair[first], pair[1 - first]);
        let (front_pace, back_pace) = (pick(paces, 0), pick(paces, 1) * SLACK);
        Self { front: pick(origins, 1), back: pick(origins, 0), front_pace, back_pace }
    }

    /// As seen from a point that is anywhere from `from` to `to`.
    #[inline(always)]
    pub fn about(&self, from: Vec3A, to: Vec3A) -> Self {
        let (forward, low, high) = (self.front_pace.cmpgt(Vec3A::ZERO), from.min(to), from.max(to));
        let (front, back) = (Vec3A::select(forward, low, high), Vec3A::select(forward, high, low));
        Self { front: self.front - front, back: self.back - back, ..*self }
    }

    /// Whether it enters one box before `far`.
    #[inline(always)]
    pub fn enters(&self, [low, high]: [Vec3A; 2], far: f32) -> bool {
        let forward = self.front_pace.cmpgt(Vec3A::ZERO);
        let enters = (Vec3A::select(forward, low, high) - self.front) * self.front_pace;
        let leaves = (Vec3A::select(forward, high, low) - self.back) * self.back_pace;
        enters.max(Vec3A::ZERO).max_element() <= leaves.min(Vec3A::splat(far)).min_element()
    }
}

/// A beam in the form that nodes are tested against: along each axis, a distance is a box's side times a pace, plus
/// an offset. The offsets err on the safe side.
pub(super) struct Slabs {
    paces: [[f32; 3]; 2],
    offsets: [[f32; 3]; 2],
    /// Which corner of a box is reached first.
    sides: [usize; 3],
}

impl Slabs {
    #[inline(always)]
    pub fn new(beam: &Beam) -> Self {
        let (front, back) = (beam.front * beam.front_pace, beam.back * beam.back_pace);
        let offsets = [-front - front.abs() * ROUNDING, back.abs() * ROUNDING - back];
        let signs = beam.front_pace.is_negative_bitmask() as usize;
        Self {
            paces: [beam.front_pace.to_array(), beam.back_pace.to_array()],
            offsets: [offsets[0].to_array(), offsets[1].to_array()],
            sides: [signs & 1, signs >> 1 & 1, signs >> 2 & 1],
        }
    }

    /// Where the beam enters each box, and which it enters before `far`.
    #[inline(always)]
    pub fn span<S: Simd>(&self, simd: S, boxes: &Boxes, far: f32) -> (Floats<S>, mask32x16<S>) {
        let mut at = [[splat(simd, 0.0); 3]; 2];
        for (end, axis) in [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2)] {
            let side = boxes.0[self.sides[axis] ^ end].0[axis].load(simd);
            at[end][axis] = side.mul_add(self.paces[end][axis], self.offsets[end][axis]);
        }
        let [[a, b, c], [d, e, f]] = at;
        let enters = a.max(b).max(c.max(0.0));
        (enters, enters.simd_le(d.min(e).min(f.min(far))))
    }
}

/// A leaf that a beam enters.
#[derive(Clone, Copy)]
pub(crate) struct Leaf<'a> {
    pub index: usize,
    boxes: &'a Boxes,
    lane: usize,
}

/// The rays of a packet that pass through a box, and how far along them they enter and leave it.
#[derive(Clone, Copy)]
pub(crate) struct Passage<S: Simd> {
    pub lanes: LaneSet,
    pub enters: Floats<S>,
    pub leaves: Floats<S>,
}

impl Leaf<'_> {
    /// Which of sixteen rays enter it before `far`.
    #[inline(always)]
    pub fn entered_by<S: Simd>(&self, simd: S, origin: Vectors<S>, pace: Vectors<S>, far: Floats<S>) -> Passage<S> {
        let low = (Vectors::splat(simd, self.boxes.0[0].get(self.lane)) - origin) * pace;
        let high = (Vectors::splat(simd, self.boxes.0[1].get(self.lane)) - origin) * pace;
        let enters = low.x.min(high.x).max(low.y.min(high.y)).max(low.z.min(high.z).max(0.0));
        let leaves = low.x.max(high.x).min(low.y.max(high.y)).min(low.z.max(high.z).min(far));
        Passage { lanes: LaneSet::of(enters.simd_le(leaves * SLACK)), enters, leaves }
    }
}

/// A node with children still to visit.
#[derive(Clone, Copy)]
struct Pending {
    /// The bits of the distance to each child, with its lane in the lowest four.
    keys: [u32; LANES],
    node: u32,
    left: LaneSet,
}

/// Room for a walk's pending nodes, kept between walks.
#[derive(Default)]
pub(crate) struct Stack(Vec<Pending>);

impl Tree {
    /// Visits the leaves that a beam enters before `far`, nearest first if `SORTED`. The visitor gives the new `far`;
    /// a negative one ends the walk. `foresee` is told of leaves that may come soon.
    #[inline(always)]
    pub fn walk<'a, S: Simd, const SORTED: bool>(
        &self,
        simd: S,
        boxes: &'a [Boxes],
        (beam, mut far): (&Beam, f32),
        Stack(stack): &mut Stack,
        foresee: impl Fn(usize),
        mut visit: impl FnMut(Leaf<'a>) -> f32,
    ) {
        stack.clear();
        let lanes = u32x16::load_array(simd, std::array::from_fn(|lane| lane as u32));
        let (slabs, mut node) = (Slabs::new(beam), 0);
        loop {
            prefetch(&self.nodes[node]);
            let (enters, entered) = slabs.span(simd, &boxes[node], far);
            let mut left = LaneSet::of(entered);
            let mut keys = (enters.to_bits() & 0x7FFF_FFF0) | lanes;
            loop {
                if left.is_empty() {
                    let Some(pending) = stack.pop() else { return };
                    (node, left) = (pending.node as usize, pending.left);
                    if SORTED {
                        keys = u32x16::load_array(simd, pending.keys);
                        left = left.and(LaneSet::of(keys.simd_le(far.to_bits() | 15)));
                        continue;
                    }
                }
                let lane = if SORTED && !left.0.is_power_of_two() {
                    // They wait for memory together, and not one after another.
                    for child in
                        [left.lowest(), left.0.max(1).ilog2() as usize % LANES].map(|at| self.nodes[node].0[at])
                    {
                        match boxes.get(child as usize) {
                            Some(boxes) => prefetch(boxes),
                            None => foresee((child - LEAF) as usize),
                        }
                    }
                    left.mask(simd).select(keys, u32x16::splat(simd, u32::MAX)).reduce_min() as usize % LANES
                } else {
                    left.lowest()
                };
                left.0 &= !(1 << lane);
                let child = self.nodes[node].0[lane];
                if child < LEAF {
                    if !left.is_empty() {
                        stack.push(Pending { keys: keys.to_array(), node: node as u32, left });
                    }
                    node = child as usize;
                    break;
                }
                far = visit(Leaf { index: (child - LEAF) as usize, boxes: &boxes[node], lane });
                if far < 0.0 {
                    return;
                }
                if SORTED {
                    left = left.and(LaneSet::of(keys.simd_le(far.to_bits() | 15)));
                }
            }
        }
    }
}
