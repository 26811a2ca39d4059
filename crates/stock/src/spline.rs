//! Smooth curves through a few values.

use std::ops::{Add, Mul};

/// The cubic from one (value, slope) to another over a span of `length`, at the share `t` of it.
pub fn hermite<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(from: (T, T), to: (T, T), length: f32, t: f32) -> T {
    let (eased, bulge) = (t * t * (3.0 - 2.0 * t), length * t * (1.0 - t));
    from.0 * (1.0 - eased) + to.0 * eased + from.1 * (bulge * (1.0 - t)) + to.1 * (-bulge * t)
}

/// The curve through (x, value, slope) knots. It holds beyond its ends.
pub fn sloped(knots: &[(f32, f32, f32)], x: f32) -> f32 {
    let next = knots.partition_point(|knot| knot.0 <= x).clamp(1, knots.len() - 1);
    let (a, b) = (knots[next - 1], knots[next]);
    hermite((a.1, a.2), (b.1, b.2), b.0 - a.0, ((x - a.0) / (b.0 - a.0)).clamp(0.0, 1.0))
}

/// The curve through (x, value) knots that never overshoots one. It holds beyond its ends, and is 0 with no knots.
pub fn through(knots: &[(f32, f32)], x: f32) -> f32 {
    let next = knots.partition_point(|knot| knot.0 <= x);
    if next == 0 || next == knots.len() {
        return knots.get(next.saturating_sub(1)).map_or(0.0, |knot| knot.1);
    }
    let chord = |to: usize| match (knots.get(to.wrapping_sub(1)), knots.get(to)) {
        (Some(a), Some(b)) => (b.1 - a.1) / (b.0 - a.0),
        _ => 0.0,
    };
    let slope = |a: f32, b: f32| if a * b > 0.0 { 2.0 * a * b / (a + b) } else { 0.0 };
    let (a, b, own) = (knots[next - 1], knots[next], chord(next));
    hermite((a.1, slope(chord(next - 1), own)), (b.1, slope(own, chord(next + 1))), b.0 - a.0, (x - a.0) / (b.0 - a.0))
}

/// Rises from 0 to 1 and falls back over `0..1`, with no slope at either end.
pub fn hump(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    16.0 * (t * (1.0 - t)) * (t * (1.0 - t))
}

/// Part of the way from one number to another.
pub fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}
