//! Regions that cost more or less to walk over, and gates.

use std::collections::HashMap;

use glam::{IVec2, Vec2, Vec3};
use walla_base::math::plan;
use walla_geom::{Aabb, Region};

use crate::lattice::Lattice;
use crate::{NavMesh, Spot, Wall};

/// A map of costs has at most this many squares, each at least this many metres wide.
const MOST_SQUARES: f32 = 1e6;
const FINEST_SQUARE: f32 = 0.2;
/// Nobody goes round to save less than this share of a walk's cost.
const WORTH_SAVING: f32 = 0.02;
/// Nor do they when they are this near, unless the way is worse than its ends. Metres.
const LAST_STEPS: f32 = 3.0;

/// A region, and what it does to those who would walk there.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone {
    /// Where it is.
    pub region: Region,
    /// How many metres of plain ground a metre of it is as bad as.
    pub cost: Option<f32>,
    /// The frame at which it opens, if it is a gate.
    pub opens: Option<f64>,
    /// The frame at which it shuts.
    pub shuts: Option<f64>,
}

impl Zone {
    fn outline(&self) -> Vec<Wall> {
        let corners = self.region.shape.corners();
        corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&a, &b)| Wall { a, b }).collect()
    }

    fn is_shut(&self, frame: f64) -> bool {
        let [is_early, is_late] =
            [self.opens.is_some_and(|opens| frame < opens), self.shuts.is_some_and(|shuts| frame >= shuts)];
        if self.opens > self.shuts && self.shuts.is_some() { is_early && is_late } else { is_early || is_late }
    }
}

/// What is drawn on a mesh after it is built.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Zoning {
    /// Each with its outline and the box around that.
    gates: Vec<(Zone, Vec<Wall>, Aabb)>,
    pub costs: Option<(CostMap, Lattice)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CostMap {
    min: Vec2,
    side: f32,
    size: IVec2,
    /// For each square, an index into `stacks`.
    squares: Vec<u32>,
    /// The heights and costs of the regions over a square, the one that wins first.
    stacks: Vec<Vec<([f32; 2], f32)>>,
    cheapest: f32,
}

impl CostMap {
    /// Where regions overlap, the smallest wins, so a crossing can be drawn inside its road.
    fn new(zones: &[(&Region, f32)], (min, max): (Vec2, Vec2)) -> Self {
        let side = ((max - min).element_product() / MOST_SQUARES).sqrt().max(FINEST_SQUARE);
        let size = ((max - min) / side).as_ivec2() + 1;
        let covered = |region: &Region| -> Vec<usize> {
            let bounds = region.shape.bounds();
            let [low, high] = [bounds.min, bounds.max].map(|corner| ((plan(corner) - min) / side).floor().as_ivec2());
            let (low, high) = (low.max(IVec2::ZERO), high.min(size - 1));
            let squares = (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| IVec2::new(x, z)));
            let inside = squares.filter(|at| region.shape.contains(min + (at.as_vec2() + 0.5) * side));
            inside.map(|at| (at.y * size.x + at.x) as usize).collect()
        };
        let mut all: Vec<_> = zones.iter().map(|&(region, cost)| (covered(region), (region.heights, cost))).collect();
        all.sort_by_key(|(squares, _)| squares.len());
        let (mut squares, mut stacks) = (vec![0; (size.x * size.y) as usize], vec![Vec::new()]);
        for (covered, own) in all {
            let mut with_this = HashMap::new();
            for at in covered {
                squares[at] = *with_this.entry(squares[at]).or_insert_with_key(|&under: &u32| {
                    stacks.push([&stacks[under as usize][..], &[own]].concat());
                    stacks.len() as u32 - 1
                });
            }
        }
        Self { min, side, size, squares, stacks, cheapest: zones.iter().map(|zone| zone.1).fold(1.0, f32::min) }
    }

    #[inline]
    pub fn at(&self, point: Vec3) -> f32 {
        let at = ((plan(point) - self.min) / self.side).floor().as_ivec2();
        if at.min_element() < 0 || at.cmpge(self.size).any() {
            return 1.0;
        }
        let stack = &self.stacks[self.squares[(at.y * self.size.x + at.x) as usize] as usize];
        stack.iter().find(|([low, high], _)| (*low..=*high).contains(&point.y)).map_or(1.0, |own| own.1)
    }

    /// The cost at even steps along a straight line.
    pub fn along(&self, from: Vec3, to: Vec3) -> impl ExactSizeIterator<Item = f32> {
        let steps = (plan(to - from).length() / (2.0 * self.side)) as u32 + 1;
        (0..steps).map(move |step| self.at(from.lerp(to, (step as f32 + 0.5) / steps as f32)))
    }
}

impl NavMesh {
    /// Draws zones on it. Costs are heeded within `area`.
    pub fn zone(&mut self, zones: &[Zone], area: Aabb) {
        let gates = zones.iter().filter(|zone| zone.opens.or(zone.shuts).is_some());
        let gates = gates.map(|zone| (zone.clone(), zone.outline(), zone.region.shape.bounds())).collect();
        let costly: Vec<_> = zones.iter().filter_map(|zone| Some((&zone.region, zone.cost?))).collect();
        let corners = self.edges.iter().map(|edge| edge.line.a);
        let (min, max) = corners.fold((Vec2::MAX, Vec2::MIN), |(min, max), at| (min.min(at), max.max(at)));
        let (min, max) = (min.max(plan(area.min)), max.min(plan(area.max)));
        let costs = (!costly.is_empty() && min.cmplt(max).all()).then(|| {
            let costs = CostMap::new(&costly, (min, max));
            let lattice = Lattice::new(self, &costs, (min, max));
            (costs, lattice)
        });
        self.zoning = Zoning { gates, costs };
    }

    /// Whether costs leave no way between two points that is much cheaper than the straight one.
    #[inline]
    pub fn is_cheapest(&self, from: Vec3, to: Vec3) -> bool {
        let Some((costs, _)) = &self.zoning.costs else { return true };
        if plan(to - from).length() < LAST_STEPS {
            let ends = costs.at(from).max(costs.at(to));
            return costs.along(from, to).all(|cost| cost <= ends);
        }
        let mut along = costs.along(from, to);
        let mut spare = WORTH_SAVING * costs.cheapest * along.len() as f32;
        along.all(|cost| {
            spare -= cost - costs.cheapest;
            spare >= 0.0
        })
    }

    /// Whether a straight line leads onto no ground that costs more than plain ground does, or than its start.
    #[inline]
    pub fn keeps_off_costs(&self, from: Vec3, to: Vec3) -> bool {
        self.zoning.costs.as_ref().is_none_or(|(costs, _)| {
            let most = costs.at(from).max(1.0);
            costs.along(from, to).all(|cost| cost <= most)
        })
    }

    /// The share of a move at which it comes to a gate that is shut at a frame. Whoever is inside one may leave it.
    #[inline]
    pub fn gate_across(&self, spot: Spot, offset: Vec2, frame: f64) -> Option<f32> {
        let (from, height) = (plan(spot.position), spot.position.y);
        let crossing = |wall: &Wall| {
            let (along, to_wall) = (wall.b - wall.a, wall.a - from);
            let shares = Vec2::new(to_wall.perp_dot(along), to_wall.perp_dot(offset)) / offset.perp_dot(along);
            (shares.min_element() >= 0.0 && shares.max_element() <= 1.0 && shares.is_finite()).then_some(shares.x)
        };
        let met = self.zoning.gates.iter().filter(|(zone, _, bounds)| {
            from.min(from + offset).cmple(plan(bounds.max)).all()
                && from.max(from + offset).cmpge(plan(bounds.min)).all()
                && zone.is_shut(frame)
                && zone.region.has_height(height)
                && !zone.region.shape.contains(from)
        });
        met.flat_map(|(_, outline, _)| outline.iter().filter_map(crossing)).reduce(f32::min)
    }

    /// From a spot to the nearest point of the nearest gate that is shut at a frame.
    pub fn to_gate(&self, spot: Spot, frame: f64) -> Option<Vec2> {
        let (at, height) = (plan(spot.position), spot.position.y);
        let shut = self.zoning.gates.iter().filter(|(zone, ..)| zone.is_shut(frame) && zone.region.has_height(height));
        let outside = shut.filter(|(zone, ..)| !zone.region.shape.contains(at));
        let offsets = outside.flat_map(|(_, outline, _)| outline.iter().map(|wall| wall.nearest(at) - at));
        offsets.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
    }
}
