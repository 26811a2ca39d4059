//! What a cast's wardrobe is on one of its bodies.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_anim::JointId;
use walla_rig::Body;
use walla_rig::wardrobe::pressed_by;

use crate::Member;

/// A thinner sole raises nobody. Metres.
const THINNEST_SOLE: f32 = 0.003;

/// What one option of a slot is on one body.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wear {
    /// Indices into the body's parts.
    pub parts: Vec<usize>,
    /// Morphs that are at 1.
    pub morphs: Vec<usize>,
    /// The arms whose hands hold it.
    pub arms: Vec<usize>,
    /// How far under the bare feet it reaches at rest, as the soles of shoes do.
    pub lift: f32,
}

/// What a wardrobe is on one body.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fitting {
    /// How many of the body's parts it was modelled with.
    pub(crate) modelled: usize,
    /// What every look has.
    pub(crate) always: Wear,
    /// By slot and option.
    pub(crate) options: Vec<Vec<Wear>>,
    /// Each dial's morph, if this body has it.
    pub(crate) dials: Vec<Option<usize>>,
    /// The morphs of looks that move joints, and how far each moves each joint at rest.
    pub(crate) shifts: Vec<(usize, Vec<Vec3>)>,
}

impl Member {
    /// How many of its body's parts it was modelled with.
    pub fn modelled_parts(&self) -> usize {
        self.fitting.as_ref().map_or(self.body.parts().len(), |fitting| fitting.modelled)
    }
}

/// An option of a slot: the names of its meshes, and that of its morph.
pub type Listing<'a> = (&'a [String], Option<&'a str>);

impl Fitting {
    /// `body` is the member's once it is dressed. `is_fixed` says which of its parts are in no slot.
    pub fn new(
        (member, body): (&Member, &Body),
        slots: Vec<Vec<Listing>>,
        dials: &[(String, [f32; 2])],
        is_fixed: impl Fn(&str) -> bool,
    ) -> Self {
        let (modelled, skeleton) = (member.body.parts().len(), &body.skeleton);
        let morph = |name: &str| body.morph_names().iter().position(|own| own == name);
        let arms = |parts: &[usize]| {
            let holds = |&arm: &usize| {
                let in_hand =
                    |joint: &JointId| skeleton.lineage(*joint).any(|above| above == member.fit.arms[arm].joints[2]);
                let is_held = |weights: &walla_rig::Skin| {
                    weights.influences == 1
                        && weights.joints.iter().all(|joint| *joint == weights.joints[0])
                        && weights.joints.first().is_some_and(in_hand)
                };
                parts.iter().any(|&part| is_held(body.parts()[part].weights()))
            };
            (0..member.fit.arms.len()).filter(holds).collect::<Vec<_>>()
        };
        let lift = |parts: &[usize]| {
            let in_foot =
                |joint| skeleton.lineage(joint).any(|above| member.fit.legs.iter().any(|leg| leg.foot == above));
            let depths = parts.iter().map(|&part| &body.parts()[part]).flat_map(|part| {
                let under = part.positions().iter().enumerate().filter(|(_, point)| point.y < -THINNEST_SOLE);
                under
                    .filter(|&(at, _)| part.weights().of(at).any(|(joint, _)| in_foot(joint)))
                    .map(|(_, point)| -point.y)
            });
            if member.fit.creature.is_some() { 0.0 } else { depths.fold(0.0, f32::max) }
        };
        let wear = |(meshes, own): Listing| {
            // A garment takes the place of the body's own mesh of that name, and what a body carries may be in pieces.
            let named = |name: &String| {
                let all: Vec<_> = (0..body.parts().len()).filter(|&part| body.parts()[part].name() == name).collect();
                all.last().filter(|&&last| last >= modelled).map_or(all.clone(), |&last| vec![last])
            };
            let parts: Vec<_> = meshes.iter().flat_map(named).collect();
            let morphs =
                own.into_iter().filter_map(morph).chain(meshes.iter().filter_map(|name| morph(&pressed_by(name))));
            Wear { arms: arms(&parts), lift: lift(&parts), parts, morphs: morphs.collect() }
        };
        let options: Vec<Vec<Wear>> = slots.into_iter().map(|slot| slot.into_iter().map(wear).collect()).collect();
        let parts: Vec<_> = (0..modelled).filter(|&part| is_fixed(body.parts()[part].name())).collect();
        let dials: Vec<_> = dials.iter().map(|dial| morph(&dial.0)).collect();

        let mut morphs: Vec<_> =
            options.iter().flatten().flat_map(|wear| &wear.morphs).chain(dials.iter().flatten()).copied().collect();
        morphs.sort_unstable();
        morphs.dedup();
        // Feet were planted for legs that are as the body has them.
        let in_leg =
            |joint: JointId| skeleton.lineage(joint).any(|above| member.fit.legs.iter().any(|leg| leg.thigh == above));
        let stays = |joint: JointId| {
            in_leg(joint) || member.fit.legs.iter().any(|leg| skeleton.lineage(leg.foot).any(|above| above == joint))
        };
        let shifts = |morph: usize| {
            let mut all = body.joint_shifts(morph, &(0..modelled).collect::<Vec<_>>())?;
            skeleton
                .ids()
                .filter(|&joint| stays(joint) || skeleton[joint].parent.is_none())
                .for_each(|joint| all[joint.index()] = Vec3::ZERO);
            Some((morph, all))
        };
        let arms = arms(&parts).into_iter().filter(|&arm| member.fit.arms[arm].carries).collect();
        let always = Wear { arms, lift: 0.0, parts, morphs: Vec::new() };
        Self { modelled, always, options, dials, shifts: morphs.into_iter().filter_map(shifts).collect() }
    }
}
