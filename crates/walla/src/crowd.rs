//! A simulated crowd, and the three functions that turn it into pictures.

use std::ops::RangeInclusive;
use std::path::Path;

use glam::{DMat4, Mat4, Vec3};
use walla_base::Time;
use walla_crowd::AgentId;
use walla_host::{Host, Scratch};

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

impl Pose {
    pub(crate) fn new(pose: &walla_crowd::Pose) -> Self {
        Self {
            world_from_agent: DMat4::from(pose.world_from_agent).to_cols_array_2d(),
            agent_from_joint: pose.joints.iter().map(|joint| Mat4::from(joint.matrix()).to_cols_array_2d()).collect(),
        }
    }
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
pub struct Crowd(Host);

impl Crowd {
    /// How many levels of detail every body has. Level 0 is its source.
    pub const LEVELS: usize = walla_host::LEVELS;

    /// Opens a cache, and loads what some frames need, or all of it.
    pub fn open(path: impl AsRef<Path>, frames: Option<RangeInclusive<i32>>) -> Result<Self> {
        Host::open(path.as_ref(), frames.map(|frames| frames.into_inner().into())).map(Self).map_err(Error)
    }

    /// The shot's frames. There is a second of handles either side.
    pub fn frames(&self) -> RangeInclusive<i32> {
        self.0.crowd().roster().frames.iter()
    }

    /// Frames a second.
    pub fn fps(&self) -> f64 {
        self.0.crowd().roster().clock.rate.fps()
    }

    /// Every agent, group by group.
    pub fn agents(&self) -> impl ExactSizeIterator<Item = Agent> + use<> {
        self.0.crowd().agents().map(Agent)
    }

    /// The agent with an ID such as `east_12`.
    pub fn agent(&self, id: &str) -> Result<Agent> {
        self.0.crowd().roster().agent(id).map(Agent).map_err(Error)
    }

    /// An agent's ID.
    pub fn id(&self, agent: Agent) -> String {
        self.0.crowd().roster().name(agent.0)
    }

    /// The names of an agent's joints, parents first.
    pub fn joint_names(&self, agent: Agent) -> Vec<&str> {
        self.0.crowd().member(agent.0).body.skeleton.joints().iter().map(|joint| joint.name.as_str()).collect()
    }

    fn time(&self, frame: f64) -> Time {
        self.0.crowd().roster().clock.rate.time(frame)
    }

    /// The least and greatest corners of a box that holds an agent between two frames, at every level of detail,
    /// unless it is absent then. Nobody is posed for it.
    pub fn bounds(&self, agent: Agent, from: f64, to: f64) -> Option<[[f32; 3]; 2]> {
        self.0.bounds(agent.0, [from, to].map(|frame| self.time(frame))).map(|it| [it.min.into(), it.max.into()])
    }

    /// An agent's joints.
    pub fn pose(&self, agent: Agent, frame: f64) -> Pose {
        Pose::new(self.0.pose(agent.0, self.time(frame), &mut Scratch::default()))
    }

    /// The meshes of an agent's look at a level of detail. A level beyond the last gives the last.
    pub fn deform(&self, agent: Agent, frame: f64, level: usize) -> Vec<Deformed> {
        let (level, host) = (level.min(Self::LEVELS - 1), &self.0);
        let [mut points, mut normals] = [(); 2].map(|()| vec![Vec3::ZERO; host.vertex_count(agent.0, level)]);
        let place =
            host.deform((agent.0, self.time(frame), level), &mut Scratch::default(), &mut points, Some(&mut normals));
        let [mut points, mut normals] = [points, normals].map(|all| all.into_iter().map(Vec3::into));
        let mesh = |part: usize| {
            let (rest, hidden) = (host.mesh(host.body_of(agent.0), part, level), host.hidden(agent.0, part, level));
            let shown = rest.triangles.iter().enumerate().filter(|(at, _)| hidden.get(*at) != Some(&true));
            Deformed {
                world_from_agent: DMat4::from(place).to_cols_array_2d(),
                points: points.by_ref().take(rest.positions.len()).collect(),
                normals: normals.by_ref().take(rest.positions.len()).collect(),
                triangles: shown.map(|(_, corners)| *corners).collect(),
                name: rest.name,
            }
        };
        host.parts_of(agent.0).into_iter().map(mesh).collect()
    }
}
