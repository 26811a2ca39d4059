//! The sculpt of the one figure that every body is a variation of, and that the clothes are cut for.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use glam::{Mat3, Vec2, Vec3};
use walla_base::math::{ease_between, soft_positive};

use super::{hand, head};
use crate::sculpt::field::{blob, egg, join, left, meet, rod, settled};
use crate::sculpt::net::Net;
use crate::sculpt::surface::{Paint, Surface};
use crate::skeleton::{ANKLE_HEIGHT, ARMS, FOREARM, Frame, HIP_HEIGHT, LEGS, UPPER_ARM, arm_from_hanging};
use crate::spline::{Outline, mix};

/// From the shoulder joint. Metres.
pub const WRIST: f32 = UPPER_ARM + FOREARM;
pub const NECK_RADIUS: f32 = 0.05;

pub static FIGURE: LazyLock<Figure> = LazyLock::new(Figure::new);

/// A trunk's half width, front and back, by height.
pub struct Trunk([Outline; 3]);

impl Trunk {
    const HEIGHTS: [f32; 8] = [0.84, 0.93, 1.02, 1.11, 1.21, 1.3, 1.39, 1.47];

    /// From millimetres, at heights from the crotch to the neck.
    pub fn new(measures: [[f32; 8]; 3]) -> Self {
        let knots = |each: [f32; 8]| std::array::from_fn::<_, 8, _>(|at| (Self::HEIGHTS[at], each[at] / 1000.0));
        Self(measures.map(|each| Outline::new(&knots(each))))
    }

    pub fn section(&self, height: f32) -> [f32; 3] {
        [0, 1, 2].map(|at| self.0[at].at(height))
    }

    /// The distance to its sides, which go on downward, and to the slope of its shoulders.
    pub fn distance(&self, point: Vec3) -> f32 {
        let (point, [wide, front, back]) = (left(point), self.section(point.y));
        let (radii, at) = (Vec2::new(wide, front.midpoint(back)), Vec2::new(point.x, point.z - (front - back) / 2.0));
        // A ribcage is squarer than an ellipse.
        let scaled = at / radii;
        let reach = mix(scaled.length(), (scaled * scaled).length().sqrt(), 0.3);
        let around = (reach - 1.0) * if reach > 1e-3 { at.length() / reach } else { wide };
        let yoke = rod(point, (Vec3::new(0.02, 1.447, -0.034), 0.038), (Vec3::new(0.155, 1.388, -0.02), 0.038));
        join(meet(around, point.y - 1.478 + 0.4 * point.x, 0.05), yoke, 0.025)
    }
}

pub struct Figure {
    pub frame: Frame,
    pub trunk: Trunk,
    /// The leg's radius, and how far forward its middle is, by height.
    leg: [Outline; 2],
    /// The arm's radius, by distance from the shoulder.
    pub arm: Outline,
    hanging_from_rest: Mat3,
}

impl Figure {
    fn new() -> Self {
        let leg = [(0.09, 0.03), (0.15, 0.029), (0.25, 0.039), (0.37, 0.053), (0.47, 0.049), (0.54, 0.052)];
        let leg = [&leg[..], &[(0.66, 0.068), (0.82, 0.079), (0.94, 0.07)]].concat();
        let arm = [(0.0, 0.041), (0.07, 0.0475), (0.16, 0.043), (0.27, 0.035), (0.34, 0.038), (0.45, 0.029)];
        Self {
            frame: Frame::new(0.178, 0.086),
            trunk: Trunk::new([
                [128., 150., 143., 134., 141., 152., 152., 118.],
                [55., 82., 91., 92., 99., 103., 78., 26.],
                [82., 114., 98., 81., 91., 106., 103., 68.],
            ]),
            leg: [
                Outline::new(&leg),
                Outline::new(&[(0.1, -0.004), (0.36, -0.016), (0.52, -0.002), (0.72, 0.004), (0.92, -0.006)]),
            ],
            arm: Outline::new(&[&arm[..], &[(0.51, 0.0255), (0.54, 0.0255)]].concat()),
            hanging_from_rest: Mat3::from_quat(arm_from_hanging(1.0).conjugate()),
        }
    }

    /// A point from the nearer shoulder, with x out from the back of the hand and y down the arm.
    pub fn on_arm(&self, point: Vec3) -> Vec3 {
        self.hanging_from_rest * (left(point) - self.frame.0[ARMS[0][1]]) * Vec3::new(1.0, -1.0, 1.0)
    }

    /// The inverse of [`Self::on_arm`], on the left.
    pub fn off_arm(&self, at: Vec3) -> Vec3 {
        self.frame.0[ARMS[0][1]] + self.hanging_from_rest.transpose() * (at * Vec3::new(1.0, -1.0, 1.0))
    }

    pub fn torso(&self, point: Vec3) -> f32 {
        meet(self.trunk.distance(point), 0.822 + 0.3 * point.x.abs() - point.y, 0.05)
    }

    /// The arm without its hand.
    pub fn arm(&self, point: Vec3) -> f32 {
        let at = self.on_arm(point);
        let along = at.y.clamp(0.005, WRIST);
        let flattened = at.x * (1.0 + 0.3 * ease_between(0.34, WRIST, along));
        Vec3::new(flattened, at.y - along, at.z).length() - self.arm.at(along)
    }

    /// The middle of the left leg at a height.
    pub fn leg_middle(&self, height: f32) -> Vec3 {
        let (hip, ankle) = (self.frame.0[LEGS[0][0]].x, self.frame.0[LEGS[0][2]].x);
        let down = ((HIP_HEIGHT - height) / (HIP_HEIGHT - ANKLE_HEIGHT)).clamp(0.0, 1.0);
        Vec3::new(mix(hip, ankle, down), height, self.leg[1].at(height))
    }

    pub fn leg_radius(&self, height: f32) -> f32 {
        self.leg[0].at(height)
    }

    /// The left leg without its foot, at any thickness.
    pub fn leg(&self, point: Vec3, radius: impl Fn(f32) -> f32) -> f32 {
        let height = point.y.clamp(0.06, HIP_HEIGHT);
        point.distance(self.leg_middle(height)) - radius(height)
    }

    /// Positive between the thighs, which would otherwise be meshed as one.
    pub fn parting(point: Vec3, gap: f32, crotch: f32) -> f32 {
        gap - 0.5 * soft_positive(point.y - crotch, 0.03) - point.x
    }

    /// A point from the ground under the left ankle.
    pub fn on_foot(&self, point: Vec3) -> Vec3 {
        left(point) - self.frame.0[LEGS[0][2]].with_y(0.0)
    }

    /// The foot, which goes on under the ground.
    pub fn foot(&self, point: Vec3) -> f32 {
        let at = self.on_foot(point);
        let heel = egg(at, [0.0, 0.028, -0.018], [0.031, 0.05, 0.04]);
        let toes = egg(at, [-0.002, 0.014, 0.122], [0.041, 0.02, 0.066]);
        let instep = rod(at, (Vec3::new(0.0, 0.054, 0.012), 0.029), (Vec3::new(-0.002, 0.016, 0.1), 0.022));
        join(join(heel, toes, 0.02), instep, 0.022)
    }

    pub fn neck(point: Vec3) -> f32 {
        rod(point, (Vec3::new(0.0, 1.43, -0.024), NECK_RADIUS), (Vec3::new(0.0, 1.6, -0.002), NECK_RADIUS - 0.002))
    }

    /// The whole figure but for its head and hands.
    pub fn distance(&self, point: Vec3) -> f32 {
        let point = left(point);
        let leg = || meet(self.leg(point, |y| self.leg_radius(y)), Self::parting(point, 0.009, 0.8), 0.015);
        if point.y < 0.2 {
            return meet(join(leg(), self.foot(point), 0.016), 0.002 - point.y, 0.01);
        } else if point.y < 0.7 {
            return leg();
        }
        let mut all = self.torso(point);
        if point.y < 1.15 {
            let soft = mix(0.022, 0.05, ease_between(0.13, 0.03, point.x) * ease_between(0.78, 0.86, point.y));
            all = join(all, leg(), soft);
        }
        all = join(all, self.arm(point), 0.024);
        if point.y > 1.33 {
            let collarbone = blob(point, [0.07, 1.428, 0.045], [0.09, 0.022, 0.06]);
            all = join(all - 0.003 * collarbone, Self::neck(point), 0.022);
        }
        all
    }

    /// The skin from the neck down, open there.
    pub fn surface(&self, paint: Paint) -> Surface {
        let region = |point: Vec3| {
            let wrist = if point.x > 0.3 { self.on_arm(point).y - WRIST + hand::CUFF + 0.012 } else { -1.0 };
            (head::over_seam(point) + 0.009).max(wrist)
        };
        let mut skin = left_half(|point| self.distance(point), &region, (0.011, Vec3::new(0.1, 1.2, 0.0)), 2500, paint);
        skin.add(hand::surface(paint));
        let (wrist, down) = (self.off_arm(Vec3::Y * (WRIST - hand::CUFF)), arm_from_hanging(1.0) * Vec3::NEG_Y);
        skin.sew(wrist, down, 0.08, paint);
        skin
    }
}

/// Meshes the left half of a shape where it lies in a region. The region must hold what is ahead of `inside`.
pub fn left_half(
    field: impl Fn(Vec3) -> f32,
    region: &dyn Fn(Vec3) -> f32,
    (cell, inside): (f32, Vec3),
    triangles: usize,
    paint: Paint,
) -> Surface {
    // Cells straddle the middle plane, so the half's border lies on it.
    let lens = |at: Vec3| at - Vec3::X * cell / 2.0;
    let within = |point: Vec3| point.x > -cell / 2.0 && region(point) < 2.0 * cell;
    let mut half = Net { cell, inside, lens: &lens, within: &within, triangles, is_even: true, paint }
        .mesh(|point| field(left(point)));
    half.keep(region);
    // The cut crosses flat triangles, which would leave it jagged.
    let edge: BTreeSet<_> = half.border().into_iter().flatten().collect();
    for at in edge {
        let point = &mut half.points[at as usize].base;
        let (is_cut, is_middle) = (region(*point).abs() < 0.001, point.x < 0.001);
        for _ in 0..if is_cut { 5 } else { 0 } {
            let onto_cut = settled(&|point| region(left(point)), *point, 0.001);
            let next = settled(&|point| field(left(point)), onto_cut, 0.25 * cell);
            *point += (next.with_x(if is_middle { 0.0 } else { next.x }) - *point).clamp_length_max(0.15 * cell);
        }
    }
    half
}
