//! What takes footprints, and water, as they were typed.

use super::RegionTable;
use crate::values::{At, Maybe, Point};

tables! {
    pub struct FootprintsTable {
        /// `"snow"`, `"sand"`, `"mud"` or `"ice"`, which gives the defaults of the rest. Default snow.
        pub kind: Maybe<String>,
        /// What exports, maps and `[[material]]` call it. Default: its kind.
        pub name: Maybe<String>,
        /// The named region that it lies in.
        pub region: Maybe<String>,
        /// Or a shape that is written here.
        pub area: Maybe<RegionTable>,
        /// How deep it lies, from 0.005 to 1 m. Snow's is 0.07 m.
        pub depth: Maybe<f32>,
        /// Its colour, `"#rrggbb"`.
        pub color: Maybe<String>,
        /// How far the sides of a print run, from 0, upright, to 1, as dry sand's.
        pub slump: Maybe<f32>,
        /// How lumpy the edges of prints are, from 0 to 2. Snow's is 1.
        pub crumbs: Maybe<f32>,
        /// How deeply they are cracked, from 0 to 1.
        pub cracks: Maybe<f32>,
        /// How uneven it is before it is trodden, from 0 to 1.
        pub drifts: Maybe<f32>,
        /// The same for its small bumps.
        pub clods: Maybe<f32>,
        /// Multiplies the lumps that feet kick up, from 0 to 20. Default 1, and 0 for ice.
        pub kicks: Maybe<f32>,
        /// Tracks along curves, which need no animation.
        #[serde(default)]
        pub trail: Vec<At<TrailTable>>,
        /// The first and the last frame whose maps a USD export writes beside itself, as EXR. Default: none.
        pub maps: Maybe<[i32; 2]>,
        /// From one point of its mesh in USD to the next. Default 0.04 m.
        pub export_cell: Maybe<f32>,
    }

    pub struct TrailTable {
        /// The points that it passes through.
        pub curve: Maybe<Vec<Point>>,
        /// `"feet"`, `"hooves"` or `"wheel"`. Default feet.
        pub of: Maybe<String>,
        /// A print's length, or a wheel's width. Default 0.28 m for feet, 0.11 m for hooves and 0.15 m for a wheel.
        pub size: Maybe<f32>,
        /// From a left print to the next right one. Default 0.68 m.
        pub step: Maybe<f32>,
        /// The frames at which it begins and ends. Default: it has always been there.
        pub frames: Maybe<[i32; 2]>,
    }

    pub struct WaterTable {
        /// What exports, maps and `[[material]]` call it. Default `"water"`.
        pub name: Maybe<String>,
        /// The named region that it lies in.
        pub region: Maybe<String>,
        /// Or a shape that is written here.
        pub area: Maybe<RegionTable>,
        /// The height of its surface at rest. Default 0.25 m.
        pub level: Maybe<f32>,
        /// The colour under its gloss, `"#rrggbb"`. Default: a dark green.
        pub color: Maybe<String>,
        /// The height of its swell, from trough to crest. Default 0.03 m.
        pub swell: Maybe<f32>,
        /// From one crest of that to the next. Default 3 m.
        pub swell_length: Maybe<f32>,
        /// The speed of those crests. Default: that of such waves on deep water.
        pub swell_speed: Maybe<f32>,
        /// The way that they go. Default `[1, 0, 0]`.
        pub toward: Maybe<Point>,
        /// How far they stray from that way and that length, from 0 to 1. Default 0.6.
        pub spread: Maybe<f32>,
        /// How steep the shorter waves on the swell are, from 0 to 3. Default 0.3, or 0 with `swell = 0`.
        pub chop: Maybe<f32>,
        /// Multiplies the height of the ripples that agents and props make. Default 1.
        pub ripples: Maybe<f32>,
        /// From one crest of those to the next. Default 0.2 m.
        pub ripple_length: Maybe<f32>,
        /// Their speed. Default: that of such waves on deep water.
        pub ripple_speed: Maybe<f32>,
        /// Frames that they last. Default: four seconds.
        pub ripple_life: Maybe<f32>,
        /// The first and the last frame whose maps a USD export writes beside itself, as EXR. Default: none.
        pub maps: Maybe<[i32; 2]>,
        /// From one point of its mesh in USD to the next. Default 0.1 m.
        pub export_cell: Maybe<f32>,
    }
}
