//! From Walla's metres and Y up to the shot's units and up axis.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, Mat3, Quat, Vec3};
use walla_anim::Rigid;
use walla_base::Space;
use walla_geom::Aabb;

/// The space of an exported stage.
#[derive(Clone, Copy)]
pub struct StageSpace {
    stage_from_walla: Mat3,
    /// The same turn.
    pub rotation: Quat,
    pub units_per_metre: f64,
}

impl StageSpace {
    pub fn new(space: Space) -> Self {
        let units_per_metre = 1.0 / space.metres_per_unit;
        Self { stage_from_walla: space.upright().transpose(), rotation: space.rotation().inverse(), units_per_metre }
    }

    pub fn direction(self, direction: Vec3) -> Vec3 {
        self.stage_from_walla * direction
    }

    pub fn point(self, point: Vec3) -> Vec3 {
        self.far_point(point.as_dvec3()).as_vec3()
    }

    pub fn far_point(self, point: DVec3) -> DVec3 {
        self.stage_from_walla.as_dmat3() * point * self.units_per_metre
    }

    /// [`far_point`](Self::far_point) as a matrix.
    pub fn matrix(self) -> DAffine3 {
        DAffine3::from_mat3(self.stage_from_walla.as_dmat3() * self.units_per_metre)
    }

    pub fn bounds(self, bounds: Aabb) -> Aabb {
        Aabb::around([bounds.min, bounds.max].map(|corner| self.point(corner)))
    }

    /// A turn of something whose own points are in the stage's space too.
    pub fn turn(self, turn: DQuat) -> Quat {
        let axis = self.stage_from_walla.as_dmat3() * turn.xyz();
        DQuat::from_xyzw(axis.x, axis.y, axis.z, turn.w).normalize().as_quat()
    }

    /// A joint's place in its model, or else in its parent. Joints keep their own axes.
    pub fn joint(self, joint: Rigid, is_in_model: bool) -> Rigid {
        if is_in_model {
            Rigid { rotation: (self.rotation * joint.rotation).normalize(), translation: self.point(joint.translation) }
        } else {
            Rigid { rotation: joint.rotation.normalize(), translation: joint.translation * self.units_per_metre as f32 }
        }
    }
}

pub fn matrix(rigid: Rigid) -> DMat4 {
    DMat4::from_mat3_translation(DMat3::from_quat(rigid.rotation.as_dquat().normalize()), rigid.translation.as_dvec3())
}
