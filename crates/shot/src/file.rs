//! A shot as it was typed. The comments here are the reference page and the schema's descriptions.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::values::{At, Colors, Drawn, DrawnOrKeyed, KeyedNumber, KeyedPoint, Maybe, Paths, Point, Share, Unit};

macro_rules! tables {
    ($($table:item)*) => {$(
        #[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        $table
    )*};
}

/// Tables that the user names.
pub type Named<T> = BTreeMap<At<String>, T>;

tables! {
    /// A Walla shot.
    pub struct ShotFile {
        /// The version of the shot format: 1.
        pub format: Maybe<u32>,
        /// Files that are merged in first. Tables merge, this file wins on a value, and `[[...]]` entries add up.
        pub include: Option<Paths>,
        /// The first and the last frame. Every shot has them.
        pub frames: Maybe<[i32; 2]>,
        /// Frames a second. Default 24.
        pub fps: Maybe<f64>,
        /// How many frames before the first the simulation starts, with everyone in their places. Default 0.
        pub preroll: Maybe<u32>,
        /// Another seed gives another take of the same shot. Default 0.
        pub seed: Option<i64>,
        /// The unit of every length and speed in the shot, and of its exports. Default metres.
        pub units: Maybe<Unit>,
        /// The way up in the shot and its exports: `"Y"` or `"Z"`. Default Y.
        pub up: Maybe<String>,
        /// What the crowd walks on and around. With none, the ground is an endless plane at height 0.
        pub set: Option<SetTable>,
        /// Bodies and the clips that they share.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, CastTable>")]
        pub cast: Named<CastTable>,
        /// Agents that are placed and cued together.
        #[serde(default)]
        pub group: Vec<At<GroupTable>>,
        /// The camera. With none, one is placed to see where the groups start.
        pub camera: Option<CameraTable>,
        /// The sun.
        pub sun: Option<SunTable>,
        /// The sky.
        pub sky: Option<SkyTable>,
        /// How frames are rendered.
        pub render: Maybe<RenderTable>,
    }

    pub struct SetTable {
        /// An `.obj`, `.gltf` or `.glb` file, or `"stock:square"`.
        pub mesh: Maybe<String>,
        /// The file's unit. Default: what the file says, or else the shot's.
        pub units: Maybe<Unit>,
        /// The file's up axis. Default: what the file shows, or else the shot's.
        pub up: Maybe<String>,
    }

    pub struct CastTable {
        /// Skinned characters, of which each agent draws one. `"stock:people"` is the stock's.
        #[serde(default)]
        pub bodies: Paths,
        /// Takes and keyed clips that agents choose among, as `FILE` or `FILE#CLIP`. `"stock:clips"` is the stock's.
        #[serde(default)]
        pub clips: Paths,
        /// Clips that play only when a cue names them: `NAME = "FILE"` or `NAME = "FILE#CLIP"`.
        #[serde(default)]
        pub actions: BTreeMap<String, At<String>>,
        /// How tall its agents are. Default: as their bodies are.
        pub height: Maybe<Drawn>,
        /// Colours that agents draw, by the name of the material whose base colour they replace.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, Colors>")]
        pub colors: Named<At<Colors>>,
        /// Corrections for the bodies whose file names match `NAME`, which may have `*`.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, BodyTable>")]
        pub body: Named<BodyTable>,
        /// Corrections for the clips and actions that match `NAME`, which may have `*`.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, ClipTable>")]
        pub clip: Named<ClipTable>,
    }

    pub struct BodyTable {
        /// The file's unit. Default: metres, unless that makes no plausible body.
        pub units: Maybe<Unit>,
        /// The file's up axis, such as `"Z"`. Default: from the skeleton.
        pub up: Maybe<String>,
        /// The way the body faces in its file, such as `"-Y"`. Default: from its feet.
        pub facing: Maybe<String>,
        /// Which joint is which, as `ROLE = "JOINT"`. The roles are `hips`, `head`, and `left_` or `right_` before
        /// `thigh`, `shin`, `foot`, `toe`, `upper_arm`, `forearm` and `hand`.
        #[serde(default)]
        pub map: BTreeMap<String, At<String>>,
    }

    pub struct ClipTable {
        /// Makes this table a clip of its own, cut from `FILE` or `FILE#CLIP`. One take can be cut many times.
        pub from: Maybe<String>,
        /// What cues call it. Default: its name in its file, or the file's.
        pub name: Maybe<String>,
        /// The first and last frames that are used, counted from 0 as `walla inspect` counts them. Default: all but
        /// an opening T-pose and glitches at the ends.
        pub range: Maybe<[f32; 2]>,
        /// Whether its end joins its start. Default: whether the two poses match.
        pub r#loop: Option<bool>,
        /// Tags that groups choose it by, beside those that are found: `idle`, `walk`, `run`, `turn`, `start`, `stop`,
        /// `gesture`, `jump`, `low`, `pose`, `special`.
        #[serde(default)]
        pub tags: Vec<String>,
        /// Whether its mirror image is used too. Default true.
        pub mirror: Option<bool>,
        /// When its feet are planted. Default: found from their speed and height.
        pub contacts: Option<ContactsTable>,
        /// Its true frames a second, if its file is wrong.
        pub fps: Maybe<f32>,
        /// The file's unit. Travel is scaled by leg length, so this changes only what is reported.
        pub units: Maybe<Unit>,
        /// The file's up axis. Default: from the motion.
        pub up: Maybe<String>,
        /// The way the performer faces in the file's base pose. Default: from their feet.
        pub facing: Maybe<String>,
        /// Which joint is which, as for a body.
        #[serde(default)]
        pub map: BTreeMap<String, At<String>>,
    }

    pub struct ContactsTable {
        /// The left foot's contacts, as `[[from, to], ...]` in the source's frames.
        pub left: Maybe<Vec<[f32; 2]>>,
        /// The right foot's.
        pub right: Maybe<Vec<[f32; 2]>>,
    }

    pub struct GroupTable {
        /// Its agents' IDs are `NAME_0`, `NAME_1` and so on. Default `"group"`, with a number after the first.
        pub name: Maybe<String>,
        /// Its cast. Default: the shot's only one.
        pub cast: Maybe<String>,
        /// How many agents. Default 1.
        pub count: Maybe<u64>,
        /// Where they are on the first frame. Default: a square around the origin that holds them easily.
        pub place: Maybe<PlaceTable>,
        /// A point that those who stand are turned toward. Default: their first goal, or any way.
        pub facing: Option<Point>,
        /// Its agents use only the clips with one of these tags, and the cast's idles if those have none. Default:
        /// every clip but a `pose`, and those tagged `gesture`, `jump`, `low` or `special` only if none is plainer.
        #[serde(default)]
        pub tags: Vec<At<String>>,
        /// How tall its agents are. Default: as the cast says.
        pub height: Maybe<Drawn>,
        /// What they do, in order. With no cue, or after the last, they stand.
        #[serde(default)]
        pub cue: Vec<At<CueTable>>,
    }

    pub struct PlaceTable {
        /// Two corners. Agents land on the floor that is nearest in height; a box with no size is an exact spot.
        pub r#box: Option<[Point; 2]>,
        /// The least distance between two agents. They keep further apart where there is room. Default 0.55 m.
        pub spacing: Maybe<f32>,
    }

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

    pub struct CameraTable {
        /// Where it is.
        pub position: Maybe<KeyedPoint>,
        /// What it aims at. It stays level.
        pub look_at: Maybe<KeyedPoint>,
        /// Millimetres. Default 35.
        pub focal_length: Maybe<KeyedNumber>,
        /// The film back's width in millimetres. Default 36.
        pub film_width: Maybe<f32>,
    }

    pub struct SunTable {
        /// Degrees above the horizon. Default 40.
        pub elevation: Maybe<KeyedNumber>,
        /// Degrees round from the front (+Z; with Z up, -Y) toward +X. Default 45.
        pub azimuth: Maybe<KeyedNumber>,
        /// Multiplies its light. Default 1.
        pub strength: Maybe<KeyedNumber>,
        /// Tints it: `"#rrggbb"`.
        pub color: Maybe<String>,
        /// Its width in degrees, which sets how soft shadows are. Default about 1.
        pub size: Maybe<f32>,
    }

    pub struct SkyTable {
        /// Multiplies its light. Default 1.
        pub strength: Maybe<KeyedNumber>,
        /// Its colour overhead: `"#rrggbb"`.
        pub color: Maybe<String>,
        /// Its colour at the horizon.
        pub horizon: Maybe<String>,
    }

    pub struct RenderTable {
        /// Width and height in pixels. Default `[1280, 720]`.
        pub size: Maybe<[u32; 2]>,
        /// Light paths for each pixel. Default 16.
        pub samples: Maybe<u32>,
        /// How often light may bounce. Default 4.
        pub bounces: Maybe<u32>,
        /// Whether to smooth the noise. Default true.
        pub denoise: Option<bool>,
        /// How long the shutter is open, centred on the frame: in frames up to 2, in degrees above that. Default 0.5.
        pub shutter: Maybe<f32>,
        /// Stops by which the picture is brightened. Default 0.
        pub exposure: Maybe<f32>,
        /// How far a level of detail may stray, in pixels. At 0 every agent has full detail.
        pub detail: Maybe<f32>,
        /// Megabytes of deformed geometry to keep. Less costs time, and never changes a pixel. Default 256.
        pub geometry_budget: Maybe<f64>,
        /// Whether to write a linear `.exr` beside each `.png`. Default false.
        pub exr: Option<bool>,
    }
}
