//! A camera operator: wheels from any device, through a geared head, into numbered takes.

mod devices;
mod head;
mod operator;
mod shelf;

pub use devices::{Devices, Osc, Signal};
pub use operator::{AXES, Operator};
pub use shelf::Shelf;
