//! Rests a body that sits or lies on what bore its actor, and keeps any other out of the ground.

use glam::Vec3;
use walla_base::series::{envelope, smooth};

use super::blending::{faded, smooth_known, steady};
use super::performance::Stance;
use super::scene::{Actor, Ground};
use super::skin::{BELLY, CHEST, HEAD, Part};

/// A trunk that is nearer than this to what is under it rests on that. Metres, for the standard body.
const RESTING: f32 = 0.07;
/// It rests for at least the first, and is eased to that over the second. Seconds.
const EASING: (f32, f32) = (0.2, 0.4);
/// Knees and head are kept out of the ground once the pelvis is under this. Metres, for the standard body.
const LOW: f32 = 0.62;

/// How far a part's skin is over the ground under its middle, where its actor's space is multiplied by `scale`.
fn clearance(part: &Part, stance: &Stance, (ground, scale): (&Ground, f32)) -> Option<f32> {
    let (lowest, middle) = (part.points(stance).map(|point| point.y).reduce(f32::min)?, part.middle(stance));
    let (height, _) = ground
        .under(scale * middle + Vec3::Y * scale * part.half.min_element(), 8.0 * scale * part.half.max_element())?;
    Some(lowest - height / scale)
}

impl Actor<'_> {
    /// How far its pelvis has to rise on each sample.
    pub(super) fn rest(&mut self, ground: &Ground) -> Vec<f32> {
        let (count, step, skin) = (self.stances.len(), self.performance.step, &self.player.skin.0);
        let rested = |at: usize| {
            let mut trunk = [BELLY, CHEST]
                .into_iter()
                .filter_map(|part| clearance(&self.captured_skin.0[part], &self.captured[at], (ground, ground.scale)));
            trunk.any(|own| own < RESTING * self.performance.size)
        };
        let lowest = |parts: &[usize], at: usize| {
            parts.iter().filter_map(|&part| clearance(&skin[part], &self.stances[at], (ground, 1.0))).reduce(f32::min)
        };
        let mut known = vec![None; count];
        steady(count, [EASING.0 / step; 2], rested)
            .into_iter()
            .flatten()
            .for_each(|at| known[at] = lowest(&[BELLY, CHEST], at).map(|own| -own));
        smooth_known(&mut known, 0.08 / step);
        let lifts = faded(&known, EASING.1 / step);
        let sunk = |at: usize| {
            let is_low = self.performance.samples[at].pose.pelvis.y < LOW;
            is_low
                .then(|| lowest(&[HEAD, CHEST, BELLY, 3, 5], at))
                .flatten()
                .map_or(0.0, |own| (-own - lifts[at]).max(0.0))
        };
        let more = envelope(&(0..count).map(sunk).collect::<Vec<_>>(), 0.06 / step);
        let is_raised = |own: &Option<f32>| own.filter(|&lift| lift > 0.05 * self.fit.scale).map(|_| 1.0);
        self.seated = smooth(&faded(&known.iter().map(is_raised).collect::<Vec<_>>(), EASING.1 / step), 0.05 / step)
            .into_iter()
            .map(|own| own.clamp(0.0, 1.0))
            .collect();
        lifts.into_iter().zip(more).map(|(lift, more)| lift + more).collect()
    }
}
