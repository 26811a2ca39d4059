//! Between the solver's weights and a character's meshes.

use glam::Vec3;
use walla_anim::JointId;
use walla_rig::{Character, Morph, Skin, SkinnedMesh};

use crate::settings::flag;
use crate::{Blend, Settings, Surface};

/// Each of a character's points, mesh after mesh: its mesh, and its weights.
pub(crate) fn weights_of(character: &Character) -> Vec<(usize, Blend)> {
    let of_mesh = |(at, part): (usize, &SkinnedMesh)| {
        let blend = |point: usize| part.skin.of(point).map(|(joint, weight)| (joint.index(), weight)).collect();
        (0..part.mesh.points().len()).map(|point| (at, blend(point))).collect::<Vec<_>>()
    };
    character.meshes.iter().enumerate().flat_map(of_mesh).collect()
}

/// The part of each of those that the settings lock.
pub(crate) fn locked_part(weights: &[(usize, Blend)], settings: &Settings) -> Vec<Blend> {
    let locked = |(mesh, blend): &(usize, Blend)| {
        blend
            .iter()
            .filter(|own| flag(&settings.locked_meshes, *mesh) || flag(&settings.locked_weights, own.0))
            .collect()
    };
    weights.iter().map(locked).collect()
}

impl Surface {
    /// From a value for each of the files' points, one for each of its own.
    pub(crate) fn gather<T: Copy>(&self, all: &[T]) -> Vec<T> {
        self.sources.iter().filter_map(|&at| all.get(at as usize).copied()).collect()
    }

    /// Gives meshes their weights, heaviest first, and adds to their morphs some that have an offset for each of its points.
    pub(crate) fn dress(&self, meshes: &mut [SkinnedMesh], weights: &[Blend], shapes: &[(String, Vec<Vec3>)]) {
        let mut points = &self.of_source[..];
        for part in meshes {
            let own = points.split_off(..part.mesh.points().len()).unwrap_or_default();
            let influences = own.iter().map(|&at| weights[at as usize].len()).max().unwrap_or(1);
            let mut skin = Skin { influences, ..Skin::default() };
            for blend in own.iter().map(|&at| &weights[at as usize]) {
                let mut sorted: Vec<_> = blend.iter().collect();
                sorted.sort_by(|a, b| b.1.total_cmp(&a.1));
                sorted.resize(influences, (0, 0.0));
                skin.joints.extend(sorted.iter().map(|each| JointId(each.0 as u16)));
                skin.weights.extend(sorted.iter().map(|each| each.1 / blend.total()));
            }
            let morph = |(name, offsets): &(String, Vec<Vec3>)| {
                Morph::sparse(name, &own.iter().map(|&at| offsets[at as usize]).collect::<Vec<_>>(), 0.0)
            };
            let morphs = shapes.iter().map(morph).filter(|morph| !morph.vertices.is_empty()).collect();
            let mut new = SkinnedMesh::from_points(std::mem::take(&mut part.mesh), skin, morphs);
            new.add_normal_offsets();
            new.morphs.splice(..0, std::mem::take(&mut part.morphs));
            *part = new;
        }
    }
}
