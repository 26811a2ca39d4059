//! A photograph behind the crowd, and the passes that sit the crowd in it.
//!
//! Holdouts stand for what the plate shows. The plate is darkened by the share of their light that the crowd takes away,
//! so a shadow that is already in it is not cast twice, and the crowd goes over that.

use std::path::Path;

use glam::{UVec2, Vec3};
use image::ColorType;
use rayon::prelude::*;
use walla_base::Result;
use walla_geom::{Texture, Wrap, linear_from_srgb};

use crate::texture::neighbours;
use crate::trace::World;

/// Added to both sides of a shadow's ratio, so that noise in the dark casts none.
const DARK: f32 = 1e-3;

/// What hides the rest and is left out itself, as what is already in a plate is.
#[derive(Clone, Debug, Default)]
pub struct Holdouts {
    /// Whether the set is.
    pub set: bool,
    /// Whether the endless ground is.
    pub ground: bool,
    /// Whether the shadows that the rest casts on them are found.
    pub catch_shadows: bool,
    /// The figures that are, rising.
    pub figures: Vec<usize>,
}

/// What camera rays see. Each but the first has the world of the holdouts alone.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    /// All that there is.
    Whole,
    /// The rest, on black.
    Crowd(World<'a>),
    /// The same in white.
    Matte(World<'a>),
    /// The holdouts, lit as they are with the rest there.
    Shadowed(World<'a>),
}

/// What lies behind a picture's pixels, each list beside them.
#[derive(Clone, Debug, PartialEq)]
pub struct Backing {
    /// How much of each pixel the crowd covers.
    pub alpha: Vec<f32>,
    /// The share of its light that the crowd leaves to the plate, if shadows are caught.
    pub shade: Vec<Vec3>,
    /// Linear, or empty if there is none.
    pub plate: Vec<Vec3>,
    /// The light that sprites add to each pixel, up to 1, if there are any.
    pub(crate) glow: Vec<f32>,
}

impl Backing {
    pub(crate) fn new(matte: &[Vec3], [shadowed, bare]: [&[Vec3]; 2], plate: Vec<Vec3>) -> Self {
        let shade =
            shadowed.iter().zip(bare).map(|(shadowed, bare)| ((shadowed + DARK) / (bare + DARK)).min(Vec3::ONE));
        Self {
            alpha: matte.iter().map(|white| white.x.clamp(0.0, 1.0)).collect(),
            shade: shade.collect(),
            plate,
            glow: Vec::new(),
        }
    }

    /// The share of a pixel over which its light is spread for display. A spark has light and covers nothing.
    pub(crate) fn shown(&self, at: usize) -> f32 {
        self.alpha[at].max(self.glow.get(at).copied().unwrap_or(0.0))
    }

    /// What shows of the plate at a pixel.
    pub(crate) fn behind(&self, at: usize) -> Vec3 {
        self.plate
            .get(at)
            .map_or(Vec3::ZERO, |plate| plate * self.shade.get(at).unwrap_or(&Vec3::ONE) * (1.0 - self.alpha[at]))
    }
}

/// One frame of a plate, or another image of light.
pub struct Plate {
    /// Its width and height.
    pub size: [u32; 2],
    /// Linear, row by row from the top left.
    pixels: Vec<Vec3>,
    /// Beside those, unless it is opaque.
    alpha: Vec<f32>,
}

impl Plate {
    /// Reads an image. Whole numbers are sRGB, and floats are linear.
    pub fn read(path: &Path) -> Result<Self> {
        walla_geom::images::read(path, "this plate").map(Self::new)
    }

    pub(crate) fn of(texture: &Texture) -> Result<Self> {
        Ok(Self::new(walla_geom::images::decode(&texture.encoded, &format!("the image {:?}", texture.name))?))
    }

    pub(crate) fn pixels(&self) -> &[Vec3] {
        &self.pixels
    }

    /// The four pixels about a point of the unit square from its top left, and their weights. It may go round.
    fn around(&self, [x, y]: [f32; 2], wraps: bool) -> [(usize, f32); 4] {
        let (left, right, across) = neighbours(x, self.size[0] as i32, if wraps { Wrap::Repeat } else { Wrap::Clamp });
        let (top, bottom, down) = neighbours(y, self.size[1] as i32, Wrap::Clamp);
        let ([upper, lower], [near, far]) =
            ([(top, 1.0 - down), (bottom, down)], [(left, 1.0 - across), (right, across)]);
        [(upper, near), (upper, far), (lower, near), (lower, far)]
            .map(|(y, x)| ((y.0 * self.size[0] as i32 + x.0) as usize, x.1 * y.1))
    }

    pub(crate) fn at(&self, point: [f32; 2], wraps: bool) -> Vec3 {
        self.around(point, wraps).iter().map(|&(at, weight)| self.pixels[at] * weight).sum()
    }

    /// Its colour multiplied by its alpha, and that.
    pub(crate) fn with_alpha(&self, point: [f32; 2]) -> (Vec3, f32) {
        let alpha = |&(at, weight): &(usize, f32)| self.alpha.get(at).unwrap_or(&1.0) * weight;
        (self.at(point, false), self.around(point, false).iter().map(alpha).sum())
    }

    fn new(image: image::DynamicImage) -> Self {
        let (size, is_linear) =
            ([image.width(), image.height()], matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F));
        let linear = |value: f32| {
            if !is_linear {
                linear_from_srgb(value)
            } else if value.is_finite() {
                value
            } else {
                0.0
            }
        };
        let (has_alpha, image) = (image.color().has_alpha(), image.into_rgba32f());
        let alpha = if has_alpha { image.pixels().map(|pixel| pixel[3].clamp(0.0, 1.0)).collect() } else { Vec::new() };
        // Floats are multiplied by their alpha already.
        let color = |pixel: &[f32]| Vec3::from_slice(pixel).map(linear) * if is_linear { 1.0 } else { pixel[3] };
        Self { size, pixels: image.par_chunks(4).map(color).collect(), alpha }
    }

    /// It as wide as a picture and centred on it, with a margin. Its edges go on beyond it.
    pub(crate) fn fitted(&self, size: [u32; 2], margin: [u32; 2]) -> Vec<Vec3> {
        let (full, scale) = (UVec2::from(size) + 2 * UVec2::from(margin), f64::from(self.size[0]) / f64::from(size[0]));
        // A tent as wide as the larger of the two pixels, which copies a plate of the picture's own size exactly.
        let taps = |axis: usize| -> Vec<Vec<(usize, f32)>> {
            let (own, reach) = (f64::from(self.size[axis]), scale.max(1.0));
            let of = |at: u32| {
                let middle = (f64::from(at) + 0.5 - 0.5 * f64::from(full[axis])) * scale + 0.5 * own - 0.5;
                let near = ((middle - reach).floor() as i64 + 1..(middle + reach).ceil() as i64).map(|tap| tap as f64);
                let weighted =
                    near.map(|tap| (tap.clamp(0.0, own - 1.0) as usize, (reach - (tap - middle).abs()) as f32));
                let total: f32 = weighted.clone().map(|tap| tap.1).sum();
                weighted.map(|(tap, weight)| (tap, weight / total)).collect()
            };
            (0..full[axis]).map(of).collect()
        };
        let (across, width) = (taps(0), self.size[0] as usize);
        let row = |down: Vec<(usize, f32)>| {
            let column = |x: usize| down.iter().map(|&(y, weight)| self.pixels[y * width + x] * weight).sum::<Vec3>();
            let mixed: Vec<Vec3> = (0..width).map(column).collect();
            across.iter().map(move |taps| taps.iter().map(|&(x, weight)| mixed[x] * weight).sum::<Vec3>())
        };
        taps(1).into_par_iter().flat_map_iter(row).collect()
    }
}
