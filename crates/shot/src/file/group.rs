//! A group as it was typed.

use super::CueTable;
use crate::values::{At, Drawn, Maybe, Point};

tables! {
    pub struct GroupTable {
        /// Its agents' IDs are `NAME_0`, `NAME_1` and so on. Default `"group"`, with a number after the first.
        pub name: Maybe<String>,
        /// Its cast. Default: the shot's only one.
        pub cast: Maybe<String>,
        /// How many agents. Default 1.
        pub count: Maybe<u64>,
        /// Where they are on the first frame. Default: a square around the origin that holds them easily.
        pub place: Maybe<PlaceTable>,
        /// A point that those who stand are turned toward. Default: their first goal, or any way.
        pub facing: Option<Point>,
        /// Its agents use only the clips with one of these tags, and the cast's idles if those have none. Default:
        /// every clip but a `pose`, and those tagged `gesture`, `jump`, `low` or `special` only if none is plainer.
        #[serde(default)]
        pub tags: Vec<At<String>>,
        /// How tall its agents are. Default: as the cast says.
        pub height: Maybe<Drawn>,
        /// What they do, in order. With no cue, or after the last, they stand.
        #[serde(default)]
        pub cue: Vec<At<CueTable>>,
    }

    pub struct PlaceTable {
        /// Two corners. Agents land on the floor that is nearest in height; a box with no size is an exact spot.
        pub r#box: Option<[Point; 2]>,
        /// The least distance between two agents. They keep further apart where there is room. Default 0.55 m.
        pub spacing: Maybe<f32>,
    }
}
