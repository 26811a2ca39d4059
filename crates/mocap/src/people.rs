//! Casts of people, whose takes are all brought onto one skeleton of the standard size.

use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use walla_anim::{JointId, Motion, Rigid};
use walla_base::{Diagnostic, Diagnostics, Place, Result};
use walla_crowd::Cast;
use walla_rig::{Character, SkinnedMesh, carry_morphs};

use crate::faces::Tracks;
use crate::hands::hands;
use crate::loads::hand_from_grip;
use crate::profile::{ARM_AXES, Profile};
use crate::rigging::{Fitted, figures};
use crate::sources::{doubt_unit, each_reported, morph_names};
use crate::stand::{stand, stand_name};
use crate::sync::sync;
use crate::take::make_clip;
use crate::{BodySource, Catalogue, ClipFacts, RigSettings, STANDARD_LEG, Survey, TakeSource};

/// A body of another height is more likely in the wrong unit than a doll or a giant. Metres.
const LIKELY_HEIGHTS: std::ops::Range<f32> = 0.5..3.0;
/// A hand reaches further past its wrist than this share of its forearm, and a cuff does not.
const LEAST_HAND: f32 = 0.15;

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

/// Prepares at least one body, and any takes.
pub(crate) fn prepare(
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

/// A warning for a body with nothing beyond either wrist, which is how a file of garments looks.
fn doubt_handless(character: &Character, survey: &Survey) -> Option<Diagnostic> {
    let reaches_past = |[_, elbow, wrist]: [JointId; 3]| {
        let [from, to] = [elbow, wrist].map(|joint| survey.base[joint.index()].translation);
        let is_of_forearm = |joint: JointId| character.skeleton.lineage(joint).any(|above| above == elbow);
        character.meshes.iter().any(|part| {
            part.mesh.positions.iter().enumerate().any(|(vertex, &point)| {
                (point - to).dot(to - from) > LEAST_HAND * to.distance_squared(from)
                    && part.skin.of(vertex).any(|(joint, weight)| weight > 0.0 && is_of_forearm(joint))
            })
        })
    };
    let [left, right] = survey.anatomy.arms.as_ref()?;
    (!reaches_past(left.limb) && !reaches_past(right.limb)).then(|| {
        let hint = "if these are garments, take the file out of `bodies`, and list its meshes in the cast's `slots`";
        Diagnostic::warning(format!("{:?} has no hands, and is cast as a person", character.name)).hint(hint)
    })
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
    diagnostics.extend(doubt_unit(&character, reading, height, LIKELY_HEIGHTS));
    survey.base = character.skeleton.rest_model();
    diagnostics.extend(doubt_handless(&character, &survey));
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
