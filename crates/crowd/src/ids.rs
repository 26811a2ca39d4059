//! Tells users what is wrong with an agent's ID.

use walla_base::{Diagnostic, Result, nearest_name};

use crate::{AgentId, Roster};

impl Roster {
    /// As [`find`](Self::find), with an error that says what IDs there are. The caller adds the place.
    pub fn agent(&self, id: &str) -> Result<AgentId> {
        self.find(id).ok_or_else(|| {
            let typed = id.rsplit_once('_').map_or(id, |(group, _)| group);
            let names = || self.groups.iter().map(|group| group.name.as_str());
            let hint = match self.groups.iter().find(|group| group.name == typed) {
                Some(group) => format!("{typed:?} has {} agents, counted from {typed}_0", group.agents.len()),
                None => {
                    let shown =
                        nearest_name(typed, names()).map_or_else(|| names().take(24).collect(), |near| vec![near]);
                    let shown: Vec<_> = shown.iter().map(|name| format!("{name:?}")).collect();
                    format!("an ID is GROUP_INDEX, and the crowd has {}", shown.join(", "))
                }
            };
            Diagnostic::error(format!("no agent is called {id:?}")).hint(hint).into()
        })
    }
}
