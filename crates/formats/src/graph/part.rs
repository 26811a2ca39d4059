//! A mesh as its file ties it to nodes.

use glam::{Affine3A, DAffine3, Mat3A, Vec3};
use walla_base::Result;
use walla_rig::{Morph, SkinnedMesh};

use super::Graph;

/// A mesh in its own space.
#[derive(Default)]
pub(crate) struct Part {
    /// The node that has it.
    pub node: usize,
    /// Its weights index `joints`, or are all on entry 0 if there are none.
    pub mesh: SkinnedMesh,
    /// Its skin's nodes, each with node_from_mesh. With none, it is in the space of its own node and follows that.
    pub joints: Vec<(usize, DAffine3)>,
    /// For each of the file's points, how much of its skinning is by dual quaternions. Empty if all is linear.
    pub dual: Vec<f32>,
}

impl Part {
    /// What its weights index.
    pub(super) fn ties(&self) -> Vec<(usize, DAffine3)> {
        if self.joints.is_empty() { vec![(self.node, DAffine3::IDENTITY)] } else { self.joints.clone() }
    }

    /// Its skin's joints, each with whether any vertex uses it.
    pub(super) fn used_joints(&self) -> Vec<(usize, DAffine3, bool)> {
        let mut joints: Vec<_> = self.joints.iter().map(|&(node, matrix)| (node, matrix, false)).collect();
        let entries = self.mesh.skin.joints.iter().zip(&self.mesh.skin.weights);
        for (joint, _) in entries.filter(|(_, weight)| **weight > 0.0 && !self.joints.is_empty()) {
            joints[joint.index()].2 = true;
        }
        joints
    }

    /// Moves each vertex by the weighted sum of its joints' matrices, morphs and all.
    pub(super) fn bake(&mut self, graph: &Graph, new_from_old: &[Affine3A]) -> Result<()> {
        let SkinnedMesh { mesh, skin, morphs } = &mut self.mesh;
        let mut linear = Vec::with_capacity(mesh.positions.len());
        for (vertex, (position, normal)) in mesh.positions.iter_mut().zip(&mut mesh.normals).enumerate() {
            let mut sum = Affine3A::ZERO;
            for (joint, weight) in skin.of(vertex) {
                sum.matrix3 += new_from_old[joint.index()].matrix3 * weight;
                sum.translation += new_from_old[joint.index()].translation * weight;
            }
            let (x, y, z) = (sum.matrix3.x_axis, sum.matrix3.y_axis, sum.matrix3.z_axis);
            let for_normals = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y)) * sum.matrix3.determinant().signum();
            let length = (for_normals * *normal).length();
            let for_normals = if length.is_normal() { for_normals / length } else { Mat3A::IDENTITY };
            (*position, *normal) = (sum.transform_point3(*position), (for_normals * *normal).normalize_or(Vec3::Y));
            linear.push((sum.matrix3, for_normals));
        }
        if 2 * linear.iter().filter(|(matrix, _)| matrix.determinant() < 0.0).count() > linear.len() {
            mesh.flip();
        }
        for Morph { vertices, position_offsets, normal_offsets, .. } in morphs.iter_mut() {
            let matrices = vertices.iter().map(|&vertex| &linear[vertex as usize]);
            position_offsets.iter_mut().zip(matrices.clone()).for_each(|(offset, matrix)| *offset = matrix.0 * *offset);
            normal_offsets.iter_mut().zip(matrices).for_each(|(offset, matrix)| *offset = matrix.1 * *offset);
        }
        let offsets = morphs.iter().flat_map(|morph| morph.position_offsets.iter().chain(&morph.normal_offsets));
        if !mesh.positions.iter().chain(offsets).all(|point| point.is_finite()) {
            return Err(graph.error(self.node, "its transforms take its vertices beyond the range of numbers"));
        }
        Ok(())
    }
}
