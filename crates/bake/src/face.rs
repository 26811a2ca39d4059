//! Bones in place of a face's morphs.

use glam::{Affine3A, Vec3};
use walla_anim::{JointId, RawClip, Rigid, Skeleton};
use walla_base::{Diagnostic, Diagnostics, Progress, Random, Result, simd};
use walla_rig::{Channel, Character, FaceMove, FaceRow, FaceTable, turn_of};

use crate::body::{check_count, too_few};
use crate::hierarchy::add_joints;
use crate::settings::flag;
use crate::skins::{locked_part, weights_of};
use crate::solver::{GivenBone, Problem, Solution, Solver};
use crate::{Baked, Blend, Errors, Settings, Surface};

/// The table is judged on this many expressions, each of this many controls at once.
const EXPRESSIONS: (usize, usize) = (60, 4);
/// A control leaves a bone alone if it would move no point by this share of the furthest that any control does.
const UNSEEN: f32 = 3e-4;
const RATE: f64 = 24.0;

/// The morphs that spell a face's units, or else all. In-betweens go with none.
fn controls(character: &Character) -> Vec<String> {
    let mut names = character.morph_names();
    names.retain(|name| !walla_rig::Correctives::is_one(name) && !name.contains('@'));
    if names.iter().any(|name| Channel::of_morph(name).is_some_and(|own| own.1)) {
        names.retain(|name| Channel::of_morph(name).is_some_and(|own| own.1));
    }
    names
}

/// The file's points of every mesh in turn, with one morph at 1.
fn shaped(character: &Character, name: &str) -> Vec<Vec3> {
    let mut all = Vec::new();
    for part in &character.meshes {
        let mut points = part.mesh.points().to_vec();
        for morph in part.morphs.iter().filter(|morph| morph.name == name) {
            let offsets = morph.vertices.iter().zip(&morph.position_offsets);
            offsets
                .for_each(|(&at, offset)| points.get_mut(at as usize).into_iter().for_each(|point| *point += offset));
        }
        all.extend(points);
    }
    all
}

/// The joint that has the most of the skin that moves, with all that hangs from it.
fn carrier(skeleton: &Skeleton, weights: &[(usize, Blend)], travel: &[f32]) -> JointId {
    let mut shares = vec![0.0; skeleton.len()];
    for (joint, share) in weights.iter().zip(travel).flat_map(|(own, by)| own.1.iter().map(move |it| (it.0, it.1 * by)))
    {
        skeleton.lineage(JointId(joint as u16)).for_each(|above| shares[above.index()] += share);
    }
    let most = shares.iter().fold(0.0, |most, own| own.max(most));
    skeleton.ids().rfind(|joint| shares[joint.index()] >= 0.8 * most).unwrap_or_default()
}

fn table(
    names: Vec<String>,
    (skeleton, first): (&Skeleton, usize),
    (surface, solution): (&Surface, &Solution),
    least: f32,
) -> FaceTable {
    let rest = skeleton.rest_model();
    let row = |(control, moves): (String, &Vec<Rigid>)| {
        let mut furthest = vec![0.0f32; skeleton.len()];
        for (&point, blend) in surface.rest.iter().zip(&solution.weights) {
            for (bone, weight) in blend.iter().filter(|own| own.0 >= first) {
                furthest[bone] = furthest[bone].max(weight * moves[bone].point(point).distance(point));
            }
        }
        let moved = |joint: JointId| {
            let own = rest[joint.index()].inverse() * moves[joint.index()] * rest[joint.index()];
            FaceMove { joint, turn: turn_of(own.rotation), shift: own.translation }
        };
        FaceRow { control, moves: skeleton.ids().filter(|joint| furthest[joint.index()] > least).map(moved).collect() }
    };
    FaceTable { rows: names.into_iter().zip(&solution.moves).map(row).collect() }
}

/// Replaces the morphs of a face with bones, and a table that moves those. The character is in metres with Y up. Its
/// clip is the face at rest, and then each control at 1.
pub fn bake_face(
    character: &Character,
    settings: &Settings,
    progress: &dyn Progress,
    diagnostics: &mut Diagnostics,
) -> Result<Baked> {
    let (names, skeleton, old) = (controls(character), &character.skeleton, weights_of(character));
    let (rest, poses): (_, Vec<_>) =
        (shaped(character, ""), names.iter().map(|name| shaped(character, name)).collect());
    let travel = |at: usize| poses.iter().fold(0.0, |most, pose| pose[at].distance(rest[at]).max(most));
    let travel: Vec<f32> = (0..rest.len()).map(travel).collect();
    let furthest = travel.iter().fold(0.0, |most, own| own.max(most));
    if furthest == 0.0 {
        return Err(
            Diagnostic::error("this character has no morphs, so its face has nothing for bones to follow").into()
        );
    }
    check_count(skeleton.len() + settings.bones)?;
    // A jaw's joint keeps its skin unless the morphs open the jaw themselves.
    let has_jaw = names.iter().any(|name| Channel::of_morph(name).is_some_and(|own| own.0 == Channel::JAW_OPEN));
    let (head, locked) = (carrier(skeleton, &old, &travel), locked_part(&old, settings));
    let is_freed = |joint: usize| {
        let mut lineage = skeleton.lineage(JointId(joint as u16)).take(if has_jaw { usize::MAX } else { 1 });
        lineage.any(|above| above == head) && !flag(&settings.locked_weights, joint)
    };
    let fixed = |at: usize| match travel[at] > 0.0 && locked[at].len() < old[at].1.len() {
        true => old[at].1.iter().filter(|own| !is_freed(own.0)).collect(),
        false => old[at].1,
    };
    let fixed: Vec<Blend> = (0..rest.len()).map(fixed).collect();
    let meshes: Vec<_> = character.meshes.iter().map(|part| &part.mesh).collect();
    let surface = Surface::new(&meshes, &poses, |a, b| fixed[a] != fixed[b]);
    let fixed = surface.gather(&fixed);
    let start = |fixed: &Blend| {
        fixed.iter().chain([(head.index(), 1.0 - fixed.total())].into_iter().filter(|own| own.1 > 1e-5)).collect()
    };
    let still = |joint: JointId| GivenBone {
        moves: vec![Rigid::IDENTITY; poses.len()],
        is_locked: true,
        is_open: joint == head,
        home: (surface.centre, 10.0 * surface.size),
    };
    let Settings { bones, influences, smooth, .. } = *settings;
    let problem = Problem {
        given: skeleton.ids().map(still).collect(),
        ways: Vec::new(),
        bones,
        influences,
        smooth,
        start: fixed.iter().map(start).collect(),
        fixed,
    };
    progress.begin("Baking", Solver::steps(&problem) - 1);
    let mut solution =
        Solver::new(simd::level(), &surface, &poses, &vec![false; poses.len()], &problem).solve(progress);
    let mut own = Character {
        skeleton: add_joints(skeleton, (&surface, &mut solution), ("face", Some(head)))?,
        origin: None,
        ..character.clone()
    };
    diagnostics.extend(too_few(own.skeleton.len() - skeleton.len(), bones));
    for part in &mut own.meshes {
        part.morphs.retain(|morph| !names.iter().any(|name| morph.name.split('@').next() == Some(name)));
    }
    surface.dress(&mut own.meshes, &solution.weights, &[]);
    let table = table(names, (&own.skeleton, skeleton.len()), (&surface, &solution), UNSEEN * furthest);

    let (locals, binds): (Vec<_>, _) =
        (own.skeleton.joints().iter().map(|joint| joint.rest).collect(), own.skeleton.rest_model());
    let local = |values: &[f32]| {
        let mut pose = locals.clone();
        table.apply(values, &mut pose);
        pose
    };
    let both = |values: Vec<f32>| {
        let (mut pose, mut wanted) = (local(&values), rest.clone());
        own.skeleton.to_model(&mut pose);
        let moves: Vec<Affine3A> =
            pose.iter().zip(&binds).map(|(&own, bind)| (own * bind.inverse()).matrix()).collect();
        for (shape, &value) in poses.iter().zip(&values).filter(|each| *each.1 != 0.0) {
            wanted
                .iter_mut()
                .zip(shape.iter().zip(&rest))
                .for_each(|(point, (to, from))| *point += (to - from) * value);
        }
        [
            surface.gather(&wanted),
            surface.rest.iter().zip(&solution.weights).map(|(&point, blend)| blend.point(&moves, point)).collect(),
        ]
    };
    let alone = |control: usize| (0..poses.len()).map(|at| f32::from(at == control)).collect::<Vec<_>>();
    let mixed = |expression: usize| {
        let (mut values, random) = (vec![0.0; poses.len()], Random::new(expression as u64));
        (0..EXPRESSIONS.1 as u64)
            .for_each(|at| values[random.with(at).index(poses.len())] = random.with(at).with(1).unit());
        values
    };
    let fitted = Errors::of(&surface, &Vec::from_iter(0..poses.len()), |control| both(alone(control)));
    let held_out = Some(Errors::of(&surface, &Vec::from_iter(0..EXPRESSIONS.0), |expression| both(mixed(expression))));
    let frames: Vec<_> =
        std::iter::once(locals.clone()).chain((0..poses.len()).map(|control| local(&alone(control)))).collect();
    own.clips = vec![RawClip::posed(own.name.clone(), RATE, &frames)];
    own.playback.drivers.face.rows.extend(table.rows);
    (own.playback.rate, own.playback.deformers) = (Some(RATE), Vec::new());
    Ok(Baked {
        character: own,
        held_out,
        uncorrected: None,
        fitted,
        welded: surface.of_source.len() - surface.rest.len(),
    })
}
