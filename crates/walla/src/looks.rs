//! Lists the looks of a shot's agents.

use serde_json::{Map, Value, json};
use walla_base::{Diagnostics, FrameRange, Result};
use walla_crowd::{AgentId, Crowd, Look};
use walla_rig::casting::Diagram;

use crate::Shot;
use crate::describe::rounded;

/// A look's body, and its part in each slot.
pub(crate) fn named(look: Look) -> Value {
    let slots = look.wardrobe.slots.iter().zip(look.options()).map(|((slot, parts), &option)| {
        (if slot == "body" { "body_slot" } else { slot }.to_owned(), json!(parts[usize::from(option)]))
    });
    Value::Object(std::iter::once(("body".to_owned(), json!(look.member.body.name))).chain(slots).collect())
}

fn describe(crowd: &Crowd, agent: AgentId) -> Value {
    let (look, own) = (crowd.look_of(agent), &crowd.roster().agents[agent.index()]);
    let mut all = json!({
        "id": crowd.roster().name(agent),
        "look": named(look),
        "height": rounded(look.measure(|body| body.height) * own.scale),
    });
    let dials: Map<_, _> = look
        .wardrobe
        .dials
        .iter()
        .zip(look.dials())
        .map(|(dial, value)| (dial.0.clone(), json!(rounded(value))))
        .collect();
    if !dials.is_empty() {
        all["dials"] = dials.into();
    }
    if let Some((other, share)) = look.toward {
        (all["toward"], all["blend"]) = (json!(other.body.name), json!(rounded(share)));
    }
    all
}

/// JSON has no whole number beyond 64 bits.
fn counted(count: u128) -> Value {
    u64::try_from(count).map_or_else(|_| json!(count as f64), Value::from)
}

impl Shot<'_> {
    pub(crate) fn looks(&self, diagnostics: &mut Diagnostics) -> Result<(Value, Crowd)> {
        let (bill, first) = (self.bill(diagnostics)?, self.plan.direction.frames.first);
        let crowd =
            Crowd::open(&self.edited_from(&bill, diagnostics)?.0.path, Some(FrameRange { first, last: first }))?;
        let agents: Vec<_> = crowd.agents().filter(|&agent| crowd.is_ever_present(agent)).collect();
        let (mut casts, mut total) = (Vec::new(), 0u128);
        for (index, cast) in bill.casts.iter().enumerate() {
            let (rules, count) = (&cast.book.rules, Diagram::new(&cast.book.rules)?.combinations());
            let mut tallies: Vec<Vec<u64>> = rules.slots.iter().map(|slot| vec![0; slot.1.len()]).collect();
            for agent in agents.iter().filter(|agent| usize::from(crowd.roster().agents[agent.index()].cast) == index) {
                let options = std::iter::once(&crowd.roster().agents[agent.index()].member)
                    .chain(crowd.look_of(*agent).options());
                tallies.iter_mut().zip(options).for_each(|(tally, &option)| tally[usize::from(option)] += 1);
            }
            let slot = |((name, options), tally): (&(String, Vec<walla_rig::casting::Candidate>), Vec<u64>)| {
                let drawn = options.iter().zip(tally).map(|(option, count)| format!("{} {count}", option.name));
                json!({ "slot": name, "drawn": drawn.collect::<Vec<_>>().join(", ") })
            };
            let slots: Value = rules.slots.iter().zip(tallies).map(slot).collect();
            casts.push(json!({ "cast": cast.plan.name, "combinations": counted(count), "slots": slots }));
            total = total.saturating_add(count);
        }
        let agents: Value = agents.into_iter().map(|agent| describe(&crowd, agent)).collect();
        Ok((json!({ "combinations": counted(total), "casts": casts, "agents": agents }), crowd))
    }
}
