//! Morphs whose weights follow from the pose and the face's controls.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{JointId, Rigid};

use crate::twist::twist_of;
use crate::{Channel, Controls};

/// A joint as it turns on the one that carries it, from a pose in which the limbs are straight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hinge {
    /// The joint that carries it, then itself, each with its rotation in that pose.
    pub joints: [(JointId, Quat); 2],
    /// The way that its bone points in that pose.
    pub along: Vec3,
}

impl Hinge {
    fn turn(&self, pose: &[Rigid]) -> Quat {
        let [carrier, own] = self.joints.map(|(joint, straight)| pose[joint.index()].rotation * straight.conjugate());
        carrier.conjugate() * own
    }
}

/// Something that can be read off a pose.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    /// The mean of two channels.
    Control([Channel; 2]),
    /// How far a bone has swung: any way, or toward a direction. Radians.
    Bend(Hinge, Option<Vec3>),
    /// How far it has turned about itself. Radians.
    Twist(Hinge),
}

impl Reading {
    /// Its value in a pose of model_from_joint.
    pub fn of(&self, controls: &Controls, pose: &[Rigid]) -> f32 {
        match self {
            Self::Control([one, other]) => 0.5 * (controls[*one] + controls[*other]),
            Self::Bend(hinge, toward) => {
                let bone = hinge.turn(pose) * hinge.along;
                let across = toward.map_or_else(|| bone.cross(hinge.along).length(), |toward| bone.dot(toward));
                // Near a right angle to both directions there is no telling, so what is left over counts as straight.
                let aside = toward.map_or(0.0, |toward| bone.dot(toward.cross(hinge.along)));
                libm::atan2f(across, bone.dot(hinge.along) + aside * aside)
            }
            Self::Twist(hinge) => twist_of(hinge.turn(pose), hinge.along),
        }
    }
}

/// A number that goes from 0 to 1 as a reading goes through a range, and stops at both.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Factor {
    /// What is read.
    pub reading: Reading,
    /// Where it is 0, and where it is 1. They differ.
    pub range: [f32; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Output {
    name: String,
    morph: usize,
    units: Vec<(Channel, f32)>,
    products: Vec<Vec<Factor>>,
}

/// What moves each driven morph of a body.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Driven(Vec<Output>);

impl Driven {
    fn output(&mut self, name: &str) -> &mut Output {
        let at = self.0.iter().position(|output| output.name == name).unwrap_or_else(|| {
            self.0.push(Output { name: name.to_owned(), ..Output::default() });
            self.0.len() - 1
        });
        &mut self.0[at]
    }

    pub fn add_unit(&mut self, morph: &str, unit: Channel, share: f32) {
        self.output(morph).units.push((unit, share));
    }

    pub fn add_product(&mut self, morph: &str, factors: Vec<Factor>) {
        self.output(morph).products.push(factors);
    }

    /// Finds each morph among a body's names.
    pub fn bind(&mut self, names: &[String]) {
        self.0.retain_mut(|output| {
            names.iter().position(|name| *name == output.name).map(|at| output.morph = at).is_some()
        });
    }

    /// Adds each to `morphs`, or to its weight if it is there already. `weights` are the calibrated `controls`.
    pub fn add_to(&self, [controls, weights]: [&Controls; 2], pose: &[Rigid], morphs: &mut Vec<(usize, f32)>) {
        let (known, value) = (morphs.len(), |Factor { reading, range: [from, to] }: &Factor| {
            ((reading.of(controls, pose) - from) / (to - from)).clamp(0.0, 1.0)
        });
        for Output { morph, units, products, .. } in &self.0 {
            let of_units: f32 = units.iter().map(|&(unit, share)| weights[unit] * share).sum();
            let weight =
                of_units + products.iter().map(|all| all.iter().map(value).product::<f32>()).sum::<f32>() + 0.0;
            match morphs[..known].iter_mut().find(|each| each.0 == *morph) {
                Some(each) => each.1 += weight,
                None => morphs.push((*morph, weight)),
            }
        }
    }

    pub fn is_sound(&self, joints: usize, morphs: usize) -> bool {
        let can_be_read = |factor: &Factor| match &factor.reading {
            Reading::Control(channels) => channels.iter().all(|channel| channel.is_sound()),
            Reading::Bend(hinge, _) | Reading::Twist(hinge) => {
                JointId::are_among(hinge.joints.map(|own| own.0), joints)
            }
        };
        self.0.iter().all(|output| {
            output.morph < morphs
                && output.units.iter().all(|unit| unit.0.is_sound())
                && output.products.iter().flatten().all(can_be_read)
        })
    }
}
