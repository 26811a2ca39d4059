//! The left ear.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};
use walla_base::math::ease_between;

use super::{Piece, Role};
use crate::sculpt::surface::{Stuff, Surface};
use crate::spline::mix;

/// Where it grows from the head.
pub const ROOT: Vec3 = Vec3::new(76.0, -17.0, 10.0);

pub fn ear() -> Piece {
    const AROUND: usize = 18;
    // From the skull, over the rim and into the bowl: the share of the outline, how far out, and the shade.
    const LOOPS: [(f32, f32, f32); 9] = [
        (0.55, -17.0, 1.0),
        (0.78, -5.0, 1.0),
        (0.98, -1.2, 1.0),
        (1.0, 2.0, 1.0),
        (0.89, 3.9, 1.0),
        (0.76, 2.6, 0.92),
        (0.68, 0.2, 0.74),
        (0.5, 1.3, 0.95),
        (0.3, -2.2, 0.66),
    ];
    let turn = Quat::from_rotation_y(-0.5) * Quat::from_rotation_z(-0.14) * Quat::from_rotation_x(-0.2);
    let ring = |(share, out, _): (f32, f32, f32)| {
        let point = |step: usize| {
            // x is toward the back, and y is up. The ear is broad above, and narrows to its lobe.
            let way = Vec2::from_angle(TAU * step as f32 / AROUND as f32);
            let (outline, bowl) = (way * Vec2::new(16.5 + 3.0 * way.y, 24.0) + Vec2::X * 10.0, Vec2::new(6.0, -3.0));
            let lobe = ease_between(-0.5, -1.0, way.y) * f32::from(out > -3.0 && share < 0.9);
            let at = bowl.lerp(outline, share * mix(1.0, 0.72, lobe));
            let front = ease_between(-0.3, -1.0, way.x) * ease_between(0.4, 0.9, share);
            ROOT + turn * Vec3::new(out + 3.0 - 4.5 * front, at.y, -at.x)
        };
        (0..AROUND).map(point).collect()
    };
    let mut ear = Surface::loft(&LOOPS.map(ring), |_| Stuff::Skin.into());
    for (index, point) in ear.points.iter_mut().enumerate() {
        let shade = LOOPS.get(index / AROUND).map_or(0.5, |each| each.2);
        point.tint = Vec3::new(shade, 0.85 * shade * shade.sqrt(), 0.85 * shade * shade.sqrt());
    }
    Piece::of(ear, Role::Ear)
}
