//! Rigs a cast's bodies before they are built: faces, muscles, correctives and twist joints.

use walla_anim::{Driver, Fit, JointId, Link};
use walla_base::{Diagnostic, Diagnostics, Place, Result};
use walla_crowd::Figure;
use walla_rig::{Body, Bone, Character, FacePart, Rigging};

use crate::faces::face_joints;
use crate::muscles::{Anatomist, built_in, no_morph};
use crate::names::Name;
use crate::sources::each_reported;
use crate::{Corrective, FaceRule, find_joint};

/// What a user asks of a body's rigging.
#[derive(Clone, Debug, Default)]
pub struct RigSettings {
    /// Whether limbs that have no twist joints are given some.
    pub twist: bool,
    /// Whether it has the built-in muscles.
    pub muscles: bool,
    /// Later ones win.
    pub face: Vec<FaceRule>,
    /// The user's muscles and correctives.
    pub correctives: Vec<Corrective>,
}

/// A character that stands on the origin in metres, and has been fitted to its cast's clips.
pub(crate) struct Fitted {
    pub character: Character,
    pub fit: Fit,
    pub height: f32,
    pub roles: Vec<(String, JointId)>,
    pub hands: [walla_rig::Hand; 2],
    pub settings: RigSettings,
    pub place: Place,
}

/// How a table of the user's went on one body.
type Outcome = (Place, Option<Diagnostic>);

/// Rigs and builds each body. A table is at fault only if it suits none of those that it is for.
pub(crate) fn figures(bodies: Vec<Fitted>, diagnostics: &mut Diagnostics) -> Result<Vec<Figure>> {
    let rigged = each_reported(bodies, |body| body.place.clone(), |body, _| body.rigged(), diagnostics)?;
    let (figures, outcomes): (Vec<_>, Vec<_>) = rigged.into_iter().unzip();
    let outcomes: Vec<Outcome> = outcomes.concat();
    for (at, (place, fault)) in outcomes.iter().enumerate() {
        let is_first = outcomes[..at].iter().all(|other| other.0 != *place);
        let suits_none = outcomes.iter().all(|other| other.0 != *place || other.1.is_some());
        diagnostics.extend(fault.clone().filter(|_| is_first && suits_none).map(|fault| fault.at(place.clone())));
    }
    diagnostics.stop_on_errors().map(|()| figures)
}

impl Fitted {
    fn rigged(self) -> Result<(Figure, Vec<Outcome>)> {
        let Self { mut character, mut fit, height, roles, hands, settings, .. } = self;
        let fault = |result: Result<()>| result.err().map(|error| error.diagnostics()[0].clone());
        let is_there = |rule: &FaceRule| -> Result<()> {
            rule.joint.iter().try_for_each(|(name, _)| find_joint(&character.skeleton, &[], name).map(drop))?;
            rule.morphs
                .iter()
                .find(|name| !character.has_morph(name))
                .map_or(Ok(()), |name| Err(no_morph(name, &character).into()))
        };
        let mut outcomes: Vec<_> =
            settings.face.iter().map(|rule| (rule.place.clone(), fault(is_there(rule)))).collect();

        // An animal's clips keep its jaw and its lips, which move in ways that a person's controls do not have.
        let mut joints = face_joints(&character.skeleton, fit.neck.last().copied());
        joints.retain(|joint| fit.creature.is_none() || joint.0 == FacePart::Eye);
        let mapped: Vec<_> = settings.face.iter().map(|rule| rule.on(&character.skeleton)).collect();
        let mut rigging = Rigging::new(&mut character, (&joints, fit.scale), &mapped)?;
        rigging.hands = hands;

        let mut anatomist = Anatomist { character: &mut character, fit: &fit, roles: &roles, height };
        for corrective in &settings.correctives {
            outcomes.push((corrective.place.clone(), fault(anatomist.add(corrective, false, &mut rigging))));
        }
        for muscle in built_in().iter().filter(|_| settings.muscles && fit.creature.is_none()) {
            // A body goes without those that it has no part or no control for, and those that the user has replaced.
            if muscle.drive.controls.iter().all(|pair| rigging.face.has(pair[0])) {
                anatomist.add(muscle, true, &mut rigging).ok();
            }
        }
        twist(&mut character, &mut fit, settings.twist, &mut rigging)?;
        character.add_normal_offsets();
        let body = Body::build(character)?;
        rigging.bind(body.morph_names());
        Ok((Figure { body, fit, height, roles, rigging }, outcomes))
    }
}

/// Drives the twist joints that a person's limbs have, and adds them where there are none if that is `asked`.
fn twist(character: &mut Character, fit: &mut Fit, asked: bool, rigging: &mut Rigging) -> Result<()> {
    let anchor = |joint: JointId| fit.links.iter().find(|link| link.joint == joint).and_then(|link| link.anchor);
    let legs = fit.legs.iter().filter(|_| fit.creature.is_none()).map(|leg| ([leg.thigh, leg.shin, leg.foot], false));
    let mut bare = Vec::new();
    for ([top, hinge, end], is_arm) in legs.chain(fit.arms.iter().map(|arm| (arm.joints, true))) {
        let upper = anchor(top).map(|carrier| Bone { joints: [carrier, top, hinge], follows_end: false });
        for bone in upper.into_iter().chain([Bone { joints: [top, hinge, end], follows_end: true }]) {
            let skeleton = &character.skeleton;
            let is_twist = |joint: JointId| {
                ![top, hinge, end].contains(&joint) && Name::new(&skeleton[joint].name).has(&["twist", "roll"])
            };
            let is_own = |joint: &JointId| {
                is_twist(*joint) && skeleton.lineage(*joint).find(|&above| !is_twist(above)) == Some(bone.joints[1])
            };
            let own: Vec<_> = skeleton.ids().filter(is_own).collect();
            if !own.is_empty() {
                rigging.twist(character, bone, &own);
            } else if asked && (is_arm || !bone.follows_end) {
                bare.push(bone);
            }
        }
    }
    let first = character.skeleton.len();
    rigging.add_twists(character, &bare)?;
    for joint in character.skeleton.ids().skip(first) {
        let (anchor, rest) = (character.skeleton[joint].parent, character.skeleton[joint].rest);
        let reference =
            fit.links.iter().find(|link| Some(link.joint) == anchor).map(|link| link.reference).unwrap_or_default();
        let driver = Driver::Follow(glam::Quat::IDENTITY);
        fit.links.push(Link { joint, anchor, offset: reference * rest.translation, reference, driver, coarse: None });
    }
    Ok(())
}
