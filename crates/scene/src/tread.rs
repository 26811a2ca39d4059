//! Whoever passes through grass or low plants, and how those give way.

use glam::{Vec2, Vec3};
use walla_base::math::{ease_between, plan, raised};

use crate::Prop;

/// What grows starts to give way this long before someone is there. Seconds.
const GIVING: f32 = 0.3;
/// A prop's underside is treads about so many metres apart, and no more than so many along a side.
const UNDERSIDE: (f32, f32) = (0.5, 32.0);

/// Someone, or a part of a prop, at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Tread {
    /// When.
    pub frame: f64,
    /// The floor under them.
    pub position: Vec3,
    /// Metres a second, in plan.
    pub velocity: Vec2,
    /// How far around they push things aside.
    pub radius: f32,
}

impl Tread {
    /// The seconds before and after it between which it presses on what takes `recovery` seconds to rise.
    pub fn lasts(recovery: f32) -> [f32; 2] {
        [-GIVING, GIVING + recovery]
    }

    /// How hard it presses on that, so many seconds after it, from 0 to 1.
    pub fn pressure(since: f32, recovery: f32) -> f32 {
        let [from, to] = Self::lasts(recovery);
        ease_between(from, 0.1 * from, since) * ease_between(to, 0.5 * GIVING, since)
    }

    /// The sum of the ways that some, each with its pressure, lay a stalk of a length, and how far, from 0 to 1.
    pub fn push<'a>(treads: impl Iterator<Item = (&'a Self, f32)>, root: Vec3, length: f32) -> (Vec2, f32) {
        let (mut way, mut most) = (Vec2::ZERO, 0.0f32);
        for (tread, pressure) in treads.filter(|own| (own.0.position.y - root.y).abs() < length + 0.2) {
            let (away, going) = (plan(root - tread.position), tread.velocity.clamp_length_max(1.0));
            let share = pressure * ease_between(tread.radius, 0.35 * tread.radius, away.length());
            // Nothing is pushed back the way that someone came, or it would flip over as they pass.
            way += ((away - going * going.dot(away).min(0.0)) / tread.radius + 0.3 * going) * share;
            most = most.max(share);
        }
        (way, most)
    }
}

impl Prop {
    /// Treads all over the bottom of its box, at a frame of a shot with `fps` a second.
    pub fn underside(&self, frame: f64, fps: f32) -> impl Iterator<Item = Tread> {
        let (size, [now, next]) = (plan(self.bounds.size()), [frame, frame + 1.0].map(|own| self.world_from_prop(own)));
        let counts = (size / UNDERSIDE.0).ceil().clamp(Vec2::ONE, Vec2::splat(UNDERSIDE.1));
        let (step, [across, along]) = (size / counts, counts.as_uvec2().to_array());
        (0..across * along).map(move |at| {
            let own =
                self.bounds.min + raised((Vec2::new((at % across) as f32, (at / across) as f32) + 0.5) * step, 0.0);
            let position = now.transform_point3(own);
            let velocity = plan(next.transform_point3(own) - position) * fps;
            Tread { frame, position, velocity, radius: UNDERSIDE.0.max(step.length()) }
        })
    }
}
