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
/// A joint's way along the skeleton from a point's own bones is added to its distance from the point. Between these shares
/// of the skeleton's span, the correlation with the point's error that it needs rises to this.
/// An arm swings with a skirt in a walk, and must not lift it in a wave.
const STRANGERS: ([f32; 2], f32) = ([0.33, 0.55], 0.8);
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
    /// The longest of those, in sizes of the surface.
    pub span: f32,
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

    /// How strongly a given joint has to correlate with a point's error to get any weight.
    fn strangeness(&self, point: usize, bone: usize) -> f64 {
        let Some(ways) = self.ways.get(bone) else { return 0.0 };
        let way: f32 = self.weights[point].iter().filter_map(|(own, weight)| Some(weight * ways.get(own)?)).sum();
        let far = way / self.surface.size + self.homes[bone].0.distance(self.rest[point]);
        f64::from(STRANGERS.1 * ease_between(STRANGERS.0[0], STRANGERS.0[1], far / self.span))
    }

    fn tolls<'t>(&'t self, trial: &'t Trial) -> impl Iterator<Item = f64> {
        trial.bones.iter().enumerate().map(|(at, &bone)| {
            let (home, reach) = self.homes[bone];
            let beyond = if at < trial.near { 0.0 } else { home.distance(self.rest[trial.point]) - 2.0 * reach };
            f64::from(NEAR_TOLL + (FAR_TOLL - NEAR_TOLL) * ease_between(0.25, 0.9, beyond))
        })
    }

    fn solve(&self, trial: &Trial, (pull, means): (Pull, &[f64]), gaps: &Gaps, simplex: &mut Simplex) -> (Blend, f64) {
        let &Trial { point, bones, leans, .. } = trial;
        // Only the free share of the weights is shared out, so the problem is scaled by its square.
        let (powers, share) = (Powers::of(self.rest[point]), f64::from(self.share(point)));
        let gap = |one: usize, other: usize| gaps.at(bones[one], bones[other], &powers);
        let (error, mut start) = (trial.error / (share * share), Support::default());
        let free = self.weights[point].iter().filter(|each| self.is_open[each.0]);
        free.enumerate().for_each(|(at, each)| start.push(at, f64::from(each.1) / share));
        let away = apart(&start.iter().collect::<Vec<_>>(), bones.len(), gap);
        let leaning: f64 = start.iter().map(|(at, weight)| weight * leans[at].sum()).sum();
        let alone = away.iter().zip(leans).map(|(away, lean)| away + error - 2.0 * (lean.sum() - leaning) / share);
        let alone: Vec<_> = alone.collect();
        let left = |best: &Support| {
            let each = best.iter().enumerate().map(|(at, (one, weight))| {
                weight * (alone[one] - best.iter().take(at).map(|(other, by)| by * gap(one, other)).sum::<f64>())
            });
            each.sum::<f64>().max(0.0)
        };
        let (pull, drawn) = pull.costs(bones.iter().map(|&bone| means[bone]).collect(), gap);
        let stiffened = |one, other| gap(one, other) * (1.0 + pull.on_place) + 2.0 * pull.on_weights;
        let doubt = if error > 1e3 * simplex.floor { error } else { 0.0 };
        let fee = |at: usize| 2.0 * self.strangeness(point, bones[at]) * (doubt * away[at].max(0.0)).sqrt();
        let most = self.influences.saturating_sub(self.fixed.get(point).map_or(0, Blend::len)).max(1);
        simplex.tolls.clear();
        simplex.tolls.extend(self.tolls(trial));
        simplex.alone.clear();
        simplex.alone.extend((0..bones.len()).map(|at| alone[at] + drawn[at] + fee(at)));
        let mut best = simplex.solve(start, most, &stiffened);
        // A stranger that explains everything is no coincidence.
        if self.search == Search::All && !self.ways.is_empty() && doubt > 0.0 {
            simplex.alone.clone_from(&alone);
            let exact = simplex.solve(best, most, &gap);
            best = if left(&exact) < 0.02 * left(&best) + simplex.floor { exact } else { best };
        }
        let weights = best.iter().map(|(at, weight)| (bones[at], weight as f32));
        (self.with_fixed(point, weights), left(&best) * share * share)
    }
}

/// The squared distance from where some weights put a point to where each of `count` bones does.
fn apart(weights: &[(usize, f64)], count: usize, gap: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let to = |bone: usize| weights.iter().map(|&(own, weight)| weight * gap(own, bone)).sum::<f64>();
    let mut all: Vec<_> = (0..count).map(to).collect();
    let spread: f64 = weights.iter().map(|&(own, weight)| 0.5 * weight * all[own]).sum();
    all.iter_mut().for_each(|own| *own -= spread);
    all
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

impl Pull {
    /// What it adds to the error of each bone alone, from the neighbours' mean weight on each. With no such weights, it is none.
    fn costs(self, mut means: Vec<f64>, gap: impl Fn(usize, usize) -> f64) -> (Self, Vec<f64>) {
        let total: f64 = means.iter().sum();
        if total == 0.0 || self.on_weights == 0.0 {
            return (Self::default(), vec![0.0; means.len()]);
        }
        means.iter_mut().for_each(|mean| *mean /= total);
        let used = means.iter().copied().enumerate().filter(|own| own.1 > 0.0 && self.on_place > 0.0);
        let (away, square) =
            (apart(&used.collect::<Vec<_>>(), means.len(), gap), means.iter().map(|mean| mean * mean).sum::<f64>());
        let cost = |(mean, away): (&f64, f64)| self.on_weights * (1.0 - 2.0 * mean + square) + self.on_place * away;
        (self, means.iter().zip(away).map(cost).collect())
    }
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
