//! The shot file: includes, overrides and the schema.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod acting;
mod aloft;
mod animating;
mod assets;
mod attributes;
mod camera;
mod casts;
mod cues;
mod cycles;
mod detail;
mod dynamics;
mod edits;
mod file;
mod freeze;
mod grass;
mod groups;
mod look;
mod merge;
mod meshes;
mod overrides;
mod packing;
mod places;
mod plate;
mod reference;
mod regions;
mod rigging;
mod sets;
mod shot;
mod sources;
mod triggers;
mod values;
mod viewing;
mod wardrobe;
mod zones;

pub use assets::{Asset, Source, matches};
pub use camera::MountPlan;
pub use casts::{CarryPlan, CastPlan, ClipRule, Rule, TransitionRule};
pub use cycles::CyclePlan;
pub use detail::LodPlan;
pub use freeze::FreezePlan;
pub use grass::GrassPlan;
pub use groups::Casting;
pub use look::Look;
pub use meshes::{MeshPlan, Timing, fits_mesh};
pub use overrides::wedge;
pub use packing::{Origins, tidy};
pub use plate::PlatePlan;
pub use reference::{reference_page, schema};
pub use sets::{PropPlan, SetPlan, TerrainPlan};
pub use shot::Shot;
pub use viewing::Gearing;
pub use wardrobe::{Demands, Entry, Mention, NONE, RulePlan, STOCK_CASTING, WardrobePlan};
