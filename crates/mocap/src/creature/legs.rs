//! Finds an animal's legs from its skin: they are the chains of joints that lead down to what touches the ground.

use glam::Vec3;
use walla_anim::{Fit, JointId, Limb, Skeleton, Sole};

/// Skin this near to the ground may be a foot's, and this near to a foot's own lowest is its sole. Shares of the height.
const LOW: f32 = 0.07;
const SOLE: f32 = 0.012;
/// A foot is the last joint that carries most of the skin that is this near to its lowest.
const HOOF: f32 = 0.035;
const MOST: f32 = 0.8;
/// A bone that is shorter than this share of the height has no direction to speak of.
const TINY: f32 = 0.01;

/// A skeleton and its skin at rest: standing on y = 0, facing +Z, with its middle at x = 0.
pub(super) struct Stood<'a> {
    pub skeleton: &'a Skeleton,
    pub points: Vec<Vec3>,
    /// Where each joint's bone ends, if the file says.
    pub tips: Vec<Option<Vec3>>,
    /// Each vertex, with the joint that moves it most.
    pub skin: Vec<(Vec3, JointId)>,
    pub height: f32,
    /// The joint that carries each: its parent, unless it is a foot that its rig hangs elsewhere.
    pub anchors: Vec<Option<JointId>>,
}

/// One leg.
#[derive(Clone, Debug)]
pub(super) struct Chain {
    /// From the top to the foot.
    pub joints: Vec<JointId>,
    pub sole: Sole,
}

impl Chain {
    pub fn foot(&self) -> JointId {
        self.joints[self.joints.len() - 1]
    }
}

impl Stood<'_> {
    pub fn at(&self, joint: JointId) -> Vec3 {
        self.points[joint.index()]
    }

    /// A joint, what carries it, and so on.
    pub fn lineage(&self, of: JointId) -> impl Iterator<Item = JointId> {
        std::iter::successors(Some(of), |joint| self.anchors[joint.index()]).take(self.anchors.len())
    }

    pub fn carries(&self, above: JointId, joint: JointId) -> bool {
        self.lineage(joint).any(|each| each == above)
    }

    /// The last joint that carries all of some.
    pub fn fork(&self, all: &[JointId]) -> Option<JointId> {
        self.lineage(*all.first()?).find(|&above| all.iter().all(|&joint| self.carries(above, joint)))
    }

    /// For each joint, whether it moves skin.
    pub fn skinned(&self) -> Vec<bool> {
        let mut skinned = vec![false; self.points.len()];
        self.skin.iter().for_each(|(_, joint)| skinned[joint.index()] = true);
        skinned
    }

    /// The joints that move low skin on one side, and the topmost joint that each shares with no other side.
    fn low_joints(&self) -> Vec<(JointId, JointId)> {
        let mut low: Vec<_> = self.skin.iter().filter(|(at, _)| at.y < LOW * self.height).map(|each| each.1).collect();
        low.sort_unstable();
        low.dedup();
        low.retain(|&joint| self.at(joint).x.abs() > TINY * self.height);
        let top = |joint: JointId| {
            let across = || low.iter().filter(move |&&other| self.at(other).x * self.at(joint).x < 0.0);
            let own = self.lineage(joint).take_while(|&above| across().all(|&other| !self.carries(above, other)));
            Some((joint, own.last()?))
        };
        low.iter().copied().filter_map(top).collect()
    }

    /// Hands each foot that hangs off an IK node to the leg that ends there.
    fn join_loose_feet(&mut self) {
        let skinned = self.skinned();
        for (_, top) in self.low_joints() {
            let foot = self.at(top);
            let is_last = |joint: JointId| self.skeleton.children(joint).all(|child| !skinned[child.index()]);
            let ends = self.skeleton.ids().filter(|&joint| {
                let is_above = self.at(joint).y > foot.y + TINY * self.height && self.at(joint).x * foot.x > 0.0;
                skinned[joint.index()] && is_above && is_last(joint) && !self.carries(top, joint)
            });
            let gap = |joint: JointId| {
                let end = self.skeleton.children(joint).next().map(|child| self.at(child));
                let under = self.at(joint).with_y(foot.y).lerp(foot, 0.7);
                self.tips[joint.index()].or(end).unwrap_or(under).distance(foot)
            };
            let nearest = ends.min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
            if let Some(leg) = nearest.filter(|&leg| gap(leg) < 0.04 * self.height && foot.y < 0.2 * self.height) {
                self.anchors[top.index()] = Some(leg);
            }
        }
    }

    /// The legs in pairs from front to back, left before right; or none, if they are not in pairs of two bones or more.
    pub fn find_legs(&mut self) -> Vec<Chain> {
        self.join_loose_feet();
        let mut tops: Vec<_> = self.low_joints().into_iter().map(|(_, top)| top).collect();
        tops.sort_unstable();
        tops.dedup();
        let mut legs: Vec<_> = tops.into_iter().filter_map(|top| self.chain(top)).collect();
        legs.sort_by(|a, b| self.at(b.foot()).z.total_cmp(&self.at(a.foot()).z));
        let (left, right): (Vec<_>, Vec<_>) = legs.into_iter().partition(|leg| self.at(leg.foot()).x > 0.0);
        if left.len() != right.len() || 2 * left.len() > Fit::MOST_LEGS {
            return Vec::new();
        }
        left.into_iter().zip(right).flat_map(<[Chain; 2]>::from).collect()
    }

    fn chain(&self, top: JointId) -> Option<Chain> {
        let mine: Vec<_> = self.skeleton.ids().map(|joint| self.carries(top, joint)).collect();
        let skin = || self.skin.iter().filter(|(_, joint)| mine[joint.index()]);
        let ground = skin().map(|(at, _)| at.y).reduce(f32::min)?;
        let tread: Vec<_> = skin().filter(|(at, _)| at.y < ground + SOLE * self.height).collect();
        let hoof: Vec<_> = skin().filter(|(at, _)| at.y < ground + HOOF * self.height).collect();
        let bears = |&joint: &JointId| {
            let carried = hoof.iter().filter(|(_, own)| self.carries(joint, *own)).count();
            mine[joint.index()] && carried as f32 >= MOST * hoof.len() as f32
        };
        let foot = self.skeleton.ids().filter(bears).max_by_key(|&joint| self.lineage(joint).count())?;
        let mut joints: Vec<_> = self.lineage(foot).take_while(|joint| mine[joint.index()]).collect();
        joints.dedup_by(|above, below| self.at(*above).distance(self.at(*below)) < TINY * self.height);
        joints.truncate(Limb::MOST_BONES + 1);
        // A collar bone only holds the leg out from the spine.
        let length: f32 = joints.windows(2).map(|bone| self.at(bone[0]).distance(self.at(bone[1]))).sum();
        while let [_, _, .., below, above] = joints[..]
            && let bone = self.at(below) - self.at(above)
            && bone.length() < 0.2 * length
            && -bone.y < 0.5 * bone.length()
        {
            joints.pop();
        }
        joints.reverse();
        let ankle = self.at(foot);
        let edge = |pick: fn(f32, f32) -> f32| {
            let z = tread.iter().map(|(at, _)| at.z).fold(tread[0].0.z, pick);
            Vec3::new(0.0, ground - ankle.y, z - ankle.z)
        };
        let sole = Sole { ankle_height: ankle.y - ground, heel: edge(f32::min), ball: edge(f32::max) };
        (joints.len() > 2).then_some(Chain { joints, sole })
    }
}
