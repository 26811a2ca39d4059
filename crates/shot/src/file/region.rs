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
        /// Not in an `area`: how many metres of plain ground people would walk to spare themselves one of this. Where
        /// regions overlap, the smallest has the say. Default 1.
        pub cost: Maybe<f32>,
        /// Not in an `area`: makes it a gate that is shut until this frame. People come up to it and wait.
        pub opens: Maybe<f64>,
        /// Not in an `area`: makes it a gate that is shut from this frame on, or until `opens` if that is later.
        pub shuts: Maybe<f64>,
    }
}
