//! A glTF figure that tests bend to their needs.

use base64::Engine;
use glam::{Mat4, Quat, Vec3, vec3};
use serde_json::{Value, json};

/// At rest. The first corner follows the hip, the second the knee, and the third both.
pub const CORNERS: [Vec3; 3] = [vec3(0.0, 1.0, 0.0), vec3(1.0, 2.0, 0.0), vec3(0.0, 3.0, 0.0)];
/// Once the knee has turned a quarter about Z.
pub const BENT: [Vec3; 3] = [vec3(0.0, 1.0, 0.0), vec3(0.0, 3.0, 0.0), vec3(-0.5, 2.5, 0.0)];

/// Node 0 is the armature, 1 the hip at y = 1, 2 the knee at y = 2, and 3 the mesh. Accessor 0 holds the corners.
pub struct Figure {
    pub json: Value,
    pub bytes: Vec<u8>,
}

impl Figure {
    pub fn new() -> Self {
        let nodes = json!([
            { "name": "Armature", "children": [1] },
            { "name": "hip", "translation": [0, 1, 0], "children": [2] },
            { "name": "genou é", "translation": [0, 1, 0] },
            { "name": "body", "mesh": 0, "skin": 0 },
        ]);
        let json = json!({ "asset": { "version": "2.0" }, "nodes": nodes, "accessors": [], "bufferViews": [] });
        let mut figure = Self { json, bytes: Vec::new() };
        let attributes = json!({
            "POSITION": figure.floats("VEC3", CORNERS.map(|corner| corner.to_array()).as_flattened()),
            "NORMAL": figure.floats("VEC3", &[0.0, 0.0, 1.0].repeat(3)),
            "JOINTS_0": figure.integers("VEC4", &[0, 1, 0, 0].repeat(3)),
            "WEIGHTS_0": figure.weights([[1.0, 0.0], [0.0, 1.0], [0.5, 0.5]]),
        });
        let indices = figure.integers("SCALAR", &[0, 1, 2]);
        figure.json["meshes"] = json!([{ "primitives": [{ "attributes": attributes, "indices": indices }] }]);
        figure.json["skins"] = json!([{ "joints": [1, 2], "inverseBindMatrices": figure.binds([1.0, 2.0]) }]);
        let turns = [Quat::IDENTITY, Quat::from_rotation_z(std::f32::consts::FRAC_PI_2)].map(|turn| turn.to_array());
        figure.animate("rotation", "LINEAR", turns.as_flattened());
        figure
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, kind: &str, component: u32, numbers: usize, bytes: &[u8]) -> usize {
        let width = if kind == "MAT4" { 16 } else { kind.trim_start_matches("VEC").parse().unwrap_or(1) };
        let view = self.view(bytes);
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "type": kind, "count": numbers / width }),
        )
    }

    pub fn floats(&mut self, kind: &str, numbers: &[f32]) -> usize {
        self.accessor(kind, 5126, numbers.len(), &numbers.iter().flat_map(|one| one.to_le_bytes()).collect::<Vec<_>>())
    }

    pub fn integers(&mut self, kind: &str, numbers: &[u8]) -> usize {
        self.accessor(kind, 5121, numbers.len(), numbers)
    }

    pub fn weights(&mut self, pairs: [[f32; 2]; 3]) -> usize {
        self.floats("VEC4", pairs.map(|[a, b]| [a, b, 0.0, 0.0]).as_flattened())
    }

    pub fn binds(&mut self, heights: [f32; 2]) -> usize {
        self.floats("MAT4", heights.map(|y| Mat4::from_translation(Vec3::Y * -y).to_cols_array()).as_flattened())
    }

    /// Replaces the clip with one of the knee, keyed at 0 and 2 seconds.
    pub fn animate(&mut self, path: &str, interpolation: &str, values: &[f32]) {
        let (input, output) =
            (self.floats("SCALAR", &[0.0, 2.0]), self.floats(if path == "rotation" { "VEC4" } else { "VEC3" }, values));
        self.json["animations"] = json!([{
            "channels": [{ "sampler": 0, "target": { "node": 2, "path": path } }],
            "samplers": [{ "input": input, "output": output, "interpolation": interpolation }],
        }]);
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Gives it a morph that moves the last corner along Z, in a sparse accessor with no view of its own.
    pub fn add_morph(&mut self) {
        let (index, offset) = (self.view(&[2]), self.view(&[0f32, 0.0, 4.0].map(f32::to_le_bytes).concat()));
        let sparse = json!({ "count": 1, "indices": { "bufferView": index, "componentType": 5121 }, "values": { "bufferView": offset } });
        let target =
            self.push("accessors", json!({ "componentType": 5126, "type": "VEC3", "count": 3, "sparse": sparse }));
        self.primitive()["targets"] = json!([{ "POSITION": target }]);
        self.json["meshes"][0]["extras"] = json!({ "targetNames": ["smile"] });
    }

    pub fn text_with(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "uri": uri, "byteLength": self.bytes.len() }]);
        format!("{json:#}\n")
    }

    pub fn text(&self) -> String {
        self.text_with(&format!("data:;base64,{}", base64::engine::general_purpose::STANDARD.encode(&self.bytes)))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.bytes.len() }]);
        let mut text = json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let [all, first, second] =
            [28 + text.len() + self.bytes.len(), text.len(), self.bytes.len()].map(|n| (n as u32).to_le_bytes());
        [b"glTF\x02\0\0\0", &all[..], &first, b"JSON", &text, &second, b"BIN\0", &self.bytes].concat()
    }
}
