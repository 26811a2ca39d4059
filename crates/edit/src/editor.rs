//! Applies edits to a crowd, one after another.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use glam::Vec3;
use rayon::prelude::*;
use walla_anim::Playhead;
use walla_base::{Diagnostic, Diagnostics, Random, Result, did_you_mean};
use walla_crowd::{
    Agent, AgentId, Beat, Carriage, Cast, Clock, Crowd, Member, Recipe, RootSpace, Roster, Sight, Support, Track, plant,
};
use walla_rig::Character;
use walla_rig::casting::{Call, Rules};
use walla_scene::{Camera, Ground, Prop, PropRole};

use crate::holding::Turn;
use crate::performance::Performance;
use crate::sculpt::Sculpt;
use crate::swap::gesture;
use crate::{Edit, Selections, Swap};

/// A beat that is long before any shot, and its negative long after.
pub(crate) const LONG_AGO: Beat = -(1 << 29);

/// Retimes that add up to more than this would need a track many times the shot's length.
const FASTEST_CLIP: f64 = 30.0;

/// What is around a crowd.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    /// What feet are planted on.
    pub ground: &'a Ground,
    /// All of the shot's props.
    pub props: &'a [Prop],
    /// The camera.
    pub camera: &'a Camera,
    /// The picture's width and height.
    pub size: [u32; 2],
    /// Those of the crowd's first casts, which are the shot's own.
    pub rules: &'a [Rules],
    /// Beside its first groups: an index into those, and what the group asks of that cast.
    pub calls: &'a [(usize, Call)],
    /// Each file that an edit takes keys from.
    pub takes: &'a BTreeMap<PathBuf, Character>,
    /// Where ragdolls fall.
    pub worlds: walla_crowd::Worlds<'a>,
}

/// A crowd, all of whose frames are loaded, and what edits have changed of it.
pub struct Editor<'a> {
    pub(crate) crowd: &'a Crowd,
    pub(crate) stage: Stage<'a>,
    pub(crate) roster: Roster,
    pub(crate) changed: BTreeMap<AgentId, Recipe>,
    /// Those whose footfalls are out of date.
    pub(crate) unplanted: BTreeSet<AgentId>,
    pub(crate) sculpts: Vec<Sculpt>,
    pub(crate) turns: Vec<Turn>,
    /// For each track that is a platform's, its ground in its own space.
    decks: Vec<Option<Ground>>,
}

/// What one edit is to all of its agents.
struct Job<'a> {
    edit: &'a Edit,
    /// Those whom it selects. The rest of its agents are carried by them.
    selected: &'a [AgentId],
    sight: Option<Sight>,
    /// The mean of their places as it starts.
    middle: Vec3,
}

impl<'a> Editor<'a> {
    /// Nothing is changed yet.
    pub fn new(crowd: &'a Crowd, stage: Stage<'a>) -> Self {
        let deck = |track: &Track| {
            let prop = stage.props.iter().find(|prop| prop.role == PropRole::Platform && prop.name == track.name)?;
            Some(Ground::new(Some(&prop.set)))
        };
        let (roster, decks) = (crowd.roster().clone(), crowd.roster().tracks.iter().map(deck).collect());
        let (changed, unplanted, sculpts, turns) = Default::default();
        Self { crowd, stage, roster, changed, unplanted, sculpts, turns, decks }
    }

    /// Who is in the edited crowd.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// An agent's whole recipe. Call [`plant`](Self::plant) after the last edit.
    pub fn recipe(&self, agent: AgentId) -> Recipe {
        self.changed.get(&agent).cloned().unwrap_or_else(|| self.crowd.whole_recipe(agent))
    }

    pub(crate) fn cast(&self, agent: AgentId) -> &'a Cast {
        &self.crowd.casts()[usize::from(self.roster.agents[agent.index()].cast)].1
    }

    pub(crate) fn member(&self, agent: AgentId) -> &'a Member {
        &self.cast(agent).members[usize::from(self.roster.agents[agent.index()].member)]
    }

    /// What is stood on in a space.
    pub(crate) fn ground(&self, space: RootSpace) -> Option<&Ground> {
        match space {
            RootSpace::World => Some(self.stage.ground),
            RootSpace::Prop(track) => self.decks.get(track as usize)?.as_ref(),
            RootSpace::Joint(..) => None,
        }
    }

    fn beat(&self, frame: f64) -> Beat {
        (self.roster.clock.beat_of_frame(frame).round() as Beat).clamp(LONG_AGO, -LONG_AGO)
    }

    /// Makes one edit, and gives the agents that it touched. Its faults go to `diagnostics`. `spares` is asked of each
    /// agent that it selects, by ID.
    pub fn apply(
        &mut self,
        edit: &Edit,
        mut spares: impl FnMut(String) -> bool,
        remembered: &mut Selections,
        diagnostics: &mut Diagnostics,
    ) -> Vec<AgentId> {
        let mut selected = self.select(edit, remembered, diagnostics);
        let named = selected.clone();
        selected.retain(|&agent| !spares(self.roster.name(agent)));
        let mut agents = self.with_the_carried(&selected, edit);
        diagnostics.extend(self.doubt(edit, &agents).map(|warning| warning.at(edit.place.clone())));
        if let Some(cast) = selected.first().map(|&agent| self.cast(agent)) {
            diagnostics.extend(edit.acting.doubts(cast));
            diagnostics.extend(edit.gaze.as_ref().and_then(|gaze| gaze.doubt(cast)));
        }
        if let Some(name) = edit.duplicate.as_ref().filter(|_| !agents.is_empty()) {
            let copies = self.duplicate(name, &agents).map_err(|error| error.or_at(&edit.place));
            let Some(copies) = diagnostics.keep(copies) else { return Vec::new() };
            selected = selected.iter().filter_map(|agent| Some(copies[agents.binary_search(agent).ok()?])).collect();
            agents = copies;
        }
        if let Some(recast) = &edit.recast {
            let warnings = self.recast(&selected, recast).map_err(|error| error.or_at(&edit.place));
            let warnings = diagnostics.keep(warnings);
            diagnostics.extend(warnings.into_iter().flatten());
        }
        let sight =
            edit.gaze.as_ref().and_then(|gaze| diagnostics.keep(gaze.sight(&mut self.roster, self.stage.props)));
        let start = edit.start().unwrap_or(self.roster.frames.first.into());
        let middle = selected.iter().map(|&agent| self.root_in_space(agent, start).0.as_vec3()).sum::<Vec3>()
            / selected.len().max(1) as f32;
        let old_ways: Vec<_> =
            selected.iter().filter(|_| edit.animating.step_around.is_some()).map(|&own| (own, self.way(own))).collect();
        let job = Job { edit, selected: &selected, sight, middle };
        let results: Vec<_> = agents.par_iter().map(|&agent| self.edited(agent, &job)).collect();
        // Each fault is told once, of the first agent that has it.
        let mut told = BTreeSet::new();
        for (&agent, result) in agents.iter().zip(results) {
            let Some((recipe, own, warning)) = diagnostics.keep(result) else { break };
            diagnostics.extend(warning.filter(|warning| told.insert(warning.hint.clone())));
            self.roster.agents[agent.index()] = own;
            self.changed.insert(agent, recipe);
            if edit.changes_steps() {
                self.unplanted.insert(agent);
            }
        }
        let placed = |result: Result<()>| result.map_err(|error| error.or_at(&edit.place));
        diagnostics.keep(placed(self.animate(edit, &selected)));
        if let Some(ragdoll) = &edit.ragdoll {
            diagnostics.keep(placed(self.fell((edit, ragdoll), &selected)));
        }
        if let Some(gap) = edit.animating.step_around {
            let (moved, warnings) = self.step_around(&old_ways, gap);
            diagnostics.extend(warnings.into_iter().map(|warning| warning.at(edit.place.clone())));
            agents = agents.into_iter().chain(moved).collect::<BTreeSet<_>>().into_iter().collect();
        }
        // These two change no recipe, so they are for the frozen too.
        let named = if edit.duplicate.is_some() { selected } else { named };
        if let Some(hold) = edit.animating.hold.as_ref().filter(|_| !named.is_empty()) {
            diagnostics.keep(placed(self.hold(edit, hold, &named)));
        }
        match edit.animating.is_asset {
            Some(true) => self.roster.assets.extend(named),
            Some(false) => self.roster.assets.retain(|agent| !named.contains(agent)),
            None => {}
        }
        agents
    }

    /// Why an edit will not do what was meant to its agents, which are in order.
    fn doubt(&self, edit: &Edit, agents: &[AgentId]) -> Option<Diagnostic> {
        let is_gone = |agent: &AgentId| self.roster.agents[agent.index()].death == Some(LONG_AGO);
        if !edit.remove && agents.iter().all(is_gone) {
            let cause = format!(
                "{} was removed by an earlier edit, so this one does not show",
                self.roster.name(*agents.first()?)
            );
            return Some(Diagnostic::warning(cause).hint("edits are made in order"));
        }
        let gets_off = |&agent: &AgentId| {
            self.carrier(agent).is_some_and(|mount| agents.binary_search(&mount).is_ok())
                && self.recipe(agent).stretches.len() > 1
        };
        let mut everyone = (0..self.roster.agents.len() as u32).map(AgentId);
        if edit.changes_place()
            && let Some(rider) = everyone.find(gets_off)
        {
            let cause = format!("{} leaves its mount, and still lands where it did before", self.roster.name(rider));
            return Some(Diagnostic::warning(cause).hint("change the mount's `place` or its cues instead"));
        }
        let outcome = match (&edit.duplicate, edit.changes_time()) {
            (Some(_), _) => "is copied without its mount, so two share the saddle",
            (None, true) => "is retimed without its mount, so falls out of phase",
            (None, false) => return None,
        };
        let is_parted = |&&agent: &&AgentId| {
            self.carrier(agent).is_some_and(|mount| agents.binary_search(&mount).is_err())
                && self.recipe(agent).carriage.support == Support::Saddle
        };
        let rider = self.roster.name(*agents.iter().find(is_parted)?);
        Some(Diagnostic::warning(format!("{rider} {outcome}")).hint("edit the mount, and its rider goes with it"))
    }

    /// Riders are copied, removed and retimed with their mounts.
    fn with_the_carried(&self, selected: &[AgentId], edit: &Edit) -> Vec<AgentId> {
        let mut all: BTreeSet<_> = selected.iter().copied().collect();
        if edit.duplicate.is_some() || edit.remove || edit.changes_time() {
            for agent in (0..self.roster.agents.len() as u32).map(AgentId) {
                if self.carrier(agent).is_some_and(|carrier| all.contains(&carrier)) {
                    all.insert(agent);
                }
            }
        }
        all.into_iter().collect()
    }

    pub(crate) fn carrier(&self, agent: AgentId) -> Option<AgentId> {
        let opening = self.roster.clock.rate.time(self.roster.frames.first.into());
        match self.changed.get(&agent).unwrap_or_else(|| self.crowd.recipe(agent, opening)).stretches[0].space {
            RootSpace::Joint(carrier, _) => Some(carrier),
            RootSpace::World | RootSpace::Prop(_) => None,
        }
    }

    /// The root of an agent's draws. One who is carried draws as its carrier does, and so stays in step.
    pub(crate) fn random(&self, agent: AgentId) -> Random {
        let own = || self.roster.random_of(agent).named("edit");
        self.carrier(agent).map_or_else(own, |carrier| self.random(carrier))
    }

    /// One agent after an edit, and perhaps a warning.
    fn edited(&self, agent: AgentId, job: &Job) -> Result<(Recipe, Agent, Option<Diagnostic>)> {
        let (edit, mut recipe, mut own) = (job.edit, self.recipe(agent), self.roster.agents[agent.index()]);
        let mut warning = None;
        if edit.remove {
            // Half a frame before, so that they are gone from that frame's whole shutter.
            let gone = edit.start().map_or(LONG_AGO, |frame| self.beat(frame - 0.5));
            own.death = Some(own.death.map_or(gone, |death| death.min(gone)));
        }
        if edit.changes_steps() {
            if recipe.stretches.len() > 1 {
                let cause =
                    format!("{} gets on or off something, so its motion cannot be edited", self.roster.name(agent));
                let hint = "it can be removed, duplicated, or given a `look_at`";
                return Err(Diagnostic::error(cause).at(edit.place.clone()).hint(hint).into());
            }
            let mut performance = self.performance(agent, &mut recipe, &mut own);
            warning = self.perform(agent, job, &mut performance)?.map(|warning| warning.at(edit.place.clone()));
        }
        let is_selected = job.selected.binary_search(&agent).is_ok();
        let from = edit.start().map_or(LONG_AGO, |frame| self.beat(frame));
        let until = edit.frames.map_or(-LONG_AGO, |[_, last]| self.beat(last));
        recipe
            .layers
            .extend(edit.acting.layers(&self.roster.clock, (from, until), self.random(agent)).filter(|_| is_selected));
        if let Some((gaze, sight)) =
            edit.gaze.as_ref().zip(job.sight.filter(|&it| it != Sight::Agent(agent) && is_selected))
        {
            recipe.layers.push(gaze.layer(sight, &self.roster.clock, (from, until), self.random(agent)));
        }
        if let Some(swap) = edit.play.as_ref().filter(|swap| is_selected && !swap.joints.is_empty()) {
            let (clip, random) = (self.clip(agent, swap, self.random(agent))?, self.random(agent).named("rate"));
            let beats =
                (edit.start().map_or(0, |frame| self.beat(frame)), edit.frames.map(|[_, last]| self.beat(last)));
            let rate = swap.rate.map_or(1.0, |rate| rate.draw(random) as f32);
            recipe.layers.push(gesture(self.cast(agent), swap, (clip, rate), beats, &self.roster.clock)?);
        }
        Ok((recipe, own, warning))
    }

    pub(crate) fn performance<'b>(
        &'b self,
        agent: AgentId,
        recipe: &'b mut Recipe,
        own: &'b mut Agent,
    ) -> Performance<'b> {
        Performance {
            size: self.cast(agent).look(own, &[]).measure(|body| body.fit.scale) * own.scale,
            recipe,
            agent: own,
            motion: &self.cast(agent).motion,
            clock: self.roster.clock,
            held: Roster::keys(&self.roster.clock, self.roster.frames),
        }
    }

    /// Changes an agent's track and its clips.
    fn perform(&self, agent: AgentId, job: &Job, performance: &mut Performance) -> Result<Option<Diagnostic>> {
        let (edit, random, name) = (job.edit, self.random(agent), || self.roster.name(agent));
        let (from, span) = (edit.start().map(|at| self.beat(at)), edit.frames.map(|all| all.map(|at| self.beat(at))));
        let until = span.map(|[_, until]| until);
        let ground = self.ground(performance.recipe.stretches[0].space);
        let clearance = ground.and_then(|ground| performance.clearance(ground));
        let mut anchor = from.unwrap_or(0);
        if let Some(delay) = edit.delay {
            let beats = (delay.draw(random.named("delay")) * f64::from(Clock::FRAME_BEATS)).round() as Beat;
            performance.delay(beats);
            anchor = anchor.max(beats);
        }
        if let Some(rate) = edit.retime.map(|rate| rate.draw(random.named("retime"))) {
            if performance.recipe.spans.iter().any(|span| f64::from(span.pace()) * rate > FASTEST_CLIP) {
                let cause =
                    format!("after this edit, {} would play at over {FASTEST_CLIP} times its clips' rate", name());
                return Err(Diagnostic::error(cause)
                    .at(edit.place.clone())
                    .hint("each `retime` multiplies those before it")
                    .into());
            }
            performance.retime(rate, from, until);
        }
        let is_selected = job.selected.binary_search(&agent).is_ok();
        if let Some(swap) = edit.play.as_ref().filter(|swap| is_selected && swap.joints.is_empty()) {
            let (clip, rate) =
                (self.clip(agent, swap, random)?, swap.rate.map(|it| it.draw(random.named("rate")) as f32));
            performance.swap(clip, rate, from.unwrap_or(0), until);
        }
        if let Some(carrier) = self.carrier(agent) {
            let is_left = edit.changes_place() && is_selected && job.selected.binary_search(&carrier).is_err();
            let warning = || Diagnostic::warning(format!("{} is carried, so it stays where it is", name()));
            return Ok(is_left.then(|| warning().hint("edit the agent that carries it")));
        }
        if let Some(points) = &edit.path {
            let own = self.root_in_space(agent, edit.start().unwrap_or(self.roster.frames.first.into())).0.as_vec3()
                - job.middle;
            performance.reroute(&points.iter().map(|point| point + own).collect::<Vec<_>>(), from);
        }
        edit.turn
            .iter()
            .for_each(|turn| performance.turn(turn.draw(random.named("turn")) as f32, from.unwrap_or(0), span));
        edit.offset.iter().for_each(|&offset| performance.shift(offset, span));
        let lost = ground.zip(clearance).and_then(|(ground, clearance)| performance.lay_on(ground, clearance, anchor));
        let frame = lost.map(|beat| self.roster.frames.first + beat / Clock::FRAME_BEATS);
        Ok(frame.filter(|frame| self.roster.frames.iter().contains(frame)).map(|frame| {
            Diagnostic::warning(format!("{} has no ground under it at frame {frame}", name()))
                .hint("an edit does not steer, so keep it clear of edges and walls")
        }))
    }

    fn clip(&self, agent: AgentId, swap: &Swap, random: Random) -> Result<Playhead> {
        let motion = &self.cast(agent).motion;
        let clip = motion.find(&swap.clip).ok_or_else(|| {
            let near = did_you_mean(&swap.clip, motion.clips.iter().map(|clip| clip.name.as_str()));
            let hint = near.unwrap_or("`walla clips` lists the cast's".to_owned());
            Diagnostic::error(format!("no clip is called {:?}", swap.clip)).at(swap.place.clone()).hint(hint)
        })?;
        Ok(Playhead { clip, mirrored: random.named("mirror").unit() < swap.mirrored, seconds: 0.0 })
    }

    /// Plants the feet of all whose tracks or clips have changed.
    pub fn plant(&mut self) {
        let mut changed = std::mem::take(&mut self.changed);
        changed.par_iter_mut().filter(|(agent, _)| self.unplanted.contains(agent)).for_each(|(&agent, recipe)| {
            let own = &self.roster.agents[agent.index()];
            let body = (&*self.cast(agent).look(own, &[]).fit(), own.scale);
            // Feet find the ground only in the world, so a deck stands in for that.
            let (space, ground) = (recipe.stretches[0].space, self.ground(recipe.stretches[0].space));
            recipe.stretches[0].space = if ground.is_some() { RootSpace::World } else { space };
            plant(recipe, &self.cast(agent).motion, body, &self.roster.clock, ground.unwrap_or(self.stage.ground));
            recipe.stretches[0].space = space;
        });
        self.changed = changed;
        for agent in std::mem::take(&mut self.unplanted) {
            let is_rider = self.changed[&agent].carriage.support == Support::Saddle;
            if let Some(mount) = self.carrier(agent).filter(|_| is_rider) {
                let carriage = Carriage::riding(&self.recipe(mount), &self.roster.clock);
                self.changed.entry(agent).and_modify(|recipe| recipe.carriage = carriage);
            }
        }
    }
}
