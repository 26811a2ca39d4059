//! The shortest ways to one goal from everywhere, by Dijkstra's method over cones of sight.
//!
//! A shortest way is straight between corners. So the goal shines a cone through each polygon that it sees, and each
//! corner, once reached, shines into the shadow behind it. Work is in columns, where vertices are whole numbers and
//! cross products are exact.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec2;

use crate::{NONE, NavMesh};

/// The directions from `right` round to `left`: at most half a turn.
#[derive(Clone, Copy)]
pub struct Cone {
    pub right: DVec2,
    pub left: DVec2,
}

impl Cone {
    /// Holds every direction.
    const ALL: Self = Self { right: DVec2::ZERO, left: DVec2::ZERO };

    fn holds(self, direction: DVec2) -> bool {
        self.right.perp_dot(direction) >= 0.0 && direction.perp_dot(self.left) >= 0.0
    }

    /// What two cones share, if it has any width. One must be under half a turn.
    fn shared(self, other: Self) -> Option<Self> {
        let inner = |own: DVec2, others: DVec2| {
            if self.holds(others) { Some(others) } else { other.holds(own).then_some(own) }
        };
        let (right, left) = (inner(self.right, other.right)?, inner(self.left, other.left)?);
        (right.perp_dot(left) > 0.0).then_some(Self { right, left })
    }
}

/// The goal, or a corner on the way to it.
#[derive(Clone, Copy)]
pub struct Source {
    pub at: DVec2,
    /// The goal is at no vertex.
    pub vertex: u32,
    /// The length of the way on from here.
    pub distance: f64,
    /// The source that the way goes to next.
    pub next: u32,
}

/// The part of a polygon that sees a source.
#[derive(Clone, Copy)]
pub struct Beam {
    pub poly: u32,
    pub source: u32,
    pub cone: Cone,
    /// No way through it is shorter.
    pub least: f64,
}

#[derive(Clone, Copy)]
enum Event {
    /// A cone comes to a polygon through one of its edges.
    Enters {
        edge: u32,
        source: u32,
        cone: Cone,
    },
    Reaches {
        vertex: u32,
        source: u32,
    },
}

pub struct Sight<'a> {
    mesh: &'a NavMesh,
    pub sources: Vec<Source>,
    pub beams: Vec<Beam>,
    /// The shortest way yet found from each vertex.
    distances: Vec<f64>,
    events: Vec<Event>,
    /// Distances are never negative, so their bits sort as they do.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
}

impl<'a> Sight<'a> {
    /// The goal is in columns, in or beside the polygon.
    pub fn new(mesh: &'a NavMesh, poly: u32, goal: DVec2) -> Self {
        let distances = vec![f64::INFINITY; mesh.vertices.len()];
        let mut sight = Self {
            mesh,
            sources: Vec::new(),
            beams: Vec::new(),
            distances,
            events: Vec::new(),
            queue: BinaryHeap::new(),
        };
        sight.sources.push(Source { at: sight.strictly_inside(poly, goal), vertex: NONE, distance: 0.0, next: 0 });
        sight.shine(Beam { poly, source: 0, cone: Cone::ALL, least: 0.0 });
        while let Some(Reverse((bits, event))) = sight.queue.pop() {
            let least = f64::from_bits(bits);
            match sight.events[event as usize] {
                Event::Enters { edge, source, cone } if !sight.is_beaten(edge, source, cone) => {
                    sight.shine(Beam { poly: mesh.edges[edge as usize].poly, source, cone, least });
                }
                Event::Reaches { vertex, source } if least <= sight.distances[vertex as usize] => {
                    sight.turn(vertex, source);
                }
                _ => {}
            }
        }
        sight
    }

    fn point(&self, vertex: u32) -> DVec2 {
        self.mesh.vertices[vertex as usize].at.as_dvec2()
    }

    /// A point near the goal, with few enough bits to keep products exact.
    fn strictly_inside(&self, poly: u32, goal: DVec2) -> DVec2 {
        let edges = self.mesh.edges_of(poly);
        let centre = edges.iter().map(|edge| self.point(edge.ends[0])).sum::<DVec2>() / edges.len() as f64;
        let is_inside = |point: &DVec2| {
            edges
                .iter()
                .all(|edge| (self.point(edge.ends[0]) - *point).perp_dot(self.point(edge.ends[1]) - *point) > 0.0)
        };
        let toward_centre = |power: u32| goal + (centre - goal) * f64::from((1 << power) - 1) / 65_535.0;
        (0..=16).map(|power| (toward_centre(power) * 1024.0).round() / 1024.0).find(is_inside).unwrap_or(centre)
    }

    fn push(&mut self, least: f64, event: Event) {
        self.queue.push(Reverse((least.to_bits(), self.events.len() as u32)));
        self.events.push(event);
    }

    /// Records a beam, and sends it on to the polygon's vertices and through its far edges.
    fn shine(&mut self, beam: Beam) {
        self.beams.push(beam);
        let (source, Source { at, distance, .. }) = (beam.source, self.sources[beam.source as usize]);
        for edge in self.mesh.edges_of(beam.poly) {
            let (vertex, [right, left]) = (edge.ends[0], edge.ends.map(|end| self.point(end) - at));
            let through = distance + right.length();
            if beam.cone.holds(right) && right != DVec2::ZERO && through < self.distances[vertex as usize] {
                self.distances[vertex as usize] = through;
                self.push(through, Event::Reaches { vertex, source });
            }
            if edge.twin == NONE || right.perp_dot(left) <= 0.0 {
                continue;
            }
            if let Some(cone) = beam.cone.shared(Cone { right, left }) {
                let [from, to] = [cone.right, cone.left].map(|ray| meeting(ray, right, left));
                let share = (-from.dot(to - from) / from.distance_squared(to).max(1e-18)).clamp(0.0, 1.0);
                let least = distance + (from + (to - from) * share).length();
                self.push(least, Event::Enters { edge: edge.twin, source, cone });
            }
        }
    }

    /// Whether all that a cone sees of an edge has a shorter way by one of the edge's ends (Xin and Wang's filter).
    fn is_beaten(&self, edge: u32, source: u32, cone: Cone) -> bool {
        let Source { at, distance, .. } = self.sources[source as usize];
        let ends = self.mesh.edges[edge as usize].ends;
        let [left, right] = ends.map(|end| self.point(end) - at);
        [(ends[0], left, cone.right), (ends[1], right, cone.left)].into_iter().any(|(vertex, end, far_ray)| {
            let far = meeting(far_ray, right, left);
            self.distances[vertex as usize] + end.distance(far) < distance + far.length() - 1e-6
        })
    }

    /// Makes a vertex a source, if it is a corner that casts a shadow.
    fn turn(&mut self, vertex: u32, next: u32) {
        let mesh = self.mesh;
        let Some([leaving, arriving]) = mesh.vertices[vertex as usize].corner else { return };
        let at = self.point(vertex);
        let along = |edge: u32| mesh.vertices[mesh.edges[edge as usize].ends[1] as usize].at.as_dvec2() - at;
        let back = |edge: u32| mesh.vertices[mesh.edges[edge as usize].ends[0] as usize].at.as_dvec2() - at;
        let onward = at - self.sources[next as usize].at;
        let shadow = if onward.perp_dot(back(arriving)) > 0.0 && onward.perp_dot(along(leaving)) >= 0.0 {
            Cone { right: onward, left: back(arriving) }
        } else if onward.perp_dot(along(leaving)) < 0.0 && onward.perp_dot(back(arriving)) <= 0.0 {
            Cone { right: along(leaving), left: onward }
        } else {
            return;
        };
        let (source, least) = (self.sources.len() as u32, self.distances[vertex as usize]);
        self.sources.push(Source { at, vertex, distance: least, next });
        for edge in mesh.fan(leaving) {
            if let Some(cone) = shadow.shared(Cone { right: along(edge), left: back(mesh.edge_before(edge)) }) {
                self.shine(Beam { poly: mesh.edges[edge as usize].poly, source, cone, least });
            }
        }
    }
}

/// Where a ray from the origin meets the line through two points.
fn meeting(ray: DVec2, a: DVec2, b: DVec2) -> DVec2 {
    ray * (a.perp_dot(b - a) / ray.perp_dot(b - a))
}
