//! What stands in the square. Each is built about its own origin, facing +Z.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};
use walla_base::Random;

use super::houses::{bays, span};
use crate::masonry::finishes::{CLOTHS, Finish};
use crate::masonry::mason::{Corner, Mason};

/// The height at which bunting is tied to a lamp.
pub const LAMP_HOOK: f32 = 4.3;

pub fn fountain(mason: &mut Mason) {
    let basin =
        [(3.5, 0.0), (3.5, 0.16), (3.35, 0.22), (3.35, 0.62), (3.52, 0.7), (3.5, 0.84), (3.12, 0.84), (3.1, 0.5)];
    mason.turned(Finish::Stone, 8, &basin);
    mason.turned(Finish::Water, 8, &[(3.15, 0.62), (0.0, 0.62)]);
    let foot = [
        (0.95, 0.5),
        (0.95, 0.95),
        (0.6, 1.1),
        (0.38, 1.4),
        (0.5, 1.75),
        (0.36, 2.0),
        (1.1, 2.2),
        (1.7, 2.5),
        (1.85, 2.75),
        (1.72, 2.78),
        (1.65, 2.66),
    ];
    let stem = [
        (0.45, 2.6),
        (0.24, 3.0),
        (0.33, 3.35),
        (0.2, 3.7),
        (0.6, 3.85),
        (0.92, 4.08),
        (0.98, 4.25),
        (0.88, 4.26),
        (0.3, 4.2),
        (0.14, 4.5),
        (0.22, 4.75),
        (0.07, 5.05),
    ];
    mason.turned(Finish::Copper, 24, &foot);
    mason.turned(Finish::Water, 24, &[(1.7, 2.7), (0.0, 2.7)]);
    mason.turned(Finish::Copper, 20, &stem);
    mason.ball(Finish::Gilt, Vec3::Y * 5.22, 0.22);
    for (jets, from, to) in
        [(12, Vec2::new(1.8, 2.72), Vec2::new(2.55, 0.6)), (8, Vec2::new(0.95, 4.22), Vec2::new(1.42, 2.68))]
    {
        for jet in 0..jets {
            mason.at(Vec3::ZERO, TAU * jet as f32 / jets as f32, |mason| {
                let fall = |t: f32| {
                    (Vec3::new(0.0, from.y + (to.y - from.y) * t * t, from.x + (to.x - from.x) * t), 0.03 - 0.012 * t)
                };
                (0..6)
                    .for_each(|step| mason.bar(Finish::Spray, fall(step as f32 / 6.0), fall((step + 1) as f32 / 6.0)));
                mason.at(fall(1.0).0, 0.0, |mason| {
                    mason.turned(Finish::Spray, 9, &[(0.2, 0.02), (0.07, 0.06), (0.0, 0.16)])
                });
            });
        }
    }
}

pub fn tree(mason: &mut Mason, key: Random) {
    mason.turned(Finish::Stone, 8, &[(0.8, 0.0), (0.8, 0.45), (0.62, 0.45), (0.62, 0.38)]);
    mason.turned(Finish::Leaves(0), 8, &[(0.63, 0.4), (0.0, 0.55)]);
    mason.turned(Finish::Wood, 10, &[(0.3, 0.4), (0.2, 0.9), (0.16, 2.4), (0.19, 2.9), (0.05, 5.0)]);
    for clump in 0..10 {
        let key = key.with(clump);
        let (out, up) = [(1.65, 4.2), (1.15, 5.6), (0.1, 6.4)][usize::from(clump > 4) + usize::from(clump > 8)];
        let around = Quat::from_rotation_y(2.4 * clump as f32 + key.unit() * 0.5);
        let centre = around * Vec3::new(0.0, up + key.with(1).between(-0.3, 0.3), out);
        mason.bar(Finish::Wood, (Vec3::Y * 2.7, 0.1), (centre, 0.04));
        foliage(mason, (centre, key.with(2).between(1.0, 1.3)), 1.0, key.with(3));
    }
}

/// A dark heart under a shell of leaves, which are lighter toward the top.
pub fn foliage(mason: &mut Mason, (centre, radius): (Vec3, f32), leaf_size: f32, key: Random) {
    const LEAVES: usize = 230;
    mason.ball(Finish::Leaves(0), centre, 0.8 * radius);
    for leaf in 0..LEAVES {
        let (key, y) = (key.with(leaf as u64), 1.0 - 2.0 * (leaf as f32 + 0.5) / LEAVES as f32);
        let out = Quat::from_rotation_y(2.399_963 * leaf as f32) * Vec3::new(0.0, y, (1.0 - y * y).sqrt());
        let jitter = Vec3::from([0, 1, 2].map(|axis| key.with(axis).between(-0.6, 0.6)));
        let turn =
            Quat::from_rotation_arc(Vec3::Z, (out + jitter).normalize()) * Quat::from_rotation_z(TAU * key.unit());
        let middle = centre + out * radius * key.with(3).between(0.82, 1.1);
        let corner = |(x, y): (f32, f32)| Corner {
            position: middle + turn * Vec3::new(x, y, 0.0) * leaf_size,
            normal: out + turn * Vec3::Z,
            uv: Vec2::ZERO,
        };
        let shade = (2.0 + 0.7 * y + key.with(4).between(-0.3, 1.0)).clamp(1.0, 3.0);
        mason.face(Finish::Leaves(shade as usize), [(0.0, -0.2), (0.13, 0.0), (0.0, 0.22), (-0.13, 0.0)].map(corner));
    }
}

pub fn lamp(mason: &mut Mason) {
    let post = [
        (0.2, 0.0),
        (0.19, 0.25),
        (0.12, 0.35),
        (0.11, 0.95),
        (0.14, 1.0),
        (0.065, 1.15),
        (0.045, 4.3),
        (0.1, 4.38),
        (0.04, 4.5),
    ];
    mason.turned(Finish::Iron, 10, &post);
    mason.turned(Finish::Iron, 6, &[(0.04, 4.45), (0.16, 4.56)]);
    mason.turned(Finish::Trim, 6, &[(0.15, 4.56), (0.26, 5.02)]);
    mason.turned(Finish::Iron, 6, &[(0.0, 5.0), (0.33, 5.02), (0.1, 5.22), (0.04, 5.26), (0.0, 5.45)]);
}

pub fn bench(mason: &mut Mason) {
    for slat in 0..3 {
        mason.block(Finish::Wood, span(0.0, 0.95), [0.42, 0.46], span(0.15 * slat as f32 - 0.12, 0.06));
        mason.block(
            Finish::Wood,
            span(0.0, 0.95),
            span(0.58 + 0.14 * slat as f32, 0.05),
            span(-0.22 - 0.02 * slat as f32, 0.02),
        );
    }
    for x in [-0.8, 0.8] {
        mason.block(Finish::Iron, span(x, 0.03), [0.0, 0.9], [-0.33, -0.27]);
        mason.block(Finish::Iron, span(x, 0.03), [0.0, 0.64], [0.18, 0.24]);
        [0.39, 0.64].into_iter().for_each(|y| mason.block(Finish::Iron, span(x, 0.035), span(y, 0.025), [-0.28, 0.26]));
    }
}

/// A café table and its stools, under a parasol.
pub fn table(mason: &mut Mason, cloth: Finish) {
    let pedestal = |radius: f32, top: f32| {
        [(0.6 * radius, 0.0), (0.03, 0.05), (0.03, top - 0.05), (radius, top - 0.03), (radius, top), (0.0, top)]
    };
    mason.turned(Finish::Trim, 12, &pedestal(0.45, 0.74));
    mason.bar(Finish::Wood, (Vec3::Y * 0.7, 0.025), (Vec3::Y * 3.05, 0.025));
    mason.turned(cloth, 8, &[(1.55, 2.2), (1.55, 2.35), (0.7, 2.68), (0.0, 3.0)]);
    for stool in 0..3 {
        let at = Quat::from_rotation_y(TAU * stool as f32 / 3.0) * Vec3::Z * 0.8;
        mason.at(at, 0.0, |mason| mason.turned(Finish::Iron, 9, &pedestal(0.2, 0.46)));
    }
}

/// A string of flags that sags between two points.
pub fn bunting(mason: &mut Mason, from: Vec3, to: Vec3) {
    let (length, along) = (from.distance(to), (to - from).normalize());
    let at = |x: f32| from.midpoint(to) + along * x - Vec3::Y * 0.055 * length * (1.0 - (2.0 * x / length).powi(2));
    let count = (length / 0.5) as usize;
    for (flag, x) in bays(length, count).enumerate() {
        let half = 0.5 * length / count as f32;
        mason.bar(Finish::Iron, (at(x - half), 0.007), (at(x + half), 0.007));
        let flutter = along.cross(Vec3::Y) * Random::new(flag as u64).between(-0.12, 0.12);
        mason
            .panel(Finish::Cloth(flag % CLOTHS.len()), &[at(x - 0.16), at(x) - Vec3::Y * 0.38 + flutter, at(x + 0.16)]);
    }
}
