//! Turns a signed distance into a mesh: a surface net on a fine grid, thinned to a budget.

use glam::{IVec3, Vec3};
use meshopt::{SimplifyOptions, VertexDataAdapter};

use super::field::slope;
use super::surface::{Face, Paint, Point, Surface};

/// Cells along a side of a brick. Only bricks that the surface passes through take memory.
const BRICK: i32 = 8;
/// Bricks along a side of the grid, which is centred on the origin.
const BRICKS: i32 = 64;

/// How to mesh a shape.
pub struct Net<'a> {
    /// The side of a cell, before the lens.
    pub cell: f32,
    /// A point inside the shape, before the lens. Parts that do not touch the one around it are left out.
    pub inside: Vec3,
    /// Takes the grid to the shape's space. Where it shrinks the grid, the mesh is finer.
    pub lens: &'a dyn Fn(Vec3) -> Vec3,
    /// Where to mesh, in the shape's space. Elsewhere the surface is left open.
    pub within: &'a dyn Fn(Vec3) -> bool,
    pub triangles: usize,
    /// Whether flat parts get as many triangles as curved ones, so that they can be reshaped.
    pub is_even: bool,
    pub paint: Paint,
}

#[derive(Clone, Copy)]
struct Cell {
    /// The distance at its lowest corner, or NaN until it is asked for.
    distance: f32,
    vertex: Option<u32>,
}

struct Grid<F> {
    distance: F,
    bricks: Vec<u32>,
    cells: Vec<Cell>,
    /// The cells that the surface crosses, in the order of their vertices.
    crossed: Vec<IVec3>,
}

impl<F: Fn(IVec3) -> f32> Grid<F> {
    fn slot(&mut self, at: IVec3) -> usize {
        let flat = |at: IVec3, side: i32| ((at.z * side + at.y) * side + at.x) as usize;
        let at = at + BRICK * BRICKS / 2;
        let brick = &mut self.bricks[flat(at / BRICK, BRICKS)];
        if *brick == u32::MAX {
            *brick = self.cells.len() as u32;
            self.cells.extend([Cell { distance: f32::NAN, vertex: None }; BRICK.pow(3) as usize]);
        }
        *brick as usize + flat(at % BRICK, BRICK)
    }

    fn distance(&mut self, at: IVec3) -> f32 {
        let slot = self.slot(at);
        if self.cells[slot].distance.is_nan() {
            self.cells[slot].distance = (self.distance)(at);
        }
        self.cells[slot].distance
    }

    fn is_wanted(&mut self, at: IVec3, is_wanted: impl Fn(IVec3) -> bool) -> bool {
        let slot = self.slot(at);
        self.cells[slot].vertex.is_some() || is_wanted(at)
    }

    fn vertex(&mut self, at: IVec3) -> u32 {
        let slot = self.slot(at);
        *self.cells[slot].vertex.get_or_insert_with(|| {
            self.crossed.push(at);
            self.crossed.len() as u32 - 1
        })
    }

    /// Spreads over the surface from cell to cell. Each gets a vertex, and each crossed edge a quad.
    fn spread(&mut self, mut start: IVec3, is_wanted: impl Fn(IVec3) -> bool) -> (Vec<Vec3>, Vec<u32>) {
        while self.distance(start + IVec3::Z) < 0.0 {
            start.z += 1;
        }
        self.vertex(start);
        let (mut positions, mut indices) = (Vec::new(), Vec::new());
        while let Some(&cell) = self.crossed.get(positions.len()) {
            let offset = |corner: usize| IVec3::new(corner as i32 & 1, corner as i32 >> 1 & 1, corner as i32 >> 2);
            let distances: [f32; 8] = std::array::from_fn(|corner| self.distance(cell + offset(corner)));
            let (mut sum, mut count) = (Vec3::ZERO, 0.0);
            for (corner, axis) in (0..8).flat_map(|corner| (0..3).map(move |axis| (corner, axis))) {
                let (near, far) = (distances[corner], distances[corner | 1 << axis]);
                if (near < 0.0) == (far < 0.0) {
                    continue;
                }
                sum += offset(corner).as_vec3() + Vec3::AXES[axis] * (near / (near - far));
                count += 1.0;
                let (u, v) = (IVec3::AXES[(axis + 1) % 3], IVec3::AXES[(axis + 2) % 3]);
                let around = [IVec3::ZERO, u, u + v, v].map(|back| cell + offset(corner) - back);
                if !around.into_iter().all(|cell| self.is_wanted(cell, &is_wanted)) {
                    continue;
                }
                let [a, b, c, d] = around.map(|cell| self.vertex(cell));
                if corner == 0 {
                    indices.extend(if near < 0.0 { [a, b, c, a, c, d] } else { [a, c, b, a, d, c] });
                }
            }
            positions.push(cell.as_vec3() + sum / count);
        }
        (positions, indices)
    }
}

impl Net<'_> {
    pub fn mesh(&self, field: impl Fn(Vec3) -> f32) -> Surface {
        let place = |at: Vec3| (self.lens)(at * self.cell);
        let mut grid = Grid {
            distance: |at: IVec3| field(place(at.as_vec3())),
            bricks: vec![u32::MAX; BRICKS.pow(3) as usize],
            cells: Vec::new(),
            crossed: Vec::new(),
        };
        let (positions, fine) =
            grid.spread((self.inside / self.cell).as_ivec3(), |cell| (self.within)(place(cell.as_vec3() + 0.5)));
        let vertices = VertexDataAdapter::new(bytemuck::cast_slice(&positions), size_of::<Vec3>(), 0)
            .expect("a whole number of positions");
        // Even triangles bend better at a joint than the long ones that fit a limb best.
        let options = if self.is_even { SimplifyOptions::Regularize } else { SimplifyOptions::RegularizeLight };
        let coarse = meshopt::simplify(&fine, &vertices, 3 * self.triangles, 1.0, options, None);

        let (mut surface, mut kept) = (Surface::default(), vec![None; positions.len()]);
        let mut keep = |vertex: u32| {
            *kept[vertex as usize].get_or_insert_with(|| {
                let at = positions[vertex as usize];
                let (rough, reach) = (place(at), 0.25 * place(at).distance(place(at + Vec3::Z)));
                let gradient = slope(&field, rough, reach);
                let settling =
                    (gradient * field(rough) / gradient.length_squared().max(0.1)).clamp_length_max(2.0 * reach);
                // Detail that is finer than the triangles would only blotch their shading.
                let normal = slope(&field, rough - settling, 2.5 * reach).normalize_or(Vec3::Y);
                surface.points.push(Point::new(rough - settling, normal));
                surface.points.len() as u32 - 1
            })
        };
        let face = |corners: &[u32; 3]| Face { corners: corners.map(&mut keep), paint: self.paint, is_rim: false };
        let faces = coarse.as_chunks().0.iter().map(face).collect();
        Surface { faces, ..surface }
    }
}
