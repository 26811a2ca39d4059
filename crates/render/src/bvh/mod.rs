//! Bounding volume hierarchies, sixteen wide. A tree's shape is built once, and its boxes are fitted to each pose.

mod build;
mod packet;
mod patches;
mod stream;
mod walk;

use walla_geom::Aabb;

use crate::lanes::{LANES, Lanes3};

pub(crate) use packet::ShearedPacket;
pub(crate) use patches::{Crossing, Crossings, Patches, PosedPatch, PosedPatches, ShearedRay};
pub(crate) use stream::{Stream, WALKERS, Walker};
pub(crate) use walk::{Beam, Leaf, Passage, Stack};

/// Marks a child that is a leaf. The other bits number it.
const LEAF: u32 = 1 << 31;
const NO_CHILD: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Children([u32; LANES]);

/// The shape of a hierarchy. The root is the first node, and a parent comes before its children.
#[derive(Debug)]
pub(crate) struct Tree {
    nodes: Vec<Children>,
}

/// The least and the greatest corners of one node's children.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Boxes(pub [Lanes3; 2]);

impl Tree {
    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
    }

    /// The boxes of every node, given those of the leaves.
    pub fn fit(&self, leaf_bounds: &[Aabb]) -> Vec<Boxes> {
        let mut boxes = vec![Boxes(Default::default()); self.nodes.len()];
        let mut unions = vec![Aabb::EMPTY; self.nodes.len()];
        for (node, children) in self.nodes.iter().enumerate().rev() {
            let mut all = Aabb::EMPTY;
            for (lane, &child) in children.0.iter().enumerate() {
                let bounds = match child {
                    NO_CHILD => Aabb::EMPTY,
                    LEAF.. => leaf_bounds[(child - LEAF) as usize],
                    _ => unions[child as usize],
                };
                boxes[node].0[0].set(lane, bounds.min);
                boxes[node].0[1].set(lane, bounds.max);
                all = all.union(bounds);
            }
            unions[node] = all;
        }
        boxes
    }
}
