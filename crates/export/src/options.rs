//! What to export.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use walla_base::{Diagnostic, FrameRange, Result, Space};
use walla_crowd::{AgentId, Crowd};
use walla_rig::LEVELS;
use walla_scene::{Camera, Daylight, Prop, Set};

use crate::performance::sampled_frames;

/// Which level of detail agents are exported at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// One for all, from 0, the source's own meshes, to 4.
    Level(u8),
    /// For each agent, the finest that the renderer would give it on any frame.
    Camera,
}

/// How far an exported point may be from where Walla renders it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Tolerance {
    /// As the shot's camera sees each agent at its nearest.
    Pixels(f32),
    /// The same for all.
    Metres(f32),
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Level(level) => write!(f, "{level}"),
            Self::Camera => f.write_str("camera"),
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pixels(pixels) => write!(f, "{pixels}px"),
            Self::Metres(metres) => write!(f, "{metres}m"),
        }
    }
}

impl FromStr for Detail {
    type Err = String;

    /// Reads `full`, `camera` or a level.
    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "full" => Ok(Self::Level(0)),
            "camera" => Ok(Self::Camera),
            level => (level.parse().ok().filter(|&level| usize::from(level) < LEVELS).map(Self::Level))
                .ok_or(format!("write full, camera, or a level from 0 to {}", LEVELS - 1)),
        }
    }
}

impl FromStr for Tolerance {
    type Err = String;

    /// Reads `0`, or a number and its unit, as in `1px`, `5mm` or `0.5 in`.
    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let (unit, number) = (&text.trim()[number.len()..], number.trim().parse::<f32>().ok());
        match (number.filter(|number| (0.0..f32::INFINITY).contains(number)), Space::unit_named(unit)) {
            (Some(0.0), _) => Ok(Self::Metres(0.0)),
            (Some(number), Some(metres)) => Ok(Self::Metres(number * metres as f32)),
            (Some(number), None) if unit.eq_ignore_ascii_case("px") => Ok(Self::Pixels(number)),
            _ => Err("write 0, or a number and its unit, as in 5mm".into()),
        }
    }
}

/// A camera's f-stop and the metres to what is sharp at a frame, unless everything is.
type FocusAt<'a> = dyn Fn(&Camera, f64) -> Option<[f32; 2]> + Sync + 'a;

/// What goes into an export. The default is the whole crowd and nothing else. Everything is given in metres with Y up.
#[derive(Clone, Copy)]
pub struct ExportOptions<'a> {
    /// The frames, which the crowd must have loaded, or else all of them.
    pub frames: Option<FrameRange>,
    /// The agents, or else all that are ever there.
    pub agents: Option<&'a [AgentId]>,
    /// The set.
    pub set: Option<&'a Set>,
    /// The props.
    pub props: &'a [Prop],
    /// The grass.
    pub meadows: &'a [walla_scene::Grass],
    /// Particles. Only USD holds them.
    pub clouds: &'a [crate::Cloud],
    /// Trodden ground and water.
    pub sheets: &'a [crate::Sheet],
    /// What is scattered. Only USD holds it.
    pub scattered: &'a [&'a dyn crate::Copies],
    /// The camera.
    pub camera: Option<&'a Camera>,
    /// Its depth of field. Only USD holds it.
    pub focus: Option<&'a FocusAt<'a>>,
    /// The sun and the sky.
    pub daylight: Option<Daylight>,
    /// The picture's width and height, which give the film back its shape.
    pub size: [u32; 2],
    /// How many frames the shutter is open for, centred on each frame.
    pub shutter: f32,
    /// The agents' level of detail.
    pub detail: Detail,
    /// How far a level that the camera chooses may stray.
    pub detail_pixels: f32,
    /// What may be given up to make the file smaller.
    pub tolerance: Option<Tolerance>,
    /// Agents who are never this many pixels tall go in a PointInstancer.
    pub instance_below: Option<f32>,
    /// Agents who never come within so many metres of the camera's view are left out.
    pub cull: Option<f32>,
    /// Whether USD has points on each frame, and no skeletons.
    pub is_baked: bool,
    /// Whether bodies that came from USD are copied, and not referenced.
    pub copies_bodies: bool,
    /// Where the crowd's cache lies, if the USD is only to name that.
    pub procedural: Option<&'a Path>,
    /// Is told about how many bytes a USD export will take, before it begins.
    pub sized: Option<&'a (dyn Fn(u64) + Sync)>,
}

impl Default for ExportOptions<'_> {
    fn default() -> Self {
        Self {
            frames: None,
            agents: None,
            set: None,
            props: &[],
            meadows: &[],
            clouds: &[],
            sheets: &[],
            scattered: &[],
            camera: None,
            focus: None,
            daylight: None,
            size: [1920, 1080],
            shutter: 0.5,
            detail: Detail::Level(0),
            detail_pixels: 0.25,
            tolerance: None,
            instance_below: None,
            cull: None,
            is_baked: false,
            copies_bodies: false,
            procedural: None,
            sized: None,
        }
    }
}

impl ExportOptions<'_> {
    /// Its frames, unless the crowd lacks some.
    pub fn frames_of(&self, crowd: &Crowd) -> Result<FrameRange> {
        crowd.roster().frames.part(self.frames, crowd.roster().clock.rate, "crowd")
    }

    /// How many joints all the agents have on all the frames.
    pub fn joint_samples(&self, crowd: &Crowd) -> Result<u64> {
        let frames = self.frames_of(crowd)?;
        let samples =
            |id| sampled_frames(crowd, id, frames).count() as u64 * crowd.member(id).body.skeleton.len() as u64;
        Ok(self.agents_of(crowd)?.into_iter().map(samples).sum())
    }

    /// In order, and each once.
    pub fn agents_of(&self, crowd: &Crowd) -> Result<Vec<AgentId>> {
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
