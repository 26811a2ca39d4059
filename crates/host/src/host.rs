//! An open crowd, with its bodies numbered and its vertices put in order.

use std::path::Path;
use std::sync::OnceLock;

use glam::{DAffine3, DMat3, Vec3};
use walla_anim::Detail;
use walla_base::{Diagnostic, FrameRange, Interval, Result, Time};
use walla_crowd::{AgentId, Crowd, Deformed, Member, Pose};
use walla_geom::{Aabb, Mesh};
pub use walla_rig::LEVELS;
use walla_rig::Part;

/// What one thread deforms into, kept between agents.
#[derive(Default)]
pub struct Scratch {
    /// Of the agent that was last posed or deformed.
    pub pose: Pose,
    points: Vec<Vec3>,
    normals: Vec<Vec3>,
}

/// A crowd whose bodies are those of each cast in turn.
pub struct Host {
    crowd: Crowd,
    /// Each body's cast, and its index in that.
    bodies: Vec<(usize, usize)>,
    /// By body, part and level: where skinning puts each vertex. Only parts that hold their topology have them.
    orders: Vec<Vec<[OnceLock<Vec<u32>>; LEVELS]>>,
}

impl From<Crowd> for Host {
    fn from(crowd: Crowd) -> Self {
        let members = || {
            crowd
                .casts()
                .iter()
                .enumerate()
                .flat_map(|(at, cast)| cast.1.members.iter().zip(0..).map(move |own| (at, own)))
        };
        let bodies = members().map(|(cast, (_, member))| (cast, member)).collect();
        let orders =
            members().map(|(_, (own, _))| own.body.parts().iter().map(|_| Default::default()).collect()).collect();
        Self { crowd, bodies, orders }
    }
}

/// A last frame before the first means the first alone.
fn range([first, last]: [i32; 2]) -> FrameRange {
    FrameRange { first, last: last.max(first) }
}

impl Host {
    /// Opens a cache, and loads what some frames need, or all of it.
    pub fn open(path: &Path, frames: Option<[i32; 2]>) -> Result<Self> {
        Crowd::open(path, frames.map(range)).map(Self::from)
    }

    /// Lets go of the frames that are loaded, and loads others from the same file.
    pub fn load(&mut self, frames: [i32; 2]) -> Result<()> {
        self.crowd.load(Some(range(frames)))
    }

    /// Its crowd.
    pub fn crowd(&self) -> &Crowd {
        &self.crowd
    }

    /// How many bodies it has.
    pub fn body_count(&self) -> usize {
        self.bodies.len()
    }

    /// A body, and the name of its cast.
    pub fn member(&self, body: usize) -> (&Member, &str) {
        let (cast, member) = self.bodies[body];
        let (name, cast) = &self.crowd.casts()[cast];
        (&cast.members[member], name)
    }

    /// An agent's body.
    pub fn body_of(&self, agent: AgentId) -> usize {
        let own = &self.crowd.roster().agents[agent.index()];
        self.bodies.partition_point(|body| body.0 < own.cast.into()) + usize::from(own.member)
    }

    /// An agent by its number, if there is one.
    pub fn agent(&self, number: u64) -> Result<AgentId> {
        let count = self.crowd.agents().len();
        let error = || Diagnostic::error(format!("there is no agent number {number}: the crowd has {count}")).into();
        if number < count as u64 { Ok(AgentId(number as u32)) } else { Err(error()) }
    }

    /// A body's part, if there is one.
    pub fn part(&self, body: usize, part: usize) -> Result<&Part> {
        let found = (body < self.bodies.len()).then(|| self.member(body).0.body.parts().get(part)).flatten();
        found.ok_or_else(|| Diagnostic::error(format!("there is no part {part} of a body {body}")).into())
    }

    /// The first body and part to have the same faces as a part.
    pub fn holder(&self, body: usize, part: usize) -> (usize, usize) {
        let lender = self.member(body).0.body.parts()[part].lender();
        lender.map_or((body, part), |(member, part)| (body - self.bodies[body].1 + member, part))
    }

    /// Fails unless a frame is a number.
    pub fn time(&self, frame: f64) -> Result<Time> {
        let error = || Diagnostic::error(format!("{frame} is not a frame")).into();
        if frame.abs() <= f64::from(i32::MAX) { Ok(self.crowd.roster().clock.rate.time(frame)) } else { Err(error()) }
    }

    /// Fails unless there is such a level of detail.
    pub fn level(level: u64) -> Result<usize> {
        let error = || Diagnostic::error(format!("there is no level of detail {level}: they are 0 to {}", LEVELS - 1));
        if level < LEVELS as u64 { Ok(level as usize) } else { Err(error().into()) }
    }

    /// From metres with Y up to the shot's units and axes.
    pub fn shot_from_world(&self) -> DAffine3 {
        let space = self.crowd.roster().space;
        DAffine3::from_mat3(
            DMat3::from_diagonal([space.metres_per_unit.recip(); 3].into()) * space.upright().transpose().as_dmat3(),
        )
    }

    fn order(&self, body: usize, part: usize, level: usize) -> &[u32] {
        let (body, part) = self.holder(body, part);
        self.orders[body][part][level].get_or_init(|| {
            let sources = self.member(body).0.body.parts()[part].source_vertices(level);
            let mut order: Vec<u32> = (0..sources.len() as u32).collect();
            order.sort_unstable_by_key(|&at| sources[at as usize]);
            order
        })
    }

    /// For each vertex of a part at a level, the source's vertex that it is. They rise.
    pub fn source_vertices(&self, body: usize, part: usize, level: usize) -> Vec<u32> {
        let sources = self.member(body).0.body.parts()[part].source_vertices(level);
        self.order(body, part, level).iter().map(|&at| sources[at as usize]).collect()
    }

    /// A part at rest, in the order that [`deform`](Self::deform) gives. Only level 0 has its file's polygons.
    pub fn mesh(&self, body: usize, part: usize, level: usize) -> Mesh {
        fn ordered<T: Copy>(all: &[T], order: &[u32]) -> Vec<T> {
            order.iter().filter_map(|&at| all.get(at as usize).copied()).collect()
        }
        let own = &self.member(body).0.body.parts()[part];
        if level == 0 {
            return own.source();
        }
        let (mesh, order) = (own.mesh(level), self.order(body, part, level));
        let mut places = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&at, place)| places[at as usize] = place);
        Mesh {
            positions: ordered(&mesh.positions, order),
            normals: ordered(&mesh.normals, order),
            uvs: ordered(&mesh.uvs, order),
            colors: ordered(&mesh.colors, order),
            triangles: mesh.triangles.iter().map(|corners| corners.map(|at| places[at as usize])).collect(),
            ..mesh
        }
    }

    /// An agent's parts, in the order that their vertices come in.
    pub fn parts_of(&self, agent: AgentId) -> Vec<usize> {
        self.crowd.look_of(agent).parts().collect()
    }

    /// For each triangle of one of an agent's parts, whether its others cover it. It is empty if none covers any.
    pub fn hidden(&self, agent: AgentId, part: usize, level: usize) -> Vec<bool> {
        self.crowd.member(agent).body.parts()[part].hidden(level, &self.parts_of(agent))
    }

    /// How many vertices an agent has.
    pub fn vertex_count(&self, agent: AgentId, level: usize) -> usize {
        let look = self.crowd.look_of(agent);
        look.parts().map(|part| look.member.body.parts()[part].source_vertices(level).len()).sum()
    }

    /// The coarsest level at which an agent strays by less than some metres.
    pub fn level_within(&self, agent: AgentId, metres: f32) -> usize {
        let (body, scale) = (&self.crowd.member(agent).body, self.crowd.roster().agents[agent.index()].scale);
        body.level_within(metres, scale)
    }

    /// A box that holds an agent between two times, unless it is absent then.
    pub fn bounds(&self, agent: AgentId, [from, to]: [Time; 2]) -> Option<Aabb> {
        Some(self.crowd.bounds(agent, Interval { start: from.min(to), end: from.max(to) })).filter(|it| !it.is_empty())
    }

    /// Poses an agent with all its joints.
    pub fn pose<'s>(&self, agent: AgentId, time: Time, scratch: &'s mut Scratch) -> &'s Pose {
        self.crowd.pose(agent, time, Detail::Full, &mut scratch.pose);
        &scratch.pose
    }

    /// The weight of each of the morphs of an agent's body in one of its poses.
    pub fn controls(&self, agent: AgentId, pose: &Pose) -> Vec<f32> {
        let mut weights = vec![0.0; self.crowd.member(agent).body.morph_names().len()];
        pose.morphs.iter().for_each(|&(morph, weight)| weights[morph] += weight);
        weights
    }

    /// Gives world_from_agent, and fills lists of its [`vertex_count`](Self::vertex_count) in its own space.
    pub fn deform(
        &self,
        (agent, time, level): (AgentId, Time, usize),
        scratch: &mut Scratch,
        points: &mut [Vec3],
        mut normals: Option<&mut [Vec3]>,
    ) -> DAffine3 {
        let into = Deformed { points: &mut scratch.points, normals: normals.is_some().then_some(&mut scratch.normals) };
        self.crowd.deform(agent, time, level, &mut scratch.pose, into);
        let (body, mut first) = (self.body_of(agent), 0);
        for part in self.crowd.look_of(agent).parts() {
            let order = self.order(body, part, level);
            let gather = |to: &mut [Vec3], from: &[Vec3]| {
                let from = &from[first..];
                to[first..].iter_mut().zip(order).for_each(|(to, &at)| *to = from[at as usize]);
            };
            gather(points, &scratch.points);
            normals.iter_mut().for_each(|normals| gather(normals, &scratch.normals));
            first += order.len();
        }
        scratch.pose.world_from_agent
    }
}

/// The material of each of a mesh's triangles.
pub fn triangle_materials(mesh: &Mesh) -> Vec<u32> {
    mesh.pieces.iter().flat_map(|piece| piece.triangles.clone().map(|_| piece.material)).collect()
}
