//! Fits the weights to the bones' moves.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use glam::Vec3;
use rayon::prelude::*;
use walla_base::math::ease_between;

use super::block::Block;
use super::bones::Patch;
use super::gaps::{Gaps, Powers};
use super::lanes::{Lanes, dot, load, minus, splat, times};
use super::simplex::{Simplex, Support};
use crate::{Blend, Surface};

/// Points are solved in runs of this many, whatever the number of threads. Within a run each sees its neighbours' new weights.
const RUN: usize = 48;
/// The rounding of a point, in sizes of the surface.
pub(super) const NOISE: f64 = 4e-7;
/// A bone far from a point has to take away this share of its error. Otherwise a toe gets a little of a finger because
/// the two happened to move together.
const FAR_TOLL: f32 = 0.7;

/// Which bones a point is tried on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Search {
    /// Its own and its neighbours'.
    Near,
    /// Those, and all that overlap its heaviest.
    Around,
    All,
}

pub(super) struct WeightStep<'a> {
    pub level: Level,
    pub surface: &'a Surface,
    pub rest: &'a [Vec3],
    pub blocks: &'a [Block],
    pub weights: &'a [Blend],
    /// Each point's squared error over the poses, as it last was.
    pub errors: &'a [f64],
    /// The locked part of each point's weights, or none.
    pub fixed: &'a [Blend],
    /// For each bone, whether it may gain or lose weight.
    pub is_open: &'a [bool],
    pub patches: &'a [Patch],
    /// Where each bone is, and how far it reaches.
    pub homes: &'a [(Vec3, f32)],
    pub influences: usize,
    pub smooth: f64,
    /// The share of a point's error that a bone close by has to take away.
    pub toll: f32,
    pub search: Search,
}

/// The bones that each point of a run is tried on, and how its present error leans toward each.
#[derive(Default)]
struct Trials {
    spans: Vec<Range<usize>>,
    bones: Vec<usize>,
    leans: Vec<Lanes>,
    errors: Vec<Lanes>,
}

impl WeightStep<'_> {
    /// New weights, and their errors.
    pub fn run(&self) -> (Vec<Blend>, Vec<f64>) {
        let gaps = Gaps::new(self.level, self.blocks, self.patches.len());
        let floor = self.blocks.iter().map(|block| block.poses.len()).sum::<usize>() as f64 * NOISE * NOISE;
        let (mut weights, mut errors) = (self.weights.to_vec(), vec![0.0; self.weights.len()]);
        let runs = weights.par_chunks_mut(RUN).zip(errors.par_chunks_mut(RUN)).enumerate();
        runs.for_each_init(<(Trials, Simplex, Vec<f64>)>::default, |(trials, simplex, means), (run, (new, errors))| {
            let points = run * RUN..run * RUN + new.len();
            self.choose(points.clone(), floor, trials);
            self.measure(points.clone(), trials);
            means.resize(self.patches.len(), 0.0);
            simplex.floor = floor;
            for (at, point) in points.clone().enumerate() {
                let (span, error) = (trials.spans[at].clone(), trials.errors[at].sum());
                errors[at] = error;
                if span.len() > 1 {
                    let of = |other: usize| {
                        if points.contains(&other) { &new[other - points.start] } else { &self.weights[other] }
                    };
                    let stiffness = self.mean_around(point, of, means);
                    let trial = Trial { point, bones: &trials.bones[span.clone()], leans: &trials.leans[span], error };
                    (new[at], errors[at]) = self.solve(&trial, (stiffness, means), &gaps, simplex);
                } else if let [only] = trials.bones[span] {
                    new[at] = self.with_fixed(point, [(only, 1.0)].into_iter());
                }
            }
        });
        (weights, errors)
    }

    fn share(&self, point: usize) -> f32 {
        self.fixed.get(point).map_or(1.0, |fixed| 1.0 - fixed.total())
    }

    fn with_fixed(&self, point: usize, free: impl Iterator<Item = (usize, f32)>) -> Blend {
        let (mut all, share) = (self.fixed.get(point).copied().unwrap_or_default(), self.share(point));
        free.for_each(|(bone, weight)| all.add(bone, weight * share));
        all
    }

    fn choose(&self, points: Range<usize>, floor: f64, trials: &mut Trials) {
        let Trials { spans, bones, .. } = trials;
        (spans.clear(), bones.clear());
        let mut seen = vec![usize::MAX; self.patches.len()];
        for point in points {
            let (start, own) = (bones.len(), &self.weights[point]);
            let mut offer = |bone: usize| {
                if self.is_open[bone] && std::mem::replace(&mut seen[bone], point) != point {
                    bones.push(bone);
                }
            };
            let is_exact = own.len() == 1 && self.errors[point] <= floor;
            if self.share(point) > 1e-5 && !is_exact {
                own.iter().for_each(|each| offer(each.0));
                for other in self.surface.neighbours(point) {
                    self.weights[other].iter().for_each(|each| offer(each.0));
                }
                match self.search {
                    Search::Near => {}
                    Search::Around => self.patches[own.heaviest()].overlaps.iter().for_each(|each| offer(each.0)),
                    Search::All => (0..self.patches.len()).for_each(offer),
                }
            }
            spans.push(start..bones.len());
        }
    }

    fn measure(&self, points: Range<usize>, Trials { spans, bones, leans, errors }: &mut Trials) {
        for (sums, len) in [(&mut *leans, bones.len()), (&mut *errors, points.len())] {
            sums.clear();
            sums.resize(len, Lanes::default());
        }
        dispatch!(self.level, simd => for block in self.blocks {
            for ((point, span), sum) in points.clone().zip(&*spans).zip(&mut *errors) {
                let rest = splat(simd, self.rest[point]);
                let skinned = block.skinned(simd, &self.weights[point], rest);
                let error = times(minus(load(simd, &block.points[point]), skinned), block.counts.load(simd));
                sum.add(dot(error, error));
                for (&bone, lean) in bones[span.clone()].iter().zip(&mut leans[span.clone()]) {
                    lean.add(dot(error, minus(block.moves[bone].point(simd, rest), skinned)));
                }
            }
        });
    }

    /// Writes the mean of a point's neighbours' weights, and gives how hard its own are drawn to those. That goes with the
    /// error thereabouts, so a skin that can be matched exactly is.
    fn mean_around<'a>(&self, point: usize, of: impl Fn(usize) -> &'a Blend, means: &mut [f64]) -> f64 {
        let around = self.surface.neighbours(point);
        if self.smooth == 0.0 || around.len() == 0 {
            return 0.0;
        }
        means.fill(0.0);
        let (share, mut error) = (1.0 / around.len() as f64, 0.0);
        for other in around {
            of(other).iter().for_each(|(bone, weight)| means[bone] += f64::from(weight) * share);
            error += self.errors[other] * share;
        }
        if error.is_finite() { self.smooth * error } else { 0.0 }
    }

    fn solve(
        &self,
        trial: &Trial,
        (stiffness, means): (f64, &[f64]),
        gaps: &Gaps,
        simplex: &mut Simplex,
    ) -> (Blend, f64) {
        let &Trial { point, bones, leans, error } = trial;
        let (rest, now, share) = (self.rest[point], &self.weights[point], f64::from(self.share(point)));
        let (powers, fixed) = (Powers::of(rest), self.fixed.get(point).copied().unwrap_or_default());
        // Only the free share of the weights is shared out, so the problem is scaled by its square.
        let free =
            || now.iter().filter(|each| self.is_open[each.0]).map(|(bone, weight)| (bone, f64::from(weight) / share));
        let to_free = |bone: usize| free().map(|(own, weight)| weight * gaps.at(own, bone, &powers)).sum::<f64>();
        simplex.alone.clear();
        simplex.alone.extend(bones.iter().map(|&bone| to_free(bone)));
        let mut start = Support::default();
        free().enumerate().for_each(|(at, (_, weight))| start.push(at, weight));
        let spread: f64 = start.iter().map(|(at, weight)| 0.5 * weight * simplex.alone[at]).sum();
        let leaning: f64 = start.iter().map(|(at, weight)| weight * leans[at].sum()).sum();
        let mean_square: f64 = bones.iter().map(|&bone| (means[bone] / share).powi(2)).sum();
        let drawn = |bone: usize| stiffness * (1.0 - 2.0 * means[bone] / share + mean_square);
        for ((alone, &bone), lean) in simplex.alone.iter_mut().zip(bones).zip(leans) {
            *alone += error / (share * share) - 2.0 * (lean.sum() - leaning) / share - spread + drawn(bone);
        }
        simplex.tolls.clear();
        simplex.tolls.extend(bones.iter().map(|&bone| {
            let (home, reach) = self.homes[bone];
            f64::from(self.toll + (FAR_TOLL - self.toll) * ease_between(0.25, 0.9, home.distance(rest) - 2.0 * reach))
        }));
        let gap = |one: usize, other: usize| gaps.at(bones[one], bones[other], &powers);
        let most = self.influences.saturating_sub(fixed.len()).max(1);
        let best = simplex.solve(start, most, &|one, other| gap(one, other) + 2.0 * stiffness);
        let mut left = 0.0;
        for (at, (one, weight)) in best.iter().enumerate() {
            let apart: f64 = best.iter().take(at).map(|(other, by)| by * gap(one, other)).sum();
            left += weight * (simplex.alone[one] - drawn(bones[one]) - apart);
        }
        (
            self.with_fixed(point, best.iter().map(|(at, weight)| (bones[at], weight as f32))),
            left.max(0.0) * share * share,
        )
    }
}

/// One point, with the bones that it is tried on. Its own free bones come first.
struct Trial<'a> {
    point: usize,
    bones: &'a [usize],
    leans: &'a [Lanes],
    error: f64,
}
