//! What hangs loose on a body: chains of joints whose nodes stray from where skinning would put them.
//!
//! The crate `dynamics` makes the chains and swings them. What it leaves is how far each node strays on each frame.

mod capsule;
mod contact;
mod hang;
mod plan;
mod play;
mod strays;

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{Driver, Joint, JointId, Link, Rigid};
use walla_base::Result;

pub use capsule::{Capsule, Collider};
pub use contact::Contacts;
pub use hang::{Hanging, is_own_light};
pub use plan::{Dials, Kind, LoosePlan, Magnet, Style, Styling};
pub use strays::{Strays, Swing};

use crate::{Look, Member};

/// One point of a chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// Where it is on the body at rest.
    pub rest: Vec3,
    /// What skins it to its goal: indices into its thing's `tied`, with their weights, the heaviest first.
    pub ties: [(u8, f32); 3],
    /// The joint that it carries, unless it is only a tip.
    pub joint: Option<JointId>,
    /// The inverse of the way that a cloth lies there at rest.
    pub unturn: Quat,
}

/// A garment, some hair, a tail, a flag or a flame on one body. Its nodes are in rows, from the roots of its chains.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loose {
    /// Its index among its cast's plans.
    pub plan: usize,
    /// What it is.
    pub kind: Kind,
    /// The part of the body that a look needs for it, if any.
    pub part: Option<usize>,
    /// The joints that its nodes are tied to. How far they stray is measured in the space of the first.
    pub tied: Vec<JointId>,
    /// How many nodes a row has.
    pub chains: usize,
    /// Whether the last chain is beside the first.
    pub is_closed: bool,
    /// At least two rows.
    pub nodes: Vec<Node>,
    /// What it keeps out of.
    pub colliders: Vec<Collider>,
    /// For each of those in turn, how far each node keeps from it.
    pub clearances: Vec<f32>,
    /// Other joints that go with a node.
    pub riders: Vec<(JointId, usize)>,
    /// For each clip and then its mirror image, how it swings there, if anyone far away plays that.
    pub baked: Vec<Strays>,
    /// The furthest that any of those strays.
    pub reach: f32,
}

impl Loose {
    /// How many nodes a chain has.
    pub fn rows(&self) -> usize {
        self.nodes.len() / self.chains
    }

    /// The node after one in its row, if it is cloth and has one.
    #[inline]
    pub fn beside(&self, row: usize, chain: usize) -> Option<usize> {
        let next = if chain + 1 < self.chains { Some(chain + 1) } else { self.is_closed.then_some(0) };
        next.map(|next| row * self.chains + next)
    }

    /// The middle of a row at rest.
    pub fn middle(&self, row: usize) -> Vec3 {
        self.nodes[row * self.chains..][..self.chains].iter().map(|node| node.rest).sum::<Vec3>() / self.chains as f32
    }

    /// Whether it has the chains and the colliders of another, so that the two can be blended.
    pub fn is_like(&self, other: &Self) -> bool {
        let shape = |own: &Self| (own.plan, own.chains, own.nodes.len(), own.colliders.len());
        shape(self) == shape(other)
    }
}

impl Member {
    /// Adds joints after its others, each with its name, its parent and its place at rest. They follow their parents.
    pub fn add_loose_joints(&mut self, joints: Vec<(String, JointId, Vec3)>) -> Result<()> {
        let mut added = Vec::new();
        for (name, parent, position) in joints {
            let (unbind, rest) = (self.joint_from_rest[parent.index()], Rigid::from_translation(position));
            let above = self.fit.links.iter().find(|link| link.joint == parent);
            let (local, reference) = (unbind * rest, above.map_or(Quat::IDENTITY, |link| link.reference));
            self.fit.links.push(Link {
                joint: JointId(self.joint_from_rest.len() as u16),
                anchor: Some(parent),
                offset: reference * local.translation,
                reference: reference * local.rotation,
                driver: Driver::Follow(Quat::IDENTITY),
                coarse: None,
            });
            self.fit.creature.iter_mut().for_each(|own| own.stations.push(own.stations[parent.index()]));
            self.fitting.iter_mut().flat_map(|own| &mut own.shifts).for_each(|own| own.1.push(own.1[parent.index()]));
            self.joint_from_rest.push(rest.inverse());
            self.loose_joints += 1;
            added.push(Joint { name, parent: Some(parent), rest: local, tip: None });
        }
        self.body.add_joints(added)
    }

    /// How many joints it has before those that were added for what hangs loose.
    pub fn own_joints(&self) -> usize {
        self.joint_from_rest.len() - self.loose_joints
    }
}

impl<'a> Look<'a> {
    /// What hangs loose on it, with the index of each among its body's.
    pub fn loose(self) -> impl Iterator<Item = (usize, &'a Loose)> {
        let is_worn = move |own: &(usize, &Loose)| own.1.part.is_none_or(|part| self.parts().any(|it| it == part));
        self.member.loose.iter().enumerate().filter(is_worn)
    }

    /// One of those on the body that it is blended toward, and how far.
    pub fn loose_toward(self, index: usize) -> Option<(&'a Loose, f32)> {
        let (other, share) = self.toward?;
        other.loose.get(index).filter(|other| other.is_like(&self.member.loose[index])).map(|other| (other, share))
    }
}
