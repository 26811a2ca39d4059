//! The cheapest ways to a goal where regions have costs. Those bend at every change of cost, so they cannot be found
//! from corner to corner. They are found over a lattice of posts instead, and straightened as they are walked.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::math::{plan, raised};

use crate::zones::CostMap;
use crate::{NONE, NavMesh, Spot, Way};

/// A lattice has about this many posts on each floor at most, at least this many metres apart.
const MOST_POSTS: f32 = 60_000.0;
const FINEST: f32 = 0.5;
/// Posts are joined to those within this many spacings: sixteen ways.
const JOINED: f32 = 2.3;
/// Ways keep this far from costlier ground where they can, and the outermost lane this far. Metres.
const MARGIN: f32 = 0.4;
const WIDEST_LANE: f32 = 2.2;
/// How far ahead a lane's room is judged. Metres.
const AHEAD: f32 = 1.5;
/// How many posts on a walker aims, if that is in sight and costs no more.
const AIMS: [usize; 3] = [12, 5, 2];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lattice {
    min: Vec2,
    spacing: f32,
    size: IVec2,
    /// By square.
    posts: Vec<Spot>,
    /// Where each square's posts start, and where the last one's end.
    starts: Vec<u32>,
    /// For each post, those that it is joined to, and what the walk costs.
    links: Vec<Vec<(u32, f32)>>,
}

/// The way on from one post.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sign {
    cost: f32,
    /// Metres to the goal's middle.
    length: f32,
    /// None where the goal itself is next.
    next: u32,
}

impl CostMap {
    /// What a straight walk costs, in metres of plain ground. Half of the worst that is just beside it counts too.
    fn walk(&self, from: Vec3, to: Vec3) -> f32 {
        let aside = raised(plan(to - from).normalize_or_zero().perp() * MARGIN, 0.0);
        let beside = self.along(from + aside, to + aside).zip(self.along(from - aside, to - aside));
        let (own, steps) = (self.along(from, to), self.along(from, to).len());
        let sum: f32 =
            own.zip(beside).map(|(own, (left, right))| own.midpoint(own.max(left).max(right).min(3.0 * own))).sum();
        plan(to - from).length() * sum / steps as f32
    }
}

impl NavMesh {
    /// Whether a straight walk leads from one spot to another, and not to a floor over it or under it.
    fn sees(&self, from: Spot, to: Spot) -> bool {
        let offset = plan(to.position - from.position);
        from.poly == to.poly
            || self.clear_way(from, plan(to.position)) >= 0.999
                && (self.slide(from, offset).position.y - to.position.y).abs() < 0.5
    }
}

impl Lattice {
    pub fn new(mesh: &NavMesh, costs: &CostMap, (min, max): (Vec2, Vec2)) -> Self {
        let spacing = ((max - min).element_product() / MOST_POSTS).sqrt().max(FINEST);
        let size = ((max - min) / spacing).as_ivec2() + 1;
        let mut lattice = Self { min, spacing, size, posts: Vec::new(), starts: Vec::new(), links: Vec::new() };
        let squares = (0..size.y).flat_map(|z| (0..size.x).map(move |x| IVec2::new(x, z)));
        let mut posts: Vec<_> = squares.flat_map(|at| mesh.floors_at(min + (at.as_vec2() + 0.5) * spacing)).collect();
        // A passage may be narrower than the spacing, so posts also stand along the sides of polygons that are.
        for edge in mesh.edges.iter().filter(|edge| edge.twin != NONE && edge.poly < edge.beyond) {
            let length = edge.line.a.distance(edge.line.b);
            let is_narrow = |poly: u32| {
                mesh.edges_of(poly).iter().any(|side| side.depth(mesh.polys[poly as usize].centre) < spacing)
            };
            let count = if is_narrow(edge.poly) || is_narrow(edge.beyond) { (length / spacing) as u32 + 1 } else { 0 };
            let points = (0..count).map(|at| edge.line.a.lerp(edge.line.b, (at as f32 + 0.5) / count as f32));
            let inside = points.filter(|point| point.cmpge(min).all() && point.cmplt(max).all());
            posts.extend(inside.map(|point| mesh.spot(edge.poly, point + edge.inward * mesh.skin)));
        }
        let index = |post: &Spot| {
            let square = lattice.square(plan(post.position)).min(size - 1);
            square.y * size.x + square.x
        };
        posts.sort_by_key(index);
        let starts = (0..=size.x * size.y).map(|at| posts.partition_point(|post| index(post) < at) as u32).collect();
        (lattice.posts, lattice.starts) = (posts, starts);
        let mut links = vec![Vec::new(); lattice.posts.len()];
        for (at, &post) in (0..).zip(&lattice.posts) {
            for (other, spot) in lattice.near(post, JOINED).filter(|&(other, spot)| other < at && mesh.sees(post, spot))
            {
                let cost = costs.walk(post.position, spot.position);
                links[at as usize].push((other, cost));
                links[other as usize].push((at, cost));
            }
        }
        Self { links, ..lattice }
    }

    fn square(&self, point: Vec2) -> IVec2 {
        ((point - self.min) / self.spacing).floor().as_ivec2()
    }

    /// The posts within so many spacings of a spot in plan.
    fn near(&self, spot: Spot, spacings: f32) -> impl Iterator<Item = (u32, Spot)> {
        let (at, reach) = (plan(spot.position), spacings * self.spacing);
        let (low, high) = (self.square(at - reach).max(IVec2::ZERO), self.square(at + reach).min(self.size - 1));
        let start = |x: i32, z: i32| self.starts[(z * self.size.x + x) as usize];
        let rows = (low.y..=high.y).filter(move |_| low.x <= high.x);
        let posts = rows.flat_map(move |z| start(low.x, z)..start(high.x + 1, z));
        posts
            .map(|post| (post, self.posts[post as usize]))
            .filter(move |post| plan(post.1.position).distance(at) <= reach)
    }

    /// Dijkstra's method. A goal that lies off the lattice is come to from its rim, which is `beyond` metres from it.
    pub fn signs(
        &self,
        mesh: &NavMesh,
        costs: &CostMap,
        goal: Spot,
        beyond: impl Fn(Spot) -> Option<f32>,
    ) -> Vec<Sign> {
        let mut signs = vec![Sign { cost: f32::INFINITY, length: 0.0, next: NONE }; self.posts.len()];
        for (post, spot) in self.near(goal, JOINED).filter(|&(_, spot)| mesh.sees(goal, spot)) {
            let length = plan(spot.position - goal.position).length();
            signs[post as usize] = Sign { cost: costs.walk(spot.position, goal.position), length, next: NONE };
        }
        if signs.iter().all(|sign| sign.cost.is_infinite()) {
            let (target, last) = (self.square(plan(goal.position)), self.size - 1);
            for (sign, &post) in signs.iter_mut().zip(&self.posts) {
                let at = self.square(plan(post.position));
                let faces_it = (at.cmple(IVec2::ZERO) & target.cmplt(at) | at.cmpge(last) & target.cmpgt(at)).any();
                *sign = faces_it.then(|| beyond(post)).flatten().map_or(*sign, |length| Sign {
                    cost: length,
                    length,
                    next: NONE,
                });
            }
        }
        // Costs are never negative, so their bits sort as they do.
        let seeds = (0..).zip(&signs).filter(|(_, sign)| sign.cost.is_finite());
        let mut queue: BinaryHeap<_> =
            seeds.map(|(post, sign): (u32, _)| Reverse((sign.cost.to_bits(), post))).collect();
        while let Some(Reverse((bits, post))) = queue.pop() {
            let (here, place) = (signs[post as usize], self.posts[post as usize].position);
            for &(other, cost) in self.links[post as usize].iter().filter(|_| bits == here.cost.to_bits()) {
                if here.cost + cost < signs[other as usize].cost {
                    let length = here.length + plan(self.posts[other as usize].position - place).length();
                    signs[other as usize] = Sign { cost: here.cost + cost, length, next: post };
                    queue.push(Reverse(((here.cost + cost).to_bits(), other)));
                }
            }
        }
        signs
    }

    /// The way from a spot, with its distance to the goal's middle. None off the lattice, and where the goal is next.
    pub fn way(&self, (mesh, costs): (&NavMesh, &CostMap), signs: &[Sign], spot: Spot, lane: f32) -> Option<Way> {
        let (from, mut best) = (spot.position, (f32::INFINITY, NONE));
        for (post, place) in self.near(spot, 1.5) {
            let cost = signs[post as usize].cost + costs.at(from) * plan(place.position - from).length();
            best = if cost < best.0 && mesh.sees(spot, place) { (cost, post) } else { best };
        }
        let onward = |&post: &u32| Some(signs[post as usize].next).filter(|&next| next != NONE);
        let mut chain = [best.1; AIMS[0] + 1];
        signs.get(best.1 as usize).filter(|sign| sign.next != NONE)?;
        (1..chain.len()).for_each(|at| chain[at] = onward(&chain[at - 1]).unwrap_or(chain[at - 1]));
        let is_as_good = |&post: &u32| {
            let (place, saved) = (self.posts[post as usize], best.0 - signs[post as usize].cost);
            costs.walk(from, place.position) <= 1.02 * saved && mesh.sees(spot, place)
        };
        let in_sight = || Some(chain[1]).filter(|&next| mesh.sees(spot, self.posts[next as usize]));
        let aim = AIMS.map(|on| chain[on]).into_iter().find(is_as_good).or_else(in_sight).unwrap_or(best.1);
        let offset = plan(self.posts[aim as usize].position - from);
        let straight = offset.normalize_or(Vec2::Y);

        // Each lane keeps its own room from costlier ground, and all keep a little from walls.
        let ahead = plan(from) + straight * AHEAD.min(offset.length());
        let (own, room) = (costs.at(raised(ahead, from.y)), MARGIN + (WIDEST_LANE - MARGIN) * lane);
        let pressure = |side: f32| {
            let beside = |metres: f32| ahead + straight.perp() * (side * metres);
            let is_costly = |share: &&f32| costs.at(raised(beside(room * **share), from.y)) > 1.2 * own;
            let costly = [0.25, 0.5, 0.75, 1.0].iter().filter(is_costly).count();
            0.25 * costly as f32 + 0.5 * f32::from(mesh.clear_way(spot, beside(MARGIN)) < 0.999)
        };
        let direction = (straight + straight.perp() * 0.7 * (pressure(-1.0) - pressure(1.0))).normalize();
        Some(Way { direction, distance: offset.length() + signs[aim as usize].length, berth: None })
    }
}
