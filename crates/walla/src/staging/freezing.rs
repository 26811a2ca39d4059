//! Joins a shot to the cache that it is frozen to.

use walla_base::{Diagnostic, Diagnostics, Result, files, matches, unknown_name};
use walla_crowd::{AgentId, Beat, Crowd, RootSpace, Roster, cast_blocks};
use walla_shot::FreezePlan;
use walla_sim::{Approval, Direction, GroupDirection};

use super::caches::CastBlock;
use crate::Shot;
use crate::store::Key;

/// The approved crowd, and the [`releases`] of its agents.
pub(super) struct Pins(Crowd, Vec<Option<Beat>>);

impl Pins {
    /// That of the agent with an ID, which is none if it was not approved.
    pub fn release(&self, id: &str) -> Option<Beat> {
        self.1[self.0.roster().find(id)?.index()]
    }
}

impl Shot<'_> {
    /// `key`, with the approved cache and who is excepted from it.
    pub(crate) fn with_freeze(&self, key: Key) -> Result<Key> {
        let Some(plan) = &self.plan.freeze else { return Ok(key) };
        if self.is_own_cache(&plan.cache) {
            let error =
                Diagnostic::error("this is the shot's own cache, which it would write over").at(plan.place.clone());
            return Err(error.hint("keep the approved crowd apart: `walla sim SHOT -o approved.walla`").into());
        }
        let except: Vec<_> = plan.except.iter().map(|each| &each.0).collect();
        Ok(key.with(files::read(&plan.cache)?).with_shown(&(except, plan.from)))
    }

    /// The approved crowd, if the shot is frozen to one that fits it.
    pub(crate) fn approved(&self) -> Result<Option<Crowd>> {
        let Some(plan) = &self.plan.freeze else { return Ok(None) };
        let (crowd, own) = (Crowd::open(&plan.cache, None)?, &self.plan.direction);
        let Roster { clock, frames, .. } = crowd.roster();
        if clock.rate != own.rate || frames.first != own.frames.first || frames.last < own.frames.last {
            let cause = format!(
                "the approved cache has frames {} to {} at {} a second",
                frames.first,
                frames.last,
                clock.rate.fps()
            );
            let hint = "a frozen shot has the same `fps` and first frame, and ends no later";
            return Err(Diagnostic::error(cause).at(plan.place.clone()).hint(hint).into());
        }
        Ok(Some(crowd))
    }

    pub(super) fn pins(&self) -> Result<Option<Pins>> {
        let Some((plan, crowd)) = self.plan.freeze.as_ref().zip(self.approved()?) else { return Ok(None) };
        let releases = releases(plan, &crowd);
        Ok(Some(Pins(crowd, releases)))
    }
}

/// For each approved agent, the beat from which it is simulated: `MAX` for never, and none for afresh.
fn releases(plan: &FreezePlan, approved: &Crowd) -> Vec<Option<Beat>> {
    let roster = approved.roster();
    let from = plan.from.map(|frame| roster.clock.beat_of_frame(frame).round() as Beat);
    let names = |name: &str| plan.except.iter().any(|(pattern, _)| matches(pattern, name));
    let mut all: Vec<Option<Beat>> = Vec::new();
    for agent in approved.agents() {
        let space = approved.recipe(agent, roster.clock.rate.time(roster.frames.first.into())).stretches[0].space;
        all.push(match space {
            _ if names(&roster.group(agent).name) => from,
            _ if names(&roster.name(agent)) => Some(from.unwrap_or(0)),
            // A rider has to keep time with its mount.
            RootSpace::Joint(carrier, _) => all[carrier.index()],
            RootSpace::World | RootSpace::Prop(_) => Some(Beat::MAX),
        });
    }
    all
}

/// Makes room in a direction for every frozen agent, and adds the casts that those need to `blocks`. They share none
/// of the shot's if a later stage `will_change` those.
pub(crate) fn approval<'a>(
    (plan, approved): (&FreezePlan, &'a Crowd),
    direction: &mut Direction,
    (blocks, will_change): (&mut Vec<CastBlock>, bool),
    diagnostics: &mut Diagnostics,
) -> Result<Approval<'a>> {
    let (roster, mut releases) = (approved.roster(), releases(plan, approved));
    let groups = || {
        roster
            .groups
            .iter()
            .map(|group| group.name.as_str())
            .chain(direction.groups.iter().map(|group| group.name.as_str()))
    };
    for (pattern, place) in &plan.except {
        if !groups().any(|name| matches(pattern, name))
            && !approved.agents().any(|agent| matches(pattern, &roster.name(agent)))
        {
            let error = unknown_name(
                format!("no group or agent is called {pattern:?}"),
                pattern,
                "the approved cache",
                groups(),
            );
            diagnostics.push(error.at(place.clone()));
        }
    }
    for group in &roster.groups {
        let own = &mut releases[group.agents.start as usize..group.agents.end as usize];
        let frozen = own.iter().rposition(|release| *release == Some(Beat::MAX)).map_or(0, |last| last as u32 + 1);
        match direction.groups.iter_mut().find(|each| each.name == group.name) {
            Some(kept) => kept.count = kept.count.max(frozen),
            None if frozen == 0 => {}
            None => {
                // With no cues to follow, those who are excepted stay as they were too.
                own.fill(Some(Beat::MAX));
                direction.groups.push(GroupDirection::undirected(&group.name, own.len() as u32, plan.place.clone()));
            }
        }
    }
    let mut casts = Vec::new();
    for (index, (mut name, block)) in cast_blocks(&plan.cache)?.into_iter().enumerate() {
        let needs = |agent: AgentId| {
            usize::from(roster.agents[agent.index()].cast) == index && releases[agent.index()] == Some(Beat::MAX)
        };
        let known = blocks.iter().position(|each| each.1 == block);
        if (known.is_none() || will_change) && approved.agents().any(needs) {
            while blocks.iter().any(|each| each.0 == name) {
                name += "_approved";
            }
            casts.push(blocks.len() as u16);
            blocks.push((name, block));
        } else {
            casts.push(known.map_or(u16::MAX, |known| known as u16));
        }
    }
    diagnostics.stop_on_errors().map(|()| Approval { crowd: approved, casts, releases })
}
