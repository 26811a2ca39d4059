//! The stock high street, which is built of the square's parts.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::Vec3;
use walla_base::Random;
use walla_scene::Set;

use crate::masonry::finishes::Finish;
use crate::masonry::mason::Mason;
use crate::masonry::with_finishes;
use crate::square::{furniture, terrace};

/// From the crossing to either end, from the middle to the kerb and to the house fronts, and the kerb's height. Metres.
const HALF_LENGTH: f32 = 63.0;
const KERB: f32 = 3.6;
const FRONTS: f32 = 10.5;
const PAVEMENT: f32 = 0.11;

/// A street 126 m long that runs along X, with its road at y = 0 between z = -3.6 and 3.6, pavements out to the houses
/// at z = ±10.5, a crossing at x = 0, and a stall whose counter faces +X at [-9, 0, -8.6]. Its seats are `benches`.
pub fn street() -> Set {
    type Object = (&'static str, fn(&mut Mason));
    let objects: [Object; 6] = [
        ("road", road),
        ("pavements", pavements),
        ("houses", houses),
        ("benches", benches),
        ("stall", stall),
        ("furniture", kerbside),
    ];
    let build = |(name, build): Object| {
        let mut mason = Mason::default();
        build(&mut mason);
        mason.finish(name)
    };
    with_finishes(objects.map(build).into())
}

/// Builds on each pavement, with the origin at the house fronts and +Z toward the road.
fn on_each_side(mason: &mut Mason, mut build: impl FnMut(&mut Mason, usize)) {
    for (side, (z, heading)) in [(-FRONTS, 0.0), (FRONTS, PI)].into_iter().enumerate() {
        mason.at(Vec3::new(0.0, PAVEMENT, z), heading, |mason| build(mason, side));
    }
}

fn road(mason: &mut Mason) {
    mason.block(Finish::Setts, [-HALF_LENGTH, HALF_LENGTH], [-0.1, 0.0], [-KERB, KERB]);
    for stripe in -3..=3 {
        mason.block(Finish::Trim, [-2.0, 2.0], [-0.05, 0.003], [-0.28, 0.28].map(|edge| edge + stripe as f32));
    }
}

fn pavements(mason: &mut Mason) {
    on_each_side(mason, |mason, _| {
        let (length, edge) = ([-HALF_LENGTH, HALF_LENGTH], FRONTS - KERB);
        mason.block(Finish::Flags, length, [-0.2, 0.0], [0.0, edge - 1.6]);
        mason.block(Finish::RedSetts, length, [-0.2, 0.0], [edge - 1.6, edge - 0.25]);
        mason.block(Finish::Stone, length, [-0.2, 0.0], [edge - 0.25, edge]);
    });
}

fn houses(mason: &mut Mason) {
    let number = &mut 40;
    on_each_side(mason, |mason, _| terrace(mason, number, [-HALF_LENGTH, HALF_LENGTH], [false; 2]));
    for end in [-1.0, 1.0] {
        mason.at(Vec3::X * end * HALF_LENGTH, -end * FRAC_PI_2, |mason| {
            terrace(mason, number, [-FRONTS, FRONTS], [false; 2])
        });
    }
}

fn benches(mason: &mut Mason) {
    on_each_side(mason, |mason, _| {
        [-24.0, -16.0, 9.0, 16.0, 24.0]
            .into_iter()
            .for_each(|x| mason.at(Vec3::new(x, 0.0, 0.75), 0.0, furniture::bench));
    });
}

fn stall(mason: &mut Mason) {
    mason.at(Vec3::new(-9.0, PAVEMENT, -8.9), FRAC_PI_2, |mason| {
        mason.block(Finish::Paint(0), [-1.0, 1.0], [0.0, 0.95], [-0.6, 0.0]);
        mason.block(Finish::Wood, [-1.08, 1.08], [0.95, 1.0], [-0.66, 0.1]);
        for (x, z) in [(-1.0, -0.03), (1.0, -0.03), (-1.0, -1.9), (1.0, -1.9)] {
            mason.bar(Finish::Wood, (Vec3::new(x, 0.0, z), 0.035), (Vec3::new(x, 2.45 - 0.2 * z, z), 0.035));
        }
        for stripe in 0..9 {
            let (cloth, [left, right]) =
                (Finish::Cloth(stripe % 2 * 4), [0.0, 0.26].map(|edge| edge + 0.26 * stripe as f32 - 1.17));
            let corners = [(left, 2.35, 0.5), (right, 2.35, 0.5), (right, 2.87, -2.05), (left, 2.87, -2.05)];
            mason.panel(cloth, &corners.map(Vec3::from));
            mason.sheet(cloth, [left, right], [2.17, 2.35], 0.5);
        }
        for fruit in 0..48 {
            let (column, row) = (fruit % 16, fruit / 16);
            let at = Vec3::new(0.12 * column as f32 - 0.9, 1.05 + 0.04 * row as f32, -0.15 - 0.13 * row as f32);
            mason.ball([Finish::Bloom, Finish::Cloth(2), Finish::Leaves(3), Finish::Cloth(0)][column / 4], at, 0.06);
        }
    });
}

fn kerbside(mason: &mut Mason) {
    let edge = FRONTS - KERB - 0.75;
    on_each_side(mason, |mason, side| {
        for (at, x) in [-52.0, -32.0, -14.0, 18.0, 36.0, 54.0].into_iter().enumerate() {
            let key = Random::new((20 + at + 6 * side) as u64);
            mason.at(Vec3::new(x, 0.0, edge - 0.2), x, |mason| furniture::tree(mason, key));
        }
        for x in [-42.0, -23.0, -4.0, 4.0, 23.0, 42.0] {
            mason.at(Vec3::new(x, 0.0, edge), 0.0, furniture::lamp);
            let hook = Vec3::new(x, furniture::LAMP_HOOK, edge);
            furniture::bunting(mason, hook, Vec3::new(x + 2.0, 6.6, 0.0));
            if side == 0 {
                furniture::bunting(mason, hook, hook.with_z(2.0 * FRONTS - edge));
            }
        }
    });
}
