//! A cast as it was typed.

use std::collections::BTreeMap;

use super::Named;
use crate::values::{At, Colors, Drawn, Maybe, Paths, Unit};

tables! {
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
}
