//! Suits the clips of a performance to legs of another length. The track stays, so shorter legs take more steps: their
//! gaits play faster, and slip back a stride whenever they have run that far ahead of the clips as they were.

use walla_anim::Playhead;
use walla_crowd::{Beat, Span, Support};

use crate::performance::Performance;
use crate::swap::GOING;

/// Planting alone takes up a difference in stride of under this share.
const NOTICED: f32 = 0.06;
/// No gait plays at more than this many times its old rate, or at less than one over it.
const MOST_RATIO: f32 = 1.8;
/// A clip is entered up to this far from where it was, which is over half a stride, in this many steps. Seconds.
const OFFSETS: (f32, i32) = (0.7, 28);
/// What a jump costs beside its mismatch; and each squared second away from the old clip's time, and each squared
/// metre a second away from its speed. Square metres.
const COSTS: (f32, f32, f32) = (0.01, 0.03, 0.3);

impl Performance<'_> {
    /// The speed of a span's clip about a beat, at its own rate.
    fn clip_speed(&self, span: Span, beat: Beat) -> f32 {
        let (clip, seconds) = (&self.motion[span.clip], span.playhead(self.motion, &self.clock, beat.into()).seconds);
        clip.root(seconds - 0.1).position.distance(clip.root(seconds + 0.1).position) / 0.2
    }

    /// `ratio` is the old legs' length over the new.
    pub fn suit_stride(&mut self, ratio: f32) {
        if (ratio - 1.0).abs() < NOTICED || self.recipe.carriage.support != Support::Ground {
            return;
        }
        let (ratio, seam) = (ratio.clamp(1.0 / MOST_RATIO, MOST_RATIO), self.seam().max(1));
        let [opening, end] = [*self.keys().start(), *self.keys().end()].map(|key| key * self.clock.key_beats);
        let (old, mut spans) = (self.recipe.spans.clone(), Vec::<Span>::new());
        for (at, &span) in old.iter().enumerate() {
            let (mut beat, until) = (span.start.max(opening), old.get(at + 1).map_or(end, |next| next.start));
            let mut blend = Some(span.blend).filter(|&blend| blend > 0 || at == 0 || old[at - 1].clip != span.clip);
            while beat < until || blend.is_some() {
                let pace = span.pace() * if self.clip_speed(span, beat + seam) > GOING { ratio } else { 1.0 };
                let playing = spans.last().copied();
                let is_settled = playing.is_none_or(|last| beat >= last.start + last.blend) && beat + seam <= until;
                let next = self.next_span((span, playing), (beat, pace), blend, is_settled.then_some(seam));
                spans.extend(next);
                (beat, blend) = (beat + seam, None);
            }
        }
        self.recipe.spans = spans;
    }

    /// What follows the span that is `playing` at a beat, where `old` played before. It has to enter that clip if it is
    /// given a `blend`, and may jump within it if it is given a `seam`.
    fn next_span(
        &self,
        (old, playing): (Span, Option<Span>),
        (beat, pace): (Beat, f32),
        blend: Option<Beat>,
        seam: Option<Beat>,
    ) -> Option<Span> {
        let (clip, now, soon) = (&self.motion[old.clip], f64::from(beat), beat + 2 * self.seam());
        let from = |seconds: f64, blend: Beat| {
            Span::new(
                beat,
                blend,
                Playhead { clip: old.clip, mirrored: old.mirrored, seconds: clip.inside(seconds) },
                pace,
            )
        };
        let Some(playing) = playing else { return Some(from(old.source_seconds(&self.clock, now), old.blend)) };
        let cost = |span: Span| {
            let [own, was] = [span, old].map(|span| span.source_seconds(&self.clock, soon.into()) as f32);
            let apart = if clip.looped { 0.0 } else { own - was };
            let overrun = if clip.looped { 0.0 } else { (own - clip.duration().max(was)).max(0.0) };
            let speed = self.clip_speed(span, soon) - self.clip_speed(old, soon);
            COSTS.1 * apart * apart + COSTS.2 * speed * speed + overrun
        };
        let on = from(playing.source_seconds(&self.clock, now), 0);
        let entered = blend.or(seam).into_iter().flat_map(|blend| {
            let offset = |step: i32| f64::from(OFFSETS.0 * step as f32 / OFFSETS.1 as f32);
            (-OFFSETS.1..=OFFSETS.1).map(move |step| from(old.source_seconds(&self.clock, now) + offset(step), blend))
        });
        let jumps = entered.map(|span| (COSTS.0 + self.mismatch((playing, now), (span, now)) + cost(span), span));
        let (_, best) = jumps.chain(blend.is_none().then(|| (cost(on), on))).min_by(|a, b| a.0.total_cmp(&b.0))?;
        (best != on || blend.is_some() || on.rate != playing.rate).then_some(best)
    }
}
