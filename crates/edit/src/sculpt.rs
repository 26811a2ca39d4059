//! Fixes to one agent's skin. Each is a morph of its body that only that agent uses, so every export holds it.

use glam::{Mat3, Vec3};
use walla_anim::Curve;
use walla_base::math::ease_between;
use walla_base::{Diagnostic, Result, free_name};
use walla_crowd::{AgentId, Cast, Deformed, Layer, Overlay, Pose};
use walla_rig::Morph;

use crate::keying::Subject;
use crate::{Editor, Stroke};

/// A morph that is to be added to a body.
pub(crate) struct Sculpt {
    /// The cast, and the body in it.
    body: (u16, u16),
    name: String,
    shapes: Vec<(usize, Morph)>,
}

/// Adds a stroke to the offsets at rest of each of an agent's parts.
fn stroke(Subject { crowd, agent, .. }: Subject, stroke: &Stroke, offsets: &mut [(usize, Vec<Vec3>)]) -> Result<()> {
    let (roster, mut pose, mut points) = (crowd.roster(), Pose::default(), Vec::new());
    crowd.deform(
        agent,
        roster.clock.rate.time(stroke.frame),
        0,
        &mut pose,
        Deformed { points: &mut points, normals: None },
    );
    let (world, turns): (_, Vec<_>) =
        (pose.world_from_agent, pose.agent_from_rest().map(|own| Mat3::from_quat(own.rotation)).collect());
    let (pull, mut nearest) = (world.inverse().transform_vector3(stroke.offset.as_dvec3()).as_vec3(), Vec3::INFINITY);
    let mut points = points.iter().map(|point| world.transform_point3(point.as_dvec3()).as_vec3());
    for (part, offsets) in offsets {
        let part = &crowd.member(agent).body.parts()[*part];
        for (vertex, point) in part.source_vertices(0).iter().map(|&at| at as usize).zip(&mut points) {
            nearest = if point.distance(stroke.point) < nearest.distance(stroke.point) { point } else { nearest };
            let skinning: Mat3 = part.weights().of(vertex).map(|(joint, weight)| turns[joint.index()] * weight).sum();
            let share = ease_between(stroke.radius, 0.0, point.distance(stroke.point));
            // Where skinning has wrung the skin to nothing, no shape at rest can pull it out.
            offsets[vertex] += if share > 0.0 && skinning.determinant() > 0.05 {
                skinning.inverse() * pull * share
            } else {
                Vec3::ZERO
            };
        }
    }
    if nearest.distance(stroke.point) < stroke.radius {
        return Ok(());
    }
    let Vec3 { x, y, z } = roster.space.walla_to(nearest);
    let error = Diagnostic::error(format!("this stroke misses {} at frame {}", roster.name(agent), stroke.frame));
    Err(error.at(stroke.place.clone()).hint(format!("its nearest point then is [{x:.3}, {y:.3}, {z:.3}]")).into())
}

impl Editor<'_> {
    /// Gives the index that a new morph will have in an agent's body.
    pub(crate) fn add_sculpt(&mut self, agent: AgentId, name: &str, shapes: Vec<(usize, Morph)>) -> usize {
        let (own, known) = (self.roster.agents[agent.index()], self.member(agent).body.morph_names());
        let others: Vec<_> =
            self.sculpts.iter().filter(|other| other.body == (own.cast, own.member)).map(|other| &other.name).collect();
        let name = free_name(name, |name| !known.contains(name) && !others.contains(&name));
        let index = known.len() + others.len();
        self.sculpts.push(Sculpt { body: (own.cast, own.member), name, shapes });
        index
    }

    pub(crate) fn sculpt(&mut self, subject: Subject) -> Result<Vec<Layer>> {
        let unmoved = |part: usize| (part, vec![Vec3::ZERO; subject.member().body.parts()[part].positions().len()]);
        let mut offsets: Vec<_> = subject.crowd.look_of(subject.agent).parts().map(unmoved).collect();
        subject.edit.animating.sculpt.iter().try_for_each(|own| stroke(subject, own, &mut offsets))?;
        let shapes = offsets.iter().map(|(part, offsets)| (*part, Morph::sparse("", offsets, 1e-6)));
        let name = format!("sculpt_{}", self.roster.name(subject.agent));
        let morph = self.add_sculpt(subject.agent, &name, shapes.filter(|own| !own.1.vertices.is_empty()).collect());
        Ok(subject.layers(
            Overlay { morphs: vec![(morph, Curve::held(1.0))], ..Overlay::default() },
            subject.window(),
            |_| 1.0,
        ))
    }

    /// Whether any body of one of the crowd's casts has gained a shape.
    pub fn has_sculpted(&self, cast: usize) -> bool {
        self.sculpts.iter().any(|own| usize::from(own.body.0) == cast)
    }

    /// Adds those to a copy of that cast.
    pub fn add_sculpts(&self, (index, cast): (usize, &mut Cast)) {
        for Sculpt { body, name, shapes } in self.sculpts.iter().filter(|own| usize::from(own.body.0) == index) {
            cast.members[usize::from(body.1)].body.add_morph(name, shapes);
        }
    }
}
