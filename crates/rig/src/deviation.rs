//! Measures how far a coarse level strays from its source.

use glam::Vec3;

use crate::SkinnedMesh;
use crate::topology::Faces;

/// Points on the source, spread evenly by area.
const SAMPLES: usize = 600;
/// The greatest distance would be that of a lost fingertip or tooth, which no one sees at that size.
const PERCENTILE: usize = 95;

/// The distance from `coarse` within which nearly all of the source's area lies.
pub(crate) fn measure(meshes: &[SkinnedMesh], coarse: &[Faces]) -> f32 {
    let triangles = meshes.iter().zip(coarse).flat_map(|(part, faces)| {
        faces.triangles.iter().map(|corners| corners.map(|vertex| part.mesh.positions[vertex as usize]))
    });
    // Sorted by their middles' height, a point's own triangle is met early, and its distance rules out the rest.
    let mut balls: Vec<_> = triangles.map(Ball::around).collect();
    balls.sort_by(|a, b| a.centre.y.total_cmp(&b.centre.y));
    let distance = |point: Vec3| {
        let (below, above) = balls.split_at(balls.partition_point(|ball| ball.centre.y < point.y));
        above.iter().chain(below.iter().rev()).fold(f32::MAX, |least, ball| {
            let reach = least + ball.radius;
            if ball.centre.distance_squared(point) < reach * reach { least.min(ball.distance(point)) } else { least }
        })
    };
    let mut distances: Vec<f32> = samples(meshes).into_iter().map(distance).collect();
    distances.sort_by(f32::total_cmp);
    distances.get(distances.len() * PERCENTILE / 100).copied().unwrap_or(0.0)
}

fn samples(meshes: &[SkinnedMesh]) -> Vec<Vec3> {
    let triangles = || meshes.iter().flat_map(|part| part.mesh.corners());
    let area = |[a, b, c]: [Vec3; 3]| f64::from((b - a).cross(c - a).length());
    let spacing = triangles().map(area).sum::<f64>() / SAMPLES as f64;
    let (mut points, mut passed) = (Vec::new(), 0.0);
    for corners @ [a, b, c] in triangles() {
        passed += area(corners);
        while (points.len() as f64 + 0.5) * spacing < passed {
            points.push((a + b + c + 3.0 * corners[points.len() % 3]) / 6.0);
        }
    }
    points
}

/// A triangle in a sphere.
struct Ball {
    corners: [Vec3; 3],
    centre: Vec3,
    radius: f32,
}

impl Ball {
    fn around(corners: [Vec3; 3]) -> Self {
        let centre = corners.iter().sum::<Vec3>() / 3.0;
        Self { corners, centre, radius: corners.iter().map(|corner| corner.distance(centre)).fold(0.0, f32::max) }
    }

    /// From the triangle itself.
    fn distance(&self, point: Vec3) -> f32 {
        walla_geom::nearest_on(self.corners.map(|corner| corner - point), Vec3::ZERO).length()
    }
}
