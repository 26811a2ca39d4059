//! The town hall, with its arcade and its clock tower. Its front is on z = 0, facing +Z.

use std::f32::consts::{FRAC_PI_2, PI, SQRT_2, TAU};

use glam::{Quat, Vec2, Vec3};

use super::houses::{DEPTH, bays, gabled, span, window};
use crate::masonry::finishes::Finish;
use crate::masonry::mason::Mason;

const EAVES: f32 = 9.6;
/// Half the tower's width, and the height of its walls.
const TOWER: (f32, f32) = (2.4, 17.8);

/// A round-headed opening's outline, drawn on the wall at `z`.
fn arch(mason: &mut Mason, finish: Finish, x: [f32; 2], [low, spring]: [f32; 2], z: f32) {
    let (middle, radius) = (Vec2::new(x[0].midpoint(x[1]), spring), (x[1] - x[0]) / 2.0);
    let head = (0..=10).map(|step| middle + Vec2::from_angle(PI * step as f32 / 10.0) * radius);
    let outline = [Vec2::new(x[0], low), Vec2::new(x[1], low)].into_iter().chain(head);
    mason.panel(finish, &outline.map(|point| point.extend(z)).collect::<Vec<_>>());
}

fn front(mason: &mut Mason, width: f32, count: usize) {
    for x in bays(width, count) {
        arch(mason, Finish::Trim, span(x, 1.25), [0.0, 2.8], 0.03);
        arch(mason, Finish::Glass, span(x, 1.0), [0.7, 2.8], 0.05);
        mason.sheet(Finish::Trim, span(x, 0.04), [0.7, 3.8], 0.06);
        mason.sheet(Finish::Trim, span(x, 1.0), span(2.8, 0.04), 0.07);
        window(mason, x, 5.7, Vec2::new(1.25, 2.3));
        mason.prism(Finish::Trim, &[(x - 0.9, 8.17), (x + 0.9, 8.17), (x, 8.65)].map(Vec2::from), [0.0, 0.16]);
    }
    for pier in 0..=count {
        let x = (pier as f32 / count as f32 - 0.5) * (width - 0.4);
        mason.block(Finish::Trim, span(x, 0.22), [4.8, EAVES - 0.6], [0.0, 0.13]);
    }
    for band in [[4.5, 4.8], [EAVES - 0.6, EAVES - 0.15]] {
        mason.block(Finish::Trim, span(0.0, width / 2.0 + 0.1), band, [0.0, 0.24]);
    }
}

fn clock(mason: &mut Mason, height: f32) {
    mason.placed(Vec3::Y * height, Quat::from_rotation_x(FRAC_PI_2), |mason| {
        mason.turned(Finish::Paint(1), 28, &[(1.5, 0.0), (1.5, 0.1), (0.0, 0.1)]);
        mason.turned(Finish::Trim, 28, &[(1.3, 0.1), (1.3, 0.13), (0.0, 0.13)]);
    });
    let mut hand = |hour: f32, half: f32, reach: [f32; 2]| {
        let turn = Quat::from_rotation_z(-TAU * hour / 12.0);
        mason.placed(Vec3::Y * height, turn, |mason| {
            mason.block(Finish::Iron, span(0.0, half), reach, [0.13, 0.16 + half])
        });
    };
    (0..12).for_each(|hour| hand(hour as f32, 0.045, [0.98, 1.2]));
    hand(10.0, 0.055, [-0.2, 1.05]);
    hand(3.83, 0.075, [-0.15, 0.72]);
}

fn tower(mason: &mut Mason) {
    let (half, top) = TOWER;
    let square = |outline: &[(f32, f32)]| outline.iter().map(|&(out, up)| (out * SQRT_2, up)).collect::<Vec<_>>();
    mason.block(Finish::Stone, span(0.0, half), [0.0, top], span(0.0, half));
    for height in [4.6, EAVES, 14.4, top] {
        let (near, far) = (half, half + 0.28);
        let cornice = [(near, height - 0.35), (far, height - 0.1), (far, height + 0.1), (near - 0.5, height + 0.2)];
        mason.turned(Finish::Trim, 4, &square(&cornice));
    }
    for side in 0..4 {
        let heading = FRAC_PI_2 * side as f32;
        mason.at(Quat::from_rotation_y(heading) * Vec3::Z * half, heading, |mason| {
            clock(mason, 12.1);
            for x in [-0.95, 0.95] {
                arch(mason, Finish::Trim, span(x, 0.72), [14.9, 16.5], 0.02);
                arch(mason, Finish::Iron, span(x, 0.52), [15.1, 16.5], 0.04);
            }
        });
    }
    let spire = [(2.5, 0.15), (1.7, 0.8), (1.05, 1.7), (0.5, 2.9), (0.0, 4.5)].map(|(out, up)| (out, top + up));
    mason.turned(Finish::Copper, 4, &square(&spire));
    mason.ball(Finish::Gilt, Vec3::Y * (top + 4.5), 0.3);
    mason.at(Vec3::Z * half, 0.0, |mason| {
        arch(mason, Finish::Trim, span(0.0, 1.55), [0.0, 2.6], 0.03);
        arch(mason, Finish::Wood, span(0.0, 1.25), [0.0, 2.6], 0.05);
        mason.sheet(Finish::Iron, span(0.0, 0.025), [0.0, 3.85], 0.06);
        window(mason, 0.0, 5.5, Vec2::new(1.5, 2.6));
        for side in [-1.6, 1.6] {
            let banner = [(-0.4, 8.9), (-0.4, 5.7), (0.0, 5.3), (0.4, 5.7), (0.4, 8.9)];
            mason.panel(Finish::Cloth(0), &banner.map(|(x, y)| Vec3::new(side + x, y, 0.2)));
        }
    });
}

pub fn hall(mason: &mut Mason, width: f32) {
    let (half, wall) = (width / 2.0, Finish::Plaster(1));
    mason.block(Finish::Stone, span(0.0, half), [0.0, 4.6], [-DEPTH, 0.0]);
    mason.block(wall, span(0.0, half), [4.6, EAVES], [-DEPTH, 0.0]);
    mason.at(Vec3::Z * -DEPTH / 2.0, FRAC_PI_2, |mason| {
        gabled(mason, [wall, Finish::Roof(2)], DEPTH / 2.0, EAVES, span(0.0, half))
    });
    for side in [-1.0, 1.0] {
        mason.at(Vec3::X * side * half.midpoint(TOWER.0), 0.0, |mason| front(mason, half - TOWER.0, 3));
        mason.at(Vec3::new(side * half, 0.0, -DEPTH / 2.0), side * FRAC_PI_2, |mason| front(mason, DEPTH, 3));
    }
    mason.at(Vec3::Z * (0.8 - TOWER.0), 0.0, tower);
}
