//! From a cache to frames and a movie.

pub mod billing;
pub mod deformer;
pub mod figures;
mod framing;
pub mod interocular;
pub mod mounting;
pub mod pictures;
pub mod shooting;
pub mod styling;
