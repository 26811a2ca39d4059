//! The left eye: its ball, the lids that slide over it, its lashes and its brow.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use walla_base::math::ease_between;

use super::form::on_face;
use super::{Lid, Piece, Role};
use crate::sculpt::field::left;
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{mix, shares, through};

/// The centre of the ball.
pub const EYE: Vec3 = Vec3::new(34.0, 0.0, 61.0);
const RADIUS: f32 = 20.5;
/// A morph moves a lid in a straight line, which cuts 2 mm into its arc halfway through a blink.
pub const LID_RADIUS: f32 = 23.5;
const IRIS: f32 = 10.0;
const PUPIL: f32 = 4.9;
/// How far the cornea stands out of the ball.
const CORNEA: f32 = 0.5;

/// The edge of a lid, from the eye's centre. `across` goes from -1 by the nose to 1.
fn edge(across: f32, is_upper: bool) -> Vec2 {
    let rest = (1.0 - across * across).max(0.0);
    let height = match is_upper {
        true => 10.8 * libm::powf(rest, 0.6) * (1.0 - 0.14 * across),
        false => -7.3 * libm::powf(rest, 0.68) * (1.0 + 0.14 * across),
    };
    Vec2::new(0.7 + 16.6 * across, -1.9 + 0.7 * across + height)
}

fn on_ball(at: Vec2, radius: f32) -> Vec3 {
    at.extend((radius * radius - at.length_squared()).max(9.0).sqrt())
}

fn lid(across: f32, is_upper: bool, hold: f32) -> Lid {
    let rise = |is_upper: bool| {
        let point = on_ball(edge(across, is_upper), LID_RADIUS);
        libm::atan2f(point.y, point.z)
    };
    Lid { is_upper, hold, gap: rise(true) - rise(false) }
}

/// Fills an opening in the face with loops that close in on the eye at one `side`.
pub fn lids(piece: &mut Piece, border: Vec<u32>, side: f32) {
    // How far out from the edge, how far on to the border, how far from the ball to the face, and each lid's hold.
    const LOOPS: [(f32, f32, f32, [f32; 2]); 8] = [
        (4.8, 0.66, 1.0, [0.0, 0.0]),
        (4.8, 0.36, 1.0, [0.1, 0.04]),
        (4.8, 0.13, 0.95, [0.25, 0.16]),
        (4.4, 0.0, 0.65, [0.45, 0.4]),
        (2.5, 0.0, 0.3, [0.75, 0.7]),
        (0.9, 0.0, 0.08, [0.95, 0.93]),
        (0.0, 0.0, 0.0, [1.0, 1.0]),
        (0.0, 0.0, 0.0, [1.0, 1.0]),
    ];
    let mut outer = border.clone();
    for (index, (out, onward, to_face, holds)) in LOOPS.into_iter().enumerate() {
        let point = |(step, &from): (usize, &u32)| {
            let way = Vec2::from_angle(TAU * step as f32 / border.len() as f32) * Vec2::new(side, 1.0);
            let (is_upper, far) = (2 * step < border.len(), left(piece.surface.points[from as usize].base) - EYE);
            let across = mix(way.x, libm::asinf(way.x.clamp(-1.0, 1.0)) * 2.0 / PI, 0.35);
            let at = (edge(across, is_upper) + way * Vec2::new(0.6, 1.0) * out).lerp(far.truncate(), onward);
            let place = on_ball(at, LID_RADIUS).lerp(on_face(at + EYE.truncate()) - EYE, to_face);
            let (inset, tint) = match index {
                7 => (0.8, Vec3::new(0.8, 0.42, 0.4)),
                6 => (0.985, if is_upper { Vec3::splat(0.3) } else { Vec3::new(0.66, 0.52, 0.5) }),
                3 if is_upper => (0.992, Vec3::new(0.8, 0.74, 0.74)),
                _ => (1.0, Vec3::ONE),
            };
            let role = Role::Lid(lid(across, is_upper, holds[usize::from(is_upper)]));
            piece.push((EYE + place * inset) * Vec3::new(side, 1.0, 1.0), role, tint)
        };
        let inner: Vec<_> = border.iter().enumerate().map(point).collect();
        piece.surface.band(&outer, &inner, Stuff::Skin);
        outer = inner;
    }
}

pub fn eyeball() -> Piece {
    const AROUND: usize = 25;
    // The angle from the pupil, the stuff on the way to the next ring, and the tint.
    let at = |radius: f32| libm::asinf(radius / RADIUS);
    let rings = [
        (2.0, Stuff::EyeWhites, Vec3::new(0.9, 0.7, 0.68)),
        (1.5, Stuff::EyeWhites, Vec3::new(0.92, 0.76, 0.74)),
        (1.15, Stuff::EyeWhites, Vec3::new(0.97, 0.88, 0.86)),
        (0.82, Stuff::EyeWhites, Vec3::ONE),
        (at(IRIS + 0.5), Stuff::EyeWhites, Vec3::splat(0.92)),
        (at(IRIS), Stuff::Irises, Vec3::splat(0.16)),
        (at(IRIS - 1.3), Stuff::Irises, Vec3::splat(0.7)),
        (at(PUPIL + 1.0), Stuff::Irises, Vec3::ONE),
        (at(PUPIL), Stuff::Irises, Vec3::splat(0.03)),
        (at(PUPIL - 0.6), Stuff::Irises, Vec3::splat(0.01)),
    ];
    let mut piece = Piece::default();
    let mut point = |angle: f32, step: usize, tint: Vec3| {
        let way = (Vec2::from_angle(TAU * step as f32 / AROUND as f32) * libm::sinf(angle)).extend(libm::cosf(angle));
        let bulge = CORNEA * (1.0 - (angle / at(IRIS + 1.0)).powi(2)).max(0.0);
        // Light gathers in the lower part of an iris, and its fibres streak it.
        let glow = (0.85 - 0.7 * way.y) * [1.0, 0.8, 0.95, 0.72, 0.9][step % 5];
        piece.push(
            EYE + way * (RADIUS + bulge),
            Role::Eyeball,
            if angle < at(IRIS - 1.0) { tint * glow.min(1.0) } else { tint },
        )
    };
    let mut loops: Vec<Vec<_>> = rings.map(|ring| (0..AROUND).map(|step| point(ring.0, step, ring.2)).collect()).into();
    loops.push(vec![point(0.0, 0, Vec3::splat(0.01)); AROUND]);
    loops.windows(2).zip(rings).for_each(|(pair, ring)| piece.surface.band(&pair[0], &pair[1], ring.1));
    piece.surface.smooth();
    piece
}

/// One dark sweep along the upper lid, as an animator draws it.
pub fn lashes() -> Piece {
    let (mut rings, mut roles) = (Vec::new(), Vec::new());
    for across in shares(15).map(|share| -libm::cosf(PI * mix(0.07, 0.985, share))) {
        let root = on_ball(edge(across, true), LID_RADIUS - 0.4);
        let length = through(&[(-1.0, 0.3), (-0.4, 1.6), (0.6, 2.6), (0.92, 2.6), (1.0, 1.2)], across);
        let (out, up) = (root.normalize(), Vec3::new(0.75 * across, 1.0, 0.0).reject_from(root).normalize());
        let section = [-up * 0.35 - out * 0.5, (out * 0.95 + up * 0.45) * length, up * 0.5 * length + out * 0.3];
        rings.push(section.map(|offset| EYE + root + offset).into_iter().rev().collect());
        roles.extend([Role::Lash(lid(across, true, 1.0), EYE + root); 3]);
    }
    roles.extend([roles[0], roles[roles.len() - 1]]);
    Piece { surface: Surface::loft(&rings, |_| Stuff::Dark.into()), roles }
}

/// Sky and sun seldom reach the cornea under a brow, and an eye without a highlight looks dead. Both are lit from +X.
pub fn glints() -> Piece {
    let mut piece = Piece::default();
    for side in [1.0, -1.0] {
        let mut point = |at: Vec2| {
            let place = on_ball(Vec2::new(3.3, 2.9) + at, RADIUS + CORNEA + 0.12);
            piece.push(EYE.with_x(side * EYE.x) + place, Role::Glint, Vec3::ONE)
        };
        let ring: Vec<_> =
            (0..10_u8).map(|step| point(Vec2::from_angle(TAU * f32::from(step) / 10.0) * 1.55)).collect();
        let middle = point(Vec2::ZERO);
        piece.surface.band(&ring, &[middle; 10], Stuff::EyeWhites);
    }
    piece.surface.smooth();
    piece
}

pub fn brow() -> Piece {
    let (mut rings, mut roles) = (Vec::new(), Vec::new());
    for share in [0.0, 0.03, 0.1, 0.22, 0.36, 0.5, 0.63, 0.75, 0.86, 0.95, 1.0] {
        let height = through(&[(-0.6, 22.5), (0.5, 28.0), (1.4, 16.5)], share);
        let middle = Vec2::new(mix(14.5, 57.5, share), height);
        let half = through(&[(0.0, 1.5), (0.05, 2.9), (0.2, 3.3), (0.62, 3.0), (0.9, 1.8), (1.0, 0.6)], share);
        let slant = Vec2::new(0.35 * ease_between(0.3, 0.0, share), 1.0);
        let point = |(up, proud): (f32, f32)| on_face(middle + slant * up * half) + Vec3::Z * proud;
        let proud = 0.6 + 0.15 * half;
        rings.push([(1.0, 0.4), (0.45, proud), (-0.55, proud), (-1.0, 0.4), (0.0, -1.5)].map(point).to_vec());
        roles.extend([Role::Brow(on_face(middle)); 5]);
    }
    roles.extend([roles[0], roles[roles.len() - 1]]);
    Piece { surface: Surface::loft(&rings, |_| Paint(Stuff::Hair, 52)).combed(5, [1.0, 0.0]), roles }
}
