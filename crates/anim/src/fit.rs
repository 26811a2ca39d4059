//! Fits a pose of one skeleton to another body: a rest-pose map, then leg IK.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::leg::LaidFoot;
use crate::{Arm, Creature, Foot, Foothold, JointId, Lean, Leg, MotionPose, Rigid};

/// How much of a pose is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Everything.
    Full,
    /// Fingers keep still.
    Coarse,
}

/// Where a joint's turn comes from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Driver {
    /// It turns with its anchor, and then by this much.
    Follow(Quat),
    /// It turns as a joint of the source.
    Copy(JointId),
    /// It turns part of the way between two joints of the source.
    Between(JointId, JointId, f32),
}

/// How one joint of the body is posed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// The joint.
    pub joint: JointId,
    /// The joint that carries it: usually its parent, but the shin for a foot that hangs off the root.
    pub anchor: Option<JointId>,
    /// Its position in the reference pose, from its anchor; from the pelvis for the hips; or else from the origin.
    pub offset: Vec3,
    /// Its rotation in the reference pose.
    pub reference: Quat,
    /// Where its turn comes from.
    pub driver: Driver,
    /// What it does in place of that at coarse detail, if it is small.
    pub coarse: Option<Quat>,
}

/// The map from a source skeleton to one body. It is made once, and holds no state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// Every joint of the body, anchors first.
    pub links: Vec<Link>,
    /// The joint that carries the trunk and the legs.
    pub hips: JointId,
    /// The neck's joints, then the head.
    pub neck: Vec<JointId>,
    /// Left, then right. An animal's are in such pairs from front to back.
    pub legs: Vec<Leg>,
    /// A person's left arm and their right, if they have arms.
    pub arms: Vec<Arm>,
    /// The body's leg length over the source's. All travel is scaled by it.
    pub scale: f32,
    /// Added to the pelvis's scaled height, for ankles that are higher or lower than the source's.
    pub lift: f32,
    /// How much further out each foot stands than scaling alone would put it, for wider hips.
    pub straddle: f32,
    /// What it has if it is no person.
    pub creature: Option<Creature>,
}

impl Fit {
    /// The most legs that a body can have.
    pub const MOST_LEGS: usize = 8;

    /// A foot of the source as this body's.
    #[inline]
    pub fn foot(&self, leg: usize, foot: Foot) -> Foot {
        let mut place = foot.place * self.scale;
        place.x += if leg.is_multiple_of(2) { self.straddle } else { -self.straddle };
        if let Some(creature) = &self.creature {
            place += creature.limbs[leg].shift;
        }
        Foot { place, clearance: foot.clearance * self.scale, ..foot }
    }

    /// The source's pelvis as this body's.
    pub fn pelvis(&self, pelvis: Vec3) -> Vec3 {
        pelvis * self.scale + Vec3::Y * self.lift
    }

    /// Sets `turns` to the body's, from the source's.
    pub fn turns(&self, source: &[Quat], detail: Detail, turns: &mut Vec<Quat>) {
        turns.resize(self.links.len(), Quat::IDENTITY);
        for link in &self.links {
            turns[link.joint.index()] = match link.driver_at(detail) {
                Driver::Follow(extra) => link.anchor.map_or(extra, |anchor| turns[anchor.index()] * extra),
                Driver::Copy(joint) => source[joint.index()],
                Driver::Between(a, b, t) => source[a.index()].lerp(source[b.index()], t),
            };
        }
    }

    /// One joint's turn, if it has a driver of its own.
    pub(crate) fn own_turn(&self, source: &[Quat], joint: JointId) -> Quat {
        match self.links.iter().find(|link| link.joint == joint).map(|link| link.driver) {
            Some(Driver::Copy(from)) => source[from.index()],
            _ => Quat::IDENTITY,
        }
    }

    /// Sets `joints` to agent_from_joint, with each foot on its foothold. `turns` is left as the turns that gave it.
    pub fn solve(
        &self,
        source: &MotionPose,
        footholds: &[Foothold],
        detail: Detail,
        turns: &mut Vec<Quat>,
        joints: &mut Vec<Rigid>,
    ) {
        self.solve_leaning((source, Lean::default()), footholds, detail, turns, joints);
    }

    /// The same with a lean, which only an animal takes.
    pub fn solve_leaning(
        &self,
        (source, lean): (&MotionPose, Lean),
        footholds: &[Foothold],
        detail: Detail,
        turns: &mut Vec<Quat>,
        joints: &mut Vec<Rigid>,
    ) {
        if let Some(creature) = &self.creature {
            return creature.solve(self, (source, lean), footholds, turns, joints);
        }
        self.turns(&source.turns, detail, turns);
        let pelvis = self.solve_legs(self.pelvis(source.pelvis), footholds, turns);
        self.place_joints(pelvis, detail, turns, joints);
    }

    /// Sets `joints` to agent_from_joint, from the body's own pelvis and turns.
    pub fn place_joints(&self, pelvis: Vec3, detail: Detail, turns: &mut [Quat], joints: &mut Vec<Rigid>) {
        joints.resize(self.links.len(), Rigid::IDENTITY);
        for link in &self.links {
            let joint = link.joint.index();
            if let (Driver::Follow(extra), Some(anchor)) = (link.driver_at(detail), link.anchor) {
                turns[joint] = turns[anchor.index()] * extra;
            }
            let translation = match link.anchor {
                Some(anchor) => joints[anchor.index()].translation + turns[anchor.index()] * link.offset,
                None if link.joint == self.hips => pelvis + turns[joint] * link.offset,
                None => link.offset,
            };
            joints[joint] = Rigid { rotation: (turns[joint] * link.reference).normalize(), translation };
        }
    }

    /// How far the pelvis of a source pose has to come down on this body for one leg to reach a foothold.
    pub fn drop_needed(&self, source: &MotionPose, leg: usize, hold: &Foothold, turns: &mut Vec<Quat>) -> f32 {
        if let Some(creature) = &self.creature {
            return creature.drop_needed(self, source, leg, hold);
        }
        self.turns(&source.turns, Detail::Coarse, turns);
        let leg = &self.legs[leg];
        let hip = self.pelvis(source.pelvis) + turns[self.hips.index()] * leg.socket;
        leg.shortfall(&leg.lay_foot(turns[leg.foot.index()], hold, hip), hip)
    }

    /// Lays the feet, lowers the pelvis until the planted ones are in reach, and bends the legs. Gives the pelvis.
    pub(crate) fn solve_legs(&self, mut pelvis: Vec3, footholds: &[Foothold], turns: &mut [Quat]) -> Vec3 {
        let hips = turns[self.hips.index()];
        let mut feet = [LaidFoot::default(); Self::MOST_LEGS];
        let mut drop = 0.0f32;
        for ((leg, hold), foot) in self.legs.iter().zip(footholds).zip(&mut feet) {
            let hip = pelvis + hips * leg.socket;
            *foot = leg.lay_foot(turns[leg.foot.index()], hold, hip);
            drop = drop.max(leg.drop_needed(foot, hip) * hold.hold);
        }
        pelvis.y -= drop;
        for (leg, foot) in self.legs.iter().zip(&feet) {
            leg.reach(foot, pelvis + hips * leg.socket, turns);
        }
        pelvis
    }
}

impl Link {
    #[inline]
    fn driver_at(&self, detail: Detail) -> Driver {
        self.coarse.filter(|_| detail == Detail::Coarse).map_or(self.driver, Driver::Follow)
    }
}
