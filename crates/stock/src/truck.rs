//! The stock truck.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec2, Vec3};
use walla_scene::Set;

use crate::masonry::finishes::Finish;
use crate::masonry::mason::Mason;
use crate::masonry::with_finishes;

const PAINT: Finish = Finish::Cloth(0);
const WHEEL: f32 = 0.48;
const AXLES: [f32; 2] = [2.35, -1.9];

/// A box truck, 7 m long, 2.4 m wide and 3.2 m high. It stands on y = 0 about the origin, and faces +Z.
pub fn truck() -> Set {
    let mut mason = Mason::default();
    cab(&mut mason);
    cargo_box(&mut mason);
    mason.block(Finish::Iron, [-0.5, 0.5], [0.45, 0.98], [-3.4, 3.2]);
    for side in [-1.0, 1.0] {
        AXLES.into_iter().for_each(|z| wheel(&mut mason, Vec3::new(side * 1.16, WHEEL, z), side));
        wheel(&mut mason, Vec3::new(side * 0.84, WHEEL, AXLES[1]), side);
        mason.block(Finish::Iron, across(side, 0.55, 1.15), [0.3, 0.98], [-2.55, -2.52]);
        mason.placed(Vec3::new(side * 0.85, 0.66, -0.4), Quat::from_rotation_x(FRAC_PI_2), |mason| {
            mason.turned(Finish::Steel, 14, &[(0.0, 0.0), (0.26, 0.02), (0.26, 1.28), (0.0, 1.3)]);
        });
    }
    let mut set = with_finishes(vec![mason.finish("truck")]);
    set.materials.iter_mut().for_each(|material| material.roughness = material.roughness.min(0.4));
    set
}

/// From one distance off the middle to another, on one side.
fn across(side: f32, near: f32, far: f32) -> [f32; 2] {
    if side > 0.0 { [near, far] } else { [-far, -near] }
}

/// Draws out an outline of (z, y) between two values of x.
fn profile(mason: &mut Mason, finish: Finish, outline: &[(f32, f32)], [left, right]: [f32; 2]) {
    let outline: Vec<_> = outline.iter().copied().map(Vec2::from).collect();
    mason.at(Vec3::ZERO, -FRAC_PI_2, |mason| mason.prism(finish, &outline, [-right, -left]));
}

fn cab(mason: &mut Mason) {
    let shell = [(1.55, 1.05), (3.4, 1.05), (3.4, 1.62), (3.16, 2.45), (3.0, 2.58), (1.55, 2.58)];
    profile(mason, PAINT, &shell, [-1.1, 1.1]);
    profile(mason, PAINT, &[(2.72, 1.05), (2.95, 0.6), (3.4, 0.6), (3.4, 1.05)], [-1.1, 1.1]);
    profile(mason, PAINT, &[(1.55, 0.55), (1.75, 0.55), (1.98, 1.05), (1.55, 1.05)], [-1.1, 1.1]);
    profile(mason, Finish::CANVAS, &[(1.55, 2.58), (2.85, 2.58), (2.3, 2.98), (1.55, 3.12)], [-0.95, 0.95]);
    profile(mason, Finish::Glass, &[(3.3, 1.68), (3.395, 1.68), (3.187, 2.4), (3.1, 2.4)], [-1.0, 1.0]);
    profile(mason, Finish::Glass, &[(2.15, 1.72), (3.24, 1.62), (3.02, 2.38), (2.15, 2.38)], [-1.11, 1.11]);
    mason.block(Finish::Iron, [-1.15, 1.15], [0.4, 0.68], [3.0, 3.5]);
    mason.block(Finish::Trim, [-0.26, 0.26], [0.48, 0.6], [3.5, 3.505]);
    mason.block(Finish::Iron, [-0.6, 0.6], [0.78, 1.36], [3.4, 3.41]);
    for slat in (0..4).map(|slat| 0.86 + 0.13 * slat as f32) {
        mason.block(Finish::Trim, [-0.56, 0.56], [slat, slat + 0.03], [3.4, 3.425]);
    }
    for side in [-1.0, 1.0] {
        mason.block(Finish::Spray, across(side, 0.68, 0.94), [0.8, 1.0], [3.4, 3.42]);
        mason.block(Finish::Cloth(2), across(side, 0.96, 1.105), [0.8, 1.0], [3.3, 3.415]);
        mason.block(Finish::Iron, across(side, 1.1, 1.125), [1.48, 1.53], [2.15, 2.36]);
        mason.block(Finish::Iron, across(side, 1.1, 1.104), [1.05, 2.45], [2.04, 2.06]);
        mason.block(Finish::Iron, across(side, 1.1, 1.16), [1.85, 1.89], [3.1, 3.15]);
        mason.block(Finish::Iron, across(side, 1.13, 1.25), [1.8, 2.2], [3.09, 3.16]);
    }
}

fn cargo_box(mason: &mut Mason) {
    mason.block(Finish::CANVAS, [-1.18, 1.18], [1.02, 3.18], [-3.46, 1.42]);
    mason.block(PAINT, [-1.185, 1.185], [1.45, 1.75], [-3.4, 1.36]);
    mason.block(Finish::Cloth(2), [-1.185, 1.185], [1.8, 1.88], [-3.4, 1.36]);
    for y in [[0.98, 1.12], [3.1, 3.2]] {
        mason.block(Finish::Steel, [-1.2, 1.2], y, [-3.48, 1.44]);
    }
    mason.block(Finish::Iron, [-0.01, 0.01], [1.12, 3.1], [-3.47, -3.46]);
    mason.block(Finish::Iron, [-1.1, 1.1], [0.5, 0.62], [-3.5, -3.38]);
    for side in [-1.0, 1.0] {
        for z in [[-3.48, -3.4], [1.36, 1.44]] {
            mason.block(Finish::Steel, across(side, 1.12, 1.2), [1.12, 3.1], z);
        }
        mason.block(Finish::Iron, across(side, 0.3, 0.33), [1.12, 3.1], [-3.49, -3.46]);
        mason.block(Finish::Bloom, across(side, 0.75, 1.1), [0.78, 0.94], [-3.46, -3.38]);
    }
}

/// A wheel whose outer face has its middle at a point.
fn wheel(mason: &mut Mason, hub: Vec3, side: f32) {
    mason.placed(hub, Quat::from_rotation_z(-side * 0.5 * PI), |mason| {
        let tyre = [(0.0, -0.28), (0.42, -0.28), (WHEEL, -0.23), (WHEEL, -0.05), (0.42, 0.0), (0.29, -0.01)];
        mason.turned(Finish::Iron, 24, &tyre);
        mason.turned(Finish::Trim, 24, &[(0.29, -0.01), (0.24, -0.07), (0.12, -0.04), (0.09, 0.01), (0.0, 0.02)]);
    });
}
