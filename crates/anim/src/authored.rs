//! What an animator keyed, kept so that it can be given back.

use glam::{DQuat, DVec3, EulerRot, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{JointId, RawClip, Rigid, Skeleton, Spline};

/// Keys that come at least this many times a second were baked.
pub const BAKED_RATE: f64 = 19.5;
/// Baked keys that come this many times a second, or go on for this many seconds, are taken for capture. Shorter and
/// sparser ones are an animator's, and are neither trimmed nor smoothed.
const CAPTURE_RATE: f64 = 70.0;
const CAPTURE_SECONDS: f64 = 10.0;

/// Whether a clip with a key on every frame is capture, and not keyed motion that was baked.
pub fn is_capture(rate: f64, seconds: f64) -> bool {
    rate >= CAPTURE_RATE || seconds >= CAPTURE_SECONDS
}

/// How three angles make a rotation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gimbal {
    /// An index into [`ORDERS`](Self::ORDERS).
    pub order: u8,
    /// The fixed turn outside the three, such as Maya's joint orient.
    pub before: Quat,
    /// The fixed turn inside them.
    pub after: Quat,
}

impl Default for Gimbal {
    fn default() -> Self {
        Self { order: 0, before: Quat::IDENTITY, after: Quat::IDENTITY }
    }
}

impl Gimbal {
    /// The axes, the innermost first, as FBX numbers them.
    pub const ORDERS: [&str; 6] = ["xyz", "xzy", "yzx", "yxz", "zxy", "zyx"];

    fn axes(self) -> [usize; 3] {
        let letters = Self::ORDERS[usize::from(self.order)].as_bytes();
        [0, 1, 2].map(|at| usize::from(letters[at] - b'x'))
    }

    /// From degrees about X, Y and Z.
    pub fn rotation(self, angles: Vec3) -> Quat {
        let [inner, middle, outer] =
            self.axes().map(|at| Quat::from_axis_angle(Vec3::AXES[at], angles[at].to_radians()));
        self.before * outer * middle * inner * self.after
    }

    /// The angles of a rotation that are nearest to some others.
    pub fn angles(self, rotation: Quat, near: Vec3) -> Vec3 {
        use EulerRot::{XYZ, XZY, YXZ, YZX, ZXY, ZYX};
        let own: DQuat = (self.before.conjugate() * rotation * self.after.conjugate()).as_dquat().normalize();
        let one =
            DVec3::from(own.to_euler([ZYX, YZX, XZY, ZXY, YXZ, XYZ][usize::from(self.order)])).map(f64::to_degrees);
        let [one, other] = [one, DVec3::new(one.x + 180.0, 180.0 - one.y, one.z + 180.0)].map(|outermost_first| {
            let mut angles = DVec3::ZERO;
            self.axes().into_iter().rev().enumerate().for_each(|(at, axis)| angles[axis] = outermost_first[at]);
            (angles + ((near.as_dvec3() - angles) / 360.0).round() * 360.0).as_vec3()
        });
        if other.distance_squared(near) < one.distance_squared(near) { other } else { one }
    }
}

/// A rotation that was keyed as three angles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Euler {
    /// What the angles mean.
    pub gimbal: Gimbal,
    /// Degrees about X, Y and Z.
    pub lanes: [Spline<f32>; 3],
}

impl Euler {
    /// The rotation at a time.
    pub fn at(&self, time: f64) -> Quat {
        self.gimbal.rotation(self.lanes.each_ref().map(|lane| lane.at(time)).into())
    }
}

/// The keys of a node's parent_from_node. What has none is at rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeKeys {
    /// Its place.
    pub translation: Option<Spline<Vec3>>,
    /// Its turn.
    pub rotation: Option<Spline<Quat>>,
    /// The same turn, if that was keyed as angles.
    pub euler: Option<Euler>,
}

impl NodeKeys {
    /// Scales its lengths, then moves its parent.
    pub fn transform(&mut self, scale: f32, moved: Rigid) {
        let placed = |keys: &Spline<Vec3>| keys.map(|value| moved.rotation * value * scale).plus(moved.translation);
        self.translation = self.translation.as_ref().map(placed);
        self.rotation = self.rotation.as_ref().map(|keys| keys.map(|value| moved.rotation * value));
        self.euler.iter_mut().for_each(|euler| euler.gimbal.before = moved.rotation * euler.gimbal.before);
    }
}

/// The keys of a clip that its curves do not hold as they were made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RigKeys {
    /// Those of joints whose curves were sampled.
    pub joints: Vec<(JointId, NodeKeys)>,
    /// Those of nodes that move in the model's space and are no joints, such as IK goals.
    pub goals: Vec<(String, NodeKeys)>,
    /// Any other number, as `NODE.ATTRIBUTE`; or a sampled morph's, by its name.
    pub controls: Vec<(String, Spline<f32>)>,
}

impl RawClip {
    /// A joint's keys as they were made.
    pub fn keys_of(&self, joint: JointId) -> NodeKeys {
        let mut keys = self.rig.joints.iter().find(|own| own.0 == joint).map(|own| own.1.clone()).unwrap_or_default();
        if let Some(curves) = self.joints.iter().find(|curves| curves.joint == joint) {
            keys.translation = keys.translation.or_else(|| curves.translation.as_ref().map(Spline::from));
            keys.rotation = keys.rotation.or_else(|| curves.rotation.as_ref().map(Spline::from));
        }
        keys
    }

    /// Whether its keys are capture's, and no animator's.
    pub fn is_capture(&self) -> bool {
        let count = |joint| self.keys_of(joint).rotation.map_or(0, |keys| keys.0.len());
        self.rate.is_some() || {
            let most = self.joints.iter().map(|curves| count(curves.joint)).max().unwrap_or(0);
            let rate = most.saturating_sub(1) as f64 / f64::from(self.duration);
            rate >= BAKED_RATE && is_capture(rate, self.duration.into())
        }
    }
}

/// The source of a keyed clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Authored {
    /// Its curves, in its file's units and axes.
    pub take: RawClip,
    /// The skeleton that they are on.
    pub skeleton: Skeleton,
    /// The take's times at the clip's start and at its end.
    pub range: [f32; 2],
    /// Stands the take upright, facing +Z.
    pub upright: Quat,
    /// Brings it to the size of the motion skeleton.
    pub scale: f32,
    /// Each joint's rotation in the reference pose, stood upright.
    pub reference: Vec<Quat>,
    /// The joints that have a part to play.
    pub roles: Vec<(String, JointId)>,
    /// For each joint, its twin on the other side, or itself.
    pub twins: Vec<JointId>,
    /// The names of those goals, controls and morphs that have a twin, each with its twin's.
    pub named_twins: Vec<(String, String)>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_order_gives_its_angles_back() {
        for order in 0..6 {
            let gimbal = Gimbal { order, before: Quat::from_rotation_z(0.7), after: Quat::from_rotation_x(-2.0) };
            for angles in [Vec3::new(20.0, -50.0, 70.0), Vec3::new(400.0, 130.0, -110.0)] {
                let found = gimbal.angles(gimbal.rotation(angles), angles + 10.0);
                assert!(found.abs_diff_eq(angles, 1e-2), "{order} {found}");
            }
        }
    }
}
