//! Where agents can walk: a navigation mesh or, with no set, the endless plane y = 0.

use glam::{Vec2, Vec3};
use walla_base::math::{ease_between, plan, raised};
use walla_nav::{Flow, IslandId, NavMesh, PolyId, Spot, Wall, Way};
use walla_scene::Ground;

/// Two spots at one place in plan are on one floor if their heights are this near. Metres.
const SAME_FLOOR: f32 = 1.0;
/// The slope is judged over this many metres.
const STRIDE_AHEAD: f32 = 1.0;
/// Those who are held up within this many metres of a shut gate are waiting for it.
const GATE_CROWD: f32 = 20.0;

#[derive(Clone, Copy)]
pub(crate) struct Terrain<'a>(pub Option<&'a NavMesh>, pub &'a Ground);

fn on_plane(point: Vec2) -> Spot {
    Spot { poly: PolyId(0), position: raised(point, 0.0) }
}

impl Terrain<'_> {
    /// The floor over or under a point that is nearest in height.
    pub fn locate(self, point: Vec3) -> Option<Spot> {
        self.0.map_or(Some(on_plane(plan(point))), |nav| nav.locate(point))
    }

    /// The same among the floors between two heights.
    pub fn locate_between(self, point: Vec3, [low, high]: [f32; 2]) -> Option<Spot> {
        let is_between = |spot: &Spot| (low..=high).contains(&spot.position.y);
        self.0.map_or_else(|| self.locate(point).filter(is_between), |nav| nav.locate_where(point, is_between))
    }

    /// The nearest spot, on one island or on any.
    pub fn nearest(self, island: Option<IslandId>, point: Vec3) -> Option<Spot> {
        self.0.map_or(Some(on_plane(plan(point))), |nav| {
            island.map_or_else(|| nav.nearest(point), |on| nav.nearest_on(on, point))
        })
    }

    /// Whether a spot has a roof over it and no way to the set's largest floor, as the ground inside a solid block has.
    pub fn is_shut_in(self, spot: Spot) -> bool {
        let is_roofed = || self.1.is_roofed(spot.position, SAME_FLOOR);
        self.0.is_some_and(|nav| nav.islands().next() != Some(nav.island(spot)) && is_roofed())
    }

    pub fn island(self, spot: Spot) -> IslandId {
        self.0.map_or(IslandId(0), |nav| nav.island(spot))
    }

    #[inline]
    pub fn slide(self, spot: Spot, offset: Vec2) -> Spot {
        self.0.map_or_else(|| on_plane(plan(spot.position) + offset), |nav| nav.slide(spot, offset))
    }

    /// The share of their speed that people keep on the ground ahead: on stairs, one tread to a step is about half.
    #[inline]
    pub fn going(self, spot: Spot, wanted: Vec2) -> f32 {
        let Some(nav) = self.0 else { return 1.0 };
        let rise = nav.slide(spot, wanted.normalize_or_zero() * STRIDE_AHEAD).position.y - spot.position.y;
        1.0 - 0.53 * ease_between(0.1, 0.55, rise.abs() / STRIDE_AHEAD)
    }

    /// Whether a straight line in plan can be walked.
    #[inline]
    pub fn is_clear(self, spot: Spot, offset: Vec2) -> bool {
        self.0.is_none_or(|nav| nav.clear_way(spot, plan(spot.position) + offset) >= 0.999)
    }

    /// The same, if it also keeps off ground that is costlier than that underfoot.
    #[inline]
    pub fn is_inviting(self, spot: Spot, offset: Vec2) -> bool {
        let end = spot.position + raised(offset, 0.0);
        self.0.is_none_or(|nav| nav.keeps_off_costs(spot.position, end)) && self.is_clear(spot, offset)
    }

    /// A move as far as walls allow, and none if it would pass into a gate that is shut at a frame.
    #[inline]
    pub fn advance(self, spot: Spot, offset: Vec2, frame: f64) -> Spot {
        let next = self.slide(spot, offset);
        let met = self.0.and_then(|nav| nav.gate_across(spot, plan(next.position - spot.position) * 1.01, frame));
        if met.is_some() { spot } else { next }
    }

    /// How far someone who wants to go one way is from a shut gate across that way, if it is near. It is infinite for
    /// someone who only makes for the gate, as those do who have yet to round its post.
    #[inline]
    pub fn gate_ahead(self, spot: Spot, wanted: Vec2, frame: f64) -> Option<f32> {
        let (nav, way) = (self.0?, wanted.normalize_or_zero());
        let nearest = nav.to_gate(spot, frame).filter(|offset| offset.length() < GATE_CROWD)?;
        if nav.gate_across(spot, way * GATE_CROWD, frame).is_some() {
            return Some(nearest.length());
        }
        let least_cosine = 1.9 * ease_between(1.0, 8.0, nearest.length()) - 1.0;
        (nearest.dot(way) > least_cosine * nearest.length()).then_some(f32::INFINITY)
    }

    /// Whether a straight walk leads from one spot to another, and not to the floor over it or under it, and no way
    /// round is cheaper.
    pub fn is_in_sight(self, from: Spot, to: Spot) -> bool {
        let offset = plan(to.position - from.position);
        self.0.is_none_or(|nav| nav.is_cheapest(from.position, to.position))
            && self.is_clear(from, offset)
            && (self.slide(from, offset).position.y - to.position.y).abs() < SAME_FLOOR
    }

    #[inline]
    pub fn walls_near(self, spot: Spot, radius: f32, walls: &mut Vec<Wall>) {
        walls.clear();
        self.0.into_iter().for_each(|nav| nav.walls_near(spot, radius, walls));
    }

    /// The plane needs none: everything on it is in sight.
    pub fn flow_to(self, goal: Spot, within: f32) -> Option<Flow> {
        self.0.map(|nav| nav.flow_to(goal, within))
    }

    /// The same with no heed of costs, for the last steps to one agent's own spot.
    pub fn shortest_flow_to(self, goal: Spot) -> Option<Flow> {
        self.0.map(|nav| nav.shortest_flow_to(goal, 0.0))
    }

    #[inline]
    pub fn way(self, flow: Option<&Flow>, spot: Spot, lane: f32) -> Option<Way> {
        flow?.way_in_lane(self.0?, spot, lane)
    }
}
