//! Small curves and angles that give the same bits on every machine.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec2, Vec3};

/// Rises from 0 to 1 over `0..1`, with no slope at either end.
#[inline]
pub fn ease(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// [`ease`] as `x` goes from `from` to `to`, in either direction.
#[inline]
pub fn ease_between(from: f32, to: f32, x: f32) -> f32 {
    ease((x - from) / (to - from))
}

/// `max(x, 0)` with its corner rounded over `-width..width`.
#[inline]
pub fn soft_positive(x: f32, width: f32) -> f32 {
    if x >= width { x } else { (x + width).max(0.0) * (x + width) / (4.0 * width) }
}

/// The same angle within half a turn of zero.
#[inline]
pub fn wrap_angle(angle: f32) -> f32 {
    if angle.abs() <= PI { angle } else { angle - TAU * libm::roundf(angle / TAU) }
}

/// A point or direction seen from above: (x, z).
#[inline]
pub fn plan(v: Vec3) -> Vec2 {
    Vec2::new(v.x, v.z)
}

/// A point of the plan at a height.
#[inline]
pub fn raised(v: Vec2, y: f32) -> Vec3 {
    Vec3::new(v.x, y, v.y)
}

/// The heading of a direction in plan: 0 along +Z, a quarter turn along +X.
#[inline]
pub fn heading_of(direction: Vec2) -> f32 {
    libm::atan2f(direction.x, direction.y)
}

/// The direction in plan of a heading.
#[inline]
pub fn direction_of(heading: f32) -> Vec2 {
    // Series within an eighth of a turn of the nearest axis. `libm` branches on that axis, which a crowd makes costly.
    const WHOLE: f64 = 6_755_399_441_055_744.0;
    let quarters = f64::from(heading) * std::f64::consts::FRAC_2_PI + WHOLE;
    let angle = (f64::from(heading) - (quarters - WHOLE) * std::f64::consts::FRAC_PI_2) as f32;
    let x = angle * angle;
    let sin = angle + angle * x * ((1.0 / 120.0 * x - 1.0 / 6.0) + x * x * (1.0 / 362_880.0 * x - 1.0 / 5040.0));
    let cos = 1.0 + x * ((1.0 / 24.0 * x - 0.5) + x * x * (1.0 / 40_320.0 * x - 1.0 / 720.0));
    let (round, axis) = ([sin, cos, -sin, -cos], quarters.to_bits() as usize % 4);
    Vec2::new(round[axis], round[(axis + 1) % 4])
}

/// Takes `v` from the plan of someone who looks along `facing` (x to their left, y ahead) to the plan around them.
#[inline]
pub fn from_facing(facing: Vec2, v: Vec2) -> Vec2 {
    Vec2::new(facing.y * v.x + facing.x * v.y, facing.y * v.y - facing.x * v.x)
}

/// The inverse of [`from_facing`].
#[inline]
pub fn to_facing(facing: Vec2, v: Vec2) -> Vec2 {
    from_facing(Vec2::new(-facing.x, facing.y), v)
}

/// The part of a rotation that is about the vertical, as a heading.
#[inline]
pub fn twist_about_y(rotation: Quat) -> f32 {
    wrap_angle(2.0 * libm::atan2f(rotation.y, rotation.w))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directions_are_right_to_a_rounding() {
        for heading in (-40_000..40_000).map(|step| step as f32 * 0.0123) {
            let (sin, cos) = f64::from(heading).sin_cos();
            assert!(direction_of(heading).abs_diff_eq(Vec2::new(sin as f32, cos as f32), 1.3e-7), "{heading}");
        }
        assert_eq!(direction_of(0.0), Vec2::Y);
    }

    #[test]
    fn headings_agree_with_rotations_about_y() {
        let (rotation, v) = (Quat::from_rotation_y(0.7), Vec3::new(0.3, 0.0, -2.0));
        assert!(from_facing(direction_of(0.7), plan(v)).abs_diff_eq(plan(rotation * v), 1e-6));
        assert!(to_facing(direction_of(0.7), plan(rotation * v)).abs_diff_eq(plan(v), 1e-6));
        assert!((heading_of(plan(rotation * Vec3::Z)) - 0.7).abs() < 1e-6);
        assert!((twist_about_y(-rotation * Quat::from_rotation_x(1.0)) - 0.7).abs() < 1e-6);
    }
}
