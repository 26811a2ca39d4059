//! What is at the end of a batch of rays: where, facing which way, and of what.

use fearless_simd::prelude::*;
use glam::Vec3;

use crate::bvh::Crossing;
use crate::lanes::{Floats, LANES, LaneSet, Lanes, Lanes3, Vectors, rest, splat};
use crate::scenery::Ground;
use crate::shape::{Colors, Placed};
use crate::trace::{Hits, Object, Rays, Tracer};

/// A ray starts off its surface by this share of the coordinates that located it, which is several roundings.
const CLEARANCE: f32 = 1.5e-6;
/// The cosine from the view to which a smooth normal that faces away is bent back.
const LEAST_FACING: f32 = 0.02;

/// What is looked up ray by ray, for the arithmetic to be done on all at once.
#[derive(Default)]
pub(crate) struct Gathered {
    /// About `anchor`.
    corners: [Lanes3; 3],
    normals: [Lanes3; 3],
    weights: [Lanes; 2],
    anchor: Lanes3,
    color: Lanes3,
    emission: Lanes3,
    roughness: Lanes,
    metallic: Lanes,
}

/// Sixteen points of surfaces.
pub(crate) struct Surfaces<S: Simd> {
    /// Where rays that leave it start.
    pub position: Vectors<S>,
    /// Smooth, of unit length, and facing the ray.
    pub normal: Vectors<S>,
    pub color: Vectors<S>,
    pub emission: Vectors<S>,
    pub roughness: Floats<S>,
    pub metallic: Floats<S>,
    /// Those on the endless ground.
    pub on_ground: LaneSet,
}

impl Gathered {
    /// The surfaces that rays hit. `width` is that of each ray's footprint there, in metres.
    #[inline(always)]
    pub fn surfaces<S: Simd>(
        &mut self,
        simd: S,
        (tracer, ground): (&mut Tracer, &Ground),
        (rays, hits): (&Rays, &Hits),
        width: &Lanes,
    ) -> Surfaces<S> {
        let (origin, direction) = (rays.origin.load(simd), rays.direction.load(simd));
        let objects = fearless_simd::u32x16::load_array(simd, hits.object);
        let flat = objects.simd_eq(Object::GROUND.0);
        let height = tracer.world.ground_height;
        let mut position = origin + direction * hits.crossings.distance.load(simd);
        position.y = splat(simd, height + CLEARANCE * height.abs().max(1.0));
        let plane = Surfaces {
            position,
            normal: Vectors::splat(simd, Vec3::Y),
            color: Vectors::splat(simd, ground.color),
            emission: Vectors::splat(simd, Vec3::ZERO),
            roughness: splat(simd, ground.roughness),
            metallic: splat(simd, 0.0),
            on_ground: LaneSet::of(flat).and(hits.found),
        };
        let on_meshes = hits.found.without(plane.on_ground);
        if on_meshes.is_empty() {
            return plane;
        }
        for lane in on_meshes.iter() {
            let object = Object(hits.object[lane]);
            if let Some(placed) = if object == Object::SET { tracer.world.set } else { tracer.pins.get(object.pose()) }
            {
                self.gather(lane, placed, hits.crossings.get(lane), rays.time[lane], width[lane]);
            }
        }
        let (position, normal) = self.locate(simd, direction, LaneSet::of(objects.simd_lt(Object::SET.0)));
        let color = self.color.load(simd);
        let color = Vectors { x: unit(color.x), y: unit(color.y), z: unit(color.z) };
        Surfaces {
            position: Vectors::choose(flat, plane.position, position),
            normal: Vectors::choose(flat, plane.normal, normal),
            color: Vectors::choose(flat, plane.color, color),
            emission: Vectors::choose(flat, plane.emission, self.emission.load(simd)),
            roughness: flat.select(plane.roughness, unit(self.roughness.load(simd))),
            metallic: flat.select(plane.metallic, unit(self.metallic.load(simd))),
            on_ground: plane.on_ground,
        }
    }

    #[inline(always)]
    fn gather(&mut self, lane: usize, placed: Placed, crossing: Crossing, time: f32, width: f32) {
        let (Placed { pose, anchor, drift, .. }, [v, w]) = (placed, crossing.weights);
        let (patch, shape, first_vertex) = placed.patch(crossing.slot as usize / LANES);
        let face = shape.faces[patch.triangle(crossing.slot)];
        let (finish, ids) = (&shape.finishes[face.finish as usize], face.vertices.map(|id| id as usize));
        let corners = patch.corners(crossing.slot, time);
        for corner in 0..3 {
            self.corners[corner].set(lane, corners[corner]);
            self.normals[corner].set(lane, pose.normals[first_vertex + ids[corner]]);
        }
        (self.weights[0][lane], self.weights[1][lane]) = (v, w);
        self.anchor.set(lane, anchor + drift * time);
        let (mut color, mut roughness, mut metallic) = match placed.colors {
            Colors::Each(colors) => (colors[face.finish as usize], finish.roughness, finish.metallic),
            Colors::Flat(color) => return self.paint(lane, (*color, *color * 0.3), (1.0, 0.0)),
        };
        if !shape.colors.is_empty() {
            color *= shape.colors[ids[0]] * (1.0 - v - w) + shape.colors[ids[1]] * v + shape.colors[ids[2]] * w;
        }
        if finish.color_image.is_some() || finish.roughness_metallic_image.is_some() {
            let first = shape.uvs[ids[0]];
            let (second, third) = (shape.uvs[ids[1]] - first, shape.uvs[ids[2]] - first);
            let size = (corners[1] - corners[0]).cross(corners[2] - corners[0]).length();
            let (uv, area) = (first + second * v + third * w, width * width * second.perp_dot(third).abs() / size);
            if let Some(image) = &finish.color_image {
                color *= image.at(uv, area).truncate();
            }
            if let Some(image) = &finish.roughness_metallic_image {
                let texel = image.at(uv, area);
                (roughness, metallic) = (roughness * texel.y, metallic * texel.z);
            }
        }
        self.paint(lane, (color, finish.emission), (roughness, metallic));
    }

    #[inline(always)]
    fn paint(&mut self, lane: usize, (color, emission): (Vec3, Vec3), (roughness, metallic): (f32, f32)) {
        (self.roughness[lane], self.metallic[lane]) = (roughness, metallic);
        self.color.set(lane, color);
        self.emission.set(lane, emission);
    }

    /// Where rays leave each triangle from, and its smooth normal.
    #[inline(always)]
    fn locate<S: Simd>(&self, simd: S, direction: Vectors<S>, on_agents: LaneSet) -> (Vectors<S>, Vectors<S>) {
        let (one, zero) = (splat(simd, 1.0), Vectors::splat(simd, Vec3::ZERO));
        let (v, w) = (self.weights[0].load(simd), self.weights[1].load(simd));
        let corners @ [a, b, c] = [self.corners[0].load(simd), self.corners[1].load(simd), self.corners[2].load(simd)];
        let point = a + (b - a) * v + (c - a) * w;
        let flat = (b - a).cross(c - a).normalized();
        let flat = flat * one.copysign(-flat.dot(direction));
        // Rays leave an agent from the curved surface that its normals imply, or a coarse level would shadow itself
        // in facets (Hanika, "Hacking the Shadow Terminator", 2021). Half of his lift is the true height of a sphere.
        let (mut smooth, mut lift, mut reach) = (zero, splat(simd, 0.0), zero);
        for (corner, weight) in [rest(v + w), v, w].into_iter().enumerate() {
            let normal = self.normals[corner].load(simd).normalized();
            smooth = smooth + normal * weight;
            let height = (corners[corner] - point).dot(normal) * normal.dot(flat);
            lift += height.max(0.0) * weight * 0.5;
            reach = reach + magnitudes(corners[corner]);
        }
        let usable = smooth.dot(smooth).simd_gt(1e-6);
        let smooth = Vectors::choose(usable, smooth * one.copysign(smooth.dot(flat)), flat).normalized();
        let smooth = (smooth - direction * (smooth.dot(direction) + LEAST_FACING).max(0.0)).normalized();
        let anchor = self.anchor.load(simd);
        let clearance = ((reach + magnitudes(anchor)).dot(magnitudes(flat)) + reach.largest() * 0.1 + 1.0) * CLEARANCE;
        let lift = (on_agents.mask(simd) & usable).select(lift, splat(simd, 0.0));
        (anchor + (point + flat * (clearance + lift)), smooth)
    }
}

#[inline(always)]
fn magnitudes<S: Simd>(v: Vectors<S>) -> Vectors<S> {
    Vectors { x: v.x.abs(), y: v.y.abs(), z: v.z.abs() }
}

#[inline(always)]
fn unit<S: Simd>(value: Floats<S>) -> Floats<S> {
    value.max(0.0).min(1.0)
}
