//! What a shot asks of its crowd, checked, in metres with Y up.

use glam::Vec3;
use walla_anim::ClipId;
use walla_base::{FrameRange, FrameRate, Keyed, Place, Random, Space, Spread};
use walla_crowd::{Cast, Palette};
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
