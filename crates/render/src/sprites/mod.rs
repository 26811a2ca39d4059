//! Sorted cards over a traced picture: smoke, snow, rain, confetti and strokes of paint.
//!
//! Each is lit once, at its middle, and laid on from the front. A pixel keeps a few depths of the scene with their covers, so a
//! sprite passes behind a blurred or a hairy edge as it would if it had been traced.

mod canvas;
mod lit;
mod relay;
mod shade;
mod shadows;
mod sheets;
mod splat;
mod strokes;

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use walla_geom::Aabb;

use crate::lens::Lens;
use crate::paths::Stage;
use crate::{Pass, Picture};
use canvas::Canvas;
pub use relay::{Card, LitSprites};
pub use shade::Shade;
pub(crate) use shadows::{DeepShadows, through};
pub use sheets::{Outline, Sheet};
use splat::Splat;
pub use strokes::Brushwork;

/// About so many sprites of the fields are in memory at once.
const SLAB: f32 = 80_000.0;

/// One card, in the world, in the middle of the shutter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sprite {
    /// Its middle.
    pub position: Vec3,
    /// Metres a frame.
    pub travel: Vec3,
    /// Half its width.
    pub radius: f32,
    /// The share of light that it scatters.
    pub color: Vec3,
    /// The radiance that it adds, however clear it is.
    pub glow: Vec3,
    /// From 0 to 1. More than that keeps it in sight when it is blurred.
    pub opacity: f32,
    /// Radians by which it is turned in its own plane.
    pub angle: f32,
    /// Its normal, or zero if it faces the camera.
    pub facing: Vec3,
    /// An index into the sheets.
    pub sheet: u16,
    /// One of that one's cells, counted round.
    pub cell: u16,
    /// The share of its opacity with which it shadows other sprites and the scene.
    pub shadow: f32,
}

/// What a camera sees between two depths.
#[derive(Clone, Copy)]
pub struct Slab {
    lens: Lens,
    /// From the nearer, to just short of the further.
    pub depths: [f32; 2],
}

impl Slab {
    /// Whether any of a box of the world may be in it.
    pub fn meets(&self, bounds: Aabb) -> bool {
        let near = Aabb { min: self.about(bounds.min), max: self.about(bounds.max) };
        let (depth, radius) = (self.lens.depth(near.centre()), 0.5 * near.size().length());
        depth + radius >= self.depths[0] && depth - radius < self.depths[1] && self.lens.sees(near)
    }

    /// Whether a point is within so many metres of its depths.
    #[inline]
    pub fn is_near(&self, point: Vec3, margin: f32) -> bool {
        (self.depths[0] - margin..self.depths[1] + margin).contains(&self.lens.depth(self.about(point)))
    }

    /// Whether a point is between its depths, and in the picture or within so many metres of it.
    #[inline]
    pub fn holds(&self, point: Vec3, margin: f32) -> bool {
        if !self.is_near(point, 0.0) {
            return false;
        }
        let at = self.lens.on_picture(self.about(point));
        let reach = self.lens.half_size() + margin / (at.z * self.lens.pixel_width());
        (at.truncate() - self.lens.half_size()).abs().cmplt(reach).all()
    }

    /// Whether a sprite is between its depths, and may reach the picture.
    #[inline]
    fn shows(&self, sprite: &Sprite) -> bool {
        self.holds(sprite.position, 1.5 * sprite.radius + sprite.travel.length())
    }

    #[inline]
    fn about(&self, point: Vec3) -> Vec3 {
        (point.as_dvec3() - self.lens.position).as_vec3()
    }

    /// Where the camera is.
    pub fn camera(&self) -> DVec3 {
        self.lens.position
    }
}

/// Sprites that are too many to hold, and are made a slab at a time. They cast no shadows.
pub trait Field: Sync {
    /// The depth within which they all are, and about how many there are in a cubic metre.
    fn extent(&self) -> (f32, f32);

    /// Those that a slab holds.
    fn sprites(&self, slab: &Slab) -> Vec<Sprite>;
}

/// All the sprites of one frame.
#[derive(Clone, Copy, Default)]
pub struct Sprites<'a> {
    /// What they are drawn with.
    pub sheets: &'a [Sheet],
    /// Those that are held whole.
    pub held: &'a [Sprite],
    /// And those that are not.
    pub fields: &'a [&'a dyn Field],
    /// How the picture under them is repainted in strokes, if it is.
    pub brushwork: Option<&'a Brushwork>,
}

/// The depths that part the view into slabs which each hold about so many sprites of the fields.
fn slabs(fields: &[&dyn Field], lens: &Lens, most: f32) -> Vec<f32> {
    let window = 4.0 * lens.half_size().element_product() * lens.pixel_width().powi(2);
    let within = |depth: f32| {
        fields
            .iter()
            .map(|own| own.extent())
            .map(|(far, each)| each * window * depth.min(far).powi(3) / 3.0)
            .sum::<f32>()
    };
    let furthest = fields.iter().map(|own| own.extent().0).fold(0.0, f32::max);
    let mut depths = vec![0.0];
    for depth in (1..1000).map(|step| furthest * step as f32 / 1000.0) {
        if within(depth) - within(depths[depths.len() - 1]) > most {
            depths.push(depth);
        }
    }
    depths.push(f32::INFINITY);
    depths
}

/// Lays them over a picture that has its fragments.
pub(crate) fn lay(stage: &Stage, sprites: &Sprites, picture: &mut Picture) {
    let Some(layers) = picture.layers.as_mut() else { return };
    let size = stage.settings.size.map(|side| side as usize);
    if let Some(brushwork) = sprites.brushwork {
        strokes::paint(brushwork, (stage, size), layers, &mut picture.pixels);
    }
    let groups =
        stage.watch.filter(|own| own.has(Pass::Lights) || own.has(Pass::Effects)).map_or(0, |own| own.groups.len());
    let (mut canvas, sheets) = (Canvas::new(size, layers, groups), sheets::drawn(sprites.sheets, stage));
    for pair in slabs(sprites.fields, &stage.lens, SLAB).windows(2) {
        let slab = Slab { lens: stage.lens, depths: [pair[0], pair[1]] };
        let mut all: Vec<Sprite> = sprites.held.par_iter().filter(|own| slab.shows(own)).copied().collect();
        sprites.fields.iter().for_each(|field| all.extend(field.sprites(&slab)));
        let lights = lit::lights(stage, &all, groups);
        let seen = (&stage.lens, stage.settings.exposure.exp2());
        let of = |(at, own): (usize, &Sprite)| {
            Splat::all(seen, (own, at), &sheets[usize::from(own.sheet)], lights[at * (1 + groups)])
        };
        let mut splats: Vec<Splat> = all.par_iter().enumerate().flat_map_iter(of).collect();
        splats.par_sort_by(|a, b| a.depth.total_cmp(&b.depth));
        canvas.draw(stage.level, &splats, (&lights, &picture.pixels));
        picture.stats.sprites += all.len();
    }
    let covers = canvas.finish(&mut picture.pixels, layers, stage.watch.is_some_and(|own| own.has(Pass::Effects)));
    for alpha in [Some(&mut layers.alpha), picture.backing.as_mut().map(|own| &mut own.alpha)].into_iter().flatten() {
        alpha.iter_mut().zip(&covers).for_each(|(alpha, cover)| *alpha = (*alpha + cover).min(1.0));
    }
    if let Some(backing) = &mut picture.backing {
        backing.glow = (0..covers.len()).map(|at| canvas.at(at).0.max_element().min(1.0)).collect();
    }
    layers.reconcile(&picture.pixels);
}
