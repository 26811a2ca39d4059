//! Ragdolls, and the swinging of hair, skirts, capes, flags and flames. docs/dynamics.md explains the methods.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod dents;
mod limbs;
mod pattern;
mod props;
mod ragdoll;
mod rigging;
mod solver;
mod swinging;
#[cfg(test)]
mod tests;

pub use dents::add_dents;
pub use props::swing_prop;
pub use ragdoll::{Scenery, World};
pub use rigging::rig;
pub use swinging::{bake, retime, swing};
