//! A studio's own rig, in place of skinning, for the agents who are near the camera.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use glam::{DAffine3, Mat4, Vec3};
use walla_base::math::ease_between;
use walla_base::{Diagnostic, Interval, Result, Time};
use walla_crowd::AgentId;
use walla_geom::{Aabb, Mesh, Welded};
use walla_host::{Host, Scratch};
use walla_render::{Figure, Figures, Model, Worn};

use super::figures::CrowdFigures;
use crate::{Pose, Shot};

/// The rig fades in from this share of its threshold, so that nobody pops as they come near.
const FADE: f32 = 0.8;

/// One agent at one moment, for a [`Deformer`]. Everything is in the agent's space, in metres.
#[non_exhaustive]
pub struct Subject<'a> {
    /// Such as `east_12`.
    pub id: String,
    /// Whole or not.
    pub frame: f64,
    /// Its body's name.
    pub body: &'a str,
    /// Each slot of its cast, and what it has in it.
    pub slots: Vec<(&'a str, &'a str)>,
    /// Beside the pose's joints.
    pub joint_names: Vec<&'a str>,
    /// Its joints.
    pub pose: Pose,
    /// Each agent_from_joint that its meshes are bound in, by columns.
    pub rest: Vec<[[f32; 4]; 4]>,
    /// Each of its body's morphs, with its weight: those of the face, the muscles, the dials and the cycles.
    pub controls: Vec<(&'a str, f32)>,
    /// What it has on.
    pub meshes: Vec<Skinned<'a>>,
}

/// One of a [`Subject`]'s meshes, with its file's points in their order.
#[non_exhaustive]
pub struct Skinned<'a> {
    /// As its file spells it.
    pub name: &'a str,
    /// As they were modelled.
    pub rest: &'a [[f32; 3]],
    /// Where Walla's own skinning puts them. Move them.
    pub points: &'a mut [[f32; 3]],
}

/// One loaded rig, which is posed as each agent in turn.
pub trait Deformer: Sync {
    /// Stands for all that it does. Frames that were made with the same are used again.
    fn version(&self) -> String;

    /// Is called before each frame is traced, for each end of its shutter, on the thread that called the shot. An error
    /// stops the render.
    fn deform(&self, subject: Subject) -> std::result::Result<(), String>;
}

impl<'a> Shot<'a> {
    /// The same shot, whose renders have a deformer for each agent who is over some pixels tall. It fades in from four
    /// fifths of that.
    #[must_use]
    pub fn deformed_by(self, deformer: &'a dyn Deformer, above_pixels: f32) -> Self {
        Self { deformer: Some((deformer, above_pixels)), ..self }
    }
}

/// What a deformer made of an agent at a moment.
struct Sample {
    time: Time,
    world_from_agent: DAffine3,
    /// Each of its parts, at level 0.
    meshes: Vec<Mesh>,
}

/// A crowd whose near agents come from a deformer.
pub(crate) struct Rigged<'a> {
    host: &'a Host,
    skinned: CrowdFigures<'a>,
    deformer: &'a dyn Deformer,
    above_pixels: f32,
    /// For the frame in hand.
    near: RwLock<HashMap<usize, Vec<Sample>>>,
}

impl<'a> Rigged<'a> {
    pub fn new(host: &'a Host, (deformer, above_pixels): (&'a dyn Deformer, f32)) -> Self {
        Self { host, skinned: CrowdFigures::new(host.crowd()), deformer, above_pixels, near: RwLock::default() }
    }

    fn near(&self) -> RwLockReadGuard<'_, HashMap<usize, Vec<Sample>>> {
        self.near.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// An agent's parts as Walla skins them.
    fn posed(&self, agent: AgentId, time: Time, scratch: &mut Scratch) -> Vec<Mesh> {
        let [mut points, mut normals] = [(); 2].map(|()| vec![Vec3::ZERO; self.host.vertex_count(agent, 0)]);
        self.host.deform((agent, time, 0), scratch, &mut points, Some(&mut normals));
        let (mut points, mut normals) = (points.into_iter(), normals.into_iter());
        let mesh = |part: usize| {
            let rest = self.host.mesh(self.host.body_of(agent), part, 0);
            let count = rest.positions.len();
            Mesh {
                positions: points.by_ref().take(count).collect(),
                normals: normals.by_ref().take(count).collect(),
                ..rest
            }
        };
        self.host.parts_of(agent).into_iter().map(mesh).collect()
    }

    /// `share` is how much of the deformer's change shows.
    fn sample(&self, agent: AgentId, time: Time, share: f32) -> Result<Sample> {
        let (crowd, mut scratch) = (self.host.crowd(), Scratch::default());
        let (mut meshes, look) = (self.posed(agent, time, &mut scratch), crowd.look_of(agent));
        let (body, pose, id) = (&look.member.body, &scratch.pose, crowd.roster().name(agent));
        let (frame, mut moved): (_, Vec<_>) =
            (crowd.roster().clock.rate.frame(time), meshes.iter().map(|mesh| mesh.points().to_vec()).collect());
        let slots = look.wardrobe.slots.iter().zip(look.options());
        let subject = Subject {
            id: id.clone(),
            frame,
            body: &body.name,
            slots: slots.map(|(slot, &option)| (&slot.0[..], &slot.1[usize::from(option)][..])).collect(),
            joint_names: body.skeleton.joints().iter().map(|joint| joint.name.as_str()).collect(),
            pose: Pose::new(pose),
            rest: pose
                .joint_from_rest()
                .iter()
                .map(|joint| Mat4::from(joint.inverse().matrix()).to_cols_array_2d())
                .collect(),
            controls: body.morph_names().iter().map(String::as_str).zip(self.host.controls(agent, pose)).collect(),
            meshes: (look.parts().map(|part| &body.parts()[part]).zip(&mut moved))
                .map(|(part, points)| Skinned {
                    name: part.name(),
                    rest: bytemuck::cast_slice(&part.positions()[..points.len()]),
                    points: bytemuck::cast_slice_mut(points),
                })
                .collect(),
        };
        let failed = |why: &str| Diagnostic::error(format!("the deformer failed on {id} at frame {frame}: {why}"));
        self.deformer.deform(subject).map_err(|why| failed(&why))?;
        for (mesh, mut points) in meshes.iter_mut().zip(moved).filter(|(mesh, points)| mesh.points() != points) {
            if !points.iter().all(|point| point.is_finite()) {
                return Err(failed(&format!("a point of {:?} is not a number", mesh.name)).into());
            }
            points.iter_mut().zip(mesh.points()).for_each(|(own, skinned)| *own = skinned.lerp(*own, share));
            let vertices = mesh.vertices_at(&points);
            (mesh.normals, mesh.positions) = (Welded::new(mesh).normals(&vertices), vertices);
        }
        let bare = |mesh: Mesh| Mesh { positions: mesh.positions, normals: mesh.normals, ..Mesh::default() };
        Ok(Sample { time, world_from_agent: pose.world_from_agent, meshes: meshes.into_iter().map(bare).collect() })
    }
}

impl Figures for Rigged<'_> {
    fn begin(&self, shutter: Interval, pixels_tall: &dyn Fn(Aabb) -> f32) -> Result<()> {
        let (mut near, mut times) = (HashMap::new(), vec![shutter.start, shutter.end]);
        times.dedup();
        for agent in 0..self.count() {
            let Some(pixels) = self.skinned.figure(agent, shutter).map(|figure| pixels_tall(figure.bounds)) else {
                continue;
            };
            let share = if pixels >= self.above_pixels {
                1.0
            } else {
                ease_between(FADE * self.above_pixels, self.above_pixels, pixels)
            };
            if share > 0.0 {
                let samples = times.iter().map(|&time| self.sample(AgentId(agent as u32), time, share));
                near.insert(agent, samples.collect::<Result<_>>()?);
            }
        }
        *self.near.write().unwrap_or_else(PoisonError::into_inner) = near;
        Ok(())
    }

    fn lamps(&self, time: Time) -> Vec<walla_scene::Lamp> {
        self.skinned.lamps(time)
    }

    fn models(&self) -> &[Model] {
        self.skinned.models()
    }

    fn parts(&self, model: usize, level: usize) -> Vec<Cow<'_, Mesh>> {
        self.skinned.parts(model, level)
    }

    fn part(&self, model: usize, part: usize, level: usize) -> Cow<'_, Mesh> {
        self.skinned.part(model, part, level)
    }

    fn outfit(&self, agent: usize, level: usize) -> Vec<Worn> {
        self.skinned.outfit(agent, level)
    }

    fn count(&self) -> usize {
        self.skinned.count()
    }

    fn figure(&self, agent: usize, interval: Interval) -> Option<Figure> {
        let mut figure = self.skinned.figure(agent, interval)?;
        for Sample { world_from_agent, meshes, .. } in self.near().get(&agent).into_iter().flatten() {
            let points = meshes.iter().flat_map(|mesh| &mesh.positions);
            let own = Aabb::around(points.map(|point| world_from_agent.transform_point3(point.as_dvec3()).as_vec3()));
            figure.bounds = figure.bounds.union(own.grown(1e-3));
        }
        Some(figure)
    }

    fn likeness(&self, agent: usize, interval: Interval) -> Option<walla_render::Likeness> {
        self.skinned.likeness(agent, interval).filter(|_| !self.near().contains_key(&agent))
    }

    fn color(&self, agent: usize, material: usize) -> Option<Vec3> {
        self.skinned.color(agent, material)
    }

    fn deform(
        &self,
        agent: usize,
        time: Time,
        level: usize,
        points: &mut Vec<Vec3>,
        normals: &mut Vec<Vec3>,
    ) -> DAffine3 {
        let near = self.near();
        let Some(sample) = near.get(&agent).and_then(|all| all.iter().find(|sample| sample.time == time)) else {
            return self.skinned.deform(agent, time, level, points, normals);
        };
        let look = self.host.crowd().look_of(AgentId(agent as u32));
        points.clear();
        normals.clear();
        // Coarser levels are made of the source's own vertices, so they follow the rig too.
        for (part, mesh) in look.parts().zip(&sample.meshes) {
            let sources = look.member.body.parts()[part].source_vertices(level);
            points.extend(sources.iter().map(|&at| mesh.positions[at as usize]));
            normals.extend(sources.iter().map(|&at| mesh.normals[at as usize]));
        }
        sample.world_from_agent
    }
}
