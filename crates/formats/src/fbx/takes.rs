//! Takes, with their layers merged.
//!
//! Euler curves are followed on each frame, however far they turn between keys. Between two frames a rotation takes the
//! short way, so a curve that jumps by a turn from one frame to the next shows no snap.

use std::collections::HashSet;

use glam::DAffine3;
use walla_anim::{BAKED_RATE, RawClip, is_capture};
use walla_base::{Diagnostic, Diagnostics, Place, Result, files};

use super::file::{File, label, rotation, vector};
use super::nodes::{self, index};
use super::shapes::Shapes;
use crate::graph::{Frames, Joints};
use crate::sequence::no_clip;

/// No take is sampled more often than this in a second.
const HIGHEST_RATE: f64 = 1000.0;

pub(super) struct Take<'a> {
    file: &'a File<'a>,
    pub stack: &'a ufbx::AnimStack,
    baked: ufbx::BakedAnimRoot,
    /// Its first and last times, on the file's clock.
    pub span: [f64; 2],
    /// Keys a second, if they are baked.
    key_rate: Option<f64>,
    /// Whether several layers have keys. Those of one need not lie where another's do, so all are taken to be sparse.
    is_layered: bool,
    /// The IDs of the elements that have a curve which moves and is not baked.
    sparse: HashSet<u32>,
}

impl<'a> Take<'a> {
    /// Those that have keys.
    pub fn all(file: &'a File) -> Result<Vec<Self>> {
        keyed(file).map(|stack| Self::new(file, stack)).collect()
    }

    /// The one that is named, or else the one that was open, or else the first.
    pub fn one(file: &'a File, wanted: Option<&str>, diagnostics: &mut Diagnostics) -> Result<Option<Self>> {
        let named = |name: &str| keyed(file).find(|stack| stack.element.name == name);
        if let Some(name) = wanted {
            let stack = named(name).ok_or_else(|| no_clip(wanted, keyed(file).map(|stack| &*stack.element.name)))?;
            return Self::new(file, stack).map(Some);
        }
        let document = file.scene.metadata.scene_props.find_prop("ActiveAnimStackName");
        let Some(stack) = document.and_then(|prop| named(&prop.value_str)).or_else(|| keyed(file).next()) else {
            return Ok(None);
        };
        let others =
            keyed(file).map(|other| &other.element).filter(|other| other.element_id != stack.element.element_id);
        diagnostics.extend(file.left_out(&format!("the take {:?} is played, and not", &*stack.element.name), others));
        Self::new(file, stack).map(Some)
    }

    fn new(file: &'a File, stack: &'a ufbx::AnimStack) -> Result<Self> {
        let place = Place::within(file.path, label(&stack.element));
        let fault = |cause: &str| Diagnostic::error(cause).at(place.clone());
        if curves(stack).flat_map(|curve| curve.keyframes.iter()).any(|key| !(key.value + key.time).is_finite()) {
            return Err(fault("a key is not a finite number").into());
        }
        let first = curves(stack).map(|curve| curve.min_time).fold(f64::MAX, f64::min);
        let last = curves(stack).map(|curve| curve.max_time).fold(f64::MIN, f64::max);
        // A take's stated span is often the whole timeline, and several takes may share one long set of curves.
        let within = [first.max(stack.time_begin), last.min(stack.time_end)];
        let span = if within[0] < within[1] { within } else { [first, last.max(first)] };
        let key_rate =
            curves(stack).max_by_key(|curve| curve.keyframes.len()).and_then(|curve| baked_rate(curve, file.rate));
        let frames = Frames::spanning([first, last], file.rate).map_err(|error| error.or_at(&place))?;
        file.budget.poses(curves(stack).count().div_ceil(3), frames.count).map_err(|error| error.or_at(&place))?;
        let options = ufbx::BakeOpts {
            resample_rate: file.rate.max(key_rate.unwrap_or(0.0)),
            minimum_sample_rate: BAKED_RATE,
            max_keyframe_segments: 2 * frames.count * (key_rate.unwrap_or(0.0) / file.rate).ceil().max(1.0) as usize,
            ..Default::default()
        };
        let baked =
            ufbx::bake_anim(&file.scene, &stack.anim, options).map_err(|_| fault("its curves cannot be evaluated"))?;
        let is_sparse = |curve: &ufbx::Ref<ufbx::AnimCurve>| {
            curve.min_value != curve.max_value && baked_rate(curve, file.rate).is_none()
        };
        let props = stack.layers.iter().flat_map(|layer| layer.anim_props.iter());
        let is_layered = stack.layers.iter().filter(|layer| !layer.anim_props.is_empty()).count() > 1;
        let sparse = props.filter(|prop| is_layered || prop.anim_value.curves.iter().flatten().any(is_sparse));
        Ok(Self {
            file,
            stack,
            baked,
            span,
            key_rate,
            is_layered,
            sparse: sparse.map(|prop| prop.element.element_id).collect(),
        })
    }

    fn keys(&self, node: &ufbx::Node) -> Option<&ufbx::BakedNode> {
        let at = self.baked.nodes.binary_search_by_key(&index(node), |keys| keys.typed_id as usize);
        at.ok().map(|at| &self.baked.nodes[at])
    }

    fn local(&self, node: &ufbx::Node, seconds: f64) -> ufbx::Transform {
        // ufbx bakes no frame that is within half a frame of a key, so sparse keys are evaluated as they are.
        if self.sparse.contains(&node.element.element_id) {
            return node.evaluate_transform(&self.stack.anim, seconds);
        }
        self.keys(node).map_or(node.local_transform, |keys| ufbx::Transform {
            translation: ufbx::evaluate_baked_vec3(&keys.translation_keys, seconds),
            rotation: ufbx::evaluate_baked_quat(&keys.rotation_keys, seconds),
            scale: ufbx::evaluate_baked_vec3(&keys.scale_keys, seconds),
        })
    }

    /// Whether it ever takes a node from where the file has it.
    pub fn moves(&self, node: &ufbx::Node) -> bool {
        let own = &node.local_transform;
        let strays = |keys: &[ufbx::BakedVec3], from: ufbx::Vec3| {
            keys.iter().any(|key| vector(key.value).distance(vector(from)) > 1e-6 * (1.0 + vector(from).length()))
        };
        let turns =
            |key: &ufbx::BakedQuat| (rotation(key.value) * rotation(own.rotation).conjugate()).xyz().length() > 1e-6;
        self.keys(node).is_some_and(|keys| {
            strays(&keys.translation_keys, own.translation)
                || strays(&keys.scale_keys, own.scale)
                || keys.rotation_keys.iter().any(turns)
        })
    }

    /// model_from_node for every node.
    pub fn pose(&self, seconds: f64) -> Vec<DAffine3> {
        nodes::pose(self.file, |node| self.local(node, seconds))
    }

    /// Its frames, or its baked keys if those are closer together.
    pub fn frames(&self) -> Result<Frames> {
        let key_rate = self.key_rate.filter(|&rate| !self.is_layered || is_capture(rate, 0.0));
        Frames::spanning(self.span, self.file.rate.max(key_rate.unwrap_or(0.0)))
    }

    pub fn clip(&self, joints: &Joints, shapes: &Shapes) -> Result<RawClip> {
        let (frames, name) = (self.frames()?, &self.stack.element.name);
        let is_capture = self.key_rate.is_some_and(|rate| is_capture(rate, self.span[1] - self.span[0]));
        let mut clip = RawClip {
            name: if name.is_empty() { files::stem(self.file.path) } else { name.to_string() },
            start: frames.seconds(0),
            rate: is_capture.then_some(frames.rate as f32),
            ..joints.sampled_clip(&frames.times(), |at| self.pose(frames.seconds(at)))?
        };
        joints.key_morphs(&mut clip, &shapes.curves(self, frames));
        if !is_capture {
            clip.rig = super::authored::read(self.file, self, (joints, shapes), &clip);
        }
        Ok(clip)
    }
}

fn keyed<'a>(file: &'a File) -> impl Iterator<Item = &'a ufbx::AnimStack> {
    file.scene.anim_stacks.iter().map(|stack| &**stack).filter(|stack| curves(stack).next().is_some())
}

/// Those of a take's curves that have keys.
fn curves(stack: &ufbx::AnimStack) -> impl Iterator<Item = &ufbx::AnimCurve> {
    let values = stack.layers.iter().flat_map(|layer| layer.anim_props.iter()).map(|prop| &prop.anim_value);
    values
        .flat_map(|value| value.curves.iter().flatten())
        .map(|curve| &**curve)
        .filter(|curve| !curve.keyframes.is_empty())
}

/// A curve's keys a second, if most of them are close together and evenly spaced.
fn baked_rate(curve: &ufbx::AnimCurve, frame_rate: f64) -> Option<f64> {
    let mut gaps: Vec<f64> = curve.keyframes.windows(2).map(|pair| pair[1].time - pair[0].time).collect();
    gaps.sort_by(f64::total_cmp);
    let rate = gaps.get(gaps.len() / 2)?.recip();
    let is_even = gaps.len() >= 8 && (gaps[gaps.len() / 4] * rate - 1.0).abs() < 0.01;
    let snapped =
        [frame_rate, rate.round()].into_iter().find(|usual| (rate / usual - 1.0).abs() < 1e-4).unwrap_or(rate);
    (is_even && (BAKED_RATE..=HIGHEST_RATE).contains(&rate)).then_some(snapped)
}
