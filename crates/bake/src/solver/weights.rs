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
use super::simplex::{MOST_SPARE, Simplex, Support};
use crate::{Blend, Surface};

/// Points are solved in runs of this many, whatever the number of threads. Within a run each sees its neighbours' new weights.
const RUN: usize = 48;
/// The rounding of a point, in sizes of the surface.
pub(super) const NOISE: f64 = 4e-7;
/// A bone far from a point, which none of its neighbours has, has to take away this share of its error. Otherwise a toe
/// gets a little of a finger because the two happened to move together. Asked of neighbours' bones too, it tore skirts.
const FAR_TOLL: f32 = 0.7;
/// The same for one close by, so that no point has a weight for nothing.
const NEAR_TOLL: f32 = 0.002;
/// Between these ways along the skeleton from a point's own bones, the correlation with its error that a joint needs
/// rises to this. An arm swings with a skirt in a walk, and must not lift it in a wave.
const STRANGERS: ([f32; 2], f32) = ([0.22, 0.4], 0.8);
/// A stronger pull to its neighbours would take more rounds to settle than there are.
const MOST_PULL: f64 = 50.0;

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
    pub ways: &'a [Vec<f32>],
    pub influences: usize,
    pub smooth: f64,
    pub search: Search,
}

/// The bones that each point of a run is tried on, and how its present error leans toward each.
#[derive(Default)]
struct Trials {
    spans: Vec<Range<usize>>,
    nears: Vec<usize>,
    bones: Vec<usize>,
    leans: Vec<Lanes>,
    errors: Vec<Lanes>,
}

impl WeightStep<'_> {
    /// New weights, and their errors.
    pub fn run(&self) -> (Vec<Blend>, Vec<f64>) {
        let gaps = Gaps::new(self.level, self.blocks, self.patches.len());
        let floor = self.poses() * NOISE * NOISE;
        let (mut weights, mut errors) = (self.weights.to_vec(), vec![0.0; self.weights.len()]);
        let runs = weights.par_chunks_mut(RUN).zip(errors.par_chunks_mut(RUN)).enumerate();
        runs.for_each_init(<(Trials, Simplex, Vec<f64>)>::default, |(trials, simplex, means), (run, (new, errors))| {
            let points = run * RUN..run * RUN + new.len();
            self.choose(points.clone(), floor, trials);
            self.measure(points.clone(), trials);
            means.resize(self.patches.len(), 0.0);
            (simplex.floor, simplex.spare) = (floor, if self.search == Search::All { MOST_SPARE } else { 2 });
            for (at, point) in points.clone().enumerate() {
                let (span, error) = (trials.spans[at].clone(), trials.errors[at].sum());
                errors[at] = error;
                if span.len() > 1 {
                    let of = |other: usize| {
                        if points.contains(&other) { &new[other - points.start] } else { &self.weights[other] }
                    };
                    let pull = self.mean_around(point, of, means);
                    let trial = Trial {
                        point,
                        bones: &trials.bones[span.clone()],
                        near: trials.nears[at],
                        leans: &trials.leans[span],
                        error,
                    };
                    (new[at], errors[at]) = self.solve(&trial, (pull, means), &gaps, simplex);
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

    fn choose(&self, points: Range<usize>, floor: f64, Trials { spans, nears, bones, .. }: &mut Trials) {
        spans.clear();
        nears.clear();
        bones.clear();
        let mut seen = vec![usize::MAX; self.patches.len()];
        for point in points {
            let (start, own) = (bones.len(), &self.weights[point]);
            let is_open = self.share(point) > 1e-5 && (own.len() > 1 || self.errors[point] > floor);
            let mut is_new = |bone: &usize| self.is_open[*bone] && std::mem::replace(&mut seen[*bone], point) != point;
            for other in std::iter::once(point).chain(self.surface.neighbours(point)).filter(|_| is_open) {
                bones.extend(self.weights[other].iter().map(|each| each.0).filter(&mut is_new));
            }
            nears.push(bones.len() - start);
            match self.search {
                Search::Around if is_open => {
                    bones.extend(self.patches[own.heaviest()].overlaps.iter().map(|each| each.0).filter(is_new));
                }
                Search::All if is_open => bones.extend((0..self.patches.len()).filter(is_new)),
                _ => {}
            }
            spans.push(start..bones.len());
        }
    }

    fn measure(&self, points: Range<usize>, Trials { spans, bones, leans, errors, .. }: &mut Trials) {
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

    /// Writes the mean of a point's neighbours' weights, and gives how hard it is drawn to those. That goes with the error
    /// thereabouts, so a skin that can be matched exactly is.
    fn mean_around<'a>(&self, point: usize, of: impl Fn(usize) -> &'a Blend, means: &mut [f64]) -> Pull {
        let around = self.surface.neighbours(point);
        if self.smooth == 0.0 || around.len() == 0 {
            return Pull::default();
        }
        means.fill(0.0);
        let (share, mut error, mut edges) = (1.0 / around.len() as f64, 0.0, 1e-12);
        for other in around {
            of(other).iter().for_each(|(bone, weight)| means[bone] += f64::from(weight) * share);
            error += self.errors[other] * share;
            edges += f64::from(self.rest[point].distance_squared(self.rest[other])) * share;
        }
        let error = if error.is_finite() { error } else { 0.0 };
        let on_place = (self.smooth * error / (self.poses() * edges)).min(MOST_PULL);
        Pull { on_place: if on_place > 0.01 { on_place } else { 0.0 }, on_weights: self.smooth.min(1.0) * error }
    }

    fn poses(&self) -> f64 {
        self.blocks.iter().map(|block| block.poses.len()).sum::<usize>() as f64
    }

    fn solve(&self, trial: &Trial, (pull, means): (Pull, &[f64]), gaps: &Gaps, simplex: &mut Simplex) -> (Blend, f64) {
        let &Trial { point, bones, near, leans, error } = trial;
        let (rest, now, share) = (self.rest[point], &self.weights[point], f64::from(self.share(point)));
        let (powers, fixed) = (Powers::of(rest), self.fixed.get(point).map_or(0, Blend::len));
        let gap = |one: usize, other: usize| gaps.at(bones[one], bones[other], &powers);
        // The squared distance from where some weights put the point to where each bone does.
        let apart = |weights: &[(usize, f64)]| {
            let to = |bone: usize| weights.iter().map(|&(own, weight)| weight * gap(own, bone)).sum::<f64>();
            let mut all: Vec<_> = (0..bones.len()).map(to).collect();
            let spread: f64 = weights.iter().map(|&(own, weight)| 0.5 * weight * all[own]).sum();
            all.iter_mut().for_each(|own| *own -= spread);
            all
        };
        // Only the free share of the weights is shared out, so the problem is scaled by its square.
        let free = now.iter().filter(|each| self.is_open[each.0]).map(|each| f64::from(each.1) / share);
        let free: Vec<_> = free.enumerate().collect();
        let leaning: f64 = free.iter().map(|&(at, weight)| weight * leans[at].sum()).sum();
        let mut alone = apart(&free);
        simplex.alone.clear();
        for ((alone, lean), &bone) in alone.iter_mut().zip(leans).zip(bones) {
            let way = |(own, weight): (usize, f32)| Some(weight * self.ways.get(own)?.get(bone)?);
            let needs = STRANGERS.1 * ease_between(STRANGERS.0[0], STRANGERS.0[1], now.iter().filter_map(way).sum());
            let fee = 2.0 * f64::from(needs) * (error * alone.max(0.0)).sqrt() / share;
            *alone += error / (share * share) - 2.0 * (lean.sum() - leaning) / share;
            simplex.alone.push(*alone + fee);
        }
        let total: f64 = bones.iter().map(|&bone| means[bone]).sum();
        let pull = if total > 0.0 { pull } else { Pull::default() };
        if pull.on_weights > 0.0 {
            let square: f64 = bones.iter().map(|&bone| (means[bone] / total).powi(2)).sum();
            let drawn = bones.iter().map(|&bone| pull.on_weights * (1.0 - 2.0 * means[bone] / total + square));
            simplex.alone.iter_mut().zip(drawn).for_each(|(own, more)| *own += more);
        }
        if pull.on_place > 0.0 {
            let mean = bones.iter().map(|&bone| means[bone] / total).enumerate().filter(|own| own.1 > 0.0);
            let drawn = apart(&mean.collect::<Vec<_>>());
            simplex.alone.iter_mut().zip(drawn).for_each(|(own, more)| *own += pull.on_place * more);
        }
        simplex.tolls.clear();
        simplex.tolls.extend(bones.iter().enumerate().map(|(at, &bone)| {
            let beyond = if at < near { 0.0 } else { self.homes[bone].0.distance(rest) - 2.0 * self.homes[bone].1 };
            f64::from(NEAR_TOLL + (FAR_TOLL - NEAR_TOLL) * ease_between(0.25, 0.9, beyond))
        }));
        let mut start = Support::default();
        free.iter().for_each(|&(at, weight)| start.push(at, weight));
        let stiffened = |one, other| gap(one, other) * (1.0 + pull.on_place) + 2.0 * pull.on_weights;
        let (best, mut left) = (simplex.solve(start, self.influences.saturating_sub(fixed).max(1), &stiffened), 0.0);
        for (at, (one, weight)) in best.iter().enumerate() {
            left += weight * (alone[one] - best.iter().take(at).map(|(other, by)| by * gap(one, other)).sum::<f64>());
        }
        let weights = best.iter().map(|(at, weight)| (bones[at], weight as f32));
        (self.with_fixed(point, weights), left.max(0.0) * share * share)
    }
}

/// How hard a point is drawn to the mean of its neighbours' weights.
#[derive(Clone, Copy, Default)]
struct Pull {
    /// To where that mean would put it, against 1 for where it should be. This is what keeps cloth whole: it holds where
    /// neighbours have different bones, and placed bones cannot undo it by swinging wider, as they do a pull on weights.
    on_place: f64,
    /// To the weights themselves, which settles those that the poses say little of.
    on_weights: f64,
}

/// One point, with the bones that it is tried on. Its own free bones come first.
struct Trial<'a> {
    point: usize,
    bones: &'a [usize],
    /// How many of them it or its neighbours have.
    near: usize,
    leans: &'a [Lanes],
    error: f64,
}
