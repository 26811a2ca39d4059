//! Drops the samples of an agent's root and blend shapes that straight lines between the others can stand for.

use crate::performance::Performance;

/// Which of `count` samples to keep. `error` is that of a sample against a share of the way between two others.
fn reduce(count: usize, tolerance: f32, error: impl Fn(usize, [usize; 2], f32) -> f32) -> Vec<usize> {
    if tolerance == 0.0 {
        return (0..count).collect();
    }
    if (0..count).all(|at| error(at, [count / 2; 2], 0.0) <= tolerance) {
        return vec![count / 2];
    }
    let (mut kept, mut ends) = (vec![0], vec![count - 1]);
    while let (Some(&from), Some(&to)) = (kept.last(), ends.last()) {
        let errors = (from + 1..to).map(|at| (error(at, [from, to], (at - from) as f32 / (to - from) as f32), at));
        match errors.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|worst| worst.0 > tolerance) {
            Some(worst) => ends.push(worst.1),
            None => kept.extend(ends.pop()),
        }
    }
    kept
}

/// The moments that keep every point within `reach` of an agent's root in its tolerance. Metres.
pub fn of_root(own: &Performance, reach: f32, tolerance: f32) -> Vec<usize> {
    let all = &own.moments;
    reduce(all.len(), tolerance, |at, [from, to], share| {
        let turn = all[from].rotation.slerp(all[to].rotation, share.into()).inverse() * all[at].rotation;
        let moved = all[from].position.lerp(all[to].position, share.into()).distance(all[at].position);
        moved as f32 + 2.0 * turn.xyz().length() as f32 * reach
    })
}

/// The moments that keep each morph in the tolerance. `reaches` is how far each moves a point at a weight of 1.
pub fn of_weights(own: &Performance, reaches: &[f32], tolerance: f32) -> Vec<usize> {
    let all = &own.moments;
    reduce(all.len(), tolerance, |at, [from, to], share| {
        let weights = all[at].weights.iter().zip(&all[from].weights).zip(&all[to].weights).zip(reaches);
        weights
            .fold(0.0, |most, (((own, from), to), reach)| (reach * (from + (to - from) * share - own).abs()).max(most))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_corners_of_a_bent_line_are_kept() {
        let kept = |values: &[f32], tolerance| {
            reduce(values.len(), tolerance, |at, [a, b], t| {
                (values[a] + (values[b] - values[a]) * t - values[at]).abs()
            })
        };
        let bent = [0.0, 1.0, 2.05, 3.0, 3.0, 3.0];
        assert_eq!([kept(&bent, 0.1), kept(&bent, 4.0)], [vec![0, 3, 5], vec![3]]);
        assert_eq!(kept(&bent, 0.0).len(), 6);
    }
}
