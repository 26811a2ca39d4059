//! Relates two skeletons once, so that every sample after that is a look-up and leg IK.

use glam::{Quat, Vec3};
use walla_anim::{Arm, Driver, Fit, JointId, Leg, Link};

use crate::profile::Profile;

/// How far each joint of a relaxed finger bends, from the knuckle out. Radians.
pub(crate) const RELAXED_CURL: [f32; 3] = [0.3, 0.5, 0.3];
/// How much more each finger curls than the one before it, from the index to the little.
pub(crate) const CURL_CASCADE: f32 = 0.14;
/// The share of a difference in hip width that reaches the feet. People walk with their feet nearer than their hips.
const STRADDLE: f32 = 0.5;

/// The map that poses `target` from the turns of `source`.
pub(crate) fn sync(source: &Profile, target: &Profile) -> Fit {
    let (drivers, anatomy) = (drivers(source, target), &target.anatomy);
    let (curls, pelvis) = (curls(target), anatomy.pelvis(&target.reference));
    let link = |&(joint, anchor): &(JointId, Option<JointId>)| {
        let origin = anchor.map_or(if joint == anatomy.hips { pelvis } else { Vec3::ZERO }, |anchor| target.at(anchor));
        let coarse = curls[joint.index()];
        let driver = drivers[joint.index()].unwrap_or(Driver::Follow(coarse.unwrap_or(Quat::IDENTITY)));
        let reference = target.reference[joint.index()].rotation;
        Link { joint, anchor, offset: target.at(joint) - origin, reference, driver, coarse }
    };
    let leg = |side: usize| {
        let [thigh, shin, foot] = anatomy.legs[side];
        let [hip, knee, ankle] = [thigh, shin, foot].map(|joint| target.at(joint));
        let (toe, sole) = (anatomy.toes[side], target.soles[side]);
        Leg {
            thigh,
            shin,
            foot,
            toe,
            socket: hip - pelvis,
            upper: hip.distance(knee),
            lower: knee.distance(ankle),
            sole,
        }
    };
    let scale = anatomy.leg_length(&target.reference) / source.anatomy.leg_length(&source.reference);
    let half_width = |of: &Profile| (of.at(of.anatomy.legs[0][0]).x - of.at(of.anatomy.legs[1][0]).x) / 2.0;
    Fit {
        links: target.order.iter().map(link).collect(),
        hips: anatomy.hips,
        neck: anatomy.neck.clone(),
        legs: vec![leg(0), leg(1)],
        arms: anatomy.arms.iter().flatten().map(|arm| Arm { joints: arm.limb, carries: false }).collect(),
        scale,
        lift: target.ankle_height() - source.ankle_height() * scale,
        straddle: (half_width(target) - half_width(source) * scale) * STRADDLE,
        creature: None,
    }
}

/// For each joint of the target, what in the source turns it, if anything does.
fn drivers(source: &Profile, target: &Profile) -> Vec<Option<Driver>> {
    let (from, to) = (source.anatomy.roles(), target.anatomy.roles());
    let mut drivers = vec![None; target.names.len()];
    for (at, name) in target.names.iter().enumerate() {
        let has_role = |roles: &[(String, JointId)], at: usize| roles.iter().any(|(_, joint)| joint.index() == at);
        let is_carried = target.order.iter().any(|(joint, anchor)| joint.index() == at && anchor.is_some());
        let same = source.names.iter().position(|other| other == name).filter(|&other| !has_role(&from, other));
        let is_extra = is_carried && !(has_role(&to, at) || name.is_helper() || name.key.is_empty());
        drivers[at] = same.filter(|_| is_extra).map(|other| Driver::Copy(JointId(other as u16)));
    }
    // A lone joint for a finger is a marker on a mitten, and says nothing about that finger.
    let arms = source.anatomy.arms.iter().flatten();
    let mittens: Vec<_> = arms.flat_map(|arm| &arm.fingers).filter(|finger| finger.len() < 2).flatten().collect();
    for (role, joint) in &to {
        let same = from.iter().find(|(other, joint)| other == role && !mittens.contains(&joint));
        drivers[joint.index()] = same.map(|&(_, joint)| Driver::Copy(joint));
    }
    for chain in [spine, neck] {
        let from = chain(source);
        let to = chain(target);
        for (at, &(joint, place)) in to.iter().enumerate().skip(1) {
            drivers[joint.index()] = Some(driver_along(&from, if at + 1 == to.len() { f32::INFINITY } else { place }));
        }
    }
    drivers
}

fn spine(profile: &Profile) -> Vec<(JointId, f32)> {
    let anatomy = &profile.anatomy;
    let top = profile.at(anatomy.neck.first().copied().unwrap_or(anatomy.chest()));
    measured(profile, anatomy.hips, &anatomy.spine, top)
}

fn neck(profile: &Profile) -> Vec<(JointId, f32)> {
    let anatomy = &profile.anatomy;
    let top = profile.at(anatomy.neck.last().copied().unwrap_or(anatomy.chest()));
    measured(profile, anatomy.chest(), &anatomy.neck, top)
}

/// A chain after its foot, each joint with where the middle of its bone is on the way from the first to `top`.
fn measured(profile: &Profile, foot: JointId, chain: &[JointId], top: Vec3) -> Vec<(JointId, f32)> {
    let points: Vec<_> = chain.iter().map(|&joint| profile.at(joint)).chain([top]).collect();
    let whole: f32 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let mut reached = 0.0;
    let middles = points.windows(2).map(|pair| {
        let length = pair[0].distance(pair[1]) / whole.max(1e-6);
        reached += length;
        reached - length / 2.0
    });
    std::iter::once((foot, -0.1)).chain(chain.iter().copied().zip(middles)).collect()
}

fn driver_along(chain: &[(JointId, f32)], place: f32) -> Driver {
    let next = chain.partition_point(|&(_, at)| at < place - 1e-3);
    match (chain[next.saturating_sub(1)], chain.get(next)) {
        ((a, from), Some(&(b, to))) if to > place + 1e-3 && to > from => {
            Driver::Between(a, b, (place - from) / (to - from))
        }
        ((last, _), next) => Driver::Copy(next.map_or(last, |next| next.0)),
    }
}

/// For each joint of a finger, its bend in a relaxed hand.
fn curls(profile: &Profile) -> Vec<Option<Quat>> {
    let mut curls = vec![None; profile.names.len()];
    for (arm, palmward) in profile.anatomy.arms.iter().flatten().zip([-1.0, 1.0]) {
        for (finger, joints) in arm.fingers.iter().enumerate() {
            let amount = if finger == 0 { 0.0 } else { 1.0 + CURL_CASCADE * (finger as f32 - 2.0) };
            for (joint, curl) in joints.iter().zip(RELAXED_CURL) {
                curls[joint.index()] = Some(Quat::from_rotation_z(palmward * amount * curl));
            }
        }
    }
    curls
}
