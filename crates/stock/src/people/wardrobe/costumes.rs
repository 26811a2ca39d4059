//! What is made to swing, and is in no slot unless a shot puts it in one.

use glam::Vec3;
use walla_base::math::{direction_of, ease_between};

use super::{Hang, Pattern};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{mix, shares, through};

pub const ALL: &[Pattern] = &[("gown", Hang::Carried, gown), ("cape", Hang::Carried, cape)];

/// A full skirt to the ankles, in the colour of the top.
fn gown() -> Surface {
    const AROUND: u8 = 72;
    let row = |y: f32| {
        let fall = (1.0 - y).max(0.0);
        let [wide, deep] = [[0.15, 0.185, 0.215], [0.112, 0.15, 0.185]].map(|[waist, hips, thighs]| {
            through(&[(0.12, 0.43), (0.5, 0.32), (0.8, thighs), (0.92, hips), (1.06, waist)], y)
        });
        let point = |step: u8| {
            let turn = std::f32::consts::TAU * f32::from(step) / f32::from(AROUND);
            let way = direction_of(turn) * (1.0 + 0.05 * libm::cosf(12.0 * turn) * ease_between(0.0, 0.5, fall));
            Vec3::new(way.x * wide, y, way.y * deep)
        };
        (0..AROUND).map(point).collect()
    };
    let rows: Vec<_> = shares(18).map(|share| row(mix(0.12, 1.06, share))).collect();
    Surface::sheet(&rows, true, |row, _| if row == 0 { Stuff::Shirt.into() } else { Paint::from(Stuff::Top) })
}

/// From the collar over the shoulders to the calves, in the colour of a coat.
fn cape() -> Surface {
    let row = |y: f32| {
        let wide = through(&[(0.42, 0.36), (1.2, 0.27), (1.36, 0.245), (1.44, 0.2), (1.5, 0.075)], y);
        let deep = through(&[(0.42, 0.3), (1.2, 0.185), (1.36, 0.16), (1.44, 0.135), (1.5, 0.09)], y);
        let spread = through(&[(0.42, 1.25), (1.2, 1.2), (1.38, 1.5), (1.5, 2.6)], y);
        let point = |share: f32| {
            let fold = 1.0 + 0.06 * libm::cosf(38.0 * share) * ease_between(1.35, 0.7, y);
            let way = direction_of(std::f32::consts::PI + spread * (2.0 * share - 1.0)) * fold;
            Vec3::new(way.x * wide, y, way.y * deep - 0.012)
        };
        shares(36).map(point).collect()
    };
    let heights = shares(14).map(|share| mix(0.42, 1.3, share)).chain([1.36, 1.41, 1.44, 1.47, 1.5]);
    Surface::sheet(&heights.map(row).collect::<Vec<_>>(), false, |_, _| Stuff::Coat.into())
}
