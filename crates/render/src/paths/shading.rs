//! What the last hits are made of, what they reflect, and the sunlight on them.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::PathTracer;
use crate::bsdf::{Basis, Bsdf};
use crate::hair::Fibre;
use crate::lanes::{Floats, LANES, LaneSet, Lanes, Lanes3, Vectors, rest, splat};
use crate::sky::balance;
use crate::special::Special;
use crate::surface::Surfaces;
use crate::trace::{Object, Rays};

/// Scattered paths see nothing glossier than this, which blurs caustics that could never converge.
const SCATTERED_ROUGHNESS: f32 = 0.35;
/// The width of a scattered ray's footprint on a texture, in metres.
const SCATTERED_WIDTH: f32 = 0.05;

pub(super) struct Sunlight<S: Simd> {
    pub unshadowed: Vectors<S>,
    pub seen: Vectors<S>,
}

pub(super) struct Shading<S: Simd> {
    pub surfaces: Surfaces<S>,
    pub basis: Basis<S>,
    pub bsdf: Bsdf<S>,
}

impl PathTracer<'_> {
    /// The surfaces at the last hits.
    #[inline(always)]
    pub(super) fn shade<S: Simd>(&mut self, simd: S, rays: &Rays) -> Shading<S> {
        let (scattered, stage, distance) =
            (rays.scattered.mask(simd), &self.stage, self.hits.crossings.distance.load(simd));
        // Half a pixel, since the pixel filter blurs too. It varies from ray to ray by an octave, which blends two sizes of a texture.
        let focused = distance * rays.fade.load(simd).mul_add(0.35, 0.35) * stage.lens.pixel_width();
        let width = Lanes::of(scattered.select(splat(simd, SCATTERED_WIDTH), focused));
        let mut surfaces = self.gathered.surfaces(simd, (&mut self.tracer, stage), (rays, &self.hits), &width);
        let (mut direction, saturation) = (rays.direction.load(simd), stage.lighting.bounce.saturation);
        if saturation != 1.0 {
            let paler = Vectors::grey(surfaces.color.sum() * (1.0 / 3.0)).lerp(surfaces.color, splat(simd, saturation));
            let paler = Vectors { x: paler.x.max(0.0), y: paler.y.max(0.0), z: paler.z.max(0.0) };
            surfaces.color = Vectors::choose(scattered, paler, surfaces.color);
        }
        if !stage.paintings.is_empty() {
            let (paint, bare) = self.painted(&Lanes3::of(surfaces.position));
            surfaces.emission = surfaces.emission * bare.load(simd) + paint.load(simd);
            surfaces.color = surfaces.color * bare.load(simd);
            // A rough metal that is black reflects next to nothing.
            (surfaces.roughness, surfaces.metallic) =
                (rest(rest(surfaces.roughness) * bare.load(simd)), rest(rest(surfaces.metallic) * bare.load(simd)));
            surfaces.on_ground = surfaces.on_ground.and(LaneSet::of(bare.load(simd).simd_gt(0.5)));
        }
        if let Some(step) = stage.lens.to_shared_eye.filter(|_| rays.from[0] == Object::NOTHING.0) {
            direction = (direction * distance - Vectors::splat(simd, step)).normalized();
        }
        let basis = Basis::about(simd, surfaces.normal);
        let mut view = basis.to_local(direction * splat(simd, -1.0));
        view.z = view.z.max(1e-4).min(1.0);
        let roughness = scattered.select(surfaces.roughness.max(SCATTERED_ROUGHNESS), surfaces.roughness);
        let mut bsdf = Bsdf::new(simd, surfaces.color, roughness, surfaces.metallic, view);
        if !self.gathered.fibres.is_empty() {
            let mut albedo = Lanes3::of(bsdf.albedo);
            self.each_fibre(|lane, fibre| albedo.set(lane, fibre.albedo()));
            bsdf.albedo = albedo.load(simd);
        }
        Shading { bsdf, basis, surfaces }
    }

    #[inline(never)]
    pub(super) fn each_fibre(&self, mut visit: impl FnMut(usize, &Fibre)) {
        for lane in self.gathered.fibres.iter() {
            if let Special::Fibre(fibre) = &self.gathered.specials[lane] {
                visit(lane, fibre);
            }
        }
    }

    /// The light that the last hits reflect from some directions, with its cosine, and the density of a bounce that way. Light
    /// `is_direct` if it was drawn from its source.
    #[inline(always)]
    pub(super) fn reflect<S: Simd>(
        &self,
        simd: S,
        shading: &Shading<S>,
        to_light: Vectors<S>,
        is_direct: bool,
    ) -> (Vectors<S>, Floats<S>) {
        let plain = shading.bsdf.reflect(shading.basis.to_local(to_light));
        if self.gathered.special.is_empty() {
            return plain;
        }
        let (mut values, mut densities) = (Lanes3::of(plain.0), Lanes::of(plain.1));
        let given = [to_light, shading.surfaces.normal, shading.bsdf.diffuse].map(Lanes3::of);
        self.reflect_specially((&mut values, &mut densities), &given, is_direct);
        (values.load(simd), densities.load(simd))
    }

    #[inline(never)]
    fn reflect_specially(&self, (values, densities): (&mut Lanes3, &mut Lanes), given: &[Lanes3; 3], is_direct: bool) {
        for lane in self.gathered.special.iter() {
            let (plain, given) = ((values.get(lane), densities[lane]), given.each_ref().map(|own| own.get(lane)));
            let (value, density) = self.gathered.specials[lane].reflect(plain, given, is_direct);
            values.set(lane, value);
            densities[lane] = density;
        }
    }

    /// Rays toward a light, from those of the last hits that would reflect some of it.
    #[inline(always)]
    pub(super) fn shadow_rays<S: Simd>(
        &self,
        rays: &Rays,
        shading: &Shading<S>,
        way: Vectors<S>,
        reflected: Vectors<S>,
    ) -> Rays {
        Rays {
            origin: Lanes3::of(shading.surfaces.position),
            direction: Lanes3::of(way),
            from: self.hits.object,
            live: self.hits.found.and(LaneSet::of(reflected.largest().simd_gt(0.0))),
            ..*rays
        }
    }

    /// The sunlight that the last hits send back along their rays.
    #[inline(always)]
    pub(super) fn sunlight<S: Simd>(
        &mut self,
        simd: S,
        rays: &Rays,
        shading: &Shading<S>,
        (depth, numbers): (u32, &[u32; LANES]),
    ) -> Sunlight<S> {
        let (sampler, light, zero) = (self.stage.sampler, &self.stage.light, Vectors::splat(simd, Vec3::ZERO));
        if light.sun_weight == Vec3::ZERO {
            self.shadows.found = LaneSet(0);
            return Sunlight { unshadowed: zero, seen: zero };
        }
        let [height, turn, ..] = sampler.draw(self.tile, 1 + 2 * depth, numbers);
        let direction = light.toward_sun(simd, height.load(simd), turn.load(simd));
        let (value, density) = self.reflect(simd, shading, direction, true);
        let mut reflected =
            value * Vectors::splat(simd, light.sun_weight) * balance(splat(simd, light.sun_density), density);
        if let Some(smoke) = self.stage.smoke {
            reflected = reflected * smoke.sunlit(&Lanes3::of(shading.surfaces.position), self.hits.found).load(simd);
        }
        let shadow_rays = self.shadow_rays(rays, shading, direction, reflected);
        self.tracer.any(&shadow_rays, depth == 0, &mut self.shadows);
        let sunlit = shadow_rays.live.without(self.shadows.found);
        Sunlight { unshadowed: reflected, seen: Vectors::choose(sunlit.mask(simd), reflected, zero) }
    }
}
