//! Parts the cells into layers, each in one piece and nowhere over itself, so that the rest of the work is flat.

use std::collections::{BinaryHeap, VecDeque};

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use crate::cells::{Cell, Cells, STEPS};
use crate::{NONE, OPEN};

/// Columns by which heights are carried beyond a layer's cells, since its outline strays from them.
const MARGIN: i32 = 3;
/// On a large set, a layer stays within a tile of this many columns a side, so that its heights take little room.
const TILE: i32 = 256;

pub struct Layers {
    /// Each cell's layer.
    pub of_cell: Vec<u32>,
    /// Each layer's cells.
    pub members: Vec<Vec<u32>>,
}

impl Layers {
    /// Layers grow by whole rows, longest first, which makes the seams between them few and straight.
    pub fn new(cells: &Cells) -> Self {
        let mut rows: Vec<Vec<u32>> = Vec::new();
        let mut row_of = vec![NONE; cells.all.len()];
        let link = |cell: &Cell, way: usize| {
            let stays = cells.open.is_none() || cell.column() / TILE == (cell.column() + STEPS[way]) / TILE;
            Some(cell.links[way]).filter(|&next| next < OPEN && stays)
        };
        for (first, _) in cells.all.iter().enumerate().filter(|(_, cell)| cell.is_clear && link(cell, 2).is_none()) {
            let next = |&id: &u32| link(&cells.all[id as usize], 0);
            let row: Vec<u32> = std::iter::successors(Some(first as u32), next).collect();
            row.iter().for_each(|&id| row_of[id as usize] = rows.len() as u32);
            rows.push(row);
        }
        let mut layers = Self { of_cell: vec![NONE; cells.all.len()], members: Vec::new() };
        // The cell that the growing layer has in each column. The last is for columns that have none.
        let mut held = vec![NONE; cells.blocks.slots() + 1];
        let slot = |column: IVec2| cells.blocks.slot(column).unwrap_or(cells.blocks.slots());
        let mut tried_for = vec![NONE; rows.len()];
        for seed in 0..rows.len() {
            if layers.of_cell[rows[seed][0] as usize] != NONE {
                continue;
            }
            let (layer, mut members) = (layers.members.len() as u32, Vec::new());
            let mut queue = BinaryHeap::from([(0, seed)]);
            while let Some((_, row)) = queue.pop() {
                let fits = |&id: &u32| {
                    let cell = &cells.all[id as usize];
                    let agrees = |way: usize| [NONE, cell.links[way]].contains(&held[slot(cell.column() + STEPS[way])]);
                    held[slot(cell.column())] == NONE && (0..4).all(agrees)
                };
                if !rows[row].iter().all(fits) {
                    continue;
                }
                for &id in &rows[row] {
                    let cell = &cells.all[id as usize];
                    (held[slot(cell.column())], layers.of_cell[id as usize]) = (id, layer);
                    for next in [1, 3].into_iter().filter_map(|way| link(cell, way)) {
                        let next_row = row_of[next as usize] as usize;
                        if layers.of_cell[next as usize] == NONE && tried_for[next_row] != layer {
                            tried_for[next_row] = layer;
                            queue.push((rows[next_row].len(), next_row));
                        }
                    }
                }
                members.extend(&rows[row]);
            }
            members.iter().for_each(|&id| held[slot(cells.all[id as usize].column())] = NONE);
            layers.members.push(members);
        }
        layers
    }
}

/// A layer's heights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Relief {
    Level(f32),
    Uneven { first: IVec2, size: IVec2, climb: f32, heights: Vec<f32> },
}

impl Relief {
    /// From some columns and their heights. Floors that are further apart than twice `climb` are not blended.
    pub fn new(members: impl Iterator<Item = (IVec2, f32)> + Clone, climb: f32) -> Self {
        let members = || members.clone();
        let level = members().next().map_or(0.0, |cell| cell.1);
        if members().all(|cell| (cell.1 - level).abs() < 1e-3) {
            return Self::Level(level);
        }
        let first = members().fold(IVec2::MAX, |least, cell| least.min(cell.0)) - MARGIN;
        let size = members().fold(IVec2::MIN, |most, cell| most.max(cell.0)) + MARGIN + 1 - first;
        let slot = |column: IVec2| ((column.y - first.y) * size.x + column.x - first.x) as usize;
        let mut heights = vec![f32::NAN; (size.x * size.y) as usize];
        members().for_each(|cell| heights[slot(cell.0)] = cell.1);
        let is_rim = |column: &IVec2| STEPS.iter().any(|&step| heights[slot(*column + step)].is_nan());
        let mut queue: VecDeque<_> = members().map(|cell| cell.0).filter(is_rim).collect();
        while let Some(column) = queue.pop_front() {
            for next in STEPS.map(|step| column + step) {
                if next.cmpge(first).all() && next.cmplt(first + size).all() && heights[slot(next)].is_nan() {
                    heights[slot(next)] = heights[slot(column)];
                    queue.push_back(next);
                }
            }
        }
        Self::Uneven { first, size, climb, heights }
    }

    /// The height at a point that is counted in columns.
    #[inline]
    pub fn at(&self, point: Vec2) -> f32 {
        let (first, size, climb, heights) = match self {
            Self::Level(height) => return *height,
            Self::Uneven { first, size, climb, heights } => (*first, *size, *climb, heights),
        };
        let point = point - 0.5 - first.as_vec2();
        let column = point.as_ivec2().max(IVec2::ZERO).min(size - 2);
        let share = point - column.as_vec2();
        let around = [0, 1, size.x, size.x + 1].map(|offset| heights[(column.y * size.x + column.x + offset) as usize]);
        // Another floor may lie just beside this one in plan.
        let own = around[usize::from(share.x > 0.5) + 2 * usize::from(share.y > 0.5)];
        let [a, b, c, d] = around.map(|height| if (height - own).abs() > 2.0 * climb { own } else { height });
        let (near, far) = (a + (b - a) * share.x, c + (d - c) * share.x);
        near + (far - near) * share.y
    }
}
