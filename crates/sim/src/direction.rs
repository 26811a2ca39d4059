//! What a shot asks of its crowd, checked, in metres with Y up.

use glam::Vec3;
use walla_anim::ClipId;
use walla_base::{Expression, FrameRange, FrameRate, Place, Space, Spread};
use walla_crowd::{Cast, Ragdoll};
use walla_geom::Aabb;
use walla_mocap::Moves;
use walla_nav::NavMesh;
use walla_rig::casting::Call;
use walla_scene::Ground;

use crate::{Action, Aloft, AttributePlan, Cue, Layout};

/// An entry of a group's casting, which is for the agents of whom something is true.
#[derive(Clone, Debug)]
pub struct Variant {
    /// Who.
    pub condition: Expression,
    /// Their heights.
    pub height: Option<Spread>,
}

/// What a group draws before it is simulated.
#[derive(Clone, Debug, Default)]
pub struct RollCall {
    /// Its cases are the group's variants.
    pub call: Call,
    /// Beside the call's limits: the clips that each keeps.
    pub kept_clips: Vec<Vec<ClipId>>,
    /// For each body of the cast, those that it is blended toward, and how far.
    pub blends: Vec<(Vec<u16>, Spread)>,
}

impl RollCall {
    /// Whether a clip is not for those who fail the limits whose bits are `barred`.
    pub fn bars(&self, barred: u8, clip: ClipId) -> bool {
        barred != 0
            && self.kept_clips.iter().enumerate().any(|(at, kept)| barred >> at & 1 == 1 && kept.contains(&clip))
    }
}

/// How a group gets out of a hazard's way.
#[derive(Clone, Copy, Debug)]
pub struct Escape {
    /// Each is clear no more than this many seconds before the hazard comes.
    pub margin: Spread,
    /// The share who dive, where they can.
    pub dive: f32,
    /// Those within this many metres of its path give ground too.
    pub scatter: f32,
    /// The share who never notice it, if they can be ragdolls.
    pub unaware: f32,
}

impl Default for Escape {
    fn default() -> Self {
        Self { margin: Spread { low: 0.35, high: 0.7 }, dive: 0.5, scatter: 3.0, unaware: 0.0 }
    }
}

/// Agents that are placed and cued together.
#[derive(Clone, Debug)]
pub struct GroupDirection {
    /// The first part of its agents' IDs.
    pub name: String,
    /// How many agents.
    pub count: u32,
    /// Where they start.
    pub layout: Layout,
    /// What bears them, if they are not steered.
    pub aloft: Option<Aloft>,
    /// The least distance between two agents there, or what their bodies need.
    pub spacing: Option<f32>,
    /// The frames over which they appear, unless all are there from the start.
    pub emit: Option<Spread>,
    /// How many walk together.
    pub together: Option<Spread>,
    /// The prop that carries them, in whose space all their points are.
    pub on: Option<usize>,
    /// A point that those who start standing face.
    pub facing: Option<Vec3>,
    /// Their heights, or their bodies' own.
    pub height: Option<Spread>,
    /// Their bodies, and what else the simulation has to know of their looks.
    pub roll_call: RollCall,
    /// Their attributes. Formulas come last.
    pub attributes: Vec<AttributePlan>,
    /// Later ones win.
    pub variants: Vec<Variant>,
    /// The tightest circle that they can follow on the move, or what their bodies allow.
    pub turning_radius: Option<f32>,
    /// How they meet a hazard.
    pub escape: Escape,
    /// What a blow makes of them.
    pub ragdoll: Option<Ragdoll>,
    /// Their cues, in order.
    pub cues: Vec<Cue>,
    /// Where its placement was written.
    pub place: Place,
}

impl GroupDirection {
    /// A group that is in the roster and no more.
    pub fn undirected(name: &str, count: u32, place: Place) -> Self {
        Self {
            name: name.to_owned(),
            count,
            layout: Layout::Aloft,
            aloft: None,
            spacing: None,
            emit: None,
            together: None,
            on: None,
            facing: None,
            height: None,
            roll_call: RollCall::default(),
            attributes: Vec::new(),
            variants: Vec::new(),
            turning_radius: None,
            escape: Escape::default(),
            ragdoll: None,
            cues: Vec::new(),
            place,
        }
    }

    /// Those whom a prop carries walk in its space, which the grid of neighbours keeps this far over the world's.
    pub(crate) fn lift(&self) -> f32 {
        const DECK_GAP: f32 = 50_000.0;
        self.on.map_or(0.0, |prop| DECK_GAP * (prop + 1) as f32)
    }

    /// Whether any cue takes it anywhere.
    pub fn travels(&self) -> bool {
        self.cues.iter().any(|cue| cue.action.travels())
    }

    /// All that may make ragdolls of its agents.
    pub fn ragdolls(&self) -> impl Iterator<Item = &Ragdoll> {
        self.cues.iter().flat_map(|cue| &cue.ragdoll).chain(&self.ragdoll)
    }

    /// Whether its agents may fall, or throw their riders.
    pub fn has_falls(&self) -> bool {
        self.ragdolls().next().is_some() || self.cues.iter().any(|cue| cue.throws)
    }

    /// Whether it needs a navigation mesh. A stadium of people who stay in their seats does not.
    pub fn needs_floors(&self) -> bool {
        self.travels() || matches!(self.layout, Layout::Scatter { .. })
    }

    /// The way that its first cue to lead anywhere does, from a point.
    pub fn first_errand(&self, from: Vec3) -> Option<Vec3> {
        self.cues.iter().find_map(|cue| match &cue.action {
            Action::GoTo { goal, .. } => Some(*goal - from),
            Action::GoAlong(direction) => Some(*direction),
            Action::Follow { path, .. } => Some(path.direction(0.0)),
            Action::Queue { line, .. } => Some(line.at(0.0) - from),
            _ => None,
        })
    }
}

/// Who plays a group, with which moves, and on what.
#[derive(Clone, Copy)]
pub struct Troupe<'a> {
    /// The cast's index in the cache.
    pub cast_index: usize,
    /// The cast.
    pub cast: &'a Cast,
    /// The moves that the group's tags leave it.
    pub moves: &'a Moves,
    /// Those that are left to agents who fail some of the limits on clips, with the bits of those limits.
    pub fewer_moves: &'a [(u8, Moves)],
    /// Where it can walk. With none, anywhere on the plane.
    pub nav: Option<&'a NavMesh>,
    /// What its feet land on.
    pub ground: &'a Ground,
}

/// Something that all can hear.
#[derive(Clone, Debug)]
pub struct Signal {
    /// Its name.
    pub name: String,
    /// The frames at which the shot itself gives it, in order.
    pub frames: Vec<f64>,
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
    /// The shot's units and up axis, for messages, expressions and exports.
    pub space: Space,
    /// The groups.
    pub groups: Vec<GroupDirection>,
    /// What cues index as signals.
    pub signals: Vec<Signal>,
    /// What cues index as labels. The first is [`Direction::ESCAPING`].
    pub labels: Vec<String>,
}

impl Direction {
    /// The label that neighbours see on someone who gets out of a hazard's way.
    pub const ESCAPING: &str = "escape";

    /// How many agents its groups have.
    pub fn agent_count(&self) -> u64 {
        self.groups.iter().map(|group| u64::from(group.count)).sum()
    }

    /// The part of a set that the crowd may walk on: around all its places and goals, and as far as it can go along a
    /// direction. It moves in steps, so that most changes to a shot keep it.
    pub fn area(&self) -> Aabb {
        /// Room for the way round what is between a box and a goal, and the size of those steps. Metres.
        const DETOUR: f32 = 32.0;
        let seconds = (self.frames.count() + u64::from(self.preroll)) as f32 / self.rate.fps() as f32 + 1.0;
        let of_group = |group: &GroupDirection| {
            group.cues.iter().fold(group.layout.bounds(), |all, cue| {
                let furthest = seconds * cue.speed.as_ref().and_then(|speed| speed.most(self.frames)).unwrap_or(2.0);
                match &cue.action {
                    Action::GoTo { goal, within } => all.union(Aabb::around([*goal]).grown(*within)),
                    Action::GoAlong(way) => {
                        all.union(Aabb { min: all.min + *way * furthest, max: all.max + *way * furthest })
                    }
                    Action::Follow { path, width } => all.union(path.bounds().grown(0.5 * width)),
                    Action::Queue { line, .. } => all.union(line.bounds()),
                    Action::Wander { region: Some(region), .. } => all.union(region.shape.bounds()),
                    Action::Wander { radius, .. } => all.grown(*radius),
                    Action::Flee { distance, .. } => all.grown(distance.min(2.0 * furthest)),
                    Action::Sit(Some(seats)) => all.union(Aabb::around(seats.found.iter().map(|seat| seat.position))),
                    _ => all,
                }
            })
        };
        let all = self.groups.iter().filter(|group| group.on.is_none()).map(of_group).fold(Aabb::EMPTY, Aabb::union);
        let all = if all.is_empty() { Aabb::around([Vec3::ZERO]) } else { all };
        Aabb { min: (all.min / DETOUR - 1.0).floor() * DETOUR, max: (all.max / DETOUR + 1.0).ceil() * DETOUR }
    }
}

impl<'a> Troupe<'a> {
    /// The moves of those who fail the limits whose bits are `barred`.
    #[inline]
    pub(crate) fn moves_of(self, barred: u8) -> &'a Moves {
        self.fewer_moves.iter().find(|own| own.0 == barred).map_or(self.moves, |own| &own.1)
    }
}
