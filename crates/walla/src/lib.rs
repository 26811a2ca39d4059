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

#[doc(hidden)]
pub mod baking;
#[doc(hidden)]
pub mod capture;
mod crowd;
mod delivery;
mod describe;
mod examples;
#[doc(hidden)]
pub mod farm;
mod filming;
mod lettering;
#[doc(hidden)]
pub mod live;
mod outputs;
#[doc(hidden)]
pub mod painting;
mod preparing;
mod reports;
mod shot;
mod staging;
mod store;
mod watcher;
mod world;

pub use crowd::{Agent, Crowd, Deformed, Pose};
pub use delivery::export::{Selection, export_cache};
pub use delivery::packing::verify_pack;
pub use delivery::points::export_points;
pub use delivery::promoting::{Promoting, promote};
pub use delivery::serving::Server;
pub use examples::new_shot;
pub use filming::deformer::{Deformer, Skinned, Subject};
pub use filming::pictures::Finish;
pub use reports::inspect::inspect;
#[doc(hidden)]
pub use reports::inspect::inspect_with;
pub use shot::{Options, Outputs, Sheets, Shot};
pub use staging::steering::{Steering, Step};
pub use walla_export::{Detail, Tolerance};
pub use watcher::{Diagnostic, Error, Quiet, Result, Watcher};
