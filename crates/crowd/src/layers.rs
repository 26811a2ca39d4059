//! What goes on top of the clips, on the few agents and frames that need it.

use serde::{Deserialize, Serialize};
use walla_anim::{JointCurves, JointId, Rigid};
use walla_base::math::ease;
use walla_rig::HandShape;

use crate::{Beat, Cycling, Mien, Sight, Span};

/// What a layer does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// Plays a span on some joints of the motion skeleton.
    Play {
        /// What plays. Its blend is not used: the layer fades.
        span: Span,
        /// The joints that it turns.
        mask: Vec<JointId>,
    },
    /// Turns the eyes, head, neck and spine.
    LookAt {
        /// Toward what.
        target: Sight,
    },
    /// Raises a pelvis that is as low as a sitter's by this many of the body's metres, to suit its seat.
    Lift(f32),
    /// Sets the face.
    Face(Box<Mien>),
    /// Shapes the left hand and the right.
    Hands([Option<HandShape>; 2]),
    /// Plays a cycle otherwise than its cast does.
    Cycle(Box<Cycling<f32>>),
    /// Takes a person down onto hands and feet.
    AllFours,
    /// Adds to the body's parent_from_joint. The curves' time runs from the layer's start.
    Add(Vec<JointCurves>),
    /// Replaces the body's parent_from_joint: keyed overrides and baked dynamics.
    Replace(Vec<JointCurves>),
}

impl Effect {
    /// Whether it names nothing of a cast, and so suits any.
    pub fn suits_any_cast(&self) -> bool {
        !matches!(self, Self::Play { .. } | Self::Add(_) | Self::Replace(_))
    }
}

/// An effect for a while.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// When it begins to fade in.
    pub start: Beat,
    /// When it has faded out.
    pub end: Beat,
    /// How long each fade takes.
    pub fade: Beat,
    /// What it does.
    pub effect: Effect,
}

impl Layer {
    pub(crate) fn touches(&self, from: f64, to: f64) -> bool {
        f64::from(self.start) <= to && f64::from(self.end) >= from
    }

    pub(crate) fn weight(&self, beat: f64) -> f32 {
        let inside = (beat - f64::from(self.start)).min(f64::from(self.end) - beat) as f32;
        if self.fade == 0 { f32::from(inside >= 0.0) } else { ease(inside / self.fade as f32) }
    }
}

/// Applies curves to a pose of parent_from_joint.
pub(crate) fn apply_curves(all: &[JointCurves], additive: bool, seconds: f32, weight: f32, locals: &mut [Rigid]) {
    for curves in all {
        let Some(local) = locals.get_mut(curves.joint.index()) else { continue };
        if let Some(value) = curves.rotation.as_ref().map(|curve| curve.at(seconds)) {
            local.rotation = local.rotation.slerp(if additive { local.rotation * value } else { value }, weight);
        }
        if let Some(value) = curves.translation.as_ref().map(|curve| curve.at(seconds)) {
            local.translation =
                local.translation.lerp(if additive { local.translation + value } else { value }, weight);
        }
    }
}
