//! The things that stand still.

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};
use walla_base::Space;
use walla_geom::{Aabb, Material, Mesh};

/// Meshes in world space, one for each object of the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Set {
    /// The objects.
    pub meshes: Vec<Mesh>,
    /// What the meshes' pieces index.
    pub materials: Vec<Material>,
}

impl Set {
    /// The box around everything.
    pub fn bounds(&self) -> Aabb {
        self.meshes.iter().fold(Aabb::EMPTY, |all, mesh| all.union(mesh.bounds()))
    }

    /// Every triangle's corners.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.meshes.iter().flat_map(Mesh::corners)
    }

    /// Brings a set from its file's space into Walla's.
    pub fn convert_from(&mut self, space: Space) {
        let walla_from_file = Affine3A::from_mat3(space.upright() * space.metres_per_unit as f32);
        self.meshes.iter_mut().for_each(|mesh| mesh.transform(&walla_from_file));
    }
}
