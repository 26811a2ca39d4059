//! The colour, roughness and normal of a point whose material is detailed: tiled, bumped, layered or wet.

use arrayvec::ArrayVec;
use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};
use walla_base::Random;
use walla_base::math::{ease_between, plan};

use crate::finish::{Detailing, Finish};
use crate::noise::{askew, key_of, noise};
use crate::texture::Image;
use crate::{Layer, Mask};

/// Water fills a surface's pores, which leaves this share of its colour, and this roughness.
const WET: (f32, f32) = (0.6, 0.13);

/// A point of a triangle.
pub(crate) struct Spot {
    /// The triangle's corners, about any point.
    pub corners: [Vec3; 3],
    pub uvs: [Vec2; 3],
    pub weights: Vec3,
    /// Its corners on the mesh at rest, which for the set is in the world.
    pub rest: [Vec3; 3],
    /// Smooth, and of unit length.
    pub normal: Vec3,
    /// Of the ray's footprint, in metres.
    pub width: f32,
}

/// What a point looks like.
#[derive(Clone, Copy, Default)]
pub(crate) struct Texel {
    pub color: Vec3,
    pub emission: Vec3,
    pub roughness: f32,
    pub metallic: f32,
    /// If maps have bent it.
    pub normal: Option<Vec3>,
}

/// Where a material's images are read for one point.
pub(crate) struct Mapping {
    /// One place, or three with their weights.
    taps: ArrayVec<(Vec2, f32), 3>,
    /// The footprint's share of the unit square.
    area: f32,
    /// How fast u and v rise along the surface, for each metre.
    gradients: [Vec3; 2],
}

/// How fast a number rises over a triangle, from its values at the corners.
pub(crate) fn gradient([a, b, c]: [Vec3; 3], values: [f32; 3]) -> Vec3 {
    let doubled = (b - a).cross(c - a);
    let sum = (c - a).cross(doubled) * (values[1] - values[0]) + doubled.cross(b - a) * (values[2] - values[0]);
    sum / doubled.length_squared().max(1e-36)
}

pub(crate) fn mixed<T: std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>>([a, b, c]: [T; 3], by: Vec3) -> T {
    a * by.x + b * by.y + c * by.z
}

impl Mapping {
    pub fn new(detailing: &Detailing, spot: &Spot) -> Self {
        let [a, b, c] = spot.rest;
        let uvs = detailing.tile.map_or(spot.uvs, |tile| {
            let facing = (b - a).cross(c - a).abs().max_position();
            spot.rest.map(|at| [Vec2::new(-at.z, at.y), Vec2::new(at.x, -at.z), at.xy()][facing] / tile)
        });
        let (uv, gradients) =
            (mixed(uvs, spot.weights), [0, 1].map(|axis| gradient(spot.corners, uvs.map(|uv| uv[axis]))));
        let taps = if detailing.hides_repeats { shuffled(uv).into() } else { [(uv, 1.0)].into_iter().collect() };
        Self { taps, area: spot.width * spot.width * gradients[0].cross(gradients[1]).length(), gradients }
    }

    pub fn read(&self, image: &Image) -> Vec4 {
        self.read_beside(image, Vec2::ZERO)
    }

    fn read_beside(&self, image: &Image, step: Vec2) -> Vec4 {
        let sum = self.taps.iter().map(|&(uv, weight)| image.at(uv + step, self.area) * weight).sum();
        if self.taps.len() == 1 {
            return sum;
        }
        // A blend has less contrast than what it blends, by a factor that its weights give.
        let (mean, squares) = (image.mean(), self.taps.iter().map(|tap| tap.1 * tap.1).sum::<f32>());
        (mean + (sum - mean) / squares.sqrt()).clamp(Vec4::ZERO, Vec4::ONE)
    }

    /// How fast an image's red rises along the surface, for each metre.
    fn slope(&self, image: &Image) -> Vec3 {
        let step = self.area.sqrt().max(image.texel_width());
        let rise = |way: Vec2| self.read_beside(image, way * step).x - self.read_beside(image, -way * step).x;
        (self.gradients[0] * rise(Vec2::X) + self.gradients[1] * rise(Vec2::Y)) / (2.0 * step)
    }
}

/// Three places and their weights. Each corner of a grid of triangles reads the image from a place of its own (Heitz and
/// Neyret, 2018).
fn shuffled(uv: Vec2) -> [(Vec2, f32); 3] {
    let skewed = Vec2::new(uv.x - 0.577_35 * uv.y, 1.154_7 * uv.y) * 1.7;
    let (cell, Vec2 { x, y }) = (skewed.floor(), skewed - skewed.floor());
    let corners = match x + y < 1.0 {
        true => [(Vec2::ZERO, 1.0 - x - y), (Vec2::X, x), (Vec2::Y, y)],
        false => [(Vec2::ONE, x + y - 1.0), (Vec2::X, 1.0 - y), (Vec2::Y, 1.0 - x)],
    };
    let total: f32 = corners.iter().map(|corner| corner.1.powi(4)).sum();
    corners.map(|(corner, weight)| {
        let key = key_of(Random::default(), (cell + corner).as_ivec2().extend(0));
        (uv + Vec2::new(key.unit(), key.with(1).unit()), weight.powi(4) / total)
    })
}

/// How much of a point lies under spots of about `size`. They gather in drifts, as freckles do.
fn spots(key: Random, at: Vec3, size: f32, width: f32) -> f32 {
    // No spot crosses the side of its cell.
    let at = askew(at);
    let (place, drift) = (at / (1.6 * size), ease_between(0.3, 0.7, noise(key, at / (18.0 * size))));
    let own = key_of(key, place.floor().as_ivec3());
    let radius = own.between(0.15, 0.42);
    let middle = Vec3::from([1, 2, 3].map(|axis| own.with(axis).between(radius, 1.0 - radius)));
    let sharp =
        ease_between(radius, 0.55 * radius, middle.distance(place - place.floor())) * own.with(4).between(0.5, 1.0);
    drift * (sharp + (0.05 - sharp) * ease_between(0.5 * size, 2.0 * size, width))
}

/// Lays one layer on. `own` is the agent's key for it.
fn lay(texel: &mut Texel, (layer, image): (&Layer, Option<&Image>), spot: &Spot, own: Random) {
    let read = |over: Option<[Vec2; 2]>| {
        let uvs = over.map_or(spot.uvs, |[low, high]| {
            spot.rest.map(|at| (plan(at) - low) / (high - low) * Vec2::new(1.0, -1.0) + Vec2::Y)
        });
        let (uv, [u, v]) =
            (mixed(uvs, spot.weights), [0, 1].map(|axis| gradient(spot.corners, uvs.map(|uv| uv[axis]))));
        let is_over = over.is_none() || uv == uv.clamp(Vec2::ZERO, Vec2::ONE);
        image
            .filter(|_| is_over)
            .map_or(Vec4::ZERO, |image| image.at(uv, spot.width * spot.width * u.cross(v).length()))
    };
    let rest = mixed(spot.rest, spot.weights);
    let (cover, under) = match layer.mask {
        Mask::All => (1.0, texel.color),
        Mask::Spots(size) => (spots(own, rest, size, spot.width), texel.color),
        Mask::Blotches(size) => {
            let octaves = [(1.0, 0.55), (2.7, 0.3), (8.0, 0.15)];
            let sum = octaves.iter().map(|&(scale, share)| noise(own, rest * (scale / size)) * share).sum();
            (ease_between(0.42, 0.72, sum), texel.color)
        }
        Mask::Grey(_, over) => (read(over).x, texel.color),
        Mask::Paint(_, over) => (read(over).w, read(over).truncate()),
    };
    let cover = cover * layer.amount.draw(own.with(1)) as f32;
    texel.color = texel.color.lerp(under * layer.tint, cover);
    texel.roughness += (layer.roughness.unwrap_or(texel.roughness) - texel.roughness) * cover;
}

/// `color` is the agent's times the mesh's, and `own` is the agent's key.
pub(crate) fn texel(
    (finish, detailing): (&Finish, &Detailing),
    spot: &Spot,
    color: Vec3,
    (own, frame): (Random, f64),
) -> Texel {
    let mapping = Mapping::new(detailing, spot);
    let read = |image: Option<&Image>| image.map_or(Vec4::ONE, |image| mapping.read(image));
    let both = read(finish.roughness_metallic_image.as_deref());
    let [rough, metal] = [0, 1].map(|at| if detailing.is_overruled[at] { 1.0 } else { both[at + 1] });
    let single =
        |map: &Option<(std::sync::Arc<Image>, usize)>| map.as_ref().map(|(image, at)| mapping.read(image)[*at]);
    let mut texel = Texel {
        color: color * read(finish.color_image.as_deref()).truncate(),
        emission: finish.emission * read(detailing.emission_image.as_deref()).truncate(),
        roughness: single(&detailing.roughness_image).unwrap_or(finish.roughness * rough),
        metallic: single(&detailing.metallic_image).unwrap_or(finish.metallic * metal),
        normal: None,
    };
    let flat = |way: Vec3| way.reject_from_normalized(spot.normal);
    if let Some(image) = &detailing.normal_image {
        let (bent, [u, v]) = (mapping.read(image).truncate() * 2.0 - 1.0, mapping.gradients);
        let along = flat(u.reject_from(v)).normalize_or_zero();
        let across = spot.normal.cross(along);
        texel.normal =
            (along * bent.x + across * bent.y * across.dot(v).signum() + spot.normal * bent.z).try_normalize();
    }
    if let Some((image, height)) = &detailing.displacement {
        texel.normal = (texel.normal.unwrap_or(spot.normal) - flat(mapping.slope(image)) * *height).try_normalize();
    }
    for ((layer, image), index) in detailing.layers.iter().zip(0..) {
        lay(&mut texel, (layer, image.as_deref()), spot, own.with(index));
    }
    if let Some(wet) = detailing.wet.as_ref().map(|wet| wet.at(frame).clamp(0.0, 1.0)) {
        // Skin and metal take in no water.
        let pores = (1.0 - texel.metallic) * if detailing.subsurface.is_some() { 0.25 } else { 1.0 };
        texel.color *= 1.0 - (1.0 - WET.0) * wet * pores;
        texel.roughness += (WET.1.min(texel.roughness) - texel.roughness) * wet;
    }
    texel
}
