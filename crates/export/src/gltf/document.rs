//! A glTF file as it is written: its lists as text, and its buffer in a scratch file, so that a crowd fits in memory.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use serde_json::{Value, json};
use walla_base::files::{self, AtomicFile};
use walla_base::{Diagnostic, Place, Result};

use crate::promoted::{FINAL, KEYS};

pub const VERTICES: Option<u32> = Some(34962);
pub const INDICES: Option<u32> = Some(34963);

/// A number that an accessor can hold.
pub trait Component: bytemuck::Pod {
    const CODE: u32;
}

impl Component for u16 {
    const CODE: u32 = 5123;
}

impl Component for u32 {
    const CODE: u32 = 5125;
}

impl Component for f32 {
    const CODE: u32 = 5126;
}

pub struct Document<'a> {
    path: &'a Path,
    /// By name: the items with commas between them, and how many.
    lists: BTreeMap<&'static str, (String, usize)>,
    /// What has been added to be shared, by a hash of its list and its content.
    known: HashMap<blake3::Hash, usize>,
    buffer: BufWriter<File>,
    length: u64,
    /// The first fault in writing the buffer.
    failure: Option<io::Error>,
}

impl<'a> Document<'a> {
    pub fn new(path: &'a Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let scratch = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        let buffer = BufWriter::new(scratch.map_err(|error| Diagnostic::io("write", path, &error))?);
        Ok(Self { path, lists: BTreeMap::new(), known: HashMap::new(), buffer, length: 0, failure: None })
    }

    /// The index that the next item of a list gets.
    pub fn next(&self, list: &str) -> usize {
        self.lists.get(list).map_or(0, |list| list.1)
    }

    /// Adds an item. Its nulls and empty lists, which glTF forbids, are left out.
    pub fn add(&mut self, list: &'static str, item: Value) -> usize {
        self.add_text(list, &pruned(item).to_string())
    }

    fn add_text(&mut self, list: &'static str, item: &str) -> usize {
        let (text, count) = self.lists.entry(list).or_default();
        *text += if *count == 0 { "" } else { "," };
        *text += item;
        *count += 1;
        *count - 1
    }

    /// Adds an item, unless it is there already.
    pub fn share(&mut self, list: &'static str, item: Value) -> usize {
        self.once(&[list.as_bytes(), item.to_string().as_bytes()], |file| file.add(list, item))
    }

    fn once(&mut self, content: &[&[u8]], add: impl FnOnce(&mut Self) -> usize) -> usize {
        let mut hasher = blake3::Hasher::new();
        content.iter().for_each(|part| _ = hasher.update(part));
        let hash = hasher.finalize();
        let index = self.known.get(&hash).copied().unwrap_or_else(|| add(self));
        *self.known.entry(hash).or_insert(index)
    }

    /// A view of some bytes, which are stored once.
    pub fn view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        self.once(&[&target.unwrap_or(0).to_le_bytes(), bytes], |file| {
            let view = json!({ "buffer": 0, "byteOffset": file.length, "byteLength": bytes.len(), "target": target });
            let padding = &[0; 3][..bytes.len().next_multiple_of(4) - bytes.len()];
            let written = file.buffer.write_all(bytes).and_then(|()| file.buffer.write_all(padding));
            (file.failure, file.length) =
                (file.failure.take().or(written.err()), file.length + (bytes.len() + padding.len()) as u64);
            file.add("bufferViews", view)
        })
    }

    /// An accessor of some elements. There is at least one.
    pub fn accessor<T: Component, const N: usize>(&mut self, elements: &[[T; N]], target: Option<u32>) -> usize {
        let accessor = self.described(elements, target);
        self.share("accessors", accessor)
    }

    /// The same with its bounds, which positions and times need.
    pub fn bounded<const N: usize>(&mut self, elements: &[[f32; N]], target: Option<u32>) -> usize {
        let accessor = self.described(elements, target);
        self.share("accessors", with_bounds(accessor, elements.iter().copied()))
    }

    /// `count` vectors that are zero but at some rising indices. There is at least one of those.
    pub fn sparse(&mut self, count: usize, indices: &[u32], values: &[[f32; 3]]) -> usize {
        let [which, what] =
            [bytemuck::cast_slice(indices), bytemuck::cast_slice(values)].map(|bytes| self.view(bytes, None));
        let sparse = json!({ "count": indices.len(), "indices": { "bufferView": which, "componentType": u32::CODE }, "values": { "bufferView": what } });
        let accessor = json!({ "componentType": f32::CODE, "type": "VEC3", "count": count, "sparse": sparse });
        self.share(
            "accessors",
            with_bounds(accessor, values.iter().copied().chain((indices.len() < count).then_some([0.0; 3]))),
        )
    }

    fn described<T: Component, const N: usize>(&mut self, elements: &[[T; N]], target: Option<u32>) -> Value {
        let kind = match N {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{N}"),
        };
        let view = self.view(bytemuck::cast_slice(elements.as_flattened()), target);
        json!({ "bufferView": view, "componentType": T::CODE, "type": kind, "count": elements.len() })
    }

    /// Writes a `.glb`, or a `.gltf` with its buffer beside it.
    pub fn finish(mut self, name: &str, roots: Vec<usize>) -> Result<()> {
        let (path, is_binary) = (self.path, files::extension(self.path) == "glb");
        let beside = path.with_extension("bin");
        let uri = files::name_as_url(&beside);
        self.add("scenes", json!({ "name": name, "nodes": roots }));
        if self.length > 0 {
            self.add("buffers", json!({ "byteLength": self.length, "uri": (!is_binary).then_some(uri) }));
        }
        let mut text =
            format!(r#"{{"asset":{{"version":"2.0","generator":"Walla {}"}},"scene":0"#, env!("CARGO_PKG_VERSION"));
        let names = if self.lists.contains_key(ANIMATIONS[1][0]) { [FINAL, KEYS] } else { [name; 2] };
        for (lists, name) in ANIMATIONS.into_iter().zip(names) {
            if let [Some((channels, _)), Some((samplers, _))] = lists.map(|list| self.lists.remove(list)) {
                let own =
                    format!(r#"{{"name":{},"channels":[{channels}],"samplers":[{samplers}]}}"#, Value::from(name));
                self.add_text("animations", &own);
            }
        }
        self.lists.into_iter().for_each(|(list, (items, _))| text += &format!(r#","{list}":[{items}]"#));
        text += "}";
        text += &" ".repeat(text.len().next_multiple_of(4) - text.len());

        let failed = |error: io::Error| Diagnostic::io("write", path, &error);
        let mut buffer =
            self.failure.map_or_else(|| self.buffer.into_inner().map_err(|it| it.into_error()), Err).map_err(failed)?;
        let mut out = AtomicFile::create(if is_binary { path } else { &beside })?;
        if is_binary {
            let Ok(whole) = u32::try_from(20 + text.len() as u64 + self.length + if self.length > 0 { 8 } else { 0 })
            else {
                let error = Diagnostic::error("this crowd is over the 4 GB that a .glb can hold").at(Place::file(path));
                return Err(error.hint("export fewer agents or frames, or as .gltf or .usdc").into());
            };
            let [whole, first, second] = [whole, text.len() as u32, self.length as u32].map(u32::to_le_bytes);
            let head: [&[u8]; 7] = [b"glTF\x02\0\0\0", &whole, &first, b"JSON", text.as_bytes(), &second, b"BIN\0"];
            head[..if self.length > 0 { 7 } else { 5 }]
                .iter()
                .try_for_each(|part| out.write_all(part))
                .map_err(failed)?;
        }
        buffer.rewind().and_then(|()| io::copy(&mut buffer, &mut out)).map_err(failed)?;
        if is_binary {
            return out.commit();
        }
        let mut main = AtomicFile::create(path)?;
        main.write_all(text.as_bytes()).and_then(|()| main.flush()).map_err(failed)?;
        out.commit().and_then(|()| main.commit())
    }
}

/// The lists of each animation's channels and samplers. Only a promoted agent has the second.
pub const ANIMATIONS: [[&str; 2]; 2] = [["channels", "curves"], ["keyed channels", "keyed curves"]];

fn with_bounds<const N: usize>(mut accessor: Value, elements: impl Iterator<Item = [f32; N]> + Clone) -> Value {
    for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
        accessor[key] =
            (0..N).map(|lane| elements.clone().map(|element| element[lane]).reduce(pick).map(f64::from)).collect();
    }
    accessor
}

fn pruned(value: Value) -> Value {
    match value {
        Value::Object(all) => {
            let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
            Value::Object(
                all.into_iter()
                    .filter(|(_, value)| !is_empty(value))
                    .map(|(key, value)| (key, pruned(value)))
                    .collect(),
            )
        }
        Value::Array(all) => all.into_iter().map(pruned).collect(),
        other => other,
    }
}
