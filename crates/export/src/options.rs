//! What to export.

use walla_base::{Diagnostic, FrameRange, Result};
use walla_crowd::{AgentId, Crowd};
use walla_scene::{Camera, Daylight, Prop, Set};

/// What goes into an export. The default is the whole crowd and nothing else. Everything is given in metres with Y up.
#[derive(Clone, Copy, Debug)]
pub struct ExportOptions<'a> {
    /// The frames, which the crowd must have loaded, or else all of them.
    pub frames: Option<FrameRange>,
    /// The agents, or else all that are ever there.
    pub agents: Option<&'a [AgentId]>,
    /// The set.
    pub set: Option<&'a Set>,
    /// The props.
    pub props: &'a [Prop],
    /// The camera.
    pub camera: Option<&'a Camera>,
    /// The sun and the sky.
    pub daylight: Option<Daylight>,
    /// The picture's width and height, which give the film back its shape.
    pub size: [u32; 2],
    /// How many frames the shutter is open for, centred on each frame.
    pub shutter: f32,
}

impl Default for ExportOptions<'_> {
    fn default() -> Self {
        Self {
            frames: None,
            agents: None,
            set: None,
            props: &[],
            camera: None,
            daylight: None,
            size: [1920, 1080],
            shutter: 0.5,
        }
    }
}

impl ExportOptions<'_> {
    pub(crate) fn frames_of(&self, crowd: &Crowd) -> Result<FrameRange> {
        let (all, handle) = (crowd.roster().frames, crowd.roster().clock.rate.fps() as i32);
        let FrameRange { first, last } = self.frames.unwrap_or(all);
        if first > last || first < all.first.saturating_sub(handle) || last > all.last.saturating_add(handle) {
            let hint = format!("it has frames {}-{}, and a second either side", all.first, all.last);
            return Err(Diagnostic::error(format!("the crowd has no frames {first}-{last}")).hint(hint).into());
        }
        Ok(FrameRange { first, last })
    }

    /// In order, and each once.
    pub(crate) fn agents_of(&self, crowd: &Crowd) -> Result<Vec<AgentId>> {
        let is_seen = |&agent: &AgentId| crowd.is_ever_present(agent);
        let mut agents = self.agents.map_or_else(|| crowd.agents().filter(is_seen).collect(), <[_]>::to_vec);
        agents.sort_unstable();
        agents.dedup();
        match agents.last().filter(|last| last.index() >= crowd.agents().len()) {
            Some(last) => Err(Diagnostic::error(format!("the crowd has no agent number {}", last.0)).into()),
            None => Ok(agents),
        }
    }
}
