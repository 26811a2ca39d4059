//! Turns polygons whose corners index separate lists into a triangle mesh with normals.

use std::collections::HashMap;
use std::ops::Range;

use glam::{DVec2, DVec3, Vec2, Vec3};
use walla_geom::{Mesh, MeshPiece};

/// With no smoothing groups, faces that meet at more than 35 degrees keep a hard edge.
const CREASE_COSINE: f64 = 0.819;
/// Smoothing costs the square of the faces at a vertex, so a busier vertex stays flat.
const MOST_SMOOTHED_FACES: usize = 512;

/// The file's lists.
#[derive(Default)]
pub(super) struct Pools {
    pub positions: Vec<Vec3>,
    /// Beside `positions`, up to the last that has one.
    pub colors: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// Zero where the file's is no direction.
    pub normals: Vec<Vec3>,
}

#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub position: u32,
    pub uv: Option<u32>,
    pub normal: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Smoothing {
    ByAngle,
    Flat,
    Group(u32),
}

pub(super) struct Face {
    pub corners: Range<usize>,
    pub material: u32,
    pub smoothing: Smoothing,
}

pub(super) struct Object {
    name: String,
    pub corners: Vec<Corner>,
    pub faces: Vec<Face>,
}

impl Object {
    pub fn named(name: String) -> Self {
        Self { name, corners: Vec::new(), faces: Vec::new() }
    }

    pub fn into_mesh(mut self, pools: &Pools) -> Mesh {
        self.faces.sort_by_key(|face| face.material);
        let points = |face: &Face| -> Vec<DVec3> {
            self.corners[face.corners.clone()].iter().map(|c| pools.positions[c.position as usize].as_dvec3()).collect()
        };
        let areas: Vec<DVec3> = self.faces.iter().map(|face| area_vector(&points(face))).collect();
        let around = self.faces_by_position();
        let has_uvs = self.corners.iter().any(|corner| corner.uv.is_some());
        let mut mesh = Mesh { name: self.name.clone(), ..Mesh::default() };
        let mut vertex_of = HashMap::new();
        for (index, face) in self.faces.iter().enumerate() {
            let vertex = |corner: &Corner| {
                let given = corner.normal.map(|at| pools.normals[at as usize]).filter(|&normal| normal != Vec3::ZERO);
                let normal = given.unwrap_or_else(|| self.made_normal(index, corner.position, &around, &areas));
                *vertex_of.entry((corner.position, corner.uv, normal.to_array().map(f32::to_bits))).or_insert_with(
                    || {
                        mesh.positions.push(pools.positions[corner.position as usize]);
                        mesh.normals.push(normal);
                        mesh.uvs.extend(has_uvs.then(|| corner.uv.map_or(Vec2::ZERO, |at| pools.uvs[at as usize])));
                        let color = pools.colors.get(corner.position as usize).copied().unwrap_or(Vec3::ONE);
                        mesh.colors.extend((!pools.colors.is_empty()).then_some(color));
                        mesh.positions.len() as u32 - 1
                    },
                )
            };
            let vertices: Vec<u32> = self.corners[face.corners.clone()].iter().map(vertex).collect();
            let start = mesh.triangles.len() as u32;
            triangulate(&points(face), areas[index], |corners| mesh.triangles.push(corners.map(|at| vertices[at])));
            let end = mesh.triangles.len() as u32;
            match mesh.pieces.last_mut() {
                Some(piece) if piece.material == face.material => piece.triangles.end = end,
                _ => mesh.pieces.push(MeshPiece { triangles: start..end, material: face.material }),
            }
        }
        mesh
    }

    /// Sorted pairs of a position and a face that uses it.
    fn faces_by_position(&self) -> Vec<(u32, u32)> {
        let pairs = self.faces.iter().zip(0..).flat_map(|(face, index)| {
            self.corners[face.corners.clone()].iter().map(move |corner| (corner.position, index))
        });
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort_unstable();
        pairs
    }

    fn made_normal(&self, face: usize, position: u32, around: &[(u32, u32)], areas: &[DVec3]) -> Vec3 {
        let (own, smoothing) = (areas[face].normalize_or(DVec3::Y), self.faces[face].smoothing);
        let around = &around[around.partition_point(|pair| pair.0 < position)..];
        let around = &around[..around.partition_point(|pair| pair.0 == position)];
        if smoothing == Smoothing::Flat || around.len() > MOST_SMOOTHED_FACES {
            return own.as_vec3();
        }
        let alike = around.iter().map(|pair| pair.1 as usize).filter(|&other| self.faces[other].smoothing == smoothing);
        let joined = |area: &DVec3| smoothing != Smoothing::ByAngle || area.dot(own) > CREASE_COSINE * area.length();
        alike.map(|other| areas[other]).filter(joined).sum::<DVec3>().normalize_or(own).as_vec3()
    }
}

/// Along a polygon's normal, and twice its area long.
fn area_vector(points: &[DVec3]) -> DVec3 {
    points.windows(2).map(|pair| (pair[0] - points[0]).cross(pair[1] - points[0])).sum()
}

/// Clips ears, so that a concave polygon keeps its outline. One that crosses itself is fanned.
fn triangulate(points: &[DVec3], area: DVec3, mut emit: impl FnMut([usize; 3])) {
    let normal = area.normalize_or(DVec3::Y);
    let across = normal.any_orthonormal_vector();
    let flat: Vec<DVec2> = points.iter().map(|p| DVec2::new(p.dot(across), p.dot(normal.cross(across)))).collect();
    let turn = |[a, b, c]: [usize; 3]| (flat[b] - flat[a]).perp_dot(flat[c] - flat[a]);
    let count = points.len();
    let is_convex = (0..count).all(|at| turn([at, (at + 1) % count, (at + 2) % count]) >= 0.0);
    let mut left: Vec<usize> = (0..count).collect();
    let (mut at, mut failures) = (0, 0);
    while !is_convex && left.len() > 3 && failures < left.len() {
        let ear @ [a, b, c] = [0, 1, 2].map(|step| left[(at + step) % left.len()]);
        let covers = |&other: &usize| {
            ear.iter().all(|&corner| flat[corner] != flat[other])
                && [[a, b, other], [b, c, other], [c, a, other]].into_iter().all(|side| turn(side) >= 0.0)
        };
        if turn(ear) > 0.0 && !left.iter().any(covers) {
            emit(ear);
            left.remove((at + 1) % left.len());
            failures = 0;
        } else {
            failures += 1;
        }
        at = (at + 1) % left.len();
    }
    left[1..].windows(2).for_each(|pair| emit([left[0], pair[0], pair[1]]));
}
