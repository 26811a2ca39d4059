//! The stage that gives a prepared cast its slots and its dials, once for each content of their files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use walla_base::{Diagnostic, Diagnostics, Place, Result, files, matches, unknown_name};
use walla_crowd::{Cast, Fitting, Member, Wardrobe};
use walla_geom::Aabb;
use walla_mocap::{Reading, Survey};
use walla_rig::wardrobe::{BUILD, Costume, Rack, Wearer, dress};
use walla_rig::{Character, Part};
use walla_shot::{Asset, CastPlan, Entry, Mention, NONE, STOCK_CASTING, Source};

use super::assets::{self, place_of};
use crate::store::Key;

/// A look holds an option in 16 bits.
const MOST_OPTIONS: usize = u16::MAX as usize;

/// The names in a cast, which are all that rules need of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Inventory {
    pub bodies: Vec<String>,
    pub wardrobe: Wardrobe,
    /// By slot, option and body: whether it can wear that.
    pub fits: Vec<Vec<Vec<bool>>>,
    /// Beside the dials: which of the plan's each comes from.
    pub dial_plans: Vec<usize>,
    pub materials: Vec<String>,
}

impl Inventory {
    /// That of a cast as it is, with none of its slots.
    pub fn of(cast: &Cast) -> Self {
        let all = cast.members.iter().flat_map(|member| &member.body.materials);
        let mut materials: Vec<_> = all.map(|material| material.name.clone()).collect();
        materials.sort_unstable();
        materials.dedup();
        let bodies = cast.members.iter().map(|member| member.body.name.clone()).collect();
        Self { bodies, wardrobe: cast.wardrobe.clone(), materials, ..Self::default() }
    }
}

fn files_of(plan: &CastPlan) -> impl Iterator<Item = &Source> {
    let entries = plan.wardrobe.slots.iter().flat_map(|slot| &slot.1);
    entries.filter_map(|entry| if let Entry::File(source) = entry { Some(source) } else { None })
}

/// `bare` is the key of the cast as it was prepared.
pub(crate) fn key(plan: &CastPlan, bare: Key) -> Result<Key> {
    files_of(plan).try_fold(bare.with("wardrobe").with(&plan.wardrobe.digest), Key::with_asset)
}

/// What can fill a slot: some meshes, or a morph.
#[derive(Clone, Debug, Default)]
struct Offer {
    name: String,
    meshes: Vec<String>,
    is_morph: bool,
}

/// A cast's slots, with their files read.
#[derive(Default)]
struct Stocktaking<'a> {
    racks: BTreeMap<&'a Asset, Rack>,
    slots: Vec<Vec<Offer>>,
    /// The slot of each mesh that is in one, or that gives way to one.
    slot_of: BTreeMap<String, usize>,
    dials: Vec<(String, [f32; 2])>,
    covers: &'a [(Mention, Vec<Mention>)],
}

impl Costume for Stocktaking<'_> {
    fn slot(&self, part: &str) -> Option<usize> {
        let has_morph = |offers: &Vec<Offer>| offers.iter().any(|offer| offer.is_morph && offer.name == part);
        self.slot_of.get(part).copied().or_else(|| self.slots.iter().position(has_morph))
    }

    fn presses(&self, outer: &str, inner: &str) -> bool {
        self.covers.iter().any(|(own, all)| matches(&own.0, outer) && all.iter().any(|each| matches(&each.0, inner)))
    }

    fn range(&self, morph: &str) -> Option<[f32; 2]> {
        let in_slot = self.slots.iter().flatten().any(|offer| offer.is_morph && offer.name == morph);
        self.dials.iter().find(|dial| dial.0 == morph).map(|dial| dial.1).or(in_slot.then_some([0.0, 1.0]))
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    names.fold(Vec::new(), |mut all, name| {
        all.extend((!all.contains(&name)).then_some(name));
        all
    })
}

fn morphs_of(character: &Character) -> impl Iterator<Item = &str> {
    character.meshes.iter().flat_map(|mesh| &mesh.morphs).map(|morph| morph.name.as_str())
}

/// The meshes and the morphs that a pattern names.
fn offers((pattern, place): (&str, &Place), holder: &str, meshes: Vec<&str>, morphs: Vec<&str>) -> Result<Vec<Offer>> {
    let named = |name: &&&str| matches(pattern, name);
    let mesh = |name: &&str| Offer { name: (*name).to_owned(), meshes: vec![(*name).to_owned()], is_morph: false };
    let morph = |name: &&str| Offer { name: (*name).to_owned(), meshes: Vec::new(), is_morph: true };
    let all: Vec<_> = meshes.iter().filter(named).map(mesh).chain(morphs.iter().filter(named).map(morph)).collect();
    if all.is_empty() {
        let cause = format!("no mesh or morph is called {pattern:?}");
        return Err(unknown_name(cause, pattern, holder, meshes.into_iter().chain(morphs)).at(place.clone()).into());
    }
    Ok(all)
}

/// What follows the last mark in a name such as `Suit_Legs`.
fn ending(name: &str) -> String {
    name.rsplit(['_', '.', ' ', '-', ':']).next().unwrap_or(name).to_lowercase()
}

impl<'a> Stocktaking<'a> {
    fn new(plan: &'a CastPlan, cast: &Cast, diagnostics: &mut Diagnostics) -> Result<Self> {
        let mut own = Self { covers: &plan.wardrobe.covers, ..Self::default() };
        for source in files_of(plan) {
            if !own.racks.contains_key(&source.asset) {
                let read = assets::characters(source, diagnostics);
                let character = diagnostics.keep(read).and_then(|all| all.into_iter().next()).unwrap_or_default();
                let roles = Survey::new(&character, &Reading::default()).map(|survey| survey.anatomy.roles());
                let mut rack = Rack::new(character, place_of(source));
                (rack.roles, rack.is_bespoke) = (roles.unwrap_or_default(), matches!(source.asset, Asset::Stock(_)));
                own.racks.insert(&source.asset, rack);
            }
        }
        diagnostics.stop_on_errors()?;
        let parts = distinct(cast.members.iter().flat_map(|member| member.body.parts()).map(|part| part.name()));
        let morphs = distinct(cast.members.iter().flat_map(|member| member.body.morph_names()).map(String::as_str));
        let mut renamed = Vec::new();
        for (slot, ((name, place), entries)) in plan.wardrobe.slots.iter().enumerate() {
            let mut all: Vec<Offer> = Vec::new();
            for entry in entries {
                let found = match entry {
                    Entry::None => Ok(vec![Offer { name: NONE.to_owned(), ..Offer::default() }]),
                    Entry::Own((pattern, place)) => offers((pattern, place), "the cast", parts.clone(), morphs.clone()),
                    Entry::File(source) => own.take(source, (plan, slot), &mut renamed),
                };
                // A pattern over many files has to match in only one.
                let is_idle =
                    |source: &Source| files_of(plan).any(|other| other.place == source.place && own.matches_in(other));
                if found.is_err() && matches!(entry, Entry::File(source) if is_idle(source)) {
                    continue;
                }
                for offer in diagnostics.keep(found).into_iter().flatten() {
                    all.extend(all.iter().all(|known| known.name != offer.name).then_some(offer));
                }
            }
            for mesh in all.iter().flat_map(|offer| &offer.meshes) {
                if let Some(other) = own.slot_of.insert(mesh.clone(), slot).filter(|&other| other != slot) {
                    let cause = format!("{mesh:?} is in the slots {:?} and {name:?}", plan.wardrobe.slots[other].0.0);
                    diagnostics.push(Diagnostic::error(cause).at(place.clone()));
                }
            }
            if all.len() >= MOST_OPTIONS {
                diagnostics.push(Diagnostic::error(format!("a slot has under {MOST_OPTIONS} parts")).at(place.clone()));
            }
            own.slots.push(all);
        }
        for (asset, mesh, name) in renamed {
            own.racks.entry(asset).and_modify(|rack| rack.character.meshes[mesh].mesh.name = name);
        }
        own.give_way(cast);
        diagnostics.stop_on_errors().map(|()| own)
    }

    /// Puts those of the bodies' own meshes in a slot that nothing lists, but that its parts would be worn on top of.
    fn give_way(&mut self, cast: &Cast) {
        let parts = || cast.members.iter().map(|member| member.body.parts()).filter(|all| all.len() > 1).flatten();
        // `Casual_Head` gives way to `Suit_Head`.
        for name in parts().map(Part::name) {
            let is_kit = |offers: &Vec<Offer>| {
                let meshes = || offers.iter().filter(|offer| !offer.meshes.is_empty());
                let alike = meshes()
                    .filter(|offer| offer.name.len() > ending(name).len() && ending(&offer.name) == ending(name));
                (2 * alike.count()).checked_sub(meshes().count().max(1)).is_some()
            };
            if let Some(slot) = self.slots.iter().position(is_kit) {
                self.slot_of.entry(name.to_owned()).or_insert(slot);
            }
        }
        // `Farmer_Pants` gives way as well, if it lies where the other bodies of the kit have their legs.
        let room = |part: &Part| Aabb::around(part.positions().iter().copied());
        for member in cast.members.iter().filter(|member| member.body.parts().len() > 1) {
            let own = member.body.parts();
            for part in own {
                let stands_for = |other: &Part| {
                    let slot = *self.slot_of.get(other.name())?;
                    let [a, b] = [room(part), room(other)];
                    let is_near = (a.min - b.min).length() + (a.max - b.max).length() < 0.3 * b.size().length();
                    (is_near && own.iter().all(|each| self.slot_of.get(each.name()) != Some(&slot))).then_some(slot)
                };
                let is_kit = own.iter().any(|each| self.slot_of.contains_key(each.name()));
                if let Some(slot) = parts().find_map(stands_for).filter(|_| is_kit) {
                    self.slot_of.entry(part.name().to_owned()).or_insert(slot);
                }
            }
        }
    }

    fn matches_in(&self, source: &Source) -> bool {
        let character = &self.racks[&source.asset].character;
        let mut names = character.meshes.iter().map(|mesh| mesh.mesh.name.as_str()).chain(morphs_of(character));
        names.any(|name| source.part.as_ref().is_none_or(|pattern| matches(pattern, name)))
    }

    /// What a slot takes from a file. Meshes that need other names are noted in `renamed`.
    fn take(
        &mut self,
        source: &'a Source,
        (plan, slot): (&CastPlan, usize),
        renamed: &mut Vec<(&'a Asset, usize, String)>,
    ) -> Result<Vec<Offer>> {
        let (label, meshes) = (source.asset.label(), &self.racks[&source.asset].character.meshes);
        let names: Vec<String> = meshes.iter().map(|mesh| mesh.mesh.name.clone()).collect();
        let stem = files::stem(label.trim_start_matches("stock:").as_ref());
        let mut all = match &source.part {
            Some(pattern) => {
                let morphs = distinct(morphs_of(&self.racks[&source.asset].character));
                offers((pattern, &source.place), &label, distinct(names.iter().map(String::as_str)), morphs)?
            }
            None if names.is_empty() => {
                return Err(Diagnostic::error("this file has no mesh").at(place_of(source)).into());
            }
            None => vec![Offer { name: stem.clone(), meshes: names.clone(), is_morph: false }],
        };
        for offer in all.iter_mut().filter(|offer| !offer.is_morph) {
            let is_listed = |other: &Source| {
                let mut meshes = self.racks[&other.asset].character.meshes.iter();
                other.part.as_ref().is_some_and(|part| matches(part, &offer.name))
                    && meshes.any(|own| own.mesh.name == offer.name)
            };
            if source.part.is_some() && files_of(plan).any(|other| other.asset != source.asset && is_listed(other)) {
                self.slot_of.insert(offer.name.clone(), slot);
                offer.name = format!("{stem}_{}", offer.name);
            }
            let listed = std::mem::take(&mut offer.meshes);
            for mesh in (0..names.len()).filter(|&mesh| listed.contains(&names[mesh])) {
                let count = offer.meshes.len();
                offer.meshes.push(if count == 0 { offer.name.clone() } else { format!("{}_{count}", offer.name) });
                renamed.push((&source.asset, mesh, offer.meshes[count].clone()));
                self.racks.entry(&source.asset).and_modify(|rack| {
                    rack.garments.extend((!rack.garments.contains(&mesh)).then_some(mesh));
                });
            }
        }
        Ok(all)
    }

    /// Finds the morphs that are dials, and gives the index in the plan of each.
    fn find_dials(&mut self, plan: &CastPlan, cast: &Cast, diagnostics: &mut Diagnostics) -> Vec<usize> {
        let own = cast.members.iter().flat_map(|member| member.body.morph_names()).map(String::as_str);
        let known = distinct(own.chain(self.racks.values().flat_map(|rack| morphs_of(&rack.character))).chain([BUILD]));
        let mut found: Vec<(&str, usize)> = Vec::new();
        for (index, ((pattern, place), _)) in plan.wardrobe.dials.iter().enumerate() {
            let named: Vec<_> = known.iter().copied().filter(|name| matches(pattern, name)).collect();
            if named.is_empty() {
                let error = unknown_name(format!("no morph is called {pattern:?}"), pattern, "the cast", known.clone());
                diagnostics.push(error.at(place.clone()));
            }
            found.retain(|earlier| !named.contains(&earlier.0));
            found.extend(named.into_iter().map(|name| (name, index)));
        }
        // An edit can set any of a morph's usual weights, whatever is drawn.
        let dial = |&(name, index): &(&str, usize)| {
            let (drawn, least) = (plan.wardrobe.dials[index].1, if name == BUILD { -1.0 } else { 0.0 });
            (name.to_owned(), [drawn.low.min(least) as f32, drawn.high.max(1.0) as f32])
        };
        self.dials = found.iter().map(dial).collect();
        found.into_iter().map(|dial| dial.1).collect()
    }

    fn check_covers(&self, diagnostics: &mut Diagnostics) {
        let parts = || self.slot_of.keys().map(String::as_str);
        let all = self.covers.iter().flat_map(|(outer, inner)| inner.iter().chain([outer]));
        for (name, place) in
            all.filter(|(name, place)| place.file != STOCK_CASTING && !parts().any(|own| matches(name, own)))
        {
            diagnostics
                .push(unknown_name(format!("no part is called {name:?}"), name, "the cast", parts()).at(place.clone()));
        }
    }
}

/// Gives a cast its wardrobe.
pub(crate) fn outfit(plan: &CastPlan, cast: &mut Cast, diagnostics: &mut Diagnostics) -> Result<Inventory> {
    let mut stock = Stocktaking::new(plan, cast, diagnostics)?;
    let dial_plans = stock.find_dials(plan, cast, diagnostics);
    stock.check_covers(diagnostics);
    diagnostics.stop_on_errors()?;
    let poses: Vec<_> = cast.members.iter().map(|member| member.walking_poses(&cast.motion)).collect();
    let wearers = cast.members.iter().zip(&poses);
    let wearers: Vec<_> = wearers.map(|(own, poses)| Wearer { body: &own.body, roles: &own.roles, poses }).collect();
    let bodies = dress(&wearers, std::mem::take(&mut stock.racks).into_values().collect(), &stock, diagnostics)?;

    let (mut slots, mut fits) = (stock.slots.clone(), Vec::new());
    for (offers, ((name, place), _)) in slots.iter_mut().zip(&plan.wardrobe.slots) {
        let suits = |offer: &Offer, body: &walla_rig::Body| match offer.is_morph {
            true => body.morph_names().contains(&offer.name),
            false => offer.meshes.iter().all(|mesh| body.parts().iter().any(|part| part.name() == mesh)),
        };
        let mut own: Vec<Vec<bool>> =
            offers.iter().map(|offer| bodies.iter().map(|body| suits(offer, body)).collect()).collect();
        let idle = offers.iter().zip(&own).find(|(_, fits)| !fits.contains(&true)).map(|(offer, _)| &offer.name);
        let bare: Vec<_> = (0..bodies.len()).map(|body| !own.iter().any(|fits| fits[body])).collect();
        let cause = match (idle, bare.iter().position(|&bare| bare)) {
            (Some(part), _) => Some(format!("{part:?} fits no body, so it is never worn")),
            (None, Some(body)) => Some(format!("nothing in the slot {name:?} fits {}", bodies[body].name)),
            (None, None) => None,
        };
        let hint = "a mesh needs a person's skeleton or a body's names of joints, and a morph its topology; a prop goes in the cast's `carry`";
        let warning = cause.map(Diagnostic::warning);
        diagnostics.extend(
            warning.filter(|_| place.file != STOCK_CASTING).map(|warning| warning.at(place.clone()).hint(hint)),
        );
        if bare.contains(&true) {
            offers.push(Offer { name: NONE.to_owned(), ..Offer::default() });
            own.push(bare);
        }
        fits.push(own);
    }
    let listed = |member: &Member, body: &walla_rig::Body| {
        let options = slots.iter().map(|offers| {
            offers.iter().map(|offer| (&offer.meshes[..], offer.is_morph.then_some(&*offer.name))).collect()
        });
        Fitting::new((member, body), options.collect(), &stock.dials, |part| !stock.slot_of.contains_key(part))
    };
    let fittings: Vec<_> = cast.members.iter().zip(&bodies).map(|(member, body)| listed(member, body)).collect();
    let names = slots
        .iter()
        .zip(&plan.wardrobe.slots)
        .map(|(offers, slot)| (slot.0.0.clone(), offers.iter().map(|offer| offer.name.clone()).collect()));
    let is_dual = plan.wardrobe.is_dual.unwrap_or(cast.wardrobe.is_dual);
    let wardrobe = Wardrobe { slots: names.collect(), dials: stock.dials, is_dual };
    cast.dress(wardrobe, bodies.into_iter().zip(fittings).collect());
    Ok(Inventory { fits, dial_plans, ..Inventory::of(cast) })
}
