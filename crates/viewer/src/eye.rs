//! A camera at one moment and the picture that it makes.

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};
use walla_scene::View;

/// Nothing nearer than this is drawn. Metres.
pub const NEAR: f32 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eye {
    pub view: View,
    /// Pixels.
    pub size: [u32; 2],
}

impl Eye {
    pub fn position(&self) -> Vec3 {
        self.view.position.as_vec3()
    }

    /// From the world about the camera. Depth falls from 1 toward 0 without end, where floats are finest.
    pub fn clip_from_near(&self) -> Mat4 {
        let [low, high] = self.view.window(self.size);
        let (scale, middle) = (2.0 / (high - low), (high + low) / (high - low));
        let clip_from_camera =
            Mat4::from_cols(Vec4::X * scale.x, Vec4::Y * scale.y, middle.extend(0.0).extend(-1.0), Vec4::Z * NEAR);
        clip_from_camera * Mat4::from_quat(self.view.rotation.conjugate())
    }

    /// The way through a point of the picture, from (0, 0) at its top left to (1, 1). It goes one unit forward.
    pub fn way(&self, at: Vec2) -> Vec3 {
        let [low, high] = self.view.window(self.size);
        self.view.rotation * (low + (high - low) * at.with_y(1.0 - at.y)).extend(-1.0)
    }

    /// Where a point of the world is in the picture, unless it is behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let (own, [low, high]) =
            (self.view.rotation.conjugate() * (point - self.position()), self.view.window(self.size));
        let at = (own.truncate() / -own.z - low) / (high - low);
        (-own.z > NEAR).then_some(at.with_y(1.0 - at.y))
    }

    /// A pixel's width one unit away.
    pub fn pixel(&self) -> f32 {
        let [low, high] = self.view.window(self.size);
        ((high - low) / UVec2::from(self.size).as_vec2()).x
    }

    /// The ways through its corners, clockwise.
    pub fn corners(&self) -> [Vec3; 4] {
        [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|at| self.way(at))
    }

    /// The inward normals of the four planes that bound what it sees.
    pub fn sides(&self) -> [Vec3; 4] {
        let corners = self.corners();
        [0, 1, 2, 3].map(|at| corners[at].cross(corners[(at + 1) % 4]).normalize())
    }
}
