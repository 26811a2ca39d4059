//! What an animal's clip is: a way to stand, a gait, or something that only a cue should ask for.

use glam::Vec3;
use walla_anim::{Clip, Motion};

use super::Build;
use crate::titles::has_word;
use crate::{ClipFacts, STANDING_SPEED};

/// Animals of every size change from a walk to a trot, and from a trot to a run, at about these speeds for their legs.
/// Metres a second, for the standard leg.
const GAIT_CHANGES: (f32, f32) = (1.55, 3.6);
/// In a trot, each foot lands half a stride after its twin, to within this share of the stride.
const EVEN_BEAT: f32 = 0.1;
/// A head that is under this share of its height at rest is at the grass.
const GRAZING: f32 = 0.55;
const GLANCES: usize = 48;

/// Fills in the facts of the motion's last clip. They have the user's tags, and the strikes against its name.
pub(super) fn describe(motion: &Motion, build: &Build, mut facts: ClipFacts, picked: bool) -> ClipFacts {
    let clip = &motion.clips[motion.clips.len() - 1];
    let (duration, legs) = (clip.duration(), clip.contacts.len());
    let times = || (0..GLANCES).map(|at| duration * at as f32 / GLANCES as f32);
    let share = |holds: &dyn Fn(f32) -> bool| times().filter(|&seconds| holds(seconds)).count() as f32 / GLANCES as f32;
    let gone =
        |seconds: f32| clip.root(seconds).position.distance(clip.root(seconds + duration / GLANCES as f32).position);
    facts.speed = times().map(gone).sum::<f32>() / duration;
    facts.turn = clip.root(duration).heading - clip.root(0.0).heading;
    facts.cycle = clip.looped.then_some([0.0, duration]);
    (facts.travels, facts.stated_tags) = (legs > 0 && facts.speed > STANDING_SPEED, facts.tags.len());

    let planted =
        |seconds: f32| clip.contacts.iter().filter(|all| all.iter().any(|run| run.contains(&seconds))).count();
    let standing = build.pelvis().y * build.to_standard();
    let is_low = legs > 0 && share(&|seconds| clip.pelvis(seconds).y < 0.75 * standing) > 0.125;
    let steps = facts.travels && (clip.looped || !is_low) && clip.contacts.iter().all(|all| !all.is_empty());
    let stands = legs > 0 && !facts.travels && !is_low && share(&|seconds| planted(seconds) + 1 >= legs) > 0.9;
    let is_head_down = |head: f32| share(&|seconds| head_height(clip, build, seconds) < GRAZING * head) > 0.3;
    let grazes = stands && build.neck.last().is_some_and(|&head| is_head_down(build.at(head).y));
    let flies = !facts.travels && clip.looped && share(&|seconds| planted(seconds) == 0) > 0.9 && !is_low;
    let is_pose = !facts.travels && duration < 0.5 && !flies;
    let gait = if steps { gait(&facts.name, clip, facts.speed) } else { "" };

    let is_odd = if facts.travels { !steps || !clip.looped } else { !(stands || legs == 0) || is_pose };
    let doubts = if picked { 0 } else { facts.strikes + 2 * u8::from(is_odd) + u8::from(grazes && facts.strikes == 0) };
    let is_vouched_for = ["idle", "walk", "trot", "run"].iter().any(|tag| facts.has_tag(tag));
    facts.strikes = if is_vouched_for { 0 } else { doubts };
    let found = [
        ("idle", (stands || legs == 0) && !is_pose),
        ("graze", grazes),
        ("fly", flies),
        // Whatever neither stands nor goes would only be in the way of a choice between those.
        ("pose", is_pose || legs > 0 && !stands && !steps && !is_vouched_for),
        (gait, steps),
        ("low", is_low),
        ("special", doubts > 0 && !is_vouched_for && !grazes && !is_pose),
    ];
    facts.add_tags(found);
    facts
}

/// An animator's word for a gait is better than a guess from feet that were keyed by eye.
fn gait(name: &str, clip: &Clip, speed: f32) -> &'static str {
    let landing =
        |leg: usize| clip.contacts[leg].iter().map(|run| run.start).rfind(|&start| start > 0.0).unwrap_or(0.0);
    let lag = ((landing(0) - landing(1)) / clip.duration()).rem_euclid(1.0);
    match () {
        () if has_word(name, "walk amble") => "walk",
        () if has_word(name, "trot jog") => "trot",
        () if has_word(name, "run canter gallop sprint lope bound") => "run",
        () if speed < GAIT_CHANGES.0 => "walk",
        () if speed < GAIT_CHANGES.1 && (lag - 0.5).abs() < EVEN_BEAT => "trot",
        () => "run",
    }
}

/// In the body's own metres.
fn head_height(clip: &Clip, build: &Build, seconds: f32) -> f32 {
    let turns = clip.turns(seconds);
    let anchor = |joint| build.order.iter().find(|each| each.0 == joint).and_then(|each| each.1);
    let bones = std::iter::successors(build.neck.last().copied(), |&joint| anchor(joint)).map(|joint| {
        let (on, from) = anchor(joint).map_or((joint, build.pelvis()), |on| (on, build.at(on)));
        turns(on.index()) * (build.at(joint) - from)
    });
    bones.sum::<Vec3>().y + clip.pelvis(seconds).y / build.to_standard()
}
