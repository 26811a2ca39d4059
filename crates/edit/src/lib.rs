//! Edits on a simulated crowd. Each changes the recipes of the agents that it names, and nothing else.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod animating;
mod around;
mod cadence;
mod copies;
mod editor;
mod falling;
mod hero;
mod holding;
mod keying;
mod notes;
mod performance;
mod recast;
mod sculpt;
mod select;
mod space;
mod swap;
mod time;

pub use animating::{Animating, Hold, JointKeys, Keying, Stroke, Take};
pub use editor::{Editor, Stage};
pub use notes::{Area, Edit, Recast, Selector, Setting, Swap};
pub use select::Selections;
