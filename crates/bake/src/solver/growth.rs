//! Finds where new bones would help most.

use fearless_simd::dispatch;

use super::Solver;
use super::lanes::{Lanes, dot, load, minus, splat, times};
use super::weights::NOISE;

/// A point belongs with a seed while the cosine between their errors is above this,
const ALIKE: f64 = 0.5;
/// and its error is at least this share of the seed's along it.
const STRONG: f64 = 0.3;

impl Solver<'_> {
    /// Up to `count` connected sets of points that each go wrong in one way, the worst first. Each begins with its worst point.
    pub(super) fn troubles(&self, count: usize) -> Vec<Vec<usize>> {
        let poses: usize = self.training().iter().map(|block| block.poses.len()).sum();
        let least = poses as f64 * (20.0 * NOISE).powi(2);
        let is_free = |point: usize| self.problem.fixed.get(point).is_none_or(|fixed| fixed.total() < 0.999);
        let mut order: Vec<_> = (0..self.rest.len()).filter(|&at| self.errors[at] > least && is_free(at)).collect();
        order.sort_by(|&a, &b| self.errors[b].total_cmp(&self.errors[a]));
        let (mut owners, mut found) = (vec![usize::MAX; self.rest.len()], Vec::new());
        let (mut taken, mut wrong, mut other) = (vec![false; self.rest.len()], Vec::new(), Vec::new());
        for seed in order {
            if found.len() == 3 * count + 4 {
                break;
            } else if std::mem::replace(&mut taken[seed], true) {
                continue;
            }
            self.errors_of(seed, &mut wrong);
            let (square, mut points, mut at) = (self.product(&wrong, &wrong), vec![seed], 0);
            let mut gain = square;
            while let Some(&point) = points.get(at) {
                for next in self.surface.neighbours(point) {
                    if !taken[next] && is_free(next) && std::mem::replace(&mut owners[next], seed) != seed {
                        self.errors_of(next, &mut other);
                        let along = self.product(&wrong, &other);
                        if along > STRONG * square && along * along > ALIKE * ALIKE * square * self.errors[next] {
                            (taken[next], gain) = (true, gain + along * along / square);
                            points.push(next);
                        }
                    }
                }
                at += 1;
            }
            found.push((gain, points));
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = found.first().map_or(0.0, |first| first.0);
        found.into_iter().take(count).filter(|each| each.0 >= 0.1 * best).map(|each| each.1).collect()
    }

    fn errors_of(&self, point: usize, errors: &mut Vec<[Lanes; 3]>) {
        errors.clear();
        dispatch!(self.level, simd => for block in self.training() {
            let skinned = block.skinned(simd, &self.weights[point], splat(simd, self.rest[point]));
            let [x, y, z] = times(minus(load(simd, &block.points[point]), skinned), block.counts.load(simd));
            errors.push([Lanes::of(x), Lanes::of(y), Lanes::of(z)]);
        });
    }

    fn product(&self, one: &[[Lanes; 3]], other: &[[Lanes; 3]]) -> f64 {
        let mut sum = Lanes::default();
        dispatch!(self.level, simd => for (one, other) in one.iter().zip(other) {
            sum.add(dot(load(simd, one), load(simd, other)));
        });
        sum.sum()
    }
}
