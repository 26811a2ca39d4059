//! Who is in a crowd, and what else the cache holds once.

use std::ops::Range;

use glam::{DAffine3, Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::Curve;
use walla_base::{FrameRange, Random, Space, Value};
use walla_rig::casting::Test;

use crate::{Beat, Clock};

/// An agent's index in its crowd. Users know it as `GROUP_INDEX`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AgentId(pub u32);

impl AgentId {
    /// For indexing.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What is drawn for an agent before it is simulated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    /// Its cast's index in the crowd. Those who are frozen keep the cast that they were approved with.
    pub cast: u16,
    /// Its body's index in its cast.
    pub member: u16,
    /// Another body of that cast, and how far it is blended toward that.
    pub blend: Option<(u16, f32)>,
    /// Where its slots and dials begin among the roster's looks, unless it is its body as that was modelled.
    pub look: Option<u32>,
    /// Its size over that body's.
    pub scale: f32,
    /// The beat at which it appears, if it is not there from the start.
    pub birth: Option<Beat>,
    /// The beat from which it is gone, if it does not stay to the end.
    pub death: Option<Beat>,
}

impl Agent {
    /// Whether it has been born by a beat, and has not died.
    pub fn is_there(&self, beat: f64) -> bool {
        self.birth.is_none_or(|birth| f64::from(birth) <= beat)
            && self.death.is_none_or(|death| beat < f64::from(death))
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self { cast: 0, member: 0, blend: None, look: None, scale: 1.0, birth: None, death: None }
    }
}

/// A named number or text for each agent of a group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// Its name, also as a primvar.
    pub name: String,
    /// In the order of the group's agents. NaN where an agent has none.
    pub values: Vec<f32>,
    /// If it is a text, what its values are indices into.
    pub texts: Vec<String>,
}

impl Attribute {
    /// One agent's value, by its index in its group.
    pub fn value(&self, index: usize) -> Value<'_> {
        match self.values.get(index) {
            Some(&number) if self.texts.is_empty() => Value::Number(number),
            Some(&at) if at >= 0.0 => self.texts.get(at as usize).map_or(Value::MISSING, |text| Value::Text(text)),
            _ => Value::MISSING,
        }
    }
}

/// The colours that agents draw for one material.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Palette {
    /// The material's name, in any body of the cast.
    pub material: String,
    /// Linear; at least one.
    pub colors: Vec<Vec3>,
    /// Whether anything along the way through the colours is drawn, rather than one of them.
    pub continuous: bool,
    /// For each agent of the group, whether it draws from this, unless all do. The last palette that it has wins.
    pub only: Option<Vec<bool>>,
    /// What an agent's look has to pass as well.
    pub tests: Vec<Test>,
}

impl Palette {
    /// Whether `only` leaves it to the agent with an index in its group.
    pub fn is_for(&self, index: usize) -> bool {
        self.only.as_ref().is_none_or(|only| only.get(index) == Some(&true))
    }

    /// One agent's colour.
    pub fn draw(&self, agent: Random) -> Vec3 {
        let (random, last) = (agent.named("color").named(&self.material), self.colors.len() - 1);
        if !self.continuous {
            return self.colors[random.index(last + 1)];
        }
        let along = random.unit() * last as f32;
        let (a, b) = (self.colors[along as usize], self.colors[(along as usize + 1).min(last)]);
        // Mixing square roots spaces the shades about evenly to the eye.
        let mixed = a.map(f32::sqrt).lerp(b.map(f32::sqrt), along.fract());
        mixed * mixed
    }
}

/// Agents that were placed and cued together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// The first part of its agents' IDs.
    pub name: String,
    /// Its agents' indices in the crowd.
    pub agents: Range<u32>,
    /// Its agents' named numbers and texts.
    pub attributes: Vec<Attribute>,
    /// Its agents' colours. The simulation never sees them.
    pub palettes: Vec<Palette>,
    /// For each entry of its casting, whether that is for each of its agents.
    pub cases: Vec<Vec<bool>>,
}

impl Group {
    /// What a name in an expression stands for, for the agent with an index in this group: an attribute, or `index`.
    pub fn value(&self, name: &str, index: usize) -> Value<'_> {
        match self.attributes.iter().find(|attribute| attribute.name == name) {
            Some(attribute) => attribute.value(index),
            None if name == "index" => Value::Number(index as f32),
            None => Value::MISSING,
        }
    }
}

/// The path of a moving prop or of a look-at target, over seconds from the first frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// What it is the path of.
    pub name: String,
    /// Where it is.
    pub position: Curve<Vec3>,
    /// How it is turned.
    pub rotation: Curve<Quat>,
}

impl Track {
    /// Its place at a beat.
    pub fn world_from_track(&self, clock: &Clock, beat: f64) -> DAffine3 {
        let seconds = (beat * clock.beat_seconds()) as f32;
        DAffine3::from_rotation_translation(self.rotation.at(seconds).as_dquat(), self.position.at(seconds).as_dvec3())
    }
}

/// The path of a prop that agents hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    /// The prop's name.
    pub prop: String,
    /// Rising frames, each with where it is and how it is turned.
    pub keys: Vec<(f64, Vec3, Quat)>,
}

/// Everything about a crowd but its casts and its recipes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// How recipes count time.
    pub clock: Clock,
    /// The shot's frames. The recipes go on for a second of handles either side.
    pub frames: FrameRange,
    /// The units and up axis of the shot, for exports. Everything in the cache is in metres, Y up.
    pub space: Space,
    /// The shot's seed.
    pub seed: u64,
    /// The groups, whose agents follow one another.
    pub groups: Vec<Group>,
    /// The agents.
    pub agents: Vec<Agent>,
    /// Their looks, end to end: an option for each slot of the cast, then each dial.
    pub looks: Vec<u16>,
    /// Props and look-at targets.
    pub tracks: Vec<Track>,
    /// A hash of the wording of each edit that has been made on it, so that a frozen shot does not make it again.
    pub edits: Vec<String>,
    /// The agents that exports deliver as files of their own.
    pub assets: Vec<AgentId>,
    /// The paths of the props that agents hold, which replace the shot's.
    pub held: Vec<Held>,
}

impl Roster {
    /// One of some agents who are as their bodies were modelled, in metres with Y up.
    pub fn plain(clock: Clock, frames: FrameRange, groups: Vec<Group>, agents: Vec<Agent>) -> Self {
        let (space, seed, looks, tracks, edits, assets, held) = Default::default();
        Self { clock, frames, space, seed, groups, agents, looks, tracks, edits, assets, held }
    }

    /// The numbers of the first and last root keys, handles included.
    pub fn keys(clock: &Clock, frames: FrameRange) -> (i32, i32) {
        // One key more keeps the curve's slope right to the very end.
        let keys = |beats: f64| (beats / f64::from(clock.key_beats)).ceil() as i32 + 1;
        let handle = f64::from(clock.beats(1.0));
        (-keys(handle), keys(clock.beat_of_frame(frames.last.into()) + handle))
    }

    /// The root of all that is drawn for an agent.
    pub fn random(seed: u64, group: &str, index_in_group: u32) -> Random {
        Random::new(seed).named(group).with(index_in_group.into())
    }

    /// The same for one of its own agents.
    pub fn random_of(&self, agent: AgentId) -> Random {
        let group = self.group(agent);
        Self::random(self.seed, &group.name, agent.0 - group.agents.start)
    }

    /// An agent's group.
    #[inline]
    pub fn group(&self, agent: AgentId) -> &Group {
        &self.groups[self.groups.partition_point(|group| group.agents.end <= agent.0)]
    }

    /// An agent's ID as users know it, such as `east_12`.
    pub fn name(&self, agent: AgentId) -> String {
        let group = self.group(agent);
        format!("{}_{}", group.name, agent.0 - group.agents.start)
    }

    /// The agent that users know by an ID.
    pub fn find(&self, name: &str) -> Option<AgentId> {
        let (group, index) = name.rsplit_once('_')?;
        let group = self.groups.iter().find(|each| each.name == group)?;
        group.agents.clone().nth(index.parse().ok()?).map(AgentId)
    }
}
