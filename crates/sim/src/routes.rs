//! What a group's cues need of the terrain, worked out before the first step: flows, and each agent's spots.

use std::collections::{HashMap, HashSet};
use std::f32::consts::TAU;
use std::sync::OnceLock;

use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, from_facing, plan, raised};
use walla_base::{Diagnostic, Diagnostics, Random};
use walla_geom::{Path, Region};
use walla_nav::{Flow, IslandId, Spot};

use crate::body::Build;
use crate::companions::Party;
use crate::placement::Occupancy;
use crate::script::is_waypoint;
use crate::terrain::Terrain;
use crate::walker::{Step, Walker};
use crate::{Action, Cue, Mark, Order, goals};

/// `go_along` finds its way round obstacles by heading for the floor nearest to a point this far on. Metres.
const FAR_OFF: f32 = 5000.0;
/// How many points of a region are tried for a floor.
const REGION_DARTS: u64 = 4096;
/// Where a path is blocked, agents find their way to one of its stations, which are this far apart. Metres.
pub(crate) const STATION_GAP: f32 = 6.0;

/// Those who flee and are hemmed in choose among the furthest floors in this many directions.
pub(crate) const HAVENS: usize = 8;

/// The way to where one cue leads.
#[derive(Default)]
pub(crate) struct Route {
    /// The goal, or the furthest that the terrain goes in a direction.
    pub end: Spot,
    pub flow: Option<Flow>,
    /// Whether agents walk through the goal.
    pub is_waypoint: bool,
    /// For each agent, as far as the cue needs them: its own spot, its seat, its lane from -0.5 to 0.5, and how many
    /// follow their leader before it.
    pub spots: Vec<Spot>,
    pub seats: Vec<Option<Mark>>,
    pub lanes: Vec<f32>,
    pub ranks: Vec<u32>,
    /// The ways to a path's stations, each found when it is first needed.
    stations: Vec<OnceLock<Option<Flow>>>,
    /// The same for the furthest floor in each direction, for those who flee.
    havens: Vec<OnceLock<Option<(Spot, Flow)>>>,
}

impl Route {
    pub fn haven(&self, terrain: Terrain, haven: usize) -> Option<&(Spot, Flow)> {
        let point = self.end.position + raised(direction_of(TAU * haven as f32 / HAVENS as f32) * FAR_OFF, 0.0);
        let find = || {
            let spot = terrain.nearest(Some(terrain.island(self.end)), point)?;
            Some((spot, terrain.flow_to(spot, 0.0)?))
        };
        self.havens.get(haven)?.get_or_init(find).as_ref()
    }

    pub fn station_flow(&self, terrain: Terrain, path: &Path, station: usize) -> Option<&Flow> {
        let station = station.min(self.stations.len().checked_sub(1)?);
        let point = path.at((station as f32 * STATION_GAP).min(path.length()));
        let island = terrain.island(self.end);
        self.stations[station].get_or_init(|| terrain.flow_to(on_island(terrain, Some(island), point)?, 0.0)).as_ref()
    }
}

/// The floor over or under a point if that is on an island, or else the island's nearest.
fn on_island(terrain: Terrain, island: Option<IslandId>, point: Vec3) -> Option<Spot> {
    terrain
        .locate(point)
        .filter(|&spot| Some(terrain.island(spot)) == island)
        .or_else(|| terrain.nearest(island, point))
}

/// What any group has taken: the spots at each goal, and seats.
#[derive(Default)]
pub(crate) struct Claims {
    goals: HashMap<[u32; 3], Occupancy>,
    pub seats: HashSet<[u32; 3]>,
}

/// Plans a group's routes, cue by cue.
pub(crate) struct Planner<'a> {
    step: &'a Step<'a>,
    walkers: &'a [Walker],
    build: Build,
    island: Option<IslandId>,
    /// Where each agent will come from, and in how many seconds.
    comers: Vec<(Vec2, f32)>,
    claims: &'a mut Claims,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Planner<'a> {
    pub fn new(
        step: &'a Step<'a>,
        walkers: &'a [Walker],
        claims: &'a mut Claims,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let terrain = step.terrain;
        let floor = |walker: &Walker| {
            if walker.is_perched { terrain.nearest(None, walker.spot.position) } else { Some(walker.spot) }
        };
        let some = walkers.iter().step_by(walkers.len() / 255 + 1).take_while(|_| step.company.group.travels());
        let mut islands: Vec<_> = some.filter_map(floor).map(|spot| terrain.island(spot)).collect();
        islands.sort();
        let (island, build) =
            (islands.get(islands.len() / 2).copied(), Build::largest(step.company.group, step.company.troupe));
        let comers = walkers.iter().map(|walker| (walker.position(), 0.0)).collect();
        Self { step, walkers, build, island, comers, claims, diagnostics }
    }

    /// None for a cue that leads nowhere.
    pub fn route(&mut self, index: usize) -> Option<Route> {
        let (cues, terrain) = (&self.step.company.group.cues, self.step.terrain);
        let cue = Some(&cues[index]).filter(|cue| cue.action.travels() && !self.walkers.is_empty())?;
        let middle = self.comers.iter().map(|comer| comer.0).sum::<Vec2>() / self.comers.len() as f32;
        let middle = raised(middle, self.walkers[0].spot.position.y);
        let toward = |end: Spot| Route { end, flow: terrain.flow_to(end, 0.0), ..Route::default() };
        let stations = |path: &Path| (0..(path.length() / STATION_GAP) as usize + 2).map(|_| OnceLock::new()).collect();
        Some(match &cue.action {
            Action::GoTo { goal, within } => self.goal_route(index, *goal, *within)?,
            Action::GoAlong(direction) => toward(terrain.nearest(self.island, middle + *direction * FAR_OFF)?),
            Action::Follow { path, width } => {
                let (start, across) = (plan(path.at(0.0)), plan(path.direction(0.0)).perp());
                let ranks = self.ranks(|from| (from - start).dot(across));
                let lanes = ranks.iter().map(|&rank| (rank as f32 + 0.5) / ranks.len() as f32 - 0.5).collect();
                Route {
                    lanes,
                    stations: stations(path),
                    ..self.goal_route(index, path.at(path.length()), 0.5 * width)?
                }
            }
            Action::Trail { leader, .. } => {
                let leader =
                    self.step.world.agents_of(leader).next().and_then(|agent| self.step.world.everyone.glimpse(agent));
                let leader = plan(leader.map_or(middle, |leader| leader.position));
                Route { ranks: self.ranks(|from| from.distance(leader)), ..Route::default() }
            }
            Action::Wander { region, .. } => {
                let inside = region.as_ref().and_then(|region| self.floor_in(cue, region));
                let reach = region.as_ref().map_or(f32::INFINITY, |region| region.shape.bounds().size().length());
                toward(self.reach(cue, inside.unwrap_or(middle), reach)?)
            }
            Action::Queue { line, .. } => {
                Route { end: self.reach(cue, line.at(0.0), 0.0)?, stations: stations(line), ..Route::default() }
            }
            Action::Sit(Some(seats)) => self.seat_route(cue, &seats.found),
            _ => {
                let havens = (0..HAVENS).map(|_| OnceLock::new()).collect();
                Route { end: on_island(terrain, self.island, middle)?, havens, ..Route::default() }
            }
        })
    }

    /// Each agent's place among all, by a measure of where it comes from. Friends stay next to each other.
    fn ranks(&self, measure: impl Fn(Vec2) -> f32) -> Vec<u32> {
        let own = |agent: usize| measure(self.comers[agent - usize::from(self.walkers[agent].party.rank)].0);
        let mut order: Vec<_> = (0..self.comers.len()).collect();
        order.sort_by(|&a, &b| own(a).total_cmp(&own(b)));
        let mut ranks = vec![0; order.len()];
        order.into_iter().zip(0..).for_each(|(agent, rank)| ranks[agent] = rank);
        ranks
    }

    /// A point of a floor in a region.
    fn floor_in(&mut self, cue: &Cue, region: &Region) -> Option<Vec3> {
        let mut darts = (0..REGION_DARTS).filter_map(|at| region.shape.dart(Random::new(at)));
        let found = darts.find_map(|dart| self.step.terrain.locate_between(dart, region.heights));
        if found.is_none() {
            let (group, region) = (&self.step.company.group.name, &region.name);
            let warning = Diagnostic::warning(format!("{group:?} finds no floor to wander over in {region:?}"));
            self.diagnostics.push(warning.at(cue.place.clone()).hint("check the region's shape and its `heights`"));
        }
        found.map(|spot| spot.position)
    }

    /// The spot that the group can get to that is nearest to a goal.
    fn reach(&mut self, cue: &Cue, goal: Vec3, within: f32) -> Option<Spot> {
        let end = on_island(self.step.terrain, self.island, goal)?;
        // A goal on a floor that is cut off is missed, though the group may get to the floor under it.
        let meant = self.step.terrain.locate(goal).filter(|spot| (spot.position.y - goal.y).abs() < 0.5);
        let is_cut_off = meant.is_some_and(|meant| (meant.position.y - end.position.y).abs() > 1.0 + 0.5 * within);
        if plan(end.position - goal).length() > within + 1.0 || is_cut_off {
            let ([x, y, z], name) =
                (self.step.direction.space.walla_to(end.position).to_array(), &self.step.company.group.name);
            let cause = format!("{name:?} cannot reach this goal, and goes to [{x:.1}, {y:.1}, {z:.1}] instead");
            self.diagnostics.push(Diagnostic::warning(cause).at(cue.place.clone()));
        }
        Some(end)
    }

    fn goal_route(&mut self, index: usize, goal: Vec3, within: f32) -> Option<Route> {
        let (step, group, terrain) = (self.step, self.step.company.group, self.step.terrain);
        let (cue, is_waypoint) = (&group.cues[index], is_waypoint(&group.cues, index));
        let end = self.reach(cue, goal, within)?;
        let mut route = Route {
            end,
            flow: terrain.flow_to(end, within),
            is_waypoint,
            spots: vec![end; self.walkers.len()],
            ..Route::default()
        };
        let centre = plan(end.position);
        if matches!(cue.order, Order::Formation(_)) {
            let shift = centre - self.comers.iter().map(|comer| comer.0).sum::<Vec2>() / self.comers.len() as f32;
            self.comers.iter_mut().for_each(|comer| comer.0 += shift);
            return Some(route);
        }
        let heads: Vec<_> =
            self.walkers.iter().filter(|walker| walker.party.rank == 0 && walker.takes(step, cue)).collect();
        let comer = |head: &&Walker| {
            let (from, due) = self.comers[head.index_in_group as usize];
            (from, due + from.distance(centre) / head.pace(step, cue).max(0.1))
        };
        let comers: Vec<_> = heads.iter().map(comer).collect();
        let widest = heads.iter().map(|head| Party::width(head.party.size, self.build)).fold(0.0, f32::max);
        let spacing = self.build.room(goals::STANDING_SPACING) + widest;
        let random = Random::new(step.direction.seed).named(&group.name).named("goal").with(index as u64);
        let spots = if is_waypoint {
            // Not everyone is at a waypoint at once, so its spots may coincide.
            let alone = |at: u64| {
                goals::scatter(end, within, (1, spacing), random.with(at), terrain, &mut Occupancy::default())
            };
            (0..heads.len() as u64).flat_map(alone).collect()
        } else {
            let taken = self.claims.goals.entry(goal.to_array().map(f32::to_bits)).or_default();
            // A group that comes back to a goal has left its old spots.
            let was_here =
                |old: &Cue| old.only == cue.only && matches!(old.action, Action::GoTo { goal: old, .. } if old == goal);
            if group.cues[..index].iter().any(was_here) {
                *taken = Occupancy::default();
            }
            goals::scatter(end, within, (heads.len(), spacing), random, terrain, taken)
        };
        for ((head, spot), (from, due)) in heads.iter().zip(goals::share_out(spots, &comers, centre)).zip(comers) {
            let facing = (centre - from).normalize_or(Vec2::Y);
            for friend in &self.walkers[head.index_in_group as usize..][..head.party.size.into()] {
                let own = if head.party.size == 1 {
                    spot
                } else {
                    terrain.slide(spot, friend.party.offset(facing, self.build))
                };
                route.spots[friend.index_in_group as usize] = own;
                self.comers[friend.index_in_group as usize] = (plan(own.position), due);
            }
        }
        Some(route)
    }

    /// Each takes the nearest seat that is free, and heads for the floor before it.
    fn seat_route(&mut self, cue: &Cue, seats: &[Mark]) -> Route {
        let (step, mut route, mut left_out) = (self.step, Route::default(), 0);
        let back = step.company.repertoire.step_back(&step.company.troupe.cast.motion);
        let bits = |seat: &Mark| seat.position.to_array().map(f32::to_bits);
        for (walker, (from, _)) in self.walkers.iter().zip(&mut self.comers) {
            let distance = |seat: &&Mark| plan(seat.position).distance_squared(*from);
            let is_free =
                |seat: &&Mark| !self.claims.seats.contains(&bits(seat)) || walker.spot.position == seat.position;
            let seat = seats
                .iter()
                .filter(is_free)
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                .filter(|_| walker.takes(step, cue));
            let before = |seat: &Mark| {
                let offset = from_facing(direction_of(seat.heading.unwrap_or(0.0)), -back * walker.size);
                step.terrain.nearest(self.island, seat.position + raised(offset, 0.0))
            };
            left_out += usize::from(seat.is_none() && walker.takes(step, cue));
            self.claims.seats.extend(seat.map(bits));
            route.end = seat
                .and_then(before)
                .or_else(|| step.terrain.nearest(self.island, raised(*from, walker.spot.position.y)))
                .unwrap_or(walker.spot);
            *from = plan(route.end.position);
            route.spots.push(route.end);
            route.seats.push(seat.copied());
        }
        if left_out > 0 {
            let warning = Diagnostic::warning(format!(
                "{left_out} of {:?} find no free seat, and stand",
                step.company.group.name
            ));
            self.diagnostics
                .push(warning.at(cue.place.clone()).hint(format!("these objects have {} seats", seats.len())));
        }
        route
    }
}
