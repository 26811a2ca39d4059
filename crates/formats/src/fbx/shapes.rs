//! Blend shapes and their weights.

use std::collections::{BTreeMap, HashSet};

use glam::Vec3;
use walla_anim::{Curve, MorphCurve};
use walla_rig::Morph;

use super::file::vector;
use super::takes::Take;
use crate::graph::{Frames, NodeMorphs};

/// The channels that takes move, each with its node and the name of its morph.
#[derive(Default)]
pub(super) struct Shapes<'a> {
    moved: Vec<(usize, String, &'a ufbx::BlendChannel)>,
}

impl<'a> Shapes<'a> {
    /// A mesh's morphs, each with the weight at which the mesh is to hold it: that of the file, unless a take moves it.
    pub fn read(&mut self, (node, mesh): (usize, &'a ufbx::Mesh), takes: &[Take]) -> Vec<(Morph, f32)> {
        let (mut all, mut names) = (Vec::new(), HashSet::new());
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
            while !names.insert(name.clone()) {
                name.push('_');
            }
            let is_moved = takes.iter().any(|take| has_keys(take, channel));
            self.moved.extend(is_moved.then(|| (node, name.clone(), &**channel)));
            let stops =
                channel.keyframes.iter().map(|key| (key.target_weight as f32, morph(&key.shape, mesh.num_vertices)));
            let morphs = Morph::through(&name, stops.collect());
            let weights = Morph::weights_at(&morphs, if is_moved { 0.0 } else { channel.weight as f32 });
            all.extend(morphs.into_iter().zip(weights));
        }
        all
    }

    /// The weights over some frames of a take.
    pub fn curves(&self, take: &Take, frames: Frames) -> NodeMorphs {
        self.sampled(&frames.times(), |channel, at| {
            ufbx::evaluate_blend_weight(&take.stack.anim, channel, frames.seconds(at))
        })
    }

    /// The channels that any take moves, with their nodes and their morphs' names.
    pub fn moved(&self) -> &[(usize, String, &'a ufbx::BlendChannel)] {
        &self.moved
    }

    /// The weights as the file was saved.
    pub fn held(&self) -> NodeMorphs {
        self.sampled(&[0.0], |channel, _| channel.weight)
    }

    fn sampled(&self, times: &[f32], weight: impl Fn(&ufbx::BlendChannel, usize) -> f64) -> NodeMorphs {
        let curve = |(node, name, channel): &(usize, String, &ufbx::BlendChannel)| {
            let values =
                (0..times.len()).map(|at| weight(channel, at) as f32).map(|it| if it.abs() < 1e6 { it } else { 0.0 });
            (*node, MorphCurve { morph: name.clone(), weight: Curve::through(times, values.collect(), |a, b| a == b) })
        };
        self.moved.iter().map(curve).filter(|own| own.1.weight.values != [0.0]).collect()
    }
}

fn has_keys(take: &Take, channel: &ufbx::BlendChannel) -> bool {
    let props = take.stack.layers.iter().flat_map(|layer| layer.anim_props.iter());
    let own = props.filter(|prop| prop.element.element_id == channel.element.element_id);
    own.flat_map(|prop| prop.anim_value.curves.iter().flatten()).any(|curve| !curve.keyframes.is_empty())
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
