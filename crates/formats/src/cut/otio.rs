//! OpenTimelineIO's JSON. What is nested is flattened into its track, where the upper layers hide the lower.

use std::ops::Range;
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use walla_base::{Counting, Diagnostic, Diagnostics, Error, FrameRate, Place, Result, Time, files};

use super::{Cut, CutTrack, Event, file_name, lay_over};
use crate::text::Source;

/// No time in a cut is further from 0. Seconds.
const LATEST: f64 = 1e7;

/// An object, and the way to it.
struct Item<'a> {
    json: &'a Value,
    place: Place,
}

pub(super) fn read(path: &Path, rate: Option<FrameRate>, diagnostics: &mut Diagnostics) -> Result<Cut> {
    let text = files::read_text(path)?;
    let json: Value = serde_json::from_str(&text).map_err(|error| {
        Diagnostic::error(format!("this is not JSON: {error}")).at(Source { path, text: &text }.json_place(&error))
    })?;
    let timeline = Item { json: &json, place: Place::within(path, "the timeline") };
    if timeline.kind() != "Timeline" {
        return Err(timeline.fault(format!("this holds {:?}, and a cut is a Timeline", timeline.kind())));
    }
    let (stack, mut tracks, mut length) =
        (Item { json: &json["tracks"], place: Place::within(path, "tracks") }, Vec::new(), Time(0));
    for child in stack.children() {
        let (events, own) = child.events(diagnostics)?;
        length = length.max(own);
        let (mut events, _) = stack.trimmed(events, own, diagnostics)?;
        events.iter_mut().zip(1..).for_each(|(event, number)| event.number = format!("{number:03}"));
        tracks.push(CutTrack { name: child.name(), is_sound: child.json["kind"] == "Audio", events });
    }
    let length = stack.range(&stack.json["source_range"])?.map_or(length, |own| own.end - own.start);
    let start = Some(&json["global_start_time"]).filter(|own| !own.is_null());
    let first = tracks.iter().flat_map(|track| &track.events).next().map(|event| event.counting.rate);
    let own = start.and_then(|start| FrameRate::new(start["rate"].as_f64()?)).or(first);
    let counting = Counting::new(rate.or(own).unwrap_or(FrameRate::FILM), false);
    let start = start.map_or(Ok(Time(0)), |start| timeline.time(start))?;
    Ok(Cut { name: timeline.name(), counting, start, length, tracks })
}

/// A URL's last name, with what was escaped in it.
fn unescaped(url: &str) -> String {
    file_name(&percent_decode_str(url).decode_utf8_lossy())
}

impl Item<'_> {
    fn kind(&self) -> &str {
        self.json["OTIO_SCHEMA"].as_str().and_then(|schema| schema.split('.').next()).unwrap_or_default()
    }

    fn name(&self) -> String {
        self.json["name"].as_str().unwrap_or_default().to_owned()
    }

    fn fault(&self, cause: impl Into<String>) -> Error {
        Diagnostic::error(cause).at(self.place.clone()).into()
    }

    fn children(&self) -> impl Iterator<Item = Item<'_>> {
        self.json["children"].as_array().into_iter().flatten().enumerate().map(|(at, json)| {
            let within = self.place.within.as_ref().map(|way| format!("{way}[{at}]"));
            Item { json, place: Place { within, ..self.place.clone() } }
        })
    }

    fn time(&self, json: &Value) -> Result<Time> {
        let parts = json["value"].as_f64().zip(json["rate"].as_f64());
        let sound = parts.filter(|(value, rate)| *rate > 0.0 && (value / rate).abs() < LATEST);
        let (value, rate) = sound.ok_or_else(|| self.fault(format!("{json} is no time")))?;
        Ok(FrameRate::new(rate).map_or(Time::from_seconds(value / rate), |rate| rate.time(value)))
    }

    fn range(&self, json: &Value) -> Result<Option<Range<Time>>> {
        if json.is_null() {
            return Ok(None);
        }
        let (start, length) = (self.time(&json["start_time"])?, self.time(&json["duration"])?);
        if length < Time(0) {
            Err(self.fault("this has a duration of less than nothing"))
        } else {
            Ok(Some(start..start + length))
        }
    }

    /// What it shows, from its own start, and how long it lasts.
    fn events(&self, diagnostics: &mut Diagnostics) -> Result<(Vec<Event>, Time)> {
        let (mut events, mut length) = (Vec::new(), Time(0));
        match self.kind() {
            "Clip" => return self.clip(diagnostics),
            "Gap" | "Filler" => {}
            "Track" | "Sequence" => (events, length) = self.track(diagnostics)?,
            "Stack" => {
                for child in self.children() {
                    let (own, own_length) = child.events(diagnostics)?;
                    own.into_iter().for_each(|event| lay_over(&mut events, event));
                    length = length.max(own_length);
                }
            }
            other => return Err(self.fault(format!("a timeline holds no {other:?}"))),
        }
        self.trimmed(events, length, diagnostics)
    }

    fn track(&self, diagnostics: &mut Diagnostics) -> Result<(Vec<Event>, Time)> {
        let (mut events, [mut lead, mut at], mut dissolve) = (Vec::new(), [Time(0); 2], [Time(0); 2]);
        for (index, child) in self.children().enumerate() {
            if child.kind() == "Transition" {
                dissolve = [child.time(&child.json["in_offset"])?, child.time(&child.json["out_offset"])?]
                    .map(|own| own.max(Time(0)));
                // At a track's ends, a transition makes it longer, and moves nothing.
                lead = if index == 0 { dissolve[0] } else { lead };
                continue;
            }
            let ((own, length), dissolve) = (child.events(diagnostics)?, std::mem::take(&mut dissolve));
            events.extend(own.into_iter().map(|event| Event {
                dissolve: if event.record.start == Time(0) { dissolve } else { event.dissolve },
                record: at + event.record.start..at + event.record.end,
                ..event
            }));
            at = at + length;
        }
        Ok((events, lead + at + dissolve[1]))
    }

    fn clip(&self, diagnostics: &mut Diagnostics) -> Result<(Vec<Event>, Time)> {
        let key = self.json["active_media_reference_key"].as_str().unwrap_or("DEFAULT_MEDIA");
        let media = self.json.get("media_reference").unwrap_or(&self.json["media_references"][key]);
        let stated = [&self.json["source_range"], &media["available_range"]].into_iter().find(|own| !own.is_null());
        let stated = stated.unwrap_or(&Value::Null);
        let source = self.range(stated)?.ok_or_else(|| self.fault("this clip has no range, and nor has its media"))?;
        let rate = stated["start_time"]["rate"].as_f64().and_then(FrameRate::new).unwrap_or(FrameRate::FILM);
        let reel = self.json["metadata"]["cmx_3600"]["reel"].as_str().map(str::to_owned);
        let event = Event {
            number: String::new(),
            name: self.name(),
            media: media["target_url"].as_str().map(unescaped).into_iter().chain(reel).collect(),
            record: Time(0)..source.end - source.start,
            source: source.start,
            counting: Counting::new(rate, false),
            media_start: self.range(&media["available_range"])?.map(|own| own.start),
            speed: self.speed(diagnostics),
            dissolve: Default::default(),
            place: self.place.clone(),
        };
        let is_shown = self.json["enabled"] != false && !source.is_empty();
        Ok((Vec::from_iter(is_shown.then_some(event)), source.end - source.start))
    }

    fn speed(&self, diagnostics: &mut Diagnostics) -> f64 {
        let effects = self.json["effects"].as_array().into_iter().flatten().filter(|own| own["enabled"] != false);
        let speed = |json| match (Item { json, place: Place::default() }).kind() {
            "FreezeFrame" => 0.0,
            "LinearTimeWarp" => json["time_scalar"].as_f64().map_or(1.0, |speed| speed.clamp(-1e3, 1e3)),
            "TimeEffect" => {
                diagnostics
                    .push(Diagnostic::warning("only a steady change of speed is followed").at(self.place.clone()));
                1.0
            }
            _ => 1.0,
        };
        effects.map(speed).product()
    }

    /// The events that it holds, as its own range and speed show them.
    fn trimmed(&self, events: Vec<Event>, length: Time, diagnostics: &mut Diagnostics) -> Result<(Vec<Event>, Time)> {
        let mut range = self.range(&self.json["source_range"])?.unwrap_or(Time(0)..length);
        let (speed, length) = (self.speed(diagnostics), range.end - range.start);
        // OpenTimelineIO's reader of EDLs keeps a track's record timecode as a start before 0.
        range.start = range.start.max(Time(0));
        let scaled = |time: Time, by: f64| Time((time.0 as f64 * by).round() as i64);
        let shown = |event: &Event| {
            if speed == 0.0 {
                return event.within(range.start..range.start + Time(1)).map(|own| Event {
                    record: Time(0)..length,
                    speed,
                    ..own
                });
            }
            let [a, b] = [event.record.start, event.record.end].map(|time| scaled(time - range.start, speed.recip()));
            let source = event.source_at(if speed > 0.0 { event.record.start } else { event.record.end });
            let dissolve = event.dissolve.map(|time| scaled(time, speed.recip().max(0.0)));
            Event { record: a.min(b)..a.max(b), source, speed: event.speed * speed, dissolve, ..event.clone() }
                .within(Time(0)..length)
        };
        let mut events: Vec<_> = events.iter().filter(|_| self.json["enabled"] != false).filter_map(shown).collect();
        events.sort_by_key(|event| event.record.start);
        Ok((events, length))
    }
}
