//! UsdPreviewSurface networks, and the images that they read.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;
use walla_base::Result;
use walla_base::files::{self, AtomicFile};
use walla_geom::{Material, Texture, Wrap};

use crate::names::identifier;
use crate::usd::{Attribute, Kind, Prim, Value};

const COLOR_TEXTURE: &str = "ColorTexture";

/// The images of an export. Each is named for its content, so a new export never changes an older one's.
pub struct Textures {
    beside: PathBuf,
    folder: String,
    files: BTreeMap<String, Arc<Vec<u8>>>,
}

fn folder_name(layer: &Path) -> String {
    identifier(&format!("{}_textures", files::stem(layer)))
}

/// Where a layer's images go, if it has any.
pub fn texture_folder(layer: &Path) -> PathBuf {
    layer.with_file_name(folder_name(layer))
}

impl Textures {
    pub fn beside(layer: &Path) -> Self {
        Self { beside: texture_folder(layer), folder: folder_name(layer), files: BTreeMap::new() }
    }

    fn asset(&mut self, texture: &Texture) -> Value {
        let extension = if texture.encoded.starts_with(b"\x89PNG") { "png" } else { "jpg" };
        let name =
            format!("{:.64}_{:.12}.{extension}", identifier(&texture.name), blake3::hash(&texture.encoded).to_hex());
        let asset = Value::word(Kind::ASSET, &format!("./{}/{name}", self.folder));
        self.files.insert(name, Arc::clone(&texture.encoded));
        asset
    }

    pub fn bytes(&self) -> u64 {
        self.files.values().map(|bytes| bytes.len() as u64).sum()
    }

    /// Puts the images in place and then the layer, or else takes back the images that are new.
    pub fn commit_with(self, layer: AtomicFile) -> Result<()> {
        let paths = || self.files.keys().map(|name| self.beside.join(name));
        let (new, had_folder): (Vec<_>, _) = (paths().filter(|path| !path.exists()).collect(), self.beside.exists());
        let written = paths().zip(self.files.values()).try_for_each(|(path, bytes)| files::write(&path, bytes));
        written.and_then(|()| layer.commit()).inspect_err(|_| {
            new.iter().for_each(|path| _ = fs::remove_file(path));
            if !had_folder {
                _ = fs::remove_dir(&self.beside);
            }
        })
    }
}

/// A material that will be at `path`. With no colour texture, one that `varies` takes the mesh's `displayColor`.
pub fn material(material: &Material, path: &str, varies: bool, textures: &mut Textures) -> Prim {
    let shader = |name, id| Prim::def("Shader", name).with([Attribute::uniform("info:id", Value::token(id))]);
    let from = |input: &str, kind, node: &str, output: &str| {
        Attribute::connected(&format!("inputs:{input}"), kind, format!("{path}/{node}.outputs:{output}"))
    };
    let reader = |name, id, primvar, kind| {
        let varname = Attribute::new("inputs:varname", Value::word(Kind::STRING, primvar));
        shader(name, id).with([varname, Attribute::declared("outputs:result", kind)])
    };
    let mut image = |name, texture: &Texture, color_space, scale| {
        let [s, t] = texture.wrap.map(|wrap| match wrap {
            Wrap::Repeat => "repeat",
            Wrap::Mirror => "mirror",
            Wrap::Clamp => "clamp",
        });
        shader(name, "UsdUVTexture").with([
            Attribute::new("inputs:file", textures.asset(texture)),
            Attribute::new("inputs:sourceColorSpace", Value::token(color_space)),
            Attribute::new("inputs:wrapS", Value::token(s)),
            Attribute::new("inputs:wrapT", Value::token(t)),
            from("st", Kind::FLOAT2, "Uv", "result"),
            scale_input(scale),
        ])
    };
    let color = |name, color: Vec3| Attribute::new(name, Value::tuple(Kind::COLOR, color.to_array()));

    let (mut inputs, mut nodes) = (vec![color("inputs:emissiveColor", material.emission)], Vec::new());
    if let Some(texture) = &material.color_texture {
        let outputs = [Attribute::declared("outputs:rgb", Kind::FLOAT3), Attribute::declared("outputs:a", Kind::FLOAT)];
        nodes.push(image(COLOR_TEXTURE, texture, "sRGB", material.color).with(outputs));
        inputs.push(from("diffuseColor", Kind::COLOR, COLOR_TEXTURE, "rgb"));
        if let Some(cutoff) = material.alpha_cutoff {
            inputs.extend([
                from("opacity", Kind::FLOAT, COLOR_TEXTURE, "a"),
                Attribute::new("inputs:opacityThreshold", cutoff),
            ]);
        }
    } else if varies {
        nodes.push(reader("Color", "UsdPrimvarReader_float3", "displayColor", Kind::FLOAT3));
        inputs.push(from("diffuseColor", Kind::COLOR, "Color", "result"));
    } else {
        inputs.push(color("inputs:diffuseColor", material.color));
    }
    if let Some(texture) = &material.roughness_metallic_texture {
        let outputs = ["outputs:g", "outputs:b"].map(|name| Attribute::declared(name, Kind::FLOAT));
        nodes
            .push(image("Finish", texture, "raw", Vec3::new(1.0, material.roughness, material.metallic)).with(outputs));
        inputs.extend([from("roughness", Kind::FLOAT, "Finish", "g"), from("metallic", Kind::FLOAT, "Finish", "b")]);
    } else {
        inputs.push(Attribute::new("inputs:roughness", material.roughness));
        inputs.push(Attribute::new("inputs:metallic", material.metallic));
    }
    if material.color_texture.is_some() || material.roughness_metallic_texture.is_some() {
        nodes.push(reader("Uv", "UsdPrimvarReader_float2", "st", Kind::FLOAT2));
    }
    inputs.push(Attribute::declared("outputs:surface", Kind::TOKEN));
    Prim::def("Material", path.rsplit('/').next().unwrap_or(path))
        .shown_as(&material.name)
        .with([Attribute::connected("outputs:surface", Kind::TOKEN, format!("{path}/Surface.outputs:surface"))])
        .holding([shader("Surface", "UsdPreviewSurface").with(inputs)])
        .holding(nodes)
}

/// Gives a textured material another colour. UsdPreviewSurface has no node that multiplies a texture by a primvar.
pub fn tint(name: &str, color: Vec3) -> Prim {
    Prim::over(name).holding([Prim::over(COLOR_TEXTURE).with([scale_input(color)])])
}

fn scale_input(scale: Vec3) -> Attribute {
    Attribute::new("inputs:scale", Value::tuple(Kind::FLOAT4, scale.extend(1.0).to_array()))
}
