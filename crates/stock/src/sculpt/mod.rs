//! Modelling by code, for people, animals and trees: signed distances, and the surfaces that are made of them.

mod edges;
pub mod field;
pub mod net;
pub mod surface;
pub mod tube;
