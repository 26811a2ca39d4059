//! A group's cues: what each does, what sets it off, and what follows it.

use glam::Vec3;
use walla_anim::{ClipId, JointId};
use walla_base::{Expression, FrameRange, Keyed, Place, Random, Spread};
use walla_crowd::{Acting, Gaze, Ragdoll};
use walla_geom::{Path, Region};

use crate::{Ranks, Seats};

/// A number that each agent draws or works out, or that changes over time.
#[derive(Clone, Debug, PartialEq)]
pub enum Amount {
    /// Drawn once for each agent.
    Drawn(Spread),
    /// The same for everyone, by frame.
    Keyed(Keyed<f32>),
    /// Worked out for each agent, and multiplied by a unit.
    Formula(Expression, f32),
}

impl Amount {
    /// The most that it is for anyone during some frames, if that can be told.
    pub fn most(&self, frames: FrameRange) -> Option<f32> {
        match self {
            Self::Drawn(spread) => Some(spread.high as f32),
            Self::Keyed(keyed) => {
                let some = frames.iter().step_by(frames.count() as usize / 500 + 1);
                Some(some.map(|frame| keyed.at(frame.into())).fold(0.0, f32::max))
            }
            Self::Formula(..) => None,
        }
    }
}

/// Something that agents go toward or keep from.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// A point, which may move.
    Point(Keyed<Vec3>),
    /// Any agent of a group, by its index.
    Group(usize),
    /// A group's index, and an agent's index in it.
    Agent(usize, u32),
}

/// Things with weights, of which one is drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Odds<T>(pub Vec<(T, f32)>);

impl<T> Odds<T> {
    /// None if it is empty.
    pub fn draw(&self, random: Random) -> Option<&T> {
        self.draw_among(random, |_| true)
    }

    /// The same from those that are allowed.
    pub fn draw_among(&self, random: Random, allows: impl Fn(&T) -> bool) -> Option<&T> {
        let all = || self.0.iter().filter(|each| allows(&each.0));
        let mut left = random.unit() * all().map(|each| each.1).sum::<f32>();
        let reaches = |each: &&(T, f32)| {
            left -= each.1;
            left < 0.0
        };
        all().find(reaches).or_else(|| all().next_back()).map(|each| &each.0)
    }
}

/// Clips of which each agent plays one, or one after another.
#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    /// Patterns for their names.
    pub names: Odds<String>,
    /// Where those were written.
    pub place: Place,
    /// The clips that they match.
    pub clips: Odds<ClipId>,
    /// The share of agents who play a mirror image.
    pub mirrored: f32,
    /// Source seconds per second.
    pub rate: Spread,
    /// How far into the clip it starts, from 0 to 1.
    pub phase: Spread,
    /// Whether they go on until the cue ends.
    pub looped: bool,
}

/// Clips that play on some joints, over whatever else the agent does.
#[derive(Clone, Debug, PartialEq)]
pub struct Gesture {
    /// The clips.
    pub pool: Pool,
    /// The parts of the body, or the joints at their roots, with where each was named.
    pub parts: Vec<(String, Place)>,
    /// The joints of the motion skeleton that those take in.
    pub mask: Vec<JointId>,
}

/// What a cue has agents do.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Nothing of its own: the cue only gestures, looks, signals or jumps.
    None,
    /// Walk to a spot of one's own near a point, and stand there.
    GoTo {
        /// The point.
        goal: Vec3,
        /// The radius around it.
        within: f32,
    },
    /// Walk on along a level unit vector.
    GoAlong(Vec3),
    /// Walk a path in a lane of one's own.
    Follow {
        /// The path.
        path: Path,
        /// What the lanes spread over.
        width: f32,
    },
    /// Walk where a leader has.
    Trail {
        /// An agent, or a group whose agents share the followers out.
        leader: Target,
        /// What the followers spread over.
        width: f32,
    },
    /// Stroll from spot to spot.
    Wander {
        /// Where, unless it is around where the cue finds them.
        region: Option<Region>,
        /// How far around that.
        radius: f32,
        /// Frames that they stand at each spot.
        pause: Spread,
    },
    /// Stand in line until served.
    Queue {
        /// From its head back.
        line: Path,
        /// Frames that each spends at its head.
        serve: Spread,
    },
    /// Run from something.
    Flee {
        /// What.
        from: Target,
        /// How far is far enough.
        distance: f32,
    },
    /// Stand.
    Idle,
    /// Sit down, on a seat that is gone to or else where they are.
    Sit(Option<Seats>),
    /// Stand, then play.
    Play(Pool),
    /// Leave the shot.
    Remove,
}

impl Action {
    /// Whether it takes agents anywhere.
    pub fn travels(&self) -> bool {
        !matches!(self, Self::None | Self::Idle | Self::Sit(None) | Self::Play(_) | Self::Remove)
    }

    /// Whether only a `duration` or another cue ends it.
    pub fn is_endless(&self) -> bool {
        match self {
            Self::Idle | Self::Sit(_) | Self::GoAlong(_) | Self::Trail { .. } | Self::Wander { .. } => true,
            Self::Follow { path, .. } => path.is_closed(),
            Self::Play(pool) => pool.looped,
            _ => false,
        }
    }
}

/// How agents keep with each other on their way.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Order {
    /// Each for itself.
    #[default]
    Loose,
    /// As a herd.
    Flock,
    /// In formation: in these ranks, or as they stand when they set off.
    Formation(Option<Ranks>),
}

/// What happens once, and can set a cue off.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A frame comes.
    Frame(Spread),
    /// A signal is given.
    Signal(usize),
    /// The agent's cue ends.
    Arrival,
    /// The last of a group stops travelling.
    GroupArrival(usize),
}

/// What sets a cue off. All of it has to hold: as its event happens, if it has one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trigger {
    /// Its event.
    pub event: Option<Event>,
    /// Something that has to be near.
    pub near: Option<Target>,
    /// A label that someone near has to be on.
    pub neighbour: Option<u16>,
    /// How near.
    pub within: f32,
    /// Where the agent has to be.
    pub region: Option<Region>,
    /// What has to be true.
    pub condition: Option<Expression>,
    /// The share who answer its event or, with none, the chance in each second.
    pub chance: Option<f32>,
    /// Frames from then until the cue begins.
    pub delay: Option<Amount>,
    /// The cues that it can cut into. With none, those before it in the list.
    pub from: Option<Vec<usize>>,
}

/// One step of a group's directions.
#[derive(Clone, Debug, PartialEq)]
pub struct Cue {
    /// What it does.
    pub action: Action,
    /// What makes it cut in. With none, it starts as the cue before it ends.
    pub when: Option<Trigger>,
    /// Who takes it. Others pass it by.
    pub only: Option<Expression>,
    /// What neighbours see it as.
    pub label: Option<u16>,
    /// The cues that may follow it, in place of the next.
    pub then: Odds<usize>,
    /// How many frames it lasts at most.
    pub duration: Option<Spread>,
    /// Metres a second, or each agent's own.
    pub speed: Option<Amount>,
    /// The frame on which they are to arrive.
    pub arrive: Option<Spread>,
    /// How they keep with each other.
    pub order: Order,
    /// From one to the next in a line, or what their bodies need.
    pub spacing: Option<f32>,
    /// A point to turn toward as they stand.
    pub facing: Option<Vec3>,
    /// What plays over it.
    pub gesture: Option<Gesture>,
    /// What they look at meanwhile.
    pub look_at: Option<Gaze>,
    /// What their faces, hands and stance do meanwhile.
    pub acting: Acting,
    /// How physics takes them as it begins.
    pub ragdoll: Option<Ragdoll>,
    /// Whether they throw their riders as it begins.
    pub throws: bool,
    /// What they give as they begin it.
    pub signal: Option<usize>,
    /// Where it was written.
    pub place: Place,
}

impl Cue {
    /// Whether it happens beside the present cue, which goes on.
    pub fn is_aside(&self) -> bool {
        self.when.is_some() && self.action == Action::None && self.then.0.is_empty()
    }

    /// Whether those who end the cue before it go past it, rather than start it or wait for it.
    pub fn is_out_of_line(&self) -> bool {
        self.is_aside() || self.when.as_ref().is_some_and(|when| when.from.is_some())
    }

    /// Its pools, for their names to be looked up.
    pub fn pools(&mut self) -> impl Iterator<Item = &mut Pool> {
        let whole = if let Action::Play(pool) = &mut self.action { Some(pool) } else { None };
        whole.into_iter().chain(self.gesture.as_mut().map(|gesture| &mut gesture.pool))
    }
}

/// Whether those who reach the end of a cue walk on through it, since whatever can follow it travels or removes them.
pub(crate) fn is_waypoint(cues: &[Cue], index: usize) -> bool {
    let goes_on = |from: usize| {
        let mut is_any = false;
        for cue in cues[from..].iter().filter(|cue| !cue.is_out_of_line()) {
            let is_passed = cue.action == Action::None && cue.then.0.is_empty();
            if cue.when.is_some() || !(is_passed || cue.action.travels() || cue.action == Action::Remove) {
                return false;
            }
            is_any |= !is_passed;
            if !is_passed && cue.only.is_none() {
                break;
            }
        }
        is_any
    };
    let cue = &cues[index];
    let jumps_on = |&(to, _): &(usize, f32)| cues[to].action.travels() || cues[to].action == Action::Remove;
    cue.arrive.is_none() && if cue.then.0.is_empty() { goes_on(index + 1) } else { cue.then.0.iter().all(jumps_on) }
}
