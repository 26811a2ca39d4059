//! The swell: endless meshes of masses and springs, each solved in its normal modes, so that no frame needs another.

use std::f32::consts::TAU;

use glam::Vec2;
use walla_base::Random;
use walla_render::Lattice;

/// Each further mesh carries waves that are this share as long, for the chop.
const SHORTER: f32 = 0.42;
const MESHES: usize = 5;
/// The modes that each mesh rings in.
const MODES: usize = 12;
/// Masses along one of a mesh's waves. A wave's speed is then within 0.1% of that of the springs.
const MASSES: f32 = 64.0;

/// The waves that nothing in the shot makes.
#[derive(Clone, Debug)]
pub struct Swell {
    /// From trough to crest. Metres.
    pub height: f32,
    /// From crest to crest. Metres.
    pub length: f32,
    /// The velocity of its crests, in plan. Metres a second.
    pub velocity: Vec2,
    /// How far its waves stray from that way and that length, from 0 to 1.
    pub spread: f32,
    /// The slope of the shorter waves on it. At 1 it is a stiff breeze's.
    pub chop: f32,
    /// What its waves are drawn from.
    pub random: Random,
}

/// One way in which a mesh rings: `height * sin(number . point - pace * seconds + phase)`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    pub height: f32,
    pub number: Vec2,
    pub pace: f32,
    pub phase: f32,
}

/// Radians a second of a mode of a mesh whose masses are `apart`, and whose springs give long waves a speed.
pub(super) fn pace(number: Vec2, apart: f32, speed: f32) -> f32 {
    2.0 * speed / apart * (0.5 * apart * number).map(libm::sinf).length()
}

impl Swell {
    pub(super) fn modes(&self) -> Vec<Mode> {
        let mode = |mesh: usize, at: usize| {
            let (key, share) = (self.random.with(mesh as u64).with(at as u64), SHORTER.powi(mesh as i32));
            let spread = if mesh == 0 { self.spread } else { 1.0 };
            let length = self.length * share * libm::exp2f(0.7 * spread * key.between(-1.0, 1.0));
            let aside =
                spread * (0.9 + 0.2 * mesh as f32) * (2.0 * (at as f32 + key.with(1).unit()) / MODES as f32 - 1.0);
            let number = Vec2::from_angle(aside).rotate(self.velocity.normalize_or(Vec2::X)) * TAU / length;
            // Modes that are all alike add up as one wave, and others as noise does.
            let (alike, amount) =
                (spread == 0.0, if mesh == 0 { 0.5 * self.height } else { 0.016 * self.chop * length });
            // As on deep water, a wave's speed goes with the root of its length.
            let pace = pace(number, self.length * share / MASSES, self.velocity.length() * share.sqrt());
            let (count, phase) =
                if alike { (MODES as f32, 0.0) } else { ((MODES as f32).sqrt(), TAU * key.with(2).unit()) };
            Mode { height: amount / count, number, pace, phase }
        };
        let all = (0..MESHES).flat_map(|mesh| (0..MODES).map(move |at| (mesh, at)));
        all.map(|(mesh, at)| mode(mesh, at)).filter(|mode| mode.height > 0.0).collect()
    }
}

impl Mode {
    /// Adds it to the heights of a lattice, as far as that can show it.
    pub fn add_to(&self, heights: &mut [f32], lattice: &Lattice, seconds: f64) {
        let shown = (0.5 * TAU / (self.number.length() * lattice.cell) - 1.0).min(1.0);
        if shown <= 0.0 {
            return;
        }
        let start = self.number.as_dvec2().dot(lattice.corner.as_dvec2()) - f64::from(self.pace) * seconds;
        let (start, step) = (start.rem_euclid(TAU.into()) as f32 + self.phase, self.number * lattice.cell);
        let columns: Vec<_> = (0..lattice.side).map(|x| libm::sincosf(start + step.x * x as f32)).collect();
        for (z, row) in heights.chunks_mut(lattice.side).enumerate() {
            let down = Vec2::from(libm::sincosf(step.y * z as f32)) * self.height * shown;
            row.iter_mut().zip(&columns).for_each(|(height, (sin, cos))| *height += sin * down.y + cos * down.x);
        }
    }
}
