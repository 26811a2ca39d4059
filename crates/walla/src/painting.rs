//! Carries painted key frames through a folder of frames.

use std::path::Path;

use serde_json::{Value, json};
use walla_base::{Diagnostic, Place, files};
use walla_fx::paint::{Folders, Footage, carry};

use crate::Watcher;
use crate::outputs::is_same_file;
use crate::watcher::Watching;

/// Writes a PNG in `to` for each numbered image in `frames`. Without `uses_vectors`, motion is found from the images alone.
pub fn paint(frames: &Path, keys: &Path, to: &Path, uses_vectors: bool, watcher: &dyn Watcher) -> crate::Result<Value> {
    Watching(watcher).over(|_| {
        let footage = Folders::open(frames, keys, uses_vectors)?;
        if is_same_file(frames, to) || is_same_file(keys, to) {
            let error = Diagnostic::error("the paintings would replace the images that they are made from");
            return Err(error.at(Place::file(to)).hint("give -o a folder of its own").into());
        }
        watcher.begin("Painting", footage.count() as u64);
        carry(&footage, &mut |at, painting| {
            files::write(&to.join(footage.name(at)), &footage.encode(painting)?).map(|()| watcher.advance(1))
        })?;
        Ok(json!({
            "folder": to.to_string_lossy(),
            "frames": footage.count(),
            "keys": footage.keys().len(),
            "frames_with_vectors": footage.with_vectors(),
        }))
    })
}
