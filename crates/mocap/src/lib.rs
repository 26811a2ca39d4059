//! From raw takes and characters to a cast: retargeting, clip analysis and the table of transitions.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod anatomy;
mod authored;
mod by_name;
mod by_shape;
mod calibrate;
mod contacts;
mod creature;
mod cycles;
mod faces;
mod facts;
mod features;
mod hands;
mod lend;
mod library;
mod loads;
mod loops;
mod manner;
mod moves;
mod muscles;
mod names;
mod people;
mod posture;
mod profile;
mod ranges;
mod rigging;
mod root;
mod sources;
pub mod stage;
mod stand;
mod survey;
mod sync;
mod table;
mod take;
mod titles;
mod transitions;
mod trim;

pub use anatomy::{Anatomy, JointMap, ROLES};
pub use creature::{Build, Saddle, leg_name};
pub use cycles::CycleSource;
pub use faces::FaceRule;
pub use facts::{Catalogue, ClipFacts};
pub use library::prepare;
pub use loads::{Load, find_joint};
pub use manner::RUNNING_SPEED;
pub use moves::{AHEAD_SECONDS, Moment, Moves, Reel, STANDING_SPEED};
pub use muscles::{Belly, Corrective, Drive};
pub use ranges::joint_ranges;
pub use rigging::RigSettings;
pub use sources::{BodySource, TakeSource};
pub use survey::{BasePose, Reading, Survey};
pub use table::{Passage, Ruling};
pub use take::ClipSettings;
pub use transitions::Transition;
pub use trim::{Trim, nominal_rate};

/// Every take is brought to this length from hip to ankle, so that one set of thresholds serves them all. Metres.
pub const STANDARD_LEG: f32 = 0.85;
