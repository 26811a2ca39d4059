//! How surfaces scatter light: a diffuse base under a GGX coat, or a GGX metal.
//!
//! The base gets the light that the coat does not reflect, and the coat is brightened by what a single scattering
//! loses (Turquin, 2019), so a white surface of any roughness reflects all of its light.

use std::f32::consts::{FRAC_1_PI, PI};
use std::sync::LazyLock;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::{Vec2, Vec3};

use crate::lanes::{Floats, LANES, Lanes, Vectors, on_circle, rest, splat};

/// What a dielectric of index 1.5 reflects head on.
const COAT: f32 = 0.04;
/// Below this, the lobe is too narrow for single precision.
const LEAST_ROUGHNESS: f32 = 0.04;
const ROUGHNESS_STEPS: usize = 64;
const ANGLE_STEPS: usize = 32;

/// The albedo of one scattering, by roughness and by the root of the view's cosine: `x` times the reflectance head on,
/// plus `y`.
pub(crate) struct Albedos([[Vec2; ANGLE_STEPS + 1]; ROUGHNESS_STEPS]);

pub(crate) static ALBEDOS: LazyLock<Albedos> = LazyLock::new(|| {
    let cell = |roughness: usize, angle: usize| {
        let (roughness, root) =
            (roughness as f32 / (ROUGHNESS_STEPS - 1) as f32, angle as f32 / (ANGLE_STEPS - 1) as f32);
        dispatch!(walla_base::simd::level(), simd => integrate(simd, roughness, (root * root).clamp(1e-3, 1.0)))
    };
    Albedos(std::array::from_fn(|roughness| std::array::from_fn(|angle| cell(roughness, angle))))
});

#[inline(always)]
fn integrate<S: Simd>(simd: S, roughness: f32, cosine: f32) -> Vec2 {
    const ROUNDS: usize = 32;
    let view = Vectors::splat(simd, Vec3::new((1.0 - cosine * cosine).sqrt(), 0.0, cosine));
    let lobe = Lobe::new(splat(simd, roughness), view);
    let mut sum = Vec2::ZERO;
    for round in 0..ROUNDS {
        let index = Lanes(std::array::from_fn(|lane| (round * LANES + lane) as f32 + 0.5)).load(simd);
        let light = lobe.sample(index / (ROUNDS * LANES) as f32, on_circle((index * 0.618_034).fract()));
        let Reflection { value, density, edge } = lobe.reflect(light);
        let weight = light.z.simd_gt(0.0).select(value / density, splat(simd, 0.0));
        sum += Vec2::new((weight * rest(edge)).reduce_sum(), (weight * edge).reduce_sum());
    }
    sum / (ROUNDS * LANES) as f32
}

/// GGX microfacets as seen from one direction. Directions have the normal along +Z.
#[derive(Clone, Copy)]
struct Lobe<S: Simd> {
    view: Vectors<S>,
    alpha: Floats<S>,
    view_root: Floats<S>,
}

struct Reflection<S: Simd> {
    /// With the light's cosine, and without Fresnel's factor.
    value: Floats<S>,
    density: Floats<S>,
    /// Schlick's share of white.
    edge: Floats<S>,
}

impl<S: Simd> Lobe<S> {
    #[inline(always)]
    fn new(roughness: Floats<S>, view: Vectors<S>) -> Self {
        let alpha = roughness.max(LEAST_ROUGHNESS) * roughness.max(LEAST_ROUGHNESS);
        Self { view, alpha, view_root: Self::root(alpha, view.z) }
    }

    /// The root in Smith's masking term.
    #[inline(always)]
    fn root(alpha: Floats<S>, cosine: Floats<S>) -> Floats<S> {
        (cosine * cosine).mul_add(rest(alpha * alpha), alpha * alpha).sqrt()
    }

    /// Reflects off a visible facet, drawn from a spherical cap (Dupuy and Benyoub, 2023).
    #[inline(always)]
    fn sample(&self, height: Floats<S>, (cos, sin): (Floats<S>, Floats<S>)) -> Vectors<S> {
        let Self { view, alpha, view_root } = *self;
        let stretched = Vectors { x: view.x * alpha, y: view.y * alpha, z: view.z } * view_root.recip();
        let z = rest(height) * (stretched.z + 1.0) - stretched.z;
        let radius = rest(z * z).max(0.0).sqrt();
        let sum = Vectors { x: radius * cos, y: radius * sin, z } + stretched;
        let facet = Vectors { x: sum.x * alpha, y: sum.y * alpha, z: sum.z };
        facet * (facet.dot(view) * 2.0 / facet.dot(facet).max(1e-30)) - view
    }

    #[inline(always)]
    fn reflect(&self, light: Vectors<S>) -> Reflection<S> {
        let Self { view, alpha, view_root } = *self;
        let (half, squared, cosine) = ((view + light).normalized(), alpha * alpha, light.z.max(0.0));
        let spread = half.x * half.x + half.y * half.y + half.z * half.z * squared;
        let facets = squared / (spread * spread * (2.0 * PI)).max(1e-20);
        let grazing = rest(view.dot(half)).max(0.0);
        Reflection {
            value: facets * cosine / (cosine * view_root + view.z * Self::root(alpha, cosine)),
            density: facets / (view.z + view_root),
            edge: (grazing * grazing) * (grazing * grazing) * grazing,
        }
    }
}

/// Sixteen surfaces, each as seen from one direction. Directions have the normal along +Z.
#[derive(Clone, Copy)]
pub(crate) struct Bsdf<S: Simd> {
    lobe: Lobe<S>,
    pub diffuse: Vectors<S>,
    head_on: Vectors<S>,
    gain: Vectors<S>,
    /// How often the glossy lobe is sampled.
    glossy_share: Floats<S>,
    /// The share of even light from all around that reaches the viewer.
    pub albedo: Vectors<S>,
}

impl<S: Simd> Bsdf<S> {
    /// `view` is above the surface, and the other arguments are from 0 to 1.
    #[inline(always)]
    pub fn new(simd: S, color: Vectors<S>, roughness: Floats<S>, metallic: Floats<S>, view: Vectors<S>) -> Self {
        let angle = view.z.sqrt() * (ANGLE_STEPS - 1) as f32;
        let rows = (roughness * (ROUGHNESS_STEPS - 1) as f32 + 0.5).to_int::<fearless_simd::i32x16<S>>().to_array();
        let columns = angle.to_int::<fearless_simd::i32x16<S>>().to_array();
        let (table, mut cells) = (&ALBEDOS.0, [Lanes::default(); 4]);
        for lane in 0..LANES {
            let pair = &table[rows[lane] as usize % ROUGHNESS_STEPS][columns[lane] as usize % ANGLE_STEPS..];
            (cells[0][lane], cells[1][lane]) = pair[0].into();
            (cells[2][lane], cells[3][lane]) = pair[1].into();
        }
        let between = angle.fract();
        let tinted = cells[0].load(simd) * rest(between) + cells[2].load(simd) * between;
        let white = cells[1].load(simd) * rest(between) + cells[3].load(simd) * between;
        let lost = (tinted + white).recip() - 1.0;
        let head_on = Vectors::splat(simd, Vec3::splat(COAT)).lerp(color, metallic);
        let gain = Vectors::splat(simd, Vec3::ONE) + head_on * lost;
        let glossy = (head_on * tinted + Vectors::grey(white)) * gain;
        let diffuse = color * (rest(metallic) * rest((tinted * COAT + white) * (lost * COAT + 1.0)));
        let albedo = glossy + diffuse;
        // Most of a very rough lobe's samples fall under the surface, so the cosine serves it better.
        let lobe = Lobe::new(roughness, view);
        let glossy_share = glossy.sum() / albedo.sum().max(1e-12) * rest(lobe.alpha * lobe.alpha);
        Self { lobe, diffuse, head_on, gain, glossy_share, albedo }
    }

    /// Lambert's, which sends back all light evenly.
    #[inline(always)]
    pub fn white(simd: S) -> Self {
        let (one, zero) = (Vectors::splat(simd, Vec3::ONE), Vectors::splat(simd, Vec3::ZERO));
        let lobe = Lobe::new(one.x, Vectors::splat(simd, Vec3::Z));
        Self { lobe, diffuse: one, head_on: zero, gain: zero, glossy_share: zero.x, albedo: one }
    }

    /// The light reflected from a direction, with its cosine, and the density with which `sample` gives it.
    #[inline(always)]
    pub fn reflect(&self, light: Vectors<S>) -> (Vectors<S>, Floats<S>) {
        let Reflection { value, density, edge } = self.lobe.reflect(light);
        let lambert = light.z.max(0.0) * FRAC_1_PI;
        let fresnel = self.head_on * rest(edge) + Vectors::grey(edge);
        let density = density * self.glossy_share + lambert * rest(self.glossy_share);
        (self.diffuse * lambert + fresnel * self.gain * value, density)
    }

    /// A direction from three even numbers. It may be under the surface, where nothing is reflected.
    #[inline(always)]
    pub fn sample(&self, height: Floats<S>, turn: Floats<S>, lobe: Floats<S>) -> Vectors<S> {
        let ((cos, sin), radius) = (on_circle(turn), height.sqrt());
        let diffuse = Vectors { x: radius * cos, y: radius * sin, z: rest(height).sqrt() };
        Vectors::choose(lobe.simd_lt(self.glossy_share), self.lobe.sample(height, (cos, sin)), diffuse)
    }
}

/// Axes about a normal.
#[derive(Clone, Copy)]
pub(crate) struct Basis<S: Simd>([Vectors<S>; 3]);

impl<S: Simd> Basis<S> {
    /// After Duff and others, "Building an Orthonormal Basis, Revisited" (2017), with Y for the pole, since floors
    /// are the commonest surface.
    #[inline(always)]
    pub fn about(simd: S, normal: Vectors<S>) -> Self {
        let sign = splat(simd, 1.0).copysign(normal.y);
        let a = -(sign + normal.y).recip();
        let b = normal.z * normal.x * a;
        let tangent = Vectors { z: sign * normal.z * normal.z * a + 1.0, x: sign * b, y: -sign * normal.z };
        Self([tangent, Vectors { z: b, x: sign + normal.x * normal.x * a, y: -normal.x }, normal])
    }

    #[inline(always)]
    pub fn to_local(self, world: Vectors<S>) -> Vectors<S> {
        Vectors { x: self.0[0].dot(world), y: self.0[1].dot(world), z: self.0[2].dot(world) }
    }

    #[inline(always)]
    pub fn to_world(self, local: Vectors<S>) -> Vectors<S> {
        self.0[0] * local.x + self.0[1] * local.y + self.0[2] * local.z
    }
}
