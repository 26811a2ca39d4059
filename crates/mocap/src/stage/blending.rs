//! Carries what is known during contacts through the samples between them.

use walla_anim::Key;
use walla_base::math::ease;
use walla_base::series::{runs, smooth};

/// For each sample, the nearest that are known before it and after it, with how far away each is. A known one has itself.
fn around<T: Copy>(known: &[Option<T>]) -> impl Iterator<Item = [Option<(T, f32)>; 2]> {
    let follow = |last: &mut Option<(T, f32)>, own: &Option<T>| {
        *last = own.map(|own| (own, 0.0)).or(last.map(|(value, away)| (value, away + 1.0)));
        Some(*last)
    };
    let after: Vec<_> = known.iter().rev().scan(None, follow).collect();
    known.iter().scan(None, follow).zip(after.into_iter().rev()).map(Into::into)
}

/// Eases from each known value to the next, unless there is time to fade to nothing over `fade` samples and back.
pub(super) fn faded<T: Key + Default>(known: &[Option<T>], fade: f32) -> Vec<T> {
    let left = |(value, away): (T, f32)| value * (1.0 - ease(away / fade));
    let value = |near: [Option<(T, f32)>; 2]| match near {
        [Some((value, 0.0)), _] => value,
        [Some((from, gone)), Some((to, to_go))] if gone + to_go < 2.0 * fade => {
            T::toward(from, to, ease(gone / (gone + to_go)))
        }
        _ => near.into_iter().flatten().map(left).fold(T::default(), |all, own| all + own),
    };
    around(known).map(value).collect()
}

/// Goes from each known value to the next by some curve, and holds the first and the last. None if nothing is known.
pub(super) fn held<T: Key>(known: &[Option<T>], curve: fn(f32) -> f32) -> Option<Vec<T>> {
    let value = |near: [Option<(T, f32)>; 2]| match near {
        [Some((from, gone)), Some((to, to_go))] if gone > 0.0 => Some(from.toward(to, curve(gone / (gone + to_go)))),
        [before, after] => Some(before.or(after)?.0),
    };
    around(known).map(value).collect()
}

/// Smooths each stretch of known values by itself.
pub(super) fn smooth_known<T: Key>(known: &mut [Option<T>], sigma: f32) {
    for run in runs(known.len(), |at| known[at].is_some()) {
        let own = smooth(&known[run.clone()].iter().flatten().copied().collect::<Vec<_>>(), sigma);
        known[run].iter_mut().zip(own).for_each(|(known, own)| *known = Some(own));
    }
}

/// The stretches in which something holds, less its flicker: gaps and stretches of fewer samples than these.
pub(super) fn steady(
    count: usize,
    [gap, least]: [f32; 2],
    holds: impl Fn(usize) -> bool,
) -> Vec<std::ops::Range<usize>> {
    let mut all = runs(count, holds);
    all.dedup_by(|next, last| {
        let joins = ((next.start - last.end) as f32) < gap;
        last.end = if joins { next.end } else { last.end };
        joins
    });
    all.retain(|run| run.len() as f32 >= least || run.start == 0 || run.end == count);
    all
}
