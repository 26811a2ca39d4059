//! What the stock buildings, vehicles and props are made with.

pub mod finishes;
pub mod mason;

use walla_geom::Mesh;
use walla_scene::Set;

/// A set of a mason's meshes, with only the finishes that they have.
pub fn with_finishes(mut meshes: Vec<Mesh>) -> Set {
    let mut used: Vec<u32> = meshes.iter().flat_map(|mesh| &mesh.pieces).map(|piece| piece.material).collect();
    used.sort_unstable();
    used.dedup();
    let pieces = meshes.iter_mut().flat_map(|mesh| &mut mesh.pieces);
    pieces.for_each(|piece| piece.material = used.partition_point(|&other| other < piece.material) as u32);
    let all = finishes::materials();
    Set::new(meshes, used.iter().map(|&index| all[index as usize].clone()).collect())
}
