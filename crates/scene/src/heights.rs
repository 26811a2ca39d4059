//! Ground from a grid of heights.

use glam::{UVec2, Vec2, Vec3};
use walla_geom::{Mesh, MeshPiece};

/// A mesh of `counts` vertices along x and z, at least two each way, with material 0. `point` gives each vertex from
/// its place in the unit square, whose (0, 0) is toward -X and -Z: an image's top left.
pub fn height_mesh(name: &str, counts: UVec2, point: impl Fn(Vec2) -> Vec3) -> Mesh {
    let places = || (0..counts.y).flat_map(|z| (0..counts.x).map(move |x| UVec2::new(x, z)));
    let share = |at: UVec2| at.as_vec2() / (counts - 1).as_vec2();
    let halves = |at: UVec2| {
        let [a, b, c, d] = [0, 1, counts.x, counts.x + 1].map(|offset| at.y * counts.x + at.x + offset);
        [[a, c, b], [b, c, d]]
    };
    let triangles: Vec<_> = places().filter(|at| at.cmplt(counts - 1).all()).flat_map(halves).collect();
    let mut mesh = Mesh {
        name: name.to_owned(),
        positions: places().map(share).map(point).collect(),
        uvs: places().map(share).map(|at| Vec2::new(at.x, 1.0 - at.y)).collect(),
        pieces: vec![MeshPiece { triangles: 0..triangles.len() as u32, material: 0 }],
        triangles,
        ..Mesh::default()
    };
    mesh.compute_normals();
    mesh
}
