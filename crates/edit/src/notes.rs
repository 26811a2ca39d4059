//! What an edit asks for, in metres with Y up.

use glam::{Vec2, Vec3};
use walla_base::{Expression, Place, Spread};
use walla_crowd::{Gaze, Palette};
use walla_geom::Region;

/// A part of the ground or of the picture.
#[derive(Clone, Debug)]
pub enum Area {
    /// Those who stand in it.
    Region(Region),
    /// Those whose middles the camera sees between two corners. (0, 0) is the picture's top left, and (1, 1) its bottom
    /// right.
    Screen([Vec2; 2]),
}

/// Who an edit is for: those who fit all that it gives.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    /// IDs, and where each was written.
    pub agents: Option<Vec<(String, Place)>>,
    /// A group's name, and where it was written.
    pub group: Option<(String, Place)>,
    /// What has to hold of their attributes.
    pub condition: Option<Expression>,
    /// Where they are at the edit's frame.
    pub areas: Vec<Area>,
    /// All of that as it was typed. What areas select is remembered under this.
    pub wording: String,
}

/// A clip in place of what an agent does.
#[derive(Clone, Debug)]
pub struct Swap {
    /// The clip's name.
    pub clip: String,
    /// Where that was written.
    pub place: Place,
    /// The parts or joints that it plays on, and where each was written. With none, it has the whole body.
    pub joints: Vec<(String, Place)>,
    /// The share of agents that play its mirror image.
    pub mirrored: f32,
    /// How fast it plays. With none, a gait keeps pace with the agent.
    pub rate: Option<Spread>,
}

/// What a recast gives to a slot or to a dial.
#[derive(Clone, Debug)]
pub enum Setting {
    /// A body or a part.
    Name(String),
    /// A dial's value.
    Number(f32),
}

/// Changes to a look.
#[derive(Clone, Debug, Default)]
pub struct Recast {
    /// For `body`, `toward`, a slot or a dial, with where each was written.
    pub settings: Vec<(String, Setting, Place)>,
    /// In metres.
    pub height: Option<f32>,
    /// How far the body is blended toward another.
    pub blend: Option<f32>,
    /// Colours, with where each material was named.
    pub palettes: Vec<(Palette, Place)>,
}

/// One note from the director. What it gives is done in the order of these fields.
#[derive(Clone, Debug)]
pub struct Edit {
    /// Who it is for.
    pub selector: Selector,
    /// The frame at which areas select, and from which things are done. Default: the first of `frames`, or the shot's.
    pub at: Option<f64>,
    /// The frames that it is done over.
    pub frames: Option<[f64; 2]>,
    /// The name of a new group of copies, to which the rest is done.
    pub duplicate: Option<String>,
    /// Their new looks.
    pub recast: Option<Recast>,
    /// Whether they go.
    pub remove: bool,
    /// Frames by which they are later.
    pub delay: Option<Spread>,
    /// How many times as fast they are.
    pub retime: Option<Spread>,
    /// What they play.
    pub play: Option<Swap>,
    /// The points that they go through.
    pub path: Option<Vec<Vec3>>,
    /// Radians by which they turn to the left.
    pub turn: Option<Spread>,
    /// How far they are moved.
    pub offset: Option<Vec3>,
    /// What they look at.
    pub gaze: Option<Gaze>,
    /// What their faces and hands do.
    pub acting: walla_crowd::Acting,
    /// An animator's part.
    pub animating: crate::Animating,
    /// How physics takes them.
    pub ragdoll: Option<walla_crowd::Ragdoll>,
    /// Where it was written.
    pub place: Place,
}

impl Edit {
    /// The frame from which it is done, if it gives one.
    pub fn start(&self) -> Option<f64> {
        self.at.or(self.frames.map(|[first, _]| first))
    }

    /// Whether it changes when agents do things.
    pub(crate) fn changes_time(&self) -> bool {
        self.delay.is_some() || self.retime.is_some()
    }

    /// Whether it changes where agents go.
    pub(crate) fn changes_place(&self) -> bool {
        self.path.is_some() || self.turn.is_some() || self.offset.is_some()
    }

    /// Whether it changes the track or the clips of the whole body, so that feet have to be planted again.
    pub(crate) fn changes_steps(&self) -> bool {
        self.changes_time() || self.changes_place() || self.play.as_ref().is_some_and(|swap| swap.joints.is_empty())
    }

    /// The keys that it was given, for people to read.
    pub fn verbs(&self) -> Vec<&'static str> {
        let all = [
            ("duplicate", self.duplicate.is_some()),
            ("recast", self.recast.is_some()),
            ("remove", self.remove),
            ("delay", self.delay.is_some()),
            ("retime", self.retime.is_some()),
            ("play", self.play.is_some()),
            ("path", self.path.is_some()),
            ("turn", self.turn.is_some()),
            ("move", self.offset.is_some()),
            ("look_at", self.gaze.is_some()),
            ("face", !self.acting.faces.is_empty()),
            ("cycles", !self.acting.cycles.is_empty()),
            ("hands", self.acting.hands != [None; 2]),
            ("hero", self.animating.hero.is_some()),
            ("pose", self.animating.pose.is_some()),
            ("add", self.animating.add.is_some()),
            ("sculpt", !self.animating.sculpt.is_empty()),
            ("ragdoll", self.ragdoll.is_some()),
            ("hold", self.animating.hold.is_some()),
            ("asset", self.animating.is_asset.is_some()),
        ];
        all.into_iter().filter_map(|(verb, is_given)| is_given.then_some(verb)).collect()
    }
}
