//! Finds the floor that a cover lies on, where several are over each other.

use std::sync::Arc;

use glam::Vec2;
use walla_base::math::raised;
use walla_geom::Region;
use walla_scene::Ground;

use crate::squares::floor;

/// A cover climbs a kerb or a step. It goes under what is higher, or it would hang from lamps like a curtain. Metres.
const CLIMBED: f32 = 0.35;

/// The ground under a cover.
pub(super) struct Bed {
    ground: Arc<Ground>,
    region: Region,
    /// A floor over this gives way to one under it. A region that states its `heights` has the highest of those.
    ceiling: f32,
}

impl Bed {
    pub fn new(ground: Arc<Ground>, region: &Region) -> Self {
        let is_stated = region.heights[1] < f32::MAX;
        let ceiling = if is_stated { f32::MAX } else { region.shape.bounds().max.y + CLIMBED };
        Self { ground, region: region.clone(), ceiling }
    }

    /// Its height at a point of the plan, if it is there.
    pub fn at(&self, point: Vec2) -> Option<f32> {
        let mut height = floor(&self.ground, &self.region, point)?;
        while height > self.ceiling
            && let Some(lower) = self.ground.under(raised(point, height - CLIMBED), 0.0)
            && lower.height < height
        {
            height = lower.height;
        }
        Some(height)
    }
}
