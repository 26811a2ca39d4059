//! The rigid move between two sets of points, by least squares.

use glam::{DMat4, DVec3, DVec4, Quat, Vec3};

use crate::Rigid;

/// The move that brings the first of each weighted pair nearest to the second, by Horn's quaternion. None unless three
/// pairs are finite.
pub fn rigid_fit(pairs: impl Iterator<Item = (Vec3, Vec3, f32)>) -> Option<Rigid> {
    let (mut count, mut total, mut sums, mut products) = (0, 0.0, [DVec3::ZERO; 2], [DVec3::ZERO; 3]);
    for (from, to, weight) in pairs.filter(|own| own.0.is_finite() && own.1.is_finite() && own.2 > 0.0) {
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
