//! What sprites are drawn with: cells of colour and alpha, each with its halvings.

use std::f32::consts::{PI, TAU};
use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;
use walla_base::math::ease_between;
use walla_base::{Random, Result};
use walla_geom::Texture;

use crate::noise::noise;
use crate::paths::Stage;
use crate::plate::Plate;

/// The kinds that have several cells have this many.
const VARIANTS: usize = 8;

/// The look of a sprite that has no image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outline {
    /// A ragged cloud.
    Puff,
    /// Round, and fading to its edge.
    Glow,
    /// A rectangle, a disc, a star, a heart and a triangle, as cells.
    Shapes,
    /// A thin circle.
    Ring,
    /// A ball of noise that shadows itself from the sun, and glows within.
    Fireball,
    /// A bead of water, which shows what is behind it upside down.
    Drop,
    /// The mark of a brush.
    Stroke,
    /// Upright, sharp below and fading above.
    Ray,
}

/// One cell. Each halving follows the last, down to one texel.
pub(super) struct Cell {
    /// Linear colour times alpha, and alpha, a byte each.
    texels: Vec<u32>,
    side: usize,
}

impl Cell {
    /// `at` is given points from -1 to 1, with y up.
    fn new(side: usize, at: impl Fn(Vec2) -> Vec4 + Sync) -> Self {
        let point =
            |texel: usize| (Vec2::new((texel % side) as f32, (texel / side) as f32) + 0.5) * (2.0 / side as f32) - 1.0;
        let (mut level, mut texels, mut across) =
            ((0..side * side).into_par_iter().map(|texel| at(point(texel))).collect::<Vec<_>>(), Vec::new(), side);
        while across > 0 {
            texels.extend(
                level.iter().map(|own| u32::from_le_bytes(own.to_array().map(|part| (part * 255.0 + 0.5) as u8))),
            );
            let mean = |at: usize| {
                [0, 1, across, across + 1]
                    .iter()
                    .map(|step| level[at / (across / 2) * 2 * across + at % (across / 2) * 2 + step])
                    .sum::<Vec4>()
                    / 4.0
            };
            level = (0..across * across / 4).map(mean).collect();
            across /= 2;
        }
        Self { texels, side }
    }

    /// The smallest halving that is at least so many texels across, and its side.
    pub fn level(&self, wanted: f32) -> (&[u32], usize) {
        let side = (wanted.clamp(4.0, self.side as f32) as usize).next_power_of_two().min(self.side);
        (&self.texels[self.start(side)..][..side * side], side)
    }

    /// Where the halving with some side starts.
    fn start(&self, side: usize) -> usize {
        (self.side * self.side - side * side) / 3 * 4
    }

    pub fn texels(&self) -> &[u32] {
        &self.texels
    }
}

/// A sheet as one frame has it.
#[derive(Clone)]
pub(super) struct Cells {
    pub lit: Arc<[Cell]>,
    /// What its glow is drawn with, if that differs.
    pub glowing: Option<Arc<[Cell]>>,
    pub outline: Option<Outline>,
}

impl Cells {
    /// The lit, and then the glowing. They are all of one size, and there are as many of each.
    pub fn all(&self) -> impl Iterator<Item = &Cell> {
        self.lit.iter().chain(self.glowing.iter().flat_map(|all| all.iter()))
    }

    /// Where a halving of a sprite's cell starts among the texels of all those.
    pub fn start(&self, cell: u16, is_glow: bool, side: u32) -> usize {
        let (count, first) = (self.lit.len(), &self.lit[0]);
        (usize::from(cell) % count + usize::from(is_glow) * count) * first.texels.len() + first.start(side as usize)
    }
}

/// What some sprites are drawn with.
pub struct Sheet {
    outline: Option<Outline>,
    cells: OnceLock<Cells>,
}

impl From<Outline> for Sheet {
    fn from(outline: Outline) -> Self {
        Self { outline: Some(outline), cells: OnceLock::new() }
    }
}

impl Sheet {
    /// An image of so many cells across and down, which are numbered in reading order.
    pub fn of_image(texture: &Texture, [across, down]: [u32; 2]) -> Result<Self> {
        let (image, grid) = (Plate::of(texture)?, Vec2::new(across as f32, down as f32));
        let side = ((image.size[0] / across).max(image.size[1] / down) as usize).next_power_of_two().clamp(4, 256);
        let cell = |cell: u32| {
            Cell::new(side, |at| {
                let corner = Vec2::new((cell % across) as f32, (cell / across) as f32);
                let (color, alpha) = image.with_alpha(((corner + 0.5 + at * Vec2::new(0.5, -0.5)) / grid).into());
                color.extend(alpha)
            })
        };
        Ok(Self {
            outline: None,
            cells: Cells { lit: (0..across * down).map(cell).collect(), glowing: None, outline: None }.into(),
        })
    }
}

/// Noise with finer noise on it, from 0 to 1.
fn cloudy(key: Random, at: Vec3) -> f32 {
    [(1.0, 0.5), (2.3, 0.3), (5.1, 0.2)].iter().map(|&(scale, share)| noise(key, at * scale + 9.0) * share).sum()
}

/// How far a point is inside one of the flat shapes, roughly.
fn inside(shape: usize, at: Vec2) -> f32 {
    let folded =
        |points: f32| Vec2::from_angle((at.x.atan2(at.y).rem_euclid(TAU / points) - PI / points).abs()) * at.length();
    match shape {
        0 => (0.92 - at.x.abs()).min(0.55 - at.y.abs()),
        1 => 0.75 - at.length(),
        2 => 0.3 - folded(5.0).dot(Vec2::from_angle(-0.2 * PI)),
        3 => 0.68 - Vec2::new(at.x * 0.8, at.y + 0.22 - 0.62 * at.x.abs().sqrt()).length(),
        _ => 0.45 - folded(3.0).x,
    }
}

/// The light that a ball of noise sends toward the viewer, its alpha, and how much of its heat shows.
fn fireball(key: Random, at: Vec2, to_sun: Vec3) -> [f32; 3] {
    const STEPS: usize = 14;
    let depth = |point: Vec3| 0.42 + 0.55 * cloudy(key, point * 2.2) - point.length();
    let (mut clear, mut shade, mut heat) = (1.0, 0.0, 0.0);
    for point in
        (0..STEPS).map(|step| at.extend(0.95 - 1.3 * step as f32 / STEPS as f32)).filter(|own| own.length() < 1.0)
    {
        let Some(within) = Some(depth(point)).filter(|own| *own > 0.0 && clear > 0.01) else { continue };
        let (taken, above) =
            (clear * (1.0 - (-9.0 * within).exp()), [0.12, 0.35].map(|step| depth(point + to_sun * step).max(0.0)));
        shade += taken * (0.25 + 0.75 * (-7.0 * (above[0] + above[1])).exp());
        // Soot lies on the bulges, and the fire shows in the creases between them.
        heat += taken
            * ease_between(0.62, 0.36, cloudy(key, point * 2.2)).powi(2)
            * ease_between(0.0, 0.12, within).max(0.15);
        clear -= taken;
    }
    [shade, 1.0 - clear, heat]
}

fn cells(outline: Outline, to_sun: Vec3) -> Cells {
    let each = |count: usize, side, at: &(dyn Fn(Random, usize, Vec2) -> Vec4 + Sync)| {
        (0..count).map(|cell| Cell::new(side, |point| at(Random::new(cell as u64), cell, point))).collect::<Arc<[_]>>()
    };
    let fading = |at: Vec2| (1.0 - at.length_squared()).max(0.0).powi(2);
    let (lit, glowing) = match outline {
        Outline::Puff => {
            let puff = |key, _, at: Vec2| {
                Vec4::splat(fading(at) * ease_between(0.25 + 0.2 * at.length(), 0.7, cloudy(key, at.extend(0.0) * 2.0)))
            };
            (each(VARIANTS, 256, &puff), None)
        }
        Outline::Glow => (each(1, 128, &|_, _, at| Vec4::splat(fading(at))), None),
        Outline::Shapes => {
            (each(5, 128, &|_, cell, at| Vec4::splat(ease_between(-0.015, 0.015, inside(cell, at)))), None)
        }
        Outline::Ring => {
            (each(1, 64, &|_, _, at| Vec4::splat(ease_between(0.16, 0.0, (at.length() - 0.8).abs()))), None)
        }
        Outline::Ray => {
            let ray = |_, _, at: Vec2| {
                (1.0 - (5.0 * at.x).powi(2)).max(0.0).powi(2)
                    * ease_between(-1.0, -0.85, at.y)
                    * (0.5 - 0.5 * at.y).powi(2)
            };
            (each(1, 256, &|key, cell, at| Vec4::splat(ray(key, cell, at))), None)
        }
        Outline::Fireball => {
            let lit = |key, _, at| {
                Some(fireball(key, at, to_sun)).map_or(Vec4::ZERO, |[shade, alpha, _]| Vec3::splat(shade).extend(alpha))
            };
            (
                each(VARIANTS / 2, 128, &lit),
                Some(each(VARIANTS / 2, 128, &|key, _, at| Vec3::splat(fireball(key, at, to_sun)[2]).extend(0.0))),
            )
        }
        Outline::Drop => {
            let cover = |at: Vec2| ease_between(1.0, 0.88, at.length());
            let bead = |_, _, at: Vec2| Vec3::splat(cover(at) * (1.0 - 0.65 * at.length().powi(4))).extend(cover(at));
            let glint = |at: Vec2| {
                ease_between(0.42, 0.15, at.distance(Vec2::new(0.25, 0.4)))
                    + 0.25 * cover(at) * ease_between(0.4, 0.9, -at.y)
            };
            (each(1, 64, &bead), Some(each(1, 64, &|_, _, at| Vec3::splat(glint(at)).extend(0.0))))
        }
        Outline::Stroke => {
            let stroke = |key: Random, _, at: Vec2| {
                let across = at.y + 0.22 * (at.x * at.x - 0.4) * key.between(-1.0, 1.0);
                let bristle = noise(key, Vec3::new(0.7 * at.x, 16.0 * across, 0.5));
                let edge = (at.x.powi(4) + (across / 0.42).powi(4)).sqrt() + 0.5 * (bristle - 0.5) * (at.x + 1.0);
                let alpha = ease_between(0.85, 0.62, edge) * ease_between(1.0, 0.9, at.x.abs());
                Vec3::splat(alpha * (0.82 + 0.18 * bristle)).extend(alpha)
            };
            (each(VARIANTS, 64, &stroke), None)
        }
    };
    Cells { lit, glowing, outline: Some(outline) }
}

/// Each sheet's cells. Only a fireball's differ from frame to frame.
pub(super) fn drawn(sheets: &[Sheet], stage: &Stage) -> Vec<Cells> {
    let to_sun = stage.lens.toward(stage.light.daylight.to_sun);
    let of = |sheet: &Sheet| match sheet.outline {
        Some(Outline::Fireball) => cells(Outline::Fireball, to_sun),
        // Drawing uses rayon, which must not be done while the lock is being set.
        outline => sheet.cells.get().cloned().unwrap_or_else(|| {
            let made = cells(outline.unwrap_or(Outline::Glow), to_sun);
            sheet.cells.get_or_init(|| made).clone()
        }),
    };
    sheets.iter().map(of).collect()
}
