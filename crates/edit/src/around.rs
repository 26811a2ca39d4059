//! Moves those who are in the way of a new path aside, and back again. Nobody is simulated, and nobody else moves.

use std::f32::consts::TAU;
use std::ops::Range;

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use walla_base::Diagnostic;
use walla_base::math::{direction_of, ease_between, heading_of, plan, raised, wrap_angle};
use walla_base::series::rates;
use walla_crowd::{AgentId, RootSpace, Roster, Support};

use crate::Editor;

/// How many ways aside are tried.
const WAYS: u32 = 16;
/// Someone steps aside no faster than this, in metres a second, and takes no fewer seconds than this.
const SIDESTEP: (f32, f32) = (0.45, 0.7);
/// An intrusion of less than this is let be. Metres.
const SLIGHT: f32 = 0.02;
/// Those who are further apart than this in height are on other floors. Metres.
const STOREY: f32 = 1.5;
/// The ground under a step aside may be this much higher or lower. Metres.
const KERB: f32 = 0.3;
/// A pelvis under this is seated or down. Metres, for the standard leg.
const LOW_PELVIS: f32 = 0.7;
/// What a way aside costs beside its length: for each metre by which it crowds a third person, and for a wall or a drop.
const COSTS: (f32, f32) = (6.0, 100.0);

/// An agent's root at each key of the cache, or none while it is not there.
pub(crate) type Way = Vec<Option<Vec3>>;

/// How far apart two are in plan at a key, if they can meet then.
fn between(one: &Way, other: &Way, at: usize) -> Option<Vec2> {
    Some(one[at]? - other[at]?).filter(|apart| apart.y.abs() < STOREY).map(plan)
}

/// One agent who is in another's way.
struct Meeting<'a> {
    own: &'a Way,
    /// The distance that it has to keep at each key.
    wanted: &'a [f32],
    hero: &'a Way,
    keys: Range<usize>,
    radius: f32,
}

impl Editor<'_> {
    pub(crate) fn way(&self, agent: AgentId) -> Way {
        let (own, clock) = (&self.roster.agents[agent.index()], &self.roster.clock);
        let (first, last) = Roster::keys(clock, self.roster.frames);
        (first..=last)
            .map(|key| key * clock.key_beats)
            .map(|beat| own.is_there(beat.into()).then(|| self.root(agent, clock.frame_of_beat(beat))))
            .collect()
    }

    fn radius(&self, agent: AgentId) -> f32 {
        (0.5 * plan(self.member(agent).footprint.size()).max_element()).max(0.13 * self.member(agent).height)
            * self.roster.agents[agent.index()].scale
    }

    /// How far a meeting's agent is moved at each key, if it goes one way, and what that costs.
    fn sidestep(&self, meeting: &Meeting, way: Vec2, others: &[(&Way, f32)]) -> (f32, Vec<Vec2>) {
        let Meeting { own, wanted, hero, keys, radius } = meeting;
        let needed = |at: usize| {
            let apart = between(own, hero, at)?;
            Some(
                (apart.dot(way).powi(2) + wanted[at].powi(2) - apart.length_squared()).max(0.0).sqrt() - apart.dot(way),
            )
        };
        let (far, seconds) = (keys.clone().filter_map(needed).fold(0.0, f32::max), self.roster.clock.key_seconds());
        let ramp = (1.5 * far / SIDESTEP.0).max(SIDESTEP.1) / seconds;
        let share = |at: usize| {
            ease_between(ramp, 0.0, keys.start.saturating_sub(at).max((at + 1).saturating_sub(keys.end)) as f32)
        };
        let offsets: Vec<_> = (0..own.len()).map(|at| way * far * share(at)).collect();
        let (mut crowding, mut is_blocked) = (0.0f32, false);
        for (at, point) in (0..own.len()).filter(|&at| offsets[at] != Vec2::ZERO).filter_map(|at| Some((at, own[at]?)))
        {
            let (ground, edge) = (self.stage.ground, point + raised(offsets[at] + way * *radius * share(at), 0.0));
            let is_clear = |point: Vec3| ground.under(point, KERB).is_some_and(|hit| hit.height > point.y - KERB);
            is_blocked |=
                is_clear(point) && !is_clear(edge) || ground.is_roofed(edge, KERB) && !ground.is_roofed(point, KERB);
            for (apart, room) in
                others.iter().filter_map(|(other, size)| Some((between(own, other, at)?, radius + size)))
            {
                crowding = crowding.max(room.min(apart.length()) - (apart + offsets[at]).length());
            }
        }
        // To go faster or slower than its clips do costs someone more than to veer.
        let step =
            own[keys.start].zip(own[keys.end.min(own.len() - 1)]).map_or(Vec2::ZERO, |(from, to)| plan(to - from));
        let along = step.clamp_length_max(0.3).dot(way).abs() / 0.3;
        (far * (1.0 + along) + COSTS.0 * crowding + if is_blocked { COSTS.1 } else { 0.0 }, offsets)
    }

    /// Moves an agent's track, and says whether it can be moved at all.
    fn veer(&mut self, agent: AgentId, offsets: &[Vec2], met: usize) -> bool {
        let (mut recipe, mut own, first) = (
            self.recipe(agent),
            self.roster.agents[agent.index()],
            Roster::keys(&self.roster.clock, self.roster.frames).0,
        );
        let is_free = matches!(&recipe.stretches[..], [only] if only.space == RootSpace::World)
            && recipe.carriage.support == Support::Ground;
        let mut performance = self.performance(agent, &mut recipe, &mut own);
        let beat = performance.beat_of(first + met as i32);
        let now = performance.leading(beat).playhead(performance.motion, &performance.clock, beat);
        if !is_free
            || performance.motion[now.clip].pelvis(now.seconds).y < LOW_PELVIS
                && self.member(agent).fit.creature.is_none()
        {
            return false;
        }
        let (mut track, seconds) = (performance.track(), performance.clock.key_seconds());
        let (velocities, drifts) =
            (rates(&track.iter().map(|own| own.0.position).collect::<Vec<_>>(), seconds), rates(offsets, seconds));
        for ((key, (root, y)), velocity) in performance.keys().zip(&mut track).zip(velocities) {
            let Some(at) =
                usize::try_from(key - first).ok().filter(|&at| offsets.get(at).is_some_and(|own| *own != Vec2::ZERO))
            else {
                continue;
            };
            let floor = |point: Vec2| self.stage.ground.under(raised(point, *y), KERB).map(|hit| hit.height);
            let rise = floor(root.position + offsets[at]).zip(floor(root.position)).map_or(0.0, |(new, old)| new - old);
            let turn = wrap_angle(heading_of(velocity + drifts[at]) - heading_of(velocity))
                * ease_between(0.3, 0.8, velocity.length());
            (root.position, root.heading, *y) =
                (root.position + offsets[at], root.heading + turn, *y + rise.clamp(-KERB, KERB));
        }
        performance.set_track(*performance.keys().start(), &track);
        self.changed.insert(agent, recipe);
        self.unplanted.insert(agent);
        true
    }

    /// Clears the new ways of some agents, whose old ones are given, by a `gap`. Nobody is moved further off than they
    /// were before. Gives those who were moved, and any warnings.
    pub(crate) fn step_around(&mut self, heroes: &[(AgentId, Way)], gap: f32) -> (Vec<AgentId>, Vec<Diagnostic>) {
        let (mut moved, mut warnings) = (Vec::new(), Vec::new());
        for (hero, old) in heroes {
            let (new, agents) = (self.way(*hero), (0..self.roster.agents.len() as u32).into_par_iter().map(AgentId));
            let is_near = |(agent, way): &(AgentId, Way)| {
                let near = 4.0 * (self.radius(*hero) + self.radius(*agent) + gap);
                self.carrier(*agent).is_none()
                    && (0..way.len()).any(|at| between(way, &new, at).is_some_and(|apart| apart.length() < near))
            };
            let mut near: Vec<_> =
                agents.filter(|agent| agent != hero).map(|agent| (agent, self.way(agent))).filter(is_near).collect();
            for index in
                (0..near.len()).filter(|&index| heroes.iter().all(|own| own.0 != near[index].0)).collect::<Vec<_>>()
            {
                let (agent, radius) = (near[index].0, self.radius(near[index].0));
                let room = radius + self.radius(*hero) + gap;
                let wanted: Vec<_> = (0..new.len())
                    .map(|at| between(&near[index].1, old, at).map_or(room, |own| own.length().min(room)))
                    .collect();
                let mut from = 0;
                loop {
                    let intrusion =
                        |at: usize| between(&near[index].1, &new, at).map_or(0.0, |own| wanted[at] - own.length());
                    let Some(met) = (from..new.len()).find(|&at| intrusion(at) > SLIGHT) else { break };
                    // It keeps aside for as long as the other is anywhere near.
                    let is_far =
                        |&at: &usize| intrusion(at) < -0.5 * room || between(&near[index].1, &new, at).is_none();
                    let keys = (0..met).rfind(is_far).map_or(0, |at| at + 1)
                        ..(met..new.len()).find(is_far).unwrap_or(new.len());
                    from = keys.end;
                    let others: Vec<_> =
                        near.iter().filter(|own| own.0 != agent).map(|own| (&own.1, self.radius(own.0))).collect();
                    let meeting = Meeting { own: &near[index].1, wanted: &wanted, hero: &new, keys, radius };
                    let ways = (0..WAYS)
                        .map(|way| self.sidestep(&meeting, direction_of(TAU * way as f32 / WAYS as f32), &others));
                    let best = ways.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 < COSTS.1);
                    if best.is_some_and(|best| self.veer(agent, &best.1, met)) {
                        near[index].1 = self.way(agent);
                        moved.push(agent);
                        continue;
                    }
                    let key = Roster::keys(&self.roster.clock, self.roster.frames).0 + met as i32;
                    let frame = self.roster.clock.frame_of_beat(key * self.roster.clock.key_beats).round();
                    let cause = format!(
                        "{} cannot step around {} at frame {frame}",
                        self.roster.name(agent),
                        self.roster.name(*hero)
                    );
                    warnings.push(
                        Diagnostic::warning(cause)
                            .hint("they sit, fly, ride or have no room: move them with an edit of their own"),
                    );
                }
            }
        }
        (moved, warnings)
    }
}
