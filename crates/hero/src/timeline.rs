//! When one clip plays alone, and which of its moments each frame shows.

use walla_anim::{Clip, ClipId, Motion};
use walla_base::FrameRange;
use walla_crowd::{Clock, Span};

/// A span that picks up within this of where the last had got to carries it on. Seconds.
const SEAMLESS: f64 = 0.02;

/// From `frame` on, a clip plays from `seconds` at a steady pace.
#[derive(Clone, Copy, Debug)]
pub struct Knot {
    /// In the shot.
    pub frame: f64,
    /// In the clip, and neither wrapped nor held.
    pub seconds: f64,
    /// The clip's seconds in a frame.
    pub pace: f64,
}

/// One clip, played with no break, though its pace may change.
#[derive(Clone, Debug)]
pub struct Run {
    /// The clip.
    pub clip: ClipId,
    /// Whether left and right are swapped.
    pub mirrored: bool,
    /// The frames that it blends in over.
    pub fade: [f64; 2],
    /// At least one. The first also holds before its frame.
    pub knots: Vec<Knot>,
}

impl Run {
    pub(crate) fn new(span: &Span, clock: &Clock) -> Self {
        let fade = [span.start, span.start + span.blend].map(|beat| clock.frame_of_beat(beat));
        let (seconds, pace) =
            (span.source_seconds(clock, span.start.into()), f64::from(span.pace()) / clock.rate.fps());
        Self { clip: span.clip, mirrored: span.mirrored, fade, knots: vec![Knot { frame: fade[0], seconds, pace }] }
    }

    /// A recipe's spans, joined wherever one only changes the pace.
    pub(crate) fn all(spans: &[Span], motion: &Motion, clock: &Clock) -> Vec<Self> {
        let mut runs: Vec<Self> = Vec::new();
        for run in spans.iter().map(|span| Self::new(span, clock)) {
            match runs.last_mut().and_then(|last| Some((last.carried_on(&run, &motion[run.clip])?, last))) {
                Some((knot, last)) => last.knots.push(knot),
                None => runs.push(run),
            }
        }
        runs
    }

    fn carried_on(&self, next: &Self, clip: &Clip) -> Option<Knot> {
        let (knot, duration) = (next.knots[0], f64::from(clip.duration()));
        let so_far = self.seconds(knot.frame);
        let laps = if clip.looped { ((so_far - knot.seconds) / duration).round() } else { 0.0 };
        let seconds = knot.seconds + laps * duration;
        let is_held = !clip.looped && so_far.min(seconds) >= duration;
        let is_same = (self.clip, self.mirrored) == (next.clip, next.mirrored) && next.fade[0] == next.fade[1];
        (is_same && (is_held || (seconds - so_far).abs() < SEAMLESS))
            .then_some(Knot { seconds: if is_held { so_far } else { seconds }, ..knot })
    }

    fn knot(&self, is_begun: impl Fn(&Knot) -> bool) -> usize {
        self.knots.partition_point(is_begun).saturating_sub(1)
    }

    /// The clip's time at a frame, neither wrapped nor held.
    pub fn seconds(&self, frame: f64) -> f64 {
        let knot = self.knots[self.knot(|knot| knot.frame <= frame)];
        knot.seconds + (frame - knot.frame) * knot.pace
    }

    /// The frame that shows such a time, and the pace there.
    pub fn frame(&self, seconds: f64) -> (f64, f64) {
        let at = self.knot(|knot| knot.seconds <= seconds);
        let (knot, end) = (self.knots[at], self.knots.get(at + 1).map_or(f64::MAX, |next| next.frame));
        ((knot.frame + (seconds - knot.seconds) / knot.pace).min(end), knot.pace)
    }
}

/// Whole frames over which a run plays alone.
#[derive(Clone, Debug)]
pub struct Stint {
    /// The first and the last.
    pub frames: [f64; 2],
    /// The run.
    pub run: Run,
}

impl Stint {
    /// Those of some runs, each of which lasts until the next begins.
    pub(crate) fn all(runs: &[Run], frames: FrameRange) -> Vec<Self> {
        let stint = |(at, run): (usize, &Run)| {
            let from = if at == 0 { f64::MIN } else { run.fade[1].ceil() };
            // A cut takes a frame.
            let to = runs.get(at + 1).map_or(f64::MAX, |next| next.fade[0].floor().min(next.fade[1].ceil() - 1.0));
            Self { frames: [from, to], run: run.clone() }.within([frames.first.into(), frames.last.into()])
        };
        runs.iter().enumerate().filter_map(stint).collect()
    }

    /// Its part between two frames, unless it has none.
    pub(crate) fn within(&self, [from, to]: [f64; 2]) -> Option<Self> {
        let frames = [self.frames[0].max(from), self.frames[1].min(to)];
        (frames[0] < frames[1]).then(|| Self { frames, run: self.run.clone() })
    }
}

/// The stretches of some frames that stints, which are in order, leave between them.
pub(crate) fn gaps(stints: &[Stint], frames: FrameRange) -> Vec<[f64; 2]> {
    let inner = stints.iter().flat_map(|stint| stint.frames);
    let ends: Vec<f64> = [frames.first.into()].into_iter().chain(inner).chain([frames.last.into()]).collect();
    ends.as_chunks().0.iter().copied().filter(|[from, to]| from < to || stints.is_empty()).collect()
}
