//! A character's meshes, checked and ready to deform.

use fearless_simd::Level;
use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walla_anim::Skeleton;
use walla_base::{Diagnostic, Result, simd};
use walla_geom::{Aabb, Material};

use crate::simplify::Simplifier;
use crate::skinning::{LANES, Output};
use crate::{Character, Part, SkinnedMesh, checks, deviation};

/// How many levels of detail a body has. Level 0 is its source.
pub const LEVELS: usize = 5;

/// A skeleton and its meshes at every level of detail, in metres with Y up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// Its character's name.
    pub name: String,
    /// Its rest pose is the bind pose.
    pub skeleton: Skeleton,
    /// What the parts' pieces index.
    pub materials: Vec<Material>,
    parts: Vec<Part>,
    level_errors: [f32; LEVELS],
    morph_names: Vec<String>,
    joint_bounds: Vec<Aabb>,
}

impl Body {
    /// How many levels of detail a body has. Level 0 is its source.
    pub const LEVELS: usize = LEVELS;

    /// Checks a character and makes its levels of detail. Clips are dropped. The caller adds the place to an error.
    pub fn build(character: Character) -> Result<Self> {
        let Character { name, skeleton, mut meshes, materials, .. } = character;
        meshes.retain(|part| !part.mesh.triangles.is_empty());
        if meshes.is_empty() {
            return Err(Diagnostic::error(format!("the character {name:?} has no mesh")).into());
        }
        for part in &mut meshes {
            checks::check(part, skeleton.len(), materials.len())?;
            checks::settle(part);
        }
        let simplifier = Simplifier::new(&meshes, &materials);
        let level = |level| {
            let faces = simplifier.level(level);
            (deviation::measure(&meshes, &faces), faces.into_iter())
        };
        let mut coarse: Vec<_> = (1..LEVELS).into_par_iter().map(level).collect();
        let mut level_errors = [0.0f32; LEVELS];
        (1..LEVELS).for_each(|level| level_errors[level] = coarse[level - 1].0.max(level_errors[level - 1]));
        let joint_bounds = joint_bounds(&meshes, skeleton.len());
        let mut morph_names = Vec::new();
        let part = |source| Part::new(source, coarse.iter_mut().filter_map(|level| level.1.next()), &mut morph_names);
        let parts = meshes.into_iter().map(part).collect();
        Ok(Self { name, skeleton, materials, parts, level_errors, morph_names, joint_bounds })
    }

    /// Its meshes, in the character's order.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The distance in metres from a level's surface within which 95% of the source's area lies. It never falls.
    pub fn level_error(&self, level: usize) -> f32 {
        self.level_errors[level]
    }

    /// The names of all parts' morphs, each once.
    pub fn morph_names(&self) -> &[String] {
        &self.morph_names
    }

    /// For each joint, the box in rest model space around every vertex that it moves, with each morph anywhere from
    /// 0 to 1. It is empty for a joint that moves none.
    pub fn joint_bounds(&self) -> &[Aabb] {
        &self.joint_bounds
    }

    /// How many vertices all parts have at a level.
    pub fn vertex_count(&self, level: usize) -> usize {
        self.parts.iter().map(|part| part.source_vertices(level).len()).sum()
    }

    /// Replaces `points`, and the unit `normals` if asked, with those of every part in turn, each in the order of
    /// [`Part::mesh`]. `agent_from_rest` has a matrix for each joint, and `morphs` pairs an index into
    /// [`morph_names`](Self::morph_names) with a weight. Lists that are used again are not allocated again.
    pub fn skin(
        &self,
        level: usize,
        agent_from_rest: &[Affine3A],
        morphs: &[(usize, f32)],
        points: &mut Vec<Vec3>,
        normals: Option<&mut Vec<Vec3>>,
    ) {
        self.skin_with(simd::level(), level, agent_from_rest, morphs, points, normals);
    }

    pub(crate) fn skin_with(
        &self,
        simd: Level,
        level: usize,
        agent_from_rest: &[Affine3A],
        morphs: &[(usize, f32)],
        points: &mut Vec<Vec3>,
        mut normals: Option<&mut Vec<Vec3>>,
    ) {
        // A part's last block runs over into the next part's room, or into this spare room.
        let count = self.vertex_count(level);
        points.resize(count + LANES, Vec3::ZERO);
        normals.iter_mut().for_each(|normals| normals.resize(count + LANES, Vec3::ZERO));
        let mut first = 0;
        for part in &self.parts {
            let output =
                Output { points: &mut points[first..], normals: normals.as_mut().map(|all| &mut all[first..]) };
            part.skin(simd, level, agent_from_rest, morphs, output);
            first += part.source_vertices(level).len();
        }
        points.truncate(count);
        normals.iter_mut().for_each(|normals| normals.truncate(count));
    }
}

fn joint_bounds(meshes: &[SkinnedMesh], joints: usize) -> Vec<Aabb> {
    let mut bounds = vec![Aabb::EMPTY; joints];
    for SkinnedMesh { mesh, skin, morphs } in meshes {
        let mut reaches: Vec<Aabb> = mesh.positions.iter().map(|&point| Aabb::around([point])).collect();
        for (&vertex, offset) in morphs.iter().flat_map(|morph| morph.vertices.iter().zip(&morph.position_offsets)) {
            reaches[vertex as usize].min += offset.min(Vec3::ZERO);
            reaches[vertex as usize].max += offset.max(Vec3::ZERO);
        }
        for (vertex, reach) in reaches.into_iter().enumerate() {
            skin.of(vertex).for_each(|(joint, _)| bounds[joint.index()] = bounds[joint.index()].union(reach));
        }
    }
    bounds
}
