//! The simulation: placement, cues, steering and clip choice. It reads tables of clips, and never poses anyone.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod asides;
mod attributes;
mod avoid;
mod body;
mod carried;
mod choose;
mod companions;
mod cues;
mod direction;
mod enlist;
mod escapes;
mod flanks;
mod fleeing;
mod flight;
mod formations;
mod freeze;
mod gates;
mod goals;
mod impasse;
mod journal;
mod layout;
mod leaders;
mod movers;
mod neighbours;
mod opening;
mod outcome;
mod placement;
mod postures;
mod press;
mod queues;
mod routes;
mod script;
mod seats;
mod simulation;
mod speeds;
mod stride;
mod surroundings;
mod tally;
mod terrain;
mod travel;
mod triggers;
mod walker;
mod world;

pub use attributes::{AttributePlan, CUED_NAMES, Origin, PLACED_NAMES};
pub use carried::{Aloft, Attachment};
pub use direction::{Direction, Escape, GroupDirection, Signal, Troupe, Variant};
pub use flight::Flight;
pub use freeze::Approval;
pub use journal::Journal;
pub use layout::{Figure, Layout, Map, Mark, Ranks, Rows, Seats};
pub use script::{Action, Amount, Cue, Event, Gesture, Odds, Order, Pool, Target, Trigger};
pub use seats::find_seats;
pub use simulation::Simulation;
pub use tally::{Lack, Tally};
