//! Finds the seats of a set: level patches of some objects, at the height of a seat over the floor before them.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use walla_base::math::{heading_of, plan, raised};
use walla_geom::Mesh;
use walla_scene::Ground;

use crate::Mark;

/// A seat leans no more than this, as its normal's upward part.
const LEVEL: f32 = 0.9;
/// Slats and cushions that are this near each other are one seat. Metres.
const JOINED: f32 = 0.045;
/// The least width and depth of a seat, which leaves out the tops of backs and arms. Metres.
const SMALLEST: f32 = 0.22;
/// How high a seat can be over the floor before it. Metres.
const HEIGHTS: (f32, f32) = (0.2, 0.75);
/// The hips rest no further than this behind a seat's front edge, and the feet this far before it. Metres.
const HIPS_BACK: f32 = 0.24;
const FEET_AHEAD: f32 = 0.17;

/// The seats on some meshes, `pitch` apart along a bench. Each faces away from its back or, with none, the side that
/// `facing` is on.
pub fn find_seats<'a>(
    meshes: impl Iterator<Item = &'a Mesh>,
    ground: &Ground,
    pitch: f32,
    facing: Option<Vec3>,
) -> Vec<Mark> {
    let is_level = |&[a, b, c]: &[Vec3; 3]| (b - a).cross(c - a).normalize_or_zero().y > LEVEL;
    let tops: Vec<_> = meshes.flat_map(Mesh::corners).filter(is_level).collect();
    patches(&tops).iter().flat_map(|patch| seats_on(patch, ground, pitch, facing)).collect()
}

/// The triangles of each patch, in the order of its first.
fn patches(tops: &[[Vec3; 3]]) -> Vec<Vec<[Vec3; 3]>> {
    let mut leaders: Vec<usize> = (0..tops.len()).collect();
    let leader = |leaders: &mut Vec<usize>, mut at: usize| {
        while leaders[at] != at {
            (leaders[at], at) = (leaders[leaders[at]], leaders[at]);
        }
        at
    };
    let mut cells: HashMap<_, Vec<(Vec3, usize)>> = HashMap::new();
    for (index, corner) in tops.iter().enumerate().flat_map(|(index, top)| top.map(|corner| (index, corner))) {
        let cell = (corner / JOINED).floor().as_ivec3();
        for step in 0..27 {
            let beside = cells.get(&cell.wrapping_add(glam::IVec3::new(step % 3, step / 3 % 3, step / 9) - 1));
            for &(_, other) in beside.into_iter().flatten().filter(|other| other.0.distance(corner) < JOINED) {
                let (a, b) = (leader(&mut leaders, index), leader(&mut leaders, other));
                leaders[a.max(b)] = a.min(b);
            }
        }
        let own = cells.entry(cell).or_default();
        if own.iter().all(|other| other.0 != corner) {
            own.push((corner, index));
        }
    }
    let mut all = vec![Vec::new(); tops.len()];
    (0..tops.len()).for_each(|index| all[leader(&mut leaders, index)].push(tops[index]));
    all.retain(|patch| !patch.is_empty());
    all
}

/// The edges that only one triangle of a patch has, as runs that go on with no sharp corner.
fn rims(patch: &[[Vec3; 3]]) -> Vec<Vec<Vec3>> {
    let bits = |point: Vec3| (point * 500.0).round().as_ivec3();
    let edges: Vec<_> = patch.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    let all: std::collections::HashSet<_> = edges.iter().map(|&(a, b)| (bits(a), bits(b))).collect();
    let rim: Vec<_> =
        edges.into_iter().filter(|&(a, b)| bits(a) != bits(b) && !all.contains(&(bits(b), bits(a)))).collect();
    let starting: HashMap<_, _> = rim.iter().enumerate().map(|(index, edge)| (bits(edge.0), index)).collect();
    let way = |index: usize| (rim[index].1 - rim[index].0).normalize_or_zero();
    let next =
        |index: usize| starting.get(&bits(rim[index].1)).copied().filter(|&next| way(index).dot(way(next)) > 0.85);
    let mut is_later = vec![false; rim.len()];
    (0..rim.len()).filter_map(next).for_each(|next| is_later[next] = true);
    let (mut is_used, mut runs) = (vec![false; rim.len()], Vec::new());
    for first in (0..rim.len()).filter(|&index| !is_later[index]).chain(0..rim.len()) {
        let (mut run, mut at) = (vec![rim[first].0], Some(first));
        while let Some(index) = at.filter(|&index| !std::mem::replace(&mut is_used[index], true)) {
            run.push(rim[index].1);
            at = next(index);
        }
        runs.extend((run.len() > 1).then_some(run));
    }
    runs
}

/// A place on a patch's rim.
struct Edge {
    point: Vec3,
    outward: Vec2,
}

/// Evenly spaced places along a run.
fn places(run: &[Vec3], pitch: f32) -> Vec<Edge> {
    let length: f32 = run.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let count = if length < SMALLEST { 0.0 } else { (length / pitch + 0.1).floor().max(1.0) };
    let (mut next, mut all) = (0.5 * length / count.max(1.0), Vec::new());
    for pair in run.windows(2) {
        let way = (pair[1] - pair[0]).normalize_or_zero();
        while next <= pair[0].distance(pair[1]) && (all.len() as f32) < count {
            all.push(Edge { point: pair[0] + way * next, outward: plan(way).normalize_or_zero().perp() });
            next += length / count;
        }
        next -= pair[0].distance(pair[1]);
    }
    all
}

fn seats_on(patch: &[[Vec3; 3]], ground: &Ground, pitch: f32, facing: Option<Vec3>) -> Vec<Mark> {
    let height_at = |edge: &Edge, out: f32, up: f32| {
        ground.under(edge.point + raised(edge.outward * out, 0.0), up).map(|hit| hit.height - edge.point.y)
    };
    // How deep the seat is behind an edge, and whether something rises behind that.
    let behind = |edge: &Edge| {
        let heights: Vec<_> = (1..=36).map(|step| height_at(edge, -0.025 * step as f32, 0.8).unwrap_or(-9.0)).collect();
        let back = heights.iter().position(|&height| height > 0.12);
        let last = heights[..back.unwrap_or(heights.len())].iter().rposition(|height| height.abs() < 0.08);
        (last.map_or(0.0, |last| 0.025 * (last + 1) as f32), back.is_some_and(|back| back <= last.unwrap_or(0) + 5))
    };
    let seat = |edge: &Edge| {
        let drop = -height_at(edge, FEET_AHEAD, 0.6)?;
        let (depth, has_back) = behind(edge);
        let position = edge.point + raised(-edge.outward * HIPS_BACK.min(0.6 * depth), -drop);
        let toward = facing.map_or(0.0, |point| plan(point - edge.point).normalize_or_zero().dot(edge.outward));
        let worth = 1.0 + f32::from(has_back) + 0.4 * toward;
        ((HEIGHTS.0..HEIGHTS.1).contains(&drop) && depth >= SMALLEST)
            .then_some((Mark { position, heading: Some(heading_of(edge.outward)), seat: drop }, worth))
    };
    let mut runs: Vec<Vec<_>> =
        rims(patch).iter().map(|run| places(run, pitch).iter().filter_map(seat).collect()).collect();
    let worth = |run: &Vec<(Mark, f32)>| run.iter().map(|seat| seat.1).sum::<f32>();
    runs.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    // A bench is sat on from its best side. The other sides of a plinth or a planter are far enough off to serve too.
    let mut seats: Vec<Mark> = Vec::new();
    for run in runs {
        let before = seats.len();
        for (mark, _) in run {
            if seats[..before].iter().all(|other| other.position.distance(mark.position) > 1.3 * pitch) {
                seats.push(mark);
            }
        }
    }
    seats
}
