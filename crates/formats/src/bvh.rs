//! Biovision hierarchy: a skeleton and one take.

use std::path::Path;

use glam::{Quat, Vec3};
use walla_anim::{Curve, Interpolation, Joint, JointCurves, JointId, RawClip, Rigid, Skeleton};
use walla_base::{Diagnostic, Diagnostics, Result, files, limits};
use walla_rig::Character;

use crate::decimal::plain;
use crate::text::{Source, first_word};

/// Stands in for a `Frame Time` that cannot be one, so that the take can still be given its rate.
const FALLBACK_RATE: f64 = 30.0;

/// One column of the motion, with its axis.
#[derive(Clone, Copy)]
enum Channel {
    Position(usize),
    Rotation(usize),
    Scale,
}

pub(crate) fn read(path: &Path, diagnostics: &mut Diagnostics) -> Result<Character> {
    let text = files::read_text(path)?;
    // Some tools put a title above it.
    let first = text.lines().find(|line| first_word(line).0.eq_ignore_ascii_case("HIERARCHY"));
    let rest = &text[first.map_or(0, |line| line.as_ptr().addr() - text.as_ptr().addr())..];
    let mut words = Words { source: Source { path, text: &text }, rest };
    let (joints, channels) = read_hierarchy(&mut words)?;
    let skeleton = Skeleton::new(joints)?;
    let name = files::stem(path);
    let clip = read_motion(&mut words, &skeleton, &channels, diagnostics)?;
    let clips = clip.map(|clip| RawClip { name: name.clone(), ..clip }).into_iter().collect();
    Ok(Character { name, skeleton, clips, ..Character::default() })
}

/// The header's words. Braces are words of their own.
struct Words<'a> {
    source: Source<'a>,
    rest: &'a str,
}

impl<'a> Words<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn next(&mut self) -> Result<&'a str> {
        let parts = |c: char| c.is_whitespace() || c == ':';
        self.rest = self.rest.trim_start_matches(parts);
        while self.rest.starts_with('#') {
            self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            self.rest = self.rest.trim_start_matches(parts);
        }
        if self.rest.is_empty() {
            let text = self.source.text.trim_end();
            let cause = if text.is_empty() { "this file is empty" } else { "the file is cut short" };
            return Err(self.source.error(&text[text.len()..], cause).into());
        }
        let end = self.rest.find(|c| parts(c) || c == '{' || c == '}').unwrap_or(self.rest.len());
        Ok(self.take(end.max(1)))
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        let word = self.next()?;
        if word.eq_ignore_ascii_case(wanted) {
            return Ok(());
        }
        Err(self.source.error(word, format!("expected `{wanted}`")).into())
    }

    /// All before the line's end or the opening brace, since names may hold spaces.
    fn name(&mut self) -> &'a str {
        self.take(self.rest.find(['\n', '{']).unwrap_or(self.rest.len())).trim()
    }

    fn vector(&mut self) -> Result<Vec3> {
        let mut number = || self.next().and_then(|word| self.source.number(word));
        Ok(Vec3::new(number()?, number()?, number()?))
    }

    fn count(&mut self) -> Result<(u64, &'a str)> {
        let word = self.next()?;
        Ok((word.parse().map_err(|_| self.source.error(word, "expected a whole number"))?, word))
    }

    fn channel(&mut self) -> Result<Channel> {
        let word = self.next()?;
        let lower = word.to_ascii_lowercase();
        let axis = lower.bytes().next().and_then(|first| b"xyz".iter().position(|&axis| axis == first));
        match (axis, lower.get(1..)) {
            (Some(axis), Some("position")) => Ok(Channel::Position(axis)),
            (Some(axis), Some("rotation")) => Ok(Channel::Rotation(axis)),
            (Some(_), Some("scale")) => Ok(Channel::Scale),
            _ => Err(self.source.error(word, "expected a channel, such as `Xposition` or `Zrotation`").into()),
        }
    }
}

/// The joints, and each joint's channels in the order of the columns.
type Hierarchy = (Vec<Joint>, Vec<(JointId, Vec<Channel>)>);

fn read_hierarchy(words: &mut Words) -> Result<Hierarchy> {
    let source = words.source;
    words.expect("HIERARCHY")?;
    let (mut joints, mut channels): Hierarchy = Default::default();
    let mut open: Vec<JointId> = Vec::new();
    loop {
        let word = words.next()?;
        match (word.to_ascii_uppercase().as_str(), open.last().copied()) {
            ("ROOT" | "JOINT", parent) => {
                let within = limits::JOINTS.check(joints.len() as u64 + 1);
                within.and(limits::DEPTH.check(open.len() as u64 + 1)).map_err(|e| e.or_at(&source.place(word)))?;
                let name = Some(words.name()).filter(|name| !name.is_empty());
                let name = name.map_or_else(|| format!("joint_{}", joints.len()), str::to_owned);
                words.expect("{")?;
                open.push(JointId(joints.len() as u16));
                joints.push(Joint { name, parent, rest: Rigid::IDENTITY, tip: None });
            }
            ("OFFSET", Some(joint)) => joints[joint.index()].rest.translation = words.vector()?,
            ("CHANNELS", Some(joint)) if channels.iter().all(|(other, _)| *other != joint) => {
                let (count, _) = words.count()?;
                channels.push((joint, (0..count).map(|_| words.channel()).collect::<Result<_>>()?));
            }
            ("END" | "ENDSITE", Some(joint)) => {
                words.name();
                words.expect("{")?;
                words.expect("OFFSET")?;
                joints[joint.index()].tip = Some(words.vector()?);
                words.expect("}")?;
            }
            ("}", Some(_)) => drop(open.pop()),
            ("MOTION", None) if !joints.is_empty() => return Ok((joints, channels)),
            ("MOTION", Some(joint)) => {
                let cause = format!("the joint {:?} has no closing brace", joints[joint.index()].name);
                return Err(source.error(word, cause).into());
            }
            (_, Some(_)) => return Err(source.error(word, "expected `JOINT`, `End Site` or `}`").into()),
            (_, None) if joints.is_empty() => return Err(source.error(word, "expected `ROOT`").into()),
            (_, None) => return Err(source.error(word, "expected `MOTION`").into()),
        }
    }
}

fn read_motion(
    words: &mut Words,
    skeleton: &Skeleton,
    channels: &[(JointId, Vec<Channel>)],
    diagnostics: &mut Diagnostics,
) -> Result<Option<RawClip>> {
    let source = words.source;
    words.expect("Frames")?;
    let (stated, stated_word) = words.count()?;
    words.expect("Frame")?;
    words.expect("Time")?;
    let rate = read_rate(source, words.next()?, diagnostics)?;
    let width: usize = channels.iter().map(|(_, list)| list.len()).sum();
    let numbers = read_rows(source, words.rest, width, diagnostics)?;
    let rows = numbers.len().checked_div(width).unwrap_or(0);
    if rows as u64 != stated {
        let cause = format!("the header says {stated} frames, but the file has {rows}");
        if rows == 0 {
            return Err(source.error(stated_word, cause).into());
        }
        diagnostics.push(source.warning(stated_word, cause));
    }
    let times: Vec<f32> = (0..rows).map(|row| (row as f64 / rate) as f32).collect();
    let Some(&duration) = times.last() else { return Ok(None) };
    let mut clip = RawClip { duration, rate: Some(rate as f32), ..RawClip::default() };
    let mut first = 0;
    for (joint, list) in channels.iter().filter(|(_, list)| !list.is_empty()) {
        let rows = numbers.chunks_exact(width).map(|row| &row[first..first + list.len()]);
        let scales =
            |row: &[f32]| list.iter().zip(row).any(|(c, v)| matches!(c, Channel::Scale) && (v - 1.0).abs() > 0.01);
        if rows.clone().any(scales) {
            diagnostics.push(source.warning(stated_word, "scale channels are ignored"));
        }
        let offset = skeleton[*joint].rest.translation;
        let moves = list.iter().any(|channel| matches!(channel, Channel::Position(_)));
        let turns = list.iter().any(|channel| matches!(channel, Channel::Rotation(_)));
        clip.joints.push(JointCurves {
            joint: *joint,
            translation: moves.then(|| curve(&times, rows.clone().map(|row| position(offset, list, row)).collect())),
            rotation: turns.then(|| curve(&times, rotations(list, rows))),
        });
        first += list.len();
    }
    Ok(Some(clip))
}

/// Frames a second. A frame time that is a whole rate's, as far as its digits go, gives that rate exactly.
fn read_rate(source: Source, word: &str, diagnostics: &mut Diagnostics) -> Result<f64> {
    let seconds = plain(word).parse().unwrap_or(f64::from(source.number(word)?));
    if !(1e-5..=1.0).contains(&seconds) {
        let cause = format!("this cannot be a frame's length in seconds; {FALLBACK_RATE} frames a second stands in");
        diagnostics.push(source.warning(word, cause).hint("give the take its rate in the shot file"));
        return Ok(FALLBACK_RATE);
    }
    let decimals =
        word.split_once(['.', ',']).map_or(0, |(_, digits)| digits.bytes().take_while(u8::is_ascii_digit).count());
    let slack = libm::pow(10.0, -(decimals as f64)).max(seconds * 1e-6);
    let usual = [24.0, 25.0, 30.0, 48.0, 50.0, 60.0, 100.0, 120.0, 240.0];
    let near = |rate: &f64, share: f64| (1.0 / rate - seconds).abs() < slack.min(seconds * share);
    let whole = usual.into_iter().find(|rate| near(rate, 0.005));
    Ok(whole.or(Some((1.0 / seconds).round()).filter(|rate| near(rate, 1e-4))).unwrap_or(1.0 / seconds))
}

/// The numbers of every whole row. A row may run over several lines, but it ends where a line does.
fn read_rows(source: Source, text: &str, width: usize, diagnostics: &mut Diagnostics) -> Result<Vec<f32>> {
    let mut numbers = Vec::new();
    let (mut row_start, mut first_line) = (0, text);
    let wrong_width = |line: &str| -> Diagnostic {
        let found = line.split_ascii_whitespace().count();
        source.error(line, format!("this row has {found} values, but the joints have {width} channels"))
    };
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || c.is_control());
    let is_last = |word: &str| word.as_bytes().as_ptr_range().end == text.as_bytes().as_ptr_range().end;
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        if numbers.len() == row_start {
            first_line = line;
        }
        for word in line.split_ascii_whitespace() {
            match source.number(word) {
                Ok(number) => numbers.push(number),
                Err(_) if is_last(word) && word.ends_with(['-', 'e', 'E']) => {}
                Err(error) => return Err(error),
            }
        }
        match (numbers.len() - row_start).cmp(&width) {
            std::cmp::Ordering::Greater => return Err(wrong_width(first_line).into()),
            std::cmp::Ordering::Equal => row_start = numbers.len(),
            // Rows that are all too short could otherwise pass, two at a time, for one that is wrapped.
            std::cmp::Ordering::Less if width == 2 * (numbers.len() - row_start) && row_start == 0 => {
                return Err(wrong_width(first_line).into());
            }
            std::cmp::Ordering::Less => {}
        }
    }
    if numbers.len() > row_start {
        if row_start == 0 {
            return Err(wrong_width(first_line).into());
        }
        diagnostics.push(source.warning(first_line, "the last row is cut short, and is left out"));
        numbers.truncate(row_start);
    }
    Ok(numbers)
}

fn curve<T>(times: &[f32], values: Vec<T>) -> Curve<T> {
    Curve { times: times.to_vec(), values, interpolation: Interpolation::Linear }
}

fn position(mut offset: Vec3, channels: &[Channel], row: &[f32]) -> Vec3 {
    for (channel, &value) in channels.iter().zip(row) {
        if let Channel::Position(axis) = *channel {
            offset[axis] = value;
        }
    }
    offset
}

/// Each row's rotation, with the sign that is nearer to the row before.
fn rotations<'a>(channels: &[Channel], rows: impl Iterator<Item = &'a [f32]>) -> Vec<Quat> {
    let mut last = Quat::IDENTITY;
    let rotation_of = |row: &[f32]| {
        let mut rotation = Quat::IDENTITY;
        for (channel, &degrees) in channels.iter().zip(row) {
            if let Channel::Rotation(axis) = *channel {
                rotation *= Quat::from_axis_angle(Vec3::AXES[axis], degrees.to_radians());
            }
        }
        last = if rotation.dot(last) < 0.0 { -rotation } else { rotation };
        last
    };
    rows.map(rotation_of).collect()
}
