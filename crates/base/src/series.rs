//! Evenly spaced samples: smoothing that does not drag their ends, rates and quantiles.

use std::ops::{Add, Mul, Range};

/// Fits a line around each sample, under a bell of `sigma` samples. A steady drift comes through unchanged.
pub fn smooth<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(values: &[T], sigma: f32) -> Vec<T> {
    let reach = (3.0 * sigma) as usize + 1;
    let bell: Vec<_> = (0..=reach).map(|away| libm::expf(-0.5 * (away * away) as f32 / (sigma * sigma))).collect();
    let fitted = |at: usize| {
        let near = at.saturating_sub(reach)..values.len().min(at + reach + 1);
        let weighed = near.map(|other| (other, other as f32 - at as f32, bell[other.abs_diff(at)]));
        let [sum, first, second] =
            weighed.clone().fold([0.0; 3], |[a, b, c], (_, x, w)| [a + w, b + w * x, c + w * x * x]);
        let spread = sum * second - first * first;
        // Summing differences keeps the precision of values that are far from zero.
        let share = |(other, x, w): (usize, f32, f32)| {
            (values[other] + values[at] * -1.0) * (w * (second - first * x) / spread)
        };
        let change = weighed.filter(|_| spread > 0.0).map(share).reduce(T::add);
        change.map_or(values[at], |change| values[at] + change)
    };
    (0..values.len()).map(fitted).collect()
}

/// A smooth curve that lies about on the peaks. Smoothing alone would halve them, so they are widened first.
pub fn envelope(values: &[f32], sigma: f32) -> Vec<f32> {
    smooth(&widened(values, sigma as usize, f32::max), sigma)
}

/// For each sample, the one that `pick` prefers among those within `reach` of it.
pub fn widened(values: &[f32], reach: usize, pick: fn(f32, f32) -> f32) -> Vec<f32> {
    let near = |at: usize| values[at.saturating_sub(reach)..values.len().min(at + reach + 1)].iter().copied();
    (0..values.len()).map(|at| near(at).fold(values[at], pick)).collect()
}

/// The change per second at each of two or more samples that are `step` seconds apart.
pub fn rates<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(values: &[T], step: f32) -> Vec<T> {
    let rate = |at: usize| {
        let (before, after) = (at.saturating_sub(1), (at + 1).min(values.len() - 1));
        (values[after] + values[before] * -1.0) * (1.0 / ((after - before) as f32 * step))
    };
    (0..values.len()).map(rate).collect()
}

/// The value that `share` of the others lie under.
pub fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f32::total_cmp);
    values.get((values.len().saturating_sub(1) as f32 * share) as usize).copied()
}

/// The stretches of `0..count` throughout which something holds.
pub fn runs(count: usize, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut all: Vec<Range<usize>> = Vec::new();
    for at in (0..count).filter(|&at| holds(at)) {
        match all.last_mut().filter(|last| last.end == at) {
            Some(last) => last.end += 1,
            None => all.push(at..at + 1),
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_survives_to_its_ends_and_flicker_does_not() {
        let noisy: Vec<f32> = (0..60).map(|at| at as f32 + if at % 2 == 0 { 0.5 } else { -0.5 }).collect();
        assert!(smooth(&noisy, 6.0).iter().enumerate().all(|(at, value)| (value - at as f32).abs() < 0.13));
    }
}
