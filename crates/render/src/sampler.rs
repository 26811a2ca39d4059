//! Evenly spread random numbers.
//!
//! Each draw is four dimensions of a Sobol sequence, shuffled and scrambled after Burley, "Practical Hash-based Owen
//! Scrambling" (2020). The pixels of a tile take consecutive runs of it along a Z curve, so neighbours fill each
//! other's gaps and the noise is blue (Ahmed and Wonka, 2020), which a denoiser removes best.

use walla_base::Random;

use crate::lanes::{LANES, Lanes};

const TABLE_BITS: u32 = 12;
const TABLE_LEN: usize = 1 << TABLE_BITS;
/// Draws beyond this many use the tables again, in another order.
const TABLES: usize = 7;

pub(crate) struct Sampler {
    /// Four numbers of 16 bits in each word.
    tables: Vec<[u64; TABLE_LEN]>,
}

impl Sampler {
    pub fn new() -> Self {
        let directions = sobol_directions();
        let table = |table: usize| {
            let key = Random::new(table as u64);
            std::array::from_fn(|index| {
                let index = scramble((index as u32) << (32 - TABLE_BITS), key) >> (32 - TABLE_BITS);
                directions.iter().zip(0..).fold(0, |word, (columns, dimension)| {
                    let bits = (0..TABLE_BITS as usize).filter(|bit| index >> bit & 1 == 1);
                    let point = scramble(bits.fold(0, |sum, bit| sum ^ columns[bit]), key.with(dimension));
                    word | u64::from(point >> 16) << (16 * dimension)
                })
            })
        };
        Self { tables: (0..TABLES).map(table).collect() }
    }

    /// Four numbers between 0 and 1 for each of a tile's samples. `purpose` counts the draws along a path.
    #[inline(always)]
    pub fn draw(&self, tile: Random, purpose: u32, samples: &[u32; LANES]) -> [Lanes; 4] {
        let (table, key) = (&self.tables[purpose as usize % TABLES], tile.with(purpose.into()).bits());
        let mut words = [0; LANES];
        for (word, &sample) in words.iter_mut().zip(samples) {
            let mixed = key.wrapping_mul(u64::from(sample >> TABLE_BITS) * 2 + 1);
            let mixed = mixed ^ mixed >> 32;
            *word = table[(sample as usize ^ (mixed >> 36) as usize) % TABLE_LEN] ^ mixed;
        }
        let mut numbers = [Lanes::default(); 4];
        for (dimension, lanes) in numbers.iter_mut().enumerate() {
            for (number, word) in lanes.0.iter_mut().zip(words) {
                *number = (f32::from((word >> (16 * dimension)) as u16) + 0.5) / 65536.0;
            }
        }
        numbers
    }
}

/// The generator matrices of Sobol's first four dimensions, from their primitive polynomials.
fn sobol_directions() -> [[u32; TABLE_BITS as usize]; 4] {
    let from = |inner: u32, first: &[u32]| {
        let (mut columns, degree) = ([0; TABLE_BITS as usize], first.len());
        for bit in 0..columns.len() {
            columns[bit] = first.get(bit).map(|start| start << (31 - bit)).unwrap_or_else(|| {
                let taps = (1..degree).filter(|back| inner >> (degree - 1 - back) & 1 == 1);
                let oldest = columns[bit - degree];
                taps.fold(oldest ^ oldest >> degree, |sum, back| sum ^ columns[bit - back])
            });
        }
        columns
    };
    [std::array::from_fn(|bit| 1 << (31 - bit)), from(0, &[1]), from(1, &[1, 3]), from(1, &[1, 3, 1])]
}

/// Flips each bit by a hash of the bits above it.
fn scramble(value: u32, key: Random) -> u32 {
    (0..16).fold(value, |result, depth| {
        let above = (u64::from(value) | 1 << 32) >> (32 - depth);
        result ^ ((key.with(above).bits() & 1) as u32) << (31 - depth)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_run_of_sixteen_fills_every_stratum() {
        let sampler = Sampler::new();
        for (purpose, first) in [(0, 0), (3, 48), (9, 1 << 20)] {
            let numbers = sampler.draw(Random::new(5), purpose, &std::array::from_fn(|lane| first + lane as u32));
            let filled = |cell: &dyn Fn(usize) -> u32| (0..LANES).fold(0, |seen, lane| seen | 1 << cell(lane));
            for lanes in &numbers {
                assert_eq!(filled(&|lane| (lanes[lane] * 16.0) as u32), 0xFFFF);
            }
            assert_eq!(filled(&|lane| (numbers[0][lane] * 4.0) as u32 * 4 + (numbers[1][lane] * 4.0) as u32), 0xFFFF);
        }
    }

    #[test]
    fn draws_along_a_path_are_independent() {
        let sampler = Sampler::new();
        for other in [1, TABLES as u32] {
            let mut cells = [0.0f32; 64];
            for tile in (0..4000).map(Random::new) {
                let samples = std::array::from_fn(|lane| lane as u32);
                let [first, second] = [0, other].map(|purpose| sampler.draw(tile, purpose, &samples)[0]);
                cells[(first[3] * 8.0) as usize * 8 + (second[3] * 8.0) as usize] += 1.0;
            }
            let chi_square: f32 = cells.iter().map(|seen| (seen - 62.5).powi(2) / 62.5).sum();
            assert!(chi_square < 104.0, "{chi_square} is beyond the 99.9th percentile for 63 degrees of freedom");
        }
    }
}
