//! Draws a stage through an eye, into a texture. docs/viewer.md explains the method.

mod cascades;
mod copies;
mod kit;
mod marks;
mod painter;
mod pool;
mod poses;
mod queue;
mod shapes;
mod solids;
mod sprites;
mod stances;
#[cfg(test)]
mod tests;
mod textures;
mod troupe;
mod wardrobe;

use std::sync::Arc;

pub use copies::Kind;
use glam::{Affine3A, Quat, Vec3};
pub use kit::Kit;
pub use marks::{Ink, Marks, Pen, ring};
pub use painter::Painter;
pub use solids::Solid;
pub use textures::upload;
pub use troupe::{Seen, Troupe};
use walla_base::Time;
use walla_crowd::{AgentId, Crowd, Effect, RootKey};
use walla_render::LitSprites;

use crate::effects::Effects;
use crate::eye::Eye;
use crate::overlays::Overlays;
use crate::plates::Plate;

/// A gesture that the crowd does not have yet.
#[derive(Clone, PartialEq)]
pub struct Nudge {
    pub agents: Arc<[AgentId]>,
    pub shift: Vec3,
    /// Radians.
    pub turn: f32,
}

impl Nudge {
    /// What it does to an agent's whole track, unless it is not for that one.
    pub fn of(&self, crowd: &Crowd, agent: AgentId, time: Time) -> Option<Affine3A> {
        let root = self.agents.binary_search(&agent).ok().map(|_| crowd.root(agent, time).as_vec3())?;
        Some(
            Affine3A::from_translation(root + self.shift)
                * Affine3A::from_rotation_y(self.turn)
                * Affine3A::from_translation(-root),
        )
    }
}

/// An agent that a stream performs.
#[derive(Clone, PartialEq)]
pub struct Live {
    pub agent: AgentId,
    /// world_from_agent, and its pelvis in the world.
    pub position: Vec3,
    pub rotation: Quat,
    pub middle: Vec3,
    /// As [`Crowd::perform`] takes it.
    pub performance: Arc<(RootKey, Vec<Effect>)>,
}

/// All that a picture of a stage depends on.
#[derive(Clone, PartialEq)]
pub struct Framing {
    pub eye: Eye,
    pub frame: f64,
    /// How far a level of detail may stray, in pixels.
    pub detail: f32,
    /// How many agents have poses of their own.
    pub exact: usize,
    pub overlays: Overlays,
    pub selection: Arc<[AgentId]>,
    pub nudge: Option<Nudge>,
    pub live: Vec<Live>,
    pub plate: Option<Plate>,
    /// They may be of another frame, or have been found through another eye.
    pub effects: Option<Effects>,
    pub has_copies: bool,
    /// Pixels in a point of a line's width.
    pub line_scale: f32,
}

impl Framing {
    /// How far a level of detail strays unless the user says.
    pub const DETAIL: f32 = 1.0;

    /// With nothing added, and every pose exact.
    pub fn plain(eye: Eye, frame: f64) -> Self {
        let (overlays, selection, nudge, live, plate) = Default::default();
        Self {
            eye,
            frame,
            detail: Self::DETAIL,
            exact: usize::MAX,
            overlays,
            selection,
            nudge,
            live,
            plate,
            effects: None,
            has_copies: true,
            line_scale: 1.0,
        }
    }

    fn sprites(&self) -> Option<&Arc<LitSprites>> {
        self.effects.as_ref()?.sprites.as_ref()
    }
}
