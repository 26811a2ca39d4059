//! A character as an importer or the stock makes it.

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{JointId, RawClip, Rigid, Skeleton};
use walla_geom::{Aabb, Material, Mesh};

use crate::{Origin, Playback};

/// Which joints move each vertex.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Skin {
    /// Entries per vertex, at least 1.
    pub influences: usize,
    /// `influences` for each vertex.
    pub joints: Vec<JointId>,
    /// Beside `joints`. Each vertex's sum to 1; unused entries are 0.
    pub weights: Vec<f32>,
}

impl Skin {
    /// So many vertices, all on the first joint.
    pub fn rigid(vertices: usize) -> Self {
        Self { influences: 1, joints: vec![JointId(0); vertices], weights: vec![1.0; vertices] }
    }

    /// From each vertex's joints and weights, which add up to 1.
    pub fn of_lists(all: Vec<Vec<(JointId, f32)>>) -> Self {
        let influences = all.iter().map(Vec::len).max().unwrap_or(1).max(1);
        let padded = |own: Vec<_>| own.into_iter().chain(std::iter::repeat((JointId(0), 0.0f32))).take(influences);
        let (joints, weights) = all.into_iter().flat_map(padded).unzip();
        Self { influences, joints, weights }
    }

    /// The joint that moves a vertex most.
    pub fn heaviest(&self, vertex: usize) -> JointId {
        self.of(vertex).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(JointId(0), |most| most.0)
    }

    /// The joints that move a vertex, with their weights.
    pub fn of(&self, vertex: usize) -> impl Iterator<Item = (JointId, f32)> {
        let entries = vertex * self.influences..(vertex + 1) * self.influences;
        entries.map(|entry| (self.joints[entry], self.weights[entry])).filter(|&(_, weight)| weight > 0.0)
    }
}

/// A blend shape: the vertices that it moves, and how far at weight 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Morph {
    /// As its file spells it.
    pub name: String,
    /// Rising.
    pub vertices: Vec<u32>,
    /// Beside `vertices`.
    pub position_offsets: Vec<Vec3>,
    /// Beside `vertices`, or none.
    pub normal_offsets: Vec<Vec3>,
}

impl Morph {
    /// From an offset for every vertex, less those that move by no more than `least`.
    pub fn sparse(name: &str, offsets: &[Vec3], least: f32) -> Self {
        let moved = offsets.iter().zip(0u32..).filter(|(offset, _)| offset.length() > least);
        let (position_offsets, vertices) = moved.map(|(&offset, vertex)| (offset, vertex)).unzip();
        Self { name: name.to_owned(), vertices, position_offsets, normal_offsets: Vec::new() }
    }
}

/// A mesh in the model space of its skeleton's rest pose. A rigid prop is skinned to one joint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SkinnedMesh {
    /// Its shape at rest.
    pub mesh: Mesh,
    /// Its weights.
    pub skin: Skin,
    /// Its blend shapes.
    pub morphs: Vec<Morph>,
}

impl SkinnedMesh {
    /// From weights and morphs that are given for the file's points alone.
    pub fn from_points(mesh: Mesh, mut skin: Skin, mut morphs: Vec<Morph>) -> Self {
        if let Some(polygons) = &mesh.polygons {
            polygons.spread(&mut skin.joints, skin.influences);
            polygons.spread(&mut skin.weights, skin.influences);
            for morph in &mut morphs {
                let own = morph.vertices.len();
                for (point, vertex) in polygons.copies.iter().zip(polygons.points..) {
                    if let Ok(at) = morph.vertices[..own].binary_search(point) {
                        morph.vertices.push(vertex);
                        morph.position_offsets.push(morph.position_offsets[at]);
                        morph.normal_offsets.extend(morph.normal_offsets.get(at).copied());
                    }
                }
            }
        }
        Self { mesh, skin, morphs }
    }
}

/// A skeleton with meshes, clips or both, in its file's units and axes. The rest pose is the bind pose, so a vertex
/// moves by `model_from_joint * inverse(model_from_joint at rest)`. A BVH take is one with no meshes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Character {
    /// The file's stem.
    pub name: String,
    /// The one skeleton of all its meshes and clips.
    pub skeleton: Skeleton,
    /// Its meshes.
    pub meshes: Vec<SkinnedMesh>,
    /// What the meshes' pieces index.
    pub materials: Vec<Material>,
    /// Its clips.
    pub clips: Vec<RawClip>,
    /// Where it lies, if that is on a USD stage.
    pub origin: Option<Origin>,
    /// What its file says of how to play it.
    pub playback: Playback,
}

impl Character {
    /// The box around its meshes at rest.
    pub fn bounds(&self) -> Aabb {
        self.meshes.iter().fold(Aabb::EMPTY, |all, part| all.union(part.mesh.bounds()))
    }

    /// Scales everything, then moves it by `new_from_old`.
    pub fn transform(&mut self, scale: f32, new_from_old: Rigid) {
        let Rigid { rotation, translation } = new_from_old;
        self.skeleton.transform(scale, new_from_old);
        let whole = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), rotation, translation);
        self.origin.iter_mut().for_each(|origin| origin.model_from_bind = whole.as_daffine3() * origin.model_from_bind);
        self.playback.drivers.scale(scale);
        let bound = self.playback.deformers.iter_mut().flat_map(|deformer| &mut deformer.bound);
        for (_, joint_from_mesh) in bound.flat_map(|bound| &mut bound.joints) {
            *joint_from_mesh = Affine3A::from_scale(Vec3::splat(scale)) * *joint_from_mesh;
        }
        for part in &mut self.meshes {
            part.mesh.transform(&whole);
            for morph in &mut part.morphs {
                morph.position_offsets.iter_mut().for_each(|offset| *offset = rotation * *offset * scale);
                morph.normal_offsets.iter_mut().for_each(|offset| *offset = rotation * *offset);
            }
        }
        let moved = |joint: JointId| if self.skeleton[joint].parent.is_none() { new_from_old } else { Rigid::IDENTITY };
        for rig in self.clips.iter_mut().map(|clip| &mut clip.rig) {
            rig.joints.iter_mut().for_each(|(joint, keys)| keys.transform(scale, moved(*joint)));
            rig.goals.iter_mut().for_each(|(_, keys)| keys.transform(scale, new_from_old));
        }
        for curves in self.clips.iter_mut().flat_map(|clip| &mut clip.joints) {
            let moved = moved(curves.joint);
            if let Some(curve) = &mut curves.translation {
                curve.transform(|value| moved.rotation * value * scale, Some(moved.translation));
            }
            if let Some(curve) = &mut curves.rotation {
                curve.transform(|value| moved.rotation * value, None);
            }
        }
    }
}

/// A name without its namespace or its path.
pub fn bare(name: &str) -> &str {
    name.rsplit([':', '|']).next().unwrap_or(name)
}
