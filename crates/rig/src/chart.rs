//! Relates two meshes of different topology through a UV layout that they share, as a head and its lighter version do.

use std::collections::HashMap;

use glam::{IVec2, Vec2, Vec3};
use walla_geom::Mesh;

/// Cells across the unit square, and the most that one triangle is filed under.
const CELLS: f32 = 96.0;
const MOST_CELLS: i64 = 1024;
/// How far outside a triangle a point can be, in barycentric terms. A lighter mesh's seams stray a little.
const OVERHANG: f32 = 0.25;
/// The same place on two bodies is within this share of the height, once they are one size.
const NEAR: f32 = 0.08;
/// The share of a mesh's vertices that have to find their place for the layouts to count as the same.
const MATCHED: f32 = 0.9;

/// A point of a mesh, as three vertices and their weights.
pub(crate) type Tie = [(u32, f32); 3];

pub(crate) fn tied(tie: &Tie, values: &[Vec3]) -> Vec3 {
    tie.iter().map(|&(vertex, weight)| values[vertex as usize] * weight).sum()
}

/// For each vertex of `to`, its place on `from`, unless the two are laid out differently. `from_to` takes a point of
/// `to` to about where it would be on `from`, whose height is `size`. That tells apart what shares its UVs.
pub(crate) fn ties(from: &Mesh, to: &Mesh, from_to: impl Fn(Vec3) -> Vec3, size: f32) -> Option<Vec<Option<Tie>>> {
    let is_mapped = |mesh: &Mesh| !mesh.uvs.is_empty() && mesh.uvs.len() == mesh.positions.len();
    let is_sound = from.triangles.as_flattened().iter().all(|&vertex| (vertex as usize) < from.uvs.len());
    if !(is_mapped(from) && is_mapped(to) && is_sound) {
        return None;
    }
    let cell = |uv: Vec2| (uv * CELLS).floor().clamp(Vec2::splat(-1e6), Vec2::splat(1e6)).as_ivec2();
    let mut cells: HashMap<IVec2, Vec<[u32; 3]>> = HashMap::new();
    for &corners in &from.triangles {
        let [a, b, c] = corners.map(|vertex| from.uvs[vertex as usize]);
        let (low, high) = (cell(a.min(b).min(c) - 0.1 / CELLS), cell(a.max(b).max(c) + 0.1 / CELLS));
        if (b - a).perp_dot(c - a).abs() > 1e-12 && (high - low + 1).as_i64vec2().element_product() <= MOST_CELLS {
            let each = (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
            each.for_each(|cell| cells.entry(cell).or_default().push(corners));
        }
    }
    let tie = |(&uv, &point): (&Vec2, &Vec3)| {
        let places = cells.get(&cell(uv))?.iter().filter_map(|corners| {
            let [a, b, c] = corners.map(|vertex| from.uvs[vertex as usize] - uv);
            let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / (b - a).perp_dot(c - a);
            let (outside, weights) = (-weights.min_element().min(0.0), weights.max(Vec3::ZERO));
            let tie: Tie = std::array::from_fn(|at| (corners[at], weights[at] / weights.element_sum()));
            let away = tied(&tie, &from.positions).distance(from_to(point)) / (NEAR * size);
            (outside <= OVERHANG && away <= 1.0).then_some((outside + away, tie))
        });
        places.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    };
    let all: Vec<_> = to.uvs.iter().zip(&to.positions).map(tie).collect();
    (all.iter().flatten().count() as f32 >= MATCHED * all.len() as f32).then_some(all)
}
