//! What only the viewer takes from a shot: its sound track, and how its geared head is set.

use std::path::PathBuf;

use walla_base::FrameRange;

use crate::file::ShotFile;
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;

/// How a geared head answers its wheels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gearing {
    /// Degrees for a turn of a wheel.
    pub ratio: f32,
    /// Seconds.
    pub inertia: f32,
    /// The damping ratio.
    pub damping: f32,
    /// How much an operator's body adds.
    pub sway: f32,
}

impl Default for Gearing {
    fn default() -> Self {
        Self { ratio: 15.0, inertia: 0.15, damping: 1.0, sway: 0.0 }
    }
}

impl Resolver<'_> {
    pub fn gearing(&mut self, file: &ShotFile) -> Gearing {
        let (table, usual) = (file.wheels.clone().unwrap_or_default(), Gearing::default());
        Gearing {
            ratio: self.number(&table.ratio, "ratio", 0.1..=360.0).unwrap_or(usual.ratio),
            inertia: self.number(&table.inertia, "inertia", 0.0..=2.0).unwrap_or(usual.inertia),
            damping: self.number(&table.damping, "damping", 0.1..=3.0).unwrap_or(usual.damping),
            sway: self.number(&table.sway, "sway", 0.0..=5.0).unwrap_or(usual.sway),
        }
    }

    /// Its file, and the frame at which that starts.
    pub fn sound(&mut self, file: &ShotFile, frames: FrameRange) -> Option<(PathBuf, f64)> {
        let table = file.sound.as_ref()?;
        self.require(table.file.is_some(), &table.span, "a sound track needs its `file`");
        let start = self.number(&table.start, "start", -FURTHEST_FRAME..=FURTHEST_FRAME);
        Some((self.plain_file(table.file.as_ref()?, "sounds")?, start.unwrap_or(frames.first.into())))
    }
}
