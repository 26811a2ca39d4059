//! Sprites for a GPU to lay on. They are lit once, which is slow, and become cards for each camera that looks at them.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use walla_scene::Camera;

use super::shade::Shade;
use super::sheets::{self, Cell, Cells};
use super::{Slab, Splat, Sprite, Sprites, lit, slabs};
use crate::lens::Lens;
use crate::paths::Stage;
use crate::{Focus, RenderSettings};

/// The sprites of one frame that a camera saw, with their light.
pub struct LitSprites {
    sprites: Vec<Sprite>,
    lights: Vec<Vec3>,
    sheets: Vec<Cells>,
    /// Their shadow from the sun, if they cast one.
    pub shade: Option<Shade>,
    /// Whether the furthest were left out.
    pub is_capped: bool,
}

/// A sprite on the picture, widened and thinned.
#[derive(Clone, Copy, Debug)]
pub struct Card {
    /// In pixels from the top left.
    pub middle: Vec2,
    /// The pixels from there to the last column of its texels, and to their last row.
    pub axes: [Vec2; 2],
    /// Along the camera's axis.
    pub depth: f32,
    /// One over the metres of depth in which it sinks into the scene.
    pub hardness: f32,
    /// Multiplies its texels' colour. The exposure is in it.
    pub light: Vec3,
    /// Multiplies their alpha.
    pub opacity: f32,
    /// Where they start among [`LitSprites::texels`].
    pub first: u32,
    /// How many there are in a row, and how many rows.
    pub side: u32,
    /// Whether its light is that of the picture behind it, turned over.
    pub refracts: bool,
}

impl LitSprites {
    /// The nearest so many of those that are held, and about as many of the fields'.
    pub(crate) fn new(stage: &Stage, all: &Sprites, most: usize) -> Self {
        let (lens, whole) = (stage.lens, Slab { lens: stage.lens, depths: [0.0, f32::INFINITY] });
        let mut sprites: Vec<_> = all.held.par_iter().filter(|own| whole.shows(own)).copied().collect();
        let (depths, held) = (slabs(all.fields, &lens, most as f32), sprites.len());
        if held > most {
            let depth = |own: &Sprite| lens.depth(whole.about(own.position));
            sprites.select_nth_unstable_by(most, |a, b| depth(a).total_cmp(&depth(b)));
            sprites.truncate(most);
        }
        let nearest = Slab { lens, depths: [0.0, depths[1]] };
        all.fields.iter().for_each(|field| sprites.extend(field.sprites(&nearest)));
        Self {
            lights: lit::lights(stage, &sprites, 0),
            sheets: sheets::drawn(all.sheets, stage),
            shade: stage
                .smoke
                .and_then(|smoke| Shade::new(all.held, smoke, lens.position, stage.light.daylight.to_sun)),
            is_capped: held > most || depths.len() > 2,
            sprites,
        }
    }

    /// The cells of every sheet in turn, as linear colour times alpha, and alpha, a byte each.
    pub fn texels(&self) -> Vec<u32> {
        self.sheets.iter().flat_map(Cells::all).map(Cell::texels).collect::<Vec<_>>().concat()
    }

    /// Whether those are known to be another's too.
    pub fn shares_texels(&self, other: &Self) -> bool {
        self.sheets.len() == other.sheets.len()
            && self.sheets.iter().zip(&other.sheets).all(|(a, b)| Arc::ptr_eq(&a.lit, &b.lit))
    }

    /// As a camera has them at a frame, from the front.
    pub fn cards(&self, (camera, frame): (&Camera, f64), settings: &RenderSettings, focus: Option<Focus>) -> Vec<Card> {
        let mut lens = Lens::new(camera, (frame, settings.shutter), settings.size, [0; 2]);
        lens.focus(focus, 1.0);
        let (whole, gain) = (Slab { lens, depths: [0.0, f32::INFINITY] }, settings.exposure.exp2());
        let after = |sum: &mut usize, own: &Cells| {
            Some(std::mem::replace(sum, *sum + own.all().map(|cell| cell.texels().len()).sum::<usize>()))
        };
        let firsts: Vec<_> = self.sheets.iter().scan(0, after).collect();
        let of = |(at, own): (usize, &Sprite)| {
            let (cells, first, cell) = (&self.sheets[usize::from(own.sheet)], firsts[usize::from(own.sheet)], own.cell);
            Splat::all((&lens, gain), (own, at), cells, self.lights[at]).map(move |splat| {
                let Splat { middle, depth, hardness, light, opacity, side, refracts, .. } = splat;
                let (wide, first) = (splat.cell_from_pixel.inverse(), first + cells.start(cell, splat.is_glow, side));
                let (axes, first) = ([wide.x_axis, wide.y_axis], first as u32);
                Card { middle, axes, depth, hardness, light, opacity, first, side, refracts }
            })
        };
        let mut all: Vec<_> =
            self.sprites.par_iter().enumerate().filter(|own| whole.shows(own.1)).flat_map_iter(of).collect();
        all.par_sort_by(|a, b| a.depth.total_cmp(&b.depth));
        all
    }
}
