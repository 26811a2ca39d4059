//! glTF 2 and GLB: characters and sets.
//!
//! The JSON is read into our own few structs rather than through the `gltf` crate, whose readers panic on bad offsets
//! and whose validation refuses files that every viewer plays.

mod clips;
mod document;
mod json;
mod materials;
mod meshes;
mod nodes;

use std::path::Path;

use walla_base::{Diagnostics, Result, Space};
use walla_rig::Character;
use walla_scene::Set;

use crate::graph::{Graph, Part};
use document::Document;
pub(crate) use document::side_files;
use materials::Materials;

pub(crate) fn read_character(path: &Path, diagnostics: &mut Diagnostics) -> Result<Character> {
    let file = Document::open(path, diagnostics)?;
    let graph = nodes::graph(&file)?;
    let mut materials = Materials::default();
    let parts = read_parts(&file, &graph, &mut materials, diagnostics)?;
    let (mut character, joints) = graph.character(parts, diagnostics)?;
    let clips = (0..file.json.animations.len()).map(|index| clips::read(&file, index, &joints, &character.skeleton));
    character.clips = clips.collect::<Result<_>>()?;
    (character.materials, character.playback.space) = (materials.list, Some(Space::default()));
    Ok(character)
}

/// Every mesh as it stands in the default pose.
pub(crate) fn read_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<Set> {
    let file = Document::open(path, diagnostics)?;
    let graph = nodes::graph(&file)?;
    let mut materials = Materials::default();
    let parts = read_parts(&file, &graph, &mut materials, diagnostics)?;
    Ok(Set::new(parts.into_iter().map(|part| graph.still(part)).collect::<Result<_>>()?, materials.list))
}

/// The mesh of each shown node that has triangles.
fn read_parts(
    file: &Document,
    graph: &Graph,
    materials: &mut Materials,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Part>> {
    let mut all = Vec::new();
    for node in (0..graph.nodes.len()).filter(|&at| !graph.nodes[at].is_hidden && file.json.nodes[at].mesh.is_some()) {
        let mesh = meshes::read(file, node, materials, diagnostics)?;
        if !mesh.mesh.triangles.is_empty() {
            all.push(nodes::part(file, node, mesh)?);
        }
    }
    Ok(all)
}
