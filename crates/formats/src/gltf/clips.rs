//! Animations, with their authored keys carried onto rigid joints.

use glam::{DMat3, Quat, Vec3};
use walla_anim::{Curve, Interpolation, JointCurves, MorphCurve, RawClip, Skeleton};
use walla_base::{Diagnostics, Result, files};

use super::document::Document;
use super::joints::Joints;
use super::json;
use super::meshes::morph_targets;
use super::nodes::rotation_of;

/// A scale that strays by a smaller share than this is an exporter's noise.
const SCALE_NOISE: f32 = 0.01;

pub(super) fn read(
    file: &Document,
    index: usize,
    joints: &Joints,
    skeleton: &Skeleton,
    diagnostics: &mut Diagnostics,
) -> Result<RawClip> {
    let animation = &file.json.animations[index];
    let at = ("animation", index);
    let stem = files::stem(file.path);
    let unnamed = if file.json.animations.len() == 1 { stem } else { format!("{stem}_{index}") };
    let name = animation.name.clone().filter(|name| !name.is_empty()).unwrap_or(unnamed);
    let mut clip = RawClip { name, ..RawClip::default() };
    clip.joints = skeleton.ids().map(|joint| JointCurves { joint, translation: None, rotation: None }).collect();
    let (mut start, mut end) = (f32::INFINITY, f32::NEG_INFINITY);
    for channel in &animation.channels {
        let Some(node) = channel.target.node else { continue };
        let keys = Keys::read(file, file.get(&animation.samplers, ("animation sampler", channel.sampler))?)?;
        (start, end) = (start.min(keys.times[0]), end.max(keys.times[keys.times.len() - 1]));
        let output = keys.sampler.output;
        match (channel.target.path.as_str(), joints.id[node]) {
            ("translation", Some(joint)) => {
                let mut curve = keys.curve(file, file.vectors(output)?)?;
                let parent_from_keys = joints.parent_from_keys(node);
                let linear = |value: Vec3| (parent_from_keys.matrix3 * value.as_dvec3()).as_vec3();
                curve.transform(linear, Some(parent_from_keys.translation.as_vec3()));
                clip.joints[joint.index()].translation = Some(curve);
            }
            ("rotation", Some(joint)) => {
                let mut curve = keys.curve(file, file.floats(output)?.into_iter().map(Quat::from_array).collect())?;
                if !carry_rotations(joints, node, &mut curve) {
                    diagnostics
                        .push(file.warning(("node", node), "uneven scale above a turning joint is approximated"));
                }
                clip.joints[joint.index()].rotation = Some(curve);
            }
            ("scale", _) => {
                let default = joints.nodes.scale[node].as_vec3();
                let strays = |scale: &Vec3| !(*scale / default).abs_diff_eq(Vec3::ONE, SCALE_NOISE);
                if keys.curve(file, file.vectors(output)?)?.values.iter().any(strays) {
                    diagnostics.push(file.warning(at, "animated scale is ignored"));
                }
            }
            ("weights", _) => {
                let (targets, weights) = (morph_targets(file, node)?, file.floats::<1>(output)?.into_flattened());
                for (first, (morph, default)) in targets.iter().enumerate() {
                    let mut weight =
                        keys.curve(file, weights.iter().copied().skip(first).step_by(targets.len()).collect())?;
                    // The mesh already holds its default weights.
                    weight.transform(|value| value, Some(-default));
                    if clip.morphs.iter().all(|known| known.morph != *morph) {
                        clip.morphs.push(MorphCurve { morph: morph.clone(), weight });
                    }
                }
            }
            _ => {}
        }
    }
    clip.duration = (end - start).max(0.0);
    let joint_times = clip.joints.iter_mut().flat_map(|curves| {
        [curves.translation.as_mut().map(|c| &mut c.times), curves.rotation.as_mut().map(|c| &mut c.times)]
    });
    let all_times = joint_times.flatten().chain(clip.morphs.iter_mut().map(|curve| &mut curve.weight.times));
    all_times.flatten().for_each(|time| *time -= start);
    hold_defaults(&mut clip, joints, skeleton);
    Ok(clip)
}

/// Gives one key to whatever has no curve and is not at rest in the default pose.
fn hold_defaults(clip: &mut RawClip, joints: &Joints, skeleton: &Skeleton) {
    fn held<T>(value: T) -> Curve<T> {
        Curve { times: vec![0.0], values: vec![value], interpolation: Interpolation::Step }
    }
    for (node, joint) in joints.kept() {
        let (default, rest, curves) =
            (joints.default_local(node), skeleton[joint].rest, &mut clip.joints[joint.index()]);
        if !default.translation.abs_diff_eq(rest.translation, 1e-5 * rest.translation.length()) {
            curves.translation.get_or_insert_with(|| held(default.translation));
        }
        if (default.rotation * rest.rotation.conjugate()).xyz().length() > 1e-6 {
            curves.rotation.get_or_insert_with(|| held(default.rotation));
        }
    }
    clip.joints.retain(|curves| curves.translation.is_some() || curves.rotation.is_some());
}

/// Turns a node's rotations into its joint's. The map is linear, so it suits slopes too. It is exact, and says so,
/// unless the scale above the node is uneven.
fn carry_rotations(joints: &Joints, node: usize, curve: &mut Curve<Quat>) -> bool {
    let above = joints.parent_from_keys(node).matrix3;
    // A mirror is a turn times -1, and that -1 commutes with every rotation.
    let above = above * above.determinant().signum();
    let turn = rotation_of(above);
    let after = (turn * joints.nodes.rotation[node]).conjugate() * joints.default_local(node).rotation.as_dquat();
    let (before, after) = (turn.as_quat(), after.as_quat());
    curve.transform(|value| before * value * after, None);
    (above / above.y_axis.length()).abs_diff_eq(DMat3::from_quat(turn), SCALE_NOISE.into())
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
