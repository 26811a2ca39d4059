//! Gives each agent its own spot at a goal, so that those who arrive early block nobody.

use std::f32::consts::TAU;

use glam::Vec2;
use walla_base::Random;
use walla_base::math::{direction_of, plan, raised};
use walla_nav::Spot;

use crate::placement::Occupancy;
use crate::terrain::Terrain;

/// People who have arrived stand at least this far apart. Metres.
pub(crate) const STANDING_SPACING: f32 = 0.65;
/// Where there is room, they keep this much further apart. Metres.
const EASE: f32 = 0.5;
/// A circle that this many throws in a row miss is full, and grows.
const THROWS: u64 = 120;
/// Spots keep this far inside the radius, since nobody stops on the very spot. Metres.
const RIM: f32 = 0.25;

/// `count` spots around a goal, `spacing` apart. Those for whom the radius has no room stand just outside it.
pub(crate) fn scatter(
    centre: Spot,
    within: f32,
    (count, spacing): (usize, f32),
    random: Random,
    terrain: Terrain,
    taken: &mut Occupancy,
) -> Vec<Spot> {
    let mut radius = (within - RIM).max(0.0);
    let on_this_floor = |offset: Vec2| {
        if terrain.is_clear(centre, offset) {
            return Some(terrain.slide(centre, offset));
        }
        let spot = terrain.locate(centre.position + raised(offset, 0.0))?;
        let level = (spot.position.y - centre.position.y).abs() < 0.5 + 0.15 * offset.length();
        (terrain.island(spot) == terrain.island(centre) && level).then_some(spot)
    };
    let mut is_full = false;
    let one = |index: usize| {
        for round in 0..if is_full { 0 } else { 64 } {
            let throw = |at: u64| {
                let random = random.with(index as u64).with(round * THROWS + at);
                let offset = direction_of(random.with(0).between(0.0, TAU)) * radius * random.with(1).unit().sqrt();
                if radius == 0.0 { Some(centre) } else { on_this_floor(offset) }
            };
            match taken.take((spacing, EASE), THROWS, throw) {
                Some(spot) => return spot,
                None => radius += 0.15 + 0.01 * radius,
            }
        }
        is_full = true;
        centre
    };
    (0..count).map(one).collect()
}

/// Shares out spots among agents, each of whom comes from a point and is due in some seconds. The first to come get
/// the furthest, and everyone keeps their side of the stream.
pub(crate) fn share_out(mut spots: Vec<Spot>, comers: &[(Vec2, f32)], centre: Vec2) -> Vec<Spot> {
    let onward =
        comers.iter().map(|&(from, _)| (centre - from).normalize_or_zero()).sum::<Vec2>() / comers.len() as f32;
    // A crowd that closes in from all sides fills the middle first, and keeps its bearings.
    let is_stream = onward.length() > 0.5;
    let depth = |point: Vec2| if is_stream { -point.dot(onward) } else { point.distance(centre) };
    let side =
        |point: Vec2| if is_stream { point.perp_dot(onward) } else { walla_base::math::heading_of(point - centre) };
    let mut order: Vec<usize> = (0..comers.len()).collect();
    order.sort_by(|&a, &b| comers[a].1.total_cmp(&comers[b].1));
    spots.sort_by(|a, b| depth(plan(a.position)).total_cmp(&depth(plan(b.position))));
    let (row, mut shared) = (comers.len().isqrt() * 2 + 1, spots.clone());
    for (agents, spots) in order.chunks_mut(row).zip(spots.chunks_mut(row)) {
        agents.sort_by(|&a, &b| side(comers[a].0).total_cmp(&side(comers[b].0)));
        spots.sort_by(|a, b| side(plan(a.position)).total_cmp(&side(plan(b.position))));
        agents.iter().zip(spots).for_each(|(&agent, spot)| shared[agent] = *spot);
    }
    shared
}
