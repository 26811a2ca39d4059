//! A camera take by itself.

use std::path::Path;

use walla_base::files::{self, AtomicFile};
use walla_base::{Diagnostic, Diagnostics, Place, Result};
use walla_formats::CameraTake;

use crate::space::StageSpace;
use crate::usd::{self, Prim};
use crate::{ExportOptions, gltf, view};

/// Writes a take as USD, in its shot's units and up axis, or as glTF.
pub fn export_take(take: &CameraTake, path: &Path, diagnostics: &mut Diagnostics) -> Result<()> {
    let (camera, frames) = (take.camera(), take.range());
    let options = ExportOptions { camera: Some(&camera), size: take.size, ..ExportOptions::default() };
    if ["glb", "gltf"].contains(&files::extension(path).as_str()) {
        diagnostics.extend(gltf::write_scenery(&options, (frames, take.fps), path)?.or_at(&Place::file(path)));
        return Ok(());
    }
    if !usd::is_layer(path) {
        let error = Diagnostic::error("Walla cannot export a camera take to this kind of file").at(Place::file(path));
        return Err(error.hint("end its name with .usdc, .usda, .glb or .gltf").into());
    }
    let world =
        Prim::def("Xform", "World").holding([view::camera(&camera, &options, frames, StageSpace::new(take.space))]);
    let mut file = AtomicFile::create(path)?;
    usd::write_whole(&mut file, path, (take.space, take.fps), frames, world)?;
    file.commit()
}
