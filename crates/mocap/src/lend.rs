//! What a take borrows from the bodies of its cast.
//!
//! Animation is often exported with no skin, and its file then has no bind pose: only whatever frame it was saved on.
//! If a body has the same bones, the take plays on that body, as it would if they had been saved together.

use std::sync::Arc;

use glam::Vec3;
use walla_anim::{Curve, JointCurves, JointId, RawClip, Rigid, Skeleton};
use walla_base::Space;
use walla_rig::{Character, bare};

use crate::{BodySource, Reading, TakeSource};

/// Two bones are the same if their ends are within this share of their length of each other.
const SAME_BONE: f32 = 0.02;
/// Two skeletons are one if this share of a body's bones is the same, and at least so many. Hips and IK targets move.
const SAME_SKELETON: f32 = 0.75;
const FEWEST_BONES: usize = 8;
/// A joint that is turned by less than this is at rest. Radians.
const AT_REST: f32 = 0.01;

/// The takes, each on a body if it has that body's bones, and with curves for the bodies' in-between shapes.
pub(crate) fn lend(bodies: &[BodySource], takes: &[TakeSource]) -> Vec<TakeSource> {
    let (mut takes, mut hosts) = (takes.to_vec(), vec![(Vec::new(), Vec::new()); bodies.len()]);
    for (index, take) in takes.iter_mut().enumerate() {
        let mut weights = RawClip { morphs: take.raw().morphs.clone(), ..RawClip::default() };
        bodies.iter().for_each(|body| body.character.drive_in_betweens(&mut weights));
        if weights.morphs.len() > take.raw().morphs.len() {
            Arc::make_mut(&mut take.character).clips[take.clip].morphs = weights.morphs;
        }
        let Reading { up, facing, metres_per_unit, map } = &take.reading;
        let is_open = up.or(*facing).is_none() && metres_per_unit.is_none() && map.is_empty();
        let mut hosted = bodies.iter().enumerate().filter_map(|(at, body)| Some((at, on_body(take, &body.character)?)));
        if let Some((body, clip)) = (is_open && take.character.meshes.is_empty()).then(|| hosted.next()).flatten() {
            hosts[body].0.push(index);
            hosts[body].1.push(clip);
        }
    }
    for (body, (guests, clips)) in bodies.iter().zip(hosts).filter(|(_, host)| !host.0.is_empty()) {
        let host = Arc::new(Character { clips, ..body.character.clone() });
        for (clip, take) in guests.into_iter().enumerate() {
            (takes[take].character, takes[take].clip, takes[take].reading) =
                (Arc::clone(&host), clip, body.reading.clone());
        }
    }
    takes
}

/// A take's clip on a body's skeleton and in its space, if the bones are the same and the rest poses are not.
fn on_body(take: &TakeSource, body: &Character) -> Option<RawClip> {
    let (from, to) = (take.character.playback.space?, body.playback.space?);
    let mut own = Character {
        skeleton: take.character.skeleton.clone(),
        clips: vec![take.raw().clone()],
        ..Character::default()
    };
    own.transform((from.metres_per_unit / to.metres_per_unit) as f32, turn_between(from, to));
    let (mut clip, own, skeleton) = (own.clips.pop()?, &own.skeleton, &body.skeleton);

    let twin = |joint: JointId| own.ids().find(|&other| bare(&own[other].name) == bare(&skeleton[joint].name));
    let twins: Vec<_> = skeleton.ids().map(twin).collect();
    let hung_alike = |joint: JointId| {
        twins[joint.index()].filter(|&twin| {
            own[twin].parent.is_some() && own[twin].parent == skeleton[joint].parent.and_then(|it| twins[it.index()])
        })
    };
    let bones = || {
        skeleton
            .ids()
            .filter(|&joint| skeleton[joint].parent.is_some() && skeleton[joint].rest.translation != Vec3::ZERO)
    };
    let pair = |joint: JointId| Some((skeleton[joint].rest, own[hung_alike(joint)?].rest));
    let is_same = |(a, b): &(Rigid, Rigid)| a.translation.distance(b.translation) < SAME_BONE * a.translation.length();
    let same: Vec<_> = bones().filter_map(pair).filter(is_same).collect();
    let is_at_rest = same.iter().all(|(a, b)| a.rotation.angle_between(b.rotation) < AT_REST);
    if is_at_rest || same.len() < FEWEST_BONES.max((SAME_SKELETON * bones().count() as f32) as usize) {
        return None;
    }
    let curves = |joint: JointId| {
        let Some(twin) = hung_alike(joint) else {
            return Some(resampled((&clip, own), skeleton, &twins, joint)).filter(|_| twins[joint.index()].is_some());
        };
        let (given, rest) = (clip.joints.iter().find(|curves| curves.joint == twin), own[twin].rest);
        let translation = given.and_then(|it| it.translation.clone()).unwrap_or_else(|| Curve::held(rest.translation));
        let rotation = given.and_then(|it| it.rotation.clone()).unwrap_or_else(|| Curve::held(rest.rotation));
        Some(JointCurves { joint, translation: Some(translation), rotation: Some(rotation) })
    };
    clip.joints = skeleton.ids().filter_map(curves).collect();
    let keys =
        |joint: JointId| Some((joint, clip.rig.joints.iter().find(|it| Some(it.0) == hung_alike(joint))?.1.clone()));
    clip.rig.joints = skeleton.ids().filter_map(keys).collect();
    clip.stretches.clear();
    clip.morphs_apart.clear();
    Some(clip)
}

fn turn_between(from: Space, to: Space) -> Rigid {
    Rigid { rotation: to.rotation().inverse() * from.rotation(), translation: Vec3::ZERO }
}

/// The curves that put a joint of the body where its twin is, though the two hang from different joints.
fn resampled(
    (clip, own): (&RawClip, &Skeleton),
    skeleton: &Skeleton,
    twins: &[Option<JointId>],
    joint: JointId,
) -> JointCurves {
    let keys = clip
        .joints
        .iter()
        .flat_map(|it| [it.translation.as_ref().map(|it| &it.times), it.rotation.as_ref().map(|it| &it.times)]);
    let mut times: Vec<f32> = keys.flatten().flatten().copied().chain([0.0]).collect();
    times.sort_by(f32::total_cmp);
    times.dedup();
    let rest = skeleton.rest_model();
    let local = |&seconds: &f32| {
        let pose = clip.model_pose(own, seconds);
        // A joint with no twin stays at rest under the nearest one that has.
        let placed = |joint: JointId| {
            let moved = skeleton
                .lineage(joint)
                .find_map(|above| Some(pose[twins[above.index()]?.index()] * rest[above.index()].inverse()));
            moved.unwrap_or_default() * rest[joint.index()]
        };
        let local = skeleton[joint].parent.map_or(Rigid::IDENTITY, placed).inverse() * placed(joint);
        (local.translation, local.rotation)
    };
    let (translations, rotations) = times.iter().map(local).unzip();
    let (translation, rotation) =
        (Curve::through(&times, translations, |a, b| a == b), Curve::through(&times, rotations, |a, b| a == b));
    JointCurves { joint, translation: Some(translation), rotation: Some(rotation) }
}
