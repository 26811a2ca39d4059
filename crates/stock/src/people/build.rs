//! What makes one body another: its proportions, as a smooth map from the one figure.

use glam::Vec3;
use walla_anim::{Joint, JointId, Rigid, Skeleton};
use walla_base::math::ease_between;

use super::figure::{FIGURE, WRIST};
use super::hand::{self, DIGIT_NAMES, DIGITS};
use super::head;
use crate::sculpt::field::{blob, left};
use crate::skeleton::{ANKLE_HEIGHT, ARMS, Frame, HEAD, HIP_HEIGHT, LEGS, SIDES, UPPER_ARM};
use crate::spline::{mix, straight, through};

/// Every number is a multiple of the figure's own measure, unless it says otherwise.
#[derive(Clone, Copy)]
pub struct Build {
    /// The lengths of the legs, the trunk, the neck and the arms.
    pub lengths: [f32; 4],
    /// The trunk's width, front and back: at the hips, the waist, the chest and the shoulders.
    pub trunk: [[f32; 4]; 3],
    pub neck: f32,
    /// At the ankle, the calf and the thigh.
    pub legs: [f32; 3],
    /// At the shoulder and the elbow.
    pub arms: [f32; 2],
    pub head: f32,
    pub hands: f32,
    pub feet: f32,
    /// How far it stands out, in metres.
    pub bust: f32,
    /// How far the shoulders drop, in metres.
    pub slope: f32,
}

impl Build {
    fn height(&self, y: f32) -> f32 {
        let [legs, trunk, neck, _] = self.lengths;
        let (hip, collar) = (HIP_HEIGHT * legs, HIP_HEIGHT * legs + (1.44 - HIP_HEIGHT) * trunk);
        let ankle = (ANKLE_HEIGHT, ANKLE_HEIGHT * self.feet);
        straight(&[(0.0, 0.0), ankle, (HIP_HEIGHT, hip), (1.44, collar), (1.54, collar + 0.1 * neck)], y)
    }

    fn on_trunk(&self, at: Vec3) -> Vec3 {
        let neck = ease_between(1.42, 1.5, at.y) * ease_between(0.15, 0.06, at.x);
        let girth = |[hips, waist, chest, shoulders]: [f32; 4]| {
            mix(through(&[(0.9, hips), (1.12, waist), (1.28, chest), (1.4, shoulders)], at.y), self.neck, neck)
        };
        let [wide, front, back] = self.trunk.map(girth);
        // One soft form, so that cloth bridges it as it would.
        let bust = blob(at.with_x((at.x - 0.05).max(0.0)), [0.0, 1.265, 0.09], [0.115, 0.165, 0.14]) * self.bust;
        let drop = self.slope * ease_between(0.03, 0.2, at.x) * ease_between(1.1, 1.38, at.y);
        let depth = mix(back, front, ease_between(-0.05, 0.05, at.z));
        Vec3::new(at.x * (wide + 1.5 * bust), self.height(at.y) - 0.4 * bust - drop, at.z * depth + bust)
    }

    fn on_leg(&self, at: Vec3) -> Vec3 {
        let ([ankle, calf, thigh], middle) = (self.legs, FIGURE.leg_middle(at.y).with_z(0.0));
        let girth = through(&[(0.05, self.feet), (0.15, ankle), (0.42, calf), (0.8, thigh)], at.y);
        let stance =
            mix(self.lengths[0].midpoint(self.trunk[0][0]), self.trunk[0][0].max(thigh), ease_between(0.1, 0.85, at.y));
        (middle * stance + (at - middle) * girth).with_y(self.height(at.y))
    }

    fn on_arm(&self, point: Vec3) -> Vec3 {
        let (at, socket, length) = (FIGURE.on_arm(point), FIGURE.frame.0[ARMS[0][1]], self.lengths[3]);
        let girth = through(&[(0.08, self.arms[0]), (UPPER_ARM + 0.05, self.arms[1]), (WRIST, self.hands)], at.y);
        let wrist = WRIST * length;
        let along =
            straight(&[(-1.0, -self.arms[0]), (0.0, 0.0), (WRIST, wrist), (WRIST + 1.0, wrist + self.hands)], at.y);
        FIGURE.off_arm((at * girth).with_y(along)) - socket + self.on_trunk(socket)
    }

    fn on_head(&self, at: Vec3) -> Vec3 {
        let joint = FIGURE.frame.0[HEAD];
        self.on_trunk(joint) + (at - joint) * self.head
    }

    /// Where a point of the figure is on this body, given how far it belongs to an arm, a leg and the head.
    pub fn shape(&self, point: Vec3, [arm, leg, head]: [f32; 3]) -> Vec3 {
        type Map = fn(&Build, Vec3) -> Vec3;
        let maps: [(f32, Map); 4] =
            [(1.0 - arm - leg - head, Self::on_trunk), (arm, Self::on_arm), (leg, Self::on_leg), (head, Self::on_head)];
        let shaped: Vec3 =
            maps.iter().filter(|map| map.0 > 1e-6).map(|(share, map)| map(self, left(point)) * share).sum();
        shaped.with_x(if point.x == 0.0 { 0.0 } else { shaped.x * point.x.signum() })
    }

    /// Metres for each of the head's millimetres.
    pub fn head_scale(&self) -> f32 {
        head::SCALE * self.head
    }

    pub fn skeleton(&self) -> Skeleton {
        let place = |joint: usize| {
            let is_arm = ARMS.iter().any(|arm| arm[1..].contains(&joint));
            self.shape(FIGURE.frame.0[joint], [is_arm.into(), LEGS.as_flattened().contains(&joint).into(), 0.0])
        };
        let frame = Frame(std::array::from_fn(place));
        let mut joints = frame.skeleton().joints().to_vec();
        for ((side, sign), arm) in ["Left", "Right"].into_iter().zip(SIDES).zip(ARMS) {
            for (name, digit) in DIGIT_NAMES.into_iter().zip(DIGITS) {
                let places = digit.map(|(at, _)| self.on_arm(hand::placed(at)) * Vec3::new(sign, 1.0, 1.0));
                for at in 0..3 {
                    let (parent, from) =
                        if at == 0 { (arm[3], frame.0[arm[3]]) } else { (joints.len() - 1, places[at - 1]) };
                    joints.push(Joint {
                        name: format!("{side}{name}{}", at + 1),
                        parent: Some(JointId(parent as u16)),
                        rest: Rigid::from_translation(places[at] - from),
                        tip: (at == 2).then(|| places[3] - places[2]),
                    });
                }
            }
        }
        Skeleton::new(joints).expect("parents come first, and every position is a number")
    }
}
