//! Normal offsets for morphs that come without them. A smile that does not change the shading hardly shows.

use glam::{Quat, Vec3};
use walla_geom::Mesh;

use crate::{Character, Morph, SkinnedMesh};

/// Vertices at one place are one point of the surface if their normals agree to this cosine. Others meet at a crease.
const SMOOTH: f32 = 0.95;
/// A vertex that stays put joins a morph only if its normal turns by more than this. Radians.
const LEAST_TURN: f32 = 0.01;

impl Character {
    /// Gives normal offsets to each morph that has none.
    pub fn add_normal_offsets(&mut self) {
        self.meshes.iter_mut().for_each(SkinnedMesh::add_normal_offsets);
    }
}

impl SkinnedMesh {
    /// Gives normal offsets to each morph that has none. A malformed mesh or morph is left for the checks to report.
    pub fn add_normal_offsets(&mut self) {
        let Self { mesh, morphs, .. } = self;
        let is_inside = |vertices: &[u32]| vertices.iter().all(|&vertex| (vertex as usize) < mesh.positions.len());
        let lacks = |morph: &&mut Morph| {
            morph.normal_offsets.is_empty()
                && !morph.vertices.is_empty()
                && morph.vertices.len() == morph.position_offsets.len()
                && is_inside(&morph.vertices)
        };
        let mut lacking = morphs.iter_mut().filter(lacks).peekable();
        if lacking.peek().is_some()
            && mesh.normals.len() == mesh.positions.len()
            && is_inside(mesh.triangles.as_flattened())
        {
            let surface = Welded::new(mesh);
            lacking.for_each(|morph| surface.shade(morph));
        }
    }
}

/// A mesh without its seams.
struct Welded<'a> {
    mesh: &'a Mesh,
    /// For each vertex, the one that stands for all that are the same point of the surface.
    points: Vec<u32>,
    /// For each point, the normals of its triangles, summed by area.
    sums: Vec<Vec3>,
}

impl<'a> Welded<'a> {
    fn new(mesh: &'a Mesh) -> Self {
        let place = |vertex: &u32| (mesh.positions[*vertex as usize] + 0.0).to_array().map(f32::to_bits);
        let mut order: Vec<u32> = (0..mesh.positions.len() as u32).collect();
        order.sort_by_key(place);
        let mut points = vec![0; order.len()];
        for run in order.chunk_by(|a, b| place(a) == place(b)) {
            for &vertex in run {
                let agrees = |other: &&u32| mesh.normals[**other as usize].dot(mesh.normals[vertex as usize]) > SMOOTH;
                points[vertex as usize] = *run.iter().take(64).find(agrees).unwrap_or(&vertex);
            }
        }
        let mut sums = vec![Vec3::ZERO; order.len()];
        for (triangle, [a, b, c]) in mesh.triangles.iter().zip(mesh.corners()) {
            triangle.iter().for_each(|&vertex| sums[points[vertex as usize] as usize] += (b - a).cross(c - a));
        }
        Self { mesh, points, sums }
    }

    /// The file's normals turn as those of the triangles do, so that whatever was sculpted into them stays.
    fn shade(&self, morph: &mut Morph) {
        let Mesh { positions, normals, triangles, .. } = self.mesh;
        let (mut offsets, mut moved) = (vec![Vec3::ZERO; positions.len()], vec![false; positions.len()]);
        for (&vertex, &offset) in morph.vertices.iter().zip(&morph.position_offsets) {
            offsets[vertex as usize] += offset;
            moved[vertex as usize] = true;
        }
        let mut sums = self.sums.clone();
        for triangle in triangles.iter().map(|triangle| triangle.map(|vertex| vertex as usize)) {
            if triangle.iter().any(|&vertex| moved[vertex]) {
                let area = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a);
                let change =
                    area(triangle.map(|at| positions[at] + offsets[at])) - area(triangle.map(|at| positions[at]));
                triangle.iter().for_each(|&vertex| sums[self.points[vertex] as usize] += change);
            }
        }
        *morph = Morph { name: std::mem::take(&mut morph.name), ..Morph::default() };
        for (vertex, &point) in self.points.iter().enumerate() {
            let (before, after) = (self.sums[point as usize], sums[point as usize]);
            if before == after && !moved[vertex] {
                continue;
            }
            let turn =
                before.try_normalize().zip(after.try_normalize()).filter(|(before, after)| before.dot(*after) > -0.9);
            let turn = turn.map_or(Quat::IDENTITY, |(before, after)| Quat::from_rotation_arc(before, after));
            let change = turn * normals[vertex] - normals[vertex];
            if moved[vertex] || change.length() > LEAST_TURN {
                morph.vertices.push(vertex as u32);
                morph.position_offsets.push(offsets[vertex]);
                morph.normal_offsets.push(change);
            }
        }
    }
}
