//! What bodies carry: each rigid mesh becomes a part of its body, bound to one joint.

use glam::{Affine3A, Quat, Vec3};
use walla_anim::{JointId, Skeleton};
use walla_base::{Diagnostic, Place, Result, did_you_mean};
use walla_geom::{Material, Mesh};
use walla_rig::{Character, Skin, SkinnedMesh, bare};

/// A rigid thing on a joint.
#[derive(Clone, Debug)]
pub struct Load {
    /// In metres, with Y up.
    pub meshes: Vec<Mesh>,
    /// What their pieces index.
    pub materials: Vec<Material>,
    /// A joint's name, or a role such as `right_hand`.
    pub joint: String,
    /// From the meshes' space to the grip of a hand, or to the body's axes at any other joint.
    pub grip_from_load: Affine3A,
    /// Where the joint was named.
    pub place: Place,
}

/// The joint that has a name, with or without its namespace, or else a role.
pub fn find_joint(skeleton: &Skeleton, roles: &[(String, JointId)], name: &str) -> Result<JointId> {
    let is_called = |joint: &JointId| bare(&skeleton[*joint].name) == name;
    let named = skeleton.ids().find(|&joint| skeleton[joint].name == name).or_else(|| skeleton.ids().find(is_called));
    named.or_else(|| Some(roles.iter().find(|role| role.0 == name)?.1)).ok_or_else(|| {
        let known = skeleton.joints().iter().map(|joint| joint.name.as_str()).chain(roles.iter().map(|role| &*role.0));
        let hint = did_you_mean(name, known).unwrap_or("`walla inspect` lists a body's joints and parts".to_owned());
        Diagnostic::error(format!("no joint is called {name:?}")).hint(hint).into()
    })
}

/// From a hand's grip to the hand in the reference pose, where the palm is down. Up is out of the thumb's side, and
/// forward is along the knuckles. `side` is 1 on the left, and `size` is the body's leg over the standard one.
pub(crate) fn hand_from_grip(side: f32, size: f32) -> Affine3A {
    let quarter = std::f32::consts::FRAC_PI_2;
    let rotation = Quat::from_rotation_z(side * quarter) * Quat::from_rotation_x(quarter);
    Affine3A::from_rotation_translation(rotation, Vec3::new(0.085 * side, -0.028, 0.0) * size)
}

impl Load {
    /// Adds it to a character that stands on the origin, and gives its joint. `grip` says where a joint holds things,
    /// from that joint and in the body's axes at rest.
    pub(crate) fn add_to(
        &self,
        character: &mut Character,
        roles: &[(String, JointId)],
        grip: impl Fn(JointId) -> Affine3A,
    ) -> Result<JointId> {
        let joint = find_joint(&character.skeleton, roles, &self.joint).map_err(|error| error.or_at(&self.place))?;
        let origin = character.skeleton.rest_model()[joint.index()].translation;
        for mut mesh in self.meshes.iter().cloned() {
            mesh.transform(&(Affine3A::from_translation(origin) * grip(joint) * self.grip_from_load));
            mesh.pieces.iter_mut().for_each(|piece| piece.material += character.materials.len() as u32);
            let count = mesh.positions.len();
            let skin = Skin { influences: 1, joints: vec![joint; count], weights: vec![1.0; count] };
            character.meshes.push(SkinnedMesh { mesh, skin, morphs: Vec::new() });
        }
        character.materials.extend(self.materials.iter().cloned());
        Ok(joint)
    }
}
