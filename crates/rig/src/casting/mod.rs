//! Draws looks: an option for each slot, of which the body is the first, by odds and within rules.

mod call;
mod diagram;
mod neighbours;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use walla_base::{Diagnostic, Place, Random, Result};

pub use call::{Call, Case};
pub use diagram::Diagram;
pub use neighbours::{Extra, draw_looks};

/// A slot's index, where the body's is 0, and that of one of its options.
pub type Choice = (usize, usize);

/// Something that can fill a slot.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// As a look lists it.
    pub name: String,
    /// How often it is drawn beside the others of its slot. At 0 it is drawn only when nothing else will do.
    pub odds: f32,
}

/// Whether a look has any of some options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// The options.
    pub any_of: Vec<Choice>,
    /// Whether the test is that it has one, or that it has none.
    pub has: bool,
}

/// Forbids the looks that pass all its tests.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The tests.
    pub tests: Vec<Test>,
    /// Where it was written.
    pub place: Place,
    /// Where the rest of it was, if on another line.
    pub rest: Option<Place>,
}

/// The options of each slot, and the rules among them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// Each slot's name, and its options.
    pub slots: Vec<(String, Vec<Candidate>)>,
    /// The rules.
    pub rules: Vec<Rule>,
}

impl Test {
    /// `look` has an option for each slot.
    pub fn passes(&self, look: &[u16]) -> bool {
        self.passes_with(|slot| look.get(slot).copied())
    }

    /// The same for a look that is asked for slot by slot.
    pub fn passes_with(&self, option_in: impl Fn(usize) -> Option<u16>) -> bool {
        self.any_of.iter().any(|&(slot, option)| option_in(slot) == Some(option as u16)) == self.has
    }
}

impl Rule {
    /// One that was written on one line.
    pub fn new(tests: Vec<Test>, place: Place) -> Self {
        Self { tests, place, rest: None }
    }

    /// Only looks with one of these options will do.
    pub fn demand(any_of: Vec<Choice>, place: Place) -> Self {
        Self::new(vec![Test { any_of, has: false }], place)
    }
}

impl Rules {
    /// With more rules.
    #[must_use]
    pub fn and(&self, more: impl IntoIterator<Item = Rule>) -> Self {
        Self { slots: self.slots.clone(), rules: self.rules.iter().cloned().chain(more).collect() }
    }

    /// If no look is left, the indices of some rules that leave none, of which each is needed for that. The first
    /// `given` rules are taken for granted.
    pub fn clash(&self, given: usize) -> Result<Option<Vec<usize>>> {
        let leaves_none = |kept: &[usize]| {
            let rules = self.rules[..given].iter().chain(kept.iter().map(|&at| &self.rules[at])).cloned().collect();
            Diagram::new(&Self { slots: self.slots.clone(), rules }).map(|diagram| diagram.combinations() == 0)
        };
        let mut kept: Vec<usize> = (given..self.rules.len()).collect();
        if !leaves_none(&kept)? {
            return Ok(None);
        }
        for spared in given..self.rules.len() {
            let others: Vec<_> = kept.iter().copied().filter(|&at| at != spared).collect();
            kept = if leaves_none(&others)? { others } else { kept };
        }
        Ok(Some(kept))
    }

    /// An error at the last of some rules that quotes them all.
    pub fn blame(&self, cause: String, rules: &[usize]) -> Diagnostic {
        let mut all: Vec<_> = rules.iter().map(|&rule| &self.rules[rule]).collect();
        all.dedup_by_key(|rule| &rule.place);
        let Some((&last, others)) = all.split_last() else { return Diagnostic::error(cause) };
        let quoted = |place: &Place| match &place.excerpt {
            Some(excerpt) => format!("\n  {}:{}: {}", place.file, excerpt.line, excerpt.text.trim()),
            None => format!("\n  {}", place.file),
        };
        let lines = |rule: &&Rule| std::iter::once(&rule.place).chain(&rule.rest).map(quoted).collect::<String>();
        let error = Diagnostic::error(cause).at(last.place.clone());
        match others {
            [] => error,
            _ => error.hint(format!("these cannot all hold:{}", all.iter().map(lines).collect::<String>())),
        }
    }
}

/// The option whose clock rings first, where each runs for a random time over its odds. So a new option takes agents
/// from the others and moves nobody between them.
fn race(random: Random, options: impl Iterator<Item = (usize, (u64, f32))>) -> Option<usize> {
    let time = |(hash, odds): (u64, f32)| -libm::log1pf(-random.with(hash).unit().max(1e-8)) / odds.max(1e-25);
    options.map(|(option, own)| (option, time(own))).min_by(|a, b| a.1.total_cmp(&b.1)).map(|first| first.0)
}
