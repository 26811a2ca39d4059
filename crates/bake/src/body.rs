//! A bake from beginning to end: once without some poses, to judge it by, and then with all.

use glam::Vec3;
use walla_anim::{Curve, JointId, MorphCurve, RawClip, Rigid, Skeleton};
use walla_base::{Diagnostic, Diagnostics, Progress, Result, simd};
use walla_rig::Character;

use crate::correctives::{Fit, Fixes};
use crate::hierarchy::add_joints;
use crate::settings::flag;
use crate::skins::{locked_part, weights_of};
use crate::solver::{GivenBone, Problem, Solution, Solver};
use crate::twins::Twins;
use crate::{Baked, Blend, Errors, MOST_BONES, Settings, Surface};

/// One pose in this many is held out,
const HELD: usize = 10;
/// in this many runs. A pose between two that were trained on would be no test.
const HELD_RUNS: usize = 5;

/// Example poses, in metres with Y up.
#[derive(Clone, Debug, Default)]
pub struct Examples {
    /// The meshes at rest, with their materials and the morphs to keep, and any skeleton.
    pub character: Character,
    /// Whether the meshes' own weights mean anything.
    pub has_weights: bool,
    /// At least one. Each has the file's points of every mesh in turn.
    pub poses: Vec<Vec<Vec3>>,
    /// For each pose, each joint's model_from_joint; or none, if the skeleton's motion is not known.
    pub joints: Vec<Vec<Rigid>>,
    /// Poses a second.
    pub rate: f64,
    /// The first one's frame.
    pub first_frame: i32,
}

fn held_out(count: usize) -> Vec<bool> {
    let (mut held, runs) = (vec![false; count], HELD_RUNS.min(count / HELD));
    for run in 0..runs {
        let length = count / HELD / runs;
        held[(2 * run + 1) * count / (2 * runs) - length / 2..][..length].fill(true);
    }
    held
}

/// The middle of a joint's bone, and how far its skin may lie from there.
pub(crate) fn home_of(skeleton: &Skeleton, rest: &[Rigid], joint: JointId) -> (Vec3, f32) {
    let own = rest[joint.index()].translation;
    let beyond = skeleton[joint].parent.map_or(own, |parent| own + 0.5 * (own - rest[parent.index()].translation));
    let mut ends: Vec<_> = skeleton.children(joint).map(|child| rest[child.index()].translation).collect();
    ends.extend(ends.is_empty().then(|| skeleton[joint].tip.map_or(beyond, |tip| rest[joint.index()].point(tip))));
    let middle = own.midpoint(ends.iter().sum::<Vec3>() / ends.len() as f32);
    (middle, ends.iter().fold(own.distance(middle), |most, end| end.distance(middle).max(most)))
}

/// For each pair of joints, the way between them along the skeleton. The way from a root is left out, as
/// it may lie on the ground.
fn ways(skeleton: &Skeleton) -> Vec<Vec<f32>> {
    let mut all = vec![vec![0.0f32; skeleton.len()]; skeleton.len()];
    for (joint, own) in skeleton.joints().iter().enumerate() {
        let is_bone = own.parent.is_some_and(|parent| skeleton[parent].parent.is_some());
        let length = if is_bone { own.rest.translation.length() } else { 0.0 };
        let above = all[own.parent.map_or(0, JointId::index)][..joint].to_vec();
        for (other, way) in above.into_iter().map(|way| way + length).enumerate() {
            (all[joint][other], all[other][joint]) = (way, way);
        }
    }
    all
}

/// Why there are fewer bones than were asked for, if there are.
pub(crate) fn too_few(placed: usize, wanted: usize) -> Option<Diagnostic> {
    let cause = format!("{placed} of the {wanted} bones were placed, as more would find nothing left to follow");
    (placed < wanted).then(|| Diagnostic::warning(cause))
}

pub(crate) fn check_count(bones: usize) -> Result<()> {
    let cause = format!("{bones} bones is over the limit of {MOST_BONES} in a bake");
    if bones > MOST_BONES { Err(Diagnostic::error(cause).into()) } else { Ok(()) }
}

/// All that the solver's answers are made into rigs with.
struct Job<'a> {
    examples: &'a Examples,
    settings: &'a Settings,
    surface: Surface,
    twins: Twins,
    /// Each point's weights in its file, or none.
    old: Vec<Blend>,
    problem: Problem,
}

impl<'a> Job<'a> {
    fn new(examples: &'a Examples, settings: &'a Settings) -> Result<Self> {
        let Examples { character, poses, joints, .. } = examples;
        let (skeleton, rest) = (&character.skeleton, character.skeleton.rest_model());
        check_count(skeleton.len() + settings.bones)?;
        let old = if examples.has_weights { weights_of(character) } else { Vec::new() };
        let has_locks = settings.locked_meshes.iter().chain(&settings.locked_weights).any(|&flag| flag);
        let fixed = if has_locks { locked_part(&old, settings) } else { Vec::new() };
        let meshes: Vec<_> = character.meshes.iter().map(|part| &part.mesh).collect();
        let surface = Surface::new(&meshes, poses, |a, b| fixed.get(a) != fixed.get(b));
        let moves_of = |(at, rest): (usize, &Rigid)| joints.iter().map(|pose| pose[at] * rest.inverse()).collect();
        let moves: Vec<Vec<_>> = rest.iter().enumerate().map(moves_of).collect();
        let is_locked = |joint: usize| !joints.is_empty() && !flag(&settings.free_bones, joint);
        let is_open = |joint: usize| !flag(&settings.locked_weights, joint);
        let twins = Twins::find(skeleton, &moves, surface.size, |joint| is_locked(joint) && is_open(joint));
        let mut homes: Vec<_> = skeleton.ids().map(|joint| home_of(skeleton, &rest, joint)).collect();
        for joint in 0..homes.len() {
            let ((middle, reach), leader) = (homes[joint], &mut homes[twins.leader(joint)]);
            leader.1 = leader.1.max(0.5 * (leader.0.distance(middle) + reach));
        }
        let bone = |(joint, (moves, home))| GivenBone {
            moves,
            home,
            is_locked: is_locked(joint),
            is_open: is_open(joint) && twins.leader(joint) == joint,
        };
        let given: Vec<_> = moves.into_iter().zip(homes).enumerate().map(bone).collect();
        let (old, fixed): (Vec<_>, _) =
            (surface.gather(&old).into_iter().map(|own| own.1).collect(), surface.gather(&fixed));
        let start = |(point, old): (usize, &Blend)| match fixed.get(point) {
            Some(whole) if whole.len() == old.len() => *whole,
            _ => old.iter().map(|(joint, weight)| (twins.leader(joint), weight)).collect(),
        };
        // Where the motion is known, the weights owe nothing to the file's but their locks.
        let start = old.iter().enumerate().filter(|_| has_locks || joints.is_empty()).map(start).collect();
        let Settings { bones, influences, smooth, .. } = *settings;
        let problem = Problem { given, ways: ways(skeleton), bones, influences, smooth, start, fixed };
        Ok(Self { examples, settings, surface, twins, old, problem })
    }

    fn skeleton(&self, solution: &mut Solution) -> Result<Skeleton> {
        for (point, (blend, old)) in solution.weights.iter_mut().zip(&self.old).enumerate() {
            if self.problem.fixed.get(point).is_none_or(|fixed| fixed != blend) {
                *blend = self.twins.share_out(blend, old, self.settings.influences);
            }
        }
        add_joints(&self.examples.character.skeleton, (&self.surface, solution), ("bone", None))
    }

    fn fit<'s>(&'s self, skeleton: &'s Skeleton, solution: &'s Solution) -> Fit<'s> {
        Fit { surface: &self.surface, examples: &self.examples.poses, skeleton, solution }
    }

    fn errors(&self, fit: &Fit, fixes: &Fixes, poses: &[usize]) -> Errors {
        Errors::of(&self.surface, poses, |pose| fit.both(pose, fixes))
    }

    fn character(&self, fit: &Fit, fixes: Fixes) -> Character {
        let Examples { character, rate, first_frame, .. } = self.examples;
        let mut poses: Vec<_> = (0..fit.examples.len()).map(|pose| fit.pose(pose)).collect();
        let weights: Vec<_> = poses.iter().map(|pose| fixes.drivers.weights(pose)).collect();
        for (at, pose) in poses.iter_mut().enumerate() {
            // A motion that was given is handed back as it came, with none of the solver's rounding.
            let given = self.examples.joints.get(at).into_iter().flatten().zip(&self.problem.given);
            pose.iter_mut().zip(given).filter(|each| each.1.1.is_locked).for_each(|(own, (given, _))| *own = *given);
            fit.skeleton.to_local(pose);
        }
        let mut clip = RawClip::posed(character.name.clone(), *rate, &poses);
        let times: Vec<_> = (0..poses.len()).map(|pose| (pose as f64 / rate) as f32).collect();
        for (at, name) in fixes.drivers.names.iter().enumerate() {
            let weight = Curve::through(&times, weights.iter().map(|all| all[at]).collect(), |a, b| a == b);
            clip.morphs.push(MorphCurve { morph: name.clone(), weight });
        }
        clip.start = f64::from(*first_frame) / rate;
        let mut own =
            Character { skeleton: fit.skeleton.clone(), clips: vec![clip], origin: None, ..character.clone() };
        self.surface.dress(&mut own.meshes, &fit.solution.weights, &fixes.shapes);
        (own.playback.rate, own.playback.drivers.correctives) = (Some(*rate), fixes.drivers);
        own.playback.deformers.clear();
        own
    }

    /// What the user should know of a rig that came of it.
    fn notes(&self, fit: &Fit, fixes: &Fixes) -> impl Iterator<Item = Diagnostic> {
        let (given, wanted) = (&self.examples.character.skeleton, self.settings.correctives);
        let is_idle = |joint: &JointId| {
            let is_leaf = given.children(*joint).next().is_none();
            self.old.is_empty()
                && !is_leaf
                && given[*joint].parent.is_some()
                && self.twins.leader(joint.index()) != joint.index()
        };
        let idle: Vec<_> = given.ids().filter(is_idle).map(|joint| format!("{:?}", given[joint].name)).collect();
        let idle = (!idle.is_empty()).then(|| {
            let (some, more) = (idle[..idle.len().min(4)].join(", "), if idle.len() > 4 { " and others" } else { "" });
            Diagnostic::warning(format!("{some}{more} never move in these poses, so they get no weights"))
                .hint("`walla calisthenic` gives poses that move every joint")
        });
        let made = fixes.shapes.len();
        let spare = (made < wanted).then(|| {
            Diagnostic::warning(format!("{made} of the {wanted} correctives were made, as more would not be seen"))
        });
        idle.into_iter().chain(spare).chain(too_few(fit.skeleton.len() - given.len(), self.settings.bones))
    }
}

/// Fits a skin, any bones and any correctives to example poses. Without a skeleton, at least one bone is asked for.
pub fn bake(
    examples: &Examples,
    settings: &Settings,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<Baked> {
    let (job, held) = (Job::new(examples, settings)?, held_out(examples.poses.len()));
    let (kept, trained): (Vec<_>, Vec<_>) = (0..held.len()).partition(|&pose| held[pose]);
    progress.begin("Baking", Solver::steps(&job.problem) + 1);
    let mut solver = Solver::new(simd::level(), &job.surface, &examples.poses, &held, &job.problem);
    let (mut solution, mut held_out, mut uncorrected) = (solver.solve(progress), None, None);
    if !kept.is_empty() {
        let skeleton = job.skeleton(&mut solution)?;
        let fit = job.fit(&skeleton, &solution);
        let fixes = fit.correctives(&trained, settings.correctives);
        held_out = Some(job.errors(&fit, &fixes, &kept));
        uncorrected = (!fixes.shapes.is_empty()).then(|| job.errors(&fit, &Fixes::default(), &kept));
    }
    let (mut solution, all) = (solver.finish(progress), Vec::from_iter(0..held.len()));
    let skeleton = job.skeleton(&mut solution)?;
    let fit = job.fit(&skeleton, &solution);
    let fixes = fit.correctives(&all, settings.correctives);
    diagnostics.extend(job.notes(&fit, &fixes));
    let (fitted, welded) = (job.errors(&fit, &fixes, &all), job.surface.of_source.len() - job.surface.rest.len());
    progress.advance(1);
    Ok(Baked { character: job.character(&fit, fixes), held_out, uncorrected, fitted, welded })
}
