//! Exports what moves in a file that is no crowd: a clip's points, a mesh sequence, a point cache or a camera take.

use std::path::Path;

use walla_base::{Diagnostic, FrameRange, Place, Result, files};
use walla_export::{Sequences, Tolerance, export_sequences, export_take, is_layer};
use walla_formats::CameraTake;
use walla_formats::point_cache::{self, Header, PointCache};

use crate::watcher::Watching;
use crate::{Selection, Watcher};

impl Selection {
    /// Those of its frames that a file has.
    fn frames_within(&self, all: FrameRange, file: &Path) -> Result<FrameRange> {
        let wanted = self.frames().unwrap_or(all);
        let some = FrameRange { first: wanted.first.max(all.first), last: wanted.last.min(all.last) };
        let error = Diagnostic::error(format!("this has no frames {}-{}", wanted.first, wanted.last));
        (some.first <= some.last)
            .then_some(some)
            .ok_or(error.at(Place::file(file)).hint(format!("it has {}-{}", all.first, all.last)).into())
    }
}

/// Exports the moving points of a character's clip, a mesh sequence or a point cache, in the file's own space, as
/// USD or as a point cache; or a camera take as USD or glTF.
pub fn export_points(
    from: impl AsRef<Path>,
    to: impl AsRef<Path>,
    selection: &Selection,
    watcher: &dyn Watcher,
) -> crate::Result<()> {
    let (from, to) = (from.as_ref(), to.as_ref());
    Watching(watcher).over(|diagnostics| {
        if walla_formats::format_of(from) == CameraTake::EXTENSION {
            diagnostics.extend(selection.unused(&[], to));
            let mut take = CameraTake::read(from)?;
            let frames = selection.frames_within(take.range(), from)?;
            take.frames.drain(..(frames.first - take.first_frame) as usize);
            take.frames.truncate(frames.count() as usize);
            return export_take(&CameraTake { first_frame: frames.first, ..take }, to, diagnostics);
        }
        let is_cache = walla_formats::format_of(from) == point_cache::EXTENSION;
        let used = [if is_cache { "agents" } else { "clip" }, if is_layer(to) { "baked" } else { "tolerance" }];
        diagnostics.extend(selection.unused(&used, to));
        let tolerance = match selection.tolerance {
            Some(Tolerance::Metres(metres)) => Some(metres),
            Some(_) => {
                return Err(Diagnostic::error("this has no camera, so its tolerance cannot be in pixels")
                    .at(Place::file(from))
                    .into());
            }
            None => None,
        };
        let within = |all: FrameRange| selection.frames_within(all, from);
        if !is_cache {
            let mut whole = walla_formats::read_sequence(from, selection.clip.as_deref(), diagnostics)?;
            let frames = within(whole.frames())?;
            whole.samples.drain(..(frames.first - whole.first_frame) as usize);
            whole.samples.truncate(frames.count() as usize);
            whole.first_frame = frames.first;
            let (header, names) = (Header { space: whole.space, rate: whole.rate }, vec![files::stem(from)]);
            return export_sequences(&Sequences { header, frames, names, read: &|_| Ok(whole.clone()) }, tolerance, to);
        }
        let cache = PointCache::open(from)?;
        let mut objects = match &selection.agents {
            Some(names) => names.iter().map(|name| cache.find(Some(name))).collect::<Result<_>>()?,
            None => cache.objects().iter().collect::<Vec<_>>(),
        };
        let spanned = objects
            .iter()
            .map(|object| object.frames)
            .reduce(|a, b| FrameRange { first: a.first.min(b.first), last: a.last.max(b.last) });
        let frames =
            within(spanned.ok_or_else(|| Diagnostic::error("this point cache is empty").at(Place::file(from)))?)?;
        objects.retain(|object| object.frames.first <= frames.last && frames.first <= object.frames.last);
        let (names, read) = (objects.iter().map(|object| object.name.clone()).collect(), |at: usize| {
            cache.read(objects[at], Some(frames))
        });
        export_sequences(&Sequences { header: cache.header(), frames, names, read: &read }, tolerance, to)
    })
}
