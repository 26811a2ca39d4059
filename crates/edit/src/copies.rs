//! Copies of agents, as a group of their own after all the others, so that no ID changes.

use walla_base::{Diagnostic, Result, limits};
use walla_crowd::{AgentId, Attribute, Group, Palette, RootSpace};

use crate::Editor;

impl Editor<'_> {
    /// Copies agents, which are in order. The copies keep their attributes, and draw colours of their own.
    pub(crate) fn duplicate(&mut self, name: &str, agents: &[AgentId]) -> Result<Vec<AgentId>> {
        if self.roster.groups.iter().any(|group| group.name == name) {
            let error = Diagnostic::error(format!("there is already a group called {name:?}"));
            return Err(error.hint("`duplicate` names the new group that the copies form").into());
        }
        let first = self.roster.agents.len() as u32;
        limits::AGENTS.check(u64::from(first) + agents.len() as u64)?;
        let mut group = Group { name: name.to_owned(), agents: first..first + agents.len() as u32, ..Group::default() };
        for source in self.roster.groups.iter().filter(|source| agents.iter().any(|id| source.agents.contains(&id.0))) {
            let index = |id: &AgentId| source.agents.contains(&id.0).then(|| (id.0 - source.agents.start) as usize);
            let indices: Vec<_> = agents.iter().map(index).collect();
            source.attributes.iter().for_each(|attribute| copy_attribute(attribute, &indices, &mut group.attributes));
            group.palettes.extend(source.palettes.iter().map(|palette| {
                let has = |index: usize| palette.is_for(index);
                Palette { only: Some(indices.iter().map(|index| index.is_some_and(has)).collect()), ..palette.clone() }
            }));
        }
        for (&agent, copy) in agents.iter().zip(group.agents.clone()) {
            let mut recipe = self.recipe(agent);
            for stretch in &mut recipe.stretches {
                if let RootSpace::Joint(carrier, _) = &mut stretch.space {
                    *carrier = agents.binary_search(carrier).map_or(*carrier, |at| AgentId(first + at as u32));
                }
            }
            self.roster.agents.push(self.roster.agents[agent.index()]);
            self.changed.insert(AgentId(copy), recipe);
            if self.unplanted.contains(&agent) {
                self.unplanted.insert(AgentId(copy));
            }
        }
        let copies = group.agents.clone().map(AgentId).collect();
        self.roster.groups.push(group);
        Ok(copies)
    }
}

/// `indices` has, for each copy that comes from the attribute's group, its index there.
fn copy_attribute(source: &Attribute, indices: &[Option<usize>], all: &mut Vec<Attribute>) {
    let at = all.iter().position(|own| own.name == source.name).unwrap_or(all.len());
    if at == all.len() {
        all.push(Attribute { name: source.name.clone(), values: vec![f32::NAN; indices.len()], texts: Vec::new() });
    }
    let earlier_texts = if source.texts.is_empty() { 0.0 } else { all[at].texts.len() as f32 };
    all[at].texts.extend_from_slice(&source.texts);
    for (value, index) in all[at].values.iter_mut().zip(indices) {
        *value = index.and_then(|index| source.values.get(index)).map_or(*value, |own| own + earlier_texts);
    }
}
