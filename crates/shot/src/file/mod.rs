//! A shot as it was typed. The comments here are the reference page and the schema's descriptions.

use std::collections::BTreeMap;

use crate::values::{At, Drawn, Frames, Maybe, Paths, Unit};

macro_rules! tables {
    ($($table:item)*) => {$(
        #[derive(Clone, Debug, Default, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        $table
    )*};
}

mod aloft;
mod cast;
mod covers;
mod cue;
mod dynamics;
mod edit;
mod effects;
mod group;
mod lighting;
mod look;
mod region;
mod rigging;
mod set;
mod spills;
mod styling;

pub use aloft::*;
pub use cast::*;
pub use covers::*;
pub use cue::*;
pub use dynamics::*;
pub use edit::*;
pub use effects::*;
pub use group::*;
pub use lighting::*;
pub use look::*;
pub use region::*;
pub use rigging::*;
pub use set::*;
pub use spills::*;
pub use styling::*;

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
        /// Things that move on keys.
        #[serde(default)]
        pub prop: Vec<At<PropTable>>,
        /// Named parts of the ground, which placements, attributes, cues and edits refer to.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, RegionTable>")]
        pub region: Named<RegionTable>,
        /// Signals that cues can wait for, with the frames at which they are given.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, Frames>")]
        pub signal: Named<At<Frames>>,
        /// Bodies and the clips that they share.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, CastTable>")]
        pub cast: Named<CastTable>,
        /// Expressions that a `face` can name, each as `CONTROL = value`, from 0 to 1.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, BTreeMap<String, Drawn>>")]
        pub expression: Named<Named<At<Drawn>>>,
        /// Agents that are placed and cued together.
        #[serde(default)]
        pub group: Vec<At<GroupTable>>,
        /// Changes to the simulated crowd, in order. They simulate nothing again.
        #[serde(default)]
        pub edit: Vec<At<EditTable>>,
        /// Winds, which add up. They move all that is loose, and the grass.
        #[serde(default)]
        pub wind: Vec<At<WindTable>>,
        /// What all dynamics share.
        pub dynamics: Option<DynamicsTable>,
        /// Grass on the ground. It simulates nothing again.
        #[serde(default)]
        pub grass: Vec<At<GrassTable>>,
        /// Smoke, steam, sparks, fire, confetti and their kin, in renders.
        #[serde(default)]
        pub particles: Vec<At<ParticlesTable>>,
        /// Effects that `particles` can start from, here or in an included file.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, ParticlesTable>")]
        pub particle_rig: Named<ParticlesTable>,
        /// Snow in renders. It simulates nothing.
        pub snow: Option<FallTable>,
        /// Rain in renders. It simulates nothing.
        pub rain: Option<FallTable>,
        /// Repaints renders in strokes that stick to their surfaces.
        pub strokes: Option<StrokesTable>,
        /// Snow, sand, mud or ice on the ground, in which feet and wheels leave prints. It simulates nothing again.
        #[serde(default)]
        pub footprints: Vec<At<FootprintsTable>>,
        /// Water, with a swell, and with ripples where things cross it. It simulates nothing again.
        #[serde(default)]
        pub water: Vec<At<WaterTable>>,
        /// A liquid that is let go or poured, and that the set, props and legs splash. The crowd is not simulated again.
        #[serde(default)]
        pub spill: Vec<At<SpillTable>>,
        /// Pins the crowd to an approved cache, whatever else in the shot changes.
        pub freeze: Maybe<FreezeTable>,
        /// The camera. With none, one is placed to see where the groups start.
        pub camera: Option<CameraTable>,
        /// How the viewer's geared head is set as it opens.
        pub wheels: Option<WheelsTable>,
        /// A sound track for the viewer, its playblasts and its dailies.
        pub sound: Maybe<SoundTable>,
        /// The sun.
        pub sun: Option<SunTable>,
        /// The sky.
        pub sky: Option<SkyTable>,
        /// Lights, beside the sun and the sky.
        #[serde(default)]
        pub light: Vec<At<LightTable>>,
        /// Turntables that lights, the sun and the sky can stand on.
        #[serde(default)]
        #[schemars(with = "BTreeMap<String, LightRigTable>")]
        pub light_rig: Named<LightRigTable>,
        /// Haze in the air.
        pub haze: Option<HazeTable>,
        /// Dials on light that has bounced.
        pub bounce: Option<BounceTable>,
        /// Changes to materials in renders, in order.
        #[serde(default)]
        pub material: Vec<At<MaterialTable>>,
        /// Hair, fur and feathers in renders.
        #[serde(default)]
        pub groom: Vec<At<GroomTable>>,
        /// Copies of a mesh over the ground, in renders. The crowd does not meet them.
        #[serde(default)]
        pub scatter: Vec<At<ScatterTable>>,
        /// Images that the camera projects on the set and the sky, in order.
        #[serde(default)]
        pub matte_painting: Vec<At<PaintingTable>>,
        /// How frames are rendered.
        pub render: Maybe<RenderTable>,
    }

    pub struct FreezeTable {
        /// The approved `.walla` file.
        pub cache: Maybe<String>,
        /// The groups and the agents' IDs, which may have `*`, that are simulated again around the others.
        #[serde(default)]
        pub except: Vec<At<String>>,
        /// The frame until which those keep their approved performance too. Default: an agent starts as it was
        /// approved, and a group is placed afresh.
        pub from: Maybe<f64>,
    }
}
