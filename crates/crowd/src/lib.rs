//! The recipe, the cache, and the three functions that turn them into pictures: `bounds`, `pose` and `deform`.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod acting;
mod bounds;
mod cache;
mod carriage;
mod cast;
mod codec;
mod crowd;
mod cycles;
mod expression;
mod eyes;
mod falls;
mod feet;
mod fitting;
mod flesh;
mod gaze;
mod handprints;
mod heads;
mod ids;
mod layers;
mod likeness;
mod look;
mod loose;
mod masks;
mod mouths;
mod overlay;
mod plant;
mod pose;
mod recipe;
mod riding;
mod roster;
mod scenery;
pub mod sealed;
mod sketch;
mod soundness;
mod standing;
mod whole;

pub use acting::{Acting, FacePlan, Level, Mien, Mix};
pub use cache::{CHUNK_AGENTS, CacheWriter, FORMAT, Index, cast_blocks};
pub use carriage::{Carriage, Support};
pub use cast::{Cast, Figure, Member};
pub use crowd::Crowd;
pub use cycles::{Cycle, Cycling, Timing};
pub use eyes::wander;
pub use falls::{Physics, Plight, Poser, Ragdoll, Report, Trip, Tumble, Worlds};
pub use fitting::Fitting;
pub use flesh::{Dent, Flesh};
pub use gaze::{Gaze, Sight, Target};
pub use heads::Head;
pub use layers::{Effect, Layer};
pub use look::{Look, Wardrobe};
pub use loose::{
    Capsule, Collider, Contacts, Dials, Hanging, Kind, Loose, LoosePlan, Magnet, Node, Strays, Style, Styling, Swing,
    is_own_light,
};
pub use masks::{BODY_PARTS, LEG_PARTS, body_mask, joint_mask};
pub use overlay::Overlay;
pub use plant::plant;
pub use pose::{Deformed, Pose};
pub use recipe::{Beat, Clock, Footfall, Recipe, RootKey, RootSpace, Span, Stretch};
pub use roster::{Agent, AgentId, Attribute, Group, Held, Palette, Roster, Track};
pub use sketch::Sketch;
