//! Flattens guides under what lies on them, such as a belt.

use glam::Vec3;
use walla_base::math::ease_between;
use walla_geom::Triangles;

use super::guides::KNOTS;

/// Hair springs back over this many metres beside what presses it.
const SHOULDER: f32 = 0.015;
/// The share of the gap under that which it fills.
const FILL: f32 = 0.6;

/// The share of its height that a guide keeps, which is negative if it has to bend round a curve. Each knot has its foot, the way from there, and the normal.
pub(super) fn room(presser: &Triangles, knots: &[[Vec3; 3]; KNOTS]) -> f32 {
    let at = |&[foot, offset, normal]: &[Vec3; 3]| {
        let height = Some(offset.dot(normal)).filter(|height| *height > 1e-5)?;
        let under = foot + offset - normal * height;
        let above = presser.cast(under, normal, height / FILL).map(|(_, gap)| under + normal * gap);
        let nearest = above.or_else(|| Some(presser.nearest(under, height / FILL + SHOULDER)?.1))?;
        let gap = (nearest - under).dot(normal);
        let beside = (nearest - under - normal * gap).length();
        Some(
            1.0 - (1.0 - ((gap - (1.0 - FILL) * gap.abs()) / height).clamp(-0.5, 1.0))
                * ease_between(SHOULDER, 0.3 * SHOULDER, beside),
        )
    };
    knots.iter().filter_map(at).fold(1.0, f32::min)
}
