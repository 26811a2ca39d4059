//! `.wpc`, Walla's point cache: meshes' points on every frame, each within a stated bound. docs/baking.md has the layout.

mod numbers;
mod patch;
mod read;
mod write;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use walla_base::{Format, FrameRange, Space};

pub use read::PointCache;
pub use write::{Object, Shown, Writer};

/// Its files' extension.
pub const EXTENSION: &str = "wpc";
const MAGIC: &[u8; 8] = b"WALLAPTS";
const FORMAT: Format = Format { name: "point cache", version: 1 };
/// The most frames in a chunk, which decodes alone.
const CHUNK_FRAMES: usize = 128;

/// What all of a cache's objects have in common.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// Their units and up axis, if those are known.
    pub space: Option<Space>,
    /// Frames a second.
    pub rate: f64,
}

/// Bytes of the file.
type Block = Range<u64>;

#[derive(Serialize, Deserialize)]
struct Index {
    #[serde(flatten)]
    header: Header,
    /// Faces and texture coordinates, which objects share.
    shapes: Vec<Shape>,
    objects: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Shape {
    uv_sets: Vec<String>,
    is_clockwise: bool,
    block: Block,
}

/// An agent, or whatever else moves as one.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// An agent's ID, or a file's stem.
    pub name: String,
    /// The frames that it is there for.
    pub frames: FrameRange,
    /// No point is further than this from its source, in the file's units.
    pub bound: f32,
    /// Each mesh's name, and its index among the shapes.
    pub meshes: Vec<(String, usize)>,
    /// Its hidden faces, and each point's patch.
    layout: Block,
    chunks: Vec<Block>,
}

/// The first frame and the length of each of an object's chunks, which are as even as they can be.
fn chunks(frames: FrameRange) -> impl Iterator<Item = (i32, usize)> {
    let count = frames.count() as usize;
    let length = count.div_ceil(count.div_ceil(CHUNK_FRAMES));
    (0..count).step_by(length).map(move |at| (frames.first + at as i32, length.min(count - at)))
}

/// Each patch's points, in order.
fn members(patches: &[u32]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..patches.len()).collect();
    order.sort_by_key(|&point| patches[point]);
    order.chunk_by(|&a, &b| patches[a] == patches[b]).map(<[_]>::to_vec).collect()
}
