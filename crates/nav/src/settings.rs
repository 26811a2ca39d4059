//! Who a navigation mesh is for.

use serde::{Deserialize, Serialize};
use walla_geom::Aabb;

/// The body that has to fit. The default is a person.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NavSettings {
    /// Metres kept from walls and drops, give or take a cell and a third. A cell is a third of this where the set's
    /// size allows.
    pub radius: f32,
    /// Metres of headroom.
    pub height: f32,
    /// The highest step, in metres.
    pub step: f32,
    /// The steepest slope, in radians.
    pub slope: f32,
    /// Only the part of the set over and under this box is used. Beyond about 1.3 km square, or 170 m square of
    /// ground that is near walls, steps and drops, cells grow, and passages under five cells wide may close.
    pub area: Option<Aabb>,
}

impl Default for NavSettings {
    fn default() -> Self {
        Self { radius: 0.25, height: 1.8, step: 0.35, slope: 45f32.to_radians(), area: None }
    }
}
