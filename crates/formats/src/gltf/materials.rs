//! Materials and their textures.

use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};
use serde::Deserialize;
use walla_base::{Diagnostic, Diagnostics, Result, files};
use walla_geom::{Map, MapInput, Material, Texture, Wrap};

use super::document::Document;
use super::json;
use crate::texture::{Holds, checked_image, left_out};

/// Which coordinates a material's colour texture uses, and the way from them to Walla's.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mapping {
    pub set: usize,
    pub walla_from_file: Affine2,
}

impl Mapping {
    pub fn of(used: Option<&json::TextureUse>) -> Self {
        let moved =
            used.and_then(|used| json::UvTransform::deserialize(&used.extensions["KHR_texture_transform"]).ok());
        let json::UvTransform { offset, rotation, scale, tex_coord } = moved.unwrap_or_default();
        let moved =
            Affine2::from_scale_angle_translation(scale.map_or(Vec2::ONE, Vec2::from), -rotation, offset.into());
        Self {
            set: tex_coord.or(used.map(|used| used.tex_coord)).unwrap_or(0),
            walla_from_file: Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y) * moved,
        }
    }
}

/// The materials that meshes have asked for, in that order.
#[derive(Default)]
pub(super) struct Materials {
    pub list: Vec<Material>,
    sources: Vec<(Option<usize>, Mapping)>,
    images: Vec<(usize, Option<Arc<Vec<u8>>>)>,
}

impl Materials {
    /// The place in `list` of the file's material, or of the default.
    pub fn find(
        &mut self,
        file: &Document,
        index: Option<usize>,
        diagnostics: &mut Diagnostics,
    ) -> Result<(u32, Mapping)> {
        if let Some(at) = self.sources.iter().position(|source| source.0 == index) {
            return Ok((at as u32, self.sources[at].1));
        }
        let (material, mapping) = match index {
            Some(index) => self.read(file, index, diagnostics)?,
            None => (Material::plain("default", Vec3::splat(0.8)), Mapping::of(None)),
        };
        self.list.push(material);
        self.sources.push((index, mapping));
        Ok((self.list.len() as u32 - 1, mapping))
    }

    fn read(&mut self, file: &Document, index: usize, diagnostics: &mut Diagnostics) -> Result<(Material, Mapping)> {
        let source = file.get(&file.json.materials, ("material", index))?;
        let glossy = json::Glossy::deserialize(&source.extensions["KHR_materials_pbrSpecularGlossiness"]).ok();
        let converted = glossy.map(|glossy| json::Metal {
            base_color_factor: glossy.diffuse_factor,
            base_color_texture: glossy.diffuse_texture,
            metallic_factor: Some(0.0),
            roughness_factor: Some(1.0 - glossy.glossiness_factor.unwrap_or(1.0)),
            metallic_roughness_texture: None,
        });
        let metal = converted.as_ref().unwrap_or(&source.pbr_metallic_roughness);
        let mut texture = |used: &Option<json::TextureUse>| {
            used.as_ref().map_or(Ok(None), |used| self.texture(file, (used.index, Holds::Color), diagnostics))
        };
        let strength = source.extensions["KHR_materials_emissive_strength"]["emissiveStrength"].as_f64().unwrap_or(1.0);
        let unit = |color: Vec3| color.clamp(Vec3::ZERO, Vec3::ONE);
        let mut material = Material {
            name: source.name.clone().unwrap_or_else(|| format!("material_{index}")),
            color: unit(Vec3::from_slice(&metal.base_color_factor.unwrap_or([1.0; 4]))),
            color_texture: texture(&metal.base_color_texture)?,
            roughness: metal.roughness_factor.unwrap_or(1.0).clamp(0.0, 1.0),
            metallic: metal.metallic_factor.unwrap_or(1.0).clamp(0.0, 1.0),
            roughness_metallic_texture: texture(&metal.metallic_roughness_texture)?,
            emission: unit(source.emissive_factor.into()) * strength.clamp(0.0, 1e6) as f32,
            alpha_cutoff: matches!(source.alpha_mode.as_str(), "MASK" | "BLEND")
                .then(|| source.alpha_cutoff.unwrap_or(0.5).clamp(0.0, 1.0)),
            maps: Vec::new(),
        };
        let maps = [
            (MapInput::Normal, &source.normal_texture, Holds::Numbers),
            (MapInput::Occlusion, &source.occlusion_texture, Holds::Numbers),
            (MapInput::Emission, &source.emissive_texture, Holds::Color),
        ];
        let all =
            [&metal.base_color_texture, &metal.metallic_roughness_texture].into_iter().chain(maps.map(|map| map.1));
        let mapping = Mapping::of(all.flatten().next());
        for (input, used, holds) in maps {
            let Some(used) = used else { continue };
            if Mapping::of(Some(used)) == mapping {
                let mut texture = self.texture(file, (used.index, holds), diagnostics)?;
                if let Some(scale) = used.scale.filter(|&scale| input == MapInput::Normal && scale != 1.0) {
                    let level = |channel, value| if channel < 2 { 0.5 + (value - 0.5) * scale } else { value };
                    let levelled = texture.map(|own| own.levelled(level)).transpose();
                    texture = levelled.map_err(|error| error.or_at(&file.place(("material", index))))?;
                }
                material.maps.extend(texture.map(|texture| Map { input, channel: 0, texture }));
            } else {
                let cause = format!("its {input:?} texture is left out, as it has other coordinates than its colour");
                diagnostics.push(file.warning(("material", index), cause.to_lowercase()));
            }
        }
        if source.emissive_texture.is_some() && !material.has_map(MapInput::Emission) {
            material.emission = Vec3::ZERO;
        }
        Ok((material, mapping))
    }

    fn texture(
        &mut self,
        file: &Document,
        (index, holds): (usize, Holds),
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<Texture>> {
        let texture = file.get(&file.json.textures, ("texture", index))?;
        let webp = texture.extensions["EXT_texture_webp"]["source"].as_u64().map(|source| source as usize);
        let Some(source) = texture.source.or(webp) else {
            diagnostics.push(file.warning(("texture", index), "a texture with no PNG, JPEG or WebP is left out"));
            return Ok(None);
        };
        let image = file.get(&file.json.images, ("image", source))?;
        let file_name = image.uri.as_ref().filter(|uri| !uri.starts_with("data:"));
        let name = image.name.as_ref().or(file_name).map(|name| files::stem(Path::new(name)));
        let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| format!("image_{source}"));
        if self.images.iter().all(|known| known.0 != source) {
            let bytes = match (&image.uri, image.buffer_view) {
                (Some(uri), _) => file.fetch(uri),
                (None, Some(view)) => Ok(file.view(view)?.to_vec()),
                (None, None) => Err(Diagnostic::error("it has no data").into()),
            };
            let warn = |error| diagnostics.push(left_out(&name, &error).at(file.place(("image", source))));
            self.images.push((source, bytes.and_then(|bytes| checked_image(bytes, holds)).map_err(warn).ok()));
        }
        let sampler = texture.sampler.map(|at| file.get(&file.json.samplers, ("sampler", at))).transpose()?;
        let wrap = sampler.map_or([0; 2], |sampler| [sampler.wrap_s, sampler.wrap_t]).map(|code| match code {
            33071 => Wrap::Clamp,
            33648 => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        let encoded = self.images.iter().find(|known| known.0 == source).and_then(|known| known.1.clone());
        Ok(encoded.map(|encoded| Texture::new(name, encoded, wrap)))
    }
}
