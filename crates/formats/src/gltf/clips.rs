//! Animations, with their authored keys carried onto rigid joints.

use glam::{DMat3, Quat, Vec3};
use walla_anim::{Curve, Interpolation, JointCurves, MorphCurve, NodeKeys, RawClip, RigKeys, Rigid, Skeleton, Spline};
use walla_base::{Result, files, limits};

use super::document::Document;
use super::json;
use super::meshes::morph_targets;
use super::nodes::Local;
use crate::graph::{Joints, Kind, NodeMorphs};

/// A scale that strays by a smaller share than this is an exporter's noise, and not worth the authored keys.
const SCALE_NOISE: f32 = 1e-3;
/// Keys a second for joints whose motion has to be sampled. Every usual frame rate but 25 divides it.
const SAMPLE_RATE: f32 = 120.0;

/// A node's own curves.
#[derive(Clone, Default)]
pub(super) struct Tracks {
    translation: Option<Curve<Vec3>>,
    rotation: Option<Curve<Quat>>,
    scale: Option<Curve<Vec3>>,
}

impl Tracks {
    pub fn at(&self, default: Local, seconds: f32) -> Local {
        Local {
            translation: self.translation.as_ref().map_or(default.translation, |curve| curve.at(seconds).as_dvec3()),
            rotation: self.rotation.as_ref().map_or(default.rotation, |curve| curve.at(seconds).as_dquat().normalize()),
            scale: self.scale.as_ref().map_or(default.scale, |curve| curve.at(seconds).as_dvec3()),
        }
    }
}

pub(super) fn read(file: &Document, index: usize, (joints, skeleton): (&Joints, &Skeleton)) -> Result<RawClip> {
    let (mut clip, tracks, morphs) = authored(file, index)?;
    joints.key_morphs(&mut clip, &morphs);
    let defaults: Vec<_> = file.json.nodes.iter().map(Local::of).collect();
    // Under a scale that changes, or an uneven one that is turned in, a joint's motion is no linear map of its keys.
    let mut is_sampled = vec![false; tracks.len()];
    for (node, joint) in joints.kept() {
        let Tracks { mut translation, mut rotation, scale } = tracks[node].clone();
        let parent_from_keys = joints.parent_from_keys(node);
        if let Some(curve) = &mut translation {
            let linear = |value: Vec3| (parent_from_keys.matrix3 * value.as_dvec3()).as_vec3();
            curve.transform(linear, Some(parent_from_keys.translation.as_vec3()));
        }
        let strays = |scale: &Vec3| !(*scale / defaults[node].scale.as_vec3()).abs_diff_eq(Vec3::ONE, SCALE_NOISE);
        is_sampled[node] = rotation.as_mut().is_some_and(|curve| !carry_rotations(joints, node, defaults[node], curve))
            || scale.is_some_and(|curve| curve.values.iter().any(strays))
            || joints.graph.parent[node].is_some_and(|parent| is_sampled[parent]);
        clip.joints.push(JointCurves { joint, translation, rotation });
    }
    hold_defaults(&mut clip, joints, skeleton);
    keep_other_nodes(joints, (&tracks, &defaults), &mut clip.rig);
    if is_sampled.contains(&true) {
        let steps = (clip.duration * SAMPLE_RATE).ceil() as u64;
        limits::FRAMES.check(steps).map_err(|error| error.or_at(&file.place(("animation", index))))?;
        let times: Vec<_> = (0..=steps).map(|step| (step as f32 / SAMPLE_RATE).min(clip.duration)).collect();
        let sampled = joints.sampled_clip(&times, |at| {
            let locals = tracks.iter().zip(&defaults).map(|(own, &default)| own.at(default, times[at]).matrix());
            joints.graph.to_model(locals.collect())
        })?;
        let is_sampled: Vec<_> = joints.kept().map(|(node, _)| is_sampled[node]).collect();
        let resampled = clip.joints.iter().map(|curves| curves.joint).filter(|joint| is_sampled[joint.index()]);
        clip.rig.joints = resampled.map(|joint| (joint, clip.keys_of(joint))).collect();
        clip.joints.retain(|curves| !is_sampled[curves.joint.index()]);
        clip.joints.extend(sampled.joints.into_iter().filter(|curves| is_sampled[curves.joint.index()]));
        clip.stretches = sampled.stretches;
    }
    Ok(clip)
}

/// An animation as a clip that has only its name and times so far, and the curves of each node and of their morphs.
pub(super) fn authored(file: &Document, index: usize) -> Result<(RawClip, Vec<Tracks>, NodeMorphs)> {
    let animation = &file.json.animations[index];
    let stem = files::stem(file.path);
    let unnamed = if file.json.animations.len() == 1 { stem } else { format!("{stem}_{index}") };
    let name = animation.name.clone().filter(|name| !name.is_empty()).unwrap_or(unnamed);
    let mut clip = RawClip { name, ..RawClip::default() };
    let mut channels = Vec::new();
    for channel in &animation.channels {
        let Some(node) = channel.target.node else { continue };
        let keys = Keys::read(file, file.get(&animation.samplers, ("animation sampler", channel.sampler))?)?;
        channels.push((node, channel.target.path.as_str(), keys));
    }
    let start = channels.iter().map(|(.., keys)| keys.times[0]).reduce(f32::min).unwrap_or(0.0);
    let mut tracks = vec![Tracks::default(); file.json.nodes.len()];
    let mut morphs = Vec::new();
    clip.start = start.into();
    for (node, path, mut keys) in channels {
        keys.times.iter_mut().for_each(|time| *time -= start);
        clip.duration = clip.duration.max(keys.times[keys.times.len() - 1]);
        let output = keys.sampler.output;
        match path {
            "translation" => tracks[node].translation = Some(keys.curve(file, file.vectors(output)?)?),
            "scale" => tracks[node].scale = Some(keys.curve(file, file.vectors(output)?)?),
            "rotation" => {
                let values = file.floats(output)?.into_iter().map(Quat::from_array).collect();
                tracks[node].rotation = Some(keys.curve(file, values)?);
            }
            "weights" => {
                let (targets, weights) = (morph_targets(file, node)?, file.floats::<1>(output)?.into_flattened());
                for (first, (morph, default)) in targets.iter().enumerate() {
                    let mut weight =
                        keys.curve(file, weights.iter().copied().skip(first).step_by(targets.len()).collect())?;
                    // The mesh already holds its default weights.
                    weight.transform(|value| value, Some(-default));
                    morphs.push((node, MorphCurve { morph: morph.clone(), weight }));
                }
            }
            _ => {}
        }
    }
    Ok((clip, tracks, morphs))
}

/// Gives one key to whatever has no curve and is not at rest in the default pose.
fn hold_defaults(clip: &mut RawClip, joints: &Joints, skeleton: &Skeleton) {
    for (node, joint) in joints.kept() {
        let (default, rest, curves) =
            (joints.default_local(node), skeleton[joint].rest, &mut clip.joints[joint.index()]);
        if !default.translation.abs_diff_eq(rest.translation, 1e-5 * rest.translation.length()) {
            curves.translation.get_or_insert_with(|| Curve::held(default.translation));
        }
        if (default.rotation * rest.rotation.conjugate()).xyz().length() > 1e-6 {
            curves.rotation.get_or_insert_with(|| Curve::held(default.rotation));
        }
    }
    clip.joints.retain(|curves| curves.translation.is_some() || curves.rotation.is_some());
}

/// Turns a node's rotations into its joint's. The map is linear, so it suits slopes too. It is exact, and says so,
/// unless the scale above the node is uneven.
fn carry_rotations(joints: &Joints, node: usize, default: Local, curve: &mut Curve<Quat>) -> bool {
    let [before, after] = joints.turns_around(node, default.rotation, joints.default_local(node).rotation);
    curve.transform(|value| before * value * after, None);
    let above = joints.parent_from_keys(node).matrix3;
    let even = above / above.y_axis.length() * above.determinant().signum();
    even.abs_diff_eq(DMat3::from_quat(before.as_dquat()), SCALE_NOISE.into())
}

/// Keeps the keys of the nodes that are no joints: as goals, or else as a control for each number.
fn keep_other_nodes(joints: &Joints, (tracks, defaults): (&[Tracks], &[Local]), rig: &mut RigKeys) {
    let is_other = |&node: &usize| joints.id[node].is_none() && joints.graph.nodes[node].kind == Kind::Empty;
    for node in (0..tracks.len()).filter(is_other) {
        let (Tracks { translation, rotation, .. }, name) = (&tracks[node], &joints.graph.nodes[node].name);
        let (translation, rotation) = (translation.as_ref().map(Spline::from), rotation.as_ref().map(Spline::from));
        if joints.is_goal(node) {
            let (scale, turn, place) = joints.parent_from_keys(node).to_scale_rotation_translation();
            let translation = translation.or(Some(Spline::held(defaults[node].translation.as_vec3())));
            let rotation = rotation.or(Some(Spline::held(defaults[node].rotation.as_quat())));
            let mut keys = NodeKeys { translation, rotation, euler: None };
            keys.transform(scale.x as f32, Rigid { rotation: turn.as_quat(), translation: place.as_vec3() });
            rig.goals.push((name.clone(), keys));
            continue;
        }
        for (at, axis) in ["x", "y", "z", "w"].into_iter().enumerate() {
            let moves = translation.as_ref().filter(|_| at < 3).map(|keys| ("translation", keys.map(|it| it[at])));
            let turns = rotation.as_ref().map(|keys| ("rotation", keys.map(|it| it.to_array()[at])));
            rig.controls
                .extend(moves.into_iter().chain(turns).map(|(path, keys)| (format!("{name}.{path}.{axis}"), keys)));
        }
    }
}

/// A sampler with its checked times.
struct Keys<'a> {
    sampler: &'a json::Keys,
    times: Vec<f32>,
}

impl<'a> Keys<'a> {
    fn read(file: &Document, sampler: &'a json::Keys) -> Result<Self> {
        let times = file.floats::<1>(sampler.input)?.into_flattened();
        if times.is_empty() || !times.is_sorted() {
            return Err(file.error(("accessor", sampler.input), "key times must be there, and must not fall"));
        }
        Ok(Self { sampler, times })
    }

    fn curve<T: Copy>(&self, file: &Document, values: Vec<T>) -> Result<Curve<T>> {
        let (times, kind) = (self.times.clone(), self.sampler.interpolation.as_str());
        let needed = times.len() * if kind == "CUBICSPLINE" { 3 } else { 1 };
        if values.len() != needed {
            let cause = format!("it has {} values, but its keys need {needed}", values.len());
            return Err(file.error(("accessor", self.sampler.output), cause));
        }
        Ok(match kind {
            "CUBICSPLINE" => {
                let (values, slopes) = values.chunks_exact(3).map(|key| (key[1], [key[0], key[2]])).unzip();
                Curve { times, values, interpolation: Interpolation::Cubic(slopes) }
            }
            "STEP" => Curve { times, values, interpolation: Interpolation::Step },
            _ => Curve { times, values, interpolation: Interpolation::Linear },
        })
    }
}
