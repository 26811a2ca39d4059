//! When a take begins. Most formats have no room for timecode, so it lies beside them: `walk.bvh.tc` holds
//! `10:00:00:00 25`.

use std::path::{Path, PathBuf};

use walla_base::{Counting, Diagnostic, FrameRate, Result, Timecode, files};

use crate::text::Source;

fn beside(path: &Path) -> PathBuf {
    path.components().as_path().with_added_extension("tc")
}

/// The timecode of a file's first frame, or a folder's, if that is written beside it.
pub fn read(path: &Path) -> Result<Option<Timecode>> {
    let path = &beside(path);
    if !path.is_file() {
        return Ok(None);
    }
    let text = &files::read_text(path)?;
    let source = Source { path, text };
    let [label, fps] = text.split_whitespace().collect::<Vec<_>>()[..] else {
        let error = source.error(text.trim(), "expected a timecode and its frames a second");
        return Err(error.hint("as in: 10:00:00:00 25").into());
    };
    let rate = FrameRate::new(source.number(fps)?.into());
    let rate = rate.ok_or_else(|| source.error(fps, "frames a second must be from 1 to 1000"))?;
    Ok(Some(Counting::new(rate, false).parse(label).map_err(|cause| source.error(label, cause))?))
}

/// Writes it beside a file that has just been written. With none, what was there for an older file goes.
pub fn write(path: &Path, start: Option<Timecode>) -> Result<()> {
    let path = &beside(path);
    match start {
        Some(start) => {
            let fps = (start.counting.rate.fps() * 1e3).round() / 1e3;
            files::write(path, format!("{start} {fps}\n").as_bytes())
        }
        None if path.is_file() => Ok(std::fs::remove_file(path).map_err(|it| Diagnostic::io("remove", path, &it))?),
        None => Ok(()),
    }
}
