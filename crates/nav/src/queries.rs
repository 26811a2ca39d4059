//! Finding places on the mesh, and moving over it.

use glam::{IVec2, Vec2, Vec3};
use walla_base::math::plan;

use crate::mesh::Edge;
use crate::{IslandId, NONE, NavMesh, Spot, Wall};

/// How many walls one move may slide along.
const MOST_SLIDES: usize = 4;

/// How a straight walk ended.
enum Walk<'a> {
    Arrived { poly: u32 },
    Stopped { poly: u32, share: f32, wall: Option<&'a Edge> },
}

impl NavMesh {
    /// The floor over or under a point that is nearest in height.
    pub fn locate(&self, point: Vec3) -> Option<Spot> {
        self.locate_where(point, |_| true)
    }

    /// The same among the floors that are wanted.
    pub fn locate_where(&self, point: Vec3, is_wanted: impl Fn(&Spot) -> bool) -> Option<Spot> {
        let gap = |spot: &Spot| (spot.position.y - point.y).abs();
        self.floors_at(plan(point)).filter(is_wanted).min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }

    /// Every floor at an x and z.
    pub fn floors_at(&self, point: Vec2) -> impl Iterator<Item = Spot> {
        let entries = self.nearby.entries(self.nearby.square_at(point)).iter();
        // The slack closes the cracks that rounding leaves between polygons.
        entries
            .filter(move |entry| self.holds(entry.poly, point, -0.1 * self.skin))
            .map(move |entry| self.spot(entry.poly, point))
    }

    /// The nearest of the floors over or under a point and the edges of all floors.
    pub fn nearest(&self, point: Vec3) -> Option<Spot> {
        self.nearest_where(point, |_| true)
    }

    /// As [`nearest`](Self::nearest), on one island.
    pub fn nearest_on(&self, island: IslandId, point: Vec3) -> Option<Spot> {
        self.nearest_where(point, |poly| self.polys[poly as usize].island == island)
    }

    /// Moves by an offset in (x, z) as far as walls allow, sliding along them.
    #[inline]
    pub fn slide(&self, spot: Spot, offset: Vec2) -> Spot {
        let to = plan(spot.position) + offset;
        if self.holds(spot.poly.0, to, 0.0) { self.spot(spot.poly.0, to) } else { self.slide_far(spot, offset) }
    }

    /// The share, from 0 to 1, of the straight line to an (x, z) that can be walked.
    #[inline]
    pub fn clear_way(&self, spot: Spot, to: Vec2) -> f32 {
        match self.walk(spot.poly.0, plan(spot.position), to) {
            Walk::Arrived { .. } => 1.0,
            Walk::Stopped { share, .. } => share,
        }
    }

    /// Replaces `walls` with those of a spot's own floor within a radius of up to [`WALL_REACH`](crate::WALL_REACH).
    #[inline]
    pub fn walls_near(&self, spot: Spot, radius: f32, walls: &mut Vec<Wall>) {
        let at = plan(spot.position);
        let listed = self.nearby.walls(spot).iter().map(|&edge| self.edges[edge as usize].line);
        walls.clear();
        walls.extend(listed.filter(|wall| wall.nearest(at).distance_squared(at) <= radius * radius));
    }

    #[inline]
    fn holds(&self, poly: u32, point: Vec2, margin: f32) -> bool {
        self.edges_of(poly).iter().all(|edge| edge.depth(point) >= margin)
    }

    /// A point of a polygon's rim, moved just inside it: straight off the wall if it can be, so that it does not creep.
    fn tucked_in(&self, poly: u32, point: Vec2, wall: Option<&Edge>) -> Vec2 {
        let off_wall = wall.map(|wall| point + wall.inward * (self.skin - wall.depth(point)));
        off_wall.filter(|&point| self.holds(poly, point, 0.0)).unwrap_or_else(|| {
            let centre = self.polys[poly as usize].centre;
            let needed = |edge: &Edge| {
                let (here, there) = (edge.depth(point), edge.depth(centre));
                if here < there { (self.rounding - here) / (there - here) } else { 0.0 }
            };
            point + (centre - point) * self.edges_of(poly).iter().map(needed).fold(0.0, f32::max).min(1.0)
        })
    }

    fn slide_far(&self, spot: Spot, offset: Vec2) -> Spot {
        if !offset.is_finite() {
            return spot;
        }
        let (mut at_poly, mut at, mut rest) = (spot.poly.0, plan(spot.position), offset);
        for _ in 0..MOST_SLIDES {
            match self.walk(at_poly, at, at + rest) {
                Walk::Arrived { poly } => return self.spot(poly, at + rest),
                Walk::Stopped { poly, share, wall } => {
                    (at_poly, at) = (poly, self.tucked_in(poly, at + rest * share, wall));
                    rest *= 1.0 - share;
                    if let Some(wall) = wall {
                        rest -= wall.inward * rest.dot(wall.inward);
                    }
                    if rest.dot(offset) <= 0.0 {
                        break;
                    }
                }
            }
        }
        self.spot(at_poly, at)
    }

    #[inline]
    fn walk(&self, mut poly: u32, mut from: Vec2, to: Vec2) -> Walk<'_> {
        let mut is_tucked = false;
        for _ in 0..=self.polys.len() {
            if self.holds(poly, to, 0.0) {
                return Walk::Arrived { poly };
            }
            // Going by the side of the line that each vertex is on, neighbours cannot disagree.
            let is_left = |point: Vec2| (to - from).perp_dot(point - from) > 0.0;
            match self.edges_of(poly).iter().find(|edge| !is_left(edge.line.a) && is_left(edge.line.b)) {
                Some(edge) if edge.beyond != NONE && edge.depth(to) < 0.0 => poly = edge.beyond,
                Some(edge) if edge.depth(to) < 0.0 => {
                    let share = edge.depth(from).max(0.0) / (edge.depth(from).max(0.0) - edge.depth(to));
                    return Walk::Stopped { poly, share, wall: Some(edge) };
                }
                // The end is on the rim, but for rounding.
                Some(_) => return Walk::Arrived { poly },
                // The start was, and the line misses the polygon.
                None if !is_tucked => (from, is_tucked) = (self.tucked_in(poly, from, None), true),
                None => break,
            }
        }
        Walk::Stopped { poly, share: 0.0, wall: None }
    }

    fn nearest_where(&self, point: Vec3, is_wanted: impl Fn(u32) -> bool) -> Option<Spot> {
        let (at, mut best, mut least) = (plan(point), None, f32::INFINITY);
        for spot in self.floors_at(at).filter(|spot| is_wanted(spot.poly.0)) {
            if spot.position.distance(point) < least {
                (best, least) = (Some(spot), spot.position.distance(point));
            }
        }
        let middle = self.nearby.square_at(at);
        for ring in 0..self.nearby.size.max_element() {
            if (ring - 1).max(0) as f32 * self.nearby.side >= least {
                break;
            }
            let stride = |z: i32| if z.abs() == ring { 1 } else { 2 * ring as usize };
            let squares = (-ring..=ring).flat_map(|z| (-ring..=ring).step_by(stride(z)).map(move |x| IVec2::new(x, z)));
            let squares = squares.map(|offset| middle + offset);
            let squares = squares.filter(|square| square.min_element() >= 0 && square.cmplt(self.nearby.size).all());
            for entry in squares.flat_map(|square| self.nearby.entries(square)).filter(|entry| is_wanted(entry.poly)) {
                for wall in self.edges_of(entry.poly).iter().filter(|edge| edge.beyond == NONE) {
                    let on_wall = wall.line.nearest(at);
                    if on_wall.distance(at) >= least {
                        continue;
                    }
                    let spot = self.spot(entry.poly, self.tucked_in(entry.poly, on_wall, Some(wall)));
                    if spot.position.distance(point) < least {
                        (best, least) = (Some(spot), spot.position.distance(point));
                    }
                }
            }
        }
        best
    }
}
