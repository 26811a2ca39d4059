//! The things that stand still.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_geom::{Aabb, Material, Mesh};

/// What an object of a set is to the crowd.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SetRole {
    /// Walked on where it is level enough, and walked round elsewhere.
    #[default]
    Ground,
    /// Walked round, however low it is.
    Obstacle,
    /// Only seen.
    Scenery,
}

/// Meshes in world space, one for each object of the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Set {
    /// The objects.
    pub meshes: Vec<Mesh>,
    /// What the meshes' pieces index.
    pub materials: Vec<Material>,
    /// Beside the meshes. Those beyond its end are ground.
    pub roles: Vec<SetRole>,
}

impl Set {
    /// A set that is all ground.
    pub fn new(meshes: Vec<Mesh>, materials: Vec<Material>) -> Self {
        Self { meshes, materials, roles: Vec::new() }
    }

    /// The box around everything.
    pub fn bounds(&self) -> Aabb {
        self.meshes.iter().fold(Aabb::EMPTY, |all, mesh| all.union(mesh.bounds()))
    }

    /// A round point near its middle, about which its own keep their precision. For a set near the world's origin it is
    /// that, which keeps small heights exact.
    pub fn origin(&self) -> Vec3 {
        (self.bounds().centre() / 1024.0).round() * 1024.0
    }

    /// Every triangle's corners.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.meshes.iter().flat_map(Mesh::corners)
    }

    /// Each object and its role.
    pub fn objects(&self) -> impl Iterator<Item = (&Mesh, SetRole)> {
        self.meshes.iter().zip(self.roles.iter().copied().chain(std::iter::repeat(SetRole::Ground)))
    }

    /// The objects that the crowd meets: all but the scenery.
    pub fn solids(&self) -> impl Iterator<Item = (&Mesh, SetRole)> {
        self.objects().filter(|(_, role)| *role != SetRole::Scenery)
    }

    /// The box around the ground.
    pub fn ground_bounds(&self) -> Aabb {
        let ground = self.objects().filter(|(_, role)| *role == SetRole::Ground);
        ground.fold(Aabb::EMPTY, |all, (mesh, _)| all.union(mesh.bounds()))
    }

    /// Takes in another set's objects.
    pub fn add(&mut self, mut other: Self) {
        let pieces = other.meshes.iter_mut().flat_map(|mesh| &mut mesh.pieces);
        pieces.for_each(|piece| piece.material += self.materials.len() as u32);
        self.roles.resize(self.meshes.len(), SetRole::Ground);
        self.roles.extend(other.roles);
        self.meshes.extend(other.meshes);
        self.materials.extend(other.materials);
    }
}
