//! What goes on top of the clips, on the few agents and frames that need it.

use serde::{Deserialize, Serialize};
use walla_anim::JointId;
use walla_base::math::ease;
use walla_rig::HandShape;

use crate::{Beat, Cycling, Mien, Overlay, Sight, Span, Swing};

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
    /// Adds an animator's keys to the body, or puts them in place of what it does.
    Keys(Box<Overlay>),
    /// Swings something that hangs loose.
    Swing(Swing),
}

impl Effect {
    /// Whether it names nothing of a cast, and so suits any.
    pub fn suits_any_cast(&self) -> bool {
        !matches!(self, Self::Play { .. } | Self::Keys(_) | Self::Swing(_))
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
    /// One that always shows in full.
    pub fn throughout(effect: Effect) -> Self {
        Self { start: Beat::MIN / 2, end: Beat::MAX / 2, fade: 0, effect }
    }

    /// Whether it shows at any time between two beats.
    pub fn touches(&self, from: f64, to: f64) -> bool {
        f64::from(self.start) <= to && f64::from(self.end) >= from
    }

    /// How far it has faded in.
    pub fn weight(&self, beat: f64) -> f32 {
        let inside = (beat - f64::from(self.start)).min(f64::from(self.end) - beat) as f32;
        if self.fade == 0 { f32::from(inside >= 0.0) } else { ease(inside / self.fade as f32) }
    }
}
