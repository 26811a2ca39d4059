//! Edit decision lists in the manner of CMX 3600.

use std::path::Path;

use walla_base::{Counting, Diagnostic, Diagnostics, FrameRate, Result, Time, Timecode, files};

use super::{Cut, CutTrack, Event, file_name, lay_over};
use crate::text::{Source, first_word};

/// Reels that are no picture.
const BLANKS: [&str; 4] = ["BL", "BLK", "BLACK", "BARS"];
/// Comments that name a source's file.
const FILES: [&str; 4] = ["FROM CLIP", "FROM FILE", "SOURCE FILE", "OTIO REFERENCE FROM"];

/// One numbered line.
struct Entry<'a> {
    line: &'a str,
    reel: String,
    channel: String,
    /// How long its source runs, as that was written.
    source_length: Time,
    has_speed: bool,
    event: Event,
}

struct List<'a> {
    source: Source<'a>,
    counting: Counting,
    title: String,
    entries: Vec<Entry<'a>>,
    /// The last entry's record in, and that without going round at midnight.
    clock: Option<(Timecode, Time)>,
}

pub(super) fn read(path: &Path, rate: Option<FrameRate>, diagnostics: &mut Diagnostics) -> Result<Cut> {
    let text = &files::read_text(path)?;
    // A spreadsheet puts quotes round a line, and empty cells after it.
    let lines =
        || text.lines().map(|line| line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | ',' | ';')));
    let says_drop = |line: &str| {
        is_event(line) && line.split_whitespace().rev().take(4).any(|word| word.contains(';'))
            || keyed(line).is_some_and(|(key, mode)| key == "FCM" && drops(mode))
    };
    let usual = FrameRate::new(29.97).filter(|_| lines().any(says_drop)).unwrap_or(FrameRate::FILM);
    let (source, counting) = (Source { path, text }, Counting::new(rate.unwrap_or(usual), false));
    let mut list = List { source, counting, title: files::stem(path), entries: Vec::new(), clock: None };
    for line in lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        match words.first() {
            Some(word) if word.eq_ignore_ascii_case("M2") => list.speed(line, &words)?,
            // Above the first event, a number may begin a title.
            Some(word) if is_number(word) && !list.entries.is_empty() => list.entry(line, &words)?,
            _ if is_event(line) => list.entry(line, &words)?,
            _ => list.note(line)?,
        }
    }
    list.cut(diagnostics)
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a line is meant as an event, however it is mistyped: it has a number and a timecode, or else four timecodes.
/// To take it for a remark would leave a hole in the cut.
fn is_event(line: &str) -> bool {
    let marks =
        line.as_bytes().windows(3).filter(|own| matches!(own, [b'0'..=b'9', b':' | b';' | b'.', b'0'..=b'9'])).count();
    marks >= 3 && is_number(first_word(line).0)
        || marks >= 12 && line.starts_with(char::is_alphanumeric) && !line.contains(": ")
}

/// What a line has before its first colon, in capitals, and what after.
fn keyed(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.trim_start_matches(['*', ' ', '\t']).split_once(':')?;
    Some((key.split_whitespace().collect::<Vec<_>>().join(" ").to_uppercase(), value.trim()))
}

fn drops(mode: &str) -> bool {
    mode.to_uppercase().starts_with("DROP")
}

impl<'a> List<'a> {
    fn timecode(&self, word: &str) -> Result<Timecode> {
        let fault = |cause: String| {
            // The rate is at fault if a faster one that skips no label has this one.
            let fastest = FrameRate::new(120.0).map(|rate| Counting::new(rate, false));
            let is_of_rate = fastest.is_some_and(|it| it.parse(&word.replace(';', ":")).is_ok());
            let error = self.source.error(word, cause);
            if is_of_rate { error.hint("an EDL does not state its frame rate: give it with --fps") } else { error }
        };
        Ok(self.counting.parse(word).map_err(fault)?)
    }

    fn entry(&mut self, line: &'a str, words: &[&str]) -> Result<()> {
        let fault = |part: &str, cause: &str| {
            self.source.error(part, cause).hint(
                "an event is its number, reel, channel, C or D and a length, and four timecodes, with spaces between",
            )
        };
        let (head, times) = words
            .split_last_chunk::<4>()
            .filter(|own| own.0.len() >= 4)
            .ok_or_else(|| fault(line, "this event is cut short"))?;
        let [source_in, source_out, record_in, record_out] = times.map(|word| self.timecode(word));
        let (source_in, source_out, record_in, record_out) = (source_in?, source_out?, record_in?, record_out?);
        let is_transition = |&at: &usize| match head[at].to_uppercase().as_bytes() {
            [b'C' | b'D' | b'K'] | [b'K', b'B' | b'O'] => true,
            [b'W', pattern @ ..] => pattern.iter().all(u8::is_ascii_digit),
            _ => false,
        };
        let at = (3..head.len()).rfind(is_transition).ok_or_else(|| fault(head[3], "this is no transition"))?;
        let frames = match head.get(at + 1).map(|word| word.parse::<u16>()) {
            _ if !head[at].starts_with(['D', 'd', 'W', 'w']) => 0,
            Some(Ok(frames)) => frames,
            _ => return Err(fault(head[at], "this transition has no length in frames").into()),
        };
        let length = record_in.until(record_out);
        if length < Time(0) {
            return Err(self.source.error(times[3], "this event ends before it begins").into());
        }
        let start = self.clock.map_or(record_in.time(), |(last, time)| time + last.until(record_in));
        let reel = head[1..at - 1].join(" ");
        let event = Event {
            number: head[0].to_owned(),
            name: reel.clone(),
            media: Vec::new(),
            record: start..start + length,
            source: source_in.time(),
            counting: source_in.counting,
            media_start: None,
            speed: 1.0,
            dissolve: [Time(0), self.counting.rate.time(frames.into())],
            place: self.source.place(line),
        };
        let (channel, source_length) = (head[at - 1].to_uppercase(), source_in.until(source_out));
        self.clock = Some((record_in, start));
        self.entries.push(Entry { line, reel, channel, source_length, has_speed: false, event });
        Ok(())
    }

    /// The lines of the last event. A transition has two: what goes out, and what comes in.
    fn last_event(&mut self) -> &mut [Entry<'a>] {
        self.entries.chunk_by_mut(|a, b| a.event.number == b.event.number).next_back().unwrap_or_default()
    }

    fn speed(&mut self, line: &str, words: &[&str]) -> Result<()> {
        let [_, ref reel @ .., fps, from] = words[..] else {
            return Err(self.source.error(line, "a change of speed has a reel, frames a second and a timecode").into());
        };
        let (speed, from) =
            (self.source.number(fps)? / self.counting.rate.nominal() as f32, self.timecode(from)?.time());
        let error = self.source.error(line, "no event comes before this change of speed");
        let likeness = |entry: &&mut Entry| {
            (entry.reel.eq_ignore_ascii_case(&reel.join(" ")), entry.event.source == from, !entry.has_speed)
        };
        let entry = self.last_event().iter_mut().max_by_key(likeness).ok_or(error)?;
        (entry.event.speed, entry.has_speed) = (speed.into(), true);
        Ok(())
    }

    fn note(&mut self, line: &str) -> Result<()> {
        let Some((key, value)) = keyed(line).filter(|own| !own.1.is_empty()) else { return Ok(()) };
        match (key.as_str(), self.last_event()) {
            ("TITLE", _) => self.title = value.to_owned(),
            ("FCM", _) => {
                self.counting = Counting::new(self.counting.rate, drops(value));
                if self.counting.drops() != drops(value) {
                    let cause =
                        format!("there is no drop-frame timecode at {} frames a second", self.counting.rate.nominal());
                    return Err(self.source.error(value, cause).hint("give --fps 29.97, or none").into());
                }
            }
            ("FROM CLIP NAME", [entry, ..]) | ("TO CLIP NAME", [.., entry]) => entry.event.name = value.to_owned(),
            ("TO CLIP" | "TO FILE", [.., entry]) => entry.event.media.push(file_name(value)),
            (key, entries) if FILES.contains(&key) => {
                // A transition's second file is that of what comes in.
                let entry = entries.iter_mut().find(|entry| entry.event.media.is_empty());
                entry.into_iter().for_each(|entry| entry.event.media.push(file_name(value)));
            }
            _ => {}
        }
        Ok(())
    }

    fn cut(self, diagnostics: &mut Diagnostics) -> Result<Cut> {
        let records = || self.entries.iter().map(|entry| &entry.event.record);
        let ends = records().map(|own| own.start).min().zip(records().map(|own| own.end).max());
        let (start, end) = ends.ok_or_else(|| Diagnostic::error("this list has no events"))?;
        let mut tracks: Vec<CutTrack> = Vec::new();
        for Entry { line, reel, channel, source_length, has_speed, mut event } in self.entries {
            if event.record.is_empty() || BLANKS.contains(&reel.to_uppercase().as_str()) {
                continue;
            }
            if !has_speed && source_length != event.record.end - event.record.start {
                let cause = "this event's source and record differ in length, and no M2 line gives it a speed";
                diagnostics.push(
                    self.source.warning(line, cause).hint("it plays from its source in, for the record's length"),
                );
            }
            event.record = event.record.start - start..event.record.end - start;
            event.media.push(reel);
            let picture = channel.split('/').find(|part| part.starts_with('V')).or((channel == "B").then_some("V"));
            let name = picture.map_or(&channel[..], |name| if name == "V1" { "V" } else { name });
            let at = tracks.iter().position(|track| track.name == name).unwrap_or_else(|| {
                tracks.push(CutTrack { name: name.to_owned(), is_sound: picture.is_none(), events: Vec::new() });
                tracks.len() - 1
            });
            lay_over(&mut tracks[at].events, event);
        }
        let counting = self.clock.map_or(self.counting, |clock| clock.0.counting);
        Ok(Cut { name: self.title, counting, start, length: end - start, tracks })
    }
}
