//! What a shot asks of its crowd, checked, in metres with Y up.

use glam::Vec3;
use walla_anim::ClipId;
use walla_base::{FrameRange, FrameRate, Keyed, Place, Random, Space, Spread};
use walla_crowd::{Cast, Palette};
use walla_geom::Aabb;
use walla_mocap::Moves;

/// A number that each agent draws, or that changes over time.
#[derive(Clone, Debug, PartialEq)]
pub enum Amount {
    /// Drawn once for each agent.
    Drawn(Spread),
    /// The same for everyone, by frame.
    Keyed(Keyed<f32>),
}

impl Amount {
    /// An agent's number at a frame.
    #[inline]
    pub fn at(&self, random: Random, frame: f64) -> f32 {
        match self {
            Self::Drawn(spread) => spread.draw(random) as f32,
            Self::Keyed(keyed) => keyed.at(frame),
        }
    }

    /// The least and the most that it is for anyone, during some frames.
    pub fn extremes(&self, frames: FrameRange) -> (f32, f32) {
        match self {
            Self::Drawn(spread) => (spread.low as f32, spread.high as f32),
            Self::Keyed(keyed) => {
                let values =
                    frames.iter().step_by(frames.count() as usize / 500 + 1).map(|frame| keyed.at(frame.into()));
                values.fold((f32::INFINITY, 0.0), |(least, most), value| (least.min(value), most.max(value)))
            }
        }
    }
}

/// What a cue has agents do.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Walk to a spot of one's own near a point, and stand there.
    GoTo {
        /// The point.
        goal: Vec3,
        /// The radius around it.
        within: f32,
        /// Metres a second, or each agent's own easy pace.
        speed: Option<Amount>,
    },
    /// Walk on in a direction.
    GoAlong {
        /// A level unit vector.
        direction: Vec3,
        /// Metres a second, or each agent's own easy pace.
        speed: Option<Amount>,
    },
    /// Stand.
    Idle {
        /// A point to turn toward.
        facing: Option<Vec3>,
    },
    /// Stand, then play a clip once.
    Play {
        /// The clip.
        clip: ClipId,
        /// The share of agents who play its mirror image.
        mirrored: f32,
        /// Source seconds per second.
        rate: Spread,
    },
}

impl Action {
    /// Whether it takes agents anywhere.
    pub fn travels(&self) -> bool {
        matches!(self, Self::GoTo { .. } | Self::GoAlong { .. })
    }

    /// The speed that it states.
    pub fn speed(&self) -> Option<&Amount> {
        if let Self::GoTo { speed, .. } | Self::GoAlong { speed, .. } = self { speed.as_ref() } else { None }
    }
}

/// One step of a group's directions.
#[derive(Clone, Debug, PartialEq)]
pub struct Cue {
    /// The frame at which it cuts in. With none, it starts as the cue before it ends.
    pub when: Option<Spread>,
    /// How many frames it lasts at most.
    pub duration: Option<Spread>,
    /// What it does.
    pub action: Action,
    /// Where it was written.
    pub place: Place,
}

/// Agents that are placed and cued together.
#[derive(Clone, Debug)]
pub struct GroupDirection {
    /// The first part of its agents' IDs.
    pub name: String,
    /// How many agents.
    pub count: u32,
    /// Two corners of the box that they start in.
    pub area: [Vec3; 2],
    /// The least distance between two agents there.
    pub spacing: f32,
    /// A point that those who start standing face.
    pub facing: Option<Vec3>,
    /// Their heights, or their bodies' own.
    pub height: Option<Spread>,
    /// Their colours.
    pub palettes: Vec<Palette>,
    /// Their cues, in order.
    pub cues: Vec<Cue>,
    /// Where its placement was written.
    pub place: Place,
}

/// Who plays a group, and with which moves.
#[derive(Clone, Copy)]
pub struct Troupe<'a> {
    /// The cast's index in the cache.
    pub cast_index: usize,
    /// The cast.
    pub cast: &'a Cast,
    /// The moves that the group's tags leave it.
    pub moves: &'a Moves,
}

/// All of a shot that the simulation sees.
#[derive(Clone, Debug)]
pub struct Direction {
    /// Frames a second.
    pub rate: FrameRate,
    /// The frames that are seen.
    pub frames: FrameRange,
    /// How many frames before those the simulation starts.
    pub preroll: u32,
    /// The root of all randomness.
    pub seed: u64,
    /// The shot's units and up axis, for messages and exports.
    pub space: Space,
    /// The groups.
    pub groups: Vec<GroupDirection>,
}

impl Direction {
    /// The part of a set that the crowd may walk on: around all its boxes and goals, and as far as it can go along a
    /// direction. It moves in steps, so that most changes to a shot keep it.
    pub fn area(&self) -> Aabb {
        /// Room for the way round what is between a box and a goal, and the size of those steps. Metres.
        const DETOUR: f32 = 32.0;
        let seconds = (self.frames.count() + u64::from(self.preroll)) as f32 / self.rate.fps() as f32 + 1.0;
        let of_group = |group: &GroupDirection| {
            let around = |point: Vec3| Aabb { min: point, max: point };
            group.cues.iter().fold(around(group.area[0]).union(around(group.area[1])), |all, cue| match cue.action {
                Action::GoTo { goal, within, .. } => all.union(around(goal).grown(within)),
                Action::GoAlong { direction, ref speed } => {
                    let gone = direction * seconds * speed.as_ref().map_or(1.6, |speed| speed.extremes(self.frames).1);
                    all.union(Aabb { min: all.min + gone, max: all.max + gone })
                }
                Action::Idle { .. } | Action::Play { .. } => all,
            })
        };
        let all =
            self.groups.iter().map(of_group).reduce(Aabb::union).unwrap_or(Aabb { min: Vec3::ZERO, max: Vec3::ZERO });
        Aabb { min: (all.min / DETOUR - 1.0).floor() * DETOUR, max: (all.max / DETOUR + 1.0).ceil() * DETOUR }
    }
}
