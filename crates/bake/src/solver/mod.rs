//! Skinning decomposition: weights and rigid bones, fitted to each other in turn.

mod block;
mod bones;
mod gaps;
mod growth;
mod lanes;
mod simplex;
mod weights;

use fearless_simd::Level;
use glam::Vec3;
use rayon::prelude::*;
use walla_anim::Rigid;
use walla_base::Progress;

use self::block::Block;
use self::bones::{BoneStep, Patch, carry_on, patches};
use self::lanes::{LANES, Move};
use self::weights::{Search, WeightStep};
use crate::{Blend, Surface};

/// The first bones are placed with one bone on each point. On three sequences that ended as well or better, and sooner.
const RIGID_BONES: usize = 8;
/// The most rounds of fitting once all bones are placed, and then with the poses that were held out.
const ROUNDS: [usize; 2] = [64, 8];
/// Fitting ends when a round gains less than this share of the error.
const TOLERANCE: f64 = 2e-3;
/// How many times the bones settle against each other in a round. Three gave the same errors as eight.
const SWEEPS: usize = 4;
/// Bones are carried on by at most this share of their last step. With none, errors were up to a quarter higher.
const MOMENTUM: f32 = 0.9;

/// A bone that the user has.
#[derive(Clone, Debug, Default)]
pub struct GivenBone {
    /// Its move from rest in each pose, or none if that is not known.
    pub moves: Vec<Rigid>,
    /// Whether those are final.
    pub is_locked: bool,
    /// Whether it may gain or lose weight.
    pub is_open: bool,
    /// Its middle at rest, and half its length.
    pub home: (Vec3, f32),
}

/// What is known, and what is asked for.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// The first bones.
    pub given: Vec<GivenBone>,
    /// For each pair of those, the way between them along the skeleton. It may be empty.
    pub ways: Vec<Vec<f32>>,
    /// How many more to place.
    pub bones: usize,
    /// The most bones on a point.
    pub influences: usize,
    /// How hard weights are drawn to their neighbours'.
    pub smooth: f32,
    /// Weights to start from, for each point of the surface, or none.
    pub start: Vec<Blend>,
    /// The locked part of those, or none.
    pub fixed: Vec<Blend>,
}

/// A skin and its motion.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Solution {
    /// For each point of the surface.
    pub weights: Vec<Blend>,
    /// For each pose, each bone's move from rest.
    pub moves: Vec<Vec<Rigid>>,
}

/// A decomposition on its way.
pub struct Solver<'a> {
    level: Level,
    surface: &'a Surface,
    problem: &'a Problem,
    rest: Vec<Vec3>,
    /// Bones are fitted in all, and weights to the first `trained`.
    blocks: Vec<Block>,
    trained: usize,
    weights: Vec<Blend>,
    errors: Vec<f64>,
    locked: Vec<bool>,
    is_open: Vec<bool>,
    span: f32,
}

impl<'a> Solver<'a> {
    /// How many steps of progress [`Self::solve`] and [`Self::finish`] make together.
    pub fn steps(problem: &Problem) -> u64 {
        problem.bones as u64 + 3
    }

    /// `held` says for each pose whether it is kept from the weights. At least one is not.
    pub fn new(level: Level, surface: &'a Surface, poses: &[Vec<Vec3>], held: &[bool], problem: &'a Problem) -> Self {
        let (kept, trained): (Vec<_>, Vec<_>) = (0..poses.len()).partition(|&pose| held[pose]);
        let groups: Vec<_> = trained.chunks(LANES).chain(kept.chunks(LANES)).collect();
        let block = |own: &&[usize]| {
            let mut block = Block::new(surface, poses, own);
            problem.given.iter().for_each(|bone| block.add_bone(surface, &bone.moves));
            block
        };
        // In a skeleton of a few joints, none is a stranger to another.
        let longest = problem.ways.iter().flatten().fold(1e-9, |most, own| own.max(most));
        Self {
            span: (longest / surface.size).max(3.0) * (16.0 / problem.ways.len() as f32).max(1.0),
            level,
            surface,
            problem,
            rest: surface.rest.iter().map(|&point| (point - surface.centre) / surface.size).collect(),
            blocks: groups.par_iter().map(block).collect(),
            trained: trained.len().div_ceil(LANES),
            weights: problem.start.clone(),
            errors: vec![f64::INFINITY; surface.rest.len()],
            locked: problem.given.iter().map(|bone| bone.is_locked).collect(),
            is_open: problem.given.iter().map(|bone| bone.is_open).collect(),
        }
    }

    /// Places the bones, and fits all to the poses that are not held out.
    pub fn solve(&mut self, progress: &dyn Progress) -> Solution {
        self.begin();
        progress.advance(1);
        let wanted = self.problem.given.len() + self.problem.bones;
        while self.locked.len() < wanted {
            let placed = self.locked.len() - self.problem.given.len();
            let troubles = self.troubles((placed / 4).clamp(1, wanted - self.locked.len()));
            if troubles.is_empty() {
                break;
            }
            troubles.iter().for_each(|points| self.place(self.locked.len(), points));
            let influences = if self.locked.len() <= RIGID_BONES { 1 } else { self.problem.influences };
            self.alternate(2, 0.0, influences);
            progress.advance(troubles.len() as u64);
        }
        self.alternate(ROUNDS[0], TOLERANCE, self.problem.influences);
        progress.advance(1);
        self.solution()
    }

    /// Goes on with the poses that were held out as well.
    pub fn finish(mut self, progress: &dyn Progress) -> Solution {
        self.trained = self.blocks.len();
        self.errors.iter_mut().for_each(|error| *error = error.max(1e-9));
        self.alternate(ROUNDS[1], TOLERANCE, self.problem.influences);
        progress.advance(1);
        self.solution()
    }

    fn training(&self) -> &[Block] {
        &self.blocks[..self.trained]
    }

    /// Gives every point weights, and every bone a motion.
    fn begin(&mut self) {
        if self.problem.given.is_empty() {
            self.blocks.iter_mut().for_each(|block| block.add_bone(self.surface, &[]));
            (self.locked, self.is_open) = (vec![false], vec![true]);
        }
        if self.weights.is_empty() {
            let homes = self.homes(&[]);
            let nearest = |point: &Vec3| {
                let away = |bone: &usize| homes[*bone].0.distance(*point) - 0.5 * homes[*bone].1;
                (0..homes.len()).filter(|&bone| self.is_open[bone]).min_by(|a, b| away(a).total_cmp(&away(b)))
            };
            self.weights = self.rest.iter().map(|point| Blend::rigid(nearest(point).unwrap_or(0))).collect();
        }
        for _ in 0..2 {
            self.fit_bones(4, &mut [], 0.0);
        }
        let patches = patches(&self.rest, &self.weights, self.locked.len());
        self.fit_weights(&patches, Search::All, self.problem.influences);
    }

    /// Gives a bone some points, and the motion of the bone that had most of the first.
    fn place(&mut self, bone: usize, points: &[usize]) {
        let from = self.weights[points[0]].heaviest();
        for block in &mut self.blocks {
            block.moves.resize(block.moves.len().max(bone + 1), Move::default());
            block.moves[bone] = block.moves[from];
        }
        self.locked.resize(self.locked.len().max(bone + 1), false);
        self.is_open.resize(self.locked.len(), true);
        for &point in points {
            self.weights[point] = self.problem.fixed.get(point).copied().unwrap_or_default();
            let share = 1.0 - self.weights[point].total();
            self.weights[point].add(bone, share);
        }
    }

    /// Fits bones and weights in turn, until a few rounds gain less than `tolerance` of the error each.
    fn alternate(&mut self, rounds: usize, tolerance: f64, influences: usize) {
        let (mut before, mut totals, mut share) = (vec![Vec::new(); self.blocks.len()], Vec::<f64>::new(), 0.0);
        // Smoothing spreads by about an edge in a round.
        let least = 3.max((8.0 * self.problem.smooth.sqrt()) as usize);
        for round in 0..rounds {
            let patches = self.fit_bones(SWEEPS, &mut before, share);
            let search = match round % 8 {
                2 => Search::All,
                0 | 5 => Search::Around,
                _ => Search::Near,
            };
            let total = self.fit_weights(&patches, search, influences);
            let has_gained = totals.last().is_none_or(|&last| total < last);
            share = if has_gained { (share + 0.25f32).min(MOMENTUM) } else { 0.0 };
            totals.push(total);
            if round >= least && total >= totals[round - 3] * (1.0 - 3.0 * tolerance) {
                break;
            }
        }
        if tolerance > 0.0 {
            self.fit_bones(16, &mut [], 0.0);
        }
    }

    /// `before` has each block's last moves, from which they are carried on by `share`. It may be empty.
    fn fit_bones(&mut self, sweeps: usize, before: &mut [Vec<Move>], share: f32) -> Vec<Patch> {
        let patches = patches(&self.rest, &self.weights, self.locked.len());
        if self.locked.contains(&false) {
            let step =
                BoneStep { rest: &self.rest, weights: &self.weights, patches: &patches, locked: &self.locked, sweeps };
            self.blocks.par_iter_mut().for_each(|block| step.run(self.level, block));
            for (block, before) in self.blocks.iter_mut().zip(before) {
                carry_on(self.level, &step, &mut block.moves, before, share);
            }
        }
        patches
    }

    fn homes(&self, patches: &[Patch]) -> Vec<(Vec3, f32)> {
        let Surface { centre, size, .. } = *self.surface;
        let home = |bone: usize| match (self.problem.given.get(bone), patches.get(bone)) {
            (Some(GivenBone { home: (middle, reach), .. }), _) => ((*middle - centre) / size, reach / size),
            (None, patch) => patch.map_or((Vec3::ZERO, 1.0), |patch| (patch.centre, patch.radius())),
        };
        (0..self.locked.len()).map(home).collect()
    }

    /// Gives the sum of the errors.
    fn fit_weights(&mut self, patches: &[Patch], search: Search, influences: usize) -> f64 {
        let step = WeightStep {
            level: self.level,
            surface: self.surface,
            rest: &self.rest,
            blocks: self.training(),
            weights: &self.weights,
            errors: &self.errors,
            fixed: &self.problem.fixed,
            is_open: &self.is_open,
            patches,
            homes: &self.homes(patches),
            ways: &self.problem.ways,
            span: self.span,
            influences,
            smooth: self.problem.smooth.into(),
            search,
        };
        (self.weights, self.errors) = step.run();
        self.errors.iter().sum()
    }

    fn solution(&self) -> Solution {
        let mut moves = vec![Vec::new(); self.blocks.iter().map(|block| block.poses.len()).sum()];
        for block in &self.blocks {
            for (lane, &pose) in block.poses.iter().enumerate() {
                moves[pose] = block.moves_in(self.surface, lane);
            }
        }
        Solution { weights: self.weights.clone(), moves }
    }
}
