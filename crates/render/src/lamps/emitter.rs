//! One lamp, and ways toward it.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};
use walla_base::math::ease_between;
use walla_scene::Lamp;

use crate::lighting::{FLAMES, GLOW};
use crate::texture::Image;
use crate::{Light, LightForm, Link};

/// No light is smaller, in metres.
const LEAST_SIZE: f32 = 1e-3;
/// A shadow ray stops short of a glowing triangle by this share of the way.
const SHORT: f32 = 1e-3;

/// A triangle that glows on both sides.
#[derive(Clone)]
pub(crate) struct Facet {
    pub corners: [Vec3; 3],
    pub radiance: Vec3,
    /// What multiplies that, and the corners' places on it.
    pub image: Option<(Arc<Image>, [Vec2; 3])>,
    /// That of all the triangles of its material.
    pub whole_area: f32,
}

#[derive(Clone)]
enum Body {
    /// Nothing inside it casts its shadow.
    Flame,
    /// With the cosines of its cone.
    Ball(Option<[f32; 2]>),
    /// From its middle to two of its sides.
    Panel([Vec3; 2]),
    Facet(Box<Facet>),
}

#[derive(Clone)]
pub(crate) struct Emitter {
    pub centre: Vec3,
    /// Of a ball around it.
    pub radius: f32,
    /// The way that it shines, or zero.
    pub aim: Vec3,
    /// The irradiance a metre along that.
    pub light: Vec3,
    pub group: usize,
    pub casts_shadows: bool,
    pub link: Option<Arc<Link>>,
    /// Whether glossy rays look for it.
    pub is_met: bool,
    body: Body,
}

/// A way toward a lamp.
#[derive(Clone, Copy)]
pub(crate) struct Way {
    pub direction: Vec3,
    /// How far it has to be free.
    pub distance: f32,
    /// Radiance over density.
    pub light: Vec3,
    /// For weighing it against a ray that bounced the same way, if such a ray would see the lamp.
    pub density: Option<f32>,
}

/// What stands for the density of a way to a glowing triangle, on both sides of the weighing. The true one would take a
/// walk of the tree for every ray that hits one, and any guess is unbiased as long as both sides make it.
#[inline(always)]
pub(crate) fn facet_density(distance: f32, cosine: f32, whole_area: f32) -> f32 {
    distance * distance / (cosine.abs() * whole_area.min(4.0)).max(1e-12)
}

impl Emitter {
    fn new(centre: Vec3, radius: f32, light: Vec3, group: usize, body: Body) -> Self {
        Self { centre, radius, aim: Vec3::ZERO, light, group, casts_shadows: true, link: None, is_met: false, body }
    }

    pub fn flame(lamp: Lamp, camera: DVec3) -> Self {
        Self::new((lamp.position.as_dvec3() - camera).as_vec3(), lamp.radius, lamp.light, FLAMES, Body::Flame)
    }

    pub fn of(light: &Light, camera: DVec3) -> Self {
        let (radius, aim, body) = match light.form {
            LightForm::Point(radius) => (radius, Vec3::ZERO, Body::Ball(None)),
            LightForm::Spot(radius, cone) => (radius, light.aim, Body::Ball(Some(cone))),
            LightForm::Area(size) => {
                let (half, across) = (0.5 * size.max(Vec2::splat(LEAST_SIZE)), Vec3::Y.cross(light.aim));
                let across = across.normalize_or(Vec3::X);
                (half.length(), light.aim, Body::Panel([across * half.x, light.aim.cross(across) * half.y]))
            }
        };
        let centre = (light.position.as_dvec3() - camera).as_vec3();
        let plain = Self::new(centre, radius.max(LEAST_SIZE), light.light, light.group, body);
        Self { aim, casts_shadows: light.casts_shadows, link: light.link.clone(), ..plain }
    }

    /// `facet` is already about the camera.
    pub fn facet(facet: Facet) -> Self {
        let ([a, b, c], mean) = (facet.corners, facet.image.as_ref().map(|own| own.0.mean().truncate()));
        let centre = (a + b + c) / 3.0;
        let radius = facet.corners.iter().map(|corner| corner.distance(centre)).fold(0.0, f32::max);
        let light = facet.radiance * mean.unwrap_or(Vec3::ONE) * 0.5 * (b - a).cross(c - a).length();
        Self::new(centre, radius, light, GLOW, Body::Facet(Box::new(facet)))
    }

    pub fn is_lit(&self) -> bool {
        (self.centre + self.light + self.radius).is_finite() && self.light.element_sum() > 0.0
    }

    /// A light with no shadows is not, since a ray could not know of it behind what it hits.
    pub fn can_be_met(&self) -> bool {
        matches!(self.body, Body::Ball(_) | Body::Panel(_)) && self.casts_shadows
    }

    pub fn is_facet(&self) -> bool {
        matches!(self.body, Body::Facet(_))
    }

    /// The cosine from its aim beyond which it is dark.
    pub fn cutoff(&self) -> f32 {
        match self.body {
            Body::Ball(Some([_, outer])) => outer,
            Body::Panel(_) => 0.0,
            _ => -2.0,
        }
    }

    /// The share of its light that leaves along a unit vector, if it is taken as a point.
    pub fn share(&self, leaving: Vec3) -> f32 {
        match self.body {
            Body::Ball(Some([inner, outer])) => ease_between(outer, inner.max(outer + 1e-6), leaving.dot(self.aim)),
            Body::Panel(_) => leaving.dot(self.aim).max(0.0),
            Body::Facet(_) => 0.5,
            _ => 1.0,
        }
    }

    /// A way toward it from two even numbers.
    #[inline]
    pub fn toward(&self, point: Vec3, [u, v]: [f32; 2]) -> Option<Way> {
        let (to, radius) = (self.centre - point, self.radius);
        match &self.body {
            Body::Flame => {
                // A point on a ball of a third of its size, which gives its shadows soft edges.
                let (y, round) = (2.0 * u - 1.0, Vec2::from_angle(TAU * v));
                let ring = (1.0 - y * y).max(0.0).sqrt();
                let (direction, distance) =
                    (to + Vec3::new(round.x * ring, y, round.y * ring) * (radius * 0.33)).normalize_and_length();
                let light = self.light / (to.length_squared() + radius * radius);
                Some(Way { direction, distance: (distance - radius * 1.33).max(0.0), light, density: None })
            }
            Body::Ball(_) => {
                let ((axis, distance), cap) = (to.normalize_and_length(), self.cap(to.length_squared())?);
                let ((across, up), drop, round) = (axis.any_orthonormal_pair(), u * cap, Vec2::from_angle(TAU * v));
                let direction = axis * (1.0 - drop) + (across * round.x + up * round.y) * (drop * (2.0 - drop)).sqrt();
                let light = self.light * (self.share(-axis) * 2.0 * cap / (radius * radius));
                Some(Way { direction, distance: distance - radius, light, density: Some((TAU * cap).recip()) })
            }
            Body::Panel([across, up]) => {
                let (direction, distance) =
                    (to + across * (2.0 * u - 1.0) + up * (2.0 * v - 1.0)).normalize_and_length();
                let falloff = Some(-direction.dot(self.aim) / (distance * distance)).filter(|own| *own > 0.0)?;
                let density = (falloff * 4.0 * across.length() * up.length()).recip();
                Some(Way { direction, distance, light: self.light * falloff, density: Some(density) })
            }
            Body::Facet(facet) => {
                let ([a, b, c], root) = (facet.corners, u.sqrt());
                let (v, w, doubled) = (root * (1.0 - v), root * v, (b - a).cross(c - a));
                let (direction, distance) = (a + (b - a) * v + (c - a) * w - point).normalize_and_length();
                let seen = Some(0.5 * doubled.dot(direction).abs() / (distance * distance)).filter(|own| *own > 0.0)?;
                let texel = |(image, [a, b, c]): &(Arc<Image>, [Vec2; 3])| image.at(a + (b - a) * v + (c - a) * w, 0.0);
                let light = facet.radiance * facet.image.as_ref().map_or(Vec3::ONE, |own| texel(own).truncate()) * seen;
                let density = facet_density(distance, doubled.normalize().dot(direction), facet.whole_area);
                Some(Way { direction, distance: distance * (1.0 - SHORT), light, density: Some(density) })
            }
        }
    }

    /// One minus the cosine of its radius as a ball, seen from a squared distance outside it.
    fn cap(&self, squared: f32) -> Option<f32> {
        let sine = Some(self.radius * self.radius / squared).filter(|own| *own < 1.0)?;
        Some(sine / (1.0 + (1.0 - sine).sqrt()))
    }

    /// Its radiance along a ray that meets it before `far`, and the density with which `toward` gives that way.
    pub fn meet(&self, [origin, direction]: [Vec3; 2], far: f32) -> Option<(Vec3, f32)> {
        let to = self.centre - origin;
        match &self.body {
            Body::Ball(_) => {
                let ((axis, distance), cap) = (to.normalize_and_length(), self.cap(to.length_squared())?);
                let radiance = self.light * (self.share(-axis) / (PI * self.radius * self.radius));
                (direction.distance_squared(axis) < 2.0 * cap && distance - self.radius < far)
                    .then_some((radiance, (TAU * cap).recip()))
            }
            Body::Panel(sides) => {
                let cosine = Some(-direction.dot(self.aim)).filter(|own| *own > 0.0)?;
                let (distance, area) = (-to.dot(self.aim) / cosine, 4.0 * sides[0].length() * sides[1].length());
                let is_inside = |side: &Vec3| (direction * distance - to).dot(*side).abs() <= side.length_squared();
                ((0.0..far).contains(&distance) && sides.iter().all(is_inside))
                    .then(|| (self.light / area, distance * distance / (cosine * area)))
            }
            _ => None,
        }
    }
}
