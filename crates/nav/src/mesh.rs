//! The navigation mesh: convex polygons, and how they join.

use std::collections::HashMap;
use std::ops::Range;

use glam::{IVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::math::raised;
use walla_base::{Diagnostic, Result};
use walla_scene::Set;

use crate::blocks::BLOCK;
use crate::cells::Cells;
use crate::layers::{Layers, Relief};
use crate::nearby::Nearby;
use crate::outline::Sheet;
use crate::zones::Zoning;
use crate::{NONE, NavSettings};

/// One of a mesh's polygons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PolyId(pub u32);

/// A part of a mesh that cannot be left on foot. Island 0 is the largest, and the rest follow by area. A roof is one,
/// and so is the floor inside a closed building.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct IslandId(pub u32);

/// A place on a mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    /// The polygon that holds it.
    pub poly: PolyId,
    /// Its height is the floor's, smoothed over a cell.
    pub position: Vec3,
}

/// An edge of the mesh. The floor is on the side of `(b - a).perp()`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wall {
    /// Its start, as (x, z).
    pub a: Vec2,
    /// Its end.
    pub b: Vec2,
}

impl Wall {
    /// Its point nearest to another.
    #[inline]
    pub fn nearest(&self, point: Vec2) -> Vec2 {
        let along = self.b - self.a;
        self.a + along * ((point - self.a).dot(along) / along.length_squared().max(1e-12)).clamp(0.0, 1.0)
    }
}

/// Where the centre of a body can go. Its walls already stand the body's radius off the set's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NavMesh {
    pub(crate) origin: Vec2,
    pub(crate) cell_side: f32,
    /// Metres by which rounding may move a point.
    pub(crate) rounding: f32,
    /// Metres kept inside a wall.
    pub(crate) skin: f32,
    pub(crate) polys: Vec<Poly>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) vertices: Vec<Vertex>,
    pub(crate) nearby: Nearby,
    /// For each layer: its heights, and how many of their steps there are in a column.
    reliefs: Vec<(Relief, f32)>,
    #[serde(skip)]
    pub(crate) zoning: Zoning,
    island_areas: Vec<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Poly {
    /// They go round to the left.
    pub edges: Range<u32>,
    pub centre: Vec2,
    pub island: IslandId,
    layer: u32,
}

/// A polygon's side.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edge {
    pub line: Wall,
    pub inward: Vec2,
    pub poly: u32,
    /// The same edge in the polygon beyond; a wall has none.
    pub twin: u32,
    /// That polygon.
    pub beyond: u32,
    /// The vertices at its ends.
    pub ends: [u32; 2],
}

impl Edge {
    /// How far a point is on the polygon's side.
    #[inline]
    pub fn depth(&self, point: Vec2) -> f32 {
        (point - self.line.a).dot(self.inward)
    }
}

/// Where a fan of polygons meets. Floors that only touch there have a vertex each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vertex {
    /// In columns. Whole numbers make every test of sides exact.
    pub at: IVec2,
    /// Where walls jut into the floor here: the wall that leaves, and the wall that arrives.
    pub corner: Option<[u32; 2]>,
}

impl NavMesh {
    /// Finds the floors of a set, whichever way its faces wind. The caller adds the place to an error.
    pub fn build(set: &Set, settings: &NavSettings) -> Result<Self> {
        let no_floor = || {
            Diagnostic::error("the set has no floor with room to stand on").hint("check its units and which way is up")
        };
        let mut cells = Cells::new(set, settings).ok_or_else(no_floor)?;
        let layers = Layers::new(&cells);
        let mut traced = vec![0; cells.all.len()];
        let mut sheets: Vec<_> =
            (0..layers.members.len()).map(|at| Sheet::new(&cells, &layers, at, &mut traced)).collect();
        let relief = |members: &Vec<u32>| {
            let members = members.iter().map(|&id| &cells.all[id as usize]);
            (Relief::new(members.map(|cell| (cell.column(), cell.height)), cells.climb), 1.0)
        };
        let mut reliefs: Vec<_> = layers.members.iter().map(relief).collect();
        if let Some(open) = cells.open.take() {
            sheets.push(Sheet::open(&cells.blocks, &sheets));
            reliefs.push((open, 1.0 / BLOCK as f32));
        }
        let far = cells.origin.abs().max((cells.origin + cells.size.as_vec2() * cells.side).abs()).max_element();
        let mut mesh = Self {
            origin: cells.origin,
            cell_side: cells.side,
            rounding: far * 2e-7,
            skin: 1e-3 + far * 3e-7,
            polys: Vec::new(),
            edges: Vec::new(),
            vertices: Vec::new(),
            nearby: Nearby::default(),
            reliefs,
            zoning: Zoning::default(),
            island_areas: Vec::new(),
        };
        let starts = mesh.join(&sheets);
        if mesh.polys.is_empty() {
            return Err(no_floor().into());
        }
        mesh.find_vertices(&starts);
        mesh.find_islands();
        mesh.nearby = Nearby::new(&mesh);
        Ok(mesh)
    }

    /// The side in metres of the cells that it was traced from.
    pub fn cell_size(&self) -> f32 {
        self.cell_side
    }

    /// The island that a spot is on.
    pub fn island(&self, spot: Spot) -> IslandId {
        self.polys[spot.poly.0 as usize].island
    }

    /// Every island, largest first.
    pub fn islands(&self) -> impl Iterator<Item = IslandId> + use<> {
        (0..self.island_areas.len() as u32).map(IslandId)
    }

    /// Square metres in plan.
    pub fn island_area(&self, island: IslandId) -> f32 {
        self.island_areas[island.0 as usize]
    }

    /// Every polygon's island and corners, for drawing.
    pub fn polygons(&self) -> impl Iterator<Item = (IslandId, Vec<Vec3>)> {
        (0..self.polys.len() as u32).map(|poly| {
            let corners = self.edges_of(poly).iter().map(|edge| self.spot(poly, edge.line.a).position);
            (self.polys[poly as usize].island, corners.collect())
        })
    }

    #[inline]
    pub(crate) fn edges_of(&self, poly: u32) -> &[Edge] {
        let edges = &self.polys[poly as usize].edges;
        &self.edges[edges.start as usize..edges.end as usize]
    }

    /// The edge before one in its polygon.
    pub(crate) fn edge_before(&self, edge: u32) -> u32 {
        let edges = &self.polys[self.edges[edge as usize].poly as usize].edges;
        if edge == edges.start { edges.end - 1 } else { edge - 1 }
    }

    /// The edges that start where one does, turning left from it until a wall or a full turn.
    pub(crate) fn fan(&self, first: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(first), move |&edge| {
            Some(self.edges[self.edge_before(edge) as usize].twin).filter(|&next| next != NONE && next != first)
        })
    }

    #[inline]
    pub(crate) fn spot(&self, poly: u32, point: Vec2) -> Spot {
        let (relief, steps) = &self.reliefs[self.polys[poly as usize].layer as usize];
        Spot { poly: PolyId(poly), position: raised(point, relief.at((point - self.origin) / self.cell_side * *steps)) }
    }

    /// Adds the polygons, and gives the start of each edge in columns.
    fn join(&mut self, sheets: &[Sheet]) -> Vec<IVec2> {
        let (mut ends, mut edge_at) = (Vec::new(), HashMap::new());
        for (layer, sheet) in (0..).zip(sheets) {
            for corners in &sheet.polygons {
                let (poly, first) = (self.polys.len() as u32, self.edges.len() as u32);
                let mut sum = Vec2::ZERO;
                for (at, &from) in corners.iter().enumerate() {
                    let to = corners[(at + 1) % corners.len()];
                    let [a, b] = [from, to].map(|end| self.origin + end.as_vec2() * self.cell_side);
                    let inward = (to - from).as_vec2().perp().normalize();
                    edge_at.insert((layer, [from, to]), self.edges.len() as u32);
                    ends.push((layer, [from, to]));
                    self.edges.push(Edge {
                        line: Wall { a, b },
                        inward,
                        poly,
                        twin: NONE,
                        beyond: NONE,
                        ends: [NONE; 2],
                    });
                    sum += from.as_vec2();
                }
                let centre = self.origin + sum / corners.len() as f32 * self.cell_side;
                self.polys.push(Poly { edges: first..self.edges.len() as u32, centre, island: IslandId(NONE), layer });
            }
        }
        let layer_beyond = |layer: u32, ends: [IVec2; 2]| *sheets[layer as usize].seams.get(&ends).unwrap_or(&layer);
        for (id, &(layer, [from, to])) in ends.iter().enumerate() {
            let other = layer_beyond(layer, [from, to]);
            if let Some(&twin) = edge_at.get(&(other, [to, from])).filter(|_| layer_beyond(other, [to, from]) == layer)
            {
                (self.edges[id].twin, self.edges[id].beyond) = (twin, self.edges[twin as usize].poly);
            }
        }
        ends.into_iter().map(|(_, [from, _])| from).collect()
    }

    fn find_vertices(&mut self, starts: &[IVec2]) {
        // Walls go first, since a fan is walked from its wall.
        let (walls, rest): (Vec<u32>, _) =
            (0..starts.len() as u32).partition(|&id| self.edges[id as usize].twin == NONE);
        for first in walls.iter().chain(&rest).copied() {
            if self.edges[first as usize].ends[0] != NONE {
                continue;
            }
            let mut arriving = NONE;
            for edge in self.fan(first).collect::<Vec<_>>() {
                arriving = self.edge_before(edge);
                self.edges[edge as usize].ends[0] = self.vertices.len() as u32;
                self.edges[arriving as usize].ends[1] = self.vertices.len() as u32;
            }
            let (at, edges) = (starts[first as usize], &self.polys[self.edges[first as usize].poly as usize].edges);
            let after = starts[if first + 1 == edges.end { edges.start } else { first + 1 } as usize];
            let juts = (at - starts[arriving as usize]).as_dvec2().perp_dot((after - at).as_dvec2()) < 0.0;
            let is_corner = juts && self.edges[first as usize].twin == NONE;
            self.vertices.push(Vertex { at, corner: is_corner.then_some([first, arriving]) });
        }
    }

    fn find_islands(&mut self) {
        let mut found = Vec::new();
        let mut seen = vec![false; self.polys.len()];
        for seed in 0..self.polys.len() {
            if std::mem::replace(&mut seen[seed], true) {
                continue;
            }
            let (mut polys, mut next, mut area) = (vec![seed as u32], 0, 0.0);
            while let Some(&poly) = polys.get(next) {
                for edge in self.edges_of(poly) {
                    area += edge.depth(self.polys[poly as usize].centre) * edge.line.a.distance(edge.line.b) * 0.5;
                    if edge.beyond != NONE && !std::mem::replace(&mut seen[edge.beyond as usize], true) {
                        polys.push(edge.beyond);
                    }
                }
                next += 1;
            }
            found.push((area, polys));
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (island, (area, polys)) in (0..).zip(found) {
            polys.into_iter().for_each(|poly| self.polys[poly as usize].island = IslandId(island));
            self.island_areas.push(area);
        }
    }
}
