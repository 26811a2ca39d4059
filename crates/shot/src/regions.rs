//! A shot's regions, and the shapes that they and placements are written with.

use std::ops::Range;

use glam::Vec3;
use walla_geom::{Path, Region, Shape};

use crate::file::{RegionTable, ShotFile};
use crate::resolver::Resolver;
use crate::values::{At, Maybe, Point};

/// The keys that give a shape.
pub(crate) struct ShapeKeys<'a> {
    pub corners: &'a Maybe<[Point; 2]>,
    pub disc: &'a Maybe<Point>,
    pub radius: &'a Maybe<f32>,
    pub polygon: &'a Maybe<Vec<Point>>,
    pub curve: &'a Maybe<Vec<Point>>,
    pub width: &'a Maybe<f32>,
}

impl Resolver<'_> {
    /// Reads the regions, which the rest of the shot can then name.
    pub fn read_regions(&mut self, file: &ShotFile) {
        self.regions = file.region.iter().map(|(name, table)| self.region(name, table)).collect();
    }

    /// A region that is written where it is used.
    pub fn area(&mut self, name: &str, table: &At<RegionTable>) -> Region {
        let is_plain = table.cost.is_none() && table.opens.is_none() && table.shuts.is_none();
        self.require(is_plain, &table.span, "an `area` does not steer: costs and gates go in [region.NAME]");
        self.region(&table.with(name.to_owned()), table)
    }

    fn region(&mut self, name: &At<String>, table: &RegionTable) -> Region {
        let RegionTable { r#box: corners, disc, radius, polygon, curve, width, .. } = table;
        let shape = self.shape(&ShapeKeys { corners, disc, radius, polygon, curve, width }, &name.span);
        let has_one = corners.is_some() || disc.is_some() || polygon.is_some() || curve.is_some();
        self.require(has_one, &name.span, "a region has one of `box`, `disc`, `polygon` and `curve`");
        if let Some(curve) = curve {
            self.require(width.is_some(), &curve.span, "a region along a `curve` needs its `width`");
        }
        let heights = table.heights.as_ref().and_then(|typed| {
            self.require(typed[0] <= typed[1], &typed.span, "a range is written [low, high]")?;
            Some(typed.map(|height| height * self.space.metres_per_unit as f32))
        });
        Region {
            name: name.value.clone(),
            shape: shape.unwrap_or(Shape::Box([Vec3::ZERO; 2])),
            heights: heights.unwrap_or(Region::ALL_FLOORS),
        }
    }

    /// None if no shape is given, or a bad one.
    pub fn shape(&mut self, keys: &ShapeKeys, span: &Range<usize>) -> Option<Shape> {
        let given = [keys.corners.is_some(), keys.disc.is_some(), keys.polygon.is_some(), keys.curve.is_some()];
        let cause = "only one of `box`, `disc`, `polygon` and `curve` can be given";
        self.require(given.iter().filter(|&&given| given).count() <= 1, span, cause)?;
        if let Some(radius) = keys.radius {
            self.require(keys.disc.is_some(), &radius.span, "`radius` goes with `disc`");
        }
        if let Some(width) = keys.width {
            self.require(keys.curve.is_some(), &width.span, "`width` goes with `curve`");
        }
        if let Some(corners) = keys.corners {
            Some(Shape::Box(corners.map(|corner| self.point(corner, &corners.span))))
        } else if let Some(centre) = keys.disc {
            self.require(keys.radius.is_some(), &centre.span, "a `disc` needs its `radius`")?;
            let radius = self.length(keys.radius, "radius", 0.0..=10_000.0)?;
            Some(Shape::Disc(self.point(centre.value, &centre.span), radius))
        } else if let Some(corners) = keys.polygon {
            self.require(corners.len() >= 3, &corners.span, "a polygon has three corners or more")?;
            Some(Shape::Polygon(corners.iter().map(|&corner| self.point(corner, &corners.span)).collect()))
        } else {
            let path = self.path(keys.curve.as_ref()?)?;
            Some(Shape::Strip(path, self.length(keys.width, "width", 0.0..=10_000.0).unwrap_or(0.0)))
        }
    }

    /// The smooth curve through some points.
    pub fn path(&mut self, typed: &At<Vec<Point>>) -> Option<Path> {
        let path = Path::through(&typed.iter().map(|&point| self.point(point, &typed.span)).collect::<Vec<_>>());
        self.require(path.is_some(), &typed.span, "a path needs two points or more, in different places").and(path)
    }

    /// The region with a name.
    pub fn named_region(&mut self, name: &At<String>) -> Option<Region> {
        let names: Vec<_> = self.regions.iter().map(|region| region.name.clone()).collect();
        let index = self.one_of(name, "region", &names)?;
        self.inputs.update(format!("{:?}", self.regions[index]).as_bytes());
        Some(self.regions[index].clone())
    }
}
