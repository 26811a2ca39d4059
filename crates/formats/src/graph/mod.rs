//! From a file's hierarchy of nodes, with any scale and shear, to a character with one skeleton of rigid joints.
//!
//! A reader lists its [`Node`]s in a [`Graph`] and its meshes as [`Part`]s. [`Graph::character`] binds them, and gives
//! the [`Joints`] that carry the nodes' motion over to the skeleton.

mod bind;
mod joints;
mod morphs;
mod moving;
mod part;
mod sampled;

use std::path::Path;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use walla_base::{Diagnostic, Diagnostics, Error, Place, Result, files, limits};
use walla_geom::Mesh;
use walla_rig::{Bound, Character, Deformer};

pub(crate) use joints::Joints;
pub(crate) use morphs::NodeMorphs;
pub(crate) use moving::Frames;
pub(crate) use part::Part;

use crate::budget::Budget;

/// A scale of zero, which hides a node, is raised to this so that its matrix has an inverse.
const LEAST_SCALE: f64 = 1e-9;

/// What a node is for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// It only holds a place.
    #[default]
    Empty,
    /// The file says that it is a joint.
    Bone,
    /// It has a mesh.
    Mesh,
    /// A camera or a light.
    Equipment,
}

/// A node in the file's default pose.
#[derive(Clone, Default)]
pub(crate) struct Node {
    /// Its joint's name, if it becomes one.
    pub name: String,
    /// What messages call it.
    pub label: String,
    pub children: Vec<usize>,
    pub parent_from_node: DAffine3,
    pub kind: Kind,
    /// Whether it is left out of the scene, with all that is under it.
    pub is_hidden: bool,
    /// Whether any clip moves it.
    pub moves: bool,
}

/// A checked hierarchy. Lists are by node, apart from `order`.
pub(crate) struct Graph<'a> {
    path: &'a Path,
    budget: Budget,
    pub nodes: Vec<Node>,
    /// All nodes, depth first.
    pub order: Vec<usize>,
    pub parent: Vec<Option<usize>>,
    /// In the default pose.
    pub model_from_node: Vec<DAffine3>,
}

impl<'a> Graph<'a> {
    /// The nodes' children must be in range.
    pub fn new(path: &'a Path, budget: &Budget, mut nodes: Vec<Node>) -> Result<Self> {
        nodes.iter_mut().for_each(|node| node.parent_from_node = with_inverse(node.parent_from_node));
        let count = nodes.len();
        let model_from_node = nodes.iter().map(|node| node.parent_from_node).collect();
        let mut graph =
            Self { path, budget: budget.clone(), nodes, order: Vec::new(), parent: vec![None; count], model_from_node };
        for (index, node) in graph.nodes.iter().enumerate() {
            if let Some(&twice) = node.children.iter().find(|&&child| graph.parent[child].replace(index).is_some()) {
                return Err(graph.error(twice, "this node is listed as a child twice"));
            }
        }
        let mut reached = vec![false; count];
        let mut stack: Vec<_> = (0..count).rev().filter(|&at| graph.parent[at].is_none()).map(|at| (at, 1)).collect();
        while let Some((index, depth)) = stack.pop() {
            limits::DEPTH.check(depth).map_err(|error| error.or_at(&graph.place(index)))?;
            graph.model_from_node[index] = graph.model_from_parent(index) * graph.model_from_node[index];
            graph.check(index, graph.model_from_node[index])?;
            graph.nodes[index].is_hidden |= graph.parent[index].is_some_and(|parent| graph.nodes[parent].is_hidden);
            graph.order.push(index);
            reached[index] = true;
            stack.extend(graph.nodes[index].children.iter().rev().map(|&child| (child, depth + 1)));
        }
        match reached.iter().position(|reached| !reached) {
            Some(lost) => Err(graph.error(lost, "the hierarchy has a cycle at or above this node")),
            None => Ok(graph),
        }
    }

    pub fn place(&self, node: usize) -> Place {
        Place::within(self.path, &self.nodes[node].label)
    }

    fn error(&self, node: usize, cause: &str) -> Error {
        Diagnostic::error(cause).at(self.place(node)).into()
    }

    fn check(&self, node: usize, transform: DAffine3) -> Result<()> {
        crate::sound::places(&[transform]).map_err(|cause| self.error(node, cause))
    }

    /// Fails if its file is too small to be posed on so many frames.
    pub fn afford(&self, frames: usize) -> Result<()> {
        self.budget.poses(self.nodes.len(), frames)
    }

    /// In the default pose.
    pub fn model_from_parent(&self, node: usize) -> DAffine3 {
        self.parent[node].map_or(DAffine3::IDENTITY, |parent| self.model_from_node[parent])
    }

    /// A node, its parent, and so on.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parent[node])
    }

    /// Turns a pose of parent_from_node into one of model_from_node.
    pub fn to_model(&self, mut pose: Vec<DAffine3>) -> Vec<DAffine3> {
        for &node in &self.order {
            pose[node] = self.parent[node].map_or(pose[node], |parent| pose[parent] * pose[node]);
        }
        pose
    }

    /// A character with no materials or clips yet, whose meshes are the parts in turn.
    pub fn character(&self, parts: Vec<Part>, diagnostics: &mut Diagnostics) -> Result<(Character, Joints<'_>)> {
        let joints = Joints::new(self, &parts, diagnostics)?;
        let mut character =
            Character { name: files::stem(self.path), skeleton: joints.skeleton()?, ..Character::default() };
        if character.skeleton.is_empty() {
            return Err(Diagnostic::error(crate::NO_FIGURE).into());
        }
        character.playback.pose = joints.sampled_clip(&[0.0], |_| self.model_from_node.clone())?;
        let rest = character.skeleton.rest_model();
        for mut part in parts {
            let carried = part.ties().into_iter().map(|(node, node_from_mesh)| {
                let (id, model_from_node) = joints.at_rest(node);
                (id, (model_from_node * node_from_mesh).as_affine3a())
            });
            let (ids, model_from_mesh): (Vec<_>, Vec<_>) = carried.unzip();
            let bound = (!joints.is_bind_pose && !part.joints.is_empty()).then(|| {
                let tie =
                    |(&id, &matrix): (&walla_anim::JointId, _)| (id, rest[id.index()].inverse().matrix() * matrix);
                Bound { part: part.mesh.clone(), joints: ids.iter().zip(&model_from_mesh).map(tie).collect() }
            });
            part.bake(self, &model_from_mesh)?;
            part.mesh.skin.joints.iter_mut().for_each(|joint| *joint = ids[joint.index()]);
            character.playback.deformers.push(Deformer { dual: part.dual, bound });
            character.meshes.push(part.mesh);
        }
        Ok((character, joints))
    }

    /// A part as it stands in the default pose.
    pub fn still(&self, mut part: Part) -> Result<Mesh> {
        let placed =
            part.ties().into_iter().map(|(node, from_mesh)| (self.model_from_node[node] * from_mesh).as_affine3a());
        part.bake(self, &placed.collect::<Vec<_>>())?;
        Ok(part.mesh.mesh)
    }
}

/// A scale that has an inverse.
pub(crate) fn invertible(scale: DVec3) -> DVec3 {
    scale.map(|along| if along.abs() < LEAST_SCALE { LEAST_SCALE } else { along })
}

/// A transform as it is, or if that flattens space, one with the same turn that all but does.
fn with_inverse(transform: DAffine3) -> DAffine3 {
    let DMat3 { x_axis, y_axis, z_axis } = transform.matrix3;
    if transform.matrix3.determinant() != 0.0 {
        return transform;
    }
    rigid_part(transform) * DAffine3::from_scale(invertible([x_axis, y_axis, z_axis].map(DVec3::length).into()))
}

/// The turn in a matrix. It keeps the direction of Y, which most rigs lay along the bone; a mirror is left in X.
pub(crate) fn rotation_of(matrix: DMat3) -> DQuat {
    let y = matrix.y_axis.normalize_or(DVec3::Y);
    let z = matrix.z_axis.reject_from_normalized(y).normalize_or(y.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(y.cross(z), y, z)).normalize()
}

/// A transform with its scale, shear and mirror taken out.
pub(crate) fn rigid_part(transform: DAffine3) -> DAffine3 {
    DAffine3::from_rotation_translation(rotation_of(transform.matrix3), transform.translation)
}
