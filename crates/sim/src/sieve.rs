//! Weighs sixteen transitions at once against a path, so that only the few that may win are weighed in full.

use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use glam::Vec2;
use walla_base::simd;
use walla_mocap::Moves;

use crate::choose::{ANY_TRANSITION, DEBT, PER_METRE_OF_PATH, PER_RADIAN, PER_STRETCH, STRAINS, STRETCHES, WRONG_GAIT};
use crate::near::{Plans, each_bit};

/// Transitions from one exit into moments that are under way.
#[derive(Default)]
#[repr(align(64))]
struct Block {
    path: [[[f32; 16]; 2]; 3],
    turned: [[f32; 16]; 3],
    /// What each costs whatever the path, to someone who may run and to someone who walks.
    fixed: [[f32; 16]; 2],
    /// Each one's number among the exit's, and its reel.
    ways: [(u16, u16); 16],
}

/// Beside a library's exits. Each is laid out when it is first used.
pub(crate) struct Sieve(Vec<OnceLock<Box<[Block]>>>);

fn blocks(moves: &Moves, exit: usize) -> Box<[Block]> {
    let ways = moves.exits[exit].iter().zip(0..).map(|(way, at)| (way, at, &moves.moments[way.to as usize]));
    let block = |ways: &[(&walla_mocap::Transition, u16, &walla_mocap::Moment)]| {
        let mut block = Block { fixed: [[f32::INFINITY; 16]; 2], ..Block::default() };
        for (lane, &(way, at, moment)) in ways.iter().enumerate() {
            for ahead in 0..3 {
                [block.path[ahead][0][lane], block.path[ahead][1][lane]] = moment.path[ahead].to_array();
                block.turned[ahead][lane] = moment.turned[ahead];
            }
            let (fixed, runs) =
                (way.cost + ANY_TRANSITION + DEBT * moment.debt, moves.reels[moment.reel as usize].runs);
            (block.fixed[0][lane], block.fixed[1][lane]) = (fixed, fixed + WRONG_GAIT * f32::from(runs));
            block.ways[lane] = (at, moment.reel as u16);
        }
        block
    };
    ways.filter(|way| way.2.goes()).collect::<Vec<_>>().chunks(16).map(block).collect()
}

impl Sieve {
    pub fn new(moves: &Moves) -> Self {
        Self(moves.exits.iter().map(|_| OnceLock::new()).collect())
    }

    /// Gives `keep` the number, the reel and the cost of each transition that is under `most`, an agent's taste apart.
    #[inline]
    pub fn sift(
        &self,
        (moves, exit): (&Moves, usize),
        (path, turned, walks): (&[Vec2; 3], &[f32; 3], bool),
        most: f32,
        mut keep: impl FnMut(usize, usize, f32),
    ) {
        for block in self.0[exit].get_or_init(|| blocks(moves, exit)) {
            let (costs, kept) = dispatch!(simd::level(), simd => {
                let costs = block.costs(simd, path, turned) + f32x16::load_array(simd, block.fixed[usize::from(walks)]);
                (costs.to_array(), costs.simd_lt(most).to_bitmask() as u32)
            });
            each_bit(kept).for_each(|lane| keep(block.ways[lane].0.into(), block.ways[lane].1.into(), costs[lane]));
        }
    }
}

impl Block {
    /// The same as `Want::score`.
    #[inline(always)]
    fn costs<S: Simd>(&self, simd: S, path: &[Vec2; 3], turned: &[f32; 3]) -> f32x16<S> {
        let [mut along, mut own_square, mut astray, mut askew] = [f32x16::splat(simd, 0.0); 4];
        for (own, &wanted) in self.path.iter().zip(path) {
            let own = Plans::load(simd, own.each_ref());
            (along, own_square) = (along + own.dot(Plans::splat(simd, wanted)), own_square + own.dot(own));
        }
        let stretch = (along / (own_square + 1e-3)).max(STRETCHES.0).min(STRETCHES.1);
        for ahead in 0..3 {
            let gap =
                Plans::load(simd, self.path[ahead].each_ref()).times(stretch).minus(Plans::splat(simd, path[ahead]));
            astray += gap.dot(gap);
            askew += (f32x16::load_array(simd, self.turned[ahead]) - turned[ahead]).abs();
        }
        let strain = ((1.0 - stretch) * STRAINS.0).max((stretch - 1.0) * STRAINS.1);
        astray.sqrt() * PER_METRE_OF_PATH + askew * (0.5 * PER_RADIAN) + strain * PER_STRETCH
    }
}
