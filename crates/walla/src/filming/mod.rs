//! From a cache to frames and a movie.

pub mod billing;
pub mod deformer;
pub mod figures;
pub mod interocular;
pub mod mounting;
pub mod pictures;
pub mod shooting;
pub mod styling;
