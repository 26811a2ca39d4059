//! Copies outputs, and keeps them from replacing what they are made from.

use std::fs::File;
use std::path::Path;

use walla_base::files::AtomicFile;
use walla_base::{Diagnostic, Place, Result};

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Fails if an output would take the place of an input.
pub(crate) fn check_apart(input: &Path, output: &Path) -> Result<()> {
    if is_same_file(input, output) {
        let error = Diagnostic::error("the output would replace this file, which it is made from");
        return Err(error.at(Place::file(output)).hint("give it another name").into());
    }
    Ok(())
}

pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    if is_same_file(from, to) {
        return Ok(());
    }
    let (mut source, mut copy) =
        (File::open(from).map_err(|error| Diagnostic::io("read", from, &error))?, AtomicFile::create(to)?);
    std::io::copy(&mut source, &mut copy).map_err(|error| Diagnostic::io("write", to, &error))?;
    copy.commit()
}
