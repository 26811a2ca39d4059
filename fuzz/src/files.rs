//! An input as files, and what has to hold of every refusal.

use std::path::PathBuf;

use walla_base::{Diagnostics, Result};

/// Parts one file of an input from the next.
const DIVIDER: &[u8] = b"\n=====\n";

/// What comes before an input's first divider, and what after.
pub fn split(bytes: &[u8]) -> (&[u8], &[u8]) {
    let at = bytes.windows(DIVIDER.len()).position(|own| own == DIVIDER);
    at.map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + DIVIDER.len()..]))
}

/// Writes an input's parts under some names, and gives the first one's path. The last takes all that is left.
pub fn write(names: &[&str], mut bytes: &[u8]) -> PathBuf {
    let folder =
        PathBuf::from(std::env::var_os("WALLA_FUZZ_FOLDER").expect("set WALLA_FUZZ_FOLDER to a scratch folder"));
    for (at, name) in names.iter().enumerate() {
        let own;
        (own, bytes) = if at + 1 == names.len() { (bytes, bytes) } else { split(bytes) };
        std::fs::write(folder.join(name), own).unwrap();
    }
    folder.join(names[0])
}

/// What a reader gives, if it takes its file. Each of its errors has to have a place, and every message has to print.
pub fn accepted<T>(read: impl FnOnce(&mut Diagnostics) -> Result<T>) -> Option<T> {
    let mut warnings = Diagnostics::default();
    let result = read(&mut warnings);
    assert!(warnings.iter().all(|warning| !warning.to_string().is_empty()));
    for error in result.as_ref().err().iter().flat_map(|error| error.diagnostics()) {
        assert!(error.place.is_some() && !error.to_string().is_empty(), "this has no place: {error}");
    }
    result.ok()
}
