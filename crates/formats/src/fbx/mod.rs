//! FBX, binary and ASCII, through ufbx: characters, clips, sets, cameras and point caches.
//!
//! ufbx parses the file and evaluates its curves, layers and pivots. Hierarchies, skins and shapes are played by Walla.

mod authored;
mod caches;
mod cameras;
mod file;
mod materials;
mod meshes;
mod nodes;
mod shapes;
mod takes;

use std::path::{Path, PathBuf};

use walla_base::{Diagnostics, Result};
use walla_geom::Material;
use walla_scene::{MovingSet, RawCamera, Set};

use crate::Characters;
use crate::graph::{Frames, Graph, Part};
use file::{Content, File};
use materials::Materials;
use shapes::Shapes;
use takes::Take;

pub(crate) fn read_character(path: &Path, diagnostics: &mut Diagnostics) -> Result<Characters> {
    let file = File::open(path, Content::All)?;
    file.name_what_is_left_out(diagnostics);
    diagnostics.extend(caches::left_out(&file));
    let takes = Take::all(&file)?;
    let shown = nodes::shown_meshes(&file, diagnostics);
    let graph = nodes::graph(&file, &takes, shown.is_empty())?;
    let (parts, shapes, materials) = read_parts(&file, &graph, (&shown, &takes), diagnostics)?;
    let (mut character, joints) = graph.character(parts, diagnostics)?;
    character.clips = takes.iter().map(|take| take.clip(&joints, &shapes)).collect::<Result<_>>()?;
    joints.key_morphs(&mut character.playback.pose, &shapes.held());
    (character.materials, character.playback.space) = (materials, Some(file.space));
    character.playback.rate = Some(file.rate);
    Ok((vec![character], file.budget.clone()))
}

/// The meshes over the take that is named, or else the one that was open when the file was saved.
pub(crate) fn read_moving_set(path: &Path, take: Option<&str>, diagnostics: &mut Diagnostics) -> Result<MovingSet> {
    let file = File::open(path, Content::All)?;
    file.name_what_is_left_out(diagnostics);
    let takes: Vec<_> = Take::one(&file, take, diagnostics)?.into_iter().collect();
    let shown = nodes::shown_meshes(&file, diagnostics);
    let graph = nodes::graph(&file, &takes, false)?;
    let (mut parts, shapes, materials) = read_parts(&file, &graph, (&shown, &takes), diagnostics)?;
    let caches = caches::Caches::open(&file, &mut parts)?;
    let spans = takes.iter().map(|take| take.span).chain(caches.spans());
    let span = spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
    let frames = Frames::spanning(span, file.rate)?;
    let pose = |seconds: f64| takes.first().map_or_else(|| graph.model_from_node.clone(), |take| take.pose(seconds));
    let morphs = takes.first().map(|take| shapes.curves(take, frames)).unwrap_or_default();
    let mut set = graph.moving_set(parts, frames, pose, &morphs)?;
    caches.fill(&mut set, frames)?;
    Ok(MovingSet { materials, ..set }.in_space(file.space))
}

/// Every mesh as it stands in the default pose.
pub(crate) fn read_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<MovingSet> {
    let file = File::open(path, Content::All)?;
    file.name_what_is_left_out(diagnostics);
    diagnostics.extend(caches::left_out(&file));
    let (graph, shown) = (nodes::graph(&file, &[], false)?, nodes::shown_meshes(&file, diagnostics));
    let (parts, _, materials) = read_parts(&file, &graph, (&shown, &[]), diagnostics)?;
    let meshes = parts.into_iter().map(|part| graph.still(part)).collect::<Result<_>>()?;
    Ok(MovingSet::from(Set::new(meshes, materials)).in_space(file.space))
}

pub(crate) fn read_cameras(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<RawCamera>> {
    let file = File::open(path, Content::Motion)?;
    let takes: Vec<_> = Take::one(&file, None, diagnostics)?.into_iter().collect();
    cameras::read(&file, &nodes::graph(&file, &takes, false)?, takes.first(), diagnostics)
}

/// Whether any mesh takes its points from a cache.
pub(crate) fn has_caches(path: &Path) -> bool {
    File::open(path, Content::Names).is_ok_and(|file| !file.scene.cache_deformers.is_empty())
}

/// The images and point caches that are files of their own.
pub(crate) fn side_files(path: &Path) -> Vec<PathBuf> {
    let Ok(file) = File::open(path, Content::Names) else { return Vec::new() };
    materials::side_files(&file).chain(caches::side_files(&file)).collect()
}

/// The meshes of some nodes, with the shapes that some takes move and their materials.
fn read_parts<'a>(
    file: &'a File,
    graph: &Graph,
    (shown, takes): (&[&'a ufbx::Node], &[Take]),
    diagnostics: &mut Diagnostics,
) -> Result<(Vec<Part>, Shapes<'a>, Vec<Material>)> {
    let (mut parts, mut shapes, mut materials) = (Vec::new(), Shapes::default(), Materials::default());
    for (node, mesh) in shown.iter().filter_map(|&node| Some((node, node.mesh.as_deref()?))) {
        let slots: Vec<_> = materials.of_node(file, node, diagnostics);
        let morphs = shapes.read((nodes::index(node), mesh), takes);
        let part = meshes::read(file, (node, mesh), &slots, morphs, diagnostics);
        let part = part.map_err(|error| error.or_at(&graph.place(nodes::index(node))))?;
        parts.extend((!part.mesh.mesh.triangles.is_empty()).then_some(part));
    }
    Ok((parts, shapes, materials.list))
}
