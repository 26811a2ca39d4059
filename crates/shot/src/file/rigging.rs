//! A cast's faces, muscles and correctives as they were typed, and the values that cues give faces and hands.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::values::{Drawn, Keys, Maybe, Names, Point};

/// A number from 0 to 1, a range `[low, high]`, or `{ keys = [[frame, number], ...] }`.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, a range [low, high], or { keys = [[frame, number], ...] }")]
pub enum Level {
    Drawn(Drawn),
    Keyed(Keys<f32>),
}

/// An expression's name, a list of names to draw from, or `{ NAME = level, ... }` of controls and expressions.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected an expression's name, a list of names, or { CONTROL = value, ... } with numbers, ranges or keys"
)]
pub enum FaceValue {
    Named(Names),
    Mixed(BTreeMap<String, Level>),
}

/// A morph's name, a list of names, a number that multiplies the control's travel, or
/// `{ morph = NAMES, joint = NAME, turn = [x, y, z], move = [x, y, z], gain = number }`, with any of those.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a morph's name, a list of names, a gain, or a table of `morph`, `joint`, `turn`, `move` and `gain`"
)]
pub enum ControlValue {
    Gain(f32),
    Morphs(Names),
    Whole {
        morph: Option<Names>,
        joint: Option<String>,
        turn: Option<[f32; 3]>,
        r#move: Option<Point>,
        gain: Option<f32>,
    },
}

/// How much of a cycle, from 0 to 1; or `{ rate = number, amount = number }`, which also plays it anew from its first
/// frame. Each number can be a range.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected an amount, or a table of `rate` and perhaps `amount`")]
pub enum CycleValue {
    Amount(Drawn),
    Anew { amount: Option<Drawn>, rate: Drawn },
}

tables! {
    pub struct CycleTable {
        /// Moving points for some of the bodies' meshes: a point cache, Alembic, USD or FBX, as `FILE` or `FILE#CLIP`.
        pub file: Maybe<String>,
        /// What cues and edits call it. Default: its file's name.
        pub name: Maybe<String>,
        /// The clip that the body played as it was made. It then shows whenever that clip does. Default: it was made
        /// on the body at rest, and shows throughout.
        pub clip: Maybe<String>,
        /// How much of it agents have, from 0 to 1. Default 1.
        pub amount: Maybe<Drawn>,
        /// Without `clip`: how fast. Default 1.
        pub rate: Maybe<Drawn>,
        /// Without `clip`: whether it repeats, from a frame that each agent draws. Default true.
        pub r#loop: Maybe<bool>,
    }

    pub struct CorrectiveTable {
        /// The morph that is driven. With `on`, it is the name of the muscle that is made.
        pub morph: Maybe<String>,
        /// The joint whose `bend` or `twist` drives it: a name, or a part such as `"left_forearm"`.
        pub joint: Maybe<String>,
        /// The degrees from a straight limb at which the morph is 0 and 1.
        pub bend: Maybe<[f32; 2]>,
        /// With `bend`: the only way that counts, as for `side`. Default: any.
        pub toward: Maybe<Names>,
        /// The degrees about the bone at which the morph is 0 and 1, clockwise as seen from the joint.
        pub twist: Maybe<[f32; 2]>,
        /// Controls of the face that drive it. The morph's weight is the product of all that drives it.
        pub controls: Maybe<Names>,
        /// Makes the morph: a muscle on this joint's bone.
        pub on: Maybe<String>,
        /// With `on`: `"front"`, `"back"`, `"left"`, `"right"`, `"up"`, `"down"`, or a list for between them, on a body
        /// with its arms out and its palms down. Default `"front"`.
        pub side: Maybe<Names>,
        /// With `on`: where the muscle begins and ends, from 0 at the joint to 1 at the bone's end. Default `[0.1, 0.9]`.
        pub along: Maybe<[f32; 2]>,
        /// With `on`: degrees that it reaches round the bone to either side. Default 90.
        pub spread: Maybe<f32>,
        /// With `on`: how far it swells, as a share of the skin's distance from the bone. Default 0.25.
        pub bulge: Maybe<f32>,
    }
}
