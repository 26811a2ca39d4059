//! Checks a mesh once and settles its weights, so that the kernels need not.

use walla_anim::JointId;
use walla_base::{Diagnostic, Result, limits};
use walla_geom::MeshPiece;

use crate::{Morph, Skin, SkinnedMesh};

/// Weights are whole multiples of one over this, so that they sum to exactly 1 in any order and compress well.
/// The rounding moves a vertex by under 0.01 mm for each metre that its joints pull apart.
const WEIGHT_STEPS: f32 = 65_536.0;

pub(crate) fn check(part: &SkinnedMesh, joints: usize, materials: usize) -> Result<()> {
    let SkinnedMesh { mesh, skin, morphs } = part;
    let count = mesh.positions.len();
    limits::VERTICES.check(count as u64)?;
    let require = |holds: bool, fault: &str| -> Result<()> {
        if holds { Ok(()) } else { Err(Diagnostic::error(format!("the mesh {:?} has {fault}", mesh.name)).into()) }
    };
    let lengths = [mesh.normals.len(), mesh.uvs.len(), mesh.colors.len()];
    require(lengths.iter().all(|&length| length == 0 || length == count), "lists of different lengths")?;
    let vectors = mesh.positions.iter().chain(&mesh.normals).chain(&mesh.colors);
    let offsets = morphs.iter().flat_map(|morph| morph.position_offsets.iter().chain(&morph.normal_offsets));
    let finite = vectors.chain(offsets).all(|vector| vector.is_finite()) && mesh.uvs.iter().all(|uv| uv.is_finite());
    require(finite, "a value that is not a number")?;
    require(mesh.triangles.as_flattened().iter().all(|&vertex| (vertex as usize) < count), "an index out of range")?;
    let is_covered = MeshPiece::cover(&mesh.pieces, mesh.triangles.len(), materials);
    require(is_covered, "triangles without exactly one material")?;
    let entries = count * skin.influences;
    require(skin.joints.len() == entries && skin.weights.len() == entries, "too few or too many weights")?;
    let is_weighted = |vertex| skin.of(vertex).map(|(_, weight)| weight).sum::<f32>().is_normal();
    require((0..count).all(is_weighted), "a vertex that no joint moves")?;
    let in_skeleton = |vertex| skin.of(vertex).all(|(joint, _)| joint.index() < joints);
    require((0..count).all(in_skeleton), "a weight on a joint that is not there")?;
    let fits = |Morph { vertices, position_offsets, normal_offsets, .. }: &Morph| {
        vertices.iter().all(|&vertex| (vertex as usize) < count)
            && position_offsets.len() == vertices.len()
            && [0, vertices.len()].contains(&normal_offsets.len())
    };
    require(morphs.iter().all(fits), "a morph that does not fit it")
}

/// Leaves each vertex with a normal, and with its joints once each, heaviest first, in as few entries as will do.
pub(crate) fn settle(part: &mut SkinnedMesh) {
    if part.mesh.normals.is_empty() {
        part.mesh.compute_normals();
    }
    let all: Vec<_> = (0..part.mesh.positions.len()).map(|vertex| settled_weights(&part.skin, vertex)).collect();
    part.skin = Skin::of_lists(all);
}

fn settled_weights(skin: &Skin, vertex: usize) -> Vec<(JointId, f32)> {
    let mut own: Vec<(JointId, f32)> = Vec::new();
    for (joint, weight) in skin.of(vertex) {
        match own.iter_mut().find(|entry| entry.0 == joint) {
            Some(entry) => entry.1 += weight,
            None => own.push((joint, weight)),
        }
    }
    own.sort_by(|a, b| b.1.total_cmp(&a.1));
    let sum: f32 = own.iter().map(|entry| entry.1).sum();
    own.iter_mut().for_each(|entry| entry.1 = libm::roundf(entry.1 / sum * WEIGHT_STEPS) / WEIGHT_STEPS);
    own[0].1 = 1.0 - own[1..].iter().map(|entry| entry.1).sum::<f32>();
    own.retain(|entry| entry.1 > 0.0);
    own
}
