//! A shot's grass, before its painting is read.

use std::path::PathBuf;

use glam::Vec3;
use walla_base::{Place, Random, Spread};
use walla_scene::Sowing;
use walla_sim::Direction;

use crate::file::{GrassTable, ShotFile};
use crate::resolver::Resolver;
use crate::shot::FURTHEST_FRAME;
use crate::values::At;

/// Linear.
const GREEN: Vec3 = Vec3::new(0.16, 0.27, 0.045);
const RAMP: [&str; 3] = ["#909080", "#f0f0e0", "#ffffe0"];

/// One entry of `[[grass]]`.
#[derive(Clone, Debug)]
pub struct GrassPlan {
    /// All but its painting.
    pub sowing: Sowing,
    /// That one's file.
    pub painting: Option<PathBuf>,
    /// The frame at which the camera projects it, unless it is laid from above.
    pub frame: Option<f64>,
    /// Where it was written.
    pub place: Place,
}

impl Resolver<'_> {
    pub fn grass_plans(&mut self, file: &ShotFile, direction: &Direction) -> Vec<GrassPlan> {
        file.grass.iter().zip(0..).filter_map(|(table, index)| self.grass(table, index, direction)).collect()
    }

    fn grass(&mut self, table: &At<GrassTable>, index: u64, direction: &Direction) -> Option<GrassPlan> {
        let name = table.name.clone().unwrap_or_else(|| table.with("grass".to_owned()));
        self.require(
            table.region.is_some() != table.area.is_some(),
            &table.span,
            "say where grass grows, with a `region` or an `area` but not both",
        )?;
        let region = match &table.area {
            Some(area) => self.area(&name, area),
            None => self.named_region(table.region.as_ref()?)?,
        };
        let ways = ["above", "camera"].map(str::to_owned);
        let is_projected =
            table.projection.as_ref().and_then(|typed| self.one_of(typed, "projection", &ways)) == Some(1);
        self.goes_with(&table.projection, "`projection` goes with `painting`", table.painting.is_some());
        self.goes_with(&table.frame, "`frame` goes with projection = \"camera\"", is_projected);
        let typed = table.ramp.as_ref().map_or_else(|| RAMP.map(|own| table.with(own.to_owned())).into(), At::each);
        let ramp: Vec<_> = typed.iter().filter_map(|color| self.color(color, &color.span)).collect();
        self.require(
            !typed.is_empty(),
            table.ramp.as_ref().map_or(&table.span, |own| &own.span),
            "this list has no colours",
        );
        let (color, fps) = (self.tint(&table.color), direction.rate.fps() as f32);
        let height = self.drawn(&table.height, "height", 0.005..=5.0, self.space.metres_per_unit);
        let sowing = Sowing {
            name: name.value,
            region,
            blades: self.number(&table.blades, "blades", 1.0..=20_000.0).unwrap_or(400.0),
            density: self.number(&table.density, "density", 0.002..=1.0).unwrap_or(1.0),
            height: height.unwrap_or(Spread { low: 0.2, high: 0.45 }),
            width: self.length(&table.width, "width", 0.0005..=0.5).unwrap_or(0.009),
            color: color.unwrap_or(if table.painting.is_some() { Vec3::ONE } else { GREEN }),
            ramp,
            stiffness: self.changing(&table.stiffness, "stiffness", 0.0..=1.0, 0.5),
            growth: self.changing(&table.scale, "scale", 0.0..=10.0, 1.0),
            time: self.retiming(&table.time),
            recovery: self.number(&table.recovery, "recovery", 0.0..=1e6).map_or(2.0, |frames| frames / fps),
            random: Random::new(direction.seed).named("grass").with(index),
        };
        let frame = self.number(&table.frame, "frame", -FURTHEST_FRAME..=FURTHEST_FRAME);
        Some(GrassPlan {
            sowing,
            painting: table.painting.as_ref().and_then(|typed| self.image(typed)),
            frame: is_projected.then(|| frame.unwrap_or(direction.frames.first.into())),
            place: self.sources.place(&table.span),
        })
    }
}
