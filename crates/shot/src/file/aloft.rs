//! How a group is borne, if not by its own feet, as it was typed.

use crate::values::{Choice, Drawn, Maybe, Point};

tables! {
    pub struct AttachTable {
        /// An earlier group. Each agent goes with the one that has its own number.
        pub to: Maybe<String>,
        /// A joint's name, or a part such as `"head"`. Default `"hips"`.
        pub joint: Maybe<String>,
        /// From the joint to the ground under the agent, in the axes of the carrier at rest. Default: none.
        pub offset: Maybe<Point>,
        /// Degrees by which it is turned to the carrier's left. Default 0.
        pub heading: Maybe<Drawn>,
        /// It keeps that place on its own feet, in whichever gait keeps up: a handler. Default false.
        pub on_foot: Maybe<bool>,
        /// What it plays, if it is not on foot. Of several, each agent draws one. Default: an idle.
        pub clip: Maybe<Choice>,
    }

    pub struct FlyTable {
        /// Points in the air that a smooth path goes through, for ever if the last is the first.
        pub path: Maybe<Vec<Point>>,
        /// The width that they spread over, and twice the height. Default: what their wings need.
        pub width: Maybe<f32>,
        /// How much of the path they are strung along on the first frame. Default: a closed one, or twice the width.
        pub length: Maybe<f32>,
        /// Units a second. Default: 8 to 9 m/s.
        pub speed: Maybe<Drawn>,
        /// The cycle that each plays from a time of its own. Of several, each agent draws one. Default: an idle.
        pub clip: Maybe<Choice>,
        /// How fast it plays. Default `[0.9, 1.1]`.
        pub rate: Maybe<Drawn>,
    }
}
