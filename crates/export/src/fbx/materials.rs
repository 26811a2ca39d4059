//! Phong materials, whose images are both embedded and beside the file.

use glam::{DVec3, Vec3};
use walla_base::Result;
use walla_geom::{MapInput, Texture, Wrap, linear_from_srgb, srgb_from_linear};

use super::Writer;
use super::records::{number, record, text, triple, whole};
use super::scene::Id;

impl Writer<'_> {
    /// One of the body's materials, whose textures are laid by a UV set.
    pub(super) fn material(&mut self, index: usize, uv_set: &str) -> Result<Id> {
        if let Some(known) = self.materials[index] {
            return Ok(known);
        }
        let material = self.costume.material(index);
        // A texture takes the place of a colour in FBX, so the colour goes into its image.
        let colored = material.color_texture.as_ref().map(|texture| tinted(texture, material.color)).transpose()?;
        let glow = if material.has_map(MapInput::Emission) { material.emission.max_element() } else { 1.0 };
        // The inverse of how Blender and ufbx find a roughness.
        let shininess = (10.0 * f64::from(1.0 - material.roughness)).powi(2);
        let head = [record!("Version", 102), record!("ShadingModel", "phong"), record!("MultiLayer", 0)];
        let written = record!("Material").with(head).having([
            triple("DiffuseColor", "Color", material.color.as_dvec3()),
            number("DiffuseFactor", 1.0),
            triple("EmissiveColor", "Color", material.emission.as_dvec3()),
            number("EmissiveFactor", glow.into()),
            triple("SpecularColor", "Color", DVec3::ONE),
            number("SpecularFactor", 0.25),
            number("Shininess", shininess),
            number("ShininessExponent", shininess),
            number("ReflectionFactor", material.metallic.into()),
        ]);
        let id = self.scene.add(written, &material.name, ["Material", ""]);
        let maps = material.maps.iter().map(|map| {
            let property = match map.input {
                MapInput::Normal => "NormalMap",
                MapInput::Emission => "EmissiveColor",
                MapInput::Occlusion => "AmbientColor",
                MapInput::Roughness => "ShininessExponent",
                MapInput::Metallic => "ReflectionFactor",
                MapInput::Opacity => "TransparentColor",
            };
            (vec![property], &map.texture)
        });
        let inputs = std::iter::once("DiffuseColor").chain(material.alpha_cutoff.map(|_| "TransparentColor")).collect();
        for (properties, texture) in colored.as_ref().map(|texture| (inputs, texture)).into_iter().chain(maps) {
            let texture = self.texture(texture, uv_set);
            properties.into_iter().for_each(|property: &str| self.scene.drive(texture, id, property));
        }
        Ok(*self.materials[index].insert(id))
    }

    fn texture(&mut self, texture: &Texture, uv_set: &str) -> Id {
        let path = self.textures.path_of(texture);
        let (name, path) = (&texture.name[..], path.trim_start_matches("./"));
        let video = record!("Video")
            .with([record!("Type", "Clip")])
            .having([record!("P", "Path", "KString", "XRefUrl", "", path)]);
        let video = video.with([record!("UseMipMap", 0), record!("Filename", path), record!("RelativeFilename", path)]);
        let video = video.with(texture.tile.is_none().then(|| record!("Content", &texture.encoded[..])));
        let [along_u, along_v] = texture.wrap.map(|wrap| i32::from(wrap == Wrap::Clamp));
        let written = record!("Texture")
            .with([record!("Type", "TextureVideoClip"), record!("Version", 202)])
            .having([
                text("UVSet", uv_set),
                whole("WrapModeU", "enum", along_u),
                whole("WrapModeV", "enum", along_v),
                whole("UseMaterial", "bool", 1),
            ])
            .with([record!("FileName", path), record!("RelativeFilename", path)]);
        let (video, written) =
            (self.scene.add(video, name, ["Video", "Clip"]), self.scene.add(written, name, ["Texture", ""]));
        self.scene.connect(video, written);
        written
    }
}

fn tinted(texture: &Texture, color: Vec3) -> Result<Texture> {
    if color == Vec3::ONE {
        return Ok(texture.clone());
    }
    texture.levelled(|channel, value| srgb_from_linear(linear_from_srgb(value) * color.extend(1.0)[channel]))
}
