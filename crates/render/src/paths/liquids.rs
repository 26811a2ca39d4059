//! Clear liquids. Only the camera's rays meet them: each is bent there and goes on to its first hit, so that the denoiser has what
//! shows through. What the surface mirrors is a path of its own.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use glam::Vec3;

use super::draws::FOAM_DRAW;
use super::{PathTracer, Paths, Requests, Samples, Shading};
use crate::bsdf::Bsdf;
use crate::lanes::{LANES, LaneSet, Lanes, Lanes3, Vectors, splat};
use crate::plate::Subject;
use crate::trace::{Hits, Object, Rays, World};

/// Water's index of refraction.
const INDEX: f32 = 1.33;

/// What some camera rays met.
pub(super) struct Wading {
    hits: Hits,
    /// Those that end there, on foam or on murk, and those that go through.
    stopped: LaneSet,
    bent: LaneSet,
    /// The share of the light from beyond that reaches the camera.
    pub tint: Lanes3,
}

impl Wading {
    /// Once rays have been traced on: makes them as long as if they had come straight, and ends those that were stopped.
    pub fn mend(&self, rays: &mut Rays, hits: &mut Hits) {
        for lane in self.bent.iter() {
            let before = self.hits.crossings.distance[lane];
            rays.origin.set(lane, rays.origin.get(lane) - rays.direction.get(lane) * before);
            hits.crossings.distance[lane] += before;
        }
        for lane in self.stopped.iter() {
            let (to, from) = (&mut hits.crossings, &self.hits.crossings);
            (to.distance[lane], to.slot[lane]) = (from.distance[lane], from.slot[lane]);
            (to.weights[0][lane], to.weights[1][lane]) = (from.weights[0][lane], from.weights[1][lane]);
            hits.object[lane] = self.hits.object[lane];
        }
        hits.found.0 |= self.stopped.0;
    }
}

impl PathTracer<'_> {
    /// Bends the rays that meet a clear liquid before anything else, if any do.
    #[inline(never)]
    pub(super) fn wade(&mut self, (batch, requests): (usize, &Requests), rays: &mut Rays) -> Option<Wading> {
        let dry = self.tracer.world;
        // A world of holdouts alone has no liquid.
        let [_, liquids] = dry
            .agents
            .clear
            .as_ref()
            .filter(|[others, _]| dry.only.is_some_and(|only| std::ptr::eq(only, &others[..])))?;
        self.tracer.world =
            World { ground_height: f32::NEG_INFINITY, set: None, woods: None, only: Some(liquids), ..dry };
        self.tracer.nearest(rays, true, &mut self.hits);
        self.tracer.world = dry;
        if !self.hits.found.is_empty() {
            let wet = Rays { live: self.hits.found, ..*rays };
            self.tracer.any_within(&wet, &self.hits.crossings.distance, &mut self.shadows);
            self.hits.found = self.hits.found.without(self.shadows.found);
        }
        (!self.hits.found.is_empty())
            .then(|| dispatch!(self.stage.level, simd => self.enter(simd, (batch, requests), rays)))
    }

    #[inline(always)]
    fn enter<S: Simd>(&mut self, simd: S, (batch, requests): (usize, &Requests), rays: &mut Rays) -> Wading {
        let (hits, world, shading) = (self.hits, self.tracer.world, self.shade(simd, rays));
        let [chance, ..] = self.stage.sampler.draw(self.tile, FOAM_DRAW, &requests.ray_number);
        let passes = |&lane: &usize| {
            let figure = world.figure(Object(hits.object[lane]));
            let clarity = figure.map_or(0.0, |own| world.agents.models.figures.clarity(own as usize));
            chance[lane] < clarity * (1.0 - self.gathered.foam[lane])
        };
        let bent = LaneSet(hits.found.iter().filter(passes).map(|lane| 1 << lane).sum());
        let mut view = shading.basis.to_local(rays.direction.load(simd) * splat(simd, -1.0));
        view.z = view.z.max(1e-4).min(1.0);
        let (black, white) = (Vectors::splat(simd, Vec3::ZERO), Vectors::splat(simd, Vec3::ONE));
        let bsdf = Bsdf::new(simd, black, self.gathered.polish.load(simd), black.x, view);
        let tint = Vectors::choose(bent.mask(simd), (white - bsdf.albedo) * shading.surfaces.color, white);
        if matches!(self.stage.subject, Subject::Shadowed(_)) {
            // What catches shadows is only tinted, since a plate cannot be bent.
            return Wading { hits, stopped: LaneSet(0), bent: LaneSet(0), tint: Lanes3::of(tint) };
        }
        let [position, normal] = [shading.surfaces.position, shading.surfaces.normal].map(Lanes3::of);
        if !matches!(self.stage.subject, Subject::Matte(_)) && !bent.is_empty() {
            let (shading, twin) = (Shading { bsdf, ..shading }, self.samples.len() / 2 + batch);
            let mut paths = Paths {
                rays: Rays { live: bent, ..*rays },
                throughput: Lanes3::of(white),
                density: Lanes::default(),
                number: requests.ray_number,
                sample: std::array::from_fn(|lane| (twin * LANES + lane) as u32),
            };
            self.hits.found = bent;
            let glint = Lanes3::of(self.sunlight(simd, rays, &shading, (0, &requests.ray_number)).seen);
            bent.iter().for_each(|lane| self.credit(paths.sample[lane], crate::lighting::SUN, glint.get(lane)));
            if self.stage.has_lamplight() {
                self.lamplight(simd, &paths, &shading, 0);
            }
            self.scatter(simd, &mut paths, &shading, 0);
        }
        for lane in bent.iter() {
            rays.origin.set(lane, position.get(lane));
            rays.direction.set(lane, rays.direction.get(lane).refract(normal.get(lane), INDEX.recip()).normalize());
        }
        Wading { hits, stopped: hits.found.without(bent), bent, tint: Lanes3::of(tint) }
    }

    /// Each batch has had a twin for what liquids mirror, which is never denoised. This adds those in.
    pub(super) fn add_mirrored(&mut self) {
        let count = self.samples.len() / 2;
        for at in 0..count * LANES {
            let light = self.samples[count + at / LANES].sharp.get(at);
            let Samples { sharp, .. } = &mut self.samples[at / LANES];
            sharp.set(at, sharp.get(at) + light);
            for group in 0..self.ledger.groups {
                let [light, _] = self.ledger.of(count * LANES + at)[group];
                self.ledger.add(at, group, false, light);
            }
        }
        self.samples.truncate(count);
    }
}
