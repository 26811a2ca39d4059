//! What every agent can know of the others and of the shot. It is brought up to date between steps.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{Affine3A, Vec3};
use walla_base::math::plan;
use walla_crowd::{Beat, Clock};

use crate::leaders::Trail;
use crate::movers::Mover;
use crate::neighbours::{Glimpse, Neighbours};
use crate::walker::{Step, Walker};
use crate::walkers::Walkers;
use crate::{Action, Direction, Event, Order, Target, Trigger};

#[derive(Default)]
pub(crate) struct World {
    pub everyone: Neighbours,
    /// Each group's agents.
    pub groups: Vec<Range<u32>>,
    /// For each group, how far the grid has it over its own space, and that space's place in the world.
    pub decks: Vec<(f32, Affine3A)>,
    /// When each signal was last given.
    pub signals: Vec<Option<Beat>>,
    /// For each group whose arrival is waited for: whether it travels, and when it last stopped.
    pub arrivals: BTreeMap<usize, (bool, Option<Beat>)>,
    /// Where each leader has been.
    pub trails: BTreeMap<u32, Trail>,
    /// The props that are in the way.
    pub movers: Vec<Mover>,
    /// Whether anyone is pinned, and whether their cues can bear on others.
    pub has_frozen: bool,
    pub hears_the_frozen: bool,
    /// Whether anyone may become a ragdoll.
    pub has_falls: bool,
    /// Whether any cue gives a signal.
    has_signallers: bool,
}

impl World {
    pub fn new(direction: &Direction, groups: Vec<Range<u32>>, movers: Vec<Mover>) -> Self {
        let mut world = Self { groups, movers, signals: vec![None; direction.signals.len()], ..Self::default() };
        world.has_falls = direction.groups.iter().any(crate::GroupDirection::has_falls);
        world.decks = direction.groups.iter().map(|group| (group.lift(), Affine3A::IDENTITY)).collect();
        for cue in direction.groups.iter().flat_map(|group| &group.cues) {
            if let Some(Event::GroupArrival(group)) = cue.when.as_ref().and_then(|when| when.event.as_ref()) {
                world.arrivals.insert(*group, (false, None));
            }
            if let Action::Trail { leader, .. } = &cue.action {
                world.trails.extend(world.agents_of(leader).map(|leader| (leader, Trail::default())));
            }
            let listens =
                |when: &Trigger| when.neighbour.is_some() || matches!(when.event, Some(Event::GroupArrival(_)));
            let is_shared = matches!(cue.action, Action::Queue { .. }) || matches!(cue.order, Order::Formation(_));
            world.hears_the_frozen |= cue.signal.is_some() || is_shared || cue.when.as_ref().is_some_and(listens);
            world.has_signallers |= cue.signal.is_some();
        }
        world
    }

    /// The agents that a target stands for.
    pub fn agents_of(&self, target: &Target) -> Range<u32> {
        match *target {
            Target::Point(_) => 0..0,
            Target::Group(group) => self.groups[group].clone(),
            Target::Agent(group, index) => self.groups[group].start + index..self.groups[group].start + index + 1,
        }
    }

    /// For the step that runs from `beat` up to `horizon`. Everyone has been noted as they are.
    pub fn update(
        &mut self,
        walkers: &mut Walkers,
        direction: &Direction,
        clock: &Clock,
        (beat, horizon): (Beat, Beat),
    ) {
        self.everyone.index();
        for (last, signal) in self.signals.iter_mut().zip(&direction.signals) {
            let beats = signal.frames.iter().map(|&frame| clock.beat_of_frame(frame).round() as Beat);
            *last = beats.take_while(|&given| given < horizon).last().max(*last);
        }
        for walker in walkers.all.iter_mut().take_while(|_| self.has_signallers) {
            walker.script.given.drain(..).for_each(|signal| self.signals[signal] = Some(horizon - 1));
        }
        for (&group, (travels, stopped)) in &mut self.arrivals {
            let now = walkers.of(self.groups[group].clone()).any(Walker::is_under_way);
            *stopped = if *travels && !now { Some(beat) } else { *stopped };
            *travels = now;
        }
        self.movers.iter_mut().for_each(|mover| mover.look_ahead(beat / clock.key_beats));
        self.trails.iter_mut().for_each(|(&leader, trail)| trail.follow(&walkers[leader as usize]));
    }
}

impl Walker {
    /// Where a target is, in the space that this agent walks in. Of a group, the nearest other agent within `reach`.
    pub fn find(&self, step: &Step, target: &Target, reach: f32) -> Option<Vec3> {
        /// A group that is larger than this is looked for through the grid.
        const FEW: usize = 48;
        let own_from_world =
            |point: Vec3| step.company.deck.map_or(point, |deck| deck.inverse().transform_point3(point));
        if let Target::Point(keys) = target {
            let point =
                Some(keys.at(step.frame())).filter(|&point| plan(point - self.whereabouts(step)).length() <= reach)?;
            return Some(own_from_world(point));
        }
        let (agents, here, mut nearest) = (step.world.agents_of(target), self.spot.position, (reach, None));
        let mut weigh = |other: &Glimpse| {
            let (lift, deck) = step.world.decks[other.sign.group as usize];
            let point = other.position - Vec3::Y * lift;
            let point = if lift == self.lift { point } else { own_from_world(deck.transform_point3(point)) };
            let distance = plan(point - here).length();
            if distance <= nearest.0 && agents.contains(&other.sign.agent) && other.sign.agent != self.agent {
                nearest = (distance, Some(point));
            }
            false
        };
        let is_beside = |&group: &usize| step.world.decks[group].0 == self.lift;
        if agents.len() > FEW && matches!(target, Target::Group(group) if is_beside(group)) {
            step.world.everyone.each_within(self.in_grid(), reach, u64::MAX, weigh);
        } else {
            agents.clone().filter_map(|agent| step.world.everyone.glimpse(agent)).any(|other| weigh(&other));
        }
        nearest.1
    }
}
