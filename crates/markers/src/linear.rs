//! Rigid and robust fits.

use glam::Vec3;
use walla_anim::Rigid;
pub(crate) use walla_anim::rigid_fit;

/// [`rigid_fit`] with every pair alike.
pub(crate) fn plain_fit(from: &[Vec3], to: &[Vec3]) -> Option<Rigid> {
    rigid_fit(from.iter().zip(to).map(|(&from, &to)| (from, to, 1.0)))
}

/// How much an error counts in a robust fit: fully while it is well under `scale`, and hardly at all far beyond.
#[inline]
pub(crate) fn trust(error: f32, scale: f32) -> f32 {
    (1.0 + (error / scale).powi(2)).recip()
}
