//! A cue as it was typed.

use std::collections::BTreeMap;

use super::{CycleValue, FaceValue, Named, RagdollTable};
use crate::values::{
    At, Choice, Drawn, Formula, Maybe, Names, OrTrue, PathOrName, Point, Roam, Share, Target, TrueOrName,
};

tables! {
    pub struct CueTable {
        /// What `then` and `from` call it, and what neighbours see.
        pub label: Maybe<String>,
        /// When it cuts in. With none, it starts as the cue before it ends.
        pub when: Maybe<WhenTable>,
        /// Who takes it, as an expression such as `"team == 'home'"`. The others pass it by.
        pub r#where: Maybe<String>,
        /// The label of the cue that follows it, or several to draw from. Default: the next in the list.
        pub then: Maybe<Choice>,
        /// The cue ends after this many frames at the latest.
        pub duration: Maybe<Drawn>,
        /// Walk to this point and stand there. If what follows travels too, or removes them, walk through it.
        pub go_to: Maybe<Point>,
        /// With `go_to`: each agent has its own spot inside this radius, which grows if they do not fit. Default 0.
        /// It does not go with `formation`.
        /// With `flee`: they run until they are this far off. Default 20 m.
        pub within: Maybe<f32>,
        /// Walk on in this direction, round whatever is in the way.
        pub go_along: Maybe<Point>,
        /// Walk a smooth path through these points, for ever if the last is the first. With the name of a region
        /// along a `curve`, walk that. With an agent's ID or a group's name, walk where that leader has.
        pub follow: Maybe<PathOrName>,
        /// With `follow`: the width that they spread over. Default 0.
        pub width: Maybe<f32>,
        /// Stroll about: in a named region, within a radius of where they are, or with `true` within 10 m.
        pub wander: Maybe<Roam>,
        /// With `wander`: frames that they stand between strolls. Default: up to three seconds, and none for a flock.
        pub pause: Maybe<Drawn>,
        /// Wait in a line through these points, from its head back. The cue ends once they have been served.
        pub queue: Maybe<Vec<Point>>,
        /// With `queue`: frames that each spends at its head. Default: two to four seconds.
        pub serve: Maybe<Drawn>,
        /// Run from this, until it is `within` away.
        pub flee: Maybe<Target>,
        /// Keep together as a herd on the way. By itself, wander as one.
        pub flock: Maybe<bool>,
        /// With `go_to`, `go_along` or a path: keep formation. `true` is the one that they stand in; `"block"`,
        /// `"line"`, `"file"`, `"wedge"` and `"ring"` are formed on the way.
        pub formation: Maybe<TrueOrName>,
        /// With a named `formation`: how many are in a full row.
        pub columns: Maybe<u32>,
        /// With a named `formation`, a `queue` or a leader: from one to the next. Default: what their bodies need.
        pub spacing: Maybe<f32>,
        /// With whatever travels: units a second. Default: an easy walk for each body, or a run to `flee`.
        pub speed: Maybe<Formula>,
        /// With `go_to` or a path: the frame on which they get there. They wait or hurry as that needs.
        pub arrive: Maybe<Drawn>,
        /// Stand.
        pub idle: Maybe<bool>,
        /// A point to turn toward, with `idle` or on arriving. Default with `idle`: the group's `facing`.
        pub facing: Maybe<Point>,
        /// Sit down where they are or, with a name that may have `*`, on the nearest free seat of those objects.
        pub sit: Maybe<TrueOrName>,
        /// Stand, then play a clip or an action. Names may have `*`; of several, each agent draws one.
        pub play: Maybe<Choice>,
        /// With `play`: play only on `"upper_body"`, `"arms"`, `"left_arm"`, `"right_arm"`, `"head"`, `"face"` or
        /// a joint and what hangs from it, over whatever else they do.
        pub joints: Maybe<Names>,
        /// With `play`: go on until the cue ends, drawing clips anew. Default false.
        pub r#loop: Maybe<bool>,
        /// With `play`: play the mirror image. Default false.
        pub mirror: Maybe<Share>,
        /// With `play`: how fast. Default 1.
        pub rate: Maybe<Drawn>,
        /// With `play`: how far into the clip it starts, from 0 to 1. Default 0, or anywhere with `loop`.
        pub phase: Maybe<Drawn>,
        /// Look at this meanwhile.
        pub look_at: Maybe<Target>,
        /// With `look_at`: frames by which each is late in turning. Default: up to 0.4 s.
        pub look_delay: Maybe<Drawn>,
        /// An expression such as `"smile"`, or `"talk"` or `"cheer"`, or controls such as `{ jaw_open = 0.3 }`.
        pub face: Maybe<FaceValue>,
        /// `"relaxed"`, `"open"`, `"grip"` or `"fist"`, or `[left, right]`. Default: as the clips have them.
        pub hands: Maybe<Names>,
        /// Plays the cast's cycles otherwise while the cue lasts: `{ NAME = amount }`, or
        /// `{ NAME = { rate = 1 } }` to start one anew.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        #[schemars(with = "BTreeMap<String, CycleValue>")]
        pub cycles: Named<At<CycleValue>>,
        /// `"quadruped"` takes people down onto hands and feet. Default `"biped"`.
        pub stance: Maybe<String>,
        /// Gives them to physics: `true`, or a table. While they are down their cues wait. Those who keep their feet are
        /// let go as the cue ends.
        pub ragdoll: Maybe<OrTrue<RagdollTable>>,
        /// Throw their riders, who become ragdolls.
        pub throw: Maybe<bool>,
        /// Give this signal as the cue begins.
        pub signal: Maybe<String>,
        /// Leave the shot. This is a sink.
        pub remove: Maybe<bool>,
    }

    pub struct WhenTable {
        /// At this frame.
        pub frame: Maybe<Drawn>,
        /// As this signal is given.
        pub signal: Maybe<String>,
        /// As the agent's cue ends or, with a group's name, as the last of that group stops travelling.
        pub arrived: Maybe<TrueOrName>,
        /// While this is `within` a distance.
        pub near: Maybe<Target>,
        /// While someone `within` a distance is on a cue with this label, or `"escape"` from a hazard.
        pub neighbour: Maybe<String>,
        /// With `near` or `neighbour`: the distance. Default 3 m and 2 m.
        pub within: Maybe<f32>,
        /// While the agent is in this region.
        pub region: Maybe<String>,
        /// While this expression is true.
        pub r#if: Maybe<String>,
        /// With `frame`, `signal` or `arrived`, the share who answer. Otherwise, the chance in each second.
        pub chance: Maybe<f32>,
        /// Frames from then until the cue begins. Default 0, or a sixth to half a second for a `neighbour`.
        pub delay: Maybe<Formula>,
        /// The labels of the cues that it can cut into, or `"any"`. Default: those before it in the list.
        pub from: Maybe<Names>,
    }
}
