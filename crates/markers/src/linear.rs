//! Least squares: small symmetric systems, and the rigid move between two sets of points.

use glam::{DMat4, DVec3, DVec4, Quat, Vec3};
use walla_anim::Rigid;

use crate::cloud::is_seen;

/// A positive definite matrix, of which only the lower triangle is kept.
#[derive(Clone)]
pub(crate) struct System {
    size: usize,
    values: Vec<f64>,
}

/// Adds a multiple of one row to another.
#[inline]
pub(crate) fn add_scaled(to: &mut [f64], from: &[f64], by: f64) {
    to.iter_mut().zip(from).for_each(|(own, other)| *own += by * other);
}

impl System {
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
pub(crate) struct Factor(System);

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

/// The move that brings the first of each weighted pair nearest to the second, by Horn's quaternion. None unless three
/// pairs were seen.
pub(crate) fn rigid_fit(pairs: impl Iterator<Item = (Vec3, Vec3, f32)>) -> Option<Rigid> {
    let (mut count, mut total, mut sums, mut products) = (0, 0.0, [DVec3::ZERO; 2], [DVec3::ZERO; 3]);
    for (from, to, weight) in pairs.filter(|own| is_seen(own.0) && is_seen(own.1) && own.2 > 0.0) {
        let (from, to) = (from.as_dvec3() * f64::from(weight), to.as_dvec3());
        (count, total, sums) =
            (count + 1, total + f64::from(weight), [sums[0] + from, sums[1] + to * f64::from(weight)]);
        (0..3).for_each(|axis| products[axis] += to * from[axis]);
    }
    if count < 3 {
        return None;
    }
    let [from, to] = sums.map(|sum| sum / total);
    let [x, y, z] = [0, 1, 2].map(|axis| products[axis] - to * sums[0][axis]);
    let size = (x.length() + y.length() + z.length()).max(1e-30);
    let horn = DMat4::from_cols_array_2d(&[
        [x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y],
        [x.y + y.x, y.y - x.x - z.z, y.z + z.y, z.x - x.z],
        [z.x + x.z, y.z + z.y, z.z - x.x - y.y, x.y - y.x],
        [y.z - z.y, z.x - x.z, x.y - y.x, x.x + y.y + z.z],
    ]);
    // Shifted until it has no negative eigenvalue, its powers leave only the greatest one's vector.
    let power = (0..18).fold(horn * size.recip() + DMat4::IDENTITY, |own, _| {
        let square = own * own;
        square * (square.x_axis.x + square.y_axis.y + square.z_axis.z + square.w_axis.w).recip()
    });
    let best = (0..4).map(|at| power.col(at)).max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
    let rotation = Quat::from_vec4(best.normalize_or(DVec4::W).as_vec4());
    Some(Rigid { rotation, translation: to.as_vec3() - rotation * from.as_vec3() })
}

/// The same with every pair alike.
pub(crate) fn plain_fit(from: &[Vec3], to: &[Vec3]) -> Option<Rigid> {
    rigid_fit(from.iter().zip(to).map(|(&from, &to)| (from, to, 1.0)))
}

/// How much an error counts in a robust fit: fully while it is well under `scale`, and hardly at all far beyond.
#[inline]
pub(crate) fn trust(error: f32, scale: f32) -> f32 {
    (1.0 + (error / scale).powi(2)).recip()
}
