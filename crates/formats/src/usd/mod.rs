//! USD stages: `.usda`, `.usdc`, `.usd` and `.usdz`.
//!
//! The reader is our own. The `openusd` crate (0.6, the last for our Rust) reads sound files, but of 200 binary layers
//! with one damaged byte it panicked on 15, and on 9 it aborted the process by taking memory for an unchecked count.

mod binary;
mod cameras;
mod compose;
mod figure;
mod layer;
mod location;
mod materials;
mod meshes;
mod objects;
mod origin;
mod packing;
mod places;
mod skins;
mod solids;
mod stacks;
mod stage;
mod text;
mod variants;
mod words;

use std::path::{Path, PathBuf};

use walla_base::{Diagnostics, Result, files};
use walla_rig::Character;
use walla_scene::{MovingSet, RawCamera};

use figure::Figure;
use materials::Materials;
use stage::{Prim, Stage};
pub use variants::VariantSet;

/// The metres in a unit of a stage that does not say.
const USUAL_UNIT: f64 = 0.01;

/// One character for each skeleton. A stage with none has its first animation's joints, or else rigid meshes.
pub(crate) fn read_characters(path: &Path, diagnostics: &mut Diagnostics) -> Result<crate::Characters> {
    let stage = Stage::open(path, diagnostics)?;
    let shown = stage.root().shown(diagnostics)?;
    let drawn = objects::drawn(&shown, diagnostics)?;
    let of_kind = |kind: &'static str| shown.iter().copied().filter(move |prim| prim.kind() == kind);
    let figure = |(id, meshes)| Figure::of(Prim { stage: &stage, id }, meshes);
    let mut figures: Vec<Figure> = objects::by_skeleton(&drawn).into_iter().map(figure).collect();
    if figures.is_empty() {
        figures.extend(of_kind("Skeleton").map(|skeleton| Figure::of(skeleton, Vec::new())));
    }
    if figures.is_empty() {
        let skeleton = of_kind("SkelAnimation").next();
        let meshes = drawn.iter().copied().filter(|prim| prim.has_faces() && skeleton.is_none()).collect();
        figures.push(Figure { stage: &stage, skeleton, meshes, animations: vec![skeleton] });
    }
    for prim in drawn.iter().filter(|prim| figures[0].skeleton.is_some() && prim.skeleton().is_none()) {
        diagnostics.push(prim.warning("a mesh that is bound to no skeleton is left out of the character"));
    }
    let bound: Vec<usize> = figures.iter().flat_map(|figure| figure.animations[0]).map(|prim| prim.id).collect();
    let spare: Vec<Prim> =
        of_kind("SkelAnimation").filter(|it| it.has("rotations") && !bound.contains(&it.id)).collect();
    let choices = stage.choices.iter().map(|choice| format!("_{}", choice.variant)).collect::<String>();
    let roots: Vec<_> =
        figures.iter().map(|figure| figure.skeleton.and_then(Prim::skel_root).map(|it| it.id)).collect();

    let mut all = Vec::new();
    for mut figure in figures {
        let skeleton = figure.skeleton.unwrap_or(stage.root());
        let joints = skeleton.words("joints")?;
        for &animation in &spare {
            if animation.words("joints")?.iter().any(|joint| joints.contains(joint)) {
                figure.animations.push(Some(animation));
            }
        }
        let mut materials = Materials::default();
        let mut character = figure.read(&mut materials, true, diagnostics)?;
        let own_root =
            skeleton.skel_root().filter(|root| roots.iter().filter(|&&other| other == Some(root.id)).count() == 1);
        let name = if roots.len() == 1 { files::stem(&stage.file) } else { own_root.unwrap_or(skeleton).label() };
        // Exporters call a file's one animation after its type.
        if let [only] = &mut character.clips[..]
            && ["", "anim", "animation", "skelanim", "skelanimation"].contains(&&*only.name.to_lowercase())
        {
            only.name.clone_from(&name);
        }
        all.push(Character { name: name + &choices, materials: materials.list, ..character });
    }
    Ok((all, stage.budget.clone()))
}

/// All that is drawn, over all of its samples, or only over the stage's range if `is_trimmed`.
pub(crate) fn read_moving_set(path: &Path, is_trimmed: bool, diagnostics: &mut Diagnostics) -> Result<MovingSet> {
    objects::read(&Stage::open(path, diagnostics)?, is_trimmed, diagnostics)
}

pub(crate) fn read_cameras(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<RawCamera>> {
    cameras::read(&Stage::open(path, diagnostics)?, diagnostics)
}

/// What a USD stage has, before any of it is read.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Whether it has a skeleton or a skeleton's animation.
    pub has_joints: bool,
    /// Its variant sets, as far as the choices that are made lead to them.
    pub variant_sets: Vec<VariantSet>,
}

/// Looks over a USD stage. Its warnings are left for the readers.
pub fn outline_stage(path: &Path) -> Result<Outline> {
    let stage = Stage::open(path, &mut Diagnostics::default())?;
    let shown = stage.root().shown(&mut Diagnostics::default())?;
    let has_joints = shown.iter().any(|prim| match prim.kind() {
        "Skeleton" => prim.skel_root().is_some() || !shown.iter().any(|other| other.has_faces()),
        kind => kind == "SkelAnimation" && !shown.iter().any(|other| other.has_faces()),
    });
    Ok(Outline { has_joints, variant_sets: stage.variant_sets })
}

/// Every layer and image of a stage.
pub(crate) fn side_files(path: &Path) -> Vec<PathBuf> {
    let Ok(stage) = Stage::open(path, &mut Diagnostics::default()) else { return Vec::new() };
    let images = stage.prims().filter(|prim| prim.kind() == "Shader").flat_map(materials::images);
    stage.layers.iter().cloned().chain(images).collect()
}
