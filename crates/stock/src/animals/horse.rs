//! The stock horse: a riding horse of 1.58 m at the withers, in six coats.

use glam::Vec3;
use rayon::prelude::*;
use walla_base::Random;
use walla_base::math::ease_between;
use walla_rig::Character;

use super::flesh::{Flesh, Weights, lump};
use super::frame::Frame;
use super::gaits::{HORSE_GAITS, clips};
use super::{Piece, character, ear, eyes, tack};
use crate::color::material;
use crate::sculpt::field::{left, rod};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::sculpt::tube::tube;
use crate::spline::{mix, through};

#[rustfmt::skip]
pub const HORSE: Flesh = Flesh {
    frame: Frame {
        middle: [
            [1.42, -0.45], [1.40, -0.22], [1.37, 0.06], [1.34, 0.38], [1.28, 0.60], [1.52, 0.83], [1.73, 0.99],
            [1.87, 1.12], [1.47, -0.74], [1.41, -0.91], [1.17, -0.99], [0.88, -1.0],
        ],
        ear: [0.06, 1.945, 1.165],
        fore: [
            [0.13, 1.42, 0.47], [0.17, 1.13, 0.71], [0.16, 0.91, 0.53], [0.135, 0.49, 0.55], [0.13, 0.17, 0.545],
            [0.13, 0.072, 0.59],
        ],
        hind: [[0.16, 1.30, -0.53], [0.20, 0.97, -0.34], [0.15, 0.57, -0.68], [0.145, 0.18, -0.66], [0.145, 0.072, -0.615]],
        toe: 0.085,
        grazing: [1.98, 0.5],
    },
    trunk: &[
        // The ribs, the back and the withers, the loins and the croup, the breast.
        lump(0.92, 0.1, &[[0.0, 1.15, 0.42, 0.275], [0.0, 1.17, 0.02, 0.315], [0.0, 1.25, -0.3, 0.245]]),
        lump(0.5, 0.09, &[[0.0, 1.38, 0.06, 0.1], [0.0, 1.46, 0.42, 0.115]]),
        lump(1.0, 0.09, &[[0.05, 1.35, -0.15, 0.13], [0.075, 1.365, -0.44, 0.175], [0.06, 1.33, -0.63, 0.15]]),
        lump(0.9, 0.06, &[[0.075, 1.13, 0.68, 0.1], [0.07, 1.0, 0.66, 0.085]]),
        // The neck, its crest, and the long muscle down its side.
        lump(0.56, 0.09, &[[0.0, 1.27, 0.6, 0.265], [0.0, 1.52, 0.81, 0.205], [0.0, 1.73, 0.99, 0.14], [0.0, 1.85, 1.1, 0.1]]),
        lump(0.7, 0.08, &[[0.0, 1.52, 0.45, 0.05], [0.0, 1.7, 0.68, 0.06], [0.0, 1.84, 0.88, 0.06], [0.0, 1.905, 1.08, 0.05]]),
        lump(0.8, 0.05, &[[0.085, 1.2, 0.74, 0.07], [0.06, 1.5, 0.9, 0.06], [0.04, 1.76, 1.06, 0.05]]),
    ],
    head: &[
        // The forehead and the nose, the cheek, the lower jaw, the brow, the lips, and a nostril.
        lump(0.95, 0.03, &[[0.0, 1.865, 1.19, 0.085], [0.0, 1.775, 1.285, 0.092], [0.0, 1.62, 1.43, 0.06], [0.0, 1.535, 1.5, 0.058]]),
        lump(0.5, 0.035, &[[0.04, 1.77, 1.18, 0.085], [0.042, 1.685, 1.215, 0.102]]),
        lump(0.9, 0.05, &[[0.0, 1.65, 1.25, 0.06], [0.0, 1.54, 1.385, 0.042], [0.0, 1.482, 1.435, 0.04]]),
        lump(1.0, 0.025, &[[0.065, 1.83, 1.275, 0.026], [0.07, 1.8, 1.305, 0.024]]),
        lump(1.1, 0.02, &[[0.018, 1.535, 1.515, 0.04], [0.0, 1.49, 1.505, 0.043]]),
        lump(0.8, -0.012, &[[0.052, 1.555, 1.525, 0.011], [0.04, 1.53, 1.547, 0.017]]),
    ],
    fore: &[
        // The shoulder, the triceps, the forearm, then the knee, the cannon, the fetlock and the pastern.
        lump(0.55, 0.05, &[[0.11, 1.42, 0.47, 0.09], [0.165, 1.15, 0.67, 0.125]]),
        lump(0.55, 0.05, &[[0.18, 1.17, 0.5, 0.15], [0.175, 1.0, 0.52, 0.125]]),
        lump(0.75, 0.04, &[[0.165, 0.93, 0.555, 0.092], [0.155, 0.79, 0.56, 0.08], [0.137, 0.57, 0.55, 0.046]]),
        lump(0.95, 0.025, &[[0.135, 0.51, 0.555, 0.05], [0.135, 0.47, 0.553, 0.047]]),
        lump(0.8, 0.025, &[[0.134, 0.45, 0.547, 0.038], [0.13, 0.22, 0.543, 0.036]]),
        lump(0.92, 0.025, &[[0.13, 0.175, 0.54, 0.048], [0.13, 0.115, 0.568, 0.039], [0.13, 0.08, 0.583, 0.047]]),
    ],
    hind: &[
        // The thigh, the buttock, the gaskin, the hock and its point, the cannon, the fetlock and the pastern.
        lump(0.55, 0.05, &[[0.16, 1.29, -0.48, 0.2], [0.19, 1.05, -0.45, 0.175]]),
        lump(0.7, 0.05, &[[0.11, 1.3, -0.66, 0.13], [0.125, 1.1, -0.66, 0.125], [0.15, 0.88, -0.61, 0.08]]),
        lump(0.62, 0.06, &[[0.19, 0.98, -0.45, 0.125], [0.175, 0.82, -0.55, 0.11], [0.152, 0.63, -0.66, 0.056]]),
        lump(0.82, 0.03, &[[0.15, 0.585, -0.675, 0.06], [0.15, 0.52, -0.68, 0.052]]),
        lump(0.8, 0.035, &[[0.15, 0.8, -0.665, 0.02], [0.15, 0.625, -0.738, 0.027]]),
        lump(0.78, 0.025, &[[0.149, 0.5, -0.68, 0.043], [0.145, 0.23, -0.665, 0.038]]),
        lump(0.92, 0.025, &[[0.145, 0.185, -0.665, 0.049], [0.145, 0.12, -0.638, 0.04], [0.145, 0.08, -0.622, 0.047]]),
    ],
    hoof: [0.06, 0.066, 0.05],
};

/// A name, the colours of the coat and the mane, how dark the lower legs are, the height of the white on the left fore,
/// right fore, left hind and right hind legs, and the half width of a blaze.
struct Coat(&'static str, [u32; 2], f32, [f32; 4], f32);

const COATS: [Coat; 6] = [
    Coat("bay", [0x6e3c1e, 0x16110e], 0.06, [0.0, 0.0, 0.22, 0.0], 0.0),
    Coat("chestnut", [0x8f4a1f, 0x6a3416], 0.7, [0.0, 0.25, 0.38, 0.36], 0.026),
    Coat("brown", [0x3d2416, 0x120e0c], 0.15, [0.0; 4], 0.012),
    Coat("black", [0x1b1817, 0x0e0d0d], 0.7, [0.2, 0.0, 0.24, 0.22], 0.016),
    Coat("grey", [0xbdb9b2, 0x8b8680], 0.25, [0.0; 4], 0.0),
    Coat("dun", [0xa98250, 0x1f1712], 0.07, [0.0; 4], 0.0),
];

/// Six horses with the materials `coat`, `mane`, `markings`, `hooves` and `eyes`. The first has the clips.
pub fn horses() -> Vec<Character> {
    stable(false)
}

/// The same with tack, which adds the materials `leather`, `metal` and `cloth`.
pub fn saddled_horses() -> Vec<Character> {
    stable(true)
}

fn stable(is_saddled: bool) -> Vec<Character> {
    let (skin, clips) = rayon::join(|| HORSE.surface(7000), || clips(&HORSE.frame, &HORSE_GAITS, 1.0));
    let horse = |coat: &Coat| {
        let mut pieces: Vec<Piece> = vec![
            (painted(skin.clone(), coat), Weights::body),
            (mane(), Weights::trunk),
            (tail(), Weights::tail),
            (
                ear([Vec3::from(HORSE.frame.ear), Vec3::new(0.085, 2.085, 1.2)], Vec3::new(0.6, 0.0, 1.0), 0.031),
                Weights::ear,
            ),
            (eyes(&HORSE, [1.783, 1.288], 0.02), Weights::head),
        ];
        let mut materials = vec![
            material("coat", coat.1[0], 0.5),
            material("mane", coat.1[1], 0.65),
            material("markings", 0xe4dfd4, 0.7),
            material("hooves", 0x3a332c, 0.55),
            material("eyes", 0x0b0806, 0.12),
        ];
        if is_saddled {
            tack::saddle(&mut pieces, &mut materials);
        }
        pieces[0].0.clear_tint(|stuff| stuff != Stuff::Fur);
        let skeleton = HORSE.frame.skeleton(if is_saddled { &tack::JOINTS } else { &[] });
        character(coat.0, (&HORSE, skeleton), pieces, materials)
    };
    let mut all: Vec<_> = COATS.par_iter().map(horse).collect();
    all[0].clips = clips;
    all
}

fn painted(mut skin: Surface, &Coat(_, _, points, socks, blaze): &Coat) -> Surface {
    for point in &mut skin.points {
        let at = point.base;
        let legs = mix(1.0, points, ease_between(0.72, 0.5, at.y));
        let muzzle = mix(1.0, 0.16, ease_between(0.17, 0.06, at.distance(Vec3::new(0.0, 1.49, 1.51))));
        let round_eye = mix(1.0, 0.4, ease_between(0.055, 0.025, left(at).distance(Vec3::new(0.09, 1.783, 1.288))));
        let back = mix(1.0, 0.72, ease_between(0.3, 1.0, point.normal.y));
        point.tint = Vec3::splat(legs * muzzle * round_eye * back);
    }
    if socks.iter().any(|&height| height > 0.0) {
        let sock = |at: Vec3| at.y - socks[usize::from(at.x < 0.0) + 2 * usize::from(at.z < 0.0)];
        skin.paint(sock, Stuff::Markings);
    }
    if blaze > 0.0 {
        let (brow, nose) = (Vec3::new(0.0, 1.86, 1.33), Vec3::new(0.0, 1.62, 1.51));
        // The face is flat, so the blaze is drawn out toward it.
        let flat =
            |at: Vec3| at + Vec3::new(0.0, 0.6, 0.8) * (brow - at).dot(Vec3::new(0.0, 0.6, 0.8)).clamp(-0.04, 0.04);
        skin.paint(|at| rod(flat(at), (brow, 1.2 * blaze), (nose, 0.7 * blaze)), Stuff::Markings);
    }
    skin.paint(|at| at.y - 0.07, Stuff::Hooves);
    skin
}

/// Locks that fall from the crest: long on the right, and short on the left. A forelock lies between the ears.
fn mane() -> Surface {
    const LOCKS: u64 = 30;
    let crest = [(0.45, 1.56), (0.68, 1.75), (0.88, 1.89), (1.08, 1.95), (1.15, 1.95)];
    let mut mane = Surface::default();
    for lock in 0..2 * LOCKS {
        let (random, along) = (Random::new(lock), (lock / 2) as f32 / (LOCKS - 1) as f32);
        let (z, side) = (mix(0.49, 1.13, along), if lock % 2 == 0 { -1.0 } else { 1.0 });
        let root = Vec3::new(0.0, through(&crest, z) - 0.04, z);
        let length =
            mix(0.16, 0.1, 0.5 + 0.5 * side) * random.between(0.75, 1.25) * (0.5 + (along * (1.0 - along)).sqrt());
        let top = HORSE.on_skin(root, root + Vec3::Y * 0.2, 0.012);
        let fallen = |share: f32, width: f32| {
            let inside = top + Vec3::new(0.0, -1.0, random.with(1).between(-0.1, 0.3)) * (0.02 + length * share);
            (HORSE.on_skin(inside, inside + Vec3::X * 0.3 * side, 0.012 + 0.006 * random.with(2).unit()), width)
        };
        let path = [
            (top - Vec3::X * 0.012 * side, 0.02),
            fallen(0.0, 0.024),
            fallen(0.35, 0.024),
            fallen(0.7, 0.018),
            fallen(1.0, 0.004),
        ];
        let paint = Paint(Stuff::Mane, random.with(3).between(70.0, 100.0) as u8);
        mane.add(Surface::strand(&path, Vec3::new(side, 0.6, 0.0), 0.45, paint));
    }
    for x in [-0.02, 0.0, 0.02] {
        let path = [(1.955, 1.13, 0.016), (1.958, 1.2, 0.02), (1.915, 1.275, 0.02), (1.85 + f32::abs(x), 1.345, 0.004)];
        let path = path.map(|(y, z, width)| (Vec3::new(x * (z - 1.0) * 5.0, y, z), width));
        mane.add(Surface::strand(&path, Vec3::new(0.0, 1.0, 0.6), 0.6, Stuff::Mane.into()));
    }
    mane
}

/// A core with locks round it, which end at different lengths.
fn tail() -> Surface {
    let line = [
        (1.48, -0.72, 0.04),
        (1.475, -0.83, 0.042),
        (1.41, -0.915, 0.052),
        (1.3, -0.965, 0.066),
        (1.15, -0.99, 0.076),
        (0.98, -1.0, 0.074),
        (0.8, -0.995, 0.056),
        (0.62, -0.98, 0.012),
    ];
    let line = line.map(|(y, z, radius)| (Vec3::new(0.0, y, z), radius));
    let mut tail = tube(&line, 8, Paint(Stuff::Mane, 75));
    for lock in 0..11 {
        let (random, round) = (Random::new(lock), walla_base::math::direction_of(lock as f32 * 0.571));
        let (out, end) = (Vec3::new(round.x, 0.0, round.y), random.between(0.5, 0.85));
        let mut path: Vec<_> = line[2..6].iter().map(|&(at, radius)| (at + out * radius * 0.8, 0.4 * radius)).collect();
        path[0].0 = line[2].0;
        path.extend([(0.5, 0.075, 0.024), (1.0, 0.07, 0.003)].map(|(share, reach, radius)| {
            (line[5].0.with_y(mix(0.98, end, share)) + out * reach * random.with(2).between(0.8, 1.3), radius)
        }));
        tail.add(tube(&path, 4, Paint(Stuff::Mane, random.with(1).between(70.0, 100.0) as u8)));
    }
    tail
}
