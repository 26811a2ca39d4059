//! All the light of one frame, as a shot states it.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use walla_scene::Daylight;

/// The light groups that every shot has, in the order of their numbers.
pub const STANDING_GROUPS: [&str; 4] = ["sun", "sky", "glow", "flames"];
pub(crate) const SUN: usize = 0;
pub(crate) const SKY: usize = 1;
pub(crate) const GLOW: usize = 2;
pub(crate) const FLAMES: usize = 3;

/// The light of one frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lighting {
    /// The sun and the sky.
    pub daylight: Daylight,
    /// What multiplies the sky's image, if it has one, and the radians by which that is turned about the vertical.
    pub dome: (f32, f32),
    /// Beside those, and beside flames and whatever glows.
    pub lights: Vec<Light>,
    /// What the air does to it.
    pub haze: Option<Haze>,
    /// What becomes of it once it has bounced.
    pub bounce: Bounce,
}

impl From<Daylight> for Lighting {
    fn from(daylight: Daylight) -> Self {
        Self { daylight, dome: (1.0, 0.0), ..Self::default() }
    }
}

/// One light. The camera does not see it.
#[derive(Clone, Debug, PartialEq)]
pub struct Light {
    /// Its middle.
    pub position: Vec3,
    /// The unit vector along which it shines.
    pub aim: Vec3,
    /// Its kind and size.
    pub form: LightForm,
    /// The irradiance that it gives a metre along its aim, in the sun's units, if it is taken as a point.
    pub light: Vec3,
    /// The number of its light group.
    pub group: usize,
    /// Whether it has shadows.
    pub casts_shadows: bool,
    /// What it shines on, unless that is everything.
    pub link: Option<Arc<Link>>,
}

/// A light's kind and size, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightForm {
    /// A ball of some radius.
    Point(f32),
    /// The same within a cone: full within the first cosine, and dark beyond the second.
    Spot(f32, [f32; 2]),
    /// One side of a level rectangle, by its width and height.
    Area(Vec2),
}

/// Some of what a picture holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Chosen {
    /// Whether the set is among them, with the ground and all that is scattered.
    pub set: bool,
    /// Figures.
    pub figures: Vec<Range<u32>>,
}

impl Chosen {
    /// Whether it has a figure, or with none, the set.
    pub fn has(&self, figure: Option<u32>) -> bool {
        figure.map_or(self.set, |figure| self.figures.iter().any(|run| run.contains(&figure)))
    }
}

/// What a light shines on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// All that it may, unless it may shine on anything.
    pub only: Option<Chosen>,
    /// What it leaves out of that.
    pub except: Chosen,
}

impl Link {
    pub(crate) fn has(&self, figure: Option<u32>) -> bool {
        self.only.as_ref().is_none_or(|only| only.has(figure)) && !self.except.has(figure)
    }
}

/// Air that scatters light once, toward the camera.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Haze {
    /// The share of light that a metre of it takes, at its floor.
    pub density: f32,
    /// The height of that floor.
    pub floor: f32,
    /// The metres over which it thins by e as it rises.
    pub height: f32,
    /// The share of what it takes that it scatters.
    pub color: Vec3,
    /// From 0, where it scatters evenly, toward 1, where light mostly goes on as it was.
    pub forward: f32,
    /// Whether the sun's shadows show in it.
    pub has_shafts: bool,
}

/// The dials on light that has bounced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounce {
    /// Multiplies it.
    pub tint: Vec3,
    /// How much of the colour of what it bounced off it keeps.
    pub saturation: f32,
    /// If it is cached, the first and the last frame of the camera's path, for all of which the cache is made.
    pub cached: Option<[f64; 2]>,
}

impl Default for Bounce {
    fn default() -> Self {
        Self { tint: Vec3::ONE, saturation: 1.0, cached: None }
    }
}
