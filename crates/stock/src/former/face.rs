//! Eyes, brows, a mouth and spectacles, laid on a head in its own space.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::head::{EYE, Head};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{mix, through};

const IRIS: f32 = 0.0108;
const PUPIL: f32 = 0.0052;
/// How far the middle of an eye stands out of its socket.
const BULGE: f32 = 0.0048;

pub fn face(head: &Head) -> Surface {
    let mut half = eye(head);
    half.add(lids(head));
    half.add(brow(head));
    if head.features.spectacles {
        half.add(spectacles(head));
    }
    let mut all = mouth(head);
    all.add_pair(half);
    all
}

fn around(turn: f32) -> Vec2 {
    Vec2::from_angle(turn)
}

/// The edge of the left eye's opening, from the middle of the iris. The upper lid rests on the iris.
fn opening(head: &Head, turn: f32) -> Vec2 {
    let way = around(turn);
    let (wide, high) = (if way.x > 0.0 { 0.0192 } else { 0.0162 }, if way.y > 0.0 { 0.0094 } else { 0.0104 });
    let point = way / (way / Vec2::new(wide, high)).length() * mix(0.98, 1.06, head.feminine);
    point + Vec2::Y * point.x * mix(0.0, 0.1, head.feminine)
}

/// A point of the eye's dome, from the middle of the iris.
fn on_eye(head: &Head, at: Vec2, proud: f32) -> Vec3 {
    head.on_face(EYE + at.x, at.y, BULGE * (1.0 - (at / Vec2::new(0.02, 0.018)).length_squared()) + proud)
}

fn eye(head: &Head) -> Surface {
    let ring = |radius: f32, proud: f32| {
        let point = |step: usize| {
            let turn = TAU * step as f32 / 14.0;
            let (edge, round) = (opening(head, turn), around(turn) * radius);
            on_eye(head, if edge.length() < radius { edge * (0.97 + radius.min(0.03)) } else { round }, proud)
        };
        (0..14).map(point).collect()
    };
    let rings = [ring(1.0, -0.007), ring(1.0, 0.0), ring(IRIS, 0.0), ring(0.86 * IRIS, 0.0), ring(PUPIL, 0.0)];
    let paints = [Stuff::Skin.into(), Paint(Stuff::Skin, 70), Stuff::EyeWhites.into(), Paint(Stuff::Irises, 40)];
    let paints = [&paints[..], &[Stuff::Irises.into(), Stuff::Dark.into()]].concat();
    let mut all = Surface::loft(&rings, |band| paints[band]);
    let glint = |t: f32| on_eye(head, Vec2::new(0.002 + 0.003 * t, 0.004), 0.0003);
    all.add(stroke(&[1.2, 1.7, 1.2], 0.3, Stuff::EyeWhites.into(), glint));
    all
}

/// A strand along `place`, which goes from 0 to 1, with its half widths in millimetres.
fn stroke(widths: &[f32], flatness: f32, paint: Paint, place: impl Fn(f32) -> Vec3) -> Surface {
    let point = |(at, width): (usize, &f32)| (place(at as f32 / (widths.len() - 1) as f32), width / 1000.0);
    Surface::strand(&widths.iter().enumerate().map(point).collect::<Vec<_>>(), Vec3::Z, flatness, paint)
}

fn lids(head: &Head) -> Surface {
    let along = |from: f32, to: f32, out: f32, proud: f32| {
        move |t: f32| {
            let turn = mix(from, to, t);
            on_eye(head, opening(head, turn) + around(turn) * out, proud)
        }
    };
    let lashes = [0.5, 1.3, 1.4, 1.3, 1.2, 1.0, 0.8, 0.4].map(|width| width * mix(0.9, 1.45, head.feminine));
    let mut all = stroke(&lashes, 1.2, Stuff::Dark.into(), along(-0.08, PI, 0.0006, 0.0008));
    all.add(stroke(
        &[1.0, 2.6, 3.4, 3.4, 3.0, 2.2, 1.0],
        0.8,
        Paint(Stuff::Skin, 80),
        along(0.05, PI - 0.1, 0.003, -0.0008),
    ));
    all
}

fn brow(head: &Head) -> Surface {
    let widths = [2.2, 3.9, 4.0, 3.8, 3.2, 2.2, 0.8].map(|width| width * head.features.brows);
    let arch = |t: f32| through(&[(-0.3, 0.024), (0.55, mix(0.0305, 0.033, head.feminine)), (1.3, 0.02)], t);
    stroke(&widths, 0.65, Paint(Stuff::Hair, 55), |t| {
        head.on_face(mix(0.017, 0.062, t * (0.5 + 0.5 * t.sqrt())), arch(t), 0.0006)
    })
}

fn mouth(head: &Head) -> Surface {
    let (half, smile) = (mix(0.027, 0.0245, head.feminine), head.features.smile);
    let line = |reach: f32, raise: f32, proud: f32| {
        move |t: f32| {
            let x = (2.0 * t - 1.0) * reach;
            head.on_face(x * half, -0.068 + smile * x * x + raise * (1.0 - 0.8 * x * x / (reach * reach)), proud)
        }
    };
    let full = |widths: [f32; 7]| widths.map(|width| width * mix(0.9, 1.15, head.feminine));
    let mut all = stroke(&full([0.6, 2.0, 3.1, 2.6, 3.1, 2.0, 0.6]), 0.9, Stuff::Skin.into(), line(0.92, 0.0024, 0.0));
    all.add(stroke(&full([0.6, 2.8, 4.0, 4.3, 4.0, 2.8, 0.6]), 0.8, Stuff::Skin.into(), line(0.84, -0.0038, 0.0)));
    let tint = Vec3::new(0.88, 0.66, 0.66).lerp(Vec3::new(0.82, 0.36, 0.42), head.feminine);
    all.points.iter_mut().for_each(|point| point.tint = tint);
    all.add(stroke(
        &[0.9, 0.8, 0.9, 1.0, 1.0, 1.0, 0.9, 0.8, 0.9],
        1.6,
        Paint(Stuff::Skin, 12),
        line(1.0, 0.0, 0.0005),
    ));
    all
}

fn spectacles(head: &Head) -> Surface {
    let front = head.on_face(0.0, 0.004, 0.007).z;
    let rim = |t: f32| {
        let at = around(PI + TAU * t) * Vec2::new(0.027, 0.0225);
        Vec3::new(EYE + 0.001 + at.x, at.y, front - 0.16 * (at.x + 0.02))
    };
    let mut all = stroke(&[1.8; 19], 1.0, Stuff::Dark.into(), rim);
    let bridge = [Vec3::new(0.0, 0.008, front + 0.002), rim(0.97)];
    let arm = [rim(0.52), Vec3::new(0.083, 0.006, 0.07), Vec3::new(0.092, 0.012, 0.02), Vec3::new(0.088, 0.01, -0.01)];
    for path in [&bridge[..], &arm] {
        all.add(Surface::strand(
            &path.iter().map(|&point| (point, 0.0018)).collect::<Vec<_>>(),
            Vec3::Y,
            1.0,
            Stuff::Dark.into(),
        ));
    }
    all
}
