//! What people look at to judge a file, a cast or a crowd.

pub mod checking;
mod depth;
mod face_sheet;
pub mod inspect;
mod line_up;
mod looks;
mod preview;
mod sheet;
