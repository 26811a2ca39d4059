//! Beards and moustaches.

use glam::{Vec2, Vec3};
use walla_base::math::ease_between;

use super::{Hang, Pattern};
use crate::people::figure::left_half;
use crate::people::head::{self, SCALE, form};
use crate::sculpt::field::{blob, meet};
use crate::sculpt::surface::{Stuff, Surface};
use crate::spline::{mix, shares, through};

pub const ALL: &[Pattern] = &[
    ("beard_moustache", Hang::Hair, || moustache(1.4)),
    ("beard_goatee", Hang::Hair, || beard(goatee, 2.5, 5.0, 1.05)),
    ("beard_chin", Hang::Hair, || beard(chin, 3.0, 6.0, 0.0)),
    ("beard_short", Hang::Hair, || beard(jaw, 2.5, 2.0, 1.05)),
    ("beard_full", Hang::Hair, || beard(jaw, 7.0, 17.0, 1.4)),
];

/// Positive round the lips.
fn mouth(at: Vec3) -> f32 {
    let tuft = 4.0 * ease_between(9.0, 2.0, at.x);
    let outline = (1.0 - Vec2::new(at.x / 31.0, (at.y + 64.0) / (19.0 - tuft)).length()) * 20.0;
    outline.min(at.z - 50.0)
}

fn jaw(at: Vec3) -> f32 {
    let cheek = through(&[(20.0, -58.0), (42.0, -57.0), (62.0, -46.0), (73.0, -22.0), (76.0, 4.0)], at.x);
    let behind = through(&[(-125.0, 36.0), (-85.0, 12.0), (-45.0, 16.0), (-15.0, 21.0)], at.y);
    let sideburn = at.z - through(&[(-62.0, 130.0), (-44.0, 58.0), (-20.0, 37.0), (5.0, 33.0)], at.y);
    meet(
        meet(
            meet((at.y - cheek.max(-58.0 + 3.0 * (at.x - 52.0)).min(8.0)) * 0.7, sideburn.min(at.x - 20.0), 4.0),
            behind - at.z,
            6.0,
        ),
        mouth(at),
        4.0,
    )
}

fn chin(at: Vec3) -> f32 {
    meet(jaw(at), at.y - through(&[(0.0, -84.0), (30.0, -86.0), (58.0, -68.0), (74.0, 4.0)], at.x), 4.0)
}

fn goatee(at: Vec3) -> f32 {
    let sides = at.x - through(&[(-115.0, 22.0), (-85.0, 35.0), (-58.0, 36.0)], at.y);
    meet(meet(sides, (at.y + 58.0).max(54.0 - at.z), 6.0), mouth(at), 4.0)
}

/// Hair over a region of the face, so `thick`, with `length` more under the chin, and a moustache of a size.
fn beard(region: fn(Vec3) -> f32, thick: f32, length: f32, whiskers: f32) -> Surface {
    let strands = |at: Vec3| libm::sinf(26.0 * libm::atan2f(at.x, at.z + 0.2 * at.y + 20.0));
    let field = |point: Vec3| {
        let at = head::local(point);
        let depth = thick * (1.0 + 0.05 * strands(at)) + length * blob(at, [0.0, -122.0, 78.0], [80.0, 56.0, 70.0]);
        (form::distance(at) - 1.2 - depth * ease_between(5.0, -9.0 - thick, region(at))) * SCALE
    };
    let inside = head::placed(Vec3::new(8.0, -98.0, 60.0));
    let mut all =
        left_half(field, &|point| region(head::local(point)) * SCALE, (0.0036, inside), 480, Stuff::Hair.into());
    all.mirror();
    all.hem(|_| 0.002);
    all.points.iter_mut().for_each(|point| (point.base, point.lift) = (head::local(point.base), point.lift / SCALE));
    all.shade(|at| Vec3::splat(0.72 + 0.12 * strands(at.abs().with_y(at.y))));
    all.project(|at| Vec2::new(0.5 + at.x / 200.0, (at.y + 170.0) / 190.0));
    if whiskers > 0.0 {
        all.add(moustache(whiskers));
    }
    all
}

fn moustache(size: f32) -> Surface {
    let ring = |share: f32| {
        let middle = Vec2::new(mix(-1.0, 33.0, share), through(&[(-0.2, -51.5), (0.5, -53.0), (1.15, -64.0)], share));
        let half = through(&[(0.0, 3.0), (0.3, 4.6), (0.7, 4.2), (1.0, 2.4)], share) * size;
        let slant = Vec2::new(0.6 * share, 1.0).normalize() * half;
        let point = |(up, proud): (f32, f32)| {
            (middle + slant * up).extend(form::on_face(middle + slant * up.min(0.3)).z + proud * half)
        };
        [(1.0, 0.1), (0.5, 0.7), (-0.4, 1.05), (-1.0, 0.7), (-0.8, 0.0), (0.0, -0.3)].map(point).to_vec()
    };
    let mut half = Surface::loft(&shares(10).map(ring).collect::<Vec<_>>(), |_| Stuff::Hair.into());
    half.points.iter_mut().enumerate().for_each(|(at, point)| point.tint = Vec3::splat([0.86, 0.72][at / 6 % 2]));
    half.project(|at| Vec2::new(0.5 + (at.x + at.y + 50.0) / 80.0, (at.y + 100.0 - 0.7 * at.x) / 60.0));
    half.paired()
}
