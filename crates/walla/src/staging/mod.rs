//! The stages that make a shot's cache, in their order: simulate, dress, edit and swing.

mod binding;
pub mod dressing;
pub mod edits;
mod freezing;
pub mod simulate;
pub mod steering;
mod swinging;
