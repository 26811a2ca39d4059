//! What is worn on the skin of the upper body, outside the legwear's waist and under any coat.

use glam::{Vec2, Vec3};
use walla_base::math::{ease_between, raised};

use super::cutting::{Bodice, LONG_SLEEVE, finished, from_neck, level, patch, round_neck, tube, under};
use super::legs::skirt;
use super::{Hang, Pattern};
use crate::sculpt::field::{blob, join};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{shares, straight, through};

pub const ALL: &[Pattern] = &[
    ("top_tee", Hang::Close, || finished(tee(TEE), 0.004)),
    ("top_striped", Hang::Close, striped),
    ("top_jersey", Hang::Close, jersey),
    ("top_tank", Hang::Close, tank),
    ("top_polo", Hang::Close, polo),
    ("top_shirt", Hang::Close, rolled_shirt),
    ("top_tie", Hang::Close, shirt_and_tie),
    ("top_blouse", Hang::Close, blouse),
    ("top_jumper", Hang::Close, jumper),
    ("top_rollneck", Hang::Close, rollneck),
    ("top_hoodie", Hang::Close, hoodie),
    ("top_dress", Hang::Loose, dress),
    ("top_tunic", Hang::Loose, tunic),
];

const TEE: Bodice = Bodice {
    stuff: Stuff::Top,
    ease: [0.006, 0.01],
    drape: 0.7,
    hem: 0.945,
    sleeve: 0.17,
    sleeve_ease: [0.007, 0.009],
    neck: 0.065,
    gap: |_| -1.0,
    relief: |_| 0.0,
    triangles: 680,
};
const LONG: Bodice = Bodice { sleeve: LONG_SLEEVE, sleeve_ease: [0.007, 0.004], triangles: 780, ..TEE };
const KNIT: Bodice = Bodice { ease: [0.007, 0.011], sleeve_ease: [0.009, 0.003], relief: bloused, ..LONG };
const TRIM: Paint = Paint(Stuff::Top, 72);

/// Knitwear is fuller just over the band at its hem.
fn bloused(point: Vec3) -> f32 {
    0.004 * ease_between(0.98, 1.02, point.y) * ease_between(1.2, 1.05, point.y) * f32::from(point.x < 0.25)
}

fn neckband(half: &mut Surface, cut: Bodice, wide: f32, paint: Paint) {
    let region = |point: Vec3| (from_neck(point) - cut.neck - 0.6 * wide).min(-cut.opening(point) - wide);
    half.raise(region, paint, |_| 0.002);
}

/// Bands at the hem and the cuffs.
fn bands(half: &mut Surface, cut: Bodice, wide: f32, paint: Paint) {
    half.paint(|point| under(cut.hem + wide, point).min(-cut.cuff(point) - wide), paint);
}

fn tee(cut: Bodice) -> Surface {
    let mut half = cut.left_half();
    neckband(&mut half, cut, 0.014, TRIM);
    half
}

fn striped() -> Surface {
    let cut = Bodice { sleeve: 0.4, neck: 0.072, triangles: 640, ..LONG };
    let mut half = cut.left_half();
    for low in [1.03, 1.12, 1.21] {
        half.stripe(level, [low, low + 0.04], Stuff::Shirt);
    }
    neckband(&mut half, cut, 0.012, Stuff::Shirt.into());
    finished(half, 0.004)
}

fn jersey() -> Surface {
    let cut = Bodice { gap: |y| 0.75 * (y - 1.385), sleeve: 0.18, ..TEE };
    let mut half = cut.left_half();
    half.stripe(level, [1.13, 1.19], Stuff::Shirt);
    neckband(&mut half, cut, 0.016, Stuff::Shirt.into());
    half.raise(|point| -cut.cuff(point) - 0.022, Stuff::Shirt, |_| 0.0015);
    finished(half, 0.004)
}

/// The half width of a round neckline that dips to a height.
fn scoop(y: f32, low: f32) -> f32 {
    straight(
        &[(-0.02, -0.07), (0.0, 0.0), (0.006, 0.022), (0.02, 0.044), (0.042, 0.062), (0.075, 0.073), (0.2, 0.073)],
        y - low,
    )
}

fn tank() -> Surface {
    let cut = Bodice { sleeve: 0.0, drape: 0.3, neck: 0.074, gap: |y| scoop(y, 1.365), triangles: 620, ..TEE };
    let mut half = cut.left_half();
    bands(&mut half, cut, 0.01, TRIM);
    finished(half, 0.004)
}

/// With a collar, and buttons down to a height.
fn buttoned(cut: Bodice, mut half: Surface, lowest: f32, is_open: bool) -> Surface {
    half.raise(|point| patch(point, [0.0, lowest + 0.3], [0.013, 0.33]), Paint(cut.stuff, 88), |_| 0.002);
    let mut all = finished(half, 0.004);
    all.add(cut.collar([0.026, 0.014, 0.036], if is_open { 0.4 } else { 0.14 }, Paint(cut.stuff, 94)));
    let heights: Vec<_> = (0..6_u8).map(|step| 1.385 - 0.076 * f32::from(step)).filter(|&y| y >= lowest).collect();
    if is_open {
        all.add(cut.buttons(0.0, &heights, (0.005, 0.003), Stuff::Shirt.into()));
    }
    all
}

fn polo() -> Surface {
    let cut = Bodice { gap: |y| 0.6 * (y - 1.41), sleeve_ease: [0.007, 0.004], ..TEE };
    let mut half = cut.left_half();
    bands(&mut half, cut, 0.02, TRIM);
    buttoned(cut, half, 1.3, true)
}

fn rolled_shirt() -> Surface {
    let cut = Bodice { gap: |y| 0.6 * (y - 1.405), sleeve: 0.35, sleeve_ease: [0.008, 0.005], hem: 0.935, ..LONG };
    let mut half = cut.left_half();
    half.raise(|point| -cut.cuff(point) - 0.04, Paint(Stuff::Top, 80), |_| 0.005);
    half.raise(|point| patch(point, [0.08, 1.275], [0.036, 0.042]), Paint(Stuff::Top, 86), |_| 0.002);
    buttoned(cut, half, 0.95, true)
}

fn shirt_and_tie() -> Surface {
    let cut = Bodice { stuff: Stuff::Shirt, drape: 0.5, hem: 0.975, ..LONG };
    let mut half = cut.left_half();
    half.raise(|point| -cut.cuff(point) - 0.045, Paint(Stuff::Shirt, 94), |_| 0.002);
    let mut all = buttoned(cut, half, 0.95, false);
    let widths = [
        (1.03, 0.002),
        (1.06, 0.03),
        (1.13, 0.029),
        (1.21, 0.026),
        (1.29, 0.021),
        (1.36, 0.015),
        (1.405, 0.009),
        (1.412, 0.008),
        (1.435, 0.015),
        (1.452, 0.014),
    ];
    let ring = |(y, half): (f32, f32)| {
        let (middle, normal) = cut.on_front(0.0, y);
        let thick = if y > 1.41 { 0.012 } else { 0.0055 };
        [(-1.0, 0.002), (-0.6, thick), (0.6, thick), (1.0, 0.002)]
            .map(|(x, out)| middle + Vec3::X * x * half + normal * out)
            .to_vec()
    };
    all.add(Surface::loft(&widths.map(ring), |_| Stuff::Accent.into()));
    all
}

fn blouse() -> Surface {
    let puff = |point: Vec3| 0.008 * blob(point, [0.235, 1.35, -0.018], [0.09, 0.1, 0.2]);
    let cut = Bodice { drape: 0.25, sleeve: 0.15, sleeve_ease: [0.008, 0.004], neck: 0.069, relief: puff, ..TEE };
    let mut half = cut.left_half();
    half.raise(|point| -cut.cuff(point) - 0.016, Stuff::Shirt, |_| 0.002);
    let leaf = |point: Vec3| {
        let band = (from_neck(point) - 0.094).max(point.z - 0.03);
        join(point.distance(Vec3::new(0.045, 1.435, 0.045)) - 0.044, band, 0.01)
    };
    half.raise(leaf, Stuff::Shirt, |_| 0.004);
    let mut all = finished(half, 0.004);
    all.add(cut.buttons(0.0, &[1.37, 1.3, 1.23, 1.16, 1.09, 1.02], (0.005, 0.002), Stuff::Shirt.into()));
    all
}

fn jumper() -> Surface {
    let mut half = KNIT.left_half();
    let yoke = |point: Vec3| point.distance(Vec3::new(0.0, 1.5, -0.01));
    half.stripe(yoke, [0.17, 0.2], Paint(Stuff::Top, 45));
    neckband(&mut half, KNIT, 0.022, TRIM);
    bands(&mut half, KNIT, 0.045, TRIM);
    finished(half, 0.006)
}

fn rollneck() -> Surface {
    let cut = Bodice { drape: 0.4, ..KNIT };
    let mut half = cut.left_half();
    bands(&mut half, cut, 0.04, Paint(Stuff::Top, 80));
    let mut all = finished(half, 0.006);
    let section = [(0.062, 1.452), (0.07, 1.464), (0.068, 1.482), (0.064, 1.503), (0.059, 1.509), (0.051, 1.503)];
    all.add(round_neck(&section, 0.018, Paint(Stuff::Top, 84), |_, point| point));
    all
}

fn hoodie() -> Surface {
    let cut = Bodice { drape: 1.0, ..KNIT };
    let mut half = cut.left_half();
    bands(&mut half, cut, 0.04, TRIM);
    let pouch =
        |point: Vec3| patch(point, [0.0, 1.075], [0.105, 0.065]).max(0.8 * (point.x - 0.105 + 0.6 * (point.y - 1.06)));
    half.raise(pouch, Paint(Stuff::Top, 88), |_| 0.004);
    let mut all = finished(half, 0.006);
    // The hood lies open on the shoulders, and hangs down the back.
    let section = [(0.082, 1.44), (0.1, 1.452), (0.103, 1.474), (0.09, 1.495), (0.073, 1.497), (0.06, 1.47)];
    let hang = |way: Vec2, point: Vec3| {
        let (back, outer) = (ease_between(0.3, -1.0, way.y), ease_between(0.065, 0.1, from_neck(point)));
        let thinner = raised(way * -0.014, -0.4 * (point.y - 1.44)) * ease_between(0.3, 1.0, way.y) * outer.max(0.4);
        point + thinner + Vec3::new(0.0, -0.11 * ease_between(1.52, 1.455, point.y), -0.046) * back * outer
    };
    all.add(round_neck(&section, 0.016, Paint(Stuff::Top, 88), hang));
    let cord = |share: f32| (cut.on_front(0.026 + 0.006 * share, 1.435 - 0.14 * share).0 + Vec3::Z * 0.004, 0.0028);
    all.add_pair(tube(&shares(6).map(cord).collect::<Vec<_>>(), 4, Stuff::Shirt.into()));
    all
}

fn belt(half: &mut Surface, low: f32, paint: Paint) {
    half.raise(|point| under(low + 0.036, point).max(low - point.y), paint, |_| 0.004);
}

fn dress() -> Surface {
    let cut = Bodice {
        drape: 0.0,
        ease: [0.006, 0.006],
        hem: 1.085,
        sleeve: 0.11,
        neck: 0.074,
        gap: |y| scoop(y, 1.38),
        triangles: 600,
        ..TEE
    };
    let mut half = cut.left_half();
    belt(&mut half, 1.08, Paint(Stuff::Top, 40));
    let mut all = finished(half, 0.005);
    all.add(skirt(0.37, 0.135, (8, 0.045), 0.004, [Stuff::Top.into(), Stuff::Shirt.into()]));
    all
}

fn tunic() -> Surface {
    let cut = Bodice {
        drape: 0.3,
        ease: [0.007, 0.014],
        hem: 0.76,
        gap: |y| through(&[(0.76, 0.03), (0.92, -0.01), (1.3, -0.02), (1.35, 0.0), (1.46, 0.034)], y),
        ..LONG
    };
    let mut half = cut.left_half();
    half.paint(|point| under(cut.hem + 0.022, point), Stuff::Accent);
    half.raise(|point| -cut.cuff(point) - 0.13, Stuff::Bag, |_| 0.003);
    neckband(&mut half, cut, 0.014, Stuff::Accent.into());
    belt(&mut half, 1.06, Stuff::Bag.into());
    let mut all = finished(half, 0.005);
    all.add(cut.buttons(0.0, &[1.078], (0.02, 0.005), Stuff::Brass.into()));
    all
}
