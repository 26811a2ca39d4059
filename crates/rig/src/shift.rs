//! A morph as a part keeps it: in half the room, and in an order that lets a coarse level stop early.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::topology::UNUSED;
use crate::{LEVELS, Morph};

/// Vectors as whole multiples of a 32,767th of their largest component.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Packed {
    unit: f32,
    steps: Vec<[i16; 3]>,
}

impl Packed {
    fn new(vectors: &[Vec3], order: &[usize]) -> Self {
        let largest = vectors.iter().fold(1e-9f32, |most, vector| most.max(vector.abs().max_element()));
        let unit = largest / f32::from(i16::MAX);
        let steps = order.iter().filter_map(|&at| Some((vectors.get(at)? / unit).round().as_i16vec3().to_array()));
        Self { unit, steps: steps.collect() }
    }

    #[inline]
    fn times(&self, weight: f32) -> impl Iterator<Item = Vec3> {
        let unit = self.unit * weight;
        self.steps.iter().map(move |steps| Vec3::from(steps.map(f32::from)) * unit)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shift {
    /// Its place among the body's morph names.
    pub id: usize,
    /// Those that last to the coarsest level come first.
    vertices: Vec<u32>,
    /// How many of those each level needs.
    counts: [u32; LEVELS],
    positions: Packed,
    normals: Packed,
}

impl Shift {
    /// `last_levels` has the coarsest level of each vertex.
    pub fn new(id: usize, morph: &Morph, last_levels: &[u8]) -> Self {
        let last = |at: usize| usize::from(last_levels[morph.vertices[at] as usize]);
        let mut order: Vec<usize> = (0..morph.vertices.len()).collect();
        order.sort_by_key(|&at| LEVELS - last(at));
        Self {
            id,
            vertices: order.iter().map(|&at| morph.vertices[at]).collect(),
            counts: std::array::from_fn(|level| order.partition_point(|&at| last(at) >= level) as u32),
            positions: Packed::new(&morph.position_offsets, &order),
            normals: Packed::new(&morph.normal_offsets, &order),
        }
    }

    /// Each source vertex that it moves, and how far.
    pub fn offsets(&self) -> impl Iterator<Item = (usize, Vec3)> {
        self.vertices.iter().map(|&vertex| vertex as usize).zip(self.positions.times(1.0))
    }

    /// As it is at a level, where each source vertex has a `place`.
    pub fn morph(&self, name: &str, level: usize, place: impl Fn(u32) -> u32) -> Morph {
        let mut order: Vec<usize> = (0..self.counts[level] as usize).collect();
        order.retain(|&at| place(self.vertices[at]) != UNUSED);
        order.sort_by_key(|&at| place(self.vertices[at]));
        let sorted = |packed: &Packed| {
            let all: Vec<_> = packed.times(1.0).collect();
            order.iter().filter_map(|&at| all.get(at).copied()).collect()
        };
        Morph {
            name: name.to_owned(),
            vertices: order.iter().map(|&at| place(self.vertices[at])).collect(),
            position_offsets: sorted(&self.positions),
            normal_offsets: sorted(&self.normals),
        }
    }

    /// Whether it moves any vertex of a level.
    pub fn shows_at(&self, level: usize) -> bool {
        self.counts[level] > 0
    }

    /// Adds it to a level's points and normals, which are in kernel order.
    pub fn add(
        &self,
        weight: f32,
        (level, kernel_vertices): (usize, &[u32]),
        points: &mut [Vec3],
        normals: Option<&mut [Vec3]>,
    ) {
        let vertices = &self.vertices[..self.counts[level] as usize];
        for (list, offsets) in [(Some(points), &self.positions), (normals, &self.normals)] {
            let Some(list) = list else { continue };
            for (&vertex, offset) in vertices.iter().zip(offsets.times(weight)) {
                let at = kernel_vertices[vertex as usize];
                if at != UNUSED {
                    list[at as usize] += offset;
                }
            }
        }
    }

    /// Whether it fits a part with so many vertices.
    pub fn is_sound(&self, vertices: usize) -> bool {
        let count = self.vertices.len();
        self.vertices.iter().all(|&vertex| (vertex as usize) < vertices)
            && self.counts.iter().all(|&own| own as usize <= count)
            && self.positions.steps.len() == count
            && [0, count].contains(&self.normals.steps.len())
    }
}
