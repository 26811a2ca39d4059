//! The hierarchy, with FBX's three ways to inherit scale.

use glam::{DAffine3, DVec3};
use ufbx::{ElementType, InheritMode};
use walla_base::{Diagnostics, Result};

use super::file::{File, fixed_turns, label, matrix, rotation, vector};
use super::takes::Take;
use crate::graph::{Graph, Kind, Node, invertible};

/// With no rotations, a skeleton is taken to stand if it is this many times as tall as it is saved.
const STANDING: std::ops::Range<f64> = 0.9..1.5;

/// A node's place in the graph.
pub(super) fn index(node: &ufbx::Node) -> usize {
    node.element.typed_id as usize
}

/// All nodes, under a root that stands for the file. `is_take` asks for the skeleton's own rest pose, where there is no
/// skin to give one.
pub(super) fn graph<'a>(file: &File<'a>, takes: &[Take], is_take: bool) -> Result<Graph<'a>> {
    let saved = pose(file, |node| node.local_transform);
    let posed = is_take.then(|| rest_pose(file, &saved)).flatten().unwrap_or(saved);
    let node = |node: &ufbx::Ref<ufbx::Node>| Node {
        name: if node.element.name.is_empty() {
            format!("joint_{}", index(node))
        } else {
            node.element.name.to_string()
        },
        label: label(&node.element),
        children: node.children.iter().map(|child| index(child)).collect(),
        parent_from_node: node.parent.as_ref().map_or(DAffine3::IDENTITY, |parent| posed[index(parent)].inverse())
            * posed[index(node)],
        kind: match node.attrib_type {
            ElementType::Bone => Kind::Bone,
            ElementType::Mesh => Kind::Mesh,
            ElementType::Empty | ElementType::Unknown | ElementType::LodGroup if !node.is_root => Kind::Empty,
            _ => Kind::Equipment,
        },
        is_hidden: false,
        moves: takes.iter().any(|take| take.moves(node)),
    };
    Graph::new(file.path, &file.budget, file.scene.nodes.iter().map(node).collect())
}

/// model_from_node for every node, from each one's own transform. ufbx lists parents before their children.
pub(super) fn pose(file: &File, local: impl Fn(&ufbx::Node) -> ufbx::Transform) -> Vec<DAffine3> {
    let count = file.scene.nodes.len();
    let (mut model, mut unscaled) = (vec![file.space_from_file; count], vec![file.space_from_file; count]);
    let mut scales = vec![DVec3::ONE; count];
    for (node, parent) in file.scene.nodes.iter().filter_map(|node| Some((node, index(node.parent.as_ref()?)))) {
        let (own, at) = (local(node), index(node));
        let (mut translation, mut above) = (vector(own.translation), model[parent]);
        scales[at] = invertible(vector(own.scale));
        // Here the parent's scale moves the node, but does not shear it.
        if node.inherit_mode != InheritMode::Normal {
            let inherited = node.inherit_scale_node.as_ref().map_or(DVec3::ONE, |from| scales[index(from)]);
            (translation, above) = (translation * scales[parent], unscaled[parent]);
            scales[at] *= inherited;
        }
        unscaled[at] = above * DAffine3::from_rotation_translation(rotation(own.rotation), translation);
        model[at] = unscaled[at] * DAffine3::from_scale(scales[at]);
    }
    model
}

/// A take is saved in any pose. Its bind pose serves better, or else the one with no rotations, in which Maya and
/// MotionBuilder keep a skeleton's stance.
fn rest_pose(file: &File, saved: &[DAffine3]) -> Option<Vec<DAffine3>> {
    let bones = || file.scene.nodes.iter().filter(|node| node.bone.is_some());
    let bound = |node: &ufbx::Node| {
        let own = node.bind_pose.as_ref()?.bone_poses.iter().find(|own| index(&own.bone_node) == index(node))?;
        Some(file.space_from_file * matrix(&own.bone_to_world)).filter(|own| own.matrix3.determinant().is_normal())
    };
    if bones().all(|node| bound(node).is_some()) {
        return Some(file.scene.nodes.iter().map(|node| bound(node).unwrap_or(saved[index(node)])).collect());
    }
    let unturned = pose(file, |node| {
        let [pre, post] = fixed_turns(node);
        let [x, y, z, w] = (pre * post.conjugate()).to_array();
        let own = node.local_transform;
        if node.bone.is_some() { ufbx::Transform { rotation: ufbx::Quat { x, y, z, w }, ..own } } else { own }
    });
    let tallness = |pose: &[DAffine3]| {
        let heights = || bones().map(|node| pose[index(node)].translation.dot(file.space.up.vector().as_dvec3()));
        heights().fold(f64::MIN, f64::max) - heights().fold(f64::MAX, f64::min)
    };
    // Blender keeps a bone's stance in its rotation.
    let is_blender =
        matches!(file.scene.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii);
    (!is_blender && STANDING.contains(&(tallness(&unturned) / tallness(saved)))).then_some(unturned)
}

/// The nodes that have a mesh and are not hidden, in the file's order. Of levels of detail, only the finest.
pub(super) fn shown_meshes<'a>(file: &'a File, diagnostics: &mut Diagnostics) -> Vec<&'a ufbx::Node> {
    let lineage = |node: &'a ufbx::Node| std::iter::successors(Some(node), |node| node.parent.as_deref());
    let is_coarse = |node: &ufbx::Node| {
        let group = node.parent.as_ref().filter(|parent| parent.attrib_type == ElementType::LodGroup);
        group.is_some_and(|group| index(&group.children[0]) != index(node))
    };
    let mut all: Vec<_> = file.scene.nodes.iter().map(|node| &**node).filter(|node| node.mesh.is_some()).collect();
    all.sort_by_key(|node| node.element.element_id);
    let coarse = all.extract_if(.., |node| lineage(node).any(is_coarse));
    diagnostics.extend(file.left_out("coarser levels of detail are left out", coarse.map(|node| &node.element)));
    // Skeletons are hidden to unclutter a view, and what they carry is still meant.
    let hidden = all.extract_if(.., |node| lineage(node).any(|above| !above.visible && above.bone.is_none()));
    diagnostics.extend(file.left_out("hidden meshes are left out", hidden.map(|node| &node.element)));
    all
}
