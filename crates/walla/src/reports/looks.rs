//! `walla cast`: the looks of a shot's agents.

use serde_json::{Map, Value, json};
use walla_base::{Diagnostic, Diagnostics, FrameRange, Place, Result, files};
use walla_crowd::{AgentId, Crowd, Look};
use walla_rig::casting::{Candidate, Diagram};

use super::face_sheet;
use super::line_up;
use crate::delivery::export::find_agents;
use crate::describe::rounded;
use crate::staging::bill::Booking;
use crate::{Sheets, Shot};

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
        "height": rounded(f64::from(look.measure(|body| body.height) * own.scale) / crowd.roster().space.metres_per_unit),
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

/// How many looks a cast's rules allow, and how often `agents` drew each part.
fn tally(cast: &Booking, crowd: &Crowd, agents: impl Iterator<Item = AgentId>) -> Result<(u128, Value)> {
    let (rules, count) = (&cast.book.rules, Diagram::new(&cast.book.rules)?.combinations());
    let mut tallies: Vec<Vec<u64>> = rules.slots.iter().map(|slot| vec![0; slot.1.len()]).collect();
    for agent in agents {
        let options =
            std::iter::once(&crowd.roster().agents[agent.index()].member).chain(crowd.look_of(agent).options());
        tallies.iter_mut().zip(options).for_each(|(tally, &option)| tally[usize::from(option)] += 1);
    }
    let slot = |((name, options), tally): (&(String, Vec<Candidate>), Vec<u64>)| {
        let drawn = options.iter().zip(tally).map(|(option, count)| (option.name.clone(), json!(count)));
        json!({ "slot": name, "drawn": drawn.collect::<Map<_, _>>() })
    };
    let slots: Value = rules.slots.iter().zip(tallies).map(slot).collect();
    Ok((count, json!({ "cast": cast.plan.name, "combinations": counted(count), "slots": slots })))
}

impl Shot<'_> {
    /// Lists its casts and its agents' looks, and draws any sheets.
    pub(crate) fn looks(&self, sheets: &Sheets, diagnostics: &mut Diagnostics) -> Result<Value> {
        for path in sheets.looks.iter().chain(&sheets.faces) {
            let fault = |cause: &str| Diagnostic::error(cause).at(Place::file(path));
            diagnostics.extend((files::extension(path) != "png").then(|| fault("a sheet's name has to end in .png")));
            let empty = || fault("this shot has no agents to draw").hint("add a [[group]] with a `count`");
            diagnostics.extend(self.plan.castings.is_empty().then(empty));
        }
        diagnostics.stop_on_errors()?;
        let (bill, first) = (self.bill(diagnostics)?, self.plan.direction.frames.first);
        let cache = self.edited_from(&bill, diagnostics)?.0;
        let mut crowd = Crowd::open(&cache.path, Some(FrameRange { first, last: first }))?;
        let chosen = sheets.agents.as_ref().map(|names| find_agents(&crowd, names)).transpose()?;
        let present: Vec<_> = crowd.agents().filter(|&agent| crowd.is_ever_present(agent)).collect();
        let mut casts = Vec::new();
        for index in 0..self.plan.casts.len() {
            casts.push(match bill.casts.iter().position(|cast| cast.index == index) {
                Some(at) => {
                    let is_own = |agent: &AgentId| usize::from(crowd.roster().agents[agent.index()].cast) == at;
                    tally(&bill.casts[at], &crowd, present.iter().copied().filter(is_own))?
                }
                None => tally(&self.booking(index, diagnostics)?, &crowd, std::iter::empty())?,
            });
        }
        let total = casts.iter().fold(0u128, |sum, cast| sum.saturating_add(cast.0));
        let agents: Value = chosen.as_ref().unwrap_or(&present).iter().map(|&agent| describe(&crowd, agent)).collect();
        if let Some(path) = &sheets.looks {
            crowd.stand_still();
            line_up::draw(&crowd, chosen.clone(), (path, sheets.is_draft), &self.watching)?;
        }
        if let Some(path) = &sheets.faces {
            face_sheet::draw(&crowd, chosen.as_deref(), (path, sheets.is_draft), &self.watching, diagnostics)?;
        }
        let approved = crowd.casts().iter().enumerate().skip(bill.casts.len()).map(|(at, (name, _))| {
            let own = present.iter().filter(|agent| usize::from(crowd.roster().agents[agent.index()].cast) == at);
            json!({ "cast": name, "frozen": own.count() })
        });
        let casts: Value = casts.into_iter().map(|cast| cast.1).chain(approved).collect();
        Ok(json!({ "combinations": counted(total), "casts": casts, "agents": agents }))
    }
}
