//! Keyed animation on top of an agent's clips.

use std::ops::Range;

use glam::{DAffine3, Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{Curve, Fit, JointCurves, Key, Rigid};

use crate::{Crowd, Effect, Member, Pose, Recipe};

/// Curves for a body, in seconds from the shot's first frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overlay {
    /// Whether `joints` are added to each parent_from_joint, or else take its place.
    pub is_added: bool,
    /// The joints that it moves.
    pub joints: Vec<JointCurves>,
    /// What it adds to the weights of the body's morphs. Its layer has to span the shot if there are any, since a pose
    /// lists the same morphs at every moment.
    pub morphs: Vec<(usize, Curve<f32>)>,
    /// How much of it shows.
    pub blend: Curve<f32>,
    /// Where it takes the root in the world, for someone who leaves their carrier.
    pub root: Option<(Curve<Vec3>, Curve<Quat>)>,
}

impl Default for Overlay {
    fn default() -> Self {
        Self { is_added: false, joints: Vec::new(), morphs: Vec::new(), blend: Curve::held(1.0), root: None }
    }
}

impl Overlay {
    /// Moves every key to another time. `later` has to rise. The curves have no slopes to scale.
    pub fn retime(&mut self, later: impl Fn(f32) -> f32) {
        let joints = self.joints.iter_mut().flat_map(|curves| {
            [curves.translation.as_mut().map(|it| &mut it.times), curves.rotation.as_mut().map(|it| &mut it.times)]
        });
        let weights = self.morphs.iter_mut().map(|morph| &mut morph.1).chain([&mut self.blend]);
        let root = self.root.iter_mut().flat_map(|(position, turn)| [&mut position.times, &mut turn.times]);
        for time in joints.flatten().chain(weights.map(|curve| &mut curve.times)).chain(root).flatten() {
            *time = later(*time);
        }
    }

    /// Whether it can be played on a body with no checks.
    pub(crate) fn is_sound(&self, member: &Member) -> bool {
        let is_known =
            |(morph, weight): &(usize, Curve<f32>)| *morph < member.body.morph_names().len() && weight.is_sound();
        self.root.iter().all(|root| root.0.is_sound() && root.1.is_sound())
            && self.joints.iter().all(|curves| curves.is_sound(member.body.skeleton.len()))
            && self.morphs.iter().all(is_known)
            && self.blend.is_sound()
    }

    fn apply(&self, seconds: f32, weight: f32, joints: &Range<usize>, locals: &mut [Rigid]) {
        for curves in self.joints.iter().filter(|curves| joints.contains(&curves.joint.index())) {
            let Rigid { rotation, translation } = &mut locals[curves.joint.index()];
            if let Some(value) = curves.rotation.as_ref().map(|curve| curve.at(seconds)) {
                *rotation = rotation.toward(if self.is_added { *rotation * value } else { value }, weight);
            }
            if let Some(value) = curves.translation.as_ref().map(|curve| curve.at(seconds)) {
                *translation = translation.lerp(if self.is_added { *translation + value } else { value }, weight);
            }
        }
    }
}

impl Recipe {
    /// Whether keys move its joints at any time between two beats.
    pub(crate) fn is_keyed(&self, from: f64, to: f64) -> bool {
        let mut layers = self.layers_during(from, to);
        layers.any(|layer| matches!(&layer.effect, Effect::Keys(overlay) if !overlay.joints.is_empty()))
    }
}

impl Crowd {
    /// Applies the keys of some joints. Morphs and the root go with the first joint.
    pub(crate) fn apply_overlays(
        &self,
        (member, fit): (&Member, &Fit),
        (recipe, beat): (&Recipe, f64),
        joints: Range<usize>,
        pose: &mut Pose,
    ) {
        let (seconds, skeleton) = ((beat * self.roster().clock.beat_seconds()) as f32, &member.body.skeleton);
        for layer in recipe.layers_during(beat, beat) {
            let Effect::Keys(overlay) = &layer.effect else { continue };
            let weight = layer.weight(beat) * overlay.blend.at(seconds);
            let morphs = overlay.morphs.iter().filter(|_| joints.start == 0);
            pose.morphs.extend(morphs.map(|(morph, curve)| (*morph, weight * curve.at(seconds))));
            if let Some((position, turn)) = overlay.root.as_ref().filter(|_| joints.start == 0) {
                let (scale, rotation, translation) = pose.world_from_agent.to_scale_rotation_translation();
                let rotation = rotation.slerp(turn.at(seconds).as_dquat(), weight.into()).normalize();
                let translation = translation.lerp(position.at(seconds).as_dvec3(), weight.into());
                pose.world_from_agent = DAffine3::from_scale_rotation_translation(scale, rotation, translation);
            }
            if weight > 0.0 && overlay.joints.iter().any(|curves| joints.contains(&curves.joint.index())) {
                skeleton.to_local(&mut pose.joints);
                overlay.apply(seconds, weight, &joints, &mut pose.joints);
                skeleton.to_model(&mut pose.joints);
                // Riders go by these.
                for link in &fit.links {
                    pose.turns[link.joint.index()] =
                        pose.joints[link.joint.index()].rotation * link.reference.conjugate();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retiming_takes_the_root_along() {
        let mut overlay =
            Overlay { root: Some((Curve::held(Vec3::X), Curve::held(Quat::IDENTITY))), ..Overlay::default() };
        overlay.retime(|seconds| seconds + 2.0);
        let (position, turn) = overlay.root.unwrap();
        assert_eq!([position.times, turn.times, overlay.blend.times], [[2.0]; 3]);
    }
}
