//! Reads C3D. The crates for it hold a whole file in memory, and takes can be of gigabytes.

use std::ops::Range;
use std::path::Path;

use glam::Vec3;
use walla_base::files::SharedFile;
use walla_base::{Axis, Counting, Diagnostic, FrameRate, Result, Space, Timecode};

use super::MarkerHeader;
use super::parameters::{Parameters, Processor};
use crate::bytes::damaged;

pub(super) const BLOCK: u64 = 512;
/// Parameters are looked for in so many bytes, and frames are read in as many.
const GULP: u64 = 4 << 20;
/// The lists that name points which are no markers.
const OTHERS: [&str; 7] = ["ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS", "MODELED_MARKERS"];
/// How the labels of such points end, for files that have lost those lists.
const OTHER_ENDINGS: [&str; 6] = ["Angle", "Angles", "Force", "Moment", "Power", "GRF"];

/// Where the points are.
pub(super) struct Frames {
    file: SharedFile,
    processor: Processor,
    /// What whole numbers are multiplied by. It is negative if they are floats.
    scale: f32,
    /// The first frame's byte, and the bytes in each.
    start: u64,
    stride: u64,
    /// Which of a frame's points are markers.
    markers: Vec<usize>,
}

pub(super) fn open(path: &Path, (file, length): (SharedFile, u64)) -> Result<(MarkerHeader, Frames)> {
    let head = file.read(&(0..BLOCK));
    if head.get(1) != Some(&0x50) || head[0] == 0 {
        return Err(Diagnostic::error("this is not a C3D file").into());
    }
    let from = u64::from(head[0] - 1) * BLOCK;
    let section = file.read(&(from..length.min(from + GULP).max(from)));
    let processor = match section.get(3).filter(|_| length >= BLOCK) {
        Some(84) => Processor::Intel,
        Some(85) => Processor::Dec,
        Some(86) => Processor::Mips,
        Some(other) => return Err(damaged(path, from + 3, format!("{other} is no kind of processor"))),
        None => return Err(damaged(path, length, "the file is cut short")),
    };
    let word = |number: usize| u64::from(processor.word(&head[2 * number - 2..]));
    let real = |number: usize| f64::from(processor.real(&head[2 * number - 2..]));
    let room = word(9).saturating_sub(head[0].into()) * BLOCK;
    let section = if room > 0 { &section[..section.len().min(room as usize)] } else { &section };
    let all = Parameters::parse(path, (section, from), processor)?;
    let stated = |name: &str, header: f64| all.number(name).filter(|&own| own != 0.0).unwrap_or(header);

    let (points, scale) = (stated("POINT:USED", word(2) as f64) as u16, stated("POINT:SCALE", real(7)) as f32);
    let rate = FrameRate::new(stated("POINT:RATE", real(11)));
    let rate = rate.ok_or_else(|| damaged(path, 20, "the frame rate is not from 1 to 1000"))?;
    let block = if word(9) > 1 { word(9) } else { u64::from(stated("POINT:DATA_START", 0.0) as u16) };
    if block < 2 || !scale.is_normal() {
        return Err(damaged(path, 12, "the header gives no place or no scale for the points"));
    }
    let (start, stride) = ((block - 1) * BLOCK, (4 * u64::from(points) + word(3)) * if scale < 0.0 { 4 } else { 2 });
    let held = length.saturating_sub(start) / stride.max(1);
    let (first_frame, frames) = count_frames(&all, [word(4), word(5)], held);
    if frames > held && points > 0 {
        return Err(damaged(path, length, format!("the file is cut short: it has {held} of its {frames} frames")));
    }

    let mut labels = all.texts("POINT:LABELS");
    labels.resize(points.into(), String::new());
    let listed: Vec<_> = OTHERS.iter().flat_map(|kind| all.texts(&format!("POINT:{kind}"))).collect();
    let is_other = |label: &String| {
        let is_listed = |own: &String| !own.is_empty() && (own == label || own == walla_rig::bare(label));
        listed.iter().any(is_listed) || OTHER_ENDINGS.iter().any(|ending| label.ends_with(ending))
    };
    let markers = (0..labels.len()).filter(|&at| !is_other(&labels[at])).collect();
    let (others, labels) = labels.into_iter().partition(is_other);
    let header = MarkerHeader {
        labels,
        prefixes: all.texts("SUBJECTS:LABEL_PREFIXES").into_iter().filter(|own| !own.is_empty()).collect(),
        rate,
        frames: frames as usize,
        first_frame,
        metres_per_unit: all.texts("POINT:UNITS").first().and_then(|name| Space::unit_named(name)),
        usual_up: Axis::nearest(Vec3::Z),
        start: timecode(&all, rate),
        others,
        analog_channels: (word(3) / word(10).max(1)) as usize,
    };
    Ok((header, Frames { file, processor, scale, start, stride, markers }))
}

/// The first frame's number, and how many there are. The header counts in 16 bits, and programs get past that in four ways.
fn count_frames(all: &Parameters, [first, last]: [u64; 2], held: u64) -> (u32, u64) {
    const FULL: u64 = u16::MAX as u64;
    let field = |name: &str| match *all.numbers(name) {
        [low, high] => Some(u64::from(low as u16) + (u64::from(high as u16) << 16)),
        _ => None,
    };
    let trial = field("TRIAL:ACTUAL_START_FIELD").zip(field("TRIAL:ACTUAL_END_FIELD"));
    let trial =
        trial.filter(|&(first, last)| first <= last && last > FULL).map(|(first, last)| (first, last + 1 - first));
    let short = all.number("POINT:FRAMES").map_or((last + 1).saturating_sub(first), |count| count as u64);
    let long = all.number("POINT:LONG_FRAMES").map(|count| count as u64).filter(|&count| count > FULL);
    let count = match long.or(trial.map(|own| own.1).filter(|&count| count <= held || short >= FULL)) {
        Some(count) => count,
        None if short == FULL => held.max(FULL),
        None => short + held.saturating_sub(short) / (FULL + 1) * (FULL + 1),
    };
    (trial.map_or(first, |own| own.0) as u32, count)
}

/// From the group that Vicon's programs write.
fn timecode(all: &Parameters, capture: FrameRate) -> Option<Timecode> {
    let label = all.numbers("TIMECODE:TIMECODES").first_chunk()?.map(|part| part as i64);
    let standard = all.texts("TIMECODE:STANDARD").concat().to_uppercase();
    let standards = [("PAL", 25.0), ("NTSCFILM", 23.976), ("FILM", 24.0), ("NTSC", 29.97), ("ATSC", 30.0)];
    let named = standards.into_iter().find(|own| standard.replace([' ', '_'], "").contains(own.0)).map(|own| own.1);
    let divided = all.number("TIMECODE:SUBFRAMESPERFRAME").map(|count| capture.fps() / count).and_then(FrameRate::new);
    let drops = standard.contains("DROP") || all.number("TIMECODE:DROP_FRAMES").is_some_and(|flag| flag != 0.0);
    let counting = Counting::new(divided.or_else(|| FrameRate::new(named?))?, drops);
    counting.labelled(label).ok().filter(|_| all.number("TIMECODE:USED") != Some(0.0))
}

impl Frames {
    pub fn read(&self, path: &Path, frames: Range<usize>) -> Result<Vec<Vec3>> {
        let (size, processor) = (if self.scale < 0.0 { 4 } else { 2 }, self.processor);
        let number = |bytes: &[u8]| match size {
            4 => processor.real(bytes),
            _ => f32::from(processor.word(bytes).cast_signed()) * self.scale,
        };
        let (mut points, step) =
            (Vec::with_capacity(frames.len() * self.markers.len()), (GULP / self.stride) as usize + 1);
        for first in frames.clone().step_by(step) {
            let [from, to] = [first, frames.end.min(first + step)].map(|at| self.start + at as u64 * self.stride);
            let bytes = self.file.read(&(from..to));
            if bytes.len() as u64 != to - from {
                return Err(damaged(path, from, "the file has been cut short"));
            }
            for frame in bytes.chunks(self.stride as usize) {
                points.extend(self.markers.iter().map(|&at| {
                    let [x, y, z, residual] = [0, 1, 2, 3].map(|part| number(&frame[(4 * at + part) * size..]));
                    if residual < 0.0 { Vec3::NAN } else { Vec3::new(x, y, z) }
                }));
            }
        }
        Ok(points)
    }
}
