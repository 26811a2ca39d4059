//! Makes one skeleton of rigid joints from the nodes, and finds its bind pose.
//!
//! A node's matrix is split as `model_from_node = model_from_joint * joint_from_node`. The first is rigid and moves.
//! The second holds all scale and never changes, so it can be folded into children's offsets and into vertices.

use glam::{DAffine3, DMat4, Mat4};
use walla_anim::{Joint, JointId, Rigid, Skeleton};
use walla_base::{Diagnostics, Result, limits};
use walla_rig::SkinnedMesh;

use super::document::Document;
use super::nodes::{Nodes, rigid_part, rotation_of};

/// Two matrices are one pose if they differ by less than this: in each axis, and as a share of the skeleton's size.
const SAME_POSE: f64 = 1e-3;
/// A bind pose stands in a place if its joints are on average within this share of the skeleton's size of it.
const SAME_PLACE: f64 = 0.25;

/// One mesh's tie to its skin.
pub(super) struct Binding {
    node: usize,
    /// For each joint of the skin: its node, node_from_mesh, and whether any vertex uses it.
    pub joints: Vec<(usize, DAffine3, bool)>,
    is_skin: bool,
}

impl Binding {
    /// A mesh that has no skin is bound to its own node.
    pub fn read(file: &Document, node: usize, part: &SkinnedMesh) -> Result<Self> {
        let Some(index) = file.json.nodes[node].skin.filter(|_| part.skin.influences > 1) else {
            return Ok(Self { node, joints: vec![(node, DAffine3::IDENTITY, true)], is_skin: false });
        };
        let skin = file.get(&file.json.skins, ("skin", index))?;
        let count = skin.joints.len();
        limits::JOINTS.check(count as u64).map_err(|error| error.or_at(&file.place(("skin", index))))?;
        let given = skin.inverse_bind_matrices.map(|accessor| file.floats::<16>(accessor)).transpose()?;
        let matrices = given.unwrap_or_else(|| vec![Mat4::IDENTITY.to_cols_array(); count]);
        if count == 0 || matrices.len() < count {
            return Err(file.error(("skin", index), format!("it has {count} joints and {} matrices", matrices.len())));
        }
        let mut joints = Vec::with_capacity(count);
        for (&joint, matrix) in skin.joints.iter().zip(matrices) {
            file.get(&file.json.nodes, ("node", joint))?;
            joints.push((joint, DAffine3::from_mat4(DMat4::from_cols_array(&matrix.map(f64::from))), false));
        }
        for (joint, _) in part.skin.joints.iter().zip(&part.skin.weights).filter(|(_, weight)| **weight > 0.0) {
            joints[joint.index()].2 = true;
        }
        Ok(Self { node, joints, is_skin: true })
    }
}

/// Lists by node index.
pub(super) struct Joints<'a> {
    pub nodes: &'a Nodes,
    /// The joint that a node became.
    pub id: Vec<Option<JointId>>,
    /// model_from_joint in the default pose.
    default: Vec<DAffine3>,
    /// model_from_joint in the bind pose.
    rest: Vec<DAffine3>,
}

impl<'a> Joints<'a> {
    pub fn new(file: &Document, nodes: &'a Nodes, bindings: &[Binding], diagnostics: &mut Diagnostics) -> Result<Self> {
        let kept = kept_nodes(file, nodes, bindings)?;
        limits::JOINTS.check(kept.iter().filter(|&&kept| kept).count() as u64)?;
        let mut id = vec![None; kept.len()];
        nodes.order.iter().filter(|&&node| kept[node]).zip(0..).for_each(|(&node, at)| id[node] = Some(JointId(at)));
        let default: Vec<_> = nodes.model_from_node.iter().copied().map(rigid_part).collect();
        let mut joints = Self { nodes, id, rest: default.clone(), default };
        match joints.bind_pose(bindings) {
            Ok(rest) => joints.rest = rest,
            Err(node) => {
                diagnostics.push(file.warning(
                    ("node", node),
                    "the skins have no rigid bind pose in common, so the default pose is used",
                ))
            }
        }
        Ok(joints)
    }

    /// The nodes that are joints, in the skeleton's order.
    pub fn kept(&self) -> impl Iterator<Item = (usize, JointId)> {
        self.nodes.order.iter().filter_map(|&node| Some((node, self.id[node]?)))
    }

    fn parent(&self, node: usize) -> Option<usize> {
        self.nodes.parent[node].filter(|&parent| self.id[parent].is_some())
    }

    /// The joint at or above a node, and joint_from_node.
    fn carrier(&self, node: usize) -> (usize, DAffine3) {
        let joint = self.nodes.lineage(node).find(|&above| self.id[above].is_some()).unwrap_or(node);
        (joint, self.default[joint].inverse() * self.nodes.model_from_node[node])
    }

    /// The joint that carries a node, and model_from_node in the bind pose.
    pub fn at_rest(&self, node: usize) -> (JointId, DAffine3) {
        let (joint, joint_from_node) = self.carrier(node);
        (self.id[joint].unwrap_or_default(), self.rest[joint] * joint_from_node)
    }

    /// From the space that a joint's keys are in to its parent joint's, or to the model's for a root.
    pub fn parent_from_keys(&self, node: usize) -> DAffine3 {
        self.parent(node).map_or(self.nodes.model_from_parent(node), |parent| self.carrier(parent).1)
    }

    /// parent_from_joint in the default pose.
    pub fn default_local(&self, node: usize) -> Rigid {
        self.local(&self.default, node)
    }

    fn local(&self, pose: &[DAffine3], node: usize) -> Rigid {
        let local = self.parent(node).map_or(pose[node], |parent| pose[parent].inverse() * pose[node]);
        Rigid { rotation: rotation_of(local.matrix3).as_quat(), translation: local.translation.as_vec3() }
    }

    pub fn skeleton(&self, file: &Document) -> Result<Skeleton> {
        let joint = |(node, _): (usize, JointId)| {
            let source = &file.json.nodes[node];
            let name = source.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| format!("joint_{node}"));
            // Exporters mark a last bone's end with one empty node.
            let tip = match source.children[..] {
                [end] if self.id[end].is_none() && file.json.nodes[end].mesh.is_none() => Some(end),
                _ => None,
            };
            let tip = tip.map(|end| self.carrier(end).1.translation.as_vec3());
            Joint {
                name,
                parent: self.parent(node).and_then(|at| self.id[at]),
                rest: self.local(&self.rest, node),
                tip,
            }
        };
        Skeleton::new(self.kept().map(joint).collect())
    }

    /// The pose that the inverse bind matrices describe, or the node at which they stop describing one.
    fn bind_pose(&self, bindings: &[Binding]) -> std::result::Result<Vec<DAffine3>, usize> {
        let places = || self.kept().map(|(node, _)| self.default[node].translation);
        let middle = places().sum::<glam::DVec3>() / places().count().max(1) as f64;
        let size = 2.0 * places().map(|place| place.distance(middle)).fold(1e-6, f64::max);
        let same = |a: DAffine3, b: DAffine3| {
            a.matrix3.abs_diff_eq(b.matrix3, SAME_POSE) && a.translation.abs_diff_eq(b.translation, SAME_POSE * size)
        };
        let mut found: Vec<Option<DAffine3>> = vec![None; self.id.len()];
        for binding in bindings.iter().filter(|binding| binding.is_skin) {
            // Exporters leave the matrix of a joint that moves nothing at the identity, or at zero.
            let telling = binding.joints.iter().filter(|joint| joint.2 || joint.1 != DAffine3::IDENTITY);
            let joints =
                telling.map(|&(node, node_from_mesh, used)| (node, self.carrier(node).1 * node_from_mesh, used));
            let mut joints: Vec<_> = joints.collect();
            joints.sort_by_key(|&(node, _, used)| (!used, self.id[node]));
            let shared = joints.iter().filter(|joint| joint.2).find_map(|joint| Some(found[joint.0]? * joint.1));
            let model_from_mesh = shared.unwrap_or_else(|| self.placement(binding.node, &joints, size));
            for (node, joint_from_mesh, used) in joints {
                let model_from_joint = model_from_mesh * joint_from_mesh.inverse();
                let rigid = rigid_part(model_from_joint);
                if same(found[node].unwrap_or(rigid), model_from_joint) {
                    found[node].get_or_insert(rigid);
                } else if used {
                    return Err(node);
                }
            }
        }
        let mut rest = self.default.clone();
        for (node, _) in self.kept() {
            let follows = |parent: usize| rest[parent] * self.default[parent].inverse() * self.default[node];
            rest[node] = found[node].or(self.parent(node).map(follows)).unwrap_or(rest[node]);
        }
        Ok(rest)
    }

    /// model_from_mesh for a skin. Pinning its top joint to the default pose always serves, but would tilt the whole
    /// body with a tilted pelvis, so a space of the file is taken instead when the body stands there.
    fn placement(&self, mesh_node: usize, joints: &[(usize, DAffine3, bool)], size: f64) -> DAffine3 {
        let Some(&(top, top_from_mesh, _)) = joints.first() else { return DAffine3::IDENTITY };
        let pinned = self.default[top] * top_from_mesh;
        let used = || joints.iter().filter(|joint| joint.2);
        let miss = |model_from_mesh: DAffine3| {
            let bound = |joint: &(usize, DAffine3, bool)| (model_from_mesh * joint.1.inverse()).translation;
            used().map(|joint| bound(joint).distance(self.default[joint.0].translation)).sum::<f64>()
                / used().count() as f64
        };
        if miss(pinned) < SAME_POSE * size {
            return pinned;
        }
        let spaces = self.nodes.lineage(top).skip(1).chain([mesh_node]).map(|node| self.nodes.model_from_node[node]);
        let keeps_scale = |space: &DAffine3| {
            let model_from_top = *space * top_from_mesh.inverse();
            model_from_top.matrix3.abs_diff_eq(rigid_part(model_from_top).matrix3, SAME_POSE)
        };
        let scored = spaces.chain([DAffine3::IDENTITY]).filter(keeps_scale).map(|space| (miss(space), space));
        let best = scored.min_by(|a, b| a.0.total_cmp(&b.0));
        best.filter(|best| best.0 < SAME_PLACE * size).map_or(pinned, |best| best.1)
    }
}

/// Which nodes become joints: those of skins, animated ones that carry something, and those in between.
fn kept_nodes(file: &Document, nodes: &Nodes, bindings: &[Binding]) -> Result<Vec<bool>> {
    let all = &file.json.nodes;
    let mut kept = vec![false; all.len()];
    for &joint in file.json.skins.iter().flat_map(|skin| &skin.joints) {
        file.get(all, ("node", joint))?;
        kept[joint] |= nodes.shown[joint];
    }
    bindings.iter().filter(|b| b.is_skin).flat_map(|b| &b.joints).for_each(|joint| kept[joint.0] = true);
    if bindings.is_empty() && !kept.contains(&true) {
        // Motion exported without a body has no skin to name its joints.
        kept = (0..all.len()).map(|node| nodes.shown[node] && all[node].camera.is_none()).collect();
    }
    let props = || bindings.iter().filter(|binding| !binding.is_skin).map(|binding| binding.node);
    let upward = |mut marks: Vec<bool>| {
        for &node in nodes.order.iter().rev() {
            if let Some(parent) = nodes.parent[node] {
                marks[parent] |= marks[node];
            }
        }
        marks
    };
    let mut carries = kept.clone();
    props().for_each(|node| carries[node] = true);
    let carries = upward(carries);
    for target in file.json.animations.iter().flat_map(|animation| &animation.channels).map(|channel| &channel.target) {
        if let Some(node) = target.node {
            file.get(all, ("node", node))?;
            kept[node] |= carries[node] && matches!(target.path.as_str(), "translation" | "rotation");
        }
    }
    for node in props() {
        kept[node] |= !nodes.lineage(node).any(|above| kept[above]);
    }
    let above_joint = upward(kept.clone());
    for &node in &nodes.order {
        kept[node] |= above_joint[node] && nodes.parent[node].is_some_and(|parent| kept[parent]);
    }
    Ok(kept)
}
