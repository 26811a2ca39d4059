//! Where a keyed take goes, which is taken off its curves and put on the locomotion root.
//!
//! The crowd's root follows the smoothed hips. To take that off would change the keys of a clip that was made on the
//! spot, so the plainest travel that is near to it is taken off, and the locomotion root makes up the difference.

use glam::{Quat, Vec3};
use walla_anim::{Key, Keyframe, Rigid, Spline, slope_at};
use walla_base::math::{twist_about_y, wrap_angle};

/// A plain travel will do if it is this near to the crowd's: in legs, and in radians.
const NEAR: (f32, f32) = (0.14, 0.15);
/// A loop that ends further than this from its start, in either of those, does travel.
const CLOSED: f32 = 0.02;

/// A place and a heading over a clip's seconds.
#[derive(Clone, Debug)]
pub(crate) struct Course {
    pub place: Spline<Vec3>,
    pub heading: Spline<f32>,
}

impl Course {
    pub fn at(&self, seconds: f64) -> Rigid {
        Rigid { rotation: Quat::from_rotation_y(self.heading.at(seconds)), translation: self.place.at(seconds) }
    }

    /// Takes it off the keys of something in the take's space. `undo` does so to one value.
    pub fn take_off<T: Key>(&self, keys: &Spline<T>, undo: impl Fn(Rigid, T) -> T) -> Spline<T> {
        let ends = [self.place.0[0].time, self.place.0[self.place.0.len() - 1].time];
        let key = |key: &Keyframe<T>| {
            let here = self.at(key.time).inverse();
            // The course's own slope is measured toward its middle, since it holds beyond its ends.
            let step = if key.time < ends[0].midpoint(ends[1]) { 1.0 / 60.0 } else { -1.0 / 60.0 };
            let drift = slope_at(|time| undo(self.at(time).inverse(), key.value), key.time, step);
            let turned = Rigid { translation: Vec3::ZERO, ..here };
            Keyframe { value: undo(here, key.value), slopes: key.slopes.map(|own| undo(turned, own) + drift), ..*key }
        };
        Spline::new(keys.0.iter().map(key).collect())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Travel {
    /// The crowd's root, in the take's space.
    measured: Course,
    /// What is taken off the take's curves.
    pub plain: Course,
}

impl Travel {
    /// From the hips at some times: in the take's space, and in that of the crowd's root. `leg` is in metres.
    pub fn new(hips: &[(f64, [Rigid; 2])], leg: f32, is_looped: bool) -> Self {
        let (mut heading, mut places, mut headings) = (0.0, Vec::new(), Vec::new());
        for &(time, [taken, rooted]) in hips {
            heading += wrap_angle(twist_about_y(taken.rotation * rooted.rotation.conjugate()) - heading);
            headings.push(Keyframe::flat(time, heading));
            places.push(Keyframe::flat(time, taken.translation - Quat::from_rotation_y(heading) * rooted.translation));
        }
        let rise = places.iter().map(|key| key.value.y).sum::<f32>() / places.len() as f32;
        places.iter_mut().for_each(|key| key.value.y = rise);
        let measured = Course { place: Spline::new(places), heading: Spline::new(headings) };

        let (first, last) = (measured.place.0[0], measured.place.0[hips.len() - 1]);
        let kept_rise = Vec3::Y * if rise.abs() < NEAR.0 * leg { rise } else { 0.0 };
        let line = |from: Vec3| {
            let ends = [(first.time, from), (last.time, from + last.value - first.value)];
            Spline::new(ends.map(|(time, place)| Keyframe::flat(time, place)).into())
        };
        let spot = |place: Vec3| Spline::new([first.time, last.time].map(|time| Keyframe::flat(time, place)).into());
        let origin = Vec3::Y * rise;
        let places = [spot(origin), spot(first.value), line(origin), line(first.value)];
        let headings = [0.0, measured.heading.0[0].value.midpoint(heading)].map(Spline::held);
        let plain = Course {
            place: plainest(places, &measured.place, (NEAR.0 * leg, is_looped)).plus(-kept_rise),
            heading: plainest(headings, &measured.heading, (NEAR.1, is_looped)),
        };
        Self { measured, plain }
    }

    /// The locomotion root in the space of the crowd's, at the body's own size.
    pub fn sway(&self, seconds: f64) -> Rigid {
        self.measured.at(seconds).inverse() * self.plain.at(seconds)
    }
}

/// The first of some curves that stays near to a measured one, or else that one.
fn plainest<T: Key>(
    all: impl IntoIterator<Item = Spline<T>>,
    measured: &Spline<T>,
    (near, is_looped): (f32, bool),
) -> Spline<T> {
    let suits = |plain: &Spline<T>| {
        let off = |key: &Keyframe<T>| key.value + plain.at(key.time) * -1.0;
        let closes = off(&measured.0[0]).apart(off(&measured.0[measured.0.len() - 1])) < CLOSED;
        (closes || !is_looped) && measured.0.iter().all(|key| plain.at(key.time).apart(key.value) < near)
    };
    all.into_iter().find(suits).unwrap_or_else(|| measured.clone())
}
