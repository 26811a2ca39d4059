//! Presses one garment in under another, as a hat does hair, or lifts one out of a skin that is too full for it.

use glam::Vec3;

use super::binding::{Binding, Surface};
use super::cover::Shell;
use crate::SkinnedMesh;

/// What is pressed ends this far under what presses it. Metres for an adult, as is the next.
const GAP: f32 = 0.003;
/// Beyond a hem it swells back by one metre in this many.
const SLOPE: f32 = 0.7;
/// It keeps at least this share of its height over the skin, so that its own layers keep their order.
const FLATTEST: f32 = 0.2;
/// The hem's pull spreads along this many edges.
const ROUNDS: usize = 8;

/// How far each vertex of `inner` moves, unless none does.
pub(super) fn press(
    (inner, binding): (&Shell, &Binding),
    points: &[Vec3],
    outer: &Shell,
    size: f32,
) -> Option<Vec<Vec3>> {
    let near = outer.solid.bounds().grown(0.1 * size);
    if !points.iter().any(|&point| near.contains(point)) {
        return None;
    }
    let footings: Vec<_> = (0..points.len()).map(|vertex| binding.footing(vertex)).collect();
    let depth = |(&point, &(way, height)): (&Vec3, &(Vec3, f32))| {
        let hit = outer.solid.cast(point - way * height.max(0.0), way, height.max(0.0) + GAP * size);
        hit.map_or(0.0, |(_, distance)| height + GAP * size - distance)
    };
    let depths: Vec<f32> = points.iter().zip(&footings).map(depth).collect();
    depths.iter().find(|&&depth| depth > 0.0)?;
    let depths = spread(depths, inner, points);
    let offset = |&first: &u32| {
        let (way, height) = footings[first as usize];
        -way * depths[first as usize].min((1.0 - FLATTEST) * height).max(0.0)
    };
    Some(inner.firsts.iter().map(offset).collect())
}

/// Each vertex gives way nearly as far as its neighbours do.
fn spread(depths: Vec<f32>, shell: &Shell, points: &[Vec3]) -> Vec<f32> {
    (0..ROUNDS).fold(depths, |depths, _| {
        let pulled = |at: usize| {
            let pull = |&next: &u32| depths[next as usize] - SLOPE * points[at].distance(points[next as usize]);
            shell.neighbours[at].iter().map(pull).fold(depths[at], f32::max)
        };
        (0..points.len()).map(pulled).collect()
    })
}

/// One step of each vertex of a garment out of the skin, unless it is out.
pub(super) fn lifts(garment: &SkinnedMesh, surface: &Surface) -> Option<Vec<Vec3>> {
    let (binding, points) = (Binding::new(surface, garment), &garment.mesh.positions);
    let depths: Vec<f32> =
        (0..points.len()).map(|at| (2.0 * GAP * surface.size - binding.height(at)).max(0.0)).collect();
    depths.iter().find(|&&depth| depth > GAP * surface.size)?;
    let shell = Shell::new(points, (&garment.mesh.triangles, &garment.skin), surface.size);
    let offsets =
        spread(depths, &shell, points).into_iter().enumerate().map(|(at, depth)| binding.footing(at).0 * depth);
    let offsets = shell.smoothed(offsets.collect(), 2);
    Some(shell.firsts.iter().map(|&first| offsets[first as usize]).collect())
}
