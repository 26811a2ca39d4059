//! Track Row Column: markers as text, with a row for each frame.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use glam::Vec3;
use walla_base::files::{self, SharedFile};
use walla_base::{Axis, Diagnostic, Diagnostics, FrameRate, Result, Space, limits};

use super::MarkerHeader;
use crate::text::Source;

/// A smaller file is decoded whole, so that it can have any encoding and any line ends.
const SMALL_BYTES: u64 = 32 << 20;
/// No row is longer.
const ROW_BYTES: u64 = 1 << 20;

enum Text {
    Memory(String),
    Disk(SharedFile),
}

/// A line that is not blank.
struct Line {
    bytes: Range<u64>,
    /// How many come before it.
    number: usize,
}

pub(super) struct Rows {
    text: Text,
    lines: Vec<Line>,
}

fn index(path: &Path, mut text: impl BufRead) -> Result<Vec<Line>> {
    let (mut all, mut line, mut at) = (Vec::new(), Vec::new(), 0);
    for number in 0.. {
        line.clear();
        let read = text.by_ref().take(ROW_BYTES).read_until(b'\n', &mut line);
        let length = read.map_err(|error| Diagnostic::io("read", path, &error))? as u64;
        if length == 0 {
            break;
        }
        all.extend((!line.trim_ascii().is_empty()).then_some(Line { bytes: at..at + length, number }));
        limits::FRAMES.check((all.len() as u64).saturating_sub(5))?;
        at += length;
    }
    Ok(all)
}

/// Tabs part fields, and an empty one is a gap. A line with none is parted at its spaces.
fn fields(line: &str) -> Vec<&str> {
    if line.contains('\t') { line.split('\t').map(str::trim).collect() } else { line.split_whitespace().collect() }
}

pub(super) fn open(
    path: &Path,
    (file, length): (File, u64),
    diagnostics: &mut Diagnostics,
) -> Result<(MarkerHeader, Rows)> {
    let mut rows = if length < SMALL_BYTES {
        let text = files::read_text(path)?;
        Rows { lines: index(path, text.as_bytes())?, text: Text::Memory(text) }
    } else {
        Rows { lines: index(path, BufReader::new(&file))?, text: Text::Disk(file.into()) }
    };
    if rows.lines.len() < 5 {
        return Err(Diagnostic::error("the file is cut short: a TRC header has five lines").into());
    }
    let text = &rows.text.of(0..rows.lines[4].bytes.end);
    let (source, lines) = (Source { path, text }, text.lines().filter(|own| !own.trim_ascii().is_empty()));
    let [kind, keys, values, names, ..] = lines.collect::<Vec<_>>()[..] else {
        return Err(Diagnostic::error("this is not a TRC file").into());
    };
    if !kind.trim_start().to_lowercase().starts_with("pathfiletype") {
        return Err(source.error(kind, "a TRC file begins with PathFileType").into());
    }
    let stated = |key: &str| {
        let found = keys.split_whitespace().zip(values.split_whitespace()).find(|own| own.0.eq_ignore_ascii_case(key));
        found.map(|own| own.1).ok_or_else(|| source.error(keys, format!("the header has no {key}")))
    };
    let (fps, count) = (stated("DataRate")?, stated("NumMarkers")?);
    let rate = FrameRate::new(source.number(fps)?.into());
    let rate = rate.ok_or_else(|| source.error(fps, "frames a second must be from 1 to 1000"))?;
    let labels: Vec<_> = fields(names).into_iter().filter(|own| !own.is_empty()).skip(2).map(str::to_owned).collect();
    if source.number(count)? != labels.len() as f32 {
        diagnostics.push(source.warning(count, format!("the file names {} markers", labels.len())));
    }
    rows.lines.drain(..5);
    if let Some(count) = stated("NumFrames").ok().filter(|count| count.parse() != Ok(rows.lines.len())) {
        diagnostics.push(source.warning(count, format!("the file has {} rows", rows.lines.len())));
    }
    let first = rows.lines.first().and_then(|line| fields(&rows.text.of(line.bytes.clone())).first()?.parse().ok());
    let header = MarkerHeader {
        labels,
        prefixes: Vec::new(),
        rate,
        frames: rows.lines.len(),
        first_frame: first.unwrap_or(1),
        metres_per_unit: stated("Units").ok().and_then(Space::unit_named),
        usual_up: Axis::nearest(Vec3::Y),
        start: None,
        others: Vec::new(),
        analog_channels: 0,
    };
    Ok((header, rows))
}

impl Text {
    fn of(&self, bytes: Range<u64>) -> String {
        match self {
            Self::Memory(text) => {
                String::from_utf8_lossy(&text.as_bytes()[bytes.start as usize..bytes.end as usize]).into()
            }
            Self::Disk(file) => files::decode_text(file.read(&bytes)),
        }
    }
}

impl Rows {
    pub fn read(&self, path: &Path, frames: Range<usize>, markers: usize) -> Result<Vec<Vec3>> {
        let mut points = Vec::with_capacity(frames.len() * markers);
        for line in &self.lines[frames] {
            let text = &self.text.of(line.bytes.clone());
            row(Source { path, text }, markers, &mut points).map_err(|error| {
                let mut fault = error.diagnostics()[0].clone();
                fault.place.iter_mut().flat_map(|place| &mut place.excerpt).for_each(|own| own.line += line.number);
                fault
            })?;
        }
        Ok(points)
    }
}

fn row(source: Source, markers: usize, points: &mut Vec<Vec3>) -> Result<()> {
    let (words, wanted) = (fields(source.text), 2 + 3 * markers);
    let given = words.iter().rposition(|word| !word.is_empty()).map_or(0, |last| last + 1);
    // With tabs, gaps at the end of a row may be left off. With spaces, nothing would show whose they are.
    if given > wanted || given % 3 != 2 || given < wanted && !source.text.contains('\t') {
        let cause = format!(
            "this row has {} numbers after its time, and {markers} markers need {}",
            given.saturating_sub(2),
            wanted - 2
        );
        return Err(source.error(source.text.trim(), cause).into());
    }
    let number = |at: usize| match words.get(at).filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("nan")) {
        Some(word) => source.number(word),
        None => Ok(f32::NAN),
    };
    for at in (2..wanted).step_by(3) {
        points.push(Vec3::new(number(at)?, number(at + 1)?, number(at + 2)?));
    }
    Ok(())
}
