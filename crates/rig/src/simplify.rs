//! Coarser triangles over a body's own vertices, so that every level shares UVs, weights and morphs.
//!
//! All parts are simplified as one mesh, which spends the triangles where they show most.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};
use walla_base::Random;
use walla_geom::{Material, MeshPiece};

use crate::topology::Faces;
use crate::{LEVELS, SkinnedMesh};

/// The coarsest level aims at this many triangles.
const FEWEST_TRIANGLES: f64 = 300.0;
/// A level may be this many times its aim before seams start to give way.
const OVERSHOOT: f64 = 1.25;
/// Each part is shifted by this many metres more than the last, so that parts that touch are not welded together.
const PART_SHIFT: f32 = 2e-6;
/// How much a change counts beside distance: three for the normal, two for UVs, three for colour, four for weights.
const ATTRIBUTE_WEIGHTS: [f32; 12] = [0.25, 0.25, 0.25, 0.5, 0.5, 1.0, 1.0, 1.0, 0.25, 0.25, 0.25, 0.25];

/// Source vertices of one piece that differ in nothing but their normals. Flat shading splits every vertex that way,
/// which would leave no edge free to collapse.
struct Wedge {
    part: usize,
    piece: usize,
    vertices: Vec<u32>,
    /// The same for all wedges at one point.
    point: usize,
}

pub(crate) struct Simplifier<'a> {
    meshes: &'a [SkinnedMesh],
    wedges: Vec<Wedge>,
    /// The wedges at each point.
    points: Vec<Vec<u32>>,
    positions: Vec<Vec3>,
    attributes: Vec<[f32; 12]>,
    indices: Vec<u32>,
    /// The size of the body that the meshes are worn on, over their own.
    pub wearer: Option<f32>,
}

impl<'a> Simplifier<'a> {
    pub fn new(meshes: &'a [SkinnedMesh], materials: &[Material]) -> Self {
        let (wedges, points, positions, attributes, indices) = Default::default();
        let mut all = Self { meshes, wedges, points, positions, attributes, indices, wearer: None };
        for (part, source) in meshes.iter().enumerate() {
            let mut point_at = HashMap::new();
            for (piece, MeshPiece { triangles, material }) in source.mesh.pieces.iter().enumerate() {
                let material = &materials[*material as usize];
                let textured = material.color_texture.is_some() || material.roughness_metallic_texture.is_some();
                let mut wedge_of = vec![None; source.mesh.positions.len()];
                for &vertex in source.mesh.triangles[triangles.start as usize..triangles.end as usize].as_flattened() {
                    let wedge = *wedge_of[vertex as usize].get_or_insert_with(|| {
                        let position = source.mesh.positions[vertex as usize] + PART_SHIFT * part as f32;
                        let point = *point_at.entry(position.to_array().map(f32::to_bits)).or_insert(all.points.len());
                        let wedge = Wedge { part, piece, vertices: vec![vertex], point };
                        all.add(wedge, position, attributes_of(source, vertex as usize, textured))
                    });
                    all.indices.push(wedge);
                }
            }
        }
        for attributes in &mut all.attributes {
            Vec3::from_slice(attributes).normalize_or_zero().write_to_slice(attributes);
        }
        all
    }

    /// Joins a vertex to its like, or starts a wedge.
    fn add(&mut self, new: Wedge, position: Vec3, attributes: [f32; 12]) -> u32 {
        self.points.resize(self.points.len().max(new.point + 1), Vec::new());
        let is_like = |&old: &u32| {
            let mut pairs = self.attributes[old as usize].iter().zip(&attributes).skip(3);
            self.wedges[old as usize].piece == new.piece && pairs.all(|(a, b)| (a - b).abs() < 1e-4)
        };
        if let Some(old) = self.points[new.point].iter().copied().find(is_like) {
            self.wedges[old as usize].vertices.extend(new.vertices);
            (0..3).for_each(|axis| self.attributes[old as usize][axis] += attributes[axis]);
            return old;
        }
        let index = self.wedges.len() as u32;
        self.points[new.point].push(index);
        self.wedges.push(new);
        self.positions.push(position);
        self.attributes.push(attributes);
        index
    }

    /// Each part's triangles at a level above 0.
    pub fn level(&self, level: usize) -> Vec<Faces> {
        let count = (self.indices.len() / 3) as f64;
        let ratio = libm::pow(FEWEST_TRIANGLES / count, 1.0 / (LEVELS - 1) as f64).min(0.45);
        let aim = (count * libm::pow(ratio, level as f64)).max(FEWEST_TRIANGLES);
        self.toward(aim)
    }

    /// Each part's triangles, about `aim` in all.
    pub fn toward(&self, aim: f64) -> Vec<Faces> {
        if 3.0 * aim >= self.indices.len() as f64 {
            let whole =
                |part: &SkinnedMesh| Faces { triangles: part.mesh.triangles.clone(), pieces: part.mesh.pieces.clone() };
            return self.meshes.iter().map(whole).collect();
        }
        // First every seam holds, then only borders between materials, then none.
        let mut indices = self.collapse(aim, SimplifyOptions::None, true);
        for keeps_borders in [true, false] {
            if indices.len() as f64 > 3.0 * aim * OVERSHOOT {
                indices = self.collapse(aim, SimplifyOptions::Permissive, keeps_borders);
            }
        }
        self.faces(&indices)
    }

    fn collapse(&self, aim: f64, options: SimplifyOptions, keeps_borders: bool) -> Vec<u32> {
        let is_border =
            |own: &Wedge| self.points[own.point].iter().any(|&at| self.wedges[at as usize].piece != own.piece);
        let flag =
            |wedge| if keeps_borders && is_border(wedge) { SimplifyVertex::Protect } else { SimplifyVertex::None };
        let flags: Vec<_> = self.wedges.iter().map(flag).collect();
        let Ok(positions) = VertexDataAdapter::new(bytemuck::cast_slice(&self.positions), size_of::<Vec3>(), 0) else {
            return self.indices.clone();
        };
        // Past this share of the body's size, pruning would start on whole limbs.
        let most_error = 0.06 * self.wearer.unwrap_or(1.0);
        let indices = meshopt::simplify_with_attributes_and_locks(
            &self.indices,
            &positions,
            self.attributes.as_flattened(),
            &ATTRIBUTE_WEIGHTS,
            size_of_val(&ATTRIBUTE_WEIGHTS),
            &flags,
            aim as usize * 3,
            most_error,
            options | SimplifyOptions::Prune | SimplifyOptions::RegularizeLight,
            None,
        );
        if indices.is_empty() && self.wearer.is_none() { self.indices.clone() } else { indices }
    }

    /// Sorts triangles of wedges into parts and pieces, as triangles of source vertices.
    fn faces(&self, indices: &[u32]) -> Vec<Faces> {
        let mut sorted: Vec<_> = indices.as_chunks().0.iter().map(|&corners| self.triangle(corners)).collect();
        sorted.sort_unstable();
        let mut all = vec![Faces::default(); self.meshes.len()];
        for run in sorted.chunk_by(|a, b| a.0 == b.0) {
            let (part, piece) = run[0].0;
            let Faces { triangles, pieces } = &mut all[part];
            let start = triangles.len() as u32;
            triangles.extend(run.iter().map(|triangle| triangle.1));
            let material = self.meshes[part].mesh.pieces[piece].material;
            pieces.push(MeshPiece { triangles: start..triangles.len() as u32, material });
        }
        all
    }

    /// The part and piece that most corners are in, and for each corner the vertex whose normal suits the face best.
    fn triangle(&self, corners: [u32; 3]) -> ((usize, usize), [u32; 3]) {
        let wedges = corners.map(|corner| &self.wedges[corner as usize]);
        let Wedge { part, piece, .. } = *wedges[usize::from(wedges[1].piece == wedges[2].piece)];
        let [a, b, c] = corners.map(|corner| self.positions[corner as usize]);
        let (face, normals) = ((b - a).cross(c - a), &self.meshes[part].mesh.normals);
        let vertex = |own: &Wedge| {
            let others = self.points[own.point].iter().map(|&at| &self.wedges[at as usize]);
            let wedge = std::iter::once(own).chain(others).find(|wedge| wedge.piece == piece).unwrap_or(own);
            let fit = |vertex: u32| normals[vertex as usize].dot(face);
            wedge.vertices.iter().fold(wedge.vertices[0], |best, &next| if fit(next) > fit(best) { next } else { best })
        };
        ((part, piece), wedges.map(vertex))
    }
}

/// In the order of `ATTRIBUTE_WEIGHTS`. Weights become a blend of a random point for each joint, so that an edge
/// across a bend costs more than one along a bone.
fn attributes_of(source: &SkinnedMesh, vertex: usize, textured: bool) -> [f32; 12] {
    let mut attributes = [0.0; 12];
    source.mesh.normals[vertex].write_to_slice(&mut attributes);
    source.mesh.uvs.get(vertex).filter(|_| textured).unwrap_or(&Vec2::ZERO).write_to_slice(&mut attributes[3..]);
    source.mesh.colors.get(vertex).unwrap_or(&Vec3::ONE).write_to_slice(&mut attributes[5..]);
    for (joint, weight) in source.skin.of(vertex) {
        for (attribute, axis) in attributes[8..].iter_mut().zip(0..) {
            *attribute += weight * Random::new(joint.0.into()).with(axis).between(-1.0, 1.0);
        }
    }
    attributes
}
