//! Makes what a shot names ready, once for each content of its files: casts, wardrobes, sets and floors.

pub mod actors;
pub mod assets;
pub mod casting;
pub mod clip_list;
mod floors;
mod moving_set;
pub mod rules;
pub mod sets;
pub mod transition_table;
pub mod wardrobe;
