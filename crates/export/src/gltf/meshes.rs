//! Vertices, triangles and morph targets.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use serde_json::{Value, json};
use walla_geom::{Material, Mesh};
use walla_rig::{Morph, Skin};

use super::Writer;
use super::document::{INDICES, VERTICES};

/// The triangles of one material, and of one tile if that has a UDIM set.
pub(super) struct Run {
    pub material: usize,
    pub tile: Option<u16>,
    pub indices: usize,
}

fn arrays(vectors: impl IntoIterator<Item = Vec3>) -> Vec<[f32; 3]> {
    vectors.into_iter().map(|vector| vector.to_array()).collect()
}

impl Writer<'_> {
    /// The attributes that all of a mesh's primitives share.
    pub(super) fn vertices(&mut self, mesh: &Mesh, materials: &[Material], skin: Option<&Skin>) -> Value {
        let (file, count) = (&mut self.file, mesh.positions.len());
        let mut all = json!({ "POSITION": file.bounded(&arrays(mesh.positions.iter().copied()), VERTICES) });
        if !mesh.normals.is_empty() {
            all["NORMAL"] =
                file.accessor(&arrays(mesh.normals.iter().map(|it| it.normalize_or(Vec3::Y))), VERTICES).into();
        }
        if !mesh.colors.is_empty() {
            all["COLOR_0"] =
                file.accessor(&arrays(mesh.colors.iter().map(|it| it.clamp(Vec3::ZERO, Vec3::ONE))), VERTICES).into();
        }
        let is_textured = mesh.pieces.iter().any(|piece| materials[piece.material as usize].is_textured());
        let mut sets = Vec::from_iter((is_textured || !mesh.uvs.is_empty()).then(|| mesh.uvs.clone()));
        let mut is_torn = false;
        for (polygons, set) in mesh.polygons.iter().flat_map(|it| it.uv_sets.iter().skip(1).map(move |set| (it, set))) {
            let mut own = vec![None; count];
            for (&vertex, &at) in polygons.corners.iter().zip(&set.indices) {
                is_torn |= *own[vertex as usize].get_or_insert(set.values[at as usize]) != set.values[at as usize];
            }
            sets.push(own.into_iter().map(Option::unwrap_or_default).collect());
        }
        for (at, mut set) in sets.into_iter().enumerate() {
            set.resize(count, Vec2::ZERO);
            let flipped: Vec<_> = set.iter().map(|uv| [uv.x, 1.0 - uv.y]).collect();
            all[format!("TEXCOORD_{at}")] = file.accessor(&flipped, VERTICES).into();
        }
        let weighted = |vertex: usize| skin.into_iter().flat_map(move |skin| skin.of(vertex));
        for set in 0..(0..count).map(|vertex| weighted(vertex).count()).max().unwrap_or(0).div_ceil(4) {
            let (mut joints, mut weights) = (vec![[0u16; 4]; count], vec![[0.0f32; 4]; count]);
            for vertex in 0..count {
                for (lane, (joint, weight)) in weighted(vertex).skip(4 * set).take(4).enumerate() {
                    (joints[vertex][lane], weights[vertex][lane]) = (joint.0, weight);
                }
            }
            all[format!("JOINTS_{set}")] = file.accessor(&joints, VERTICES).into();
            all[format!("WEIGHTS_{set}")] = file.accessor(&weights, VERTICES).into();
        }
        if is_torn {
            self.warn(format!(
                "a further UV set of {:?} has seams where the first has none, and they are sewn shut",
                mesh.name
            ));
        }
        if mesh.polygons.as_ref().is_some_and(|polygons| polygons.subdivision.is_some()) {
            self.warn("glTF has no subdivision surfaces, so their cages are written".into());
        }
        all
    }

    /// A mesh's triangles, less those that are hidden.
    pub(super) fn runs(&mut self, mesh: &Mesh, materials: &[Material], hidden: &[bool]) -> Vec<Run> {
        let mut runs: BTreeMap<(usize, Option<u16>), Vec<[u32; 1]>> = BTreeMap::new();
        for piece in &mesh.pieces {
            let material = piece.material as usize;
            let is_tiled = !mesh.uvs.is_empty() && materials[material].textures().any(|texture| texture.tile.is_some());
            for at in piece.triangles.clone().map(|at| at as usize).filter(|&at| hidden.get(at) != Some(&true)) {
                let middle = || mesh.triangles[at].iter().map(|&vertex| mesh.uvs[vertex as usize]).sum::<Vec2>() / 3.0;
                let tile = is_tiled.then(|| (1001.0 + middle().floor().dot(Vec2::new(1.0, 10.0))) as u16);
                runs.entry((material, tile)).or_default().extend(mesh.triangles[at].map(|vertex| [vertex]));
            }
        }
        let run = |((material, tile), corners): (_, Vec<[u32; 1]>)| {
            let short = || corners.iter().map(|[vertex]| [*vertex as u16]).collect::<Vec<_>>();
            let is_short = mesh.positions.len() <= u16::MAX.into();
            let indices =
                if is_short { self.file.accessor(&short(), INDICES) } else { self.file.accessor(&corners, INDICES) };
            Run { material, tile, indices }
        };
        runs.into_iter().map(run).collect()
    }

    /// A morph that moves some vertex, whose vertices rise.
    pub(super) fn target(&mut self, mesh: &Mesh, morph: &Morph) -> Value {
        let mut offsets =
            |all: &[Vec3]| self.file.sparse(mesh.positions.len(), &morph.vertices, &arrays(all.iter().copied()));
        let normals =
            (!morph.normal_offsets.is_empty() && !mesh.normals.is_empty()).then(|| offsets(&morph.normal_offsets));
        json!({ "POSITION": offsets(&morph.position_offsets), "NORMAL": normals })
    }
}
