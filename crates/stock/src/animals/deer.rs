//! The stock deer: red deer stags of 1.2 m at the withers, and hinds. They are modelled at a horse's size.

use glam::Vec3;
use walla_anim::Rigid;
use walla_base::math::ease_between;
use walla_rig::Character;

use super::flesh::{Flesh, Lump, Weights, lump};
use super::frame::Frame;
use super::gaits::{DEER_GAITS, clips};
use super::{Piece, character, ear, eyes};
use crate::color::material;
use crate::sculpt::field::left;
use crate::sculpt::surface::{Stuff, Surface};
use crate::sculpt::tube::tube;
use crate::spline::mix;

/// A stag's size over the model's. The clips are timed for it.
const STAG_SIZE: f32 = 0.78;

#[rustfmt::skip]
const TRUNK: [Lump; 7] = [
    lump(0.82, 0.1, &[[0.0, 1.17, 0.42, 0.27], [0.0, 1.19, 0.03, 0.285], [0.0, 1.28, -0.32, 0.215]]),
    lump(0.55, 0.09, &[[0.0, 1.39, 0.06, 0.09], [0.0, 1.43, 0.42, 0.1]]),
    lump(1.0, 0.09, &[[0.03, 1.37, -0.15, 0.11], [0.05, 1.385, -0.44, 0.14], [0.04, 1.34, -0.62, 0.12]]),
    lump(0.9, 0.07, &[[0.04, 1.17, 0.66, 0.1], [0.04, 1.03, 0.6, 0.08]]),
    lump(0.66, 0.1, &[[0.0, 1.28, 0.6, 0.21], [0.0, 1.48, 0.81, 0.145], [0.0, 1.72, 0.93, 0.112], [0.0, 1.92, 0.99, 0.095]]),
    // Only a stag has these: a thicker neck, and a mane at the throat.
    lump(0.78, 0.08, &[[0.0, 1.34, 0.64, 0.235], [0.0, 1.53, 0.81, 0.185], [0.0, 1.78, 0.94, 0.13]]),
    lump(0.7, 0.06, &[[0.0, 1.76, 1.02, 0.07], [0.0, 1.48, 0.94, 0.1], [0.0, 1.22, 0.8, 0.08]]),
];

#[rustfmt::skip]
const STAG: Flesh = Flesh {
    frame: Frame {
        middle: [
            [1.42, -0.45], [1.40, -0.22], [1.37, 0.06], [1.34, 0.38], [1.28, 0.60], [1.50, 0.82], [1.74, 0.935],
            [1.95, 1.0], [1.44, -0.70], [1.40, -0.775], [1.33, -0.8], [1.26, -0.805],
        ],
        ear: [0.075, 2.02, 0.99],
        fore: [
            [0.11, 1.41, 0.47], [0.14, 1.15, 0.69], [0.135, 0.94, 0.51], [0.11, 0.54, 0.54], [0.105, 0.155, 0.535],
            [0.105, 0.062, 0.575],
        ],
        hind: [[0.13, 1.31, -0.52], [0.17, 1.0, -0.32], [0.125, 0.63, -0.71], [0.12, 0.165, -0.66], [0.12, 0.062, -0.62]],
        toe: 0.062,
        grazing: [2.2, 0.85],
    },
    trunk: &TRUNK,
    head: &[
        lump(0.95, 0.03, &[[0.0, 1.975, 1.04, 0.095], [0.0, 1.945, 1.15, 0.088], [0.0, 1.875, 1.3, 0.05], [0.0, 1.84, 1.395, 0.042]]),
        lump(0.8, 0.05, &[[0.015, 1.89, 1.08, 0.075], [0.0, 1.83, 1.25, 0.038], [0.0, 1.803, 1.37, 0.026]]),
        lump(1.0, 0.025, &[[0.062, 1.99, 1.135, 0.026], [0.064, 1.97, 1.17, 0.022]]),
    ],
    fore: &[
        lump(0.55, 0.05, &[[0.09, 1.4, 0.47, 0.08], [0.135, 1.17, 0.64, 0.115]]),
        lump(0.52, 0.05, &[[0.15, 1.19, 0.5, 0.14], [0.145, 1.02, 0.51, 0.11]]),
        lump(0.7, 0.04, &[[0.138, 0.95, 0.53, 0.078], [0.128, 0.82, 0.535, 0.06], [0.112, 0.6, 0.54, 0.033]]),
        lump(0.92, 0.02, &[[0.11, 0.555, 0.545, 0.038], [0.11, 0.525, 0.544, 0.036]]),
        lump(0.85, 0.02, &[[0.11, 0.51, 0.538, 0.028], [0.105, 0.2, 0.535, 0.026]]),
        lump(0.92, 0.02, &[[0.105, 0.16, 0.532, 0.035], [0.105, 0.1, 0.557, 0.028], [0.105, 0.07, 0.57, 0.032]]),
    ],
    hind: &[
        lump(0.52, 0.05, &[[0.125, 1.3, -0.48, 0.18], [0.16, 1.08, -0.44, 0.165]]),
        lump(0.65, 0.05, &[[0.09, 1.3, -0.63, 0.115], [0.105, 1.1, -0.63, 0.11], [0.13, 0.9, -0.6, 0.06]]),
        lump(0.55, 0.06, &[[0.16, 1.01, -0.44, 0.115], [0.145, 0.86, -0.55, 0.09], [0.127, 0.68, -0.68, 0.044]]),
        lump(0.8, 0.025, &[[0.125, 0.64, -0.705, 0.044], [0.125, 0.59, -0.708, 0.039]]),
        lump(0.9, 0.03, &[[0.125, 0.82, -0.66, 0.016], [0.125, 0.675, -0.758, 0.021]]),
        lump(0.78, 0.02, &[[0.124, 0.57, -0.705, 0.033], [0.12, 0.21, -0.666, 0.028]]),
        lump(0.92, 0.02, &[[0.12, 0.17, -0.664, 0.036], [0.12, 0.105, -0.638, 0.029], [0.12, 0.07, -0.625, 0.032]]),
    ],
    hoof: [0.05, 0.042, 0.032],
};

const HIND: Flesh = Flesh { trunk: TRUNK.split_at(5).0, ..STAG };

/// Two stags and four hinds, with the materials `coat`, `horn`, `markings`, `hooves` and `eyes`.
/// The first has the clips.
pub fn deer() -> Vec<Character> {
    let (stag, hind) = rayon::join(|| STAG.surface(5000), || HIND.surface(5000));
    let roll = [
        ("stag", 0x8a5530, STAG_SIZE, 1.0),
        ("young_stag", 0x96633a, 0.73, 0.62),
        ("hind", 0x9c6538, 0.68, 0.0),
        ("dark_hind", 0x7a5436, 0.69, 0.0),
        ("pale_hind", 0xad7d4c, 0.66, 0.0),
        ("young_hind", 0xa66c3a, 0.58, 0.0),
    ];
    let one = |&(name, color, size, antlers): &(&str, u32, f32, f32)| {
        let (flesh, skin) = if antlers > 0.0 { (&STAG, &stag) } else { (&HIND, &hind) };
        let scut = [(1.46, -0.68, 0.035), (1.42, -0.765, 0.04), (1.33, -0.795, 0.042), (1.2, -0.795, 0.008)];
        let mut pieces: Vec<Piece> = vec![
            (painted(skin.clone(), antlers), Weights::body),
            (tube(&scut.map(|(y, z, radius)| (Vec3::new(0.0, y, z), radius)), 6, Stuff::Fur), Weights::tail),
            (ear([Vec3::from(STAG.frame.ear), Vec3::new(0.245, 2.18, 0.95)], Vec3::Z, 0.052), Weights::ear),
            (eyes(flesh, [1.958, 1.165], 0.021), Weights::head),
        ];
        pieces.extend((antlers > 0.0).then(|| (self::antlers(antlers), Weights::head as _)));
        let materials = vec![
            material("coat", color, 0.8),
            material("horn", 0x9a8868, 0.6),
            material("markings", 0xd6c29c, 0.85),
            material("hooves", 0x241f1b, 0.5),
            material("eyes", 0x0b0806, 0.12),
        ];
        let mut deer = character(name, (flesh, flesh.frame.skeleton(&[])), pieces, materials);
        if size == STAG_SIZE {
            deer.clips = clips(&STAG.frame, &DEER_GAITS, STAG_SIZE);
        }
        deer.transform(size, Rigid::IDENTITY);
        deer
    };
    roll.iter().map(one).collect()
}

/// Dark along the back and down the legs, and pale under the belly and the jaw, with a patch on the rump.
fn painted(mut skin: Surface, maturity: f32) -> Surface {
    for point in &mut skin.points {
        let (at, up) = (point.base, point.normal.y);
        let neck = ease_between(0.55, 0.8, at.z) * ease_between(1.05, 1.25, at.y) * ease_between(1.95, 1.8, at.y);
        let dark = mix(1.0, 0.6, ease_between(0.5, 1.0, up))
            * mix(1.0, 0.55, ease_between(0.85, 0.45, at.y))
            * mix(1.0, 0.75 - 0.4 * maturity, neck)
            * mix(1.0, 0.5, ease_between(0.06, 0.025, left(at).distance(Vec3::new(0.085, 1.958, 1.165))));
        let pale = ease_between(-0.1, -0.8, up) * ease_between(0.75, 0.9, at.y) * (1.0 - neck * maturity);
        point.tint = (Vec3::splat(0.8) * dark).lerp(Vec3::new(0.85, 1.0, 1.0), pale);
    }
    skin.paint(|at| ((at - Vec3::new(0.0, 1.24, -0.79)) * Vec3::new(1.1, 0.72, 1.1)).length() - 0.175, Stuff::Markings);
    skin.paint(|at| at.distance(Vec3::new(0.0, 1.85, 1.44)) - 0.05, Stuff::Hooves);
    skin.paint(|at| at.y - 0.06, Stuff::Hooves);
    skin.clear_tint(|stuff| stuff != Stuff::Fur);
    skin
}

/// A beam that sweeps up, out and back, with tines that curve forward from it. A young stag's is smaller and has fewer.
fn antlers(growth: f32) -> Surface {
    let root = Vec3::new(0.048, 2.035, 1.075);
    let beam = [
        [0.0, 0.0, 0.0],
        [0.04, 0.1, -0.04],
        [0.15, 0.27, -0.15],
        [0.27, 0.47, -0.24],
        [0.33, 0.68, -0.26],
        [0.3, 0.86, -0.2],
        [0.24, 0.99, -0.12],
    ];
    let beam = beam.map(|at| root + Vec3::from(at) * growth * 0.9);
    let radii = [0.03, 0.024, 0.022, 0.02, 0.019, 0.014, 0.003].map(|radius| radius * growth.sqrt());
    let mut antler = tube(&beam.into_iter().zip(radii).collect::<Vec<_>>(), 6, Stuff::Mane);
    let tines = [
        (1, [0.02, 0.0, 0.27]),
        (3, [0.07, 0.03, 0.24]),
        (4, [0.12, 0.13, -0.14]),
        (2, [0.07, 0.0, 0.22]),
        (5, [0.13, 0.08, 0.06]),
        (4, [-0.03, 0.06, 0.2]),
    ];
    for &(from, way) in &tines[..if growth < 1.0 { 3 } else { 6 }] {
        let point = |share: f32| beam[from] + (Vec3::from(way) * share + Vec3::Y * 0.13 * share * share) * growth * 0.9;
        let path =
            [(0.0, 0.8), (0.4, 0.66), (0.75, 0.48), (1.0, 0.12)].map(|(at, width)| (point(at), width * radii[from]));
        antler.add(tube(&path, 5, Stuff::Mane));
    }
    antler.points.iter_mut().for_each(|point| point.tint *= mix(0.4, 1.0, ease_between(2.0, 2.8, point.base.y)));
    antler.paired()
}
