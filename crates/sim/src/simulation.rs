//! Runs a crowd from its placement to its recipes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use glam::Vec3;
use rayon::prelude::*;
use walla_base::math::plan;
use walla_base::{Diagnostics, Progress, Random, Result};
use walla_crowd::{Beat, Clock, Roster, Tumble, Worlds};
use walla_scene::Prop;

use crate::body::Build;
use crate::enlist::enlist;
use crate::falls::Falls;
use crate::formations::Drill;
use crate::journal::Note;
use crate::movers::Mover;
use crate::neighbours::Neighbours;
use crate::opening::Openings;
use crate::placement::{Occupancy, Placer, Start};
use crate::postures::Repertoire;
use crate::queues::{Queue, marshal};
use crate::routes::{Claims, Planner};
use crate::sieve::Sieve;
use crate::speeds::{check_speeds, speed_range};
use crate::spool::{HELD_KEYS, Spool};
use crate::stepping::{Batch, advance};
use crate::surroundings::Surroundings;
use crate::terrain::Terrain;
use crate::walker::{Company, Presence, Step, Walker};
use crate::walkers::Walkers;
use crate::world::World;
use crate::{Action, Approval, Cue, Direction, Helm, Keeping, Layout, Order, Outcome, Troupe};

/// Agents in one parallel task.
const BATCH: usize = 512;
/// Agents are sorted again after this many steps, which take a walker across half a square.
const SORTING_STEPS: i32 = 4 * HELD_KEYS as i32;
/// Before the first step, agents think this many times about who is in their way.
const OPENING_GLANCES: i32 = 3;
/// Someone appears once nobody is this near their spot. Metres.
const ROOM_TO_APPEAR: f32 = 0.9;
/// Nobody is placed where a prop will be within this long. Seconds.
const HEAD_START: f32 = 1.2;

/// A crowd on its way through a shot.
pub struct Simulation<'a> {
    pub(crate) direction: &'a Direction,
    pub(crate) props: &'a [Prop],
    pub(crate) roster: Roster,
    pub(crate) companies: Vec<Company<'a>>,
    pub(crate) walkers: Walkers,
    pub(crate) world: World,
    pub(crate) queues: Vec<Queue>,
    /// Those who have yet to appear, the latest first.
    pub(crate) unborn: Vec<u32>,
    /// The number of the first key of those who are there from the start, and of the last so far.
    pub(crate) first_key: i32,
    pub(crate) key: i32,
    /// Once it has run, all that its ragdolls did, in the order of their agents.
    pub(crate) tumbles: Vec<Tumble>,
}

impl<'a> Simulation<'a> {
    /// Places the crowd. There is a troupe for each group.
    pub fn new(
        direction: &'a Direction,
        troupes: &[Troupe<'a>],
        (props, approval): (&'a [Prop], Option<&Approval>),
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let clock = Clock::new(direction.rate, direction.frames.first);
        let Direction { frames, space, seed, .. } = *direction;
        let approved = approval.map(|approval| approval.crowd.roster());
        // Colours are drawn from the roster's seed, and frozen recipes number its tracks.
        let (seed, tracks, edits) =
            approved.map_or((seed, Vec::new(), Vec::new()), |old| (old.seed, old.tracks.clone(), old.edits.clone()));
        let looks = approved.map_or(Vec::new(), |old| old.looks.clone());
        let (groups, agents, assets, held) = Default::default();
        let roster = Roster { clock, frames, space, seed, groups, agents, looks, tracks, edits, assets, held };
        let key = -((direction.preroll * Clock::FRAME_BEATS as u32).div_ceil(clock.key_beats as u32) as i32);
        let (first_key, last_key) = (key.min(Roster::keys(&clock, frames).0), Roster::keys(&clock, frames).1);
        let (companies, walkers, world, queues, unborn, tumbles) = Default::default();
        let mut simulation =
            Self { direction, props, roster, companies, walkers, world, queues, unborn, first_key, key, tumbles };

        let (movers, mut claims) = (Mover::all(props, &clock, (key, last_key)), Claims::default());
        crate::carried::check(direction, troupes, diagnostics);
        for (group, troupe) in direction.groups.iter().zip(troupes) {
            diagnostics.keep(group.ragdolls().try_for_each(|ragdoll| ragdoll.check(troupe.cast)));
        }
        let starts = simulation.place(troupes, (&movers, approval), diagnostics)?;
        let marks: Vec<_> = starts.iter().flatten().map(|start| start.mark).collect();
        simulation.walkers.all.reserve_exact(marks.len());
        let mut sieves = BTreeMap::new();
        for ((group, &troupe), starts) in direction.groups.iter().zip(troupes).zip(starts) {
            enlist((direction, group), troupe, &starts, (&mut simulation.roster, &mut simulation.walkers))?;
            let seated = starts.iter().filter(|_| matches!(group.layout, Layout::Seats(_)));
            claims.seats.extend(seated.map(|start| start.spot.position.to_array().map(f32::to_bits)));
            let libraries = || std::iter::once(0).chain(troupe.fewer_moves.iter().map(|own| own.0));
            let sieve_of = |barred: u8| {
                let moves = troupe.moves_of(barred);
                sieves.entry(std::ptr::from_ref(moves)).or_insert_with(|| Arc::new(Sieve::new(moves))).clone()
            };
            simulation.companies.push(Company {
                group,
                troupe,
                terrain: Terrain(troupe.nav, troupe.ground),
                roll: simulation.roster.groups[simulation.companies.len()].clone(),
                openings: libraries().map(|barred| (barred, Openings::new(troupe.moves_of(barred)))).collect(),
                sieves: libraries().map(sieve_of).collect(),
                repertoire: Repertoire::new(&troupe.cast.motion, troupe.moves),
                top_speed: speed_range(troupe.moves).1,
                has_triggers: group.cues.iter().any(|cue| cue.when.is_some()),
                deck: None,
                track: None,
                routes: Vec::new(),
                sights: Vec::new(),
                drills: group.cues.iter().map(|_| None).collect(),
            });
        }
        for (walker, mark) in simulation.walkers.all.iter_mut().zip(marks).filter(|(walker, _)| walker.is_perched) {
            let company = &simulation.companies[walker.group as usize];
            if let Layout::Seats(seats) = &company.group.layout {
                walker.suit_seat(company, seats.found[mark].seat, first_key * clock.key_beats - 1);
            }
        }
        for company in &mut simulation.companies {
            let sight = |cue: &Cue| diagnostics.keep(cue.look_at.as_ref()?.sight(&mut simulation.roster, props));
            company.sights = company.group.cues.iter().map(sight).collect();
        }
        let groups = simulation.roster.groups.iter().map(|group| group.agents.clone()).collect();
        simulation.world = World::new(direction, groups, movers);
        if let Some(approval) = approval {
            simulation.pin(approval);
            simulation.world.has_frozen = true;
        }
        simulation.replay();
        simulation.world.everyone = Neighbours::new(&simulation.walkers.all, simulation.world.has_falls);
        simulation.world.everyone.note_all(&simulation.walkers);
        simulation.look_around(1);
        simulation.plan_routes(&mut claims, diagnostics);
        diagnostics.stop_on_errors()?;
        simulation.open();
        Ok(simulation)
    }

    fn place(
        &self,
        troupes: &[Troupe],
        (movers, approval): (&[Mover], Option<&Approval>),
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Vec<Start>>> {
        let (mut taken, mut starts) = (Occupancy::default(), vec![Vec::new(); troupes.len()]);
        let soon = self.key..self.key + (HEAD_START / self.roster.clock.key_seconds()) as i32;
        for group in self.direction.groups.iter().filter(|group| group.on.is_none()) {
            let pinned = (0..group.count).filter_map(|index| approval?.start(&group.name, index));
            pinned.for_each(|point| taken.hold(point, crate::placement::SPACING));
        }
        // Those with exact spots cannot stand anywhere else, so they go first.
        for is_exact in [true, false] {
            for ((group, &troupe), starts) in self.direction.groups.iter().zip(troupes).zip(&mut starts) {
                let is_scattered =
                    matches!(&group.layout, Layout::Scatter { shape, .. } if shape.bounds().size() != Vec3::ZERO);
                let build = Build::largest(group, troupe);
                let is_open = |point: Vec3| {
                    let mut prints = movers.iter().flat_map(|mover| soon.clone().map(|key| mover.at(key)));
                    let is_under = |print: &crate::movers::Footprint| {
                        print.is_level_with(point.y) && print.gap(plan(point)).length() < build.room(0.5)
                    };
                    !is_scattered || group.on.is_some() || group.emit.is_some() || !prints.any(is_under)
                };
                if is_scattered != is_exact {
                    let (terrain, seed, own) =
                        (Terrain(troupe.nav, troupe.ground), self.direction.seed, &mut Occupancy::default());
                    let placer = Placer {
                        group,
                        build,
                        seed,
                        terrain,
                        is_open: &is_open,
                        pinned: &|index| approval?.start(&group.name, index),
                    };
                    let placed = placer.place(if group.on.is_some() { own } else { &mut taken }, diagnostics);
                    *starts = diagnostics.keep(placed).unwrap_or_default();
                }
            }
        }
        diagnostics.stop_on_errors().map(|()| starts)
    }

    pub(crate) fn step_of(&self, group: usize) -> Step<'_> {
        Step::new((self.direction, &self.world), &self.companies[group], &self.roster.clock, self.key)
    }

    pub(crate) fn walkers_of(&self, group: usize) -> impl Iterator<Item = &Walker> + Clone {
        self.walkers.of(self.roster.groups[group].agents.clone())
    }

    pub(crate) fn sort(&mut self) {
        self.walkers.sort();
        self.world.everyone.note_all(&self.walkers);
    }

    /// Nobody has been sorted yet.
    fn plan_routes(&mut self, claims: &mut Claims, diagnostics: &mut Diagnostics) {
        for index in 0..self.companies.len() {
            let (step, agents) = (self.step_of(index), &self.roster.groups[index].agents);
            let walkers = &self.walkers.all[agents.start as usize..agents.end as usize];
            check_speeds((self.direction, step.company.group), step.company.troupe, walkers, diagnostics);
            let mut planner = Planner::new(&step, walkers, claims, diagnostics);
            self.companies[index].routes = (0..step.company.group.cues.len()).map(|cue| planner.route(cue)).collect();
        }
    }

    /// Those who are placed on a collision course are found already stepping round each other.
    fn open(&mut self) {
        let due =
            |walker: &Walker| if let Presence::Due(beat) = walker.presence { Some((beat, walker.agent)) } else { None };
        let mut unborn: Vec<_> = self.walkers.all.iter().filter_map(due).collect();
        unborn.sort_unstable();
        self.unborn = unborn.into_iter().rev().map(|(_, agent)| agent).collect();
        self.sort();
        self.world.everyone.index();
        // Formations, queues and followers learn their places from those who have woken.
        for _ in 0..2 {
            self.each_newcomer(|walker, step, _| walker.wake(step));
            self.look_around(1);
        }
        for turn in 0..2 * OPENING_GLANCES {
            self.each_newcomer(|walker, step, around| {
                around.steer(walker, &Step { key: turn, ..*step });
                walker.take_up_wish();
            });
            self.world.everyone.index();
        }
        let first_key = self.first_key;
        self.each_newcomer(|walker, step, _| walker.open(step, first_key));
    }

    /// Each call reads the last step's world and writes its own walkers, so the order does not matter. It is given a
    /// step for each group.
    fn each_batch(&mut self, work: impl Fn(Batch, &[Step], &mut Surroundings) + Sync) {
        let grid = &mut self.world.everyone;
        let (mut noted, mut fresh) = (std::mem::take(&mut grid.noted), std::mem::take(&mut grid.fresh));
        let (shared, clock, key) = ((self.direction, &self.world), &self.roster.clock, self.key);
        let steps: Vec<_> = self.companies.iter().map(|company| Step::new(shared, company, clock, key)).collect();
        let batches =
            (self.walkers.all.par_chunks_mut(BATCH), noted.par_chunks_mut(BATCH), fresh.par_chunks_mut(BATCH))
                .into_par_iter();
        batches.for_each_init(|| Surroundings::new(&shared.1.everyone), |around, batch| work(batch, &steps, around));
        let grid = &mut self.world.everyone;
        (grid.noted, grid.fresh, grid.is_stale) = (noted, fresh, true);
    }

    fn each_walker(&mut self, work: impl Fn(&mut Walker, &Step, &mut Surroundings) + Sync) {
        self.each_batch(|(walkers, noted, told), steps, around| {
            for (at, walker) in walkers.iter_mut().enumerate() {
                if walker.presence == Presence::Here {
                    work(walker, &steps[walker.group as usize], around);
                }
                (noted[at], told[at]) = around.everyone.note(walker);
            }
        });
    }

    fn replay(&mut self) {
        let (shared, clock, key) = ((self.direction, &self.world), &self.roster.clock, self.key);
        if self.world.has_frozen {
            let pinned = self.walkers.all.par_iter_mut().filter(|walker| walker.pin.is_some());
            pinned.for_each(|walker| {
                walker.replay(&Step::new(shared, &self.companies[walker.group as usize], clock, key))
            });
        }
    }

    /// The same as `each_walker`, for those who have no past yet.
    fn each_newcomer(&mut self, work: impl Fn(&mut Walker, &Step, &mut Surroundings) + Sync) {
        self.each_walker(|walker, step, around| {
            if walker.pin.is_none() && walker.keys.is_empty() {
                work(walker, step, around);
            }
        });
    }

    /// Brings what agents share up to date, for a step that hears what happens in some beats.
    fn look_around(&mut self, beats: Beat) {
        let beat = self.key * self.roster.clock.key_beats;
        self.world.update(&mut self.walkers, self.direction, &self.roster.clock, (beat, beat + beats));
        let cues = || self.direction.groups.iter().flat_map(|group| &group.cues);
        if cues().any(|cue| matches!(cue.action, Action::Queue { .. })) {
            marshal(&mut self.queues, &mut self.walkers, &self.companies);
        }
        for (index, group) in self.direction.groups.iter().enumerate() {
            self.companies[index].deck =
                group.on.map(|prop| self.props[prop].world_from_prop(self.step_of(index).frame()));
            self.world.decks[index].1 = self.companies[index].deck.unwrap_or_default();
            let marches = |&cue: &usize| matches!(group.cues[cue].order, Order::Formation(_));
            for cue in (0..self.companies[index].routes.len()).filter(marches) {
                let drill = self.companies[index].drills[cue].take();
                self.companies[index].drills[cue] =
                    Drill::advance(drill, &self.step_of(index), cue, self.walkers_of(index));
            }
        }
    }

    /// Lets those appear who are due and have room. Friends appear together.
    fn bring_on(&mut self) {
        let (beat, mut born) = (self.key * self.roster.clock.key_beats, Vec::<Vec3>::new());
        let is_due = |&agent: &u32| matches!(self.walkers[agent as usize].presence, Presence::Due(due) if due <= beat);
        let waiting =
            self.unborn.split_off(self.unborn.iter().rposition(|agent| !is_due(agent)).map_or(0, |last| last + 1));
        for &head in waiting.iter().rev() {
            let Walker { party, build, .. } = self.walkers[head as usize];
            let (friends, room) = (head..head + u32::from(party.size), build.room(ROOM_TO_APPEAR));
            let has_room = |walker: &Walker| {
                let room = if walker.is_perched { 0.1 } else { room };
                let mut is_free = born.iter().all(|other| other.distance(walker.in_grid()) > room);
                self.world.everyone.each_within(walker.in_grid(), room, u64::MAX, |_| {
                    is_free = false;
                    true
                });
                is_free
            };
            if party.rank > 0 {
                continue;
            }
            if !self.walkers.of(friends.clone()).all(has_room) {
                let (group, random) = (self.walkers[head as usize].group, self.walkers[head as usize].random);
                try_elsewhere(
                    (&mut self.walkers, friends),
                    &self.companies[group as usize],
                    random.named("place").with(beat as u64),
                );
                continue;
            }
            for friend in friends {
                let walker = &mut self.walkers[friend as usize];
                let company = &self.companies[walker.group as usize];
                let step = Step::new((self.direction, &self.world), company, &self.roster.clock, self.key);
                (walker.presence, walker.birth) = (Presence::Here, Some(beat));
                walker.note(beat, Note::Appeared);
                walker.wake(&step);
                walker.open(&step, self.key - 2);
                born.push(walker.in_grid());
                self.world.everyone.note_newcomer(walker);
            }
        }
        self.unborn.extend(
            waiting.into_iter().filter(|&agent| matches!(self.walkers[agent as usize].presence, Presence::Due(_))),
        );
        if !born.is_empty() {
            self.world.everyone.index();
        }
    }

    /// Advances every agent by one key.
    fn step(&mut self, helm: Option<Helm>, (falls, worlds): (&mut Falls, Worlds)) -> Result<()> {
        self.replay();
        if self.world.has_frozen {
            self.world.everyone.note_all(&self.walkers);
        }
        self.look_around(self.roster.clock.key_beats);
        self.bring_on();
        if let Some(helm) = helm {
            self.each_walker(|walker, step, _| walker.heed_cues(step));
            self.consult(helm)?;
        }
        // With no helm, one pass does both, while each agent is in the processor's cache.
        let (are_cued, roots) = (helm.is_some(), self.roots());
        self.each_batch(|walkers, steps, around| advance(walkers, (steps, are_cued), around));
        if self.world.has_falls {
            self.tumble(falls, &roots, worlds);
        }
        self.key += 1;
        Ok(())
    }

    /// Runs to the end of the tail's handle, from a checkpoint if it has one.
    pub fn run(
        mut self,
        (helm, keeping, worlds): (Option<Helm>, &Keeping, Worlds),
        progress: &dyn Progress,
        diagnostics: &mut Diagnostics,
    ) -> Result<Outcome<'a>> {
        let (mut spool, file) = (Spool::open(&keeping.folder.join("spool"))?, keeping.folder.join("checkpoint"));
        let (checkpoint, last) = ((&*file, &*keeping.identity), Roster::keys(&self.roster.clock, self.roster.frames).1);
        let (first, mut saved, mut falls) = (self.key, Instant::now(), Falls::default());
        if keeping.interval.and_then(|_| self.resume(checkpoint, &mut spool)).is_some() {
            let frame = self.roster.clock.frame_of_beat(self.key * self.roster.clock.key_beats);
            progress.begin(&format!("Resuming at frame {frame}"), (last - self.key) as u64);
        } else {
            progress.begin("Simulating", (last - first) as u64);
            spool.add(&mut self.walkers)?;
        }
        while self.key < last {
            self.step(helm, (&mut falls, worlds))?;
            let steps = self.key - first;
            if steps % SORTING_STEPS == 0 && last - self.key > HELD_KEYS as i32 {
                self.sort();
            }
            if steps % HELD_KEYS as i32 == 0 || self.key == last {
                spool.add(&mut self.walkers)?;
                if keeping.interval.is_some_and(|interval| saved.elapsed() >= interval && !falls.has_begun()) {
                    saved = self.save(checkpoint, &mut spool).map(|()| Instant::now())?;
                }
            }
            progress.advance(1);
        }
        self.tumbles = falls.finish();
        let tally = self.finish(diagnostics)?;
        Ok(Outcome { simulation: self, spool, tally })
    }
}

/// Moves friends who have no room to appear to another spot of their source, if a throw finds one.
fn try_elsewhere(
    (walkers, friends): (&mut Walkers, Range<u32>),
    Company { group, terrain, .. }: &Company,
    random: Random,
) {
    let Layout::Scatter { shape, density: None, .. } = &group.layout else { return };
    let Some(offset) = shape.dart(random).map(|point| plan(point) - walkers[friends.start as usize].position()) else {
        return;
    };
    if group.travels() && walkers.of(friends.clone()).all(|friend| terrain.is_clear(friend.spot, offset)) {
        friends.for_each(|friend| walkers[friend as usize].spot = terrain.slide(walkers[friend as usize].spot, offset));
    }
}
