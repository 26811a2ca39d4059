//! An edit as it was typed.

use std::collections::BTreeMap;

use super::{CycleValue, FaceValue, Named, RegionTable};
use crate::values::{At, Colors, Drawn, Maybe, Names, Point, Scalar, Share, Target};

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
        /// With `play`: play it only on these parts or joints, over what they do, as a cue's `joints` does.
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
    }
}
