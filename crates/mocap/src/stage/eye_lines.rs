//! Keeps a head turned to whom or what its actor faced, from a new height.

use glam::{Quat, Vec3};
use walla_base::math::ease_between;
use walla_base::series::smooth;

use super::scene::Actor;
use super::skin::HEAD;

/// A head looks at what is within the first of where it points, and not at what is beyond the second. Radians.
const SIGHT: (f32, f32) = (0.35, 0.6);
/// No neck turns further for it. Radians.
const MOST: f32 = 1.1;
const SIGMA_SECONDS: f32 = 0.15;

impl Actor<'_> {
    /// Where its head was on each sample, and where it is.
    pub(super) fn heads(&self) -> Vec<[Vec3; 2]> {
        let both =
            |(captured, stance)| [self.captured_skin.0[HEAD].middle(captured), self.player.skin.0[HEAD].middle(stance)];
        self.captured.iter().zip(&self.stances).map(both).collect()
    }

    /// Each of `sights` is where something was on each sample, and where it is. Gives the seconds for which it looks at any.
    pub(super) fn keep_eye_line(&mut self, sights: &[&[[Vec3; 2]]]) -> f32 {
        let (neck, head, mut seconds) = (&self.player.profile.anatomy.neck, self.captured_skin.0[HEAD].joint, 0.0);
        // A head moves as it turns, so further rounds take up the rest.
        let mut turned = vec![Quat::IDENTITY; self.stances.len()];
        for _ in (0..4).filter(|_| !sights.is_empty()) {
            seconds = 0.0;
            let wanted = |(at, heads): (usize, [Vec3; 2])| {
                let ahead = self.captured[at].turns[head.index()] * Vec3::Z;
                let lines =
                    sights.iter().map(|sight| [0, 1].map(|side| (sight[at][side] - heads[side]).normalize_or(ahead)));
                let Some([was, is]) = lines.max_by(|a, b| a[0].dot(ahead).total_cmp(&b[0].dot(ahead))) else {
                    return Vec3::ZERO;
                };
                let weight = ease_between(SIGHT.1, SIGHT.0, was.angle_between(ahead));
                seconds += weight * self.performance.step;
                Quat::from_rotation_arc(was, is).to_scaled_axis().clamp_length_max(MOST) * weight
            };
            let wanted = smooth(
                &self.heads().into_iter().enumerate().map(wanted).collect::<Vec<_>>(),
                SIGMA_SECONDS / self.performance.step,
            );
            for ((stance, wanted), turned) in self.stances.iter_mut().zip(wanted).zip(&mut turned) {
                let more = Quat::from_scaled_axis(wanted)
                    * std::mem::replace(turned, Quat::from_scaled_axis(wanted)).conjugate();
                for (joint, number) in neck.iter().zip(1..) {
                    stance.turns[joint.index()] =
                        Quat::IDENTITY.slerp(more, number as f32 / neck.len() as f32) * stance.turns[joint.index()];
                }
                stance.place(&self.placing);
            }
        }
        seconds
    }
}
