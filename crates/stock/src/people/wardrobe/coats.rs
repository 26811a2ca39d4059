//! What is worn over a top.

use glam::Vec3;
use walla_base::math::ease_between;

use super::cutting::{Bodice, LONG_SLEEVE, down_sleeve, finished, from_neck, level, patch, round_neck, under};
use super::{Hang, Pattern};
use crate::sculpt::field::{between, slope};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{mix, straight, through};

pub const ALL: &[Pattern] = &[
    ("coat_blazer", Hang::Loose, blazer),
    ("coat_jacket", Hang::Close, jacket),
    ("coat_long", Hang::Loose, overcoat),
    ("coat_puffer", Hang::Close, puffer),
    ("coat_cardigan", Hang::Loose, cardigan),
    ("coat_waistcoat", Hang::Close, waistcoat),
];

const COAT: Bodice = Bodice {
    stuff: Stuff::Coat,
    ease: [0.0135, 0.02],
    drape: 0.8,
    hem: 0.925,
    sleeve: LONG_SLEEVE - 0.008,
    sleeve_ease: [0.015, 0.013],
    neck: 0.078,
    gap: |_| -1.0,
    relief: |_| 0.0,
    triangles: 800,
};
const FACING: Paint = Paint(Stuff::Coat, 80);
const HORN: Paint = Paint(Stuff::Coat, 18);
const THICKNESS: f32 = 0.009;

/// Notched lapels, from the top button up.
fn lapels(half: &mut Surface, cut: Bodice, low: f32, wide: f32) {
    let outline = [(low, 0.0), (1.375, wide), (1.388, 0.45 * wide), (1.402, 0.8 * wide), (1.47, 0.5 * wide)];
    half.raise(
        |point| 0.7 * (-cut.opening(point) - straight(&outline, point.y)).max(0.005 - point.z),
        FACING,
        |_| 0.005,
    );
}

fn flaps(half: &mut Surface, y: f32) {
    half.raise(|point| patch(point, [0.115, y], [0.042, 0.015]), FACING, |_| 0.003);
}

fn blazer() -> Surface {
    let gap =
        |y| straight(&[(0.86, 0.045), (0.92, 0.016), (1.02, -0.002), (1.13, -0.002), (1.42, 0.056), (1.5, 0.066)], y);
    let cut = Bodice { drape: 0.55, hem: 0.865, gap, ..COAT };
    let mut half = cut.left_half();
    lapels(&mut half, cut, 1.13, 0.05);
    flaps(&mut half, 1.0);
    let mut all = finished(half, THICKNESS);
    all.add(cut.collar([0.018, 0.014, 0.012], 0.95, FACING));
    all.add(cut.buttons(0.0, &[1.04, 1.11], (0.009, 0.002), HORN));
    all
}

fn jacket() -> Surface {
    let cut = Bodice { gap: |y| through(&[(0.92, 0.046), (1.2, 0.036), (1.45, 0.05)], y), ..COAT };
    let mut half = cut.left_half();
    let edges = |point: Vec3| {
        under(cut.hem + 0.04, point).min(-cut.cuff(point) - 0.04).min((-cut.opening(point) - 0.024).max(-point.z))
    };
    half.paint(edges, FACING);
    half.raise(|point| patch(point, [0.108, 1.265], [0.032, 0.04]), Paint(Stuff::Coat, 90), |_| 0.002);
    half.raise(|point| patch(point, [0.108, 1.298], [0.035, 0.014]), FACING, |_| 0.003);
    let mut all = finished(half, THICKNESS);
    all.add(cut.collar([0.026, 0.024, 0.045], 0.66, FACING));
    all.add_pair(cut.buttons(0.108, &[1.294], (0.0055, 0.006), Stuff::Brass.into()));
    all.add(cut.buttons(-0.052, &[0.99, 1.09, 1.19, 1.29], (0.006, 0.003), Stuff::Brass.into()));
    all
}

fn overcoat() -> Surface {
    let gap = |y| straight(&[(0.6, 0.05), (0.96, -0.002), (1.26, -0.002), (1.43, 0.052), (1.5, 0.066)], y);
    let cut = Bodice { drape: 0.5, hem: 0.62, gap, triangles: 960, ..COAT };
    let mut half = cut.left_half();
    lapels(&mut half, cut, 1.22, 0.062);
    flaps(&mut half, 0.96);
    let straps = |point: Vec3| under(1.105, point).max(1.065 - point.y).min(between(0.44, 0.465, down_sleeve(point)));
    half.raise(straps, Paint(Stuff::Coat, 68), |_| 0.004);
    let mut all = finished(half, THICKNESS);
    all.add(cut.collar([0.028, 0.024, 0.014], 0.9, FACING));
    all.add_pair(cut.buttons(0.042, &[1.0, 1.15, 1.22], (0.01, 0.002), HORN));
    all
}

fn puffer() -> Surface {
    const PAD: f32 = 0.11;
    let quilted = |point: Vec3| {
        let pad = libm::sinf((level(point) - 0.92) * std::f32::consts::PI / PAD).abs();
        mix(0.6, ease_between(0.0, 0.7, pad), ease_between(1.42, 1.37, level(point)))
    };
    let cut = Bodice { drape: 1.0, relief: |_| 0.002, sleeve_ease: [0.015, 0.008], triangles: 400, ..COAT };
    let mut half = cut.left_half();
    // Loops along each seam and beside it, so that the pads between are round.
    for height in (0..4_u8).flat_map(|seam| [0.02, PAD - 0.02, PAD].map(|past| 0.92 + PAD * f32::from(seam) + past)) {
        half.slice(|point| level(point) - height);
    }
    for point in &mut half.points {
        let slope = slope(&quilted, point.base, 0.008).reject_from(point.normal);
        point.lift = point.normal * 0.01 * quilted(point.base);
        point.normal = (point.normal - 0.012 * slope).normalize();
    }
    half.shade(|point| Vec3::splat(0.7 + 0.3 * quilted(point)));
    half.raise(|point| patch(point, [0.0, 1.2], [0.006, 0.4]), Paint(Stuff::Coat, 35), |_| 0.002);
    let mut all = finished(half, 0.012);
    let section = [(0.086, 1.44), (0.092, 1.466), (0.089, 1.495), (0.081, 1.508), (0.072, 1.5), (0.068, 1.46)];
    all.add(round_neck(&section, 0.022, FACING, |_, point| point));
    all
}

fn cardigan() -> Surface {
    let gap = |y| through(&[(0.88, 0.036), (1.15, 0.026), (1.45, 0.07)], y);
    let cut = Bodice { ease: [0.012, 0.018], drape: 0.6, hem: 0.89, sleeve_ease: [0.014, 0.009], gap, ..COAT };
    let mut half = cut.left_half();
    let front = |point: Vec3| (-cut.opening(point) - 0.022).max(-point.z).min(from_neck(point) - cut.neck - 0.016);
    half.paint(
        |point| under(cut.hem + 0.045, point).min(-cut.cuff(point) - 0.05).min(front(point)),
        Paint(Stuff::Coat, 74),
    );
    half.raise(|point| patch(point, [0.112, 1.0], [0.036, 0.04]), Paint(Stuff::Coat, 88), |_| 0.003);
    let mut all = finished(half, THICKNESS);
    all.add(cut.buttons(-0.042, &[0.97, 1.05, 1.13, 1.21], (0.007, 0.003), HORN));
    all
}

fn waistcoat() -> Surface {
    let gap = |y| straight(&[(0.93, 0.04), (0.99, -0.002), (1.24, -0.002), (1.43, 0.062), (1.5, 0.07)], y);
    let cut = Bodice { ease: [0.012, 0.017], drape: 0.6, hem: 0.935, sleeve: 0.0, gap, triangles: 640, ..COAT };
    let mut half = cut.left_half();
    half.raise(|point| patch(point, [0.09, 1.06], [0.034, 0.009]), Paint(Stuff::Coat, 66), |_| 0.002);
    let mut all = finished(half, 0.007);
    all.add(cut.buttons(0.0, &[1.01, 1.08, 1.15, 1.22], (0.007, 0.002), Stuff::Brass.into()));
    all
}
