//! The ground: panels of setts between bands of flagstones, and rings round the fountain. All of it is at y = 0.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use super::{HALF, STREET_LENGTH, STREETS};
use crate::masonry::finishes::Finish;
use crate::masonry::mason::{Corner, Mason};

/// From one band to the next, and the width of one. Metres.
const BAY: f32 = 8.0;
const BAND: f32 = 1.0;
/// The rings fill the four middle bays.
const RINGS: [(f32, Finish); 5] = [
    (4.5, Finish::Flags),
    (5.5, Finish::RedSetts),
    (6.0, Finish::Flags),
    (6.8, Finish::RedSetts),
    (7.3, Finish::Flags),
];

fn patch(mason: &mut Mason, finish: Finish, [west, east]: [f32; 2], [north, south]: [f32; 2]) {
    mason.panel(
        finish,
        &[(west, north), (west, south), (east, south), (east, north)].map(|(x, z)| Vec3::new(x, 0.0, z)),
    );
}

pub fn paving(mason: &mut Mason) {
    let (bays, middle) = ((HALF / BAY) as i32, BAY - BAND / 2.0);
    let edges = (-bays..=bays).flat_map(|bay| [-0.5, 0.5].map(|side| bay as f32 * BAY + side * BAND));
    let edges: Vec<_> = edges.map(|edge| edge.clamp(-HALF, HALF)).collect();
    for (column, x) in edges.windows(2).enumerate() {
        for (row, z) in edges.windows(2).enumerate() {
            let finish = match (column % 2, row % 2) {
                (1, 1) => Finish::Setts,
                (0, 0) => Finish::RedSetts,
                _ => Finish::Flags,
            };
            if x.iter().chain(z).any(|edge| edge.abs() > middle) {
                patch(mason, finish, [x[0], x[1]], [z[0], z[1]]);
            }
        }
    }
    rings(mason, middle);
    for street in STREETS {
        street.enter(mason, |mason| {
            let (half, length) = (street.width / 2.0, [-STREET_LENGTH, 0.0]);
            patch(mason, Finish::Flags, [-half, 2.0 - half], length);
            patch(mason, Finish::Setts, [2.0 - half, half - 2.0], length);
            patch(mason, Finish::Flags, [half - 2.0, half], length);
        });
    }
}

/// Rings whose courses go round, and setts from the last of them out to a square that is `half` wide each way.
fn rings(mason: &mut Mason, half: f32) {
    const STEPS: usize = 64;
    let way = |step: usize| {
        let way = Vec2::from_angle(TAU * (step % STEPS) as f32 / STEPS as f32);
        Vec3::new(way.y, 0.0, way.x)
    };
    for step in 0..STEPS {
        let mut inner = 2.0;
        for (outer, finish) in RINGS {
            let lap = libm::roundf(TAU * outer / finish.tile()) * finish.tile();
            let corner = |(step, radius): (usize, f32)| Corner {
                position: way(step) * radius,
                normal: Vec3::Y,
                uv: Vec2::new(lap * step as f32 / STEPS as f32, radius),
            };
            mason.face(finish, [(step, inner), (step, outer), (step + 1, outer), (step + 1, inner)].map(corner));
            inner = outer;
        }
        let edge = |step: usize| way(step) * half / way(step).abs().max_element();
        mason.panel(Finish::Setts, &[way(step) * inner, edge(step), edge(step + 1), way(step + 1) * inner]);
    }
}
