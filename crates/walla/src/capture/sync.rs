//! Finds each event's take and its reference frames, and where in those it lies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use image::RgbImage;
use walla_base::{Counting, Diagnostics, Progress, Result, Time, Timecode, files};
use walla_formats::{Event, slate};
use walla_markers::Kind;
use walla_mocap::Reading;
use walla_mocap::stage::Performance;

use super::takes::{self, Take, face_of};

/// A reel of this many letters may be a longer name that was cut short.
const REEL_LETTERS: usize = 8;
const PICTURES: [&str; 7] = ["png", "jpg", "jpeg", "tif", "tiff", "tga", "bmp"];

/// A folder of takes, each of which is read once.
pub(super) struct Library<'a> {
    pub files: Vec<PathBuf>,
    pub reading: &'a Reading,
    /// Whether the cut's times are counts of frames, and no labels.
    pub counts_frames: bool,
    /// By file: each actor.
    pub read: BTreeMap<PathBuf, Vec<(Take, Performance)>>,
}

/// Where an event lies in a take.
pub(super) struct Found {
    pub file: PathBuf,
    pub actor: usize,
    /// The time of the file at the event's start.
    pub source: Time,
    /// What that goes by.
    pub by: &'static str,
}

impl Library<'_> {
    /// By the names of its media, its own name with no notes in brackets, or its reel.
    fn by_name(&self, event: &Event) -> Option<&PathBuf> {
        let (files, reel) = event.media.split_at(event.media.len().saturating_sub(1));
        let names = files.iter().chain([&event.name]).chain(reel).map(|name| name.to_lowercase());
        let shorter = |name: String| {
            let plain = name.split(" (").next().unwrap_or_default().to_owned();
            let cuts: Vec<_> = plain.rmatch_indices('.').map(|(at, _)| plain[..at].to_owned()).collect();
            [name, plain].into_iter().chain(cuts)
        };
        let stem = |path: &PathBuf| files::stem(path).to_lowercase();
        let exact = names.flat_map(shorter).find_map(|name| self.files.iter().find(|path| stem(path) == name));
        let reel = reel.first().filter(|reel| reel.len() == REEL_LETTERS).map(|reel| reel.to_lowercase());
        let longer: Vec<_> =
            self.files.iter().filter(|path| reel.as_ref().is_some_and(|reel| stem(path).starts_with(reel))).collect();
        exact.or(longer.first().copied().filter(|_| longer.len() == 1))
    }

    /// How long after a timecode an event's source is.
    pub fn since(&self, start: Timecode, event: &Event) -> Time {
        let drops = if self.counts_frames { start.counting.drops() } else { event.counting.drops() };
        let counting = Counting::new(event.counting.rate, drops);
        counting.between(start.on(counting), event.source)
    }

    /// The take that began last before it.
    fn by_timecode(&self, event: &Event) -> Option<&PathBuf> {
        let each = self.files.iter().filter_map(|path| Some((self.since(takes::start_of(path).ok()??, event), path)));
        each.filter(|own| own.0 >= Time(0)).min_by_key(|own| own.0).map(|own| own.1)
    }

    fn load(
        &mut self,
        file: &PathBuf,
        progress: &dyn Progress,
        diagnostics: &mut Diagnostics,
    ) -> Result<&[(Take, Performance)]> {
        if !self.read.contains_key(file) {
            self.read.insert(file.clone(), Vec::new());
            let all = takes::read_with_face(file, self.reading, progress, diagnostics)?;
            let actors = all
                .iter()
                .filter(|take| take.kind == Kind::Actor)
                .map(|take| Ok((take.clone(), take.performance(face_of(take, &all), diagnostics)?)));
            self.read.insert(file.clone(), actors.collect::<Result<_>>()?);
        }
        Ok(&self.read[file])
    }

    /// Of a take with several actors, it is the one that the track or the event is called after, or else the first.
    pub fn find(
        &mut self,
        (track, event): (&str, &Event),
        progress: &dyn Progress,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Found>> {
        let named = self.by_name(event).cloned();
        let Some(file) = named.clone().or_else(|| self.by_timecode(event).cloned()) else { return Ok(None) };
        let all = self.load(&file, progress, diagnostics)?;
        let actor = all
            .iter()
            .position(|own| [track, &event.name].iter().any(|name| name.eq_ignore_ascii_case(&own.0.source.name)))
            .unwrap_or(0);
        let Some((start, duration)) = all.get(actor).map(|own| (own.0.start, own.0.raw().duration)) else {
            return Ok(None);
        };
        let source_timecode = event.counting.at(event.source);
        let hour = event
            .counting
            .parse(&format!("{}:00:00:00", &source_timecode.to_string()[..2]))
            .map_or(Time(0), Timecode::time);
        let (source, by) = match (start, event.media_start) {
            (Some(start), _) => (self.since(start, event), "its timecode"),
            (None, Some(start)) => (event.source - start, "the cut's media range"),
            (None, None) => (event.source - hour, "the top of the hour"),
        };
        Ok((named.is_some() || source.seconds() < duration.into()).then_some(Found { file, actor, source, by }))
    }
}

/// A folder of numbered pictures.
pub(super) struct Reference {
    frames: BTreeMap<u64, PathBuf>,
    /// That of its first.
    pub start: Option<Timecode>,
}

impl Reference {
    /// None if it has no pictures.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let numbered = |path: PathBuf| {
            let stem = files::stem(&path);
            let number = stem[stem.trim_end_matches(|own: char| own.is_ascii_digit()).len()..].parse().ok()?;
            (PICTURES.contains(&files::extension(&path).as_str()) && !stem.starts_with('.')).then_some((number, path))
        };
        let frames: BTreeMap<_, _> =
            folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| numbered(entry.path())).collect();
        Ok(if frames.is_empty() { None } else { Some(Self { frames, start: slate::read(folder)? }) })
    }

    /// The picture that shows some frames after its first, if it has that.
    pub fn picture(&self, frames: f64) -> Result<Option<RgbImage>> {
        let first = self.frames.keys().next().filter(|_| frames > -1e-6);
        let Some(path) = first.and_then(|first| self.frames.get(&first.checked_add((frames + 1e-6) as u64)?)) else {
            return Ok(None);
        };
        Ok(Some(walla_geom::images::read(path, "this picture")?.into_rgb8()))
    }
}
