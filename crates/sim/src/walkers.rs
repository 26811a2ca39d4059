//! Everyone who is simulated, kept in the order of where they are, so that neighbours are near in memory too.

use std::ops::{Index, IndexMut, Range};

use rayon::prelude::*;

use crate::walker::Walker;

/// The side of the squares whose agents are stored together. Metres.
const SQUARE: f32 = 12.0;

/// It is indexed by agent. Which of two comes first in `all` depends only on where those two have been.
#[derive(Default)]
pub(crate) struct Walkers {
    pub all: Vec<Walker>,
    /// Where each agent is among them.
    pub slots: Vec<u32>,
}

/// A square's turn along a Z curve.
fn turn_of(walker: &Walker) -> u32 {
    let spread = |metres: f32| {
        let bits = u32::from((metres / SQUARE + 32_768.0) as u16);
        [(8, 0x00FF_00FF), (4, 0x0F0F_0F0F), (2, 0x3333_3333), (1, 0x5555_5555)]
            .into_iter()
            .fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(walker.position().x) | spread(walker.position().y) << 1
}

impl Walkers {
    /// Adds the next agents.
    pub fn extend(&mut self, walkers: impl IndexedParallelIterator<Item = Walker>) {
        let slots = self.all.len() as u32..(self.all.len() + walkers.len()) as u32;
        self.slots.extend(slots.clone());
        self.all.par_extend(walkers.zip(slots).map(|(walker, slot)| Walker { slot, ..walker }));
    }

    /// Some agents, in the order of their numbers.
    pub fn of(&self, agents: Range<u32>) -> impl Iterator<Item = &Walker> + Clone {
        agents.map(|agent| &self[agent as usize])
    }

    /// Everyone, in that order.
    pub fn in_order(&self) -> impl IndexedParallelIterator<Item = &Walker> {
        self.slots.par_iter().map(|&slot| &self.all[slot as usize])
    }

    pub fn sort(&mut self) {
        self.sort_by(turn_of);
    }

    pub fn sort_by(&mut self, turn: fn(&Walker) -> u32) {
        self.all.par_sort_by_cached_key(turn);
        for (walker, slot) in self.all.iter_mut().zip(0..) {
            (walker.slot, self.slots[walker.agent as usize]) = (slot, slot);
        }
    }
}

impl Index<usize> for Walkers {
    type Output = Walker;

    #[inline]
    fn index(&self, agent: usize) -> &Walker {
        &self.all[self.slots[agent] as usize]
    }
}

impl IndexMut<usize> for Walkers {
    #[inline]
    fn index_mut(&mut self, agent: usize) -> &mut Walker {
        &mut self.all[self.slots[agent] as usize]
    }
}
