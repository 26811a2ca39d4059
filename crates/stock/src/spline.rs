//! Smooth curves through a few values.

pub use walla_anim::hermite;

use glam::Vec3;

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

/// A curve that is tabled, since a sculpt asks for it a million times.
pub struct Outline {
    values: Vec<f32>,
    first: f32,
    step: f32,
}

impl Outline {
    const STEPS: usize = 256;

    /// A smooth curve through (x, value) knots. It holds beyond its ends.
    pub fn new(knots: &[(f32, f32)]) -> Self {
        let chord = |from: usize, to: usize| (knots[to].1 - knots[from].1) / (knots[to].0 - knots[from].0);
        let last = knots.len() - 1;
        let knot = |at: usize| (knots[at].0, knots[at].1, chord(at.saturating_sub(1), (at + 1).min(last)));
        let (first, step) = (knots[0].0, (knots[last].0 - knots[0].0) / Self::STEPS as f32);
        let knots: Vec<_> = (0..=last).map(knot).collect();
        Self { values: (0..=Self::STEPS + 1).map(|at| sloped(&knots, first + at as f32 * step)).collect(), first, step }
    }

    pub fn at(&self, x: f32) -> f32 {
        let place = ((x - self.first) / self.step).clamp(0.0, Self::STEPS as f32);
        mix(self.values[place as usize], self.values[place as usize + 1], place - (place as usize) as f32)
    }
}

/// Straight lines through (x, value) knots, which go on beyond the ends.
pub fn straight(knots: &[(f32, f32)], x: f32) -> f32 {
    let next = knots.partition_point(|knot| knot.0 <= x).clamp(1, knots.len() - 1);
    let (a, b) = (knots[next - 1], knots[next]);
    mix(a.1, b.1, (x - a.0) / (b.0 - a.0))
}

/// The point at a share of the length of a line of points.
pub fn along(line: &[Vec3], share: f32) -> Vec3 {
    let mut left = share * line.windows(2).map(|pair| pair[0].distance(pair[1])).sum::<f32>();
    for pair in line.windows(2) {
        let length = pair[0].distance(pair[1]);
        if left < length {
            return pair[0].lerp(pair[1], left / length);
        }
        left -= length;
    }
    line[line.len() - 1]
}

/// `count` shares, evenly from 0 to 1.
pub fn shares(count: usize) -> impl Iterator<Item = f32> + Clone {
    (0..count).map(move |step| step as f32 / (count - 1) as f32)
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
