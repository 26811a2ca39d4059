//! Finds and checks the files that other files name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walla_base::{Diagnostic, Place, Result, files};
use walla_geom::{Texture, Wrap};

/// The file that `named` means in the file at `from`. Exporters write Windows separators, other letter case and
/// folders of another machine, so a file of that name beside `from` is the last resort.
pub(crate) fn side_file(from: &Path, named: &str) -> PathBuf {
    let folder = from.parent().unwrap_or(Path::new(""));
    let written = folder.join(named.replace('\\', "/"));
    if written.is_file() {
        return written;
    }
    let name = written.file_name().unwrap_or_default();
    let search = |folder: &Path| {
        let entries = std::fs::read_dir(Path::new(".").join(folder)).ok()?;
        let found = entries.flatten().map(|entry| entry.file_name()).filter(|found| found.eq_ignore_ascii_case(name));
        found.min().map(|found| folder.join(found))
    };
    written.parent().and_then(search).or_else(|| search(folder)).unwrap_or(written)
}

/// An image's bytes, if they are of a kind that every renderer reads.
pub(crate) fn checked_image(bytes: Vec<u8>) -> Result<Arc<Vec<u8>>> {
    if bytes.starts_with(b"\x89PNG") || bytes.starts_with(b"\xFF\xD8\xFF") {
        return Ok(Arc::new(bytes));
    }
    Err(Diagnostic::error("it is neither a PNG nor a JPEG").into())
}

/// Reads a PNG or a JPEG that is laid once over a surface.
pub fn read_texture(path: &Path) -> Result<Texture> {
    let encoded = checked_image(files::read(path)?).map_err(|error| error.or_at(&Place::file(path)))?;
    Ok(Texture { name: files::stem(path), encoded, wrap: [Wrap::Clamp; 2] })
}

/// The warning for a texture that is left out.
pub(crate) fn left_out(name: &str, error: &walla_base::Error) -> Diagnostic {
    let why = error.diagnostics().first().map_or("", |first| &first.cause);
    Diagnostic::warning(format!("the texture {name:?} is left out: {why}"))
}
