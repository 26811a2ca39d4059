//! Meshes that never move: a set, its stand-in, or what a forest has copies of.

use std::borrow::Cow;

use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use walla_geom::Mesh;
use walla_scene::Set;

use crate::bvh::{Beam, Crossing, ShearedRay, Stack};
use crate::finish::Finish;
use crate::refine::Refinement;
use crate::shape::{Colors, Form, Placed, Pose, Shape};

/// What is displaced is cut until its edges are this many metres long, or it has so many triangles.
const FINEST_EDGE: f32 = 0.005;
const DISPLACED: usize = 2_000_000;

/// Ready for rays.
pub(crate) struct Still {
    shape: Shape,
    pose: Pose,
    colors: Colors,
    /// What its points are kept about.
    middle: Vec3,
}

impl Still {
    pub fn new(set: &Set, finishes: Vec<Finish>) -> Self {
        let is_displaced = |mesh: &Mesh| {
            mesh.pieces
                .iter()
                .any(|own| finishes.get(own.material as usize).is_some_and(|it| it.displacement().is_some()))
        };
        let count: usize = set.meshes.iter().filter(|mesh| is_displaced(mesh)).map(|mesh| mesh.triangles.len()).sum();
        let finer = |mesh| match is_displaced(mesh) {
            false => Cow::Borrowed(mesh),
            true => {
                let longest = Mesh::corners(mesh).map(|[a, b, c]| a.distance(b).max(a.distance(c))).fold(0.0, f32::max);
                let steps =
                    ((longest / FINEST_EDGE) as usize).max(1).ilog2().min((DISPLACED / count.max(1)).max(1).ilog(4));
                Cow::Owned(Refinement::new(mesh, (steps as u8, false), &finishes).0)
            }
        };
        let meshes: Vec<_> = set.meshes.iter().map(finer).collect();
        let parts: Vec<&Mesh> = meshes.iter().map(|mesh| &**mesh).collect();
        let shape = Shape::new(&parts, finishes.into(), true);
        let middle = set.origin();
        let points: Vec<_> =
            parts.iter().flat_map(|part| &part.positions).map(|point| (point - middle).into()).collect();
        let normals = |part: &&Mesh| {
            let given = part.normals.clone().into_iter().chain(std::iter::repeat(Vec3::ZERO));
            given.take(part.positions.len())
        };
        let pose = Pose {
            patches: shape.patches.pose(&points, None),
            normals: parts.iter().flat_map(normals).collect(),
            foam: Vec::new(),
        };
        let colors = Colors::Each(shape.finishes.iter().map(|finish| finish.color).collect());
        Self { shape, pose, colors, middle }
    }

    /// It about a camera.
    pub fn about(&self, camera: DVec3) -> Placed<'_> {
        let Self { shape, pose, colors, middle } = self;
        Placed {
            form: Form::Whole(shape),
            pose,
            colors,
            anchor: (middle.as_dvec3() - camera).as_vec3(),
            drift: Vec3::ZERO,
        }
    }

    /// The nearest crossing before `far`, or any, of one ray in its own space.
    #[inline(always)]
    pub fn cross<S: Simd, const NEAREST: bool>(
        &self,
        simd: S,
        [origin, direction]: [Vec3; 2],
        mut far: f32,
        stack: &mut Stack,
    ) -> Option<(f32, Crossing)> {
        let (origin, pace) =
            (origin - self.middle, direction.abs().max(Vec3::splat(1e-18)).copysign(direction).recip());
        let (placed, ray, mut found) = (self.about(DVec3::ZERO), ShearedRay::new(origin, direction, pace, 0.0), None);
        placed.tree().walk::<S, NEAREST>(
            simd,
            &self.pose.patches.boxes,
            (&Beam::ray(origin, pace), far),
            stack,
            |patch| self.pose.patches.prefetch(patch),
            #[inline(always)]
            |leaf| {
                let (patch, shape, _) = placed.patch(leaf.index);
                if let Some(hit) = patch.cross(simd, (&ray, far), shape.solidity(patch)) {
                    (found, far) = (Some(hit), if NEAREST { hit.0 } else { -1.0 });
                }
                far
            },
        );
        found
    }
}
