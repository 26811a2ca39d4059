//! Walla takes motion capture and characters to a directed, rendered crowd shot.
//!
//! A [`Shot`] runs the stages, each only when it is out of date. A [`Crowd`] is a simulated shot, and gives any
//! agent's bounds, joints or points at any time.
//!
//! ```no_run
//! let shot = walla::Shot::open("plaza.toml", &walla::Options::default(), &walla::Quiet)?;
//! let crowd = walla::Crowd::open(shot.simulate()?, None)?;
//! let agent = crowd.agent("east_12")?;
//! println!("{:?}", crowd.bounds(agent, 1100.0, 1100.5));
//! # Ok::<(), walla::Error>(())
//! ```

mod assets;
#[doc(hidden)]
pub mod baking;
mod billing;
mod binding;
#[doc(hidden)]
pub mod capture;
mod casting;
mod checking;
mod clip_list;
mod clouds;
mod covers;
mod crowd;
mod deformer;
mod depth;
mod describe;
mod dressing;
mod edits;
mod effects;
mod emitters;
mod examples;
mod export;
mod face_sheet;
#[doc(hidden)]
pub mod farm;
mod figures;
mod floors;
mod framing;
mod freezing;
mod inspect;
mod lettering;
mod line_up;
#[doc(hidden)]
pub mod live;
mod looks;
mod meadows;
mod mounting;
mod moving_set;
mod packing;
#[doc(hidden)]
pub mod painting;
mod pictures;
mod preview;
mod promoting;
mod rules;
mod scattering;
mod serving;
mod sets;
mod sheet;
mod shooting;
mod shot;
mod simulate;
mod spills;
mod steering;
mod store;
mod styling;
mod swinging;
mod traffic;
mod transition_table;
mod wardrobe;
mod watcher;

pub use crowd::{Agent, Crowd, Deformed, Pose};
pub use deformer::{Deformer, Skinned, Subject};
pub use examples::new_shot;
pub use export::{Selection, export_cache, export_points};
pub use inspect::inspect;
pub use packing::verify_pack;
pub use pictures::Finish;
pub use promoting::{Promoting, promote};
pub use serving::Server;
pub use shot::{Options, Outputs, Sheets, Shot};
pub use steering::{Steering, Step};
pub use walla_export::{Detail, Tolerance};
pub use watcher::{Diagnostic, Error, Quiet, Result, Watcher};
