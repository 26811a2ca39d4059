//! Meshes, materials and BVHs.
//!
//! Internal to Walla: nothing here is stable. Use the crate `walla`.

mod aabb;
mod material;
mod mesh;
mod path;
mod shape;
mod tree;

pub use aabb::Aabb;
pub use material::{Material, Texture, Wrap, linear_from_srgb, srgb_from_linear};
pub use mesh::{Mesh, MeshPiece};
pub use path::Path;
pub use shape::{Region, Shape};
pub use tree::{BoxTree, Triangles};
