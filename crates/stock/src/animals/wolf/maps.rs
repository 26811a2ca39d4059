//! How long a wolf's fur is and which way it lies, drawn on its side view.

use glam::{Vec2, Vec3};
use walla_base::math::ease_between;
use walla_geom::Texture;

use super::body::{EAR, EYE};
use crate::spline::{mix, through};
use crate::textures::texture;

/// The (z, y) of the model at UV (0, 0), and how much of it a unit of UV covers.
const CORNER: Vec2 = Vec2::new(-1.3, -0.1);
const SPAN: f32 = 3.1;

/// The UV of a point of the model.
pub fn side_view(at: Vec3) -> Vec2 {
    (Vec2::new(at.z, at.y) - CORNER) / SPAN
}

/// Linear maps on the wolves' UVs. `wolf_length` is the share of the fur's full length. `wolf_direction` has the unit
/// direction in which it lies: 0.5 + 0.5 du in red, and 0.5 + 0.5 dv in green.
pub fn wolf_maps() -> [(&'static str, Texture); 2] {
    let map = |name: &'static str, color: fn(Vec3) -> Vec3| {
        let place = |uv: Vec2| CORNER + uv * SPAN;
        (name, texture(name, |uv| color(Vec3::new(0.0, place(uv).y, place(uv).x))))
    };
    [map("wolf_length", |at| Vec3::splat(length(at))), map("wolf_direction", |at| (0.5 + 0.5 * lie(at)).extend(0.5))]
}

/// From 0 on the rump and the hind legs to 1 on the tail.
pub fn tail(at: Vec3) -> f32 {
    let parting = through(&[(0.35, -0.92), (0.9, -0.84), (1.2, -0.8), (1.4, -0.72)], at.y);
    ease_between(0.035, -0.035, at.z - parting)
}

/// From 0 on the skull to 1 on the ears. The crown hides their lower part in a side view, and keeps its own fur.
fn ear(at: Vec3) -> f32 {
    ease_between(EAR[0].y + 0.05, EAR[0].y + 0.1, at.y) * ease_between(0.99, 1.05, at.z)
}

fn length(at: Vec3) -> f32 {
    let by_height = through(&[(0.42, 0.08), (0.7, 0.25), (0.8, 0.28), (1.05, 0.6)], at.y);
    let ruff = ease_between(0.5, 0.75, at.z) * ease_between(0.95, 1.2, at.y);
    let hackles = ease_between(-0.05, 0.3, at.z) * ease_between(1.28, 1.45, at.y);
    let cheek = through(&[(1.2, 0.45), (1.29, 0.22), (1.36, 0.08)], at.z);
    let head = mix(cheek, cheek.min(0.15), ease_between(1.54, 1.62, at.y));
    let head = mix(head, 0.08, ease_between(0.09, 0.045, at.distance(EYE.with_x(0.0))));
    let body = mix(by_height, 1.0, ruff.max(hackles).max(tail(at)));
    mix(mix(body, head, ease_between(1.0, 1.17, at.z)), 0.15, ear(at))
}

/// As (z, y).
fn lie(at: Vec3) -> Vec2 {
    let from_nose = Vec2::new(-1.0, (at.y - 1.49) / (1.7 - at.z).max(0.05)).normalize();
    let flank = Vec2::new(-1.0, mix(-0.6, -0.08, ease_between(1.2, 1.5, at.y)) - 0.35 * ease_between(0.5, 0.8, at.z));
    let down_tail = Vec2::new(through(&[(0.6, -0.1), (1.0, -0.35), (1.25, -1.0), (1.4, -2.5)], at.y), -1.0);
    let ways = [
        (Vec2::new(-0.1, -1.0), ease_between(1.1, 0.75, at.y)),
        (Vec2::new(0.7, -0.7), ease_between(0.14, 0.04, at.y)),
        (from_nose, ease_between(0.95, 1.25, at.z) * ease_between(1.1, 1.3, at.y)),
        (Vec2::Y, ear(at)),
        (down_tail, tail(at)),
    ];
    ways.iter().fold(flank.normalize(), |all, (way, share)| all.lerp(way.normalize(), *share).normalize_or(all))
}
