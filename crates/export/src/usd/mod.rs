//! Writes a USD layer a few prims at a time, as text or in the binary crate format.
//!
//! This is our own because the `openusd` crate holds a whole layer in memory, and either writes UsdSkel that OpenUSD
//! rejects (0.6) or stamps a version that OpenUSD 24.3 refuses (0.8). It writes only what a crowd needs.

mod binary;
mod packing;
mod prim;
mod text;
mod value;

use std::io;

pub use binary::BinaryWriter;
pub use prim::{Attribute, Prim};
pub use text::TextWriter;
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
