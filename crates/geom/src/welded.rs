//! A mesh without its seams, for the normals of its other shapes.

use glam::{Quat, Vec3};

use crate::Mesh;

/// Vertices at one place are one point of the surface if their normals agree to this cosine. Others meet at a crease.
const SMOOTH: f32 = 0.95;

/// A mesh that has normals, and which of its vertices are one point of the surface.
pub struct Welded<'a> {
    mesh: &'a Mesh,
    /// For each vertex, the one that stands for all that are the same point.
    points: Vec<u32>,
    /// For each point, the normals of its triangles, summed by area.
    sums: Vec<Vec3>,
}

fn area([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

impl<'a> Welded<'a> {
    /// Finds the seams.
    pub fn new(mesh: &'a Mesh) -> Self {
        let place = |vertex: &u32| (mesh.positions[*vertex as usize] + 0.0).to_array().map(f32::to_bits);
        let mut order: Vec<u32> = (0..mesh.positions.len() as u32).collect();
        order.sort_by_key(place);
        let mut points = vec![0; order.len()];
        for run in order.chunk_by(|a, b| place(a) == place(b)) {
            for &vertex in run {
                let agrees = |other: &&u32| mesh.normals[**other as usize].dot(mesh.normals[vertex as usize]) > SMOOTH;
                points[vertex as usize] = *run.iter().take(64).find(agrees).unwrap_or(&vertex);
            }
        }
        let mut sums = vec![Vec3::ZERO; order.len()];
        for (triangle, corners) in mesh.triangles.iter().zip(mesh.corners()) {
            triangle.iter().for_each(|&vertex| sums[points[vertex as usize] as usize] += area(corners));
        }
        Self { mesh, points, sums }
    }

    /// The normals with the vertices at other places. The mesh's own turn as those of its triangles do, so that
    /// whatever was sculpted into them stays.
    pub fn normals(&self, moved: &[Vec3]) -> Vec<Vec3> {
        let mut sums = self.sums.clone();
        for (triangle, before) in self.mesh.triangles.iter().zip(self.mesh.corners()) {
            let after = triangle.map(|vertex| moved[vertex as usize]);
            if after != before {
                triangle.iter().for_each(|&at| sums[self.points[at as usize] as usize] += area(after) - area(before));
            }
        }
        let turned = |(&point, &normal): (&u32, &Vec3)| {
            let (before, after) = (self.sums[point as usize], sums[point as usize]);
            match before.try_normalize().zip(after.try_normalize()).filter(|_| before != after) {
                Some((before, after)) if before.dot(after) > -0.9 => Quat::from_rotation_arc(before, after) * normal,
                Some((_, after)) => after,
                None => normal,
            }
        };
        self.points.iter().zip(&self.mesh.normals).map(turned).collect()
    }
}
