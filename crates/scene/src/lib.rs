//! The set, the ground, the props, the camera, the lights, the wind and the grass.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod camera;
mod daylight;
mod grass;
mod ground;
mod heights;
mod lamp;
mod moving;
mod prop;
mod set;
mod tread;
mod wind;

pub use camera::{Aim, Camera, CameraSample, Crane, FilmFit, Optics, RawCamera, View};
pub use daylight::Daylight;
pub use grass::{Blade, Grass, Painting, Projection, Sowing};
pub use ground::{Ground, GroundHit};
pub use heights::height_mesh;
pub use lamp::{Glow, Lamp};
pub use moving::{MovingObject, MovingSet};
pub use prop::{Bending, Prop, PropPath, PropRole};
pub use set::{Set, SetRole};
pub use tread::Tread;
pub use wind::{Air, Weather, Wind};
