//! A liquid of particles, for spills and splashes. docs/water.md has the method.

mod bed;
mod field;
mod forces;
mod legs;
mod neighbours;
mod patches;
mod pressure;
mod solids;
mod source;
mod spray;
mod step;
mod surface;

use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_base::Random;
use walla_base::limits::Limit;
use walla_geom::{Material, Path};

use crate::Force;
pub use bed::Bed;
pub use legs::{Leg, legs};
pub use patches::Flowing;
pub use solids::Solids;
pub use source::Source;
use spray::Burst;
pub use step::Flow;
pub use surface::Surface;

/// At about 700 bytes each during a step.
pub const PARTICLES: Limit = Limit { most: 2_000_000, of: "particles of one spill" };

/// All of a spill that is simulated. Lengths are metres, and times seconds.
#[derive(Clone, Debug)]
pub struct Spill {
    /// Where it comes from.
    pub source: Source,
    /// Each particle stands for a cube with this side.
    pub size: f32,
    /// The share of gravity that it feels.
    pub weight: f32,
    /// From 0, as water, to 1, as mud.
    pub viscosity: f32,
    /// Multiplies how it holds together.
    pub cohesion: f32,
    /// Multiplies how high legs kick it.
    pub splash: f32,
    /// Beside gravity.
    pub forces: Vec<Force>,
    /// Curves that carry it.
    pub guides: Vec<Guide>,
    /// What all that is drawn by.
    pub random: Random,
}

/// A curve that carries what comes near it, whatever gravity does, and lets go at its end.
#[derive(Clone, Debug)]
pub struct Guide {
    /// In the world.
    pub path: Path,
    /// Along that.
    pub speed: f32,
    /// At which its hold has faded to nothing.
    pub radius: f32,
}

/// All of a spill that is not simulated.
#[derive(Clone, Debug)]
pub struct Liquid {
    /// Its colour is that of its murk, and tints what shows through.
    pub material: Material,
    /// From 0, clear, to 1.
    pub opacity: f32,
    /// Multiplies its foam.
    pub foam: f32,
    /// Multiplies the number of its droplets.
    pub spray: f32,
}

/// One particle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parcel {
    /// In the world.
    pub position: Vec3,
    /// Metres a second.
    pub velocity: Vec3,
    /// From 0 to 1: how churned it is.
    pub foam: f32,
    /// Of the liquid about it: 1 deep inside, and 0.32 when it is alone.
    pub density: f32,
    /// Its last hard blow, if that still has droplets in the air.
    burst: Option<Burst>,
    /// From the last step, for the next to start from.
    pressure: f32,
    /// Whether it is on a floor.
    lies: bool,
    /// Counted in the order of birth.
    id: u32,
}

/// A point of the cube from -1 to 1.
fn stray(key: Random) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| key.with(axis).between(-1.0, 1.0)))
}
