//! Gives an agent another body, other parts or other dials. It keeps its path and its timing.

use std::collections::btree_map::{BTreeMap, Entry};

use walla_base::{Diagnostic, Place, Result, did_you_mean};
use walla_crowd::{AgentId, Cast, Effect, Member, Palette, RootSpace};
use walla_rig::casting::{Candidate, Diagram, Rule, Rules};
use walla_rig::wardrobe::BUILD;

use crate::{Editor, Recast, Setting};

fn index_of<'a>(
    what: &str,
    (name, place): (&str, &Place),
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize> {
    known.clone().position(|own| own == name).ok_or_else(|| {
        let listed = || format!("there are {:?}", known.clone().take(24).collect::<Vec<_>>());
        let hint = did_you_mean(name, known.clone()).unwrap_or_else(listed);
        Diagnostic::error(format!("no {what} is called {name:?}")).at(place.clone()).hint(hint).into()
    })
}

/// A cast's options at even odds, with no rules.
fn plain_rules(cast: &Cast) -> Rules {
    let even = |name: &String| Candidate { name: name.clone(), odds: 1.0 };
    let bodies = ("body".to_owned(), cast.members.iter().map(|member| even(&member.body.name)).collect());
    let slots = cast.wardrobe.slots.iter().map(|(name, options)| (name.clone(), options.iter().map(even).collect()));
    Rules { slots: std::iter::once(bodies).chain(slots).collect(), rules: Vec::new() }
}

/// What is left of some rules, with the demands before them, once those that the demands break are dropped.
fn obliging(mut rules: Rules, (demands, body): (usize, &str), warnings: &mut Vec<Diagnostic>) -> Result<Diagram> {
    while let Some(clash) = rules.clash(demands)?.filter(|clash| !clash.is_empty()) {
        let quoted: Vec<_> = clash.iter().copied().chain([0]).collect();
        let warning = rules.blame(format!("this recast breaks a rule for those who are {body}"), &quoted);
        warnings.push(Diagnostic { severity: walla_base::Severity::Warning, ..warning });
        rules.rules.remove(clash[clash.len() - 1]);
    }
    Diagram::new(&rules)
}

/// A recast in the terms of one cast.
#[derive(Default)]
struct Order {
    demands: Vec<Rule>,
    body: Option<usize>,
    dials: Vec<(usize, f32)>,
    toward: Option<(u16, Place)>,
}

impl Order {
    fn new(recast: &Recast, cast: &Cast, rules: &Rules) -> Result<Self> {
        let (mut order, dials) = (Self::default(), &cast.wardrobe.dials);
        let names = |slot: usize| rules.slots[slot].1.iter().map(|option| option.name.as_str());
        for (key, setting, place) in &recast.settings {
            match setting {
                Setting::Name(name) if key == "toward" => {
                    order.toward = Some((index_of("body", (name, place), names(0))? as u16, place.clone()));
                }
                Setting::Name(name) => {
                    // A slot can be called `body` too.
                    let has = |slot: &usize| rules.slots[*slot].0 == *key && names(*slot).any(|own| own == name);
                    let keys = rules.slots.iter().map(|slot| slot.0.as_str());
                    let slot =
                        (0..rules.slots.len()).find(has).map_or_else(|| index_of("slot", (key, place), keys), Ok)?;
                    let option = index_of(
                        &if slot == 0 { "body".to_owned() } else { format!("part of the slot {key:?}") },
                        (name, place),
                        names(slot),
                    )?;
                    order.body = order.body.or((slot == 0).then_some(option));
                    order.demands.push(Rule::demand(vec![(slot, option)], place.clone()));
                }
                &Setting::Number(value) => {
                    if dials.is_empty() || key == BUILD && dials.iter().all(|dial| dial.0 != BUILD) {
                        let error = Diagnostic::error(format!("the cast has no dial {key:?}")).at(place.clone());
                        return Err(error
                            .hint(format!("to set it on a few agents alone, give the cast `dials.{key} = 0`"))
                            .into());
                    }
                    let dial = index_of("dial", (key, place), dials.iter().map(|dial| dial.0.as_str()))?;
                    let [low, high] = dials[dial].1;
                    if !(low..=high).contains(&value) {
                        let error = Diagnostic::error(format!("in this cast, `{key}` goes from {low} to {high}"));
                        return Err(error.at(place.clone()).hint("widen its range in the cast's `dials`").into());
                    }
                    order.dials.push((dial, value));
                }
            }
        }
        Ok(order)
    }
}

impl Editor<'_> {
    /// Moves those whom some agents carry from the joints of their `old` bodies to the same joints of their new ones.
    fn reseat(&mut self, agents: &[AgentId], old: &[&Member]) -> Result<()> {
        for rider in (0..self.roster.agents.len() as u32).map(AgentId) {
            let Some(at) = self.carrier(rider).and_then(|mount| agents.binary_search(&mount).ok()) else { continue };
            let (mut recipe, old, new) = (self.recipe(rider), old[at], self.member(agents[at]));
            for stretch in &mut recipe.stretches {
                let RootSpace::Joint(_, joint) = &mut stretch.space else { continue };
                let name = &old.body.skeleton[*joint].name;
                let role = old.roles.iter().find(|role| role.1 == *joint);
                let played = role.and_then(|role| new.roles.iter().find(|own| own.0 == role.0)).map(|own| own.1);
                *joint =
                    new.body.skeleton.ids().find(|&own| new.body.skeleton[own].name == *name).or(played).ok_or_else(
                        || {
                            Diagnostic::error(format!(
                                "{} is carried on {name:?}, which {} lacks",
                                self.roster.name(rider),
                                new.body.name
                            ))
                        },
                    )?;
            }
            self.changed.insert(rider, recipe);
        }
        Ok(())
    }

    /// Recasts agents, and gives any warnings.
    pub(crate) fn recast(&mut self, agents: &[AgentId], recast: &Recast) -> Result<Vec<Diagnostic>> {
        let (mut warnings, mut kinds) = (Vec::new(), BTreeMap::new());
        let bodies: Vec<_> = agents.iter().map(|&agent| self.member(agent)).collect();
        for &agent in agents {
            let (old, cast, group) = (self.roster.agents[agent.index()], self.cast(agent), self.roster.group(agent));
            let index = self.roster.groups.partition_point(|group| group.agents.end <= agent.0);
            let call = self.stage.calls.get(index).filter(|call| call.0 == usize::from(old.cast)).map(|call| &call.1);
            let cases = call.map(|call| call.cases_of(&group.cases, (agent.0 - group.agents.start) as usize));
            let kind = (old.cast, old.member, index, cases.clone());
            if let Entry::Vacant(kind) = kinds.entry(kind.clone()) {
                let of_cast =
                    || self.stage.rules.get(usize::from(old.cast)).cloned().unwrap_or_else(|| plain_rules(cast));
                let rules = call.zip(cases).map_or_else(of_cast, |(call, cases)| call.rules_of(&cases));
                let order = Order::new(recast, cast, &rules)?;
                // Nobody gets another body for the sake of a hat.
                let place = order.demands.first().map(|demand| demand.place.clone()).unwrap_or_default();
                let body = Rule::demand(vec![(0, order.body.unwrap_or(old.member.into()))], place);
                let name = &cast.members[order.body.unwrap_or(old.member.into())].body.name;
                let demands: Vec<_> = order.demands.iter().cloned().chain([body]).collect();
                let all = Rules { rules: demands.iter().chain(&rules.rules).cloned().collect(), ..rules };
                kind.insert((obliging(all, (demands.len(), name), &mut warnings)?, order));
            }
            let (diagram, order) = &kinds[&kind];
            let look = cast.look(&old, &self.roster.looks);
            let before: Vec<_> = std::iter::once(old.member).chain(look.options().iter().copied()).collect();
            let after = diagram.nearest(&before, self.roster.random_of(agent)).unwrap_or(before);
            let mut dials: Vec<_> =
                look.dials().chain(std::iter::repeat(0.0)).take(cast.wardrobe.dials.len()).collect();
            order.dials.iter().for_each(|&(dial, value)| dials[dial] = value);
            // Whoever was given a height keeps it, and anyone else is as tall as their new body.
            let height = recast.height.or((old.scale != 1.0).then(|| old.scale * look.measure(|body| body.height)));
            let mut new =
                walla_crowd::Agent { member: after[0], blend: old.blend.filter(|_| after[0] == old.member), ..old };
            if let Some((toward, place)) = &order.toward {
                if !cast.members[usize::from(new.member)].blends_with(&cast.members[usize::from(*toward)]) {
                    let cause = format!("this body and that of {} differ in topology", self.roster.name(agent));
                    return Err(Diagnostic::error(cause).at(place.clone()).into());
                }
                new.blend = Some((*toward, 0.5));
            }
            if recast.blend.is_some_and(|share| share > 0.0) && new.blend.is_none() {
                return Err(Diagnostic::error("`blend` needs the body that it is `toward`").into());
            }
            new.blend =
                new.blend.map(|(toward, share)| (toward, recast.blend.unwrap_or(share))).filter(|it| it.1 > 0.0);
            new.scale = height.map_or(1.0, |height| height / cast.look(&new, &[]).measure(|body| body.height));
            if new != old {
                let mut recipe = self.recipe(agent);
                if new.member != old.member && recipe.layers.iter().any(|layer| matches!(layer.effect, Effect::Keys(_)))
                {
                    let error =
                        Diagnostic::error(format!("{} has keys that were made for its body", self.roster.name(agent)));
                    return Err(error.hint("put the recast before the edit that keys it").into());
                }
                let size = |own| cast.look(own, &[]).measure(|body| body.fit.scale) * own.scale;
                let ratio = size(&old) / size(&new);
                self.performance(agent, &mut recipe, &mut { new }).suit_stride(ratio);
                self.changed.insert(agent, recipe);
                self.unplanted.insert(agent);
            }
            self.roster.agents[agent.index()] = new;
            if after.len() + dials.len() > 1 {
                self.roster.set_look(agent, &after[1..], dials);
            }
        }
        self.reseat(agents, &bodies)?;
        for group in self.roster.groups.iter_mut().filter(|group| agents.iter().any(|id| group.agents.contains(&id.0)))
        {
            let only: Vec<_> = group.agents.clone().map(|id| agents.binary_search(&AgentId(id)).is_ok()).collect();
            group
                .palettes
                .extend(recast.palettes.iter().map(|own| Palette { only: Some(only.clone()), ..own.0.clone() }));
        }
        for (palette, place) in &recast.palettes {
            let materials = agents.iter().take(1).flat_map(|&agent| &self.member(agent).body.materials);
            index_of("material", (&palette.material, place), materials.map(|material| material.name.as_str()))?;
        }
        Ok(warnings)
    }
}
