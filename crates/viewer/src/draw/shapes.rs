//! A part of a body at one level of detail, in the words that the skinning shader reads.

use glam::{Vec2, Vec3};
use walla_rig::{Morph, SkinnedMesh};

use super::pool::{Word, halves, with_normal};

/// The order in which a body's morphs have their weights on the GPU.
pub struct Slots {
    /// For each morph.
    pub of: Vec<u16>,
    /// How many of them, from the first, are those that looks hold at one weight.
    pub held: usize,
}

impl Slots {
    pub fn new(is_held: &[bool]) -> Self {
        let held = is_held.iter().filter(|&&own| own).count();
        let mut next = [held as u16, 0];
        let slot = |&own: &bool| {
            next[usize::from(own)] += 1;
            next[usize::from(own)] - 1
        };
        Self { of: is_held.iter().map(slot).collect(), held }
    }

    /// Adds some morphs' weights to some words.
    pub fn weigh(&self, morphs: impl Iterator<Item = (usize, f32)>, words: &mut [Word]) {
        let weights: &mut [f32] = bytemuck::cast_slice_mut(words);
        morphs.for_each(|(morph, weight)| weights[usize::from(self.of[morph])] += weight);
    }
}

/// What a part is on every body. For each vertex: its UV and its colour, then its joints. Gives the words for a vertex too.
pub fn topology(SkinnedMesh { mesh, skin, .. }: &SkinnedMesh) -> (Vec<Word>, u32) {
    let stride = 1 + skin.influences.div_ceil(4);
    let (mut words, mut entries) = (vec![[0; 4]; stride * mesh.positions.len()], Vec::new());
    for (vertex, words) in words.chunks_mut(stride).enumerate() {
        let (uv, color) = (mesh.uvs.get(vertex).unwrap_or(&Vec2::ZERO), mesh.colors.get(vertex).unwrap_or(&Vec3::ONE));
        words[0] = [uv.x.to_bits(), uv.y.to_bits(), halves(color.x, color.y), halves(color.z, 1.0)];
        entries.splice(
            ..,
            skin.of(vertex).map(|(joint, weight)| ((weight * 65535.0).round() as u32) << 16 | u32::from(joint.0)),
        );
        entries.sort_unstable_by(|a, b| b.cmp(a));
        words[1..].as_flattened_mut()[..entries.len()].copy_from_slice(&entries);
    }
    (words, stride as u32)
}

/// What it is on one body. For each vertex: its position and its normal, then where its morphs begin, where those that
/// looks hold end, and where all do. The morphs follow.
pub fn shape(SkinnedMesh { mesh, morphs, .. }: &SkinnedMesh, names: &[String], slots: &Slots) -> Vec<Word> {
    let mut entries: Vec<(u32, u16, Word)> = Vec::new();
    for morph in morphs {
        let slot = slots.of[names.iter().position(|name| *name == morph.name).expect("a body names its parts' morphs")];
        entries.extend(morph.vertices.iter().zip(offsets(morph)).map(|(&vertex, (offset, normal))| {
            let unit = offset.abs().max_element().max(1e-9);
            let [x, y, z] = (offset / unit * 32767.0).round().to_array().map(|part| u32::from(part as i16 as u16));
            (vertex, slot, [x | y << 16, z | u32::from(slot) << 16, unit.to_bits(), with_normal(offset, normal)[3]])
        }));
    }
    entries.sort_unstable_by_key(|&(vertex, slot, _)| (vertex, slot));
    let first = 2 * mesh.positions.len();
    let after = |key: (u32, usize)| (first + entries.partition_point(|own| (own.0, usize::from(own.1)) < key)) as u32;
    let vertex = |((&position, &normal), at): ((&Vec3, &Vec3), u32)| {
        [with_normal(position, normal), [after((at, 0)), after((at, slots.held)), after((at + 1, 0)), 0]]
    };
    let vertices = mesh.positions.iter().zip(&mesh.normals).zip(0..).flat_map(vertex);
    vertices.chain(entries.iter().map(|own| own.2)).collect()
}

/// A morph that has every vertex.
pub fn toward(morph: &Morph) -> Vec<Word> {
    offsets(morph).map(|(offset, normal)| with_normal(offset, normal)).collect()
}

fn offsets(morph: &Morph) -> impl Iterator<Item = (Vec3, Vec3)> {
    let normals = morph.normal_offsets.iter().copied().chain(std::iter::repeat(Vec3::ZERO));
    morph.position_offsets.iter().copied().zip(normals)
}

/// A bit for each triangle, or nothing if none is hidden.
pub fn hidden(triangles: &[bool]) -> Vec<Word> {
    let mut words = vec![[0; 4]; if triangles.contains(&true) { triangles.len().div_ceil(128) } else { 0 }];
    for (bits, own) in words.as_flattened_mut().iter_mut().zip(triangles.chunks(32)) {
        *bits = own.iter().rev().fold(0, |all, &one| all << 1 | u32::from(one));
    }
    words
}
