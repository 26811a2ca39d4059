//! Materials and their textures. ufbx maps Lambert, Phong, Stingray, Arnold and the physical materials to one model.

use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec3};
use ufbx::MaterialMap;
use walla_base::{Diagnostics, Place, Result, files};
use walla_geom::{Map, MapInput, Material, Texture, Wrap};

use super::file::{File, label};
use crate::PLAIN_GREY;
use crate::texture::{Holds, UDIM, checked_image, left_out, named_images, read_named};

/// Where a material's colour texture is looked up.
#[derive(Clone)]
pub(super) struct Mapping {
    /// The name of a set of texture coordinates.
    pub set: String,
    pub image_from_uv: Affine2,
}

/// One of a node's materials.
#[derive(Clone)]
pub(super) struct Slot {
    /// Its place in the list.
    pub material: u32,
    /// None if it has no colour texture.
    pub mapping: Option<Mapping>,
}

/// The materials that meshes have asked for, in that order.
#[derive(Default)]
pub(super) struct Materials {
    pub list: Vec<Material>,
    /// Beside `list`, each with its element's number.
    slots: Vec<(Option<u32>, Slot)>,
    images: Vec<((String, Holds), Option<Texture>)>,
}

impl Materials {
    /// At least one.
    pub fn of_node(&mut self, file: &File, node: &ufbx::Node, diagnostics: &mut Diagnostics) -> Vec<Slot> {
        let own =
            node.materials.iter().map(|material| Some(&**material)).chain(node.materials.is_empty().then_some(None));
        let slot = |source: Option<&ufbx::Material>| {
            let id = source.map(|source| source.element.element_id);
            if let Some((_, known)) = self.slots.iter().find(|known| known.0 == id) {
                return known.clone();
            }
            let material =
                source.map_or(Material::plain("default", PLAIN_GREY), |source| self.read(file, source, diagnostics));
            let used = source.and_then(|source| image_of(&source.pbr.base_color)).map(mapping);
            let slot = Slot { material: self.list.len() as u32, mapping: used };
            self.list.push(material);
            self.slots.push((id, slot.clone()));
            slot
        };
        own.map(slot).collect()
    }

    fn read(&mut self, file: &File, source: &ufbx::Material, diagnostics: &mut Diagnostics) -> Material {
        let (pbr, fbx) = (&source.pbr, &source.fbx);
        let unused = [
            (&pbr.displacement_map, "displacement"),
            (&fbx.bump, "bump"),
            (&pbr.specular_color, "specular"),
            (&pbr.glossiness, "glossiness"),
        ];
        for (map, what) in unused.into_iter().filter(|(map, _)| map.texture.is_some()) {
            let is_also = |other: &MaterialMap| image_of(other).map(name_of) == image_of(map).map(name_of);
            let is_used = is_also(&pbr.normal_map) || is_also(&pbr.roughness);
            diagnostics
                .extend((!is_used).then(|| file.warning(&source.element, format!("its {what} texture is left out"))));
        }
        let mut texture = |map: &MaterialMap, holds: Holds| self.texture(file, map, holds, diagnostics);
        let mut material = Material::plain(&*source.element.name, color(&pbr.base_color, 0.8).min(Vec3::ONE));
        // A texture replaces the colour, which exporters leave at any value.
        material.color_texture = texture(&pbr.base_color, Holds::Color);
        material.color =
            material.color_texture.as_ref().map_or(material.color, |_| Vec3::ONE) * number(&pbr.base_factor, 1.0);
        material.roughness = number(&pbr.roughness, material.roughness);
        material.metallic = number(&pbr.metalness, 0.0);
        let veil = [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor]
            .into_iter()
            .find(|map| map.texture.is_some());
        let is_alpha = veil.is_some_and(|veil| image_of(veil).map(name_of) == image_of(&pbr.base_color).map(name_of));
        material.alpha_cutoff = is_alpha.then_some(0.5);
        let maps = [
            (MapInput::Normal, Some(&pbr.normal_map)),
            (MapInput::Emission, Some(&pbr.emission_color)),
            (MapInput::Occlusion, Some(&pbr.ambient_occlusion)),
            (MapInput::Roughness, Some(&pbr.roughness)),
            (MapInput::Metallic, Some(&pbr.metalness)),
            (MapInput::Opacity, veil.filter(|_| !is_alpha)),
        ];
        for (input, map) in maps {
            let holds = if input == MapInput::Emission { Holds::Color } else { Holds::Numbers };
            material.maps.extend(map.and_then(|map| texture(map, holds)).map(|texture| Map {
                input,
                channel: 0,
                texture,
            }));
        }
        let glow = if pbr.emission_factor.has_value { color(&pbr.emission_factor, 1.0).x } else { 1.0 };
        material.emission = glow
            * match pbr.emission_color.texture {
                Some(_) => Vec3::splat(f32::from(material.has_map(MapInput::Emission))),
                None => color(&pbr.emission_color, 0.0),
            };
        material
    }

    fn texture(
        &mut self,
        file: &File,
        map: &MaterialMap,
        holds: Holds,
        diagnostics: &mut Diagnostics,
    ) -> Option<Texture> {
        let given = map.texture.as_deref()?;
        if given.file_textures.len() != 1 {
            let what = if given.file_textures.is_empty() {
                "a texture with no image is left out"
            } else {
                "only the first layer of a texture is used"
            };
            diagnostics.push(file.warning(&given.element, what));
        }
        let source = image_of(map)?;
        let wrap = [source.wrap_u, source.wrap_v]
            .map(|mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat });
        let key = (name_of(source).to_owned(), holds);
        if self.images.iter().all(|known| known.0 != key) {
            let warn =
                |error| diagnostics.push(left_out(&key.0, &error).at(Place::within(file.path, label(&source.element))));
            let image = read_image(file, source, holds).map_err(warn).ok();
            self.images.push((key.clone(), image));
        }
        let image = self.images.iter().find(|known| known.0 == key)?.1.clone()?;
        Some(Texture { wrap, ..image })
    }
}

fn image_of(map: &MaterialMap) -> Option<&ufbx::Texture> {
    map.texture.as_ref()?.file_textures.first().map(|texture| &**texture)
}

fn name_of(texture: &ufbx::Texture) -> &str {
    let names = [&texture.relative_filename, &texture.absolute_filename, &texture.element.name];
    names.into_iter().find(|name| !name.is_empty()).map_or("", |name| name)
}

/// The name by which a texture's images are found, if they are there. Maya names a UDIM set by its first tile.
fn found_name(file: &File, texture: &ufbx::Texture) -> Option<String> {
    let count = |name: &str| named_images(file.path, name).iter().filter(|image| image.1.is_file()).count();
    let written = [name_of(texture), &texture.absolute_filename];
    let tiled = written
        .into_iter()
        .filter_map(|name| name.rsplit_once("1001"))
        .map(|(before, after)| format!("{before}{UDIM}{after}"));
    tiled.filter(|name| count(name) > 1).chain(written.map(str::to_owned)).find(|name| count(name) > 0)
}

fn read_image(file: &File, texture: &ufbx::Texture, holds: Holds) -> Result<Texture> {
    let (found, wrap) = (found_name(file, texture), [Wrap::Repeat; 2]);
    // Only one tile of a set is ever embedded.
    if texture.content.is_empty() || found.as_ref().is_some_and(|name| name.contains(UDIM)) {
        return read_named(file.path, found.as_deref().unwrap_or(name_of(texture)), wrap, holds);
    }
    let name = files::stem(Path::new(&name_of(texture).replace('\\', "/")));
    Ok(Texture::new(name, checked_image(texture.content.to_vec(), holds)?, wrap))
}

pub(super) fn side_files(file: &File) -> impl Iterator<Item = PathBuf> {
    let names = file.scene.textures.iter().filter_map(|texture| found_name(file, texture));
    names.flat_map(|name| named_images(file.path, &name)).map(|image| image.1)
}

fn mapping(texture: &ufbx::Texture) -> Mapping {
    let m = &texture.texture_to_uv;
    let [x, y, offset] = [[m.m00, m.m10], [m.m01, m.m11], [m.m03, m.m13]].map(|[u, v]| Vec2::new(u as f32, v as f32));
    let image_from_uv = Some(Affine2::from_cols(x, y, offset)).filter(Affine2::is_finite).unwrap_or_default();
    Mapping { set: texture.uv_set.to_string(), image_from_uv }
}

/// Not negative.
fn color(map: &MaterialMap, otherwise: f32) -> Vec3 {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    let given = Some(Vec3::new(x as f32, y as f32, z as f32)).filter(|it| map.has_value && it.is_finite());
    given.map_or(Vec3::splat(otherwise), |it| it.max(Vec3::ZERO))
}

/// From 0 to 1.
fn number(map: &MaterialMap, otherwise: f32) -> f32 {
    color(map, otherwise).x.min(1.0)
}
