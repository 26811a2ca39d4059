//! Cleans marker clouds, and solves them to skeletons, props and faces. docs/markers.md explains the methods.
//!
//! Internal to Walla: nothing here is stable. Use the command.

mod body;
mod calibration;
mod cloud;
mod face;
mod fill;
mod filter;
mod head;
mod kinship;
mod labels;
mod linear;
mod marker_set;
mod props;
mod report;
mod seed;
mod solve;
mod strays;
mod subjects;
mod suit;
mod swaps;
mod take;
#[cfg(test)]
mod tests;
mod tracking;

pub use face::Gains;
pub use report::{MarkerReport, Report, Swap};
pub use solve::{Solved, Solving};
pub use subjects::{Kind, Subject};
pub use suit::Suit;
pub use take::{Cleaning, MarkerTake};
