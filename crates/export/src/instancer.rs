//! The far crowd of one body as a PointInstancer: a mesh for each pose that its agents nearly share, in a few looks.

use std::collections::BTreeMap;

use glam::{Affine3A, DVec3, Quat, Vec3};
use rayon::prelude::*;
use walla_anim::Rigid;
use walla_base::{FrameRange, Interval, Progress, Result};
use walla_crowd::{AgentId, Crowd};
use walla_geom::{Aabb, Mesh, MeshPiece};
use walla_rig::{Guise, Joints};

use crate::framing::Framing;
use crate::looks::primvars;
use crate::materials::Bindings;
use crate::meshes::Surface;
use crate::pool::{Gauge, Pool};
use crate::rigs::Rig;
use crate::sharing::Audition;
use crate::textures::Textures;
use crate::transforms::samples;
use crate::usd::{Attribute, Kind, Prim, Specifier, Value};

/// How many of its agents' looks stand in for all of a body's.
const STAND_INS: usize = 3;
/// They are chosen among so many agents.
const CANDIDATES: usize = 96;
/// How many agents are posed before they are matched.
const BATCH: usize = 64;

/// One agent's look, as one mesh without what is covered.
struct StandIn {
    agent: AgentId,
    worn: Vec<usize>,
    /// The vertices that are left, among those that skinning gives.
    vertices: Vec<u32>,
}

/// An agent on each frame of the export.
struct Instance {
    stand_in: usize,
    scale: f32,
    /// Its root, and its pose in the pool.
    frames: Vec<(DVec3, Quat, u32)>,
}

pub struct Instancer<'a> {
    pub crowd: &'a Crowd,
    pub rig: &'a Rig<'a>,
    /// At least one.
    pub agents: Vec<Framing>,
    pub frames: FrameRange,
}

impl Instancer<'_> {
    /// Its prim, for `/World/Far`. The prototypes and their materials are under it.
    pub fn prim(&self, textures: &mut Textures, progress: &dyn Progress) -> Result<Prim> {
        let (rig, path) = (self.rig, format!("/World/Far/{}", self.rig.name));
        let level = self.agents.iter().map(|agent| agent.level).min().unwrap_or(0);
        let (models, choices) = self.cast_stand_ins(level);
        let (stand_ins, meshes): (Vec<_>, Vec<_>) = models.iter().map(|&agent| self.stand_in(agent, level)).unzip();
        let bindings = Bindings::new(&rig.body.materials, format!("{path}/Materials"), &meshes);
        let surfaces: Vec<_> = meshes.into_iter().map(|mesh| Surface::new(mesh, level, &bindings)).collect();

        let mut pool = Pool::new(Gauge::new(&rig.body.skeleton, rig.body.joint_bounds()));
        let instances = self.instances(&mut pool, &choices, progress)?;
        let used = instances.iter().flat_map(|own| own.frames.iter().map(|frame| (own.stand_in, frame.2)));
        let mut numbers = BTreeMap::new();
        used.for_each(|prototype| _ = numbers.insert(prototype, 0));
        numbers.values_mut().zip(0..).for_each(|(own, number)| *own = number);
        let prototype = |(&(look, pose), number): (&(usize, u32), &u32)| {
            let (points, normals) = self.skinned(&stand_ins[look], level, &pool.poses[pose as usize]);
            let prim = Prim::copy_of(format!("{path}/Looks/Look_{look}"), &format!("Pose_{number}"));
            (prim.with(surfaces[look].shape(&points, &normals, rig.space)), Aabb::around(points).reach())
        };
        let (prototypes, reaches): (Vec<_>, Vec<_>) = numbers.par_iter().map(prototype).unzip();

        let looks = surfaces.iter().enumerate().map(|(at, own)| own.prim(&format!("Look_{at}"), &bindings, rig.space));
        let materials: Vec<_> = surfaces.iter().flat_map(|own| own.swatches.materials()).collect();
        let reach = reaches.into_iter().fold(0.0, f32::max) * rig.space.units_per_metre as f32;
        let mut prim = Prim::def("PointInstancer", &rig.name)
            .with(self.motion(&instances, &numbers, reach))
            .with(self.primvars(&materials));
        prim.relationships
            .push(("prototypes", prototypes.iter().map(|own| format!("{path}/Prototypes/{}", own.name)).collect()));
        Ok(prim.holding([
            bindings.scope(|material| rig.is_drawn[material].then(|| rig.color_primvar(material)), textures),
            Prim { specifier: Specifier::Class, ..Prim::def("Scope", "Looks").holding(looks) },
            Prim::def("Scope", "Prototypes").holding(prototypes),
        ]))
    }

    /// The agents whose looks leave least area of the others' wrong, and which of those each agent is nearest to.
    fn cast_stand_ins(&self, level: usize) -> (Vec<AgentId>, Vec<usize>) {
        let area =
            |part: &walla_rig::Part| part.mesh(level).corners().map(|[a, b, c]| (b - a).cross(c - a).length()).sum();
        let areas: Vec<f32> = self.rig.body.parts().iter().map(area).collect();
        let worn: Vec<Vec<usize>> =
            self.agents.iter().map(|own| self.crowd.look_of(own.id).parts().collect()).collect();
        let lacks = |a: usize, b: usize| {
            worn[a].iter().filter(|part| !worn[b].contains(part)).map(|&at| areas[at]).sum::<f32>()
        };
        let nearest = |agent: usize, chosen: &[usize]| {
            let apart = chosen.iter().map(|&other| lacks(agent, other) + lacks(other, agent)).zip(0..);
            apart.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f32::INFINITY, 0))
        };
        let (candidates, mut chosen) = ((0..worn.len()).step_by(worn.len().div_ceil(CANDIDATES)), Vec::new());
        while chosen.len() < STAND_INS && candidates.clone().any(|agent| nearest(agent, &chosen).0 > 0.0) {
            let wrong =
                |more: usize| candidates.clone().map(|at| nearest(at, &[&chosen[..], &[more]].concat()).0).sum::<f32>();
            let best = candidates.clone().map(|more| (wrong(more), more)).min_by(|a, b| a.0.total_cmp(&b.0));
            chosen.extend(best.map(|best| best.1));
        }
        (
            chosen.iter().map(|&at| self.agents[at].id).collect(),
            (0..worn.len()).map(|at| nearest(at, &chosen).1).collect(),
        )
    }

    fn stand_in(&self, agent: AgentId, level: usize) -> (StandIn, Mesh) {
        let worn: Vec<_> = self.crowd.look_of(agent).parts().collect();
        let (mut whole, mut vertices, mut first) = (Mesh::default(), Vec::new(), 0);
        for part in worn.iter().map(|&part| &self.rig.body.parts()[part]) {
            let (mut mesh, hidden) = (part.mesh(level), part.hidden(level, &worn));
            mesh.retain(|triangle, _| hidden.get(triangle) != Some(&true));
            let (mut places, start) = (BTreeMap::new(), whole.triangles.len() as u32);
            let mut place = |vertex: u32| {
                *places.entry(vertex).or_insert_with(|| {
                    whole.positions.push(mesh.positions[vertex as usize]);
                    whole.normals.push(mesh.normals[vertex as usize]);
                    whole.uvs.push(mesh.uvs.get(vertex as usize).copied().unwrap_or_default());
                    whole.colors.push(mesh.colors.get(vertex as usize).copied().unwrap_or(Vec3::ONE));
                    vertices.push(first + vertex);
                    vertices.len() as u32 - 1
                })
            };
            let triangles: Vec<_> = mesh.triangles.iter().map(|corners| corners.map(&mut place)).collect();
            whole.triangles.extend(triangles);
            let moved = |piece: &MeshPiece| MeshPiece {
                triangles: start + piece.triangles.start..start + piece.triangles.end,
                ..*piece
            };
            whole.pieces.extend(mesh.pieces.iter().filter(|piece| !piece.triangles.is_empty()).map(moved));
            first += mesh.positions.len() as u32;
        }
        (StandIn { agent, worn, vertices }, whole)
    }

    /// A stand-in's points and normals in a pose of parent_from_joint.
    fn skinned(&self, stand_in: &StandIn, level: usize, local: &[Rigid]) -> (Vec<Vec3>, Vec<Vec3>) {
        let (body, look, mut joints) = (self.rig.body, self.crowd.look_of(stand_in.agent), local.to_vec());
        body.skeleton.to_model(&mut joints);
        let moves: Vec<Affine3A> =
            joints.iter().zip(&self.rig.rest).map(|(&own, rest)| (own * rest.inverse()).matrix()).collect();
        let (morphs, mut points, mut normals) = (look.morphs().collect::<Vec<_>>(), Vec::new(), Vec::new());
        let toward = look.toward.map(|(other, share)| (&other.body, share));
        let guise = Guise { parts: Some(&stand_in.worn), morphs: &morphs, toward };
        body.skin(level, Joints::Linear(&moves), guise, &mut points, Some(&mut normals));
        stand_in.vertices.iter().map(|&at| (points[at as usize], normals[at as usize])).unzip()
    }

    fn instances(&self, pool: &mut Pool, stand_ins: &[usize], progress: &dyn Progress) -> Result<Vec<Instance>> {
        let mut all = Vec::new();
        for batch in self.agents.chunks(BATCH) {
            let auditions = batch.par_iter().map(|&agent| Audition::new(self.crowd, self.rig, agent, self.frames));
            for Audition { own, wanted, tolerance } in auditions.collect::<Result<Vec<_>>>()? {
                let (poses, roots): (_, Vec<_>) =
                    (pool.choose(&wanted, tolerance), own.roots(self.rig.space).collect());
                let frame = |frame: f64| {
                    let at = ((frame - own.moments[0].frame).max(0.0) as usize).min(poses.len() - 1);
                    (roots[at].0, roots[at].1, poses[at])
                };
                all.push(Instance {
                    stand_in: stand_ins[all.len()],
                    scale: own.scale,
                    frames: samples(self.frames).map(frame).collect(),
                });
            }
            progress.advance(batch.len() as u64);
        }
        Ok(all)
    }

    /// `reach` is that of every prototype.
    fn motion(&self, all: &[Instance], numbers: &BTreeMap<(usize, u32), u32>, reach: f32) -> [Attribute; 7] {
        let sampled = |name: &str, value: &(dyn Fn(usize, f64) -> Value + Sync)| {
            let frames: Vec<_> = samples(self.frames).enumerate().collect();
            Attribute::changing(name, frames.par_iter().map(|&(at, frame)| (frame, value(at, frame))).collect())
        };
        let positions = |at: usize| all.iter().map(move |own| own.frames[at].0.as_vec3());
        let (rate, largest) = (self.crowd.roster().clock.rate, all.iter().map(|own| own.scale).fold(0.0, f32::max));
        let ids = || self.agents.iter().map(|agent| agent.id);
        let absent = |frame: f64| ids().filter(move |&id| !self.crowd.is_present(id, Interval::at(rate.time(frame))));
        [
            Attribute::new("ids", Value::ints(ids().map(|id| id.0)).of_kind(Kind::INT64)),
            Attribute::new("scales", Value::vectors(Kind::FLOAT3, all.iter().map(|own| Vec3::splat(own.scale)))),
            sampled("positions", &|at, _| Value::vectors(Kind::POINT, positions(at))),
            sampled("orientations", &|at, _| {
                Value::quats(all.iter().map(|own| own.frames[at].1)).of_kind(Kind::HALF_QUAT)
            }),
            sampled("protoIndices", &|at, _| {
                Value::ints(all.iter().map(|own| numbers[&(own.stand_in, own.frames[at].2)]))
            }),
            sampled("invisibleIds", &|_, frame| Value::ints(absent(frame).map(|id| id.0)).of_kind(Kind::INT64)),
            sampled("extent", &|at, _| Aabb::around(positions(at)).grown(reach * largest).into()),
        ]
    }

    /// Each agent's primvars as arrays. One that an agent lacks is zero or empty there.
    fn primvars(&self, materials: &[usize]) -> Vec<Attribute> {
        let mut columns: BTreeMap<String, Vec<Option<Value>>> = BTreeMap::new();
        let materials: std::collections::BTreeSet<_> = materials.iter().copied().collect();
        for (row, agent) in self.agents.iter().enumerate() {
            for (name, value) in primvars(self.crowd, self.rig, agent.id, materials.iter().copied()) {
                columns.entry(name).or_insert_with(|| vec![None; self.agents.len()])[row] = Some(value);
            }
        }
        let primvar = |(name, column): (String, Vec<_>)| {
            Some(Attribute::primvar(&format!("primvars:{name}"), "vertex", Value::column(&column)?))
        };
        columns.into_iter().filter_map(primvar).collect()
    }
}
