//! A region as it was typed.

use crate::values::{Maybe, Point};

tables! {
    pub struct RegionTable {
        /// Two corners.
        pub r#box: Maybe<[Point; 2]>,
        /// The middle of a disc.
        pub disc: Maybe<Point>,
        /// With `disc`: its radius.
        pub radius: Maybe<f32>,
        /// Three or more corners, in order.
        pub polygon: Maybe<Vec<Point>>,
        /// A strip along a smooth curve through these points.
        pub curve: Maybe<Vec<Point>>,
        /// With `curve`: the strip's width.
        pub width: Maybe<f32>,
        /// The lowest and the highest floor that it takes in. Default: all.
        pub heights: Maybe<[f32; 2]>,
    }
}
