//! Bodies, skinning and levels of detail.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod character;

pub use character::{Character, Morph, Skin, SkinnedMesh};
