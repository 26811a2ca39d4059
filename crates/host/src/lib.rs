//! A crowd as other programs are given it: bodies by number, vertices in their source's order, and time in frames. The
//! Rust API, the server, the C library and the Python package all stand on this.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod description;
mod host;
mod looks;
pub mod names;

pub use description::{BodyNote, Description, GroupNote, ImageNote, MaterialNote, PartNote, TextureNote};
pub use host::{Host, LEVELS, Scratch, triangle_materials};
pub use looks::{LookNote, Primvar, color_primvar, primvars};
pub use walla_crowd::Held;
