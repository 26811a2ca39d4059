//! The parts of glTF's JSON that Walla reads. Indices are not checked here.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

/// Declares structs in which every field may be left out.
macro_rules! lenient {
    ($($name:ident { $($field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name { $(pub $field: $kind),* }
    )*};
}

/// Accessors by the name of what they hold.
pub(super) type Attributes = BTreeMap<String, usize>;

lenient! {
    Root {
        asset: Asset,
        extensions_required: Vec<String>,
        extensions_used: Vec<String>,
        scene: Option<usize>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        cameras: Vec<Camera>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<View>,
        buffers: Vec<Buffer>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
    }
    Asset { version: String }
    Scene { nodes: Vec<usize> }
    Node {
        name: Option<String>,
        children: Vec<usize>,
        matrix: Option<[f64; 16]>,
        translation: [f64; 3],
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        weights: Option<Vec<f32>>,
        extras: Value,
    }
    Mesh { name: Option<String>, primitives: Vec<Primitive>, weights: Vec<f32>, extras: Value }
    Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<Attributes>,
        extensions: Value,
    }
    Draco { buffer_view: usize, attributes: Attributes }
    Camera { name: Option<String>, perspective: Option<Perspective> }
    Perspective { yfov: f32, aspect_ratio: Option<f32> }
    Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize> }
    Animation { name: Option<String>, channels: Vec<Channel>, samplers: Vec<Keys> }
    Channel { sampler: usize, target: Target }
    Target { node: Option<usize>, path: String }
    Keys { input: usize, output: usize, interpolation: String }
    Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        r#type: String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparseList, values: SparseList }
    SparseList { buffer_view: usize, byte_offset: usize, component_type: u32 }
    View { buffer: usize, byte_offset: usize, byte_length: usize, byte_stride: usize, extensions: Value }
    Meshopt {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: String,
    }
    Buffer { uri: Option<String>, extensions: Value }
    Material {
        name: Option<String>,
        pbr_metallic_roughness: Metal,
        emissive_factor: [f32; 3],
        emissive_texture: Option<TextureUse>,
        normal_texture: Option<TextureUse>,
        occlusion_texture: Option<TextureUse>,
        alpha_mode: String,
        alpha_cutoff: Option<f32>,
        extensions: Value,
    }
    Metal {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureUse>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureUse>,
    }
    Glossy { diffuse_factor: Option<[f32; 4]>, diffuse_texture: Option<TextureUse>, glossiness_factor: Option<f32> }
    TextureUse { index: usize, tex_coord: usize, scale: Option<f32>, extensions: Value }
    UvTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Option<usize> }
    Texture { source: Option<usize>, sampler: Option<usize>, extensions: Value }
    Sampler { wrap_s: u32, wrap_t: u32 }
    Image { name: Option<String>, uri: Option<String>, buffer_view: Option<usize> }
}
