//! One mesh of a body, at every level of detail.

use std::sync::{Arc, OnceLock};

use fearless_simd::Level;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_geom::Mesh;

use crate::shift::Shift;
use crate::skinning::{Joints, Output, Rest};
use crate::topology::{Faces, Shared, Topology};
use crate::{LEVELS, Morph, Skin, SkinnedMesh};

/// From this level on a triangle is hidden by two covered corners: long ones would cut through what covers them.
const FIRST_LOOSE_LEVEL: usize = 3;
/// From this level on a part's vertices are few, and so scattered among its source's that a copy is worth its room.
const FIRST_KEPT_LEVEL: usize = 3;

/// The vertices of a part that another part keeps out of sight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cover {
    /// The other part's index in the body.
    pub by: usize,
    /// A bit for each source vertex.
    pub vertices: Vec<u64>,
}

/// One mesh of a body: a topology, which other bodies may share, and its shape on this one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub(crate) shared: Shared,
    pub(crate) positions: Vec<Vec3>,
    pub(crate) normals: Vec<Vec3>,
    /// By their IDs.
    pub(crate) shifts: Vec<Shift>,
    pub(crate) covers: Vec<Cover>,
    /// They double the speed. A wardrobe has them only at coarse levels, as they grow with the parts that are used.
    #[serde(skip)]
    rests: [OnceLock<Rest>; LEVELS],
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        (&self.shared.topology, &self.positions, &self.normals, &self.shifts, &self.covers)
            == (&other.shared.topology, &other.positions, &other.normals, &other.shifts, &other.covers)
    }
}

/// The shape that a part has before it is skinned.
#[derive(Clone, Copy)]
pub(crate) struct Form<'a> {
    pub morphs: &'a [(usize, f32)],
    /// The same part of another body, and how far it is blended toward that.
    pub toward: Option<(&'a Part, f32)>,
    pub keeps_rest: bool,
}

impl Part {
    pub(crate) fn new(topology: Arc<Topology>, positions: Vec<Vec3>, normals: Vec<Vec3>) -> Self {
        let (shifts, covers, rests) = Default::default();
        Self { shared: Shared { topology, lender: None }, positions, normals, shifts, covers, rests }
    }

    /// `names` are the body's, and gain those that are new.
    pub(crate) fn add_morphs<'a>(&mut self, morphs: impl IntoIterator<Item = &'a Morph>, names: &mut Vec<String>) {
        let last_levels = self.topology().last_levels();
        for morph in morphs {
            let id = names.iter().position(|known| *known == morph.name).unwrap_or(names.len());
            names.extend((id == names.len()).then(|| morph.name.clone()));
            self.shifts.push(Shift::new(id, morph, &last_levels));
        }
        self.shifts.sort_by_key(|shift| shift.id);
    }

    pub(crate) fn topology(&self) -> &Topology {
        &self.shared.topology
    }

    /// As its file spells it.
    pub fn name(&self) -> &str {
        &self.topology().name
    }

    /// Exactly the weights that skinning uses, in the source's order.
    pub fn weights(&self) -> &Skin {
        &self.topology().skin
    }

    /// Its vertices at rest, in the source's order.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// Beside those.
    pub fn normals(&self) -> &[Vec3] {
        &self.normals
    }

    /// The body of its cast, and the part of that, which holds its topology, unless it does itself.
    pub fn lender(&self) -> Option<(usize, usize)> {
        self.shared.lender
    }

    /// The mesh in its file's vertex order.
    pub fn source(&self) -> Mesh {
        let Topology { name, uvs, colors, levels, polygons, .. } = self.topology();
        let (positions, normals, Faces { triangles, pieces }) =
            (self.positions.clone(), self.normals.clone(), levels[0].clone());
        let (name, uvs, colors, polygons) = (name.clone(), uvs.clone(), colors.clone(), polygons.clone());
        Mesh { name, positions, normals, uvs, colors, triangles, pieces, polygons }
    }

    /// A level with its weights and its morphs: [`source`](Self::source) at level 0, and [`mesh`](Self::mesh) beyond.
    /// `names` are the body's.
    pub fn skinned(&self, level: usize, names: &[String]) -> SkinnedMesh {
        let shifts = self.shifts.iter().filter(|shift| shift.shows_at(level));
        let (layout, Skin { influences, joints, weights }) = (self.topology().layout(level), self.weights());
        let place = |vertex: u32| if level == 0 { vertex } else { layout.kernel_vertices[vertex as usize] };
        let morphs = shifts.map(|shift| shift.morph(&names[shift.id], level, place)).collect();
        if level == 0 {
            return SkinnedMesh { mesh: self.source(), skin: self.weights().clone(), morphs };
        }
        let each = *influences as u32;
        let entries: Vec<u32> = layout.source_vertices.iter().flat_map(|at| at * each..(at + 1) * each).collect();
        let skin =
            Skin { influences: *influences, joints: picked(joints, &entries), weights: picked(weights, &entries) };
        SkinnedMesh { mesh: self.mesh(level), skin, morphs }
    }

    /// What takes [`skinned`](Self::skinned) all the way to the same part of another body.
    pub fn morph_toward(&self, other: &Self, level: usize) -> Morph {
        let all: Vec<u32> = (0..self.source_vertices(level).len() as u32).collect();
        let sources = if level == 0 { &all } else { self.source_vertices(level) };
        let change =
            |new: &[Vec3], old: &[Vec3]| sources.iter().map(|&at| new[at as usize] - old[at as usize]).collect();
        let (position_offsets, normal_offsets) =
            (change(&other.positions, &self.positions), change(&other.normals, &self.normals));
        Morph { vertices: all, position_offsets, normal_offsets, ..Morph::default() }
    }

    /// A level at rest, with its vertices in the order that skinning gives them. A coarse level may be empty.
    pub fn mesh(&self, level: usize) -> Mesh {
        let (topology, layout) = (self.topology(), self.topology().layout(level));
        let in_kernel_order = |corners: &[u32; 3]| corners.map(|vertex| layout.kernel_vertices[vertex as usize]);
        Mesh {
            name: topology.name.clone(),
            positions: picked(&self.positions, &layout.source_vertices),
            normals: picked(&self.normals, &layout.source_vertices),
            uvs: picked(&topology.uvs, &layout.source_vertices),
            colors: picked(&topology.colors, &layout.source_vertices),
            triangles: topology.levels[level].triangles.iter().map(in_kernel_order).collect(),
            pieces: topology.levels[level].pieces.clone(),
            polygons: None,
        }
    }

    /// For each vertex of a level, the source's vertex that it is. Level 0 has every one.
    pub fn source_vertices(&self, level: usize) -> &[u32] {
        &self.topology().layout(level).source_vertices
    }

    /// Those of the parts that are `worn` that cover some of it.
    pub fn coverers(&self, worn: &[usize]) -> Vec<usize> {
        self.covers.iter().map(|cover| cover.by).filter(|by| worn.contains(by)).collect()
    }

    /// For each triangle of a level, whether the parts that are `worn` cover it. It is empty if none covers any.
    pub fn hidden(&self, level: usize, worn: &[usize]) -> Vec<bool> {
        let mut covers = self.covers.iter().filter(|cover| worn.contains(&cover.by));
        let Some(mut all) = covers.next().map(|cover| cover.vertices.clone()) else { return Vec::new() };
        covers.for_each(|cover| all.iter_mut().zip(&cover.vertices).for_each(|(all, more)| *all |= more));
        let covered = |three: &[u32; 3]| three.iter().map(|&at| all[at as usize / 64] >> (at % 64) & 1).sum::<u64>();
        let (triangles, needed) = (&self.topology().levels[level].triangles, 3 - u64::from(level >= FIRST_LOOSE_LEVEL));
        // A long triangle can have its corners under a jacket, and cross the opening between.
        let middles = level.checked_sub(1).map(|coarse| &self.topology().middles[coarse]);
        let is_hidden =
            |(at, corners)| covered(corners) >= needed && middles.is_none_or(|all: &Vec<_>| covered(&all[at]) == 3);
        triangles.iter().enumerate().map(is_hidden).collect()
    }

    /// Whether it has the vertices and the triangles of another.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.has_topology(other.positions.len(), other.triangles())
    }

    pub(crate) fn has_topology(&self, vertices: usize, triangles: &[[u32; 3]]) -> bool {
        self.positions.len() == vertices && crate::carry::are_same_triangles(self.triangles(), triangles)
    }

    pub(crate) fn triangles(&self) -> &[[u32; 3]] {
        &self.topology().levels[0].triangles
    }

    /// Its morphs that have an ID.
    pub(crate) fn shifts_of(&self, id: usize) -> impl Iterator<Item = &Shift> {
        self.shifts[self.shifts.partition_point(|shift| shift.id < id)..].iter().take_while(move |shift| shift.id == id)
    }

    /// Puts some of its vertices at rest in `output`.
    fn gather(&self, vertices: &[u32], toward: Option<(&Self, f32)>, output: &mut Output) {
        let lists = [
            (Some(&mut *output.points), &self.positions, toward.map(|(other, share)| (&other.positions, share))),
            (output.normals.as_deref_mut(), &self.normals, toward.map(|(other, share)| (&other.normals, share))),
        ];
        for (list, own, toward) in lists {
            let pairs = list.into_iter().flatten().zip(vertices).map(|(to, &at)| (to, at as usize));
            match toward {
                None => pairs.for_each(|(to, at)| *to = own[at]),
                Some((other, share)) => pairs.for_each(|(to, at)| *to = own[at] + (other[at] - own[at]) * share),
            }
        }
    }

    pub(crate) fn skin(&self, (simd, level): (Level, usize), joints: Joints, form: Form, mut output: Output) {
        let layout = self.topology().layout(level);
        let weighted = form.morphs.iter().filter(|morph| morph.1 != 0.0);
        let shifts = weighted.flat_map(|&(id, weight)| self.shifts_of(id).map(move |shift| (shift, weight)));
        let mut shifts = shifts.filter(|(shift, _)| shift.shows_at(level)).peekable();
        let rest = (form.keeps_rest || level >= FIRST_KEPT_LEVEL).then(|| {
            self.rests[level].get_or_init(|| {
                Rest::new(
                    &picked(&self.positions, &layout.source_vertices),
                    &picked(&self.normals, &layout.source_vertices),
                )
            })
        });
        match rest.filter(|_| form.toward.is_none()) {
            Some(rest) if shifts.peek().is_none() => return layout.blocks.skin(simd, joints, Some(rest), output),
            Some(rest) => rest.copy_to(&mut output),
            None => self.gather(&layout.source_vertices, form.toward, &mut output),
        }
        for (shift, weight) in shifts {
            shift.add(weight, (level, &layout.kernel_vertices), output.points, output.normals.as_deref_mut());
        }
        layout.blocks.skin(simd, joints, None, output);
    }
}

fn picked<T: Copy>(all: &[T], vertices: &[u32]) -> Vec<T> {
    vertices.iter().filter_map(|&vertex| all.get(vertex as usize).copied()).collect()
}
