//! What one group asks of its cast.

use std::collections::BTreeMap;

use walla_base::Result;

use super::{Diagram, Rule, Rules, Test};

/// With more cases than this that have rules, their combinations are not listed.
const MOST_LISTED: usize = 6;

/// What is asked of those of a group's agents of whom something is true.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    /// The bodies that they draw from. Only the last such counts.
    pub bodies: Option<Rule>,
    /// These add up.
    pub rules: Vec<Rule>,
}

/// A group's casting call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The cast's, at the group's odds, and then the group's.
    pub rules: Rules,
    /// In the order that they were written.
    pub cases: Vec<Case>,
    /// Some clips are only for looks that pass one of these.
    pub limits: Vec<Test>,
}

impl Call {
    /// The most limits that a cast can have. Each combination of them has a table of transitions of its own.
    pub const MOST_LIMITS: usize = 8;

    /// The cases with any rules that are for an agent. `takers` says of each case whom it is for.
    pub fn cases_of(&self, takers: &[Vec<bool>], agent: usize) -> Vec<usize> {
        let takes = |case: &usize| takers.get(*case).is_some_and(|takers| takers.get(agent) == Some(&true));
        self.ruling_cases().filter(takes).collect()
    }

    /// All the rules of an agent whom some cases are for.
    pub fn rules_of(&self, cases: &[usize]) -> Rules {
        let bodies = cases.iter().rev().find_map(|&case| self.cases[case].bodies.as_ref());
        self.rules.and(cases.iter().flat_map(|&case| &self.cases[case].rules).chain(bodies).cloned())
    }

    fn ruling_cases(&self) -> impl Iterator<Item = usize> {
        (0..self.cases.len()).filter(|&case| self.cases[case] != Case::default())
    }

    /// The diagrams of `count` agents, and which each has.
    pub fn diagrams(&self, group: &str, takers: &[Vec<bool>], count: usize) -> Result<(Vec<Diagram>, Vec<usize>)> {
        let (mut known, mut diagrams) = (BTreeMap::new(), Vec::new());
        let own = |agent: usize| {
            let cases = self.cases_of(takers, agent);
            if let Some(&diagram) = known.get(&cases) {
                return Ok(diagram);
            }
            let rules = self.rules_of(&cases);
            if let Some(clash) = rules.clash(0)? {
                let who = if cases.is_empty() { format!("the group {group:?}") } else { format!("{group}_{agent}") };
                return Err(rules.blame(format!("these rules leave no look for {who}"), &clash).into());
            }
            diagrams.push(Diagram::new(&rules)?);
            known.insert(cases, diagrams.len() - 1);
            Ok(diagrams.len() - 1)
        };
        let all = (0..count).map(own).collect::<Result<_>>()?;
        Ok((diagrams, all))
    }

    /// How many slots are drawn before the simulation: the body, or all if the clips that an agent has depend on them.
    pub fn early_slots(&self) -> usize {
        let names_parts = self.limits.iter().flat_map(|limit| &limit.any_of).any(|choice| choice.0 > 0);
        if names_parts { self.rules.slots.len() } else { 1 }
    }

    /// A bit for each limit that a look fails.
    pub fn barred(&self, look: &[u16]) -> u8 {
        self.limits.iter().rev().fold(0, |bits, limit| bits << 1 | u8::from(!limit.passes(look)))
    }

    /// Every value but 0 that [`barred`](Self::barred) can have.
    pub fn barrings(&self) -> Result<Vec<u8>> {
        let mut all = Vec::new();
        for bits in (1..1u32 << self.limits.len()).map(|bits| bits as u8) {
            let other = |(at, limit): (usize, &Test)| {
                Rule::new(vec![Test { has: bits >> at & 1 == 1, ..limit.clone() }], Default::default())
            };
            let rules = self.rules.and(self.limits.iter().enumerate().map(other));
            all.extend((Diagram::new(&rules)?.combinations() > 0).then_some(bits));
        }
        Ok(all)
    }

    /// All of it that a simulation can tell, so that a change to anything else does not simulate again.
    pub fn digest(&self) -> Result<String> {
        let ruling: Vec<_> = self.ruling_cases().collect();
        if self.early_slots() > 1 || ruling.len() > MOST_LISTED {
            let of_cases =
                self.cases.iter().map(|case| case.rules.iter().chain(&case.bodies).map(|rule| &rule.tests).collect());
            let own: Vec<_> = self.rules.rules.iter().map(|rule| &rule.tests).collect();
            return Ok(format!("{:?}", (&self.rules.slots, own, of_cases.collect::<Vec<Vec<_>>>(), &self.limits)));
        }
        let odds = |bits: usize| {
            let cases: Vec<_> = (0..ruling.len()).filter(|at| bits >> at & 1 == 1).map(|at| ruling[at]).collect();
            Ok((Diagram::new(&self.rules_of(&cases))?.odds(0, 0).collect::<Vec<_>>(), cases))
        };
        let all = (0..1 << ruling.len()).map(odds).collect::<Result<Vec<_>>>()?;
        // A case that changes nothing is as good as none.
        let telling: Vec<_> = all.iter().skip(1).filter(|_| all.iter().any(|own| own.0 != all[0].0)).collect();
        Ok(format!("{:?}", (&all[0].0, telling, &self.limits)))
    }
}
