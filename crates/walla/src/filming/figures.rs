//! A crowd as the renderer asks for one.

use std::borrow::Cow;
use std::cell::RefCell;

use glam::{DAffine3, Vec3};
use rayon::prelude::*;
use walla_base::{Interval, Time};
use walla_crowd::{AgentId, Crowd, Deformed, Kind, Member, Pose};
use walla_geom::Mesh;
use walla_render::{Figure, Figures, Likeness, Model, Worn};
use walla_rig::LEVELS;
use walla_scene::Lamp;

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
        let (mut members, mut firsts, mut models) = (Vec::new(), Vec::new(), Vec::new());
        for (_, cast) in crowd.casts() {
            let first = members.len();
            models.extend(cast.members.iter().enumerate().map(|(own, Member { body, fitting, .. })| {
                let holders = body.parts().iter().enumerate().map(|(at, part)| part.lender().unwrap_or((own, at)));
                Model {
                    materials: body.materials.clone(),
                    level_errors: (0..LEVELS).map(|level| body.level_error(level)).collect(),
                    wardrobe: holders.map(|(body, part)| (first + body, part)).filter(|_| fitting.is_some()).collect(),
                }
            }));
            firsts.push(first);
            members.extend(&cast.members);
        }
        Self { crowd, members, models, firsts }
    }
}

impl Figures for CrowdFigures<'_> {
    fn models(&self) -> &[Model] {
        &self.models
    }

    fn parts(&self, model: usize, level: usize) -> Vec<Cow<'_, Mesh>> {
        (0..self.members[model].body.parts().len()).map(|part| self.part(model, part, level)).collect()
    }

    fn part(&self, model: usize, part: usize, level: usize) -> Cow<'_, Mesh> {
        Cow::Owned(self.members[model].body.parts()[part].mesh(level))
    }

    fn outfit(&self, agent: usize, level: usize) -> Vec<Worn> {
        let look = self.crowd.look_of(AgentId(agent as u32));
        let worn: Vec<_> = look.parts().collect();
        worn.iter().map(|&part| Worn { part, hidden: look.member.body.parts()[part].hidden(level, &worn) }).collect()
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

    fn likeness(&self, agent: usize, interval: Interval) -> Option<Likeness> {
        Some(self.crowd.likeness(AgentId(agent as u32), interval).into())
    }

    fn lamps(&self, time: Time) -> Vec<Lamp> {
        let is_lit = |member: &&Member| member.loose.iter().any(|own| own.kind == Kind::Flame);
        let agents = 0..if self.members.iter().any(is_lit) { self.count() as u32 } else { 0 };
        agents.into_par_iter().flat_map_iter(|agent| self.crowd.lamps(AgentId(agent), time)).collect()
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
