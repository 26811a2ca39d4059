//! A shot's casts, with their files found but not yet read.

use std::collections::BTreeMap;

use glam::{Affine3A, EulerRot, Quat, Vec3};
use walla_base::{FrameRate, Place, Space, Spread};
use walla_crowd::{LoosePlan, Palette};
use walla_mocap::{ClipSettings, FaceRule, Reading, RigSettings, Saddle};

use crate::assets::{resolve, resolve_one};
use crate::file::{CarryTable, CastTable, ClipTable, TransitionTable};
use crate::resolver::Resolver;
use crate::values::{At, Colors, Maybe, Paths, Point, Unit};
use crate::{CyclePlan, MeshPlan, Source, WardrobePlan};

/// How tall an agent can be asked to be. Metres.
pub(crate) const HEIGHTS: std::ops::RangeInclusive<f64> = 0.05..=50.0;

/// What a table says about the files that match its name.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The table's name, which may have `*`.
    pub pattern: String,
    /// How to read those files.
    pub reading: Reading,
    /// What the controls move on the bodies in them.
    pub face: Vec<FaceRule>,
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

/// Something that a cast's bodies carry, before its file is read.
#[derive(Clone, Debug)]
pub struct CarryPlan {
    /// What its meshes are called, unless they keep their own names.
    pub name: Option<String>,
    /// Its meshes.
    pub mesh: MeshPlan,
    /// The shot's space, which stands in for what the file does not say of its own.
    pub space: Space,
    /// Its joint, and where that was written.
    pub joint: (String, Place),
    /// How it is held.
    pub grip_from_load: Affine3A,
    /// Patterns of the bodies that carry it, with where they were written. With none, all do.
    pub bodies: Vec<(String, Place)>,
}

/// What a table says about the transitions between clips.
#[derive(Clone, Debug)]
pub struct TransitionRule {
    /// Patterns of the clips that are left and that follow, with where they were written.
    pub clips: [(String, Place); 2],
    /// Whether those that would be found are dropped.
    pub forbids: bool,
    /// The source's frames of one that is added, and where they were written.
    pub frames: Option<([f32; 2], Place)>,
    /// In seconds.
    pub blend: Option<f32>,
    /// In place of the measured one.
    pub cost: Option<f32>,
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
    /// What its bodies carry.
    pub carried: Vec<CarryPlan>,
    /// What deformers add to their skinning.
    pub cycles: Vec<CyclePlan>,
    /// What hangs loose on them.
    pub loose: Vec<LoosePlan>,
    /// Whether their hands dent their thighs.
    pub dents: bool,
    /// Where its animals are ridden.
    pub saddle: Saddle,
    /// What is asked of its faces, muscles and twist joints.
    pub rigging: RigSettings,
    /// Its transitions that were set by hand.
    pub transitions: Vec<TransitionRule>,
    /// Its colours, with where each material was named.
    pub palettes: Vec<(Palette, Place)>,
    /// Its slots, dials and rules.
    pub wardrobe: WardrobePlan,
    /// Its agents' heights.
    pub height: Option<Spread>,
    /// All that it says about its bodies and clips, whatever its layout and comments.
    pub digest: String,
}

impl CastPlan {
    /// Whether the dressing stage changes its rig.
    pub fn is_rerigged(&self) -> bool {
        self.wardrobe.dresses() || !self.loose.is_empty() || self.dents
    }
}

impl Resolver<'_> {
    pub fn cast(&mut self, name: &At<String>, table: &CastTable, rate: FrameRate) -> CastPlan {
        if table.bodies.0.is_empty() {
            let fault = self.sources.fault(&name.span, format!("the cast {:?} has no `bodies`", name.value));
            self.diagnostics.push(fault.hint("name its characters' files, or use bodies = [\"stock:people\"]"));
        }
        let body_rules = table.body.iter().map(|(pattern, body)| Rule {
            face: self.face_rules(&body.face),
            ..self.rule(pattern, &body.units, [&body.up, &body.facing], &body.map)
        });
        let mut body_rules: Vec<_> = body_rules.collect();
        let mut clip_rules: Vec<_> = table.clip.iter().map(|(pattern, clip)| self.clip_rule(pattern, clip)).collect();
        let exactness = |rule: &Rule| (!rule.pattern.contains(['*', '?']), rule.pattern.len());
        body_rules.sort_by_key(exactness);
        clip_rules.sort_by_key(|clip| exactness(&clip.rule));
        let mut point = |typed: &Maybe<Point>| typed.as_ref().map(|typed| self.point(typed.value, &typed.span));
        let saddle = table.saddle.as_ref().map_or(Saddle::default(), |typed| Saddle {
            seat: point(&typed.seat),
            stirrup: point(&typed.stirrup),
            reins: point(&typed.reins),
        });
        // What is given in the shot's units and frames changes its meaning with them.
        let extras = (&table.carry, &table.saddle, &table.transition);
        let has_extras = !table.carry.is_empty() || table.saddle.is_some() || !table.transition.is_empty();
        let has_faces = !table.face.is_empty() || table.body.values().any(|body| !body.face.is_empty());
        let rigging = (&table.face, table.twist, table.muscles, &table.corrective, has_faces.then_some(self.space));
        let digest =
            (&table.body, &table.clip, has_extras.then_some((extras, self.space, rate)), rigging, &table.cycle);
        let carried = table.carry.iter().filter_map(|typed| self.carried(typed)).collect();
        let transitions = table.transition.iter().filter_map(|typed| self.transition(typed, rate)).collect();
        let cycles = self.cycle_plans(&table.cycle);
        let wardrobe = self.wardrobe(name, table);
        let (rigging, loose) = (self.rigging(table), self.loose_plans(&table.loose, false));
        let action = |(name, typed): (&String, _)| {
            Some((name.clone(), self.diagnostics.keep(resolve_one(self.sources, typed))?))
        };
        CastPlan {
            loose,
            dents: table.dent == Some(true),
            carried,
            cycles,
            wardrobe,
            saddle,
            rigging,
            transitions,
            name: name.value.clone(),
            actions: table.actions.iter().filter_map(action).collect(),
            bodies: self.listed(&table.bodies),
            clips: self.listed(&table.clips),
            body_rules,
            clip_rules,
            palettes: table.colors.iter().map(|(material, colors)| self.palette(material, colors)).collect(),
            height: self.drawn(&table.height, "height", HEIGHTS, self.space.metres_per_unit),
            digest: serde_json::to_string(&digest).unwrap_or_default(),
        }
    }

    fn carried(&mut self, table: &At<CarryTable>) -> Option<CarryPlan> {
        self.require(table.mesh.is_some(), &table.span, "what is carried needs its `mesh`")?;
        let scale = self.number(&table.scale, "scale", 1e-4..=1e4).unwrap_or(1.0);
        let offset = table.offset.as_ref().map_or(Vec3::ZERO, |typed| self.point(typed.value, &typed.span));
        let rotate = table.rotate.as_ref().and_then(|typed| {
            self.require(typed.iter().all(|angle| angle.is_finite()), &typed.span, "these have to be numbers")
                .map(|()| typed.value)
        });
        let ([x, y, z], upright) = (rotate.unwrap_or_default().map(f32::to_radians), self.space.rotation());
        let rotation = upright * Quat::from_euler(EulerRot::ZYX, z, y, x) * upright.conjugate();
        let usual = At { value: "right_hand".to_owned(), span: table.span.clone() };
        Some(CarryPlan {
            name: table.name.as_ref().map(|name| name.value.clone()),
            mesh: self.mesh(&table.mesh, &table.units, &table.up)?,
            space: self.space,
            joint: self.mention(table.joint.as_ref().unwrap_or(&usual)),
            grip_from_load: Affine3A::from_scale_rotation_translation(Vec3::splat(scale), rotation, offset),
            bodies: table.bodies.iter().map(|pattern| self.mention(pattern)).collect(),
        })
    }

    fn transition(&mut self, table: &At<TransitionTable>, rate: FrameRate) -> Option<TransitionRule> {
        let (forbids, is_named) = (table.forbid == Some(true), table.from.is_some() && table.to.is_some());
        self.require(is_named, &table.span, "a transition needs its `from` and its `to`")?;
        let is_amended = table.blend.is_some() || table.cost.is_some();
        let cause = "a transition needs `frames`, or else either `forbid = true` or a `blend` or a `cost`";
        self.require(table.frames.is_some() || forbids != is_amended, &table.span, cause)?;
        let fps = rate.fps() as f32;
        Some(TransitionRule {
            clips: [self.mention(table.from.as_ref()?), self.mention(table.to.as_ref()?)],
            forbids,
            frames: table.frames.as_ref().map(|typed| (typed.value, self.sources.place(&typed.span))),
            blend: self.number(&table.blend, "blend", 0.0..=(4.0 * fps).round()).map(|frames| frames / fps),
            cost: self.number(&table.cost, "cost", 0.0..=100.0),
        })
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
        Rule { pattern: pattern.value.clone(), reading, face: Vec::new(), place: self.sources.place(&pattern.span) }
    }

    fn clip_rule(&mut self, pattern: &At<String>, table: &ClipTable) -> ClipRule {
        let mut rising = |runs: &[[f32; 2]], span| {
            self.require(runs.iter().all(|run| run[0] < run[1]), span, "frames are written [from, to]")
        };
        let range = table.range.as_ref().and_then(|range| rising(&[range.value], &range.span).map(|()| range.value));
        let stated: Vec<_> = table.contacts.iter().filter(|(_, runs)| rising(runs, &runs.span).is_some()).collect();
        let contacts =
            stated.iter().map(|&(foot, runs)| (foot.clone(), runs.value.clone(), self.sources.place(&runs.span)));
        let contacts = contacts.collect();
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

    pub fn palette(&mut self, material: &At<String>, typed: &At<Colors>) -> (Palette, Place) {
        let (all, continuous) = match &typed.value {
            Colors::One(one) => (std::slice::from_ref(one), false),
            Colors::Any(all) => (&all[..], false),
            Colors::Shades(all) => (&all.between[..], true),
        };
        self.require(!all.is_empty(), &typed.span, "this list has no colours");
        let colors = all.iter().filter_map(|color| self.color(color, &typed.span)).collect();
        (
            Palette { material: material.value.clone(), colors, continuous, only: None, tests: Vec::new() },
            self.sources.place(&material.span),
        )
    }
}
