//! The unevenness of what is trodden. It stays put in the world.

use glam::{FloatExt, Vec2};
use walla_base::Random;
use walla_base::math::ease;

/// Smooth noise from -1 to 1, with bumps of about a size. It fades away where a lattice's `cell` could not show it.
#[inline]
pub(super) fn grain(point: Vec2, size: f32, cell: f32) -> f32 {
    let shown = (size / cell - 1.0).min(1.0);
    if shown <= 0.0 {
        return 0.0;
    }
    // Turned, so that its rows do not line up with the lattice's.
    let at = Vec2::new(0.8, 0.6).rotate(point) / size;
    let (whole, key) = (at.floor().as_ivec2(), Random::new(size.to_bits().into()));
    let corner = |x: i32, z: i32| key.with(u64::from((whole.x + x) as u32) << 32 | u64::from((whole.y + z) as u32));
    let [along, down] = (at - whole.as_vec2()).to_array().map(ease);
    let row = |z: i32| corner(0, z).unit().lerp(corner(1, z).unit(), along);
    (2.0 * row(0).lerp(row(1), down) - 1.0) * shown
}

/// The same through a solid, so that a wall has lumps and not stripes.
#[inline]
pub(super) fn solid_grain(point: Vec2, height: f32, size: f32, cell: f32) -> f32 {
    let (layer, share) = ((height / size).floor(), (height / size).rem_euclid(1.0));
    let own = |layer: f32| grain(point + layer * Vec2::new(3.71, 1.37), size, cell);
    own(layer).lerp(own(layer + 1.0), ease(share))
}
