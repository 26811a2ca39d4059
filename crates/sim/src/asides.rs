//! What an agent does beside its action: clips on some of its joints, and looks.

use walla_anim::Playhead;
use walla_base::Random;
use walla_crowd::{Beat, Effect, Layer, Span};

use crate::walker::{Step, Walker};
use crate::{Action, Gesture};

/// A gesture comes and goes over this long. Seconds.
const FADE: f32 = 0.4;
/// What has no action and no `duration` to end it lasts this long. Seconds.
const GLANCE: f32 = 3.0;

/// A gesture or a look, and the cue that it belongs to.
pub(crate) struct Aside {
    pub cue: usize,
    pub start: Beat,
    pub end: Beat,
    /// With none, it is the cue's look.
    pub gesture: Option<Span>,
}

impl Walker {
    /// Begins a cue's gesture and its look, and gives the beat by which both have ended.
    pub fn begin_asides(&mut self, step: &Step, index: usize, beat: Beat, ends: Option<Beat>) -> Beat {
        let cue = &step.company.group.cues[index];
        // What is there from the first frame has no need to fade in.
        let start = if self.spans.is_empty() { beat - step.clock.beats(2.0) } else { beat };
        let alone = (cue.action == Action::None).then(|| beat.saturating_add(step.clock.beats(GLANCE)));
        let mut last = ends.or(alone).unwrap_or(Beat::MAX);
        if let Some(Gesture { pool, .. }) = &cue.gesture {
            let random = self.random.named("gesture").with(index as u64).with(beat as u64);
            if let Some(clip) = self.draw_clip(step, pool, random.with(2)) {
                let (duration, rate) =
                    (step.company.troupe.cast.motion[clip].duration(), pool.rate.draw(random.with(1)) as f32);
                let seconds = pool.phase.draw(random.with(3)) as f32 * duration;
                let at = Playhead { clip, mirrored: random.with(0).unit() < pool.mirrored, seconds };
                let once = beat.saturating_add(step.clock.beats((duration - seconds) / rate));
                let end = if pool.looped { last } else { ends.map_or(once, |sooner| sooner.min(once)) };
                last = if alone.is_some() { end } else { last };
                self.asides.push(Aside { cue: index, start, end, gesture: Some(Span::new(beat, 0, at, rate)) });
            }
        }
        if cue.look_at.is_some() {
            self.asides.push(Aside { cue: index, start, end: last, gesture: None });
        }
        if cue.gesture.is_some() || cue.look_at.is_some() { last } else { ends.unwrap_or(beat) }
    }

    pub fn end_asides(&mut self, step: &Step, index: usize) {
        let end = step.beat() + step.clock.beats(FADE);
        self.asides
            .iter_mut()
            .rev()
            .take(8)
            .filter(|aside| aside.cue == index)
            .for_each(|aside| aside.end = aside.end.min(end));
    }
}

impl Aside {
    /// The layer that plays it, in a shot whose handle ends at the step.
    pub fn layer(&self, step: &Step, random: Random) -> Option<Layer> {
        let (cue, fade) = (&step.company.group.cues[self.cue], step.clock.beats(FADE));
        let end = self.end.min(step.beat() + fade);
        let Some(span) = self.gesture else {
            return Some(cue.look_at.as_ref()?.layer(
                step.company.sights[self.cue]?,
                step.clock,
                (self.start, end),
                random,
            ));
        };
        let twins = &step.company.troupe.cast.motion.twins;
        let mask =
            cue.gesture.as_ref()?.mask.iter().map(|&joint| if span.mirrored { twins[joint.index()] } else { joint });
        Some(Layer { start: self.start, end, fade, effect: Effect::Play { span, mask: mask.collect() } })
    }
}
