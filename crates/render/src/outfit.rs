//! An agent that is put together from parts. Each part's patches are made once, whoever wears it with whatever else;
//! only the tree over those that show is the agent's own, and it lives no longer than the pose.

use glam::Vec3A;

use crate::Worn;
use crate::bvh::{PosedPatches, Tree};
use crate::lanes::LaneSet;
use crate::shape::Shape;

/// Where one patch of a pose comes from.
#[derive(Clone, Copy)]
struct Source {
    part: u16,
    shown: u16,
    patch: u32,
}

pub(crate) struct Outfit<'a> {
    pub tree: Tree,
    /// Each with where its vertices begin among the agent's.
    parts: Vec<(&'a Shape, usize)>,
    sources: Vec<Source>,
}

impl<'a> Outfit<'a> {
    /// The points are those of each shape in turn, as the shutter opens and, if they move, as it closes.
    pub fn pose(shapes: &[&'a Shape], worn: &[Worn], open: &[Vec3A], close: Option<&[Vec3A]>) -> (Self, PosedPatches) {
        let (mut parts, mut sources, mut first) = (Vec::with_capacity(shapes.len()), Vec::new(), 0);
        for ((&shape, Worn { hidden, .. }), part) in shapes.iter().zip(worn).zip(0..) {
            // Into how many each triangle has been cut.
            let cuts = (shape.faces.len() / hidden.len().max(1)).max(1);
            for (patch, own) in shape.patches.all.iter().zip(0..) {
                let shown = if hidden.is_empty() { u16::MAX } else { patch.shown(|at| hidden[at / cuts]).0 as u16 };
                sources.extend((shown != 0).then_some(Source { part, shown, patch: own }));
            }
            parts.push((shape, first));
            first += shape.vertex_count;
        }
        let mut pose = PosedPatches::with_room(sources.len(), close.is_some());
        let posed = |source: &Source| {
            let (shape, first) = parts[usize::from(source.part)];
            pose.push(&shape.patches.all[source.patch as usize], &open[first..], &close.unwrap_or(open)[first..])
        };
        let bounds: Vec<_> = sources.iter().map(posed).collect();
        let tree = Tree::over(&bounds);
        pose.boxes = tree.fit(&bounds);
        (Self { tree, parts, sources }, pose)
    }

    /// A patch's shape, that shape's first vertex, its number in that shape, and its triangles that show.
    #[inline(always)]
    pub fn patch(&self, index: usize) -> (&'a Shape, usize, usize, LaneSet) {
        let Source { part, shown, patch } = self.sources[index];
        let (shape, first) = self.parts[usize::from(part)];
        (shape, first, patch as usize, LaneSet(shown.into()))
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.tree.bytes() + size_of_val(&self.parts[..]) + size_of_val(&self.sources[..])
    }
}
