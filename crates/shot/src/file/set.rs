//! The set and the props as they were typed.

use super::LooseTable;
use crate::values::{At, KeyedNumber, KeyedPoint, Maybe, Point, Unit};

tables! {
    pub struct SetTable {
        /// An `.abc`, `.fbx`, `.glb`, `.obj` or `.usd` file, or a stock set such as `"stock:square"`. What moves in the file
        /// moves in the shot.
        pub mesh: Maybe<String>,
        /// The file's unit. Default: what the file says, or else the shot's.
        pub units: Maybe<Unit>,
        /// The file's up axis. Default: what the file shows, or else the shot's.
        pub up: Maybe<String>,
        /// Added to the frames of the file's animation. Default 0.
        pub frame_offset: Maybe<f64>,
        /// Whether it is in the camera's `plate` already, so that it only hides the crowd and catches its shadows.
        /// Default true.
        pub holdout: Option<bool>,
        /// Ground from a height image, beside the mesh or in place of one. It is the object `"terrain"`.
        pub terrain: Maybe<TerrainTable>,
        /// The names of the objects that are walked on, which may have `*`. With this list, objects that are in no
        /// list are obstacles. Default: all.
        #[serde(default)]
        pub ground: Vec<At<String>>,
        /// The objects that are walked round and never on, however low they are. This wins over `ground`.
        #[serde(default)]
        pub obstacles: Vec<At<String>>,
        /// The moving objects that people escape from.
        #[serde(default)]
        pub hazards: Vec<At<String>>,
        /// The objects that are only rendered and exported. This wins over the other lists.
        #[serde(default)]
        pub scenery: Vec<At<String>>,
    }

    pub struct TerrainTable {
        /// A grey PNG of 8 or 16 bits, or a JPEG. Seen from above, +X is to its right and the front (+Z; with Z up, -Y)
        /// is at its bottom.
        pub image: Maybe<String>,
        /// Its width and depth on the ground.
        pub size: Maybe<[f32; 2]>,
        /// The heights of black and of white.
        pub heights: Maybe<[f32; 2]>,
        /// Where its middle is, at height 0. Default: the origin.
        pub position: Maybe<Point>,
        /// The most vertices along a side. A larger image is sampled down to it. Default 1025.
        pub resolution: Maybe<u32>,
        /// Its colour, `"#rrggbb"`. Default: grass green, or white under a `texture`.
        pub color: Maybe<String>,
        /// A PNG or a JPEG that is laid over it.
        pub texture: Maybe<String>,
    }

    pub struct PropTable {
        /// What cues, edits and exports call it. Default `"prop"`, with a number after the first.
        pub name: Maybe<String>,
        /// A file as for a set, `"stock:truck"`, `"stock:locomotive"`, `"stock:carriage"`,
        /// `"stock:flag"`, `"stock:torch"`, `"stock:pine"` or `"stock:oak"`. `FILE#NAME` takes some of its objects.
        /// Its nose is to the front: +Z, or with Z up, -Y.
        pub mesh: Maybe<String>,
        /// The file's unit. Default: what the file says, or else the shot's.
        pub units: Maybe<Unit>,
        /// The file's up axis. Default: what the file says, or else the shot's.
        pub up: Maybe<String>,
        /// Multiplies its size. Default 1.
        pub scale: Maybe<f32>,
        /// Added to the frames of the file's animation. Default 0.
        pub frame_offset: Maybe<f64>,
        /// Where its origin is. Default: it goes where its file takes it.
        pub position: Maybe<KeyedPoint>,
        /// Degrees round from the front toward +X. Default: along its path.
        pub heading: Maybe<KeyedNumber>,
        /// Degrees by which its nose is raised. Default 0.
        pub pitch: Maybe<KeyedNumber>,
        /// Degrees by which its left side is raised. Default 0.
        pub roll: Maybe<KeyedNumber>,
        /// Its flags and its flames.
        #[serde(default)]
        pub loose: Vec<At<LooseTable>>,
        /// `"obstacle"`: people walk round it. `"hazard"`: they escape from it. `"platform"`: it carries those who
        /// stand on it. `"scenery"`: it is only seen. Default `"obstacle"`.
        pub role: Maybe<String>,
    }
}
