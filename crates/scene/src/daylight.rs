//! The sun and the sky.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// Daylight at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Daylight {
    /// A unit vector toward the sun.
    pub to_sun: Vec3,
    /// Linear irradiance on a surface that faces the sun, as Blender's sun strength.
    pub sun: Vec3,
    /// The sun's width in radians, which sets how soft shadows are.
    pub sun_angle: f32,
    /// Linear radiance of the sky overhead.
    pub zenith: Vec3,
    /// Linear radiance of the sky at the horizon and below it.
    pub horizon: Vec3,
}

impl Daylight {
    /// The sky's radiance along a unit direction, without the sun. It pales quickly toward the horizon.
    pub fn sky(&self, direction: Vec3) -> Vec3 {
        self.zenith.lerp(self.horizon, (1.0 - direction.y.max(0.0)).powi(4))
    }
}

impl Default for Daylight {
    /// A clear afternoon.
    fn default() -> Self {
        Self {
            to_sun: Vec3::new(0.54, 0.64, 0.54).normalize(),
            sun: Vec3::new(4.3, 3.8, 3.1),
            sun_angle: 0.02,
            zenith: Vec3::new(0.17, 0.31, 0.62),
            horizon: Vec3::new(0.7, 0.8, 0.92),
        }
    }
}
