//! Moves a clip's keys to the frames that show them, and joins them to the evaluated keys between.

use walla_anim::{Clip, Ease, Key, Keyframe, Spline};
use walla_base::FrameRange;

use crate::Stint;

/// Two keys that are nearer than this are one. Frames.
const SAME_FRAME: f64 = 0.01;

/// The keys of a clip's curve during a stint. Each end has a key that is no source's, unless it is an end of all the
/// `frames`: there the curve goes on to its next key.
pub(crate) fn lay<T: Key>(keys: &Spline<T>, (stint, clip): (&Stint, &Clip), frames: FrameRange) -> Vec<Keyframe<T>> {
    let ([from, to], duration) = (stint.frames, f64::from(clip.duration()));
    if keys.0.len() == 1 {
        return stint.frames.map(|frame| Keyframe::flat(frame, keys.0[0].value)).into();
    }
    let lap = |frame: f64, more: f64| {
        if clip.looped { ((stint.run.seconds(frame) / duration).floor() + more) as i64 } else { 0 }
    };
    let moved = |lap: i64, key: &Keyframe<T>| {
        let (time, pace) = stint.run.frame(key.time + lap as f64 * duration);
        Keyframe { time, slopes: key.slopes.map(|slope| slope * pace as f32), ..*key }
    };
    let all = (lap(from, -1.0)..=lap(to, 1.0)).flat_map(|lap| keys.0.iter().map(move |key| moved(lap, key)));
    let mut all = join(all);
    if let Some(last) = all.0.last_mut() {
        last.ease = Ease::Linear;
    }
    let first = all.0.partition_point(|key| key.time < from + SAME_FRAME).checked_sub(1);
    let last = Some(all.0.partition_point(|key| key.time <= to - SAME_FRAME)).filter(|&at| at < all.0.len());
    let end = |frame: f64, beyond: Option<usize>, is_open: bool| match beyond.map(|at| all.0[at]) {
        Some(key) if is_open || (key.time - frame).abs() < SAME_FRAME => Some(key),
        None if is_open && all.0.iter().any(|key| (from..=to).contains(&key.time)) => None,
        _ => Some(all.key_at(frame)),
    };
    let inner = all.0.iter().copied().filter(|key| key.time >= from + SAME_FRAME && key.time <= to - SAME_FRAME);
    let ends = (end(from, first, from == f64::from(frames.first)), end(to, last, to == f64::from(frames.last)));
    ends.0.into_iter().chain(inner).chain(ends.1).collect()
}

/// Keys in order. Where two meet, the later is kept, with the slope that reaches the earlier.
pub(crate) fn join<T: Key>(keys: impl IntoIterator<Item = Keyframe<T>>) -> Spline<T> {
    let mut all: Vec<Keyframe<T>> = Vec::new();
    for mut key in keys {
        if let Some(met) = all.pop_if(|last| key.time - last.time < SAME_FRAME) {
            key.slopes[0] = met.slopes[0] * met.value.sign_beside(key.value);
        }
        all.push(key);
    }
    Spline::new(all)
}

/// Runs of a source's keys, and evaluated keys that fill the gaps between them. Where they meet, the source's stays.
pub(crate) fn splice<T: Key>(sourced: Vec<Vec<Keyframe<T>>>, mut evaluated: Vec<Vec<Keyframe<T>>>) -> Spline<T> {
    for end in sourced.iter().flat_map(|keys| [keys.first(), keys.last()]).flatten() {
        for key in evaluated.iter_mut().flatten().filter(|key| (key.time - end.time).abs() < SAME_FRAME) {
            (key.time, key.value) = (end.time, end.value.beside(key.value));
        }
    }
    evaluated.extend(sourced);
    evaluated.retain(|keys| !keys.is_empty());
    evaluated.sort_by(|a, b| a[0].time.total_cmp(&b[0].time).then(a.len().cmp(&b.len())));
    join(evaluated.into_iter().flatten())
}
