//! glTF 2 and GLB: characters, sets and cameras.
//!
//! The JSON is read into our own few structs rather than through the `gltf` crate, whose readers panic on bad offsets
//! and whose validation refuses files that every viewer plays.

mod clips;
mod compression;
mod document;
mod json;
mod materials;
mod meshes;
mod nodes;
mod timeline;

use std::path::Path;

use walla_base::{Diagnostics, Place, Result, Space};
use walla_scene::{MovingSet, RawCamera, Set};

use crate::graph::{Graph, Part};
use crate::{Characters, drivers};
use document::Document;
pub(crate) use document::side_files;
use materials::Materials;
use timeline::Timeline;

pub(crate) fn read_character(path: &Path, diagnostics: &mut Diagnostics) -> Result<Characters> {
    let file = Document::open(path, diagnostics)?;
    let graph = nodes::graph(&file)?;
    let mut materials = Materials::default();
    let parts = read_parts(&file, &graph, &mut materials, diagnostics)?;
    let (mut character, joints) = graph.character(parts, diagnostics)?;
    let clips = (0..file.json.animations.len()).map(|index| clips::read(&file, index, (&joints, &character.skeleton)));
    character.clips = clips.collect::<Result<_>>()?;
    (character.materials, character.playback.space) = (materials.list, Some(Space::default()));
    let meshes = (0..file.json.nodes.len()).filter(|&node| file.json.nodes[node].mesh.is_some());
    character.playback.built_in = meshes.filter_map(|node| meshes::morph_targets(&file, node).ok()).flatten().collect();
    if let Some(text) = file.json.nodes.iter().find_map(|node| node.extras[drivers::GLTF_KEY].as_str()) {
        drivers::read(text, &mut character, Place::within(path, drivers::GLTF_KEY), diagnostics);
    }
    Ok((vec![character], file.budget.clone()))
}

/// Every mesh as it stands in the default pose.
pub(crate) fn read_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<MovingSet> {
    let file = Document::open(path, diagnostics)?;
    let graph = nodes::graph(&file)?;
    let mut materials = Materials::default();
    let parts = read_parts(&file, &graph, &mut materials, diagnostics)?;
    let meshes = parts.into_iter().map(|part| graph.still(part)).collect::<Result<_>>()?;
    Ok(MovingSet::from(Set::new(meshes, materials.list)).in_space(Space::default()))
}

pub(crate) fn read_moving_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<MovingSet> {
    let file = Document::open(path, diagnostics)?;
    let (graph, mut materials, space) = (nodes::graph(&file)?, Materials::default(), Space::default());
    let parts = read_parts(&file, &graph, &mut materials, diagnostics)?;
    let timeline = Timeline::new(&file, diagnostics)?;
    let set = graph.moving_set(parts, timeline.frames, |seconds| timeline.pose(&graph, seconds), &timeline.morphs)?;
    Ok(MovingSet { materials: materials.list, ..set }.in_space(space))
}

pub(crate) fn read_cameras(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<RawCamera>> {
    let file = Document::open(path, diagnostics)?;
    let graph = nodes::graph(&file)?;
    Timeline::new(&file, diagnostics)?.cameras(&file, &graph, diagnostics)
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
