//! A grid over the plan that lists the polygons in each square, and the walls and corners near each of them there.

use std::ops::Range;

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};
use walla_base::math::plan;

use crate::{NONE, NavMesh, Spot, Wall};

/// The greatest radius, in metres, within which walls are known.
pub const WALL_REACH: f32 = 2.5;
/// Metres by which a way clears a corner where there is room.
const CLEARANCE: f32 = 0.4;
/// A stream that rounds a corner spreads over no more than this many metres.
const WIDEST_GAP: f32 = 3.5;
/// The share of a gap that the clearance of a corner on one side of it may take.
const SHARE_OF_GAP: f32 = 0.35;
/// Squares grow so that there are no more than this.
const MOST_SQUARES: f32 = 65_536.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Nearby {
    min: Vec2,
    pub side: f32,
    pub size: IVec2,
    /// Where each square's entries start, and where the last one's end.
    starts: Vec<u32>,
    entries: Vec<Entry>,
    walls: Vec<u32>,
    /// By vertex. Those that are no corner have no clearance.
    pub corners: Vec<Corner>,
}

/// A polygon in a square.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub poly: u32,
    walls: Range<u32>,
}

/// Where walls jut into the floor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Corner {
    pub at: Vec2,
    /// Halves the open angle.
    pub outward: Vec2,
    pub clearance: f32,
    /// The clearance of the outermost lane round it.
    pub widest: f32,
}

impl Nearby {
    pub fn new(mesh: &NavMesh) -> Self {
        let bounds = |edges: &[crate::mesh::Edge]| {
            edges.iter().fold((Vec2::MAX, Vec2::MIN), |(min, max), edge| (min.min(edge.line.a), max.max(edge.line.a)))
        };
        let (min, max) = bounds(&mesh.edges);
        let side = (mesh.cell_side * 8.0).max(((max - min).element_product() / MOST_SQUARES).sqrt()).max(1.5);
        let mut nearby = Self { min, side, size: ((max - min) / side).as_ivec2() + 1, ..Self::default() };
        let half = side * 0.5 + mesh.skin * 4.0;
        let centre = |square: IVec2| min + (square.as_vec2() + 0.5) * side;

        let mut pairs = Vec::new();
        for poly in 0..mesh.polys.len() as u32 {
            let (edges, (low, high)) = (mesh.edges_of(poly), bounds(mesh.edges_of(poly)));
            let (low, high) = (nearby.square_at(low - mesh.skin), nearby.square_at(high + mesh.skin));
            for square in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| IVec2::new(x, z))) {
                if edges.iter().all(|edge| edge.depth(centre(square)) + edge.inward.abs().element_sum() * half >= 0.0) {
                    pairs.push((square.y, square.x, poly));
                }
            }
        }
        pairs.sort_unstable();
        let mut seen = Vec::new();
        for (z, x, poly) in pairs {
            nearby.starts.resize((z * nearby.size.x + x + 1) as usize, nearby.entries.len() as u32);
            let first = nearby.walls.len() as u32;
            let reach = WALL_REACH + half * std::f32::consts::SQRT_2;
            flood(mesh, poly, centre(IVec2::new(x, z)), reach, &mut seen, |wall| nearby.walls.push(wall));
            nearby.entries.push(Entry { poly, walls: first..nearby.walls.len() as u32 });
        }
        nearby.starts.resize((nearby.size.x * nearby.size.y + 1) as usize, nearby.entries.len() as u32);

        let mut corner = |[leaving, arriving]: [u32; 2]| {
            let (leaving, arriving) = (&mesh.edges[leaving as usize], &mesh.edges[arriving as usize]);
            let (at, outward) = (leaving.line.a, (leaving.inward + arriving.inward).normalize_or(leaving.inward));
            let mut gap = WIDEST_GAP;
            flood(mesh, leaving.poly, at, WIDEST_GAP, &mut seen, |wall| {
                let across = mesh.edges[wall as usize].line.nearest(at) - at;
                if across.dot(outward) > mesh.skin.max(0.2 * across.length()) {
                    gap = gap.min(across.length());
                }
            });
            let clearance = CLEARANCE.min(gap * SHARE_OF_GAP);
            Corner { at, outward, clearance, widest: clearance.max(gap - CLEARANCE) }
        };
        nearby.corners =
            mesh.vertices.iter().map(|vertex| vertex.corner.map(&mut corner).unwrap_or_default()).collect();
        nearby
    }

    /// The square that holds a point, or else the nearest.
    #[inline]
    pub fn square_at(&self, point: Vec2) -> IVec2 {
        ((point - self.min) / self.side).as_ivec2().max(IVec2::ZERO).min(self.size - 1)
    }

    #[inline]
    pub fn entries(&self, square: IVec2) -> &[Entry] {
        let at = (square.y * self.size.x + square.x) as usize;
        &self.entries[self.starts[at] as usize..self.starts[at + 1] as usize]
    }

    /// The edges that are walls of a spot's floor and may be within reach of it.
    #[inline]
    pub fn walls(&self, spot: Spot) -> &[u32] {
        let entry = self.entries(self.square_at(plan(spot.position))).iter().find(|entry| entry.poly == spot.poly.0);
        entry.map_or(&[], |entry| &self.walls[entry.walls.start as usize..entry.walls.end as usize])
    }
}

/// Visits the walls that can be come to from a polygon without leaving a circle.
fn flood(mesh: &NavMesh, poly: u32, centre: Vec2, radius: f32, seen: &mut Vec<u32>, mut visit: impl FnMut(u32)) {
    let is_near = |line: &Wall| line.nearest(centre).distance_squared(centre) <= radius * radius;
    seen.clear();
    seen.push(poly);
    let mut next = 0;
    while let Some(&poly) = seen.get(next) {
        for id in mesh.polys[poly as usize].edges.clone().filter(|&id| is_near(&mesh.edges[id as usize].line)) {
            match mesh.edges[id as usize].beyond {
                NONE => visit(id),
                beyond if !seen.contains(&beyond) => seen.push(beyond),
                _ => {}
            }
        }
        next += 1;
    }
}
