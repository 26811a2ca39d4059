//! The navigation mesh and flow fields.
//!
//! A set becomes a mesh in four passes: `cells` finds where a body fits, `layers` parts that into sheets that do not
//! overlap in plan, `outline` turns each sheet into convex polygons, and `mesh` joins them. rerecast does the like, but
//! it paves over holes in a region and counts vertices in 16 bits.
//!
//! A `Vec2` is (x, z). "Left" is the side to which `Vec2::perp` turns.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod blocks;
mod cells;
mod flow;
mod lattice;
mod layers;
mod mesh;
mod nearby;
mod outline;
mod patch;
mod queries;
mod settings;
mod sight;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod zone_tests;
mod zones;

pub use flow::{Berth, Flow, Way};
pub use mesh::{IslandId, NavMesh, PolyId, Spot, Wall};
pub use nearby::WALL_REACH;
pub use settings::NavSettings;
pub use zones::Zone;

/// In place of an index: nothing is there.
const NONE: u32 = u32::MAX;
/// In place of a cell or a layer: the open ground of a large set, which has no cells.
const OPEN: u32 = NONE - 1;
