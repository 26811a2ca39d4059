//! Flesh that gives under a hand. Each place that can be dented is a morph, so every export holds it.

use glam::{Vec3, Vec3A};
use serde::{Deserialize, Serialize};
use walla_anim::{JointId, Rigid};

use crate::Member;

/// One place on the skin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dent {
    /// The morph that presses it in by the flesh's `depth`.
    pub morph: usize,
    /// What carries it.
    pub joint: JointId,
    /// Where it is at rest.
    pub point: Vec3,
    /// The way out of the skin there.
    pub normal: Vec3,
    /// How far to the side a touch is felt.
    pub radius: f32,
}

/// What can be dented of a body, and what dents it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flesh {
    /// The places.
    pub dents: Vec<Dent>,
    /// The deepest that they go.
    pub depth: f32,
    /// Each hand's joint, its middle at rest, and half its thickness.
    pub hands: Vec<(JointId, Vec3, f32)>,
}

impl Member {
    /// Adds the weight of each dent in a pose of agent_from_joint.
    pub(crate) fn dent(&self, (joints, unbind): (&[Rigid], &[Rigid]), morphs: &mut Vec<(usize, f32)>) {
        let (Flesh { dents, depth, hands }, moved) =
            (&self.flesh, |joint: JointId| joints[joint.index()] * unbind[joint.index()]);
        let weight = |dent: &Dent| {
            let rest_from_agent = moved(dent.joint).inverse();
            let touch = |&(hand, middle, thickness): &(JointId, Vec3, f32)| {
                let from = Vec3A::from(rest_from_agent.point(moved(hand).point(middle)) - dent.point);
                let height = from.dot(dent.normal.into());
                let aside = (from - Vec3A::from(dent.normal) * height).length();
                // A hand on the far side of the limb is no touch.
                let near = walla_base::math::ease_between(-4.0 * depth, -2.0 * depth, height);
                ((thickness - height) / depth).clamp(0.0, 1.0)
                    * near
                    * walla_base::math::ease(1.0 - aside / dent.radius)
            };
            (dent.morph, hands.iter().map(touch).fold(0.0, f32::max))
        };
        morphs.extend(dents.iter().map(weight));
    }
}
