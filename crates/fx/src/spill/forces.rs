//! All that moves a particle but pressure and solids.

use glam::Vec3;
use walla_base::math::ease_between;
use walla_scene::Weather;

use super::solids::Contact;
use super::{Guide, Parcel, Spill};

/// On a floor, particles spread until they are this many sizes apart, so that a puddle is under half a size deep.
const SPREAD: f32 = 1.55;
/// Anywhere, they keep this many apart: the spline alone lets them pair up.
const APART: f32 = 0.85;
/// How many times a second a guide brings a velocity nearer to its own by e, and a particle nearer to its curve.
const HOLD: [f32; 2] = [25.0, 3.0];
/// Beside viscosity, slow neighbours rub with this acceleration, which stills a tank. Metres a second squared.
const CALMING: f32 = 2.0;
/// No leg kicks harder for going faster than this. Metres a second.
const HARDEST: f32 = 3.5;

impl Spill {
    /// The acceleration toward a neighbour that is so many sizes away.
    #[inline]
    pub(super) fn bond(&self, apart: f32, both_lie: bool) -> f32 {
        let (near, far, stiffness, pull) = if both_lie { (SPREAD, SPREAD, 0.3, 0.5) } else { (0.0, 1.1, 0.0, 0.35) };
        let pull = self.cohesion * pull * (apart - far).max(0.0) * (2.0 - apart);
        Weather::GRAVITY * (pull - stiffness * (near - apart).max(0.0) - 4.0 * (APART - apart).max(0.0))
    }

    /// The share of the way to its neighbours' velocity that a particle goes in some time.
    pub(super) fn blending(&self, seconds: f32) -> f32 {
        1.0 - libm::expf(-seconds * (12.0 + 600.0 * self.viscosity * self.viscosity))
    }

    /// What it takes of its `slip` against them in that time.
    #[inline]
    pub(super) fn blended(&self, own: &Parcel, slip: Vec3, (blending, seconds): (f32, f32)) -> Vec3 {
        slip * (blending + CALMING * seconds * (1.0 - own.velocity.length_squared()).max(0.0) / (slip.length() + 1e-9))
            .min(1.0)
    }

    /// A velocity along a solid, after some time. A thin film drags most, which keeps a puddle's front in one piece.
    pub(super) fn rubbed(&self, velocity: Vec3, (solid, density): (&Contact, f32), seconds: f32) -> Vec3 {
        let (way, speed) = (velocity - solid.velocity).reject_from_normalized(solid.normal).normalize_and_length();
        let thin = ease_between(0.7, 0.33, density) * solid.normal.y.max(0.0);
        let slowing = (1.0 + 7.0 * thin + 40.0 * self.viscosity * self.viscosity) * speed + 0.25 + 2.0 * self.viscosity;
        velocity - way * (slowing * seconds).min(speed)
    }

    /// A velocity after a leg has touched its particle. Particles are too coarse to be squeezed out from under a sole.
    pub(super) fn kicked(&self, own: &Parcel, velocity: Vec3, leg: &Contact) -> Vec3 {
        let blow = (leg.velocity - own.velocity).dot(leg.normal).min(HARDEST) * self.splash;
        if blow <= 0.0 || own.velocity.length_squared() > leg.velocity.length_squared() {
            return velocity;
        }
        let (key, out) = (self.random.with(own.id.into()).with(7), leg.normal.with_y(0.0).normalize_or_zero());
        let (way, speed) =
            (out * key.between(0.3, 0.9) + Vec3::Y * key.with(1).between(0.3, 1.2)).normalize_and_length();
        velocity + way * (speed * blow - velocity.dot(way)).max(0.0)
    }

    /// A velocity after some time under gravity, the fields and the guides.
    pub(super) fn driven(&self, point: Vec3, velocity: Vec3, gravity: Vec3, (frame, seconds): (f64, f32)) -> Vec3 {
        let pull = gravity * self.weight + self.forces.iter().map(|own| own.at(point, frame)).sum::<Vec3>();
        let guided = self.guides.iter().filter_map(|own| own.wish(point));
        guided.fold(velocity + pull * seconds, |velocity, (wish, hold)| {
            (velocity - gravity * (self.weight * seconds * hold)).lerp(wish, (HOLD[0] * seconds * hold).min(1.0))
        })
    }
}

impl Guide {
    /// The velocity that it asks for at a point, and from 0 to 1 how firmly.
    fn wish(&self, point: Vec3) -> Option<(Vec3, f32)> {
        let points = self.path.points();
        let away = |at: &usize| points[*at].midpoint(points[at + 1]).distance_squared(point);
        let piece = (0..points.len() - 1).min_by(|a, b| away(a).total_cmp(&away(b)))?;
        let (way, length) = (points[piece + 1] - points[piece]).normalize_and_length();
        let along = (point - points[piece]).dot(way);
        let inward = points[piece] + way * along.clamp(0.0, length) - point;
        let is_past = piece + 2 == points.len() && along > length && !self.path.is_closed();
        let hold = ease_between(self.radius, 0.5 * self.radius, inward.length());
        (hold > 0.0 && !is_past).then(|| (way * self.speed + inward.reject_from_normalized(way) * HOLD[1], hold))
    }
}
