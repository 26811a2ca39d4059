//! Randomness as a hash of what it is for, so that no draw depends on any other.

use serde::{Deserialize, Serialize};

/// A key that stands for one random number, and from which more keys are derived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Random(u64);

impl Random {
    /// The root key of a shot.
    pub fn new(seed: u64) -> Self {
        Self(0).with(seed)
    }

    /// The key for a numbered thing under this one.
    #[inline]
    #[must_use]
    pub fn with(self, number: u64) -> Self {
        // The SplitMix64 finaliser.
        let mut x = (self.0.rotate_left(23) ^ number).wrapping_add(0x9E37_79B9_7F4A_7C15);
        x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        Self(x ^ (x >> 31))
    }

    /// The key for a named thing or purpose under this one.
    #[inline]
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        name.as_bytes().chunks(8).fold(self.with(name.len() as u64), |key, bytes| {
            key.with(bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
        })
    }

    /// All 64 bits.
    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// A number in `0..1`.
    #[inline]
    pub fn unit(self) -> f32 {
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    /// A number in `low..high`.
    #[inline]
    pub fn between(self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.unit()
    }

    /// An index in `0..count`.
    #[inline]
    pub fn index(self, count: usize) -> usize {
        ((u128::from(self.0) * count as u128) >> 64) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn purposes_are_even_and_independent() {
        let mut cells = [0.0f64; 64];
        for agent in (0..64_000).map(|index| Random::new(7).named("east").with(index)) {
            cells[agent.named("body").index(8) * 8 + agent.named("speed").index(8)] += 1.0;
        }
        let chi_square: f64 = cells.iter().map(|seen| (seen - 1000.0).powi(2) / 1000.0).sum();
        assert!(chi_square < 104.0, "{chi_square} is beyond the 99.9th percentile for 63 degrees of freedom");
    }
}
