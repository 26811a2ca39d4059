//! Reads the takes that a command names: actors, props and faces, each with its timecode.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walla_anim::{JointId, RawClip};
use walla_base::{Counting, Diagnostic, Diagnostics, FrameRate, Progress, Result, Time, Timecode, files};
use walla_formats::{MarkerFile, slate};
use walla_markers::{Cleaning, Kind, MarkerTake};
use walla_mocap::stage::{Performance, PropTake};
use walla_mocap::{Reading, Survey, TakeSource, nominal_rate};
use walla_rig::Character;
use walla_shot::{Asset, Source};

use super::markers::{Solving, solved};
use crate::preparing::assets;
use crate::preparing::clip_list::clips_of;

/// What a folder's takes end in. Of two with one name, the earlier is used.
const FORMATS: [&str; 7] = ["bvh", "glb", "gltf", "fbx", "usd", "c3d", "trc"];
/// A timeline that begins later than this counts timecode. Seconds.
const STRIPED: f64 = 60.0;

#[derive(Clone)]
pub(super) struct Take {
    pub source: TakeSource,
    pub kind: Kind,
    /// The timecode of its first frame.
    pub start: Option<Timecode>,
}

/// A folder's takes in the order of their names, without the faces that go with them.
pub(super) fn in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        folder.read_dir().map_err(|error| Diagnostic::io("read", folder, &error))?.flatten().map(|entry| entry.path());
    let is_take =
        |path: &PathBuf| path.is_file() && !files::stem(path).starts_with('.') && !files::stem(path).ends_with(".face");
    let ranked = |path: PathBuf| {
        Some((files::stem(&path), FORMATS.iter().position(|own| *own == walla_formats::format_of(&path))?, path))
    };
    let mut all: Vec<_> = entries.filter(is_take).filter_map(ranked).collect();
    all.sort();
    all.dedup_by(|next, last| next.0 == last.0);
    Ok(all.into_iter().map(|own| own.2).collect())
}

/// When a file begins, as far as that can be told without reading it whole.
pub(super) fn start_of(path: &Path) -> Result<Option<Timecode>> {
    if MarkerFile::is_one(path) {
        Ok(MarkerFile::open(path, &mut Diagnostics::default())?.header.start)
    } else {
        slate::read(path)
    }
}

/// glTF has no frame rate, but a bare skeleton with a key on every frame is capture.
fn as_capture(clip: &mut RawClip) {
    let keys = clip.joints.iter().filter_map(|curves| Some(curves.rotation.as_ref()?.times.len())).max().unwrap_or(1);
    let rate = (keys - 1) as f32 / clip.duration;
    let rate = if (rate - rate.round()).abs() < 0.01 { rate.round() } else { rate };
    clip.rate = clip.rate.or((20.0..=1000.0).contains(&rate).then_some(rate));
}

fn kind_of(character: &Character, clip: usize, reading: &Reading) -> Kind {
    let is_rigid =
        character.skeleton.joints().iter().all(|joint| joint.parent.is_none_or(|parent| parent == JointId(0)));
    match Survey::new(character, reading) {
        Err(_) if !character.clips[clip].morphs.is_empty() => Kind::Face,
        Err(_) if is_rigid && character.meshes.is_empty() => Kind::Prop,
        _ => Kind::Actor,
    }
}

/// Every clip or subject of `FILE`, or those that `FILE#NAME` names. Markers are solved.
pub(super) fn read(
    typed: &Path,
    reading: &Reading,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Take>> {
    let source = Source::typed(typed);
    let path = if let Asset::File(path) = &source.asset { Some(path.as_path()) } else { None };
    let (mut characters, reading) = match path.filter(|path| MarkerFile::is_one(path)) {
        Some(path) => {
            let cleaning = Cleaning { metres_per_unit: reading.metres_per_unit, up: reading.up, ..Cleaning::default() };
            let (all, _) =
                solved(&MarkerTake::open(path, &cleaning, diagnostics)?, &Solving::default(), progress, diagnostics)?;
            (
                all.into_iter().map(|own| own.take).collect(),
                Reading { metres_per_unit: Some(1.0), ..Reading::default() },
            )
        }
        None => (assets::characters(&source, diagnostics)?, reading.clone()),
    };
    characters
        .iter_mut()
        .filter(|own| own.meshes.is_empty() && path.is_some())
        .flat_map(|own| &mut own.clips)
        .for_each(as_capture);
    let (loaded, start) = (
        [(source.asset.clone(), characters.into_iter().map(Arc::new).collect())].into(),
        path.map(start_of).transpose()?.flatten(),
    );
    let take = |mut source: TakeSource| {
        let raw = &source.character.clips[source.clip];
        let timeline = FrameRate::new(nominal_rate(raw).into()).filter(|_| raw.start > STRIPED);
        let start = start.or(timeline.map(|rate| Counting::new(rate, false).at(Time::from_seconds(raw.start))));
        // Capture that happens to end as it began is no loop.
        (source.settings.looped, source.reading) = (raw.rate.map(|_| false), reading.clone());
        Take { kind: kind_of(&source.character, source.clip, &reading), source, start }
    };
    let all = clips_of(&source, &loaded, diagnostics).into_iter().map(take).collect();
    diagnostics.stop_on_errors().map(|()| all)
}

/// The same, with the face that lies beside it as `NAME.face.glb`.
pub(super) fn read_with_face(
    typed: &Path,
    reading: &Reading,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Take>> {
    let (mut all, face) = (read(typed, reading, progress, diagnostics)?, typed.with_extension("face.glb"));
    if face.is_file() {
        let owner = format!("{}.face", all[0].source.name);
        let faces = read(&face, &Reading::default(), progress, diagnostics)?.into_iter();
        all.extend(faces.map(|own| Take {
            source: TakeSource { name: owner.clone(), ..own.source },
            kind: Kind::Face,
            ..own
        }));
    }
    Ok(all)
}

impl Take {
    pub fn raw(&self) -> &RawClip {
        &self.source.character.clips[self.source.clip]
    }

    pub fn rate(&self) -> FrameRate {
        FrameRate::new(nominal_rate(self.raw()).into()).unwrap_or(FrameRate::FILM)
    }

    /// The seconds by which another begins after it. Unless both have timecode, they begin together.
    pub fn until(&self, other: &Self) -> f32 {
        self.start.zip(other.start).map_or(0.0, |(own, other)| own.until(other).seconds() as f32)
    }

    /// An actor's, with a face laid on it by timecode.
    pub fn performance(&self, face: Option<&Self>, diagnostics: &mut Diagnostics) -> Result<Performance> {
        let (mut own, place) = (Diagnostics::default(), &self.source.place);
        let made = Performance::new(&self.source, &mut own);
        diagnostics.extend(own.or_at(place));
        let mut made = made.map_err(|error| error.or_at(place))?;
        let Some(face) = face else { return Ok(made) };
        let (delay, at) = (self.until(face), |own: Diagnostic| own.at(face.source.place.clone()));
        if delay >= self.raw().duration || -delay >= face.raw().duration {
            let [body, own] = [self, face].map(|take| take.start.map(|own| own.to_string()).unwrap_or_default());
            return Err(at(Diagnostic::error(format!(
                "this face begins at {own}, and has no moment in common with a body that begins at {body}"
            )))
            .into());
        }
        if self.start.is_some() != face.start.is_some() {
            diagnostics.push(at(Diagnostic::warning(
                "only one of this face and its body has timecode, so they begin together",
            )));
        }
        if made.lay_face(&face.source, delay)? {
            Ok(made)
        } else {
            Err(at(Diagnostic::error("this take moves no control of a face")).into())
        }
    }

    /// A prop's, at some of its times. One that does not say its unit is in centimetres, as `walla solve` writes BVH.
    pub fn prop(&self, times: impl Iterator<Item = f32>) -> PropTake {
        let TakeSource { character, reading, name, .. } = &self.source;
        let unit =
            reading.metres_per_unit.or(character.playback.space.map(|space| space.metres_per_unit)).unwrap_or(0.01)
                as f32;
        let place = |seconds: f32| {
            let own = self.raw().model_pose(&character.skeleton, seconds)[0];
            walla_anim::Rigid { translation: own.translation * unit, ..own }
        };
        let markers = character.skeleton.joints().iter().skip(1).map(|joint| joint.rest.translation * unit);
        PropTake {
            name: name.clone(),
            points: markers.chain([glam::Vec3::ZERO]).collect(),
            places: times.map(place).collect(),
        }
    }
}

/// The face among some takes that is an actor's: the one that is called after them, or any if they are alone.
pub(super) fn face_of<'a>(actor: &Take, all: &'a [Take]) -> Option<&'a Take> {
    let (faces, name) = (|| all.iter().filter(|own| own.kind == Kind::Face), format!("{}.face", actor.source.name));
    let is_alone = all.iter().filter(|own| own.kind == Kind::Actor).count() == 1;
    faces().rfind(|own| own.source.name == name).or(faces().next_back().filter(|_| is_alone))
}
