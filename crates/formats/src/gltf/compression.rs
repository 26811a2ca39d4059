//! Draco and meshopt. What they hold is unpacked into buffers of its own, so the rest of the reader sees a plain file.

use std::ffi::{c_int, c_void};

use draco_core::{DecoderBuffer, MeshDecoder};
use meshopt::ffi;
use serde::Deserialize;
use walla_base::{Result, limits};

use super::document::Document;
use super::json;

pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
pub(super) const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
/// meshopt packs a block of zeros no smaller than this share.
const GREATEST_RATIO: usize = 2048;
const FLOAT: u32 = 5126;
const UNSIGNED: u32 = 5125;

pub(super) fn unpack(file: &mut Document) -> Result<()> {
    for index in 0..file.json.buffer_views.len() {
        let view = &file.json.buffer_views[index];
        let Some(given) = MESHOPT.iter().find_map(|name| view.extensions.get(name)) else { continue };
        let damaged = || file.error(("buffer view", index), "its meshopt data is damaged");
        let packed = json::Meshopt::deserialize(given).map_err(|_| damaged())?;
        let source = file.bytes(("buffer view", index), packed.buffer, packed.byte_offset, packed.byte_length)?;
        let (bytes, byte_stride) = (from_meshopt(&packed, source).ok_or_else(damaged)?, view.byte_stride);
        file.json.buffer_views[index] = json::View { byte_stride, ..file.add_buffer(bytes) };
    }
    for mesh in 0..file.json.meshes.len() {
        (0..file.json.meshes[mesh].primitives.len()).try_for_each(|primitive| from_draco(file, mesh, primitive))?;
    }
    Ok(())
}

#[expect(unsafe_code, reason = "the crate's safe functions need the size of a vertex at compile time")]
fn from_meshopt(packed: &json::Meshopt, source: &[u8]) -> Option<Vec<u8>> {
    type Decode = unsafe extern "C" fn(*mut c_void, usize, usize, *const u8, usize) -> c_int;
    type Filter = unsafe extern "C" fn(*mut c_void, usize, usize);
    let (count, stride) = (packed.count, packed.byte_stride);
    let decode: Decode = match (packed.mode.as_str(), stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => ffi::meshopt_decodeVertexBuffer,
        ("TRIANGLES", 2 | 4) if count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => return None,
    };
    let filter: Option<Filter> = match (packed.filter.as_str(), stride) {
        ("" | "NONE", _) => None,
        ("OCTAHEDRAL", 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
        ("QUATERNION", 8) => Some(ffi::meshopt_decodeFilterQuat),
        ("COLOR", 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
        ("EXPONENTIAL", _) if stride % 4 == 0 => Some(ffi::meshopt_decodeFilterExp),
        _ => return None,
    };
    let size = count.checked_mul(stride).filter(|&size| size / GREATEST_RATIO <= source.len())?;
    limits::FILE_BYTES.check(size as u64).ok()?;
    let mut words = vec![0u32; size.div_ceil(4)];
    let into = words.as_mut_ptr().cast();
    // SAFETY: `words` has `count * stride` bytes, aligned for the widest component, and the stride and the count are
    // ones that the functions accept. They check `source` against its length themselves.
    unsafe {
        (decode(into, count, stride, source.as_ptr(), source.len()) == 0).then_some(())?;
        filter.inspect(|filter| filter(into, count, stride));
    }
    Some(words.iter().flat_map(|word| word.to_ne_bytes()).take(size).collect())
}

/// Gives a primitive new accessors for what it holds as Draco.
fn from_draco(file: &mut Document, mesh: usize, primitive: usize) -> Result<()> {
    let Some(given) = file.json.meshes[mesh].primitives[primitive].extensions.get(DRACO) else { return Ok(()) };
    let damaged = |file: &Document| file.error(("mesh", mesh), "its Draco data is damaged");
    let (packed, mut decoded) = (json::Draco::deserialize(given).map_err(|_| damaged(file))?, draco_core::Mesh::new());
    let mut source = DecoderBuffer::new(file.view(packed.buffer_view)?);
    MeshDecoder::new().decode(&mut source, &mut decoded).map_err(|_| damaged(file))?;
    let count = decoded.num_points();
    limits::VERTICES.check(count as u64).map_err(|error| error.or_at(&file.place(("mesh", mesh))))?;
    for (name, id) in packed.attributes {
        let Some(&declared) = file.json.meshes[mesh].primitives[primitive].attributes.get(&name) else { continue };
        let declared = file.get(&file.json.accessors, ("accessor", declared))?;
        let attribute = decoded.attribute_by_unique_id(id as u32).ok_or_else(|| damaged(file))?;
        let largest = match declared.component_type {
            _ if !declared.normalized => 1.0,
            5120 => 127.0,
            5121 => 255.0,
            5122 => 32767.0,
            _ => 65535.0,
        };
        let values = attribute.read_f32s(count, attribute.num_components().into());
        let bytes = values.iter().flat_map(|value| (value / largest).to_le_bytes()).collect();
        let accessor = add_accessor(file, bytes, (FLOAT, declared.r#type.clone()), count);
        file.json.meshes[mesh].primitives[primitive].attributes.insert(name, accessor);
    }
    let corners = decoded.faces().iter().flatten().flat_map(|point| point.0.to_le_bytes()).collect();
    let indices = add_accessor(file, corners, (UNSIGNED, "SCALAR".into()), 3 * decoded.num_faces());
    let own = &mut file.json.meshes[mesh].primitives[primitive];
    (own.indices, own.mode) = (Some(indices), None);
    Ok(())
}

fn add_accessor(file: &mut Document, bytes: Vec<u8>, (component_type, r#type): (u32, String), count: usize) -> usize {
    let (view, buffer_view) = (file.add_buffer(bytes), Some(file.json.buffer_views.len()));
    file.json.buffer_views.push(view);
    file.json.accessors.push(json::Accessor { buffer_view, component_type, count, r#type, ..Default::default() });
    file.json.accessors.len() - 1
}
