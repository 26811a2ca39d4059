//! Writes a USD layer a few prims at a time, as text or in the binary crate format.
//!
//! This is our own because the `openusd` crate holds a whole layer in memory, and either writes UsdSkel that OpenUSD
//! rejects (0.6) or stamps a version that OpenUSD 24.3 refuses (0.8). It writes only what a crowd needs.

mod binary;
mod packing;
mod prim;
mod text;
mod value;

use std::io::{self, Seek, Write};
use std::path::Path;

use walla_base::files::AtomicFile;
use walla_base::{Axis, Diagnostic, FrameRange, Result, Space, files};

use binary::BinaryWriter;
pub use prim::{Attribute, Prim, Reference, Specifier};
use text::TextWriter;
pub use value::{Kind, Value};

/// A layer's own metadata.
pub type Header = [(&'static str, Value)];

/// Where prims go, in the order of the hierarchy.
pub trait LayerWriter {
    /// Writes a prim, and makes it the parent of what follows.
    fn open(&mut self, prim: &Prim) -> io::Result<()>;
    /// Goes back to the open prim's parent.
    fn close(&mut self) -> io::Result<()>;
    /// Writes whole prims.
    fn add(&mut self, prims: &[Prim]) -> io::Result<()>;
    /// Ends the layer, once every prim is closed.
    fn finish(&mut self) -> io::Result<()>;
}

/// Whether a file's name is a layer's.
pub fn is_layer(path: &Path) -> bool {
    ["usda", "usdc", "usd"].contains(&files::extension(path).as_str())
}

/// Begins a layer of the kind that `path` names, with its space and its frames a second. Its default prim is `World`.
pub fn layer<'w>(
    out: impl Write + Seek + 'w,
    path: &Path,
    (space, rate): (Space, f64),
    frames: FrameRange,
) -> io::Result<Box<dyn LayerWriter + 'w>> {
    let header = [
        ("defaultPrim", Value::token("World")),
        ("startTimeCode", f64::from(frames.first).into()),
        ("endTimeCode", f64::from(frames.last).into()),
        ("framesPerSecond", rate.into()),
        ("timeCodesPerSecond", rate.into()),
        ("metersPerUnit", space.metres_per_unit.into()),
        // USD can name no other axis. The points are in the shot's space all the same.
        ("upAxis", Value::token(if space.up == Axis::Z { "Z" } else { "Y" })),
    ];
    Ok(match files::extension(path) == "usda" {
        true => Box::new(TextWriter::new(out, &header)?),
        false => Box::new(BinaryWriter::new(out, &header)?),
    })
}

/// Writes a layer that has one prim at its root into the file that will be `path`.
pub fn write_whole(
    file: &mut AtomicFile,
    path: &Path,
    clock: (Space, f64),
    frames: FrameRange,
    root: Prim,
) -> Result<()> {
    let written =
        layer(file, path, clock, frames).and_then(|mut layer| layer.add(&[root]).and_then(|()| layer.finish()));
    Ok(written.map_err(|error| Diagnostic::io("write", path, &error))?)
}
