//! `walla assemble`, and what `walla inspect` says of a cut.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::Vec2;
use serde_json::{Value, json};
use walla_anim::Root;
use walla_base::{Diagnostic, Diagnostics, FrameRate, Place, Result, Time, files, limits, unknown_name};
use walla_formats::{Cut, Event};
use walla_mocap::Reading;
use walla_mocap::stage::{Joining, Segment};

use super::company::{Company, Part, Staged, Staging, check_output, samples_in};
use super::movie::Beside;
use super::sync::{Found, Library, Reference};
use super::takes;
use crate::Watcher;
use crate::describe::{fps, rounded, shown};
use crate::outputs::check_apart;
use crate::watcher::Watching;

/// How long a join blends for, and how far each side of it may slip, unless the user says. Seconds.
const BLEND: f32 = 0.5;
const SLIP: f32 = 0.3;

/// What the user asks for.
#[derive(Default)]
pub struct Assembling {
    /// The cut.
    pub cut: PathBuf,
    /// Its rate.
    pub rate: Option<FrameRate>,
    /// The folder of its takes.
    pub takes: PathBuf,
    /// How those are read.
    pub reading: Reading,
    /// The file to write. With none, there is only the report.
    pub output: Option<PathBuf>,
    /// Who plays each track, and where.
    pub staging: Staging,
    /// Frames more at each end.
    pub handles: u32,
    /// The least frames that a join blends for.
    pub blend: Option<u32>,
    /// The most frames that each side of it slips by.
    pub slip: Option<u32>,
    /// For some tracks by name or by number: x and z in metres, and a heading in degrees.
    pub places: Vec<(String, [f32; 3])>,
    /// The folder that has a folder of reference frames for each take, if that is not theirs.
    pub reference: Option<PathBuf>,
}

/// A track that has no name is called by its number.
fn track_name(cut: &Cut, track: usize) -> String {
    Some(cut.tracks[track].name.clone())
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| format!("track{}", track + 1))
}

fn event_row(cut: &Cut, track: usize, event: &Event) -> Value {
    json!({
        "event": event.number,
        "track": track_name(cut, track),
        "name": event.name,
        "source_in": event.counting.at(event.source).to_string(),
        "record_in": cut.counting.at(cut.start + event.record.start).to_string(),
        "start": cut.frames(event.record.start),
        "frames": cut.frames(event.record.end) - cut.frames(event.record.start),
        "speed": rounded(event.speed),
        "dissolve": cut.frames(event.dissolve[0] + event.dissolve[1]),
    })
}

fn summary(cut: &Cut) -> Value {
    let start = cut.counting.at(cut.start).to_string();
    json!({ "kind": "cut", "title": cut.name, "fps": fps(cut.counting.rate), "drop_frame": cut.counting.drops(), "timecode": start, "frames": cut.frames(cut.length) })
}

pub(crate) fn describe_cut(path: &Path, rate: Option<FrameRate>, diagnostics: &mut Diagnostics) -> Result<Value> {
    let cut = &Cut::read(path, rate, diagnostics)?;
    let (mut report, tracks) = (summary(cut), || cut.tracks.iter().enumerate());
    report["tracks"] = tracks().map(|(at, own)| json!({ "name": track_name(cut, at), "of": if own.is_sound { "sound" } else { "picture" }, "events": own.events.len() })).collect();
    report["events"] =
        tracks().flat_map(|(at, own)| own.events.iter().map(move |event| event_row(cut, at, event))).collect();
    Ok(report)
}

struct Job<'a> {
    own: &'a Assembling,
    cut: &'a Cut,
    library: Library<'a>,
    /// For each track of picture that has any: the events that have a take.
    tracks: BTreeMap<usize, Vec<(&'a Event, Found)>>,
    watching: Watching<'a>,
}

/// Reports on a cut's sync, and writes it if that is asked for.
pub fn assemble(own: &Assembling, watcher: &dyn Watcher) -> crate::Result<Value> {
    Watching(watcher).over(|diagnostics| {
        own.output.as_deref().map_or(Ok(()), check_output)?;
        let (cut, files) = (&Cut::read(&own.cut, own.rate, diagnostics)?, takes::in_folder(&own.takes)?);
        let library = Library {
            files,
            reading: &own.reading,
            counts_frames: files::extension(&own.cut) == "otio",
            read: BTreeMap::new(),
        };
        let mut job = Job { own, cut, library, tracks: BTreeMap::new(), watching: Watching(watcher) };
        let (mut report, events) = (summary(cut), job.sync(diagnostics)?);
        (report["in_sync"], report["events"]) = (events.iter().all(|row| row["status"] == "ok").into(), events.into());
        own.output.as_deref().map_or(Ok(()), |to| job.write(to, &mut report, diagnostics)).map(|()| report)
    })
}

impl Job<'_> {
    /// Finds each event's take, and gives a row for each.
    fn sync(&mut self, diagnostics: &mut Diagnostics) -> Result<Vec<Value>> {
        let (cut, mut rows) = (self.cut, Vec::new());
        let pictures = cut.tracks.iter().enumerate().filter(|own| !own.1.is_sound);
        for (track, event) in pictures.flat_map(|(at, own)| own.events.iter().map(move |event| (at, event))) {
            let found = self.library.find((&cut.tracks[track].name, event), &self.watching, diagnostics);
            let (found, mut row) = (diagnostics.keep(found), event_row(cut, track, event));
            let mut warn = |cause: String, hint: String| {
                diagnostics.push(
                    Diagnostic::warning(format!("event {} of {} {cause}", event.number, track_name(cut, track)))
                        .at(event.place.clone())
                        .hint(hint),
                )
            };
            let Some(found) = found.flatten() else {
                warn(
                    format!("has no take: none is called {:?}, or has its timecode", event.name),
                    format!("Walla looked in {}", self.own.takes.display()),
                );
                row["status"] = "missing".into();
                rows.push(row);
                continue;
            };
            let (take, frame) = (&self.library.read[&found.file][found.actor].0, cut.counting.rate.time(1.0));
            let last =
                found.source + event.source_at((event.record.end - frame).max(event.record.start)) - event.source;
            let (length, [first, last]) =
                (Time::from_seconds(take.raw().duration.into()), [found.source.min(last), found.source.max(last)]);
            let (handles, is_outside) =
                ([first, length - last].map(|own| cut.frames(own)), last < Time(0) || first > length);
            let name = found.file.file_name().unwrap_or_default().to_string_lossy();
            (row["take"], row["counted_from"], row["handles"]) = (json!(name), found.by.into(), json!(handles));
            row["status"] = if is_outside {
                "outside"
            } else if handles.iter().any(|&own| own < 0) {
                "short"
            } else {
                "ok"
            }
            .into();
            if row["status"] != "ok" {
                let [head, tail] = handles.map(|own| (-own).max(0));
                let hint = take
                    .start
                    .map_or(format!("it has no timecode of its own: write that and its rate in {name}.tc"), |start| {
                        format!("it begins at {start}, and lasts {:.2} s", length.seconds())
                    });
                warn(format!("is not covered by {name}, which lacks {head} frames before it and {tail} after"), hint);
            }
            rows.push(row);
            if !is_outside {
                self.tracks.entry(track).or_default().push((event, found));
            }
        }
        diagnostics.stop_on_errors().map(|()| rows)
    }

    /// Where each track is told to begin.
    fn places(&self) -> Result<BTreeMap<usize, Root>> {
        let names: Vec<_> = (0..self.cut.tracks.len()).map(|at| track_name(self.cut, at)).collect();
        let place = |(name, [x, z, degrees]): &(String, [f32; 3])| {
            let numbered = name.parse::<usize>().ok().and_then(|own| own.checked_sub(1)).filter(|&at| at < names.len());
            let unknown = || {
                unknown_name(format!("no track is called {name:?}"), name, "the cut", names.iter().map(String::as_str))
            };
            Ok((
                names.iter().position(|own| own == name).or(numbered).ok_or_else(unknown)?,
                Root { position: Vec2::new(*x, *z), heading: degrees.to_radians() },
            ))
        };
        self.own.places.iter().map(place).collect()
    }

    fn write(&self, to: &Path, report: &mut Value, diagnostics: &mut Diagnostics) -> Result<()> {
        let (own, cut, rate, place) = (self.own, self.cut, self.cut.counting.rate, Place::file(&self.own.cut));
        if self.tracks.is_empty() {
            return Err(Diagnostic::error("no event of this cut has a take, so there is nothing to assemble")
                .at(place)
                .into());
        }
        self.library.read.keys().chain(&own.staging.characters).try_for_each(|input| check_apart(input, to))?;
        let (handles, count, places) =
            (rate.time(own.handles.into()), cut.frames(cut.length) + 2 * i64::from(own.handles), self.places()?);
        limits::FRAMES.check(count as u64).map_err(|error| error.or_at(&place))?;
        let (seconds, count, mut joins) = (|time: Time| time.seconds() as f32, count.max(1) as usize, Vec::new());
        let frames = |own: Option<u32>, usual: f32| own.map_or(usual, |own| seconds(rate.time(own.into())));
        let part = |(&track, events): (&usize, &Vec<(&Event, Found)>)| {
            let segment = |(event, found): &(&Event, Found)| {
                // Handles go on from the events that the cut begins and ends with.
                let before = if event.record.start == Time(0) { handles } else { Time(0) };
                let after = if event.record.end >= cut.length { handles } else { Time(0) };
                let (take, speed) = (&self.library.read[&found.file][found.actor].1, event.speed as f32);
                let record =
                    seconds(event.record.start + handles - before)..seconds(event.record.end + handles + after);
                Segment {
                    take,
                    record,
                    source: seconds(found.source) - take.lead - seconds(before) * speed,
                    speed,
                    dissolve: event.dissolve.map(seconds),
                }
            };
            let (segments, name): (Vec<_>, _) = (events.iter().map(segment).collect(), track_name(cut, track));
            let joining = Joining {
                blend: frames(own.blend, BLEND),
                slip: frames(own.slip, SLIP),
                place: places.get(&track).copied(),
            };
            let (performance, slips) = joining.join(
                &segments,
                (rate.fps() * samples_in(rate) as f64).recip() as f32,
                (count * samples_in(rate)).max(2),
            );
            let in_frames = |own: f32| (f64::from(own) * rate.fps() * 10.0).round() / 10.0;
            joins.extend(slips.into_iter().map(|[at, out, into]| json!({ "track": name, "frame": in_frames(at).round(), "slip_out": in_frames(out), "slip_in": in_frames(into) })));
            let [first, end] = [segments[0].record.start, segments[segments.len() - 1].record.end]
                .map(|own| in_frames(own).round() as i64);
            Part {
                name,
                performance,
                life: [Some(first).filter(|&own| own > 0), Some(end).filter(|&own| own < count as i64)],
            }
        };
        let parts: Vec<_> = self.tracks.iter().map(part).collect();
        let company = Company::new(
            &own.staging,
            &parts.iter().map(|part| part.performance.size).collect::<Vec<_>>(),
            diagnostics,
        )?;
        let staged = company.stage(&parts, &[], (rate, count));
        report["joins"] = joins.into();
        [report["actors"], report["touches"]] = staged.report(&place, diagnostics);
        report["file"] = staged.write(to, Some(cut.counting.at(cut.start - handles)), &self.watching, diagnostics)?;
        if own.staging.preview.is_some() {
            self.preview((&staged, &company, parts[0].performance.heading()), &to.with_extension("mp4"), diagnostics)?;
            report["movie"] = shown(&to.with_extension("mp4"));
        }
        Ok(())
    }

    fn preview(
        &self,
        (staged, company, heading): (&Staged, &Company, f32),
        to: &Path,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let (cut, folder, mut references) =
            (self.cut, self.own.reference.as_ref().unwrap_or(&self.own.takes), BTreeMap::new());
        for file in self.library.read.keys() {
            references.extend(Reference::open(&folder.join(files::stem(file)))?.map(|own| (file, own)));
        }
        if references.is_empty() && self.own.reference.is_some() {
            let warning =
                Diagnostic::warning("this folder has no reference for the cut's takes").at(Place::file(folder));
            diagnostics.push(warning.hint("each take's numbered pictures go in a folder with its name"));
        }
        let time = |frame: usize| cut.counting.rate.time(frame as f64 - f64::from(self.own.handles));
        // As in editorial, the upper tracks hide the lower.
        let playing = |frame: usize| {
            self.tracks
                .values()
                .rev()
                .flatten()
                .filter(move |own| own.0.record.contains(&time(frame).min(cut.length - Time(1)).max(Time(0))))
        };
        let picture = |frame: usize| {
            let Some(((event, found), reference)) =
                playing(frame).find_map(|own| Some((own, references.get(&own.1.file)?)))
            else {
                return Ok(None);
            };
            let source = reference.start.map_or(found.source, |start| self.library.since(start, event))
                + event.source_at(time(frame))
                - event.source;
            reference.picture(reference.start.map_or(cut.counting.rate, |start| start.counting.rate).frame(source))
        };
        let captions = |frame: usize| {
            let source = playing(frame)
                .next()
                .map(|(event, _)| format!("{} {}", event.counting.at(event.source_at(time(frame))), event.name));
            [source.unwrap_or_default(), cut.counting.at(cut.start + time(frame)).to_string()]
        };
        let beside = if references.is_empty() { Beside::Nothing } else { Beside::Pictures(&picture) };
        staged.preview((company, heading), (beside, &captions), to, &self.watching)
    }
}
