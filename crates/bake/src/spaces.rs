//! Finds the unit and the up axis of a file that states none, from the files that go with it.

use std::path::Path;

use glam::Vec3;
use walla_base::{Axis, Diagnostic, Diagnostics, Place, Space};
use walla_geom::BoxTree;

/// Another unit or up axis is taken only if it brings two files this many times as near.
const CLEARLY_NEARER: f32 = 2.0;

/// What is known of a file's space, and what to take for the rest.
#[derive(Clone, Copy)]
pub struct Known {
    /// Metres in its unit, if that is known.
    pub units: Option<f64>,
    /// Its up axis, if that is known.
    pub up: Option<Axis>,
    /// What stands in for either.
    pub guess: Space,
}

impl Known {
    /// From all that a file states, or nothing.
    pub fn new(stated: Option<Space>, guess: Space) -> Self {
        Self { units: stated.map(|own| own.metres_per_unit), up: stated.map(|own| own.up), guess }
    }

    /// With the guess for what is not known.
    pub fn space(self) -> Space {
        Space {
            metres_per_unit: self.units.unwrap_or(self.guess.metres_per_unit),
            up: self.up.unwrap_or(self.guess.up),
        }
    }

    /// The space that lays some points on `others`, which are in metres with Y up.
    pub fn settle(self, points: &[Vec3], others: &[Vec3], path: &Path, diagnostics: &mut Diagnostics) -> Space {
        let few = |all: &[Vec3]| all.iter().step_by(all.len().div_ceil(300).max(1)).copied().collect::<Vec<_>>();
        let (points, others) = (few(points), few(others));
        let toward = |from: &[Vec3], to: &[Vec3]| {
            let tree = BoxTree::of_points(to.iter().copied());
            from.iter().map(|&point| to[tree.nearest(point, |at| to[at]).0].distance(point)).sum::<f32>()
                / from.len() as f32
        };
        let apart = |space: Space| {
            let own: Vec<_> = points.iter().map(|&point| space.to_walla(point)).collect();
            toward(&own, &others) + toward(&others, &own)
        };
        self.choose(apart, path, diagnostics)
    }

    /// The space that puts a file least far `apart` from the others. It warns if that is not the guess.
    pub fn choose(self, apart: impl Fn(Space) -> f32, path: &Path, diagnostics: &mut Diagnostics) -> Space {
        let usual = self.space();
        let units = self.units.map_or(vec![usual.metres_per_unit, 1.0, 0.1, 0.01, 0.001], |own| vec![own]);
        let ups = self.up.map_or(vec![usual.up, Axis::Y, Axis::Z], |own| vec![own]);
        let all = units.iter().flat_map(|&metres_per_unit| ups.iter().map(move |&up| Space { metres_per_unit, up }));
        let cost = |space: Space| (apart(space) * if space == usual { 1.0 } else { CLEARLY_NEARER }, space);
        let best = all.map(cost).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(usual, |own| own.1);
        if best != usual {
            let unit = best.unit_name().unwrap_or("its unit");
            let up = if self.up.is_none() { format!(" with {} up", best.up) } else { String::new() };
            let cause = format!("this states no space, and is taken to be in {unit}{up}, to suit the other files");
            diagnostics.push(Diagnostic::warning(cause).at(Place::file(path)));
        }
        best
    }
}
