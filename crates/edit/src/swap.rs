//! Plays another clip over a span of a performance.

use walla_anim::{Playhead, Root};
use walla_base::math::ease_between;
use walla_base::{Diagnostic, Result};
use walla_crowd::{BODY_PARTS, Beat, Cast, Clock, Effect, Layer, Recipe, Span, Support, joint_mask};

use crate::Swap;
use crate::performance::{Footing, Performance, after, step};

/// Slower than this is not going anywhere. Metres a second.
pub(crate) const GOING: f32 = 0.3;
/// A gait is played no slower and no faster than this to keep pace with an agent.
const PACES: std::ops::RangeInclusive<f32> = 0.5..=1.8;
/// Its rate may be this many hundredths off, so that it ends on the foot that the old clips go on with.
const RATE_SLACK: i32 = 12;
/// How many moments of it are tried as the one to begin on.
const ENTRIES: u16 = 48;
/// How long a gesture takes to come and to go. Seconds.
const GESTURE_FADE: f32 = 0.35;

/// A clip on some joints alone, at a rate, from one beat until another or once.
pub(crate) fn gesture(
    cast: &Cast,
    swap: &Swap,
    (clip, rate): (Playhead, f32),
    (start, until): (Beat, Option<Beat>),
    clock: &Clock,
) -> Result<Layer> {
    let mut mask = Vec::new();
    for (part, place) in &swap.joints {
        let own = joint_mask(cast, part);
        if own.is_empty() {
            let error = Diagnostic::error(format!("no clip moves a part or a joint called {part:?}")).at(place.clone());
            return Err(error.hint(format!("name a joint, or one of {BODY_PARTS:?}")).into());
        }
        mask.extend(own.into_iter().map(|joint| if clip.mirrored { cast.motion.twin(joint) } else { joint }));
    }
    mask.sort_unstable();
    mask.dedup();
    let end = until.unwrap_or(start + clock.beats(cast.motion[clip.clip].duration() / rate));
    let effect = Effect::Play { span: Span::new(start, 0, clip, rate), mask };
    Ok(Layer { start, end, fade: clock.beats(GESTURE_FADE), effect })
}

impl Performance<'_> {
    /// Plays a clip from one beat until another, or once. A flyer keeps its track, and so does a walker with a gait.
    /// Anything else moves the agent as it moved its performer; someone whom it stops goes on later from there.
    pub fn swap(&mut self, clip: Playhead, rate: Option<f32>, from: Beat, until: Option<Beat>) {
        let (source, seam) = (&self.motion[clip.clip], self.seam());
        let once = self.clock.beats(source.duration() / rate.unwrap_or(1.0)) - seam;
        let until = until.unwrap_or(from + once).max(from + seam);
        let seconds = (f64::from(until - from) * self.clock.beat_seconds()) as f32;
        let (track, [first, last]) = (self.track(), [from, until].map(|beat| self.index_of(beat)));
        let gone: f32 = track[first..=last].windows(2).map(|pair| step(pair[0], pair[1]).0.position.length()).sum();
        let own_speed = source.root(0.0).position.distance(source.root(source.duration()).position) / source.duration();
        let (walks, is_gait) = (gone > GOING * seconds, own_speed > GOING);
        let pace = gone / seconds / (own_speed * self.size);

        let (spans, track, shift) = if self.recipe.carriage.support == Support::Air {
            (self.repeats(clip, rate.unwrap_or(1.0), (from, until), source.looped), track, 0)
        } else if walks && is_gait && rate.is_none() && PACES.contains(&pace) {
            let tried = |off: i32| {
                let spans = self.repeats(clip, pace * (1.0 + 0.01 * off as f32), (from, until), true);
                let end = f64::from(until);
                let mismatch = self.mismatch((spans[spans.len() - 1], end), (self.leading(end), end));
                (mismatch + 2e-4 * (off * off) as f32, spans)
            };
            let best = (-RATE_SLACK..=RATE_SLACK).map(tried).min_by(|a, b| a.0.total_cmp(&b.0));
            (best.map(|(_, spans)| spans).unwrap_or_default(), track, 0)
        } else {
            let spans = self.repeats(clip, rate.unwrap_or(1.0), (from, until), walks && is_gait);
            let shift = if walks && !is_gait { until - from } else { 0 };
            let track = self.led_by(&spans, (from, until), shift);
            (spans, track, shift)
        };
        let rest = self.cut(until - shift, Beat::MAX, shift);
        self.set_track(*self.keys().start(), &track);
        if self.recipe.spans[0].start >= from {
            self.recipe.spans = self.cut(from - 1, from, 0);
        }
        self.recipe.spans.retain(|span| span.start < from);
        self.recipe.spans.extend(spans.into_iter().chain(rest));
        self.agent.death = self.agent.death.map(|death| if death > from { death + shift } else { death });
    }

    /// A clip as often as it takes to fill a time: from its start, or else `in_step` with what plays before it.
    fn repeats(&self, clip: Playhead, rate: f32, (from, until): (Beat, Beat), in_step: bool) -> Vec<Span> {
        let (source, mut spans, mut start) = (&self.motion[clip.clip], Vec::<Span>::new(), from);
        let open = if source.looped { source.duration() } else { source.duration() / 3.0 };
        while start < until {
            let (beat, before) = (f64::from(start), spans.last().copied().unwrap_or(self.leading(start.into())));
            let entered = |entry: u16| {
                let seconds = open * f32::from(entry) / f32::from(ENTRIES);
                let span = Span::new(start, self.seam(), Playhead { seconds, ..clip }, rate);
                (self.mismatch((before, beat), (span, beat)), span, seconds)
            };
            let entries = (0..if in_step { ENTRIES } else { 1 }).map(entered);
            let Some((_, span, seconds)) = entries.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            spans.push(span);
            let lasts = self.clock.beats((source.duration() - seconds) / rate) - self.seam();
            start = if source.looped { until } else { start + lasts.max(self.seam()).max(1) };
        }
        spans
    }

    /// The track if some spans move the root between two beats, and the old moves then go on `shift` beats later.
    fn led_by(&self, spans: &[Span], (from, until): (Beat, Beat), shift: Beat) -> Vec<Footing> {
        let (played, keys) = (Recipe { spans: spans.to_vec(), ..Recipe::default() }, self.keys());
        let mixed = |a: Footing, b: Footing, share: f32| {
            let heading = a.0.heading + (b.0.heading - a.0.heading) * share;
            (Root { position: a.0.position.lerp(b.0.position, share), heading }, a.1 + (b.1 - a.1) * share)
        };
        let mut track = self.track();
        track.truncate(self.index_of(from).max(1));
        let extra = if self.agent.death.is_some() { shift / self.clock.key_beats } else { 0 };
        for key in keys.start() + track.len() as i32..=keys.end() + extra {
            let ends = [key - 1, key].map(|key| self.beat_of(key));
            let middle = ends[0].midpoint(ends[1]);
            let old = |shift: Beat| step(self.at(ends[0] - f64::from(shift)), self.at(ends[1] - f64::from(shift)));
            let of_span = |span: &Span| {
                let source = &self.motion[span.clip];
                let seconds = ends.map(|beat| span.source_seconds(&self.clock, beat));
                let [a, b] = seconds.map(|at| source.root(if source.looped { at as f32 } else { source.inside(at) }));
                let own = if span.mirrored { a.to(b).mirrored() } else { a.to(b) };
                (Root { position: own.position * self.size, ..own }, 0.0)
            };
            let showing = played.spans_during(middle, middle).iter();
            let new = showing.fold(old(0), |so_far, span| mixed(so_far, of_span(span), span.weight(middle)));
            let back = ease_between(until as f32, (until + self.seam()) as f32, middle as f32);
            track.push(after(track[track.len() - 1], mixed(new, old(shift), back)));
        }
        track
    }
}
