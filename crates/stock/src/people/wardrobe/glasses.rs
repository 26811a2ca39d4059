//! Spectacles, whose clear lenses are left out, and sunglasses.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::cutting::tube;
use super::{Hang, Pattern};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{mix, shares};

pub const ALL: &[Pattern] = &[
    ("glasses_round", Hang::Rigid, || glasses(Vec2::new(24.0, 22.0), 0.0, (1.2, Stuff::Brass), false)),
    ("glasses_square", Hang::Rigid, || glasses(Vec2::new(26.0, 18.0), 0.9, (2.2, Stuff::Frames), false)),
    ("glasses_oval", Hang::Rigid, || glasses(Vec2::new(25.5, 19.0), 0.15, (1.8, Stuff::Frames), false)),
    ("glasses_sun", Hang::Rigid, || glasses(Vec2::new(27.0, 20.5), 0.6, (2.2, Stuff::Frames), true)),
];

fn glasses(radii: Vec2, squareness: f32, (wire, stuff): (f32, Stuff), is_dark: bool) -> Surface {
    let lens = |turn: f32, share: f32| {
        let way = Vec2::from_angle(turn);
        let at = way * radii * share / mix(1.0, (way * way).length().sqrt(), squareness * (0.8 + 0.2 * way.y));
        Vec3::new(radii.x + 9.5 + at.x, at.y - 1.5, 99.0 - 0.15 * at.x + 0.06 * at.y + 2.0 * (1.0 - share * share))
    };
    let wired = |path: &[Vec3]| tube(&path.iter().map(|&point| (point, wire)).collect::<Vec<_>>(), 5, stuff.into());
    let mut half = wired(&shares(23).map(|share| lens(PI - 0.3 + TAU * share, 1.0)).collect::<Vec<_>>());
    half.add(wired(&[Vec3::new(-0.5, 7.5, 104.0), Vec3::new(5.0, 6.8, 103.8), lens(PI - 0.3, 1.0)]));
    let arm = [(73.0, 6.0, 92.0), (79.0, 7.0, 70.0), (85.0, 9.0, 35.0), (85.0, 9.0, 2.0), (82.0, -6.0, -14.0)];
    half.add(wired(&[&[lens(0.35, 1.0)][..], &arm.map(Vec3::from)].concat()));
    if is_dark {
        let ring = |share: f32| (0..22_u8).map(|step| lens(TAU * f32::from(step) / 22.0, share)).collect();
        half.add(Surface::sheet(&[1.0, 0.55, 0.0].map(ring), true, |_, _| Paint(Stuff::Frames, 25)));
    }
    half.paired()
}
