//! Runs a crowd from its placement to its recipes.

use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walla_base::series::smooth;
use walla_base::{Diagnostic, Diagnostics, Progress, Result};
use walla_crowd::{Agent, AgentId, Clock, Group, Recipe, RootSpace, Roster, Stretch, plant};
use walla_nav::{NavMesh, Spot};
use walla_scene::Ground;

use crate::neighbours::Neighbours;
use crate::opening::Openings;
use crate::placement::{Occupancy, place};
use crate::routes::{Goals, plan_routes};
use crate::speeds::check_speeds;
use crate::surroundings::Surroundings;
use crate::terrain::Terrain;
use crate::walker::{Company, Step, Walker};
use crate::{Direction, GroupDirection, Troupe};

/// Agents in one parallel task.
const BATCH: usize = 256;
/// Before the first step, agents think this many times about who is in their way.
const OPENING_GLANCES: i32 = 3;
/// The bell that takes the stairs out of the root's height. Seconds.
const HEIGHT_SIGMA: f32 = 0.17;
/// The height that goes with the standard leg. Metres.
const STANDARD_HEIGHT: f32 = 1.75;

/// What a simulation could not do well.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Steps of one agent each, twelve or so a second.
    pub steps: u64,
    /// Those in which a wall held the agent back, for want of a clip that turns or stops in time.
    pub forced_steps: u64,
}

/// A crowd on its way through a shot.
pub struct Simulation<'a> {
    roster: Roster,
    companies: Vec<Company<'a>>,
    terrain: Terrain<'a>,
    walkers: Vec<Walker>,
    neighbours: Neighbours,
    /// The number of each walker's first key, and of its last so far.
    first_key: i32,
    key: i32,
}

impl<'a> Simulation<'a> {
    /// Places the crowd. There is a troupe for each group, and a navigation mesh if there is a set.
    pub fn new(
        direction: &'a Direction,
        troupes: &[Troupe<'a>],
        (nav, ground): (Option<&'a NavMesh>, &'a Ground),
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let (clock, terrain) = (Clock::new(direction.rate, direction.frames.first), Terrain(nav, ground));
        let Direction { frames, space, seed, .. } = *direction;
        let roster = Roster { clock, frames, space, seed, groups: Vec::new(), agents: Vec::new(), tracks: Vec::new() };
        let key = -((direction.preroll * Clock::FRAME_BEATS as u32).div_ceil(clock.key_beats as u32) as i32);
        let first_key = key.min(Roster::keys(&clock, frames).0);
        let (companies, walkers, neighbours) = Default::default();
        let mut simulation = Self { roster, companies, terrain, walkers, neighbours, first_key, key };

        let mut taken = Occupancy::new(direction.groups.iter().map(|group| group.spacing).fold(0.0, f32::max));
        // Those with exact spots cannot stand anywhere else, so they go first.
        let mut spots = vec![Vec::new(); troupes.len()];
        for is_exact in [true, false] {
            let groups = direction.groups.iter().zip(&mut spots);
            for (group, spots) in groups.filter(|(group, _)| (group.area[0] == group.area[1]) == is_exact) {
                let placed = place(group, seed, terrain, &mut taken, diagnostics);
                *spots = diagnostics.keep(placed).unwrap_or_default();
            }
        }
        let mut goals = Goals::new();
        for ((group, &troupe), spots) in direction.groups.iter().zip(troupes).zip(spots) {
            let first = simulation.walkers.len();
            simulation.enlist(group, troupe, &spots);
            check_speeds((direction, group), troupe, &simulation.walkers[first..], diagnostics);
            let routes =
                plan_routes((direction, group), &simulation.walkers[first..], terrain, &mut goals, diagnostics);
            simulation.companies.push(Company { group, troupe, routes });
        }
        diagnostics.stop_on_errors()?;
        simulation.open(troupes);
        Ok(simulation)
    }

    /// Those who are placed on a collision course are found already stepping round each other.
    fn open(&mut self, troupes: &[Troupe]) {
        self.each_walker(|_, walker, step, _| walker.wake(step));
        for turn in 0..2 * OPENING_GLANCES {
            self.neighbours.rebuild(&self.walkers);
            self.each_walker(|agent, walker, step, around| {
                around.steer(agent, walker, &Step { key: turn, ..*step });
                walker.take_up_wish();
            });
        }
        let openings: Vec<_> = troupes.iter().map(|troupe| Openings::new(troupe.moves)).collect();
        let first_key = self.first_key;
        self.each_walker(|_, walker, step, _| walker.open(step, &openings[walker.group as usize], first_key));
    }

    /// Draws each agent's body and size.
    fn enlist(&mut self, group: &GroupDirection, troupe: Troupe, spots: &[Spot]) {
        let (first, keys) =
            (self.walkers.len() as u32, Roster::keys(&self.roster.clock, self.roster.frames).1 - self.first_key);
        for (&spot, index_in_group) in spots.iter().zip(0..) {
            let random = Roster::random(self.roster.seed, &group.name, index_in_group);
            let member = random.named("body").index(troupe.cast.members.len());
            let (fit, height) = (&troupe.cast.members[member].fit, troupe.cast.members[member].height);
            let scale = group.height.map_or(1.0, |wanted| wanted.draw(random.named("height")) as f32 / height);
            self.roster.agents.push(Agent {
                cast: troupe.cast_index as u16,
                member: member as u16,
                scale,
                birth: None,
                death: None,
            });
            self.walkers.push(Walker {
                group: self.roster.groups.len() as u32,
                index_in_group,
                random,
                size: fit.scale * scale,
                girth: fit.scale.max(height / STANDARD_HEIGHT) * scale,
                spot,
                keys: Vec::with_capacity(keys as usize + 1),
                ..Walker::default()
            });
        }
        self.roster.groups.push(Group {
            name: group.name.clone(),
            agents: first..self.walkers.len() as u32,
            attributes: Vec::new(),
            palettes: group.palettes.clone(),
        });
    }

    /// Each call reads the last step's neighbours and writes its own walker, so the order does not matter.
    fn each_walker(&mut self, work: impl Fn(u32, &mut Walker, &Step, &mut Surroundings) + Sync) {
        let (clock, terrain, key) = (&self.roster.clock, self.terrain, self.key);
        let seconds = clock.key_seconds();
        self.walkers.par_chunks_mut(BATCH).enumerate().for_each(|(batch, walkers)| {
            let mut around = Surroundings::new(&self.neighbours);
            for (walker, agent) in walkers.iter_mut().zip((batch * BATCH) as u32..) {
                let company = &self.companies[walker.group as usize];
                work(
                    agent,
                    walker,
                    &Step { company, moves: company.troupe.moves, terrain, clock, key, seconds },
                    &mut around,
                );
            }
        });
    }

    /// Advances every agent by one key.
    fn step(&mut self) {
        self.neighbours.rebuild(&self.walkers);
        self.each_walker(|agent, walker, step, around| {
            walker.follow_cues(step);
            around.steer(agent, walker, step);
            walker.choose_clip(step);
            walker.move_root(step);
        });
        self.key += 1;
    }

    /// Runs to the end of the tail's handle.
    pub fn run(&mut self, progress: &dyn Progress, diagnostics: &mut Diagnostics) -> Result<Tally> {
        let steps = (Roster::keys(&self.roster.clock, self.roster.frames).1 - self.key) as u64;
        progress.begin("Simulating", steps);
        for _ in 0..steps {
            self.step();
            progress.advance(1);
        }
        if let Some(lost) = self.walkers.iter().position(|walker| !(walker.spot.position + walker.heading).is_finite())
        {
            let cause = format!("the position of {} stopped being a number", self.roster.name(AgentId(lost as u32)));
            return Err(Diagnostic::error(cause)
                .at(self.companies[self.walkers[lost].group as usize].group.place.clone())
                .into());
        }
        self.report_stuck(diagnostics);
        let forced_steps = self.walkers.iter().map(|walker| u64::from(walker.forced_steps)).sum();
        Ok(Tally { steps: steps * self.walkers.len() as u64, forced_steps })
    }

    fn report_stuck(&self, diagnostics: &mut Diagnostics) {
        for (group, company) in self.roster.groups.iter().zip(&self.companies) {
            let mut stuck = group.agents.clone().filter(|&agent| self.walkers[agent as usize].impasse.is_hopeless());
            if let Some(first) = stuck.next() {
                let (first, others) = (self.roster.name(AgentId(first)), stuck.count());
                let who = if others == 0 { format!("{first} is") } else { format!("{first} and {others} more are") };
                let warning =
                    Diagnostic::warning(format!("{who} stuck as the shot ends")).at(company.group.place.clone());
                diagnostics.push(warning.hint("there may be too many for the way that they have to go"));
            }
        }
    }

    /// Who is in the crowd.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// One agent's performance so far, on the ground and with its feet planted.
    pub fn recipe(&self, agent: usize) -> Recipe {
        let ground = self.terrain.1;
        let (walker, clock, drawn) = (&self.walkers[agent], &self.roster.clock, &self.roster.agents[agent]);
        let mut keys = walker.keys.clone();
        if self.terrain.0.is_some() {
            let points = keys.iter().map(|key| key.point());
            let floor =
                |point: Vec3| ground.under(point, 0.3).map(|hit| hit.height).filter(|height| point.y - height < 0.5);
            let heights: Vec<_> = points.map(|point| floor(point).unwrap_or(point.y)).collect();
            let sigma = HEIGHT_SIGMA / clock.key_seconds();
            keys.iter_mut()
                .zip(smooth(&heights, sigma))
                .for_each(|(key, y)| key.position[1] = libm::roundf(y * 1000.0) as i32);
        }
        let stretches = vec![Stretch { space: RootSpace::World, first_key: self.first_key, keys }];
        let mut recipe = Recipe { stretches, spans: walker.spans.clone(), ..Recipe::default() };
        let cast = self.companies[walker.group as usize].troupe.cast;
        plant(&mut recipe, &cast.motion, (&cast.members[usize::from(drawn.member)].fit, drawn.scale), clock, ground);
        recipe
    }
}
