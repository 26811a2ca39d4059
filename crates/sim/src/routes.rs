//! What a group's cues need of the terrain, worked out before the first step: flows, and each agent's spots.

use std::collections::HashMap;

use glam::{Vec2, Vec3};
use walla_base::math::plan;
use walla_base::{Diagnostic, Diagnostics, Random};
use walla_nav::{Flow, Spot};

use crate::cues::pace;
use crate::placement::Occupancy;
use crate::terrain::Terrain;
use crate::walker::Walker;
use crate::{Action, Direction, GroupDirection, goals};

/// `go_along` finds its way round obstacles by heading for the floor nearest to a point this far on. Metres.
const FAR_OFF: f32 = 5000.0;

/// The way to where one cue leads.
pub(crate) struct Route {
    /// The goal, or the furthest that the terrain goes in a direction.
    pub end: Spot,
    pub flow: Option<Flow>,
    /// For a goal, each agent's own spot.
    pub spots: Vec<Spot>,
    /// Whether agents walk through the goal.
    pub is_waypoint: bool,
}

/// The spots that are taken at each goal, by any group.
pub(crate) type Goals = HashMap<[u32; 3], Occupancy>;

/// A route for each of a group's cues that leads anywhere.
pub(crate) fn plan_routes(
    (direction, group): (&Direction, &GroupDirection),
    walkers: &[Walker],
    terrain: Terrain,
    goals: &mut Goals,
    diagnostics: &mut Diagnostics,
) -> Vec<Option<Route>> {
    let mut islands: Vec<_> = walkers.iter().map(|walker| terrain.island(walker.spot)).collect();
    islands.sort();
    let island = islands.get(islands.len() / 2).copied();
    let mut comers: Vec<(Vec2, f32)> = walkers.iter().map(|walker| (plan(walker.spot.position), 0.0)).collect();
    let mut route = |index: usize| {
        let cue = &group.cues[index];
        let (goal, within, speed) = match &cue.action {
            Action::GoTo { goal, within, speed } => (*goal, *within, speed),
            Action::GoAlong { direction, .. } => {
                let middle = walkers.iter().map(|walker| walker.spot.position).sum::<Vec3>() / walkers.len() as f32;
                let end = terrain.nearest(island, middle + *direction * FAR_OFF)?;
                return Some(Route { end, flow: terrain.flow_to(end, 0.0), spots: Vec::new(), is_waypoint: false });
            }
            Action::Idle { .. } | Action::Play { .. } => return None,
        };
        let over_or_under = terrain.locate(goal).filter(|&spot| Some(terrain.island(spot)) == island);
        let end = over_or_under.or_else(|| terrain.nearest(island, goal))?;
        if plan(end.position - goal).length() > within + 1.0 {
            let [x, y, z] = direction.space.walla_to(end.position).to_array();
            let cause =
                format!("{:?} cannot reach this goal, and goes to [{x:.1}, {y:.1}, {z:.1}] instead", group.name);
            diagnostics.push(Diagnostic::warning(cause).at(cue.place.clone()));
        }
        let is_waypoint = group.cues.get(index + 1).is_some_and(|next| next.when.is_none() && next.action.travels());
        let centre = plan(end.position);
        for ((from, due), walker) in comers.iter_mut().zip(walkers) {
            *due += from.distance(centre) / pace(speed.as_ref(), walker, direction.frames.first.into()).max(0.1);
        }
        let random = Random::new(direction.seed).named(&group.name).named("goal").with(index as u64);
        let spots = if is_waypoint {
            // Not everyone is at a waypoint at once, so its spots may coincide.
            let alone = |at: u64| goals::scatter(end, within, 1, random.with(at), terrain, &mut Occupancy::new(0.0));
            (0..walkers.len() as u64).flat_map(alone).collect()
        } else {
            let taken = goals.entry(goal.to_array().map(f32::to_bits)).or_insert_with(|| Occupancy::new(0.0));
            // A group that comes back to a goal has left its old spots.
            let is_return = group.cues[..index]
                .iter()
                .any(|cue| matches!(cue.action, Action::GoTo { goal: old, .. } if old == goal));
            goals::scatter(
                end,
                within,
                walkers.len(),
                random,
                terrain,
                if is_return {
                    *taken = Occupancy::new(0.0);
                    taken
                } else {
                    taken
                },
            )
        };
        let spots = goals::share_out(spots, &comers, centre);
        comers.iter_mut().zip(&spots).for_each(|(comer, spot)| comer.0 = plan(spot.position));
        Some(Route { end, flow: terrain.flow_to(end, within), spots, is_waypoint })
    };
    (0..group.cues.len()).map(&mut route).collect()
}
