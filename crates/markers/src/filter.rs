//! Takes the noise out of a track with no lag, and leaves its impacts sharp.

use walla_anim::Key;
use walla_base::series::{quantile, smooth};

/// What smoothing takes away is put back where it has this many times the power that it usually has.
const IMPACT: f32 = 4.0;

/// Smooths what changes more often than `cutoff` times in a sample.
pub(crate) fn filter<T: Key>(track: &mut [T], cutoff: f32) {
    // A bell, and the same again on what that left, is 3 dB down here and flat well below.
    let sigma = 0.2 / cutoff;
    if !(0.5..track.len() as f32).contains(&sigma) {
        return;
    }
    let less = |all: &[T], other: &[T]| all.iter().zip(other).map(|(&a, &b)| a + b * -1.0).collect::<Vec<_>>();
    let rest = less(track, &smooth(track, sigma));
    let rest = less(&rest, &smooth(&rest, sigma));
    let power = smooth(&rest.iter().map(|&own| own.apart(own * 0.0).powi(2)).collect::<Vec<_>>(), 1.5 * sigma);
    let noise = IMPACT * quantile(power.iter().copied(), 0.5).unwrap_or_default();
    for ((own, rest), power) in track.iter_mut().zip(rest).zip(power) {
        *own = *own + rest * -if power > noise { noise / power } else { 1.0 };
    }
}
