//! The one hierarchy that the people and the clips share. It rests in an A-pose, with every joint's axes the world's.

use glam::{Quat, Vec3};
use walla_anim::{Joint, JointId, Rigid, Skeleton};

pub const HIP_HEIGHT: f32 = 0.935;
pub const KNEE_HEIGHT: f32 = 0.505;
pub const ANKLE_HEIGHT: f32 = 0.086;
pub const UPPER_ARM: f32 = 0.28;
pub const FOREARM: f32 = 0.245;
/// How far the arms rest from the vertical. Radians.
pub const ARM_SPREAD: f32 = 0.72;
/// The back of the sole, the toe joint and the tip of the sole, from the ankle of a flat foot.
pub const HEEL: Vec3 = Vec3::new(0.0, -ANKLE_HEIGHT, -0.06);
pub const BALL: Vec3 = Vec3::new(0.0, 0.022 - ANKLE_HEIGHT, 0.13);
pub const TOE_TIP: Vec3 = Vec3::new(0.0, -ANKLE_HEIGHT, 0.2);

/// The sign of x on the left, then on the right.
pub const SIDES: [f32; 2] = [1.0, -1.0];

pub const HIPS: usize = 0;
pub const SPINE: usize = 1;
pub const CHEST: usize = 2;
pub const NECK: usize = 3;
pub const HEAD: usize = 4;
/// Clavicle, upper arm, forearm and hand.
pub const ARMS: [[usize; 4]; 2] = [[5, 6, 7, 8], [9, 10, 11, 12]];
/// Thigh, shin, foot, toes and the tip of the toes.
pub const LEGS: [[usize; 5]; 2] = [[13, 14, 15, 16, 17], [18, 19, 20, 21, 22]];
pub const JOINTS: usize = 23;

const TRUNK_NAMES: [&str; 5] = ["Hips", "Spine", "Chest", "Neck", "Head"];
const ARM_NAMES: [&str; 4] = ["Shoulder", "UpperArm", "LowerArm", "Hand"];
const LEG_NAMES: [&str; 5] = ["UpperLeg", "LowerLeg", "Foot", "Toes", "ToesEnd"];

/// Where each joint rests, in model space.
#[derive(Clone, Copy)]
pub struct Frame(pub [Vec3; JOINTS]);

impl Frame {
    /// The frame whose shoulder and hip joints are this far from the middle.
    pub fn new(shoulder: f32, hip: f32) -> Self {
        let mut at = [Vec3::ZERO; JOINTS];
        let trunk = [(0.985, 0.0), (1.09, -0.005), (1.24, -0.012), (1.46, -0.022), (1.565, -0.005)];
        at.iter_mut().zip(trunk).for_each(|(joint, (y, z))| *joint = Vec3::new(0.0, y, z));
        let (socket, down) = (Vec3::new(shoulder, 1.385, -0.018), arm_from_hanging(1.0) * Vec3::NEG_Y);
        let arm =
            [Vec3::new(0.03, 1.42, -0.005), socket, socket + down * UPPER_ARM, socket + down * (UPPER_ARM + FOREARM)];
        let ankle = Vec3::new(hip + 0.05, ANKLE_HEIGHT, 0.0);
        let top = Vec3::new(hip, HIP_HEIGHT, 0.0);
        let knee = top.lerp(ankle, (HIP_HEIGHT - KNEE_HEIGHT) / (HIP_HEIGHT - ANKLE_HEIGHT));
        let leg = [top, knee, ankle, ankle + BALL, ankle + TOE_TIP.with_y(BALL.y)];
        for (side, sign) in SIDES.into_iter().enumerate() {
            for (joint, point) in ARMS[side].into_iter().zip(arm).chain(LEGS[side].into_iter().zip(leg)) {
                at[joint] = point.with_x(point.x * sign);
            }
        }
        Self(at)
    }

    /// The frame that the clips are made on.
    pub fn performer() -> Self {
        Self::new(0.18, 0.088)
    }

    pub fn skeleton(&self) -> Skeleton {
        let sided =
            |parts: &'static [&str]| ["Left", "Right"].map(|side| parts.iter().map(move |part| side.to_owned() + part));
        let limbs = sided(&ARM_NAMES).into_iter().chain(sided(&LEG_NAMES)).flatten();
        let joint = |(joint, name): (usize, String)| Joint {
            name,
            parent: parent(joint).map(|parent| JointId(parent as u16)),
            rest: Rigid::from_translation(self.0[joint] - parent(joint).map_or(Vec3::ZERO, |parent| self.0[parent])),
            tip: None,
        };
        let joints = TRUNK_NAMES.map(str::to_owned).into_iter().chain(limbs).enumerate().map(joint).collect();
        Skeleton::new(joints).expect("parents come first, and every position is a number")
    }
}

pub fn parent(joint: usize) -> Option<usize> {
    if ARMS.iter().any(|arm| arm[0] == joint) {
        Some(CHEST)
    } else if LEGS.iter().any(|leg| leg[0] == joint) {
        Some(HIPS)
    } else {
        joint.checked_sub(1)
    }
}

/// Lifts an arm that hangs straight down, with its palm inward, to where it rests.
pub fn arm_from_hanging(side: f32) -> Quat {
    Quat::from_rotation_z(side * ARM_SPREAD)
}
