//! The way to one goal, from anywhere that can reach it.

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use walla_base::math::plan;

use crate::lattice::Sign;
use crate::nearby::Corner;
use crate::sight::{Beam, Sight};
use crate::{NavMesh, Spot};

/// The shortest ways to a goal. Make one for all agents that share the goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    goal: Vec2,
    within: f32,
    /// Where each polygon's windows start, and where the last one's end.
    starts: Vec<u32>,
    /// Each polygon's are in order of `least`.
    windows: Vec<Window>,
    /// For the goal and each corner on the way: its vertex, and the direction on from it.
    sources: Vec<(u32, Vec2)>,
    /// For each post of the mesh's lattice, if costs are heeded.
    signs: Vec<Sign>,
}

/// Which way to go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Way {
    /// A unit vector in (x, z). It leads to the goal's centre even from within the goal.
    pub direction: Vec2,
    /// Metres in plan along the shortest way to the goal's rim: 0 within it.
    pub distance: f32,
    /// The next corner, as wide as the lane takes it.
    pub berth: Option<Berth>,
}

/// A circle round a corner, to be kept outside of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Berth {
    centre: Vec2,
    radius: f32,
    /// 1 if the way swerves toward the `perp` of its direction, and -1 if away.
    side: f32,
}

impl Berth {
    /// The sine of the angle from `straight` to the circle's tangent. Someone inside the circle keeps their distance.
    fn swerve(&self, at: Vec2, straight: Vec2) -> f32 {
        let offset = self.centre - at;
        let (radius, spare) = (self.radius.min(offset.length()), -straight.perp_dot(offset) * self.side);
        let tangent = (offset.length_squared() - radius * radius).max(0.0).sqrt();
        ((radius * offset.dot(straight) - tangent * spare) / offset.length_squared().max(1e-6)).min(1.0)
    }

    /// The way round it for someone who would go `straight`, unless they are past it.
    pub fn round(&self, at: Vec2, straight: Vec2) -> Option<Vec2> {
        let sine = self.swerve(at, straight);
        (sine > 0.0).then(|| straight * (1.0 - sine * sine).sqrt() + straight.perp() * sine * self.side)
    }
}

/// The part of a polygon from which a source is in sight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Window {
    at: Vec2,
    /// The inward normals of the cone's sides.
    sides: [Vec2; 2],
    distance: f32,
    least: f32,
    source: u32,
}

impl NavMesh {
    /// The cheapest ways to the ground that is `within` metres' walk of a goal.
    pub fn flow_to(&self, goal: Spot, within: f32) -> Flow {
        let shortest = self.shortest_flow_to(goal, within);
        let Some((costs, lattice)) = &self.zoning.costs else { return shortest };
        let beyond = |post: Spot| Some(shortest.window_at(post.poly.0 as usize, plan(post.position), self.skin)?.1);
        Flow { signs: lattice.signs(self, costs, goal, beyond), ..shortest }
    }

    /// The same with no heed of costs, which is far quicker where there are any.
    pub fn shortest_flow_to(&self, goal: Spot, within: f32) -> Flow {
        let side = f64::from(self.cell_side);
        let in_columns = (plan(goal.position) - self.origin).as_dvec2() / side;
        let Sight { sources, mut beams, .. } = Sight::new(self, goal.poly.0, in_columns);
        beams.sort_by_key(|beam| (beam.poly, beam.least.to_bits()));
        let unit = |direction: DVec2| direction.normalize_or_zero().as_vec2();
        let window = |beam: &Beam| Window {
            at: self.origin + sources[beam.source as usize].at.as_vec2() * self.cell_side,
            sides: [unit(beam.cone.right.perp()), unit(-beam.cone.left.perp())],
            distance: (sources[beam.source as usize].distance * side) as f32,
            least: (beam.least * side) as f32,
            source: beam.source,
        };
        let start = |poly: u32| beams.partition_point(|beam| beam.poly < poly) as u32;
        Flow {
            goal: plan(goal.position),
            within,
            signs: Vec::new(),
            starts: (0..=self.polys.len() as u32).map(start).collect(),
            windows: beams.iter().map(window).collect(),
            sources: sources.iter().map(|from| (from.vertex, unit(sources[from.next as usize].at - from.at))).collect(),
        }
    }
}

impl Flow {
    /// The shortest way from a spot, swung wide of corners where there is room. There is none from another island.
    pub fn way(&self, mesh: &NavMesh, spot: Spot) -> Option<Way> {
        self.way_in_lane(mesh, spot, 0.0)
    }

    /// The same in a lane round the next corner, from the innermost at 0 to the outermost at 1.
    pub fn way_in_lane(&self, mesh: &NavMesh, spot: Spot, lane: f32) -> Option<Way> {
        let costs = mesh.zoning.costs.as_ref().filter(|_| !self.signs.is_empty());
        if let Some(way) = costs.and_then(|(costs, lattice)| lattice.way((mesh, costs), &self.signs, spot, lane)) {
            return Some(Way { distance: (way.distance - self.within).max(0.0), ..way });
        }
        let at = plan(spot.position);
        let (window, distance) = self.window_at(spot.poly.0 as usize, at, mesh.skin)?;
        let (vertex, onward) = self.sources[window.source as usize];
        let (reach, distance) = (window.at.distance(at), (distance - self.within).max(0.0));
        if reach < mesh.skin {
            return Some(Way { direction: onward.normalize_or(Vec2::Y), distance, berth: None });
        }
        let straight = (window.at - at) / reach;

        // The sharpest swerve that the corners ask for to each side, and how far ahead its corner is.
        let mut swerves = [(0.0, f32::INFINITY); 2];
        let mut heed = |corner: &Corner| {
            let offset = corner.at - at;
            let (ahead, lean) = (offset.dot(straight), straight.perp_dot(corner.outward));
            let spare = -straight.perp_dot(offset) * lean.signum();
            if ahead <= 0.0 || ahead > reach + mesh.skin || spare >= corner.clearance || spare < -2.0 * mesh.skin {
                return;
            }
            // The circle must leave the goal outside.
            let radius = corner.clearance.min(corner.at.distance(self.goal) * 0.9);
            let sine = Berth { centre: corner.at, radius, side: lean.signum() }.swerve(at, straight);
            let swerve = &mut swerves[usize::from(lean.is_sign_negative())];
            if sine > swerve.0 {
                *swerve = (sine, ahead);
            }
        };
        let next = mesh.nearby.corners.get(vertex as usize).map(|&next| {
            let wide = (next.clearance + (next.widest - next.clearance) * lane).min(0.97 * reach);
            Corner { clearance: next.clearance.max(wide), ..next }
        });
        next.iter().for_each(&mut heed);
        for &wall in mesh.nearby.walls(spot) {
            heed(&mesh.nearby.corners[mesh.edges[wall as usize].ends[0] as usize]);
        }
        let [left, right] = swerves;
        let sine = if left.1 <= right.1 { left.0 } else { -right.0 };
        let berth = next.map(|next| Berth {
            centre: next.at,
            radius: next.clearance.min(next.at.distance(self.goal) * 0.5),
            side: straight.perp_dot(next.outward).signum(),
        });
        Some(Way { direction: straight * (1.0 - sine * sine).sqrt() + straight.perp() * sine, distance, berth })
    }

    /// The window with the shortest way from a point, and that way's length.
    #[inline]
    fn window_at(&self, poly: usize, point: Vec2, slack: f32) -> Option<(&Window, f32)> {
        let windows = &self.windows[self.starts[poly] as usize..self.starts[poly + 1] as usize];
        let depth =
            |window: &Window| window.sides[0].dot(point - window.at).min(window.sides[1].dot(point - window.at));
        let length = |window: &Window| window.distance + window.at.distance(point);
        let (mut best, mut least) = (None, f32::INFINITY);
        for window in windows {
            if window.least >= least {
                break;
            }
            if depth(window) >= -0.1 * slack && length(window) < least {
                (best, least) = (Some(window), length(window));
            }
        }
        best.or_else(|| windows.iter().max_by(|a, b| depth(a).total_cmp(&depth(b)))).map(|best| (best, length(best)))
    }
}
