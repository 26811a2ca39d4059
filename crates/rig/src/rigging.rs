//! All that a body does beyond its clips: its face, fingers, twist joints, muscles and correctives. It comes down to
//! joints and morph weights, so every export can hold it exactly.

use serde::{Deserialize, Serialize};
use walla_anim::{JointId, Rigid};
use walla_base::Result;

use crate::driven::Driven;
use crate::twist::{self, Twist};
use crate::{Bone, Character, Controls, Drivers, Face, FaceJoint, Factor, Hand, Mapping, checks, share_twist_weights};

/// A body's rigging. It is built up on the body's character, and then bound to the body.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rigging {
    /// Its face, which may be blank.
    pub face: Face,
    /// Left, then right.
    pub hands: [Hand; 2],
    twists: Vec<Twist>,
    driven: Driven,
    /// What a bake gave its body.
    pub drivers: Drivers,
    /// Beside those correctives: each one's morph, if the body has it.
    correctives: Vec<Option<usize>>,
    /// The names that its morphs are numbered by.
    names: Vec<String>,
}

/// A face's controls once they are settled, and the weights that they come to on one head.
#[derive(Clone, Copy, Debug, Default)]
pub struct FacePose {
    controls: Controls,
    weights: Controls,
}

impl Character {
    /// The names of its morphs, each once.
    pub fn morph_names(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for morph in self.meshes.iter().flat_map(|part| &part.morphs) {
            names.extend((!names.contains(&morph.name)).then(|| morph.name.clone()));
        }
        names
    }
}

impl Rigging {
    /// Checks a character that stands upright in metres, facing +Z, and rigs its face. `size` is its head's over an
    /// adult's, roughly.
    pub fn new(character: &mut Character, (joints, size): (&[FaceJoint], f32), mapped: &[Mapping]) -> Result<Self> {
        for part in character.meshes.iter().filter(|part| !part.mesh.triangles.is_empty()) {
            checks::check(part, character.skeleton.len(), character.materials.len())?;
        }
        character.meshes.retain(|part| !part.mesh.triangles.is_empty());
        let (mut driven, names) = (Driven::default(), character.morph_names());
        let face = Face::new(character, (joints, size), mapped, &mut driven);
        Ok(Self { face, driven, names, drivers: character.playback.drivers.clone(), ..Self::default() })
    }

    /// Adds the product of some factors to a morph's weight.
    pub fn drive(&mut self, morph: &str, factors: Vec<Factor>) {
        self.driven.add_product(morph, factors);
    }

    /// Drives the twist joints that a bone has.
    pub fn twist(&mut self, character: &Character, bone: Bone, joints: &[JointId]) {
        self.twists.push(Twist::new(character, bone, joints));
    }

    /// Gives bones twist joints, after the skeleton's others.
    pub fn add_twists(&mut self, character: &mut Character, bones: &[Bone]) -> Result<()> {
        for &bone in bones {
            let joints = twist::add_joints(&mut character.skeleton, bone)?;
            self.twist(character, bone, &joints);
        }
        character.meshes.iter_mut().for_each(|part| share_twist_weights(&character.skeleton, part));
        Ok(())
    }

    /// Whether a joint is a twist joint, which is turned after all keys.
    pub fn drives(&self, joint: JointId) -> bool {
        self.twists.iter().any(|twist| twist.drives(joint))
    }

    /// Numbers its morphs as a body does.
    pub fn bind(&mut self, names: &[String]) {
        self.face.renumber(|old| names.iter().position(|name| *name == self.names[old]));
        self.driven.bind(names);
        let place = |own: &String| names.iter().position(|name| name == own);
        self.correctives = self.drivers.correctives.names.iter().map(place).collect();
        self.names = names.to_vec();
    }

    /// Moves the face's joints in a pose of model_from_joint. The head is made by the morphs of a `look`, and by any
    /// blend `toward` another body's face.
    pub fn pose_face(
        &self,
        mut controls: Controls,
        look: &[(usize, f32)],
        toward: Option<(&Face, f32)>,
        joint_from_rest: &[Rigid],
        joints: &mut [Rigid],
    ) -> FacePose {
        self.face.settle(&mut controls);
        let weights = self.face.weights(&controls, look, toward);
        self.face.pose_joints(joint_from_rest, &weights, joints);
        FacePose { controls, weights }
    }

    /// Turns the twist joints of a finished pose, and adds the driven morphs: the same ones, in the same order, each time.
    pub fn finish(&self, face: &FacePose, joints: &mut [Rigid], morphs: &mut Vec<(usize, f32)>) {
        self.twists.iter().for_each(|twist| twist.apply(joints));
        self.driven.add_to([&face.controls, &face.weights], joints, morphs);
        let weights = self.correctives.iter().zip(self.drivers.correctives.weights(joints));
        morphs.extend(weights.filter_map(|(morph, weight)| Some(((*morph)?, weight))));
    }

    /// Whether a body with so many joints and morphs has all that it names.
    pub fn is_sound(&self, joints: usize, morphs: usize) -> bool {
        self.face.is_sound(joints, morphs)
            && self.hands.iter().all(|hand| hand.is_sound(joints))
            && self.twists.iter().all(|twist| twist.is_sound(joints))
            && self.driven.is_sound(joints, morphs)
            && self.drivers.is_sound(joints)
            && self.correctives.iter().flatten().all(|&morph| morph < morphs)
    }
}
