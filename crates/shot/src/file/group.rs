//! A group as it was typed.

use std::collections::BTreeMap;

use super::{AttachTable, CueTable, FlyTable, Named, RagdollTable};
use crate::values::{At, AttributeValue, Colors, Drawn, Maybe, Names, OrTrue, Point, Share};

tables! {
    pub struct GroupTable {
        /// Its agents' IDs are `NAME_0`, `NAME_1` and so on. Default `"group"`, with a number after the first.
        pub name: Maybe<String>,
        /// Its cast. Default: the shot's only one.
        pub cast: Maybe<String>,
        /// How many agents. Default: one on each of its `points`, `rows` or `seats`, or at each `spacing` of a
        /// `curve`, or else 1.
        pub count: Maybe<u64>,
        /// Where they are on the first frame. Default: a square around the origin that holds them easily.
        pub place: Maybe<PlaceTable>,
        /// Makes the place a source: they appear there one after another over these frames, each once it has room.
        pub emit: Maybe<Drawn>,
        /// How many walk abreast or stand in a knot, such as `[1, 3]`. Friends share a speed, attributes and choices.
        pub together: Maybe<Drawn>,
        /// A prop whose `role` is `"platform"`, which carries them. The group's points are then in its own space.
        pub on: Maybe<String>,
        /// An earlier group of animals. Each agent rides the one that has its own number.
        pub ride: Maybe<String>,
        /// Fixes each agent to a joint of an agent of another group.
        pub attach: Maybe<AttachTable>,
        /// Sends them along a path in the air.
        pub fly: Maybe<FlyTable>,
        /// A point that those who stand are turned toward. Default: their first goal, or any way.
        pub facing: Option<Point>,
        /// Its agents use only the clips with one of these tags, and the cast's idles if those have none. Default:
        /// every clip but a `pose`, and those tagged `gesture`, `jump`, `low` or `special` only if none is plainer.
        #[serde(default)]
        pub tags: Vec<At<String>>,
        /// How tall its agents are. Default: as the cast says.
        pub height: Maybe<Drawn>,
        /// Bodies, parts or tags of the cast, of which every look has each.
        pub with: Maybe<Names>,
        /// The same, of which no look has any.
        pub without: Maybe<Names>,
        /// Odds in place of the cast's.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, f32>")]
        pub odds: Named<At<f32>>,
        /// The tightest circle that they follow on the move. Default: none for people, and about its length for an animal.
        pub turning_radius: Maybe<f32>,
        /// Named numbers and texts that each agent carries. Expressions select on them, and they export as primvars.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, AttributeValue>")]
        pub attributes: Named<At<AttributeValue>>,
        /// Other bodies, parts, heights or colours for some of its agents. Later ones win, but `with` and `without` add up.
        #[serde(default)]
        pub casting: Vec<At<CastingTable>>,
        /// How they get out of the way of a prop whose `role` is `"hazard"`.
        pub escape: Option<EscapeTable>,
        /// Makes ragdolls of those whom a hazard or a falling body strikes, and of riders who are thrown: `true`, or a table.
        pub ragdoll: Maybe<OrTrue<RagdollTable>>,
        /// What they do, in order. With no cue, or after the last, they stay as they are.
        #[serde(default)]
        pub cue: Vec<At<CueTable>>,
    }

    pub struct PlaceTable {
        /// Two corners. Agents land on the floor that is nearest in height; a box with no size is an exact spot.
        pub r#box: Maybe<[Point; 2]>,
        /// The middle of a disc.
        pub disc: Maybe<Point>,
        /// With `disc`: its radius.
        pub radius: Maybe<f32>,
        /// Three or more corners, in order.
        pub polygon: Maybe<Vec<Point>>,
        /// Points that a smooth curve goes through. Agents stand evenly along it, or anywhere within its `width`.
        pub curve: Maybe<Vec<Point>>,
        /// With `curve`: the width of the strip.
        pub width: Maybe<f32>,
        /// The name of a region.
        pub region: Maybe<String>,
        /// With a shape: a grey image that lies over it, with its top toward the back. The brighter, the more agents.
        pub density: Maybe<String>,
        /// A CSV file with a line for each agent: `x`, `y`, `z`, perhaps `heading` in degrees, and any attributes.
        pub points: Maybe<String>,
        /// Objects of the set to sit on, which may have `*`. With a shape, only the seats inside it.
        pub seats: Maybe<String>,
        /// With `curve`: this many rows, of which that is the front one. They face its left, or the group's `facing`.
        pub rows: Maybe<u32>,
        /// With `rows`: how much higher each is than the one before. Default 0.
        pub rise: Maybe<f32>,
        /// `"block"`, `"line"`, `"file"`, `"wedge"` or `"ring"`. It faces the group's `facing`, or its first goal.
        pub formation: Maybe<String>,
        /// With `formation`: the middle of its front row, or of its ring. Default: the origin.
        pub at: Maybe<Point>,
        /// With `formation`: how many are in a full row. Default: as makes it twice as wide as it is deep.
        pub columns: Maybe<u32>,
        /// In a shape, the least distance between two agents, who keep further apart where there is room. In rows,
        /// formations and on benches, the distance from one to the next. Default: 0.55 m, or what their bodies need.
        pub spacing: Maybe<f32>,
        /// With `rows` or `formation`: from one row to the next. Default: 0.85 m, or what their bodies need.
        pub row_spacing: Maybe<f32>,
        /// How far each may be from an exact place. Default 0.
        pub jitter: Maybe<f32>,
    }

    pub struct CastingTable {
        /// Who, as an expression such as `"team == 'home'"`. Default: everyone.
        pub r#where: Maybe<String>,
        /// The names of the cast's bodies that they draw from, which may have `*`.
        #[serde(default)]
        pub bodies: Vec<At<String>>,
        /// Bodies, parts or tags, of which each of them has each.
        pub with: Maybe<Names>,
        /// The same, of which none of them has any.
        pub without: Maybe<Names>,
        /// How tall they are.
        pub height: Maybe<Drawn>,
        /// Their colours, as for a cast.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, Colors>")]
        pub colors: Named<At<Colors>>,
    }

    pub struct EscapeTable {
        /// Each holds on, so as to be clear no more than this many frames before the hazard comes. Default: from a
        /// third to two thirds of a second.
        pub margin: Maybe<Drawn>,
        /// Who dives, if the cast has a `dive` and there is room for one. The others run. Default 0.5.
        pub dive: Maybe<Share>,
        /// Those within this distance of its path start back or run too. Default 3 m.
        pub scatter: Maybe<f32>,
        /// With the group's `ragdoll`: who never notices it. Default 0.
        pub unaware: Maybe<Share>,
    }
}
