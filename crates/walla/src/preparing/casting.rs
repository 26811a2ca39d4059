//! The stage that prepares a cast, once for each content of its files and tables.

use std::sync::Arc;

use rayon::prelude::*;
use walla_base::{Diagnostic, Diagnostics, Progress, Result, free_name, matches, unknown_name};
use walla_crowd::Cast;
use walla_mocap::{BodySource, Catalogue, CycleSource, Load, Moves, Reading};
use walla_scene::Set;
use walla_shot::{Asset, CarryPlan, CastPlan, CyclePlan, Source};

use super::assets::{self, place_of};
use super::clip_list::{self, Loaded, correct};
use super::sets;
use super::transition_table;
use crate::store::{Key, Store, with_warnings};

/// A cast that is ready to play.
pub(crate) struct Prepared {
    pub key: Key,
    pub cast: Cast,
    /// The cast as it goes into a cache.
    pub block: Vec<u8>,
    pub catalogue: Catalogue,
}

fn sources(plan: &CastPlan) -> impl Iterator<Item = &Source> {
    let cuts = plan.clip_rules.iter().filter_map(|rule| rule.from.as_ref());
    plan.bodies.iter().chain(&plan.clips).chain(plan.actions.iter().map(|action| &action.1)).chain(cuts)
}

pub(crate) fn key(plan: &CastPlan) -> Result<Key> {
    let names: Vec<_> = plan.actions.iter().map(|action| &action.0).collect();
    let key = Key::new("cast").with(&plan.digest).with_shown(&(plan.bodies.len(), plan.clips.len(), names));
    let key = plan.bodies.iter().fold(key, Key::with_origin);
    let cycles = plan.cycles.iter().map(|cycle| &cycle.source);
    sources(plan).chain(plan.carried.iter().map(|load| &load.mesh.source)).chain(cycles).try_fold(key, Key::with_asset)
}

impl Prepared {
    pub fn new(
        plan: &CastPlan,
        key: Key,
        store: &Store,
        progress: &dyn Progress,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        let (facts_key, cast) = (key.with("catalogue"), store.load(key));
        let ((cast, block), (catalogue, warnings)) = match cast.zip(store.load(facts_key).map(|facts| facts.0)) {
            Some(known) => known,
            None => {
                let ((cast, catalogue), warnings) = with_warnings(diagnostics, |own| prepare(plan, progress, own))?;
                let (block, facts) = (store.save(key, &cast)?, (catalogue, warnings));
                store.save(facts_key, &facts).map(|_| ((cast, block), facts))?
            }
        };
        diagnostics.extend::<Diagnostics>(warnings);
        Ok(Self { key, cast, block, catalogue })
    }

    /// The table of transitions among the chosen clips.
    pub fn moves(&self, chosen: &[bool], store: &Store, diagnostics: &mut Diagnostics) -> Result<Moves> {
        let key = self.key.with("moves").with_shown(&chosen);
        store.remember(key, diagnostics, |_| Ok(Moves::new(&self.cast.motion, &self.catalogue, chosen)))
    }
}

fn prepare(plan: &CastPlan, progress: &dyn Progress, diagnostics: &mut Diagnostics) -> Result<(Cast, Catalogue)> {
    let mut distinct: Vec<_> = sources(plan).collect();
    distinct.sort_by_key(|source| &source.asset);
    distinct.dedup_by_key(|source| &source.asset);
    progress.begin(&format!("Preparing the cast {}", plan.name), 2 * distinct.len() as u64);
    let read = distinct.par_iter().map(|source| {
        let mut own = Diagnostics::default();
        let characters = assets::characters(source, &mut own);
        progress.advance(1);
        (own.keep(characters).map(|all| (source.asset.clone(), all.into_iter().map(Arc::new).collect())), own)
    });
    let (loaded, notes): (Vec<_>, Vec<_>) = read.unzip();
    let loaded: Loaded = loaded.into_iter().flatten().collect();
    diagnostics.extend(notes.into_iter().flatten());
    diagnostics.stop_on_errors()?;

    let (mut bodies, mut takes) = (bodies(plan, &loaded, diagnostics), clip_list::takes(plan, &loaded, diagnostics));
    for carried in &plan.carried {
        hand_out(carried, &plan.name, &mut bodies, diagnostics)?;
    }
    diagnostics.stop_on_errors()?;
    let attached = |plan: &CyclePlan| {
        let cycle = read_cycle(plan, diagnostics).and_then(|mut own| own.attach(&mut bodies, &mut takes).map(|()| own));
        diagnostics.keep(cycle)
    };
    let cycles: Vec<_> = plan.cycles.iter().filter_map(attached).collect();
    diagnostics.stop_on_errors()?;
    let (mut cast, mut catalogue) = walla_mocap::prepare(bodies, &takes, diagnostics)?;
    cycles.into_iter().try_for_each(|cycle| cycle.add_to(&mut cast, &catalogue, &takes))?;
    progress.advance(distinct.len() as u64);
    catalogue.rulings = transition_table::rulings(plan, &cast.motion, &catalogue.clips, diagnostics);
    diagnostics.stop_on_errors().map(|()| (cast, catalogue))
}

fn read_cycle(plan: &CyclePlan, diagnostics: &mut Diagnostics) -> Result<CycleSource> {
    let CyclePlan { name, source, clip, amount, pace, is_looped } = plan.clone();
    let sequence = match &source.asset {
        Asset::File(path) => walla_formats::read_sequence(path, source.part.as_deref(), diagnostics)?,
        Asset::Stock(name) => return Err(assets::no_stock(name, "a cycle", &source)),
    };
    Ok(CycleSource { name, sequence, clip, amount, pace, is_looped, place: source.place })
}

/// Reads something that is carried, and gives it to the bodies that carry it.
fn hand_out(plan: &CarryPlan, cast: &str, bodies: &mut [BodySource], diagnostics: &mut Diagnostics) -> Result<()> {
    let Set { mut meshes, materials, .. } = sets::load(&plan.mesh, plan.space, diagnostics)?;
    meshes.iter_mut().zip(plan.name.iter().cycle()).for_each(|(mesh, name)| mesh.name.clone_from(name));
    let (joint, place) = plan.joint.clone();
    let load = Load { meshes, materials, joint, grip_from_load: plan.grip_from_load, place };
    let names = || bodies.iter().map(|body| body.character.name.as_str());
    for (pattern, place) in plan.bodies.iter().filter(|(pattern, _)| !names().any(|name| matches(pattern, name))) {
        let (cause, holder) = (format!("no body is called {pattern:?}"), format!("the cast {cast:?}"));
        diagnostics.push(unknown_name(cause, pattern, &holder, names()).at(place.clone()));
    }
    let carries = |name: &str| plan.bodies.is_empty() || plan.bodies.iter().any(|(pattern, _)| matches(pattern, name));
    bodies.iter_mut().filter(|body| carries(&body.character.name)).for_each(|body| body.loads.push(load.clone()));
    Ok(())
}

fn bodies(plan: &CastPlan, loaded: &Loaded, diagnostics: &mut Diagnostics) -> Vec<BodySource> {
    let (mut all, mut labels) = (Vec::new(), Vec::new());
    for source in &plan.bodies {
        let (characters, label, before) = (&loaded[&source.asset], source.asset.label(), all.len());
        for character in
            characters.iter().filter(|one| source.part.as_ref().is_none_or(|part| matches(part, &one.name)))
        {
            all.push(BodySource {
                character: (**character).clone(),
                reading: Reading::default(),
                loads: Vec::new(),
                saddle: plan.saddle,
                rigging: plan.rigging.clone(),
                place: place_of(source),
            });
            labels.push(label.clone());
        }
        if let Some(part) = source.part.as_ref().filter(|_| all.len() == before) {
            let error = unknown_name(
                format!("no body is called {part:?}"),
                part,
                &label,
                characters.iter().map(|one| one.name.as_str()),
            );
            diagnostics.push(error.at(source.place.clone()));
        }
    }
    for at in 0..all.len() {
        let name = all[at].character.name.clone();
        let free = free_name(&name, |own| all[..at].iter().all(|body| body.character.name != *own));
        let warning = Diagnostic::warning(format!("another body is called {name:?}, so this one is {free:?}"));
        diagnostics.extend((free != name).then(|| warning.at(all[at].place.clone())));
        all[at].character.name = free;
    }
    for rule in &plan.body_rules {
        let fits = |(body, label): &(&mut BodySource, &String)| {
            matches(&rule.pattern, &body.character.name) || matches(&rule.pattern, label)
        };
        let corrected = |(body, _): (&mut BodySource, _)| {
            correct(&mut body.reading, &rule.reading);
            body.rigging.face.extend(rule.face.iter().cloned());
        };
        if all.iter_mut().zip(&labels).filter(fits).map(corrected).count() == 0 {
            let (cause, holder) =
                (format!("no body is called {:?}", rule.pattern), format!("the cast {:?}", plan.name));
            let names = all.iter().map(|body| body.character.name.as_str());
            diagnostics.push(unknown_name(cause, &rule.pattern, &holder, names).at(rule.place.clone()));
        }
    }
    all
}
