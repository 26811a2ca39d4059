//! From the curves of each node's morphs to a clip's, which has one for each name.

use std::collections::HashMap;

use walla_anim::{Curve, MorphCurve, RawClip};

use super::Joints;

/// Weights that differ by less than this are the same.
const UNSEEN_WEIGHT: f32 = 1e-3;

/// Curves as a file has them, each with the node whose mesh it moves.
pub(crate) type NodeMorphs = Vec<(usize, MorphCurve)>;

fn agree(a: &Curve<f32>, b: &Curve<f32>) -> bool {
    a.times.iter().chain(&b.times).all(|&at| (a.at(at) - b.at(at)).abs() <= UNSEEN_WEIGHT)
}

impl Joints<'_> {
    /// Each name gets the first of its curves that is not at 0 throughout. Meshes that do otherwise are listed apart.
    pub fn key_morphs(&self, clip: &mut RawClip, keyed: &NodeMorphs) {
        let (still, mut places, mut of_node) = (Curve::held(0.0), HashMap::new(), HashMap::new());
        for (node, curve) in keyed {
            of_node.entry((*node, &curve.morph)).or_insert(&curve.weight);
            let at = *places.entry(&curve.morph).or_insert(clip.morphs.len());
            match clip.morphs.get_mut(at) {
                None => clip.morphs.push(curve.clone()),
                Some(known) if agree(&known.weight, &still) => known.clone_from(curve),
                Some(_) => {}
            }
        }
        for (mesh, (node, names)) in self.meshes.iter().enumerate() {
            for (name, &at) in names.iter().filter_map(|name| Some((name, places.get(name)?))) {
                let own = of_node.get(&(*node, name)).copied().unwrap_or(&still);
                if !agree(own, &clip.morphs[at].weight) {
                    clip.morphs_apart.push((mesh, MorphCurve { morph: name.clone(), weight: own.clone() }));
                }
            }
        }
    }
}
