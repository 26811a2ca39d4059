//! Areas of the ground, as seen from above.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use walla_base::Random;
use walla_base::math::{direction_of, plan, raised};

use crate::{Aabb, Path};

/// An area in plan. Its points' heights only say which floor is meant.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Two corners.
    Box([Vec3; 2]),
    /// A middle and a radius.
    Disc(Vec3, f32),
    /// Corners in order.
    Polygon(Vec<Vec3>),
    /// A curve and a width.
    Strip(Path, f32),
}

impl Shape {
    /// Its corners in plan, in order.
    pub fn corners(&self) -> Vec<Vec2> {
        match self {
            Self::Box(corners) => {
                let [a, b] = corners.map(plan);
                vec![a, a.with_x(b.x), b, b.with_x(a.x)]
            }
            Self::Disc(centre, radius) => {
                (0..24u8).map(|at| plan(*centre) + direction_of(TAU * f32::from(at) / 24.0) * *radius).collect()
            }
            Self::Polygon(corners) => corners.iter().copied().map(plan).collect(),
            Self::Strip(path, width) => {
                let steps = path.length() as u32 + 1;
                let edge = |step: u32, side: f32| {
                    let along = path.length() * step as f32 / steps as f32;
                    plan(path.at(along)) + plan(path.direction(along)).normalize_or_zero().perp() * (side * width)
                };
                (0..=steps).map(|step| edge(step, 0.5)).chain((0..=steps).rev().map(|step| edge(step, -0.5))).collect()
            }
        }
    }

    /// The box around it.
    pub fn bounds(&self) -> Aabb {
        let (core, reach) = match self {
            Self::Box(corners) => (Aabb::around(*corners), 0.0),
            Self::Disc(centre, radius) => (Aabb::around([*centre]), *radius),
            Self::Polygon(corners) => (Aabb::around(corners.iter().copied()), 0.0),
            Self::Strip(path, width) => (path.bounds(), 0.5 * width),
        };
        let reach = Vec3::new(reach, 0.0, reach);
        Aabb { min: core.min - reach, max: core.max + reach }
    }

    /// Whether a point of the plan lies in it.
    pub fn contains(&self, point: Vec2) -> bool {
        match self {
            Self::Box([a, b]) => point.cmpge(plan(a.min(*b))).all() && point.cmple(plan(a.max(*b))).all(),
            Self::Disc(centre, radius) => point.distance_squared(plan(*centre)) <= radius * radius,
            Self::Polygon(corners) => {
                let edges = corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&a, &b)| (plan(a), plan(b)));
                let crosses = |&(a, b): &(Vec2, Vec2)| {
                    (a.y > point.y) != (b.y > point.y) && point.x < a.x + (b.x - a.x) * (point.y - a.y) / (b.y - a.y)
                };
                edges.filter(crosses).count() % 2 == 1
            }
            Self::Strip(path, width) => {
                plan(path.at(path.nearest(point, (0.0, path.length())))).distance(point) <= 0.5 * width
            }
        }
    }

    /// A point thrown evenly at it. A polygon can be missed.
    pub fn dart(&self, random: Random) -> Option<Vec3> {
        match self {
            Self::Disc(centre, radius) => {
                let offset = direction_of(random.with(0).between(0.0, TAU)) * (radius * random.with(1).unit().sqrt());
                Some(*centre + raised(offset, 0.0))
            }
            Self::Strip(path, width) => {
                let along = random.with(0).between(0.0, path.length());
                let across = plan(path.direction(along)).normalize_or_zero().perp();
                Some(path.at(along) + raised(across * (width * random.with(1).between(-0.5, 0.5)), 0.0))
            }
            Self::Box(_) | Self::Polygon(_) => {
                let Aabb { min, max } = self.bounds();
                let point = Vec3::from([0, 1, 2].map(|axis| random.with(axis as u64).between(min[axis], max[axis])));
                (matches!(self, Self::Box(_)) || self.contains(plan(point))).then_some(point)
            }
        }
    }
}

/// A named part of the ground.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    /// What the shot calls it.
    pub name: String,
    /// Where it is in plan.
    pub shape: Shape,
    /// The lowest and the highest floor that it takes in.
    pub heights: [f32; 2],
}

impl Region {
    /// The `heights` of one that takes in every floor.
    pub const ALL_FLOORS: [f32; 2] = [f32::MIN, f32::MAX];

    /// Whether it takes in a floor at a height.
    pub fn has_height(&self, height: f32) -> bool {
        (self.heights[0]..=self.heights[1]).contains(&height)
    }

    /// Whether a point of a floor lies in it.
    pub fn contains(&self, point: Vec3) -> bool {
        self.has_height(point.y) && self.shape.contains(plan(point))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn darts_land_inside_and_cover_the_area() {
        let ell = [[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0]];
        let ell = Shape::Polygon(ell.map(|[x, z]| Vec3::new(x, 0.0, z)).to_vec());
        let hits = (0..4000).filter_map(|at| ell.dart(Random::new(at))).count();
        assert!((2900..3100).contains(&hits), "{hits}");
        let strip = Shape::Strip(Path::through(&[Vec3::ZERO, Vec3::X * 9.0, Vec3::ONE * 9.0]).unwrap(), 2.0);
        for shape in [ell, strip, Shape::Disc(Vec3::X, 3.0), Shape::Box([Vec3::ONE, Vec3::NEG_ONE])] {
            let darts = (0..500).filter_map(|at| shape.dart(Random::new(at)));
            assert!(darts.filter(|&dart| !shape.contains(plan(dart))).count() < 3);
            assert!(!shape.contains(Vec2::new(-4.0, 5.0)));
        }
    }
}
