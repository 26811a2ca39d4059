//! Shoes and boots.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, ease_between, raised};

use super::cutting::{finished, tube};
use super::{Hang, Pattern};
use crate::people::figure::{FIGURE, left_half};
use crate::sculpt::field::{between, crossing, egg, join, rod, slope};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::through;

pub const ALL: &[Pattern] = &[
    ("shoes_trainers", Hang::Close, trainers),
    ("shoes_brogues", Hang::Close, brogues),
    ("shoes_flats", Hang::Close, flats),
    ("shoes_ankle", Hang::Close, ankle_boots),
    ("shoes_boots", Hang::Close, || boots(0.0)),
    ("shoes_elven", Hang::Close, || boots(1.0)),
];

const DARK_SOLE: Paint = Paint(Stuff::Shoes, 22);

/// The shape that a shoe is made on.
#[derive(Clone, Copy)]
struct Last {
    /// How much room the toes have over a slim shoe's. Metres.
    room: f32,
    /// 1 for a toe that curls up to a point.
    curl: f32,
}

impl Last {
    fn distance(self, point: Vec3) -> f32 {
        let at = FIGURE.on_foot(point);
        let foot = join(FIGURE.leg(point, |y| FIGURE.leg_radius(y)), FIGURE.foot(point), 0.016) - 0.0045;
        let toes = egg(at, [-0.002, 0.012, 0.118], [0.046, 0.028, 0.082]) - self.room;
        let heel = egg(at, [0.0, 0.012, 0.01], [0.036, 0.05, 0.074]) - 0.5 * self.room;
        let mut all = join(foot, join(toes, heel, 0.03), 0.008);
        if self.curl > 0.0 {
            all = join(all, rod(at, (Vec3::new(0.0, 0.016, 0.18), 0.016), (Vec3::new(0.0, 0.036, 0.222), 0.011)), 0.02);
        }
        all
    }

    /// The left shoe up to a height, which goes by the distance ahead of the ankle, on a sole so thick.
    fn shoe(self, top: &[(f32, f32)], (sole, paint): (f32, Paint), triangles: usize) -> Surface {
        let (field, start) = (|point| self.distance(point), (0.0075, FIGURE.leg_middle(0.025)));
        let region = |point: Vec3| between(sole - 0.002, through(top, point.z), point.y);
        let mut shoe = left_half(field, &region, start, triangles, Stuff::Shoes.into());
        let ring = |(y, out): (f32, f32)| {
            let middle = FIGURE.leg_middle(0.0) + Vec3::new(0.0, sole.min(0.014), 0.07);
            let point = |step: u8| {
                let way = raised(direction_of(TAU * f32::from(step) / 26.0) * Vec2::new(0.5, 1.0), 0.0).normalize();
                let edge = crossing(field, middle, middle + way * 0.16);
                (edge + slope(&field, edge, 0.004).with_y(0.0).normalize() * out).with_y(y)
            };
            (0..26).map(point).collect()
        };
        let section = [(0.0, -0.003), (0.0, 0.001), (0.003, 0.003), (sole - 0.002, 0.003), (sole, -0.003)];
        shoe.add(Surface::loft(&section.map(ring), |_| paint));
        shoe
    }

    fn laces(self, shoe: &mut Surface, paint: Paint) {
        let middle = FIGURE.leg_middle(0.0).x;
        for z in [0.052, 0.068, 0.084, 0.1] {
            let point = |x: f32| {
                let under = Vec3::new(middle + x, 0.015, z - 0.02);
                (crossing(|point| self.distance(point), under, under + Vec3::new(0.0, 0.1, 0.045)), 0.003)
            };
            shoe.add(tube(&[-0.016, 0.0, 0.016].map(point), 4, paint));
        }
    }
}

fn trainers() -> Surface {
    let last = Last { room: 0.005, curl: 0.0 };
    let mut shoe = last.shoe(&[(-0.04, 0.092), (0.0, 0.08), (0.04, 0.1)], (0.022, Stuff::Soles.into()), 260);
    let cap = |point: Vec3| (0.155 - point.z).max(0.012 - point.y);
    shoe.paint(cap, Stuff::Soles);
    last.laces(&mut shoe, Stuff::Soles.into());
    finished(shoe, 0.005)
}

fn brogues() -> Surface {
    let last = Last { room: 0.001, curl: 0.0 };
    let mut shoe = last.shoe(&[(-0.04, 0.082), (0.0, 0.072), (0.04, 0.094)], (0.012, DARK_SOLE), 260);
    shoe.paint(|point| between(0.138, 0.143, point.z).max(0.013 - point.y), Paint(Stuff::Shoes, 50));
    last.laces(&mut shoe, DARK_SOLE);
    finished(shoe, 0.005)
}

fn flats() -> Surface {
    let top = [(-0.05, 0.062), (0.02, 0.044), (0.085, 0.036), (0.12, 0.07)];
    finished(Last { room: 0.0, curl: 0.0 }.shoe(&top, (0.007, DARK_SOLE), 220), 0.006)
}

fn ankle_boots() -> Surface {
    let mut boot = Last { room: 0.004, curl: 0.0 }.shoe(&[(0.0, 0.15), (1.0, 0.15)], (0.018, DARK_SOLE), 290);
    boot.paint(|point| ((point.z + 0.002).abs() - 0.013).max(0.075 - point.y), DARK_SOLE);
    finished(boot, 0.005)
}

/// Tall enough for the calf, and wide enough there for leggings.
fn boots(curl: f32) -> Surface {
    let mut boot =
        Last { room: 0.002, curl }.shoe(&[(-0.06, 0.36), (0.05, 0.375 + 0.03 * curl)], (0.014, DARK_SOLE), 380);
    boot.points
        .iter_mut()
        .for_each(|point| point.base += point.normal * 0.005 * ease_between(0.07, 0.12, point.base.y));
    boot.raise(|point| 0.335 - 0.03 * curl - point.y, Paint(Stuff::Shoes, 76), |_| 0.003);
    finished(boot, 0.008)
}
