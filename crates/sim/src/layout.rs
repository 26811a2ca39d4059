//! The ways that a group can be laid out, and the marks of those that are exact.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, heading_of, plan, raised};
use walla_base::{Place, Random};
use walla_geom::{Aabb, Path, Shape};

/// An exact place for one agent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    /// It stands on the floor that is nearest to this in height.
    pub position: Vec3,
    /// The way that it faces, if the mark says.
    pub heading: Option<f32>,
    /// How high the seat over it is, or 0.
    pub seat: f32,
}

/// A grey image that lies on the ground, with its top toward -Z.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// Row by row, from 0 to 1.
    pub values: Arc<Vec<f32>>,
    /// How many are in a row.
    pub width: usize,
    /// What it covers.
    pub over: Aabb,
}

impl Map {
    /// The pixel at a point. Beyond its edges, the nearest.
    pub fn at(&self, point: Vec2) -> f32 {
        let share = (point - plan(self.over.min)) / plan(self.over.size()).max(Vec2::splat(1e-6));
        let along = |share: f32, count: usize| ((share * count as f32) as usize).min(count - 1);
        self.values[along(share.y, self.values.len() / self.width) * self.width + along(share.x, self.width)]
    }
}

/// Objects of the set that are sat on.
#[derive(Clone, Debug, PartialEq)]
pub struct Seats {
    /// A pattern for their names.
    pub objects: String,
    /// Where it was written.
    pub place: Place,
    /// Only the seats in here count.
    pub within: Option<Shape>,
    /// Under the middle of each seat, on the floor before it.
    pub found: Vec<Mark>,
}

/// The outline of a formation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    /// Rows behind one another.
    Block,
    /// One at the front, and one more in each row.
    Wedge,
    /// Rings that face outward.
    Ring,
}

/// A formation's figure and measures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ranks {
    /// Its outline.
    pub figure: Figure,
    /// How many are in a full row, or as makes it twice as wide as deep.
    pub columns: Option<u32>,
    /// From one row to the next, or what their bodies need.
    pub row_spacing: Option<f32>,
}

/// A place in a formation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    /// From the middle of the front row: to the left, and ahead.
    pub offset: Vec2,
    pub turned: f32,
    pub row: u32,
    pub column: u32,
}

impl Ranks {
    /// `gaps` are those across a row and between rows.
    pub(crate) fn slots(&self, count: u32, gaps: Vec2) -> Vec<Slot> {
        let depth = self.row_spacing.unwrap_or(gaps.y);
        let square = libm::sqrtf(2.0 * count as f32 * depth / gaps.x.max(0.01)).ceil() as u32;
        let (mut slots, mut row) = (Vec::new(), 0);
        while (slots.len() as u32) < count {
            let left = count - slots.len() as u32;
            let radius = self.columns.unwrap_or(count) as f32 * gaps.x / TAU + row as f32 * depth;
            let width = match self.figure {
                Figure::Block => self.columns.unwrap_or(square),
                Figure::Wedge => self.columns.map_or(row + 1, |most| most.min(row + 1)),
                Figure::Ring => (radius * TAU / gaps.x.max(0.01) + 0.01) as u32,
            };
            let width = width.clamp(1, left);
            slots.extend((0..width).map(|column| {
                let turned = if self.figure == Figure::Ring { TAU * column as f32 / width as f32 } else { 0.0 };
                let in_row = Vec2::new((0.5 * (width - 1) as f32 - column as f32) * gaps.x, -(row as f32) * depth);
                let offset = if self.figure == Figure::Ring { direction_of(turned) * radius } else { in_row };
                Slot { offset, turned, row, column }
            }));
            row += 1;
        }
        slots
    }
}

/// Rows that run along a curve, one behind another.
#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    /// The front row.
    pub front: Path,
    /// How many.
    pub count: u32,
    /// From one to the next in a row, from one row to the next, and how much higher that is.
    pub gaps: Vec3,
}

impl Rows {
    /// Each mark with its row and its place in that. They face the side that `facing` is on, or else the curve's left.
    pub fn marks(&self, facing: Option<Vec3>, most: usize) -> Vec<(Mark, [u32; 2])> {
        let (front, middle) = (&self.front, 0.5 * self.front.length());
        let left = |along: f32| -plan(front.direction(along)).normalize_or_zero().perp();
        let side = facing.map_or(1.0, |point| plan(point - front.at(middle)).dot(left(middle)).signum());
        let steps = (front.length() / 0.05).clamp(8.0, 20_000.0) as u32;
        let mut marks = Vec::new();
        for row in 0..self.count {
            let on_row = |step: u32| {
                let along = front.length() * step as f32 / steps as f32;
                let ahead = left(along) * side;
                (front.at(along) + raised(-ahead * self.gaps.y, self.gaps.z) * row as f32, ahead)
            };
            let length: f32 = (0..steps).map(|step| on_row(step).0.distance(on_row(step + 1).0)).sum();
            let seats = (length / self.gaps.x + 0.01) as u32 + u32::from(!front.is_closed());
            let pitch = if front.is_closed() { length / seats as f32 } else { self.gaps.x };
            let (mut next, mut column) = (0.5 * (length - (seats.max(1) - 1) as f32 * pitch).max(0.0), 0);
            for step in 0..steps {
                let ((from, ahead), (to, _)) = (on_row(step), on_row(step + 1));
                while column < seats && marks.len() <= most && (next <= from.distance(to) || step + 1 == steps) {
                    let position = from + (to - from).normalize_or_zero() * next;
                    marks.push((Mark { position, heading: Some(heading_of(ahead)), seat: 0.0 }, [row, column]));
                    (next, column) = (next + pitch, column + 1);
                }
                next -= from.distance(to);
            }
        }
        marks
    }
}

/// Where a group starts.
#[derive(Clone, Debug, PartialEq)]
pub enum Layout {
    /// Anywhere in a shape.
    Scatter {
        /// The shape.
        shape: Shape,
        /// How likely each part of it is.
        density: Option<Map>,
        /// The lowest and the highest floor that they may stand on.
        heights: [f32; 2],
    },
    /// On marks. Where there are more of those than agents, some are left empty at random.
    Marks {
        /// The marks.
        marks: Vec<Mark>,
        /// How far each agent may be from its own.
        jitter: f32,
    },
    /// In formation.
    Formation {
        /// The middle of its front row, or of its ring.
        at: Vec3,
        /// Its figure.
        ranks: Ranks,
        /// How far each agent may be from its place in that.
        jitter: f32,
    },
    /// On seats of the set.
    Seats(Seats),
    /// Nowhere on the ground: its agents are not steered.
    Aloft,
}

impl Layout {
    /// The box around it, as far as that is known.
    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Scatter { shape, .. } => shape.bounds(),
            Self::Marks { marks, .. } | Self::Seats(Seats { found: marks, .. }) => {
                Aabb::around(marks.iter().map(|mark| mark.position))
            }
            Self::Formation { at, .. } => Aabb::around([*at]).grown(10.0),
            Self::Aloft => Aabb::EMPTY,
        }
    }
}

/// Which `count` of `total` marks are taken, in order. One more agent takes one more mark, and no mark is given up.
pub(crate) fn taken_marks(total: usize, count: usize, random: Random) -> Vec<usize> {
    let mut order: Vec<usize> = (0..total).collect();
    if count < total {
        order.sort_by_cached_key(|&mark| random.with(mark as u64).bits());
        order.truncate(count);
    }
    order
}
