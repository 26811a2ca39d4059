//! The sculpt of the head, as a signed distance in its own space.

use std::sync::LazyLock;

use glam::{Vec2, Vec3};
use walla_base::math::ease_between;

use super::eyes::{EYE, LID_RADIUS};
use super::{SCALE, placed};
use crate::people::figure::{FIGURE, Figure};
use crate::sculpt::field::{ball, blob, crossing, egg, join, left, meet, rod};
use crate::spline::{Outline, mix};

/// Where the dome of the skull starts, and how far it rises.
const DOME: (f32, f32) = (34.0, 80.0);

/// The head's half width, front and back, by height.
static OUTLINES: LazyLock<[Outline; 3]> = LazyLock::new(|| {
    let wide =
        [(-125., 38.), (-100., 55.), (-75., 67.), (-50., 74.), (-25., 77.5), (0., 79.), (22., 80.5), (34., 80.6)];
    let front = [(-125., 82.), (-100., 87.), (-84., 90.), (-64., 94.), (-44., 92.), (-20., 88.), (0., 88.), (20., 91.)];
    let back = [(-125., 24.), (-85., 42.), (-55., 66.), (-28., 86.), (0., 95.), (22., 97.), (34., 96.8)];
    [Outline::new(&wide), Outline::new(&[&front[..], &[(34.0, 91.2)]].concat()), Outline::new(&back)]
});

/// The head without its features or its neck.
pub fn mass(point: Vec3) -> f32 {
    let [wide, front, back] = [0, 1, 2].map(|at| OUTLINES[at].at(point.y));
    let scaled = Vec2::new(point.x / wide, point.z / if point.z > 0.0 { front } else { back });
    // The face is flattest across the eyes, and comes to a point at the chin.
    let square = mix(0.02, 0.38, ease_between(-90.0, -10.0, point.y)) * ease_between(130.0, 20.0, point.y);
    let around = mix(scaled.length(), (scaled * scaled).length().sqrt(), if point.z > 0.0 { square } else { 0.08 });
    let sides = (Vec2::new(around, (point.y - DOME.0).max(0.0) / DOME.1).length() - 1.0) * 84.0;
    let behind = (80.0 - point.z).clamp(0.0, 100.0);
    let under_jaw = -111.0 + 0.0024 * behind * behind + 0.0034 * point.x * point.x + 0.06 * behind - point.y;
    meet(sides, 0.88 * under_jaw, 24.0)
}

fn nose(point: Vec3) -> f32 {
    let bridge = rod(point, (Vec3::new(0.0, 0.0, 81.5), 6.5), (Vec3::new(0.0, -27.0, 97.5), 7.5));
    let tip = egg(point, [0.0, -31.5, 100.5], [10.8, 10.0, 10.5]);
    let wing = egg(point, [9.6, -35.0, 92.5], [8.0, 7.0, 8.5]);
    let nostril = blob(point, [8.0, -43.0, 98.0], [6.0, 6.0, 7.5]);
    join(join(bridge, tip, 5.0), wing, 5.5) + 1.8 * nostril
}

/// The head with its eyes shut and no lips or ears.
pub fn face(point: Vec3) -> f32 {
    let point = left(point);
    let mut all = mass(point);
    if point.z > 20.0 {
        all += 7.5 * blob(point, [30.0, 1.0, 82.0], [40.0, 29.0, 45.0]);
        all -= 4.2 * blob(point, [43.0, -33.0, 74.0], [38.0, 38.0, 40.0]);
        all -= 4.2 * blob(point, [0.0, -98.0, 84.0], [42.0, 24.0, 38.0]);
        all += 1.0 * blob(point, [0.0, -82.0, 90.0], [30.0, 10.0, 20.0]);
        all = join(all, ball(point, EYE.into(), LID_RADIUS), 4.0);
        all = join(all, nose(point), mix(6.0, 14.0, ease_between(-36.0, -12.0, point.y)));
    }
    all
}

/// The head on its neck.
pub fn distance(point: Vec3) -> f32 {
    if point.y > -10.0 { face(point) } else { join(face(point), FIGURE.distance(placed(point)) / SCALE, 12.0) }
}

/// What hair lies on.
pub fn skull(point: Vec3) -> f32 {
    if point.y > -10.0 { mass(point) } else { join(mass(point), Figure::neck(placed(point)) / SCALE, 12.0) }
}

/// The point of the face that is seen from the front at (x, y).
pub fn on_face(at: Vec2) -> Vec3 {
    crossing(face, at.extend(20.0), at.extend(130.0))
}

/// What multiplies the skin's colour: warmth in the cheeks and the nose, and shade round the eyes.
pub fn flush(point: Vec3) -> Vec3 {
    let point = left(point);
    let warmth = 0.85 * blob(point, [47.0, -34.0, 74.0], [40.0, 34.0, 40.0])
        + 0.8 * blob(point, [0.0, -31.0, 108.0], [28.0, 26.0, 30.0])
        + 0.25 * blob(point, [0.0, -100.0, 88.0], [30.0, 22.0, 30.0]);
    let socket = blob(point, [31.0, 4.0, 80.0], [34.0, 25.0, 30.0]);
    let nostril = ease_between(0.1, 0.7, blob(point, [7.6, -41.5, 97.5], [6.5, 4.5, 7.5]));
    let tint = Vec3::ONE - Vec3::new(0.0, 0.24, 0.22) * warmth - Vec3::new(0.14, 0.22, 0.2) * socket;
    tint * Vec3::ONE.lerp(Vec3::new(0.35, 0.2, 0.2), nostril)
}
