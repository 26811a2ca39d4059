//! A sky from a photograph in latitude and longitude, whose bright parts are drawn most often.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use walla_base::Result;
use walla_geom::Texture;

use crate::plate::Plate;

/// Directions are drawn from no more cells than this, across.
const MOST_CELLS: usize = 1024;
/// The shares of a pixel that look-ups give to the one before it, to itself and to the next.
const BLEND: [f64; 3] = [0.125, 0.75, 0.125];

pub(crate) struct Dome {
    image: Plate,
    cells: [usize; 2],
    /// The running sum of the cells' chances, row by row, which ends at 1.
    sums: Vec<f64>,
    /// The mean radiance of its upper half.
    pub mean: Vec3,
}

impl Dome {
    pub fn new(texture: &Texture) -> Result<Self> {
        let image = Plate::of(texture)?;
        let [width, height] = image.size.map(|side| side as usize);
        let step = width.div_ceil(MOST_CELLS);
        let cells @ [across, down] = [width, height].map(|side| side.div_ceil(step));
        let (mut sums, mut mean) = (vec![0.0; across * down], glam::DVec3::ZERO);
        for (at, pixel) in image.pixels().iter().enumerate() {
            let (x, y) = (at % width, at / width);
            let light = pixel.max(Vec3::ZERO).as_dvec3() * f64::from((PI * (y as f32 + 0.5) / height as f32).sin());
            // A look-up blends with the pixels around, so those have a share too.
            for (right, lower) in (0..9).map(|step| (step % 3, step / 3)) {
                let (x, y) = ((x + width + right - 1) % width, (y + lower).clamp(1, height) - 1);
                sums[y * down / height * across + x * across / width] +=
                    light.element_sum() * BLEND[right] * BLEND[lower];
            }
            mean += light * if 2 * y < height { f64::from(PI) / (width * height) as f64 } else { 0.0 };
        }
        let (floor, mut total) = (1e-4 * sums.iter().sum::<f64>() / sums.len() as f64 + 1e-20, 0.0);
        for sum in &mut sums {
            total += *sum + floor;
            *sum = total;
        }
        sums.iter_mut().for_each(|sum| *sum /= total);
        Ok(Self { image, cells, sums, mean: mean.as_vec3() })
    }

    /// Its radiance along a direction, and the density with which `draw` gives that. It is turned by `turn` radians, and
    /// at 0 its middle is toward -Z.
    pub fn along(&self, direction: Vec3, turn: f32) -> (Vec3, f32) {
        let (u, v) = (((turn - direction.x.atan2(direction.z)) / TAU).rem_euclid(1.0), direction.y.clamp(-1.0, 1.0));
        let ([across, down], v) = (self.cells, v.acos() / PI);
        let cell = ((v * down as f32) as usize).min(down - 1) * across + ((u * across as f32) as usize).min(across - 1);
        let chance = self.sums[cell] - cell.checked_sub(1).map_or(0.0, |before| self.sums[before]);
        let sine = (1.0 - direction.y * direction.y).max(1e-8).sqrt();
        (self.image.at([u, v], true).max(Vec3::ZERO), chance as f32 * self.sums.len() as f32 / (TAU * PI * sine))
    }

    /// A direction from four even numbers, of which the last makes the first finer.
    pub fn draw(&self, [pick, x, y, finer]: [f32; 4], turn: f32) -> Vec3 {
        let pick = f64::from(pick) + (f64::from(finer) - 0.5) / 65536.0;
        let (cell, [across, down]) =
            (self.sums.partition_point(|&sum| sum <= pick).min(self.sums.len() - 1), self.cells);
        let (round, tilt) = (((cell % across) as f32 + x) / across as f32, ((cell / across) as f32 + y) / down as f32);
        let ((sin, cos), (ring, height)) = ((turn - TAU * round).sin_cos(), (PI * tilt).sin_cos());
        Vec3::new(sin * ring, height, cos * ring)
    }
}
