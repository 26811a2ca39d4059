//! Makes a cast from its characters and its takes.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use walla_anim::{JointId, Motion, RawClip, Rigid};
use walla_base::{Diagnostic, Diagnostics, Place, Result};
use walla_crowd::Cast;
use walla_rig::{Character, SkinnedMesh, carry_morphs};

use crate::faces::Tracks;
use crate::hands::hands;
use crate::lend::lend;
use crate::loads::hand_from_grip;
use crate::profile::{ARM_AXES, Profile};
use crate::rigging::{Fitted, figures};
use crate::stand::stand;
use crate::sync::sync;
use crate::take::{Made, make_clip};
use crate::{
    Catalogue, ClipFacts, ClipSettings, Load, Reading, RigSettings, STANDARD_LEG, Saddle, Survey, creature, titles,
};

/// A body of another height is more likely in the wrong unit than a doll or a giant. Metres.
const LIKELY_HEIGHTS: std::ops::Range<f32> = 0.5..3.0;

/// A character that is to be a body of the cast.
#[derive(Default)]
pub struct BodySource {
    /// As it was read.
    pub character: Character,
    /// What the user says about it.
    pub reading: Reading,
    /// What it carries.
    pub loads: Vec<Load>,
    /// Where it is ridden, if it is an animal.
    pub saddle: Saddle,
    /// What is asked of its face, muscles and twist joints.
    pub rigging: RigSettings,
    /// Its file.
    pub place: Place,
}

/// A raw clip that is to be a clip of the cast.
#[derive(Clone)]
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

    /// What is known of its clip before that is measured.
    pub(crate) fn facts(&self, made: &Made, is_animal: bool) -> ClipFacts {
        ClipFacts {
            name: self.name.clone(),
            source: self.source.clone(),
            is_action: self.is_action,
            mirror: self.settings.mirror.unwrap_or(true),
            tags: self.settings.tags.clone(),
            strikes: titles::strikes(&self.name, self.character.clips.iter().map(|raw| raw.name.as_str()), is_animal),
            frames: made.frames,
            on_the_spot: made.on_the_spot,
            ..ClipFacts::default()
        }
    }
}

/// A body with its profile at its own size, and at the standard size.
struct Prepared {
    character: Character,
    settings: RigSettings,
    place: Place,
    profile: Profile,
    standard: Profile,
    /// Without what it carries.
    height: f32,
    /// The joints that carry something.
    laden: Vec<JointId>,
}

/// Prepares at least one body, and any takes. Every bad file is reported.
pub fn prepare(
    bodies: Vec<BodySource>,
    takes: &[TakeSource],
    diagnostics: &mut Diagnostics,
) -> Result<(Cast, Catalogue)> {
    let is_dual = bodies.iter().any(|body| body.character.is_dual());
    let takes = lend(&bodies, takes);
    let prepare = if is_animal(&bodies)? { creature::prepare } else { prepare_people };
    let (mut cast, catalogue) = prepare(bodies, &takes, diagnostics)?;
    cast.wardrobe.is_dual = is_dual;
    Ok((cast, catalogue))
}

fn prepare_people(
    bodies: Vec<BodySource>,
    takes: &[TakeSource],
    diagnostics: &mut Diagnostics,
) -> Result<(Cast, Catalogue)> {
    let mut bodies = each_reported(bodies, |source| source.place.clone(), prepare_body, diagnostics)?;
    share_morphs(&mut bodies);
    // The body with the most parts loses the least of any take.
    let richest = bodies.iter().rev().max_by_key(|body| body.profile.anatomy.roles().len());
    let skeleton = richest.ok_or_else(|| Diagnostic::error("a cast needs a body"))?.standard.clone();
    let rules: Vec<_> = bodies.iter().flat_map(|body| body.settings.face.clone()).collect();
    let tracks = Tracks::new(takes, morph_names(takes)?, &rules);
    let made = |take: &TakeSource, own: &mut Diagnostics| make_clip(take, (&skeleton, &tracks), own);
    let made = each_reported(takes.iter().collect(), |take| take.place.clone(), made, diagnostics)?;

    let mut motion = Motion {
        twins: skeleton.twins(),
        carriers: carriers(&skeleton),
        morph_twins: tracks.twins(),
        face_channels: tracks.face_channels,
        morph_names: tracks.names,
        clips: Vec::new(),
    };
    let mut catalogue =
        Catalogue { clips: Vec::new(), levers: levers(&skeleton), is_animal: false, rulings: Vec::new() };
    for (take, made) in takes.iter().zip(made) {
        let facts = take.facts(&made, false);
        motion.clips.push(made.clip);
        catalogue.add(&motion, facts, take.settings.picked);
    }
    diagnostics.extend(skaters(&catalogue, takes));
    if !catalogue.clips.iter().any(ClipFacts::is_idle) {
        let name = stand_name(&motion);
        motion.clips.push(stand(name.clone(), &skeleton, motion.morph_names.len()));
        catalogue.add(&motion, ClipFacts { name, mirror: true, ..ClipFacts::default() }, true);
    }
    let fitted = |Prepared { character, settings, place, profile, height, laden, .. }| {
        let (mut fit, hands) = (sync(&skeleton, &profile), hands(&character.skeleton, &profile));
        fit.arms.iter_mut().for_each(|arm| arm.carries = laden.contains(&arm.joints[2]));
        Fitted { character, fit, height, roles: profile.anatomy.roles(), hands, settings, place }
    };
    let figures = figures(bodies.into_iter().map(fitted).collect(), diagnostics)?;
    Ok((Cast::new(motion, figures), catalogue))
}

/// Gives each body the morphs of the others of its topology or its UV layout. The first to have a morph is the one that lends it.
fn share_morphs(bodies: &mut [Prepared]) {
    let has_morphs = |body: &&Prepared| body.character.meshes.iter().any(|part| !part.morphs.is_empty());
    let lenders: Vec<_> = bodies.iter().filter(has_morphs).map(|body| body.character.clone()).collect();
    bodies.par_iter_mut().for_each(|body| lenders.iter().for_each(|from| carry_morphs(from, &mut body.character)));
}

/// Whether no body is a person. One that has a `map` is meant as a person, whatever it looks like.
fn is_animal(bodies: &[BodySource]) -> Result<bool> {
    let doubt = |source: &BodySource| {
        let is_open = source.reading.map.is_empty() && !source.character.meshes.is_empty();
        Survey::new(&source.character, &source.reading).err().filter(|_| is_open)
    };
    let doubts: Vec<_> = bodies.par_iter().map(doubt).collect();
    let Some((at, doubt)) = doubts.iter().enumerate().find_map(|(at, doubt)| Some((at, doubt.as_ref()?))) else {
        return Ok(false);
    };
    if doubts.iter().all(Option::is_some) {
        return Ok(true);
    }
    let mut error = doubt.diagnostics()[0].clone().at(bodies[at].place.clone());
    error.cause += ", and its cast has people";
    Err(error.hint("an animal needs a cast of its own; if it is a person, give it its `up` axis or a `map`").into())
}

/// Does something with each of some files' contents, and reports every one that goes wrong.
pub(crate) fn each_reported<S: Send, T: Send>(
    sources: Vec<S>,
    place: impl Fn(&S) -> Place + Sync,
    work: impl Fn(S, &mut Diagnostics) -> Result<T> + Sync,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<T>> {
    let done = sources.into_par_iter().map(|source| {
        let (mut own, place) = (Diagnostics::default(), place(&source));
        let result = work(source, &mut own);
        (own.keep(result), own.or_at(&place))
    });
    let (done, notes): (Vec<_>, Vec<_>) = done.unzip();
    diagnostics.extend(notes.into_iter().flatten());
    diagnostics.stop_on_errors()?;
    Ok(done.into_iter().flatten().collect())
}

/// The morphs that any take moves, if there are not too many takes.
pub(crate) fn morph_names(takes: &[TakeSource]) -> Result<Vec<String>> {
    if takes.len() >= usize::from(u16::MAX) {
        return Err(Diagnostic::error(format!("{} clips is over the limit of 65534 in a cast", takes.len())).into());
    }
    let mut names: Vec<_> = takes.iter().flat_map(|take| &take.raw().morphs).map(|m| m.morph.clone()).collect();
    // Each body works out its own correctives from its pose.
    names.retain(|name| !walla_rig::Correctives::is_one(name));
    names.sort();
    names.dedup();
    Ok(names)
}

/// A name for the stand that a cast is given, which none of its clips has.
pub(crate) fn stand_name(motion: &Motion) -> String {
    let mut names = (0..).map(|count| format!("stand{}", "_".repeat(count)));
    names.find(|name| motion.find(name).is_none()).unwrap_or_default()
}

/// A warning for each clip that is likely to be wanted, and whose feet never hold still.
fn skaters(catalogue: &Catalogue, takes: &[TakeSource]) -> impl Iterator<Item = Diagnostic> {
    catalogue.clips.iter().zip(catalogue.chosen(&[])).zip(takes).filter_map(|((facts, chosen), take)| {
        let (name, speed) = (&facts.name, facts.speed);
        let is_wanted = chosen || facts.stated_tags > 0 || take.character.clips.len() == 1;
        let skate = facts.skate.filter(|_| is_wanted && !facts.is_action)?;
        let cause =
            format!("the feet of {name:?} never hold still: they slide at {skate:.1} m/s as it travels at {speed:.1}");
        let hint = if facts.on_the_spot {
            "if it does take steps, give the clip its `contacts`"
        } else {
            "its root's travel disagrees with its steps: see that both were exported in the same unit"
        };
        Some(Diagnostic::warning(cause).at(take.place.clone()).hint(hint))
    })
}

/// Leaves out the meshes that none of the person's joints move.
fn drop_strays(character: &mut Character, survey: &Survey, diagnostics: &mut Diagnostics) {
    let own = survey.anatomy.own_joints(&character.skeleton);
    let is_moved = |part: &SkinnedMesh| {
        part.skin.joints.iter().zip(&part.skin.weights).any(|(joint, &weight)| weight > 0.0 && own[joint.index()])
    };
    if character.meshes.iter().any(is_moved) {
        diagnostics.extend(character.meshes.extract_if(.., |part| !is_moved(part)).map(|stray| {
            let cause = format!("the mesh {:?} is left out, as no joint of the person moves it", stray.mesh.name);
            Diagnostic::warning(cause).hint("to keep it, parent it to one of their bones")
        }));
    }
}

/// Stands a character on the origin in metres, facing +Z.
fn prepare_body(source: BodySource, diagnostics: &mut Diagnostics) -> Result<Prepared> {
    let BodySource { mut character, ref reading, loads, rigging, place, .. } = source;
    if character.meshes.is_empty() {
        return Err(Diagnostic::error("this file has no mesh, so it cannot be a body").into());
    }
    let mut survey = Survey::new(&character, reading)?;
    drop_strays(&mut character, &survey, diagnostics);
    character.clips.clear();
    let scale = survey.space.metres_per_unit as f32;
    character.transform(scale, Rigid { rotation: survey.upright_from_base, translation: Vec3::ZERO });
    let pelvis = survey.anatomy.pelvis(&character.skeleton.rest_model());
    character.transform(1.0, Rigid::from_translation(-pelvis.with_y(character.bounds().min.y)));
    let height = character.bounds().size().y;
    if reading.metres_per_unit.is_none() && !LIKELY_HEIGHTS.contains(&height) {
        let hint = format!("give it its `units` in [cast.NAME.body.{:?}]; \"m\" says that it is meant", character.name);
        diagnostics.push(Diagnostic::warning(format!("this body is {height:.2} m tall")).hint(hint));
    }
    survey.base = character.skeleton.rest_model();
    (survey.leg, survey.upright_from_base) = (survey.leg * scale, glam::Quat::IDENTITY);
    let [profile, standard] = [1.0, STANDARD_LEG / survey.leg].map(|scale| Profile::new(&character, &survey, scale));
    let grip = |joint: JointId| {
        let mut hands = profile.anatomy.arms.iter().flatten().zip([1.0, -1.0]);
        hands.find(|(arm, _)| arm.limb[2] == joint).map_or(Affine3A::IDENTITY, |(_, side)| {
            Affine3A::from_quat(profile.turn(&survey.base, joint)) * hand_from_grip(side, survey.leg / STANDARD_LEG)
        })
    };
    let laden = loads.iter().map(|load| load.add_to(&mut character, &profile.anatomy.roles(), grip));
    let laden = laden.collect::<Result<_>>()?;
    Ok(Prepared { character, settings: rigging, place, profile, standard, height, laden })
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
