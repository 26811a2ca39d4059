//! Track Row Column: markers as text, with a row for each frame.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use glam::Vec3;
use walla_base::files::{self, SharedFile};
use walla_base::{Axis, Diagnostic, Diagnostics, FrameRate, Result, Space, limits};

use super::MarkerHeader;
use crate::decimal::Marks;
use crate::sound::LARGEST_NUMBER;
use crate::text::Source;

/// A smaller file is decoded whole, so that it can have any encoding and any line ends.
const SMALL_BYTES: u64 = 32 << 20;
/// No row is longer.
const ROW_BYTES: u64 = 1 << 20;
/// The header is looked for in so many lines, and the decimal mark in as many rows.
const OPENING_LINES: usize = 100;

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
    delimiter: char,
    marks: Marks,
}

/// A spreadsheet fills an empty row with empty cells.
fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| byte.is_ascii_whitespace() || b",;\"".contains(byte))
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
        all.extend((!is_blank(&line)).then_some(Line { bytes: at..at + length, number }));
        limits::FRAMES.check((all.len() as u64).saturating_sub(OPENING_LINES as u64))?;
        at += length;
    }
    Ok(all)
}

/// An empty field is a gap. A line with no delimiter is parted at its spaces.
fn fields(line: &str, delimiter: char) -> Vec<&str> {
    if !line.contains(delimiter) {
        return line.split_whitespace().collect();
    }
    let mut is_quoted = false;
    let parts = |letter: char| {
        is_quoted ^= letter == '"';
        letter == delimiter && !is_quoted
    };
    line.split(parts).map(|field| field.trim().trim_matches(['"', '\0'])).collect()
}

/// A large file stays on disk if its lines can be found there: it is not in UTF-16, and they do not end as on old Macs.
fn load(path: &Path, (file, length): (File, u64)) -> Result<(Text, Vec<Line>)> {
    let mut reader = BufReader::with_capacity(1 << 16, &file);
    if length >= SMALL_BYTES && reader.fill_buf().is_ok_and(|start| start.contains(&b'\n') && !start.contains(&0)) {
        let lines = index(path, reader)?;
        return Ok((Text::Disk(file.into()), lines));
    }
    let text = files::read_text(path)?;
    index(path, text.as_bytes()).map(|lines| (Text::Memory(text), lines))
}

pub(super) fn open(path: &Path, file: (File, u64), diagnostics: &mut Diagnostics) -> Result<(MarkerHeader, Rows)> {
    let (whole, mut lines) = load(path, file)?;
    let text = &whole.of(0..lines[..lines.len().min(OPENING_LINES)].last().map_or(0, |line| line.bytes.end));
    let source = Source { path, text };
    let opening: Vec<_> = text.lines().filter(|line| !is_blank(line.as_bytes())).collect();
    let is_first = |line: &&str| line.trim_start_matches([' ', '\t', '"']).to_lowercase().starts_with("pathfiletype");
    let not_one = || source.error(opening.first().unwrap_or(&""), "a TRC file begins with PathFileType");
    let titles = opening.iter().position(is_first).ok_or_else(not_one)?;
    let [_, keys, values, names, ref rest @ ..] = opening[titles..] else {
        return Err(Diagnostic::error("the file is cut short: a TRC header has five lines").into());
    };
    let delimiter = ['\t', ';', ','].into_iter().find(|&own| keys.trim().contains(own)).unwrap_or('\t');
    let filled = |line| fields(line, delimiter).into_iter().filter(|own| !own.is_empty());
    // Writers mix spaces with the tabs of these two lines.
    let words = |line| filled(line).flat_map(str::split_whitespace);
    let stated = |key: &str| {
        let found = words(keys).zip(words(values)).find(|own| own.0.eq_ignore_ascii_case(key));
        found.map(|own| own.1).ok_or_else(|| source.error(keys, format!("the header has no {key}")))
    };
    let (fps, count) = (stated("DataRate")?, stated("NumMarkers")?);
    let rate = FrameRate::new(source.number(fps)?.into());
    let rate = rate.ok_or_else(|| source.error(fps, "frames a second must be from 1 to 1000"))?;
    let labels: Vec<_> = filled(names).skip(2).map(str::to_owned).collect();
    if source.number(count)? != labels.len() as f32 {
        diagnostics.push(source.warning(count, format!("the file names {} markers", labels.len())));
    }
    // The line of X1, Y1 and Z1 may be missing.
    let has_axes =
        rest.first().is_some_and(|line| filled(line).next().is_some_and(|own| own.starts_with(char::is_alphabetic)));
    lines.drain(..lines.len().min(titles + 4 + usize::from(has_axes)));
    let cells = rest.iter().chain([&values]).flat_map(|line| filled(line));
    let rows =
        Rows { marks: Marks::shown(cells, if delimiter == ';' { ',' } else { '.' }), text: whole, lines, delimiter };
    if let Some(count) = stated("NumFrames").ok().filter(|count| count.parse() != Ok(rows.lines.len())) {
        diagnostics.push(source.warning(count, format!("the file has {} rows", rows.lines.len())));
    }
    let number =
        |line: Option<&Line>| fields(&rows.text.of(line?.bytes.clone()), delimiter).first()?.parse::<u32>().ok();
    let (first, last) = (number(rows.lines.first()), number(rows.lines.last()));
    if let Some((first, last)) =
        first.zip(last).filter(|&(first, last)| last.wrapping_sub(first) as usize + 1 != rows.lines.len())
    {
        let cause = format!(
            "its {} rows are numbered from {first} to {last}, and are played one after another",
            rows.lines.len()
        );
        diagnostics
            .push(source.warning(names, cause).hint("keep a row for every frame, with empty cells for lost markers"));
    }
    let units = stated("Units").ok();
    if let Some(units) = units.filter(|units| Space::unit_named(units).is_none()) {
        diagnostics.push(source.warning(units, "Walla does not know this unit").hint("write mm, cm, m, in or ft"));
    }
    let header = MarkerHeader {
        labels,
        prefixes: Vec::new(),
        rate,
        frames: rows.lines.len(),
        first_frame: first.unwrap_or(1),
        metres_per_unit: units.and_then(Space::unit_named),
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
            self.row(Source { path, text }, markers, &mut points).map_err(|error| {
                let mut fault = error.diagnostics()[0].clone();
                fault.place.iter_mut().flat_map(|place| &mut place.excerpt).for_each(|own| own.line += line.number);
                fault
            })?;
        }
        Ok(points)
    }

    fn row(&self, source: Source, markers: usize, points: &mut Vec<Vec3>) -> Result<()> {
        let (words, wanted) = (fields(source.text, self.delimiter), 2 + 3 * markers);
        let given = words.iter().rposition(|word| !word.is_empty()).map_or(0, |last| last + 1);
        // With delimiters, gaps at the end of a row may be left off. With spaces, nothing would show whose they are.
        if given > wanted || given % 3 != 2 || given < wanted && !source.text.contains(self.delimiter) {
            let cause = format!(
                "this row has {} numbers after its time, and {markers} markers need {}",
                given.saturating_sub(2),
                wanted - 2
            );
            return Err(source.error(source.text.trim(), cause).into());
        }
        let number =
            |at: usize| match words.get(at).filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("nan")) {
                // Takes run to gigabytes, so the usual form is tried first.
                Some(word)
                    if self.marks.point
                        && let Ok(number @ -1e9..1e9) = word.parse::<f32>() =>
                {
                    Ok(number)
                }
                Some(word) => {
                    match self.marks.number(word).map_err(|(cause, hint)| source.error(word, cause).hint(hint))? {
                        Some(number) if number.abs() <= LARGEST_NUMBER.into() => Ok(number as f32),
                        _ => source.number(word),
                    }
                }
                None => Ok(f32::NAN),
            };
        for at in (2..wanted).step_by(3) {
            points.push(Vec3::new(number(at)?, number(at + 1)?, number(at + 2)?));
        }
        Ok(())
    }
}
