//! A folder of OBJ files, as the frames of one mesh.

use std::path::{Path, PathBuf};

use glam::Vec3;
use rayon::prelude::*;
use walla_base::{Diagnostic, Diagnostics, Place, Result, files, limits};
use walla_geom::Sequence;

use super::{Reader, read_rest, text_of};
use crate::text::{Source, first_word};

/// All that a frame is read for.
struct Frame {
    points: Vec<Vec3>,
    /// Each face's points, lowest first.
    faces: Vec<Vec<u32>>,
}

/// A name in pieces, so that `f9` comes before `f10`.
fn natural(path: &Path) -> Vec<(u128, Vec<u8>)> {
    let piece = |bytes: &[u8]| match str::from_utf8(bytes).ok().and_then(|text| text.parse().ok()) {
        Some(number) => (number, Vec::new()),
        None => (u128::MAX, bytes.to_ascii_lowercase()),
    };
    files::stem(path).as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(piece).collect()
}

fn frame(path: &Path) -> Result<Frame> {
    let text = text_of(path)?;
    let (reader, mut own) =
        (Reader::new(Source { path, text: &text }), Frame { points: Vec::new(), faces: Vec::new() });
    for (keyword, rest) in text.lines().map(first_word) {
        let values = rest.split('#').next().unwrap_or(rest);
        if keyword.eq_ignore_ascii_case("v") {
            own.points.push(Vec3::from(reader.numbers(values, 3)?.0));
        } else if keyword.eq_ignore_ascii_case("f") {
            let index = |word: &str| reader.index(word.split('/').next().unwrap_or(word), own.points.len(), "vertices");
            let mut face: Vec<_> = values.split_whitespace().map(index).collect::<Result<_>>()?;
            face.sort_unstable();
            own.faces.push(face);
        }
    }
    Ok(own)
}

impl Frame {
    /// Why it is not the same mesh as the first frame, if it is not. A file of bare points is taken at its word.
    fn differs(&self, first: &Self, name: &str) -> Option<String> {
        let (count, wanted) = (self.points.len(), first.points.len());
        if count != wanted {
            return Some(format!("this pose has {count} vertices, and {name} has {wanted}"));
        } else if self.faces.len() != first.faces.len() && !self.faces.is_empty() {
            return Some(format!("this pose has {} faces, and {name} has {}", self.faces.len(), first.faces.len()));
        }
        // Exporters split a quad along its shorter diagonal, which may change from frame to frame.
        let is_resplit = |at: usize| {
            let pair = |faces: &[Vec<u32>], from: usize| {
                let mut all = faces.get(from..from + 2)?.concat();
                all.sort_unstable();
                all.dedup();
                Some(all).filter(|all| all.len() == 4)
            };
            let is_same =
                |from: usize| pair(&self.faces, from).is_some_and(|own| Some(own) == pair(&first.faces, from));
            is_same(at) || is_same(at.saturating_sub(1))
        };
        let at = (0..self.faces.len()).find(|&at| self.faces[at] != first.faces[at] && !is_resplit(at))?;
        Some(format!("this pose has its vertices or faces in another order than {name}: face {} differs", at + 1))
    }
}

pub(crate) fn read_folder(folder: &Path, diagnostics: &mut Diagnostics) -> Result<Sequence> {
    let entries = folder.read_dir().map_err(|error| Diagnostic::io("read", folder, &error))?;
    let is_frame = |path: &PathBuf| files::extension(path) == "obj" && !files::stem(path).starts_with('.');
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(is_frame).collect();
    paths.sort_by_cached_key(|path| (natural(path), path.clone()));
    limits::FRAMES.check(paths.len() as u64)?;
    let Some(path) = paths.first() else { return Err(Diagnostic::error("this folder has no .obj files").into()) };
    let (rest, first) = (read_rest(path, diagnostics)?, frame(path)?);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let sample = |path: &PathBuf| {
        let own = frame(path)?;
        if let Some(cause) = own.differs(&first, &name) {
            let hint = "export every frame from one mesh, with its vertex order kept and nothing that remeshes it";
            return Err(Diagnostic::error(cause).at(Place::file(path)).hint(hint).into());
        }
        Ok(rest.order.iter().map(|&at| own.points[at as usize]).collect())
    };
    let samples: Vec<Result<_>> = paths.par_iter().map(sample).collect();
    let number = natural(path).into_iter().rfind(|piece| piece.1.is_empty()).filter(|piece| piece.0 < 1_000_000);
    let (first_frame, samples) =
        (number.map_or(0, |piece| piece.0 as i32), samples.into_iter().collect::<Result<_>>()?);
    Ok(Sequence { samples, first_frame, rate: 24.0, ..rest.sequence })
}
