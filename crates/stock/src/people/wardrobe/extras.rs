//! A scarf, which goes over a coat, and bags, which go over a top.

use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, ease_between};

use super::cutting::{button, round_neck};
use super::locks::curve;
use super::{Hang, Pattern};
use crate::people::figure::FIGURE;
use crate::sculpt::field::{settled, slope};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{mix, shares};

pub const ALL: &[Pattern] = &[
    ("extra_scarf", Hang::Carried, scarf),
    ("extra_backpack", Hang::Carried, backpack),
    ("extra_satchel", Hang::Carried, satchel),
];

/// A flat band near some places, which lies `off` the trunk. `size` is half its width and its thickness.
fn strap(places: &[Vec3], off: f32, size: Vec2, rings: usize, paint: impl Fn(usize) -> Paint) -> Surface {
    let field = |point: Vec3| FIGURE.trunk.distance(point) - off - 0.014 * ease_between(1.3, 1.1, point.y);
    let lie = |point: Vec3| (0..4).fold(point, |point, _| settled(&field, point, 0.006));
    let ring = |share: f32| {
        let middle = lie(curve(places, share));
        let normal = slope(&field, middle, 0.012).normalize();
        let ahead = curve(places, (share + 0.02).min(1.0)) - curve(places, (share - 0.02).max(0.0));
        let across = normal.cross(ahead).normalize() * size.x;
        let section = [(1.0, 0.0), (0.8, 1.0), (-0.8, 1.0), (-1.0, 0.0), (0.0, -0.4)];
        section.map(|(x, y)| lie(middle + across * x) + normal * size.y * y).to_vec()
    };
    Surface::loft(&shares(rings).map(ring).collect::<Vec<_>>(), paint)
}

/// A soft box, which narrows toward its top by `taper`.
fn cushion(centre: Vec3, half: Vec3, taper: f32, paint: impl Fn(usize) -> Paint) -> Surface {
    let ring = |(y, share): (f32, f32)| {
        let point = |step: u8| {
            let way = direction_of(std::f32::consts::TAU * f32::from(step) / 20.0);
            let way = way / (way * way).length().sqrt() * share * mix(1.0, 1.0 - taper, ease_between(-0.5, 1.0, y));
            centre + Vec3::new(way.x, y, way.y) * half
        };
        (0..20).map(point).collect()
    };
    let profile =
        [(-1.0, 0.7), (-0.92, 0.93), (-0.7, 1.0), (0.1, 1.0), (0.12, 1.05), (0.65, 1.02), (0.9, 0.86), (1.0, 0.55)];
    Surface::loft(&profile.map(ring), paint)
}

fn scarf() -> Surface {
    let section = [
        (0.088, 1.432),
        (0.108, 1.444),
        (0.11, 1.466),
        (0.097, 1.476),
        (0.1, 1.492),
        (0.088, 1.511),
        (0.07, 1.512),
        (0.054, 1.49),
    ];
    let wound = |way: Vec2, point: Vec3| point + Vec3::Y * 0.007 * way.x * way.y;
    let mut all = round_neck(&section, 0.024, Stuff::Accent.into(), wound);
    let striped = |band: usize| Paint(Stuff::Accent, if band == 7 || band == 9 { 45 } else { 92 });
    for (x, low, off) in [(0.035, 1.14, 0.034), (-0.03, 1.22, 0.028)] {
        let places = [Vec3::new(0.4 * x, 1.44, 0.08), Vec3::new(x, 1.35, 0.13), Vec3::new(1.4 * x, low, 0.14)];
        all.add(strap(&places, off, Vec2::new(0.034, 0.01), 11, striped));
    }
    all
}

fn backpack() -> Surface {
    let flap = |band: usize| Paint(Stuff::Bag, if band > 3 { 74 } else { 100 });
    let mut all = cushion(Vec3::new(0.0, 1.22, -0.175), Vec3::new(0.128, 0.18, 0.066), 0.16, flap);
    all.add(cushion(Vec3::new(0.0, 1.135, -0.24), Vec3::new(0.085, 0.065, 0.022), 0.0, flap));
    let places = [
        (0.06, 1.36, -0.12),
        (0.1, 1.46, -0.03),
        (0.105, 1.38, 0.08),
        (0.115, 1.25, 0.1),
        (0.16, 1.14, 0.02),
        (0.11, 1.09, -0.11),
    ];
    all.add_pair(strap(&places.map(Vec3::from), 0.013, Vec2::new(0.018, 0.006), 22, |_| Paint(Stuff::Bag, 60)));
    all
}

fn satchel() -> Surface {
    let centre = Vec3::new(0.09, 0.99, -0.158);
    let mut all =
        cushion(centre, Vec3::new(0.105, 0.078, 0.03), 0.0, |band| Paint(Stuff::Bag, if band > 3 { 74 } else { 100 }));
    all.add(button(centre + Vec3::new(0.0, 0.018, -0.033), Vec3::NEG_Z, 0.009, Stuff::Brass.into()));
    let places = [
        (0.13, 1.03, -0.1),
        (0.16, 1.08, 0.03),
        (0.04, 1.22, 0.12),
        (-0.07, 1.38, 0.09),
        (-0.105, 1.46, -0.02),
        (-0.07, 1.36, -0.11),
        (0.02, 1.05, -0.12),
    ];
    all.add(strap(&places.map(Vec3::from), 0.013, Vec2::new(0.013, 0.004), 30, |_| Paint(Stuff::Bag, 60)));
    all
}
