//! Height fields as patches: trodden ground, and water.

use std::ops::Range;

use glam::{DAffine3, Vec2, Vec3};
use walla_base::math::{plan, raised};
use walla_geom::{Aabb, Material, Mesh, MeshPiece};

use crate::{Model, Patchwork};

/// Cells along a patch's side at the finest level. Each further level has half as many.
const FINEST: usize = 128;
const LEVELS: usize = 6;
/// A level is taken to stray by this share of its cell, which is then 2.5 pixels wide by default.
const STRAY: f32 = 0.1;
/// A hem hangs from each patch by this share of its side, to close the cracks between levels.
const HEM: f32 = 0.06;

/// A square of evenly spaced points in plan. Values on it go along X, and then along Z.
#[derive(Clone, Copy, Debug)]
pub struct Lattice {
    /// Its least point.
    pub corner: Vec2,
    /// From one point to the next. Metres.
    pub cell: f32,
    /// Points along a side.
    pub side: usize,
}

impl Lattice {
    /// One of its points.
    #[inline]
    pub fn point(&self, [x, z]: [usize; 2]) -> Vec2 {
        self.corner + Vec2::new(x as f32, z as f32) * self.cell
    }

    /// All of them, in order.
    pub fn points(self) -> impl Iterator<Item = Vec2> {
        (0..self.side).flat_map(move |z| (0..self.side).map(move |x| self.point([x, z])))
    }

    /// The columns and the rows between two corners.
    pub fn within(&self, [low, high]: [Vec2; 2]) -> [Range<usize>; 2] {
        let (low, high) = (((low - self.corner) / self.cell).ceil(), ((high - self.corner) / self.cell).floor() + 1.0);
        [0, 1].map(|axis| (low[axis] as usize).min(self.side)..(high[axis] as usize).min(self.side))
    }

    /// Its points at some heights, as one piece that faces up. It has no normals.
    pub fn mesh(&self, heights: &[f32]) -> Mesh {
        let side = self.side as u32;
        let cells = (0..side - 1).flat_map(|z| (0..side - 1).map(move |x| z * side + x));
        let triangles: Vec<_> =
            cells.flat_map(|at| [[at, at + side, at + 1], [at + 1, at + side, at + side + 1]]).collect();
        Mesh {
            positions: self.points().zip(heights).map(|(point, &height)| raised(point, height)).collect(),
            pieces: vec![MeshPiece { triangles: 0..triangles.len() as u32, material: 0 }],
            triangles,
            ..Mesh::default()
        }
    }
}

/// A surface with one height at each point of some squares of the plan.
pub trait Relief: Sync {
    /// What it looks like. The shot calls it by this one's name.
    fn material(&self) -> &Material;

    /// The side of a square. Metres.
    fn side(&self) -> f32;

    /// Each square, with the least and the greatest height that it ever has.
    fn squares(&self) -> &[Aabb];

    /// The heights at a frame on a lattice over a square, which may reach a cell beyond it. They depend on nothing else.
    fn heights(&self, square: usize, lattice: &Lattice, frame: f64) -> Vec<f32>;
}

/// Over a square of so many cells, with one more all round: that gives the edge its normals, and then becomes the hem.
fn bordered(corner: Vec2, side: f32, level: usize) -> Lattice {
    let cells = FINEST >> level;
    let cell = side / cells as f32;
    Lattice { corner: corner - cell, cell, side: cells + 3 }
}

impl<T: Relief> Patchwork for T {
    fn name(&self) -> &str {
        &self.material().name
    }

    fn patch_count(&self) -> usize {
        self.squares().len()
    }

    fn model(&self) -> Model {
        let error = |level| if level == 0 { 0.0 } else { STRAY * bordered(Vec2::ZERO, self.side(), level).cell };
        let level_errors = (0..LEVELS).map(error).collect();
        Model { materials: vec![self.material().clone()], level_errors, wardrobe: Vec::new() }
    }

    fn mesh(&self, level: usize) -> Mesh {
        let lattice = bordered(Vec2::ZERO, self.side(), level);
        let mut mesh = lattice.mesh(&vec![0.0; lattice.side.pow(2)]);
        mesh.normals = vec![Vec3::Y; mesh.positions.len()];
        mesh
    }

    fn bounds(&self, patch: usize, _frame: f64) -> Aabb {
        let square = self.squares()[patch];
        Aabb { min: square.min - Vec3::Y * HEM * self.side(), ..square }.grown(1e-3)
    }

    fn shape(&self, at: (usize, usize), frame: f64, points: &mut Vec<Vec3>, normals: &mut Vec<Vec3>) -> DAffine3 {
        let square = self.squares()[at.0];
        let lattice @ Lattice { cell, side, .. } = bordered(plan(square.min), self.side(), at.1);
        let heights = self.heights(at.0, &lattice, frame);
        points.clear();
        normals.clear();
        for (x, z) in (0..side).flat_map(|z| (0..side).map(move |x| (x, z))) {
            let (column, row) = (x.clamp(1, side - 2), z.clamp(1, side - 2));
            let (own, hem) = (row * side + column, if (column, row) == (x, z) { 0.0 } else { HEM * self.side() });
            let height = heights[own].clamp(square.min.y, square.max.y) - square.min.y - hem;
            points.push(Vec3::new((column - 1) as f32 * cell, height, (row - 1) as f32 * cell));
            let fall = Vec2::new(heights[own - 1] - heights[own + 1], heights[own - side] - heights[own + side]);
            normals.push(raised(fall, 2.0 * cell).normalize());
        }
        DAffine3::from_translation(square.min.as_dvec3())
    }
}
