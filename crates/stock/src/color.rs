//! Colours as a painter would write them.

use glam::Vec3;
use walla_geom::{Material, linear_from_srgb};

/// The linear colour of `0xRRGGBB`.
pub fn rgb(hex: u32) -> Vec3 {
    Vec3::from([16, 8, 0].map(|shift| linear_from_srgb((hex >> shift & 0xff) as f32 / 255.0)))
}

/// A material of one colour.
pub fn material(name: &str, hex: u32, roughness: f32) -> Material {
    Material { roughness, ..Material::plain(name, rgb(hex)) }
}
