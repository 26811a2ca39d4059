//! The lines of an OBJ file, which is how grooming tools hand on guides.

use std::path::Path;

use glam::Vec3;
use walla_base::{Diagnostic, Place, Result};

use crate::obj::text_of;
use crate::text::Source;

/// Each run of `l` statements that join end to start, in the file's own units and axes. There is at least one.
pub fn read_lines(path: &Path) -> Result<Vec<Vec<Vec3>>> {
    let (text, mut points, mut lines, mut last) = (&text_of(path)?, Vec::new(), Vec::<Vec<Vec3>>::new(), None);
    let source = Source { path, text };
    for line in text.lines() {
        let fault = |cause: String| source.error(line, cause);
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        match words.next() {
            Some("v" | "V") => {
                let mut next = || source.number(words.next()?).ok();
                let point = (|| Some(Vec3::new(next()?, next()?, next()?)))();
                points.push(point.ok_or_else(|| fault("a point has three finite numbers".into()))?);
            }
            Some("l" | "L") => {
                let index = |word: &str| {
                    let typed = word.split('/').next().and_then(|own| own.parse::<isize>().ok());
                    // From 1, or back from the last.
                    let at = typed.and_then(|own| {
                        if own < 0 { points.len().checked_add_signed(own) } else { own.unsigned_abs().checked_sub(1) }
                    });
                    at.filter(|&at| at < points.len())
                        .ok_or_else(|| fault(format!("no point before this line is number {word}")))
                };
                let ids = words.map(index).collect::<std::result::Result<Vec<_>, _>>()?;
                if ids.len() < 2 {
                    return Err(fault("a line has at least two points".into()).into());
                }
                match lines.last_mut().filter(|_| last == Some(ids[0])) {
                    Some(open) => open.extend(ids[1..].iter().map(|&id| points[id])),
                    None => lines.push(ids.iter().map(|&id| points[id]).collect()),
                }
                last = ids.last().copied();
            }
            _ => {}
        }
    }
    let none = Diagnostic::error("this file has no lines").at(Place::file(path));
    if lines.is_empty() {
        Err(none.hint("export the curves as an OBJ, where they are `l` statements").into())
    } else {
        Ok(lines)
    }
}
