//! A shot's spills.

use glam::Vec3;
use walla_base::{Diagnostic, Place, Random};
use walla_fx::spill::{Guide, Liquid, PARTICLES, Source, Spill};
use walla_geom::{Aabb, Material};
use walla_scene::Weather;

use crate::Name;
use crate::file::{GuideTable, ShotFile, SpillTable};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::At;

/// A spill begins no more than so many frames before the shot, all of which are simulated.
const EARLIEST: f64 = 10_000.0;
/// Linear. Wet ground is darker than dry.
const TINT: Vec3 = Vec3::new(0.62, 0.68, 0.7);

/// One entry of `[[spill]]`.
#[derive(Clone, Debug)]
pub struct SpillPlan {
    /// How it moves.
    pub spill: Spill,
    /// How it looks.
    pub liquid: Liquid,
    /// The prop that its source rides on.
    pub on: Option<Name>,
    /// Where it was written.
    pub place: Place,
}

impl Resolver<'_> {
    pub fn spills(&mut self, file: &ShotFile, weather: &Weather, seed: u64) -> Vec<SpillPlan> {
        let random = Random::new(seed).named("spill");
        file.spill.iter().zip(0..).filter_map(|(table, at)| self.spill(table, weather, random.with(at))).collect()
    }

    fn spill(&mut self, table: &At<SpillTable>, weather: &Weather, random: Random) -> Option<SpillPlan> {
        let name = table.name.as_ref().map_or("spill", |own| &own.value);
        let color = self.tint(&table.color).unwrap_or(TINT);
        let liquid = Liquid {
            material: Material { roughness: 0.06, ..Material::plain(name, color) },
            opacity: self.number(&table.opacity, "opacity", 0.0..=1.0).unwrap_or(0.0),
            foam: self.number(&table.foam, "foam", 0.0..=10.0).unwrap_or(1.0),
            spray: self.number(&table.spray, "spray", 0.0..=10.0).unwrap_or(1.0),
        };
        let (source, fps) = (self.spill_source(table, weather)?, weather.rate.fps());
        // A box is there even if it is never let go.
        let end = if table.r#box.is_some() { f64::MAX } else { f64::from(weather.frames.last) + fps + 1.0 };
        let spill = Spill {
            size: self.length(&table.size, "size", 0.002..=10.0).unwrap_or(source.usual_size(end, fps)),
            source,
            weight: self.number(&table.weight, "weight", -10.0..=10.0).unwrap_or(1.0),
            viscosity: self.number(&table.viscosity, "viscosity", 0.0..=1.0).unwrap_or(0.0),
            cohesion: self.number(&table.cohesion, "cohesion", 0.0..=4.0).unwrap_or(1.0),
            splash: self.number(&table.splash, "splash", 0.0..=3.0).unwrap_or(1.0),
            forces: table.field.iter().map(|own| self.field(own)).collect(),
            guides: table.guide.iter().filter_map(|own| self.guide(own)).collect(),
            random,
        };
        let (count, span) = (spill.count(end, fps), table.size.as_ref().map_or(&table.span, |own| &own.span));
        if count > PARTICLES.most {
            let least = spill.size * (count as f32 / PARTICLES.most as f32).cbrt() / self.space.metres_per_unit as f32;
            let cause = format!("{count} {} is over the limit of {}", PARTICLES.of, PARTICLES.most);
            let hint = format!("give it a `size` over {least:.4}, or spill less");
            return self.keep(Err(Diagnostic::error(cause).hint(hint).into()), span);
        }
        let is_seen = count > 0 || spill.source.start() >= end;
        self.require(is_seen, span, "all of this spill is less than one particle of its `size`")?;
        Some(SpillPlan { spill, liquid, on: self.names(&table.on).pop(), place: self.sources.place(&table.span) })
    }

    fn spill_source(&mut self, table: &At<SpillTable>, weather: &Weather) -> Option<Source> {
        let (is_pour, first) = (table.position.is_some(), f64::from(weather.frames.first));
        self.require(is_pour != table.r#box.is_some(), &table.span, "a spill has a `box` or a `position`")?;
        self.goes_with(&table.frame, "`frame` goes with `box`: a pour has `during`", !is_pour);
        self.goes_with(&table.during, "`during` goes with `position`: a box has `frame`", is_pour);
        self.goes_with(&table.flow, "`flow` goes with `position`", is_pour);
        self.goes_with(&table.speed, "`speed` goes with `position`", is_pour);
        self.goes_with(&table.direction, "`direction` goes with `position`", is_pour);
        let frames = first - EARLIEST..=FURTHEST_FRAME;
        if let Some(corners) = &table.r#box {
            let bounds = Aabb::around(corners.value.map(|own| self.point(own, &corners.span)));
            self.require(bounds.size().min_element() > 0.0, &corners.span, "this box is flat, and so holds nothing")?;
            return Some(Source::Block { bounds, frame: self.number(&table.frame, "frame", frames).unwrap_or(first) });
        }
        let during = table.during.as_ref().and_then(|own| {
            let cause = format!("`during` is a first frame from {} on, and a later one", frames.start());
            self.require(own[0] < own[1] && own.iter().all(|end| frames.contains(end)), &own.span, cause)
                .map(|()| own.value)
        });
        let direction = self.lengths(&table.direction).map(Vec3::try_normalize);
        self.goes_with(&table.direction, "`direction` has no length", direction != Some(None));
        let speed = self.length(&table.speed, "speed", 0.05..=50.0).unwrap_or(2.0);
        Some(Source::Pour {
            position: self.lengths(&table.position)?,
            velocity: direction.flatten().unwrap_or(Vec3::NEG_Y) * speed,
            flow: self.number(&table.flow, "flow", 0.001..=1e6).unwrap_or(10.0) / 1000.0,
            during: during.unwrap_or([first, FURTHEST_FRAME]),
        })
    }

    fn guide(&mut self, table: &At<GuideTable>) -> Option<Guide> {
        self.require(table.curve.is_some(), &table.span, "a guide needs its `curve`")?;
        Some(Guide {
            path: self.path(table.curve.as_ref()?)?,
            speed: self.length(&table.speed, "speed", 0.0..=50.0).unwrap_or(2.0),
            radius: self.length(&table.radius, "radius", 0.01..=100.0).unwrap_or(0.5),
        })
    }
}
