//! Triangle meshes.

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Aabb, Polygons, UvSet};

/// A run of triangles with one material.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MeshPiece {
    /// Indices into the mesh's triangles.
    pub triangles: Range<u32>,
    /// An index into the materials of whatever holds the mesh.
    pub material: u32,
}

/// Triangles that wind counter-clockwise seen from outside. Whoever makes one sees to it that indices are in range
/// and numbers are finite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    /// As its file spells it.
    pub name: String,
    /// In the source's order.
    pub positions: Vec<Vec3>,
    /// Unit vectors, one per vertex.
    pub normals: Vec<Vec3>,
    /// One per vertex, or none. (0, 0) is an image's bottom left, as in USD and OBJ.
    pub uvs: Vec<Vec2>,
    /// Linear, one per vertex, or none.
    pub colors: Vec<Vec3>,
    /// Vertex indices.
    pub triangles: Vec<[u32; 3]>,
    /// Runs that cover the triangles, in order.
    pub pieces: Vec<MeshPiece>,
    /// What its triangles were cut from, unless its file has just these.
    pub polygons: Option<Arc<Polygons>>,
}

impl MeshPiece {
    /// Whether some pieces give each of a mesh's triangles, in order, one of its materials.
    pub fn cover(pieces: &[Self], triangles: usize, materials: usize) -> bool {
        let end = pieces.iter().try_fold(0, |end, piece| {
            let follows = piece.triangles.start == end && piece.triangles.end >= end;
            (follows && (piece.material as usize) < materials).then_some(piece.triangles.end)
        });
        end == Some(triangles as u32)
    }
}

impl Mesh {
    /// Its file's points: its positions, without the copies along seams.
    pub fn points(&self) -> &[Vec3] {
        &self.positions[..self.polygons.as_ref().map_or(self.positions.len(), |it| it.points as usize)]
    }

    /// Its vertices, when its file's points are somewhere else.
    pub fn vertices_at(&self, points: &[Vec3]) -> Vec<Vec3> {
        let mut vertices = points.to_vec();
        self.polygons.iter().for_each(|polygons| polygons.spread(&mut vertices, 1));
        vertices
    }

    /// Its polygons, which are its triangles if it has no others.
    pub fn outlines(&self) -> Arc<Polygons> {
        self.polygons.clone().unwrap_or_else(|| {
            let corners = self.triangles.as_flattened().to_vec();
            let uvs = || UvSet { name: "st".into(), values: self.uvs.clone(), indices: corners.clone() };
            Arc::new(Polygons {
                counts: vec![3; self.triangles.len()],
                points: self.positions.len() as u32,
                faces: (0..self.triangles.len() as u32).collect(),
                uv_sets: (!self.uvs.is_empty()).then(uvs).into_iter().collect(),
                corners,
                ..Polygons::default()
            })
        })
    }

    /// The material of each of its [`outlines`](Self::outlines). A face that is not drawn has its first.
    pub fn face_materials(&self, outlines: &Polygons) -> Vec<u32> {
        let mut materials = vec![self.pieces.first().map_or(0, |piece| piece.material); outlines.counts.len()];
        for piece in &self.pieces {
            piece.triangles.clone().for_each(|at| materials[outlines.faces[at as usize] as usize] = piece.material);
        }
        materials
    }

    /// Turns it inside out.
    pub fn flip(&mut self) {
        self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        self.polygons.iter_mut().map(Arc::make_mut).for_each(|polygons| polygons.is_clockwise ^= true);
    }

    /// The box around its vertices.
    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.positions.iter().copied())
    }

    /// Each triangle's corners.
    pub fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|vertex| self.positions[vertex as usize]))
    }

    /// Drops the triangles that are not kept. `keeps` is given each one's index and its vertices.
    pub fn retain(&mut self, keeps: impl Fn(usize, [u32; 3]) -> bool) {
        let mut kept = Vec::new();
        for piece in &mut self.pieces {
            let (first, own) = (kept.len() as u32, piece.triangles.start as usize..piece.triangles.end as usize);
            kept.extend(own.filter(|&at| keeps(at, self.triangles[at])).map(|at| self.triangles[at]));
            piece.triangles = first..kept.len() as u32;
        }
        (self.triangles, self.polygons) = (kept, None);
    }

    /// Sets each normal to the mean, by area, of the triangles that share its vertex.
    pub fn compute_normals(&mut self) {
        let mut sums = vec![Vec3::ZERO; self.positions.len()];
        for (triangle, [a, b, c]) in self.triangles.iter().zip(self.corners()) {
            triangle.iter().for_each(|&vertex| sums[vertex as usize] += (b - a).cross(c - a));
        }
        self.normals = sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y)).collect();
    }

    /// Moves it, keeping its outside outside.
    pub fn transform(&mut self, new_from_old: &Affine3A) {
        let for_normals = new_from_old.matrix3.inverse().transpose();
        self.positions.iter_mut().for_each(|point| *point = new_from_old.transform_point3(*point));
        self.normals.iter_mut().for_each(|normal| *normal = (for_normals * *normal).normalize_or(Vec3::Y));
        if new_from_old.matrix3.determinant() < 0.0 {
            self.flip();
        }
    }
}
