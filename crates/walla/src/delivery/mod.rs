//! Hands a crowd or a shot on: to other programs, to an animator, to a renderer, or to another site.

pub mod export;
pub mod packing;
pub mod points;
pub mod promoting;
pub mod serving;
