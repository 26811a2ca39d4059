//! The one hierarchy that the stock's four-legged animals share. Every joint's axes at rest are the world's.

use glam::{Vec2, Vec3};
use walla_anim::{Joint, JointId, Rigid, Skeleton};

pub const HIPS: usize = 0;
/// The loins, the back and the chest.
pub const SPINE: [usize; 3] = [1, 2, 3];
pub const CHEST: usize = 3;
pub const NECK: [usize; 3] = [4, 5, 6];
pub const HEAD: usize = 7;
pub const TAIL: [usize; 4] = [8, 9, 10, 11];
pub const EARS: [usize; 2] = [12, 13];
/// Shoulder blade, upper arm, forearm, cannon, pastern and hoof, on the left and then the right.
pub const FORE: [[usize; 6]; 2] = [[14, 15, 16, 17, 18, 19], [20, 21, 22, 23, 24, 25]];
/// Thigh, gaskin, cannon, pastern and hoof.
pub const HIND: [[usize; 5]; 2] = [[26, 27, 28, 29, 30], [31, 32, 33, 34, 35]];
pub const JOINTS: usize = 36;

const MIDDLE_NAMES: [&str; 12] =
    ["Hips", "Loins", "Back", "Chest", "Neck1", "Neck2", "Neck3", "Head", "Tail1", "Tail2", "Tail3", "Tail4"];
const FORE_NAMES: [&str; 6] = ["Scapula", "UpperArm", "Forearm", "FrontCannon", "FrontPastern", "FrontHoof"];
const HIND_NAMES: [&str; 5] = ["Thigh", "Gaskin", "HindCannon", "HindPastern", "HindHoof"];

/// Where the joints of one kind of animal rest, as (y, z) down its middle and (x, y, z) on its left.
pub struct Frame {
    /// From the hips to the head, then the tail.
    pub middle: [[f32; 2]; 12],
    pub ear: [f32; 3],
    pub fore: [[f32; 3]; 6],
    pub hind: [[f32; 3]; 5],
    /// How far the toe of a hoof is ahead of its joint.
    pub toe: f32,
    /// How far the neck and the head pitch from rest to bring the lips to the grass. Radians.
    pub grazing: [f32; 2],
}

impl Frame {
    pub fn at(&self, joint: usize) -> Vec3 {
        let sided = |point: [f32; 3], side: usize| Vec3::from(point) * Vec3::new(1.0 - 2.0 * side as f32, 1.0, 1.0);
        match joint {
            _ if joint < EARS[0] => Vec3::new(0.0, self.middle[joint][0], self.middle[joint][1]),
            _ if joint < FORE[0][0] => sided(self.ear, joint - EARS[0]),
            _ if joint < HIND[0][0] => sided(self.fore[(joint - FORE[0][0]) % 6], (joint - FORE[0][0]) / 6),
            _ => sided(self.hind[(joint - HIND[0][0]) % 5], (joint - HIND[0][0]) / 5),
        }
    }

    /// A joint seen from the side: (z, y).
    pub fn side_on(&self, joint: usize) -> Vec2 {
        Vec2::new(self.at(joint).z, self.at(joint).y)
    }

    /// Its skeleton, followed by any other joints, each with its parent and its place.
    pub fn skeleton(&self, others: &[(&str, usize, Vec3)]) -> Skeleton {
        let sided =
            |parts: &'static [&str]| ["Left", "Right"].map(|side| parts.iter().map(move |part| side.to_owned() + part));
        let pairs = [&["Ear"][..], &FORE_NAMES, &HIND_NAMES].into_iter().flat_map(sided).flatten();
        let own = MIDDLE_NAMES.map(str::to_owned).into_iter().chain(pairs).enumerate();
        let all = own.map(|(joint, name)| (name, parent(joint), self.at(joint)));
        let all = all.chain(others.iter().map(|&(name, parent, at)| (name.to_owned(), Some(parent), at)));
        let joint = |(name, parent, at): (String, Option<usize>, Vec3)| Joint {
            name,
            parent: parent.map(|parent| JointId(parent as u16)),
            rest: Rigid::from_translation(at - parent.map_or(Vec3::ZERO, |parent| self.at(parent))),
            tip: None,
        };
        Skeleton::new(all.map(joint).collect()).expect("parents come first, and every position is a number")
    }
}

pub fn parent(joint: usize) -> Option<usize> {
    match joint {
        _ if EARS.contains(&joint) => Some(HEAD),
        _ if FORE.iter().any(|leg| leg[0] == joint) => Some(CHEST),
        _ if joint == TAIL[0] || HIND.iter().any(|leg| leg[0] == joint) => Some(HIPS),
        _ => joint.checked_sub(1),
    }
}
