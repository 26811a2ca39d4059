//! Materials, with a shot's changes made and their textures decoded.

use std::sync::Arc;

use glam::Vec3;
use walla_base::{Keyed, Result, matches};
use walla_geom::{MapInput, Material, Texture};

use crate::texture::{Image, Images};
use crate::{ImageId, Layer, Mask, Styling, Subsurface, Surfacing};

/// What lies under hair shows no highlight between the strands.
const UNDERCOAT_ROUGHNESS: f32 = 0.95;

/// A material as rays meet it.
#[derive(Clone)]
pub(crate) struct Finish {
    pub color: Vec3,
    pub color_image: Option<Arc<Image>>,
    pub roughness: f32,
    pub metallic: f32,
    pub roughness_metallic_image: Option<Arc<Image>>,
    pub emission: Vec3,
    /// If its triangles are drawn as lamps, the sum of their areas. Otherwise zero.
    pub glowing_area: f32,
    pub alpha_cutoff: Option<f32>,
    /// An index into the names of all materials.
    pub name: u32,
    /// What takes it off the quick path.
    pub detailing: Option<Arc<Detailing>>,
}

/// What few materials have.
#[derive(Clone, Default)]
pub(crate) struct Detailing {
    pub normal_image: Option<Arc<Image>>,
    pub emission_image: Option<Arc<Image>>,
    /// Each with its channel.
    pub roughness_image: Option<(Arc<Image>, usize)>,
    pub metallic_image: Option<(Arc<Image>, usize)>,
    /// For roughness and for metal: whether the shot has set it, so that the image of both no longer multiplies it.
    pub is_overruled: [bool; 2],
    pub displacement: Option<(Arc<Image>, f32)>,
    pub tile: Option<f32>,
    pub hides_repeats: bool,
    pub subsurface: Option<Subsurface>,
    pub wet: Option<Keyed<f32>>,
    pub is_eye: bool,
    /// Each with its mask's image.
    pub layers: Vec<(Layer, Option<Arc<Image>>)>,
}

impl Detailing {
    fn is_plain(&self) -> bool {
        let images = [&self.normal_image, &self.emission_image].map(Option::is_some);
        let numbers = [&self.roughness_image, &self.metallic_image].map(Option::is_some);
        let more = [self.displacement.is_some(), self.tile.is_some(), self.subsurface.is_some(), self.wet.is_some()];
        !(images.into_iter().chain(numbers).chain(more).chain(self.is_overruled).any(|has| has)
            || self.hides_repeats
            || self.is_eye)
            && self.layers.is_empty()
    }
}

impl Finish {
    pub fn displacement(&self) -> Option<&(Arc<Image>, f32)> {
        self.detailing.as_ref()?.displacement.as_ref()
    }

    pub fn subsurface(&self) -> Option<Subsurface> {
        self.detailing.as_ref()?.subsurface.filter(|own| own.share > 0.0)
    }
}

/// Makes finishes, and keeps what they share.
#[derive(Default)]
pub(crate) struct Finisher<'a> {
    pub styling: Styling<'a>,
    images: Images,
    /// Of every material so far, each once.
    pub names: Vec<String>,
}

impl<'a> Finisher<'a> {
    pub fn new(styling: Styling<'a>) -> Self {
        Self { styling, ..Self::default() }
    }

    pub fn image(&mut self, id: ImageId, srgb: bool) -> Result<Arc<Image>> {
        self.images.get(&self.styling.images[id.0], srgb)
    }

    fn own(&mut self, texture: Option<&Texture>, srgb: bool) -> Result<Option<Arc<Image>>> {
        texture.map(|texture| self.images.get(texture, srgb)).transpose()
    }

    /// One for each material, then a grey one for triangles that have none.
    pub fn all(&mut self, materials: &[Material]) -> Result<Vec<Finish>> {
        materials.iter().chain([&Material::plain("", Vec3::splat(0.5))]).map(|own| self.one(own)).collect()
    }

    fn one(&mut self, material: &Material) -> Result<Finish> {
        let name = self.names.iter().position(|known| *known == material.name).unwrap_or(self.names.len());
        self.names.extend((name == self.names.len()).then(|| material.name.clone()));
        let Styling { surfaces, grooms, .. } = self.styling;
        let is_groomed = grooms.iter().any(|groom| matches(&groom.material, &material.name));
        let mut finish = Finish {
            color: material.color,
            color_image: self.own(material.color_texture.as_ref(), true)?,
            roughness: if is_groomed { UNDERCOAT_ROUGHNESS } else { material.roughness },
            metallic: material.metallic,
            roughness_metallic_image: self.own(material.roughness_metallic_texture.as_ref(), false)?,
            emission: material.emission,
            glowing_area: 0.0,
            alpha_cutoff: material.alpha_cutoff.filter(|_| material.color_texture.is_some()),
            name: name as u32,
            detailing: None,
        };
        let mut detailing = Detailing { is_eye: is_named_as_eye(&material.name), ..Detailing::default() };
        for map in &material.maps {
            let channel = usize::from(map.channel.min(3));
            let mut image = |srgb| self.own(Some(&map.texture), srgb);
            match map.input {
                MapInput::Normal => detailing.normal_image = image(false)?,
                MapInput::Emission => detailing.emission_image = image(true)?,
                MapInput::Roughness => detailing.roughness_image = image(false)?.zip(Some(channel)),
                MapInput::Metallic => detailing.metallic_image = image(false)?.zip(Some(channel)),
                MapInput::Occlusion | MapInput::Opacity => {}
            }
        }
        for surfacing in surfaces.iter().filter(|own| matches(&own.pattern, &material.name)) {
            self.change((&mut finish, &mut detailing), surfacing)?;
        }
        Ok(Finish { detailing: (!detailing.is_plain()).then(|| Arc::new(detailing)), ..finish })
    }

    fn change(&mut self, (finish, detailing): (&mut Finish, &mut Detailing), to: &Surfacing) -> Result<()> {
        if let Some(id) = to.texture {
            (finish.color, finish.color_image) = (Vec3::ONE, Some(self.image(id, true)?));
        }
        if let Some(id) = to.normal_map {
            detailing.normal_image = Some(self.image(id, false)?);
        }
        if let Some((id, height)) = to.displacement {
            detailing.displacement = Some((self.image(id, false)?, height));
        }
        finish.color = to.color.unwrap_or(finish.color);
        finish.roughness = to.roughness.unwrap_or(finish.roughness);
        finish.metallic = to.metallic.unwrap_or(finish.metallic);
        let maps = [&mut detailing.roughness_image, &mut detailing.metallic_image];
        for ((value, map), is_overruled) in
            [to.roughness, to.metallic].into_iter().zip(maps).zip(&mut detailing.is_overruled)
        {
            if value.is_some() {
                (*map, *is_overruled) = (None, finish.roughness_metallic_image.is_some());
            }
        }
        finish.emission = to.emission.unwrap_or(finish.emission);
        detailing.tile = to.tile.or(detailing.tile);
        detailing.hides_repeats = to.hides_repeats.unwrap_or(detailing.hides_repeats);
        detailing.subsurface = to.subsurface.or(detailing.subsurface);
        detailing.wet = to.wet.clone().or(detailing.wet.take());
        detailing.is_eye = to.is_eye.unwrap_or(detailing.is_eye);
        for layer in &to.layers {
            let image = match layer.mask {
                Mask::Grey(id, _) => Some(self.image(id, false)?),
                Mask::Paint(id, _) => Some(self.image(id, true)?),
                _ => None,
            };
            detailing.layers.push((layer.clone(), image));
        }
        Ok(())
    }
}

/// Whether a name has a word such as "iris", "eyes" or "eyeball", and none for what lies around those.
fn is_named_as_eye(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_around = ["brow", "lash", "lid", "white", "shadow", "occlusion", "glass", "wear", "wet", "line"];
    (name.contains("iris") || name.contains("eye")) && !is_around.iter().any(|word| name.contains(word))
}
