//! The lines of an OBJ file, which is how grooming tools hand on guides.

use std::path::Path;

use glam::Vec3;
use walla_base::{Diagnostic, Diagnostics, Place, Result};

use super::{Reader, statement_of, text_of};
use crate::text::Source;

/// Each run of `l` statements that join end to start, in the file's own units and axes. There is at least one.
pub fn read_lines(path: &Path) -> Result<Vec<Vec<Vec3>>> {
    let (text, mut lines, mut last) = (&text_of(path)?, Vec::<Vec<Vec3>>::new(), None);
    let mut reader = Reader::new(Source { path, text });
    for line in text.lines() {
        let (keyword, _, values) = statement_of(line);
        if !keyword.eq_ignore_ascii_case("l") {
            // Faces and their materials are not needed, and may be broken.
            if keyword.trim_start_matches(['"', '\'']).starts_with(['v', 'V']) {
                reader.statement(line, &mut Diagnostics::default())?;
            }
            continue;
        }
        let points = &reader.pools.positions;
        let index = |word: &str| reader.index(word.split('/').next().unwrap_or(word), points.len(), "vertices");
        let ids = values.split_whitespace().map(index).collect::<Result<Vec<_>>>()?;
        if ids.len() < 2 {
            return Err(reader.source.error(line, "a line has at least two points").into());
        }
        let own = ids.iter().map(|&id| points[id as usize]);
        match lines.last_mut().filter(|_| last == Some(ids[0])) {
            Some(open) => open.extend(own.skip(1)),
            None => lines.push(own.collect()),
        }
        last = ids.last().copied();
    }
    let none = Diagnostic::error("this file has no lines").at(Place::file(path));
    if lines.is_empty() {
        Err(none.hint("export the curves as an OBJ, where they are `l` statements").into())
    } else {
        Ok(lines)
    }
}
