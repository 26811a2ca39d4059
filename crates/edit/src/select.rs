//! Finds the agents that an edit is for.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use walla_base::{Diagnostic, Diagnostics, did_you_mean};
use walla_crowd::{AgentId, RootSpace};

use crate::{Area, Edit, Editor};

/// The IDs that areas have selected, by the wording of their selectors.
pub type Selections = BTreeMap<String, Vec<String>>;

impl Editor<'_> {
    /// In order. What areas select is taken from `remembered`, or else added to it.
    pub(crate) fn select(
        &self,
        edit: &Edit,
        remembered: &mut Selections,
        diagnostics: &mut Diagnostics,
    ) -> Vec<AgentId> {
        let (selector, roster, faults) = (&edit.selector, &self.roster, diagnostics.len());
        let mut agents: Vec<AgentId> = match (remembered.get(&selector.wording), &selector.agents) {
            (Some(ids), _) => {
                let found: Vec<_> = ids.iter().filter_map(|id| roster.find(id)).collect();
                let doubt = match ids.iter().find(|id| roster.find(id).is_none()) {
                    _ if found.is_empty() => {
                        Some(Diagnostic::error("none of those whom this edit selected is in the crowd"))
                    }
                    lost => {
                        lost.map(|id| Diagnostic::warning(format!("this edit selected {id}, who is not in the crowd")))
                    }
                };
                let hint = "to select again, delete its entry from NAME.selections.json in the work folder";
                diagnostics.extend(doubt.map(|doubt| doubt.at(edit.place.clone()).hint(hint)));
                found
            }
            (None, Some(ids)) => {
                let find = |(id, place): &(String, _)| roster.agent(id).map_err(|error| error.or_at(place));
                ids.iter().filter_map(|id| diagnostics.keep(find(id))).collect()
            }
            (None, None) => (0..roster.agents.len() as u32).map(AgentId).collect(),
        };
        agents.sort_unstable();
        agents.dedup();
        if !remembered.contains_key(&selector.wording) {
            if let Some((name, place)) = &selector.group {
                let names = || roster.groups.iter().map(|group| group.name.as_str());
                if !names().any(|own| own == name) {
                    let listed = || format!("the crowd has {:?}", names().collect::<Vec<_>>());
                    let hint = did_you_mean(name, names()).unwrap_or_else(listed);
                    diagnostics
                        .push(Diagnostic::error(format!("no group is called {name:?}")).at(place.clone()).hint(hint));
                }
                agents.retain(|&agent| roster.group(agent).name == *name);
            }
            agents.retain(|&agent| {
                let group = roster.group(agent);
                let named = |name: &str| group.value(name, (agent.0 - group.agents.start) as usize);
                selector.condition.as_ref().is_none_or(|condition| condition.holds(&named))
            });
            let frame = edit.start().unwrap_or(roster.frames.first.into());
            agents.retain(|&agent| selector.areas.iter().all(|area| self.is_in(area, agent, frame)));
            if !selector.areas.is_empty() && !agents.is_empty() {
                remembered.insert(selector.wording.clone(), agents.iter().map(|&agent| roster.name(agent)).collect());
            }
        }
        if agents.is_empty() && diagnostics.len() == faults && !remembered.contains_key(&selector.wording) {
            let hint = match selector.areas.is_empty() {
                true => "an agent has to fit all of the edit's `agents`, `group` and `where`".to_owned(),
                false => format!(
                    "nobody is there at frame {}: give `at` another",
                    edit.start().unwrap_or(roster.frames.first.into())
                ),
            };
            diagnostics.push(Diagnostic::error("this edit names no agent").at(edit.place.clone()).hint(hint));
        }
        agents
    }

    fn is_in(&self, area: &Area, agent: AgentId, frame: f64) -> bool {
        let (own, beat) = (&self.roster.agents[agent.index()], self.roster.clock.beat_of_frame(frame));
        let root = self.root(agent, frame);
        own.is_there(beat)
            && match area {
                Area::Region(region) => region.contains(root),
                Area::Screen([a, b]) => {
                    let middle = root + Vec3::Y * (0.5 * self.member(agent).height * own.scale);
                    let view = self.stage.camera.view(frame);
                    let seen = view.rotation.conjugate() * (middle.as_dvec3() - view.position).as_vec3();
                    let [low, high] = view.window(self.stage.size);
                    let share = (seen.truncate() / -seen.z - low) / (high - low);
                    let at = Vec2::new(share.x, 1.0 - share.y);
                    seen.z < 0.0 && at.cmpge(a.min(*b)).all() && at.cmple(a.max(*b)).all()
                }
            }
    }

    /// Where an agent is, with the edits so far. One who is carried is where its carrier is.
    pub(crate) fn root(&self, agent: AgentId, frame: f64) -> Vec3 {
        let (clock, (own, space)) = (&self.roster.clock, self.root_in_space(agent, frame));
        let RootSpace::Prop(track) = space else { return own.as_vec3() };
        self.roster.tracks[track as usize]
            .world_from_track(clock, clock.beat_of_frame(frame))
            .transform_point3(own)
            .as_vec3()
    }

    /// The same in the space that it walks in, which is the world's or a platform's.
    pub(crate) fn root_in_space(&self, agent: AgentId, frame: f64) -> (glam::DVec3, RootSpace) {
        let (clock, beat) = (&self.roster.clock, self.roster.clock.beat_of_frame(frame));
        let recipe = self.changed.get(&agent).unwrap_or_else(|| self.crowd.recipe(agent, clock.rate.time(frame)));
        let stretch = recipe.stretch(clock, beat);
        match stretch.space {
            RootSpace::Joint(carrier, _) => self.root_in_space(carrier, frame),
            space => (stretch.root(clock, beat).0, space),
        }
    }
}
