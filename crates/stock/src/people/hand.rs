//! The left hand. Its own space starts at the wrist, with x out of its back, y toward the fingers and z to the thumb.

use glam::Vec3;
use walla_base::math::ease_between;

use super::figure::{FIGURE, WRIST};
use crate::sculpt::field::{blob, chain, egg, join, rod};
use crate::sculpt::net::Net;
use crate::sculpt::surface::{Paint, Surface};

/// How far up the forearm its mesh starts. Metres.
pub const CUFF: f32 = 0.02;
pub const DIGIT_NAMES: [&str; 5] = ["Thumb", "Index", "Middle", "Ring", "Little"];

/// Three joints and the tip of each digit, with its radius there. The fingers are nearly straight, and a little apart.
pub const DIGITS: [[(Vec3, f32); 4]; 5] = [
    [
        (Vec3::new(-0.005, 0.022, 0.016), 0.0165),
        (Vec3::new(-0.016, 0.053, 0.041), 0.0128),
        (Vec3::new(-0.023, 0.081, 0.054), 0.0112),
        (Vec3::new(-0.027, 0.103, 0.061), 0.0094),
    ],
    finger(0.094, 0.029, 0.079, 0.1, 1.0),
    finger(0.097, 0.008, 0.087, 0.0, 1.02),
    finger(0.094, -0.0125, 0.081, -0.1, 0.96),
    finger(0.086, -0.031, 0.064, -0.23, 0.87),
];

const fn finger(y: f32, z: f32, length: f32, spread: f32, girth: f32) -> [(Vec3, f32); 4] {
    let (steps, radii) = ([0.0, 0.49, 0.78, 1.0], [0.0108, 0.0098, 0.0088, 0.0078]);
    let (mut all, mut at) = ([(Vec3::ZERO, 0.0); 4], 0);
    while at < 4 {
        let out = steps[at] * length;
        all[at] = (Vec3::new(0.001 - 0.07 * out * steps[at], y + out, z + spread * out), radii[at] * girth);
        at += 1;
    }
    all
}

pub fn local(point: Vec3) -> Vec3 {
    FIGURE.on_arm(point) - Vec3::Y * WRIST
}

pub fn placed(at: Vec3) -> Vec3 {
    FIGURE.off_arm(at + Vec3::Y * WRIST)
}

fn distance(point: Vec3) -> f32 {
    let at = local(point);
    let bone = |digit: &[(Vec3, f32); 4]| rod(at, (Vec3::new(0.0, 0.018, 0.42 * digit[0].0.z), 0.0135), digit[0]);
    let back = DIGITS[1..].iter().map(bone).fold(1.0, |a, b| join(a, b, 0.008));
    let heel = egg(at, [-0.008, 0.042, -0.018], [0.013, 0.036, 0.017]);
    let web = rod(at, (Vec3::new(-0.012, 0.054, 0.036), 0.007), (Vec3::new(-0.002, 0.074, 0.026), 0.008));
    let fingers = DIGITS[1..]
        .iter()
        .map(|finger| chain(at, finger))
        .fold(1.0, |a, b| join(a, b, 0.007 * ease_between(0.122, 0.1, at.y) + 1e-4));
    let palm = join(join(join(back, heel, 0.008), fingers, 0.008), join(chain(at, &DIGITS[0]), web, 0.008), 0.009);
    join(FIGURE.arm(point), palm, 0.012 * ease_between(-0.02, 0.0, at.y) + 1e-4)
}

/// The hand, open at the wrist.
pub fn surface(paint: Paint) -> Surface {
    let (region, origin) = (|point: Vec3| -CUFF - local(point).y, placed(Vec3::ZERO));
    let (lens, within) = (|at: Vec3| origin + at, |point: Vec3| region(point) < 0.006);
    let net =
        Net { cell: 0.0026, inside: Vec3::ZERO, lens: &lens, within: &within, triangles: 1700, is_even: false, paint };
    let mut hand = net.mesh(distance);
    hand.keep(region);
    hand.shade(|point| {
        let near = |(joint, _): &(Vec3, f32)| blob(local(point), (*joint + Vec3::X * 0.006).into(), [0.02; 3]);
        let warmth: f32 =
            DIGITS.iter().map(|digit| 0.5 * near(&digit[0]) + 0.4 * near(&digit[1]) + near(&digit[3])).sum();
        Vec3::ONE - Vec3::new(0.0, 0.16, 0.15) * warmth.min(1.0)
    });
    hand
}
