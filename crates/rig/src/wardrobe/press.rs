//! Presses one garment in under another, as a hat does hair and a coat does a jumper.

use glam::Vec3;

use super::binding::Binding;
use super::cover::Shell;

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
    let mut depths: Vec<f32> = points.iter().zip(&footings).map(depth).collect();
    depths.iter().find(|&&depth| depth > 0.0)?;
    for _ in 0..ROUNDS {
        let pulled = |at: usize| {
            let pull = |&next: &u32| depths[next as usize] - SLOPE * points[at].distance(points[next as usize]);
            inner.neighbours[at].iter().map(pull).fold(depths[at], f32::max)
        };
        depths = (0..points.len()).map(pulled).collect();
    }
    let offset = |&first: &u32| {
        let (way, height) = footings[first as usize];
        -way * depths[first as usize].min((1.0 - FLATTEST) * height).max(0.0)
    };
    Some(inner.firsts.iter().map(offset).collect())
}
