//! What editorial cut, from an EDL or from OpenTimelineIO: tracks of events, in whole ticks.

mod edl;
mod otio;

use std::ops::Range;
use std::path::Path;

use walla_base::{Counting, Diagnostics, FrameRate, Place, Result, Time, files};

/// A stretch of one source.
#[derive(Clone, Debug)]
pub struct Event {
    /// What editorial calls it.
    pub number: String,
    /// Its clip's name, or else its reel.
    pub name: String,
    /// What else its source goes by, the surest first: the names of files, and its reel.
    pub media: Vec<String>,
    /// When it plays, from the start of the cut.
    pub record: Range<Time>,
    /// Its source's time at the start of that, since midnight.
    pub source: Time,
    /// How that is counted.
    pub counting: Counting,
    /// When its source begins, if the cut says.
    pub media_start: Option<Time>,
    /// Seconds of its source in one of the cut.
    pub speed: f64,
    /// How long before its start a dissolve into it begins, and how long after that it ends.
    pub dissolve: [Time; 2],
    /// Where it was written.
    pub place: Place,
}

/// Events that follow one another, perhaps with gaps.
#[derive(Clone, Debug, Default)]
pub struct CutTrack {
    /// Its name, which may be empty.
    pub name: String,
    /// Whether it is of sound.
    pub is_sound: bool,
    /// In order.
    pub events: Vec<Event>,
}

/// An edit.
#[derive(Clone, Debug)]
pub struct Cut {
    /// Its title.
    pub name: String,
    /// How its record side is counted.
    pub counting: Counting,
    /// When it begins, since midnight.
    pub start: Time,
    /// How long it lasts.
    pub length: Time,
    /// Its tracks.
    pub tracks: Vec<CutTrack>,
}

impl Cut {
    /// Reads one. An EDL does not state its `rate`. A timeline does, and is counted at this one if it is given.
    pub fn read(path: &Path, rate: Option<FrameRate>, diagnostics: &mut Diagnostics) -> Result<Self> {
        let read = match files::extension(path).as_str() {
            "edl" => edl::read(path, rate, diagnostics),
            "otio" => otio::read(path, rate, diagnostics),
            _ => Err(crate::unknown_format("a cut", ".edl or .otio")),
        };
        read.map_err(|error| error.or_at(&Place::file(path)))
    }

    /// The nearest whole number of its frames to a time.
    pub fn frames(&self, time: Time) -> i64 {
        self.counting.rate.frame(time).round() as i64
    }
}

impl Event {
    /// Its source's time at a time of the cut, inside it or not.
    pub fn source_at(&self, time: Time) -> Time {
        self.source + Time(((time - self.record.start).0 as f64 * self.speed).round() as i64)
    }

    /// The part of it within some time, if there is any.
    fn within(&self, Range { start, end }: Range<Time>) -> Option<Self> {
        let record = start.max(self.record.start)..end.min(self.record.end);
        let dissolve = if record.start == self.record.start { self.dissolve } else { Default::default() };
        (!record.is_empty()).then(|| Self { source: self.source_at(record.start), record, dissolve, ..self.clone() })
    }
}

/// Puts an event among others, in place of what they have at its time.
fn lay_over(events: &mut Vec<Event>, new: Event) {
    let first = events.partition_point(|old| old.record.end <= new.record.start);
    let end = events.partition_point(|old| old.record.start < new.record.end).max(first);
    let before = events[first..end].first().and_then(|old| old.within(old.record.start..new.record.start));
    let after = events[first..end].last().and_then(|old| old.within(new.record.end..old.record.end));
    events.splice(first..end, before.into_iter().chain([new]).chain(after));
}

/// A file's name from a path or a URL of any system.
fn file_name(path: &str) -> String {
    path.trim().rsplit(['/', '\\']).next().unwrap_or_default().to_owned()
}
