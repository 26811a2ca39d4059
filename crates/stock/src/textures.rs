//! Textures that are drawn by code, and the noise that they are made of.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use walla_base::Random;
use walla_base::math::ease;
use walla_geom::{Texture, Wrap};

use crate::spline::mix;

/// Pixels along a side of each texture.
const PIXELS: usize = 512;

/// Draws a tile from its sRGB colour at each point of the unit square.
pub fn texture(name: &str, color: impl Fn(Vec2) -> Vec3) -> Texture {
    drawn(name, ExtendedColorType::Rgb8, |at| color(at).to_array())
}

/// A white one with holes.
pub fn cut_out(name: &str, is_solid: impl Fn(Vec2) -> bool) -> Texture {
    drawn(name, ExtendedColorType::Rgba8, |at| [1.0, 1.0, 1.0, is_solid(at).into()])
}

fn drawn<const CHANNELS: usize>(
    name: &str,
    kind: ExtendedColorType,
    color: impl Fn(Vec2) -> [f32; CHANNELS],
) -> Texture {
    let pixel = |index: usize| {
        let at = (Vec2::new((index % PIXELS) as f32, (PIXELS - 1 - index / PIXELS) as f32) + 0.5) / PIXELS as f32;
        color(at).map(|channel| (channel * 255.0) as u8)
    };
    let (pixels, mut png): (Vec<_>, _) = ((0..PIXELS * PIXELS).flat_map(pixel).collect(), Vec::new());
    PngEncoder::new(&mut png)
        .write_image(&pixels, PIXELS as u32, PIXELS as u32, kind)
        .expect("the pixels fill the image, and memory takes any write");
    Texture::new(name, Arc::new(png), [Wrap::Repeat; 2])
}

/// Smooth noise from 0 to 1, which tiles with `cells` blots along each side.
pub fn mottle(at: Vec2, cells: u64) -> f32 {
    let (at, key) = (at * cells as f32, Random::new(cells));
    let corner = |x: u64, y: u64| key.with((at.x as u64 + x) % cells * cells + (at.y as u64 + y) % cells).unit();
    let row = |y: u64| mix(corner(0, y), corner(1, y), ease(at.x.fract()));
    mix(row(0), row(1), ease(at.y.fract()))
}
