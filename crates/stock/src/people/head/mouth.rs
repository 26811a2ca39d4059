//! The lips, the lining behind them, the teeth and the tongue.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use walla_base::math::ease_between;

use super::form::on_face;
use super::{Piece, Role};
use crate::sculpt::surface::{Stuff, Surface};
use crate::spline::{mix, shares, through};

pub const HALF_WIDTH: f32 = 25.0;
/// The height of the lips' parting at their middle.
pub const LEVEL: f32 = -65.5;

/// The height of the lips' parting. Its corners rise a little, so that a face at rest is a friendly one.
pub fn parting(x: f32) -> f32 {
    let across = (x / HALF_WIDTH).abs().min(1.0);
    LEVEL + 3.0 * across * across * (0.4 + 0.6 * across) - 0.25 * ease_between(0.3, 0.0, across)
}

/// Fills an opening in the face with loops that close in on the lips' parting, and go on to line the mouth.
pub fn lips(piece: &mut Piece, border: Vec<u32>) {
    // The share of the lip's height, how far on to the border, how far it stands out, and its redness.
    const OUTSIDE: [(f32, f32, f32, f32); 8] = [
        (1.25, 0.62, 0.05, 0.0),
        (1.25, 0.28, 0.3, 0.0),
        (1.22, 0.0, 0.9, 0.05),
        (1.0, 0.0, 1.8, 0.75),
        (0.72, 0.0, 2.6, 1.0),
        (0.4, 0.0, 2.4, 1.0),
        (0.13, 0.0, 1.0, 1.1),
        (0.0, 0.0, -1.4, 1.9),
    ];
    // How far back from the lips, how far up or down, and how much wider.
    const INSIDE: [(f32, f32, f32); 4] = [(4.0, 0.6, 1.0), (5.5, 12.0, 1.16), (26.0, 17.0, 1.3), (44.0, 8.0, 0.7)];
    let places: Vec<_> = (0..border.len())
        .map(|step| {
            let way = Vec2::from_angle(TAU * step as f32 / border.len() as f32);
            let across = mix(way.x, libm::asinf(way.x.clamp(-1.0, 1.0)) * 2.0 / PI, 0.55);
            (way, across, if 2 * step < border.len() { 1.0 } else { -1.0 })
        })
        .collect();
    let mut outer = border.clone();
    let mut close_in = |piece: &mut Piece, inner: Vec<u32>, stuff: Stuff| {
        piece.surface.band(&outer, &inner, stuff);
        outer = inner;
    };
    for (share, onward, proud, redness) in OUTSIDE {
        let point = |(&(way, across, side), &from): (&(Vec2, f32, f32), &u32)| {
            let (x, full) = (across * HALF_WIDTH, libm::powf((1.0 - across * across).max(0.0), 0.8));
            let height = if side > 0.0 { 5.6 - 0.7 * ease_between(0.22, 0.0, across.abs()) } else { 7.6 };
            let at = Vec2::new(x, parting(x) + side * share * height * full) + way * Vec2::new(2.0, 1.0) * share;
            let at = at.lerp(piece.surface.points[from as usize].base.truncate(), onward);
            let corner = -1.6 * (1.0 - full) * (1.0 - onward) * ease_between(2.0, 0.0, share);
            let red = Vec3::ONE - Vec3::new(0.15, 0.44, 0.38) * mix(redness * redness / 1.9, redness, full.sqrt());
            let tint = if share == 0.0 { Vec3::new(0.42, 0.17, 0.18) } else { red };
            piece.push(on_face(at) + Vec3::Z * (proud * full + corner), Role::Lip(side), tint)
        };
        let inner = places.iter().zip(&border).map(point).collect();
        close_in(piece, inner, Stuff::Skin);
    }
    for (back, up, wider) in INSIDE {
        let point = |&(way, across, side): &(Vec2, f32, f32)| {
            let x = across * HALF_WIDTH;
            let front = on_face(Vec2::new(x * wider, parting(x))).z;
            let place = Vec3::new(
                x * wider,
                parting(x) + up * way.y,
                front - back - 0.16 * up * f32::from(side < 0.0) * -way.y,
            );
            piece.push(place, Role::Lip(side), Vec3::splat(ease_between(55.0, 0.0, back)))
        };
        let inner = places.iter().map(point).collect();
        close_in(piece, inner, Stuff::Mouth);
    }
    let throat = piece.push(Vec3::new(0.0, LEVEL, 38.0), Role::Skin, Vec3::splat(0.05));
    close_in(piece, vec![throat; border.len()], Stuff::Mouth);
}

/// A row of teeth, from their biting edge to the gum.
fn arch(edge: f32, gum: f32, front: f32, wide: f32) -> Surface {
    // Where each tooth ends, in radians round the arch.
    const GAPS: [f32; 7] = [0.0, 0.3, 0.54, 0.78, 1.02, 1.28, 1.6];
    let tooth = |pair: &[f32]| [(pair[0], 1.0), (mix(pair[0], pair[1], 0.14), 0.0), (mix(pair[0], pair[1], 0.86), 0.0)];
    let half: Vec<_> = GAPS.windows(2).flat_map(tooth).filter(|&(turn, notch)| turn < 1.03 || notch > 0.0).collect();
    let all: Vec<_> = half[1..].iter().rev().map(|&(turn, notch)| (-turn, notch)).chain(half.iter().copied()).collect();
    let up = (gum - edge).signum();
    let row = |(height, inset): (f32, f32)| {
        let point = |&(turn, notch): &(f32, f32)| {
            let (way, inset) = (Vec2::from_angle(turn * up), inset + 0.35 * notch);
            let y = mix(edge + up * 0.45 * notch + 2.2 * turn * turn, gum, height);
            Vec3::new(way.y * (wide - inset), y, front - 27.0 + way.x * (27.0 - inset))
        };
        all.iter().map(point).collect()
    };
    let rows = [(0.5, 5.0), (0.0, 1.6), (0.1, 0.1), (0.72, 0.0), (1.3, 0.6)].map(row);
    let mut teeth = Surface::sheet(&rows, false, |row, _| if row == 3 { Stuff::Mouth } else { Stuff::Teeth }.into());
    for (point, (turn, notch)) in teeth.points.iter_mut().zip(all.iter().cycle()) {
        // Flatter shading than their shape gives: enamel scatters light.
        point.normal = (point.normal + Vec3::new(0.0, 0.5, 1.5)).normalize();
        point.tint = Vec3::splat((1.0 - 0.15 * notch) * mix(1.0, 0.85, ease_between(0.6, 1.4, turn.abs())));
    }
    teeth
}

pub fn teeth() -> Piece {
    let mut both = Piece::of(arch(LEVEL - 2.8, LEVEL + 10.5, 88.8, 30.0), Role::UpperTeeth);
    both.add(Piece::of(arch(LEVEL - 2.2, LEVEL - 12.0, 85.0, 26.5), Role::LowerTeeth));
    both
}

pub fn tongue() -> Piece {
    let ring = |share: f32| {
        let out = libm::sinf(share * PI / 2.0);
        let (wide, y) = (through(&[(0.0, 14.0), (0.5, 17.0), (0.88, 12.5), (1.0, 4.0)], out), LEVEL - 8.5);
        let point = |step: u8| {
            let way = Vec2::from_angle(TAU * f32::from(step) / 12.0);
            let groove = if step == 3 { 1.1 } else { 0.0 };
            Vec3::new(way.x * wide, y + way.y * wide * 0.32 - groove + 2.0 * libm::sinf(PI * out), mix(42.0, 78.0, out))
        };
        (0..12).map(point).collect()
    };
    let mut tongue = Surface::loft(&shares(7).map(ring).collect::<Vec<_>>(), |_| Stuff::Mouth.into());
    tongue.shade(|point| Vec3::splat(mix(0.25, 1.0, ease_between(42.0, 70.0, point.z))));
    Piece::of(tongue, Role::Tongue)
}
