//! `walla stream` and `walla record`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use walla_base::files::AtomicFile;
use walla_base::{Diagnostic, FrameRate, Place, Result, files};
use walla_formats::{osc, slate, vmc};
use walla_markers::Kind;
use walla_mocap::Reading;
use walla_mocap::stage::{Listener, Recording, send};

use super::takes::{self, face_of};
use crate::Watcher;
use crate::describe::{fps, shown};
use crate::watcher::Watching;

/// A stream that is silent for this long has ended.
const SILENCE: Duration = Duration::from_secs(2);
const GLANCE: Duration = Duration::from_millis(20);

fn or_usual(rate: Option<FrameRate>) -> FrameRate {
    rate.or(FrameRate::new(60.0)).unwrap_or(FrameRate::FILM)
}

/// Replays a take's first actor to an address, once or until it is stopped.
pub fn stream(
    (typed, reading): (&Path, &Reading),
    to: Option<&str>,
    (rate, loops): (Option<FrameRate>, bool),
    watcher: &dyn Watcher,
) -> crate::Result<Value> {
    let (watching, rate) = (Watching(watcher), or_usual(rate));
    let (to, step, frames) = watching.over(|diagnostics| {
        let (to, all) =
            (osc::address(to.unwrap_or(vmc::PORT))?, takes::read_with_face(typed, reading, &watching, diagnostics)?);
        let actor = all
            .iter()
            .find(|take| take.kind == Kind::Actor)
            .ok_or_else(|| Diagnostic::error("this take has no actor").at(Place::file(typed)))?;
        let (own, step) = (actor.performance(face_of(actor, &all), diagnostics)?, rate.fps().recip() as f32);
        Ok((to, step, own.resampled(0.0, step, ((own.duration() / step + 1.01) as usize).max(2)).streamed()?))
    })?;
    watcher.begin(&format!("Streaming to {to}"), frames.len() as u64);
    send(&frames, (step, if loops { u64::MAX } else { 1 }), to, &watching)?;
    Ok(json!({ "to": to.to_string(), "frames": frames.len(), "fps": fps(rate) }))
}

/// Writes a recording, its face beside it if it has one, and the timecode of both.
fn write(recording: Recording, to: &Path, rate: FrameRate) -> Result<Value> {
    let ((body, face, start), beside) = (recording.takes(&files::stem(to), rate)?, to.with_extension("face.glb"));
    for (take, path) in std::iter::once((&body, to)).chain(face.as_ref().map(|own| (own, beside.as_path()))) {
        walla_export::export_motion(take, path)?;
        slate::write(path, Some(start))?;
    }
    let frames = (f64::from(body.clips[0].duration) * rate.fps()).round() + 1.0;
    Ok(
        json!({ "file": shown(to), "face": face.map(|_| shown(&beside)), "frames": frames as u64, "fps": fps(rate), "timecode": start.to_string() }),
    )
}

/// Writes one to `NAME.NUMBER.bvh` in a folder, with the first number that is free.
pub fn keep_recording(recording: Recording, folder: &Path, name: &str) -> Result<PathBuf> {
    let path = |number: u32| folder.join(format!("{}.{number:03}.bvh", files::name_part(name)));
    let path = (1..).map(path).find(|path| !path.exists()).unwrap_or_default();
    write(recording, &path, or_usual(None)).map(|_| path)
}

/// Records from a stream's first frame until it falls silent, has lasted some time, or is `stopped`.
pub fn record(
    (listen, to): (Option<&str>, &Path),
    (rate, most): (Option<FrameRate>, Option<Duration>),
    stopped: &dyn Fn() -> bool,
    watcher: &dyn Watcher,
) -> crate::Result<Value> {
    Watching(watcher).over(|_| {
        walla_export::check_motion(to)?;
        if to.exists() {
            return Err(Diagnostic::error("there is already a take here, and a recording never replaces one")
                .at(Place::file(to))
                .into());
        }
        // A folder that cannot be written is found out before anyone performs.
        drop(AtomicFile::create(to)?);
        let (listener, mut last) = (Listener::new(listen.unwrap_or(vmc::PORT))?, None::<Instant>);
        listener.record();
        watcher.note(&format!("listening on {}; Enter stops the recording", listener.address));
        while !(stopped()
            || last.is_some_and(|own| own.elapsed() > SILENCE)
            || most.is_some_and(|most| listener.recorded() >= Some(most)))
        {
            std::thread::sleep(GLANCE);
            last = listener.take().pop().map(|own| own.0).or(last);
        }
        write(listener.cut().unwrap_or_default(), to, or_usual(rate))
    })
}
