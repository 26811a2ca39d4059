//! Dresses a cast's bodies. Each garment is modelled once; it is tied to the skin once for each family of bodies that
//! share a topology, and each body keeps only its own positions of it.

mod binding;
mod build;
mod cover;
mod family;
mod layers;
mod press;
mod rack;
mod rehearsal;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::Affine3A;
use walla_anim::JointId;
use walla_base::{Diagnostics, Result};

pub use build::BUILD;
pub use rack::Rack;

use crate::body::joint_bounds;
use crate::{Body, Character, carry_morphs};

/// A body that is to be dressed.
#[derive(Clone, Copy)]
pub struct Wearer<'a> {
    /// As it was modelled.
    pub body: &'a Body,
    /// Its joints that have a part to play, with names such as `left_thigh`.
    pub roles: &'a [(String, JointId)],
    /// A few poses of a walk that garments are tried on in, as agent_from_rest for each joint.
    pub poses: &'a [Vec<Affine3A>],
}

/// What a cast says about its parts and its morphs, by their names.
pub trait Costume: Sync {
    /// The slot of a part or of a morph, if it is in one. Two of one slot are never worn together.
    fn slot(&self, part: &str) -> Option<usize>;

    /// Whether one part presses another in under it.
    fn presses(&self, outer: &str, inner: &str) -> bool;

    /// The least and greatest weights of a morph, if a look sets it rather than a performance.
    fn range(&self, morph: &str) -> Option<[f32; 2]>;
}

/// The morph that presses whatever a part covers, which is at 1 while that is worn.
pub fn pressed_by(part: &str) -> String {
    format!("under_{part}")
}

/// Gives each body every garment that fits its skeleton, after its own parts, and the morphs that looks set.
pub fn dress(
    wearers: &[Wearer],
    mut racks: Vec<Rack>,
    costume: &dyn Costume,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Body>> {
    let bare: Vec<&Body> = wearers.iter().map(|wearer| wearer.body).collect();
    for rack in &mut racks {
        // Where bodies differ in their names, the one that has most of the rack's is gone by.
        let shared = |wearer: &&Wearer| rack.namesakes_in(&wearer.body.skeleton);
        wearers.iter().rev().max_by_key(shared).into_iter().try_for_each(|wearer| rack.rename(wearer))?;
        rack.hang(&bare).map_err(|error| error.or_at(&rack.place))?;
    }
    let mut bodies: Vec<Body> = bare.iter().map(|&body| body.clone()).collect();
    for body in &mut bodies {
        racks.iter().for_each(|rack| take_morphs(body, &rack.character, costume));
    }
    let head_of = |at: usize| (0..at).find(|&head| bare[head].is_kin(bare[at])).unwrap_or(at);
    let heads: Vec<usize> = (0..bare.len()).map(head_of).collect();
    for head in (0..heads.len()).filter(|&at| heads[at] == at) {
        let members: Vec<usize> = (0..heads.len()).filter(|&at| heads[at] == head).collect();
        let additions = family::fit(&bodies, (&members, wearers[head].poses), &racks, costume, diagnostics);
        members.iter().zip(additions).for_each(|(&member, addition)| addition.add_to(&mut bodies[member]));
    }
    lend(&mut bodies);
    for (body, wearer) in bodies.iter_mut().zip(wearers) {
        if costume.range(BUILD).is_some() && !body.morph_names.iter().any(|name| name == BUILD) {
            let bones = build::bones(&body.skeleton, wearer.roles);
            for part in &mut body.parts {
                let morph = build::stoutness(part, &bones);
                part.add_morphs([&morph], &mut body.morph_names);
            }
        }
        let swing = |name: &String| (costume.range(name).unwrap_or([0.0, 1.0]), costume.slot(name));
        let swings: Vec<_> = body.morph_names.iter().map(swing).collect();
        body.joint_bounds = joint_bounds(&body.parts, (body.skeleton.len(), &body.morph_names), |id| swings[id]);
    }
    Ok(bodies)
}

/// Gives a body the morphs that looks set, from a file that is no body of the cast.
fn take_morphs(body: &mut Body, from: &Character, costume: &dyn Costume) {
    let is_wanted = |name: &String| costume.range(name).is_some() && !body.morph_names.contains(name);
    if !from.meshes.iter().flat_map(|mesh| &mesh.morphs).any(|morph| is_wanted(&morph.name)) {
        return;
    }
    let mut from = from.clone();
    from.meshes.iter_mut().for_each(|mesh| mesh.morphs.retain(|morph| is_wanted(&morph.name)));
    let plain = |part: &crate::Part| crate::SkinnedMesh { mesh: part.source(), ..Default::default() };
    let mut own = Character { meshes: body.parts.iter().map(plain).collect(), ..Character::default() };
    carry_morphs(&from, &mut own);
    for (part, mesh) in body.parts.iter_mut().zip(&own.meshes) {
        part.add_morphs(&mesh.morphs, &mut body.morph_names);
    }
}

/// Leaves each topology with the first part that has it.
fn lend(bodies: &mut [Body]) {
    let mut known: Vec<(Arc<crate::topology::Topology>, (usize, usize))> = Vec::new();
    for (at, body) in bodies.iter_mut().enumerate() {
        for (index, shared) in body.parts.iter_mut().map(|part| &mut part.shared).enumerate() {
            let first = known.iter().find(|first| Arc::ptr_eq(&first.0, &shared.topology));
            shared.lender = first.map(|first| first.1);
            known.extend(shared.lender.is_none().then(|| (shared.topology.clone(), (at, index))));
        }
    }
}
