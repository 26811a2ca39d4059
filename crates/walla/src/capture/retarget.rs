//! `walla retarget`.

use std::path::{Path, PathBuf};

use glam::Vec3;
use serde_json::{Value, json};
use walla_anim::{JointId, Rigid};
use walla_base::{Diagnostic, Diagnostics, FrameRate, Place, Result, Time, files, limits};
use walla_formats::MarkerFile;
use walla_geom::Aabb;
use walla_markers::Kind;
use walla_mocap::{Reading, Survey};
use walla_scene::Prop;
use walla_shot::{Asset, Source};

use super::company::{Company, Part, Staging, check_output, samples_in};
use super::movie::{Beside, View, prop_rods, rods};
use super::takes::{self, Take, face_of};
use crate::Watcher;
use crate::describe::{fps, rounded, shown};
use crate::outputs::check_apart;
use crate::watcher::Watching;

/// Beyond these sizes beside its actor's, a character's falls look wrong at the actor's pace.
const EVERYDAY: std::ops::Range<f32> = 0.6..1.6;

/// What the user asks for.
#[derive(Default)]
pub struct Retargeting {
    /// Files of takes, and folders of them.
    pub takes: Vec<PathBuf>,
    /// How they are read.
    pub reading: Reading,
    /// Whether they were all captured at once.
    pub together: bool,
    /// A face for each actor in turn.
    pub faces: Vec<PathBuf>,
    /// Who plays them, and where.
    pub staging: Staging,
    /// The file to write, or for several a folder and an extension.
    pub output: (PathBuf, String),
    /// Its rate, if that is not the take's.
    pub rate: Option<FrameRate>,
    /// Whether time is scaled so that things fall as they would at the character's size.
    pub gravity: bool,
}

struct Job<'a> {
    own: &'a Retargeting,
    company: Company<'a>,
    watching: Watching<'a>,
}

/// Gives what was done, and the faults of the takes that could not be.
pub fn retarget(own: &Retargeting, watcher: &dyn Watcher) -> crate::Result<(Value, Vec<crate::Diagnostic>)> {
    let (watching, (to, extension)) = (Watching(watcher), &own.output);
    let is_one_file = !files::extension(to).is_empty() && !to.is_dir();
    let (job, files) = watching.over(|diagnostics| {
        check_output(&if is_one_file { to.clone() } else { to.join("take").with_extension(extension) })?;
        let listed = own
            .takes
            .iter()
            .map(|typed| if typed.is_dir() { takes::in_folder(typed) } else { Ok(vec![typed.clone()]) });
        let files = listed.collect::<Result<Vec<_>>>()?.concat();
        if files.is_empty() {
            return Err(Diagnostic::error("this folder has no takes").at(Place::file(&own.takes[0])).into());
        }
        if is_one_file && files.len() > 1 && !own.together {
            let error = Diagnostic::error(format!("{} takes cannot go to one file", files.len())).at(Place::file(to));
            return Err(error.hint("give -o a folder, or add --together if they were captured at once").into());
        }
        Ok((Job { own, company: Company::new(&own.staging, &[], diagnostics)?, watching }, files))
    })?;
    let (mut done, mut faults, mut written) = (Vec::new(), Vec::new(), Vec::new());
    for some in files.chunks(if own.together { files.len() } else { 1 }) {
        let scenes = watching.over(|diagnostics| job.scenes(some, is_one_file, diagnostics));
        for (name, takes) in scenes.map_err(|error| faults.extend(error.diagnostics())).unwrap_or_default() {
            let file = if is_one_file { to.clone() } else { to.join(format!("{name}.{extension}")) };
            let result = watching.over(|diagnostics| {
                if written.contains(&file) {
                    return Err(Diagnostic::error(format!("another take is already written to {}", file.display()))
                        .at(takes[0].source.place.clone())
                        .into());
                }
                some.iter().chain(&own.staging.characters).try_for_each(|input| check_apart(input, &file))?;
                job.scene(&takes, &file, diagnostics)
            });
            written.push(file);
            done.extend(result.map_err(|error| faults.extend(error.diagnostics())));
        }
    }
    Ok((if is_one_file { done.pop().unwrap_or(json!({})) } else { done.into() }, faults))
}

impl Job<'_> {
    /// What some files hold, as scenes with names. The subjects of markers are one, and other clips are one each.
    fn scenes(
        &self,
        files: &[PathBuf],
        is_one_file: bool,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<(String, Vec<Take>)>> {
        let read = |typed: &PathBuf| {
            let own = takes::read_with_face(typed, &self.own.reading, &self.watching, diagnostics);
            diagnostics.keep(own)
        };
        let mut all: Vec<_> = files.iter().filter_map(read).flatten().collect();
        diagnostics.stop_on_errors()?;
        let actors: Vec<_> =
            all.iter().filter(|take| take.kind == Kind::Actor).map(|take| take.source.name.clone()).collect();
        for (typed, actor) in self.own.faces.iter().zip(&actors) {
            let mut face = takes::read(typed, &Reading::default(), &self.watching, diagnostics)?.swap_remove(0);
            (face.source.name, face.kind) = (format!("{actor}.face"), Kind::Face);
            all.push(face);
        }
        let source = Source::typed(&files[0]);
        if actors.is_empty() {
            return Err(Diagnostic::error("this take has no actor, but only props or a face")
                .at(source.place)
                .hint("give it with a body's take and --together, or as --face")
                .into());
        }
        let (stem, is_markers) = match &source.asset {
            Asset::File(path) => (files::stem(path), MarkerFile::is_one(path)),
            Asset::Stock(name) => (name.clone(), false),
        };
        if self.own.together || is_markers || actors.len() == 1 {
            return Ok(vec![(
                source.part.map_or(stem.clone(), |_| format!("{stem}.{}", files::name_part(&actors[0]))),
                all,
            )]);
        }
        if is_one_file {
            let error = Diagnostic::error(format!("this file has {} clips", actors.len())).at(source.place);
            return Err(error
                .hint(format!("give -o a folder, or say which, as in \"{}\"", all[0].source.source))
                .into());
        }
        Ok(all
            .into_iter()
            .filter(|take| take.kind == Kind::Actor)
            .map(|take| (format!("{stem}.{}", files::name_part(&take.source.name)), vec![take]))
            .collect())
    }

    fn scene(&self, all: &[Take], to: &Path, diagnostics: &mut Diagnostics) -> Result<Value> {
        let actors: Vec<_> = all.iter().filter(|take| take.kind == Kind::Actor).collect();
        let (lead, place) = (actors[0], &actors[0].source.place);
        let performances =
            actors.iter().map(|take| take.performance(face_of(take, all), diagnostics)).collect::<Result<Vec<_>>>()?;
        // Seconds are those of the first actor's file.
        let spans: Vec<_> = actors
            .iter()
            .zip(&performances)
            .map(|(take, own)| [0.0, own.duration()].map(|at| lead.until(take) + own.lead + at))
            .collect();
        if let Some(at) = spans.iter().position(|span| span[0] > spans[0][1] || span[1] < spans[0][0]) {
            let cause = format!("by its timecode, this take has no moment in common with {}", lead.source.source);
            return Err(Diagnostic::error(cause).at(actors[at].source.place.clone()).into());
        }
        let [from, until] = spans.iter().fold(spans[0], |all, own| [all[0].min(own[0]), all[1].max(own[1])]);
        let size =
            performances.iter().enumerate().map(|(at, own)| self.company.player(at).size() / own.size).sum::<f32>()
                / actors.len() as f32;
        if !EVERYDAY.contains(&size) && !self.own.gravity {
            self.watching.0.note(&format!("at {size:.2} times its actor's size, a character falls right if it takes {:.2} times as long: add --gravity", size.sqrt()));
        }
        let (rate, slowing) = (self.own.rate.unwrap_or(lead.rate()), if self.own.gravity { size.sqrt() } else { 1.0 });
        let count = (f64::from((until - from) * slowing) * rate.fps() + 1.01) as usize;
        limits::FRAMES.check(count as u64).map_err(|error| error.or_at(place))?;
        let frame_seconds = rate.fps().recip() as f32 / slowing;
        let (step, samples) = (frame_seconds / samples_in(rate) as f32, (count * samples_in(rate)).max(2));
        let part = |((take, own), span): ((&&Take, &walla_mocap::stage::Performance), &[f32; 2])| Part {
            name: take.source.name.clone(),
            performance: own.resampled(from - span[0], step, samples),
            life: [None; 2],
        };
        let parts: Vec<_> = actors.iter().zip(&performances).zip(&spans).map(part).collect();
        let times = |take: &Take, step: f32, count: usize| {
            let delay = lead.until(take);
            (0..count).map(move |at| from + at as f32 * step - delay)
        };
        let props: Vec<_> = all
            .iter()
            .filter(|take| take.kind == Kind::Prop)
            .map(|take| take.prop(times(take, step, samples)))
            .collect();

        let staged = self.company.stage(&parts, &props, (rate, count));
        let start = lead.start.map(|start| start.later(Time::from_seconds(from.into()), rate));
        let (file, [people, touches]) =
            (staged.write(to, start, &self.watching, diagnostics)?, staged.report(place, diagnostics));
        let mut result = json!({ "file": file, "frames": count, "fps": fps(rate), "timecode": start.map(|own| own.to_string()), "time_scale": rounded(slowing), "actors": people, "touches": touches });
        if self.own.staging.preview.is_some() {
            let (mut bones, mut rooms) = (Vec::new(), vec![Aabb::EMPTY; count]);
            for take in &actors {
                bones.extend(skeleton(
                    take,
                    times(take, frame_seconds, count),
                    self.company.set.is_none(),
                    &mut rooms,
                )?);
            }
            bones.extend(props.iter().filter_map(|own| prop_rods(own, 1.0, (&own.places[..], staged.samples))));
            let view =
                View { props: &bones, rooms, height: 1.78 * performances[0].size, scale: staged.played.scale.recip() };
            let captions = |frame: usize| {
                [
                    lead.source.source.clone(),
                    start.map_or(frame.to_string(), |own| own.counting.frame(own.frame() + frame as i64).to_string()),
                ]
            };
            staged.preview(
                (&self.company, performances[0].heading()),
                (Beside::Capture(view), &captions),
                &to.with_extension("mp4"),
                &self.watching,
            )?;
            result["movie"] = shown(&to.with_extension("mp4"));
        }
        Ok(result)
    }
}

/// A take's bones as its file has them at some times, upright in metres. Its hips are added to `rooms`.
fn skeleton(take: &Take, times: impl Iterator<Item = f32>, is_grounded: bool, rooms: &mut [Aabb]) -> Result<Vec<Prop>> {
    let (survey, skeleton) =
        (Survey::new(&take.source.character, &take.source.reading)?, &take.source.character.skeleton);
    let (unit, upright, roles) = (survey.space.metres_per_unit as f32, survey.space.rotation(), survey.anatomy.roles());
    let stood = |own: Rigid| Rigid { rotation: upright * own.rotation, translation: upright * own.translation * unit };
    let poses: Vec<Vec<_>> =
        times.map(|seconds| take.raw().model_pose(skeleton, seconds).into_iter().map(stood).collect()).collect();
    let lowest =
        poses.iter().map(|pose| roles.iter().map(|own| pose[own.1.index()].translation.y).fold(f32::MAX, f32::min));
    let floor = walla_base::series::quantile(lowest, 0.1).filter(|_| is_grounded).map_or(0.0, |lowest| lowest - 0.02);
    let place = |pose: &Vec<Rigid>, joint: JointId| Rigid::from_translation(Vec3::NEG_Y * floor) * pose[joint.index()];
    rooms
        .iter_mut()
        .zip(&poses)
        .for_each(|(room, pose)| *room = room.union(Aabb::around([place(pose, roles[0].1).translation])));
    let bone = |joint: JointId| {
        let local = |child: JointId| poses[0][joint.index()].inverse().point(poses[0][child.index()].translation);
        let ends = skeleton.children(joint).map(local).chain(skeleton[joint].tip.map(|tip| tip * unit));
        rods(
            &skeleton[joint].name,
            &ends.map(|end| [Vec3::ZERO, end]).collect::<Vec<_>>(),
            0.035,
            poses.iter().map(|pose| place(pose, joint)),
        )
    };
    Ok(skeleton
        .ids()
        .filter(|&joint| skeleton.lineage(joint).any(|above| roles.iter().any(|own| own.1 == above)))
        .filter_map(bone)
        .collect())
}
