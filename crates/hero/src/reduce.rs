//! Finds a few keys, on whole frames and shared by all lanes, that give back a dense performance.

use glam::Vec4;
use walla_anim::{Ease, Keyframe, Spline, hermite};

/// Samples in a frame. Those between frames keep the curves true under a shutter.
pub(crate) const STEPS: usize = 2;
/// A segment that fails may still fit when it is longer, so this many more frames are tried.
const PATIENCE: usize = 3;

/// The frame of each sample from one whole frame to another.
pub(crate) fn sample_frames([from, to]: [f64; 2]) -> impl Iterator<Item = f64> {
    (0..=(to - from) as usize * STEPS).map(move |step| from + step as f64 / STEPS as f64)
}

/// Each lane's values at the [`sample_frames`] from `first` on. A rotation's signs have to be continuous.
pub(crate) struct Dense {
    pub first: f64,
    pub lanes: Vec<Vec<Vec4>>,
}

/// For each lane, the slope that leaves one key and the slope that reaches the next.
type Slopes = Vec<[Vec4; 2]>;

impl Dense {
    /// `fits` is given a sample's index and what the keys have for each lane there. There is at least one lane.
    pub fn reduce(&self, fits: impl Fn(usize, &[Vec4]) -> bool) -> Vec<Spline<Vec4>> {
        let key = |lane: &Vec<Vec4>, at: usize| Keyframe {
            ease: Ease::Cubic,
            ..Keyframe::flat(self.first + (at / STEPS) as f64, lane[at])
        };
        let holds = |ends: [usize; 2], slopes: &Slopes| {
            // The middle is the likeliest to fail.
            let inner = std::iter::once(ends[0].midpoint(ends[1])).chain(ends[0] + 1..ends[1]);
            { inner }.all(|at| fits(at, &self.values(ends, slopes, at)))
        };
        let (mut all, mut from, last): (Vec<_>, _, _) =
            (self.lanes.iter().map(|lane| Spline(vec![key(lane, 0)])).collect(), 0, self.lanes[0].len() - 1);
        while from < last {
            let (mut to, mut tried) = (from + STEPS, from + STEPS);
            while tried < last.min(to + PATIENCE * STEPS) {
                // Long stills are crossed in strides.
                tried = last.min(tried + STEPS * (1 + (to - from) / (16 * STEPS)).min(PATIENCE));
                to = if holds([from, tried], &self.best_slopes([from, tried])) { tried } else { to };
            }
            // Unbroken tangents are easier to edit, so they are used wherever they will do.
            let smooth: Slopes = self.lanes.iter().map(|lane| [from, to].map(|at| slope(lane, at))).collect();
            let slopes =
                if to == from + STEPS || holds([from, to], &smooth) { smooth } else { self.best_slopes([from, to]) };
            for ((keys, lane), [leaving, arriving]) in all.iter_mut().zip(&self.lanes).zip(slopes) {
                keys.0.last_mut().into_iter().for_each(|key| key.slopes[1] = leaving);
                keys.0.push(Keyframe { slopes: [arriving; 2], ..key(lane, to) });
            }
            from = to;
        }
        all.iter_mut().for_each(|keys| keys.0[0].slopes[0] = keys.0[0].slopes[1]);
        all
    }

    fn values(&self, [from, to]: [usize; 2], slopes: &Slopes, at: usize) -> Vec<Vec4> {
        let (length, t) = (((to - from) / STEPS) as f32, (at - from) as f32 / (to - from) as f32);
        let each = self.lanes.iter().zip(slopes);
        each.map(|(lane, own)| hermite((lane[from], own[0]), (lane[to], own[1]), length, t)).collect()
    }

    /// By least squares, over two frames or more.
    fn best_slopes(&self, [from, to]: [usize; 2]) -> Slopes {
        let length = ((to - from) / STEPS) as f32;
        let basis = |at: usize| {
            let t = (at - from) as f32 / (to - from) as f32;
            (at, t * t * (3.0 - 2.0 * t), length * t * (1.0 - t) * (1.0 - t), -length * t * t * (1.0 - t))
        };
        let basis: Vec<_> = (from + 1..to).map(basis).collect();
        let (same, cross) = basis.iter().fold((0.0, 0.0), |sums, &(_, _, a, b)| (sums.0 + a * a, sums.1 + a * b));
        let solve = |lane: &Vec<Vec4>| {
            let [x, y] = basis.iter().fold([Vec4::ZERO; 2], |[x, y], &(at, eased, a, b)| {
                let rest = lane[at] - lane[from] - (lane[to] - lane[from]) * eased;
                [x + rest * a, y + rest * b]
            });
            [x * same - y * cross, y * same - x * cross].map(|own| own / (same * same - cross * cross))
        };
        self.lanes.iter().map(solve).collect()
    }
}

/// For a frame.
fn slope(lane: &[Vec4], at: usize) -> Vec4 {
    let (before, after) = (at.saturating_sub(1), (at + 1).min(lane.len() - 1));
    (lane[after] - lane[before]) * (STEPS as f32 / (after - before) as f32)
}

/// Rotations as a lane.
pub(crate) fn turn_lane(turns: impl Iterator<Item = glam::Quat>) -> Vec<Vec4> {
    let follow = |last: &mut glam::Quat, turn: glam::Quat| {
        *last = walla_anim::Key::beside(turn, *last);
        Some(Vec4::from(*last))
    };
    turns.scan(glam::Quat::IDENTITY, follow).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_cubics_that_meet_at_a_corner_take_three_keys() {
        let wanted = |frame: f64| ((frame - 7.0).abs() + 0.01 * frame.powi(3)) as f32;
        let lane: Vec<_> = sample_frames([1.0, 20.0]).map(|frame| Vec4::splat(wanted(frame))).collect();
        let keys = Dense { first: 1.0, lanes: vec![lane.clone()] }.reduce(|at, own| own[0].distance(lane[at]) < 1e-3);
        let keys = keys[0].map(|value| value.x);
        assert_eq!(keys.marks().map(|mark| mark.0).collect::<Vec<_>>(), [1.0, 7.0, 20.0]);
        assert!((keys.at(12.3) - wanted(12.3)).abs() < 1e-3);
    }
}
