//! Meshes, materials, images, paths, regions and BVHs.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod aabb;
pub mod images;
mod material;
mod mesh;
mod path;
mod polygons;
mod raw;
mod sequence;
mod shape;
mod tree;
mod triangles;
mod welded;

pub use aabb::Aabb;
pub use material::{Map, MapInput, Material, Texture, Wrap, along_ramp, linear_from_srgb, srgb_from_linear};
pub use mesh::{Mesh, MeshPiece};
pub use path::Path;
pub use polygons::{Polygons, Subdivision, UvSet};
pub use raw::{RawMesh, Smoothing};
pub use sequence::Sequence;
pub use shape::{Region, Shape};
pub use tree::BoxTree;
pub use triangles::{Triangles, nearest_on, running_areas, weights_at};
pub use welded::Welded;
