//! Finds the square cells of floor on which a body fits.

use std::collections::VecDeque;

use glam::{IVec2, Vec2, Vec3};
use walla_base::math::{plan, raised};
use walla_scene::{Set, SetRole};

use crate::{NONE, NavSettings};

/// About a second and 250 MB.
const MOST_COLUMNS: f32 = 4e6;
const MOST_ALONG_A_SIDE: f32 = 30_000.0;
/// An obstacle bars the floor that it is no more than this under, as a pond that is drawn on it does. Metres.
const FLUSH: f32 = 0.01;

/// The way to each of a cell's neighbours. Each is a left turn from the one before.
pub const STEPS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// A square of floor.
#[derive(Clone, Copy)]
pub struct Cell {
    column: [u16; 2],
    /// At its centre.
    pub height: f32,
    /// The cells that can be stepped to, in the order of [`STEPS`].
    pub links: [u32; 4],
    /// Whether it is far enough from walls and drops. No link leads to a cell that is not.
    pub is_clear: bool,
}

impl Cell {
    pub fn column(&self) -> IVec2 {
        IVec2::new(self.column[0].into(), self.column[1].into())
    }
}

/// All cells, by row, then column, then height.
pub struct Cells {
    /// The least corner of the first column.
    pub origin: Vec2,
    /// A column's side in metres.
    pub side: f32,
    /// How many columns there are each way.
    pub size: IVec2,
    /// The greatest difference in height between linked cells.
    pub climb: f32,
    pub all: Vec<Cell>,
}

/// Matter in a column, with no gap in it that a body would fit in.
#[derive(Clone, Copy)]
struct Solid {
    low: f32,
    high: f32,
    /// The highest face in it that is level enough to stand on.
    floor: f32,
    /// The highest point of an obstacle in it.
    barred: f32,
    above: u32,
}

struct Columns {
    size: IVec2,
    headroom: f32,
    lowest: Vec<u32>,
    solids: Vec<Solid>,
}

impl Cells {
    /// There are none for a set with no extent.
    pub fn new(set: &Set, settings: &NavSettings) -> Option<Self> {
        let bounds = set.ground_bounds();
        let area = settings.area.unwrap_or(bounds);
        let origin = plan(bounds.min.max(area.min));
        let extent = plan(bounds.max.min(area.max)) - origin;
        if !(extent.is_finite() && extent.min_element() > 0.0) {
            return None;
        }
        let side = (settings.radius / 3.0)
            .max(0.02)
            .max((extent.x / MOST_COLUMNS).sqrt() * extent.y.sqrt())
            .max(extent.max_element() / MOST_ALONG_A_SIDE);
        let size = (extent / side).round().as_ivec2().max(IVec2::ONE);
        let steepest = libm::tanf(settings.slope.clamp(0.0, 1.4));
        // Large cells span more than a step of a slope or a stair.
        let climb = settings.step.max(side * steepest + settings.step * 0.5) + 1e-3;

        let count = (size.x * size.y) as usize;
        let solids = Vec::with_capacity(count);
        let mut columns = Columns { size, headroom: settings.height, lowest: vec![NONE; count], solids };
        let in_columns = |point: Vec3| raised((plan(point) - origin) / side, point.y);
        for (mesh, role) in set.solids() {
            mesh.corners()
                .for_each(|corners| columns.add_triangle(corners.map(in_columns), steepest * side + 1e-6, role));
        }

        let mut cells = Self { origin, side, size, climb, all: columns.into_cells(climb) };
        cells.erode(settings.radius / side);
        Some(cells)
    }

    /// Cuts off the cells whose centres are within `radius` columns of an edge, and always those on it.
    fn erode(&mut self, radius: f32) {
        let on_edge = |(id, cell): (usize, &Cell)| cell.links.contains(&NONE).then(|| (id as u32, cell.column()));
        let mut queue: VecDeque<(u32, IVec2)> = self.all.iter().enumerate().filter_map(on_edge).collect();
        queue.iter().for_each(|&(id, _)| self.all[id as usize].is_clear = false);
        let reach = (radius - 0.5).max(0.0);
        while let Some((id, edge)) = queue.pop_front() {
            let links = std::mem::replace(&mut self.all[id as usize].links, [NONE; 4]);
            for (way, next) in links.into_iter().enumerate().filter(|link| link.1 != NONE) {
                let cell = &mut self.all[next as usize];
                cell.links[(way + 2) % 4] = NONE;
                if cell.is_clear && ((cell.column() - edge).length_squared() as f32) < reach * reach {
                    cell.is_clear = false;
                    queue.push_back((next, edge));
                }
            }
        }
    }
}

impl Columns {
    /// The corners' x and z count columns, and `steepest` is the rise per column.
    fn add_triangle(&mut self, corners: [Vec3; 3], steepest: f32, role: SetRole) {
        let [a, b, c] = corners;
        let normal = (b - a).as_dvec3().cross((c - a).as_dvec3());
        let gradient = Vec2::new((-normal.x / normal.y) as f32, (-normal.z / normal.y) as f32);
        let is_floor = gradient.length() <= steepest && role == SetRole::Ground;
        let spread = gradient.abs().element_sum() * 0.5;
        let whole = Patch::new(corners);
        for z in columns_between(whole.min.z, whole.max.z, self.size.y) {
            let row = whole.within(2, z as f32);
            for x in columns_between(row.min.x, row.max.x, self.size.x) {
                let (low, high, floor) = if is_floor {
                    let centre = a.y + gradient.dot(Vec2::new(x as f32 + 0.5, z as f32 + 0.5) - plan(a));
                    [centre - spread, centre + spread, centre].map(|y| y.max(row.min.y).min(row.max.y)).into()
                } else {
                    let piece = row.within(0, x as f32);
                    (piece.min.y, piece.max.y, f32::NEG_INFINITY)
                };
                if low <= high {
                    let barred = if role == SetRole::Obstacle { high } else { f32::NEG_INFINITY };
                    self.add_solid((z * self.size.x + x) as usize, Solid { low, high, floor, barred, above: NONE });
                }
            }
        }
    }

    fn add_solid(&mut self, column: usize, mut new: Solid) {
        let (mut below, mut at, mut reused) = (NONE, self.lowest[column], None);
        while let Some(&old) = self.solids.get(at as usize).filter(|old| old.low < new.high + self.headroom) {
            if old.high + self.headroom <= new.low {
                below = at;
            } else {
                (new.low, new.high, new.floor) =
                    (new.low.min(old.low), new.high.max(old.high), new.floor.max(old.floor));
                new.barred = new.barred.max(old.barred);
                reused = Some(at);
            }
            at = old.above;
        }
        new.above = at;
        let id = reused.unwrap_or_else(|| {
            self.solids.push(new);
            self.solids.len() as u32 - 1
        });
        self.solids[id as usize] = new;
        *self.solids.get_mut(below as usize).map_or(&mut self.lowest[column], |solid| &mut solid.above) = id;
    }

    fn into_cells(self, climb: f32) -> Vec<Cell> {
        let mut cells: Vec<Cell> = Vec::with_capacity(self.solids.len());
        let mut ceilings = Vec::with_capacity(self.solids.len());
        // The cells of the last column that was visited at each x.
        let mut latest = vec![0..0; self.size.x as usize];
        for (column, &lowest) in self.lowest.iter().enumerate() {
            let (x, z) = (column % latest.len(), column / latest.len());
            let earlier = [(2, if x > 0 { latest[x - 1].clone() } else { 0..0 }), (3, latest[x].clone())];
            let (first, mut at) = (cells.len(), lowest);
            while let Some(solid) = self.solids.get(at as usize) {
                at = solid.above;
                if solid.high - solid.floor > climb || solid.barred > solid.floor - FLUSH {
                    continue;
                }
                let (height, ceiling) = (solid.floor, self.solids.get(at as usize).map_or(f32::INFINITY, |up| up.low));
                let mut links = [NONE; 4];
                for (way, others) in earlier.clone() {
                    let is_passable = |&other: &usize| {
                        (cells[other].height - height).abs() <= climb
                            && ceiling.min(ceilings[other]) - height.max(cells[other].height) >= self.headroom
                            && cells[other].links[way - 2] == NONE
                    };
                    if let Some(other) = others.into_iter().find(is_passable) {
                        links[way] = other as u32;
                        cells[other].links[way - 2] = cells.len() as u32;
                    }
                }
                cells.push(Cell { column: [x as u16, z as u16], height, links, is_clear: true });
                ceilings.push(ceiling);
            }
            latest[x] = first..cells.len();
        }
        cells
    }
}

fn columns_between(low: f32, high: f32, count: i32) -> std::ops::RangeInclusive<i32> {
    (low.floor() as i32).max(0)..=(high.floor() as i32).min(count - 1)
}

/// What is left of a triangle after cuts: the box around it, and its corners.
struct Patch {
    corners: [Vec3; 10],
    count: usize,
    min: Vec3,
    max: Vec3,
}

impl Patch {
    const EMPTY: Self = Self { corners: [Vec3::ZERO; 10], count: 0, min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    fn new(corners: [Vec3; 3]) -> Self {
        let mut patch = Self::EMPTY;
        corners.into_iter().for_each(|corner| patch.push(corner));
        patch
    }

    fn push(&mut self, corner: Vec3) {
        (self.min, self.max) = (self.min.min(corner), self.max.max(corner));
        if self.count < self.corners.len() {
            self.corners[self.count] = corner;
            self.count += 1;
        }
    }

    /// The part from `low` to `low + 1` along an axis.
    fn within(&self, axis: usize, low: f32) -> Self {
        let mut part = Self::EMPTY;
        for (at, &a) in self.corners[..self.count].iter().enumerate() {
            let b = self.corners[(at + 1) % self.count];
            if (low..=low + 1.0).contains(&a[axis]) {
                part.push(a);
            }
            for cut in if a[axis] < b[axis] { [low, low + 1.0] } else { [low + 1.0, low] } {
                if a[axis].min(b[axis]) < cut && cut < a[axis].max(b[axis]) {
                    part.push(a + (b - a) * ((cut - a[axis]) / (b[axis] - a[axis])));
                }
            }
        }
        part
    }
}
