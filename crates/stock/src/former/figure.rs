//! The sculpt of a whole person in the volume of their clothes, as one signed distance.

use glam::{Mat3, Vec2, Vec3};
use walla_base::math::{ease_between, soft_positive};

use super::head::Head;
use super::roll::{Build, Legwear, Person};
use crate::sculpt::field::{ball, chain, egg, join, left, meet, rod};
use crate::sculpt::net::Net;
use crate::sculpt::surface::{Stuff, Surface};
use crate::skeleton::{ANKLE_HEIGHT, ARMS, FOREARM, Frame, HIP_HEIGHT, LEGS, UPPER_ARM, arm_from_hanging};
use crate::spline::{mix, through};

/// From the shoulder joint. Metres.
pub const WRIST: f32 = UPPER_ARM + FOREARM;
const TRIANGLES: usize = 5700;
/// The grid's cell on the trunk, in metres, and how many times finer it is on the head and the hands.
const CELL: f32 = 0.0115;
const HEAD_ZOOM: f32 = 2.7;
const HAND_ZOOM: f32 = 2.6;

/// A curve that is tabled every half centimetre, since a sculpt asks for it a million times.
struct Outline(Vec<f32>);

impl Outline {
    const STEP: f32 = 0.005;

    fn new(knots: &[(f32, f32)]) -> Self {
        Self((0..400).map(|step| through(knots, step as f32 * Self::STEP)).collect())
    }

    fn at(&self, x: f32) -> f32 {
        let place = (x / Self::STEP).clamp(0.0, 398.0);
        mix(self.0[place as usize], self.0[place as usize + 1], place - (place as usize) as f32)
    }
}

pub struct Figure {
    pub frame: Frame,
    pub head: Head,
    build: Build,
    /// The trunk's half width, front and back, by height.
    trunk: [Outline; 3],
    /// The leg's radius, and how far forward its middle is, by height.
    leg: [Outline; 2],
    /// The arm's radius, by distance from the shoulder.
    arm: Outline,
    hanging_from_rest: Mat3,
    /// Four fingers and the thumb, in the hand's space.
    digits: [[(Vec3, f32); 4]; 5],
}

impl Figure {
    pub fn new(person: &Person) -> Self {
        let build @ Build { feminine, weight, shoulders, .. } = person.build;
        let sexed = |man: f32, woman: f32| mix(man, woman, feminine);
        let frame = Frame::new(shoulders, sexed(0.086, 0.089) + 0.014 * weight);
        let heights = [0.84, 0.94, 1.02, 1.11, 1.21, 1.3, 1.39, 1.47];
        let outline = |man: [f32; 8], woman: [f32; 8], gain: [f32; 8]| {
            let knot = |at: usize| (heights[at], (sexed(man[at], woman[at]) + gain[at] * weight) / 1000.0);
            Outline::new(&std::array::from_fn::<_, 8, _>(knot))
        };
        let trunk = [
            outline(
                [135., 158., 152., 144., 150., 160., 158., 120.],
                [140., 168., 150., 119., 126., 138., 138., 105.],
                [25., 32., 44., 52., 42., 30., 20., 10.],
            ),
            outline(
                [60., 92., 101., 102., 107., 110., 82., 30.],
                [55., 86., 91., 83., 88., 92., 68., 25.],
                [15., 42., 74., 84., 62., 32., 18., 10.],
            ),
            outline(
                [80., 118., 104., 88., 98., 112., 108., 70.],
                [85., 128., 106., 74., 82., 96., 94., 62.],
                [15., 22., 24., 26., 22., 18., 16., 10.],
            ),
        ];
        let (limb, thigh) = (sexed(1.0, 0.88) + 0.2 * weight, sexed(0.084, 0.088) + 0.016 * weight);
        let lower = match person.outfit.legwear {
            Legwear::Trousers => [0.047, 0.052, 0.06, 0.062, 0.073],
            Legwear::Jeans => [0.039, 0.044, 0.057, 0.057, 0.071],
            _ => [0.034, 0.037, 0.057, 0.053, 0.069],
        };
        let lower = [0.1, 0.18, 0.38, 0.5, 0.64].into_iter().zip(lower.map(|radius| radius * mix(limb, 1.0, 0.3)));
        let leg = [
            Outline::new(&lower.chain([(0.83, thigh), (0.96, thigh - 0.012)]).collect::<Vec<_>>()),
            Outline::new(&[(0.1, -0.002), (0.37, -0.014), (0.52, -0.006), (0.72, 0.004), (0.92, -0.004)]),
        ];
        let arm = [(0.0, 0.046), (0.08, 0.05), (0.17, 0.046), (0.28, 0.04), (0.35, 0.042), (0.51, 0.027)];
        Self {
            frame,
            head: Head::new(person),
            build,
            trunk,
            leg,
            arm: Outline::new(&arm.map(|(along, radius)| (along, radius * limb))),
            hanging_from_rest: Mat3::from_quat(arm_from_hanging(1.0).conjugate()),
            digits: digits(),
        }
    }

    /// A point from the nearer shoulder, with x out from the back of the hand and y down the arm.
    pub fn on_arm(&self, point: Vec3) -> Vec3 {
        self.hanging_from_rest * (left(point) - self.frame.0[ARMS[0][1]]) * Vec3::new(1.0, -1.0, 1.0)
    }

    /// The trunk's half width, front and back at a height.
    pub fn section(&self, height: f32) -> [f32; 3] {
        [0, 1, 2].map(|at| self.trunk[at].at(height))
    }

    pub fn trunk(&self, point: Vec3) -> f32 {
        let (point, [wide, front, back]) = (left(point), self.section(point.y));
        let Build { feminine, weight, shoulders, .. } = self.build;
        let (radii, at) = (Vec2::new(wide, front.midpoint(back)), Vec2::new(point.x, point.z - (front - back) / 2.0));
        // A ribcage is squarer than an ellipse.
        let scaled = at / radii;
        let reach = mix(scaled.length(), (scaled * scaled).length().sqrt(), 0.3);
        let around = (reach - 1.0) * if reach > 1e-3 { at.length() / reach } else { wide };
        let sloped = point.y - 1.484 + 0.4 * point.x;
        let trunk = meet(meet(around, sloped, 0.05), 0.815 + 0.3 * point.x - point.y, 0.05);
        let yoke =
            rod(point, (Vec3::new(0.02, 1.445, -0.032), 0.04), (Vec3::new(shoulders - 0.025, 1.385, -0.02), 0.038));
        let bust = egg(point, [0.0, 1.262, 0.052 + 0.035 * weight], [0.112 + 0.02 * weight, 0.058, 0.066]);
        let trunk = join(trunk, yoke, 0.025);
        if feminine > 0.5 { join(trunk, bust, 0.045) } else { trunk }
    }

    pub fn arm(&self, point: Vec3) -> f32 {
        let at = self.on_arm(point);
        let along = at.y.clamp(0.005, WRIST);
        let flattened = at.x * (1.0 + 0.25 * ease_between(0.36, WRIST, along));
        let arm = Vec3::new(flattened, at.y - along, at.z).length() - self.arm.at(along);
        if at.y < WRIST - 0.06 || arm > 0.22 {
            return arm;
        }
        let size = mix(1.0, 0.9, self.build.feminine) + 0.05 * self.build.weight;
        join(arm, self.hand((at - Vec3::Y * WRIST) / size) * size, 0.016)
    }

    fn hand(&self, point: Vec3) -> f32 {
        let palm = egg(point, [0.0, 0.056, 0.0], [0.018, 0.056, 0.042]);
        let knuckles = rod(point, (Vec3::new(0.0, 0.086, 0.028), 0.013), (Vec3::new(-0.002, 0.08, -0.029), 0.012));
        let fingers = self.digits[..4].iter().map(|finger| chain(point, finger)).fold(1.0, |a, b| join(a, b, 0.003));
        join(join(join(palm, knuckles, 0.012), fingers, 0.008), chain(point, &self.digits[4]), 0.012)
    }

    /// How far the middle of the left leg is from the middle of the body, at a height.
    pub fn leg_offset(&self, height: f32) -> f32 {
        let (hip, ankle) = (self.frame.0[LEGS[0][0]].x, self.frame.0[LEGS[0][2]].x);
        mix(hip, ankle, ((HIP_HEIGHT - height) / (HIP_HEIGHT - ANKLE_HEIGHT)).min(1.0))
    }

    fn leg(&self, point: Vec3) -> f32 {
        let height = point.y.clamp(0.09, HIP_HEIGHT);
        let middle = Vec3::new(self.leg_offset(height), height, self.leg[1].at(height));
        // The thighs are kept apart, or they would be meshed as one.
        let parting = 0.008 - 0.5 * soft_positive(point.y - 0.79, 0.03) - point.x;
        let leg = meet(point.distance(middle) - self.leg[0].at(height), parting, 0.015);
        if point.y > 0.22 {
            return leg;
        }
        let slim = mix(1.0, 0.9, self.build.feminine);
        let at = (point - self.frame.0[LEGS[0][2]].with_y(0.0)) / Vec3::new(slim, 1.0, mix(1.0, slim, 0.6));
        let heel = egg(at, [0.0, 0.03, -0.018], [0.043, 0.075, 0.058]);
        let toes = egg(at, [0.0, 0.018, 0.125], [0.051, 0.04, 0.085]);
        let instep = rod(at, (Vec3::new(0.0, 0.062, 0.015), 0.036), (Vec3::new(0.0, 0.024, 0.11), 0.032));
        let shoe = join(join(heel, toes, 0.03), instep, 0.025);
        meet(join(leg, shoe, 0.015), -point.y, 0.008)
    }

    pub fn neck_radius(&self) -> f32 {
        mix(0.049, 0.04, self.build.feminine) + 0.013 * self.build.weight
    }

    pub fn distance(&self, point: Vec3) -> f32 {
        let point = left(point);
        if point.y < 0.7 {
            return self.leg(point);
        }
        let mut all = self.trunk(point);
        if point.y < 1.15 {
            all = join(
                all,
                self.leg(point),
                mix(0.022, 0.05, ease_between(0.13, 0.03, point.x) * ease_between(0.78, 0.86, point.y)),
            );
        }
        all = join(all, self.arm(point), 0.02);
        if point.y > 1.33 && point.x < 0.2 {
            let radius = self.neck_radius();
            let neck = rod(point, (Vec3::new(0.0, 1.43, -0.022), radius), (Vec3::new(0.0, 1.58, -0.004), radius));
            let throat = ball(point, [0.0, 1.545, 0.02], 0.025 + 0.032 * self.build.weight.max(0.0));
            all = join(join(all, join(neck, throat, 0.02), 0.02), self.head.distance(point), 0.014);
        }
        all
    }

    /// The bare, closed surface.
    pub fn surface(&self) -> Surface {
        let (wrist, hand) = (self.frame.0[ARMS[0][3]], self.frame.0[ARMS[0][3]] + Vec3::new(0.02, -0.04, 0.0));
        // Past `from` along an axis the grid shrinks, and it closes in on `middle` across that axis.
        let zoomed = |at: Vec3, axis: usize, from: f32, middle: Vec3, zoom: f32| {
            let (past, mut along) = (soft_positive(at[axis] - from, 0.05), at[axis]);
            along -= past * (1.0 - 1.0 / zoom);
            let mut point = middle + (at - middle) / mix(1.0, zoom, ease_between(-0.05, 0.16, at[axis] - from));
            point[axis] = along;
            point
        };
        let lens = |at: Vec3| {
            let point = zoomed(left(zoomed(at, 1, 1.47, Vec3::ZERO, HEAD_ZOOM)), 0, wrist.x - 0.05, hand, HAND_ZOOM);
            point.with_x(point.x.copysign(at.x))
        };
        let net = Net {
            cell: CELL,
            inside: Vec3::Y * 1.2,
            lens: &lens,
            within: &|_| true,
            is_even: false,
            triangles: TRIANGLES,
            paint: Stuff::Skin.into(),
        };
        net.mesh(|point| self.distance(point))
    }
}

/// Fingers at ease, each curled a little more than the one before.
fn digits() -> [[(Vec3, f32); 4]; 5] {
    let finger = |across: f32, length: f32, curl: f32| {
        let (mut at, mut bone) = (Vec3::new(0.0, 0.09 - 0.12 * (across - 0.012).abs(), across), 0.0);
        [(0.45, 0.0108), (0.32, 0.0104), (0.23, 0.0096), (0.0, 0.0086)].map(|(share, radius)| {
            let joint = (at, radius);
            bone += curl;
            at += Vec3::new(-libm::sinf(bone), libm::cosf(bone), across * 1.8) * length * share;
            joint
        })
    };
    let thumb = [
        (-0.006, 0.022, 0.018, 0.017),
        (-0.015, 0.05, 0.042, 0.0135),
        (-0.023, 0.076, 0.054, 0.0115),
        (-0.026, 0.098, 0.06, 0.01),
    ];
    [
        finger(0.031, 0.074, 0.2),
        finger(0.01, 0.081, 0.26),
        finger(-0.011, 0.076, 0.31),
        finger(-0.031, 0.06, 0.35),
        thumb.map(|(x, y, z, radius)| (Vec3::new(x, y, z), radius)),
    ]
}
