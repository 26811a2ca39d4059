//! The stock ballroom, which is open to the sky.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec2, Vec3};
use walla_scene::Set;

use crate::masonry::finishes::Finish;
use crate::masonry::mason::Mason;
use crate::masonry::with_finishes;

/// From the middle to the columns and to the walls, the side of a tile, and the walls' height. Metres.
const COLUMNS: f32 = 10.0;
const WALLS: f32 = 12.0;
const TILE: f32 = 1.0;
const HEIGHT: f32 = 6.0;

/// A chequered floor 24 m square about the origin, with columns 10 m from its middle, and arched windows beyond them.
pub fn ballroom() -> Set {
    let [mut floor, mut walls] = [(); 2].map(|()| Mason::default());
    let tiles = (WALLS / TILE) as i32;
    for (x, z) in (-tiles..tiles).flat_map(|x| (-tiles..tiles).map(move |z| (x, z))) {
        let corner = |(across, down): (i32, i32)| Vec3::new((x + across) as f32, 0.0, (z + down) as f32) * TILE;
        let finish = if (x + z) % 2 == 0 { Finish::Trim } else { Finish::Paint(4) };
        floor.panel(finish, &[(0, 0), (0, 1), (1, 1), (1, 0)].map(corner));
    }
    (0..4).for_each(|side| walls.at(Vec3::ZERO, side as f32 * FRAC_PI_2, wall));
    let mut set = with_finishes(vec![floor.finish("floor"), walls.finish("walls")]);
    set.materials.iter_mut().for_each(|material| material.roughness = material.roughness.min(0.3));
    set
}

fn wall(mason: &mut Mason) {
    mason.block(Finish::Plaster(2), [-WALLS, WALLS], [0.0, HEIGHT], [-WALLS - 0.3, -WALLS]);
    mason.block(Finish::Trim, [-WALLS, WALLS], [0.0, 0.9], [-WALLS, -WALLS + 0.06]);
    mason.block(
        Finish::Trim,
        [-COLUMNS - 0.4, COLUMNS - 0.4],
        [HEIGHT - 0.9, HEIGHT],
        [-COLUMNS - 0.4, -COLUMNS + 0.4],
    );
    mason.block(Finish::Gilt, [-COLUMNS, COLUMNS], [HEIGHT - 0.6, HEIGHT - 0.45], [-COLUMNS, -COLUMNS + 0.42]);
    for x in (0..5).map(|bay| COLUMNS * (0.4 * bay as f32 - 1.0)) {
        mason.at(Vec3::new(x, 0.0, -COLUMNS), 0.0, |mason| {
            mason.turned(Finish::Trim, 18, &[(0.42, 0.0), (0.42, 0.25), (0.3, 0.4), (0.26, HEIGHT - 1.3)]);
            mason.turned(Finish::Gilt, 18, &[(0.26, HEIGHT - 1.3), (0.32, HEIGHT - 1.1), (0.42, HEIGHT - 0.9)]);
        });
        mason.at(Vec3::new(x + 0.2 * COLUMNS, 0.0, -WALLS), 0.0, |mason| {
            for (finish, half, depth) in [(Finish::Gilt, 0.92, 0.08), (Finish::Glass, 0.8, 0.1)] {
                let arch = (0..=10).map(|step| Vec2::from_angle(0.2 * FRAC_PI_2 * step as f32) * half + Vec2::Y * 3.7);
                let sill = [-half, half].map(|x| Vec2::new(x, 1.9 - half));
                mason.prism(finish, &sill.into_iter().chain(arch).collect::<Vec<_>>(), [0.0, depth]);
            }
            for side in [-1.0, 1.0] {
                mason.bar(
                    Finish::Cloth(0),
                    (Vec3::new(1.15 * side, 0.1, 0.2), 0.16),
                    (Vec3::new(1.1 * side, 4.9, 0.2), 0.22),
                );
            }
        });
    }
}
