//! Makes a cast from its characters and its takes.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;
use walla_anim::{JointId, Motion, RawClip, Rigid};
use walla_base::{Diagnostic, Diagnostics, Place, Result};
use walla_crowd::Cast;
use walla_rig::{Body, Character};

use crate::profile::{ARM_AXES, Profile};
use crate::stand::stand;
use crate::sync::sync;
use crate::take::{Made, make_clip};
use crate::{Catalogue, ClipFacts, ClipSettings, Reading, STANDARD_LEG, Survey};

/// A character that is to be a body of the cast.
pub struct BodySource {
    /// As it was read.
    pub character: Character,
    /// What the user says about it.
    pub reading: Reading,
    /// Its file.
    pub place: Place,
}

/// A raw clip that is to be a clip of the cast.
pub struct TakeSource {
    /// What cues will call it.
    pub name: String,
    /// What holds it.
    pub character: Arc<Character>,
    /// Its index among that character's clips.
    pub clip: usize,
    /// What the user says about its file.
    pub reading: Reading,
    /// What the user says about it.
    pub settings: ClipSettings,
    /// Whether it plays only when a cue names it.
    pub is_action: bool,
    /// `FILE` or `FILE#CLIP`, with no folder.
    pub source: String,
    /// Its file.
    pub place: Place,
}

impl TakeSource {
    pub(crate) fn raw(&self) -> &RawClip {
        &self.character.clips[self.clip]
    }
}

/// A body with its profile at its own size, and at the standard size.
struct Prepared {
    body: Body,
    profile: Profile,
    standard: Profile,
}

/// Prepares at least one body, and any takes. Every bad file is reported.
pub fn prepare(
    bodies: Vec<BodySource>,
    takes: &[TakeSource],
    diagnostics: &mut Diagnostics,
) -> Result<(Cast, Catalogue)> {
    let prepared = bodies
        .into_par_iter()
        .map(|source| prepare_body(source.character, &source.reading).map_err(|error| error.or_at(&source.place)));
    let bodies: Vec<_> = prepared.collect::<Vec<_>>().into_iter().filter_map(|body| diagnostics.keep(body)).collect();
    diagnostics.stop_on_errors()?;
    // The body with the most parts loses the least of any take.
    let richest = bodies.iter().rev().max_by_key(|body| body.profile.anatomy.roles().len());
    let skeleton = richest.ok_or_else(|| Diagnostic::error("a cast needs a body"))?.standard.clone();
    if takes.len() >= usize::from(u16::MAX) {
        return Err(Diagnostic::error(format!("{} clips is over the limit of 65534 in a cast", takes.len())).into());
    }

    let mut morph_names: Vec<_> = takes.iter().flat_map(|take| &take.raw().morphs).map(|m| m.morph.clone()).collect();
    morph_names.sort();
    morph_names.dedup();
    let made = takes.par_iter().map(|take| {
        let mut own = Diagnostics::default();
        let made = make_clip(take, (&skeleton, &morph_names), &mut own);
        (own.keep(made), own.or_at(&take.place))
    });
    let (made, notes): (Vec<_>, Vec<_>) = made.unzip();
    diagnostics.extend(notes.into_iter().flatten());
    diagnostics.stop_on_errors()?;

    let mut motion = Motion { twins: skeleton.twins(), carriers: carriers(&skeleton), morph_names, clips: Vec::new() };
    let mut catalogue = Catalogue { clips: Vec::new(), levers: levers(&skeleton) };
    for (take, Made { clip, frames, on_the_spot }) in takes.iter().zip(made.into_iter().flatten()) {
        motion.clips.push(clip);
        let facts = ClipFacts {
            name: take.name.clone(),
            source: take.source.clone(),
            is_action: take.is_action,
            mirror: take.settings.mirror.unwrap_or(true),
            tags: take.settings.tags.clone(),
            ..ClipFacts { frames, on_the_spot, ..ClipFacts::default() }
        };
        catalogue.add(&motion, facts);
    }
    if !catalogue.clips.iter().any(ClipFacts::is_idle) {
        let mut names = (0..).map(|count| format!("stand{}", "_".repeat(count)));
        let name = names.find(|name| motion.find(name).is_none()).unwrap_or_default();
        motion.clips.push(stand(name.clone(), &skeleton, motion.morph_names.len()));
        catalogue.add(&motion, ClipFacts { name, mirror: true, ..ClipFacts::default() });
    }
    let fitted = bodies.into_iter().map(|each| (each.body, sync(&skeleton, &each.profile))).collect();
    Ok((Cast::new(motion, fitted), catalogue))
}

/// Stands a character on the origin in metres, facing +Z.
fn prepare_body(mut character: Character, reading: &Reading) -> Result<Prepared> {
    if character.meshes.is_empty() {
        return Err(Diagnostic::error("this file has no mesh, so it cannot be a body").into());
    }
    let mut survey = Survey::new(&character, reading)?;
    if !survey.stands_upright() {
        let cause = "this character does not stand upright on two legs";
        return Err(Diagnostic::error(cause).hint("if it should, give the body its `up` axis or a `map`").into());
    }
    character.clips.clear();
    let scale = survey.space.metres_per_unit as f32;
    character.transform(scale, Rigid { rotation: survey.upright_from_base, translation: Vec3::ZERO });
    let pelvis = survey.anatomy.pelvis(&character.skeleton.rest_model());
    character.transform(1.0, Rigid::from_translation(-pelvis.with_y(character.bounds().min.y)));
    survey.base = character.skeleton.rest_model();
    (survey.leg, survey.upright_from_base) = (survey.leg * scale, glam::Quat::IDENTITY);
    let [profile, standard] = [1.0, STANDARD_LEG / survey.leg].map(|scale| Profile::new(&character, &survey, scale));
    Ok(Prepared { body: Body::build(character)?, profile, standard })
}

fn levers(skeleton: &Profile) -> Vec<(JointId, Vec3)> {
    let arms = skeleton.anatomy.arms.iter().flatten().zip(ARM_AXES);
    let bones = arms.flat_map(|(arm, (along, _))| [(arm.limb[0], along * 0.35), (arm.limb[1], along * 0.25)]);
    bones.chain([(skeleton.anatomy.chest(), Vec3::Y * 0.9)]).collect()
}

/// Everything that hangs from an upper arm blends relative to what it hangs from.
fn carriers(skeleton: &Profile) -> Vec<Option<JointId>> {
    let mut carriers = vec![None; skeleton.names.len()];
    let is_upper_arm = |joint: JointId| skeleton.anatomy.arms.iter().flatten().any(|arm| arm.limb[0] == joint);
    for &(joint, anchor) in &skeleton.order {
        carriers[joint.index()] =
            anchor.filter(|&on| on < joint && (is_upper_arm(on) || carriers[on.index()].is_some()));
    }
    carriers
}
