//! Crowds to USD. docs/formats.md shows the stage that is written.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod agents;
mod framing;
mod looks;
mod materials;
mod meshes;
mod names;
mod options;
mod performance;
mod rigs;
mod scenery;
mod space;
mod stage;
mod usd;
mod view;

use std::path::Path;

use walla_base::{Diagnostic, Diagnostics, Place, Progress, Result, files};
use walla_crowd::Crowd;

pub use materials::texture_folder;
pub use options::{Detail, ExportOptions, Tolerance};
pub use stage::estimate_bytes;

/// Writes a crowd in the format that `path` ends in, whole or not at all.
pub fn export(
    crowd: &Crowd,
    options: &ExportOptions,
    path: &Path,
    progress: &dyn Progress,
    _diagnostics: &mut Diagnostics,
) -> Result<()> {
    match files::extension(path).as_str() {
        "usda" | "usdc" | "usd" => stage::export(crowd, options, path, progress),
        _ => {
            let error = Diagnostic::error("Walla cannot export this kind of file").at(Place::file(path));
            Err(error.hint("end its name with .usdc or .usda").into())
        }
    }
}
