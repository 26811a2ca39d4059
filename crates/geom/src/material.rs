//! What surfaces look like.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// What a texture shows outside the unit square.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wrap {
    /// It tiles.
    #[default]
    Repeat,
    /// It tiles, every other tile flipped.
    Mirror,
    /// Its edge goes on.
    Clamp,
}

/// An image as its file has it. Only a renderer decodes it; exports hand on the same bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// A name for messages and exported files, with no extension.
    pub name: String,
    /// A PNG or a JPEG.
    pub encoded: Arc<Vec<u8>>,
    /// Along u and along v.
    pub wrap: [Wrap; 2],
}

/// A diffuse base under a glossy coat, or a metal, as in glTF and UsdPreviewSurface.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    /// As its file spells it.
    pub name: String,
    /// Linear. The texture and the mesh's vertex colours multiply it.
    pub color: Vec3,
    /// In sRGB.
    pub color_texture: Option<Texture>,
    /// From 0, a mirror, to 1.
    pub roughness: f32,
    /// From 0 to 1.
    pub metallic: f32,
    /// Linear: green multiplies `roughness`, and blue `metallic`.
    pub roughness_metallic_texture: Option<Texture>,
    /// Linear radiance.
    pub emission: Vec3,
    /// Where the colour texture's alpha is under this, the surface is cut away.
    pub alpha_cutoff: Option<f32>,
}

impl Material {
    /// A matt surface of one colour.
    pub fn plain(name: impl Into<String>, color: Vec3) -> Self {
        Self {
            name: name.into(),
            color,
            color_texture: None,
            roughness: 0.8,
            metallic: 0.0,
            roughness_metallic_texture: None,
            emission: Vec3::ZERO,
            alpha_cutoff: None,
        }
    }
}

/// Decodes one sRGB channel, from 0 to 1.
pub fn linear_from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::powf((encoded + 0.055) / 1.055, 2.4) }
}

/// Encodes one linear channel, from 0 to 1.
pub fn srgb_from_linear(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055 }
}
