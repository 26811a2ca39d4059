//! How much light gets through the sprites that cast shadows.
//!
//! Each cluster of them is spread into a grid that is turned to the sun. Summed along its columns, that is the sun's deep shadow
//! map. For any other light, a ray steps through the grid itself.

use foldhash::HashMap;
use glam::{DVec3, Mat3, USizeVec3, Vec3};
use rayon::prelude::*;
use walla_geom::Aabb;

use super::Sprite;
use crate::lanes::{LaneSet, Lanes, Lanes3};

/// The most cells in a grid.
const CELLS: f32 = 1_200_000.0;
/// The mean alpha of a cell over its square, about.
const COVER: f32 = 0.16;
const STEPS: usize = 14;

struct Grid {
    /// Of its first cell's middle, along the axes.
    corner: Vec3,
    cell: f32,
    size: USizeVec3,
    /// Each cell's optical depth, and the sum of those from its middle to the sun. The way to the sun runs along a row.
    depths: Vec<[f32; 2]>,
}

pub(crate) struct DeepShadows {
    /// Takes a point about the camera to the grids' axes, of which the first is toward the sun.
    turn: Mat3,
    grids: Vec<Grid>,
}

impl Grid {
    /// Each puff has its place, its radius, and the area that it blocks.
    fn new(puffs: &[(Vec3, f32, f32)]) -> Self {
        let radius = puffs.iter().map(|own| own.1 * own.2).sum::<f32>() / puffs.iter().map(|own| own.2).sum::<f32>();
        let bounds = Aabb::around(puffs.iter().map(|own| own.0)).grown(1.5 * radius);
        let cell = (bounds.size().element_product() / CELLS)
            .cbrt()
            .max(0.3 * radius)
            .max(bounds.size().max_element() / 1024.0);
        let (bounds, size) = (bounds.grown(2.0 * cell), (bounds.size() / cell).as_usizevec3() + 6);
        let (mut grid, mut sums) =
            (Self { corner: bounds.min, cell, size, depths: Vec::new() }, vec![0.0; size.element_product()]);
        for &(place, _, area) in puffs {
            grid.around((place - grid.corner) / cell)
                .into_iter()
                .for_each(|(at, share)| sums[at] += share * area / (cell * cell));
        }
        // Each puff is as wide as their mean. One pass along each axis adds half a square cell to its variance.
        for stride in [1, size.x, size.x * size.y].repeat((0.35 * (radius / cell).powi(2)).round() as usize) {
            let at = |at: usize| sums.get(at).copied().unwrap_or(0.0);
            sums = (0..sums.len())
                .into_par_iter()
                .map(|own| 0.5 * sums[own] + 0.25 * (at(own.wrapping_sub(stride)) + at(own + stride)))
                .collect();
        }
        grid.depths = sums.into_iter().map(|own| [own, 0.0]).collect();
        for row in grid.depths.chunks_mut(size.x) {
            row.iter_mut().rfold(0.0, |beyond, [own, sum]| {
                *sum = beyond + 0.5 * *own;
                beyond + *own
            });
        }
        grid
    }

    /// The eight cells about a place, which is in cells, and their shares.
    #[inline]
    fn around(&self, at: Vec3) -> [(usize, f32); 8] {
        let at = at.clamp(Vec3::ZERO, self.size.as_vec3() - 1.001);
        let (first, part) = (at.as_usizevec3(), at.fract());
        std::array::from_fn(|bits| {
            let step = USizeVec3::new(bits & 1, bits >> 1 & 1, bits >> 2);
            let (own, shares) = (first + step, Vec3::select(step.cmpeq(USizeVec3::ONE), part, 1.0 - part));
            ((own.z * self.size.y + own.y) * self.size.x + own.x, shares.element_product())
        })
    }

    #[inline]
    fn read(&self, at: Vec3, which: usize) -> f32 {
        self.around(at).iter().map(|&(cell, share)| self.depths[cell][which] * share).sum()
    }
}

impl DeepShadows {
    pub fn new(sprites: &[Sprite], camera: DVec3, to_sun: Vec3) -> Option<Self> {
        let (across, up) = to_sun.any_orthonormal_pair();
        let (turn, mut clusters) = (Mat3::from_cols(to_sun, across, up).transpose(), HashMap::<_, Vec<_>>::default());
        for own in sprites {
            let (place, area) = (
                turn * (own.position.as_dvec3() - camera).as_vec3(),
                4.0 * COVER * own.radius * own.radius * own.opacity * own.shadow,
            );
            // Each effect has a sheet of its own, and so a grid as fine as it needs.
            if area > 0.0 && (place + area).is_finite() {
                clusters.entry(own.sheet).or_default().push((place, own.radius, area));
            }
        }
        let mut clusters = Vec::from_iter(clusters);
        clusters.sort_by_key(|own| own.0);
        (!clusters.is_empty()).then(|| Self { turn, grids: clusters.iter().map(|own| Grid::new(&own.1)).collect() })
    }

    /// The optical depth from a point to the sun.
    #[inline]
    pub fn to_sun(&self, point: Vec3) -> f32 {
        let of = |grid: &Grid| {
            let at = (self.turn * point - grid.corner) / grid.cell;
            if at.y.min(at.z) > 0.0 && at.cmplt(grid.size.as_vec3()).all() { grid.read(at, 1) } else { 0.0 }
        };
        self.grids.iter().map(of).sum()
    }

    /// The same along a ray, as far as a distance.
    pub fn along(&self, [origin, direction]: [Vec3; 2], far: f32) -> f32 {
        let way = self.turn * direction;
        let of = |grid: &Grid| {
            let (from, pace) = (
                (self.turn * origin - grid.corner) / grid.cell,
                way.abs().max(Vec3::splat(1e-9)).copysign(way).recip(),
            );
            let (low, high) = (-from * pace, (grid.size.as_vec3() - from) * pace);
            let (enters, leaves) =
                (low.min(high).max_element().max(0.0), low.max(high).min_element().min(far / grid.cell));
            // Steps are shortest at the start, where a puff's own neighbours are.
            let at = |step: f32| {
                enters + (leaves - enters) * (step / STEPS as f32).powf(if enters > 0.0 { 1.0 } else { 2.0 })
            };
            let step = |step: usize| {
                grid.read(from + way * at(step as f32 + 0.5), 0) * (at(step as f32 + 1.0) - at(step as f32))
            };
            if enters < leaves { (0..STEPS).map(step).sum() } else { 0.0 }
        };
        self.grids.iter().map(of).sum()
    }

    /// The share of the sun's light that reaches some points.
    #[inline(never)]
    pub fn sunlit(&self, points: &Lanes3, lanes: LaneSet) -> Lanes {
        let mut shares = Lanes([1.0; crate::lanes::LANES]);
        lanes.iter().for_each(|lane| shares[lane] = through(self.to_sun(points.get(lane))));
        shares
    }
}

/// The share of light that is left after an optical depth. A part of what is scattered goes on, or clouds would be black inside.
#[inline]
pub(crate) fn through(depth: f32) -> f32 {
    if depth > 0.0 { 0.8 * (-depth).exp() + 0.2 * (-0.2 * depth).exp() } else { 1.0 }
}
