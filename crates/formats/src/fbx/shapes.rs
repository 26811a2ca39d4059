//! Blend shapes and their weights.

use std::collections::BTreeMap;

use glam::Vec3;
use walla_anim::{Curve, MorphCurve};
use walla_rig::Morph;

use super::file::vector;
use super::takes::Take;
use crate::graph::Frames;

/// The channels that takes move, each with the name of its morph.
#[derive(Default)]
pub(super) struct Shapes<'a> {
    moved: Vec<(String, &'a ufbx::BlendChannel)>,
}

impl<'a> Shapes<'a> {
    /// A mesh's morphs, each with the weight at which the mesh is to hold it: that of the file, unless a take moves it.
    pub fn read(&mut self, mesh: &'a ufbx::Mesh, takes: &[Take]) -> Vec<(Morph, f32)> {
        let mut all = Vec::new();
        for channel in mesh.blend_deformers.iter().flat_map(|deformer| deformer.channels.iter()) {
            // Maya puts the deformer's name first, as in `blendShape1.smile`, and Blender numbers copies, as in `Key.001`.
            let whole = &*channel.element.name;
            let mut name = whole.to_owned();
            for deformer in mesh.blend_deformers.iter().map(|deformer| &*deformer.element.name) {
                whole
                    .strip_prefix(deformer)
                    .and_then(|rest| rest.strip_prefix('.'))
                    .inspect(|rest| name = (*rest).to_owned());
            }
            let is_moved = takes.iter().any(|take| keys(take, channel).next().is_some());
            if is_moved {
                // Morphs of one name share a curve.
                let differs =
                    |other: &ufbx::BlendChannel| takes.iter().any(|take| keys(take, other).ne(keys(take, channel)));
                while self.moved.iter().any(|(known, other)| *known == name && differs(other)) {
                    name.push('_');
                }
                if self.moved.iter().all(|(known, _)| *known != name) {
                    self.moved.push((name.clone(), channel));
                }
            } else if takes.iter().any(|take| moves_a_shape(take, &name)) {
                name += "_still";
            }
            let stops =
                channel.keyframes.iter().map(|key| (key.target_weight as f32, morph(&key.shape, mesh.num_vertices)));
            let morphs = Morph::through(&name, stops.collect());
            let weights = Morph::weights_at(&morphs, if is_moved { 0.0 } else { channel.weight as f32 });
            all.extend(morphs.into_iter().zip(weights));
        }
        all
    }

    /// The weights over some frames of a take.
    pub fn curves(&self, take: &Take, frames: Frames) -> Vec<MorphCurve> {
        self.sampled(&frames.times(), |channel, at| {
            ufbx::evaluate_blend_weight(&take.stack.anim, channel, frames.seconds(at))
        })
    }

    /// The channels that any take moves, with their morphs' names.
    pub fn moved(&self) -> &[(String, &'a ufbx::BlendChannel)] {
        &self.moved
    }

    /// The weights as the file was saved.
    pub fn held(&self) -> Vec<MorphCurve> {
        self.sampled(&[0.0], |channel, _| channel.weight)
    }

    fn sampled(&self, times: &[f32], weight: impl Fn(&ufbx::BlendChannel, usize) -> f64) -> Vec<MorphCurve> {
        let curve = |(name, channel): &(String, &ufbx::BlendChannel)| {
            let values =
                (0..times.len()).map(|at| weight(channel, at) as f32).map(|it| if it.abs() < 1e6 { it } else { 0.0 });
            MorphCurve { morph: name.clone(), weight: Curve::through(times, values.collect(), |a, b| a == b) }
        };
        self.moved.iter().map(curve).filter(|curve| curve.weight.values != [0.0]).collect()
    }
}

/// Whether a take has keys for a channel of some name, on any mesh.
fn moves_a_shape(take: &Take, name: &str) -> bool {
    take.stack.layers.iter().flat_map(|layer| layer.anim_props.iter()).any(|prop| {
        let before = prop.element.name.strip_suffix(name);
        prop.element.type_ == ufbx::ElementType::BlendChannel
            && before.is_some_and(|before| before.is_empty() || before.ends_with('.'))
            && prop.anim_value.curves.iter().flatten().any(|curve| !curve.keyframes.is_empty())
    })
}

/// The times and values of a channel's keys in a take.
fn keys<'a>(take: &Take<'a>, channel: &'a ufbx::BlendChannel) -> impl Iterator<Item = [f64; 2]> + use<'a> {
    let props = take.stack.layers.iter().flat_map(|layer| layer.anim_props.iter());
    let own = props.filter(|prop| prop.element.element_id == channel.element.element_id);
    let curves = own.flat_map(|prop| prop.anim_value.curves.iter().flatten());
    curves.flat_map(|curve| curve.keyframes.iter().map(|key| [key.time, key.value]))
}

/// Its normals are left out: most exporters write zeros, and Walla makes its own.
fn morph(shape: &ufbx::BlendShape, points: usize) -> Morph {
    let offset = |(at, (&point, &offset)): (usize, (&u32, &ufbx::Vec3))| {
        (point, (vector(offset) * shape.offset_weights.get(at).copied().unwrap_or(1.0)).as_vec3())
    };
    let offsets = shape.offset_vertices.iter().zip(shape.position_offsets.iter()).enumerate().map(offset);
    let offsets: BTreeMap<u32, Vec3> =
        offsets.filter(|&(point, offset)| (point as usize) < points && offset != Vec3::ZERO).collect();
    let (vertices, position_offsets) = offsets.into_iter().unzip();
    Morph { vertices, position_offsets, ..Morph::default() }
}
