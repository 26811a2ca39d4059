//! Writes C3D a stretch of frames at a time: Intel floats, in millimetres.

use std::io::Write;
use std::path::{Path, PathBuf};

use glam::Vec3;
use walla_base::files::AtomicFile;
use walla_base::{Diagnostic, Place, Result, Timecode};

use super::MarkerHeader;
use super::c3d::BLOCK;

/// A list of 255 longer labels would not fit in one parameter. Bytes.
const LONGEST_LABEL: usize = 127;

/// Parameters, as they are laid out.
#[derive(Default)]
struct Section {
    bytes: Vec<u8>,
    group: i8,
}

impl Section {
    fn entry(&mut self, group: i8, name: &str, body: &[u8]) {
        // The last byte is the length of a description.
        let link = (body.len() as u16 + 3).to_le_bytes();
        self.bytes.extend([&[name.len() as u8, group.cast_unsigned()], name.as_bytes(), &link, body, &[0]].concat());
    }

    fn group(&mut self, name: &str) {
        self.group += 1;
        self.entry(-self.group, name, &[]);
    }

    fn words(&mut self, name: &str, words: &[u16]) {
        let shape = if words.len() == 1 { vec![2, 0] } else { vec![2, 1, words.len() as u8] };
        self.entry(self.group, name, &[shape, words.iter().flat_map(|word| word.to_le_bytes()).collect()].concat());
    }

    fn real(&mut self, name: &str, value: f32) {
        self.entry(self.group, name, &[&[4, 0][..], &value.to_le_bytes()].concat());
    }

    fn texts(&mut self, name: &str, texts: &[String]) {
        for (some, number) in texts.chunks(255).zip(1..) {
            let width = some.iter().map(String::len).fold(1, usize::max);
            let padded = some.iter().flat_map(|text| text.bytes().chain(std::iter::repeat(b' ')).take(width));
            let body: Vec<_> = [255, 2, width as u8, some.len() as u8].into_iter().chain(padded).collect();
            self.entry(self.group, &if number == 1 { name.to_owned() } else { format!("{name}{number}") }, &body);
        }
    }

    fn of(header: &MarkerHeader, data_block: u16) -> Vec<u8> {
        let (mut own, frames) = (
            Self { bytes: vec![1, 0x50, data_block.saturating_sub(2).min(255) as u8, 84], group: 0 },
            header.frames as u32,
        );
        own.group("POINT");
        own.words("USED", &[header.labels.len() as u16]);
        own.words("FRAMES", &[frames.min(65_535) as u16]);
        own.real("LONG_FRAMES", frames as f32);
        own.words("DATA_START", &[data_block]);
        own.real("SCALE", -1.0);
        own.real("RATE", header.rate.fps() as f32);
        own.entry(own.group, "UNITS", &[255, 1, 2, b'm', b'm']);
        own.texts("LABELS", &header.labels);
        own.group("ANALOG");
        own.words("USED", &[0]);
        own.real("RATE", 0.0);
        own.group("TRIAL");
        let last = header.first_frame.saturating_add(frames - 1);
        for (name, frame) in [("ACTUAL_START_FIELD", header.first_frame), ("ACTUAL_END_FIELD", last)] {
            own.words(name, &[frame as u16, (frame >> 16) as u16]);
        }
        if !header.prefixes.is_empty() {
            own.group("SUBJECTS");
            own.words("USED", &[header.prefixes.len() as u16]);
            own.words("USES_PREFIXES", &[1]);
            let name = |prefix: &String| prefix.trim_end_matches([':', '_']).to_owned();
            own.texts("NAMES", &header.prefixes.iter().map(name).collect::<Vec<_>>());
            own.texts("LABEL_PREFIXES", &header.prefixes);
        }
        own.bytes.resize((own.bytes.len() + 4).next_multiple_of(BLOCK as usize), 0);
        own.bytes
    }
}

/// A C3D file, which appears only once it is whole.
pub struct C3dWriter {
    path: PathBuf,
    file: AtomicFile,
    start: Option<Timecode>,
    padding: usize,
}

impl C3dWriter {
    /// Starts a file for exactly the header's labels and frames.
    pub fn create(path: &Path, header: &MarkerHeader) -> Result<Self> {
        if let Some(long) = header.labels.iter().chain(&header.prefixes).find(|label| label.len() > LONGEST_LABEL) {
            let cause = format!("the label {long:?} is over the {LONGEST_LABEL} bytes that C3D has room for");
            return Err(Diagnostic::error(cause).at(Place::file(path)).into());
        }
        let data_block = 2 + (Section::of(header, 0).len() as u64 / BLOCK) as u16;
        let fits = u64::from(header.first_frame) + header.frames as u64 <= 65_535;
        let first = if fits { header.first_frame.max(1) as usize } else { 1 };
        let words =
            |all: &[usize]| all.iter().flat_map(|&own| (own.min(65_535) as u16).to_le_bytes()).collect::<Vec<_>>();
        let mut head = [
            vec![2, 0x50],
            words(&[header.labels.len(), 0, first, first + header.frames - 1, 0]),
            (-1f32).to_le_bytes().into(),
            words(&[data_block.into(), 0]),
            (header.rate.fps() as f32).to_le_bytes().into(),
        ]
        .concat();
        head.resize(BLOCK as usize, 0);
        // Readers that count a long take by its file's length would take padding for frames.
        let length = 16 * header.labels.len() * header.frames;
        let padding = if header.frames < 65_535 { length.next_multiple_of(BLOCK as usize) - length } else { 0 };
        let file = AtomicFile::holding(path, &[head, Section::of(header, data_block)].concat())?;
        Ok(Self { path: path.to_owned(), file, start: header.start, padding })
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.file.write_all(bytes).map_err(|error| Diagnostic::io("write", &self.path, &error))?)
    }

    /// Adds each marker on each of some frames in turn, in metres. One that is NaN was not seen.
    pub fn add(&mut self, points: impl Iterator<Item = Vec3>) -> Result<()> {
        let stored = |point: Vec3| if point.is_finite() { (1e3 * point).extend(0.0) } else { Vec3::ZERO.extend(-1.0) };
        self.write(&points.flat_map(|point| stored(point).to_array()).flat_map(f32::to_le_bytes).collect::<Vec<_>>())
    }

    /// Puts the file in its place, with its timecode beside it.
    pub fn finish(mut self) -> Result<()> {
        self.write(&vec![0; self.padding])?;
        self.file.commit()?;
        crate::slate::write(&self.path, self.start)
    }
}
