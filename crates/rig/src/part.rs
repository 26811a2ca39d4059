//! One mesh of a body, at every level of detail.

use std::sync::OnceLock;

use fearless_simd::Level;
use glam::Affine3A;
use serde::{Deserialize, Serialize};
use walla_geom::{Mesh, MeshPiece};

use crate::skinning::{Blocks, Output, kernel_order};
use crate::{LEVELS, SkinnedMesh};

/// Marks a source vertex that a level does not use.
const UNUSED: u32 = u32::MAX;

/// A coarse level: triangles over the source's own vertices.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Faces {
    pub triangles: Vec<[u32; 3]>,
    pub pieces: Vec<MeshPiece>,
}

/// One mesh of a body. Only its source and the coarse triangles are stored; a level is laid out when first used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    source: SkinnedMesh,
    coarse: Vec<Faces>,
    /// Beside the source's morphs: their places among the body's names.
    morph_ids: Vec<usize>,
    #[serde(skip)]
    laid_out: [OnceLock<LaidOut>; LEVELS],
}

#[derive(Clone, Debug)]
struct LaidOut {
    mesh: Mesh,
    source_vertices: Vec<u32>,
    /// The other way round.
    kernel_vertices: Vec<u32>,
    blocks: Blocks,
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        (&self.source, &self.coarse, &self.morph_ids) == (&other.source, &other.coarse, &other.morph_ids)
    }
}

impl Part {
    pub(crate) fn new(source: SkinnedMesh, coarse: impl Iterator<Item = Faces>, morph_names: &mut Vec<String>) -> Self {
        let mut id = |name: &String| {
            morph_names.iter().position(|known| known == name).unwrap_or_else(|| {
                morph_names.push(name.clone());
                morph_names.len() - 1
            })
        };
        let morph_ids = source.morphs.iter().map(|morph| id(&morph.name)).collect();
        Self { source, coarse: coarse.collect(), morph_ids, laid_out: Default::default() }
    }

    /// As its file spells it.
    pub fn name(&self) -> &str {
        &self.source.mesh.name
    }

    /// The mesh in its file's vertex order, with exactly the weights that skinning uses.
    pub fn source(&self) -> &SkinnedMesh {
        &self.source
    }

    /// A level at rest, with its vertices in the order that skinning gives them. A coarse level may be empty.
    pub fn mesh(&self, level: usize) -> &Mesh {
        &self.level(level).mesh
    }

    /// For each vertex of a level, the source's vertex that it is. Level 0 has every one.
    pub fn source_vertices(&self, level: usize) -> &[u32] {
        &self.level(level).source_vertices
    }

    fn level(&self, level: usize) -> &LaidOut {
        self.laid_out[level].get_or_init(|| self.lay_out(level))
    }

    fn lay_out(&self, level: usize) -> LaidOut {
        fn picked<T: Copy>(all: &[T], vertices: &[u32]) -> Vec<T> {
            vertices.iter().filter_map(|&vertex| all.get(vertex as usize).copied()).collect()
        }
        let SkinnedMesh { mesh: source, skin, .. } = &self.source;
        let faces = level.checked_sub(1).map(|coarse| &self.coarse[coarse]);
        let (triangles, pieces) = faces.map_or((&source.triangles, &source.pieces), |f| (&f.triangles, &f.pieces));
        let mut used = vec![level == 0; source.positions.len()];
        triangles.as_flattened().iter().for_each(|&vertex| used[vertex as usize] = true);
        let source_vertices = kernel_order(skin, (0..used.len() as u32).filter(|&vertex| used[vertex as usize]));
        let mut kernel_vertices = vec![UNUSED; used.len()];
        source_vertices.iter().zip(0..).for_each(|(&vertex, at)| kernel_vertices[vertex as usize] = at);
        let mesh = Mesh {
            name: source.name.clone(),
            positions: picked(&source.positions, &source_vertices),
            normals: picked(&source.normals, &source_vertices),
            uvs: picked(&source.uvs, &source_vertices),
            colors: picked(&source.colors, &source_vertices),
            triangles: triangles.iter().map(|corners| corners.map(|vertex| kernel_vertices[vertex as usize])).collect(),
            pieces: pieces.clone(),
        };
        LaidOut { blocks: Blocks::new(&mesh, skin, &source_vertices), mesh, source_vertices, kernel_vertices }
    }

    pub(crate) fn skin(
        &self,
        simd: Level,
        level: usize,
        agent_from_rest: &[Affine3A],
        morphs: &[(usize, f32)],
        mut output: Output,
    ) {
        let LaidOut { mesh, kernel_vertices, blocks, .. } = self.level(level);
        let mut morphed = false;
        for &(id, weight) in morphs.iter().filter(|(_, weight)| *weight != 0.0) {
            for (morph, _) in self.source.morphs.iter().zip(&self.morph_ids).filter(|(_, own)| **own == id) {
                let lists = [
                    (Some(&mut *output.points), &mesh.positions, &morph.position_offsets),
                    (output.normals.as_deref_mut(), &mesh.normals, &morph.normal_offsets),
                ];
                for (list, rest, offsets) in lists {
                    let Some(list) = list else { continue };
                    if !morphed {
                        list[..rest.len()].copy_from_slice(rest);
                    }
                    let vertices = morph.vertices.iter().map(|&vertex| kernel_vertices[vertex as usize]);
                    for (vertex, &offset) in vertices.zip(offsets).filter(|pair| pair.0 != UNUSED) {
                        list[vertex as usize] += offset * weight;
                    }
                }
                morphed = true;
            }
        }
        blocks.skin(simd, agent_from_rest, morphed, output);
    }
}
