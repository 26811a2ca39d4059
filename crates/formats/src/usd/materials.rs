//! UsdPreviewSurface networks, and which prim each is bound to.

use std::collections::HashMap;
use std::path::PathBuf;

use glam::{Affine2, Vec2, Vec3, Vec4};
use walla_base::{Diagnostics, Result, files};
use walla_geom::{Map, MapInput, Material, Texture, Wrap};

use super::layer::under;
use super::location::Location;
use super::stage::Prim;
use crate::PLAIN_GREY;
use crate::texture::{Holds, UDIM, checked_image, left_out, named_images, read_named};

/// More connections in a row than this are a cycle.
const MOST_LINKS: usize = 64;
/// The purposes of bindings, in the order in which they are tried.
const PURPOSES: [&str; 3] = [":preview", "", ":full"];
/// The inputs whose textures become maps.
const MAPS: [(&str, MapInput); 6] = [
    ("normal", MapInput::Normal),
    ("emissiveColor", MapInput::Emission),
    ("occlusion", MapInput::Occlusion),
    ("roughness", MapInput::Roughness),
    ("metallic", MapInput::Metallic),
    ("opacity", MapInput::Opacity),
];

/// A material, and what it asks of a mesh.
#[derive(Clone)]
pub(super) struct Surface {
    pub material: Material,
    /// The primvar that gives its colour.
    pub color_primvar: Option<String>,
    /// The UV set that its textures use, and how they move it.
    pub uvs: Option<(String, Affine2)>,
}

impl Surface {
    pub fn of(material: Material) -> Self {
        Self { material, color_primvar: None, uvs: None }
    }
}

/// A shader's input, followed as far as its connections go.
struct Input<'a> {
    /// The shader that drives it, and the name of that one's output.
    driver: Option<(Prim<'a>, String)>,
    /// The last attribute on the way that has a value.
    value: Option<(Prim<'a>, String)>,
}

impl<'a> Input<'a> {
    fn of(shader: Prim<'a>, name: &str) -> Self {
        Self::from(shader, format!("inputs:{name}"))
    }

    fn from(mut prim: Prim<'a>, mut name: String) -> Self {
        let mut input = Self { driver: None, value: None };
        for _ in 0..MOST_LINKS {
            if let Some(output) = name.strip_prefix("outputs:").filter(|_| prim.kind() == "Shader") {
                return Self { driver: Some((prim, output.to_owned())), ..input };
            }
            input.value = prim.has(&name).then(|| (prim, name.clone())).or(input.value);
            let targets = prim.targets(&name).unwrap_or_default();
            let next = targets.first().and_then(|target| target.split_once('.'));
            let Some((source, attribute)) = next.and_then(|it| Some((prim.stage.prim(it.0)?, it.1))) else { break };
            (prim, name) = (source, attribute.to_owned());
        }
        input
    }

    /// Its value, or `usual` as far as it has none.
    fn numbers(&self, usual: Vec4) -> Result<Vec4> {
        let (value, mut all) =
            (self.value.as_ref().map(|(prim, name)| prim.value(name, f64::MIN)).transpose()?, usual.to_array());
        let own = value.iter().flat_map(|value| value.numbers()).map(|&number| number as f32);
        all.iter_mut().zip(own).filter(|pair| pair.1.is_finite()).for_each(|(number, own)| *number = own);
        Ok(all.into())
    }

    fn word(&self) -> Result<Option<String>> {
        self.value.as_ref().map_or(Ok(None), |(prim, name)| prim.word(name))
    }

    /// The shader that drives it, if its kind starts with `id`.
    fn driver(&self, id: &str) -> Option<Prim<'a>> {
        self.driver.as_ref().map(|driver| driver.0).filter(|&shader| id_of(shader).starts_with(id))
    }

    /// The asset that it names, and the layer that names it.
    fn asset(&self) -> Option<(String, &'a Location)> {
        let (prim, name) = self.value.as_ref()?;
        Some((self.word().ok()?.filter(|asset| !asset.is_empty())?, &prim.source(name)?.1.layer.location))
    }
}

fn id_of(shader: Prim) -> String {
    shader.word("info:id").ok().flatten().unwrap_or_default()
}

/// The files of the images that a shader names.
pub(super) fn images(shader: Prim) -> Vec<PathBuf> {
    let found = Input::of(shader, "file").asset().map(|(asset, layer)| named_images(&layer.file, &asset));
    found.into_iter().flatten().map(|image| image.1).collect()
}

/// The material that a prim's bindings for one purpose name. The nearest wins, unless one above says that it is stronger.
fn binding<'a>(prim: Prim<'a>, purpose: &str) -> Option<String> {
    let is_in = |collection: &str| {
        let (holder, name) = collection.split_once('.')?;
        let holder = prim.stage.prim(holder)?;
        let nearest = |list: &str| {
            let paths = holder.targets(&format!("{name}:{list}")).unwrap_or_default();
            paths.into_iter().filter(|path| under(prim.path(), path).is_some()).map(|path| path.len()).max()
        };
        (nearest("includes") > nearest("excludes")).then_some(())
    };
    let (direct, collected) = (format!("material:binding{purpose}"), format!("material:binding:collection{purpose}:"));
    let mut found = None;
    for holder in prim.lineage() {
        let is_of_purpose = |name: &&str| !name[collected.len()..].contains(':');
        let mut names = holder.names(&collected).into_iter().filter(is_of_purpose).chain([&direct[..]]);
        let own = names.find_map(|name| match &holder.targets(name)?[..] {
            [collection, material] if name != direct => is_in(collection).map(|()| (name, material.clone())),
            [material] => Some((name, material.clone())),
            _ => None,
        });
        let strength = |name: &str| holder.property(name).find_map(|(fields, _)| fields.word("bindMaterialAs"));
        let wins = |(name, _): &(&str, String)| found.is_none() || strength(name) == Some("strongerThanDescendants");
        found = own.filter(wins).map(|own| own.1).or(found);
    }
    found
}

#[derive(Default)]
pub(super) struct Materials {
    /// What meshes' pieces index. No two are alike.
    pub list: Vec<Material>,
    /// By prim.
    surfaces: HashMap<usize, Surface>,
    /// By layer and asset.
    textures: HashMap<(String, String), Option<Texture>>,
    /// The paths of the materials that were bound.
    pub paths: Vec<String>,
}

impl Materials {
    pub fn id(&mut self, material: Material) -> u32 {
        let at = self.list.iter().position(|known| *known == material).unwrap_or(self.list.len());
        self.list.extend((at == self.list.len()).then_some(material));
        at as u32
    }

    pub fn bound_to(&mut self, prim: Prim, diagnostics: &mut Diagnostics) -> Result<Option<Surface>> {
        let Some(path) = PURPOSES.iter().find_map(|purpose| binding(prim, purpose)) else { return Ok(None) };
        let Some(material) = prim.stage.prim(&path) else {
            diagnostics.push(prim.warning("a mesh is bound to a material that is not on the stage"));
            return Ok(None);
        };
        if !self.surfaces.contains_key(&material.id) {
            let surface = self.surface(material, diagnostics)?;
            self.surfaces.insert(material.id, surface);
            self.paths.push(path);
        }
        Ok(self.surfaces.get(&material.id).cloned())
    }

    fn surface(&mut self, prim: Prim, diagnostics: &mut Diagnostics) -> Result<Surface> {
        let mut own = Surface::of(Material::plain(prim.label(), PLAIN_GREY));
        let terminals = || prim.names("outputs:").into_iter().map(|name| Input::from(prim, name.to_owned()));
        let Some(shader) = terminals().find_map(|terminal| terminal.driver("UsdPreviewSurface")) else {
            for id in terminals().filter_map(|terminal| terminal.driver("")).map(id_of) {
                let kind = if id.starts_with("ND_") { "MaterialX shader" } else { "shader" };
                let warning = prim.warning(format!("Walla does not read the {kind} {id:?}, so displayColor stands in"));
                diagnostics.push(warning.hint("give the material a UsdPreviewSurface as well"));
            }
            return Ok(Surface { color_primvar: Some("displayColor".into()), ..own });
        };
        let input = |name: &str| Input::of(shader, name);
        let number = |name: &str, usual: f32| input(name).numbers(Vec4::splat(usual)).map(|it| it.x.clamp(0.0, 1.0));
        let mut unread = |what: String| diagnostics.push(prim.warning(format!("Walla does not read {what}")));
        for name in shader.names("inputs:").into_iter().map(|name| &name["inputs:".len()..]) {
            let is_mapped = name == "diffuseColor" || MAPS.iter().any(|map| map.0 == name);
            let is_read = |id: &String| {
                is_mapped && id == "UsdUVTexture" || name == "diffuseColor" && id.starts_with("UsdPrimvarReader")
            };
            input(name)
                .driver("")
                .map(id_of)
                .filter(|id| !is_read(id))
                .into_iter()
                .for_each(|id| unread(format!("{id:?} as a material's {name}")));
        }
        if number("opacity", 1.0)? < 1.0 || number("clearcoat", 0.0)? > 0.0 {
            unread("a material's clear coat or its even opacity, so it is plain and opaque".into());
        }

        let (color, material) = (input("diffuseColor"), &mut own.material);
        material.color = color.numbers(Vec4::splat(0.18))?.truncate().max(Vec3::ZERO);
        material.emission = input("emissiveColor").numbers(Vec4::ZERO)?.truncate().max(Vec3::ZERO);
        (material.roughness, material.metallic) = (number("roughness", 0.5)?, number("metallic", 0.0)?);
        if let Some(reader) = color.driver("UsdPrimvarReader") {
            own.color_primvar = Input::of(reader, "varname").word()?;
            material.color = Input::of(reader, "fallback").numbers(material.color.extend(1.0))?.truncate();
        }
        let scale = |node: Prim| Input::of(node, "scale").numbers(Vec4::ONE).map(|it| it.max(Vec4::ZERO));
        if let Some((texture, node)) = self.texture(&color, Holds::Color, diagnostics)? {
            (material.color, material.color_texture, own.uvs) =
                (scale(node)?.truncate(), Some(texture), Some(uvs(node)?));
        }
        for (name, drives) in MAPS {
            let source = input(name);
            let is_color = drives == MapInput::Emission;
            let Some((texture, node)) =
                self.texture(&source, if is_color { Holds::Color } else { Holds::Numbers }, diagnostics)?
            else {
                continue;
            };
            let output = source.driver.as_ref().map(|driver| &driver.1[..]);
            let channel = ["r", "g", "b", "a"].iter().position(|&it| Some(it) == output).unwrap_or(0);
            own.uvs = own.uvs.or(Some(uvs(node)?));
            if is_color {
                material.emission = scale(node)?.truncate();
            }
            let is_factor = bias(node)?[channel] == 0.0 && scale(node)?[channel] <= 1.0;
            match (drives, channel) {
                (MapInput::Opacity, 3) if material.color_texture.as_ref() == Some(&texture) => {
                    material.alpha_cutoff = Some(number("opacityThreshold", 0.0)?).filter(|&it| it > 0.0).or(Some(0.5));
                }
                (MapInput::Roughness, 1)
                    if is_factor && (input("metallic").driver.is_some() || material.metallic == 0.0) =>
                {
                    (material.roughness, material.roughness_metallic_texture) =
                        (scale(node)?.y.min(1.0), Some(texture));
                }
                (MapInput::Metallic, 2)
                    if is_factor && material.roughness_metallic_texture.as_ref() == Some(&texture) =>
                {
                    material.metallic = scale(node)?.z.min(1.0);
                }
                _ => material.maps.push(levelled(Map { input: drives, channel: channel as u8, texture }, node)?),
            }
        }
        Ok(own)
    }

    /// The texture that drives an input, and its shader.
    fn texture<'a>(
        &mut self,
        input: &Input<'a>,
        holds: Holds,
        diagnostics: &mut Diagnostics,
    ) -> Result<Option<(Texture, Prim<'a>)>> {
        let Some(node) = input.driver("UsdUVTexture") else { return Ok(None) };
        let Some((asset, layer)) = Input::of(node, "file").asset() else { return Ok(None) };
        let wrap = |name: &str| {
            Input::of(node, name).word().map(|word| match word.as_deref() {
                Some("clamp" | "black") => Wrap::Clamp,
                Some("mirror") => Wrap::Mirror,
                _ => Wrap::Repeat,
            })
        };
        let wrap = [wrap("wrapS")?, wrap("wrapT")?];
        if holds == Holds::Color {
            let is_float = ["exr", "hdr"].contains(&&*files::extension(asset.as_ref()));
            let is_raw = !is_float && Input::of(node, "sourceColorSpace").word()?.is_some_and(|own| own == "raw");
            if is_raw || bias(node)?.truncate() != Vec3::ZERO {
                diagnostics.push(node.warning("a texture of colours is read as sRGB, and with no `bias`"));
            }
        }
        let read = || {
            let texture =
                packaged(layer, &asset, holds).unwrap_or_else(|| read_named(&layer.file, &asset, wrap, holds));
            texture.map_err(|error| diagnostics.push(left_out(&asset, &error).at(node.place()))).ok()
        };
        let known = self.textures.entry((layer.to_string(), asset.clone())).or_insert_with(read);
        Ok(known.clone().map(|texture| (Texture { wrap, ..texture }, node)))
    }
}

fn bias(texture: Prim) -> Result<Vec4> {
    Input::of(texture, "bias").numbers(Vec4::ZERO)
}

/// A map of numbers with its shader's `scale` and `bias` in its image. Normals with neither are taken to be as usual.
fn levelled(map: Map, node: Prim) -> Result<Map> {
    let (mut scale, mut bias) = (Input::of(node, "scale").numbers(Vec4::ONE)?, bias(node)?);
    let is_plain = |scale: Vec4, bias: Vec4, at: usize| scale[at] == 1.0 && bias[at] == 0.0;
    let is_normal = map.input == MapInput::Normal;
    let used = if is_normal { 0..3 } else { usize::from(map.channel)..usize::from(map.channel) + 1 };
    if is_normal && !used.clone().all(|at| is_plain(scale, bias, at)) {
        (scale, bias) = (0.5 * scale, 0.5 * (bias + 1.0));
    }
    if map.input == MapInput::Emission || used.clone().all(|at| is_plain(scale, bias, at)) {
        return Ok(map);
    }
    let texture =
        map.texture.levelled(|at, value| if used.contains(&at) { value * scale[at] + bias[at] } else { value });
    Ok(Map { texture: texture.map_err(|error| error.or_at(&node.place()))?, ..map })
}

/// The image or the UDIM set that an asset path means, if that is in the layer's own package.
fn packaged(layer: &Location, asset: &str, holds: Holds) -> Option<Result<Texture>> {
    let tile = |tile: u16| Some((Some(tile), layer.entry(&asset.replace(UDIM, &tile.to_string()))?));
    let whole = layer.entry(asset).map(|entry| vec![(None, entry)]);
    let entries = whole.unwrap_or_else(|| (1001..=1100).filter_map(tile).collect());
    let ((tile, first), rest) = entries.split_first()?;
    let read = |entry: &Location| checked_image(entry.read()?, holds);
    let name = files::stem(asset.as_ref()).replace(UDIM, "");
    let more = rest.iter().map(|(tile, entry)| Ok((tile.unwrap_or_default(), read(entry)?)));
    Some(read(first).and_then(|encoded| {
        let texture = Texture::new(name.trim_end_matches(['.', '_']), encoded, [Wrap::Repeat; 2]);
        Ok(Texture { tile: *tile, more_tiles: more.collect::<Result<_>>()?, ..texture })
    }))
}

/// The UV set that a texture reads, and how it moves it.
fn uvs(texture: Prim) -> Result<(String, Affine2)> {
    let (mut input, mut moved) = (Input::of(texture, "st"), Affine2::IDENTITY);
    for _ in 0..MOST_LINKS {
        let Some(node) = input.driver("UsdTransform2d") else { break };
        let pair =
            |name: &str, usual: f32| Input::of(node, name).numbers(Vec4::splat(usual)).map(|it| Vec2::new(it.x, it.y));
        let angle = pair("rotation", 0.0)?.x.to_radians();
        moved *= Affine2::from_scale_angle_translation(pair("scale", 1.0)?, angle, pair("translation", 0.0)?);
        input = Input::of(node, "in");
    }
    let name = input.driver("UsdPrimvarReader").map(|reader| Input::of(reader, "varname").word()).transpose()?;
    Ok((name.flatten().unwrap_or("st".into()), moved))
}
