//! Materials and their images. glTF has no UDIM sets, so each tile is a material of its own, whose image repeats.

use std::sync::Arc;

use glam::Vec3;
use serde_json::{Value, json};
use walla_geom::{MapInput, Material, Texture, Wrap};

use super::Writer;

impl Writer<'_> {
    pub(super) fn material(&mut self, material: &Material, tile: Option<u16>) -> usize {
        let Material { name, color, roughness, metallic, emission, alpha_cutoff, .. } = material;
        let mut texture = |texture: &Option<Texture>| texture.as_ref().and_then(|texture| self.texture(texture, tile));
        let mut written = json!({
            "name": tile.map_or(name.clone(), |tile| format!("{name}.{tile}")),
            "pbrMetallicRoughness": {
                "baseColorFactor": color.clamp(Vec3::ZERO, Vec3::ONE).extend(1.0).to_array(),
                "baseColorTexture": texture(&material.color_texture),
                "roughnessFactor": roughness,
                "metallicFactor": metallic,
                "metallicRoughnessTexture": texture(&material.roughness_metallic_texture),
            },
            "alphaMode": alpha_cutoff.map(|_| "MASK"),
            "alphaCutoff": alpha_cutoff,
            "doubleSided": true,
        });
        let strength = emission.max_element().max(1.0);
        written["emissiveFactor"] = json!((*emission != Vec3::ZERO).then(|| (*emission / strength).to_array()));
        if strength > 1.0 {
            const EXTENSION: &str = "KHR_materials_emissive_strength";
            written["extensions"] = json!({ EXTENSION: { "emissiveStrength": strength } });
            self.file.share("extensionsUsed", EXTENSION.into());
        }
        for map in &material.maps {
            let key = match (map.input, map.channel) {
                (MapInput::Normal, _) => "normalTexture",
                (MapInput::Occlusion, 0) => "occlusionTexture",
                (MapInput::Emission, _) => "emissiveTexture",
                (input, _) => {
                    let input = input.name();
                    self.warn(format!("glTF has no place for the {input} texture of {name:?}, so it is left out"));
                    continue;
                }
            };
            written[key] = json!(self.texture(&map.texture, tile));
        }
        self.file.share("materials", written)
    }

    /// None for a tile that a UDIM set lacks.
    fn texture(&mut self, texture: &Texture, tile: Option<u16>) -> Option<Value> {
        let (own, bytes) = texture.images().find(|image| image.0.is_none() || image.0 == tile)?;
        let source = *self.images.entry(Arc::as_ptr(bytes).addr()).or_insert_with(|| {
            let (view, kind) =
                (self.file.view(bytes, None), if bytes.starts_with(b"\x89PNG") { "image/png" } else { "image/jpeg" });
            let name = own.map_or(texture.name.clone(), |tile| format!("{}.{tile}", texture.name));
            self.file.share("images", json!({ "name": name, "bufferView": view, "mimeType": kind }))
        });
        let [along_u, along_v] = texture.wrap.map(|wrap| match wrap {
            Wrap::Clamp if own.is_none() => 33071,
            Wrap::Mirror if own.is_none() => 33648,
            _ => 10497,
        });
        let sampler = self.file.share("samplers", json!({ "wrapS": along_u, "wrapT": along_v }));
        Some(json!({ "index": self.file.share("textures", json!({ "source": source, "sampler": sampler })) }))
    }
}
