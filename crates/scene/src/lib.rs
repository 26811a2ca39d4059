//! The set, the ground, the camera and the lights.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod camera;
mod daylight;
mod ground;
mod heights;
mod moving;
mod prop;
mod set;

pub use camera::{Aim, Camera, CameraSample, Crane, FilmFit, Optics, RawCamera, View};
pub use daylight::Daylight;
pub use ground::{Ground, GroundHit};
pub use heights::height_mesh;
pub use moving::{MovingObject, MovingSet};
pub use prop::{Bending, Prop, PropPath, PropRole};
pub use set::{Set, SetRole};
