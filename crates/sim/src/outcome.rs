//! What a simulation leaves: its roster, its recipes, its journal, and word of what went wrong.

use std::ops::Range;

use glam::Vec3;
use rayon::prelude::*;
use walla_anim::{ClipId, Curve, Interpolation, Playhead};
use walla_base::series::smooth;
use walla_base::{Diagnostic, Diagnostics, Result};
use walla_crowd::{AgentId, Beat, Clock, Recipe, RootKey, RootSpace, Roster, Span, Stretch, Track, plant};

use crate::spool::{History, Past, Spool};
use crate::walker::{Presence, Walker};
use crate::{Journal, Simulation, Tally};

/// The bell that takes the stairs out of the root's height. Seconds.
const HEIGHT_SIGMA: f32 = 0.17;

fn linear<T>(times: &[f32], values: impl Iterator<Item = T>) -> Curve<T> {
    Curve { times: times.to_vec(), values: values.collect(), interpolation: Interpolation::Linear }
}

/// A simulation that has run.
pub struct Outcome<'a> {
    pub(crate) simulation: Simulation<'a>,
    pub(crate) spool: Spool,
    /// What it could not do well.
    pub tally: Tally,
}

impl Outcome<'_> {
    /// Who is in the crowd.
    pub fn roster(&self) -> &Roster {
        &self.simulation.roster
    }

    /// Why each agent did what it did.
    pub fn journal(&self) -> Journal {
        let Simulation { direction, props, roster, walkers, .. } = &self.simulation;
        let (props, notes) =
            (props.iter().map(|prop| prop.name.clone()), walkers.in_order().map(|one| one.notes.clone()));
        Journal::new(direction, roster, props.collect(), notes.collect())
    }

    /// Some agents' performances, on the ground and with their feet planted. Each is made as it is asked for.
    pub fn recipes(&self, agents: Range<usize>) -> Result<impl ExactSizeIterator<Item = Recipe>> {
        let own = &self.simulation;
        let needed = agents.clone().flat_map(|agent| std::iter::successors(Some(agent), |&agent| own.carrier(agent)));
        let past = self.spool.past(needed, (own.key - own.first_key + 1) as usize)?;
        Ok(agents.map(move |agent| own.recipe(agent, &past)))
    }
}

impl Simulation<'_> {
    pub(crate) fn finish(&mut self, diagnostics: &mut Diagnostics) -> Result<Tally> {
        let is_lost = |walker: &&Walker| !(walker.spot.position + walker.heading).is_finite();
        if let Some(lost) = self.walkers.all.iter().filter(is_lost).min_by_key(|walker| walker.agent) {
            let cause = format!("the position of {} stopped being a number", self.roster.name(AgentId(lost.agent)));
            return Err(Diagnostic::error(cause).at(self.direction.groups[lost.group as usize].place.clone()).into());
        }
        let end = self.key * self.roster.clock.key_beats;
        let mut tally = Tally::default();
        for walker in &self.walkers.all {
            let agent = &mut self.roster.agents[walker.agent as usize];
            (agent.birth, agent.death) =
                walker.pin.as_ref().map_or((walker.birth, walker.death), |pin| (pin.drawn.birth, pin.drawn.death));
            if let Presence::Due(_) = walker.presence {
                agent.birth = Some(end + 1);
            }
            tally.steps += u64::from(walker.spooled_keys);
            tally.forced_steps += u64::from(walker.forced_steps);
            tally.lacks.iter_mut().zip(walker.lacks).for_each(|(all, own)| *all += u64::from(own));
        }
        self.share_fates();
        for (index, prop) in
            self.direction.groups.iter().enumerate().filter_map(|(index, group)| Some((index, group.on?)))
        {
            let (track, all) = (self.track_of(prop), &mut self.roster.tracks);
            let known = all.iter().position(|other| *other == track);
            self.companies[index].track = Some(known.unwrap_or(all.len()) as u32);
            all.extend(known.is_none().then_some(track));
        }
        (0..self.companies.len()).for_each(|group| self.report(group, diagnostics));
        Ok(tally)
    }

    /// A prop's path at every frame.
    fn track_of(&self, prop: usize) -> Track {
        let (clock, prop) = (&self.roster.clock, &self.props[prop]);
        let [first, last] = [self.first_key, self.key].map(|key| key * clock.key_beats / Clock::FRAME_BEATS);
        let frames = || (first - 1..=last + 1).map(|frame| f64::from(frame) + f64::from(clock.first_frame));
        let times: Vec<_> = (first - 1..=last + 1).map(|frame| (f64::from(frame) / clock.rate.fps()) as f32).collect();
        Track {
            name: prop.name.clone(),
            position: linear(&times, frames().map(|frame| prop.path.position.at(frame))),
            rotation: linear(&times, frames().map(|frame| prop.path.rotation(frame))),
        }
    }

    fn report(&self, group: usize, diagnostics: &mut Diagnostics) {
        let (walkers, clock) = (self.walkers_of(group), &self.roster.clock);
        let last = clock.beat_of_frame(self.roster.frames.last.into()) as Beat;
        let is_troubled =
            |one: &&Walker| one.impasse.is_hopeless() || one.presence != Presence::Here || one.hit.is_some();
        let troubled: Vec<_> = walkers.clone().filter(is_troubled).collect();
        let mut warn = |is_one: &dyn Fn(&Walker) -> bool, what: &dyn Fn(&Walker) -> String, hint: &str| {
            let all = troubled.iter().filter(|walker| is_one(walker));
            let Some(first) = all.clone().next() else { return };
            let (name, others) = (self.roster.name(AgentId(first.agent)), all.count() - 1);
            let who = if others == 0 { format!("{name} is") } else { format!("{name} and {others} more are") };
            let warning = Diagnostic::warning(format!("{who} {}", what(first)));
            diagnostics.push(warning.at(self.direction.groups[group].place.clone()).hint(hint));
        };
        warn(
            &|walker| walker.impasse.is_hopeless() && walker.presence == Presence::Here,
            &|_| "stuck as the shot ends".to_owned(),
            "there may be too many for the way that they have to go",
        );
        warn(
            &|walker| matches!(walker.presence, Presence::Due(due) if due < last),
            &|_| "still without room to appear as the shot ends".to_owned(),
            "make the place larger, or spread `emit` over more frames",
        );
        let hit = |walker: &Walker| {
            let (prop, beat) = walker.hit.unwrap_or_default();
            format!(
                "hit by {:?}, from frame {}",
                self.props[usize::from(prop)].name,
                clock.first_frame + beat / Clock::FRAME_BEATS
            )
        };
        warn(
            &|walker| walker.hit.is_some_and(|hit| hit.1 <= last) && self.direction.groups[group].ragdoll.is_none(),
            &hit,
            "leave them room beside its path, and time to get there",
        );
        for (index, cue) in self.direction.groups[group].cues.iter().enumerate().filter(|(_, cue)| cue.arrive.is_some())
        {
            let lateness = walkers.clone().filter_map(|walker| walker.lateness(&self.step_of(group), index));
            if let Some(frames) = lateness.max_by(f64::total_cmp).filter(|&frames| frames > 0.75 * clock.rate.fps()) {
                let warning =
                    Diagnostic::warning(format!("not all arrive in time: the last is {frames:.0} frames late or more"));
                diagnostics
                    .push(warning.at(cue.place.clone()).hint("start them sooner or nearer, or add a faster clip"));
            }
        }
    }

    /// Who is in the crowd.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    pub(crate) fn recipe(&self, agent: usize, past: &Past) -> Recipe {
        let (walker, clock, drawn) = (&self.walkers[agent], &self.roster.clock, &self.roster.agents[agent]);
        let step = self.step_of(walker.group as usize);
        if let Some(pin) = &walker.pin {
            return pin.recipe(drawn.cast);
        }
        let aloft = step.company.group.aloft.as_ref().map(|aloft| self.recipe_aloft(agent, aloft, past));
        if walker.thrown.is_none()
            && let Some(aloft) = aloft
        {
            return aloft;
        }
        let mut recipe = self.on_foot(agent, past);
        let first = self.tumbles.partition_point(|tumble| tumble.agent.index() < agent);
        for (at, tumble) in self.tumbles[first..].iter().take_while(|own| own.agent.index() == agent).enumerate() {
            tumble.lay_over(&mut recipe, (step.company.troupe.cast, drawn), clock, at == 0 && aloft.is_some());
        }
        match aloft.zip(walker.thrown) {
            Some((ridden, key)) => self.dismounted(ridden, recipe, key),
            None => recipe,
        }
    }

    fn on_foot(&self, agent: usize, past: &Past) -> Recipe {
        let (walker, clock, drawn) = (&self.walkers[agent], &self.roster.clock, &self.roster.agents[agent]);
        let step = self.step_of(walker.group as usize);
        let (ground, cast) = (step.terrain.1, step.company.troupe.cast);
        let History { mut keys, mut spans } = past.of(agent);
        // Someone who never appears has done nothing.
        keys.extend(keys.is_empty().then(|| RootKey::new(walker.spot.position, walker.heading)));
        spans.extend(
            spans.is_empty().then(|| Span::new(0, 0, Playhead { clip: ClipId(0), ..Playhead::default() }, 1.0)),
        );
        if step.terrain.0.is_some() && step.company.group.needs_floors() {
            let floor =
                |point: Vec3| ground.under(point, 0.3).map(|hit| hit.height).filter(|height| point.y - height < 0.5);
            let heights: Vec<_> = keys.iter().map(|key| floor(key.point()).unwrap_or(key.point().y)).collect();
            let smoothed = smooth(&heights, HEIGHT_SIGMA / clock.key_seconds());
            keys.iter_mut().zip(smoothed).for_each(|(key, y)| key.position[1] = libm::roundf(y * 1000.0) as i32);
        }
        let stretches = vec![Stretch { space: RootSpace::World, first_key: walker.first_key, keys }];
        let layers = walker
            .layers
            .iter()
            .cloned()
            .chain(walker.asides.iter().flat_map(|aside| aside.layers(&step, walker.random)))
            .collect();
        let mut recipe = Recipe { stretches, spans, layers, ..Recipe::default() };
        // A deck is the ground of its own space.
        plant(&mut recipe, &cast.motion, (&cast.look(drawn, &[]).fit(), drawn.scale), clock, ground);
        recipe.stretches[0].space = step.company.track.map_or(RootSpace::World, RootSpace::Prop);
        recipe
    }
}
