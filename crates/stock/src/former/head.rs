//! The sculpt of a head. Its own space has the origin inside the skull, level with the eyes.

use glam::Vec3;

use super::roll::{Features, Person};
use crate::sculpt::field::{ball, carve, crossing, egg, join, left, rod};
use crate::sculpt::surface::Surface;
use crate::spline::mix;

const ORIGIN: Vec3 = Vec3::new(0.0, 1.634, 0.012);
/// How far each eye is from the middle.
pub const EYE: f32 = 0.0385;

pub struct Head {
    pub features: Features,
    pub feminine: f32,
    weight: f32,
    /// Short people have larger heads for their height.
    size: f32,
}

impl Head {
    pub fn new(person: &Person) -> Self {
        let size = 1.07 + 0.45 * (1.75 - person.build.height);
        Self { features: person.features, feminine: person.build.feminine, weight: person.build.weight, size }
    }

    pub fn local(&self, point: Vec3) -> Vec3 {
        (point - ORIGIN) / self.size
    }

    /// Takes something that was made in the head's space to the body's.
    pub fn worn(&self, mut surface: Surface) -> Surface {
        surface.points.iter_mut().for_each(|point| point.base = ORIGIN + point.base * self.size);
        surface
    }

    pub fn distance(&self, point: Vec3) -> f32 {
        self.sculpt(self.local(point)) * self.size
    }

    pub fn cranium(point: Vec3) -> f32 {
        egg(point, [0.0, 0.032, -0.008], [0.089, 0.1, 0.103])
    }

    /// The head without its nose, ears and eye sockets.
    pub fn mass(&self, point: Vec3) -> f32 {
        let (point, Features { jaw, chin, .. }) = (left(point), self.features);
        let face = egg(point, [0.0, -0.032, 0.02], [0.072 + 0.008 * self.weight, 0.078, 0.075]);
        let corner = (Vec3::new(0.04 + 0.016 * jaw, -0.056 - 0.018 * jaw, 0.004), 0.018);
        let jawline = rod(point, corner, (Vec3::new(0.0, -0.091 - chin, 0.056), 0.023 + 0.005 * jaw));
        let cheek = ball(point, [0.041 + 0.005 * self.weight, -0.04, 0.052], 0.029 + 0.004 * self.weight);
        join(join(join(Self::cranium(point), face, 0.02), jawline, 0.03), cheek, 0.02)
    }

    pub fn sculpt(&self, point: Vec3) -> f32 {
        let (point, nose) = (left(point), self.features.nose);
        let mut all = self.mass(point);
        if point.z > 0.04 {
            all = carve(all, egg(point, [EYE + 0.003, 0.003, 0.102], [0.028, 0.017, 0.017]), 0.018);
            let tip = (Vec3::new(0.0, -0.029 - 0.006 * nose, 0.103 + 0.01 * nose), 0.0105 + 0.004 * nose);
            let bridge = rod(point, (Vec3::new(0.0, 0.004, 0.085 + 0.005 * nose), 0.0065), tip);
            let wing =
                ball(point, [0.0115 + 0.004 * nose, -0.036 - 0.005 * nose, 0.097 + 0.002 * nose], 0.008 + 0.002 * nose);
            all = join(all, join(bridge, wing, 0.008), 0.011);
        }
        if point.x > 0.06 {
            let at = (point - Vec3::new(0.088, -0.013, -0.004)) / mix(1.05, 0.9, self.feminine);
            // Ears stand out toward the back, and lean back.
            let at = Vec3::new(0.85 * at.x + 0.52 * at.z - 0.15 * at.y, at.y, 0.85 * at.z - 0.52 * at.x + 0.15 * at.y);
            let ear = egg(at, [0.0; 3], [0.009, 0.027, 0.019]);
            all = join(all, carve(ear, egg(at, [0.009, 0.001, 0.001], [0.008, 0.016, 0.01]), 0.005), 0.006);
        }
        all
    }

    /// The point of the face that is seen from the front at (x, y), brought forward by `proud`.
    pub fn on_face(&self, x: f32, y: f32, proud: f32) -> Vec3 {
        crossing(|point| self.sculpt(point), Vec3::new(x, y, 0.02), Vec3::new(x, y, 0.16)) + Vec3::Z * proud
    }

    /// What multiplies the skin's colour at a point of the body: warmth in the cheeks, the nose and the ears.
    pub fn flush(&self, point: Vec3) -> Vec3 {
        let point = left(self.local(point));
        let glow =
            |centre: [f32; 3], reach: f32| (1.0 - point.distance_squared(centre.into()) / (reach * reach)).max(0.0);
        let warmth = mix(0.5, 0.85, self.feminine) * glow([0.052, -0.038, 0.078], 0.034)
            + 0.6 * glow([0.0, -0.034, 0.12], 0.024)
            + 0.6 * glow([0.1, -0.01, -0.008], 0.03);
        let socket = glow([EYE, 0.01, 0.085], 0.028);
        Vec3::ONE - Vec3::new(0.0, 0.26, 0.24) * warmth - Vec3::new(0.13, 0.19, 0.18) * socket
    }
}
