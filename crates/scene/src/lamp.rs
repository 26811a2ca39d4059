//! The light of flames.

use glam::Vec3;
use walla_base::Keyed;

/// A glowing ball at one moment. Nothing inside it casts its shadow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lamp {
    /// Its middle.
    pub position: Vec3,
    /// In metres.
    pub radius: f32,
    /// The irradiance that it gives a metre away, in the sun's units.
    pub light: Vec3,
}

/// A [`Lamp`] over a shot.
#[derive(Clone, Debug, PartialEq)]
pub struct Glow {
    position: Keyed<Vec3>,
    radius: f32,
    light: Keyed<Vec3>,
}

impl Glow {
    /// One through a lamp at each of some frames, unless there are none or they do not rise.
    pub fn through(keys: &[(f64, Lamp)]) -> Option<Self> {
        let keyed = |of: fn(&Lamp) -> Vec3| Keyed::new(keys.iter().map(|(frame, lamp)| (*frame, of(lamp))).collect());
        Some(Self { position: keyed(|it| it.position)?, radius: keys[0].1.radius, light: keyed(|it| it.light)? })
    }

    /// It at a frame, whole or not.
    pub fn at(&self, frame: f64) -> Lamp {
        Lamp { position: self.position.at(frame), radius: self.radius, light: self.light.at(frame).max(Vec3::ZERO) }
    }
}
