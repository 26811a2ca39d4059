//! Bakes of a tube on a chain of joints, whose right answers are known.

use glam::{Quat, Vec3};
use walla_anim::{Curve, Joint, JointId, MorphCurve, RawClip, Rigid, Skeleton};
use walla_base::{Diagnostics, Random, Silent, simd};
use walla_geom::{Mesh, MeshPiece};
use walla_rig::{Character, Deformer, Morph, Skin, SkinnedMesh};

use crate::solver::{Problem, Solver};
use crate::*;

const JOINTS: usize = 4;
const BONE: f32 = 0.25;
const RINGS: usize = 41;
/// The last vertex of a ring is a copy of the first, as along a seam.
const AROUND: usize = 13;

/// Its weights fade from bone to bone over `blend` metres.
fn tube(blend: f32) -> Character {
    let joint = |at: usize| Joint {
        name: format!("link_{at}"),
        parent: at.checked_sub(1).map(|parent| JointId(parent as u16)),
        rest: Rigid::from_translation(Vec3::Y * BONE * f32::from(at > 0)),
        tip: None,
    };
    let (mut mesh, mut skin) =
        (Mesh { name: "tube".into(), ..Mesh::default() }, Skin { influences: JOINTS, ..Skin::default() });
    for (ring, at) in (0..RINGS).flat_map(|ring| (0..AROUND).map(move |at| (ring, at))) {
        let (y, angle) = (ring as f32 / (RINGS - 1) as f32 + 0.004, (at % (AROUND - 1)) as f32 / (AROUND - 1) as f32);
        mesh.positions.push(Quat::from_rotation_y(angle * std::f32::consts::TAU) * Vec3::new(0.06, y, 0.0));
        let past = |joint: usize| match joint {
            0 => 1.0,
            JOINTS => 0.0,
            _ => ((y - joint as f32 * BONE) / blend + 0.5).clamp(0.0, 1.0),
        };
        skin.joints.extend((0..JOINTS as u16).map(JointId));
        skin.weights.extend((0..JOINTS).map(|joint| past(joint) - past(joint + 1)));
        let [own, up] = [ring, ring + 1].map(|ring| (ring * AROUND + at) as u32);
        mesh.triangles.extend(
            [[own, own + 1, up], [own + 1, up + 1, up]].into_iter().filter(|_| ring + 1 < RINGS && at + 1 < AROUND),
        );
    }
    mesh.pieces = vec![MeshPiece { triangles: 0..mesh.triangles.len() as u32, material: 0 }];
    mesh.compute_normals();
    let skeleton = Skeleton::new((0..JOINTS).map(joint).collect()).unwrap();
    Character { skeleton, meshes: vec![SkinnedMesh { mesh, skin, morphs: Vec::new() }], ..Character::default() }
}

fn dual(mut rig: Character) -> Character {
    rig.playback.deformers = vec![Deformer { dual: vec![1.0; RINGS * AROUND], bound: None }];
    rig
}

/// A pose each second, far from the origin.
fn motion(rig: &Character, seed: u64, count: usize) -> RawClip {
    let pose = |pose: usize| {
        let bent = |(joint, at): (&Joint, u64)| {
            let turn = Vec3::from(
                [0, 1, 2].map(|axis| Random::new(seed).with(pose as u64).with(at).with(axis).between(-0.8, 0.8)),
            );
            let moved = Vec3::X * if at == 0 { pose as f32 * 0.05 } else { 0.0 };
            Rigid { rotation: Quat::from_scaled_axis(turn), translation: joint.rest.translation + moved }
        };
        rig.skeleton.joints().iter().zip(0..).map(bent).collect()
    };
    RawClip::posed("motion".into(), 1.0, &(0..count).map(pose).collect::<Vec<_>>())
}

fn examples(rig: &Character, count: usize) -> Examples {
    let (clip, mut character) = (motion(rig, 1, count), rig.clone());
    character.meshes[0].skin = Skin::default();
    let poses = (0..count).map(|pose| rig.points_at(&clip, pose as f32)).collect();
    let joints = (0..count).map(|pose| clip.model_pose(&rig.skeleton, pose as f32)).collect();
    Examples { character, poses, joints, rate: 1.0, ..Examples::default() }
}

fn boneless(mut examples: Examples) -> Examples {
    (examples.character.skeleton, examples.joints) = Default::default();
    examples
}

fn usual() -> Settings {
    Settings { influences: 4, smooth: 1.0, ..Settings::default() }
}

/// With its warnings.
fn baked(examples: &Examples, settings: &Settings) -> (Baked, String) {
    let mut said = Diagnostics::default();
    let baked = bake(examples, settings, &Silent, &mut said).unwrap();
    (baked, said.into_iter().map(|own| own.cause).collect())
}

fn weight(rig: &Character, vertex: usize, joint: usize) -> f32 {
    rig.meshes[0].skin.of(vertex).filter(|own| own.0.index() == joint).map(|own| own.1).sum()
}

fn rms(one: &[Vec<Vec3>], other: &[Vec<Vec3>]) -> f32 {
    let squares: Vec<_> =
        one.iter().flatten().zip(other.iter().flatten()).map(|(a, b)| a.distance_squared(*b)).collect();
    (squares.iter().sum::<f32>() / squares.len() as f32).sqrt()
}

fn played(rig: &Character, clip: &RawClip, count: usize) -> Vec<Vec<Vec3>> {
    (0..count).map(|pose| rig.points_at(clip, pose as f32)).collect()
}

#[test]
fn a_linear_skin_gets_its_own_weights_back_and_its_seam_is_welded() {
    let rig = tube(0.6);
    let (own, said) = baked(&examples(&rig, 50), &Settings { correctives: 2, ..usual() });
    for (vertex, joint) in (0..RINGS * AROUND).flat_map(|vertex| (0..JOINTS).map(move |joint| (vertex, joint))) {
        assert!((weight(&own.character, vertex, joint) - weight(&rig, vertex, joint)).abs() < 1e-4, "{vertex} {joint}");
    }
    assert!(
        own.held_out.unwrap().worst < 1e-5 && own.welded == RINGS && said.contains("0 of the 2 correctives"),
        "{said}"
    );
}

#[test]
fn points_that_touch_only_at_rest_are_not_welded() {
    let mut rig = tube(0.2);
    rig.meshes[0].skin.weights[..JOINTS].copy_from_slice(&[0.5, 0.5, 0.0, 0.0]);
    let own = baked(&examples(&rig, 20), &usual()).0;
    assert!(own.welded == RINGS - 1 && own.fitted.worst < 1e-5);
}

#[test]
fn with_two_influences_each_point_has_the_best_pair() {
    let examples = examples(&dual(tube(0.6)), 9);
    let own = baked(&examples, &Settings { influences: 2, smooth: 0.0, ..usual() }).0;
    let rest = examples.character.skeleton.rest_model();
    for (point, &place) in examples.character.meshes[0].mesh.positions.iter().enumerate().step_by(7) {
        let error = |[a, b]: [usize; 2], share: f32| {
            let moved = |pose: &[Rigid], joint: usize| (pose[joint] * rest[joint].inverse()).point(place);
            let each = examples
                .joints
                .iter()
                .zip(&examples.poses)
                .map(|(pose, wanted)| moved(pose, a).lerp(moved(pose, b), share).distance_squared(wanted[point]));
            (each.sum::<f32>() / 9.0).sqrt()
        };
        let all = (0..JOINTS * JOINTS)
            .flat_map(|pair| (0..=200).map(move |share| ([pair / JOINTS, pair % JOINTS], share as f32 / 200.0)));
        let best = all.map(|(pair, share)| error(pair, share)).fold(f32::MAX, f32::min);
        assert!(own.fitted.by_point[point] < best * 1.01 + 1e-5, "{point}: {} and {best}", own.fitted.by_point[point]);
    }
}

#[test]
fn placed_bones_find_rigid_pieces_and_the_hinges_between_them() {
    let examples = boneless(examples(&tube(1e-4), 40));
    assert!(baked(&examples, &Settings { bones: 9, ..usual() }).0.held_out.unwrap().worst < 1e-4);
    let own = baked(&examples, &Settings { bones: JOINTS, ..usual() }).0.character;
    let mut hinges: Vec<_> = own.skeleton.rest_model()[1..].iter().map(|joint| joint.translation).collect();
    hinges.sort_by(|a, b| a.y.total_cmp(&b.y));
    assert!(hinges.iter().zip(1..).all(|(own, at)| own.distance(Vec3::Y * BONE * at as f32) < 1e-3), "{hinges:?}");
    assert!(rms(&played(&own, &own.clips[0], 40), &examples.poses) < 1e-4);
}

#[test]
fn the_report_is_what_the_rig_does() {
    let examples = boneless(examples(&dual(tube(0.3)), 30));
    let Baked { character, fitted, .. } = baked(&examples, &Settings { bones: 6, correctives: 3, ..usual() }).0;
    let own = rms(&played(&character, &character.clips[0], 30), &examples.poses);
    assert!(own > 1e-4 && (own / fitted.rms - 1.0).abs() < 0.01, "{own} {}", fitted.rms);
}

#[test]
fn neither_threads_nor_instruction_sets_change_a_bit() {
    let (examples, settings) =
        (boneless(examples(&dual(tube(0.3)), 37)), Settings { bones: 10, correctives: 3, ..usual() });
    let on = |threads: usize| {
        let own = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| baked(&examples, &settings).0);
        (own.character, own.held_out)
    };
    assert!(on(1) == on(5));
    let surface = Surface::new(&[&examples.character.meshes[0].mesh], &examples.poses, |_, _| false);
    let problem = Problem { bones: 10, influences: 4, smooth: 1.0, ..Problem::default() };
    let solved = |level| Solver::new(level, &surface, &examples.poses, &[false; 37], &problem).solve(&Silent);
    assert!(simd::levels().into_iter().all(|level| solved(level.1) == solved(simd::level())));
}

#[test]
fn correctives_halve_the_error_on_new_motion() {
    let rig = dual(tube(0.2));
    let (examples, new) = (examples(&rig, 200), motion(&rig, 2, 30));
    let error = |correctives: usize| {
        let (own, mut clip) = (baked(&examples, &Settings { correctives, ..usual() }).0.character, new.clone());
        let (drivers, times) = (&own.playback.drivers.correctives, Vec::from_iter((0..30).map(|pose| pose as f32)));
        for (at, name) in drivers.names.iter().enumerate() {
            let values = times.iter().map(|&time| drivers.weights(&new.model_pose(&own.skeleton, time))[at]).collect();
            clip.morphs.push(MorphCurve { morph: name.clone(), weight: Curve::through(&times, values, |_, _| false) });
        }
        rms(&played(&own, &clip, 30), &played(&rig, &new, 30))
    };
    assert!(error(16) < 0.5 * error(0), "{} {}", error(16), error(0));
}

#[test]
fn locked_weights_and_bones_stay_as_they_are() {
    let (mut examples, wrong) = (examples(&tube(0.2), 30), tube(0.45));
    (examples.character.meshes, examples.has_weights) = (wrong.meshes.clone(), true);
    let own = baked(&examples, &Settings { locked_weights: vec![true], ..usual() }).0;
    assert!((0..RINGS * AROUND).all(|at| (weight(&own.character, at, 0) - weight(&wrong, at, 0)).abs() < 1e-6));
    assert!(own.fitted.by_point[RINGS * AROUND / 4] > 1e-4 && own.fitted.by_point[RINGS * AROUND * 3 / 4] < 1e-5);
    let own = baked(&examples, &Settings { locked_meshes: vec![true], ..usual() }).0.character;
    assert!(
        (0..RINGS * AROUND)
            .all(|at| (0..JOINTS).all(|joint| (weight(&own, at, joint) - weight(&wrong, at, joint)).abs() < 1e-6))
    );

    let truth = examples.joints.clone();
    examples.joints.iter_mut().for_each(|pose| pose[3].rotation *= Quat::from_rotation_x(0.3));
    let own = baked(&examples, &Settings { free_bones: vec![false, false, false, true], ..usual() }).0.character;
    for (pose, truth) in truth.iter().enumerate() {
        let found = own.clips[0].model_pose(&own.skeleton, pose as f32);
        assert!(found.iter().zip(truth).all(|(a, b)| a.matrix().abs_diff_eq(b.matrix(), 2e-3)), "{pose}");
    }
}

#[test]
fn a_joint_that_never_moves_keeps_its_files_weights_or_is_named() {
    let rig = tube(0.2);
    let mut clip = motion(&rig, 1, 20);
    clip.joints.remove(2);
    let joints = (0..20).map(|pose| clip.model_pose(&rig.skeleton, pose as f32)).collect();
    let examples =
        Examples { character: rig.clone(), poses: played(&rig, &clip, 20), joints, rate: 1.0, ..Examples::default() };
    assert!(baked(&examples, &usual()).1.contains("\"link_2\" never move"));
    let (own, said) = baked(&Examples { has_weights: true, ..examples }, &usual());
    assert!(
        said.is_empty()
            && (0..RINGS * AROUND).all(|at| (weight(&own.character, at, 2) - weight(&rig, at, 2)).abs() < 1e-3)
    );
}

#[test]
fn a_faces_table_gives_its_morphs_and_reads_them_back() {
    let mut rig = tube(1e-4);
    for (at, way) in [Vec3::X, Vec3::Z, Vec3::new(0.5, 1.0, 0.0)].into_iter().enumerate() {
        let swell =
            |point: &Vec3| way * 0.01 * (1.0 - ((point.y - 0.83 - 0.04 * at as f32) / 0.06).powi(2)).max(0.0).powi(2);
        let offsets: Vec<_> = rig.meshes[0].mesh.positions.iter().map(swell).collect();
        rig.meshes[0].morphs.push(Morph::sparse(&format!("swell_{at}"), &offsets, 0.0));
    }
    let own =
        bake_face(&rig, &Settings { bones: 4, ..usual() }, &Silent, &mut Diagnostics::default()).unwrap().character;
    let (values, table) = ([0.7, 0.0, 0.35], &own.playback.drivers.face);
    let rest: Vec<_> = own.skeleton.joints().iter().map(|joint| joint.rest).collect();
    let mut pose = rest.clone();
    table.apply(&values, &mut pose);
    let curve = |(morph, value): (&Morph, f32)| MorphCurve { morph: morph.name.clone(), weight: Curve::held(value) };
    let wanted = RawClip { morphs: rig.meshes[0].morphs.iter().zip(values).map(curve).collect(), ..RawClip::default() };
    let (wanted, still) = (played(&rig, &wanted, 1), played(&rig, &RawClip::default(), 1));
    let error = rms(&played(&own, &RawClip::posed(String::new(), 1.0, &[pose.clone()]), 1), &wanted);
    assert!(own.meshes[0].morphs.is_empty() && error < 0.03 * rms(&still, &wanted), "{error}");
    assert!(table.joints().iter().all(|&joint| own.skeleton[joint].parent == Some(JointId(3))));
    assert!(table.read(&rest, [pose])[0].iter().zip(values).all(|(own, value)| (own - value).abs() < 1e-3));
}

#[test]
fn a_calisthenic_takes_each_control_alone_to_both_ends() {
    let controls =
        [([-1.0, 2.0], 0.0), ([0.0, 1.0], 1.0), ([3.0, 3.0], 3.0)].map(|(range, rest)| Control { range, rest });
    let poses = calisthenic(&controls, Some(20));
    let alone = [[0.0, 1.0, 3.0], [-1.0, 1.0, 3.0], [2.0, 1.0, 3.0], [0.0, 0.0, 3.0]];
    assert!(poses.len() == 24 && poses[0] == alone[0] && alone.iter().all(|own| poses.contains(&own.to_vec())));
    assert!(
        poses
            .iter()
            .all(|pose| pose.iter().zip(controls).all(|(value, own)| (own.range[0]..=own.range[1]).contains(value)))
    );
    assert!(poses.iter().any(|pose| pose[0] != 0.0 && pose[1] != 1.0));
}

#[test]
fn two_points_that_change_places_are_found_in_any_unit() {
    let rig = tube(0.2);
    let (mesh, mut poses) = (&rig.meshes[0].mesh, examples(&rig, 5).poses);
    poses.iter_mut().flatten().for_each(|point| *point *= 100.0);
    assert_eq!(out_of_order(&[mesh], &poses), None);
    poses[3].swap(30, 400);
    assert_eq!(out_of_order(&[mesh], &poses), Some([3, 30, 2]));
}
