//! Least squares on small symmetric systems.

/// A positive definite matrix, of which only the lower triangle is kept.
#[derive(Clone)]
pub struct System {
    size: usize,
    values: Vec<f64>,
}

/// Adds a multiple of one row to another.
#[inline]
pub fn add_scaled(to: &mut [f64], from: &[f64], by: f64) {
    to.iter_mut().zip(from).for_each(|(own, other)| *own += by * other);
}

impl System {
    /// All zeros.
    pub fn new(size: usize) -> Self {
        Self { size, values: vec![0.0; size * size] }
    }

    /// A row, as far as the diagonal.
    #[inline]
    pub fn row(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.size..][..=row]
    }

    /// Adds `weight` times the outer product of a vector with itself.
    pub fn add_square(&mut self, vector: &[f64], weight: f64) {
        for row in (0..self.size).filter(|&row| vector[row] != 0.0) {
            add_scaled(self.row(row), vector, weight * vector[row]);
        }
    }

    /// Cholesky's factor, from the last row up. A skeleton's limbs then stay apart, and their zeros cost nothing.
    pub fn factored(mut self) -> Factor {
        for last in (0..self.size).rev() {
            let (above, row) = self.values.split_at_mut(last * self.size);
            let pivot = row[last].max(1e-30).sqrt();
            row[..last].iter_mut().for_each(|own| *own /= pivot);
            row[last] = pivot;
            for other in (0..last).filter(|&other| row[other] != 0.0) {
                add_scaled(&mut above[other * self.size..][..=other], row, -row[other]);
            }
        }
        Factor(self)
    }
}

/// `L`, where the matrix was `Lᵀ L`.
pub struct Factor(System);

impl Factor {
    /// Divides rows of some width by `Lᵀ`.
    pub fn halve(&self, rows: &mut [f64], width: usize) {
        for (last, own) in self.0.values.chunks(self.0.size).enumerate().rev() {
            let (above, row) = rows[..(last + 1) * width].split_at_mut(last * width);
            row.iter_mut().for_each(|value| *value /= own[last]);
            for (other, &by) in above.chunks_mut(width).zip(own).filter(|each| *each.1 != 0.0) {
                add_scaled(other, row, -by);
            }
        }
    }

    /// Divides a vector by the whole matrix.
    pub fn solve(&self, vector: &mut [f64]) {
        self.halve(vector, 1);
        for (at, own) in self.0.values.chunks(self.0.size).enumerate() {
            let known: f64 = own.iter().zip(&vector[..at]).map(|(a, b)| a * b).sum();
            vector[at] = (vector[at] - known) / own[at];
        }
    }
}

impl System {
    fn at(&self, row: usize, column: usize) -> f64 {
        self.values[row.max(column) * self.size + row.min(column)]
    }

    /// The best solution that has nothing below zero, by Lawson and Hanson's active set.
    pub fn solve_non_negative(&self, vector: &[f64]) -> Vec<f64> {
        let (mut solution, mut active) = (vec![0.0; self.size], Vec::<usize>::new());
        let pull = |at: usize, solution: &[f64]| {
            let left = vector[at] - (0..self.size).map(|other| self.at(at, other) * solution[other]).sum::<f64>();
            left / self.at(at, at).sqrt().max(1e-30)
        };
        let least = 1e-7 * (0..self.size).map(|at| pull(at, &solution)).fold(0.0, f64::max);
        for _ in 0..3 * self.size {
            let others = (0..self.size).filter(|at| !active.contains(at)).map(|at| (pull(at, &solution), at));
            let Some((_, next)) = others.filter(|own| own.0 > least).max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            active.push(next);
            while !active.is_empty() {
                let (mut part, mut best) =
                    (Self::new(active.len()), Vec::from_iter(active.iter().map(|&at| vector[at])));
                for (row, &at) in active.iter().enumerate() {
                    part.row(row).iter_mut().zip(&active).for_each(|(own, &other)| *own = self.at(at, other));
                }
                part.factored().solve(&mut best);
                let below = active.iter().zip(&best).filter(|own| *own.1 <= 0.0);
                let reaches = below.map(|(&at, best)| (solution[at] / (solution[at] - best).max(1e-300), at));
                let stop = reaches.min_by(|a, b| a.0.total_cmp(&b.0));
                let share = stop.map_or(1.0, |stop| stop.0);
                active.iter().zip(&best).for_each(|(&at, best)| solution[at] += (best - solution[at]) * share);
                let Some((_, out)) = stop else { break };
                solution[out] = 0.0;
                active.retain(|&at| at != out);
            }
        }
        solution
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn a_non_negative_solution_has_no_way_downhill() {
        for seed in 0..20 {
            let (random, mut system) = (Random::new(seed), System::new(7));
            let row =
                |at: u64| (0..7).map(|lane| random.with(at).with(lane).between(-1.0, 1.0).into()).collect::<Vec<f64>>();
            (0..9).for_each(|at| system.add_square(&row(at), 1.0));
            let (vector, solution) = (row(9), system.solve_non_negative(&row(9)));
            for at in 0..7 {
                let left = vector[at] - (0..7).map(|other| system.at(at, other) * solution[other]).sum::<f64>();
                assert!(
                    solution[at] >= 0.0 && left < 1e-6 && (left * solution[at]).abs() < 1e-9,
                    "{seed}: {solution:?}"
                );
            }
        }
    }
}
