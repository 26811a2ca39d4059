//! The free camera, which tumbles about a point.

use glam::{EulerRot, Quat, Vec2, Vec3};
use walla_base::series::quantile;
use walla_geom::Aabb;
use walla_scene::{FilmFit, Optics, View};

use crate::eye::Eye;
use crate::stage::Stage;

/// Radians for a point that the pointer moves.
const TUMBLE: f32 = 0.006;
const FOCAL_LENGTH: f32 = 30.0;

#[derive(Clone, Copy)]
pub struct Orbit {
    pub pivot: Vec3,
    distance: f32,
    /// Its heading and its tilt. Radians.
    angles: Vec2,
    optics: Optics,
}

impl Orbit {
    /// It sees what an eye does, and turns about the ground in the middle of that, or else about the crowd.
    pub fn leaving(eye: &Eye, stage: &Stage) -> Self {
        let crowd = quantile(stage.troupe().seen.iter().map(|own| own.distance), 0.5).unwrap_or(20.0);
        let distance =
            stage.ground_at(eye, Vec2::splat(0.5)).map_or(crowd, |point| point.distance(eye.position()).min(crowd));
        let ((heading, tilt, _), View { rotation, optics, .. }) = (eye.view.rotation.to_euler(EulerRot::YXZ), eye.view);
        let optics = Optics { film: eye.view.gate(eye.size), offset: Vec2::ZERO, ..optics };
        Self {
            pivot: eye.position() - rotation * Vec3::Z * distance,
            distance,
            angles: Vec2::new(heading, tilt),
            optics,
        }
    }

    fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.angles.x, self.angles.y, 0.0)
    }

    pub fn view(&self) -> View {
        let position = (self.pivot + self.rotation() * Vec3::Z * self.distance).as_dvec3();
        View { position, rotation: self.rotation(), optics: self.optics, fit: FilmFit::Horizontal }
    }

    /// By points that the pointer has moved.
    pub fn tumble(&mut self, by: Vec2) {
        self.angles -= by * TUMBLE;
        self.angles.y = self.angles.y.clamp(-1.55, 1.55);
    }

    /// By shares of the picture's width.
    pub fn track(&mut self, by: Vec2) {
        let width = self.distance * self.optics.film.x / self.optics.focal_length;
        self.pivot += self.rotation() * Vec3::new(-by.x, by.y, 0.0) * width;
    }

    /// By doublings of how near it is. It goes toward a point, which stays where it is in the picture.
    pub fn dolly(&mut self, by: f32, toward: Vec3) {
        let share = (self.distance * (-by).exp2()).clamp(0.3, 20_000.0) / self.distance;
        (self.pivot, self.distance) = (toward.lerp(self.pivot, share), self.distance * share);
    }

    /// Fills the picture with a box, from above.
    pub fn frame(&mut self, bounds: Aabb) {
        self.optics = Optics { focal_length: FOCAL_LENGTH, film: Vec2::new(36.0, 24.0), offset: Vec2::ZERO };
        (self.pivot, self.distance) = (bounds.centre(), (1.1 * bounds.size().length()).max(4.0));
        self.angles.y = self.angles.y.min(if bounds.size().length() > 8.0 { -0.8 } else { -0.25 });
    }
}
