//! The heads that a cast's looks can have.

use walla_anim::Rigid;

use crate::fitting::Wear;
use crate::{Cast, Member};

/// A body with a face, as it was modelled or with one morph of its slots that changes that face.
pub struct Head<'a> {
    /// The body.
    pub member: &'a Member,
    /// The morph's name.
    pub name: Option<&'a str>,
    /// The morph at 1, as a pose lists it.
    pub morphs: Vec<(usize, f32)>,
    /// The parts that it was modelled with.
    pub parts: Vec<usize>,
    /// Its model_from_joint at rest.
    pub rest: Vec<Rigid>,
}

impl Cast {
    /// Each head of each body in turn.
    pub fn heads(&self) -> impl Iterator<Item = Head<'_>> {
        self.members.iter().filter(|member| !member.rigging.face.is_blank()).flat_map(|member| {
            let (body, fitting) = (&member.body, member.fitting.as_ref());
            let worn =
                move || fitting.into_iter().flat_map(|it| it.options.iter().flatten()).flat_map(|wear| &wear.morphs);
            let offered = member.rigging.face.heads().filter(move |morph| worn().any(|own| own == morph));
            let changes = |wear: &Wear| member.rigging.face.heads().any(|morph| wear.morphs.contains(&morph));
            let is_plain_seen = fitting.into_iter().flat_map(|it| &it.options).all(|slot| !slot.iter().all(changes));
            is_plain_seen.then_some(None).into_iter().chain(offered.map(Some)).map(move |morph| {
                let mut rest = body.skeleton.rest_model();
                let shifts = fitting.into_iter().flat_map(|it| &it.shifts).filter(|each| Some(each.0) == morph);
                rest.iter_mut()
                    .zip(shifts.flat_map(|each| &each.1))
                    .for_each(|(joint, shift)| joint.translation += shift);
                Head {
                    member,
                    name: morph.map(|morph| body.morph_names()[morph].as_str()),
                    morphs: morph.map(|morph| (morph, 1.0)).into_iter().collect(),
                    parts: (0..member.modelled_parts()).collect(),
                    rest,
                }
            })
        })
    }
}
