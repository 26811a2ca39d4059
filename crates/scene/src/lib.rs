//! The set, the ground, the camera and the lights.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod camera;
mod daylight;
mod ground;
mod heights;
mod prop;
mod set;

pub use camera::{Camera, View};
pub use daylight::Daylight;
pub use ground::{Ground, GroundHit};
pub use heights::height_mesh;
pub use prop::{Prop, PropPath, PropRole};
pub use set::{Set, SetRole};
