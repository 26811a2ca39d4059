//! A quiet stand, for a cast whose clips have none.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};
use walla_anim::{Clip, Detail, Driver, Foot, Motion, MotionPose, Root};

use crate::STANDARD_LEG;
use crate::profile::Profile;
use crate::sync::sync;

/// Two breaths and one sway. Seconds.
const DURATION: f32 = 8.0;
const SAMPLES: usize = 96;
/// How far the toes turn out. Radians.
const TOE_OUT: f32 = 0.14;

/// A loop of someone standing at ease with their arms down.
pub(crate) fn stand(name: String, motion: &Profile, morphs: usize) -> Clip {
    stand_with(name, motion, DURATION, &vec![vec![0.0; morphs]; SAMPLES + 1])
}

/// The same for any time, with a row of morphs for each of two or more samples.
pub(crate) fn stand_with(name: String, motion: &Profile, duration: f32, morphs: &[Vec<f32>]) -> Clip {
    let anatomy = &motion.anatomy;
    let mut fit = sync(motion, motion);
    let posed: Vec<_> = anatomy.limbs().flatten().chain([anatomy.hips, anatomy.chest()]).collect();
    for link in fit.links.iter_mut().filter(|link| !posed.contains(&link.joint)) {
        link.driver = Driver::Follow(link.coarse.unwrap_or(Quat::IDENTITY));
    }
    let sample = |at: usize| {
        let phase = TAU * libm::roundf(duration / DURATION) * at as f32 / (morphs.len() - 1) as f32;
        let (sway, breath) = (libm::sinf(phase), libm::sinf(2.0 * phase));
        let mut own = vec![Quat::IDENTITY; motion.names.len()];
        own[anatomy.chest().index()] = Quat::from_rotation_x(-0.012 * breath) * Quat::from_rotation_z(0.015 * sway);
        for (leg, out) in anatomy.legs.iter().zip([TOE_OUT, -TOE_OUT]) {
            leg.iter().for_each(|joint| own[joint.index()] = Quat::from_rotation_y(out));
        }
        for (arm, side) in anatomy.arms.iter().flatten().zip([1.0, -1.0]) {
            let hanging = Quat::from_rotation_x(0.05) * Quat::from_rotation_z(side * (0.01 * breath - 1.42));
            let bent = hanging * Quat::from_rotation_y(-0.3 * side);
            arm.limb.iter().zip([hanging, bent, bent]).for_each(|(joint, turn)| own[joint.index()] = turn);
        }
        let mut turns = Vec::new();
        fit.turns(&own, Detail::Full, &mut turns);
        let foot = |side: f32| Foot { place: Vec2::new(0.1 * side, -0.03), clearance: 0.0, heading: TOE_OUT * side };
        let pelvis = Vec3::new(0.012 * sway, motion.ankle_height() + 0.988 * STANDARD_LEG, 0.0);
        (Root::default(), MotionPose { turns, pelvis, feet: vec![foot(1.0), foot(-1.0)], morphs: morphs[at].clone() })
    };
    let mut clip = Clip::new(name, duration, &(0..morphs.len()).map(sample).collect::<Vec<_>>());
    (clip.looped, clip.contacts) = (true, vec![std::iter::once(0.0..duration).collect(); 2]);
    clip
}

/// A name for the stand that a cast is given, which none of its clips has.
pub(crate) fn stand_name(motion: &Motion) -> String {
    let mut names = (0..).map(|count| format!("stand{}", "_".repeat(count)));
    names.find(|name| motion.find(name).is_none()).unwrap_or_default()
}
