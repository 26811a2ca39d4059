//! A glTF file in memory, and checked access to its numbers.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use glam::Vec3;
use walla_base::{Diagnostic, Diagnostics, Error, Place, Result, files, limits};

use super::compression::{self, DRACO, MESHOPT};
use super::json;
use crate::budget::Budget;
use crate::sound::LARGEST_NUMBER;
use crate::text::Source;
use crate::texture::side_file;

const UNDERSTOOD: [&str; 8] = [
    DRACO,
    MESHOPT[0],
    MESHOPT[1],
    "EXT_texture_webp",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];
/// A GLB's header and the header of its first chunk.
const GLB_HEAD: usize = 20;

/// A list's name and an index in it, for messages.
pub(super) type Item<'a> = (&'a str, usize);

pub(super) struct Document<'a> {
    pub path: &'a Path,
    pub json: json::Root,
    pub budget: Budget,
    buffers: Vec<Vec<u8>>,
}

impl<'a> Document<'a> {
    pub fn open(path: &'a Path, diagnostics: &mut Diagnostics) -> Result<Self> {
        let bytes = files::read(path)?;
        let (text, mut binary) = if bytes.starts_with(b"glTF") { split_glb(path, &bytes)? } else { (bytes, None) };
        let budget = Budget::default();
        budget.earn(text.len());
        let mut document = Self { path, json: parse(path, text)?, budget, buffers: Vec::new() };
        let mut ignored: Vec<_> = document
            .json
            .extensions_used
            .iter()
            .chain(&document.json.extensions_required)
            .map(String::as_str)
            .collect();
        ignored.retain(|name| !UNDERSTOOD.contains(name));
        ignored.sort_unstable();
        ignored.dedup();
        let warning =
            |name: &&str| Diagnostic::warning(format!("the extension {name} is ignored")).at(Place::file(path));
        diagnostics.extend(ignored.iter().map(warning));
        for (index, buffer) in document.json.buffers.iter().enumerate() {
            let bytes = match &buffer.uri {
                // It stands in for what meshopt unpacks, and need not be there.
                _ if MESHOPT.iter().any(|name| buffer.extensions[name]["fallback"] == true) => Ok(Vec::new()),
                Some(uri) => document.fetch(uri),
                None => Ok(binary.take().unwrap_or_default()),
            };
            document.buffers.push(bytes.map_err(|error| error.or_at(&document.place(("buffer", index))))?);
        }
        document.budget.earn(document.buffers.iter().map(Vec::len).sum());
        compression::unpack(&mut document)?;
        Ok(document)
    }

    pub fn place(&self, (list, index): Item) -> Place {
        Place::within(self.path, format!("{list} {index}"))
    }

    pub fn error(&self, at: Item, cause: impl Into<String>) -> Error {
        Diagnostic::error(cause).at(self.place(at)).into()
    }

    pub fn warning(&self, at: Item, cause: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(cause).at(self.place(at))
    }

    /// An entry of one of the file's lists.
    pub fn get<'b, T>(&self, list: &'b [T], at: Item) -> Result<&'b T> {
        let cause = || format!("{} {} is used, but the file has only {}", at.0, at.1, list.len());
        list.get(at.1).ok_or_else(|| self.error(at, cause()))
    }

    /// The bytes that a URI holds or names.
    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(file) = file_of(self.path, uri) {
            return files::read(&file);
        }
        let Some((_, data)) = uri.split_once(";base64,").filter(|_| uri.starts_with("data:")) else {
            return Err(Diagnostic::error("its address is neither a file nor base64 data").into());
        };
        let lenient = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
        let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(data);
        Ok(decoded.map_err(|error| Diagnostic::error(format!("its base64 data is broken: {error}")))?)
    }

    pub fn view(&self, index: usize) -> Result<&[u8]> {
        let view = self.get(&self.json.buffer_views, ("buffer view", index))?;
        self.bytes(("buffer view", index), view.buffer, view.byte_offset, view.byte_length)
    }

    /// The part of a buffer that something names.
    pub fn bytes(&self, at: Item, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let whole = self.get(&self.buffers, ("buffer", buffer))?;
        let cause = || format!("it runs past the end of buffer {buffer}, which has {} bytes", whole.len());
        whole.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| self.error(at, cause()))
    }

    /// Gives a view of all of the new buffer.
    pub fn add_buffer(&mut self, bytes: Vec<u8>) -> json::View {
        let view = json::View { buffer: self.buffers.len(), byte_length: bytes.len(), ..json::View::default() };
        self.buffers.push(bytes);
        view
    }

    /// An accessor's elements of `N` finite numbers each.
    pub fn floats<const N: usize>(&self, index: usize) -> Result<Vec<[f32; N]>> {
        let elements = self.elements(index, |number| number as f32)?;
        match elements.iter().position(|element| !element.iter().all(|number| number.abs() <= LARGEST_NUMBER)) {
            Some(at) => {
                Err(self.error(("accessor", index), format!("element {at} is not a finite number, or is huge")))
            }
            None => Ok(elements),
        }
    }

    pub fn vectors(&self, index: usize) -> Result<Vec<Vec3>> {
        Ok(self.floats(index)?.into_iter().map(Vec3::from).collect())
    }

    /// An accessor's elements of `N` numbers each, with its sparse part applied.
    pub fn elements<T: Copy, const N: usize>(&self, index: usize, convert: impl Fn(f64) -> T) -> Result<Vec<[T; N]>> {
        let at = ("accessor", index);
        let accessor = self.get(&self.json.accessors, at)?;
        let widths = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        if !widths.contains(&(accessor.r#type.as_str(), N)) {
            return Err(self.error(at, format!("its type is {:?} where {N} numbers are needed", accessor.r#type)));
        }
        let component =
            |code| Component::new(code).ok_or_else(|| self.error(at, format!("{code} is no component type")));
        let kind = Component { normalized: accessor.normalized, ..component(accessor.component_type)? };
        let element = |bytes: &[u8]| std::array::from_fn(|lane| convert(kind.read(&bytes[lane * kind.size..])));
        let mut elements: Vec<[T; N]> = if let Some(view) = accessor.buffer_view {
            self.run(at, view, accessor.byte_offset, accessor.count, N * kind.size)?.map(element).collect()
        } else {
            // Zeros take no room in the file, but they always stand beside elements that do.
            if accessor.count > self.buffers.iter().map(Vec::len).sum::<usize>() {
                return Err(self.error(at, format!("its count of {} is far beyond the file's size", accessor.count)));
            }
            limits::VERTICES.check(accessor.count as u64).map_err(|error| error.or_at(&self.place(at)))?;
            vec![[convert(0.0); N]; accessor.count]
        };
        if let Some(json::Sparse { count, indices, values }) = &accessor.sparse {
            let index_kind = component(indices.component_type)?;
            let indices = self.run(at, indices.buffer_view, indices.byte_offset, *count, index_kind.size)?;
            let values = self.run(at, values.buffer_view, values.byte_offset, *count, N * kind.size)?;
            for (index, value) in indices.zip(values) {
                let slot = elements.get_mut(index_kind.read(index) as usize);
                *slot.ok_or_else(|| self.error(at, "a sparse index is out of range"))? = element(value);
            }
        }
        Ok(elements)
    }

    /// The bytes from the start of each of `count` elements, all of which lie within their view.
    fn run(
        &self,
        at: Item,
        view: usize,
        offset: usize,
        count: usize,
        size: usize,
    ) -> Result<impl Iterator<Item = &[u8]>> {
        let bytes = self.view(view)?.get(offset..).unwrap_or_default();
        let stride = self.json.buffer_views[view].byte_stride.max(size);
        if count > 0 && (count - 1).saturating_mul(stride).saturating_add(size) > bytes.len() {
            return Err(self.error(at, format!("its {count} elements run past the end of buffer view {view}")));
        }
        Ok(bytes.chunks(stride).take(count))
    }
}

#[derive(Clone, Copy)]
struct Component {
    code: u32,
    size: usize,
    normalized: bool,
}

impl Component {
    fn new(code: u32) -> Option<Self> {
        let size = match code {
            5120 | 5121 => 1,
            5122 | 5123 => 2,
            5125 | 5126 => 4,
            _ => return None,
        };
        Some(Self { code, size, normalized: false })
    }

    #[inline]
    fn read(self, b: &[u8]) -> f64 {
        let (number, largest): (f64, f64) = match self.code {
            5120 => ((b[0] as i8).into(), 127.0),
            5121 => (b[0].into(), 255.0),
            5122 => (i16::from_le_bytes([b[0], b[1]]).into(), 32767.0),
            5123 => (u16::from_le_bytes([b[0], b[1]]).into(), 65535.0),
            5125 => return u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
            _ => return f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
        };
        if self.normalized { (number / largest).max(-1.0) } else { number }
    }
}

/// The buffers and images that are files of their own. Of a GLB, only the JSON is read.
pub(crate) fn side_files(path: &Path) -> Vec<PathBuf> {
    let text = || {
        let mut file = File::open(path).ok().filter(|_| path.is_file())?;
        let mut head = [0; GLB_HEAD];
        if file.read_exact(&mut head).is_err() || !head.starts_with(b"glTF") {
            return files::read(path).ok();
        }
        let mut text = Vec::new();
        file.take(word_at(&head, 12)? as u64).read_to_end(&mut text).ok().map(|_| text)
    };
    let json = text().and_then(|text| parse(path, text).ok()).unwrap_or_default();
    let uris = json.buffers.iter().map(|buffer| &buffer.uri).chain(json.images.iter().map(|image| &image.uri));
    uris.flatten().filter_map(|uri| file_of(path, uri)).collect()
}

fn word_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// The JSON chunk, and the binary one if there is one.
fn split_glb(path: &Path, bytes: &[u8]) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
    let fault = |at: usize, cause: &str| Diagnostic::error(cause).at(Place::within(path, format!("byte {at}")));
    if word_at(bytes, 4).is_some_and(|version| version != 2) {
        return Err(fault(4, "this is not version 2 of glTF").into());
    }
    let chunk = |at: usize| {
        let body = word_at(bytes, at).and_then(|length| bytes.get(at + 8..)?.get(..length));
        body.map(<[u8]>::to_vec).ok_or_else(|| fault(at, "the file is cut short: this chunk runs past its end"))
    };
    let text = chunk(12)?;
    let next = GLB_HEAD + text.len();
    Ok((text, (next < bytes.len()).then(|| chunk(next)).transpose()?))
}

fn parse(path: &Path, bytes: Vec<u8>) -> Result<json::Root> {
    let text = files::decode_text(bytes);
    let text = text.trim_end_matches(|c: char| c == '\0' || c.is_whitespace());
    if text.is_empty() {
        return Err(Diagnostic::error("this file is empty").into());
    }
    let root: json::Root = serde_json::from_str(text).map_err(|error| {
        let cause = error.to_string();
        let cause = if error.is_eof() { "it is cut short" } else { cause.split(" at line ").next().unwrap_or(&cause) };
        Diagnostic::error(format!("this is not valid glTF 2: {cause}")).at(Source { path, text }.json_place(&error))
    })?;
    if !root.asset.version.starts_with('2') {
        return Err(Diagnostic::error("this is not version 2 of glTF").into());
    }
    Ok(root)
}

/// The file that a URI names, unless it is data or an address on a network.
fn file_of(from: &Path, uri: &str) -> Option<PathBuf> {
    let uri = uri.strip_prefix("file://").unwrap_or(uri);
    if uri.starts_with("data:") || uri.contains("://") {
        return None;
    }
    let decoded = side_file(from, &percent_encoding::percent_decode_str(uri).decode_utf8_lossy());
    Some(if decoded.is_file() { decoded } else { side_file(from, uri) })
}
