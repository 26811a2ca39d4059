//! An edit as it was typed.

use std::collections::BTreeMap;

use super::{CycleValue, FaceValue, Named, RagdollTable, RegionTable};
use crate::values::{
    At, Colors, Drawn, KeyedNumber, KeyedPoint, Maybe, Names, OrTrue, Point, Scalar, Share, Target, TrueOrLength,
};

/// `"FILE"`, `"FILE#ANIMATION"`, or `{ JOINT = { turn = ..., move = ... }, ... }`.
#[derive(Clone, Debug, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a file's name, or { JOINT = { turn = [x, y, z], move = [x, y, z] }, ... }, where each may be { keys = [[frame, [x, y, z]], ...] }"
)]
pub enum KeyingValue {
    File(String),
    Joints(BTreeMap<String, JointTable>),
}

tables! {
    pub struct EditTable {
        /// Selects by ID, such as `["east_3"]`. An agent has to fit every key that selects.
        pub agents: Option<Vec<At<String>>>,
        /// Selects a group.
        pub group: Maybe<String>,
        /// Selects by an expression over attributes and `index`.
        pub r#where: Maybe<String>,
        /// Selects those in a named region at the frame `at`. Their IDs are found once, and kept.
        pub region: Maybe<String>,
        /// The same for a shape that is written here.
        pub area: Maybe<RegionTable>,
        /// The same for those whom the camera sees between two corners, from `[0, 0]` at the picture's top left to
        /// `[1, 1]` at its bottom right.
        pub screen: Maybe<[[f32; 2]; 2]>,
        /// The frame at which areas select, and from which `remove`, `retime`, `play`, `path` and `look_at` act.
        /// Default: the first of `frames`, or else throughout.
        pub at: Maybe<f64>,
        /// The frames that `retime`, `play` and `look_at` last for, and that `move` and `turn` ease in over.
        pub frames: Maybe<[f64; 2]>,
        /// Copies them into a new group of this name. The rest of the edit is done to the copies.
        pub duplicate: Maybe<String>,
        /// Changes their looks: `{ body = "NAME", SLOT = "PART", DIAL = 0.5, height = 1.6, toward = "BODY", blend = 0.3 }`.
        /// They keep their paths and their timing, and as much else as the rules allow.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        #[schemars(with = "BTreeMap<String, Scalar>")]
        pub recast: Named<At<Scalar>>,
        /// Gives them colours, as for a cast.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        #[schemars(with = "BTreeMap<String, Colors>")]
        pub colors: Named<At<Colors>>,
        /// Takes them out.
        pub remove: Option<bool>,
        /// Makes all that they do later by this many frames, or earlier if it is negative.
        pub delay: Maybe<Drawn>,
        /// Makes them this many times as fast.
        pub retime: Maybe<Drawn>,
        /// Plays this clip or action in place of theirs: for `frames`, or else once.
        pub play: Maybe<String>,
        /// Keeps `play`, `hero`, `pose` or `add` to these parts or joints, as a cue's `joints` does. With `hold`: the joint
        /// that holds. Default `right_hand`.
        pub joints: Maybe<Names>,
        /// With `play`: play the mirror image. Default false.
        pub mirror: Maybe<Share>,
        /// With `play`: how fast. Default 1, or for a gait, as fast as the agent goes.
        pub rate: Maybe<Drawn>,
        /// Sends them through these points, at their own pace. Several keep their places around it.
        pub path: Maybe<Vec<Point>>,
        /// Turns each to its left by this many degrees, track and all, about where it is at the frame `at`.
        pub turn: Maybe<Drawn>,
        /// Moves them by this much, onto the floor that is nearest in height.
        pub r#move: Maybe<Point>,
        /// Turns their eyes, heads and chests to a point, to `"camera"`, to a prop or to an agent.
        pub look_at: Maybe<Target>,
        /// With `look_at`: how many frames late each is. Default: up to 0.4 s.
        pub look_delay: Maybe<Drawn>,
        /// Sets their faces as a cue's `face` does: for `frames`, or from `at` on.
        pub face: Maybe<FaceValue>,
        /// Shapes their hands as a cue's `hands` does, for the same frames.
        pub hands: Maybe<Names>,
        /// Plays their cast's cycles otherwise, as a cue's `cycles` does, for the same frames.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        #[schemars(with = "BTreeMap<String, CycleValue>")]
        pub cycles: Named<At<CycleValue>>,
        /// Puts an animator's version of one agent in its place: `"FILE"` or `"FILE#ANIMATION"`, in glTF, FBX or USD.
        pub hero: Maybe<String>,
        /// Keys that replace the pose of some joints, while the crowd keeps its path.
        pub pose: Maybe<KeyingValue>,
        /// Keys that are added to what they do.
        pub add: Maybe<KeyingValue>,
        /// Strokes that fix the skin.
        pub sculpt: Option<Vec<At<StrokeTable>>>,
        /// How much of `hero`, `pose`, `add` and `sculpt` shows, from 0 to 1. Default 1.
        pub blend: Maybe<KeyedNumber>,
        /// Gives them to physics from `at`, as a cue's `ragdoll` does. Those who keep their feet are let go after `frames`.
        pub ragdoll: Maybe<OrTrue<RagdollTable>>,
        /// Makes those who are in the way of the new path step around it, and leave this gap. `true` is 0.15 m.
        pub step_around: Maybe<TrueOrLength>,
        /// Exports deliver each as a file of its own, and leave it out of the crowd's.
        pub asset: Option<bool>,
        /// Puts this prop in one agent's hand: for `frames`, or from `at` until another takes it.
        pub hold: Maybe<String>,
        /// With `hold`: the point of the prop that is in the hand. Default: its middle.
        pub grip: Maybe<Point>,
    }

    pub struct JointTable {
        /// Degrees about X, then Y, then Z, as those lie when the body stands at rest.
        pub turn: Option<KeyedPoint>,
        /// How far the joint is moved, along the same axes.
        pub r#move: Option<KeyedPoint>,
    }

    pub struct StrokeTable {
        /// The frame whose pose it is made on.
        pub frame: Maybe<f64>,
        /// Its middle, in the world.
        pub point: Maybe<Point>,
        /// How far from there it has died away.
        pub radius: Maybe<f32>,
        /// How far the skin at its middle goes, in the world.
        pub r#move: Maybe<Point>,
    }
}
