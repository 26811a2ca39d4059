//! An agent as keys for an animator, and an animator's file as poses of that agent. docs/promotion.md has the method.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod angles;
mod figure;
mod layer;
mod mix;
mod promotion;
mod reduce;
mod returned;
mod source;
mod splice;
mod timeline;
mod travel;

pub use angles::Angles;
pub use figure::{Figure, Sample, frames_there};
pub use promotion::{Moving, Promotion, Settings};
pub use returned::Returned;
pub use source::Source;
pub use timeline::{Knot, Run, Stint};
