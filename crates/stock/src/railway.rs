//! The stock railway, and an engine and an open carriage for it.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use walla_base::Random;
use walla_scene::{Set, SetRole};

use crate::masonry::finishes::Finish;
use crate::masonry::mason::Mason;
use crate::masonry::with_finishes;

const PAINT: Finish = Finish::Paint(2);
/// Half the distance between the rails, and half the track's length. Metres.
const GAUGE: f32 = 0.72;
const HALF_LENGTH: f32 = 150.0;
/// The carriage's floor and its hoops, half its width and half its length. Metres.
const FLOOR: f32 = 0.9;
const ROOF: f32 = 3.2;
const HALF: [f32; 2] = [1.45, 5.0];

/// Level grass, 600 m across, with a track along X from -150 to 150 whose rails' tops are at y = 0.2.
pub fn railway() -> Set {
    let [mut ground, mut track, mut trunks, mut crowns] = [(); 4].map(|()| Mason::default());
    ground.block(Finish::Leaves(2), [-300.0, 300.0], [-1.0, 0.0], [-300.0, 300.0]);
    ground.block(Finish::Setts, [-HALF_LENGTH, HALF_LENGTH], [-0.1, 0.04], [-1.7, 1.7]);
    for x in (-230..=230).map(|sleeper| sleeper as f32 * 0.65) {
        track.block(Finish::Wood, [x - 0.12, x + 0.12], [0.0, 0.09], [-1.2, 1.2]);
    }
    for z in [-GAUGE, GAUGE] {
        track.block(Finish::Steel, [-HALF_LENGTH, HALF_LENGTH], [0.09, 0.2], [z - 0.035, z + 0.035]);
    }
    for key in (0..26).map(Random::new) {
        let foot = Vec3::new(key.between(-90.0, 90.0), 0.0, key.with(7).between(-60.0, -14.0));
        crate::hills::tree([&mut trunks, &mut crowns], foot, key);
    }
    let meshes = [(ground, "ground"), (track, "track"), (trunks, "trunks"), (crowns, "crowns")];
    let set = with_finishes(meshes.map(|(mason, name)| mason.finish(name)).into());
    Set { roles: vec![SetRole::Ground, SetRole::Scenery, SetRole::Obstacle, SetRole::Scenery], ..set }
}

/// A roofless carriage, 10 m long and 2.9 m wide, with its wheels on y = 0, its floor at y = 0.9 and its nose to +Z.
/// Its `benches` run along the left side, and the right is open. It has posts and overhead rails to hold.
pub fn carriage() -> Set {
    let ([wide, long], [mut body, mut benches]) = (HALF, [(); 2].map(|()| Mason::default()));
    body.block(Finish::Paint(4), [-wide, wide], [FLOOR - 0.14, FLOOR], [-long, long]);
    body.block(Finish::Iron, [-0.6, 0.6], [0.45, FLOOR - 0.14], [-long - 0.3, long + 0.3]);
    for z in (-2..=2).map(|hoop| hoop as f32 * 0.5 * long) {
        body.block(PAINT, [-wide, wide], [ROOF - 0.08, ROOF], [z - 0.04, z + 0.04]);
    }
    for side in [-1.0f32, 1.0] {
        let (across, end) = ([side * wide - 0.04, side * wide + 0.04], [side * long - 0.05, side * long + 0.05]);
        body.block(PAINT, across, [FLOOR - 0.25, FLOOR + if side > 0.0 { 0.95 } else { 0.0 } - 0.01], [-long, long]);
        body.block(PAINT, across, [ROOF - 0.1, ROOF], [-long, long]);
        body.block(PAINT, [-wide, wide], [FLOOR - 0.25, FLOOR + 1.15], end);
        let grab = if side < 0.0 { (-0.95, FLOOR + 1.68) } else { (0.6, FLOOR + 1.9) };
        let rail = |x: f32, y: f32| [-long, long].map(|z| (Vec3::new(x, y, z), 0.02));
        let rails = [rail(grab.0, grab.1), rail(wide, FLOOR + 1.0 + 0.2 * side.max(0.0))];
        rails.into_iter().for_each(|[from, to]| body.bar(Finish::Gilt, from, to));
        for z in (-2..=2).map(|post| post as f32 * 0.5 * long) {
            body.block(PAINT, across, [FLOOR, ROOF], [z - 0.04, z + 0.04]);
            let [from, to] = [grab.1, ROOF].map(|y| (Vec3::new(grab.0, y, z), 0.015));
            body.bar(Finish::Gilt, from, to);
        }
        for z in [-3.9, -2.7, 2.7, 3.9] {
            body.placed(Vec3::new(side * (GAUGE + 0.06), 0.37, z), Quat::from_rotation_z(-side * FRAC_PI_2), |mason| {
                mason.turned(
                    Finish::Iron,
                    20,
                    &[(0.0, -0.12), (0.4, -0.12), (0.37, -0.09), (0.37, 0.0), (0.1, -0.02), (0.0, 0.03)],
                );
            });
        }
    }
    benches.at(Vec3::new(wide, FLOOR, 0.0), -FRAC_PI_2, |mason| {
        mason.block(Finish::Paint(0), [-4.2, 4.2], [0.0, 0.44], [0.1, 0.54]);
        mason.block(Finish::Paint(0), [-4.2, 4.2], [0.0, 0.92], [0.04, 0.1]);
    });
    with_finishes(vec![body.finish("carriage"), benches.finish("benches")])
}

/// A steam engine with its tender, 12 m long, with its wheels on y = 0 and its nose to +Z. The top of its chimney is at
/// [0, 4, 4.3], and its cylinders are at [±1.1, 0.8, 4].
pub fn locomotive() -> Set {
    let (mut body, green, red) = (Mason::default(), Finish::Paint(0), Finish::Bloom);
    let lying = |mason: &mut Mason, finish, origin: Vec3, outline: &[(f32, f32)]| {
        mason.placed(origin, Quat::from_rotation_x(FRAC_PI_2), |mason| mason.turned(finish, 28, outline));
    };
    let middle = Vec3::Y * 2.2;
    lying(&mut body, green, middle, &[(0.0, -0.6), (0.8, -0.6), (0.8, -0.55), (0.8, 3.65), (0.8, 3.7)]);
    lying(
        &mut body,
        Finish::Iron,
        middle,
        &[(0.84, 3.7), (0.84, 3.75), (0.84, 4.9), (0.8, 4.96), (0.6, 5.05), (0.3, 5.14), (0.0, 5.17)],
    );
    for z in [0.3, 1.4, 2.5, 3.6] {
        lying(&mut body, Finish::Gilt, middle, &[(0.8, z - 0.05), (0.82, z - 0.04), (0.82, z + 0.04), (0.8, z + 0.05)]);
    }
    let chimney = [(0.34, 0.0), (0.22, 0.15), (0.22, 0.7), (0.38, 1.0), (0.36, 1.08), (0.2, 1.08), (0.0, 0.8)];
    body.at(Vec3::new(0.0, 2.92, 4.3), 0.0, |mason| mason.turned(Finish::Iron, 20, &chimney));
    for (z, size) in [(2.4, 1.0), (0.8, 0.7)] {
        let dome = [(0.42, 0.0), (0.33, 0.15), (0.33, 0.45), (0.24, 0.62), (0.0, 0.7)]
            .map(|(wide, high)| (wide * size, high * size));
        body.at(Vec3::new(0.0, 2.88, z), 0.0, |mason| mason.turned(Finish::Gilt, 20, &dome));
    }
    lying(&mut body, Finish::Gilt, Vec3::new(0.0, 3.2, 4.75), &[(0.0, 0.0), (0.17, 0.0), (0.2, 0.3), (0.0, 0.33)]);
    body.block(Finish::Iron, [-1.3, 1.3], [1.28, 1.38], [-2.7, 5.2]);
    body.block(Finish::Iron, [-0.6, 0.6], [0.5, 1.7], [-6.5, 5.1]);
    body.block(red, [-1.3, 1.3], [0.85, 1.3], [5.2, 5.35]);
    body.block(green, [-1.25, 1.25], [1.38, 2.75], [-0.7, -0.6]);
    body.block(Finish::Iron, [-1.35, 1.35], [3.55, 3.65], [-2.9, -0.45]);
    body.block(green, [-1.25, 1.25], [1.0, 2.5], [-6.6, -3.0]);
    for key in (0..60).map(Random::new) {
        body.ball(
            Finish::Iron,
            Vec3::new(key.between(-0.9, 0.9), 2.5, key.with(1).between(-6.2, -3.4)),
            key.with(2).between(0.15, 0.35),
        );
    }
    for side in [-1.0f32, 1.0] {
        let across = [side * 1.22 - 0.04, side * 1.22 + 0.04];
        body.block(green, across, [1.38, 2.6], [-2.2, -0.6]);
        [-2.2, -0.72].into_iter().for_each(|z| body.block(green, across, [2.6, 3.55], [z, z + 0.12]));
        lying(
            &mut body,
            Finish::Iron,
            Vec3::new(side * 1.0, 0.85, 0.0),
            &[(0.0, 3.4), (0.32, 3.4), (0.32, 3.45), (0.32, 4.4), (0.0, 4.48)],
        );
        lying(
            &mut body,
            Finish::Steel,
            Vec3::new(side * 0.85, 1.05, 5.35),
            &[(0.07, 0.0), (0.07, 0.25), (0.18, 0.26), (0.0, 0.3)],
        );
        body.bar(Finish::Steel, (Vec3::new(side * 0.92, 0.6, -0.9), 0.05), (Vec3::new(side * 0.92, 0.7, 3.5), 0.05));
        body.bar(Finish::Gilt, (Vec3::new(side * 0.86, 2.55, -0.6), 0.02), (Vec3::new(side * 0.86, 2.55, 4.7), 0.02));
        for (z, radius) in
            [(-0.9, 0.66), (0.6, 0.66), (2.1, 0.66), (4.7, 0.4), (-3.8, 0.45), (-4.8, 0.45), (-5.8, 0.45)]
        {
            body.placed(
                Vec3::new(side * (GAUGE + 0.06), radius, z),
                Quat::from_rotation_z(-side * FRAC_PI_2),
                |mason| {
                    mason.turned(
                        Finish::Iron,
                        24,
                        &[(0.0, -0.12), (radius + 0.03, -0.12), (radius, -0.09), (radius, 0.02), (radius - 0.08, 0.02)],
                    );
                    mason.turned(
                        red,
                        24,
                        &[(radius - 0.08, 0.02), (radius - 0.1, -0.02), (0.16, -0.02), (0.12, 0.08), (0.0, 0.08)],
                    );
                },
            );
        }
    }
    with_finishes(vec![body.finish("locomotive")])
}
