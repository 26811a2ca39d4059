//! The built-in people, clips and town square. Code makes them, and they are the same data that an importer gives.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod clips;
mod color;
mod people;
mod skeleton;
mod spline;
mod square;

pub use clips::clips;
pub use people::people;
pub use square::square;
