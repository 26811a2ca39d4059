//! What a cue or an edit asks of faces, hands and stance, and the layers that this comes to for each agent.

use serde::{Deserialize, Serialize};
use walla_base::{Diagnostic, Keyed, Place, Random, Spread};
use walla_rig::{Channel, Controls, HandShape};

use crate::{Beat, Cast, Clock, Cycling, Effect, Layer};

/// A control's value is stored in this many steps from 0 to 1.
const STEPS: f32 = 200.0;
/// How late each agent is in taking an expression or dropping it, and how long it takes over that. Seconds.
const LATE: Spread = Spread { low: 0.0, high: 0.35 };
const EASING: Spread = Spread { low: 0.25, high: 0.55 };
/// How long hands take to change their shape, and a body its stance. Seconds.
const HANDS: Spread = Spread { low: 0.2, high: 0.35 };
const STANCE: Spread = Spread { low: 0.9, high: 1.25 };
/// A cycle has faded in by the time that it is asked for. Seconds.
const CYCLE_FADE: f32 = 0.25;
/// How strongly an agent wears a named expression, how far each part strays from that, and how far a side does.
const STRENGTH: (f32, f32) = (0.7, 1.1);
const STRAY: f32 = 0.2;
const LOPSIDED: f32 = 0.12;

/// How much of something a shot asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Level {
    /// Each agent draws its own.
    Drawn(Spread),
    /// By frame.
    Keyed(Keyed<f32>),
}

/// An expression: how much of each control is in it.
pub type Mix = Vec<(Vec<Channel>, Spread)>;

/// The same as one agent wears it, in steps.
type Worn = Vec<(Channel, u8)>;

/// A face as a shot directs it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FacePlan {
    /// Named expressions: how much of each, and how much of which controls is in it.
    pub expressions: Vec<(Level, Mix)>,
    /// Controls, which are set exactly.
    pub controls: Vec<(Vec<Channel>, Level)>,
}

/// What is asked of agents beside what they do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Acting {
    /// Of their faces: any one of these.
    pub faces: Vec<FacePlan>,
    /// Of their hands: left, then right.
    pub hands: [Option<HandShape>; 2],
    /// Whether they are on all fours, if that is said.
    pub all_fours: Option<bool>,
    /// How it plays cycles.
    pub cycles: Vec<Cycling<Spread>>,
    /// Where it was written.
    pub place: Place,
}

/// One agent's face for a while.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mien {
    /// The named expressions, which take the place of any before them. Each is a mix, times its keys if it has any.
    expressions: Vec<(Worn, Option<Keyed<f32>>)>,
    /// Each takes the place of only that control.
    controls: Vec<(Channel, Keyed<f32>)>,
}

impl Mien {
    /// A face whose controls follow keys, by frame.
    pub fn keyed(controls: Vec<(Channel, Keyed<f32>)>) -> Self {
        Self { expressions: Vec::new(), controls }
    }

    pub(crate) fn is_sound(&self) -> bool {
        let mixed = self.expressions.iter().flat_map(|each| &each.0).map(|each| each.0);
        let mut keyed =
            self.expressions.iter().flat_map(|each| &each.1).chain(self.controls.iter().map(|each| &each.1));
        mixed.chain(self.controls.iter().map(|each| each.0)).all(Channel::is_sound)
            && keyed.all(|keyed| !keyed.keys().is_empty())
    }

    /// Takes `controls` part of the way to it. `life` scales the expressions, so that none is held quite still.
    pub(crate) fn blend(&self, frame: f64, weight: f32, life: impl Fn() -> f32, controls: &mut Controls) {
        if !self.expressions.is_empty() {
            controls.0[..Channel::UNITS].iter_mut().for_each(|value| *value *= 1.0 - weight);
            [Channel::TALK, Channel::CHEER].into_iter().for_each(|motion| controls[motion] *= 1.0 - weight);
        }
        for (mix, keys) in &self.expressions {
            let (amount, life) = (weight * keys.as_ref().map_or(1.0, |keys| keys.at(frame)) / STEPS, life());
            for &(channel, steps) in mix {
                let is_steady = channel.index() >= Channel::UNITS || channel.left() == Channel::BLINK;
                controls[channel] += f32::from(steps) * amount * if is_steady { 1.0 } else { life };
            }
        }
        for (channel, keys) in &self.controls {
            controls[*channel] += (keys.at(frame) - controls[*channel]) * weight;
        }
    }
}

impl FacePlan {
    fn drawn(&self, random: Random) -> Mien {
        let expression = |((level, parts), at): (&(Level, Mix), u64)| {
            let random = random.named("expression").with(at);
            let (amount, keys) = match level {
                Level::Drawn(spread) => (spread.draw(random.with(0)) as f32, None),
                Level::Keyed(keys) => (1.0, Some(keys.clone())),
            };
            let (strength, lean) =
                (random.with(1).between(STRENGTH.0, STRENGTH.1), random.with(2).between(-LOPSIDED, LOPSIDED));
            let mix = parts.iter().flat_map(|(channels, spread)| {
                channels.iter().map(move |&channel| {
                    let own = random.named("part").with(channels[0].index() as u64);
                    let side = channel.side().map_or(0.0, |side| [lean, -lean][side]);
                    let varied = strength * (1.0 + own.with(0).between(-STRAY, STRAY)) * (1.0 + side);
                    // Closed eyes are closed on everyone, and both look the same way.
                    let is_exact =
                        [Channel::BLINK, Channel::LOOK_UP, Channel::LOOK_DOWN, Channel::LOOK_IN, Channel::LOOK_OUT]
                            .contains(&channel.left())
                            || [Channel::HOLD_GAZE, Channel::HOLD_LIDS].contains(&channel);
                    let value = amount * spread.draw(own.with(1)) as f32 * if is_exact { 1.0 } else { varied };
                    (channel, (value.min(1.0) * STEPS + 0.5) as u8)
                })
            });
            (mix.collect(), keys)
        };
        let controls = self.controls.iter().flat_map(|(channels, level)| {
            let keys = match level {
                Level::Drawn(spread) => Keyed::constant(spread.draw(random.with(channels[0].index() as u64)) as f32),
                Level::Keyed(keys) => keys.clone(),
            };
            channels.iter().map(move |&channel| (channel, keys.clone()))
        });
        Mien { expressions: self.expressions.iter().zip(0..).map(expression).collect(), controls: controls.collect() }
    }

    /// Keys are timed to the frame, so they are never late.
    fn has_keys(&self) -> bool {
        let mut levels = self.expressions.iter().map(|each| &each.0).chain(self.controls.iter().map(|each| &each.1));
        levels.any(|level| matches!(level, Level::Keyed(_)))
    }
}

impl Acting {
    /// Whether it asks nothing.
    pub fn is_empty(&self) -> bool {
        self.faces.is_empty() && self.hands == [None; 2] && self.all_fours.is_none() && self.cycles.is_empty()
    }

    /// The layers of an agent who is asked for it from one beat until another. `random` is the agent's.
    pub fn layers(&self, clock: &Clock, (from, until): (Beat, Beat), random: Random) -> impl Iterator<Item = Layer> {
        // An agent's timing is its own from cue to cue, so that one layer comes in just as the last goes out.
        let beats = |spread: Spread, purpose: &str| clock.beats(spread.draw(random.named(purpose)) as f32);
        let layer = |late: Beat, fade: Beat, effect: Effect| {
            let (start, end) = (from.saturating_add(late), until.max(from).saturating_add(late).saturating_add(fade));
            Layer { start, end, fade, effect }
        };
        let own = random.named("face").with(from as u64);
        let face = self.faces.get(own.index(self.faces.len())).map(|look| {
            let effect = Effect::Face(Box::new(look.drawn(own)));
            if look.has_keys() {
                let fade = clock.beats(EASING.low as f32);
                Layer { start: from.saturating_sub(fade), ..layer(0, fade, effect) }
            } else {
                layer(beats(LATE, "late"), beats(EASING, "easing"), effect)
            }
        });
        let hands = (self.hands != [None; 2]).then(|| layer(0, beats(HANDS, "hands"), Effect::Hands(self.hands)));
        let stance = (self.all_fours == Some(true))
            .then(|| layer(beats(LATE, "late"), beats(STANCE, "stance"), Effect::AllFours));
        let fade = clock.beats(CYCLE_FADE);
        let cycle = |asked: &Cycling<_>| Layer {
            start: from.saturating_sub(fade),
            ..layer(0, fade, Effect::Cycle(asked.drawn(random).into()))
        };
        [face, hands, stance].into_iter().flatten().chain(self.cycles.iter().map(cycle).collect::<Vec<_>>())
    }

    /// A warning for each thing that it asks and that some bodies of a cast cannot do.
    pub fn doubts(&self, cast: &Cast) -> Vec<Diagnostic> {
        let mut all = Vec::new();
        let mut doubt = |lacks: &dyn Fn(&crate::Member) -> bool, what: &str, hint: &str| {
            all.extend(cast.lack(lacks, what).map(|warning| warning.at(self.place.clone()).hint(hint)));
        };
        let hint = "a face needs morphs named as ARKit's, joints such as a jaw, or a table [cast.NAME.face]";
        doubt(&|member| !self.faces.is_empty() && member.rigging.face.is_blank(), "no face to move", hint);
        let named = self.faces.iter().flat_map(|each| &each.controls).map(|each| each.0[0]);
        for unit in named.filter(|channel| channel.index() < Channel::UNITS) {
            let lacks = |member: &crate::Member| !member.rigging.face.is_blank() && !member.rigging.face.has(unit);
            doubt(
                &lacks,
                &format!("nothing that {} moves", unit.name()),
                "name its morph or its joint in [cast.NAME.face]",
            );
        }
        for asked in &self.cycles {
            let at = cast.cycles.iter().position(|cycle| cycle.name == asked.name);
            let lacks = |member: &crate::Member| at.is_none_or(|at| member.cycles[at].is_empty());
            doubt(
                &lacks,
                &format!("no cycle {:?}", asked.name),
                "a cycle is for the bodies of its cast that have its meshes",
            );
        }
        let has_no_fingers = |member: &crate::Member| member.rigging.hands.iter().all(walla_rig::Hand::is_rigid);
        let hint = "`walla inspect` lists the parts that were found in a body";
        doubt(&|member| self.hands != [None; 2] && has_no_fingers(member), "no fingers to shape", hint);
        doubt(
            &|member| self.all_fours == Some(true) && walla_anim::Crawl::new(&member.fit).is_none(),
            "no arms to go down on",
            hint,
        );
        all
    }
}
