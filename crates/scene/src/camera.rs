//! The camera over a shot, and what it sees at one moment.

use glam::{DVec3, Mat3, Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::Keyed;

/// A level camera that aims at a point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    /// Where it is.
    pub position: Keyed<Vec3>,
    /// What it aims at.
    pub look_at: Keyed<Vec3>,
    /// Millimetres.
    pub focal_length: Keyed<f32>,
    /// The film back's width in millimetres. Its height follows from the picture's shape.
    pub film_width: f32,
}

/// A camera at one moment. In its own space it looks along -Z, with +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Where it is.
    pub position: DVec3,
    /// world_from_camera.
    pub rotation: Quat,
    /// Millimetres.
    pub focal_length: f32,
    /// Millimetres.
    pub film_width: f32,
}

impl View {
    /// The bottom left and top right of a picture of some size, on the plane one unit in front of the camera.
    pub fn window(&self, size: [u32; 2]) -> [Vec2; 2] {
        let half = Vec2::new(1.0, size[1] as f32 / size[0].max(1) as f32) * (0.5 * self.film_width / self.focal_length);
        [-half, half]
    }
}

impl Camera {
    /// The camera at a frame, whole or not. Looking straight down, it has -Z at the top of the picture.
    pub fn view(&self, frame: f64) -> View {
        let position = self.position.at(frame);
        let back = (position - self.look_at.at(frame)).normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        View {
            position: position.as_dvec3(),
            rotation: Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back)).normalize(),
            focal_length: self.focal_length.at(frame).max(1e-3),
            film_width: self.film_width,
        }
    }
}
