//! The shape of a wolf under its fur.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

use crate::animals::cupped_ear;
use crate::animals::flesh::{Flesh, lump};
use crate::animals::frame::Frame;
use crate::sculpt::field::{egg, left};
use crate::sculpt::surface::{Stuff, Surface};
use crate::sculpt::tube::tube;
use crate::spline::{shares, through};

/// A point just under the skin at the middle of the left eye.
pub const EYE: Vec3 = Vec3::new(0.074, 1.581, 1.343);
/// The base and the tip of the left ear.
pub const EAR: [Vec3; 2] = [Vec3::new(0.108, 1.645, 1.115), Vec3::new(0.17, 1.82, 1.145)];
/// The height of the parting of the lips, by z.
pub const LIPS: [(f32, f32); 4] = [(1.31, 1.426), (1.38, 1.42), (1.48, 1.411), (1.6, 1.416)];

const AMBER: Stuff = Stuff::Mane;
const PADS: Stuff = Stuff::Markings;
const NOSE: Stuff = Stuff::Hooves;

#[rustfmt::skip]
pub const WOLF: Flesh = Flesh {
    frame: Frame {
        middle: [
            [1.37, -0.48], [1.39, -0.22], [1.38, 0.08], [1.35, 0.4], [1.32, 0.62], [1.41, 0.8], [1.49, 0.95],
            [1.56, 1.08], [1.37, -0.72], [1.24, -0.89], [1.03, -0.99], [0.8, -1.04],
        ],
        ear: [EAR[0].x, EAR[0].y, EAR[0].z],
        fore: [
            [0.1, 1.42, 0.48], [0.135, 1.13, 0.69], [0.135, 0.85, 0.49], [0.11, 0.3, 0.53], [0.11, 0.105, 0.555],
            [0.11, 0.05, 0.6],
        ],
        hind: [[0.12, 1.28, -0.54], [0.16, 0.88, -0.37], [0.135, 0.44, -0.74], [0.135, 0.105, -0.71], [0.135, 0.05, -0.665]],
        toe: 0.1,
        grazing: [1.8, 1.2],
    },
    trunk: &[
        // The ribs, and the waist that is tucked up behind them.
        lump(0.68, 0.1, &[[0.0, 1.17, 0.48, 0.29], [0.0, 1.17, 0.2, 0.295], [0.0, 1.235, -0.1, 0.23], [0.0, 1.265, -0.38, 0.19]]),
        lump(0.75, 0.08, &[[0.0, 1.41, 0.52, 0.12], [0.0, 1.385, 0.1, 0.1], [0.0, 1.38, -0.2, 0.1]]),
        lump(1.0, 0.07, &[[0.02, 1.36, -0.2, 0.11], [0.035, 1.335, -0.47, 0.13], [0.025, 1.28, -0.64, 0.11]]),
        lump(0.9, 0.08, &[[0.02, 1.17, 0.7, 0.12], [0.0, 1.0, 0.56, 0.11]]),
        lump(0.8, 0.08, &[[0.0, 1.29, 0.6, 0.225], [0.0, 1.41, 0.85, 0.195], [0.0, 1.52, 1.05, 0.165]]),
    ],
    head: &[
        lump(1.2, 0.03, &[[0.0, 1.56, 1.14, 0.138], [0.0, 1.565, 1.27, 0.104]]),
        // The cheeks, the muzzle, the upper lips and the lower jaw.
        lump(0.9, 0.04, &[[0.085, 1.5, 1.09, 0.12], [0.075, 1.515, 1.23, 0.08], [0.03, 1.495, 1.38, 0.055]]),
        lump(0.95, 0.035, &[[0.0, 1.53, 1.33, 0.078], [0.0, 1.503, 1.45, 0.064], [0.0, 1.483, 1.55, 0.053]]),
        lump(0.75, 0.02, &[[0.044, 1.462, 1.38, 0.046], [0.029, 1.452, 1.548, 0.043]]),
        lump(1.0, 0.015, &[[0.025, 1.44, 1.18, 0.08], [0.012, 1.418, 1.37, 0.048], [0.004, 1.408, 1.53, 0.032]]),
        // The brows and the nose.
        lump(1.0, 0.03, &[[0.085, 1.625, 1.275, 0.028], [0.048, 1.607, 1.34, 0.026]]),
        lump(1.0, 0.01, &[[0.014, 1.503, 1.586, 0.027], [0.0, 1.478, 1.592, 0.023]]),
    ],
    fore: &[
        lump(0.55, 0.05, &[[0.08, 1.39, 0.48, 0.1], [0.125, 1.15, 0.62, 0.135]]),
        lump(0.55, 0.05, &[[0.14, 1.14, 0.54, 0.15], [0.14, 0.92, 0.5, 0.105]]),
        lump(0.76, 0.04, &[[0.136, 0.86, 0.505, 0.095], [0.128, 0.68, 0.52, 0.077], [0.112, 0.35, 0.53, 0.055]]),
        lump(0.95, 0.02, &[[0.11, 0.3, 0.53, 0.055], [0.11, 0.2, 0.54, 0.049], [0.11, 0.1, 0.56, 0.052]]),
        // The inner, the outer and the two middle toes.
        lump(1.0, 0.015, &[[0.088, 0.07, 0.58, 0.03], [0.06, 0.03, 0.628, 0.029]]),
        lump(1.0, 0.015, &[[0.132, 0.07, 0.58, 0.03], [0.16, 0.03, 0.628, 0.029]]),
        lump(0.85, 0.008, &[[0.098, 0.08, 0.6, 0.032], [0.088, 0.032, 0.678, 0.031]]),
        lump(0.85, 0.008, &[[0.122, 0.08, 0.6, 0.032], [0.132, 0.032, 0.678, 0.031]]),
    ],
    hind: &[
        lump(0.5, 0.05, &[[0.11, 1.24, -0.54, 0.185], [0.145, 1.02, -0.5, 0.18], [0.158, 0.88, -0.44, 0.115]]),
        lump(0.6, 0.05, &[[0.08, 1.22, -0.65, 0.1], [0.12, 0.98, -0.61, 0.095], [0.14, 0.78, -0.59, 0.06]]),
        lump(0.58, 0.05, &[[0.158, 0.86, -0.46, 0.115], [0.148, 0.7, -0.57, 0.1], [0.136, 0.49, -0.715, 0.06]]),
        lump(0.9, 0.03, &[[0.137, 0.66, -0.66, 0.02], [0.135, 0.49, -0.785, 0.026]]),
        lump(0.85, 0.025, &[[0.135, 0.44, -0.74, 0.054], [0.135, 0.28, -0.73, 0.05], [0.135, 0.1, -0.705, 0.051]]),
        lump(1.0, 0.015, &[[0.115, 0.07, -0.685, 0.028], [0.09, 0.028, -0.64, 0.027]]),
        lump(1.0, 0.015, &[[0.155, 0.07, -0.685, 0.028], [0.18, 0.028, -0.64, 0.027]]),
        lump(0.85, 0.008, &[[0.124, 0.078, -0.668, 0.03], [0.114, 0.03, -0.59, 0.029]]),
        lump(0.85, 0.008, &[[0.146, 0.078, -0.668, 0.03], [0.156, 0.03, -0.59, 0.029]]),
    ],
    hoof: [0.04, 0.05, 0.045],
};

/// With its bare parts painted.
pub fn skin() -> Surface {
    let mut skin = WOLF.surface(11_000);
    // The markings of the face are tints, so they need points however flat it is.
    skin.halve(|a, b| a.z > 1.2 && a.distance(b) > 0.022);
    skin.paint(|at| egg(left(at), [0.0, 1.503, 1.606], [0.046, 0.043, 0.045]), NOSE);
    skin.paint(|at| at.y - 0.009, PADS);
    skin
}

/// A brush that hangs to the hocks.
pub fn tail() -> Surface {
    let ring = |share: f32| {
        let y = through(&[(0.0, 1.35), (0.15, 1.295), (0.35, 1.16), (0.65, 0.86), (1.0, 0.52)], share);
        let z = through(&[(0.0, -0.56), (0.15, -0.78), (0.35, -0.935), (0.65, -1.03), (1.0, -1.07)], share);
        let radius = through(&[(0.0, 0.075), (0.17, 0.06), (0.55, 0.082), (0.8, 0.07), (1.0, 0.012)], share);
        (Vec3::new(0.0, y, z), radius)
    };
    tube(&shares(18).map(ring).collect::<Vec<_>>(), 10, Stuff::Fur)
}

pub fn ears() -> Surface {
    let triangle = [(-0.35, 0.85), (0.1, 1.0), (0.5, 0.82), (0.84, 0.47), (1.0, 0.18)];
    cupped_ear(EAR, Vec3::new(0.55, 0.0, 1.0), 0.076, triangle)
}

/// The eyes and the line of the lips.
pub fn face() -> Surface {
    let mut both = eye().paired();
    let lip = |share: f32| {
        // Seen from inside the mouth, from its corner round to the front.
        let z = through(&[(0.0, LIPS[0].0), (0.7, 1.52), (1.0, 1.52)], share);
        let turn = Vec2::from_angle(0.25 * TAU * ((share - 0.7) / 0.3).max(0.0));
        let inside = Vec3::new(0.0, through(&LIPS, z), z);
        let on_skin = WOLF.on_skin(inside, inside + Vec3::new(turn.x, 0.0, turn.y) * 0.2, -0.001);
        (on_skin, through(&[(0.0, 0.002), (0.15, 0.005), (1.0, 0.004)], share))
    };
    both.add_pair(tube(&shares(28).map(lip).collect::<Vec<_>>(), 4, NOSE));
    both
}

/// The left eye: a low dome on the skin, of a slanting almond rim, an iris and a pupil.
fn eye() -> Surface {
    let gaze = Vec3::new(0.55, 0.12, 1.0).normalize();
    let outward = Vec3::new(1.0, 0.42, 0.0).reject_from_normalized(gaze).normalize();
    let ring = |(wide, high, proud): (f32, f32, f32)| {
        let point = |share: f32| {
            let round = Vec2::from_angle(TAU * share);
            let pinch = 1.0 - (1.0 - high / wide) * round.x * round.x;
            let at = EYE + outward * round.x * wide + gaze.cross(outward) * round.y * high * pinch;
            WOLF.on_skin(at - gaze * 0.06, at + gaze * 0.1, proud)
        };
        shares(15).take(14).map(point).collect()
    };
    let rings = [(0.033, 0.017, -0.003), (0.029, 0.015, 0.002), (0.0155, 0.011, 0.0035), (0.0066, 0.0066, 0.005)];
    Surface::loft(&rings.map(ring), |band| [NOSE, NOSE, NOSE, AMBER, Stuff::Eyes][band].into())
}
