//! Units, time, keyed randomness, names, diagnostics, limits, atomic writes and progress.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod address;
mod diagnostic;
mod expression;
pub mod files;
mod format;
mod keyed;
pub mod limits;
pub mod linear;
mod lock;
pub mod math;
mod names;
mod progress;
mod random;
pub mod series;
pub mod simd;
mod time;
mod timecode;
mod units;

pub use address::address;
pub use diagnostic::{Diagnostic, Diagnostics, Error, Excerpt, Place, Result, Severity};
pub use expression::{Expression, Value, Word};
pub use format::Format;
pub use keyed::{Keyed, Spread};
pub use lock::Lock;
pub use names::{did_you_mean, free_name, matches, nearest_name, unknown_name};
pub use progress::{Progress, Silent};
pub use random::Random;
pub use time::{FrameRange, FrameRate, Interval, Time};
pub use timecode::{Counting, Timecode};
pub use units::{Axis, Space};
