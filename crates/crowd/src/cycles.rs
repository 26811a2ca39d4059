//! Cycles of any deformer, such as cloth. Each sample is a morph, so skinning, edits and exports all go on top of it.

use serde::{Deserialize, Serialize};
use walla_anim::ClipId;
use walla_base::{Random, Spread};
use walla_rig::sample_name;

use crate::{AgentId, Cast, Crowd, Effect, Recipe};

/// What moves a cycle on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Timing {
    /// The clip that it was made on, whose start and end fall on these samples.
    Clip(ClipId, [f32; 2]),
    /// Time itself.
    Free {
        /// Samples a second.
        rate: f32,
        /// What each agent multiplies that by.
        pace: Spread,
        /// Whether the first sample follows the last. If not, it plays once from the shot's first frame.
        is_looped: bool,
    },
}

/// A deformer's result, sample by sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    /// What cues and edits call it.
    pub name: String,
    /// At least one.
    pub samples: usize,
    /// What moves it on.
    pub timing: Timing,
    /// How much of it each agent has.
    pub amount: Spread,
}

/// What a cue or an edit asks of a cycle: a [`Spread`] for all, or a number for one agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cycling<T> {
    /// The cycle's name.
    pub name: String,
    /// How much of it.
    pub amount: T,
    /// If it is to play anew from its first sample, how fast.
    pub rate: Option<T>,
}

impl Cycling<Spread> {
    pub(crate) fn drawn(&self, agent: Random) -> Cycling<f32> {
        let draw = |spread: Spread, purpose: &str| spread.draw(agent.named(&self.name).named(purpose)) as f32;
        Cycling {
            name: self.name.clone(),
            amount: draw(self.amount, "amount"),
            rate: self.rate.map(|it| draw(it, "rate")),
        }
    }
}

impl Cycle {
    /// Shares `weight` between the two samples either side of one that need not be whole.
    fn add(&self, sample: f64, weight: f32, morphs: &mut [(usize, f32)]) {
        let count = self.samples as f64;
        let is_looped = matches!(self.timing, Timing::Free { is_looped: true, .. });
        let sample = if is_looped { sample.rem_euclid(count) } else { sample.clamp(0.0, count - 1.0) };
        let (before, share) = (sample as usize, sample.fract() as f32);
        morphs[before % self.samples].1 += weight * (1.0 - share);
        morphs[(before + 1) % self.samples].1 += weight * share;
    }
}

impl Cast {
    /// Takes in a cycle, whose samples some of its bodies have as morphs with [`sample_name`]s.
    pub fn add_cycle(&mut self, cycle: Cycle) {
        for member in &mut self.members {
            let (names, has_clip) = (member.body.morph_names(), matches!(cycle.timing, Timing::Clip(..)));
            let morph = |sample| names.iter().position(|name| *name == sample_name(&cycle.name, has_clip, sample));
            member.cycles.push((0..cycle.samples).map(morph).collect::<Option<_>>().unwrap_or_default());
        }
        self.cycles.push(cycle);
    }
}

impl Crowd {
    /// Adds the weight of every sample of an agent's cycles.
    pub(crate) fn play_cycles(&self, agent: AgentId, recipe: &Recipe, beat: f64, morphs: &mut Vec<(usize, f32)>) {
        let (cast, roster) = (self.cast(agent), self.roster());
        for (cycle, own) in cast.cycles.iter().zip(&self.member(agent).cycles).filter(|own| !own.1.is_empty()) {
            let (first, clock) = (morphs.len(), &roster.clock);
            let random = roster.random_of(agent).named(&cycle.name);
            morphs.extend(own.iter().map(|&morph| (morph, 0.0)));
            let mut usual = |weight: f32, anew: Option<f64>| match cycle.timing {
                Timing::Free { rate, pace, is_looped } => {
                    let start =
                        if is_looped { f64::from(random.named("phase").unit()) * cycle.samples as f64 } else { 0.0 };
                    let own = start + beat * clock.beat_seconds() * pace.draw(random.named("rate")) * f64::from(rate);
                    cycle.add(anew.map_or(own, |seconds| seconds * f64::from(rate)), weight, &mut morphs[first..]);
                }
                Timing::Clip(clip, [from, to]) => {
                    for (span, share) in recipe.shares(beat, weight) {
                        if span.clip == clip && !span.mirrored {
                            let along = span.playhead(&cast.motion, clock, beat).seconds / cast.motion[clip].duration();
                            cycle.add((from + (to - from) * along).into(), share, &mut morphs[first..]);
                        }
                    }
                }
            };
            let mut left = 1.0;
            for layer in recipe.layers_during(beat, beat).rev() {
                if let Effect::Cycle(asked) = &layer.effect
                    && asked.name == cycle.name
                {
                    let seconds =
                        (beat - f64::from(layer.start.saturating_add(layer.fade).max(0))) * clock.beat_seconds();
                    usual(left * layer.weight(beat) * asked.amount, asked.rate.map(|rate| seconds * f64::from(rate)));
                    left *= 1.0 - layer.weight(beat);
                }
            }
            usual(left * cycle.amount.draw(random.named("amount")) as f32, None);
        }
    }
}
