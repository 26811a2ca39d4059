//! What the air takes from a camera ray, and the light that it adds.

use std::f32::consts::PI;

use glam::Vec3;

use crate::Haze;
use crate::lamps::Emitter;

/// Haze ends this many metres away, so that a ray to the horizon has an end.
pub(crate) const HAZE_REACH: f32 = 1e5;

/// The haze along one ray.
#[derive(Clone, Copy)]
pub(crate) struct Air {
    pub origin: Vec3,
    pub direction: Vec3,
    pub far: f32,
    /// At the origin, and how fast its logarithm falls along the ray.
    density: f32,
    thinning: f32,
    forward: f32,
}

impl Air {
    /// `altitude` is that of the camera in the world.
    pub fn new(haze: &Haze, altitude: f32, [origin, direction]: [Vec3; 2], far: f32) -> Self {
        let density = haze.density * ((haze.floor - altitude - origin.y) / haze.height).min(30.0).exp();
        let thinning = direction.y / haze.height;
        Self {
            origin,
            direction,
            far,
            density,
            thinning: thinning.abs().max(1e-7).copysign(thinning),
            forward: haze.forward,
        }
    }

    /// The share of light that comes through from a distance.
    pub fn through(&self, distance: f32) -> f32 {
        (self.density * (-self.thinning * distance).min(60.0).exp_m1() / self.thinning).exp()
    }

    pub fn through_all(&self) -> f32 {
        self.through(self.far)
    }

    /// A point where light is scattered toward the camera, drawn by how much is, from an even number.
    pub fn point(&self, even: f32) -> Vec3 {
        let depth = -(-even * (1.0 - self.through_all())).ln_1p();
        let distance = -(-depth * self.thinning / self.density).max(-0.999_999).ln_1p() / self.thinning;
        self.origin + self.direction * distance.min(self.far)
    }

    /// Henyey and Greenstein's share of the light from a direction, for each steradian.
    pub fn phase(&self, to_light: Vec3) -> f32 {
        let spread = 1.0 + self.forward * (self.forward - 2.0 * self.direction.dot(to_light));
        (1.0 - self.forward * self.forward) / (4.0 * PI * spread * spread.sqrt())
    }

    /// The light of a lamp that it scatters, without shadows, from one point that is drawn evenly by its angle as the lamp
    /// sees it (Kulla and Fajardo, 2012).
    pub fn glow(&self, lamp: &Emitter, even: f32) -> Vec3 {
        let to = lamp.centre - self.origin;
        let along = to.dot(self.direction);
        let gap = ((to - self.direction * along).length_squared() + lamp.radius * lamp.radius).sqrt();
        let [first, last] = [0.0, self.far].map(|end| ((end - along) / gap).atan());
        let distance = (along + gap * (first + (last - first) * even).tan()).clamp(0.0, self.far);
        let (to_light, away) = (to - self.direction * distance).normalize_and_length();
        let density = self.density * (-self.thinning * distance).min(30.0).exp();
        let kept = self.through(distance) * (-density * away).exp();
        lamp.light * (lamp.share(-to_light) * self.phase(to_light) * density * kept * (last - first) / gap)
    }
}
