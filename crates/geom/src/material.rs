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

impl Wrap {
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::Repeat, Self::Mirror, Self::Clamp];

    /// What USD and hosts call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Repeat => "repeat",
            Self::Mirror => "mirror",
            Self::Clamp => "clamp",
        }
    }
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
    /// If it is a UDIM set, its tile's number, from 1001.
    pub tile: Option<u16>,
    /// The set's other tiles.
    pub more_tiles: Vec<(u16, Arc<Vec<u8>>)>,
}

impl Texture {
    /// One image.
    pub fn new(name: impl Into<String>, encoded: Arc<Vec<u8>>, wrap: [Wrap; 2]) -> Self {
        Self { name: name.into(), encoded, wrap, tile: None, more_tiles: Vec::new() }
    }

    /// A copy with other values, from 0 to 1, in 8 bits. `level` is given a channel's number, and a value of it.
    pub fn levelled(&self, level: impl Fn(usize, f32) -> f32) -> walla_base::Result<Self> {
        let table = |channel| std::array::from_fn(|value| (level(channel, value as f32 / 255.0) * 255.0).round() as u8);
        let tables: [[u8; 256]; 4] = std::array::from_fn(table);
        let changed = |bytes: &[u8]| {
            let mut image = crate::images::decode(bytes, &format!("the texture {:?}", self.name))?.into_rgba8();
            for (value, table) in image.iter_mut().zip(tables.iter().cycle()) {
                *value = table[usize::from(*value)];
            }
            crate::images::png(&image.into()).map(Arc::new)
        };
        let more = self.more_tiles.iter().map(|(tile, bytes)| Ok((*tile, changed(bytes)?)));
        Ok(Self {
            encoded: changed(&self.encoded)?,
            more_tiles: more.collect::<walla_base::Result<_>>()?,
            ..self.clone()
        })
    }

    /// Each of its images, with its tile's number.
    pub fn images(&self) -> impl Iterator<Item = (Option<u16>, &Arc<Vec<u8>>)> {
        std::iter::once((self.tile, &self.encoded)).chain(self.more_tiles.iter().map(|(at, own)| (Some(*at), own)))
    }
}

/// What a [`Map`] drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "they are UsdPreviewSurface's inputs")]
pub enum MapInput {
    Normal,
    Emission,
    Occlusion,
    Roughness,
    Metallic,
    Opacity,
}

impl MapInput {
    /// What hosts and messages call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Emission => "emission",
            Self::Occlusion => "occlusion",
            Self::Roughness => "roughness",
            Self::Metallic => "metallic",
            Self::Opacity => "opacity",
        }
    }
}

/// A texture beside those of colour and of glTF's roughness and metal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Map {
    /// What it drives. A normal map is in tangent space, with +Y up.
    pub input: MapInput,
    /// Which of red, green, blue and alpha drives a single number.
    pub channel: u8,
    /// Emission is in sRGB, and the rest are linear.
    pub texture: Texture,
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
    /// Linear radiance. A map of emission multiplies it.
    pub emission: Vec3,
    /// Where the colour texture's alpha is under this, the surface is cut away.
    pub alpha_cutoff: Option<f32>,
    /// Its other textures.
    pub maps: Vec<Map>,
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
            maps: Vec::new(),
        }
    }

    /// All that it has.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        let maps = self.maps.iter().map(|map| &map.texture);
        self.color_texture.iter().chain(&self.roughness_metallic_texture).chain(maps)
    }

    /// Whether one of its maps drives an input.
    pub fn has_map(&self, input: MapInput) -> bool {
        self.maps.iter().any(|map| map.input == input)
    }

    /// Its emission for what cannot show a map of it. Without that, one meant for a few lamps would light it all.
    pub fn even_emission(&self) -> Vec3 {
        if self.has_map(MapInput::Emission) { Vec3::ZERO } else { self.emission }
    }

    /// Whether it has any texture.
    pub fn is_textured(&self) -> bool {
        self.textures().next().is_some()
    }
}

/// The colour at a share of the way along some that are evenly spaced. There is at least one.
#[inline]
pub fn along_ramp(ramp: &[Vec3], share: f32) -> Vec3 {
    let at = share.clamp(0.0, 1.0) * (ramp.len() - 1) as f32;
    ramp[at as usize].lerp(ramp[(at as usize + 1).min(ramp.len() - 1)], at.fract())
}

/// Decodes one sRGB channel, from 0 to 1.
pub fn linear_from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::powf((encoded + 0.055) / 1.055, 2.4) }
}

/// Encodes one linear channel, from 0 to 1.
pub fn srgb_from_linear(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055 }
}
