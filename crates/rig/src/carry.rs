//! Carries morphs from one character to another of the same topology, or of the same UV layout.

use std::collections::HashMap;

use glam::{DMat3, DVec3, IVec3, Mat3, Vec3};
use walla_geom::Mesh;

use crate::chart::{self, Tie, tied};
use crate::{Character, Morph};

/// The sizes at which two shapes are compared, coarsest first, as shares of the height: about a skull, a mouth and an
/// eyelid. A vertex that travels far takes the stretch of a wide neighbourhood, so that an upper lid is scaled by
/// the opening that it has to cross rather than by its own thickness.
const SCALES: [f32; 3] = [1.0 / 40.0, 1.0 / 110.0, 1.0 / 300.0];
/// How firmly a neighbourhood keeps to the coarser one's stretch where it is flat, as a share of its squared size.
const STIFFNESS: f64 = 0.03;
/// Shorter offsets than this share of the height are left out of a carried morph.
const NEGLIGIBLE: f32 = 1e-5;

impl Character {
    /// Whether any of its meshes has a morph of this name, or its face has bones in place of one.
    pub fn has_morph(&self, name: &str) -> bool {
        self.meshes.iter().flat_map(|part| &part.morphs).any(|morph| morph.name == name)
            || self.playback.drivers.face.rows.iter().any(|row| row.control == name)
    }
}

/// Exporters split a quad along its shorter diagonal, so two shapes of one mesh can differ in their triangles. Each
/// triangle then still shares an edge with its counterpart or with the one next to that.
pub(crate) fn are_same_triangles(own: &[[u32; 3]], other: &[[u32; 3]]) -> bool {
    let is_alike = |(at, triangle): (usize, &[u32; 3])| {
        let mut near = other[at.saturating_sub(1)..].iter().take(3);
        near.any(|corners| triangle.iter().filter(|vertex| corners.contains(vertex)).count() >= 2)
    };
    own.len() == other.len() && (own == other || own.iter().enumerate().all(is_alike))
}

fn is_same_mesh(own: &Mesh, other: &Mesh) -> bool {
    own.positions.len() == other.positions.len() && are_same_triangles(&own.triangles, &other.triangles)
}

/// A mesh of one character and the same surface on another, with the place on the first of each vertex of the second.
struct Pair {
    source: usize,
    twin: usize,
    ties: Vec<Option<Tie>>,
}

fn pairs(from: &Character, to: &Character) -> Vec<Pair> {
    let (theirs, ours) = (from.bounds(), to.bounds());
    let from_to =
        |point: Vec3| (point - Vec3::Y * ours.min.y) * theirs.size().y / ours.size().y + Vec3::Y * theirs.min.y;
    let pair = |twin: usize| {
        let (own, mut sources) = (&to.meshes[twin].mesh, (0..from.meshes.len()).collect::<Vec<_>>());
        sources.sort_by_key(|&source| (from.meshes[source].mesh.name != own.name, source != twin));
        if let Some(&source) = sources.iter().find(|&&source| is_same_mesh(&from.meshes[source].mesh, own)) {
            let ties =
                (0..own.positions.len() as u32).map(|vertex| Some([(vertex, 1.0), (vertex, 0.0), (vertex, 0.0)]));
            return Some(Pair { source, twin, ties: ties.collect() });
        }
        sources.into_iter().filter(|&source| !from.meshes[source].morphs.is_empty()).find_map(|source| {
            Some(Pair { source, twin, ties: chart::ties(&from.meshes[source].mesh, own, from_to, theirs.size().y)? })
        })
    };
    (0..to.meshes.len()).filter_map(pair).collect()
}

/// Gives `to` every morph of `from` that it lacks, stretched and turned to suit its own shape, on each mesh that has
/// the topology or the UV layout of one of `from`'s. Then every morph of `to` has normal offsets. The two must stand
/// on the origin and face the same way.
pub fn carry_morphs(from: &Character, to: &mut Character) {
    let mut lacking = from.morph_names();
    lacking.retain(|name| !to.has_morph(name));
    let pairs = if lacking.is_empty() { Vec::new() } else { pairs(from, to) };
    // Half a morph, such as the teeth of a jaw that opens, is worse than none.
    lacking.retain(|name| {
        let moved = |at: usize| -> usize {
            from.meshes[at].morphs.iter().filter(|morph| morph.name == *name).map(|morph| morph.vertices.len()).sum()
        };
        let most = pairs.iter().map(|pair| moved(pair.source)).max();
        most.is_some_and(|most| (0..from.meshes.len()).all(|at| moved(at) <= most))
    });
    if !lacking.is_empty() {
        // Teeth and eyes sit differently under each skin, which would read as a stretch. They go as the skin does.
        let most = pairs.iter().map(|pair| pair.ties.len()).max().unwrap_or(0);
        let both = pairs.iter().filter(|pair| 4 * pair.ties.len() >= most).flat_map(|Pair { source, twin, ties }| {
            let each = ties.iter().zip(&to.meshes[*twin].mesh.positions);
            each.filter_map(|(tie, &own)| Some((tied(tie.as_ref()?, &from.meshes[*source].mesh.positions), own)))
        });
        let warp = Warp::new(both, from.bounds().size().max_element());
        for Pair { source, twin, ties } in &pairs {
            let (points, mut stretches) = (&from.meshes[*source].mesh.positions, vec![None; ties.len()]);
            let carried = |morph: &Morph| {
                let mut all = vec![Vec3::ZERO; points.len()];
                for (&vertex, &offset) in morph.vertices.iter().zip(&morph.position_offsets) {
                    all.get_mut(vertex as usize).into_iter().for_each(|sum| *sum += offset);
                }
                let offsets = ties.iter().zip(&mut stretches).zip(0u32..).filter_map(|((tie, stretch), vertex)| {
                    let (tie, least) = (tie.as_ref()?, NEGLIGIBLE * warp.size);
                    let offset = Some(tied(tie, &all)).filter(|offset| offset.length_squared() > least * least)?;
                    Some((
                        vertex,
                        warp.carried(stretch.get_or_insert_with(|| warp.stretches(tied(tie, points))), offset),
                    ))
                });
                let (vertices, position_offsets) = offsets.unzip();
                Morph { name: morph.name.clone(), vertices, position_offsets, normal_offsets: Vec::new() }
            };
            let own = from.meshes[*source].morphs.iter().filter(|morph| lacking.contains(&morph.name));
            to.meshes[*twin].morphs.extend(own.map(carried));
        }
    }
    to.add_normal_offsets();
}

/// Sums over pairs of points, from which the linear map between them follows.
#[derive(Clone, Copy)]
struct Moments {
    count: f64,
    from: DVec3,
    to: DVec3,
    from_from: DMat3,
    to_from: DMat3,
}

fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

impl Moments {
    const NONE: Self =
        Self { count: 0.0, from: DVec3::ZERO, to: DVec3::ZERO, from_from: DMat3::ZERO, to_from: DMat3::ZERO };

    fn of(from: DVec3, to: DVec3) -> Self {
        Self { count: 1.0, from, to, from_from: outer(from, from), to_from: outer(to, from) }
    }

    fn add(&mut self, other: &Self, weight: f64) {
        self.count += other.count * weight;
        self.from += other.from * weight;
        self.to += other.to * weight;
        self.from_from += other.from_from * weight;
        self.to_from += other.to_from * weight;
    }

    /// The covariances of the first points with themselves, and of the second with the first.
    fn spreads(&self) -> (DMat3, DMat3) {
        let share = 1.0 / self.count.max(1e-12);
        let (from, to) = (self.from * share, self.to * share);
        (self.from_from * share - outer(from, from), self.to_from * share - outer(to, from))
    }

    /// The least-squares map, which is `prior` in directions where the points spread less than `slack`.
    fn map(&self, prior: DMat3, slack: f64) -> DMat3 {
        let (own, mixed) = self.spreads();
        (mixed + prior * slack) * (own + DMat3::IDENTITY * slack).inverse()
    }
}

/// How space stretches and turns from one shape to another, place by place.
pub(crate) struct Warp {
    size: f32,
    whole: DMat3,
    cells: [HashMap<IVec3, Moments>; SCALES.len()],
}

impl Warp {
    /// `pairs` are the same points on both shapes, and `size` is the first shape's height.
    pub(crate) fn new(pairs: impl Iterator<Item = (Vec3, Vec3)>, size: f32) -> Self {
        let size = size.max(1e-6);
        let (mut all, mut cells) = (Moments::NONE, SCALES.map(|_| HashMap::new()));
        for (from, to) in pairs {
            let one = Moments::of(from.as_dvec3(), to.as_dvec3());
            all.add(&one, 1.0);
            for (cells, scale) in cells.iter_mut().zip(SCALES) {
                cells.entry((from / (scale * size)).round().as_ivec3()).or_insert(Moments::NONE).add(&one, 1.0);
            }
        }
        let trace = |of: DMat3| of.x_axis.x + of.y_axis.y + of.z_axis.z;
        let (own, mixed) = all.spreads();
        Self { size, whole: DMat3::IDENTITY * (trace(mixed) / trace(own).max(1e-18)), cells }
    }

    /// The map about a point at each of the scales.
    pub(crate) fn stretches(&self, point: Vec3) -> [Mat3; SCALES.len()] {
        let mut map = self.whole;
        std::array::from_fn(|level| {
            let width = SCALES[level] * self.size;
            let (cell, mut near) = ((point / width).round(), Moments::NONE);
            // A quadratic B-spline over the cells, so that the map has no creases.
            let off = point / width - cell;
            let weights = [0.5 * (0.5 - off) * (0.5 - off), 0.75 - off * off, 0.5 * (0.5 + off) * (0.5 + off)];
            for [x, y, z] in (0..27).map(|at| [at % 3, at / 3 % 3, at / 9]) {
                let step = IVec3::new(x as i32, y as i32, z as i32) - 1;
                if let Some(moments) = self.cells[level].get(&(cell.as_ivec3() + step)) {
                    near.add(moments, f64::from(weights[x].x * weights[y].y * weights[z].z));
                }
            }
            map = near.map(map, STIFFNESS * f64::from(width * width));
            map.as_mat3()
        })
    }

    /// An offset on the first shape as one on the second.
    pub(crate) fn carried(&self, stretches: &[Mat3; SCALES.len()], offset: Vec3) -> Vec3 {
        let travel = offset.length() / self.size;
        (1..SCALES.len()).fold(stretches[0] * offset, |coarse, level| {
            let share = (SCALES[level - 1] - travel) / (SCALES[level - 1] - SCALES[level]);
            coarse.lerp(stretches[level] * offset, share.clamp(0.0, 1.0))
        })
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::*;
    use crate::SkinnedMesh;

    fn dome(uv: Vec2) -> Vec3 {
        Vec3::new(uv.x - 0.5, uv.y, 0.3 - (uv - 0.5).length_squared())
    }

    /// Slides the middle of the dome down it.
    fn slid(uv: Vec2) -> Vec2 {
        uv - Vec2::Y * 0.02 * (1.0 - 8.0 * (uv - 0.5).length_squared()).max(0.0).powi(2)
    }

    fn figure(side: u32, shape: impl Fn(Vec2) -> Vec3) -> Character {
        let uvs: Vec<_> =
            (0..side * side).map(|at| Vec2::new((at % side) as f32, (at / side) as f32) / (side - 1) as f32).collect();
        let corners = (0..side * (side - 1)).filter(|at| at % side + 1 < side);
        let triangles = corners.flat_map(|at| [[at, at + 1, at + side], [at + 1, at + side + 1, at + side]]).collect();
        let mut mesh = Mesh { positions: uvs.iter().map(|&uv| shape(uv)).collect(), uvs, triangles, ..Mesh::default() };
        mesh.compute_normals();
        Character { meshes: vec![SkinnedMesh { mesh, ..SkinnedMesh::default() }], ..Character::default() }
    }

    #[test]
    fn a_carried_morph_slides_over_the_new_shape_as_it_did_over_the_old_whatever_the_topology() {
        let mut from = figure(120, dome);
        let position_offsets = from.meshes[0].mesh.uvs.iter().map(|&uv| dome(slid(uv)) - dome(uv)).collect();
        let morph =
            Morph { name: "slide".into(), vertices: (0..120 * 120).collect(), position_offsets, ..Morph::default() };
        from.meshes[0].morphs.push(morph);
        let other = |uv: Vec2| dome(uv) + Vec3::new(0.0, 0.04 * (8.0 * uv.y).sin(), 0.03 * (6.0 * uv.y).cos());
        for side in [120, 77] {
            let mut to = figure(side, other);
            assert_eq!(is_same_mesh(&from.meshes[0].mesh, &to.meshes[0].mesh), side == 120);
            carry_morphs(&from, &mut to);
            let SkinnedMesh { mesh, morphs, .. } = &to.meshes[0];
            assert!(morphs[0].vertices.len() < mesh.uvs.len() / 2 && !morphs[0].normal_offsets.is_empty());
            for (&vertex, offset) in morphs[0].vertices.iter().zip(&morphs[0].position_offsets) {
                // Copied as it is, an offset would be up to 6 mm out.
                let uv = mesh.uvs[vertex as usize];
                assert!(offset.distance(other(slid(uv)) - other(uv)) < 0.001, "{side} {uv} {offset}");
            }
        }
        let mut stranger = figure(77, |uv| dome(Vec2::new(uv.y, uv.x)));
        carry_morphs(&from, &mut stranger);
        assert!(!stranger.has_morph("slide"));
    }
}
