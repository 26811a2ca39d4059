//! Finds the square cells of floor on which a body fits.

use std::collections::VecDeque;

use glam::{IVec2, Vec2, Vec3};
use walla_base::math::{plan, raised};
use walla_scene::{Set, SetRole};

use crate::blocks::{BLOCK, Blocks, Lie};
use crate::layers::Relief;
use crate::patch::Patch;
use crate::{NONE, NavSettings, OPEN};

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
    /// The cells that can be stepped to, in the order of [`STEPS`], or `OPEN`.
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
    /// Which columns may have cells.
    pub blocks: Blocks,
    /// The heights of the open ground, by block, if the set is large enough to have any.
    pub open: Option<Relief>,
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
    blocks: Blocks,
    headroom: f32,
    /// Whether a face that is too steep bars the floor around it, as an obstacle does.
    is_wary: bool,
    /// By slot.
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
        let fine = (settings.radius / 3.0).max(0.02).max(extent.max_element() / MOST_ALONG_A_SIDE);
        let dense = fine.max((extent.x / MOST_COLUMNS).sqrt() * extent.y.sqrt());
        let size_at = |side: f32| (extent / side).round().as_ivec2().max(IVec2::ONE);
        let mut side = fine.max(dense / BLOCK as f32);
        let (blocks, open) = loop {
            if side >= dense {
                side = dense;
                break (Blocks::dense(size_at(side)), None);
            }
            let (wide, size) = (side * BLOCK as f32, (size_at(side) + BLOCK - 1) / BLOCK);
            let coarse = Columns::new(set, settings, (origin, wide, size), Blocks::dense(size), true);
            let (lies, plain) = coarse.lies(settings.step);
            let margin = ((settings.radius / side + 2.0) / BLOCK as f32).ceil() as i32;
            let blocks = Blocks::sparse(size, &lies, margin);
            if blocks.slots() as f32 <= MOST_COLUMNS {
                break (blocks, Some(Relief::new(plain.iter().copied(), f32::INFINITY)));
            }
            // Larger blocks are broken more often, so they help only where little is over.
            side = if blocks.slots() as f32 > 2.0 * MOST_COLUMNS { dense } else { 1.5 * side };
        };
        // Large cells span more than a step of a slope or a stair.
        let climb = settings.step.max(side * steepest(settings) + settings.step * 0.5) + 1e-3;
        let columns = Columns::new(set, settings, (origin, side, size_at(side)), blocks, false);
        let mut cells =
            Self { origin, side, size: columns.size, climb, all: columns.cells(climb), blocks: columns.blocks, open };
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
            for (way, next) in links.into_iter().enumerate().filter(|link| link.1 < OPEN) {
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

/// The greatest rise in a metre.
fn steepest(settings: &NavSettings) -> f32 {
    libm::tanf(settings.slope.clamp(0.0, 1.4))
}

impl Columns {
    fn new(
        set: &Set,
        settings: &NavSettings,
        (origin, side, size): (Vec2, f32, IVec2),
        blocks: Blocks,
        is_wary: bool,
    ) -> Self {
        let (lowest, solids) = (vec![NONE; blocks.slots()], Vec::with_capacity(blocks.slots()));
        let mut columns =
            Self { size, blocks: Blocks::dense(IVec2::ZERO), headroom: settings.height, is_wary, lowest, solids };
        let in_columns = |point: Vec3| raised((plan(point) - origin) / side, point.y);
        let steepest = steepest(settings) * side + 1e-6;
        for (mesh, role) in set.solids() {
            mesh.corners().for_each(|corners| columns.add_triangle(&blocks, corners.map(in_columns), steepest, role));
        }
        Self { blocks, ..columns }
    }

    /// What each column is as a block of finer ones, and the heights of the plain ones. A floor that bends by more than
    /// `ledge` beyond its own slope may have a step in it.
    fn lies(&self, ledge: f32) -> (Vec<Lie>, Vec<(IVec2, f32)>) {
        let stack = |column: IVec2| {
            let lowest = self.blocks.slot(column).and_then(|slot| self.solids.get(self.lowest[slot] as usize));
            std::iter::successors(lowest, |solid| self.solids.get(solid.above as usize))
        };
        let floor = |column: IVec2| {
            let is_bare = |solid: &&Solid| solid.above == NONE && solid.barred <= solid.floor - FLUSH;
            stack(column).next().filter(is_bare).map(|solid| solid.floor).filter(|floor| floor.is_finite())
        };
        let mut plain = Vec::new();
        let lie = |column: IVec2| {
            let is_smooth = |&own: &f32| {
                let has_ledge = |way: IVec2| {
                    let rises = floor(column + way).zip(floor(column - way)).map(|(a, b)| [a - own, own - b]);
                    rises.is_some_and(|[a, b]| (a - b).abs() > ledge + a.abs().min(b.abs()))
                };
                // A floor may end anywhere in a column that has an empty one beside it.
                let is_covered = |way: IVec2| stack(column + way).next().is_some();
                !has_ledge(IVec2::X)
                    && !has_ledge(IVec2::Y)
                    && STEPS.into_iter().all(|way| is_covered(way) && is_covered(way + way.perp()))
            };
            match floor(column).filter(is_smooth) {
                Some(height) => {
                    plain.push((column, height));
                    Lie::Plain
                }
                None if stack(column).any(|solid| solid.floor.is_finite()) => Lie::Broken,
                None => Lie::Void,
            }
        };
        let lies = (0..self.size.y).flat_map(|z| (0..self.size.x).map(move |x| IVec2::new(x, z))).map(lie).collect();
        (lies, plain)
    }

    /// The corners' x and z count columns, and `steepest` is the rise per column.
    fn add_triangle(&mut self, blocks: &Blocks, corners: [Vec3; 3], steepest: f32, role: SetRole) {
        let [a, b, c] = corners;
        let normal = (b - a).as_dvec3().cross((c - a).as_dvec3());
        let gradient = Vec2::new((-normal.x / normal.y) as f32, (-normal.z / normal.y) as f32);
        let is_floor = gradient.length() <= steepest && role == SetRole::Ground;
        let spread = gradient.abs().element_sum() * 0.5;
        let whole = Patch::new(corners);
        let [low, high] = [whole.min, whole.max].map(|corner| plan(corner).floor().as_ivec2());
        if !blocks.any_between(low, high) {
            return;
        }
        for z in low.y.max(0)..=high.y.min(self.size.y - 1) {
            let row = whole.within(2, z as f32);
            let ends =
                [(row.min.x.floor() as i32).clamp(0, self.size.x), (row.max.x.floor() as i32).min(self.size.x - 1)];
            for (x, slot) in blocks.row(z, ends) {
                let (low, high, floor) = if is_floor {
                    let centre = a.y + gradient.dot(Vec2::new(x as f32 + 0.5, z as f32 + 0.5) - plan(a));
                    [centre - spread, centre + spread, centre].map(|y| y.max(row.min.y).min(row.max.y)).into()
                } else {
                    let piece = row.within(0, x as f32);
                    (piece.min.y, piece.max.y, f32::NEG_INFINITY)
                };
                if low <= high {
                    let barred =
                        if role == SetRole::Obstacle || self.is_wary && !is_floor { high } else { f32::NEG_INFINITY };
                    self.add_solid(slot, Solid { low, high, floor, barred, above: NONE });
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

    fn cells(&self, climb: f32) -> Vec<Cell> {
        let mut cells: Vec<Cell> = Vec::with_capacity(self.solids.len());
        let mut ceilings = Vec::with_capacity(self.solids.len());
        // At each x, the last column that was visited, by its z, and its cells.
        let mut latest = vec![(-1, 0..0); self.size.x as usize];
        let rows =
            (0..self.size.y).map(|z| self.blocks.row(z, [0, self.size.x - 1]).map(move |(x, slot)| (x, z, slot)));
        for (x, z, slot) in rows.flatten() {
            let cells_at =
                |x: i32, z: i32| latest.get(x as usize).filter(|it| it.0 == z).map_or(0..0, |it| it.1.clone());
            let earlier = [(2, cells_at(x - 1, z)), (3, cells_at(x, z - 1))];
            let (first, mut at) = (cells.len(), self.lowest[slot]);
            while let Some(solid) = self.solids.get(at as usize) {
                at = solid.above;
                if solid.high - solid.floor > climb || solid.barred > solid.floor - FLUSH {
                    continue;
                }
                let (height, ceiling) = (solid.floor, self.solids.get(at as usize).map_or(f32::INFINITY, |up| up.low));
                let mut links =
                    STEPS.map(|step| if self.blocks.is_open(IVec2::new(x, z) + step) { OPEN } else { NONE });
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
            latest[x as usize] = (z, first..cells.len());
        }
        cells
    }
}
