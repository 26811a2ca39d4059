//! Normal offsets for morphs that come without them. A smile that does not change the shading hardly shows.

use glam::Vec3;
use walla_geom::{Mesh, Welded};

use crate::{Character, Morph, SkinnedMesh};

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
            lacking.for_each(|morph| shade(morph, mesh, &surface));
        }
    }
}

fn shade(morph: &mut Morph, mesh: &Mesh, surface: &Welded) {
    let (mut offsets, mut moved) = (vec![Vec3::ZERO; mesh.positions.len()], vec![false; mesh.positions.len()]);
    for (&vertex, &offset) in morph.vertices.iter().zip(&morph.position_offsets) {
        offsets[vertex as usize] += offset;
        moved[vertex as usize] = true;
    }
    let positions: Vec<_> = mesh.positions.iter().zip(&offsets).map(|(rest, offset)| rest + offset).collect();
    *morph = Morph { name: std::mem::take(&mut morph.name), ..Morph::default() };
    for (vertex, (after, before)) in surface.normals(&positions).into_iter().zip(&mesh.normals).enumerate() {
        if moved[vertex] || after.distance(*before) > LEAST_TURN {
            morph.vertices.push(vertex as u32);
            morph.position_offsets.push(offsets[vertex]);
            morph.normal_offsets.push(after - before);
        }
    }
}
