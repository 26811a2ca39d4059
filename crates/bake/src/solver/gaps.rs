//! How far apart two bones put a point, over all the poses.

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};
use glam::Vec3;

use super::block::Block;
use super::lanes::LANES;

/// The pairs of `[x, y, z, 1]` that a symmetric form has terms for.
const TERMS: [(usize, usize); 10] = [(0, 0), (1, 1), (2, 2), (3, 3), (0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)];

/// The sum of the squared distances is a quadratic form in the point, worked out for a pair when it is first asked for.
/// It is in doubles, since weights come from small differences of such sums.
pub(super) struct Gaps<'a> {
    level: Level,
    blocks: &'a [Block],
    forms: Vec<OnceLock<[f64; 10]>>,
}

/// A point, as the forms take it.
pub(super) struct Powers([f64; 10]);

impl Powers {
    pub fn of(point: Vec3) -> Self {
        let point = point.as_dvec3().extend(1.0).to_array();
        Self(TERMS.map(|(a, b)| point[a] * point[b] * if a == b { 1.0 } else { 2.0 }))
    }
}

impl<'a> Gaps<'a> {
    pub fn new(level: Level, blocks: &'a [Block], bones: usize) -> Self {
        Self { level, blocks, forms: vec![OnceLock::new(); bones * (bones + 1) / 2] }
    }

    #[inline]
    pub fn at(&self, one: usize, other: usize, Powers(point): &Powers) -> f64 {
        let (low, high) = (one.min(other), one.max(other));
        let form = self.forms[high * (high + 1) / 2 + low].get_or_init(|| self.form(low, high));
        let pair = |at: usize| [form[at] * point[at], form[at + 1] * point[at + 1]];
        let [a, b, c, d, e] = [pair(0), pair(2), pair(4), pair(6), pair(8)];
        (((a[0] + b[0]) + (c[0] + d[0])) + e[0]) + (((a[1] + b[1]) + (c[1] + d[1])) + e[1])
    }

    #[cold]
    fn form(&self, one: usize, other: usize) -> [f64; 10] {
        let mut sums = [[0.0; LANES]; 10];
        dispatch!(self.level, _simd => for block in self.blocks {
            for axis in 0..3 {
                let mut apart = [[0.0; LANES]; 4];
                for (column, apart) in apart.iter_mut().enumerate() {
                    let (a, b) = (&block.moves[one].columns[column][axis], &block.moves[other].columns[column][axis]);
                    for (lane, apart) in apart.iter_mut().enumerate() {
                        *apart = (f64::from(a.0[lane]) - f64::from(b.0[lane])) * f64::from(block.counts.0[lane]);
                    }
                }
                for (sums, (a, b)) in sums.iter_mut().zip(TERMS) {
                    for (lane, sum) in sums.iter_mut().enumerate() {
                        *sum += apart[a][lane] * apart[b][lane];
                    }
                }
            }
        });
        sums.map(|lanes| lanes.iter().sum())
    }
}
