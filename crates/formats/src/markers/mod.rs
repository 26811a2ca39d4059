//! Marker clouds, which are read a stretch of frames at a time.

mod c3d;
mod c3d_writer;
mod parameters;
mod trc;

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use glam::Vec3;
use walla_base::{Axis, Diagnostic, Diagnostics, FrameRate, Place, Result, Timecode, files, limits};

pub use c3d_writer::C3dWriter;

/// What a file says of its markers.
#[derive(Clone, Debug)]
pub struct MarkerHeader {
    /// As the file spells them. A point with no label has an empty one.
    pub labels: Vec<String>,
    /// What the labels of each subject begin with, if the file says.
    pub prefixes: Vec<String>,
    /// Frames a second.
    pub rate: FrameRate,
    /// How many frames. There is at least one.
    pub frames: usize,
    /// The number of the first.
    pub first_frame: u32,
    /// The length of one unit, if the file says.
    pub metres_per_unit: Option<f64>,
    /// The way up that is usual in its format.
    pub usual_up: Axis,
    /// The timecode of its first frame.
    pub start: Option<Timecode>,
    /// Points that are no markers: angles, forces and their kin.
    pub others: Vec<String>,
    /// How many analog channels it has.
    pub analog_channels: usize,
}

enum Body {
    C3d(c3d::Frames),
    Trc(trc::Rows),
}

/// An open C3D or TRC file.
pub struct MarkerFile {
    /// Where it is.
    pub path: PathBuf,
    /// What it says.
    pub header: MarkerHeader,
    body: Body,
}

impl MarkerFile {
    /// Whether a file is of markers, by its name.
    pub fn is_one(path: &Path) -> bool {
        matches!(files::extension(path).as_str(), "c3d" | "trc")
    }

    /// Reads and checks all but its points.
    pub fn open(path: &Path, diagnostics: &mut Diagnostics) -> Result<Self> {
        let mut opened = || -> Result<Self> {
            if !Self::is_one(path) {
                return Err(crate::unknown_format("markers", ".c3d or .trc"));
            }
            let unread = |error| Diagnostic::io("read", path, &error);
            let file = File::open(path).map_err(unread)?;
            let length = file.metadata().map_err(unread)?.len();
            limits::FILE_BYTES.check(length)?;
            if length == 0 {
                return Err(Diagnostic::error("this file is empty").into());
            }
            let (mut header, body) = match files::extension(path).as_str() {
                "c3d" => c3d::open(path, (file.into(), length)).map(|(header, own)| (header, Body::C3d(own)))?,
                _ => trc::open(path, (file, length), diagnostics).map(|(header, own)| (header, Body::Trc(own)))?,
            };
            limits::FRAMES.check(header.frames as u64)?;
            limits::MARKERS.check(header.labels.len() as u64)?;
            if header.frames == 0 || header.labels.is_empty() {
                let lacks = if header.labels.is_empty() { "markers" } else { "frames" };
                return Err(Diagnostic::error(format!("this file has no {lacks}")).into());
            }
            header.start = crate::slate::read(path)?.or(header.start);
            Ok(Self { path: path.to_owned(), header, body })
        };
        opened().map_err(|error| error.or_at(&Place::file(path)))
    }

    /// Each marker on each of some frames in turn, in the file's units. One that was not seen is NaN.
    pub fn read(&self, frames: Range<usize>) -> Result<Vec<Vec3>> {
        let mut points = match &self.body {
            Body::C3d(own) => own.read(&self.path, frames)?,
            Body::Trc(own) => own.read(&self.path, frames, self.header.labels.len())?,
        };
        // Many programs write the origin for a marker that they have lost.
        let is_seen = |point: &Vec3| *point != Vec3::ZERO && point.abs().cmplt(Vec3::splat(1e7)).all();
        points.iter_mut().filter(|point| !is_seen(point)).for_each(|point| *point = Vec3::NAN);
        Ok(points)
    }
}
