//! The hits that take more than a colour and a roughness: detailed materials, eyes, hairs and copies.

use glam::{Mat3, Vec3};
use walla_base::Random;

use super::Gathered;
use crate::bvh::Crossing;
use crate::eyes::{CORNEA_ROUGHNESS, Iris};
use crate::forest::SeenWoods;
use crate::hair::{Fibre, HairPoint};
use crate::lanes::{LANES, LaneSet};
use crate::shape::{Colors, Face, Placed, Shape};
use crate::special::Special;
use crate::texturing::{Spot, mixed, texel};

/// A hit on a mesh, and the ray that made it.
#[derive(Clone, Copy)]
pub(super) struct Hit<'a> {
    pub placed: Placed<'a>,
    pub crossing: Crossing,
    pub direction: Vec3,
    /// Of its footprint, in metres.
    pub width: f32,
}

/// Axes of a triangle, which turn as it does.
fn axes([a, b, c]: [Vec3; 3]) -> Option<Mat3> {
    let (along, normal) = ((b - a).try_normalize()?, (b - a).cross(c - a).try_normalize()?);
    Some(Mat3::from_cols(along, normal.cross(along), normal))
}

impl Gathered {
    fn mark(&mut self, lane: usize, special: Special) {
        (self.specials[lane], self.special.0) = (special, self.special.0 | 1 << lane);
    }

    fn bend(&mut self, lane: usize, normal: Vec3) {
        self.bent.0 |= 1 << lane;
        self.bent_normals.set(lane, normal);
    }

    /// Takes what was gathered in a copy's own space to about the camera.
    #[inline(never)]
    pub(super) fn place_copy(&mut self, lane: usize, woods: &SeenWoods, copy: usize, time: f32) {
        let (turn, copy) = (woods.turn(copy, time), &woods.woods.copies[copy].own);
        self.corners.iter_mut().for_each(|own| own.set(lane, turn * own.get(lane) * copy.scale));
        self.normals.iter_mut().for_each(|own| own.set(lane, turn * own.get(lane)));
        self.anchor.set(lane, woods.anchor(copy));
        self.color.set(lane, self.color.get(lane) * copy.tint);
    }

    /// `own` is the key of the figure that was hit, and `has_cloud` whether the light under its skin has been gathered there.
    #[inline(never)]
    pub(super) fn detail(&mut self, lane: usize, hit: Hit, (own, frame): (Random, f64), has_cloud: bool) {
        let (patch, shape, _) = hit.placed.patch(hit.crossing.slot as usize / LANES);
        let (face, [v, w]) = (shape.faces[patch.triangle(hit.crossing.slot)], hit.crossing.weights);
        let (finish, corners) =
            (&shape.finishes[face.finish as usize], self.corners.each_ref().map(|own| own.get(lane)));
        let (Some(detailing), Colors::Each(colors)) = (&finish.detailing, hit.placed.colors) else { return };
        let (weights, flat) = (Vec3::new(1.0 - v - w, v, w), axes(corners).map_or(Vec3::Y, |own| own.z_axis));
        let normal =
            mixed(self.normals.each_ref().map(|own| own.get(lane).normalize_or_zero()), weights).normalize_or(flat);
        let spot_of = |vertices: [u32; 3], weights: Vec3| {
            let (uvs, rest) = (vertices.map(|id| shape.uvs[id as usize]), vertices.map(|id| shape.rest[id as usize]));
            Spot { corners, uvs, weights, rest, normal, width: hit.width }
        };
        let spot = spot_of(face.vertices, weights);
        let mut found = texel((finish, detailing), &spot, self.color.get(lane), (own, frame));
        if let Some((sight, iris)) = detailing.is_eye.then(|| look_into(shape, &spot, hit.direction)).flatten() {
            if let Some((triangle, weights)) = sight.colored_as {
                let Face { vertices, finish } = shape.faces[triangle];
                let painted = vertices.map(|id| shape.colors.get(id as usize).copied().unwrap_or(Vec3::ONE));
                let (color, finish) =
                    (colors[finish as usize] * mixed(painted, weights), &shape.finishes[finish as usize]);
                found.color = texel((finish, detailing), &spot_of(vertices, weights), color, (own, frame)).color;
            }
            (found.roughness, found.metallic) = (CORNEA_ROUGHNESS, 0.0);
            found.normal = normal.lerp(sight.normal, sight.share).try_normalize();
            self.glassy.0 |= 1 << lane;
            self.mark(lane, Special::Iris(iris));
        } else if let Some(under) = detailing.subsurface.filter(|_| has_cloud) {
            self.mark(lane, Special::Skin(under.share * crate::skin::shown(under.reach, 2.0 * hit.width)));
        }
        self.paint(lane, (found.color, found.emission), (found.roughness, found.metallic));
        if let Some(bent) = found.normal {
            self.bend(lane, bent * (-flat.dot(hit.direction) * flat.dot(normal)).signum());
        }
    }

    /// `ray` is its origin and its direction.
    #[inline(never)]
    pub(super) fn hair(&mut self, lane: usize, point: &HairPoint, ([origin, direction], time): ([Vec3; 2], f32)) {
        let (mut position, mut normal) = (point.position + point.travel * time, point.normal);
        if point.is_solid {
            let aside = (origin - position).reject_from_normalized(direction).reject_from_normalized(point.tangent)
                / point.radius;
            let toward = (-direction).reject_from_normalized(point.tangent).normalize_or(-direction);
            normal = (aside + toward * (1.0 - aside.length_squared()).max(0.01).sqrt()).normalize();
            position += normal * point.radius;
        } else {
            self.fibres.0 |= 1 << lane;
            self.mark(lane, Special::Fibre(Fibre::new(point.tangent, -direction, point.color, point.roughness)));
        }
        self.paint(lane, (point.color, Vec3::ZERO), (0.8, 0.0));
        self.bend(lane, normal);
        self.hairs.0 |= 1 << lane;
        self.anchor.set(lane, position);
    }

    /// The normal of a hit's triangle and the area of all its material's, if those are drawn as lamps.
    pub fn facet(&self, lane: usize) -> Option<(Vec3, f32)> {
        let area = Some(self.glowing_area[lane]).filter(|area| *area > 0.0)?;
        Some((axes(self.corners.each_ref().map(|own| own.get(lane)))?.z_axis, area))
    }

    /// Makes every lane plain.
    #[inline(always)]
    pub fn forget(&mut self) {
        [self.special, self.fibres, self.hairs, self.glassy, self.bent] = [LaneSet(0); 5];
    }
}

/// What a ray sees of an eye, with the cornea's normal in the world, if it is on one and fine enough to tell.
fn look_into(shape: &Shape, spot: &Spot, direction: Vec3) -> Option<(crate::eyes::Sight, Iris)> {
    let world_from_rest = axes(spot.corners)? * axes(spot.rest)?.transpose();
    let (point, direction) = (mixed(spot.rest, spot.weights), world_from_rest.transpose() * direction);
    let mut eyes = shape.eyes().iter().filter(|eye| spot.width < 0.5 * eye.radius);
    let (eye, mut sight) = eyes.find_map(|eye| Some((eye, eye.look(point, direction)?)))?;
    sight.normal = world_from_rest * sight.normal;
    let iris = Iris { axes: eye.axes.map(|axis| world_from_rest * axis), spot: sight.spot, share: sight.share };
    Some((sight, iris))
}
