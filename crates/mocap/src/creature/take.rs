//! Turns one of an animal's keyed clips into a clip on the cast's motion skeleton.

use glam::{Quat, Vec2, Vec3};
use walla_anim::{Clip, Foot, JointId, MotionPose, RawClip, Rigid, Root};
use walla_base::math::{plan, twist_about_y};
use walla_base::{Diagnostic, Result};

use super::fit::sync;
use super::{Build, footing};
use crate::authored::{Understood, authored, twins};
use crate::loops::{self, placed, undone};
use crate::names::Name;
use crate::sources::TakeSource;
use crate::take::{Cut, Made, UNROLLED_SECONDS, retarget};
use crate::{Trim, root, titles};

/// Prepares a take. The caller adds the place to what goes wrong.
pub(super) fn make_clip(take: &TakeSource, (motion, morph_names): (&Build, &[String])) -> Result<Made> {
    let own = (!take.character.meshes.is_empty()).then(|| Build::new(&take.character, &take.reading)).transpose()?;
    let build = own.as_ref().unwrap_or(motion);
    let may_loop = take.settings.range.is_none() && take.settings.looped.unwrap_or(!take.is_action);
    let closed = may_loop.then(|| loops::with_closing_key(take.raw(), &take.character.skeleton)).flatten();
    let raw = closed.as_ref().unwrap_or(take.raw());
    let cut = Cut::within(take, raw, Trim::whole(raw))?;
    let fit = sync(build, motion, motion.to_standard())?;
    let (step, mut poses) = (cut.step(), sample((take, raw), (build, own.is_some()), &cut, morph_names)?);

    let legs = build.legs.iter().flat_map(|leg| &leg.joints[..2]);
    let watched: Vec<_> = [&build.hips].into_iter().chain(legs).chain(&build.neck).copied().collect();
    let name = (take.name.as_str(), titles::is_plain_for_animals(&take.name));
    let looped = take.settings.looped.unwrap_or_else(|| !take.is_action && loops::closes(name, &poses, &watched));
    let laps = if looped { (UNROLLED_SECONDS / cut.duration) as usize + 1 } else { 0 };
    if looped {
        poses = loops::unrolled(poses, build.hips, laps);
    }
    let strays = plan(poses[poses.len() - 1].pelvis - poses[0].pelvis).length() > 0.5;
    let (mut planted, pace) = footing::find(&mut poses, build.pelvis().y * build.to_standard(), step);
    cut.overrule(&mut planted, &take.settings, laps)?;
    footing::lock(&mut poses, &planted);
    // A clip on the spot keeps the root that its animator gave it, which has no sway at all.
    let steady = |at: usize| Root { position: pace.unwrap_or(Vec2::ZERO) * (at as f32 * step), heading: 0.0 };
    let roots = match pace {
        None if strays => root::derive(&poses, [build.hips, build.spine[build.spine.len() - 1]], step),
        _ => (0..poses.len()).map(steady).collect(),
    };

    let kept = laps * cut.steps..(laps + 1) * cut.steps;
    let retargeted = |at: usize| {
        let mut pose = retarget(&placed(&poses[at], undone(roots[at])), &fit);
        // A hoof points as it does at rest, whichever way that is.
        pose.feet.iter_mut().for_each(|foot| foot.heading = 0.0);
        (roots[kept.start].to(roots[at]), pose)
    };
    let samples: Vec<_> = (kept.start..=kept.end).map(retargeted).collect();
    let mut clip = Clip::new(take.name.clone(), cut.duration, &samples);
    (clip.looped, clip.contacts) = (looped, planted.into_iter().map(|runs| cut.in_seconds(runs, &kept)).collect());
    clip.authored = authored(take, cut.range(raw), understood(take, (build, own.is_some())));
    Ok(Made { clip, frames: cut.frames, on_the_spot: pace.is_some() })
}

/// The metres in one of a take's units.
fn unit(take: &TakeSource, (build, is_own): (&Build, bool)) -> f32 {
    take.reading.metres_per_unit.filter(|_| !is_own).unwrap_or(build.space.metres_per_unit) as f32
}

/// A build, on the take's own joints.
fn understood(take: &TakeSource, (build, is_own): (&Build, bool)) -> Understood {
    let (skeleton, upright) = (&take.character.skeleton, build.stood_from_file.rotation);
    let names: Vec<_> = skeleton.joints().iter().map(|joint| Name::new(&joint.name)).collect();
    let mut reference: Vec<_> = skeleton.rest_model().iter().map(|joint| upright * joint.rotation).collect();
    for (at, rest) in build.rest.iter().enumerate() {
        build.namesake(JointId(at as u16), &names).into_iter().for_each(|own| reference[own.index()] = rest.rotation);
    }
    let roles = build.roles().into_iter().filter_map(|(role, joint)| Some((role, build.namesake(joint, &names)?)));
    let roles: Vec<_> = roles.collect();
    let twins = if is_own { build.twins(skeleton) } else { twins(&roles, &names) };
    Understood { upright, scale: unit(take, (build, is_own)) * build.to_standard(), reference, roles, twins }
}

/// The take's poses in its own world: upright, at the standard size. A take with no skin has no build of its own, and
/// poses the joints of the cast's that have the same names.
fn sample(
    (take, raw): (&TakeSource, &RawClip),
    (build, is_own): (&Build, bool),
    cut: &Cut,
    morphs: &[String],
) -> Result<Vec<MotionPose>> {
    let skeleton = &take.character.skeleton;
    let names: Vec<_> = skeleton.joints().iter().map(|joint| Name::new(&joint.name)).collect();
    if !build.shares_joints(&names) {
        let error = Diagnostic::error("the cast's body is no person, and this take has neither its joints nor a skin");
        let hint = "export an animal's take with its mesh; if the body is a person, give it its `up` axis or a `map`";
        return Err(error.hint(hint).into());
    }
    let sources: Vec<_> = (0..build.rest.len() as u16).map(|at| build.namesake(JointId(at), &names)).collect();
    let (unit, size) = (unit(take, (build, is_own)), build.to_standard());
    let curves: Vec<_> = morphs.iter().map(|name| raw.morphs.iter().find(|curve| curve.morph == *name)).collect();
    let described = |seconds: f32| {
        let pose = raw.model_pose(skeleton, seconds);
        let posed = |joint: usize| {
            let stood = |own: Rigid| build.stood_from_file * Rigid { translation: own.translation * unit, ..own };
            sources[joint].map_or(build.rest[joint], |source| stood(pose[source.index()]))
        };
        let turn = |joint: usize| (posed(joint).rotation * build.rest[joint].rotation.conjugate()).normalize();
        let mut turns: Vec<_> = (0..build.rest.len()).map(turn).collect();
        for &(joint, anchor) in build.order.iter().filter(|(joint, _)| sources[joint.index()].is_none()) {
            turns[joint.index()] = anchor.map_or(Quat::IDENTITY, |anchor| turns[anchor.index()]);
        }
        let (hips, heading) = (build.hips.index(), twist_about_y(turns[build.hips.index()]));
        let foot = |leg: &super::legs::Chain| {
            let (ankle, footprint) = (leg.foot().index(), Quat::from_rotation_y(heading));
            let place = (posed(ankle).translation - leg.sole.ankle(turns[ankle], footprint)) * size;
            Foot { place: plan(place), clearance: place.y, heading }
        };
        let pelvis: Vec3 = (posed(hips).translation - turns[hips] * (build.at(build.hips) - build.pelvis())) * size;
        let morphs = curves.iter().map(|curve| curve.map_or(0.0, |curve| curve.weight.at(seconds))).collect();
        MotionPose { feet: build.legs.iter().map(foot).collect(), turns, pelvis, morphs }
    };
    Ok(cut.times(raw).map(described).collect())
}

/// The rest pose, held, for a cast whose clips have no way to stand.
pub(super) fn stand(name: String, motion: &Build, morphs: usize) -> Clip {
    const SECONDS: f32 = 4.0;
    let size = motion.to_standard();
    let foot = |leg: &super::legs::Chain| Foot { place: plan(motion.at(leg.foot())) * size, ..Foot::default() };
    let pose = MotionPose {
        turns: vec![Quat::IDENTITY; motion.rest.len()],
        pelvis: motion.pelvis() * size,
        feet: motion.legs.iter().map(foot).collect(),
        morphs: vec![0.0; morphs],
    };
    let mut clip = Clip::new(name, SECONDS, &[(Root::default(), pose.clone()), (Root::default(), pose)]);
    (clip.looped, clip.contacts) = (true, vec![std::iter::once(0.0..SECONDS).collect(); motion.legs.len()]);
    clip
}
