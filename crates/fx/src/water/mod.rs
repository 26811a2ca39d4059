//! The surface of a pond, a ford or a sea. docs/water.md explains the method.

mod crossings;
mod ripples;
mod swell;

use std::path::Path;
use std::sync::Arc;

use glam::{FloatExt, Vec2, Vec3};
use walla_base::math::{ease, plan};
use walla_base::{Diagnostic, FrameRate, Result};
use walla_geom::{Aabb, Material, Region};
use walla_render::{Lattice, Relief};
use walla_scene::Ground;

pub use ripples::{Ring, Ripples};
pub use swell::Swell;

use crate::squares::{Squares, floor};
use swell::Mode;

/// Of a square. At the finest level a cell is then 16 mm. Metres.
const SIDE: f32 = 2.0;
/// Where no bank holds it, the surface curves down to its bed over this far, and by no more than that. Metres.
const EDGE: (f32, f32) = (0.25, 1.0);
/// However many ripples meet, they stay under this share of their length, as real ones break.
const STEEPEST: f32 = 0.12;

/// Some water, before anything has crossed it.
#[derive(Clone, Debug)]
pub struct Pool {
    /// Its look, under its name.
    pub material: Material,
    /// Where it is in plan.
    pub region: Region,
    /// Its height at rest.
    pub level: f32,
    /// Its own waves.
    pub swell: Swell,
    /// Those that things make in it.
    pub ripples: Ripples,
}

/// A pool with the ripples that were started in it. A frame needs no other frame.
pub struct Water {
    pool: Pool,
    rate: FrameRate,
    ground: Arc<Ground>,
    squares: Squares,
    modes: Vec<Mode>,
    /// For each square, the rings that began in it, from the oldest.
    rings: Vec<Vec<Ring>>,
}

impl Water {
    /// A pool that nothing has crossed. Squares that the ground hides are left out.
    pub fn new(pool: Pool, ground: Arc<Ground>, rate: FrameRate) -> Result<Self> {
        let modes = pool.swell.modes();
        let most = modes.iter().map(|mode| mode.height).sum::<f32>() + STEEPEST * pool.ripples.length;
        let heights = |corner: Vec2| {
            let is_wet = |point: Vec2| floor(&ground, &pool.region, point).is_none_or(|bed| bed < pool.level + most);
            let mut probes = Lattice { corner, cell: SIDE / 8.0, side: 9 }.points();
            probes.any(is_wet).then_some([pool.level - most, pool.level + most])
        };
        let mut squares = Squares::new(&pool.region, SIDE, heights)?;
        if squares.boxes.is_empty() {
            return Err(Diagnostic::error("all of this water is under the ground").hint("raise its `level`").into());
        }
        for square in 0..squares.boxes.len() {
            squares.boxes[square].min.y -= if squares.is_inner(square, EDGE.0) { 0.0 } else { EDGE.1 };
        }
        Ok(Self { rings: vec![Vec::new(); squares.boxes.len()], pool, rate, ground, squares, modes })
    }

    /// Starts a ring, unless it is on dry land. They can come in any order.
    pub fn add(&mut self, ring: Ring) {
        let is_dry = floor(&self.ground, &self.pool.region, ring.centre).is_some_and(|bed| bed > self.pool.level);
        let square = self.squares.touching([ring.centre; 2]).next();
        if let Some(square) = square.filter(|_| !is_dry && self.squares.inside(ring.centre) > 0.0) {
            let rings = &mut self.rings[square];
            rings.insert(rings.partition_point(|own| own.frame <= ring.frame), ring);
        }
    }

    /// How far the swell, and how far the ripples, raise each point of a lattice at a frame. Metres.
    pub fn displacement(&self, lattice: &Lattice, frame: f64) -> [Vec<f32>; 2] {
        let [mut swell, mut rippled] = [(); 2].map(|()| vec![0.0; lattice.side.pow(2)]);
        let (ripples, fps) = (&self.pool.ripples, self.rate.fps());
        self.modes.iter().for_each(|mode| mode.add_to(&mut swell, lattice, frame / fps));
        let (reach, oldest) = (ripples.reach(ripples.life), frame - f64::from(ripples.life) * fps);
        for square in self.squares.touching([lattice.corner - reach, lattice.point([lattice.side - 1; 2]) + reach]) {
            let alive = &self.rings[square][self.rings[square].partition_point(|ring| ring.frame <= oldest)..];
            for ring in alive.iter().take_while(|ring| ring.frame < frame) {
                ripples.add_to(&mut rippled, lattice, ring, ((frame - ring.frame) / fps) as f32);
            }
        }
        let most = STEEPEST * ripples.length;
        rippled.iter_mut().for_each(|height| *height /= (1.0 + (*height / most).powi(2)).sqrt());
        [swell, rippled]
    }

    /// Writes every tile of its map at a frame: the whole displacement, the swell's, and the ripples'.
    pub fn write_maps(&self, folder: &Path, frame: i32) -> Result<()> {
        let texels = |_: usize, lattice: &Lattice| {
            let [swell, ripples] = self.displacement(lattice, frame.into());
            swell.into_iter().zip(ripples).map(|(swell, ripple)| Vec3::new(swell + ripple, swell, ripple)).collect()
        };
        self.squares.write_maps((folder, &self.pool.material.name, frame), 0..self.rings.len(), texels)
    }

    /// Whether a square could be any different at one frame from how it is at a later one.
    pub fn changes(&self, square: usize, [from, to]: [f64; 2]) -> bool {
        let (own, ripples) = (self.squares.boxes[square], &self.pool.ripples);
        let (reach, oldest) = (ripples.reach(ripples.life), from - f64::from(ripples.life) * self.rate.fps());
        let mut rings =
            self.squares.touching([plan(own.min) - reach, plan(own.max) + reach]).flat_map(|at| &self.rings[at]);
        !self.modes.is_empty() || rings.any(|ring| (oldest..to).contains(&ring.frame))
    }
}

impl Relief for Water {
    fn material(&self) -> &Material {
        &self.pool.material
    }

    fn side(&self) -> f32 {
        SIDE
    }

    fn squares(&self) -> &[Aabb] {
        &self.squares.boxes
    }

    fn heights(&self, square: usize, lattice: &Lattice, frame: f64) -> Vec<f32> {
        let ([swell, ripples], level) = (self.displacement(lattice, frame), self.pool.level);
        let is_inner = self.squares.is_inner(square, EDGE.0);
        let height = |(point, (swell, ripple)): (Vec2, (f32, f32))| {
            if is_inner {
                return level + swell + ripple;
            }
            let bed = floor(&self.ground, &self.pool.region, point).map_or(f32::MIN, |bed| bed - 0.02);
            bed.clamp(level - EDGE.1, level).lerp(level + swell + ripple, ease(self.squares.inside(point) / EDGE.0))
        };
        lattice.points().zip(swell.into_iter().zip(ripples)).map(height).collect()
    }
}
