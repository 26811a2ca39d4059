//! What is underfoot.

use glam::{Vec2, Vec3};
use walla_base::math::plan;

use crate::{Set, SetRole};

/// A face whose unit normal rises less than this is a wall: about 84 degrees from level.
const LEAST_RISE: f32 = 0.1;
/// Metres by which faces overlap, which closes the cracks at T-junctions.
const OVERLAP: f32 = 1e-4;
/// A cell with more faces than this is split, if that helps.
const FEW_FACES: usize = 5;
/// How many times a cell may be split within a cell.
const MOST_SPLITS: u32 = 5;

/// A point of the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroundHit {
    /// Its y.
    pub height: f32,
    /// A unit vector that points up, whichever way the face winds.
    pub normal: Vec3,
}

/// The faces of a set that could be stood on, in nested grids over the plan.
#[derive(Clone, Debug)]
pub struct Ground {
    faces: Vec<Face>,
    /// The first covers everything. There is none for the plane y = 0.
    grids: Vec<Grid>,
    cells: Vec<Cell>,
    /// The cells' faces, each cell's from the highest down.
    listed: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Face {
    min: Vec2,
    max: Vec2,
    origin: Vec3,
    /// For each edge, the distance inside it is `x * dx + y * dz + z`, where dx and dz count from `origin`.
    edges: [Vec3; 3],
    gradient: Vec2,
    heights: [f32; 2],
    normal: Vec3,
    /// An obstacle's faces are only roofs.
    is_ground: bool,
}

#[derive(Clone, Copy, Debug)]
struct Grid {
    min: Vec2,
    cells_per_metre: Vec2,
    size: [u32; 2],
    first_cell: u32,
}

#[derive(Clone, Copy, Debug)]
enum Cell {
    Faces { first: u32, end: u32 },
    Split { grid: u32 },
}

impl Ground {
    /// The ground of a set, or with none the plane y = 0.
    pub fn new(set: Option<&Set>) -> Self {
        let mut ground = Self { faces: Vec::new(), grids: Vec::new(), cells: Vec::new(), listed: Vec::new() };
        let Some(set) = set else { return ground };
        for (mesh, role) in set.solids() {
            ground.faces.extend(mesh.corners().filter_map(|corners| Face::new(corners, role == SetRole::Ground)));
        }
        ground.faces.sort_by(|a, b| b.heights[1].total_cmp(&a.heights[1]));
        let min = ground.faces.iter().map(|face| face.min).reduce(Vec2::min).unwrap_or(Vec2::ZERO);
        let max = ground.faces.iter().map(|face| face.max).reduce(Vec2::max).unwrap_or(Vec2::ONE);
        let all: Vec<u32> = (0..ground.faces.len() as u32).collect();
        ground.add_grid(min, max - min, &all, 0);
        ground
    }

    /// The highest surface at the point's x and z that is no more than `step` above it.
    #[inline]
    pub fn under(&self, point: Vec3, step: f32) -> Option<GroundHit> {
        self.highest(point, step, |face| face.is_ground)
    }

    /// Whether ground or an obstacle lies more than `headroom` over a point.
    pub fn is_roofed(&self, point: Vec3, headroom: f32) -> bool {
        self.highest(point, f32::MAX, |_| true).is_some_and(|top| top.height > point.y + headroom)
    }

    #[inline]
    fn highest(&self, point: Vec3, step: f32, counts: impl Fn(&Face) -> bool) -> Option<GroundHit> {
        let (at, ceiling) = (plan(point), point.y + step);
        let Some(mut grid) = self.grids.first() else {
            return (ceiling >= 0.0).then_some(GroundHit { height: 0.0, normal: Vec3::Y });
        };
        let listed = loop {
            let [x, z] = grid.cell_at(at);
            match self.cells[(grid.first_cell + z * grid.size[0] + x) as usize] {
                Cell::Faces { first, end } => break &self.listed[first as usize..end as usize],
                Cell::Split { grid: inner } => grid = &self.grids[inner as usize],
            }
        };
        let mut best = GroundHit { height: f32::NEG_INFINITY, normal: Vec3::Y };
        for face in listed.iter().map(|&face| &self.faces[face as usize]).filter(|face| counts(face)) {
            if face.heights[1] <= best.height {
                break;
            }
            if let Some(height) = face.height_at(at).filter(|&height| height <= ceiling && height > best.height) {
                best = GroundHit { height, normal: face.normal };
            }
        }
        best.height.is_finite().then_some(best)
    }

    fn add_grid(&mut self, min: Vec2, extent: Vec2, faces: &[u32], depth: u32) -> u32 {
        let wanted = if depth == 0 { (2 * faces.len()).clamp(4096, 1 << 21) } else { faces.len().max(4) };
        let size =
            (extent / (extent.x * extent.y / wanted as f32).sqrt()).round().clamp(Vec2::ONE, Vec2::splat(2048.0));
        let (cell, size) = (extent / size, [size.x as u32, size.y as u32]);
        let grid = Grid { min, cells_per_metre: cell.recip(), size, first_cell: self.cells.len() as u32 };
        let index = self.grids.len() as u32;
        self.grids.push(grid);
        self.cells.resize(self.cells.len() + (size[0] * size[1]) as usize, Cell::Faces { first: 0, end: 0 });

        // Covers the rounding in `cell_at`.
        let slack = min.abs().max((min + extent).abs()).max_element() * 1e-6;
        let mut pairs = Vec::new();
        for &id in faces {
            let face = &self.faces[id as usize];
            let (low, high) = (grid.cell_at(face.min - slack), grid.cell_at(face.max + slack));
            for (x, z) in (low[1]..=high[1]).flat_map(|z| (low[0]..=high[0]).map(move |x| (x, z))) {
                if face.touches(min + (Vec2::new(x as f32, z as f32) + 0.5) * cell, cell * 0.5 + slack) {
                    pairs.push((z * size[0] + x, id));
                }
            }
        }
        pairs.sort_unstable();
        for run in pairs.chunk_by(|a, b| a.0 == b.0) {
            let (at, faces): (u32, Vec<u32>) = (run[0].0, run.iter().map(|pair| pair.1).collect());
            // Splitting cannot part faces that are stacked or that fan out from one vertex, and those are large.
            let is_small = |id: &&u32| self.faces[**id as usize].area() < cell.x * cell.y * 0.5;
            let splits = depth < MOST_SPLITS
                && cell.min_element() > 0.1 + slack * 8.0
                && faces.iter().filter(is_small).count() > FEW_FACES;
            self.cells[(grid.first_cell + at) as usize] = if splits {
                let corner = min + Vec2::new((at % size[0]) as f32, (at / size[0]) as f32) * cell;
                Cell::Split { grid: self.add_grid(corner, cell, &faces, depth + 1) }
            } else {
                let first = self.listed.len() as u32;
                self.listed.extend(faces);
                Cell::Faces { first, end: self.listed.len() as u32 }
            };
        }
        index
    }
}

impl Grid {
    #[inline]
    fn cell_at(&self, point: Vec2) -> [u32; 2] {
        let cell = (point - self.min) * self.cells_per_metre;
        [(cell.x as u32).min(self.size[0] - 1), (cell.y as u32).min(self.size[1] - 1)]
    }
}

impl Face {
    fn new([a, b, c]: [Vec3; 3], is_ground: bool) -> Option<Self> {
        let normal = (b - a).as_dvec3().cross((c - a).as_dvec3()).try_normalize()?.as_vec3();
        let (normal, ring) = if normal.y > 0.0 { (normal, [a, c, b]) } else { (-normal, [a, b, c]) };
        let (min, max) = (a.min(b).min(c), a.max(b).max(c));
        let overlap = OVERLAP + plan(min.abs().max(max.abs())).max_element() * 5e-7;
        let edges = [0, 1, 2].map(|edge| {
            let inward = plan(ring[(edge + 1) % 3] - ring[edge]).perp().normalize_or_zero();
            inward.extend(overlap - inward.dot(plan(ring[edge] - a)))
        });
        (normal.y >= LEAST_RISE).then(|| Self {
            min: plan(min) - overlap,
            max: plan(max) + overlap,
            origin: a,
            edges,
            gradient: -plan(normal) / normal.y,
            heights: [min.y, max.y],
            normal,
            is_ground,
        })
    }

    /// Of its box in plan.
    fn area(&self) -> f32 {
        (self.max - self.min).element_product()
    }

    fn touches(&self, centre: Vec2, half: Vec2) -> bool {
        let offset = centre - plan(self.origin);
        self.edges.iter().all(|edge| edge.truncate().dot(offset) + edge.z + edge.truncate().abs().dot(half) >= 0.0)
    }

    #[inline]
    fn height_at(&self, point: Vec2) -> Option<f32> {
        let offset = point - plan(self.origin);
        let [a, b, c] = self.edges.map(|edge| edge.truncate().dot(offset) + edge.z >= 0.0);
        (a & b & c & point.cmpge(self.min).all() & point.cmple(self.max).all())
            .then(|| (self.origin.y + self.gradient.dot(offset)).max(self.heights[0]).min(self.heights[1]))
    }
}

#[cfg(test)]
mod tests {
    use walla_base::Random;
    use walla_geom::Mesh;

    use super::*;

    fn ground_of(quads: impl IntoIterator<Item = [Vec3; 4]>) -> Ground {
        let positions: Vec<Vec3> = quads.into_iter().flatten().collect();
        // The two halves of each quad wind opposite ways.
        let triangles = (0..positions.len() as u32).step_by(4).flat_map(|v| [[v, v + 1, v + 2], [v, v + 3, v + 2]]);
        let mesh = Mesh { triangles: triangles.collect(), positions, ..Mesh::default() };
        Ground::new(Some(&Set::new(vec![mesh], Vec::new())))
    }

    fn square(corner: Vec2, side: f32, height: impl Fn(Vec2) -> f32) -> [Vec3; 4] {
        [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y]
            .map(|unit| corner + unit * side)
            .map(|p| Vec3::new(p.x, height(p), p.y))
    }

    #[test]
    fn a_bridge_has_a_deck_and_a_street() {
        let ground = ground_of([square(Vec2::splat(-9.0), 18.0, |_| 0.0), square(Vec2::ZERO, 2.0, |_| 3.0)]);
        let height = |x, y| ground.under(Vec3::new(x, y, 1.0), 0.4).map(|hit| hit.height);
        assert_eq!([height(1.0, 0.1), height(1.0, 2.7), height(3.0, 2.7)], [Some(0.0), Some(3.0), Some(0.0)]);
        assert_eq!([height(1.0, -0.5), height(9.1, 0.0), height(f32::NAN, 0.0)], [None; 3]);
        assert_eq!(ground_of([]).under(Vec3::ZERO, 1.0), None);
        assert_eq!(Ground::new(None).under(Vec3::splat(7.0), 0.0), Some(GroundHit { height: 0.0, normal: Vec3::Y }));
    }

    #[test]
    fn a_fine_slope_on_a_huge_plain_has_no_gaps() {
        let slope = |p: Vec2| 1.0 + 0.3 * (p.x - 500.0);
        let corner = |cell: u32| Vec2::new(500.0 + (cell % 60) as f32 * 0.3, (cell / 60) as f32 * 0.3);
        let fine = (0..3600).map(|cell| square(corner(cell), 0.3, slope));
        let ground = ground_of(fine.chain([square(Vec2::splat(-4000.0), 8000.0, |_| 0.0)]));
        assert!(ground.grids.len() > 1);
        for cell in 0..3600 {
            let along = Random::new(cell.into()).between(0.0, 0.3);
            for point in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|edge| corner(cell) + edge * along) {
                let hit = ground.under(Vec3::new(point.x, 20.0, point.y), 0.0).unwrap();
                assert!((hit.height - slope(point)).abs() < 1e-3, "{point}");
                assert!(hit.normal.abs_diff_eq(Vec3::new(-0.3, 1.0, 0.0).normalize(), 1e-3));
            }
        }
    }
}
