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
pub struct Ground {
    /// Where it is.
    pub height: f32,
    /// Linear.
    pub color: Vec3,
    /// As a material's.
    pub roughness: f32,
}

impl Ground {
    const PLAIN: Self = Self { height: 0.0, color: GROUND_COLOR, roughness: 0.8 };

    /// That which carries a set to the horizon.
    pub fn beyond(set: Option<&Set>) -> Result<Self> {
        let Some(set) = set.filter(|set| set.triangles().next().is_some()) else { return Ok(Self::PLAIN) };
        Finish::all(&set.materials, &mut Images::default()).map(|finishes| Self::matching(set, &finishes))
    }

    /// With the mean colour and roughness of the floors at the set's edge.
    fn matching(set: &Set, finishes: &[Finish]) -> Self {
        let bounds = set.bounds();
        let outward = |point: Vec3| {
            let share = ((point - bounds.centre()) / bounds.size().max(Vec3::splat(1e-6))).abs() * 2.0;
            share.x.max(share.z)
        };
        let (mut color, mut roughness, mut total) = (Vec3::ZERO, 0.0, 0.0);
        for (mesh, piece) in set.meshes.iter().flat_map(|mesh| mesh.pieces.iter().map(move |piece| (mesh, piece))) {
            let finish = &finishes[(piece.material as usize).min(finishes.len() - 1)];
            let texture = finish.color_image.as_ref().map_or(Vec3::ONE, |image| image.mean().truncate());
            for triangle in &mesh.triangles[piece.triangles.start as usize..piece.triangles.end as usize] {
                let corners @ [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
                let low = a.y.min(b.y).min(c.y) <= bounds.min.y + (0.25 * bounds.size().y).max(1.0);
                if low && corners.into_iter().any(|corner| outward(corner) > 0.9) {
                    let area = (b - a).cross(c - a).y.abs();
                    color +=
                        finish.color * texture * mesh.colors.get(triangle[0] as usize).unwrap_or(&Vec3::ONE) * area;
                    roughness += finish.roughness * area;
                    total += area;
                }
            }
        }
        let height = bounds.min.y - GROUND_GAP;
        if total > 0.0 {
            Self { height, color: color / total, roughness: roughness / total }
        } else {
            Self { height, ..Self::PLAIN }
        }
    }
}

pub(crate) struct Scenery {
    /// With its middle, about which its points are kept.
    set: Option<(Shape, Pose, Colors, Vec3)>,
    pub ground: Ground,
}

impl Scenery {
    pub fn new(set: Option<&Set>, images: &mut Images) -> Result<Self> {
        let Some(set) = set.filter(|set| set.triangles().next().is_some()) else {
            return Ok(Self { set: None, ground: Ground::PLAIN });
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
        let ground = Ground::matching(set, &shape.finishes);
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
