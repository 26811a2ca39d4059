//! What a simulation could not do well.

use serde::{Deserialize, Serialize};

/// A motion that a library lacks, so that corrections had to stand in for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    /// Inching forward in a jam.
    Shuffle,
    /// Turning while standing.
    TurnOnTheSpot,
    /// Turning hard on the move.
    SharpTurn,
    /// A gait that is slower than the one that played.
    Slower,
    /// A gait that is faster.
    Faster,
}

impl Lack {
    /// In the order of [`Tally::lacks`].
    pub const ALL: [Self; 5] = [Self::Shuffle, Self::TurnOnTheSpot, Self::SharpTurn, Self::Slower, Self::Faster];

    /// What to capture.
    pub fn name(self) -> &'static str {
        ["a slow shuffle", "a turn on the spot", "a sharp turn", "a slower gait", "a faster gait"][self as usize]
    }
}

/// Counts of steps of one agent each, twelve or so a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// All of them.
    pub steps: u64,
    /// Those in which a wall held the agent back, for want of a clip that turns or stops in time.
    pub forced_steps: u64,
    /// Those in which each [`Lack`] was made up for.
    pub lacks: [u64; Lack::ALL.len()],
}
