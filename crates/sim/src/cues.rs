//! Takes each agent through its group's cues, and says what the present one wants of it.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use walla_base::{Random, Spread};
use walla_crowd::{Beat, Clock};

use crate::choose::SLOWEST_PACE;
use crate::falls::Upset;
use crate::journal::{Cause, Note};
use crate::postures::Posture;
use crate::travel::Course;
use crate::triggers::Due;
use crate::walker::{Aim, Presence, Step, Walker};
use crate::{Action, Amount, Cue, Order};

/// An easy walk and a flight, for the standard leg. Metres a second.
const EASY_PACE: (f32, f32) = (1.1, 1.45);
const FLEEING_PACE: (f32, f32) = (2.9, 4.0);
/// No formula gives more. Metres a second.
const FASTEST: f32 = 50.0;

/// How far an agent has got through its present cue.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// The present cue, if any has begun.
    pub index: Option<usize>,
    pub began: Beat,
    pub is_over: bool,
    /// When it ends at the latest.
    pub ends: Option<Beat>,
    /// What neighbours see it as.
    pub label: Option<u16>,
    /// Whether it leads anywhere.
    pub travels: bool,
    /// Whether it has been seen to be over, and whether nothing follows it but on a trigger.
    pub is_closed: bool,
    is_last: bool,
    /// How many clips it has played.
    pub plays: u32,
    pub course: Course,
}

/// What an agent remembers from cue to cue.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Script {
    /// It has heard all that happened before this beat.
    pub heard: Option<Beat>,
    /// Cues that have been set off, and are waiting out their delays.
    pub due: Vec<Due>,
    /// Cues beside the present one that are not set off again before a beat.
    pub resting: Vec<(usize, Beat)>,
    /// It does not catch what a neighbour began before this, or a cheer would never die down.
    pub immune_until: Option<Beat>,
    /// The signals that it has just given.
    pub given: Vec<usize>,
    /// How often `then` has sent it on, so that it draws anew each time round.
    laps: u64,
}

/// A range of frames is drawn from as whole frames.
pub(crate) fn whole_frames(spread: Spread, random: Random) -> f64 {
    if spread.low == spread.high { spread.low } else { spread.draw(random).round() }
}

pub(crate) fn beats_in(frames: f64) -> Beat {
    (frames * f64::from(Clock::FRAME_BEATS)) as Beat
}

impl Walker {
    /// The root of what it draws for a purpose on a cue. Friends draw alike.
    pub fn lot(&self, purpose: &str, cue: usize) -> Random {
        let random = self.fate.named(purpose).with(cue as u64);
        if self.script.laps == 0 { random } else { random.with(self.script.laps) }
    }

    pub fn amount(&self, step: &Step, amount: &Amount, random: Random) -> f32 {
        match amount {
            Amount::Drawn(spread) => spread.draw(random) as f32,
            Amount::Keyed(keyed) => keyed.at(step.frame()),
            Amount::Formula(formula, unit) => (formula.number(&|name| self.value(step, name, formula)) * unit).max(0.0),
        }
    }

    /// Its speed on a cue.
    pub fn pace(&self, step: &Step, cue: &Cue) -> f32 {
        let random = self.fate.named("speed");
        let (low, high) = if matches!(cue.action, Action::Flee { .. }) { FLEEING_PACE } else { EASY_PACE };
        match &cue.speed {
            None => random.between(low, high) * self.size.sqrt(),
            Some(speed @ Amount::Drawn(_)) => self.amount(step, speed, random).max(SLOWEST_PACE * self.size),
            Some(speed) => self.amount(step, speed, random).min(FASTEST),
        }
    }

    /// Whether it has yet to get where its cue leads.
    pub fn is_under_way(&self) -> bool {
        matches!(self.presence, Presence::Due(_))
            || self.presence == Presence::Here && self.cue.travels && !self.cue.is_over
    }

    /// Moves on to whichever cue is due, and sets the aim.
    pub fn follow_cues(&mut self, step: &Step) {
        let cues = &step.company.group.cues;
        // Before the first step, only what is already due counts: the opening pose has to be the right one.
        let horizon = step.beat() + if self.has_played { step.clock.key_beats } else { 1 };
        if self.script.heard.is_none() {
            self.cue = Progress { began: step.beat(), is_over: true, is_closed: true, ..Progress::default() };
        }
        let mut heard = self.script.heard.replace(horizon).unwrap_or(Beat::MIN);
        for round in 0..=cues.len() {
            self.cue.is_over |= self.cue.ends.is_some_and(|end| end <= step.beat());
            let has_ended = self.cue.is_over && !self.cue.is_closed;
            if has_ended {
                self.close(step);
            }
            // An agent that is new has no cue for a trigger to cut into until its first has begun.
            if step.company.has_triggers && (round == 0 || has_ended || heard == Beat::MIN) {
                self.listen(step, heard..horizon, has_ended);
                heard = horizon;
            }
            if let Some(due) = self.take_due(step, horizon) {
                self.begin(step, due.cue, due.beat, due.cause);
            } else if let Some((next, cause)) = self.successor(step) {
                self.begin(step, next, step.beat(), cause);
            } else {
                break;
            }
        }
        if self.presence == Presence::Here && self.escape.is_none() {
            self.aim = match self.cue.index.filter(|_| !self.cue.is_over) {
                Some(index) => self.pursue(step, index),
                None => self.rest(step),
            };
        }
    }

    /// Whether a cue is for this agent.
    pub fn takes(&self, step: &Step, cue: &Cue) -> bool {
        cue.only.as_ref().is_none_or(|only| only.holds(&|name| self.value(step, name, only)))
    }

    fn successor(&mut self, step: &Step) -> Option<(usize, Cause)> {
        if !self.cue.is_over || self.cue.is_last {
            return None;
        }
        let cues = &step.company.group.cues;
        let jump = self.cue.index.and_then(|index| cues[index].then.draw(self.lot("then", index)).copied());
        self.script.laps += u64::from(jump.is_some());
        let first = jump.or(self.cue.index.map(|index| index + 1)).unwrap_or(0);
        let is_next = |&at: &usize| (Some(at) == jump || !cues[at].is_out_of_line()) && self.takes(step, &cues[at]);
        let next = (first..cues.len()).find(is_next).filter(|&at| Some(at) == jump || cues[at].when.is_none());
        self.cue.is_last = next.is_none();
        next.map(|next| (next, if jump.is_some() { Cause::Jump } else { Cause::Next }))
    }

    /// Ends whatever goes with the present cue.
    fn close(&mut self, step: &Step) {
        let Some(index) = self.cue.index.filter(|_| !self.cue.is_closed) else { return };
        let cue = &step.company.group.cues[index];
        (self.cue.is_closed, self.cue.label) = (true, None);
        if cue.when.as_ref().is_some_and(|when| when.neighbour.is_some()) {
            self.script.immune_until = Some(step.beat());
        }
        if cue.action != Action::None {
            self.end_asides(step, index);
            self.upsets.extend(cue.ragdoll.as_ref().map(|_| Upset::Calm));
        }
    }

    fn begin(&mut self, step: &Step, index: usize, beat: Beat, cause: Cause) {
        let cue = &step.company.group.cues[index];
        let frames = cue.duration.map(|all| whole_frames(all, self.lot("duration", index)));
        let ends = frames.map(|frames| beat.saturating_add(beats_in(frames)));
        self.note(beat.max(step.beat()), Note::Began(index as u16, cause));
        self.script.given.extend(cue.signal);
        if !cue.is_aside() {
            self.close(step);
            let (travels, is_over) = (cue.action.travels(), cue.action == Action::None);
            self.cue = Progress {
                index: Some(index),
                began: beat,
                ends,
                label: cue.label,
                travels,
                is_over,
                ..Progress::default()
            };
            self.next_choice = step.beat();
        }
        self.upsets.extend(cue.ragdoll.as_ref().map(|_| Upset::Cue(index, ends)));
        self.upsets.extend(cue.throws.then_some(Upset::Throw));
        let until = self.begin_asides(step, index, beat, ends);
        if cue.is_aside() {
            self.script.resting.push((index, until.max(step.beat() + step.clock.key_beats)));
        }
        if cue.action == Action::Remove && self.pin.is_none() {
            (self.presence, self.death) = (Presence::Gone, Some(beat.max(step.beat())));
        }
    }

    /// With no cue to follow, it stays as the last left it.
    fn rest(&mut self, step: &Step) -> Aim {
        let last = self.cue.index.map(|index| &step.company.group.cues[index]);
        let facing = last.filter(|cue| cue.action != Action::Idle || self.cue.is_last).and_then(|cue| cue.facing);
        match self.posture {
            Posture::Standing => {
                self.finish_move(step).unwrap_or(Aim::Stand(facing.and_then(|point| self.heading_to(point))))
            }
            Posture::Seated => self.stay_seated(step),
            Posture::Prone if self.is_winded => self.take_posture(step, Posture::Standing).unwrap_or(Aim::Act),
            Posture::Prone => Aim::Act,
        }
    }

    fn pursue(&mut self, step: &Step, index: usize) -> Aim {
        let (cue, route) = (&step.company.group.cues[index], step.company.routes[index].as_ref());
        match (&cue.action, route) {
            (Action::Play(pool), _) => return self.act(step, pool, index),
            (Action::Sit(_), _) => return self.sit(step, cue, route),
            _ => {}
        }
        if let Some(aim) = self.take_posture(step, Posture::Standing) {
            return aim;
        }
        let Some(route) = route else { return Aim::Stand(cue.facing.and_then(|point| self.heading_to(point))) };
        self.leave_perch(step);
        let aim = match cue.order {
            Order::Formation(_) => self.march(step, cue, route),
            Order::Loose | Order::Flock => self.travel(step, index, route),
        };
        let in_company = |wanted: Vec2| match cue.order {
            _ if wanted == Vec2::ZERO => wanted,
            Order::Flock => self.with_herd(step, wanted),
            Order::Loose if self.party.size > 1 => self.beside_friends(step, wanted),
            Order::Loose | Order::Formation(_) => wanted,
        };
        match aim {
            Aim::Go(wanted) => Aim::Go(in_company(wanted)),
            Aim::Reach(wanted, distance) if distance > 2.0 * self.build.length() + 1.5 => {
                Aim::Reach(in_company(wanted), distance)
            }
            aim => aim,
        }
    }
}
