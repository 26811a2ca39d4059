//! Particles, weather, footprints, water, plants and paint.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

pub mod paint;
pub mod vines;
