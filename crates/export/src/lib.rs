//! Crowds to USD, glTF, FBX, BVH and point caches. docs/export.md shows what is written.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod agents;
mod baked;
mod bvh;
mod camera_take;
mod character;
mod clouds;
mod copies;
mod costume;
mod estimate;
mod fbx;
mod framing;
mod gltf;
mod grass;
mod instancer;
mod json;
mod keys;
mod lamps;
mod library;
mod looks;
mod materials;
mod meshes;
mod motion;
mod options;
mod performance;
mod pool;
mod procedural;
mod promoted;
mod puppet;
mod referenced;
mod rigs;
mod scenery;
mod sharing;
mod sheets;
mod skel;
mod space;
mod stage;
mod swatches;
#[cfg(test)]
mod tests;
mod textures;
mod tracks;
mod transforms;
mod usd;
mod view;

use std::path::Path;

use walla_base::{Diagnostic, Diagnostics, Place, Progress, Result, files};
use walla_crowd::Crowd;

pub use baked::{Sequences, export_sequences};
pub use camera_take::export_take;
pub use character::{as_character, check_character, export_character};
pub use clouds::{Cloud, Speck};
pub use copies::Copies;
pub use motion::{check_motion, export_motion};
pub use options::{Detail, ExportOptions, Tolerance};
pub use promoted::{check_promoted, export_promoted};
pub use sheets::{Sheet, SheetMoment, SheetSquare};
pub use textures::texture_folder;
pub use usd::is_layer;

/// Writes a crowd in the format that `path` ends in, whole or not at all.
pub fn export(
    crowd: &Crowd,
    options: &ExportOptions,
    path: &Path,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    if let Some(cache) = options.procedural {
        return procedural::export((crowd, options), cache, path, diagnostics);
    }
    match files::extension(path).as_str() {
        _ if usd::is_layer(path) => stage::export((crowd, options, None), path, progress, diagnostics),
        walla_formats::point_cache::EXTENSION => baked::export_crowd(crowd, options, path, progress),
        "glb" | "gltf" => gltf::export((crowd, options), path, progress, diagnostics),
        "fbx" => fbx::export(crowd, options, path, diagnostics),
        "bvh" => bvh::export(crowd, options, path, diagnostics),
        _ => {
            let error = Diagnostic::error("Walla cannot export this kind of file").at(Place::file(path));
            Err(error.hint("end its name with .usdc, .usda, .glb, .gltf, .fbx, .bvh or .wpc").into())
        }
    }
}
