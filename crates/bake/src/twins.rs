//! Joints that move as one in every pose, so that the poses cannot say which of them a point belongs to.

use walla_anim::{JointId, Key, Rigid, Skeleton};

use crate::Blend;

/// Two moves that differ by less are the same: radians, and a share of the surface's size.
const SAME: f32 = 2e-4;

/// For each joint, the one that stands for all that move with it.
pub(crate) struct Twins(Vec<usize>);

impl Twins {
    /// `moves` has each joint's move from rest in each pose. Only joints that are `given` can be twins.
    pub fn find(skeleton: &Skeleton, moves: &[Vec<Rigid>], size: f32, given: impl Fn(usize) -> bool) -> Self {
        let (rest, mut leaders) = (skeleton.rest_model(), Vec::from_iter(0..skeleton.len()));
        for (joint, parent) in skeleton.ids().filter_map(|joint| Some((joint.index(), skeleton[joint].parent?.index())))
        {
            let pivot = rest[joint].translation;
            let is_same = |(a, b): (&Rigid, &Rigid)| {
                a.rotation.apart(b.rotation) < SAME && a.point(pivot).distance(b.point(pivot)) < SAME * size
            };
            if given(joint) && given(parent) && moves[joint].iter().zip(&moves[parent]).all(is_same) {
                leaders[joint] = leaders[parent];
            }
        }
        // A root that only carries the hips leaves their skin to them.
        for root in skeleton.ids().filter(|&joint| skeleton[joint].parent.is_none()) {
            let only = |&joint: &JointId| {
                let children: Vec<_> = skeleton.children(joint).collect();
                children.first().copied().filter(|own| children.len() == 1 && leaders[own.index()] == root.index())
            };
            let last = std::iter::successors(Some(root), only).last().unwrap_or(root).index();
            let last = if skeleton.children(JointId(last as u16)).count() > 1 { last } else { root.index() };
            leaders.iter_mut().filter(|leader| **leader == root.index()).for_each(|leader| *leader = last);
        }
        Self(leaders)
    }

    pub fn leader(&self, joint: usize) -> usize {
        self.0.get(joint).copied().unwrap_or(joint)
    }

    /// Shares each leader's weight among its twins as the point's `old` weights did, as far as `most` bones allow.
    pub fn share_out(&self, blend: &Blend, old: &Blend, most: usize) -> Blend {
        let (mut new, mut spare) = (Blend::default(), most.saturating_sub(blend.len()));
        let mut heaviest: Vec<_> = blend.iter().collect();
        heaviest.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (leader, weight) in heaviest {
            let mut own: Vec<_> = old.iter().filter(|own| self.leader(own.0) == leader).collect();
            own.sort_by(|a, b| b.1.total_cmp(&a.1));
            own.truncate(spare + 1);
            own.extend(own.is_empty().then_some((leader, 1.0)));
            let total: f32 = own.iter().map(|each| each.1).sum();
            own.iter().for_each(|&(joint, share)| new.add(joint, weight * share / total));
            spare -= own.len() - 1;
        }
        new
    }
}
