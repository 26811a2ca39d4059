//! Turns a cast's lists and tables into one named, corrected take for each clip.

use std::collections::BTreeMap;
use std::sync::Arc;

use walla_base::{Diagnostic, Diagnostics, free_name, matches, unknown_name};
use walla_mocap::{ClipSettings, Reading, TakeSource};
use walla_rig::Character;
use walla_shot::{Asset, CastPlan, ClipRule, Source};

use super::assets::place_of;

/// The characters of every asset that could be read.
pub(crate) type Loaded = BTreeMap<Asset, Vec<Arc<Character>>>;

/// Lays what one table says over what earlier ones said.
pub(crate) fn correct(reading: &mut Reading, with: &Reading) {
    reading.up = with.up.or(reading.up);
    reading.facing = with.facing.or(reading.facing);
    reading.metres_per_unit = with.metres_per_unit.or(reading.metres_per_unit);
    reading.map.extend(with.map.iter().cloned());
}

fn apply(take: &mut TakeSource, rule: &ClipRule) {
    correct(&mut take.reading, &rule.rule.reading);
    let (old, new) = (std::mem::take(&mut take.settings), rule.settings.clone());
    take.settings = ClipSettings {
        range: new.range.or(old.range),
        range_place: new.range_place.or(old.range_place),
        picked: new.picked || old.picked,
        looped: new.looped.or(old.looped),
        tags: [old.tags, new.tags].concat(),
        mirror: new.mirror.or(old.mirror),
        contacts: [old.contacts, new.contacts].concat(),
        fps: new.fps.or(old.fps),
    };
}

/// The cast's clips, then those that its tables cut, then its actions.
pub(crate) fn takes(plan: &CastPlan, loaded: &Loaded, diagnostics: &mut Diagnostics) -> Vec<TakeSource> {
    let mut single = |name: &String, source: &Source| {
        let mut all = clips_of(source, loaded, diagnostics);
        if all.len() > 1 {
            let error = Diagnostic::error(format!("this has to be one clip, and it names {}", all.len()));
            diagnostics.push(error.at(source.place.clone()).hint(format!("say which, as in \"{}\"", all[0].source)));
        }
        all.pop().map(|take| TakeSource { name: name.clone(), ..take })
    };
    let actions = plan.actions.iter().filter_map(|(name, source)| single(name, source));
    let actions: Vec<_> = actions.map(|take| TakeSource { is_action: true, ..take }).collect();
    let cuts: Vec<_> =
        plan.clip_rules.iter().filter_map(|rule| single(&rule.rule.pattern, rule.from.as_ref()?)).collect();
    let same = |a: &TakeSource, b: &TakeSource| Arc::ptr_eq(&a.character, &b.character) && a.clip == b.clip;
    let mut all: Vec<TakeSource> = Vec::new();
    for (take, is_named) in plan.clips.iter().flat_map(|source| {
        let is_named = source.part.as_ref().is_some_and(|part| !part.contains(['*', '?']));
        clips_of(source, loaded, diagnostics).into_iter().map(move |take| (take, is_named))
    }) {
        // A clip that came with a whole file or folder, and is also an action, is only that.
        if let Some(listed) = all.iter_mut().find(|other| same(other, &take)) {
            listed.settings.picked |= is_named;
        } else if is_named || !actions.iter().any(|action| same(action, &take)) {
            all.push(TakeSource { settings: ClipSettings { picked: is_named, ..ClipSettings::default() }, ..take });
        }
    }
    all.extend(cuts.into_iter().chain(actions));

    let first_names: Vec<_> = all.iter().map(|take| take.name.clone()).collect();
    for rule in &plan.clip_rules {
        let (pattern, mut found) = (&rule.rule.pattern, false);
        for (take, first_name) in all.iter_mut().zip(&first_names) {
            if matches(pattern, first_name) || rule.from.is_none() && matches(pattern, &take.source) {
                apply(take, rule);
                (take.name, found) = (rule.name.clone().unwrap_or(take.name.clone()), true);
            }
        }
        if !found && rule.from.is_none() {
            let (cause, holder) = (format!("no clip is called {pattern:?}"), format!("the cast {:?}", plan.name));
            diagnostics.push(
                unknown_name(cause, pattern, &holder, first_names.iter().map(String::as_str))
                    .at(rule.rule.place.clone()),
            );
        }
    }
    make_names_unique(&mut all);
    all
}

/// An action keeps its name; after that, so does the first clip to have one.
fn make_names_unique(all: &mut [TakeSource]) {
    let mut order: Vec<_> = (0..all.len()).collect();
    order.sort_by_key(|&at| !all[at].is_action);
    let mut used = std::collections::BTreeSet::new();
    for at in order {
        all[at].name = free_name(&all[at].name, |name| used.insert(name.clone()));
    }
}

/// What a clip is called without the `Armature|` that Blender's exports put before it.
fn short_name(name: &str) -> &str {
    name.rsplit('|').next().unwrap_or(name)
}

pub(crate) fn clips_of(source: &Source, loaded: &Loaded, diagnostics: &mut Diagnostics) -> Vec<TakeSource> {
    let Some(characters) = loaded.get(&source.asset) else { return Vec::new() };
    let every =
        || characters.iter().flat_map(|character| (0..character.clips.len()).map(move |clip| (character, clip)));
    let (label, is_alone) = (source.asset.label(), every().count() == 1);
    let is_named =
        |name: &str| source.part.as_ref().is_none_or(|part| matches(part, name) || matches(part, short_name(name)));
    let take = |(character, clip): (&Arc<Character>, usize)| {
        let (own, by_file) = (&character.clips[clip].name, is_alone && source.part.is_none());
        is_named(own).then(|| TakeSource {
            name: if by_file { character.name.clone() } else { short_name(own).to_owned() },
            character: Arc::clone(character),
            clip,
            reading: Reading::default(),
            settings: ClipSettings::default(),
            is_action: false,
            source: if by_file { label.clone() } else { format!("{label}#{own}") },
            place: place_of(source),
        })
    };
    let all: Vec<_> = every().filter_map(take).collect();
    if all.is_empty() {
        let error = match &source.part {
            None => Diagnostic::error(format!("{label} has no clips")),
            Some(part) => {
                let names = every().map(|(character, clip)| short_name(&character.clips[clip].name));
                unknown_name(format!("no clip is called {part:?}"), part, &label, names)
            }
        };
        diagnostics.push(error.at(source.place.clone()));
    }
    all
}
