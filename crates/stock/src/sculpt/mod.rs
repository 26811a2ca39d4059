//! Modelling by code, for the people and the animals: signed distances, and the surfaces that are made of them.

mod edges;
pub mod field;
pub mod net;
pub mod surface;
