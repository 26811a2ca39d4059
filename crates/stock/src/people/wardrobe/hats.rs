//! Hats. All sit on one band, which leaves room for close-lying hair.

use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, ease_between};

use super::cutting::{button, tube};
use super::locks::{scalp, way};
use super::{Hang, Pattern};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{mix, shares};

pub const ALL: &[Pattern] = &[
    ("hat_beanie", Hang::Rigid, beanie),
    ("hat_cap", Hang::Rigid, cap),
    ("hat_flat", Hang::Rigid, flat),
    ("hat_fedora", Hang::Rigid, fedora),
    ("hat_sun", Hang::Rigid, sun),
    ("hat_bucket", Hang::Rigid, bucket),
    ("hat_beret", Hang::Rigid, beret),
    ("hat_circlet", Hang::Rigid, circlet),
];

/// The band's centre, its half width and half length, and how much higher it is at the front.
const CENTRE: Vec3 = Vec3::new(0.0, 43.0, -4.0);
const RADII: Vec2 = Vec2::new(94.0, 105.0);
const TILT: f32 = 0.15;

/// A point at a share of the band's radius and a height over it. `round` is +Y in front.
fn from_band(round: Vec2, share: f32, up: f32) -> Vec3 {
    let flat = round * RADII * share / mix(1.0, (round * round).length().sqrt(), 0.22);
    CENTRE + Vec3::new(flat.x, up + TILT * flat.y, flat.y - TILT * up * 0.6)
}

/// Turns a profile of (share of the radius, height, paint up to the next) round the band, and then `bend`s each point,
/// given its way round and its place in the profile.
fn turned(profile: &[(f32, f32, Paint)], around: usize, bend: impl Fn(Vec2, Vec2) -> Vec3) -> Surface {
    let row = |&(share, up, _): &(f32, f32, Paint)| {
        let rounds = (0..around).map(|step| direction_of(std::f32::consts::TAU * step as f32 / around as f32));
        rounds.map(|round| from_band(round, share, up) + bend(round, Vec2::new(share, up))).collect()
    };
    Surface::loft(&profile.iter().map(row).collect::<Vec<_>>(), |band| profile[band.saturating_sub(1)].2)
}

const FELT: Paint = Paint(Stuff::Hat, 100);
const SHADED: Paint = Paint(Stuff::Hat, 70);
const RIBBON: Paint = Paint(Stuff::Hat, 22);
/// The first ring of every hat, up inside the skull.
const LINING: [(f32, f32, Paint); 2] = [(0.6, 20.0, RIBBON), (0.8, 2.0, RIBBON)];

fn lined(profile: &[(f32, f32, Paint)]) -> Vec<(f32, f32, Paint)> {
    [&LINING[..], profile].concat()
}

fn dome(height: f32, from: f32) -> impl Iterator<Item = (f32, f32, Paint)> {
    shares(7)
        .map(move |share| Vec2::from_angle(mix(from, 1.45, share)))
        .map(move |way| (way.x.powf(0.85), way.y * height, FELT))
}

/// A peak that stands `length` out of the band's front.
fn peak(length: f32, droop: f32) -> Surface {
    let ring = |share: f32| {
        let (round, aside) = (direction_of(mix(-1.15, 1.15, share)), 2.0 * share - 1.0);
        let out = length * (1.0 - aside.powi(2)).max(0.0).powf(0.55) + 2.0;
        let point = |(along, up): (f32, f32)| {
            from_band(round, 0.97, 3.0 + up) + Vec3::new(0.1 * aside, -droop - 0.32 * aside * aside, 1.0) * out * along
        };
        [(0.0, 2.0), (0.55, 3.5), (0.96, 2.0), (1.0, 0.0), (0.96, -2.0), (0.0, -3.0)].map(point).to_vec()
    };
    Surface::loft(&shares(15).map(ring).collect::<Vec<_>>(), |_| Paint(Stuff::Hat, 80))
}

fn beanie() -> Surface {
    let cuff =
        [(0.98, -9.0, SHADED), (1.05, -7.0, SHADED), (1.06, 8.0, SHADED), (1.02, 24.0, SHADED), (0.96, 26.0, FELT)];
    let profile: Vec<_> = cuff.into_iter().chain(dome(98.0, 0.32)).collect();
    let mut hat = turned(&lined(&profile), 48, |round, at| {
        Vec3::Y * -9.0 * ease_between(0.6, -0.8, round.y) * ease_between(70.0, 0.0, at.y)
    });
    hat.points.iter_mut().enumerate().for_each(|(at, point)| point.tint = Vec3::splat([1.0, 0.74][at % 2]));
    hat
}

fn cap() -> Surface {
    let profile: Vec<_> = [(0.97, -1.0, FELT)].into_iter().chain(dome(86.0, 0.02)).collect();
    let mut hat = turned(&lined(&profile), 36, |round, at| {
        Vec3::Z * 7.0 * round.y.max(0.0) * ease_between(10.0, 55.0, at.y) * at.x
    });
    hat.points.iter_mut().step_by(6).for_each(|point| point.tint = Vec3::splat(0.72));
    hat.add(peak(64.0, 0.1));
    hat.add(button(from_band(Vec2::Y, 0.0, 85.0), Vec3::Y, 7.0, SHADED));
    hat
}

fn flat() -> Surface {
    let profile = [
        (0.98, -1.0, SHADED),
        (1.0, 5.0, FELT),
        (1.06, 22.0, FELT),
        (1.05, 38.0, FELT),
        (0.9, 58.0, FELT),
        (0.62, 73.0, FELT),
        (0.25, 80.0, FELT),
    ];
    let forward = |round: Vec2, at: Vec2| {
        Vec3::new(0.0, -13.0, 30.0) * ease_between(-0.1, 1.0, round.y * at.x) * ease_between(2.0, 22.0, at.y)
    };
    let mut hat = turned(&lined(&profile), 32, forward);
    hat.add(peak(38.0, 0.16));
    hat
}

/// A brim that reaches to a share of the band's radius, and drops by `droop`.
fn brim(reach: f32, droop: f32) -> [(f32, f32, Paint); 6] {
    let middle = reach.midpoint(1.0);
    [
        (1.0, -2.0, FELT),
        (reach - 0.02, -droop - 2.0, FELT),
        (reach, -droop, FELT),
        (reach - 0.02, 2.0 - droop, FELT),
        (middle, 2.5 - 0.35 * droop, FELT),
        (1.03, 3.0, FELT),
    ]
}

fn fedora() -> Surface {
    let crown = [
        (1.01, 4.0, RIBBON),
        (0.985, 26.0, FELT),
        (0.96, 28.0, FELT),
        (0.89, 72.0, FELT),
        (0.8, 92.0, FELT),
        (0.62, 97.0, FELT),
        (0.3, 86.0, FELT),
    ];
    let bend = |round: Vec2, at: Vec2| {
        let pinch = ease_between(35.0, 80.0, at.y) * ease_between(0.0, 0.8, round.y);
        Vec3::new(-17.0 * round.x * pinch * at.x, ease_between(1.05, 1.55, at.x) * (5.0 - 14.0 * round.y), 0.0)
    };
    turned(&lined(&[&brim(1.48, 0.0)[..], &crown].concat()), 32, bend)
}

fn sun() -> Surface {
    let ribbon = [(1.02, 4.0, Stuff::Accent.into()), (1.0, 23.0, FELT)];
    let profile: Vec<_> = brim(1.85, 16.0).into_iter().chain(ribbon).chain(dome(88.0, 0.3)).collect();
    turned(&lined(&profile), 36, |round, at| {
        Vec3::Y * ease_between(1.1, 1.9, at.x) * (7.0 * round.y + 6.0 * libm::cosf(5.0 * round.to_angle()))
    })
}

fn bucket() -> Surface {
    let crown = [
        (1.01, 4.0, SHADED),
        (0.99, 17.0, FELT),
        (0.88, 68.0, FELT),
        (0.83, 77.0, SHADED),
        (0.78, 79.0, FELT),
        (0.4, 85.0, FELT),
    ];
    turned(&lined(&[&brim(1.36, 23.0)[..], &crown].concat()), 32, |_, _| Vec3::ZERO)
}

fn beret() -> Surface {
    let profile = [
        (0.97, 2.0, RIBBON),
        (0.99, 4.0, RIBBON),
        (0.98, 12.0, FELT),
        (1.13, 26.0, FELT),
        (1.19, 42.0, FELT),
        (1.08, 59.0, FELT),
        (0.72, 77.0, FELT),
        (0.25, 86.0, FELT),
    ];
    let mut hat = turned(&lined(&profile), 32, |round, at| {
        Vec3::new(12.0, -15.0 * round.x * at.x, -4.0) * ease_between(12.0, 40.0, at.y)
    });
    let top = from_band(Vec2::Y, 0.0, 84.0) + Vec3::X * 12.0;
    hat.add(tube(&[(top, 3.0), (top + Vec3::new(3.0, 14.0, 0.0), 2.0)], 5, FELT));
    hat
}

fn circlet() -> Surface {
    let place = |round: f32| {
        let up = 13.0 + 7.0 * ease_between(0.0, 22.0, round) - 8.0 * ease_between(40.0, 150.0, round);
        (scalp(way(round, up), 3.0 + 9.0 * ease_between(35.0, 70.0, round)), 2.0)
    };
    let mut all = Surface::default();
    all.add_pair(tube(
        &shares(22).map(|share| place(180.0 * share * share.sqrt())).collect::<Vec<_>>(),
        5,
        Stuff::Brass.into(),
    ));
    all.add(button(place(0.0).0, Vec3::Z, 5.5, Stuff::Accent.into()));
    all
}
