//! Bodies, skinning and levels of detail.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod body;
mod carry;
mod character;
mod checks;
mod deviation;
mod part;
mod shading;
mod simplify;
mod skinning;
#[cfg(test)]
mod tests;

pub use body::{Body, LEVELS};
pub use carry::carry_morphs;
pub use character::{Character, Morph, Skin, SkinnedMesh};
pub use part::Part;
