//! Spills as they were typed.

use super::FieldTable;
use crate::values::{At, Maybe, Point};

tables! {
    pub struct SpillTable {
        /// What exports and `[[material]]` call it. Default `"spill"`.
        pub name: Maybe<String>,
        /// Two opposite corners of a volume that is let go at once.
        pub r#box: Maybe<[Point; 2]>,
        /// The frame at which that is let go. Until then it keeps its shape. Default: the shot's first.
        pub frame: Maybe<f64>,
        /// In place of a box: the mouth of a pour.
        pub position: Maybe<Point>,
        /// Litres a second that it pours, whatever the shot's units. Default 10.
        pub flow: Maybe<f32>,
        /// The way that it pours. Default: down.
        pub direction: Maybe<Point>,
        /// With which it pours. This and `flow` give its width. Default 2 m/s.
        pub speed: Maybe<f32>,
        /// The first and the last frame of the pour, which may begin before the shot. Default: the shot's.
        pub during: Maybe<[f64; 2]>,
        /// The prop that the box or the mouth rides on, and is in the space of.
        pub on: Maybe<String>,
        /// The side of the cube that a particle stands for. Half of it takes about twelve times as long. Default: what makes
        /// 20,000 particles in all, but at least 0.01 m.
        pub size: Maybe<f32>,
        /// The share of gravity that it feels. Default 1.
        pub weight: Maybe<f32>,
        /// From 0, as water, to 1, as mud: how it drags on itself and sticks to solids. Default 0.
        pub viscosity: Maybe<f32>,
        /// From 0 to 4: multiplies how it holds together in strings and puddles. Default 1.
        pub cohesion: Maybe<f32>,
        /// From 0 to 3: multiplies how hard legs kick it up. Default 1.
        pub splash: Maybe<f32>,
        /// Fields that move it.
        #[serde(default)]
        pub field: Vec<At<FieldTable>>,
        /// Curves that carry it.
        #[serde(default)]
        pub guide: Vec<At<GuideTable>>,
        /// `"#rrggbb"`, which tints what shows through it. This and the keys below simulate nothing again. Default: a pale grey.
        pub color: Maybe<String>,
        /// From 0, clear, to 1, as paint. Default 0.
        pub opacity: Maybe<f32>,
        /// Multiplies its foam. Default 1.
        pub foam: Maybe<f32>,
        /// Multiplies the number of its droplets. Default 1.
        pub spray: Maybe<f32>,
    }

    pub struct GuideTable {
        /// The points that it passes through, in the world. It lets go at the last.
        pub curve: Maybe<Vec<Point>>,
        /// With which it carries the liquid, whatever gravity does. Default 2 m/s.
        pub speed: Maybe<f32>,
        /// At which its hold has faded to nothing. Default 0.5 m.
        pub radius: Maybe<f32>,
    }
}
