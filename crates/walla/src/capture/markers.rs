//! `walla clean` and `walla solve`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use walla_anim::Rigid;
use walla_base::{Diagnostic, Diagnostics, Place, Progress, Result, files};
use walla_formats::{MarkerHeader, slate};
use walla_markers::{Cleaning, Gains, Kind, MarkerReport, MarkerTake, Report, Solved, Subject};
use walla_mocap::{Reading, Survey};
use walla_rig::Character;
use walla_shot::Source;

use super::{chart, company, named};
use crate::Watcher;
use crate::describe::{fps, millimetres, rounded, shown, unit};
use crate::outputs::check_apart;
use crate::preparing::actors::doubt_fits;
use crate::watcher::Watching;

/// What the user asks of a solve.
#[derive(Default)]
pub struct Solving {
    /// How the take is read and cleaned.
    pub cleaning: Cleaning,
    /// A take to measure its subjects from.
    pub range_of_motion: Option<PathBuf>,
    /// The only subject that is wanted.
    pub subject: Option<String>,
    /// The character whose face is solved for, if it is not a stock one.
    pub head: Option<PathBuf>,
    /// The frame on which faces are at rest, as the file numbers it.
    pub neutral: Option<u32>,
    /// What their regions are multiplied by.
    pub gains: Gains,
}

fn kind(subject: &Subject) -> String {
    format!("{:?}", subject.kind).to_lowercase()
}

fn described(take: &MarkerTake) -> Value {
    let MarkerHeader { rate, frames, first_frame, start, others, analog_channels, .. } = &take.file.header;
    let subject = |own: &Subject| json!({ "name": own.name, "kind": kind(own), "markers": own.markers.len() });
    json!({
        "frames": frames,
        "first_frame": first_frame,
        "fps": fps(*rate),
        "timecode": start.map(|own| own.to_string()),
        "units": unit(take.space),
        "up": take.space.up.to_string(),
        "unlabelled_points": take.loose.len(),
        "other_points": others,
        "analog_channels": analog_channels,
        "subjects": take.subjects.iter().map(subject).collect::<Value>(),
    })
}

pub(crate) fn describe_markers(path: &Path, diagnostics: &mut Diagnostics) -> Result<Value> {
    let take = MarkerTake::open(path, &Cleaning::default(), diagnostics)?;
    let mut report = described(&take);
    (report["kind"], report["labels"]) = ("markers".into(), json!(take.labels));
    Ok(report)
}

/// Frames are numbered as in the take's file. Draws the chart too, if one is asked for.
fn reported(take: &MarkerTake, report: &Report, chart: Option<&Path>) -> Result<Value> {
    let first = take.file.header.first_frame as usize;
    let frames = |own: &Range<usize>| [first + own.start, first + own.end - 1];
    let (count, listed) = (
        |all: &[Range<usize>]| all.iter().map(Range::len).sum::<usize>(),
        |all: &[Range<usize>]| all.iter().map(frames).collect::<Vec<_>>(),
    );
    let row = |own: &MarkerReport| {
        json!({
            "marker": own.label,
            "gaps": own.gaps.len(),
            "missing": count(&own.gaps),
            "longest": own.gaps.iter().map(Range::len).max().unwrap_or(0),
            "unfilled": count(&own.unfilled),
            "spikes": own.spikes.len(),
            "ghosts": own.ghosts.len(),
            "labelled": own.labelled,
            "residual_mm": own.residual().map(|own| millimetres(own[0])),
            "worst_mm": own.residual().map(|own| millimetres(own[1])),
            "when": { "gaps": listed(&own.gaps), "spikes": listed(&own.spikes), "ghosts": listed(&own.ghosts) },
        })
    };
    let swap = |own: &walla_markers::Swap| json!({ "markers": own.markers.map(|at| &take.labels[at]), "frames": frames(&own.frames) });
    let mut all = described(take);
    all["markers"] = report.markers.iter().map(row).collect();
    (all["swaps"], all["stray_samples"]) = (report.swaps.iter().map(swap).collect(), report.stray_samples.into());
    all["residual_mm"] = report.residual(0..take.labels.len()).map(millimetres).into();
    if let Some(path) = chart {
        files::write(path, chart::drawn(take, report).as_bytes())?;
        all["report"] = shown(path);
    }
    Ok(all)
}

fn check_ending(path: Option<&Path>, extension: &str) -> Result<()> {
    let wrong = path.filter(|path| files::extension(path) != extension);
    wrong.map_or(Ok(()), |path| {
        Err(Diagnostic::error(format!("this name has to end in .{extension}")).at(Place::file(path)).into())
    })
}

/// Cleans a take, and writes it and a chart of what was done if those are asked for.
pub fn clean(
    path: &Path,
    cleaning: &Cleaning,
    [to, chart]: [Option<&Path>; 2],
    watcher: &dyn Watcher,
) -> crate::Result<Value> {
    Watching(watcher).over(|diagnostics| {
        check_ending(to, "c3d").and(check_ending(chart, "svg")).and(to.map_or(Ok(()), |to| check_apart(path, to)))?;
        let take = MarkerTake::open(path, cleaning, diagnostics)?;
        let MarkerHeader { others, analog_channels, .. } = &take.file.header;
        if to.is_some() && others.len() + analog_channels > 0 {
            let cause = format!(
                "only markers are written, and not this take's {analog_channels} analog channels and {} other points",
                others.len()
            );
            diagnostics.push(Diagnostic::warning(cause).at(Place::file(path)));
        }
        let mut report = reported(&take, &take.clean(to, &Watching(watcher))?, chart)?;
        to.into_iter().for_each(|to| report["file"] = shown(to));
        Ok(report)
    })
}

/// A character in metres.
fn head(typed: Option<&Path>, diagnostics: &mut Diagnostics) -> Result<Character> {
    let mut own =
        company::characters(&Source::typed(typed.unwrap_or(Path::new(company::STOCK))), diagnostics)?.swap_remove(0);
    let stated = own.playback.space.map_or(1.0, |space| space.metres_per_unit);
    let unit = Survey::new(&own, &Reading::default()).map_or(stated, |survey| survey.space.metres_per_unit);
    own.transform(unit as f32, Rigid::IDENTITY);
    Ok(own)
}

pub(super) fn solved(
    take: &MarkerTake,
    own: &Solving,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<(Vec<Solved>, Report)> {
    let cleaning = Cleaning { pose: None, ..own.cleaning.clone() };
    let measured =
        own.range_of_motion.as_ref().map(|path| MarkerTake::open(path, &cleaning, diagnostics)).transpose()?;
    let has_face = take.subjects.iter().any(|subject| subject.kind == Kind::Face);
    let head = has_face.then(|| head(own.head.as_deref(), diagnostics)).transpose()?;
    let first = measured.as_ref().unwrap_or(take).file.header.first_frame;
    let neutral = own.neutral.map_or(0, |frame| frame.saturating_sub(first) as usize);
    let solving = walla_markers::Solving {
        range_of_motion: measured.as_ref(),
        subject: own.subject.as_deref(),
        head: head.as_ref(),
        neutral,
        gains: own.gains,
    };
    let (all, report) = take.solve(&solving, progress, diagnostics)?;
    doubt_fits(take, &all, &report, diagnostics);
    Ok((all, report))
}

/// Solves a take, and writes a file for each of its subjects.
pub fn solve(
    path: &Path,
    solving: &Solving,
    (to, chart): (&Path, Option<&Path>),
    watcher: &dyn Watcher,
) -> crate::Result<Value> {
    Watching(watcher).over(|diagnostics| {
        walla_export::check_motion(to).and(check_ending(chart, "svg"))?;
        let take = MarkerTake::open(path, &solving.cleaning, diagnostics)?;
        let (all, report) = solved(&take, solving, &Watching(watcher), diagnostics)?;
        let written = |Solved { subject, take: own, left_out }: &Solved| {
            // BVH has no room for a face.
            let extension = Some(files::extension(to)).filter(|own| subject.kind != Kind::Face || own != "bvh");
            let file = match extension {
                Some(_) if all.len() == 1 => to.to_owned(),
                None if all.len() == 1 => to.with_extension("glb"),
                _ => named(to, &subject.name, extension.as_deref().unwrap_or("glb")),
            };
            walla_export::export_motion(own, &file)?;
            slate::write(&file, take.file.header.start)?;
            let rest = own.skeleton.joints().iter().filter(|joint| joint.parent.is_some() && subject.kind == Kind::Actor);
            Ok(json!({
                "name": subject.name,
                "kind": kind(subject),
                "markers": subject.markers.len(),
                "residual_mm": report.residual(subject.markers.iter().copied()).map(millimetres),
                "file": shown(&file),
                "left_out": left_out,
                "bones": rest.map(|joint| (joint.name.clone(), rounded(joint.rest.translation.length()).into())).collect::<serde_json::Map<_, _>>(),
            }))
        };
        let subjects = all.iter().map(written).collect::<Result<Value>>()?;
        let mut result = reported(&take, &report, chart)?;
        result.as_object_mut().map(|keys| keys.shift_remove("subjects"));
        result["subjects"] = subjects;
        Ok(result)
    })
}
