//! A crowd as glTF: a skin for each agent, meshes and images that they share, and one animation that moves everything.
//!
//! glTF is in metres with Y up, as Walla is.

mod agents;
mod curves;
mod document;
mod materials;
mod meshes;
mod scenery;
mod take;

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;
use serde_json::json;
use walla_base::{Diagnostic, Diagnostics, FrameRange, Place, Progress, Result, Space, files};
use walla_crowd::Crowd;

use crate::ExportOptions;
use crate::framing::{self, Framing};
use crate::puppet::Puppet;
use crate::space::StageSpace;
use crate::tracks::Timing;
use document::Document;
pub use take::write_take;

/// How many agents are posed before they are written.
const BATCH: usize = 64;

struct Writer<'a> {
    file: Document<'a>,
    frames: FrameRange,
    timing: Timing,
    /// The frame at the animation's time of 0.
    origin: f64,
    /// By where their bytes lie in memory.
    images: HashMap<usize, usize>,
    wardrobe: agents::Wardrobe,
    warnings: Diagnostics,
}

/// Writes a `.glb`, or a `.gltf` and a `.bin`, whole or not at all.
pub fn export(
    (crowd, options): (&Crowd, &ExportOptions),
    path: &Path,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let (frames, space) = (options.frames_of(crowd)?, StageSpace::new(Space::default()));
    let warnings = write((crowd, options), |agent| Puppet::sample(crowd, agent, frames, space), path, progress)?;
    diagnostics.extend(warnings.or_at(&Place::file(path)));
    Ok(())
}

/// The same with any curves for each agent, in metres with Y up. Gives what the format could not hold.
pub fn write(
    (crowd, options): (&Crowd, &ExportOptions),
    puppet: impl Fn(Framing) -> Result<Puppet> + Sync,
    path: &Path,
    progress: &dyn Progress,
) -> Result<Diagnostics> {
    let frames = options.frames_of(crowd)?;
    let agents = framing::frame(crowd, options, frames)?;
    let mut writer = Writer::new(path, [frames, crowd.roster().frames], Timing::new(crowd, frames))?;
    progress.begin("Exporting", agents.len() as u64);
    let mut people = Vec::new();
    for batch in agents.chunks(BATCH) {
        let puppets: Vec<_> = batch.par_iter().map(|&agent| puppet(agent)).collect();
        for puppet in puppets {
            people.push(writer.agent(crowd, &puppet?));
        }
        progress.advance(batch.len() as u64);
    }
    let mut roots = vec![writer.file.add("nodes", json!({ "name": "Crowd", "children": people }))];
    roots.extend(writer.scenery(options));
    writer.file.finish(&files::stem(path), roots).map(|()| writer.warnings)
}

/// Writes no crowd, but all else that the options have. Gives what the format could not hold.
pub fn write_scenery(options: &ExportOptions, (frames, fps): (FrameRange, f64), path: &Path) -> Result<Diagnostics> {
    let mut writer = Writer::new(path, [frames; 2], Timing { first: frames.first.into(), fps })?;
    let roots = writer.scenery(options);
    writer.file.finish(&files::stem(path), roots).map(|()| writer.warnings)
}

impl<'a> Writer<'a> {
    /// All files of one `shot` share its timeline, so that a hero comes back in step.
    fn new(path: &'a Path, [frames, shot]: [FrameRange; 2], timing: Timing) -> Result<Self> {
        let (images, wardrobe, warnings) = Default::default();
        let (file, origin) = (Document::new(path)?, frames.first.min(shot.first).min(0));
        let mut writer = Self { file, frames, timing, origin: origin.into(), images, wardrobe, warnings };
        if origin < 0 {
            writer.warn(format!("glTF has no time before 0, so its timeline starts there, with frame {origin}"));
        }
        Ok(writer)
    }

    /// Says once what the format cannot hold.
    fn warn(&mut self, cause: String) {
        if self.warnings.iter().all(|known| known.cause != cause) {
            self.warnings.push(Diagnostic::warning(cause));
        }
    }
}
