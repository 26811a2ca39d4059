//! A cast as it was typed.

use std::collections::BTreeMap;

use super::{ControlValue, CorrectiveTable, CycleTable, LooseTable, Named};
use crate::values::{At, Colors, Drawn, Maybe, Names, Paths, Point, Unit};

tables! {
    pub struct CastTable {
        /// Skinned characters, of which each agent draws one. The stock has `"stock:people"`, `"stock:elf"`,
        /// `"stock:horse"`, `"stock:saddled_horse"`, `"stock:deer"`, `"stock:wolf"` and `"stock:bird"`.
        #[serde(default)]
        pub bodies: Paths,
        /// Takes and keyed clips that agents choose among, as `FILE` or `FILE#CLIP`. `"stock:clips"` and `"stock:pageant"` are for people,
        /// and each stock animal has its own under its name.
        #[serde(default)]
        pub clips: Paths,
        /// Clips that play only when a cue names them: `NAME = "FILE"` or `NAME = "FILE#CLIP"`.
        #[serde(default)]
        pub actions: BTreeMap<String, At<String>>,
        /// How tall its agents are. Default: as their bodies are.
        pub height: Maybe<Drawn>,
        /// The steepest ground that its agents walk on, in degrees. Default 45.
        pub slope: Maybe<f32>,
        /// The highest step that they take. Default 0.35 m.
        pub step: Maybe<f32>,
        /// Colours that agents draw, by the name of the material whose base colour they replace.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, Colors>")]
        pub colors: Named<At<Colors>>,
        /// Slots, from each of which an agent draws one part: `NAME = ["FILE#MESH", "FILE#MORPH", "FILE", "none"]`, with
        /// `*`. A bare name is a mesh or a morph of the bodies, or something that they carry.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, Paths>")]
        pub slots: Named<Paths>,
        /// The weights that agents draw for morphs, whose names may have `*`. Every body has `build`: -1 is slight and
        /// 1 is stout.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, Drawn>")]
        pub dials: Named<At<Drawn>>,
        /// Bodies of one topology that are blended toward one another, skeletons and all. Later ones win.
        #[serde(default)]
        pub blend: Vec<At<BlendTable>>,
        /// How often a body or a part is drawn, beside the others of its slot. Default 1.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, f32>")]
        pub odds: Named<At<f32>>,
        /// Names for sets of bodies and parts, which rules and groups can use.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, Names>")]
        pub tags: Named<At<Names>>,
        /// What goes with what.
        #[serde(default)]
        pub rule: Vec<At<RuleTable>>,
        /// Parts that press others in under them, such as `"hat_*" = "hair_*"`.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, Names>")]
        pub covers: Named<At<Names>>,
        /// `"linear"`, or `"dual_quaternion"`, which keeps twisted and folded limbs round. Default linear,
        /// unless a body's file asks for dual quaternions.
        pub skinning: Maybe<String>,
        /// Corrections for the bodies whose file names match `NAME`, which may have `*`.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, BodyTable>")]
        pub body: Named<BodyTable>,
        /// Corrections for the clips and actions that match `NAME`, which may have `*`.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, ClipTable>")]
        pub clip: Named<ClipTable>,
        /// What each control of the face moves, as `CONTROL = value`. Default: morphs and joints, found by name.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, ControlValue>")]
        pub face: Named<At<ControlValue>>,
        /// Adds twist joints to forearms, upper arms and thighs that have none. Default false.
        pub twist: Option<bool>,
        /// Gives people muscles that swell as they move: in the arms, shoulders, legs, neck and jaw. Default false.
        pub muscles: Option<bool>,
        /// Morphs that the pose or the face drives, and muscles of your own.
        #[serde(default)]
        pub corrective: Vec<At<CorrectiveTable>>,
        /// Cycles of cloth or of any other deformer, which agents play on top of their skinning.
        #[serde(default)]
        pub cycle: Vec<At<CycleTable>>,
        /// What swings on its bodies: skirts, capes, hair, tails, and the flags and flames that they carry.
        #[serde(default)]
        pub loose: Vec<At<LooseTable>>,
        /// Lets people's hands dent their thighs. Default false.
        pub dent: Option<bool>,
        /// Rigid things that its bodies carry.
        #[serde(default)]
        pub carry: Vec<At<CarryTable>>,
        /// Where its animals are ridden. Default: joints called saddle, stirrup and reins, or else from their shape.
        pub saddle: Option<SaddleTable>,
        /// Transitions that are forbidden, added or changed by hand. Later ones win.
        #[serde(default)]
        pub transition: Vec<At<TransitionTable>>,
    }

    pub struct RuleTable {
        /// A look with this, or with all of these, has to have one of `then`. A name is a body, a part, a tag, a slot
        /// for anything in it, or `SLOT=none`, and may have `*`.
        pub r#if: Maybe<Names>,
        /// With `if`: one of these.
        pub then: Maybe<Names>,
        /// With `if`: the colours of those looks, in place of the cast's. Later ones win.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, Colors>")]
        pub colors: Named<At<Colors>>,
        /// No look has all of these together.
        pub never: Maybe<Names>,
        /// Clips and actions, which may have `*`, that are kept for the looks with one of `only`.
        pub clips: Maybe<Names>,
        /// With `clips`: who has them.
        pub only: Maybe<Names>,
    }

    pub struct BlendTable {
        /// Each of these bodies, or tags, is blended toward one of the others. Default: all.
        pub bodies: Maybe<Names>,
        /// How far, from 0 to 1. Default `[0, 0.5]`.
        pub amount: Maybe<Drawn>,
    }

    pub struct CarryTable {
        /// What a slot calls it, so that only some looks have it. Default: the names of its meshes.
        pub name: Maybe<String>,
        /// An `.obj`, `.gltf` or `.glb` file, `"stock:lance"`, `"stock:flag"` or `"stock:torch"`. Its origin is where it is held.
        pub mesh: Maybe<String>,
        /// A joint's name, or a part such as `"head"`. In a hand, up is the thumb's side. Default `"right_hand"`.
        pub joint: Maybe<String>,
        /// Moves it from there, on the body as it is before `height` scales it.
        pub offset: Maybe<Point>,
        /// Turns it, in degrees about X, then Y, then Z.
        pub rotate: Maybe<[f32; 3]>,
        /// Multiplies its size. Default 1.
        pub scale: Maybe<f32>,
        /// The file's unit. Default: what the file says, or else the shot's.
        pub units: Maybe<Unit>,
        /// The file's up axis. Default: Y for glTF, or else the shot's.
        pub up: Maybe<String>,
        /// The names of the bodies that carry it, which may have `*`. Default: all.
        #[serde(default)]
        pub bodies: Vec<At<String>>,
    }

    pub struct SaddleTable {
        /// The top of the seat, from the ground midway between the feet, before `height` scales the body.
        pub seat: Maybe<Point>,
        /// The tread of either stirrup. The other is its mirror image.
        pub stirrup: Maybe<Point>,
        /// The point between the rider's hands.
        pub reins: Maybe<Point>,
    }

    pub struct TransitionTable {
        /// The clip that is left. It may have `*`.
        pub from: Maybe<String>,
        /// The clip that follows. It may have `*`.
        pub to: Maybe<String>,
        /// Drops the transitions that Walla finds between them. With `frames`, that one is forced. Default false.
        pub forbid: Option<bool>,
        /// Adds one that joins a frame of `from` to a frame of `to`, counted as `walla clips` counts them.
        pub frames: Maybe<[f32; 2]>,
        /// How many of the shot's frames the blend takes. Default: longer for a rougher one.
        pub blend: Maybe<f32>,
        /// What agents weigh it by, where 1 can just be seen. Default: as measured, or 0 with `frames`.
        pub cost: Maybe<f32>,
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
        /// As the cast's `face`, and after it, for these bodies alone.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, ControlValue>")]
        pub face: Named<At<ControlValue>>,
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
        /// `gesture`, `jump`, `low`, `pose`, `special`, and for animals `trot`, `graze` and `fly`.
        #[serde(default)]
        pub tags: Vec<String>,
        /// Whether its mirror image is used too. Default true.
        pub mirror: Option<bool>,
        /// When its feet are planted, as `FOOT = [[from, to], ...]` in the source's frames. The feet are `left` and
        /// `right`, or `left_fore` to `right_hind`, or `left_1` and so on. Default: found from their speed and height.
        #[serde(default)]
        pub contacts: BTreeMap<String, At<Vec<[f32; 2]>>>,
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
}
