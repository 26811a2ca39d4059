//! Works out each shape of a hand for one body's fingers.

use glam::{Quat, Vec3};
use walla_anim::Skeleton;
use walla_rig::Hand;

use crate::profile::Profile;
use crate::sync::{CURL_CASCADE, RELAXED_CURL};

/// How far a finger's joints bend, from the knuckle out, in each shape. Radians.
const CURLS: [[f32; 3]; 4] = [RELAXED_CURL, [0.0, 0.04, 0.02], [0.95, 1.25, 0.7], [1.4, 1.6, 0.95]];
/// How far each finger turns away from the one before it. Radians.
const SPREADS: [f32; 4] = [0.0, 0.1, 0.0, -0.02];
/// Where a left thumb's bones point in each shape but the first, with the fingers along X and the palm down.
const THUMBS: [[[f32; 3]; 3]; 3] = [
    [[0.7, -0.25, 0.67], [0.72, -0.08, 0.69], [0.68, 0.0, 0.73]],
    [[0.6, -0.65, 0.45], [0.7, -0.7, 0.05], [0.75, -0.3, -0.6]],
    [[0.65, -0.55, 0.5], [0.75, -0.65, 0.0], [0.55, -0.35, -0.75]],
];

/// Left, then right.
pub(crate) fn hands(skeleton: &Skeleton, profile: &Profile) -> [Hand; 2] {
    let Some(arms) = &profile.anatomy.arms else { return Default::default() };
    [(&arms[0], 1.0), (&arms[1], -1.0)].map(|(arm, side)| {
        let mut joints = Vec::new();
        for (finger, chain) in arm.fingers.iter().enumerate() {
            // Each joint's turn from the reference pose, and that of the joint before it.
            let mut before = [Quat::IDENTITY; 4];
            for (at, &joint) in chain.iter().enumerate() {
                let [from, to] = if at + 1 < chain.len() { [at, at + 1] } else { [at.saturating_sub(1), at] };
                let bone = (profile.at(chain[to]) - profile.at(chain[from])).try_normalize();
                let turns: [Quat; 4] = std::array::from_fn(|shape| match (finger, shape, bone) {
                    (0, 0, _) | (0, _, None) => Quat::IDENTITY,
                    (0, _, Some(bone)) => {
                        let wanted = Vec3::from(THUMBS[shape - 1][at + 3 - chain.len()]) * Vec3::new(side, 1.0, 1.0);
                        Quat::from_rotation_arc(before[shape] * bone, wanted.normalize()) * before[shape]
                    }
                    _ => {
                        let place = finger as f32 - 2.0;
                        let cascade = 1.0 + place * CURL_CASCADE * [1.0, 0.0, 0.4, 0.1][shape];
                        let spread = if at == 0 { side * (place - 0.3) * SPREADS[shape] } else { 0.0 };
                        before[shape]
                            * Quat::from_rotation_y(spread)
                            * Quat::from_rotation_z(-side * cascade * CURLS[shape][at])
                    }
                });
                let reference = |joint: walla_anim::JointId| profile.reference[joint.index()].rotation;
                let parent = skeleton[joint].parent.map_or(Quat::IDENTITY, reference);
                let local = |shape: usize| (before[shape] * parent).conjugate() * turns[shape] * reference(joint);
                joints.push((joint, std::array::from_fn(local)));
                before = turns;
            }
        }
        Hand::new(skeleton, joints)
    })
}
