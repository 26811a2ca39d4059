//! What takes a shot's footprints, and its water.

use std::f32::consts::TAU;
use std::ops::Range;

use glam::{Vec2, Vec3};
use walla_base::math::plan;
use walla_base::{FrameRange, Place, Random};
use walla_fx::prints::{Cover, Gait, Stuff, Trail};
use walla_fx::water::{Pool, Ripples, Swell};
use walla_geom::{Material, Region};
use walla_scene::Weather;
use walla_sim::Direction;

use crate::file::{FootprintsTable, RegionTable, ShotFile, TrailTable, WaterTable};
use crate::resolver::Resolver;
use crate::values::{At, Maybe};

/// A name, a linear colour, and then roughness, depth, slump, crumbs, cracks, drifts and clods.
const KINDS: [(&str, [f32; 3], [f32; 7]); 4] = [
    ("snow", [0.82, 0.85, 0.9], [0.7, 0.07, 0.2, 1.0, 0.4, 0.8, 0.17]),
    ("sand", [0.52, 0.38, 0.21], [0.9, 0.03, 0.9, 0.4, 0.0, 0.9, 0.4]),
    ("mud", [0.075, 0.048, 0.027], [0.4, 0.05, 0.3, 1.0, 0.7, 1.0, 1.0]),
    ("ice", [0.045, 0.085, 0.105], [0.1, 0.015, 0.0, 0.4, 0.0, 0.5, 0.12]),
];
/// Linear, as is the next.
const FROST: Vec3 = Vec3::new(0.26, 0.35, 0.41);
const DEEP: Vec3 = Vec3::new(0.008, 0.024, 0.026);

/// One entry of `[[footprints]]` or of `[[water]]`.
#[derive(Clone, Debug)]
pub struct CoverPlan<T> {
    /// All that shows in a picture.
    pub cover: T,
    /// The frames whose maps are exported.
    pub maps: Option<FrameRange>,
    /// From one exported point to the next. Metres.
    pub export_cell: f32,
    /// Where it was written.
    pub place: Place,
}

/// Of a wave on deep water. Metres a second.
fn natural_speed(length: f32) -> f32 {
    (Weather::GRAVITY * length / TAU).sqrt()
}

/// What whitens the scars and the cracks of a cover, if it is ice.
fn frost(ice: &CoverPlan<Cover>) -> Option<CoverPlan<Cover>> {
    let material = Material::plain(format!("{}_frost", ice.cover.material.name), FROST);
    let cover = Cover { material, stuff: Stuff::Frost, kicks: 0.0, ..ice.cover.clone() };
    (ice.cover.stuff == Stuff::Ice).then(|| CoverPlan { cover, maps: None, ..ice.clone() })
}

impl Resolver<'_> {
    pub fn footprints_plans(&mut self, file: &ShotFile, direction: &Direction) -> Vec<CoverPlan<Cover>> {
        let (random, mut names) = (Random::new(direction.seed).named("footprints"), Vec::new());
        let one = |(table, at)| self.footprints(table, random.with(at), &mut names);
        file.footprints.iter().zip(0..).filter_map(one).flat_map(|own| [frost(&own), Some(own)]).flatten().collect()
    }

    pub fn water_plans(&mut self, file: &ShotFile, direction: &Direction) -> Vec<CoverPlan<Pool>> {
        let (random, fps) = (Random::new(direction.seed).named("water"), direction.rate.fps() as f32);
        let named = file.footprints.iter().filter_map(|table| table.name.as_ref().or(table.kind.as_ref()));
        let mut names = named.map(|name| name.value.clone()).collect();
        let one = |(table, at)| self.water(table, (random.with(at), fps), &mut names);
        file.water.iter().zip(0..).filter_map(one).collect()
    }

    /// Its name goes in those of files, so it has to be plain, and its own.
    fn covered(
        &mut self,
        (name, taken): (&At<String>, &mut Vec<String>),
        (region, area): (&Maybe<String>, &Maybe<RegionTable>),
        span: &Range<usize>,
    ) -> Option<Region> {
        let is_plain = !name.is_empty() && name.chars().all(|own| own.is_alphanumeric() || "_-".contains(own));
        self.require(is_plain, &name.span, "this name can have only letters, digits, `_` and `-`");
        let cause = format!("another is called {:?} too: give this one its own `name`", name.value);
        self.require(!taken.contains(name), &name.span, cause);
        taken.push(name.value.clone());
        self.require(
            region.is_some() != area.is_some(),
            span,
            "say where this lies, with a `region` or an `area` but not both",
        )?;
        match area {
            Some(area) => Some(self.area(name, area)),
            None => self.named_region(region.as_ref()?),
        }
    }

    fn first_and_last(&mut self, typed: &Maybe<[i32; 2]>) -> Option<FrameRange> {
        let At { value: [first, last], span } = typed.as_ref()?;
        self.require(first <= last, span, "frames are written [first, last]")?;
        Some(FrameRange { first: *first, last: *last })
    }

    fn footprints(
        &mut self,
        table: &At<FootprintsTable>,
        random: Random,
        names: &mut Vec<String>,
    ) -> Option<CoverPlan<Cover>> {
        let kind = table.kind.as_ref().and_then(|typed| self.one_of(typed, "kind", &KINDS.map(|own| own.0.to_owned())));
        let (kind, color, [roughness, depth, slump, crumbs, cracks, drifts, clods]) = KINDS[kind.unwrap_or(0)];
        let name = table.name.clone().unwrap_or_else(|| table.with(kind.to_owned()));
        let color = self.tint(&table.color).unwrap_or(color.into());
        let cover = Cover {
            region: self.covered((&name, names), (&table.region, &table.area), &table.span)?,
            material: Material { roughness, ..Material::plain(name.value, color) },
            depth: self.length(&table.depth, "depth", 0.005..=1.0).unwrap_or(depth),
            slump: self.number(&table.slump, "slump", 0.0..=1.0).unwrap_or(slump),
            crumbs: self.number(&table.crumbs, "crumbs", 0.0..=2.0).unwrap_or(crumbs),
            cracks: self.number(&table.cracks, "cracks", 0.0..=1.0).unwrap_or(cracks),
            drifts: self.number(&table.drifts, "drifts", 0.0..=1.0).unwrap_or(drifts),
            clods: self.number(&table.clods, "clods", 0.0..=1.0).unwrap_or(clods),
            kicks: self.number(&table.kicks, "kicks", 0.0..=20.0).unwrap_or(f32::from(kind != "ice")),
            stuff: if kind == "ice" { Stuff::Ice } else { Stuff::Soft },
            trails: table.trail.iter().zip(0..).filter_map(|(own, at)| self.trail(own, random.with(at))).collect(),
        };
        let export_cell = self.length(&table.export_cell, "export_cell", 0.005..=1.0).unwrap_or(0.04);
        Some(CoverPlan {
            cover,
            maps: self.first_and_last(&table.maps),
            export_cell,
            place: self.sources.place(&table.span),
        })
    }

    fn trail(&mut self, table: &At<TrailTable>, random: Random) -> Option<Trail> {
        self.require(table.curve.is_some(), &table.span, "a trail needs its `curve`")?;
        let gaits = ["feet", "hooves", "wheel"].map(str::to_owned);
        let gait = table.of.as_ref().and_then(|typed| self.one_of(typed, "trail", &gaits));
        let (gait, size) = [(Gait::Feet, 0.28), (Gait::Hooves, 0.11), (Gait::Wheel, 0.15)][gait.unwrap_or(0)];
        self.goes_with(&table.step, "a wheel has no `step`", gait != Gait::Wheel);
        Some(Trail {
            path: self.path(table.curve.as_ref()?)?,
            gait,
            size: self.length(&table.size, "size", 0.01..=5.0).unwrap_or(size),
            step: self.length(&table.step, "step", 0.02..=20.0).unwrap_or(0.68),
            frames: self.first_and_last(&table.frames).map(|own| [own.first.into(), own.last.into()]),
            random,
        })
    }

    fn water(
        &mut self,
        table: &At<WaterTable>,
        (random, fps): (Random, f32),
        names: &mut Vec<String>,
    ) -> Option<CoverPlan<Pool>> {
        let name = table.name.clone().unwrap_or_else(|| table.with("water".to_owned()));
        let color = self.tint(&table.color).unwrap_or(DEEP);
        let toward = table.toward.as_ref().and_then(|typed| {
            let way = plan(self.point(typed.value, &typed.span)).try_normalize();
            self.require(way.is_some(), &typed.span, "waves go along the ground, and this way does not").and(way)
        });
        let height = self.length(&table.swell, "swell", 0.0..=20.0).unwrap_or(0.03);
        let length = self.length(&table.swell_length, "swell_length", 0.1..=500.0).unwrap_or(3.0);
        let speed = self.length(&table.swell_speed, "swell_speed", 0.0..=100.0).unwrap_or(natural_speed(length));
        let swell = Swell {
            height,
            length,
            velocity: toward.unwrap_or(Vec2::X) * speed,
            spread: self.number(&table.spread, "spread", 0.0..=1.0).unwrap_or(0.6),
            chop: self.number(&table.chop, "chop", 0.0..=3.0).unwrap_or(if height > 0.0 { 0.3 } else { 0.0 }),
            random,
        };
        let length = self.length(&table.ripple_length, "ripple_length", 0.05..=10.0).unwrap_or(0.2);
        let ripples = Ripples {
            strength: self.number(&table.ripples, "ripples", 0.0..=20.0).unwrap_or(1.0),
            length,
            speed: self.length(&table.ripple_speed, "ripple_speed", 0.01..=10.0).unwrap_or(natural_speed(length)),
            life: self.number(&table.ripple_life, "ripple_life", 1.0..=1000.0).map_or(4.0, |frames| frames / fps),
        };
        let cover = Pool {
            region: self.covered((&name, names), (&table.region, &table.area), &table.span)?,
            material: Material { roughness: 0.07, ..Material::plain(name.value, color) },
            level: self.length(&table.level, "level", -10_000.0..=10_000.0).unwrap_or(0.25),
            swell,
            ripples,
        };
        let export_cell = self.length(&table.export_cell, "export_cell", 0.01..=2.0).unwrap_or(0.1);
        Some(CoverPlan {
            cover,
            maps: self.first_and_last(&table.maps),
            export_cell,
            place: self.sources.place(&table.span),
        })
    }
}
