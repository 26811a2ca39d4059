//! What one agent makes of its cast's rig: a body, perhaps blended toward another, its parts, and its dials.

use std::borrow::Cow;

use glam::{FloatExt, Vec3};
use serde::{Deserialize, Serialize};
use walla_anim::{Fit, Rigid};

use crate::fitting::Wear;
use crate::{Agent, AgentId, Cast, Crowd, Member, Roster};

/// A dial is stored in steps of one over this, either side of the middle of 16 bits.
const DIAL_STEPS: f32 = 8192.0;
const DIAL_ZERO: f32 = 32_768.0;

/// What a cast's looks are made of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wardrobe {
    /// Each slot's name, and those of its options.
    pub slots: Vec<(String, Vec<String>)>,
    /// Each dial's name, with the least and the most that boxes allow for.
    pub dials: Vec<(String, [f32; 2])>,
    /// Whether joints are blended as dual quaternions.
    pub is_dual: bool,
}

/// One agent's look.
#[derive(Clone, Copy)]
pub struct Look<'a> {
    /// Its cast's.
    pub wardrobe: &'a Wardrobe,
    /// Its body.
    pub member: &'a Member,
    /// The body that it is blended toward, and how far.
    pub toward: Option<(&'a Member, f32)>,
    /// An option for each slot, then each dial; or nothing, for the body as it was modelled.
    words: &'a [u16],
}

impl Cast {
    /// The look of an agent of this cast. `looks` is its roster's.
    #[inline]
    pub fn look<'a>(&'a self, agent: &Agent, looks: &'a [u16]) -> Look<'a> {
        let count = self.wardrobe.slots.len() + self.wardrobe.dials.len();
        Look {
            wardrobe: &self.wardrobe,
            member: &self.members[usize::from(agent.member)],
            toward: agent.blend.map(|(other, share)| (&self.members[usize::from(other)], share)),
            words: agent.look.and_then(|first| looks.get(first as usize..)?.get(..count)).unwrap_or_default(),
        }
    }

    /// Whether an agent names nothing that this cast lacks.
    pub(crate) fn can_play(&self, agent: &Agent, looks: &[u16]) -> bool {
        let mut members = std::iter::once(agent.member).chain(agent.blend.map(|blend| blend.0));
        let is_option = |(&option, slot): (&u16, &(String, Vec<String>))| usize::from(option) < slot.1.len();
        members.all(|member| usize::from(member) < self.members.len())
            && self.look(agent, looks).words.iter().zip(&self.wardrobe.slots).all(is_option)
    }
}

impl Roster {
    /// Gives an agent an option for each slot of its cast and a value for each dial.
    pub fn set_look(&mut self, agent: AgentId, options: &[u16], dials: impl IntoIterator<Item = f32>) {
        self.agents[agent.index()].look = Some(self.looks.len() as u32);
        self.looks.extend(options);
        self.looks.extend(dials.into_iter().map(|value| libm::roundf(value * DIAL_STEPS + DIAL_ZERO) as u16));
    }
}

impl Crowd {
    /// An agent's look.
    #[inline]
    pub fn look_of(&self, agent: AgentId) -> Look<'_> {
        self.cast(agent).look(&self.roster().agents[agent.index()], &self.roster().looks)
    }
}

impl<'a> Look<'a> {
    /// Its option in each slot, unless it is the body as that was modelled.
    pub fn options(self) -> &'a [u16] {
        &self.words[..self.words.len().min(self.wardrobe.slots.len())]
    }

    /// The same for its dials.
    pub fn dials(self) -> impl Iterator<Item = f32> + 'a {
        self.words[self.options().len()..].iter().map(|&word| (f32::from(word) - DIAL_ZERO) / DIAL_STEPS)
    }

    fn worn(self) -> impl Iterator<Item = &'a Wear> {
        let slots = self.member.fitting.iter().flat_map(|fitting| &fitting.options);
        slots.zip(self.options()).map(|(options, &option)| &options[usize::from(option)])
    }

    /// Its parts, as indices into its body's, in the order that `deform` gives them.
    pub fn parts(self) -> impl Iterator<Item = usize> + 'a {
        let (modelled, always) = match &self.member.fitting {
            Some(fitting) if !self.words.is_empty() => (0, &fitting.always.parts[..]),
            _ => (self.member.modelled_parts(), &[][..]),
        };
        (0..modelled).chain(always.iter().chain(self.worn().flat_map(|wear| &wear.parts)).copied())
    }

    /// The morphs that it holds at one weight throughout.
    pub fn morphs(self) -> impl Iterator<Item = (usize, f32)> + 'a {
        let dials = self.member.fitting.iter().flat_map(|fitting| &fitting.dials).zip(self.dials());
        let dials = dials.filter_map(|(morph, value)| Some(((*morph)?, value)));
        self.worn().flat_map(|wear| &wear.morphs).map(|&morph| (morph, 1.0)).chain(dials)
    }

    /// From the cast's motion skeleton to its own.
    #[inline]
    pub fn fit(self) -> Cow<'a, Fit> {
        let mut fit = Cow::Borrowed(&self.member.fit);
        self.toward.into_iter().for_each(|(other, share)| fit.to_mut().blend(&other.fit, share));
        self.worn().flat_map(|wear| &wear.arms).for_each(|&arm| fit.to_mut().arms[arm].carries = true);
        let lift = self.lift();
        if lift > 0.0 {
            fit.to_mut().shoe(lift);
        }
        fit
    }

    /// How far its shoes raise it.
    pub(crate) fn lift(self) -> f32 {
        self.worn().map(|wear| wear.lift).fold(0.0, f32::max)
    }

    /// Some measure of a body, for this blend of two.
    pub fn measure(self, of: impl Fn(&Member) -> f32) -> f32 {
        self.toward.map_or(of(self.member), |(other, share)| of(self.member).lerp(of(other), share))
    }

    /// The morphs that move its joints: how far at rest, and their weights.
    fn shifts(self) -> impl Iterator<Item = (&'a [Vec3], f32)> {
        let all = self.member.fitting.as_ref().map_or(&[][..], |fitting| &fitting.shifts);
        self.morphs().filter_map(move |(morph, weight)| Some((&all.iter().find(|own| own.0 == morph)?.1[..], weight)))
    }

    /// Whether its skeleton differs from its body's.
    pub fn is_tailored(self) -> bool {
        self.toward.is_some() || self.shifts().next().is_some()
    }

    /// Its joint_from_rest for each joint.
    pub fn joint_from_rest(self) -> impl Iterator<Item = Rigid> + 'a {
        self.member.joint_from_rest.iter().enumerate().map(move |(joint, &own)| {
            let toward = self.toward.and_then(|(other, share)| Some((*other.joint_from_rest.get(joint)?, share)));
            toward.map_or(own, |(other, share)| {
                let [own, other] = [own, other].map(Rigid::inverse);
                let rotation = own.rotation.lerp(other.rotation, share);
                Rigid { rotation, translation: own.translation.lerp(other.translation, share) }.inverse()
            })
        })
    }

    /// Sets `unbind` to its joint_from_rest, and moves the joints of a pose of its fit to where its morphs put them.
    pub fn tailor(self, joints: &mut [Rigid], unbind: &mut Vec<Rigid>) {
        unbind.clear();
        unbind.extend(self.joint_from_rest());
        if self.shifts().next().is_none() {
            return;
        }
        let skeleton = &self.member.body.skeleton;
        skeleton.to_local(joints);
        for (shifts, weight) in self.shifts() {
            for (at, joint) in skeleton.joints().iter().enumerate() {
                if let Some(parent) = joint.parent.map(|parent| parent.index()) {
                    joints[at].translation += unbind[parent].rotation * (shifts[at] - shifts[parent]) * weight;
                }
                let turn = unbind[at].rotation;
                unbind[at].translation -= turn * shifts[at] * weight;
            }
        }
        skeleton.to_model(joints);
    }

    /// Its model_from_joint at rest.
    pub fn rest(self) -> Vec<Rigid> {
        let mut rest: Vec<_> = self.joint_from_rest().map(Rigid::inverse).collect();
        self.tailor(&mut rest, &mut Vec::new());
        rest
    }
}
