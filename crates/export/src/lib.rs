//! Crowds to USD. docs/formats.md shows the stage that is written.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod agents;
mod looks;
mod materials;
mod meshes;
mod names;
mod options;
mod rigs;
mod scenery;
mod space;
mod stage;
mod usd;
mod view;

pub use materials::texture_folder;
pub use options::ExportOptions;
pub use stage::{estimate_bytes, export_usd};
