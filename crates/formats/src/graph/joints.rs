//! Makes one skeleton of rigid joints from the nodes.
//!
//! A node's matrix is split as `model_from_node = model_from_joint * joint_from_node`. The first is rigid and moves.
//! The second holds the default pose's scale, so it can be folded into children's offsets and into vertices. What a
//! clip adds to that scale is its stretch.

use glam::{DAffine3, DQuat, Quat};
use walla_anim::{Joint, JointId, Rigid, Skeleton};
use walla_base::{Diagnostic, Diagnostics, Result, limits};

use super::{Graph, Kind, Part, rigid_part, rotation_of};

/// Lists by node index.
pub(crate) struct Joints<'a> {
    pub graph: &'a Graph<'a>,
    /// The joint that a node became.
    pub id: Vec<Option<JointId>>,
    /// model_from_joint in the default pose.
    pub(super) default: Vec<DAffine3>,
    /// model_from_joint at rest.
    rest: Vec<DAffine3>,
    /// Whether the skins were bound in the rest pose. If not, that is the default pose.
    pub(super) is_bind_pose: bool,
    /// For each of the character's meshes, its node and the names of its morphs.
    pub(super) meshes: Vec<(usize, Vec<String>)>,
}

impl<'a> Joints<'a> {
    pub(super) fn new(graph: &'a Graph, parts: &[Part], diagnostics: &mut Diagnostics) -> Result<Self> {
        let kept = kept_nodes(graph, parts);
        limits::JOINTS.check(kept.iter().filter(|&&kept| kept).count() as u64)?;
        let mut id = vec![None; kept.len()];
        graph.order.iter().filter(|&&node| kept[node]).zip(0..).for_each(|(&node, at)| id[node] = Some(JointId(at)));
        let default: Vec<_> = graph.model_from_node.iter().copied().map(rigid_part).collect();
        let named = |part: &Part| (part.node, part.mesh.morphs.iter().map(|morph| morph.name.clone()).collect());
        let meshes = parts.iter().map(named).collect();
        let mut joints = Self { graph, id, rest: default.clone(), default, is_bind_pose: false, meshes };
        match joints.bind_pose(parts) {
            Ok(rest) => (joints.rest, joints.is_bind_pose) = (rest, true),
            Err(node) => {
                let cause = "the skins have no rigid bind pose in common, so the default pose is used";
                diagnostics.push(Diagnostic::warning(cause).at(graph.place(node)));
            }
        }
        Ok(joints)
    }

    /// The nodes that are joints, in the skeleton's order.
    pub fn kept(&self) -> impl Iterator<Item = (usize, JointId)> {
        self.graph.order.iter().filter_map(|&node| Some((node, self.id[node]?)))
    }

    pub(super) fn parent(&self, node: usize) -> Option<usize> {
        self.graph.parent[node].filter(|&parent| self.id[parent].is_some())
    }

    /// The joint at or above a node, and joint_from_node.
    pub(super) fn carrier(&self, node: usize) -> (usize, DAffine3) {
        let joint = self.graph.lineage(node).find(|&above| self.id[above].is_some()).unwrap_or(node);
        (joint, self.default[joint].inverse() * self.graph.model_from_node[node])
    }

    /// The joint that carries a node, and model_from_node in the bind pose.
    pub fn at_rest(&self, node: usize) -> (JointId, DAffine3) {
        let (joint, joint_from_node) = self.carrier(node);
        (self.id[joint].unwrap_or_default(), self.rest[joint] * joint_from_node)
    }

    /// From the space that a joint's keys are in to its parent joint's, or to the model's for a root.
    pub fn parent_from_keys(&self, node: usize) -> DAffine3 {
        self.parent(node).map_or(self.graph.model_from_parent(node), |parent| self.carrier(parent).1)
    }

    /// The fixed turns before and after a node's own rotation that make it its joint's. `own` is the one that goes with
    /// the joint's `local`.
    pub fn turns_around(&self, node: usize, own: DQuat, local: Quat) -> [Quat; 2] {
        let above = self.parent_from_keys(node).matrix3;
        // A mirror is a turn times -1, and that -1 commutes with every rotation.
        let turn = rotation_of(above * above.determinant().signum());
        [turn.as_quat(), ((turn * own).conjugate() * local.as_dquat()).as_quat()]
    }

    /// Whether a node is no joint, and moves by itself under nothing that does.
    pub fn is_goal(&self, node: usize) -> bool {
        let is_fixed = |above: usize| self.id[above].is_none() && !self.graph.nodes[above].moves;
        let own = &self.graph.nodes[node];
        self.id[node].is_none()
            && own.moves
            && own.kind == Kind::Empty
            && self.graph.lineage(node).skip(1).all(is_fixed)
    }

    /// parent_from_joint in the default pose.
    pub fn default_local(&self, node: usize) -> Rigid {
        self.local(&self.default, node)
    }

    /// parent_from_joint at rest.
    pub(super) fn rest_local(&self, node: usize) -> Rigid {
        self.local(&self.rest, node)
    }

    pub fn local(&self, pose: &[DAffine3], node: usize) -> Rigid {
        let local = self.parent(node).map_or(pose[node], |parent| pose[parent].inverse() * pose[node]);
        Rigid { rotation: rotation_of(local.matrix3).as_quat(), translation: local.translation.as_vec3() }
    }

    pub(super) fn skeleton(&self) -> Result<Skeleton> {
        let joint = |(node, _): (usize, JointId)| {
            let nodes = &self.graph.nodes;
            // Exporters mark a last bone's end with one empty node.
            let tip = match nodes[node].children[..] {
                [end] if self.id[end].is_none() && nodes[end].kind != Kind::Mesh => Some(end),
                _ => None,
            };
            let tip = tip.map(|end| self.carrier(end).1.translation.as_vec3());
            let parent = self.parent(node).and_then(|at| self.id[at]);
            Joint { name: nodes[node].name.clone(), parent, rest: self.rest_local(node), tip }
        };
        Skeleton::new(self.kept().map(joint).collect())
    }
}

/// Which nodes become joints: bones, those of skins, animated ones that carry something, and those in between.
fn kept_nodes(graph: &Graph, parts: &[Part]) -> Vec<bool> {
    let mut kept: Vec<_> = graph.nodes.iter().map(|node| node.kind == Kind::Bone && !node.is_hidden).collect();
    parts.iter().flat_map(|part| &part.joints).for_each(|joint| kept[joint.0] = true);
    if parts.is_empty() && !kept.contains(&true) {
        // Motion exported without a body has no skin to name its joints.
        kept = graph.nodes.iter().map(|node| !node.is_hidden && node.kind != Kind::Equipment).collect();
    }
    let props = || parts.iter().filter(|part| part.joints.is_empty()).map(|part| part.node);
    let upward = |mut marks: Vec<bool>| {
        for &node in graph.order.iter().rev() {
            if let Some(parent) = graph.parent[node] {
                marks[parent] |= marks[node];
            }
        }
        marks
    };
    let mut carries = kept.clone();
    props().for_each(|node| carries[node] = true);
    let carries = upward(carries);
    for (node, carries) in carries.into_iter().enumerate() {
        kept[node] |= carries && graph.nodes[node].moves;
    }
    for node in props() {
        kept[node] |= !graph.lineage(node).any(|above| kept[above]);
    }
    let above_joint = upward(kept.clone());
    for &node in &graph.order {
        kept[node] |= above_joint[node] && graph.parent[node].is_some_and(|parent| kept[parent]);
    }
    kept
}
