//! A shot's casts, with their files found but not yet read.

use std::collections::BTreeMap;

use walla_base::{Place, Spread};
use walla_crowd::Palette;
use walla_mocap::{ClipSettings, Reading};

use crate::Source;
use crate::assets::{resolve, resolve_one};
use crate::file::{CastTable, ClipTable};
use crate::shot::Resolver;
use crate::values::{At, Colors, Maybe, Paths, Unit};

/// How tall an agent can be asked to be. Metres.
pub(crate) const HEIGHTS: std::ops::RangeInclusive<f64> = 0.05..=50.0;

/// What a table says about the files that match its name.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The table's name, which may have `*`.
    pub pattern: String,
    /// How to read those files.
    pub reading: Reading,
    /// Where it was written.
    pub place: Place,
}

/// What a table says about the clips that match its name.
#[derive(Clone, Debug)]
pub struct ClipRule {
    /// Which clips, and how to read their files.
    pub rule: Rule,
    /// What the table cuts a clip of its own from, if it does.
    pub from: Option<Source>,
    /// The clip's new name.
    pub name: Option<String>,
    /// The rest.
    pub settings: ClipSettings,
}

/// A cast as a shot describes it.
#[derive(Clone, Debug)]
pub struct CastPlan {
    /// Its name in the shot.
    pub name: String,
    /// Its bodies.
    pub bodies: Vec<Source>,
    /// Its clips.
    pub clips: Vec<Source>,
    /// Its actions, with their names.
    pub actions: Vec<(String, Source)>,
    /// Corrections for bodies. Later ones win, and patterns come before plain names.
    pub body_rules: Vec<Rule>,
    /// The same for clips.
    pub clip_rules: Vec<ClipRule>,
    /// Its colours, with where each material was named.
    pub palettes: Vec<(Palette, Place)>,
    /// Its agents' heights.
    pub height: Option<Spread>,
    /// All that it says about its bodies and clips, whatever its layout and comments.
    pub digest: String,
}

impl Resolver<'_> {
    pub fn cast(&mut self, name: &At<String>, table: &CastTable) -> CastPlan {
        if table.bodies.0.is_empty() {
            let fault = self.sources.fault(&name.span, format!("the cast {:?} has no `bodies`", name.value));
            self.diagnostics.push(fault.hint("name its characters' files, or use bodies = [\"stock:people\"]"));
        }
        let body_rules = table
            .body
            .iter()
            .map(|(pattern, body)| self.rule(pattern, &body.units, [&body.up, &body.facing], &body.map));
        let mut body_rules: Vec<_> = body_rules.collect();
        let mut clip_rules: Vec<_> = table.clip.iter().map(|(pattern, clip)| self.clip_rule(pattern, clip)).collect();
        let exactness = |rule: &Rule| (!rule.pattern.contains(['*', '?']), rule.pattern.len());
        body_rules.sort_by_key(exactness);
        clip_rules.sort_by_key(|clip| exactness(&clip.rule));
        let action = |(name, typed): (&String, _)| {
            Some((name.clone(), self.diagnostics.keep(resolve_one(self.sources, typed))?))
        };
        CastPlan {
            name: name.value.clone(),
            actions: table.actions.iter().filter_map(action).collect(),
            bodies: self.listed(&table.bodies),
            clips: self.listed(&table.clips),
            body_rules,
            clip_rules,
            palettes: table.colors.iter().map(|(material, colors)| self.palette(material, colors)).collect(),
            height: self.drawn(&table.height, "height", HEIGHTS, self.space.metres_per_unit),
            digest: serde_json::to_string(&(&table.body, &table.clip)).unwrap_or_default(),
        }
    }

    fn listed(&mut self, paths: &Paths) -> Vec<Source> {
        paths.0.iter().filter_map(|typed| self.diagnostics.keep(resolve(self.sources, typed))).flatten().collect()
    }

    fn rule(
        &mut self,
        pattern: &At<String>,
        units: &Maybe<Unit>,
        [up, facing]: [&Maybe<String>; 2],
        map: &BTreeMap<String, At<String>>,
    ) -> Rule {
        let map = map
            .iter()
            .map(|(role, joint)| (role.clone(), joint.value.clone(), self.sources.place(&joint.span)))
            .collect();
        let reading = Reading { up: self.axis(up), facing: self.axis(facing), metres_per_unit: self.unit(units), map };
        Rule { pattern: pattern.value.clone(), reading, place: self.sources.place(&pattern.span) }
    }

    fn clip_rule(&mut self, pattern: &At<String>, table: &ClipTable) -> ClipRule {
        let mut rising = |runs: &[[f32; 2]], span| {
            self.require(runs.iter().all(|run| run[0] < run[1]), span, "frames are written [from, to]")
        };
        let range = table.range.as_ref().and_then(|range| rising(&[range.value], &range.span).map(|()| range.value));
        let feet = table.contacts.as_ref().map_or([&None; 2], |contacts| [&contacts.left, &contacts.right]);
        let contacts =
            feet.map(|runs| runs.as_ref().and_then(|runs| rising(runs, &runs.span).map(|()| runs.value.clone())));
        let fps = self.number(&table.fps, "fps", 1.0..=2000.0);
        ClipRule {
            rule: self.rule(pattern, &table.units, [&table.up, &table.facing], &table.map),
            from: table.from.as_ref().and_then(|typed| self.diagnostics.keep(resolve_one(self.sources, typed))),
            name: table.name.as_ref().map(|name| name.value.clone()),
            settings: ClipSettings {
                range,
                range_place: table.range.as_ref().map(|range| self.sources.place(&range.span)),
                picked: table.from.is_some(),
                looped: table.r#loop,
                tags: table.tags.clone(),
                mirror: table.mirror,
                contacts,
                fps,
            },
        }
    }

    fn palette(&mut self, material: &At<String>, typed: &At<Colors>) -> (Palette, Place) {
        let (all, continuous) = match &typed.value {
            Colors::One(one) => (std::slice::from_ref(one), false),
            Colors::Any(all) => (&all[..], false),
            Colors::Shades(all) => (&all.between[..], true),
        };
        self.require(!all.is_empty(), &typed.span, "this list has no colours");
        let colors = all.iter().filter_map(|color| self.color(color, &typed.span)).collect();
        (
            Palette { material: material.value.clone(), colors, continuous, only: None },
            self.sources.place(&material.span),
        )
    }
}
