//! Counts what a file unfolds into before it is made. Instances are copied, and what moves is kept at every frame, so a
//! few lines could otherwise take all of a machine's memory.

use std::cell::Cell;
use std::rc::Rc;

use walla_base::limits::Limit;
use walla_base::{Diagnostic, Result};

/// About 6 GB.
const POINTS: Limit = Limit { most: 500_000_000, of: "points over all instances and frames" };
/// Any file may unfold into so many points, which is under 1 GB, and so many more for each of its bytes.
const FREE_POINTS: u64 = 64_000_000;
const POINTS_PER_BYTE: u64 = 2000;
/// How many points a transform, a vertex with its faces, and one layer's opinion of a prim count for.
const PLACE_COST: u64 = 8;
const VERTEX_COST: u64 = 10;
const OPINION_COST: u64 = 128;

/// One file's, with all that it names. Its clones share it.
#[derive(Clone, Default)]
pub(crate) struct Budget(Rc<Counts>);

#[derive(Default)]
struct Counts {
    bytes: Cell<u64>,
    /// In points: all that has been made, and those that are kept in meshes.
    made: Cell<u64>,
    kept: Cell<u64>,
}

fn add(count: &Cell<u64>, more: u64) -> u64 {
    count.update(|old| old.saturating_add(more));
    count.get()
}

impl Budget {
    /// Notes that so many bytes have been read.
    pub fn earn(&self, bytes: usize) {
        add(&self.0.bytes, bytes as u64);
    }

    fn make(&self, points: u64) -> Result<()> {
        let bytes = self.0.bytes.get();
        if add(&self.0.made, points) <= FREE_POINTS + POINTS_PER_BYTE * bytes {
            return Ok(());
        }
        let error = Diagnostic::error(format!(
            "its frames and instances unfold into far more than its {bytes} bytes could mean"
        ));
        Err(error.hint("look for a stray key far from the rest, or for instances of instances").into())
    }

    /// For some copies of a mesh, with some transforms and some samples of its points.
    pub fn meshes(&self, copies: usize, vertices: usize, [places, samples]: [usize; 2]) -> Result<()> {
        let each = (vertices as u64 + PLACE_COST) * (VERTEX_COST + samples as u64) + places as u64 * PLACE_COST;
        let points = each.saturating_mul(copies as u64);
        POINTS.check(add(&self.0.kept, points)).and_then(|()| self.make(points))
    }

    /// For the transforms of some nodes on some frames.
    pub fn poses(&self, nodes: usize, frames: usize) -> Result<()> {
        self.make(nodes as u64 * frames as u64 * PLACE_COST)
    }

    /// For what the layers of a USD stage say of one prim, or for objects of an Alembic file.
    pub fn opinions(&self, count: usize) -> Result<()> {
        self.make(count as u64 * OPINION_COST)
    }
}
