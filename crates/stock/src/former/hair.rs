//! Hair, beards and hats, sculpted in a head's own space.

use std::f32::consts::PI;

use glam::Vec3;
use walla_base::math::ease_between;

use super::head::Head;
use super::roll::{Hair, Person, Whiskers};
use crate::sculpt::field::{ball, carve, chain, crossing, egg, join, left, meet};
use crate::sculpt::net::Net;
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{mix, through};

/// The height of the hairline, by radians round from the front: the brow, a sideburn, over the ear, the nape.
const HAIRLINE: [(f32, f32); 8] =
    [(0.0, 0.077), (0.62, 0.075), (0.98, 0.04), (1.27, -0.012), (1.55, 0.02), (1.8, 0.012), (2.2, -0.05), (PI, -0.07)];

type Lock = Vec<(Vec3, f32)>;

fn sculpted(inside: Vec3, triangles: usize, stuff: Stuff, field: impl Fn(Vec3) -> f32) -> Surface {
    Net {
        cell: 0.0056,
        inside,
        lens: &|point| point,
        within: &|_| true,
        is_even: false,
        triangles,
        paint: stuff.into(),
    }
    .mesh(field)
}

fn round_from_front(point: Vec3) -> f32 {
    libm::atan2f(point.x.abs(), point.z)
}

/// Negative where hair grows.
pub fn scalp(point: Vec3) -> f32 {
    0.75 * (through(&HAIRLINE, round_from_front(point)) - point.y)
}

/// Close hair over the scalp, which is `thick` on top and thins toward the ears.
fn cap(point: Vec3, thick: f32) -> f32 {
    let thick = mix(0.007, thick, ease_between(-0.02, 0.09, point.y));
    let skull = join(Head::cranium(point), egg(point, [0.0, -0.03, -0.02], [0.066, 0.06, 0.062]), 0.02);
    meet(skull - thick, scalp(point), 0.008)
}

/// A lock through (x, y, z, radius) in millimetres, rounded off.
fn lock(path: &[[f32; 4]]) -> Lock {
    let mut links: Lock =
        path.iter().map(|&[x, y, z, radius]| (Vec3::new(x, y, z) / 1000.0, radius / 1000.0)).collect();
    let part = |a: (Vec3, f32), b: (Vec3, f32)| (a.0.lerp(b.0, 0.25), mix(a.1, b.1, 0.25));
    let cut = links.windows(2).flat_map(|pair| [part(pair[0], pair[1]), part(pair[1], pair[0])]).collect::<Vec<_>>();
    links.splice(1..links.len() - 1, cut[1..cut.len() - 1].iter().copied());
    links
}

fn with_locks(base: f32, point: Vec3, locks: &[Lock], soft: f32) -> f32 {
    join(base, locks.iter().map(|lock| chain(point, lock)).fold(1.0, |a, b| join(a, b, 0.004)), soft)
}

/// Soft ridges that run toward the axis through `pole`, as combing leaves them. From 0 on a ridge to 1 between two.
fn combed(point: Vec3, pole: Vec3, ridges: f32) -> f32 {
    let (point, axis) = (point - Vec3::Y * 0.03, (pole - Vec3::Y * 0.03).normalize());
    let (across, over) = (point.x, point.dot(axis.cross(Vec3::X)));
    let turn = libm::atan2f(across, over);
    let wave = 0.5 + 0.5 * libm::cosf(ridges * turn + 0.8 * libm::sinf(3.0 * turn));
    wave * wave * ease_between(0.015, 0.06, (across * across + over * over).sqrt())
}

/// Hair that falls to `length` below the eyes, round an opening for the face that is topped by `fringe`.
fn curtain(point: Vec3, length: f32, fringe: impl Fn(f32) -> f32) -> f32 {
    let fallen = point.y.clamp(-length, 0.03);
    let taper = through(&[(-0.22, 0.84), (-0.13, 0.9), (-0.05, 1.04), (0.03, 1.0)], fallen);
    let back = -0.01 - 0.26 * (-0.07 - fallen).max(0.0);
    let mass = egg(point, [0.0, fallen, back], [0.108 * taper, 0.122, 0.12 * taper]);
    let mass = meet(mass + 0.005 * combed(point, Vec3::new(0.0, 0.14, 0.01), 9.0), -length - point.y, 0.03);
    let sides = point.x.abs() - 0.074 - 0.5 * (-0.07 - point.y).max(0.0);
    let opening = meet(meet(sides, point.y - fringe(point.x), 0.03), back - 0.01 - point.z, 0.02);
    carve(meet(mass, point.z - 0.075 - 0.55 * point.y.max(-0.16), 0.02), opening, 0.012)
}

fn style(hair: Hair) -> Box<dyn Fn(Vec3) -> f32> {
    match hair {
        Hair::Crop => Box::new(|point| {
            join(
                cap(point, 0.008),
                meet(egg(point, [0.0, 0.1, 0.005], [0.08, 0.046, 0.096]), scalp(point), 0.01),
                0.015,
            )
        }),
        Hair::Quiff => {
            let swept = |x: f32, rise: f32, back: f32| {
                lock(&[
                    [x + 8.0, 82.0, 78.0 - back, 11.0],
                    [x, 116.0 + rise, 90.0 - back, 25.0],
                    [x - 14.0, 132.0 + rise, 30.0 - back, 22.0],
                    [x - 12.0, 108.0 + rise, -55.0, 12.0],
                ])
            };
            let locks =
                [swept(42.0, -10.0, 16.0), swept(16.0, 2.0, 0.0), swept(-12.0, 3.0, 0.0), swept(-40.0, -10.0, 12.0)];
            Box::new(move |point| with_locks(cap(point, 0.014), point, &locks, 0.014))
        }
        Hair::Parted => {
            let swept = |z: f32, y: f32, end: f32| {
                lock(&[
                    [42.0, y - 4.0, z - 6.0, 12.0],
                    [12.0, y + 14.0, z + 8.0, 25.0],
                    [-48.0, y - 2.0, z + 4.0, 22.0],
                    [-84.0, end, z * 0.65, 8.0],
                ])
            };
            let short = lock(&[[52.0, 104.0, 44.0, 10.0], [76.0, 84.0, 22.0, 19.0], [84.0, 46.0, -20.0, 9.0]]);
            let locks = [
                swept(72.0, 90.0, 44.0),
                swept(42.0, 110.0, 52.0),
                swept(6.0, 118.0, 56.0),
                swept(-32.0, 114.0, 56.0),
                short,
            ];
            Box::new(move |point| with_locks(cap(point, 0.013), point, &locks, 0.01))
        }
        Hair::Curls => {
            let curl = |at: usize| {
                let y = 1.0 - (at as f32 + 0.5) / 45.0;
                let (sin, cos) = libm::sincosf(at as f32 * 2.399_963);
                Vec3::new(0.0, 0.056, -0.018)
                    + Vec3::new(sin, 0.0, cos).lerp(Vec3::ZERO, 1.0 - (1.0 - y * y).sqrt()).with_y(y)
                        * Vec3::new(0.104, 0.098, 0.108)
            };
            let curls: Vec<_> = (0..80).map(curl).filter(|&centre| scalp(centre) < -0.01).collect();
            Box::new(move |point| {
                let nearest = curls.iter().map(|&curl| point.distance_squared(curl)).fold(1.0, f32::min).sqrt();
                let mass = meet(egg(point, [0.0, 0.056, -0.018], [0.118, 0.112, 0.122]), scalp(point) + 0.004, 0.03);
                join(join(cap(point, 0.012), mass, 0.01), nearest - 0.026, 0.01)
            })
        }
        Hair::Bob => Box::new(|point| curtain(point, 0.098, |x| 0.047 + 0.12 * x)),
        Hair::Long => Box::new(|point| curtain(point, 0.2, |x| 0.088 - 0.55 * (x - 0.022).abs())),
        Hair::Ponytail => {
            let tail = lock(&[
                [0.0, 82.0, -100.0, 15.0],
                [0.0, 104.0, -142.0, 27.0],
                [0.0, 40.0, -178.0, 36.0],
                [4.0, -50.0, -152.0, 22.0],
                [8.0, -115.0, -158.0, 6.0],
            ]);
            let fringe = lock(&[
                [34.0, 104.0, 62.0, 12.0],
                [-8.0, 88.0, 88.0, 22.0],
                [-62.0, 56.0, 68.0, 16.0],
                [-87.0, 6.0, 30.0, 6.0],
            ]);
            let wisp = lock(&[[42.0, 98.0, 60.0, 11.0], [72.0, 62.0, 58.0, 15.0], [88.0, 8.0, 28.0, 6.0]]);
            let locks = [tail, fringe, wisp];
            Box::new(move |point| {
                with_locks(cap(point, 0.018) + 0.003 * combed(point, locks[0][0].0, 8.0), point, &locks, 0.008)
            })
        }
        Hair::Bun => Box::new(|point| {
            let knot = Vec3::new(0.0, 0.128, -0.088);
            let wings = meet(egg(left(point), [0.036, 0.068, 0.014], [0.064, 0.066, 0.084]), scalp(point), 0.016);
            join(join(cap(point, 0.016), wings, 0.008), ball(point, knot.into(), 0.047), 0.006)
                + 0.003 * combed(point, knot, 8.0)
        }),
        Hair::Tonsure => Box::new(|point| {
            let ring = meet(Head::cranium(point) - 0.013, scalp(point), 0.012);
            meet(ring, (point.y - 0.05 - 0.1 * point.z).max(point.z - 0.04), 0.018)
        }),
    }
}

/// Darkens hollows, so that locks read in any light.
fn shade(surface: &mut Surface, field: &dyn Fn(Vec3) -> f32) {
    for point in &mut surface.points {
        let open = field(point.base + point.normal * 0.012) / 0.012;
        point.tint = Vec3::splat(mix(0.55, 1.0, ease_between(0.3, 1.0, open)));
    }
}

fn whiskers(head: &Head, whiskers: Whiskers) -> Surface {
    let at = |x: f32, y: f32, radius: f32| (head.on_face(x, y, 0.0), radius);
    let moustache =
        [at(0.0, -0.056, 0.006), at(0.011, -0.056, 0.0085), at(0.026, -0.06, 0.007), at(0.037, -0.068, 0.004)];
    let lip = |point: Vec3| chain(left(point), &moustache);
    match whiskers {
        Whiskers::None => Surface::default(),
        Whiskers::Moustache => Net {
            cell: 0.003,
            inside: moustache[1].0,
            lens: &|point| point,
            within: &|_| true,
            is_even: false,
            triangles: 160,
            paint: Stuff::Hair.into(),
        }
        .mesh(lip),
        Whiskers::Beard => {
            let chin = crossing(|point| head.mass(point), Vec3::ZERO, Vec3::new(0.0, -0.17, 0.11));
            sculpted(chin, 560, Stuff::Hair, |point| {
                let top =
                    through(&[(0.2, -0.082), (0.42, -0.062), (0.85, -0.052), (1.28, 0.0)], round_from_front(point));
                let full = head.mass(point) - mix(0.005, 0.014, ease_between(-0.04, -0.11, point.y));
                join(meet(meet(full, point.y - top, 0.008), 0.012 - point.z, 0.012), lip(point), 0.006)
            })
        }
    }
}

fn flat_cap() -> Surface {
    let mut cap = sculpted(Vec3::Y * 0.1, 800, Stuff::Accent, |point| {
        let tipped = point.with_y(point.y - 0.13 * point.z);
        let top = egg(point.with_y(point.y + 0.16 * point.z), [0.0, 0.112, 0.016], [0.102, 0.034, 0.124]);
        let crown = join(Head::cranium(point) - 0.014, top, 0.02);
        let bent = point.with_y(point.y + 2.4 * point.x * point.x + 0.2 * (point.z - 0.09));
        let peak =
            meet(egg(point.with_y(0.0), [0.0, 0.0, 0.085], [0.08, 1.0, 0.08]), (bent.y - 0.076).abs() - 0.006, 0.005);
        join(meet(crown, 0.056 - tipped.y, 0.008), peak, 0.006)
    });
    cap.faces.iter_mut().for_each(|face| face.paint = Paint(Stuff::Accent, 70));
    cap
}

pub fn hair(person: &Person, head: &Head) -> Surface {
    let field = style(person.hair);
    let is_busy = person.whiskers == Whiskers::Beard || person.outfit.cap;
    let mut all = sculpted(Vec3::new(0.0, 0.02, -0.09), if is_busy { 800 } else { 1600 }, Stuff::Hair, &field);
    shade(&mut all, &field);
    all.add(whiskers(head, person.whiskers));
    if person.outfit.cap {
        all.add(flat_cap());
    }
    all
}
