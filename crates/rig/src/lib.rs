//! Bodies, skinning and levels of detail.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod body;
mod carry;
pub mod casting;
mod character;
mod checks;
mod deviation;
mod dual;
mod part;
mod shading;
mod shift;
mod simplify;
mod skinning;
#[cfg(test)]
mod tests;
mod topology;
pub mod wardrobe;

pub use body::{Body, Guise, LEVELS};
pub use carry::carry_morphs;
pub use character::{Character, Morph, Skin, SkinnedMesh};
pub use dual::Dual;
pub use part::Part;
pub use skinning::Joints;
