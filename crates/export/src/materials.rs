//! UsdPreviewSurface networks, and which meshes they are bound to.

use glam::Vec3;
use walla_geom::{MapInput, Material, Mesh, Texture, Wrap};
use walla_host::names::{identifier, identifiers};

use crate::textures::Textures;
use crate::usd::{Attribute, Kind, Prim, Value};

pub const DISPLAY_COLOR: &str = "displayColor";
const COLOR_TEXTURE: &str = "ColorTexture";

/// The materials that some meshes use, and where their prims go.
pub struct Bindings<'a> {
    pub materials: &'a [Material],
    pub names: Vec<String>,
    folder: String,
    /// Beside the materials.
    uses: Vec<Option<Use>>,
}

struct Use {
    /// The primvar that its textures are laid by.
    uvs: String,
    /// Whether vertex colours multiply it.
    is_painted: bool,
}

impl<'a> Bindings<'a> {
    /// For materials that go in the scope at `folder`.
    pub fn new<'m>(materials: &'a [Material], folder: String, meshes: impl IntoIterator<Item = &'m Mesh>) -> Self {
        let mut uses: Vec<Option<Use>> = materials.iter().map(|_| None).collect();
        for (mesh, piece) in meshes.into_iter().flat_map(|mesh| mesh.pieces.iter().map(move |piece| (mesh, piece))) {
            let set = mesh.polygons.as_ref().and_then(|polygons| polygons.uv_sets.first());
            let first = || Use { uvs: set.map_or("st".into(), |set| identifier(&set.name)), is_painted: false };
            uses[piece.material as usize].get_or_insert_with(first).is_painted |= !mesh.colors.is_empty();
        }
        Self { materials, names: identifiers(materials.iter().map(|it| it.name.as_str()), &[]), folder, uses }
    }

    pub fn path(&self, material: usize) -> String {
        format!("{}/{}", self.folder, self.names[material])
    }

    /// The primvar that a material's textures are laid by, if it has any.
    pub fn uvs(&self, material: usize) -> Option<&str> {
        self.uses[material].as_ref().filter(|_| self.materials[material].is_textured()).map(|own| &own.uvs[..])
    }

    /// The scope. `drawn` gives the primvar that a material takes its colour from, if agents draw that.
    pub fn scope(&self, drawn: impl Fn(usize) -> Option<String>, textures: &mut Textures) -> Prim {
        let used = self.uses.iter().enumerate().filter_map(|(id, own)| Some((id, own.as_ref()?)));
        let prims = used.map(|(id, Use { uvs, is_painted })| {
            let color = drawn(id).or(is_painted.then(|| DISPLAY_COLOR.to_owned()));
            material(&self.materials[id], &self.path(id), (uvs, color.as_deref()), textures)
        });
        Prim::def("Scope", last_name(&self.folder)).holding(prims)
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// One at `path` that takes its colour from `displayColor`.
pub fn painted(own: &Material, path: &str, textures: &mut Textures) -> Prim {
    material(own, path, ("st", Some(DISPLAY_COLOR)), textures)
}

/// A material that will be at `path`. With no colour texture, it takes its colour from the primvar `tint`, if given.
fn material(material: &Material, path: &str, (uvs, tint): (&str, Option<&str>), textures: &mut Textures) -> Prim {
    let shader = |name: &str, id| Prim::def("Shader", name).with([Attribute::uniform("info:id", Value::token(id))]);
    let from = |input: &str, kind, node: &str, output: &str| {
        Attribute::connected(&format!("inputs:{input}"), kind, format!("{path}/{node}.outputs:{output}"))
    };
    let reader = |name, id, primvar, kind| {
        let varname = Attribute::new("inputs:varname", Value::word(Kind::STRING, primvar));
        shader(name, id).with([varname, Attribute::declared("outputs:result", kind)])
    };
    let mut image = |name: &str, texture: &Texture, color_space, scale| {
        let [s, t] = texture.wrap.map(Wrap::name);
        shader(name, "UsdUVTexture").with([
            Attribute::new("inputs:file", Value::word(Kind::ASSET, &textures.path_of(texture))),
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
    } else if let Some(primvar) = tint {
        let fallback = Attribute::new("inputs:fallback", Value::tuple(Kind::FLOAT3, material.color.to_array()));
        nodes.push(reader("Color", "UsdPrimvarReader_float3", primvar, Kind::FLOAT3).with([fallback]));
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
    for map in &material.maps {
        let channel = ["r", "g", "b", "a"][usize::from(map.channel.min(3))];
        let (input, kind, output, scale) = match map.input {
            MapInput::Normal => ("normal", Kind::NORMAL, "rgb", Vec3::splat(2.0)),
            MapInput::Emission => ("emissiveColor", Kind::COLOR, "rgb", material.emission),
            MapInput::Occlusion => ("occlusion", Kind::FLOAT, channel, Vec3::ONE),
            MapInput::Roughness => ("roughness", Kind::FLOAT, channel, Vec3::ONE),
            MapInput::Metallic => ("metallic", Kind::FLOAT, channel, Vec3::ONE),
            MapInput::Opacity => ("opacity", Kind::FLOAT, channel, Vec3::ONE),
        };
        let (name, color_space) = (format!("{:?}", map.input), if kind == Kind::COLOR { "sRGB" } else { "raw" });
        let declared =
            Attribute::declared(&format!("outputs:{output}"), if output == "rgb" { Kind::FLOAT3 } else { kind });
        let bias = Attribute::new("inputs:bias", Value::tuple(Kind::FLOAT4, [-1.0, -1.0, -1.0, 0.0]));
        let node = image(&name, &map.texture, color_space, scale).with([declared]);
        nodes.retain(|other| other.name != name);
        nodes.push(node.with((map.input == MapInput::Normal).then_some(bias)));
        let connection = from(input, kind, &name, output);
        inputs.retain(|other| other.name != connection.name);
        inputs.push(connection);
    }
    if material.is_textured() {
        nodes.push(reader("Uv", "UsdPrimvarReader_float2", uvs, Kind::FLOAT2));
    }
    inputs.push(Attribute::declared("outputs:surface", Kind::TOKEN));
    Prim::def("Material", last_name(path))
        .shown_as(&material.name)
        .with([Attribute::connected("outputs:surface", Kind::TOKEN, format!("{path}/Surface.outputs:surface"))])
        .holding([shader("Surface", "UsdPreviewSurface").with(inputs)])
        .holding(nodes)
}

/// A copy of a textured material in another colour. UsdPreviewSurface cannot multiply a texture by a primvar.
pub fn tinted(path: String, color: Vec3) -> Prim {
    Prim::copy_of(path.clone(), last_name(&path)).holding([Prim::over(COLOR_TEXTURE).with([scale_input(color)])])
}

fn scale_input(scale: Vec3) -> Attribute {
    Attribute::new("inputs:scale", Value::tuple(Kind::FLOAT4, scale.extend(1.0).to_array()))
}
