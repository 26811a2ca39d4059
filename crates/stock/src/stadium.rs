//! The stock stadium: a bowl of benches round a football pitch.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Vec2, Vec3};
use walla_base::math::{heading_of, raised};
use walla_scene::Set;

use crate::masonry::finishes::Finish;
use crate::masonry::mason::Mason;
use crate::masonry::with_finishes;

/// Half the pitch; half the straight part of each stand; and the radius of the corners between them. Metres.
const PITCH: Vec2 = Vec2::new(50.0, 32.0);
const STRAIGHT: Vec2 = Vec2::new(42.0, 24.0);
const CORNER: f32 = 14.0;
const ROWS: usize = 33;
/// The front row's floor, and how much deeper and higher each row is. Metres.
const FRONT_ROW: f32 = 1.2;
const ROW: Vec2 = Vec2::new(0.88, 0.42);
/// A bench's depth and height, and half the width of the stairs between two blocks. Metres.
const BENCH: Vec2 = Vec2::new(0.37, 0.45);
const AISLE: f32 = 0.55;

/// A point on the front of the stands, and the way outward for each metre of depth.
type Rib = (Vec2, Vec2);

/// Where one block of seats meets the next, in order round the bowl.
fn ribs() -> Vec<Rib> {
    let mut all = Vec::new();
    for (quarter, signs) in [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].map(Vec2::from).into_iter().enumerate()
    {
        let (centre, way) =
            (STRAIGHT * signs, |at: usize| Vec2::from_angle(FRAC_PI_2 * (quarter as f32 + at as f32 / 4.0)));
        all.extend((0..=4).map(|at| (centre + way(at) * CORNER, way(at))));
        let (blocks, length) = if quarter % 2 == 0 { (7, STRAIGHT.x) } else { (4, STRAIGHT.y) };
        let along = way(4).perp() * (2.0 * length / blocks as f32);
        all.extend((1..blocks).map(|at| (centre + way(4) * CORNER + along * at as f32, way(4))));
    }
    all
}

/// A bowl with some 22,000 places on its `seats`, round a pitch 100 by 64 m at y = 0 whose goals are at x = ±50.
pub fn stadium() -> Set {
    let [mut pitch, mut stands, mut seats, mut roof]: [Mason; 4] = Default::default();
    let ribs = ribs();
    for (block, (&a, &b)) in ribs.iter().zip(ribs.iter().cycle().skip(1)).enumerate() {
        terraces(&mut stands, [a, b], block);
        (0..ROWS).for_each(|row| bench(&mut seats, [a, b], row));
        canopy(&mut roof, [a, b], block);
    }
    field(&mut pitch);
    with_finishes(
        [(pitch, "pitch"), (stands, "stands"), (seats, "seats"), (roof, "roof")]
            .map(|(mason, name)| mason.finish(name))
            .into(),
    )
}

/// Draws an outline of (depth, height) from one rib to the next.
fn sweep(mason: &mut Mason, finish: Finish, [a, b]: [Rib; 2], outline: &[(f32, f32)]) {
    let on = |(front, outward): Rib, (depth, height): (f32, f32)| raised(front + outward * depth, height);
    for pair in outline.windows(2) {
        mason.panel(finish, &[on(a, pair[0]), on(b, pair[0]), on(b, pair[1]), on(a, pair[1])]);
    }
}

fn terraces(mason: &mut Mason, ribs: [Rib; 2], block: usize) {
    let (back, top) = (ROW.x * ROWS as f32, FRONT_ROW + ROW.y * ROWS as f32);
    sweep(mason, Finish::Cloth([0, 4, 3, 4, 2, 4][block % 6]), ribs, &[(-0.55, 0.0), (-0.55, 1.0)]);
    sweep(
        mason,
        Finish::Trim,
        ribs,
        &[(-0.55, 1.0), (-0.55, FRONT_ROW + 0.45), (-0.4, FRONT_ROW + 0.45), (-0.4, FRONT_ROW)],
    );
    let step = |row: usize| [row, row + 1].map(|level| (ROW.x * (row + 1) as f32, FRONT_ROW + ROW.y * level as f32));
    let steps: Vec<_> =
        [(-0.4, FRONT_ROW)].into_iter().chain((0..ROWS).flat_map(step)).chain([(back + 2.5, top)]).collect();
    sweep(mason, Finish::Stone, ribs, &steps);
    sweep(
        mason,
        Finish::Plaster(2),
        ribs,
        &[(back + 2.5, top), (back + 2.5, top + 2.6), (back + 3.0, top + 2.6), (back + 3.0, 0.0)],
    );
}

fn bench(mason: &mut Mason, ribs: [Rib; 2], row: usize) {
    let [a, b] = ribs.map(|(front, outward)| front + outward * (ROW.x * (row + 1) as f32));
    let half = 0.5 * a.distance(b) - AISLE;
    mason.at(raised(a.midpoint(b), FRONT_ROW + ROW.y * row as f32), heading_of((b - a).perp()), |mason| {
        mason.block(Finish::Paint(1), [-half, half], [BENCH.y - 0.05, BENCH.y], [0.0, BENCH.x]);
    });
}

fn canopy(mason: &mut Mason, ribs: [Rib; 2], block: usize) {
    let (back, top) = (ROW.x * ROWS as f32 + 2.7, FRONT_ROW + ROW.y * ROWS as f32);
    let on = |depth: f32, height: f32| raised(ribs[0].0 + ribs[0].1 * depth, top + height);
    sweep(mason, Finish::CANVAS, ribs, &[(back - 7.0, top + 7.0), (back + 0.5, top + 5.4)]);
    sweep(mason, Finish::Cloth(0), ribs, &[(back - 7.0, top + 6.5), (back - 7.0, top + 7.3)]);
    mason.bar(Finish::Steel, (on(back, 0.0), 0.22), (on(back, 11.0), 0.12));
    mason.bar(Finish::Steel, (on(back, 5.3), 0.14), (on(back - 7.0, 6.85), 0.1));
    mason.bar(Finish::Steel, (on(back, 9.5), 0.05), (on(back - 6.0, 6.8), 0.05));
    mason.at(on(back, 9.9), 0.5, |mason| {
        mason.block(Finish::Cloth([0, 4, 3][block % 3]), [0.0, 1.9], [0.0, 1.1], [0.0, 0.02])
    });
}

fn field(mason: &mut Mason) {
    let reach = STRAIGHT + CORNER + 1.0;
    for stripe in -12..12 {
        let across = [0.0, 5.0].map(|edge| (edge + 5.0 * stripe as f32).clamp(-reach.x, reach.x));
        mason.block(Finish::Leaves(1 + (stripe & 1) as usize), across, [-0.2, 0.0], [-reach.y, reach.y]);
    }
    let line = |mason: &mut Mason, from: Vec2, to: Vec2| {
        let length = [-0.06, from.distance(to) + 0.06];
        mason.at(raised(from, 0.0), heading_of(to - from), |mason| {
            mason.block(Finish::Trim, [-0.06, 0.06], [-0.1, 0.004], length)
        });
    };
    line(mason, Vec2::Y * PITCH.y, Vec2::Y * -PITCH.y);
    let on_circle = |at: usize| Vec2::from_angle(TAU * at as f32 / 48.0) * 9.15;
    (0..48).for_each(|at| line(mason, on_circle(at), on_circle(at + 1)));
    for heading in [0.0, PI] {
        mason.at(Vec3::ZERO, heading, |mason| {
            line(mason, PITCH, PITCH * Vec2::new(-1.0, 1.0));
            line(mason, PITCH, PITCH * Vec2::new(1.0, -1.0));
            for (depth, half) in [(16.5, 20.15), (5.5, 9.15)] {
                let corners =
                    [(0.0, -half), (depth, -half), (depth, half), (0.0, half)].map(|(x, z)| Vec2::new(PITCH.x - x, z));
                corners.windows(2).for_each(|pair| line(mason, pair[0], pair[1]));
            }
            let posts =
                [(0.0, -3.66), (2.44, -3.66), (2.44, 3.66), (0.0, 3.66)].map(|(y, z)| (Vec3::new(PITCH.x, y, z), 0.06));
            posts.windows(2).for_each(|pair| mason.bar(Finish::Trim, pair[0], pair[1]));
        });
    }
}
