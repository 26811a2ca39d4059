//! The simulation: placement, cues, steering and clip choice. It reads tables of clips, and never poses anyone.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod avoid;
mod choose;
mod cues;
mod direction;
mod goals;
mod impasse;
mod neighbours;
mod opening;
mod placement;
mod routes;
mod simulation;
mod speeds;
mod stride;
mod surroundings;
mod terrain;
mod walker;

pub use direction::{Action, Amount, Cue, Direction, GroupDirection, Troupe};
pub use simulation::{Simulation, Tally};
