//! What is round the crowd and reacts to it, for the renderer, the viewer and exports alike.

mod clouds;
mod covers;
pub mod effects;
mod emitters;
mod meadows;
mod scattering;
mod spills;
pub mod traffic;
