//! Which vertices of one part another keeps out of sight in every pose, so that their triangles can be left out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::TAU;

use glam::Vec3;
use walla_base::math::{direction_of, raised};
use walla_geom::{Aabb, Triangles};

use super::binding::overlap;
use crate::Skin;

/// A garment further out than this covers nothing. Metres for an adult, as are the next.
const FURTHEST: f32 = 0.2;
/// What shows through by less than this at rest is a flaw of the modelling, and counts as covered.
const GRAZE: f32 = 0.003;
/// Skin stays for this far inside a hem; for this many times the gap more, since one can see in at a slant; and for
/// this much more if it has none of the garment's joints, since the two then slide apart.
const HEM: (f32, f32, f32) = (0.008, 1.8, 0.15);
/// The gap counts up to this.
const WIDEST_GAP: f32 = 0.028;
/// Skin looks for a skirt in this many level directions.
const AROUND: usize = 16;
/// A mesh is looked for this far from itself, and so is a skirt: from one ankle to beyond the other.
const ACROSS: f32 = 0.7;
/// Rays at a mesh's own triangles start this far off it.
const CLEARANCE: f32 = 2e-4;

/// A mesh at rest, without its seams, that can cover and be covered.
pub(super) struct Shell<'a> {
    points: &'a [Vec3],
    triangles: &'a [[u32; 3]],
    weights: &'a Skin,
    pub solid: Triangles,
    /// For each vertex, the first at the same place. Only those have what follows.
    pub firsts: Vec<u32>,
    pub neighbours: Vec<Vec<u32>>,
    pub normals: Vec<Vec3>,
    /// How far its normal leads before it meets the mesh itself.
    clear: Vec<f32>,
    size: f32,
}

/// How a mesh lies under another.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    /// Whether it is always there, as a body's skin is.
    pub is_skin: bool,
    /// How far out through the other it may stand at rest, and still count as under it.
    pub sunk: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    /// It faces its own mesh, as the inside of a mouth or the side of a toe does.
    Walled,
    /// With how far inside the hem it has to be to be hidden.
    Under(f32),
}

impl<'a> Shell<'a> {
    /// `size` is that of its body over an adult's.
    pub fn new(points: &'a [Vec3], (triangles, weights): (&'a [[u32; 3]], &'a Skin), size: f32) -> Self {
        let place = |vertex: &u32| (points[*vertex as usize] * (1e5 / size)).round().as_ivec3().to_array();
        let mut order: Vec<u32> = (0..points.len() as u32).collect();
        order.sort_by_cached_key(place);
        let mut firsts = vec![0; order.len()];
        for run in order.chunk_by(|a, b| place(a) == place(b)) {
            run.iter().for_each(|&vertex| firsts[vertex as usize] = run[0]);
        }
        let (mut neighbours, mut normals) = (vec![Vec::new(); points.len()], vec![Vec3::ZERO; points.len()]);
        let corners: Vec<_> = triangles.iter().map(|ids| ids.map(|id| points[id as usize])).collect();
        for (ids, [a, b, c]) in triangles.iter().map(|ids| ids.map(|id| firsts[id as usize])).zip(&corners) {
            for (own, others) in [0, 1, 2].map(|at| (ids[at] as usize, [ids[(at + 1) % 3], ids[(at + 2) % 3]])) {
                normals[own] += (b - a).cross(c - a).normalize_or_zero();
                for other in others {
                    if !neighbours[own].contains(&other) {
                        neighbours[own].push(other);
                    }
                }
            }
        }
        normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        let solid = Triangles::new(corners);
        let clear = |(&point, &normal): (&Vec3, &Vec3)| {
            let hit =
                (normal != Vec3::ZERO).then(|| solid.cast(point + normal * CLEARANCE * size, normal, ACROSS * size));
            hit.flatten().map_or(f32::INFINITY, |hit| hit.1)
        };
        let clear = points.iter().zip(&normals).map(clear).collect();
        Self { points, triangles, weights, solid, firsts, neighbours, normals, clear, size }
    }

    /// Values at its vertices, each averaged with its neighbours' so many times.
    pub fn smoothed<T: Copy + std::iter::Sum + std::ops::Div<f32, Output = T>>(
        &self,
        values: Vec<T>,
        times: usize,
    ) -> Vec<T> {
        (0..times).fold(values, |values, _| {
            let mean = |(own, around): (&T, &Vec<u32>)| {
                around.iter().map(|&next| values[next as usize]).chain([*own]).sum::<T>() / (around.len() + 1) as f32
            };
            values.iter().zip(&self.neighbours).map(mean).collect()
        })
    }

    /// The state of a vertex under a triangle of another shell that is so far off.
    fn beneath(&self, vertex: usize, outer: &Self, (triangle, gap): (usize, f32)) -> State {
        let corners = outer.triangles[triangle].map(|at| overlap((self.weights, vertex), (outer.weights, at as usize)));
        let apart = 1.0 - corners.into_iter().fold(0.0, f32::max);
        State::Under((HEM.0 + HEM.2 * apart) * self.size + HEM.1 * gap.clamp(0.0, WIDEST_GAP * self.size))
    }

    fn state(&self, vertex: usize, outer: &Self, near: Aabb, layer: Layer) -> State {
        let (point, normal, far) = (self.points[vertex], self.normals[vertex], FURTHEST * self.size);
        if !near.contains(point) || normal == Vec3::ZERO {
            return State::Open;
        }
        let back = GRAZE * self.size + layer.sunk;
        if let Some((triangle, distance)) =
            outer.solid.cast(point - normal * back, normal, back + self.clear[vertex].min(far))
        {
            return self.beneath(vertex, outer, (triangle, distance - back));
        }
        // The inside of a leg faces the other leg, or the ground. It is under a skirt that is all the way round it.
        let nearer = |best: (usize, f32), ray: usize| {
            let way = raised(direction_of(TAU * ray as f32 / AROUND as f32), 0.0);
            outer.solid.cast(point, way, ACROSS * self.size).map(|hit| if hit.1 < best.1 { hit } else { best })
        };
        match layer.is_skin.then(|| (0..AROUND).try_fold((0, f32::MAX), nearer)).flatten() {
            Some(hit) => self.beneath(vertex, outer, hit),
            None if self.clear[vertex].is_finite() => State::Walled,
            None => State::Open,
        }
    }

    /// What another shell does to each of its vertices, unless it is nowhere over it.
    pub fn under(&self, outer: &Self, layer: Layer) -> Option<Vec<Shade>> {
        let near = outer.solid.bounds().grown(0.25 * FURTHEST * self.size);
        let own: Vec<usize> = (0..self.points.len()).filter(|&at| self.firsts[at] as usize == at).collect();
        let mut states = vec![State::Open; self.points.len()];
        own.iter().for_each(|&at| states[at] = self.state(at, outer, near, layer));
        states.iter().find(|state| matches!(state, State::Under(_)))?;
        // What is walled in is as open as anything that it leads to, and else as covered.
        for spreads in [(|state| state == State::Open) as fn(State) -> bool, |state| matches!(state, State::Under(_))] {
            let mut front: Vec<_> = own.iter().copied().filter(|&at| spreads(states[at])).collect();
            while let Some(at) = front.pop() {
                for next in self.neighbours[at].iter().map(|&next| next as usize) {
                    if states[next] == State::Walled {
                        states[next] = states[at];
                        front.push(next);
                    }
                }
            }
        }
        let depths = self.depths(&own, &states);
        let shade = |&first: &u32| match states[first as usize] {
            State::Under(hem) if depths[first as usize] > hem => Shade::Hidden,
            State::Under(_) => Shade::Under,
            State::Open | State::Walled => Shade::Open,
        };
        Some(self.firsts.iter().map(shade).collect())
    }

    /// How far along the edges each covered vertex is from a hem, which is taken to lie just beside it if any
    /// neighbour is open. A triangle goes only if all its corners do, so those that cross a hem always stay.
    fn depths(&self, own: &[usize], states: &[State]) -> Vec<f32> {
        let (mut depths, mut heap) = (vec![f32::INFINITY; states.len()], BinaryHeap::new());
        let is_under = |at: usize| matches!(states[at], State::Under(_));
        for &at in own.iter().filter(|&&at| is_under(at)) {
            let open = self.neighbours[at].iter().filter(|&&next| !is_under(next as usize));
            let edge = open.map(|&next| self.points[at].distance(self.points[next as usize])).reduce(f32::min);
            heap.extend(edge.map(|edge| Reverse(((0.5 * edge).to_bits(), at))));
        }
        while let Some(Reverse((bits, at))) = heap.pop() {
            if depths[at].is_infinite() {
                depths[at] = f32::from_bits(bits);
                let onward = self.neighbours[at].iter().map(|&next| next as usize);
                for next in onward.filter(|&next| is_under(next) && depths[next].is_infinite()) {
                    heap.push(Reverse(((depths[at] + self.points[at].distance(self.points[next])).to_bits(), next)));
                }
            }
        }
        depths
    }
}

/// What a garment does to a vertex of another part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shade {
    Open,
    /// It lies over it, but it might be seen.
    Under,
    Hidden,
}
