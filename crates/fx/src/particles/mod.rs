//! The one particle system. Particles do not meet each other, so each is followed alone from its birth, and any frame can be
//! made without those before it.

mod appearance;
mod flight;
mod simulation;
mod stock;

use glam::Vec3;

use serde::{Deserialize, Serialize};

use walla_base::math::{heading_of, plan};
use walla_base::{FrameRate, Keyed, Random, Spread};
use walla_geom::Triangles;
use walla_scene::{PropPath, Weather};

pub use appearance::{Appearance, Formula, Tumble};
pub use simulation::Simulation;
pub use stock::stock_rigs;

use crate::prints::Kick;

/// The seconds for which a foot throws things up.
const KICK: f64 = 0.1;

/// An effect that any shot can place: how it moves, and how it looks.
#[derive(Clone, Debug)]
pub struct Rig {
    /// All that is simulated.
    pub emitter: Emitter,
    /// All that is not.
    pub appearance: Appearance,
}

/// Where particles are born, and what moves them. Lengths are metres, and times seconds.
#[derive(Clone, Debug)]
pub struct Emitter {
    /// In its carrier's space.
    pub position: Keyed<Vec3>,
    /// Half the sides of the ellipsoid about that in which they are born.
    pub extent: Vec3,
    /// Births a second, by frame.
    pub rate: Keyed<f32>,
    /// The first and the last frame of births.
    pub during: [f64; 2],
    /// If they come in puffs: the time from one to the next, and the share of that for which each lasts.
    pub pulse: Option<[f32; 2]>,
    /// How long each lasts.
    pub life: Spread,
    /// The unit vector along which they leave, in its carrier's space.
    pub direction: Vec3,
    /// The radians by which they may stray from that.
    pub cone: f32,
    /// With which they leave.
    pub speed: Spread,
    /// The share of its carrier's velocity that they have too.
    pub inherit: f32,
    /// How many times a second they come nearer to the air's velocity by e.
    pub drag: f32,
    /// The share of gravity that they feel. Below zero they rise.
    pub weight: f32,
    /// How many billows are born a second. The particles of each drift off together, and swell as a ball.
    pub billows: f32,
    /// The speed of the air's eddies, and their size.
    pub turbulence: [f32; 2],
    /// Beside the wind.
    pub forces: Vec<Force>,
    /// If they meet the set and the ground: the share of their speed off it that they keep. At 0 they settle where they land.
    pub bounce: Option<f32>,
    /// How its clock runs.
    pub timing: Timing,
    /// What all that is drawn by.
    pub random: Random,
}

/// A field that accelerates particles about a point, and fades to nothing at a radius.
#[derive(Clone, Debug)]
pub struct Force {
    /// In the world.
    pub position: Keyed<Vec3>,
    /// In metres.
    pub radius: f32,
    /// Metres a second squared, toward the point.
    pub pull: f32,
    /// The same about the upright through it, from +Z toward +X.
    pub swirl: f32,
    /// The same along one way.
    pub push: Vec3,
}

/// How an effect's clock runs.
#[derive(Clone, Debug, Default)]
pub struct Timing {
    /// For each of the shot's frames, the effect's, unless they are the same.
    pub time: Option<Keyed<f32>>,
    /// The frames after which it repeats, from the shot's first.
    pub period: Option<f64>,
    /// If it is shown on twos or more, for how many frames each picture is held.
    pub hold: Option<u32>,
}

impl Timing {
    /// The effect's frame at one of the shot's, and how many of its frames pass in one of those.
    pub fn at(&self, frame: i32, first: i32) -> (f64, f32) {
        let (held, own) = (self.hold.unwrap_or(1) as i32, |frame: f64| {
            self.time.as_ref().map_or(frame, |time| time.at(frame).into())
        });
        let frame = f64::from(frame - (frame - first).rem_euclid(held));
        (own(frame), if held > 1 { 0.0 } else { (own(frame + 0.5) - own(frame - 0.5)) as f32 })
    }
}

/// What an emitter rides on.
#[derive(Clone, Debug)]
pub struct Carrier {
    /// Where that is.
    pub path: PropPath,
    /// Triangles in its space from which particles leave, if they do not leave from a point.
    pub surface: Vec<[Vec3; 3]>,
    /// The frames between which it is there.
    pub present: [f64; 2],
}

impl Carrier {
    /// A foot as it leaves the ground, with its +Z the way that it goes.
    pub fn kicking(Kick { frame, place, velocity }: Kick, rate: FrameRate) -> Self {
        let keys =
            [-1.0, 1.0].map(|seconds: f32| (frame + f64::from(seconds) * rate.fps(), place + velocity * seconds));
        let path = PropPath::along(Keyed::new(keys.into()).unwrap_or(Keyed::constant(place)));
        let path = PropPath { heading: Keyed::constant(heading_of(plan(velocity))), ..path };
        Self { path, surface: Vec::new(), present: [frame, frame + KICK * rate.fps()] }
    }
}

impl Default for Carrier {
    /// The world.
    fn default() -> Self {
        Self { path: PropPath::along(Keyed::constant(Vec3::ZERO)), surface: Vec::new(), present: [f64::MIN, f64::MAX] }
    }
}

/// What particles move through.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The wind and gravity.
    pub weather: &'a Weather,
    /// The set, if they meet it.
    pub solids: Option<&'a Triangles>,
    /// The height of the endless ground.
    pub floor: f32,
}

/// One particle at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Particle {
    /// In the world.
    pub position: Vec3,
    /// Metres a second.
    pub velocity: Vec3,
    /// In seconds, as is the next.
    pub age: f32,
    /// The age at which it ends.
    pub life: f32,
    /// The same on every frame: random bits,
    pub id: u32,
    /// and a number that no other has.
    pub serial: u32,
    /// Once it has settled: its age then, and the normal of what it lies on.
    pub rest: Option<(f32, Vec3)>,
}

#[cfg(test)]
mod tests;
