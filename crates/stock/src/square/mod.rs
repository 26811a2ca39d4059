//! The stock town square. North is -Z.

pub mod furniture;
mod hall;
mod houses;
mod paving;

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec3};
use walla_base::Random;
use walla_geom::Mesh;
use walla_scene::Set;

use crate::masonry::finishes::{self, Finish};
use crate::masonry::mason::Mason;
use houses::{DEPTH, House};

/// From the fountain to the house fronts. Metres.
const HALF: f32 = 32.0;
const STREET_LENGTH: f32 = 30.0;
const HALL_WIDTH: f32 = 24.0;

/// A street that leaves the square.
#[derive(Clone, Copy)]
struct Street {
    /// 0 for north, then west, south and east.
    side: usize,
    /// From the middle of its side to the right, as seen from the fountain.
    offset: f32,
    width: f32,
}

const STREETS: [Street; 5] = [
    Street { side: 0, offset: -16.0, width: 8.0 },
    Street { side: 0, offset: 16.0, width: 8.0 },
    Street { side: 1, offset: 0.0, width: 15.0 },
    Street { side: 2, offset: 0.0, width: 15.0 },
    Street { side: 3, offset: 0.0, width: 15.0 },
];

/// Builds with the origin in the middle of a side's house fronts, and +Z toward the fountain.
fn on_side(mason: &mut Mason, side: usize, build: impl FnOnce(&mut Mason)) {
    let heading = FRAC_PI_2 * side as f32;
    mason.at(Quat::from_rotation_y(heading) * Vec3::Z * -HALF, heading, build);
}

impl Street {
    /// Builds with the origin in its mouth. It runs along -Z.
    fn enter(self, mason: &mut Mason, build: impl FnOnce(&mut Mason)) {
        on_side(mason, self.side, |mason| mason.at(Vec3::X * self.offset, 0.0, build));
    }
}

/// A paved square, 64 m across and level at y = 0, with a fountain at the origin and a town hall toward -Z. Streets
/// 30 m long leave it along +X, -X and +Z, and along -Z at x = 16 and x = -16.
pub fn square() -> Set {
    type Object = (&'static str, fn(&mut Mason));
    let objects: [Object; 6] = [
        ("paving", paving::paving),
        ("houses", houses),
        ("town_hall", |mason| on_side(mason, 0, |mason| hall::hall(mason, HALL_WIDTH))),
        ("fountain", furniture::fountain),
        ("trees", trees),
        ("furniture", street_furniture),
    ];
    let build = |(name, build): Object| -> Mesh {
        let mut mason = Mason::default();
        build(&mut mason);
        mason.finish(name)
    };
    let (meshes, materials) = rayon::join(|| objects.map(build).into(), finishes::materials);
    Set::new(meshes, materials)
}

/// Fills the line between two values of x with houses. `corners` says at which ends a street runs by.
pub fn terrace(mason: &mut Mason, number: &mut usize, [from, to]: [f32; 2], corners: [bool; 2]) {
    let count = libm::roundf((to - from) / 7.0) as usize;
    let key = Random::new(*number as u64);
    let wall = |at: usize| {
        let shift = if at == 0 || at == count { 0.0 } else { key.with(at as u64).between(-0.7, 0.7) };
        from + (to - from) * at as f32 / count as f32 + shift
    };
    for at in 0..count {
        *number += 1;
        let corners = [corners[0] && at == 0, corners[1] && at + 1 == count];
        let house = House { width: wall(at + 1) - wall(at), number: *number, corners };
        mason.at(Vec3::X * wall(at).midpoint(wall(at + 1)), 0.0, |mason| house.build(mason));
    }
}

fn houses(mason: &mut Mason) {
    let number = &mut 0;
    for side in 0..4 {
        let own = STREETS.iter().filter(|street| street.side == side);
        let mouth = own.map(|street| street.offset + street.width / 2.0).fold(0.0, f32::max);
        on_side(mason, side, |mason| {
            terrace(mason, number, [-HALF, -mouth], [false, true]);
            terrace(mason, number, [mouth, HALF], [true, false]);
            let behind = House { width: DEPTH, number: *number + 3, corners: [false; 2] };
            mason.at(Vec3::X * (HALF + DEPTH / 2.0), 0.0, |mason| behind.shell(mason));
        });
    }
    for street in STREETS {
        let (half, beyond) = (street.width / 2.0, STREET_LENGTH - DEPTH);
        street.enter(mason, |mason| {
            for side in [-1.0, 1.0] {
                let middle = Vec3::new(side * half, 0.0, -DEPTH - beyond / 2.0);
                mason.at(middle, -side * FRAC_PI_2, |mason| {
                    terrace(mason, number, [-beyond / 2.0, beyond / 2.0], [false; 2])
                });
            }
            mason.at(Vec3::Z * -STREET_LENGTH, 0.0, |mason| terrace(mason, number, [-half, half], [false; 2]));
        });
    }
}

fn trees(mason: &mut Mason) {
    for side in 0..4 {
        let places: &[f32] = if side == 0 { &[-24.0, 24.0] } else { &[-20.0, -12.0, 12.0, 20.0] };
        for (&x, number) in places.iter().zip(4 * side as u64..) {
            let tree = |mason: &mut Mason| furniture::tree(mason, Random::new(number));
            on_side(mason, side, |mason| mason.at(Vec3::new(x, 0.0, 5.0), number as f32, tree));
        }
    }
}

fn street_furniture(mason: &mut Mason) {
    for side in 0..4 {
        on_side(mason, side, |mason| {
            // Lamps stand where the bands of paving cross, and bunting runs from each to the next and to the houses.
            let (inner, outer) = (Vec3::new(8.0, 0.0, HALF - 8.0), Vec3::new(8.0, 0.0, 8.0));
            let (hook, across) = (Vec3::Y * furniture::LAMP_HOOK, Vec3::new(-1.0, 1.0, 1.0));
            [inner, outer, outer * across].into_iter().for_each(|at| mason.at(at, 0.0, furniture::lamp));
            for flip in [Vec3::ONE, across] {
                furniture::bunting(mason, inner * flip + hook, outer * flip + hook);
                furniture::bunting(mason, outer * flip + hook, Vec3::new(9.0, 6.6, 0.0) * flip);
            }
            for x in if side == 0 { [-7.0, 7.0] } else { [-16.0, 16.0] } {
                mason.at(Vec3::new(x, 0.0, if side == 0 { 1.0 } else { 5.0 }), 0.0, furniture::bench);
            }
            for (x, z) in [(24.5, 3.6), (28.0, 4.2)].into_iter().filter(|_| side > 0) {
                mason.at(Vec3::new(x, 0.0, z), PI * x, |mason| furniture::table(mason, Finish::Cloth(side - 1)));
            }
        });
    }
}
