//! All the looks that some rules allow, as a decision diagram: a node for each state that the rules can be in after
//! each slot. It counts them without listing them, and a draw never meets a dead end.

use std::collections::BTreeMap;

use walla_base::{Diagnostic, Random, Result};

use super::{Rules, race};

/// Rules that need more nodes than this are refused. A hundred usual ones need a few thousand.
const MOST_NODES: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Pending,
    Found,
    /// Its rule can no longer be broken.
    Moot,
}

#[derive(Clone, Debug)]
struct Node {
    /// For each option of its slot, the node that follows, if any look goes on from there.
    next: Vec<Option<u32>>,
    combinations: u128,
}

/// The key of a slot's draws, and each of its options' key and odds.
type Lots = (u64, Vec<(u64, f32)>);

/// The looks that some rules allow.
#[derive(Clone, Debug)]
pub struct Diagram {
    slots: Vec<Lots>,
    /// For each slot and then for the end. The first of each but the first may lead nowhere.
    layers: Vec<Vec<Node>>,
}

impl Diagram {
    /// It fails only if the rules are too many and too entangled.
    pub fn new(rules: &Rules) -> Result<Self> {
        let count: usize = rules.rules.iter().map(|rule| rule.tests.len()).sum();
        let (mut states, mut layers, mut nodes) = (vec![vec![Progress::Pending; count]], Vec::new(), 0);
        for (slot, (_, options)) in rules.slots.iter().enumerate() {
            let mut known = BTreeMap::new();
            let tests = || rules.rules.iter().flat_map(|rule| &rule.tests);
            let is_over: Vec<_> = tests().map(|test| test.any_of.iter().all(|choice| choice.0 <= slot)).collect();
            let finds = |option| tests().map(|test| test.any_of.contains(&(slot, option))).collect::<Vec<_>>();
            let finds: Vec<_> = (0..options.len()).map(finds).collect();
            let mut node = |state: &Vec<Progress>| {
                let mut next = |finds: &Vec<bool>| {
                    let count = known.len() as u32;
                    Some(*known.entry(advance(rules, state, finds, &is_over)?).or_insert(count))
                };
                Node { next: finds.iter().map(&mut next).collect(), combinations: 0 }
            };
            layers.push(states.iter().map(&mut node).collect::<Vec<_>>());
            nodes += known.len();
            if nodes > MOST_NODES {
                let error = Diagnostic::error("these casting rules are too entangled to be counted");
                let place = rules.rules.last().map(|rule| rule.place.clone()).unwrap_or_default();
                return Err(error.at(place).hint("write the slots that share rules next to each other").into());
            }
            states = vec![Vec::new(); known.len()];
            known.into_iter().for_each(|(state, at)| states[at as usize] = state);
        }
        layers.push(vec![Node { next: Vec::new(), combinations: 1 }; states.len()]);
        for slot in (0..rules.slots.len()).rev() {
            let (own, later) = layers[slot..].split_at_mut(1);
            for node in &mut own[0] {
                let onward = |next: u32| later[0][next as usize].combinations;
                node.next.iter_mut().for_each(|next| *next = next.filter(|&next| onward(next) > 0));
                node.combinations =
                    node.next.iter().flatten().fold(0u128, |sum, &next| sum.saturating_add(onward(next)));
            }
        }
        let key = |name: &str| Random::new(0).named(name).bits();
        let slot = |(name, options): &(String, Vec<super::Candidate>)| {
            (key(name), options.iter().map(|option| (key(&option.name), option.odds)).collect())
        };
        Ok(Self { slots: rules.slots.iter().map(slot).collect(), layers })
    }

    /// How many looks there are.
    pub fn combinations(&self) -> u128 {
        self.layers[0][0].combinations
    }

    /// For each slot, whether any look has each of its options.
    pub fn possible(&self) -> Vec<Vec<bool>> {
        let mut reached = vec![0];
        let slot = |(nodes, (_, options)): (&Vec<Node>, &Lots)| {
            let own: Vec<&Node> = reached.iter().map(|&node: &u32| &nodes[node as usize]).collect();
            reached = own.iter().flat_map(|node| node.next.iter().flatten().copied()).collect();
            reached.sort_unstable();
            reached.dedup();
            (0..options.len()).map(|option| own.iter().any(|node| node.next[option].is_some())).collect()
        };
        self.layers.iter().zip(&self.slots).map(slot).collect()
    }

    /// The odds of each option of a slot at a node, or -1 for one that is ruled out there. The first slot's node is 0.
    pub fn odds(&self, slot: usize, node: u32) -> impl Iterator<Item = f32> {
        let options = self.layers[slot][node as usize].next.iter().zip(&self.slots[slot].1);
        options.map(|(next, option)| next.map_or(-1.0, |_| option.1))
    }

    pub(super) fn next(&self, slot: usize, node: u32, option: usize) -> Option<u32> {
        *self.layers[slot][node as usize].next.get(option)?
    }

    /// An agent's option for a slot. There is one unless there are no looks at all.
    pub(super) fn draw(&self, slot: usize, node: u32, agent: Random) -> Option<usize> {
        let (key, options) = &self.slots[slot];
        let open = options.iter().copied().enumerate().filter(|&(option, _)| self.next(slot, node, option).is_some());
        race(agent.named("look").with(*key), open)
    }

    /// The look that keeps as much of another as it can, slot by slot, unless there are none.
    pub fn nearest(&self, look: &[u16], agent: Random) -> Option<Vec<u16>> {
        let mut node = 0;
        let option = |slot: usize| {
            let kept = look.get(slot).map(|&own| usize::from(own)).filter(|&own| self.next(slot, node, own).is_some());
            let option = kept.or_else(|| self.draw(slot, node, agent))?;
            node = self.next(slot, node, option)?;
            Some(option as u16)
        };
        (0..self.slots.len()).map(option).collect()
    }
}

/// The state of each test after an option that `finds` some, unless a rule is then broken.
fn advance(rules: &Rules, state: &[Progress], finds: &[bool], is_over: &[bool]) -> Option<Vec<Progress>> {
    let (mut state, mut first) = (state.to_vec(), 0);
    for rule in &rules.rules {
        let own = first..first + rule.tests.len();
        first = own.end;
        if state[own.clone()].contains(&Progress::Moot) {
            continue;
        }
        own.clone().filter(|&test| finds[test]).for_each(|test| state[test] = Progress::Found);
        let verdict = |(at, test): (usize, &super::Test)| {
            let is_found = state[at] == Progress::Found;
            (is_found || is_over[at]).then_some(is_found == test.has)
        };
        let verdicts = || own.clone().zip(&rule.tests).map(verdict);
        if verdicts().all(|passed| passed == Some(true)) {
            return None;
        } else if verdicts().any(|passed| passed == Some(false)) {
            state[own].fill(Progress::Moot);
        }
    }
    Some(state)
}
