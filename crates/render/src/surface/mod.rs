//! What is at the end of a batch of rays: where, facing which way, and of what.

mod detailed;

use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use walla_base::Random;

use crate::bvh::Crossing;
use crate::lanes::{Floats, LANES, LaneSet, Lanes, Lanes3, Vectors, rest, splat};
use crate::paths::Stage;
use crate::shape::{Colors, Placed};
use crate::special::Special;
use crate::thickets::HAIR;
use crate::trace::{Hits, Object, Rays, Tracer};
use detailed::Hit;

/// A ray starts off its surface by this share of the coordinates that located it, which is several roundings.
const CLEARANCE: f32 = 1.5e-6;
/// The cosine from the view to which a smooth normal that faces away is bent back.
const LEAST_FACING: f32 = 0.02;
/// The colour and the roughness of foam.
const FOAM: (Vec3, f32) = (Vec3::splat(0.9), 0.35);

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
    glowing_area: Lanes,
    /// On a liquid: the share that is foam, and the roughness of the rest.
    pub foam: Lanes,
    pub polish: Lanes,
    /// Those that are special, and how each is.
    pub special: LaneSet,
    pub specials: [Special; LANES],
    /// Those on strands, which are at their anchors, and those of them that scatter all around.
    hairs: LaneSet,
    pub fibres: LaneSet,
    /// Those on a cornea, which shows an image as a mirror does.
    pub glassy: LaneSet,
    /// Those whose normals are not their triangles'.
    bent: LaneSet,
    bent_normals: Lanes3,
    /// If passes are wanted: each one's material's name, how far it goes while the shutter is open, and where it is at rest.
    pub watched: [(u32, Vec3, Option<Vec3>); LANES],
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

impl<S: Simd> Surfaces<S> {
    /// White and matt.
    #[inline(always)]
    pub fn white(simd: S, position: Vectors<S>, normal: Vectors<S>) -> Self {
        let (one, zero) = (splat(simd, 1.0), splat(simd, 0.0));
        let (color, emission) = (Vectors::grey(one), Vectors::grey(zero));
        Self { position, normal, color, emission, roughness: one, metallic: zero, on_ground: LaneSet(0) }
    }
}

impl Gathered {
    /// The surfaces that rays hit. `width` is that of each ray's footprint there, in metres.
    #[inline(always)]
    pub fn surfaces<S: Simd>(
        &mut self,
        simd: S,
        (tracer, stage): (&mut Tracer, &Stage),
        (rays, hits): (&Rays, &Hits),
        width: &Lanes,
    ) -> Surfaces<S> {
        self.forget();
        let (origin, direction, ground) = (rays.origin.load(simd), rays.direction.load(simd), &stage.ground);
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
        let (world, is_rare) = (
            tracer.world,
            stage.watch.is_some() || tracer.world.woods.is_some() || tracer.world.agents.hairy.is_some(),
        );
        for lane in on_meshes.iter() {
            let (object, crossing) = (Object(hits.object[lane]), hits.crossings.get(lane));
            if is_rare {
                self.gather_rare(lane, (tracer, stage), (rays, hits), width[lane]);
            } else if let Some(placed) = if object == Object::SET { world.set } else { tracer.pins.get(object.pose()) }
                && self.gather(lane, placed, crossing, rays.time[lane], width[lane])
            {
                self.gather_rare(lane, (tracer, stage), (rays, hits), width[lane]);
            }
        }
        let (mut position, mut normal) = self.locate(simd, direction, LaneSet::of(objects.simd_lt(Object::SET.0)));
        if !self.bent.is_empty() {
            let bent = self.bent_normals.load(simd);
            let bent = Vectors::choose(self.fibres.mask(simd), bent, facing(bent, direction));
            normal = Vectors::choose(self.bent.mask(simd), bent, normal);
            position = Vectors::choose(self.hairs.mask(simd), self.anchor.load(simd), position);
        }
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

    /// Gathers a hit that may be on a hair or a copy, or be detailed, or be wanted for passes.
    #[inline(never)]
    fn gather_rare(
        &mut self,
        lane: usize,
        (tracer, stage): (&mut Tracer, &Stage),
        (rays, hits): (&Rays, &Hits),
        width: f32,
    ) {
        let (object, crossing, world) = (Object(hits.object[lane]), hits.crossings.get(lane), tracer.world);
        let (direction, time, models) = (rays.direction.get(lane), rays.time[lane], world.agents.models);
        let copy = world.woods.zip(world.copy(object)).filter(|_| object != Object::SET);
        if crossing.slot & HAIR != 0 {
            let Some(coat) = tracer.pins.coat(object.pose().member, |_| true) else { return };
            let point =
                coat.point(models.barber.grooms, (crossing.slot - HAIR, crossing.weights[0]), world.agents.frame);
            let model = world.agents.members[object.pose().member as usize].model as usize;
            (self.watched[lane], self.glowing_area[lane]) =
                ((models.finishes[model][point.material].name, point.travel, None), 0.0);
            return self.hair(lane, &point, ([rays.origin.get(lane), direction], time));
        }
        let placed = match copy {
            Some((woods, copy)) => Some(woods.woods.kinds[woods.woods.copies[copy].forest].0.about(DVec3::ZERO)),
            None if object == Object::SET => world.set,
            None => tracer.pins.get(object.pose()),
        };
        let Some(placed) = placed else { return };
        let is_detailed = self.gather(lane, placed, crossing, time, width);
        copy.iter().for_each(|(woods, copy)| self.place_copy(lane, woods, *copy, time));
        if is_detailed {
            let key = Random::new(world.figure(object).map_or(u64::MAX, u64::from));
            let has_cloud = rays.from[lane] == Object::NOTHING.0
                && stage.skins.is_some_and(|own| own.has(object.pose(), crossing.slot));
            self.detail(lane, Hit { placed, crossing, direction, width }, (key, world.agents.frame), has_cloud);
        }
        if stage.watch.is_some() {
            let ((patch, shape, _), [v, w]) = (placed.patch(crossing.slot as usize / LANES), crossing.weights);
            let [open, close] = [0.0, 1.0]
                .map(|time| crate::texturing::mixed(patch.corners(crossing.slot, time), Vec3::new(1.0 - v - w, v, w)));
            let face = shape.faces[patch.triangle(crossing.slot)];
            let rest = (!shape.rest.is_empty()).then(|| {
                crate::texturing::mixed(face.vertices.map(|id| shape.rest[id as usize]), Vec3::new(1.0 - v - w, v, w))
            });
            let travel = copy.map_or(close - open + placed.drift, |(woods, copy)| woods.travel(copy, open));
            self.watched[lane] = (shape.finishes[face.finish as usize].name, travel, rest);
        }
    }

    /// Tells whether there is more to its material, whose textures have then not been read.
    #[inline(always)]
    fn gather(&mut self, lane: usize, placed: Placed, crossing: Crossing, time: f32, width: f32) -> bool {
        let (Placed { pose, anchor, drift, .. }, [v, w]) = (placed, crossing.weights);
        let (patch, shape, first_vertex) = placed.patch(crossing.slot as usize / LANES);
        let face = shape.faces[patch.triangle(crossing.slot)];
        let (finish, ids) = (&shape.finishes[face.finish as usize], face.vertices.map(|id| id as usize));
        let corners = patch.corners(crossing.slot, time);
        for corner in 0..3 {
            self.corners[corner].set(lane, corners[corner]);
            self.normals[corner].set(lane, pose.normals[first_vertex + ids[corner]]);
        }
        (self.weights[0][lane], self.weights[1][lane], self.glowing_area[lane]) = (v, w, finish.glowing_area);
        self.anchor.set(lane, anchor + drift * time);
        let (mut color, mut roughness, mut metallic) = match placed.colors {
            Colors::Each(colors) => (colors[face.finish as usize], finish.roughness, finish.metallic),
            Colors::Flat(color) => {
                self.paint(lane, (*color, *color * 0.3), (1.0, 0.0));
                return false;
            }
        };
        if !shape.colors.is_empty() {
            color *= shape.colors[ids[0]] * (1.0 - v - w) + shape.colors[ids[1]] * v + shape.colors[ids[2]] * w;
        }
        if !pose.foam.is_empty() {
            let foam = pose.foam[ids[0]] * (1.0 - v - w) + pose.foam[ids[1]] * v + pose.foam[ids[2]] * w;
            (self.foam[lane], self.polish[lane]) = (foam, roughness);
            (color, roughness) = (color.lerp(FOAM.0, foam), roughness + (FOAM.1 - roughness) * foam);
        }
        if finish.detailing.is_none() && (finish.color_image.is_some() || finish.roughness_metallic_image.is_some()) {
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
        // Rain would darken foam as it does all else.
        finish.detailing.is_some() && pose.foam.is_empty()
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
        let smooth = facing(smooth, direction);
        let anchor = self.anchor.load(simd);
        let clearance = ((reach + magnitudes(anchor)).dot(magnitudes(flat)) + reach.largest() * 0.1 + 1.0) * CLEARANCE;
        let lift = (on_agents.mask(simd) & usable).select(lift, splat(simd, 0.0));
        (anchor + (point + flat * (clearance + lift)), smooth)
    }
}

/// A unit normal, bent back if it faces away from a ray.
#[inline(always)]
fn facing<S: Simd>(normal: Vectors<S>, direction: Vectors<S>) -> Vectors<S> {
    (normal - direction * (normal.dot(direction) + LEAST_FACING).max(0.0)).normalized()
}

#[inline(always)]
fn magnitudes<S: Simd>(v: Vectors<S>) -> Vectors<S> {
    Vectors { x: v.x.abs(), y: v.y.abs(), z: v.z.abs() }
}

#[inline(always)]
fn unit<S: Simd>(value: Floats<S>) -> Floats<S> {
    value.max(0.0).min(1.0)
}
