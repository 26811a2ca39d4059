//! Earrings.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::cutting::tube;
use super::{Hang, Pattern};
use crate::sculpt::surface::{Stuff, Surface};
use crate::spline::shares;

pub const ALL: &[Pattern] = &[
    ("earrings_studs", Hang::Hair, || bead(LOBE, 3.0, Stuff::Brass).paired()),
    ("earrings_rings", Hang::Hair, || hoop(6.0).paired()),
    ("earrings_hoops", Hang::Hair, || hoop(15.0).paired()),
    ("earrings_drops", Hang::Hair, drops),
];

const LOBE: Vec3 = Vec3::new(83.0, -37.0, 8.0);

fn bead(at: Vec3, radius: f32, stuff: Stuff) -> Surface {
    let path = [(0.9, 0.45), (0.35, 0.95), (-0.35, 0.95), (-0.9, 0.45)];
    tube(&path.map(|(up, wide)| (at + Vec3::Y * up * radius, wide * radius)), 7, stuff.into())
}

fn hoop(radius: f32) -> Surface {
    let point = |share: f32| {
        let way = Vec2::from_angle(TAU * share) * radius;
        (LOBE + Vec3::new(0.5 * way.y - 1.0, way.x - radius + 1.0, 0.85 * way.y), 1.2)
    };
    tube(&shares(15).map(point).collect::<Vec<_>>(), 4, Stuff::Brass.into())
}

fn drops() -> Surface {
    let mut left = bead(LOBE, 2.2, Stuff::Brass);
    left.add(tube(&[(LOBE, 0.7), (LOBE - Vec3::Y * 12.0, 0.7)], 4, Stuff::Brass.into()));
    left.add(bead(LOBE - Vec3::Y * 15.0, 5.0, Stuff::Accent));
    left.paired()
}
