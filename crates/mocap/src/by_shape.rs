//! Finds the parts of a person from the skeleton's shape alone: limbs are the longest pairs of like branches.

use walla_anim::JointId;

use crate::anatomy::{Bones, Limb};

/// Twin limbs differ in length by less than this share.
const LIKENESS: f32 = 0.15;

/// For each joint, the length of the longest chain under it, and the child that this goes through.
fn longest_chains(bones: &Bones) -> Vec<(f32, Option<JointId>)> {
    let mut chains: Vec<_> =
        bones.skeleton.joints().iter().map(|j| (j.tip.map_or(0.0, |tip| tip.length()), None)).collect();
    for joint in bones.skeleton.ids().rev().filter(|&joint| !bones.name(joint).is_helper()) {
        let Some(parent) = bones.skeleton[joint].parent else { continue };
        let length = chains[joint.index()].0 + bones.distance(joint, parent);
        if length >= chains[parent.index()].0 {
            chains[parent.index()] = (length, Some(joint));
        }
    }
    chains
}

/// The two bones in a row along a chain that are most like a limb's: long, and nearly equal.
fn limb_along(bones: &Bones, chain: impl Iterator<Item = JointId>) -> Option<(Limb, f32)> {
    let mut joints: Vec<JointId> = Vec::new();
    for joint in chain {
        joints.pop_if(|last| bones.distance(*last, joint) <= bones.tiny);
        joints.push(joint);
    }
    let scored = joints.windows(3).map(|limb| {
        let (upper, lower) = (bones.distance(limb[0], limb[1]), bones.distance(limb[1], limb[2]));
        ([limb[0], limb[1], limb[2]], upper.min(lower) - 0.5 * (upper - 1.1 * lower).abs())
    });
    scored.filter(|(_, score)| *score > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))
}

/// The legs and the arms. Which of each pair is the left is not known yet.
pub(crate) fn limbs(bones: &Bones) -> [Option<[Limb; 2]>; 2] {
    let chains = longest_chains(bones);
    let mut pairs: Vec<(JointId, [Limb; 2], f32)> = Vec::new();
    for fork in bones.skeleton.ids() {
        let branch = |child: JointId| {
            let (limb, score) = limb_along(bones, std::iter::successors(Some(child), |at| chains[at.index()].1))?;
            let measures = [bones.distance(fork, limb[0]), bones.distance(limb[0], limb[1]), chains[child.index()].0];
            Some((limb, score, measures))
        };
        let branches: Vec<_> = bones.children(fork).filter_map(branch).collect();
        let mut twins = Vec::new();
        for (at, a) in branches.iter().enumerate() {
            for b in &branches[..at] {
                let unlike = a.2.iter().zip(b.2).map(|(a, b)| (a - b).abs()).sum::<f32>() / a.2[2];
                twins.extend((unlike < LIKENESS).then_some(([b.0, a.0], a.1.min(b.1) * (1.0 - unlike / LIKENESS))));
            }
        }
        pairs.extend(twins.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(limbs, score)| (fork, limbs, score)));
    }
    pairs.sort_by(|a, b| b.2.total_cmp(&a.2));
    pairs.truncate(2);
    pairs.sort_by_key(|&(fork, ..)| bones.skeleton.lineage(fork).count());
    [0, 1].map(|at| pairs.get(at).map(|pair| pair.1))
}

/// The head: on the longest branch from the shoulders that is no limb, where the chain forks or ends.
pub(crate) fn head(bones: &Bones, shoulders: JointId, limbs: &[JointId]) -> Option<JointId> {
    let chains = longest_chains(bones);
    let is_limb = |joint: JointId| limbs.iter().any(|&limb| limb == joint || bones.is_under(limb, joint));
    let reach = |joint: JointId| chains[joint.index()].0 + bones.distance(joint, shoulders);
    let neck =
        bones.children(shoulders).filter(|&joint| !is_limb(joint)).max_by(|&a, &b| reach(a).total_cmp(&reach(b)));
    let mut chain: Vec<_> = std::iter::successors(neck, |at| chains[at.index()].1).collect();
    let has_end_joint = chain.len() > 2;
    chain.pop_if(|last| has_end_joint && bones.skeleton[*last].tip.is_none());
    chain.iter().copied().find(|&joint| bones.children(joint).count() > 1).or(chain.last().copied())
}
