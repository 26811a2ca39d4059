//! The agents of one frame: where they are, how much detail they need, and their poses when a ray asks.

use std::sync::{Arc, OnceLock};

use glam::{Affine3A, DVec3, Vec3, Vec3A};
use rayon::prelude::*;
use walla_base::{Diagnostic, Interval, Result};
use walla_geom::Aabb;

use crate::bvh::{Boxes, Tree};
use crate::detail::Choice;
use crate::lens::Lens;
use crate::shape::{Finish, Placed, Pose, Shape};
use crate::texture::Images;
use crate::{Figure, Figures};

/// Scattered rays allow this many times the error that the camera does: what they see is blurred over a hemisphere.
const SCATTERED_ERROR: f32 = 16.0;

/// Every model's finishes, and each of its levels once a ray has needed it.
pub(crate) struct Models<'a> {
    figures: &'a dyn Figures,
    finishes: Vec<Arc<[Finish]>>,
    shapes: Vec<Vec<OnceLock<Shape>>>,
}

impl<'a> Models<'a> {
    pub fn new(figures: &'a dyn Figures, images: &mut Images) -> Result<Self> {
        let models = figures.models();
        let finishes = models.iter().map(|model| Finish::all(&model.materials, images)).collect::<Result<_>>()?;
        let levels = |count: usize| (0..count.max(1)).map(|_| OnceLock::new()).collect();
        Ok(Self { figures, finishes, shapes: models.iter().map(|model| levels(model.level_errors.len())).collect() })
    }

    fn shape(&self, model: usize, level: usize) -> &Shape {
        let build = || Shape::new(&self.figures.parts(model, level), self.finishes[model].clone(), false);
        self.shapes[model][level].get_or_init(build)
    }
}

/// An agent that is present in this frame.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    agent: u32,
    model: u32,
    /// For rays that keep their focus, and for those that have been scattered.
    pub choices: [Choice; 2],
}

/// A member at one level of detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PoseId {
    pub member: u32,
    pub level: u8,
}

/// An agent that has been deformed.
pub(crate) struct Deformed<'a> {
    shape: &'a Shape,
    pose: Pose,
    anchor: Vec3,
    drift: Vec3,
    /// About the camera, over the whole shutter.
    pub bounds: [Vec3A; 2],
}

impl Deformed<'_> {
    #[inline(always)]
    pub fn placed(&self) -> Placed<'_> {
        Placed { shape: self.shape, pose: &self.pose, anchor: self.anchor, drift: self.drift }
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let Pose { patches, normals, colors } = &self.pose;
        size_of::<Self>() + patches.bytes() + size_of_val(&normals[..]) + size_of_val(&colors[..])
    }
}

/// Lists to deform into, kept between agents: points and normals at each end of the shutter.
#[derive(Default)]
pub(crate) struct Scratch([(Vec<Vec3>, Vec<Vec3>); 2]);

pub(crate) struct Agents<'a> {
    models: &'a Models<'a>,
    shutter: Interval,
    camera: DVec3,
    /// One for each leaf of the tree.
    pub members: Vec<Member>,
    pub tree: Tree,
    pub boxes: Vec<Boxes>,
}

impl<'a> Agents<'a> {
    /// `detail` is the error allowed, in pixels.
    pub fn new(models: &'a Models<'a>, shutter: Interval, lens: &Lens, detail: f32) -> Result<Self> {
        let figures = models.figures;
        let present = |agent| Some((agent, figures.figure(agent, shutter).filter(|it| !it.bounds.is_empty())?));
        let present: Vec<(usize, Figure)> = (0..figures.count()).into_par_iter().filter_map(present).collect();
        let (mut members, mut bounds) = (Vec::new(), Vec::new());
        for (agent, figure) in present {
            let about = |corner: Vec3| (corner.as_dvec3() - lens.position).as_vec3();
            let near = Aabb { min: about(figure.bounds.min), max: about(figure.bounds.max) };
            let model = figures.models().get(figure.model).filter(|_| near.size().is_finite());
            let errors =
                &model.ok_or_else(|| fault(agent, "its bounds are not finite, or it has no model"))?.level_errors;
            let allowed = detail * lens.pixel_width_at(near) / figure.scale.abs().max(1e-6);
            let choices = [allowed, allowed * SCATTERED_ERROR].map(|allowed| Choice::new(errors, allowed));
            members.push(Member { agent: agent as u32, model: figure.model as u32, choices });
            // World coordinates are rounded more coarsely than the points about the camera are.
            bounds.push(near.grown(figure.bounds.centre().abs().max_element() * 2e-7 + 1e-5));
        }
        let (tree, leaves) = Tree::build(&bounds, 1, |_| false);
        let (members, bounds): (_, Vec<_>) =
            leaves.iter().map(|items| (members[items[0] as usize], bounds[items[0] as usize])).unzip();
        Ok(Self { models, shutter, camera: lens.position, members, boxes: tree.fit(&bounds), tree })
    }

    /// Deforms a member at both ends of the shutter. Its mean travel is taken out of the points and given to the rays,
    /// so that a walker's boxes are hardly larger than a still figure's.
    pub fn deform(&self, id: PoseId, Scratch(keys): &mut Scratch) -> Result<Deformed<'a>> {
        let Member { agent, model, .. } = self.members[id.member as usize];
        let (figures, agent, level) = (self.models.figures, agent as usize, usize::from(id.level));
        let shape = self.models.shape(model as usize, level);
        let moves = self.shutter.start != self.shutter.end;
        let mut centres = [Vec3::ZERO; 2];
        let mut normals = vec![Vec3::ZERO; shape.vertex_count];
        let times = [self.shutter.start, self.shutter.end].into_iter().take(1 + usize::from(moves));
        for ((time, (points, key_normals)), centre) in times.zip(keys.iter_mut()).zip(&mut centres) {
            let world_from_agent = figures.deform(agent, time, level, points, key_normals);
            if points.len() != shape.vertex_count || key_normals.len() != shape.vertex_count {
                return Err(fault(agent, "its points do not match its model's").into());
            }
            let mean = points.iter().sum::<Vec3>() / points.len().max(1) as f32;
            *centre = (world_from_agent.transform_point3(mean.as_dvec3()) - self.camera).as_vec3();
            let turn = Affine3A::from_mat3(world_from_agent.matrix3.as_mat3()).matrix3;
            if !centre.is_finite() || !turn.is_finite() {
                return Err(fault(agent, "its points are not finite").into());
            }
            points.iter_mut().for_each(|point| *point = turn * (*point - mean));
            let for_normals = turn.inverse().transpose();
            normals.iter_mut().zip(key_normals).for_each(|(sum, normal)| *sum += for_normals * *normal);
        }
        let materials = shape.finishes.len() - 1;
        let color = |(index, finish): (usize, &Finish)| {
            (index < materials).then(|| figures.color(agent, index)).flatten().unwrap_or(finish.color)
        };
        let colors = shape.finishes.iter().enumerate().map(color).collect();
        let pose = Pose { patches: shape.patches.pose(&keys[0].0, moves.then_some(&keys[1].0)), normals, colors };
        let (anchor, end, own) = (centres[0], centres[usize::from(moves)], pose.patches.bounds());
        let margin = anchor.abs().max_element() * 1e-6 + 1e-5;
        let bounds = [own.min + anchor.min(end) - margin, own.max + anchor.max(end) + margin].map(Vec3A::from);
        Ok(Deformed { shape, pose, anchor, drift: end - anchor, bounds })
    }
}

fn fault(agent: usize, why: &str) -> Diagnostic {
    Diagnostic::error(format!("agent number {agent} cannot be rendered: {why}"))
}
