//! Tubes along a line, for limbs, tails and boughs.

use glam::Vec3;
use walla_base::math::direction_of;

use super::surface::{Paint, Surface};

/// A round tube through (point, radius).
pub fn tube(path: &[(Vec3, f32)], sides: usize, paint: impl Into<Paint>) -> Surface {
    let (paint, mut across) = (paint.into(), (path[1].0 - path[0].0).normalize().any_orthonormal_vector());
    let ring = |at: usize| {
        let along = (path[(at + 1).min(path.len() - 1)].0 - path[at.saturating_sub(1)].0).normalize();
        across = across.reject_from_normalized(along).normalize();
        let corner = |side: usize| {
            let round = direction_of(std::f32::consts::TAU * side as f32 / sides as f32);
            path[at].0 + (across * round.y + along.cross(across) * round.x) * path[at].1
        };
        (0..sides).map(corner).collect()
    };
    Surface::loft(&(0..path.len()).map(ring).collect::<Vec<_>>(), |_| paint)
}
