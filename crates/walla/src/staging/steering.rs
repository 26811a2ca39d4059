//! A program's own steering.

use walla_base::Diagnostic;
use walla_sim::Survey;

use crate::Shot;

/// Every agent before a step of the simulation, in metres with Y up. There are about twelve steps a second.
#[non_exhaustive]
pub struct Step<'a> {
    /// The frame that it starts from.
    pub frame: f64,
    /// How long it lasts.
    pub seconds: f32,
    /// Each agent's ID. They are the same at every step, and the other lists are beside them.
    pub ids: &'a [String],
    /// On the ground.
    pub positions: &'a [[f32; 3]],
    /// Metres a second.
    pub velocities: &'a [[f32; 3]],
    /// Radians round from +Z toward +X.
    pub headings: &'a [f32],
    /// Whether each can be steered: it is there, on its feet, and is not playing an action, escaping or frozen.
    pub is_free: &'a [bool],
    /// The velocity that each one's cue wants. Change it, and the agent wants that for this step.
    pub wanted: &'a mut [[f32; 3]],
}

/// Overrules what cues want. Agents still avoid walls and each other, and move only as their clips can.
pub trait Steering: Sync {
    /// Stands for all that it does. A cache that was made with the same is used again.
    fn version(&self) -> String;

    /// Is called before each step, on the thread that called the shot. An error stops the simulation.
    fn steer(&self, step: Step) -> Result<(), String>;
}

impl<'a> Shot<'a> {
    /// The same shot, with a program's steering over its cues.
    #[must_use]
    pub fn steered_by(self, steering: &'a dyn Steering) -> Self {
        Self { steering: Some(steering), ..self }
    }
}

pub(crate) fn consult(steering: &dyn Steering, ids: &[String], survey: &mut Survey) -> walla_base::Result<()> {
    let Survey { frame, seconds, ref positions, ref velocities, ref headings, ref is_free, ref mut wanted } = *survey;
    let (positions, velocities, wanted) =
        (bytemuck::cast_slice(positions), bytemuck::cast_slice(velocities), bytemuck::cast_slice_mut(wanted));
    let steered = steering.steer(Step { frame, seconds, ids, positions, velocities, headings, is_free, wanted });
    steered.map_err(|why| Diagnostic::error(format!("the steering failed at frame {frame}: {why}")).into())
}
