//! What garments have in common: a shell round the figure, the regions that it is cut along, collars and buttons.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, ease_between, raised};

use crate::people::figure::{FIGURE, Trunk, WRIST, left_half};
use crate::sculpt::field::{crossing, join, left, settled};
use crate::sculpt::surface::{Paint, Stuff, Surface};
use crate::spline::{hump, mix, shares};

/// Where the neck rises from, in plan.
const NECK: Vec2 = Vec2::new(0.0, -0.017);
pub const ARMPIT: Vec3 = Vec3::new(0.182, 1.28, -0.018);
pub const LONG_SLEEVE: f32 = WRIST - 0.012;

/// A garment for the upper body. Lengths are metres.
#[derive(Clone, Copy)]
pub struct Bodice {
    pub stuff: Stuff,
    /// How far it stands off the shoulders, and off the hips.
    pub ease: [f32; 2],
    /// From 0, where it follows the waist, to 1, where it hangs straight from the chest.
    pub drape: f32,
    /// The height of its hem.
    pub hem: f32,
    /// From the shoulder, or 0 for none.
    pub sleeve: f32,
    /// How far a sleeve stands off the arm at its fullest, and at its end.
    pub sleeve_ease: [f32; 2],
    /// The radius of the neck's hole.
    pub neck: f32,
    /// The half width of an opening down the front, by height.
    pub gap: fn(f32) -> f32,
    /// What stands out of it, such as quilting.
    pub relief: fn(Vec3) -> f32,
    /// Of its left half, before its details.
    pub triangles: usize,
}

/// The distance down a sleeve, and a large negative one on the trunk.
pub fn down_sleeve(point: Vec3) -> f32 {
    let at = FIGURE.on_arm(point);
    at.y.min(20.0 * (0.088 + 0.1 * at.y - Vec2::new(at.x, at.z).length()))
}

/// What is level round the trunk and round a sleeve: the height, which goes on down the arm as if it hung.
pub fn level(point: Vec3) -> f32 {
    let on_sleeve = ease_between(-0.3, 0.02, down_sleeve(point)) * ease_between(0.13, 0.22, point.x.abs());
    mix(point.y, 1.4 - FIGURE.on_arm(point).y, on_sleeve)
}

/// The distance from the middle of the neck, seen from above. It grows more slowly ahead, where necklines dip.
pub fn from_neck(point: Vec3) -> f32 {
    let from = Vec2::new(point.x, point.z) - NECK;
    (from * Vec2::new(1.0, if from.y > 0.0 { 0.9 } else { 1.0 })).length().max(1.38 - point.y)
}

/// Negative on the trunk under a height.
pub fn under(height: f32, point: Vec3) -> f32 {
    (point.y - height).max(point.x.abs() - 0.31 - (0.9 - point.y).max(0.0))
}

/// Negative on the front of the trunk, in a rectangle with round corners.
pub fn patch(point: Vec3, middle: [f32; 2], half: [f32; 2]) -> f32 {
    let beyond = (left(point).truncate() - Vec2::from(middle)).abs() - Vec2::from(half) + 0.008;
    (beyond.max(Vec2::ZERO).length() + beyond.max_element().min(0.0) - 0.008).max(-point.z)
}

impl Bodice {
    pub fn field(self) -> impl Fn(Vec3) -> f32 {
        let straight = Trunk::new([
            [163., 157., 150., 147., 149., 152., 150., 116.],
            [82., 90., 96., 100., 103., 103., 76., 24.],
            [114., 114., 108., 103., 103., 106., 101., 66.],
        ]);
        move |point| {
            let (point, at) = (left(point), FIGURE.on_arm(point));
            let (low, fall) = (ease_between(1.25, 1.04, point.y), (0.9 - point.y).max(0.0));
            let folds = libm::cosf(9.0 * libm::atan2f(point.x, point.z)) * (0.0016 * low * self.drape + 0.02 * fall);
            let flare = (0.12 * fall + 0.008 * ease_between(0.95, 0.84, point.y)) * ease_between(0.13, 0.02, point.z);
            let fitted = FIGURE.trunk.distance(point);
            let trunk = mix(fitted, straight.distance(point), mix(self.drape, 1.0, ease_between(1.08, 0.94, point.y)));
            let trunk = trunk - mix(self.ease[0], self.ease[1], low) - flare - folds - 0.0016;
            let [full, end] = self.sleeve_ease;
            let ease = mix(
                mix(self.ease[0] - 0.002, full, ease_between(0.0, 0.14, at.y)),
                end,
                ease_between(self.sleeve - 0.08, self.sleeve - 0.02, at.y),
            );
            let creases =
                libm::sinf(105.0 * at.y + 28.0 * at.z) * hump((at.y - 0.2) / 0.2) * ease_between(-0.04, 0.03, at.z);
            let sleeve =
                FIGURE.arm(point) - if self.sleeve > 0.0 { ease + 0.002 * (1.0 + creases) } else { self.ease[0] };
            let neck = crate::people::figure::Figure::neck(point) - self.ease[0];
            join(join(trunk, sleeve, 0.024), neck, 0.022) - (self.relief)(point)
        }
    }

    /// Negative beside the opening down the front, and positive in it.
    pub fn opening(&self, point: Vec3) -> f32 {
        let slant = ((self.gap)(point.y + 0.002) - (self.gap)(point.y - 0.002)) / 0.004;
        (((self.gap)(point.y) - point.x.abs()) / (1.0 + slant * slant).sqrt()).min(point.z + 0.01)
    }

    /// Negative where there is cloth, as far as the arms go.
    pub fn cuff(&self, point: Vec3) -> f32 {
        if self.sleeve > 0.0 {
            return down_sleeve(point) - self.sleeve;
        }
        let strap = mix(0.128, 0.2, ease_between(1.37, 1.2, point.y).powi(2));
        (point.x.abs() - strap).min(point.y - 1.22).max(point.x.abs() - 0.215 - 0.6 * (1.1 - point.y).max(0.0))
    }

    pub fn left_half(self) -> Surface {
        let region = |point: Vec3| {
            (self.hem - point.y).max(self.cuff(point)).max(self.neck - from_neck(point)).max(self.opening(point))
        };
        let (field, start) = (self.field(), (0.014, Vec3::new(0.11, 1.18, 0.0)));
        let mut half = left_half(&field, &region, start, self.triangles, self.stuff.into());
        // A shoulder is in the outline of every close-up, and an armpit stretches the most.
        let shoulder =
            |point: Vec3| point.distance(Vec3::new(0.21, 1.42, -0.018)).min(point.distance(ARMPIT) + 0.02) < 0.06;
        for point in half.halve(|a, b| self.sleeve > 0.0 && shoulder(a.midpoint(b)) && a.distance(b) > 0.022) {
            point.base = settled(&field, point.base, 0.004);
        }
        half
    }

    /// The point of the front that is seen at (x, y), and the way that it faces.
    pub fn on_front(self, x: f32, y: f32) -> (Vec3, Vec3) {
        let field = self.field();
        let point = crossing(&field, Vec3::new(x, y, 0.0), Vec3::new(x, y, 0.3));
        (point, crate::sculpt::field::slope(&field, point, 0.004).normalize())
    }

    /// A column of buttons, `proud` of the cloth.
    pub fn buttons(self, x: f32, heights: &[f32], (radius, proud): (f32, f32), paint: Paint) -> Surface {
        let mut all = Surface::default();
        for (point, normal) in heights.iter().map(|&y| self.on_front(x, y)) {
            all.add(button(point + normal * proud, normal, radius, paint));
        }
        all
    }

    /// A collar that stands `high`, folds down over `wide` of the shoulders, and ends in points of a `length`, with
    /// `gap` radians open on each side of the throat.
    pub fn collar(self, [high, wide, length]: [f32; 3], gap: f32, paint: Paint) -> Surface {
        let field = self.field();
        let ring = |share: f32| {
            let turn = PI + (PI - gap) * libm::sinf((share - 0.5) * 2.4) / libm::sinf(1.2);
            let (way, front) = (direction_of(turn), ease_between(1.3, 0.0, PI - gap - (turn - PI).abs()));
            let on_cloth = |way: Vec2, radius: f32| {
                let above = raised(NECK + way * radius, 1.53);
                crossing(&field, above.with_y(1.3), above)
            };
            let foot = on_cloth(way, self.neck + 0.001);
            let top =
                raised(NECK + way * (self.neck - 0.007), 1.476 - 0.019 * way.y + high * (1.0 - 0.55 * front * front));
            let spread = direction_of(turn + 0.3 * front * (PI - turn).signum());
            let edge = raised(NECK + spread * (self.neck + wide), foot.y - 0.004 - length * front * front);
            let edge = (0..3).fold(edge, |edge, _| settled(&|point| field(point) - 0.005, edge, 0.003));
            let (out, under) = (raised(way, 0.0), settled(&field, edge, 0.003));
            let bulge = top.lerp(edge, 0.45) + (out + Vec3::Y * 0.5) * 0.005;
            vec![
                foot - out * 0.004,
                top - out * 0.002,
                top + out * 0.003,
                bulge,
                edge + (edge - under) * 0.3,
                under.lerp(foot, 0.1),
            ]
        };
        let mut collar = Surface::loft(&shares(25).map(ring).collect::<Vec<_>>(), |_| paint);
        collar.points.iter_mut().skip(5).step_by(6).for_each(|point| point.tint = Vec3::splat(0.5));
        collar
    }
}

/// Mirrors a left half, and turns its edges in.
pub fn finished(mut half: Surface, thickness: f32) -> Surface {
    half.mirror();
    half.hem(|_| thickness);
    half
}

/// Turns a section of (radius, height) points round the neck, lower in front by `droop`.
pub fn round_neck(section: &[(f32, f32)], droop: f32, paint: Paint, bend: impl Fn(Vec2, Vec3) -> Vec3) -> Surface {
    let row = |&(radius, y): &(f32, f32)| {
        let ways = (0..28_u8).map(|step| direction_of(TAU * f32::from(step) / 28.0));
        ways.map(|way| bend(way, raised(NECK + way * radius, y - droop * way.y))).collect()
    };
    Surface::sheet(&section.iter().map(row).collect::<Vec<_>>(), true, |_, _| paint)
}

/// A closed tube through (point, radius).
pub fn tube(path: &[(Vec3, f32)], sides: usize, paint: Paint) -> Surface {
    let ahead = |at: usize| (path[(at + 1).min(path.len() - 1)].0 - path[at.saturating_sub(1)].0).normalize();
    let mut across = ahead(0).any_orthonormal_vector();
    let ring = |at: usize| {
        across = across.reject_from(ahead(at)).normalize();
        let ways = (0..sides).map(|step| Vec2::from_angle(TAU * step as f32 / sides as f32));
        ways.map(|way| path[at].0 + (across * way.x + ahead(at).cross(across) * way.y) * path[at].1).collect()
    };
    Surface::loft(&(0..path.len()).map(ring).collect::<Vec<_>>(), |_| paint)
}

pub fn button(at: Vec3, normal: Vec3, radius: f32, paint: Paint) -> Surface {
    tube(&[(at - normal * 0.2 * radius, radius), (at + normal * 0.4 * radius, 0.85 * radius)], 8, paint)
}
