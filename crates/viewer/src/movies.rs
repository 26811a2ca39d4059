//! Movies of the viewport, with no window: playblasts and dailies.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use walla::Watcher;
use walla::live::burn_in;
use walla_base::{Diagnostic, FrameRange, Place, Result, files};
use walla_formats::CameraTake;
use walla_render::Movie;
use walla_scene::Camera;

use crate::draw::{Framing, Kit, Painter};
use crate::effects::Supply;
use crate::eye::Eye;
use crate::otio::{self, Clip};
use crate::plates::Plate;
use crate::stage::Stage;
use crate::wheels::Shelf;
use crate::{Gpu, Request};

/// What a movie shows.
struct Reel<'a> {
    camera: &'a Camera,
    frames: FrameRange,
    /// What is burnt in beside its timecode, if that is.
    slate: Option<&'a str>,
}

fn staged(request: &Request, shot: &walla::Shot, watcher: &dyn Watcher) -> Result<Stage> {
    let stage = Stage::new(&Kit::new(&Gpu::find()?)?, shot, None)?;
    request.overlays.iter().try_for_each(|&overlay| stage.find(overlay, request, watcher)).map(|()| stage)
}

/// Writes some frames of a shot's viewport, or all, through its camera and with its sound.
pub fn playblast(
    request: &Request,
    frames: Option<RangeInclusive<i32>>,
    to: &Path,
    watcher: &dyn Watcher,
) -> Result<()> {
    if files::extension(to) != "mp4" {
        return Err(Diagnostic::error("a playblast's name has to end in .mp4").at(Place::file(to)).into());
    }
    let shot = request.open(watcher)?;
    let (frames, stage) = (walla::live::frames(&shot, frames)?, staged(request, &shot, watcher)?);
    watcher.begin("Playblasting", frames.count());
    shoot((&stage, request), &Reel { camera: stage.scene.camera(), frames, slate: None }, to, watcher)
}

/// Writes a movie of each of a shot's takes, and a timeline of them. Gives the timeline's path and the movies'.
pub fn dailies(request: &Request, folder: &Path, watcher: &dyn Watcher) -> Result<(PathBuf, Vec<PathBuf>)> {
    dailies_of((&staged(request, &request.open(watcher)?, watcher)?, request), folder, watcher)
}

pub(crate) fn dailies_of(
    (stage, request): (&Stage, &Request),
    folder: &Path,
    watcher: &dyn Watcher,
) -> Result<(PathBuf, Vec<PathBuf>)> {
    let (name, shelf) = (&stage.scene.plan.name, Shelf::of(&stage.scene));
    let takes = shelf.list().into_iter().map(|(number, path)| Ok((number, CameraTake::read(&path)?, path)));
    let takes = takes.collect::<Result<Vec<_>>>()?;
    if takes.is_empty() {
        let error = Diagnostic::error("this shot has no camera takes").at(Place::file(&stage.scene.path));
        return Err(error.hint("record one in the window of `walla view`: press O, then Enter").into());
    }
    watcher.begin("Making dailies", takes.iter().map(|own| own.1.range().count()).sum());
    let mut clips = Vec::new();
    for (number, take, path) in takes {
        let (slate, movie) = (format!("{name} take {number}"), folder.join(format!("{}.mp4", files::stem(&path))));
        shoot(
            (stage, request),
            &Reel { camera: &take.camera(), frames: take.range(), slate: Some(&slate) },
            &movie,
            watcher,
        )?;
        clips.push(Clip { name: slate, movie, frames: take.range(), note: take.note });
    }
    let timeline = folder.join(format!("{name}.otio"));
    files::write(
        &timeline,
        format!("{:#}\n", otio::timeline(name, &clips, stage.rate(), stage.sound.is_some())).as_bytes(),
    )?;
    Ok((timeline, clips.into_iter().map(|clip| clip.movie).collect()))
}

fn shoot((stage, request): (&Stage, &Request), reel: &Reel, to: &Path, watcher: &dyn Watcher) -> Result<()> {
    let (look, rate, mut painter) = (&stage.scene.plan.look, stage.rate(), Painter::new(&stage.kit));
    let size = if request.is_draft { look.render.draft() } else { look.render }.size;
    let hint = "lower `size` in [render], or add --draft";
    walla_render::check_movie_size(size).map_err(|error| error.at(Place::file(to)).hint(hint))?;
    let (mut movie, mut plate) = (Movie::create(to, size, rate)?, None::<(PathBuf, Plate)>);
    let (mut supply, mut is_capped) = (Supply::default(), false);
    for frame in reel.frames.iter() {
        if let Some(file) =
            look.plate.as_ref().map(|plan| plan.file(frame)).filter(|file| plate.iter().all(|own| own.0 != *file))
        {
            plate = Some((file.clone(), Plate::read(&stage.kit.gpu, &file)?));
        }
        let eye = Eye { view: reel.camera.view(frame.into()), size };
        let (overlays, plate) = (request.overlays.clone(), plate.as_ref().map(|own| own.1.clone()));
        let line_scale = (size[1] as f32 / 720.0).max(0.75);
        let detail = if request.is_draft { 1.0 } else { 0.5 } * Framing::DETAIL;
        let effects =
            if request.hides_effects { None } else { supply.wait_for(stage, stage.glance(&eye, frame.into()))? };
        let (has_copies, plain) = (!request.hides_copies, Framing::plain(eye, frame.into()));
        painter.draw(stage, &Framing { detail, overlays, plate, effects, has_copies, line_scale, ..plain })?;
        is_capped |= painter.is_capped;
        let mut picture = painter.read()?;
        if let Some(slate) = reel.slate {
            burn_in(
                &mut picture,
                slate,
                &format!("{:.0} mm  {frame}  {}", eye.view.optics.focal_length, rate.timecode(frame)),
            );
        }
        movie.add(&picture)?;
        watcher.advance(1);
    }
    if is_capped {
        watcher
            .note("there were too many sprites or copies to draw, so the furthest are left out: renders have them all");
    }
    let sound = stage.sound.as_ref().map(|track| track.cut(reel.frames));
    movie.finish(Some(reel.frames.first), sound.as_ref())?.commit()
}
