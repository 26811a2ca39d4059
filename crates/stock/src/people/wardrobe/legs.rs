//! Trousers and skirts.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, ease_between};

use super::cutting::finished;
use super::{Hang, Pattern};
use crate::people::figure::{FIGURE, Figure, left_half};
use crate::sculpt::field::{between, join, meet};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{hump, mix, shares, through};

pub const ALL: &[Pattern] = &[
    ("legs_jeans", Hang::Close, jeans),
    ("legs_trousers", Hang::Close, || finished(trousers(0.082, [0.054, 0.062, 0.067], 0.007), 0.008)),
    ("legs_joggers", Hang::Close, joggers),
    ("legs_cargo", Hang::Close, cargo),
    ("legs_shorts", Hang::Close, shorts),
    ("legs_leggings", Hang::Close, || finished(trousers(0.125, [0.0; 3], 0.0052), 0.004)),
    ("legs_skirt", Hang::Loose, || skirt(0.39, 0.125, (10, 0.03), 0.0, [Stuff::Trousers.into(); 2])),
    ("legs_maxi", Hang::Loose, || skirt(0.19, 0.1, (8, 0.05), 0.0, [Stuff::Trousers.into(), SEAM])),
];

const WAIST: f32 = 1.045;
const SEAM: Paint = Paint(Stuff::Trousers, 68);

/// The left half, with its radius at the ankle, the calf and the knee, and its least room round the skin. Metres.
fn trousers(hem: f32, [ankle, calf, knee]: [f32; 3], ease: f32) -> Surface {
    let radius = |y: f32| {
        let cut = through(&[(0.1, ankle), (0.33, calf), (0.52, knee), (0.9, knee + 0.012)], y);
        -join(-cut, -FIGURE.leg_radius(y) - ease, 0.004)
    };
    let field = |point: Vec3| {
        let from = point - FIGURE.leg_middle(point.y);
        let wave = libm::sinf(80.0 * point.y + 30.0 * from.x - 20.0 * from.z.abs());
        let creases =
            (1.0 + wave) * ankle * (0.04 * hump((point.y - 0.06) / 0.22) + 0.03 * hump((point.y - 0.4) / 0.22));
        let leg = meet(FIGURE.leg(point, radius) - creases, Figure::parting(point, 0.0075, 0.785), 0.01);
        let soft = mix(0.022, 0.056, ease_between(0.13, 0.03, point.x) * ease_between(0.77, 0.85, point.y));
        if point.y < 0.7 { leg } else { join(FIGURE.torso(point) - 0.005, leg, soft) }
    };
    let triangles = 260 + (520.0 * (WAIST - hem)) as usize;
    let start = (0.0125, FIGURE.leg_middle(0.75));
    left_half(field, &|point| between(hem, WAIST, point.y), start, triangles, Stuff::Trousers.into())
}

/// Negative in a strip down the outside of the leg.
fn side(point: Vec3, half_width: f32) -> f32 {
    let from = point - FIGURE.leg_middle(point.y);
    (from.z.abs() - half_width).max(-from.x)
}

fn back_pocket(half: &mut Surface) {
    let pocket = |point: Vec3| {
        ((point.x - 0.075).abs() - 0.042)
            .max(between(0.845 + 0.3 * (point.x - 0.075).abs(), 0.94, point.y))
            .max(point.z + 0.03)
    };
    half.raise(pocket, Paint(Stuff::Trousers, 84), |_| 0.002);
}

fn jeans() -> Surface {
    let mut half = trousers(0.09, [0.046, 0.057, 0.06], 0.005);
    // Denim fades on the thighs and the knees.
    half.shade(|point| Vec3::splat(0.78 + 0.22 * hump((point.y - 0.25) / 0.8) * ease_between(0.0, 0.06, point.z)));
    back_pocket(&mut half);
    half.raise(|point| point.y - 0.125, Stuff::Trousers, |_| 0.004);
    finished(half, 0.008)
}

fn joggers() -> Surface {
    let mut half = trousers(0.11, [0.036, 0.06, 0.064], 0.007);
    half.paint(|point| side(point, 0.008), Stuff::Shirt);
    half.paint(|point| point.y - 0.15, SEAM);
    finished(half, 0.006)
}

fn cargo() -> Surface {
    let mut half = trousers(0.09, [0.05, 0.062, 0.068], 0.008);
    half.raise(|point| side(point, 0.048).max(between(0.6, 0.73, point.y)), Paint(Stuff::Trousers, 90), |_| 0.008);
    half.raise(|point| side(point, 0.051).max(between(0.705, 0.742, point.y)), SEAM, |_| 0.004);
    finished(half, 0.008)
}

fn shorts() -> Surface {
    let mut half = trousers(0.59, [0.0, 0.07, 0.071], 0.007);
    back_pocket(&mut half);
    half.raise(|point| point.y - 0.618, Paint(Stuff::Trousers, 82), |_| 0.003);
    finished(half, 0.012)
}

/// From the waist to a hem, wider by `flare` for each metre of fall, with (how many, how deep) folds. `ease` is added
/// round the hips. The second paint is a band's at the hem.
pub fn skirt(hem: f32, flare: f32, (folds, depth): (u8, f32), ease: f32, [cloth, band]: [Paint; 2]) -> Surface {
    const AROUND: u8 = 40;
    let row = |(y, inset): (f32, f32)| {
        let ([_, front, back], fall) = (FIGURE.trunk.section(y.max(0.94)), (0.93 - y).max(0.0));
        let wide = through(&[(0.86, 0.162), (0.94, 0.156), (1.02, 0.144), (1.11, 0.134)], y);
        let room = 0.005 + ease * ease_between(1.1, 1.0, y) - inset;
        let [wide, front, back] =
            [(wide, 1.0), (front, 0.1), (back, 0.1)].map(|(each, gain)| each + room + gain * flare * fall);
        let point = |step: u8| {
            let turn = TAU * f32::from(step) / f32::from(AROUND);
            let (way, fold) = (direction_of(turn), libm::cosf(f32::from(folds) * turn + 0.5 * libm::sinf(3.0 * turn)));
            let way = way * (1.0 + depth * (0.4 + fold) * ease_between(0.0, 0.36, fall))
                / mix(1.0, (way * way).length().sqrt(), 0.3);
            let flat = way * Vec2::new(wide, front.midpoint(back));
            Vec3::new(flat.x, y, flat.y + (front - back) / 2.0)
        };
        (0..AROUND).map(point).collect()
    };
    let waist = if ease > 0.0 { 1.1 } else { WAIST };
    let heights = shares(8).map(|share| mix(hem + 0.03, 0.86, share)).chain([0.92, 0.98, waist]);
    let turned_up = [(hem + 0.02, 0.006), (hem, 0.003), (hem + 0.003, 0.0)];
    let rows: Vec<_> =
        turned_up.into_iter().chain(heights.map(|y| (y, 0.0))).chain([(waist, 0.005)]).map(row).collect();
    Surface::sheet(&rows, true, |row, _| if row < 3 { band } else { cloth })
}
