//! What stands still: the set, and an endless ground that carries it to the horizon.

use std::borrow::Cow;

use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use walla_base::Result;
use walla_geom::Mesh;
use walla_scene::Set;

use crate::bvh::{Beam, Crossing, ShearedRay, Stack};
use crate::finish::{Finish, Finisher};
use crate::forest::Woods;
use crate::lamps::Facet;
use crate::refine::Refinement;
use crate::shape::{Colors, Form, Placed, Pose, Shape};

/// What is displaced is cut until its edges are this many metres long, or it has so many triangles.
const FINEST_EDGE: f32 = 0.005;
const DISPLACED: usize = 2_000_000;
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
        Finisher::default().all(&set.materials).map(|finishes| Self::matching(set, &finishes))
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

/// Meshes that never move, ready for rays.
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
        // A set near the origin stays there, which keeps small heights exact.
        let middle = (set.bounds().centre() / 1024.0).round() * 1024.0;
        let points: Vec<_> =
            parts.iter().flat_map(|part| &part.positions).map(|point| (point - middle).into()).collect();
        let normals = |part: &&Mesh| {
            let given = part.normals.clone().into_iter().chain(std::iter::repeat(Vec3::ZERO));
            given.take(part.positions.len())
        };
        let pose =
            Pose { patches: shape.patches.pose(&points, None), normals: parts.iter().flat_map(normals).collect() };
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

/// The triangles of a mesh that have some finishes, with those.
fn glowing<'a>(mesh: &'a Mesh, finishes: &'a [Finish]) -> impl Iterator<Item = (usize, [usize; 3])> + 'a {
    // What is cut away cannot be drawn evenly, so only bounce rays find it.
    let glows = |own: &Finish| own.emission.max_element() > 0.0 && own.alpha_cutoff.is_none();
    let pieces = mesh.pieces.iter().filter(move |piece| finishes.get(piece.material as usize).is_some_and(glows));
    pieces.flat_map(|piece| {
        piece.triangles.clone().map(|at| (piece.material as usize, mesh.triangles[at as usize].map(|id| id as usize)))
    })
}

/// Marks the finishes whose triangles are drawn as lamps.
pub(crate) fn note_glowing<'a>(meshes: impl Iterator<Item = &'a Mesh>, finishes: &mut [Finish]) {
    for mesh in meshes {
        for (material, ids) in glowing(mesh, finishes).collect::<Vec<_>>() {
            let [a, b, c] = ids.map(|id| mesh.positions[id]);
            finishes[material].glowing_area += 0.5 * (b - a).cross(c - a).length();
        }
    }
}

/// Those of one mesh, whose vertices `place` gives.
pub(crate) fn facets(mesh: &Mesh, finishes: &[Finish], place: impl Fn(usize) -> Vec3) -> Vec<Facet> {
    let facet = |(material, ids): (usize, [usize; 3])| {
        let (finish, uvs) = (&finishes[material], ids.map(|id| mesh.uvs.get(id).copied().unwrap_or_default()));
        let image = finish.detailing.as_ref().and_then(|own| own.emission_image.clone()).zip(Some(uvs));
        Facet { corners: ids.map(&place), radiance: finish.emission, image, whole_area: finish.glowing_area }
    };
    glowing(mesh, finishes).map(facet).collect()
}

pub(crate) struct Scenery {
    pub set: Option<Still>,
    /// With the metres by which it may stand proud of the set.
    pub stand_in: Option<(Still, f32)>,
    pub woods: Option<Woods>,
    /// The set's, in the world.
    pub facets: Vec<Facet>,
    pub ground: Ground,
}

impl Scenery {
    pub fn new(set: Option<&Set>, finisher: &mut Finisher) -> Result<Self> {
        let woods = Woods::new(finisher)?;
        let Some(set) = set.filter(|set| set.triangles().next().is_some()) else {
            return Ok(Self { set: None, stand_in: None, woods, facets: Vec::new(), ground: Ground::PLAIN });
        };
        let mut finishes = finisher.all(&set.materials)?;
        note_glowing(set.meshes.iter(), &mut finishes);
        let facets = set.meshes.iter().flat_map(|mesh| facets(mesh, &finishes, |id| mesh.positions[id])).collect();
        let stand_in = finisher.styling.stand_in.map(|(set, clearance)| -> Result<_> {
            let dark = |own: Finish| Finish { emission: Vec3::ZERO, ..own };
            Ok((Still::new(set, finisher.all(&set.materials)?.into_iter().map(dark).collect()), clearance))
        });
        let sunk = finishes.iter().filter_map(Finish::displacement).map(|own| 0.5 * own.1.abs()).fold(0.0, f32::max);
        let mut ground = Ground::matching(set, &finishes);
        ground.height -= sunk;
        Ok(Self { set: Some(Still::new(set, finishes)), stand_in: stand_in.transpose()?, woods, facets, ground })
    }
}
