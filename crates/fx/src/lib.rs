//! Particles, weather, footprints, water, spills, plants and paint.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod bones;
pub mod paint;
mod particles;
pub mod prints;
pub mod spill;
mod squares;
pub mod vines;
mod wakes;
pub mod water;
mod weather;

pub use particles::{
    Appearance, Carrier, Emitter, Force, Formula, Particle, Rig, Simulation, Surroundings, Timing, Tumble, stock_rigs,
};
pub use wakes::{Mover, stir};
pub use weather::{Drops, Fall, Falling, Roofs, Void};
