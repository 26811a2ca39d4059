//! Lights, haze and bounce light as they were typed.

use crate::values::{At, KeyedNumber, KeyedPoint, Maybe, Point, Unit};

tables! {
    pub struct LightTable {
        /// `"point"`, `"spot"` or `"area"`. Default: a spot with a `cone`, an area with a `size`, and otherwise a point.
        pub kind: Maybe<String>,
        /// Where it is.
        pub position: Maybe<KeyedPoint>,
        /// In place of `position`: a light like it at each of these points.
        #[serde(default)]
        pub positions: Vec<At<Point>>,
        /// What a spot or an area aims at. Default: straight down.
        pub look_at: Maybe<KeyedPoint>,
        /// The light that it gives a metre away, where the sun gives about 4. Default 10.
        pub strength: Maybe<KeyedNumber>,
        /// `"#rrggbb"`. Default white.
        pub color: Maybe<String>,
        /// Of a point or a spot, which sets how soft its shadows are. Default 0.05 m.
        pub radius: Maybe<f32>,
        /// The width and height of an area. Default 1 m each.
        pub size: Maybe<[f32; 2]>,
        /// The degrees across a spot's beam. Default 45.
        pub cone: Maybe<f32>,
        /// The share of that over which it fades. Default 0.25.
        pub softness: Maybe<f32>,
        /// The share by which it wavers, as a flame does. Default 0.
        pub flicker: Maybe<f32>,
        /// Whether it casts shadows. Default true.
        pub shadows: Option<bool>,
        /// All that it shines on: groups and props, which may have `*`, agents' IDs, and `"set"`. Default: everything.
        #[serde(default)]
        pub only: Vec<At<String>>,
        /// What it does not shine on.
        #[serde(default)]
        pub except: Vec<At<String>>,
        /// The light group that it is in, for the pass `lights`. Default `"lamps"`.
        pub group: Maybe<String>,
        /// The `light_rig` that turns it.
        pub rig: Maybe<String>,
    }

    pub struct LightRigTable {
        /// A point on the upright axis that it turns about. Default: the origin.
        pub pivot: Maybe<KeyedPoint>,
        /// Degrees round from the front toward +X. Default 0.
        pub angle: Maybe<KeyedNumber>,
    }

    pub struct HazeTable {
        /// How far one sees through it: at this distance, 5% of a thing's light is left. Default 500 m.
        pub visibility: Maybe<KeyedNumber>,
        /// The height at which it is that thick. Default 0.
        pub floor: Maybe<f32>,
        /// The rise over which it thins to a third. Default 50 m.
        pub height: Maybe<f32>,
        /// Tints the light that it scatters: `"#rrggbb"`. Default white.
        pub color: Maybe<String>,
        /// From 0 to 0.95: how much it glows toward a light. Default 0.4.
        pub forward: Maybe<f32>,
        /// Whether the sun's shadows show in it. Default true.
        pub shafts: Option<bool>,
    }

    pub struct BounceTable {
        /// Multiplies light that has bounced. Default 1.
        pub strength: Maybe<KeyedNumber>,
        /// Tints it: `"#rrggbb"`.
        pub color: Maybe<String>,
        /// How much it takes the colour of what it bounced off: 0 for not at all, and up to 2. Default 1.
        pub saturation: Maybe<f32>,
        /// Whether light on the set is cached, which is faster where it bounces much. Default false.
        pub cache: Option<bool>,
        /// A simpler mesh, as for a set, that bounced light meets in place of the set.
        pub stand_in: Maybe<String>,
        /// That file's unit. Default: what the file says, or else the shot's.
        pub units: Maybe<Unit>,
        /// Its up axis. Default: what the file says, or else the shot's.
        pub up: Maybe<String>,
        /// The most by which it stands proud of the set. Default 0.05 m.
        pub clearance: Maybe<f32>,
    }
}
