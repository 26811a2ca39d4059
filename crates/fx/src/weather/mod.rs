//! Snow and rain. A small block of seeds, which loops, is repeated through the world, and only the blocks about the camera are
//! made. So nothing is simulated, and a flake is where it is however the camera got there.

mod drops;
mod roofs;
mod splashes;

use std::f32::consts::TAU;

use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;
use walla_base::math::ease_between;
use walla_base::{FrameRate, Keyed, Random};
use walla_geom::Aabb;
use walla_render::{Field, Slab, Sprite};

pub use drops::Drops;
pub use roofs::Roofs;

use crate::Mover;

/// The block's side in metres, and the seconds after which it repeats.
const BLOCK: f32 = 2.0;
const LOOP: f64 = 8.0;
/// The most seeds in it. More flakes are copies of those, each shifted its own way.
const SEEDS: usize = 256;
/// Eddies are of so many metres. They move whole sheets of flakes, which hides the blocks.
const EDDIES: [f32; 3] = [7.3, 3.1, 1.7];
/// Together they move a flake by no more than this, in `turbulence`.
const EDDIED: f32 = 1.3;
/// A true streak is too faint to read on screen, so what falls faster than this is denser by as much. Metres a second.
const SEEN: f32 = 1.5;

/// Snow or rain over a shot. Lengths are metres, and times seconds.
#[derive(Clone, Debug)]
pub struct Fall {
    /// Flakes in a cubic metre, by frame.
    pub density: Keyed<f32>,
    /// A flake's width.
    pub size: f32,
    /// How fast they fall.
    pub speed: f32,
    /// Their mean drift.
    pub wind: Vec3,
    /// How far eddies move them.
    pub turbulence: f32,
    /// How far from the camera there are any.
    pub range: f32,
    /// The share of the camera's travel that they share, which makes it seem slower.
    pub follow: f32,
    /// Linear.
    pub color: Vec3,
    /// From 0 to 1.
    pub opacity: f32,
    /// Where there are none.
    pub voids: Vec<Void>,
    /// Multiplies how far moving things drag them.
    pub wakes: f32,
    /// For rain, the share of drops whose splashes show.
    pub splashes: f32,
    /// What all that is drawn by.
    pub random: Random,
}

/// An ellipsoid.
#[derive(Clone, Debug)]
pub struct Void {
    /// Its middle.
    pub position: Keyed<Vec3>,
    /// Along each axis.
    pub radii: Vec3,
}

/// A fall at one frame.
pub struct Falling<'a> {
    fall: &'a Fall,
    roofs: &'a Roofs,
    movers: &'a [Mover],
    /// Each one's place in the block, its velocity there, and a number of its own.
    seeds: Vec<(Vec3, Vec3, u16)>,
    /// The corner of the block that is at the origin when time starts.
    drift: DVec3,
    velocity: Vec3,
    frame: (f64, FrameRate),
    sheet: u16,
}

impl Fall {
    /// The block at some time. Each seed gains or loses a whole lap in a loop, or none, and wobbles a whole number of times.
    fn seeds(&self, density: f32, seconds: f64) -> Vec<(Vec3, Vec3, u16)> {
        let (share, slow) = ((seconds / LOOP).rem_euclid(1.0) as f32, self.speed.min(1.0));
        let seed = |index: usize| {
            let (key, copy) =
                (self.random.with((index % SEEDS) as u64), self.random.named("copy").with((index / SEEDS) as u64));
            let any = |key: Random| Vec3::from([0, 1, 2].map(|axis| key.with(axis).unit()));
            let (laps, turns) =
                ((key.with(3).index(3) as f32 - 1.0) * slow.round(), TAU * (3 + key.with(4).index(6)) as f32);
            let ((sin, cos), wobble) =
                ((turns * share + TAU * key.with(5).unit()).sin_cos(), Vec3::new(0.2, 0.05, 0.16) * self.turbulence);
            let place = (any(key) + any(copy) + Vec3::Y * laps * share) * BLOCK + wobble * Vec3::new(sin, sin, cos);
            let velocity = (Vec3::Y * laps * BLOCK + wobble * Vec3::new(cos, cos, -sin) * turns) / LOOP as f32;
            (place.rem_euclid(Vec3::splat(BLOCK)), velocity, key.with(index as u64).bits() as u16)
        };
        (0..(density * BLOCK.powi(3)).round() as usize).map(seed).collect()
    }

    /// `travel` is how far the camera is from where it started, and its velocity. `sheet` is the index of the flakes' own.
    pub fn at<'a>(
        &'a self,
        frame: (f64, FrameRate),
        travel: (DVec3, Vec3),
        (roofs, movers): (&'a Roofs, &'a [Mover]),
        sheet: u16,
    ) -> Falling<'a> {
        let (seconds, velocity) = (frame.0 / frame.1.fps(), self.wind - Vec3::Y * self.speed);
        let (seeds, drift) = (
            self.seeds(self.density.at(frame.0).max(0.0), seconds),
            velocity.as_dvec3() * seconds + travel.0 * f64::from(self.follow),
        );
        Falling { fall: self, roofs, movers, seeds, drift, velocity: velocity + travel.1 * self.follow, frame, sheet }
    }
}

impl Falling<'_> {
    /// The furthest that a flake strays from its block.
    fn stray(&self) -> f32 {
        EDDIED * self.fall.turbulence + 0.3
    }

    /// The flakes of the block with some corner, as far as they are in the open, and in a slab if there is one.
    fn block(&self, corner: Vec3, slab: Option<&Slab>) -> Vec<Sprite> {
        let (fall, (frame, rate)) = (self.fall, self.frame);
        let (middle, seconds, each) = (corner + 0.5 * BLOCK, (frame / rate.fps()) as f32, rate.fps().recip() as f32);
        let is_near =
            |own: &&Mover| fall.wakes > 0.0 && own.position.distance(middle) < own.reach() + BLOCK + self.stray();
        let movers: Vec<_> = self.movers.iter().filter(is_near).collect();
        let (margin, stray) = (0.05 + self.velocity.length() * each, EDDIED * fall.turbulence);
        let flake = |&(place, velocity, own): &(Vec3, Vec3, u16)| {
            slab.is_none_or(|slab| !movers.is_empty() || slab.is_near(corner + place, stray)).then_some(())?;
            let eddy = |(size, at): (&f32, usize)| {
                let (across, crest) = (Vec3::AXES[at] * 0.7 + Vec3::AXES[(at + 1) % 3] * 0.6, Vec3::AXES[(at + 2) % 3]);
                crest * ((corner + place).dot(across) * (TAU / size) + 0.7 * seconds).sin() * (size / EDDIES[0]).sqrt()
            };
            let mut position = corner + place + EDDIES.iter().zip(0..).map(eddy).sum::<Vec3>() * fall.turbulence;
            position += movers.iter().map(|own| own.drag(position, seconds, 0.0)).sum::<Vec3>() * fall.wakes;
            (slab.is_none_or(|slab| slab.holds(position, margin)) && self.roofs.is_open(position)).then_some(())?;
            let clear = fall
                .voids
                .iter()
                .map(|void| ease_between(1.0, 1.25, ((position - void.position.at(frame)) / void.radii).length()))
                .product::<f32>();
            let radius = 0.5 * fall.size * (0.5 + 1.3 * (f32::from(own) / 65536.0).powi(2));
            let (travel, opacity) =
                ((self.velocity + velocity) * each, fall.opacity * clear * (fall.speed / SEEN).max(1.0));
            // A soft disc covers a third of its circle.
            (clear > 0.0).then_some(Sprite {
                position,
                travel,
                radius: 1.7 * radius,
                color: fall.color,
                opacity,
                sheet: self.sheet,
                cell: own,
                ..Sprite::default()
            })
        };
        self.seeds.iter().filter_map(flake).collect()
    }

    /// The flakes within its range of a camera, or those of them that a slab holds.
    pub fn flakes(&self, camera: DVec3, slab: Option<&Slab>) -> Vec<Sprite> {
        let (side, range) = (f64::from(BLOCK), self.fall.range);
        let (first, across) = (
            ((camera - self.drift - f64::from(range + self.stray())) / side).floor(),
            (2.0 * (range + self.stray()) / BLOCK) as i32 + 2,
        );
        let corner = |at: i32| {
            ((first + IVec3::new(at % across, at / across % across, at / across / across).as_dvec3()) * side
                + self.drift)
                .as_vec3()
        };
        let is_met = |&corner: &Vec3| {
            let bounds = Aabb { min: corner, max: corner + BLOCK }.grown(self.stray());
            bounds.max.y > self.roofs.floor()
                && bounds.centre().distance(camera.as_vec3()) < range + bounds.size().length()
                && slab.is_none_or(|slab| slab.meets(bounds))
        };
        let faded = |own: Sprite| {
            Some(own.opacity * ease_between(range, 0.7 * range, own.position.distance(camera.as_vec3())))
                .filter(|left| *left > 0.0)
                .map(|opacity| Sprite { opacity, ..own })
        };
        (0..across.pow(3))
            .into_par_iter()
            .map(corner)
            .filter(is_met)
            .flat_map_iter(|corner| self.block(corner, slab))
            .filter_map(faded)
            .collect()
    }
}

impl Field for Falling<'_> {
    fn extent(&self) -> (f32, f32) {
        (self.fall.range, self.seeds.len() as f32 / BLOCK.powi(3))
    }

    fn sprites(&self, slab: &Slab) -> Vec<Sprite> {
        self.flakes(slab.camera(), Some(slab))
    }
}

#[cfg(test)]
mod tests;
