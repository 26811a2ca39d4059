//! What stands still: the set, and an endless ground that carries it to the horizon.

use glam::{DVec3, Vec3};
use walla_base::Result;
use walla_geom::Mesh;
use walla_scene::Set;

use crate::shape::{Colors, Finish, Form, Placed, Pose, Shape};
use crate::texture::Images;

/// Of the ground where there is no set: worn concrete.
const GROUND_COLOR: Vec3 = Vec3::splat(0.25);
/// The ground lies this far under the set's lowest point, in metres, so that the two never fight.
const GROUND_GAP: f32 = 0.01;

/// An endless level plane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ground {
    pub height: f32,
    pub color: Vec3,
    pub roughness: f32,
}

pub(crate) struct Scenery {
    /// With its middle, about which its points are kept.
    set: Option<(Shape, Pose, Colors, Vec3)>,
    pub ground: Ground,
}

impl Scenery {
    pub fn new(set: Option<&Set>, images: &mut Images) -> Result<Self> {
        let plain = Ground { height: 0.0, color: GROUND_COLOR, roughness: 0.8 };
        let Some(set) = set.filter(|set| set.triangles().next().is_some()) else {
            return Ok(Self { set: None, ground: plain });
        };
        let parts: Vec<&Mesh> = set.meshes.iter().collect();
        let shape = Shape::new(&parts, Finish::all(&set.materials, images)?, true);
        let bounds = set.bounds();
        // A set near the origin stays there, which keeps small heights exact.
        let middle = (bounds.centre() / 1024.0).round() * 1024.0;
        let points: Vec<Vec3> = parts.iter().flat_map(|part| &part.positions).map(|point| point - middle).collect();
        let normals = |part: &Mesh| {
            let given = part.normals.clone().into_iter().chain(std::iter::repeat(Vec3::ZERO));
            given.take(part.positions.len())
        };
        let pose = Pose {
            patches: shape.patches.pose(&points.iter().map(|&point| point.into()).collect::<Vec<_>>(), None),
            normals: set.meshes.iter().flat_map(normals).collect(),
        };
        let colors = Colors::Each(shape.finishes.iter().map(|finish| finish.color).collect());
        let (color, roughness) = rim_finish(&shape, &points).unwrap_or((plain.color, plain.roughness));
        let ground = Ground { height: bounds.min.y - GROUND_GAP, color, roughness };
        Ok(Self { set: Some((shape, pose, colors, middle)), ground })
    }

    /// The set about a camera.
    pub fn set_about(&self, camera: DVec3) -> Option<Placed<'_>> {
        let (shape, pose, colors, middle) = self.set.as_ref()?;
        Some(Placed {
            form: Form::Whole(shape),
            pose,
            colors,
            anchor: (middle.as_dvec3() - camera).as_vec3(),
            drift: Vec3::ZERO,
        })
    }
}

/// The mean colour and roughness of the floors at the set's edge, which the ground goes on with.
fn rim_finish(shape: &Shape, points: &[Vec3]) -> Option<(Vec3, f32)> {
    let bounds = walla_geom::Aabb::around(points.iter().copied());
    let outward = |point: Vec3| {
        let share = ((point - bounds.centre()) / bounds.size().max(Vec3::splat(1e-6))).abs() * 2.0;
        share.x.max(share.z)
    };
    let (mut color, mut roughness, mut total) = (Vec3::ZERO, 0.0, 0.0);
    for face in &shape.faces {
        let corners @ [a, b, c] = face.vertices.map(|id| points[id as usize]);
        let low = a.y.min(b.y).min(c.y) <= bounds.min.y + (0.25 * bounds.size().y).max(1.0);
        if low && corners.into_iter().any(|corner| outward(corner) > 0.9) {
            let (finish, area) = (&shape.finishes[face.finish as usize], (b - a).cross(c - a).y.abs());
            let texture = finish.color_image.as_ref().map_or(Vec3::ONE, |image| image.mean().truncate());
            let tint = shape.colors.get(face.vertices[0] as usize).unwrap_or(&Vec3::ONE);
            color += finish.color * texture * tint * area;
            roughness += finish.roughness * area;
            total += area;
        }
    }
    (total > 0.0).then(|| (color / total, roughness / total))
}
