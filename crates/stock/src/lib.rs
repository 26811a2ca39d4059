//! The built-in casts, clips, sets and props. Code makes them, and they are the same data that an importer gives.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod animals;
mod ballroom;
mod clips;
mod color;
mod flowers;
mod hills;
mod masonry;
mod people;
mod railway;
mod sculpt;
mod skeleton;
mod spline;
mod square;
mod stadium;
mod street;
mod textures;
mod torch;
mod trees;
mod truck;

pub use animals::{bird, deer, flag, horses, lance, saddled_horses, wolf_maps, wolves};
pub use ballroom::ballroom;
pub use clips::{clips, pageant};
pub use flowers::{daisy, ivy, lavender, poppy, tulip};
pub use hills::hills;
pub use people::{CASTING, elf, people, wardrobe};
pub use railway::{carriage, locomotive, railway};
pub use square::square;
pub use stadium::stadium;
pub use street::street;
pub use torch::torch;
pub use trees::{oak, pine};
pub use truck::truck;
