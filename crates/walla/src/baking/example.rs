//! The files of the example `bake`.

use std::path::Path;

use walla_base::Result;

/// Writes those that a folder lacks.
pub(crate) fn write_example(_folder: &Path) -> Result<()> {
    Ok(())
}
