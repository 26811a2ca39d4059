//! How far nodes stray from their goals, sample by sample.

use std::sync::Arc;

use glam::Vec3A;
use serde::{Deserialize, Serialize};

/// Steps in a metre. Sixteen bits of them reach 8 m.
const STEPS: f32 = 4096.0;

/// For each of some even moments, a vector for each node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Misses", into = "Misses")]
pub struct Strays {
    nodes: usize,
    steps: Arc<[i16]>,
}

/// Strays as they are stored: each less what the two before it lead to, which is seldom more than a byte.
#[derive(Serialize, Deserialize)]
struct Misses(usize, Vec<i16>);

/// One loose thing's swinging over the time of its layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swing {
    /// Its index among its body's.
    pub loose: usize,
    /// From the layer's start to its end.
    pub strays: Strays,
}

fn guess(steps: &[i16], at: usize, width: usize) -> i16 {
    let before = |samples: usize| at.checked_sub(width.saturating_mul(samples)).map(|at| steps[at]);
    before(1).map_or(0, |last| last.wrapping_mul(2).wrapping_sub(before(2).unwrap_or(last)))
}

impl From<Strays> for Misses {
    fn from(Strays { nodes, steps }: Strays) -> Self {
        Self(nodes, (0..steps.len()).map(|at| steps[at].wrapping_sub(guess(&steps, at, 3 * nodes))).collect())
    }
}

impl From<Misses> for Strays {
    fn from(Misses(nodes, mut steps): Misses) -> Self {
        for at in 0..steps.len() {
            steps[at] = steps[at].wrapping_add(guess(&steps, at, nodes.saturating_mul(3)));
        }
        Self { nodes, steps: steps.into() }
    }
}

impl Strays {
    /// From the vectors of all moments, end to end.
    pub fn new(nodes: usize, vectors: &[Vec3A]) -> Self {
        let rounded = |steps: f32| (steps + 0.5f32.copysign(steps)) as i16;
        let steps: Vec<_> = vectors.iter().flat_map(|vector| (*vector * STEPS).to_array().map(rounded)).collect();
        Self { nodes, steps: steps.into() }
    }

    /// How many moments it has.
    pub fn samples(&self) -> usize {
        self.steps.len() / self.nodes.saturating_mul(3).max(1)
    }

    /// The length of its longest vector.
    pub fn reach(&self) -> f32 {
        self.steps.as_chunks().0.iter().map(|steps| vector(steps).length()).fold(0.0, f32::max) / STEPS
    }

    /// Adds it to some vectors with a weight, at a share of the way from its first moment to its last. If it is for
    /// another number of nodes, it adds nothing.
    pub fn add_to(&self, share: f32, weight: f32, vectors: &mut [Vec3A]) {
        let Some(last) = self.samples().checked_sub(1).filter(|_| self.nodes == vectors.len()) else { return };
        let place = share.clamp(0.0, 1.0) * last as f32;
        let (before, part) = ((place as usize).min(last), place.fract());
        let [early, late] = [before, last.min(before + 1)].map(|at| &self.steps.as_chunks().0[at * self.nodes..]);
        for ((sum, early), late) in vectors.iter_mut().zip(early).zip(late) {
            *sum += vector(early).lerp(vector(late), part) * (weight / STEPS);
        }
    }
}

#[inline]
fn vector(steps: &[i16; 3]) -> Vec3A {
    steps.map(f32::from).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sealed::{seal_value, unseal_value};

    #[test]
    fn strays_are_stored_exactly_however_they_jump() {
        let random = |at: u64| Vec3A::splat(walla_base::Random::new(at).between(-9.0, 9.0));
        let strays = Strays::new(5, &(0..60).map(random).collect::<Vec<_>>());
        assert_eq!(unseal_value(&seal_value(&strays)), Some(strays));
    }
}
