//! A character's meshes, checked and ready to deform.

use std::sync::Arc;

use fearless_simd::Level;
use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walla_anim::{Joint, Skeleton};
use walla_base::{Diagnostic, Result, simd};
use walla_geom::{Aabb, Material};

use crate::part::Form;
use crate::simplify::Simplifier;
use crate::skinning::{Joints, LANES, Output};
use crate::topology::Topology;
use crate::{Character, Correctives, Morph, Origin, Part, Skin, SkinnedMesh, checks, deviation};

/// How many levels of detail a body has. Level 0 is its source.
pub const LEVELS: usize = 5;

/// Begins the name of each sample of a cycle.
const CYCLE: &str = "cycle:";

/// A skeleton and its meshes at every level of detail, in metres with Y up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// Its character's name.
    pub name: String,
    /// Its rest pose is the bind pose.
    pub skeleton: Skeleton,
    /// What the parts' pieces index.
    pub materials: Vec<Material>,
    /// Where it lies, if that is on a USD stage.
    pub origin: Option<Origin>,
    pub(crate) parts: Vec<Part>,
    level_errors: [f32; LEVELS],
    pub(crate) morph_names: Vec<String>,
    pub(crate) joint_bounds: Vec<Aabb>,
}

/// What one figure makes of a body. The default is the body as it was modelled, with all its parts.
#[derive(Clone, Copy, Default)]
pub struct Guise<'a> {
    /// The parts that it has, unless it has all.
    pub parts: Option<&'a [usize]>,
    /// Indices into the body's morph names, with their weights.
    pub morphs: &'a [(usize, f32)],
    /// A body of the same topology, and how far it is blended toward that.
    pub toward: Option<(&'a Body, f32)>,
}

impl Body {
    /// Checks a character and makes its levels of detail. Clips are dropped. The caller adds the place to an error.
    pub fn build(character: Character) -> Result<Self> {
        let Character { name, skeleton, mut meshes, materials, origin, .. } = character;
        meshes.retain(|part| !part.mesh.triangles.is_empty());
        if meshes.is_empty() {
            return Err(Diagnostic::error(format!("the character {name:?} has no mesh")).into());
        }
        for part in &mut meshes {
            checks::check(part, skeleton.len(), materials.len())?;
            checks::settle(part);
        }
        let simplifier = Simplifier::new(&meshes, &materials);
        let level = |level| {
            let faces = simplifier.level(level);
            (deviation::measure(&meshes, &faces), faces.into_iter())
        };
        let mut coarse: Vec<_> = (1..LEVELS).into_par_iter().map(level).collect();
        let mut level_errors = [0.0f32; LEVELS];
        (1..LEVELS).for_each(|level| level_errors[level] = coarse[level - 1].0.max(level_errors[level - 1]));
        let mut morph_names = Vec::new();
        let part = |source: SkinnedMesh| {
            let topology = Topology::new(&source, coarse.iter_mut().filter_map(|level| level.1.next()));
            let mut part = Part::new(Arc::new(topology), source.mesh.positions, source.mesh.normals);
            part.add_morphs(&source.morphs, &mut morph_names);
            part
        };
        let parts: Vec<_> = meshes.into_iter().map(part).collect();
        let joint_bounds = joint_bounds(&parts, (skeleton.len(), &morph_names), |_| ([0.0, 1.0], None));
        Ok(Self { name, skeleton, materials, origin, parts, level_errors, morph_names, joint_bounds })
    }

    /// Gives the parts of a cast's bodies the topologies that were stored with other bodies. It fails if one is missing.
    pub fn link(bodies: &mut [&mut Self]) -> Option<()> {
        for (body, part) in
            (0..bodies.len()).flat_map(|at| (0..bodies[at].parts.len()).map(move |part| (at, part))).collect::<Vec<_>>()
        {
            if let Some((lender, lent)) = bodies[body].parts[part].lender() {
                bodies[body].parts[part].shared.topology = bodies.get(lender)?.parts.get(lent)?.shared.topology.clone();
            }
        }
        Some(())
    }

    /// Whether two bodies have the same joints and their largest meshes the same triangles, so that they can be blended.
    pub fn is_kin(&self, other: &Self) -> bool {
        let joints = self.skeleton.joints().iter().zip(other.skeleton.joints());
        self.skeleton.len() == other.skeleton.len()
            && { joints }.all(|(a, b)| (&a.name, a.parent) == (&b.name, b.parent))
            && other.parts.iter().any(|part| self.largest().is_like(part))
    }

    /// The first of its parts with the most vertices, which is taken for its skin.
    pub(crate) fn largest(&self) -> &Part {
        self.parts
            .iter()
            .fold(&self.parts[0], |most, part| if part.positions.len() > most.positions.len() { part } else { most })
    }

    /// The part that is another body's part on this one, if there is one.
    pub fn counterpart(&self, of: &Self, part: usize) -> Option<&Part> {
        let own = &of.parts[part];
        let is_same = |other: &&Part| other.positions.len() == own.positions.len();
        let in_place = self.parts.get(part).filter(is_same);
        let mut named = in_place.into_iter().chain(self.parts.iter().filter(is_same));
        named.find(|other| other.name() == own.name()).or(in_place)
    }

    /// Its meshes, in the character's order, then those that it can wear.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The distance in metres from a level's surface within which 95% of the source's area lies. It never falls.
    pub fn level_error(&self, level: usize) -> f32 {
        self.level_errors[level]
    }

    /// The coarsest level that strays by less than some metres on a figure of a scale, or else the finest.
    pub fn level_within(&self, metres: f32, scale: f32) -> usize {
        self.level_errors.iter().rposition(|&error| error * scale < metres).unwrap_or(0)
    }

    /// Adds a morph with a new name, from its shape on each of some parts, in their sources' order.
    pub fn add_morph(&mut self, name: &str, shapes: &[(usize, Morph)]) {
        self.morph_names.push(name.to_owned());
        for (part, shape) in shapes {
            let (part, morphs) = (&mut self.parts[*part], vec![Morph { name: name.to_owned(), ..shape.clone() }]);
            let mut shaded = SkinnedMesh { mesh: part.source(), skin: part.weights().clone(), morphs };
            shaded.add_normal_offsets();
            part.add_morphs(&shaded.morphs, &mut self.morph_names);
            for (&vertex, &offset) in shape.vertices.iter().zip(&shape.position_offsets) {
                let moved = Aabb::around([part.positions[vertex as usize] + offset]);
                for (joint, _) in part.weights().of(vertex as usize) {
                    self.joint_bounds[joint.index()] = self.joint_bounds[joint.index()].union(moved);
                }
            }
        }
    }

    /// Adds joints after its others. They move nothing until a part is [weighed again](Self::reweigh).
    pub fn add_joints(&mut self, joints: impl IntoIterator<Item = Joint>) -> Result<()> {
        self.skeleton = Skeleton::new(self.skeleton.joints().iter().cloned().chain(joints).collect())?;
        self.joint_bounds.resize(self.skeleton.len(), Aabb::EMPTY);
        // Its file has none of them, so exports cannot refer to that.
        self.origin = None;
        Ok(())
    }

    /// Gives a part other weights. One that has a lender takes that one's, once the bodies are [linked](Self::link).
    pub fn reweigh(&mut self, part: usize, skin: &Skin) {
        let part = &mut self.parts[part];
        for (vertex, &point) in part.positions.iter().enumerate() {
            for (joint, _) in skin.of(vertex) {
                self.joint_bounds[joint.index()] = self.joint_bounds[joint.index()].union(Aabb::around([point]));
            }
        }
        if part.lender().is_none() {
            part.shared.topology = Arc::new(part.topology().weighed(skin.clone()));
        }
    }

    /// Stops a part from hiding those vertices of others that it no longer keeps out of sight, by where they rest.
    pub fn uncover(&mut self, by: usize, is_bared: impl Fn(Vec3) -> bool) {
        for Part { covers, positions, .. } in &mut self.parts {
            for cover in covers.iter_mut().filter(|cover| cover.by == by) {
                let bared = (0..positions.len()).filter(|&at| is_bared(positions[at]));
                bared.for_each(|at| cover.vertices[at / 64] &= !(1 << (at % 64)));
            }
        }
    }

    /// The names of all parts' morphs, each once.
    pub fn morph_names(&self) -> &[String] {
        &self.morph_names
    }

    /// For each joint, the box in rest model space around every vertex that it moves, with each morph anywhere from
    /// 0 to 1. It is empty for a joint that moves none.
    pub fn joint_bounds(&self) -> &[Aabb] {
        &self.joint_bounds
    }

    /// How many vertices all parts have at a level.
    pub fn vertex_count(&self, level: usize) -> usize {
        self.parts.iter().map(|part| part.source_vertices(level).len()).sum()
    }

    /// Replaces `points`, and the unit `normals` if asked, with those of each of the guise's parts in turn, each in the
    /// order of [`Part::mesh`]. Lists that are used again are not allocated again.
    pub fn skin(
        &self,
        level: usize,
        joints: Joints,
        guise: Guise,
        points: &mut Vec<Vec3>,
        normals: Option<&mut Vec<Vec3>>,
    ) {
        self.skin_with((simd::level(), level), joints, guise, points, normals);
    }

    pub(crate) fn skin_with(
        &self,
        (simd, level): (Level, usize),
        joints: Joints,
        guise: Guise,
        points: &mut Vec<Vec3>,
        mut normals: Option<&mut Vec<Vec3>>,
    ) {
        let worn =
            (0..guise.parts.map_or(self.parts.len(), <[usize]>::len)).map(|at| guise.parts.map_or(at, |all| all[at]));
        // A part's last block runs over into the next part's room, or into this spare room.
        let count = worn.clone().map(|part| self.parts[part].source_vertices(level).len()).sum();
        points.resize(count + LANES, Vec3::ZERO);
        normals.iter_mut().for_each(|normals| normals.resize(count + LANES, Vec3::ZERO));
        let mut first = 0;
        for part in worn {
            let output =
                Output { points: &mut points[first..], normals: normals.as_mut().map(|all| &mut all[first..]) };
            let toward = guise.toward.and_then(|(other, share)| Some((other.counterpart(self, part)?, share)));
            let form = Form { morphs: guise.morphs, toward, keeps_rest: guise.parts.is_none() };
            self.parts[part].skin((simd, level), joints, form, output);
            first += self.parts[part].source_vertices(level).len();
        }
        points.truncate(count);
        normals.iter_mut().for_each(|normals| normals.truncate(count));
    }
}

/// The name of the morph that is one sample of a cycle. Samples blend with one another and do not add up, and nor do
/// those of cycles that each have a clip, so all that are alike up to the last colon share their room in boxes.
pub fn sample_name(cycle: &str, has_clip: bool, sample: usize) -> String {
    let cycle = cycle.replace(':', ";");
    if has_clip { format!("{CYCLE}{cycle}.{sample}") } else { format!("{CYCLE}{cycle}:{sample}") }
}

/// `swing` gives a morph's least and greatest weights, and any slot whose other morphs it never goes with.
pub(crate) fn joint_bounds(
    parts: &[Part],
    (joints, names): (usize, &[String]),
    swing: impl Fn(usize) -> ([f32; 2], Option<usize>),
) -> Vec<Aabb> {
    let (mut bounds, still) = (vec![Aabb::EMPTY; joints], Aabb::around([Vec3::ZERO]));
    let swing = |id: usize| match names[id].rsplit_once(':').filter(|_| names[id].starts_with(CYCLE)) {
        Some((cycle, _)) => ([0.0, 1.0], Some((cycle, 0))),
        None if Correctives::is_one(&names[id]) => ([-1.0, 1.0], None),
        None => (swing(id).0, swing(id).1.map(|slot| ("", slot))),
    };
    for part in parts {
        let mut reaches: Vec<Aabb> = part.positions.iter().map(|&point| Aabb::around([point])).collect();
        let mut shifts: Vec<_> = part.shifts.iter().map(|shift| (shift, swing(shift.id))).collect();
        shifts.sort_by_key(|(_, (_, slot))| *slot);
        for rivals in shifts.chunk_by(|a, b| a.1.1.is_some() && a.1.1 == b.1.1) {
            let mut moves = vec![still; reaches.len()];
            for (shift, (weights, _)) in rivals {
                shift
                    .offsets()
                    .for_each(|(at, by)| moves[at] = moves[at].union(Aabb::around(weights.map(|it| by * it))));
            }
            for (reach, moved) in reaches.iter_mut().zip(moves) {
                *reach = Aabb { min: reach.min + moved.min, max: reach.max + moved.max };
            }
        }
        for (vertex, reach) in reaches.into_iter().enumerate() {
            part.weights().of(vertex).for_each(|(joint, _)| bounds[joint.index()] = bounds[joint.index()].union(reach));
        }
    }
    bounds
}
