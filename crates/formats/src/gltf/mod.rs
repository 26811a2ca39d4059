//! glTF 2 and GLB: characters and sets.
//!
//! The JSON is read into our own few structs rather than through the `gltf` crate, whose readers panic on bad offsets
//! and whose validation refuses files that every viewer plays.

mod clips;
mod document;
mod joints;
mod json;
mod materials;
mod meshes;
mod nodes;

use std::path::Path;

use walla_base::{Diagnostic, Diagnostics, Result, files};
use walla_rig::{Character, SkinnedMesh};
use walla_scene::Set;

use document::Document;
pub(crate) use document::side_files;
use joints::{Binding, Joints};
use materials::Materials;
use nodes::Nodes;

pub(crate) fn read_character(path: &Path, diagnostics: &mut Diagnostics) -> Result<Character> {
    let file = Document::open(path, diagnostics)?;
    let nodes = Nodes::read(&file)?;
    let mut materials = Materials::default();
    let (mut parts, mut bindings, mut owners) = (Vec::new(), Vec::new(), Vec::new());
    for (node, part) in read_meshes(&file, &nodes, &mut materials, diagnostics)? {
        bindings.push(Binding::read(&file, node, &part)?);
        parts.push(part);
        owners.push(node);
    }
    let joints = Joints::new(&file, &nodes, &bindings, diagnostics)?;
    let skeleton = joints.skeleton(&file)?;
    if skeleton.is_empty() {
        return Err(Diagnostic::error("this file has neither joints nor meshes").into());
    }
    for ((part, binding), node) in parts.iter_mut().zip(&bindings).zip(owners) {
        let carried = binding.joints.iter().map(|&(joint, node_from_mesh, _)| {
            let (id, model_from_node) = joints.at_rest(joint);
            (id, (model_from_node * node_from_mesh).as_affine3a())
        });
        let (ids, model_from_mesh): (Vec<_>, Vec<_>) = carried.unzip();
        meshes::bake(&file, node, part, &model_from_mesh)?;
        part.skin.joints.iter_mut().for_each(|joint| *joint = ids[joint.index()]);
    }
    let clips = (0..file.json.animations.len()).map(|index| clips::read(&file, index, &joints, &skeleton, diagnostics));
    let clips = clips.collect::<Result<_>>()?;
    Ok(Character { name: files::stem(path), skeleton, meshes: parts, materials: materials.list, clips, origin: None })
}

/// Every mesh as it stands in the default pose.
pub(crate) fn read_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<Set> {
    let file = Document::open(path, diagnostics)?;
    let nodes = Nodes::read(&file)?;
    let mut materials = Materials::default();
    let mut meshes = Vec::new();
    for (node, mut part) in read_meshes(&file, &nodes, &mut materials, diagnostics)? {
        let joints = Binding::read(&file, node, &part)?.joints;
        let placed = joints.iter().map(|joint| (nodes.model_from_node[joint.0] * joint.1).as_affine3a());
        meshes::bake(&file, node, &mut part, &placed.collect::<Vec<_>>())?;
        meshes.push(part.mesh);
    }
    Ok(Set::new(meshes, materials.list))
}

/// Each shown node that has triangles, with them.
fn read_meshes(
    file: &Document,
    nodes: &Nodes,
    materials: &mut Materials,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<(usize, SkinnedMesh)>> {
    let mut all = Vec::new();
    for node in nodes.with_meshes(file) {
        let part = meshes::read(file, node, materials, diagnostics)?;
        all.extend((!part.mesh.triangles.is_empty()).then_some((node, part)));
    }
    Ok(all)
}
