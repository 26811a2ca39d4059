//! The node hierarchy in its default pose.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};
use walla_base::{Result, limits};

use super::document::Document;
use crate::text::LARGEST_NUMBER;

/// A scale of zero, which hides a node, is raised to this so that its matrix has an inverse.
const LEAST_SCALE: f64 = 1e-9;

/// Lists by node index, apart from `order`.
pub(super) struct Nodes {
    /// All nodes, depth first.
    pub order: Vec<usize>,
    pub parent: Vec<Option<usize>>,
    /// Whether the default scene holds it.
    pub shown: Vec<bool>,
    pub rotation: Vec<DQuat>,
    pub scale: Vec<DVec3>,
    pub model_from_node: Vec<DAffine3>,
}

impl Nodes {
    pub fn read(file: &Document) -> Result<Self> {
        let all = &file.json.nodes;
        let mut nodes = Self {
            order: Vec::new(),
            parent: vec![None; all.len()],
            shown: vec![file.json.scenes.is_empty(); all.len()],
            rotation: vec![DQuat::IDENTITY; all.len()],
            scale: vec![DVec3::ONE; all.len()],
            model_from_node: vec![DAffine3::IDENTITY; all.len()],
        };
        for (index, node) in all.iter().enumerate() {
            for &child in &node.children {
                file.get(all, ("node", child))?;
                if nodes.parent[child].replace(index).is_some() {
                    return Err(file.error(("node", child), "this node is listed as a child twice"));
                }
            }
        }
        if !file.json.scenes.is_empty() {
            for &root in &file.get(&file.json.scenes, ("scene", file.json.scene.unwrap_or(0)))?.nodes {
                file.get(all, ("node", root))?;
                nodes.shown[root] = true;
            }
        }
        let mut reached = vec![false; all.len()];
        let mut stack: Vec<_> = (0..all.len()).rev().filter(|&n| nodes.parent[n].is_none()).map(|n| (n, 1)).collect();
        while let Some((index, depth)) = stack.pop() {
            limits::DEPTH.check(depth).map_err(|error| error.or_at(&file.place(("node", index))))?;
            nodes.place(file, index)?;
            reached[index] = true;
            stack.extend(all[index].children.iter().rev().map(|&child| (child, depth + 1)));
        }
        match reached.iter().position(|reached| !reached) {
            Some(lost) => Err(file.error(("node", lost), "the hierarchy has a cycle at or above this node")),
            None => Ok(nodes),
        }
    }

    fn place(&mut self, file: &Document, index: usize) -> Result<()> {
        let node = &file.json.nodes[index];
        let (mut translation, mut rotation, mut scale) = (DVec3::from(node.translation), DQuat::IDENTITY, DVec3::ONE);
        if let Some(matrix) = node.matrix.filter(|matrix| *matrix != DMat4::IDENTITY.to_cols_array()) {
            let matrix = DAffine3::from_mat4(DMat4::from_cols_array(&matrix));
            (translation, rotation) = (matrix.translation, rotation_of(matrix.matrix3));
            let left = DMat3::from_quat(rotation).transpose() * matrix.matrix3;
            scale = DVec3::new(left.x_axis.x, left.y_axis.y, left.z_axis.z);
        } else {
            let given = node.rotation.map(DQuat::from_array).filter(|given| given.length().is_normal());
            rotation = given.map_or(rotation, DQuat::normalize);
            scale = node.scale.map_or(scale, DVec3::from);
        }
        let scale = scale.map(|along| if along.abs() < LEAST_SCALE { LEAST_SCALE } else { along });
        let model =
            self.model_from_parent(index) * DAffine3::from_scale_rotation_translation(scale, rotation, translation);
        if !model.to_cols_array().iter().all(|number| number.abs() <= LARGEST_NUMBER.into()) {
            return Err(file.error(("node", index), "its transform is too large"));
        }
        (self.rotation[index], self.scale[index], self.model_from_node[index]) = (rotation, scale, model);
        self.shown[index] |= self.parent[index].is_some_and(|parent| self.shown[parent]);
        self.order.push(index);
        Ok(())
    }

    pub fn model_from_parent(&self, node: usize) -> DAffine3 {
        self.parent[node].map_or(DAffine3::IDENTITY, |parent| self.model_from_node[parent])
    }

    /// A node, its parent, and so on.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parent[node])
    }

    /// The shown nodes that have a mesh, in the file's order.
    pub fn with_meshes(&self, file: &Document) -> Vec<usize> {
        (0..self.shown.len()).filter(|&node| self.shown[node] && file.json.nodes[node].mesh.is_some()).collect()
    }
}

/// The turn in a matrix. It keeps the direction of Y, which most rigs lay along the bone; a mirror is left in X.
pub(super) fn rotation_of(matrix: DMat3) -> DQuat {
    let y = matrix.y_axis.normalize_or(DVec3::Y);
    let z = matrix.z_axis.reject_from_normalized(y).normalize_or(y.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(y.cross(z), y, z)).normalize()
}

/// A transform with its scale, shear and mirror taken out.
pub(super) fn rigid_part(transform: DAffine3) -> DAffine3 {
    DAffine3::from_rotation_translation(rotation_of(transform.matrix3), transform.translation)
}
