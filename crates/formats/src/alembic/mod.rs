//! Alembic in its Ogawa form: meshes that move, and cameras.
//!
//! The reader is our own, since the reference library is a large C++ build and Walla needs only three of its schemas.

mod meshes;
mod ogawa;
mod tree;

use std::path::Path;

use glam::DVec2;
use walla_base::{Diagnostic, Diagnostics, FrameRate, Result};
use walla_scene::{CameraSample, FilmFit, MovingSet, Optics, RawCamera};

use crate::graph::Frames;
use meshes::Meshes;
use ogawa::{Archive, Property};
use tree::Tree;

/// Kinds of object that Walla does not read, and what they are called.
const UNREAD: [(&str, &str); 5] = [
    ("Curve", "curves"),
    ("Light", "lights"),
    ("Material", "materials"),
    ("NuPatch", "NURBS patches"),
    ("Points", "particles"),
];
/// Maya writes its film fit as a scale of the film back, with one of these names.
const FITS: [(&str, FilmFit); 4] = [
    ("sfilmFitHorz", FilmFit::Horizontal),
    ("sfilmFitVert", FilmFit::Vertical),
    ("sfilmFitFill", FilmFit::Fill),
    ("sfilmFitOver", FilmFit::Overscan),
];
/// When the shutter closes for an exporter that does not say. Seconds.
const UNSTATED_SHUTTER: f64 = 1.0 / 48.0;

fn frames(tree: &Tree, moving: &[Property]) -> Result<Frames> {
    Frames::over(moving.iter().flat_map(Property::span), 0.0, tree.rate().unwrap_or(FrameRate::FILM.fps()))
}

pub(crate) fn read_moving_set(path: &Path, diagnostics: &mut Diagnostics) -> Result<MovingSet> {
    let archive = Archive::open(path)?;
    let (tree, mut drawn, mut moving) = (Tree::read(path, &archive)?, Vec::new(), Vec::new());
    for (id, node) in tree.nodes.iter().enumerate() {
        let mut warn = |cause: String| diagnostics.push(Diagnostic::warning(cause).at(tree.place(id)));
        let [is_shown, is_hidden] = tree.visibility(id)?;
        if let Some((_, what)) = UNREAD.iter().find(|unread| is_shown && unread.0 == node.kind) {
            warn(format!("Walla does not read Alembic's {what}, so they are left out"));
        } else if is_shown && matches!(&node.kind[..], "PolyMesh" | "SubD") {
            if is_hidden {
                warn("Walla does not read changes of visibility, so this is always shown".into());
            }
            drawn.push(id);
            moving.extend(node.schema.child("P")?);
        }
        moving.extend(tree.channels(id)?);
    }
    let frames = frames(&tree, &moving)?;
    let mut meshes = Meshes { tree: &tree, frames, seconds: &frames.all_seconds(), materials: Vec::new() };
    let mut objects: Vec<_> = drawn.into_iter().map(|node| meshes.read(node, diagnostics)).collect::<Result<_>>()?;
    objects.retain(|object| !object.mesh.triangles.is_empty());
    let Frames { rate, first: first_frame, .. } = frames;
    Ok(MovingSet { objects, materials: meshes.materials, metres_per_unit: None, up: tree.up(), rate, first_frame })
}

pub(crate) fn read_cameras(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<RawCamera>> {
    let archive = Archive::open(path)?;
    let tree = Tree::read(path, &archive)?;
    let cameras = (0..tree.nodes.len()).filter(|&node| tree.nodes[node].kind == "Camera");
    cameras.map(|node| camera(&tree, node, diagnostics)).collect()
}

fn camera(tree: &Tree, node: usize, diagnostics: &mut Diagnostics) -> Result<RawCamera> {
    let (schema, no_lens) = (&tree.nodes[node].schema, || tree.error(node, "this camera has no lens"));
    let core = schema.child(".core")?.ok_or_else(no_lens)?;
    let mut moving = vec![core.clone()];
    for above in tree.lineage(node) {
        moving.extend(tree.channels(above)?);
    }
    let keyed = moving.iter().flat_map(|own| own.changing().map(|sample| own.time(sample)));
    let seconds = frames(tree, &moving)?.with_subframes(keyed);
    tree.archive.budget.poses(1, seconds.len())?;
    let mut camera =
        RawCamera { name: tree.nodes[node].path.clone(), up: tree.up(), rate: tree.rate(), ..RawCamera::default() };
    for (&seconds, &world_from_camera) in seconds.iter().zip(tree.places(node, &seconds)?.iter().cycle()) {
        let numbers: [f64; 16] = core.numbers_at(seconds)?.try_into().map_err(|_| no_lens())?;
        let [focal_length, width, right, height, up, squeeze, overscan @ .., _, _, open, close, _, _] = numbers;
        // The film is in centimetres, and an anamorphic lens sees more than its width.
        let [film, offset] = [DVec2::new(width, height), DVec2::new(right, up)]
            .map(|it| (it * DVec2::new(10.0 * squeeze, 10.0)).as_vec2());
        camera.samples.push(CameraSample {
            seconds,
            world_from_camera,
            optics: Optics { focal_length: focal_length as f32, film, offset },
        });
        camera.overscan = overscan.into_iter().fold(camera.overscan, |most, side| most.max(side as f32));
        camera.shutter =
            Some([open, close]).filter(|_| open != close && (open != 0.0 || (close - UNSTATED_SHUTTER).abs() > 1e-6));
    }
    let operations = schema.child(".filmBackOps")?.map(|own| own.words()).transpose()?.unwrap_or_default();
    let channels = schema.child(".filmBackChannels")?.map(|own| own.numbers(0)).transpose()?.unwrap_or_default();
    let mut channels = &channels[..];
    for operation in &operations {
        let nothing: &[f64] = match operation.bytes().next() {
            Some(b's') => &[1.0; 2],
            Some(b't') => &[0.0; 2],
            _ => &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
        };
        match (FITS.iter().find(|fit| fit.0 == operation), channels.split_off(..nothing.len())) {
            (Some(fit), _) => camera.fit = fit.1,
            (None, Some(own)) if own != nothing => {
                let cause = format!(
                    "Walla does not read the film back's operation {:?}",
                    operation.get(1..).unwrap_or_default()
                );
                diagnostics.push(Diagnostic::warning(cause).at(tree.place(node)));
            }
            _ => {}
        }
    }
    Ok(camera)
}
