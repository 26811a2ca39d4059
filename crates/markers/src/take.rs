//! A take of markers, which is cleaned a window of frames at a time, however long it is.

use std::ops::Range;
use std::path::{Path, PathBuf};

use glam::Vec3;
use rayon::prelude::*;
use walla_base::series::runs;
use walla_base::{Axis, Diagnostic, Diagnostics, Place, Progress, Result, Space};
use walla_formats::{C3dWriter, MarkerFile, MarkerHeader};

use crate::cloud::{Cloud, count_seen, is_seen, spread};
use crate::filter::filter;
use crate::kinship::{GLANCES, Kinship};
use crate::labels::Labeller;
use crate::marker_set::MarkerSet;
use crate::report::append;
use crate::subjects::{self, Subject};
use crate::{MarkerReport, Report, Swap, fill, strays, swaps};

/// A window has no more samples than this, and lasts no longer. Seconds.
const WINDOW: (usize, f64) = (2_000_000, 90.0);
/// It is read with this much more at each end, so that gaps there have both of theirs. Seconds.
const MARGIN: f64 = 2.0;

/// What the user says about a take and its cleaning.
#[derive(Clone, Debug)]
pub struct Cleaning {
    /// A take with labels, whose fullest frame shows which point is which.
    pub pose: Option<PathBuf>,
    /// A file that says where markers are worn.
    pub marker_set: Option<PathBuf>,
    /// The length of one unit.
    pub metres_per_unit: Option<f64>,
    /// The way up.
    pub up: Option<Axis>,
    /// What changes more often in a second is noise, but for impacts. At 0 nothing is.
    pub cutoff: f32,
}

impl Default for Cleaning {
    fn default() -> Self {
        Self { pose: None, marker_set: None, metres_per_unit: None, up: None, cutoff: 15.0 }
    }
}

/// An open take, and who is in it.
pub struct MarkerTake {
    /// Its file.
    pub file: MarkerFile,
    /// That file's unit and up axis.
    pub space: Space,
    /// Its markers: those of its file that have labels, and those of the pose.
    pub labels: Vec<String>,
    /// Whose they are.
    pub subjects: Vec<Subject>,
    /// The points of its file that have no labels.
    pub loose: Vec<usize>,
    pub(crate) set: MarkerSet,
    /// Beside the labels: its point in the file, and its subject.
    columns: Vec<Option<usize>>,
    owners: Vec<usize>,
    /// Beside those, or empty.
    pose: Vec<Vec3>,
    /// Frames from all over it.
    glances: Cloud,
    cutoff: f32,
}

/// Some frames, and a margin either side.
pub(crate) struct Window {
    /// With the right labels, and nothing added.
    pub seen: Cloud,
    /// That, filled and filtered.
    pub clean: Cloud,
    /// Its own frames among those.
    pub core: Range<usize>,
}

fn has_no_label(label: &str) -> bool {
    let own = walla_rig::bare(label).to_lowercase();
    own.is_empty() || ["*", "unlabel", "unnamed", "u_"].iter().any(|start| own.starts_with(start))
}

/// Tracks for some of a file's points, from its frames in turn.
fn tracks(frames: &[Vec3], width: usize, columns: impl Iterator<Item = Option<usize>>, space: Space) -> Cloud {
    let walla_from_file = space.upright() * space.metres_per_unit as f32;
    let track = |column: Option<usize>| {
        frames.chunks(width).map(|frame| column.map_or(Vec3::NAN, |at| walla_from_file * frame[at])).collect()
    };
    Cloud(columns.map(track).collect())
}

impl MarkerTake {
    /// Finds its subjects and its space, from a few of its frames.
    pub fn open(path: &Path, cleaning: &Cleaning, diagnostics: &mut Diagnostics) -> Result<Self> {
        let (file, set) = (MarkerFile::open(path, diagnostics)?, MarkerSet::new(cleaning.marker_set.as_deref())?);
        let plain = Cleaning { pose: None, ..cleaning.clone() };
        let posed = cleaning.pose.as_ref().map(|path| Self::open(path, &plain, diagnostics)).transpose()?;
        let MarkerHeader { labels: own, prefixes, frames, .. } = &file.header;
        let is_bare = posed.is_none() && own.iter().all(|label| has_no_label(label));
        let is_stranger =
            |label: &String| !label.contains(':') && posed.as_ref().is_some_and(|posed| !posed.labels.contains(label));
        let is_loose = |&at: &usize| {
            !is_bare
                && (has_no_label(&own[at])
                    || is_stranger(&own[at]) && !set.knows(&own[at])
                    || own[..at].contains(&own[at]))
        };
        let (loose, columns): (Vec<_>, Vec<_>) = (0..own.len()).partition(is_loose);
        let name = |&at: &usize| if own[at].is_empty() { format!("*{}", at + 1) } else { own[at].clone() };
        let (mut labels, mut columns): (Vec<_>, Vec<_>) = columns.iter().map(|at| (name(at), Some(*at))).unzip();
        labels.extend(posed.iter().flat_map(|posed| &posed.labels).filter(|label| !own.contains(label)).cloned());
        columns.resize(labels.len(), None);

        let sample =
            spread(*frames, GLANCES).map(|frame| file.read(frame..frame + 1)).collect::<Result<Vec<_>>>()?.concat();
        if !sample.iter().any(|&point| is_seen(point)) {
            return Err(Diagnostic::error("no marker is ever seen in this take").at(Place::file(path)).into());
        }
        let prefixes: Vec<_> =
            prefixes.iter().chain(posed.iter().flat_map(|posed| &posed.file.header.prefixes)).cloned().collect();
        let mut subjects = subjects::group(&labels, &prefixes, &set, path);
        let raw = tracks(&sample, own.len(), columns.iter().copied(), Space::default());
        let metres_per_unit =
            cleaning.metres_per_unit.or(file.header.metres_per_unit).unwrap_or_else(|| subjects::likely_unit(&sample));
        let up = cleaning.up.or_else(|| subjects::way_up(&subjects, (&raw, &set), file.header.usual_up));
        let space = Space {
            metres_per_unit,
            up: up.or(posed.as_ref().map(|posed| posed.space.up)).unwrap_or(file.header.usual_up),
        };
        let glances = tracks(&sample, own.len(), columns.iter().copied(), space);

        let shown = posed.map(|posed| {
            let track =
                |label: &String| posed.labels.iter().position(|own| own == label).map(|at| posed.glances.0[at].clone());
            Cloud(labels.iter().map(|label| track(label).unwrap_or(vec![Vec3::NAN; posed.glances.frames()])).collect())
        });
        let pose = shown
            .as_ref()
            .map(|shown| shown.frame(shown.fullest(&(0..labels.len()).collect::<Vec<_>>())))
            .unwrap_or_default();
        subjects::tell_apart(&mut subjects, [Some(&glances), shown.as_ref()], &set);
        let owner =
            |marker: usize| subjects.iter().position(|subject| subject.markers.contains(&marker)).unwrap_or_default();
        let owners = (0..labels.len()).map(owner).collect();
        Ok(Self { file, space, labels, subjects, loose, set, columns, owners, pose, glances, cutoff: cleaning.cutoff })
    }

    /// Frames a second.
    pub(crate) fn fps(&self) -> f32 {
        self.file.header.rate.fps() as f32
    }

    /// Cleans each window in turn, until `each` says that it has had enough.
    pub(crate) fn windows(&self, mut each: impl FnMut(&Window, &mut Report) -> Result<bool>) -> Result<Report> {
        let (header, fps) = (&self.file.header, self.fps());
        let longest =
            (WINDOW.0 / header.labels.len().max(self.labels.len())).min((WINDOW.1 * header.rate.fps()) as usize);
        let length = header.frames.div_ceil(header.frames.div_ceil(longest));
        let margin = ((MARGIN * header.rate.fps()) as usize).min(length / 4);
        let mut report = Report {
            markers: self.labels.iter().map(|label| MarkerReport::named(label)).collect(),
            ..Report::default()
        };
        // A take that is mostly labelled shows its own distances. Any other does once each window has been labelled.
        let is_known = |track: &Vec<Vec3>| 4 * count_seen(track) >= track.len();
        let known = (self.loose.is_empty() || self.glances.0.iter().all(is_known))
            .then(|| Kinship::learn(&self.glances, &self.owners));
        let (mut pose, mut bones) = (self.pose.clone(), vec![None; self.labels.len()]);
        for (&marker, name) in self.subjects.iter().flat_map(|subject| subject.markers.iter().zip(&subject.names)) {
            bones[marker] = self.set.place(name).map(|worn| worn.joint);
        }
        for first in (0..header.frames).step_by(length) {
            let (start, end) = (first.saturating_sub(margin), header.frames.min(first + length));
            let (points, core) = (self.file.read(start..header.frames.min(end + margin))?, first - start..end - start);
            let in_take = |own: Range<usize>| {
                Some(start + own.start.max(core.start)..start + own.end.min(core.end)).filter(|own| !own.is_empty())
            };
            let mut seen = tracks(&points, header.labels.len(), self.columns.iter().copied(), self.space);
            if !self.loose.is_empty() {
                let loose = tracks(&points, header.labels.len(), self.loose.iter().copied().map(Some), self.space);
                let count =
                    |cloud: &Cloud| cloud.0.iter().map(|track| count_seen(&track[core.clone()])).collect::<Vec<_>>();
                let (before, mut spare) = (count(&seen), count(&loose).iter().sum::<usize>());
                Labeller { owners: &self.owners, bones: &bones, pose: &pose, fps }.label(
                    &mut seen,
                    &loose,
                    known.as_ref(),
                );
                for (own, gained) in
                    report.markers.iter_mut().zip(count(&seen).iter().zip(before).map(|(after, before)| after - before))
                {
                    (own.labelled, spare) = (own.labelled + gained, spare.saturating_sub(gained));
                }
                report.stray_samples += spare;
            }
            drop(points);
            let learnt = known.is_none().then(|| Kinship::learn(&seen, &self.owners));
            let Some(kinship) = known.as_ref().or(learnt.as_ref()) else { continue };
            // Spikes go first, or one would pass for a swap with a marker that is not seen. A swap would pass for a ghost.
            self.throw_out(&mut seen, kinship, (&mut report, &in_take), false);
            for (markers, frames) in
                swaps::mend(&mut seen, kinship, fps).into_iter().filter_map(|own| Some((own.0, in_take(own.1)?)))
            {
                match report.swaps.iter_mut().rfind(|old| old.markers == markers && old.frames.end == frames.start) {
                    Some(old) => old.frames.end = frames.end,
                    None => report.swaps.push(Swap { markers, frames }),
                }
            }
            self.throw_out(&mut seen, kinship, (&mut report, &in_take), true);
            let clean = self.mended(&seen);
            for (marker, own) in report.markers.iter_mut().enumerate() {
                for (list, track) in [(&mut own.gaps, &seen.0[marker]), (&mut own.unfilled, &clean.0[marker])] {
                    append(list, runs(track.len(), |at| !is_seen(track[at])).into_iter().filter_map(in_take));
                }
            }
            // The next window begins on this frame, so this pose is found in it at once.
            let next = clean.frame(core.end.saturating_sub(margin.max(1)));
            if !pose.is_empty() && pose.iter().zip(&next).all(|(&old, &new)| is_seen(new) || !is_seen(old)) {
                pose = next;
            }
            if !each(&Window { seen, clean, core }, &mut report)? {
                break;
            }
        }
        report.swaps.sort_by_key(|swap| swap.frames.start);
        Ok(report)
    }

    /// Throws out spikes, and ghosts if that is asked. `in_take` gives the take's frames for some of the cloud's.
    fn throw_out(
        &self,
        seen: &mut Cloud,
        kinship: &Kinship,
        (report, in_take): (&mut Report, &impl Fn(Range<usize>) -> Option<Range<usize>>),
        and_ghosts: bool,
    ) {
        let strays: Vec<_> =
            (0..seen.0.len()).into_par_iter().map(|marker| strays::find(seen, kinship, marker, self.fps())).collect();
        for ((track, own), [spikes, mut ghosts]) in seen.0.iter_mut().zip(&mut report.markers).zip(strays) {
            ghosts.retain(|_| and_ghosts);
            spikes.iter().chain(&ghosts).for_each(|frames| track[frames.clone()].fill(Vec3::NAN));
            append(&mut own.spikes, spikes.into_iter().filter_map(in_take));
            append(&mut own.ghosts, ghosts.into_iter().filter_map(in_take));
        }
    }

    fn mended(&self, seen: &Cloud) -> Cloud {
        let mut clean = fill::filled(seen, &self.owners, self.fps());
        clean.0.par_iter_mut().for_each(|track| {
            runs(track.len(), |at| is_seen(track[at]))
                .into_iter()
                .for_each(|run| filter(&mut track[run], self.cutoff / self.fps()));
        });
        clean
    }

    /// Cleans it, and writes it as C3D if that is asked for. A residual is how far a marker is from keeping its distance
    /// to its three steadiest neighbours.
    pub fn clean(&self, to: Option<&Path>, progress: &dyn Progress) -> Result<Report> {
        let header = MarkerHeader {
            labels: self.labels.clone(),
            prefixes: subjects::prefixes(&self.subjects),
            ..self.file.header.clone()
        };
        let (mut writer, file_from_walla) =
            (to.map(|path| C3dWriter::create(path, &header)).transpose()?, self.space.upright().transpose());
        progress.begin("Cleaning", header.frames as u64);
        let report = self.windows(|Window { seen, clean, core }, report| {
            let kinship = Kinship::learn(seen, &self.owners);
            report.markers.par_iter_mut().enumerate().for_each(|(marker, own)| {
                for frame in core.clone() {
                    let strains = kinship.strains(marker, seen.0[marker][frame], |other| seen.0[other][frame]).take(3);
                    let (sum, count) = strains.fold((0.0, 0.0), |all, own| (all.0 + own.0, all.1 + 1.0));
                    own.add_residual(sum / count);
                }
            });
            let points =
                || core.clone().flat_map(|frame| clean.0.iter().map(move |track| file_from_walla * track[frame]));
            writer.iter_mut().try_for_each(|writer| writer.add(points()))?;
            progress.advance(core.len() as u64);
            Ok(true)
        })?;
        writer.map_or(Ok(()), C3dWriter::finish).map(|()| report)
    }
}
