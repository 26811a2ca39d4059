//! Casts that are not people: animals on up to eight legs, and those that only fly or swim.
//!
//! A joint's motion is its turn from the body's own rest pose, as no one reference pose would suit them all.

mod build;
mod fit;
mod footing;
mod gait;
mod legs;
mod tack;
mod take;

use glam::{Affine3A, Vec3};
use walla_anim::{ClipId, Motion, Tack};
use walla_base::{Diagnostics, Result};
use walla_crowd::Cast;

pub use build::{Build, leg_name};
pub use tack::Saddle;

use crate::rigging::{Fitted, figures};
use crate::sources::{doubt_unit, each_reported, morph_names};
use crate::stand::stand_name;
use crate::{BodySource, Catalogue, ClipFacts, TakeSource};

/// An animal of another height is more likely in the wrong unit. Metres.
const LIKELY_HEIGHTS: std::ops::Range<f32> = 0.02..3.5;

/// A body, with what was learnt before it was given anything to carry.
struct Prepared {
    character: walla_rig::Character,
    settings: crate::RigSettings,
    build: Build,
    height: f32,
    tack: Tack,
}

/// Prepares at least one body, and any takes. The first body's skeleton is the motion's.
pub(crate) fn prepare(
    bodies: Vec<BodySource>,
    takes: &[TakeSource],
    diagnostics: &mut Diagnostics,
) -> Result<(Cast, Catalogue)> {
    let places: Vec<_> = bodies.iter().map(|source| source.place.clone()).collect();
    let bodies = each_reported(bodies, |source| source.place.clone(), prepare_body, diagnostics)?;
    let (build, morph_names) = (bodies[0].build.clone(), morph_names(takes)?);
    let made = |take: &TakeSource, _: &mut Diagnostics| take::make_clip(take, (&build, &morph_names));
    let made = each_reported(takes.iter().collect(), |take| take.place.clone(), made, diagnostics)?;

    let twins = build.twins(&bodies[0].character.skeleton);
    let mut motion = Motion { twins, morph_names, ..Motion::default() };
    let levers = build.neck.first().map(|&neck| (neck, Vec3::Z * 0.5)).into_iter().collect();
    let mut catalogue = Catalogue { clips: Vec::new(), levers, is_animal: true, rulings: Vec::new() };
    for (take, made) in takes.iter().zip(made) {
        let facts = take.facts(&made, true);
        motion.clips.push(made.clip);
        catalogue.clips.push(gait::describe(&motion, &build, facts, take.settings.picked));
    }
    if !catalogue.clips.iter().any(ClipFacts::is_idle) {
        let name = stand_name(&motion);
        motion.clips.push(take::stand(name.clone(), &build, motion.morph_names.len()));
        let facts = ClipFacts { name, mirror: true, ..ClipFacts::default() };
        catalogue.clips.push(gait::describe(&motion, &build, facts, true));
    }
    let gaits = catalogue.clips.iter().zip((0..).map(ClipId)).filter(|(facts, _)| facts.travels).map(|each| each.1);
    let fitted =
        bodies.into_iter().zip(places).map(|(Prepared { character, settings, build: own, height, tack }, place)| {
            let mut fit = fit::sync(&build, &own, 1.0).map_err(|error| error.or_at(&place))?;
            fit::learn_folds(&mut fit, &motion, gaits.clone());
            fit.creature.iter_mut().for_each(|creature| creature.tack = Some(tack));
            Ok(Fitted { character, fit, height, roles: own.roles(), hands: Default::default(), settings, place })
        });
    let fitted = figures(fitted.collect::<Result<_>>()?, diagnostics)?;
    Ok((Cast::new(motion, fitted), catalogue))
}

/// Stands a character on the origin in metres, facing +Z.
fn prepare_body(source: BodySource, diagnostics: &mut Diagnostics) -> Result<Prepared> {
    let BodySource { mut character, reading, loads, saddle, rigging, .. } = source;
    let build = Build::new(&character, &reading)?;
    character.clips.clear();
    character.transform(build.space.metres_per_unit as f32, build.stood_from_file);
    let height = character.bounds().size().y;
    diagnostics.extend(doubt_unit(&character, &reading, height, LIKELY_HEIGHTS));
    let tack = tack::find(&character, &build, saddle);
    for load in loads {
        load.add_to(&mut character, &build.roles(), |_| Affine3A::IDENTITY)?;
    }
    Ok(Prepared { character, settings: rigging, build, height, tack })
}
