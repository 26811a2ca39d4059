//! Finds the skin, bones and correctives that best match example poses. docs/rig-baking.md has the method.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod blend;
mod body;
mod calisthenic;
mod correctives;
mod face;
mod hierarchy;
mod measure;
mod order;
mod seating;
mod settings;
mod skins;
mod solver;
mod spaces;
mod surface;
#[cfg(test)]
mod tests;
mod twins;

pub use blend::MOST_INFLUENCES;
pub use body::{Examples, bake};
pub use calisthenic::{Control, calisthenic, exercise};
pub use face::bake_face;
pub use measure::{Baked, Errors};
pub use order::{find_points, out_of_order};
pub use seating::seat;
pub use settings::{MOST_BONES, MOST_CORRECTIVES, Settings};
pub use spaces::Known;
pub use surface::spread_of;

use blend::Blend;
use surface::Surface;
