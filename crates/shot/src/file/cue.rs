//! A cue as it was typed.

use crate::values::{Drawn, DrawnOrKeyed, Maybe, Point, Share};

tables! {
    pub struct CueTable {
        /// When it cuts in. With none, it starts as the cue before it ends.
        pub when: Option<WhenTable>,
        /// Walk to this point and stand there. If a `go_to` or `go_along` follows, walk through it.
        pub go_to: Option<Point>,
        /// With `go_to`: each agent has its own spot inside this radius. It grows if they do not fit. Default 0.
        pub within: Maybe<f32>,
        /// Walk on in this direction, round whatever is in the way.
        pub go_along: Maybe<Point>,
        /// With `go_to` or `go_along`: units a second. Default: an easy walk for each body.
        pub speed: Maybe<DrawnOrKeyed>,
        /// Stand.
        pub idle: Maybe<bool>,
        /// With `idle`: a point to turn toward. Default: the group's `facing`.
        pub facing: Maybe<Point>,
        /// Stand, then play this clip or action once, from its start.
        pub play: Maybe<String>,
        /// With `play`: play the mirror image. Default false.
        pub mirror: Maybe<Share>,
        /// With `play`: how fast. Default 1.
        pub rate: Maybe<Drawn>,
        /// The cue ends after this many frames at the latest.
        pub duration: Maybe<Drawn>,
    }

    pub struct WhenTable {
        /// At this frame.
        pub frame: Maybe<Drawn>,
    }
}
