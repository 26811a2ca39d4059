//! Guides, laid on a mesh at rest and bound to its triangles, so that they go wherever skinning and dynamics take it.

use std::sync::Arc;

use glam::{Mat3, Vec2, Vec3};
use walla_base::Random;
use walla_geom::{Mesh, Triangles, weights_at};

use super::{Groom, Growth};
use crate::halves::part_in_runs;
use crate::noise::noise;
use crate::refine::curved;
use crate::texture::Image;
use crate::texturing::{gradient, mixed};

/// Points along a guide.
pub(super) const KNOTS: usize = 8;
/// No mesh has more guides than this for one groom. Their spacing widens instead.
const MOST_GUIDES: f32 = 200_000.0;
/// Backward, and a little down.
const COMB: Vec3 = Vec3::new(0.0, -0.45, -1.0);
/// A guide that runs off the end of a sculpt goes on by this share of a step.
const OVERHANG: f32 = 0.7;

/// A groom's maps, in the order of the next four.
pub(super) type Maps = [Option<Arc<Image>>; 4];
const DIRECTION: usize = 0;
const LENGTH: usize = 1;
const DENSITY: usize = 2;
pub(super) const COLOR: usize = 3;

/// A point that goes with a triangle.
#[derive(Clone, Copy, Default)]
pub(super) struct Knot {
    pub face: u32,
    weights: Vec3,
    /// Along the triangle's first edge, across it, and along its smooth normal.
    offset: Vec3,
}

pub(super) struct Guide {
    pub knots: [Knot; KNOTS],
    /// Multiplies the colour of its material, unless a map gave it.
    pub tint: Vec3,
    pub material: u32,
    /// The share of its hairs that grow.
    pub density: f32,
    pub key: Random,
}

/// One groom's guides on one mesh, with neighbours side by side.
pub(super) struct Guides {
    pub all: Vec<Guide>,
    pub spacing: f32,
}

/// A mesh's triangles, with its points and normals in some pose.
#[derive(Clone, Copy)]
pub(super) struct Skin<'a> {
    pub triangles: &'a [[u32; 3]],
    pub points: &'a [Vec3],
    pub normals: &'a [Vec3],
}

impl Skin<'_> {
    pub fn corners(&self, face: u32) -> [Vec3; 3] {
        self.triangles[face as usize].map(|id| self.points[id as usize])
    }

    /// A point over a triangle, and axes there of which the last is the normal.
    fn frame(&self, face: u32, weights: Vec3) -> (Vec3, Mat3) {
        let corners @ [a, b, c] = self.corners(face);
        let normals =
            self.triangles[face as usize].map(|id| self.normals.get(id as usize).copied().unwrap_or_default());
        let normal = mixed(normals, weights).normalize_or((b - a).cross(c - a).normalize_or(Vec3::Y));
        let edge = (b - a).reject_from_normalized(normal).normalize_or(normal.any_orthonormal_vector());
        (curved(corners, normals, weights), Mat3::from_cols(edge, normal.cross(edge), normal))
    }

    fn bind(&self, face: u32, weights: Vec3, point: Vec3) -> Knot {
        let (foot, axes) = self.frame(face, weights);
        Knot { face, weights, offset: axes.transpose() * (point - foot) }
    }

    /// The point of the surface under a knot, the way from there to the knot, and the normal.
    pub fn place(&self, knot: &Knot) -> [Vec3; 3] {
        let (foot, axes) = self.frame(knot.face, knot.weights);
        [foot, axes * knot.offset, axes.z_axis]
    }
}

/// What guides are laid on.
pub(super) struct Field<'a> {
    pub groom: &'a Groom,
    pub maps: &'a Maps,
    pub mesh: &'a Mesh,
    /// The triangles that have this groom, each with its material and that one's texture.
    pub faces: Vec<(u32, u32, Option<&'a Image>)>,
}

impl Field<'_> {
    fn skin(&self) -> Skin<'_> {
        Skin { triangles: &self.mesh.triangles, points: &self.mesh.positions, normals: &self.mesh.normals }
    }

    fn uvs(&self, face: u32) -> [Vec2; 3] {
        self.mesh.triangles[face as usize].map(|id| self.mesh.uvs.get(id as usize).copied().unwrap_or_default())
    }

    fn read(&self, map: usize, face: u32, weights: Vec3) -> Option<Vec3> {
        Some(self.maps[map].as_ref()?.at(mixed(self.uvs(face), weights), 0.0).truncate())
    }

    /// The unit vector along the surface in which hair lies at a point.
    fn comb(&self, face: u32, weights: Vec3) -> Vec3 {
        let (corners, uvs, axes) = (self.skin().corners(face), self.uvs(face), self.skin().frame(face, weights).1);
        let [u, v] = [0, 1].map(|axis| gradient(corners, uvs.map(|uv| uv[axis])));
        let mapped = self.read(DIRECTION, face, weights).map(|way| u * (2.0 * way.x - 1.0) + v * (2.0 * way.y - 1.0));
        let usual = if self.groom.growth == Growth::Along { [-v, Vec3::NEG_Y] } else { [COMB, Vec3::NEG_Y] };
        let mut ways = mapped.into_iter().chain(self.groom.direction).chain(usual);
        ways.find_map(|way| way.reject_from_normalized(axes.z_axis).try_normalize()).unwrap_or(axes.x_axis)
    }

    pub fn guides(&self) -> Guides {
        let (skin, groom) = (self.skin(), self.groom);
        let area_of = |face: u32| Some(skin.corners(face)).map_or(0.0, |[a, b, c]| 0.5 * (b - a).cross(c - a).length());
        let area: f32 = self.faces.iter().map(|own| area_of(own.0)).sum();
        let surface = || Triangles::new(self.faces.iter().map(|own| skin.corners(own.0)).collect());
        let (mut all, mut spacing) = (Vec::new(), groom.spacing.max((area / MOST_GUIDES).sqrt()));
        if let Growth::Curves(curves) = &groom.growth {
            let surface = surface();
            all.extend(curves.iter().zip(0..).filter_map(|(curve, key)| self.drawn(curve, &surface, Random::new(key))));
            spacing = (area / all.len().max(1) as f32).sqrt();
        } else {
            let (surface, mut owed) = ((groom.growth == Growth::Along).then(surface), 0.5);
            for (at, &(face, ..)) in self.faces.iter().enumerate() {
                // Small feathers have to lie closer to cover as much.
                let size = self.read(LENGTH, face, Vec3::splat(1.0 / 3.0)).filter(|_| groom.growth == Growth::Feathers);
                owed += area_of(face) / (spacing * size.map_or(1.0, |share| share.x.max(0.25))).powi(2);
                let (key, count) = (Random::new(face.into()), owed as u64);
                owed -= count as f32;
                for index in 0..count {
                    // Steps by the plastic number spread them evenly over the triangle.
                    let spot =
                        Vec2::new(key.unit(), key.with(1).unit()) + Vec2::new(0.754_877_7, 0.569_840_3) * index as f32;
                    let spot = if spot.fract().element_sum() > 1.0 { 1.0 - spot.fract() } else { spot.fract() };
                    let (weights, key) = (Vec3::new(1.0 - spot.element_sum(), spot.x, spot.y), key.with(2 + index));
                    let length = groom.length * self.read(LENGTH, face, weights).map_or(1.0, |share| share.x);
                    let knots = match &surface {
                        Some(surface) => self.combed((face, weights), length, surface, key),
                        None => self.grown((face, weights), length, key),
                    };
                    all.extend((length > 0.0).then(|| self.guide(at, knots, key)));
                }
            }
        }
        all.retain(|guide| guide.density > 0.0);
        part_in_runs(&mut all, 1, &|guide: &Guide| mixed(skin.corners(guide.knots[0].face), guide.knots[0].weights));
        Guides { all, spacing }
    }

    fn guide(&self, at: usize, knots: [Knot; KNOTS], key: Random) -> Guide {
        let ((face, material, texture), weights, mesh) = (self.faces[at], knots[0].weights, self.mesh);
        let painted =
            mesh.triangles[face as usize].map(|id| mesh.colors.get(id as usize).copied().unwrap_or(Vec3::ONE));
        let texel = texture.map_or(Vec3::ONE, |image| image.at(mixed(self.uvs(face), weights), 0.0).truncate());
        let tint = self.read(COLOR, face, weights).unwrap_or(mixed(painted, weights) * texel);
        Guide { knots, tint, material, density: self.read(DENSITY, face, weights).map_or(1.0, |share| share.x), key }
    }

    /// One that leaves the surface, and bends back toward it.
    fn grown(&self, (face, weights): (u32, Vec3), length: f32, key: Random) -> [Knot; KNOTS] {
        let (skin, is_fur) = (self.skin(), f32::from(self.groom.growth == Growth::Out));
        let (root, Mat3 { z_axis: normal, .. }) = skin.frame(face, weights);
        // Fur parts in locks a few guides wide, each with a lie of its own.
        let lock = |purpose| 2.0 * noise(Random::new(purpose), root / (2.5 * self.groom.spacing)) - 1.0;
        let (comb, swerve) = (self.comb(face, weights), is_fur * 0.5 * lock(0) + key.between(-0.1, 0.1));
        let comb = comb * swerve.cos() + normal.cross(comb) * swerve.sin();
        let lift = self.groom.lift * (1.0 + is_fur * 0.5 * lock(1));
        let (step, mut point) = (length * (1.0 + is_fur * 0.3 * lock(2)) / (KNOTS - 1) as f32, root);
        std::array::from_fn(|at| {
            let (knot, lift) = (skin.bind(face, weights, point), lift * (1.35 - 0.8 * at as f32 / (KNOTS - 2) as f32));
            point += (comb * lift.cos() + normal * lift.sin()) * step;
            knot
        })
    }

    /// One that runs over the surface the way that it is combed, from triangle to triangle, until that ends.
    fn combed(&self, root: (u32, Vec3), length: f32, surface: &Triangles, key: Random) -> [Knot; KNOTS] {
        const STEPS: usize = 3 * (KNOTS - 1);
        let (skin, step) = (self.skin(), length / STEPS as f32);
        let (mut walk, mut way) = (vec![root], self.comb(root.0, root.1));
        while let Some(&(face, weights)) = walk.last().filter(|_| walk.len() <= STEPS) {
            let (here, comb) = (mixed(skin.corners(face), weights), self.comb(face, weights));
            let Some((at, there)) = surface.nearest(here + comb * step, step).filter(|_| comb.dot(way) > 0.3) else {
                break;
            };
            if (there - here).dot(comb) < 0.4 * step {
                break;
            }
            way = comb;
            walk.push((self.faces[at].0, weights_at(surface.corners(at), there)));
        }
        let (walked, beyond) = ((walk.len() - 1) as f32, if walk.len() <= STEPS { 3.0 * OVERHANG } else { 0.0 });
        let height =
            (walked + beyond) * step * self.groom.lift.sin() * key.between(0.15, 0.8) + 0.1 * self.groom.spacing;
        std::array::from_fn(|at| {
            let share = at as f32 / (KNOTS - 1) as f32;
            let along = share * (walked + beyond);
            let (face, weights) = walk[(along as usize).min(walk.len() - 1)];
            let (foot, axes) = skin.frame(face, weights);
            let ahead = walk.get(along as usize + 1).map_or(way * step, |next| skin.frame(next.0, next.1).0 - foot);
            let point = foot
                + ahead * (along - along.floor().min(walked))
                + axes.z_axis * height * (4.0 * share).min(1.0).sqrt();
            skin.bind(face, weights, point)
        })
    }

    /// One through the points of a curve. Each knot goes with the triangle that is nearest to it.
    fn drawn(&self, curve: &[Vec3], surface: &Triangles, key: Random) -> Option<Guide> {
        let (skin, last) = (self.skin(), curve.len().checked_sub(1).filter(|last| *last > 0)?);
        let (root, _) = surface.nearest(curve[0], 4.0 * self.groom.spacing)?;
        let knots = std::array::from_fn(|at| {
            let along = (at * last) as f32 / (KNOTS - 1) as f32;
            let point = curve[along as usize].lerp(curve[(along as usize + 1).min(last)], along.fract());
            let (at, foot) = surface.nearest(point, f32::MAX.sqrt()).unwrap_or((root, curve[0]));
            skin.bind(self.faces[at].0, weights_at(surface.corners(at), foot), point)
        });
        Some(self.guide(root, knots, key))
    }
}
