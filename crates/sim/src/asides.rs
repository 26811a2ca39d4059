//! What an agent does beside its action: clips on some of its joints, looks, and its face, hands and stance.

use serde::{Deserialize, Serialize};
use walla_anim::Playhead;
use walla_base::Random;
use walla_crowd::{Beat, Effect, Layer, Span};

use crate::walker::{Step, Walker};
use crate::{Action, Gesture};

/// A gesture comes and goes over this long. Seconds.
const FADE: f32 = 0.4;
/// What has no action and no `duration` to end it lasts this long. Seconds.
const GLANCE: f32 = 3.0;

/// What an aside is.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Kind {
    Gesture(Span),
    Look,
    FaceAndHands,
    Stance,
}

/// Something that goes with a cue.
#[derive(Serialize, Deserialize)]
pub(crate) struct Aside {
    cue: usize,
    pub start: Beat,
    pub end: Beat,
    kind: Kind,
}

impl Walker {
    /// Begins what goes with a cue, and gives the beat by which all of that has ended.
    pub fn begin_asides(&mut self, step: &Step, index: usize, beat: Beat, ends: Option<Beat>) -> Beat {
        let cue = &step.company.group.cues[index];
        // What is there from the first frame has no need to fade in.
        let start = if self.has_played { beat } else { beat - step.clock.beats(2.0) };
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
                self.asides.push(Aside { cue: index, start, end, kind: Kind::Gesture(Span::new(beat, 0, at, rate)) });
            }
        }
        if cue.look_at.is_some() {
            self.asides.push(Aside { cue: index, start, end: last, kind: Kind::Look });
        }
        if !cue.acting.is_empty() {
            // By itself it is held, since an expression is no glance.
            let is_held = cue.gesture.is_none() && cue.look_at.is_none();
            let end = if is_held { ends.unwrap_or(Beat::MAX) } else { last };
            let stances = self.asides.iter_mut().rev().filter(|aside| aside.kind == Kind::Stance).take(1);
            stances.filter(|_| cue.acting.all_fours.is_some()).for_each(|aside| aside.end = aside.end.min(start));
            let kinds = [Kind::FaceAndHands].into_iter().chain(cue.acting.all_fours.map(|_| Kind::Stance));
            self.asides.extend(kinds.map(|kind| Aside { cue: index, start, end, kind }));
            return end;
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
    /// The layers that play it, in a shot whose handle ends at the step.
    pub fn layers(&self, step: &Step, random: Random) -> Vec<Layer> {
        let (cue, fade) = (&step.company.group.cues[self.cue], step.clock.beats(FADE));
        let (start, end) = (self.start, self.end.min(step.beat() + fade));
        match self.kind {
            Kind::Look => {
                let look = cue.look_at.as_ref().zip(step.company.sights[self.cue]);
                look.map(|(gaze, sight)| gaze.layer(sight, step.clock, (start, end), random)).into_iter().collect()
            }
            Kind::Gesture(span) => {
                let (motion, joints) = (&step.company.troupe.cast.motion, cue.gesture.iter().flat_map(|it| &it.mask));
                let mask = joints.map(|&joint| if span.mirrored { motion.twin(joint) } else { joint }).collect();
                vec![Layer { start, end, fade, effect: Effect::Play { span, mask } }]
            }
            kind => {
                let all = cue.acting.layers(step.clock, (start, end), random);
                all.filter(|layer| (layer.effect == Effect::AllFours) == (kind == Kind::Stance)).collect()
            }
        }
    }
}
