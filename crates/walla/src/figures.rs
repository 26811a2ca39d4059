//! A crowd as the renderer asks for one.

use std::cell::RefCell;

use glam::{DAffine3, Vec3};
use walla_base::{Interval, Time};
use walla_crowd::{AgentId, Crowd, Deformed, Member, Pose};
use walla_geom::Mesh;
use walla_render::{Figure, Figures, Model};
use walla_rig::Body;

thread_local! {
    static POSE: RefCell<Pose> = RefCell::default();
}

pub(crate) struct CrowdFigures<'a> {
    crowd: &'a Crowd,
    /// The members of each cast in turn.
    members: Vec<&'a Member>,
    models: Vec<Model>,
    /// Where each cast's begin.
    firsts: Vec<usize>,
}

impl<'a> CrowdFigures<'a> {
    pub fn new(crowd: &'a Crowd) -> Self {
        let (mut members, mut firsts) = (Vec::new(), Vec::new());
        for (_, cast) in crowd.casts() {
            firsts.push(members.len());
            members.extend(&cast.members);
        }
        let model = |member: &&Member| Model {
            materials: member.body.materials.clone(),
            level_errors: (0..Body::LEVELS).map(|level| member.body.level_error(level)).collect(),
        };
        Self { crowd, models: members.iter().map(model).collect(), members, firsts }
    }
}

impl Figures for CrowdFigures<'_> {
    fn models(&self) -> &[Model] {
        &self.models
    }

    fn parts(&self, model: usize, level: usize) -> Vec<&Mesh> {
        self.members[model].body.parts().iter().map(|part| part.mesh(level)).collect()
    }

    fn count(&self) -> usize {
        self.crowd.agents().len()
    }

    fn figure(&self, agent: usize, interval: Interval) -> Option<Figure> {
        let (roster, id) = (self.crowd.roster(), AgentId(agent as u32));
        let (bounds, drawn) = (self.crowd.bounds(id, interval), &roster.agents[agent]);
        let model = self.firsts[usize::from(drawn.cast)] + usize::from(drawn.member);
        (!bounds.is_empty()).then_some(Figure { model, bounds, scale: drawn.scale })
    }

    fn color(&self, agent: usize, material: usize) -> Option<Vec3> {
        self.crowd.color(AgentId(agent as u32), material)
    }

    fn deform(
        &self,
        agent: usize,
        time: Time,
        level: usize,
        points: &mut Vec<Vec3>,
        normals: &mut Vec<Vec3>,
    ) -> DAffine3 {
        POSE.with_borrow_mut(|pose| {
            self.crowd.deform(AgentId(agent as u32), time, level, pose, Deformed { points, normals: Some(normals) });
            pose.world_from_agent
        })
    }
}
