//! Finds the cues that are set off.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use walla_base::{Expression, Value};
use walla_crowd::{Beat, Clock};

use crate::attributes::Subject;
use crate::cues::{beats_in, whole_frames};
use crate::journal::Cause;
use crate::neighbours::label_bit;
use crate::walker::{Step, Walker};
use crate::{Event, Trigger};

/// A cue that has been set off.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Due {
    pub cue: usize,
    /// When it begins.
    pub beat: Beat,
    pub cause: Cause,
}

impl Walker {
    /// What a name in one of its cues' expressions stands for.
    pub fn value<'a>(&self, step: &Step<'a>, name: &str, expression: &Expression) -> Value<'a> {
        let space = step.direction.space;
        Value::Number(match name {
            "frame" => step.frame() as f32,
            "elapsed" => (f64::from(step.beat()) - f64::from(self.cue.began)) as f32 / Clock::FRAME_BEATS as f32,
            "speed" => self.velocity.length() / space.metres_per_unit as f32,
            _ => {
                let subject =
                    Subject { index: self.index_in_group, position: self.whereabouts(step), random: self.fate };
                return subject.value(name, expression, &step.company.roll, space);
            }
        })
    }

    /// Whether a cue can cut into the present one.
    fn is_standing_by(&self, index: usize, trigger: &Trigger) -> bool {
        match &trigger.from {
            Some(from) => {
                from.contains(&self.cue.index.unwrap_or(0)) && (self.cue.index != Some(index) || self.cue.is_over)
            }
            None => self.cue.index.is_none_or(|present| present < index),
        }
    }

    /// Notes each cue that is set off during some beats.
    pub fn listen(&mut self, step: &Step, beats: Range<Beat>, has_ended: bool) {
        for (index, cue) in step.company.group.cues.iter().enumerate() {
            let Some(trigger) = cue.when.as_ref().filter(|when| self.is_standing_by(index, when)) else { continue };
            let happened = match trigger.event {
                None => Some(step.beat()),
                Some(Event::Arrival) => has_ended.then_some(step.beat()),
                Some(Event::Frame(frames)) => {
                    let frame = whole_frames(frames, self.fate.named("when").with(index as u64));
                    Some(step.clock.beat_of_frame(frame).round() as Beat).filter(|beat| beats.contains(beat))
                }
                Some(Event::Signal(signal)) => step.world.signals[signal].filter(|beat| beats.contains(beat)),
                Some(Event::GroupArrival(group)) => step.world.arrivals[&group].1.filter(|beat| beats.contains(beat)),
            };
            let Some(beat) = happened.filter(|_| self.script.due.iter().all(|due| due.cue != index)) else { continue };
            let Some(other) = self.is_met(step, trigger).filter(|_| self.takes(step, cue)) else { continue };
            if let Some(resting) =
                self.script.resting.iter_mut().find(|resting| resting.0 == index && resting.1 > step.beat())
            {
                // What stays true sets a cue off once, and not again and again.
                if trigger.chance.is_none() && trigger.event.is_none() {
                    resting.1 = resting.1.max(step.beat() + 2 * step.clock.key_beats);
                }
                continue;
            }
            self.script.resting.retain(|resting| resting.0 != index);
            let odds = |chance: f32| {
                if trigger.event.is_some() { chance } else { 1.0 - libm::powf(1.0 - chance, step.seconds) }
            };
            if trigger.chance.is_none_or(|chance| self.lot("chance", index).with(beat as u64).unit() < odds(chance)) {
                let delay =
                    trigger.delay.as_ref().map_or(0.0, |delay| self.amount(step, delay, self.lot("delay", index)));
                let cause = Cause::Trigger(beat, other);
                self.script.due.push(Due { cue: index, beat: beat.saturating_add(beats_in(delay.into())), cause });
            }
        }
    }

    /// If all of a trigger's conditions hold, the neighbour who had a part in that.
    fn is_met(&self, step: &Step, trigger: &Trigger) -> Option<Option<u32>> {
        let holds = trigger.region.as_ref().is_none_or(|region| region.contains(self.whereabouts(step)))
            && trigger.condition.as_ref().is_none_or(|all| all.holds(&|name| self.value(step, name, all)))
            && trigger.near.as_ref().is_none_or(|target| self.find(step, target, trigger.within).is_some());
        let Some(label) = trigger.neighbour.filter(|_| holds) else { return holds.then_some(None) };
        let mut found = None;
        step.world.everyone.each_within(self.in_grid(), trigger.within, label_bit(label), |other| {
            let is_new = self.script.immune_until.is_none_or(|until| other.sign.since > until);
            found = (other.sign.label == Some(label) && is_new && other.sign.agent != self.agent)
                .then_some(other.sign.agent);
            found.is_some()
        });
        found.map(Some)
    }

    /// The first cue whose delay ends before a beat, and that can still cut in.
    pub fn take_due(&mut self, step: &Step, horizon: Beat) -> Option<Due> {
        loop {
            let (at, _) =
                self.script.due.iter().enumerate().filter(|due| due.1.beat < horizon).min_by_key(|due| due.1.beat)?;
            let due = self.script.due.remove(at);
            if step.company.group.cues[due.cue].when.as_ref().is_some_and(|when| self.is_standing_by(due.cue, when)) {
                return Some(due);
            }
        }
    }
}
