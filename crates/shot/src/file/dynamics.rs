//! What swings, falls, blows and grows, as it was typed.

use super::RegionTable;
use crate::values::{At, Drawn, KeyedNumber, KeyedPoint, Maybe, Names, Point};

tables! {
    pub struct LooseTable {
        /// Cloth round the legs: the names of materials or of meshes, which may have `*`. A dress or a long coat too.
        pub skirt: Maybe<Names>,
        /// The same for cloth from the shoulders.
        pub cape: Maybe<Names>,
        /// The same for hair or a mane. What is too short to swing is left as it is.
        pub hair: Maybe<Names>,
        /// The first joint of a tail, an ear or any other strand of the body's own joints. An animal has `"tail_1"`.
        pub tail: Maybe<Names>,
        /// Materials or meshes that are cloth held by one edge. The stock has `"flag"` and `"pennon"`.
        pub flag: Maybe<Names>,
        /// Materials that each make one shell of a flame. The stock torch has `"flame_*"`.
        pub flame: Maybe<Names>,
        /// How many chains it has, or for hair at most. Default: 18 for a skirt, 10, 8, 1, 7 and 4 for the others.
        pub chains: Maybe<usize>,
        /// How many joints each has. Default: 9 for a skirt, 10, 5, its own, 13 and 6 for the others.
        pub joints: Maybe<usize>,
        /// The share of the body's height under which it is loose. Default: at the waist, the shoulders or the ears.
        pub from: Maybe<f32>,
        /// The side of a flag or a flame that is held, such as `"Y"` for a hanging banner. Default: that at its pole.
        pub edge: Maybe<String>,
        /// How far it keeps off the body. Default 0.015 m.
        pub clearance: Maybe<f32>,
        /// From 0, as limp as a chain, to 1, nearly as it is skinned.
        pub stiffness: Maybe<KeyedNumber>,
        /// How soon it settles, from 0 to 1.
        pub damping: Maybe<KeyedNumber>,
        /// How much the air takes it along, from 0 to 1.
        pub air: Maybe<KeyedNumber>,
        /// Multiplies gravity, from -5 to 5. Default 1, and -2.5 for a flame, which is its lift.
        pub weight: Maybe<KeyedNumber>,
        /// For a flag: from 0, quick and real, to 1, broad and stylised. Default 0.
        pub style: Maybe<KeyedNumber>,
        /// For a flame: how much its own eddies shake it, from 0 to 1. Default 0.5.
        pub flicker: Maybe<KeyedNumber>,
        /// What pulls it.
        #[serde(default)]
        pub magnet: Vec<At<MagnetTable>>,
        /// On top: how much of the swinging shows, from 0 to 3. Default 1.
        pub amount: Maybe<KeyedNumber>,
        /// On top: degrees by which it is raised outward. Default 0.
        pub lift: Maybe<KeyedNumber>,
        /// On top: degrees by which its ends are turned about its middle. Default 0.
        pub twist: Maybe<KeyedNumber>,
        /// On top: multiplies its length. Default 1.
        pub scale: Maybe<KeyedNumber>,
        /// On top: the frame of the swinging that each frame shows, as `{ keys = [[frame, frame], ...] }`.
        pub time: Maybe<KeyedNumber>,
        /// On top, for a flame: how many times a second its texture goes round. Default 1.
        pub spin: Maybe<f32>,
        /// On top, for a flame: its light a metre away, where full sunlight is about 4. Default 2.
        pub light: Maybe<KeyedNumber>,
        /// On top, for a flame: the colour of that. Default `"#ffb060"`.
        pub color: Maybe<String>,
    }

    pub struct MagnetTable {
        /// Where it is in the world.
        pub position: Maybe<KeyedPoint>,
        /// Or where it is from each wearer's feet, as they face the front.
        pub offset: Maybe<KeyedPoint>,
        /// Its pull over that of gravity, from -20 to 20. Default 2.
        pub strength: Maybe<KeyedNumber>,
        /// How far off that has died away. Default 2 m.
        pub radius: Maybe<KeyedNumber>,
    }

    pub struct RagdollTable {
        /// How hard the muscles follow the playing clip, from 0 to 1. It fades once they have landed. Default 0.15, or
        /// 0.8 with `balance` or `limp`.
        pub strength: Maybe<KeyedNumber>,
        /// How hard they are to knock off their feet, from 0 to 1. Default 0, or 1 with `limp`.
        pub balance: Maybe<KeyedNumber>,
        /// Parts or joints, as for a cue's `joints`, or `"legs"`, that have no strength.
        pub limp: Maybe<Names>,
        /// The velocity that a blow gives them, in units a second.
        pub push: Maybe<Point>,
        /// With `push`: the part or the joint that takes it. Default: the chest.
        pub at: Maybe<String>,
        /// `"left_hand"`, `"right_hand"` or both take hold of what is nearest, or else stay where they are.
        pub hold: Maybe<Names>,
        /// With `hold`: the most that a hand holds, over the body's weight. At 0 it lets go. Default 2.
        pub grip: Maybe<KeyedNumber>,
        /// Frames that they lie for once they are still. Default: one to three seconds.
        pub lie: Maybe<Drawn>,
        /// Whether they get up, if the cast has a `get_up`. Default true.
        pub get_up: Option<bool>,
    }

    pub struct WindTable {
        /// In units a second, up to 60 m. Default: still air.
        pub velocity: Maybe<KeyedPoint>,
        /// How much stronger and weaker gusts make it, from 0 to 1. They travel with it. Default 0.4.
        pub gusts: Maybe<KeyedNumber>,
        /// The speed of its eddies, up to 30 m a second. Default: a fifth of its own.
        pub turbulence: Maybe<KeyedNumber>,
        /// From one gust to the next. Eddies are smaller. Default 10 m.
        pub size: Maybe<f32>,
        /// Its middle, if it is not everywhere.
        pub position: Maybe<KeyedPoint>,
        /// With `position`: how far off it has died away. Default 5 m.
        pub radius: Maybe<KeyedNumber>,
    }

    pub struct DynamicsTable {
        /// In units a second squared, up to 100 m. Default: 9.81 m downward.
        pub gravity: Maybe<KeyedPoint>,
        /// How many frames what is loose swings for before it is seen. Default: a second.
        pub preroll: Maybe<u32>,
        /// Makes the wind, the grass and all that is loose on the last frame lead into the first. Default false.
        pub r#loop: Option<bool>,
        /// Those who ever come this near the camera are swung one by one. The others play what was baked for their
        /// clips. Default: everyone in a crowd of up to 1,000, or else 30 m.
        pub near: Maybe<f32>,
    }

    pub struct GrassTable {
        /// What exports call it. Default `"grass"`.
        pub name: Maybe<String>,
        /// The named region that it grows in.
        pub region: Maybe<String>,
        /// Or a shape that is written here.
        pub area: Maybe<RegionTable>,
        /// Blades to a square metre, from 1 to 20,000. Default 400.
        pub blades: Maybe<f32>,
        /// The share of those that are made, for quick tests. Each stays just as it is among all. Default 1.
        pub density: Maybe<f32>,
        /// Of a blade. Default: from 0.2 to 0.45 m.
        pub height: Maybe<Drawn>,
        /// Of a blade. Default 0.009 m.
        pub width: Maybe<f32>,
        /// Its colour. Default: green, or white under a `painting`.
        pub color: Maybe<String>,
        /// A PNG or a JPEG from which each blade takes the colour at its root.
        pub painting: Maybe<String>,
        /// With `painting`: `"above"`, over the box round the grass as a terrain's image lies, or `"camera"`. Default above.
        pub projection: Maybe<String>,
        /// With `projection = "camera"`: the frame that was painted over. Default: the first.
        pub frame: Maybe<f64>,
        /// Colours that multiply that, from the root to the tip. Default `["#909080", "#f0f0e0", "#ffffe0"]`.
        pub ramp: Maybe<Names>,
        /// How well it stands up to the wind, from 0 to 1. Default 0.5.
        pub stiffness: Maybe<KeyedNumber>,
        /// Multiplies its height. Default 1.
        pub scale: Maybe<KeyedNumber>,
        /// The frame of the wind that each frame shows in it.
        pub time: Maybe<KeyedNumber>,
        /// Frames that it takes to rise again behind an agent. Default: two seconds.
        pub recovery: Maybe<f32>,
    }
}
