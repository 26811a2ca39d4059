//! The set, the ground, the camera and the lights.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod camera;
mod daylight;
mod ground;
mod set;

pub use camera::{Camera, View};
pub use daylight::Daylight;
pub use ground::{Ground, GroundHit};
pub use set::Set;
