//! Turns polygons as importers find them into a triangle mesh with normals.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec2, Vec3};
use walla_base::{Diagnostic, Result, limits};

use crate::{Mesh, MeshPiece, Polygons, Subdivision, UvSet};

/// With no smoothing groups, faces that meet at more than 35 degrees keep a hard edge.
const CREASE_COSINE: f64 = 0.819;
/// Smoothing costs the square of the faces at a vertex, so a busier vertex stays flat.
const MOST_SMOOTHED_FACES: usize = 512;

/// Which of its neighbours a face shares normals with, where the file gives none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smoothing {
    /// Those that it meets at a shallow angle.
    ByAngle,
    /// None.
    Flat,
    /// Those of the same group.
    Group(u32),
}

/// Polygons, unchecked. A list that a file does not have is left empty.
#[derive(Clone, Debug, Default)]
pub struct RawMesh {
    /// As its file spells it.
    pub name: String,
    /// In the file's order.
    pub points: Vec<Vec3>,
    /// How many corners each face has. A face of under three is kept, but not drawn.
    pub counts: Vec<u32>,
    /// The point at each corner of each face.
    pub corners: Vec<u32>,
    /// For each face, or else all have material 0.
    pub materials: Vec<u32>,
    /// For each face. Without it, a subdivided mesh is smooth and any other goes by angle.
    pub smoothing: Vec<Smoothing>,
    /// For each corner. One that is zero or not a number is made anew.
    pub normals: Vec<Vec3>,
    /// Linear, for each corner.
    pub colors: Vec<Vec3>,
    /// The first is the one that textures use.
    pub uv_sets: Vec<UvSet>,
    /// None for a mesh that is drawn as it is.
    pub subdivision: Option<Subdivision>,
    /// Whether the corners run clockwise, seen from outside.
    pub is_clockwise: bool,
    /// Its prim's path, if it is from a USD stage.
    pub prim: Option<String>,
}

impl RawMesh {
    /// Checks it and cuts it into triangles, grouped by material. The caller adds the place to an error.
    pub fn build(mut self) -> Result<Mesh> {
        self.check()?;
        self.materials.resize(self.counts.len(), 0);
        let otherwise = if self.subdivision.is_some() { Smoothing::Group(1) } else { Smoothing::ByAngle };
        self.smoothing.resize(self.counts.len(), otherwise);
        let ranges: Vec<Range<usize>> = crate::polygons::runs(&self.counts).collect();
        let outline = |face: usize| -> Vec<DVec3> {
            self.corners[ranges[face].clone()].iter().map(|&point| self.points[point as usize].as_dvec3()).collect()
        };
        let areas: Vec<DVec3> = (0..ranges.len()).map(|face| area_vector(&outline(face))).collect();
        let (mut mesh, corners, copies) = self.vertices(&ranges, &areas);
        limits::VERTICES.check(mesh.positions.len() as u64)?;

        let mut is_drawn: Vec<bool> = self.counts.iter().map(|&count| count >= 3).collect();
        self.subdivision.iter().flat_map(|it| &it.holes).for_each(|&hole| is_drawn[hole as usize] = false);
        let (mut order, mut faces): (Vec<usize>, _) = ((0..ranges.len()).filter(|&at| is_drawn[at]).collect(), vec![]);
        order.sort_by_key(|&face| self.materials[face]);
        for face in order {
            let (start, material, own) = (faces.len() as u32, self.materials[face], &corners[ranges[face].clone()]);
            triangulate(&outline(face), areas[face], |[a, b, c]| {
                mesh.triangles.push(if self.is_clockwise { [a, c, b] } else { [a, b, c] }.map(|at| own[at]));
                faces.push(face as u32);
            });
            match mesh.pieces.last_mut() {
                Some(piece) if piece.material == material => piece.triangles.end = faces.len() as u32,
                _ => mesh.pieces.push(MeshPiece { triangles: start..faces.len() as u32, material }),
            }
        }
        let Self { counts, uv_sets, subdivision, is_clockwise, prim, .. } = self;
        let points = self.points.len() as u32;
        let polygons = Polygons { counts, corners, points, copies, faces, uv_sets, subdivision, is_clockwise, prim };
        Ok(Mesh { polygons: Some(Arc::new(polygons)), ..mesh })
    }

    fn check(&self) -> Result<()> {
        let (points, faces, corners) = (self.points.len(), self.counts.len(), self.corners.len());
        limits::VERTICES.check(points as u64)?;
        let require = |holds: bool, fault: &str| -> Result<()> {
            if holds { Ok(()) } else { Err(Diagnostic::error(format!("the mesh {:?} has {fault}", self.name)).into()) }
        };
        let counted: u64 = self.counts.iter().map(|&count| u64::from(count)).sum();
        require(counted == corners as u64, &format!("{corners} corners for faces that need {counted}"))?;
        let is_point = |&point: &u32| (point as usize) < points;
        require(self.corners.iter().all(is_point), &format!("an index out of range: there are {points} points"))?;
        require(self.points.iter().chain(&self.colors).all(|it| it.is_finite()), "a value that is not a number")?;
        let fits = |length: usize, wanted: usize| length == 0 || length == wanted;
        require(fits(self.materials.len(), faces) && fits(self.smoothing.len(), faces), "a list of the wrong length")?;
        require(fits(self.normals.len(), corners), "too few or too many normals")?;
        require(fits(self.colors.len(), corners), "too few or too many colours")?;
        for UvSet { name, values, indices } in &self.uv_sets {
            let is_sound = indices.len() == corners && indices.iter().all(|&at| (at as usize) < values.len());
            require(is_sound, &format!("indices that do not fit its texture coordinates {name:?}"))?;
            require(values.iter().all(|uv| uv.is_finite()), "a texture coordinate that is not a number")?;
        }
        let is_sound = |it: &Subdivision| {
            it.creases.iter().flat_map(|crease| &crease.0).chain(it.corners.iter().map(|it| &it.0)).all(is_point)
                && it.holes.iter().all(|&hole| (hole as usize) < faces)
        };
        require(self.subdivision.iter().all(is_sound), "a crease or a hole out of range")
    }

    /// A mesh with no triangles yet, its vertex at each corner, and the points that its further vertices copy.
    fn vertices(&self, ranges: &[Range<usize>], areas: &[DVec3]) -> (Mesh, Vec<u32>, Vec<u32>) {
        let (count, uvs) = (self.points.len(), self.uv_sets.first());
        let mut mesh = Mesh {
            name: self.name.clone(),
            positions: self.points.clone(),
            normals: vec![Vec3::Y; count],
            uvs: vec![Vec2::ZERO; uvs.map_or(0, |_| count)],
            colors: vec![Vec3::ONE; if self.colors.is_empty() { 0 } else { count }],
            ..Mesh::default()
        };
        let by_corner = || ranges.iter().enumerate().flat_map(|(face, own)| own.clone().map(move |at| (at, face)));
        let mut around: Vec<_> = by_corner().map(|(at, face)| (self.corners[at], face as u32)).collect();
        around.sort_unstable();
        let (mut is_used, mut copy_of, mut copies) = (vec![false; count], HashMap::new(), Vec::new());
        let vertex = |(at, face): (usize, usize)| {
            let (point, given) = (self.corners[at] as usize, self.normals.get(at).and_then(|it| it.try_normalize()));
            let normal = given.unwrap_or_else(|| self.made_normal(face, point as u32, &around, areas));
            let (uv, color) = (uvs.map(|set| set.values[set.indices[at] as usize]), self.colors.get(at).copied());
            if !std::mem::replace(&mut is_used[point], true) {
                mesh.normals[point] = normal;
                uv.into_iter().for_each(|uv| mesh.uvs[point] = uv);
                color.into_iter().for_each(|color| mesh.colors[point] = color);
            }
            if (normal, uv, color)
                == (mesh.normals[point], mesh.uvs.get(point).copied(), mesh.colors.get(point).copied())
            {
                return point as u32;
            }
            let values = [normal, uv.unwrap_or_default().extend(0.0), color.unwrap_or_default()];
            *copy_of.entry((point, values.map(|it| it.to_array().map(f32::to_bits)))).or_insert_with(|| {
                copies.push(point as u32);
                mesh.positions.push(self.points[point]);
                mesh.normals.push(normal);
                mesh.uvs.extend(uv);
                mesh.colors.extend(color);
                mesh.positions.len() as u32 - 1
            })
        };
        let corners = by_corner().map(vertex).collect();
        (mesh, corners, copies)
    }

    /// `around` is the sorted pairs of a point and a face that uses it.
    fn made_normal(&self, face: usize, point: u32, around: &[(u32, u32)], areas: &[DVec3]) -> Vec3 {
        let (own, smoothing) = (areas[face].normalize_or(DVec3::Y), self.smoothing[face]);
        let around = &around[around.partition_point(|pair| pair.0 < point)..];
        let around = &around[..around.partition_point(|pair| pair.0 == point)];
        let outward = if self.is_clockwise { -1.0 } else { 1.0 };
        if smoothing == Smoothing::Flat || around.len() > MOST_SMOOTHED_FACES {
            return own.as_vec3() * outward;
        }
        let alike = around.iter().map(|pair| pair.1 as usize).filter(|&other| self.smoothing[other] == smoothing);
        let joined = |area: &DVec3| smoothing != Smoothing::ByAngle || area.dot(own) > CREASE_COSINE * area.length();
        alike.map(|other| areas[other]).filter(joined).sum::<DVec3>().normalize_or(own).as_vec3() * outward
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
