//! Why each agent did what it did.

use serde::{Deserialize, Serialize};
use walla_crowd::{AgentId, Beat, Roster};

use crate::{Action, Cue, Direction, Event};

/// Why a cue began.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Cause {
    Next,
    Jump,
    /// Its trigger held at this beat, perhaps because of this agent.
    Trigger(Beat, Option<u32>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Note {
    Appeared,
    Released,
    Began(u16, Cause),
    Arrived,
    GaveUp,
    NoWay,
    Served,
    IsSafe,
    HeldUp(Option<u32>),
    GaveWay,
    /// From a prop, by its index.
    Dived(u16),
    Bolted(u16),
    Yielded(u16),
    Waited(u16),
    WasHit(u16),
    WasStruck(u16),
    Fell,
    GotUp,
    /// The beat at which the prop comes, and how many beats its margin is.
    Cleared(Beat, Beat),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry(pub Beat, pub Note);

/// What a simulation noted of each agent. It is no part of the cache.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Journal {
    roster: Roster,
    /// For each group's cues: what it is, and what sets it off.
    cues: Vec<Vec<[String; 2]>>,
    props: Vec<String>,
    entries: Vec<Vec<Entry>>,
}

impl Journal {
    pub(crate) fn new(direction: &Direction, roster: &Roster, props: Vec<String>, entries: Vec<Vec<Entry>>) -> Self {
        Self { roster: roster.clone(), cues: vec![Vec::new(); direction.groups.len()], props, entries }
            .worded_as(direction)
    }

    /// With the files and the lines that its cues have now. Moving those simulates nothing again.
    #[must_use]
    pub fn worded_as(mut self, direction: &Direction) -> Self {
        for (own, group) in self.cues.iter_mut().zip(&direction.groups) {
            *own = group.cues.iter().map(|cue| described(cue, direction)).collect();
        }
        self
    }

    /// What happened to the agent with an ID, as frames and sentences. None if the simulation had no such agent.
    pub fn tell(&self, name: &str) -> Option<Vec<(f64, String)>> {
        let agent = self.roster.find(name)?;
        let group = self.roster.groups.iter().position(|group| group.agents.contains(&agent.0))?;
        let line = |&Entry(beat, note): &Entry| (self.frame(beat), self.sentence(note, &self.cues[group]));
        Some(self.entries.get(agent.index())?.iter().map(line).collect())
    }

    /// Each time that an agent was held up or found no way, with the frame.
    pub fn setbacks(&self) -> Vec<(AgentId, i32)> {
        let all =
            (0..).zip(&self.entries).flat_map(|(agent, own)| own.iter().map(move |entry| (AgentId(agent), entry)));
        let setbacks = all.filter(|(_, entry)| matches!(entry.1, Note::HeldUp(_) | Note::NoWay));
        setbacks.map(|(agent, entry)| (agent, self.frame(entry.0) as i32)).collect()
    }

    fn frame(&self, beat: Beat) -> f64 {
        self.roster.clock.frame_of_beat(beat)
    }

    fn sentence(&self, note: Note, cues: &[[String; 2]]) -> String {
        let (who, prop) = (|agent: u32| self.roster.name(AgentId(agent)), |index: u16| &self.props[usize::from(index)]);
        match note {
            Note::Appeared => "appears".to_owned(),
            Note::Released => "leaves its approved performance".to_owned(),
            Note::Began(cue, cause) => {
                let [what, trigger] = &cues[usize::from(cue)];
                match cause {
                    Cause::Next => format!("begins {what}, which is next in its list"),
                    Cause::Jump => format!("begins {what}, where `then` sent it"),
                    Cause::Trigger(beat, other) => {
                        let other = other.map_or(String::new(), |other| format!(" ({})", who(other)));
                        format!("begins {what}, since at frame {:.0} {trigger}{other}", self.frame(beat))
                    }
                }
            }
            Note::Arrived => "arrives".to_owned(),
            Note::GaveUp => "stops short of its spot, since it gets no nearer".to_owned(),
            Note::NoWay => "stands, since no way leads from here to its goal".to_owned(),
            Note::Served => "has been served".to_owned(),
            Note::IsSafe => "has fled far enough".to_owned(),
            Note::HeldUp(Some(other)) => format!("is held up behind {}", who(other)),
            Note::HeldUp(None) => "is held up, with nobody straight ahead".to_owned(),
            Note::GaveWay => "backs off for those who come the other way".to_owned(),
            Note::Dived(from) => format!("dives out of the way of {:?}", prop(from)),
            Note::Bolted(from) => format!("runs out of the way of {:?}", prop(from)),
            Note::Yielded(to) => format!("gives ground to {:?}", prop(to)),
            Note::Waited(on) => format!("waits for {:?} to pass", prop(on)),
            Note::WasHit(by) => format!("is hit by {:?}, with no way out", prop(by)),
            Note::WasStruck(by) => format!("is in the way of {:?}, and becomes a ragdoll", prop(by)),
            Note::Fell => "falls".to_owned(),
            Note::GotUp => "gets up".to_owned(),
            Note::Cleared(comes, margin) => {
                let margin = f64::from(margin) / f64::from(walla_crowd::Clock::FRAME_BEATS);
                format!("is clear of it: it comes at frame {:.0}, and the margin is {margin:.0}", self.frame(comes))
            }
        }
    }
}

fn described(cue: &Cue, direction: &Direction) -> [String; 2] {
    let verb = match &cue.action {
        Action::None => "the cue",
        Action::GoTo { .. } => "`go_to`",
        Action::GoAlong(_) => "`go_along`",
        Action::Follow { .. } | Action::Trail { .. } => "`follow`",
        Action::Wander { .. } => "`wander`",
        Action::Queue { .. } => "`queue`",
        Action::Flee { .. } => "`flee`",
        Action::Idle => "`idle`",
        Action::Sit(_) => "`sit`",
        Action::Play(_) => "`play`",
        Action::Remove => "`remove`",
    };
    let label = |label: u16| &direction.labels[usize::from(label)];
    let named = cue.label.map_or(String::new(), |own| format!(" {:?}", label(own)));
    let line = cue.place.excerpt.as_ref().map_or(String::new(), |excerpt| format!(":{}", excerpt.line));
    let parts = cue.when.iter().flat_map(|when| {
        let event = when.event.as_ref().map(|event| match event {
            Event::Frame(_) => "its frame came".to_owned(),
            Event::Signal(signal) => format!("the signal {:?} was given", direction.signals[*signal].name),
            Event::Arrival => "its cue ended".to_owned(),
            Event::GroupArrival(group) => format!("all of {:?} had arrived", direction.groups[*group].name),
        });
        [
            event,
            when.region.as_ref().map(|region| format!("it was in {:?}", region.name)),
            when.near.as_ref().map(|_| "it was near enough".to_owned()),
            when.condition.as_ref().map(|condition| format!("`{}` held", condition.text())),
            when.chance.map(|_| "its chance came up".to_owned()),
            when.neighbour.map(|state| format!("a neighbour was on {:?}", label(state))),
        ]
    });
    [format!("{verb}{named} at {}{line}", cue.place.file), parts.flatten().collect::<Vec<_>>().join(" and ")]
}
