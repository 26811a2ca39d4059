//! A shot's hair, fur and feathers.

use walla_render::{Groom, GroomLevel, Growth};

use crate::Name;
use crate::file::GroomTable;
use crate::resolver::Resolver;
use crate::values::At;

const KINDS: [(&str, Growth); 3] = [("fur", Growth::Out), ("hair", Growth::Along), ("feathers", Growth::Feathers)];
const LEVELS: [(&str, GroomLevel); 4] = [
    ("guides", GroomLevel::Guides),
    ("tubes", GroomLevel::Tubes),
    ("clumps", GroomLevel::Clumps),
    ("hairs", GroomLevel::Hairs),
];
/// At full detail, these take about 1.5 GB.
const MOST_HAIRS: u32 = 10_000_000;

/// One entry of `[[groom]]`.
#[derive(Clone, Debug)]
pub struct GroomPlan {
    /// All but what presses it.
    pub groom: Groom,
    /// Its pattern of materials, as it was written.
    pub material: Name,
    /// Materials and props.
    pub pressed_by: Vec<Name>,
    /// Whether it has a `wet` of its own, which rain then leaves alone.
    pub states_wet: bool,
}

impl Resolver<'_> {
    fn drawn_guides(&mut self, typed: &At<String>) -> Option<Growth> {
        let curves = walla_formats::read_lines(&self.plain_file(typed, "guides")?);
        let mut curves = self.diagnostics.keep(curves)?;
        curves.iter_mut().flatten().for_each(|point| *point = self.space.to_walla(*point));
        Some(Growth::Curves(curves))
    }

    pub fn groom(&mut self, table: &At<GroomTable>) -> Option<GroomPlan> {
        self.require(table.material.is_some(), &table.span, "give the `material` that this grows on")?;
        self.goes_with(&table.kind, "give a `kind` or `guides`, not both", table.guides.is_none());
        self.goes_with(&table.length, "`guides` have their own lengths", table.guides.is_none());
        let growth = match &table.guides {
            Some(typed) => self.drawn_guides(typed)?,
            None => self.word(&table.kind, "kind of groom", &KINDS).unwrap_or(Growth::Out),
        };
        let material = self.names(&table.material).pop()?;
        let mut usual = Groom::usual(&material.0, growth);
        if let Growth::Curves(curves) = &usual.growth {
            let lengths = curves.iter().map(|curve| curve.windows(2).map(|pair| pair[0].distance(pair[1])).sum());
            usual.length = lengths.fold(1e-3, f32::max);
        }
        let ramp = self.ramp(&table.ramp);
        let direction = table.direction.as_ref().and_then(|typed| {
            let way = self.space.to_walla(typed.numbers().into()).try_normalize();
            self.require(way.is_some(), &typed.span, "`direction` has no length").and(way)
        });
        let clumping = |level: usize| {
            let typed = table.clumping.as_ref().map(|both| both.with(both[level]));
            self.number(&typed, "clumping", 0.0..=1.0).unwrap_or(usual.clumping[level])
        };
        let groom = Groom {
            clumping: [0, 1].map(clumping),
            parts: table.parts.iter().flat_map(At::each).map(|name| name.value).collect(),
            hairs: self.number(&table.hairs, "hairs", 1..=MOST_HAIRS).unwrap_or(usual.hairs),
            spacing: self.length(&table.spacing, "spacing", 1e-4..=10.0).unwrap_or(usual.spacing),
            clumps: self.number(&table.clumps, "clumps", 1..=256).unwrap_or(usual.clumps),
            length: self.length(&table.length, "length", 1e-4..=10.0).unwrap_or(usual.length),
            width: self.length(&table.width, "width", 1e-6..=0.1).unwrap_or(usual.width),
            direction,
            lift: self.number(&table.lift, "lift", 0.0..=90.0).map_or(usual.lift, f32::to_radians),
            curl: [
                self.length(&table.curl, "curl", 0.0..=1.0).unwrap_or(usual.curl[0]),
                self.number(&table.turns, "turns", 0.0..=12.0).unwrap_or(usual.curl[1]),
            ],
            frizz: self.number(&table.frizz, "frizz", 0.0..=1.0).unwrap_or(usual.frizz),
            color: self.tint(&table.color),
            ramp: ramp.unwrap_or(usual.ramp.clone()),
            variation: self.number(&table.variation, "variation", 0.0..=1.0).unwrap_or(usual.variation),
            roughness: self.number(&table.roughness, "roughness", 0.0..=1.0).unwrap_or(usual.roughness),
            self_shadow: self.number(&table.self_shadow, "self_shadow", 0.0..=1.0).unwrap_or(usual.self_shadow),
            direction_map: self.picture(&table.direction_map),
            length_map: self.picture(&table.length_map),
            density_map: self.picture(&table.density_map),
            color_map: self.picture(&table.color_map),
            wet: self.changing(&table.wet, "wet", 0.0..=1.0, 0.0),
            show: self.word(&table.show, "level of a groom", &LEVELS).unwrap_or(usual.show),
            ..usual
        };
        Some(GroomPlan {
            groom,
            material,
            states_wet: table.wet.is_some(),
            pressed_by: self.names(&table.pressed_by.as_ref().map_or(Vec::new(), |own| own.each())),
        })
    }
}
