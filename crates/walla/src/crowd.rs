//! A simulated crowd, and the three functions that turn it into pictures.

use std::ops::RangeInclusive;
use std::path::Path;

use walla_anim::Detail;
use walla_base::{FrameRange, Interval, Time};
use walla_crowd::AgentId;
use walla_rig::Body;

use crate::{Error, Result};

/// One agent of one crowd. Using it with another crowd may panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Agent(AgentId);

/// An agent's joints at one moment. Matrices are by columns.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Pose {
    /// A rotation, a translation, and the agent's size as a uniform scale.
    pub world_from_agent: [[f64; 4]; 4],
    /// For each joint, as [`Crowd::joint_names`] lists them.
    pub agent_from_joint: Vec<[[f32; 4]; 4]>,
}

/// One of an agent's meshes at one moment, in the agent's space.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Deformed {
    /// As its file spells it.
    pub name: String,
    /// By columns.
    pub world_from_agent: [[f64; 4]; 4],
    /// In the order of the source's vertices. At level 0 there is one for each of those.
    pub points: Vec<[f32; 3]>,
    /// Beside the points.
    pub normals: Vec<[f32; 3]>,
    /// Indices into the points. Those that its other meshes cover are left out.
    pub triangles: Vec<[u32; 3]>,
}

/// A `.walla` file. Everything is in metres with Y up, and time is in frames, whole or not. Its functions take any
/// time, in any order, from any thread; beyond the frames that are loaded, agents hold still.
pub struct Crowd(walla_crowd::Crowd);

impl Crowd {
    /// How many levels of detail every body has. Level 0 is its source.
    pub const LEVELS: usize = Body::LEVELS;

    /// Opens a cache, and loads what some frames need, or all of it.
    pub fn open(path: impl AsRef<Path>, frames: Option<RangeInclusive<i32>>) -> Result<Self> {
        let frames =
            frames.map(|frames| FrameRange { first: *frames.start(), last: *frames.end().max(frames.start()) });
        walla_crowd::Crowd::open(path.as_ref(), frames).map(Self).map_err(Error)
    }

    /// The shot's frames. There is a second of handles either side.
    pub fn frames(&self) -> RangeInclusive<i32> {
        self.0.roster().frames.iter()
    }

    /// Frames a second.
    pub fn fps(&self) -> f64 {
        self.0.roster().clock.rate.fps()
    }

    /// Every agent, group by group.
    pub fn agents(&self) -> impl ExactSizeIterator<Item = Agent> + use<> {
        self.0.agents().map(Agent)
    }

    /// The agent with an ID such as `east_12`.
    pub fn agent(&self, id: &str) -> Result<Agent> {
        self.0.roster().agent(id).map(Agent).map_err(Error)
    }

    /// An agent's ID.
    pub fn id(&self, agent: Agent) -> String {
        self.0.roster().name(agent.0)
    }

    /// The names of an agent's joints, parents first.
    pub fn joint_names(&self, agent: Agent) -> Vec<&str> {
        self.0.member(agent.0).body.skeleton.joints().iter().map(|joint| joint.name.as_str()).collect()
    }

    fn time(&self, frame: f64) -> Time {
        self.0.roster().clock.rate.time(frame)
    }

    /// The least and greatest corners of a box that holds an agent between two frames, at every level of detail,
    /// unless it is absent then. Nobody is posed for it.
    pub fn bounds(&self, agent: Agent, from: f64, to: f64) -> Option<[[f32; 3]; 2]> {
        let bounds = self.0.bounds(agent.0, Interval { start: self.time(from.min(to)), end: self.time(from.max(to)) });
        (!bounds.is_empty()).then(|| [bounds.min.into(), bounds.max.into()])
    }

    /// An agent's joints.
    pub fn pose(&self, agent: Agent, frame: f64) -> Pose {
        let mut pose = walla_crowd::Pose::default();
        self.0.pose(agent.0, self.time(frame), Detail::Full, &mut pose);
        Pose {
            world_from_agent: glam::DMat4::from(pose.world_from_agent).to_cols_array_2d(),
            agent_from_joint: pose
                .joints
                .iter()
                .map(|joint| glam::Mat4::from(joint.matrix()).to_cols_array_2d())
                .collect(),
        }
    }

    /// The meshes of an agent's look at a level of detail. A level beyond the last gives the last.
    pub fn deform(&self, agent: Agent, frame: f64, level: usize) -> Vec<Deformed> {
        let (mut pose, mut points, mut normals) = (walla_crowd::Pose::default(), Vec::new(), Vec::new());
        let (level, into) =
            (level.min(Self::LEVELS - 1), walla_crowd::Deformed { points: &mut points, normals: Some(&mut normals) });
        self.0.deform(agent.0, self.time(frame), level, &mut pose, into);
        let (look, mut first) = (self.0.look_of(agent.0), 0);
        let worn: Vec<_> = look.parts().collect();
        let mesh = |part: &walla_rig::Part| {
            let (triangles, hidden) = (part.mesh(level).triangles, part.hidden(level, &worn));
            let shown = triangles.iter().enumerate().filter(|(at, _)| hidden.get(*at) != Some(&true));
            let sources = part.source_vertices(level);
            let mut order: Vec<usize> = (0..sources.len()).collect();
            order.sort_unstable_by_key(|&at| sources[at]);
            let mut places = vec![0; order.len()];
            order.iter().zip(0..).for_each(|(&at, place)| places[at] = place);
            let own = first;
            first += order.len();
            Deformed {
                name: part.name().to_owned(),
                world_from_agent: glam::DMat4::from(pose.world_from_agent).to_cols_array_2d(),
                points: order.iter().map(|at| points[own + at].into()).collect(),
                normals: order.iter().map(|at| normals[own + at].into()).collect(),
                triangles: shown.map(|(_, corners)| corners.map(|at| places[at as usize])).collect(),
            }
        };
        worn.iter().map(|&part| &look.member.body.parts()[part]).map(mesh).collect()
    }
}
