//! An OBJ's objects, whose corners index lists that the whole file shares.

use glam::{Vec2, Vec3};
use walla_geom::{RawMesh, Smoothing, UvSet};

/// The file's lists.
#[derive(Default)]
pub(super) struct Pools {
    pub positions: Vec<Vec3>,
    /// Beside `positions`, up to the last that has one.
    pub colors: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    /// Zero where the file's is no direction.
    pub normals: Vec<Vec3>,
}

#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub position: u32,
    pub uv: Option<u32>,
    pub normal: Option<u32>,
}

pub(super) struct Face {
    pub count: u32,
    pub material: u32,
    pub smoothing: Smoothing,
}

pub(super) struct Object {
    name: String,
    pub corners: Vec<Corner>,
    pub faces: Vec<Face>,
}

impl Object {
    pub fn named(name: String) -> Self {
        Self { name, corners: Vec::new(), faces: Vec::new() }
    }

    /// Which of the file's positions its points are.
    pub fn points(&self) -> Vec<u32> {
        used(self.corners.iter().map(|corner| corner.position)).0
    }

    pub fn into_raw(self, pools: &Pools) -> RawMesh {
        let Self { name, corners, faces } = self;
        let (points, indices) = used(corners.iter().map(|corner| corner.position));
        let uvs = corners.iter().any(|corner| corner.uv.is_some()).then(|| {
            let (uvs, indices) = used(corners.iter().map(|corner| corner.uv));
            let values = uvs.iter().map(|uv| uv.map_or(Vec2::ZERO, |at| pools.uvs[at as usize])).collect();
            UvSet { name: "st".into(), values, indices }
        });
        let color = |corner: &Corner| pools.colors.get(corner.position as usize).copied().unwrap_or(Vec3::ONE);
        RawMesh {
            name,
            points: points.iter().map(|&at| pools.positions[at as usize]).collect(),
            counts: faces.iter().map(|face| face.count).collect(),
            corners: indices,
            materials: faces.iter().map(|face| face.material).collect(),
            smoothing: faces.iter().map(|face| face.smoothing).collect(),
            normals: corners.iter().map(|it| it.normal.map_or(Vec3::ZERO, |at| pools.normals[at as usize])).collect(),
            colors: corners.iter().filter(|_| !pools.colors.is_empty()).map(color).collect(),
            uv_sets: uvs.into_iter().collect(),
            ..RawMesh::default()
        }
    }
}

/// The distinct indices in the file's order, and each one's place among those.
fn used<T: Ord + Copy>(indices: impl Iterator<Item = T> + Clone) -> (Vec<T>, Vec<u32>) {
    let mut distinct: Vec<T> = indices.clone().collect();
    distinct.sort_unstable();
    distinct.dedup();
    let places = indices.map(|index| distinct.partition_point(|&other| other < index) as u32).collect();
    (distinct, places)
}
