//! The node hierarchy in its default pose, and the ties of meshes to it.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, Mat4};
use walla_base::{Result, limits};
use walla_rig::SkinnedMesh;

use super::document::Document;
use super::json;
use crate::graph::{Graph, Kind, Node, Part, invertible, rotation_of};

/// A node's transform, in the three parts that clips replace.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Local {
    pub fn of(node: &json::Node) -> Self {
        if let Some(matrix) = node.matrix.filter(|matrix| *matrix != DMat4::IDENTITY.to_cols_array()) {
            let DAffine3 { matrix3, translation } = DAffine3::from_mat4(DMat4::from_cols_array(&matrix));
            let rotation = rotation_of(matrix3);
            let scale = (DMat3::from_quat(rotation).transpose() * matrix3).diagonal();
            return Self { translation, rotation, scale: invertible(scale) };
        }
        let given = node.rotation.map(DQuat::from_array).filter(|given| given.length().is_normal());
        let (rotation, scale) =
            (given.map_or(DQuat::IDENTITY, DQuat::normalize), node.scale.map_or(DVec3::ONE, DVec3::from));
        Self { translation: node.translation.into(), rotation, scale: invertible(scale) }
    }

    pub fn matrix(self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(invertible(self.scale), self.rotation, self.translation)
    }
}

pub(super) fn graph<'a>(file: &Document<'a>) -> Result<Graph<'a>> {
    let all = &file.json.nodes;
    let node = |(index, node): (usize, &json::Node)| Node {
        name: node.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| format!("joint_{index}")),
        label: format!("node {index}"),
        children: node.children.clone(),
        parent_from_node: Local::of(node).matrix(),
        kind: node.mesh.map(|_| Kind::Mesh).or(node.camera.map(|_| Kind::Equipment)).unwrap_or_default(),
        ..Node::default()
    };
    let mut nodes: Vec<_> = all.iter().enumerate().map(node).collect();
    let checked = |node: usize| file.get(all, ("node", node)).map(|_| node);
    let mut is_root = vec![true; all.len()];
    for &child in all.iter().flat_map(|node| &node.children) {
        is_root[checked(child)?] = false;
    }
    if !file.json.scenes.is_empty() {
        nodes.iter_mut().zip(is_root).for_each(|(node, is_root)| node.is_hidden = is_root);
        for &root in &file.get(&file.json.scenes, ("scene", file.json.scene.unwrap_or(0)))?.nodes {
            nodes[checked(root)?].is_hidden = false;
        }
    }
    for &joint in file.json.skins.iter().flat_map(|skin| &skin.joints) {
        nodes[checked(joint)?].kind = Kind::Bone;
    }
    for target in file.json.animations.iter().flat_map(|animation| &animation.channels).map(|channel| &channel.target) {
        if let Some(node) = target.node {
            nodes[checked(node)?].moves |= target.path != "weights";
        }
    }
    Graph::new(file.path, &file.budget, nodes)
}

/// A node's mesh, with its skin's joints if it has any.
pub(super) fn part(file: &Document, node: usize, mesh: SkinnedMesh) -> Result<Part> {
    let Some(index) = file.json.nodes[node].skin.filter(|_| mesh.skin.influences > 1) else {
        return Ok(Part { node, mesh, ..Part::default() });
    };
    let skin = file.get(&file.json.skins, ("skin", index))?;
    let count = skin.joints.len();
    limits::JOINTS.check(count as u64).map_err(|error| error.or_at(&file.place(("skin", index))))?;
    let given = skin.inverse_bind_matrices.map(|accessor| file.floats::<16>(accessor)).transpose()?;
    let matrices = given.unwrap_or_else(|| vec![Mat4::IDENTITY.to_cols_array(); count]);
    if count == 0 || matrices.len() < count {
        return Err(file.error(("skin", index), format!("it has {count} joints and {} matrices", matrices.len())));
    }
    let matrices = matrices.iter().map(|matrix| DAffine3::from_mat4(DMat4::from_cols_array(&matrix.map(f64::from))));
    Ok(Part { node, mesh, joints: skin.joints.iter().copied().zip(matrices).collect(), ..Part::default() })
}
