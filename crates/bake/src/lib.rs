//! Finds the skin, bones and correctives that best match example poses.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod blend;
mod solver;
mod surface;

pub use blend::{Blend, MOST_INFLUENCES};
pub use solver::{GivenBone, Problem, Solution, Solver};
pub use surface::Surface;
