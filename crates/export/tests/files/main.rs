//! What is exported, read back.

#[path = "../awkward/mod.rs"]
mod awkward;
mod round_trips;
mod usd;
