//! A timeline of dailies in OpenTimelineIO.

use std::path::PathBuf;

use serde_json::{Value, json};
use walla_base::{FrameRange, FrameRate, files};

/// A movie that lies beside the timeline.
pub struct Clip {
    pub name: String,
    pub movie: PathBuf,
    pub frames: FrameRange,
    pub note: String,
}

/// The clips end to end. Each begins at its movie's own timecode.
pub fn timeline(name: &str, clips: &[Clip], rate: FrameRate, has_sound: bool) -> Value {
    let time = |frames: f64| json!({ "OTIO_SCHEMA": "RationalTime.1", "rate": rate.fps(), "value": frames });
    let clip = |clip: &Clip| {
        let [start, duration] = [rate.timecode(clip.frames.first).frame() as f64, clip.frames.count() as f64].map(time);
        let range = json!({ "OTIO_SCHEMA": "TimeRange.1", "start_time": start, "duration": duration });
        json!({
            "OTIO_SCHEMA": "Clip.1",
            "name": clip.name,
            "metadata": { "walla": { "note": clip.note } },
            "source_range": range,
            "media_reference": {
                "OTIO_SCHEMA": "ExternalReference.1",
                "target_url": files::name_as_url(&clip.movie),
                "available_range": range,
            },
        })
    };
    let track = |kind| json!({ "OTIO_SCHEMA": "Track.1", "name": kind, "kind": kind, "children": clips.iter().map(clip).collect::<Value>() });
    let tracks: Value = ["Video"].into_iter().chain(has_sound.then_some("Audio")).map(track).collect();
    json!({
        "OTIO_SCHEMA": "Timeline.1",
        "name": format!("{name} dailies"),
        "global_start_time": time(3600.0 * f64::from(rate.nominal())),
        "tracks": { "OTIO_SCHEMA": "Stack.1", "name": "tracks", "children": tracks },
    })
}
