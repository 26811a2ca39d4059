//! The navigation mesh and flow fields.
//!
//! A set becomes a mesh in four passes: `cells` finds where a body fits, `layers` parts that into sheets that do not
//! overlap in plan, `outline` turns each sheet into convex polygons, and `mesh` joins them. rerecast does the like, but
//! it paves over holes in a region and counts vertices in 16 bits.
//!
//! A `Vec2` is (x, z). "Left" is the side to which `Vec2::perp` turns.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod cells;
mod flow;
mod layers;
mod mesh;
mod nearby;
mod outline;
mod queries;
mod settings;
mod sight;
#[cfg(test)]
mod tests;

pub use flow::{Berth, Flow, Way};
pub use mesh::{IslandId, NavMesh, PolyId, Spot, Wall};
pub use nearby::WALL_REACH;
pub use settings::NavSettings;

/// In place of an index: nothing is there.
const NONE: u32 = u32::MAX;
