//! All that a host learns of a crowd once. Its JSON is public: docs/server.md has it.

use std::sync::Arc;

use glam::{DMat4, Vec3};
use serde::{Deserialize, Serialize};
use walla_crowd::Held;
use walla_geom::{Map, MapInput, Material, Texture, Wrap};

use crate::names::identifiers;
use crate::{Host, LEVELS};

/// Beside the bodies' materials, an export has scopes with these names.
const OTHER_SCOPES: [&str; 2] = ["Set", "Props"];

/// A crowd, without its agents.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "docs/server.md has each field")]
pub struct Description {
    pub frames: [i32; 2],
    pub fps: f64,
    pub agents: usize,
    pub levels: usize,
    pub shot_from_world: [f64; 16],
    pub groups: Vec<GroupNote>,
    pub bodies: Vec<BodyNote>,
    pub held: Vec<Held>,
    /// What textures index.
    #[serde(skip)]
    pub images: Vec<Arc<Vec<u8>>>,
}

/// A group's agents.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "docs/server.md has each field")]
pub struct GroupNote {
    pub name: String,
    pub first: u32,
    pub count: u32,
}

/// A body, without its geometry.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "docs/server.md has each field")]
pub struct BodyNote {
    pub name: String,
    pub usd_name: String,
    pub cast: String,
    pub joints: Vec<String>,
    pub parents: Vec<i32>,
    pub controls: Vec<String>,
    pub level_errors: Vec<f32>,
    pub has_wardrobe: bool,
    pub parts: Vec<PartNote>,
    pub materials: Vec<MaterialNote>,
}

/// One of a body's meshes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "docs/server.md has each field")]
pub struct PartNote {
    pub name: String,
    pub usd_name: String,
    pub topology: (usize, usize),
}

/// One of a body's materials.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "docs/server.md has each field")]
pub struct MaterialNote {
    pub name: String,
    pub usd_name: String,
    pub color: Vec3,
    pub roughness: f32,
    pub metallic: f32,
    pub emission: Vec3,
    pub alpha_cutoff: Option<f32>,
    pub textures: Vec<TextureNote>,
}

/// What drives one of a material's inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "docs/server.md has each field")]
pub struct TextureNote {
    pub input: String,
    pub channel: u8,
    pub wrap: [String; 2],
    pub images: Vec<ImageNote>,
}

/// A texture's one image, or one of its UDIM tiles.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "docs/server.md has each field")]
pub struct ImageNote {
    pub tile: Option<u16>,
    pub image: usize,
}

impl Host {
    /// Describes it.
    pub fn describe(&self) -> Description {
        let (roster, mut images) = (self.crowd().roster(), Vec::new());
        let names = identifiers((0..self.body_count()).map(|at| self.member(at).0.body.name.as_str()), &OTHER_SCOPES);
        let bodies = names.into_iter().enumerate().map(|(at, name)| self.body(at, name, &mut images)).collect();
        let group = |own: &walla_crowd::Group| GroupNote {
            name: own.name.clone(),
            first: own.agents.start,
            count: own.agents.len() as u32,
        };
        Description {
            frames: [roster.frames.first, roster.frames.last],
            fps: roster.clock.rate.fps(),
            agents: roster.agents.len(),
            levels: LEVELS,
            shot_from_world: DMat4::from(self.shot_from_world()).to_cols_array(),
            groups: roster.groups.iter().map(group).collect(),
            held: roster.held.clone(),
            bodies,
            images,
        }
    }

    fn body(&self, at: usize, usd_name: String, images: &mut Vec<Arc<Vec<u8>>>) -> BodyNote {
        let (member, cast) = self.member(at);
        let (body, joints) = (&member.body, member.body.skeleton.joints());
        let part = |(part, usd_name): (usize, String)| PartNote {
            name: body.parts()[part].name().to_owned(),
            usd_name,
            topology: self.holder(at, part),
        };
        let legal = identifiers(body.materials.iter().map(|material| material.name.as_str()), &[]);
        BodyNote {
            name: body.name.clone(),
            usd_name,
            cast: cast.to_owned(),
            joints: joints.iter().map(|joint| joint.name.clone()).collect(),
            parents: joints.iter().map(|joint| joint.parent.map_or(-1, |parent| parent.index() as i32)).collect(),
            controls: body.morph_names().to_vec(),
            level_errors: (0..LEVELS).map(|level| body.level_error(level)).collect(),
            has_wardrobe: member.fitting.is_some(),
            parts: identifiers(body.parts().iter().map(|part| part.name()), &["Materials"])
                .into_iter()
                .enumerate()
                .map(part)
                .collect(),
            materials: body
                .materials
                .iter()
                .zip(legal)
                .map(|(own, name)| MaterialNote::new(own, name, images))
                .collect(),
        }
    }
}

impl MaterialNote {
    fn new(material: &Material, usd_name: String, images: &mut Vec<Arc<Vec<u8>>>) -> Self {
        let Material { name, color, roughness, metallic, emission, alpha_cutoff, .. } = material.clone();
        let own = [("color", &material.color_texture), ("roughness_metallic", &material.roughness_metallic_texture)];
        let maps = material.maps.iter().map(|map| (map.input.name(), map.channel, &map.texture));
        let mut image = |(tile, bytes): (Option<u16>, &Arc<Vec<u8>>)| {
            let image = images.iter().position(|known| known == bytes).unwrap_or(images.len());
            images.extend((image == images.len()).then(|| bytes.clone()));
            ImageNote { tile, image }
        };
        let texture = |(input, channel, texture): (&str, u8, &Texture)| TextureNote {
            input: input.to_owned(),
            channel,
            wrap: texture.wrap.map(|wrap| wrap.name().to_owned()),
            images: texture.images().map(&mut image).collect(),
        };
        let own = own.into_iter().filter_map(|(input, texture)| Some((input, 0, texture.as_ref()?)));
        Self {
            name,
            usd_name,
            color,
            roughness,
            metallic,
            emission,
            alpha_cutoff,
            textures: own.chain(maps).map(texture).collect(),
        }
    }

    /// What Walla's renderer uses of it. `image` gives each image by its number.
    pub fn material<E>(&self, mut image: impl FnMut(usize) -> Result<Arc<Vec<u8>>, E>) -> Result<Material, E> {
        let find = |input: &str| self.textures.iter().find(|own| own.input == input);
        let mut texture = |input: &str| {
            let Some(own) = find(input) else { return Ok(None) };
            let Some((first, more)) = own.images.split_first() else { return Ok(None) };
            let wrap = own
                .wrap
                .each_ref()
                .map(|name| Wrap::ALL.into_iter().find(|it| it.name() == name.as_str()).unwrap_or_default());
            let more = more.iter().map(|own| Ok((own.tile.unwrap_or_default(), image(own.image)?)));
            let more_tiles = more.collect::<Result<_, E>>()?;
            Ok(Some(Texture { tile: first.tile, more_tiles, ..Texture::new(&self.name, image(first.image)?, wrap) }))
        };
        let Self { color, roughness, metallic, emission, alpha_cutoff, .. } = *self;
        let (color_texture, roughness_metallic_texture) = (texture("color")?, texture("roughness_metallic")?);
        let mut plain = Material::plain(&self.name, color);
        for input in [MapInput::Normal, MapInput::Emission, MapInput::Roughness, MapInput::Metallic] {
            let found = texture(input.name())?.zip(find(input.name()));
            plain.maps.extend(found.map(|(texture, own)| Map { input, channel: own.channel.min(3), texture }));
        }
        Ok(Material { color_texture, roughness, metallic, roughness_metallic_texture, emission, alpha_cutoff, ..plain })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_material_keeps_the_maps_that_the_renderer_reads() {
        let inputs = [MapInput::Normal, MapInput::Emission, MapInput::Roughness, MapInput::Metallic];
        let map = |(input, channel)| Map {
            input,
            channel,
            texture: Texture::new("skin", Arc::new(vec![channel]), [Wrap::Clamp; 2]),
        };
        let maps = inputs.into_iter().zip(0..).map(map).collect();
        let (material, mut images) =
            (Material { emission: Vec3::X, maps, ..Material::plain("skin", Vec3::ONE) }, Vec::new());
        let note = MaterialNote::new(&material, String::new(), &mut images);
        assert_eq!(note.material(|at| images.get(at).cloned().ok_or(at)), Ok(material));
    }
}
