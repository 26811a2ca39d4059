//! From one hit to the next.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::{BRIGHTEST_BOUNCE, PathTracer, Paths, SCATTERED_DENSITY, Shading};
use crate::lanes::{Floats, LANES, LaneSet, Lanes, Lanes3, Vectors, splat};
use crate::sky::balance;
use crate::surface::Surfaces;
use crate::trace::Object;

impl PathTracer<'_> {
    /// Takes paths that have met `depth` surfaces to the next.
    #[inline(always)]
    pub(super) fn carry_on<S: Simd>(&mut self, simd: S, paths: &mut Paths, depth: u32) {
        let (last, bounce) = (depth > self.stage.settings.bounces, &self.stage.lighting.bounce);
        match last {
            true => self.tracer.any(&paths.rays, false, &mut self.hits),
            false => self.tracer.nearest(&paths.rays, false, &mut self.hits),
        }
        if !last && self.stage.lamps.can_be_met() {
            self.meet_lamps(paths, depth);
        }
        let (light, found, mut lanes) = (&self.stage.light, self.hits.found, paths.rays.live);
        let (direction, throughput) = (paths.rays.direction.load(simd), paths.throughput.load(simd));
        let sun_share = balance(paths.density.load(simd), splat(simd, light.sun_density));
        let mut sky = match light.has_dome() {
            true => light.dome_along(&paths.rays.direction, lanes.without(found), Some(&paths.density)).load(simd),
            false => light.sky(simd, direction),
        } * throughput;
        let zero = Vectors::splat(simd, Vec3::ZERO);
        let (mut sun, mut glow, mut dimmed) = (light.sun(simd, direction) * sun_share * throughput, zero, lanes);
        if last || found.is_empty() {
            lanes = lanes.without(found);
        } else {
            let (shading, is_hit) = (self.shade(simd, &paths.rays), found.mask(simd));
            let Surfaces { position, normal, emission, .. } = shading.surfaces;
            glow = Vectors::choose(is_hit, emission * throughput, zero);
            if !self.stage.lamps.is_empty() {
                glow = glow * self.glow_shares(paths).load(simd);
            }
            if depth == 1 && bounce.tint != Vec3::ONE {
                let tinted = throughput * Vectors::splat(simd, bounce.tint);
                paths.throughput = Lanes3::of(Vectors::choose(paths.rays.scattered.mask(simd), tinted, throughput));
            }
            let seen = self.sunlight(simd, &paths.rays, &shading, (depth, &paths.number)).seen;
            (sun, sky) =
                (Vectors::choose(is_hit, seen * paths.throughput.load(simd), sun), Vectors::choose(is_hit, zero, sky));
            paths.rays.live = found;
            if self.visits.is_some() {
                self.note_visits(paths, &[position, normal].map(Lanes3::of));
            }
            if let Some(cache) = self.stage.irradiance {
                let matt = LaneSet::of(shading.surfaces.metallic.simd_lt(0.25));
                self.read_cache((cache, matt), paths, &[position, normal, shading.bsdf.albedo].map(Lanes3::of));
            }
            if self.stage.has_lamplight() && !paths.rays.live.is_empty() {
                self.lamplight(simd, paths, &shading, depth);
            }
            self.scatter(simd, paths, &shading, depth);
        }
        // The sky itself lights a first hit, however bright it is.
        if depth == 1 {
            dimmed = found;
        }
        let all = sun + sky + glow;
        let kept =
            dimmed.mask(simd).select((all.sum() * (1.0 / (3.0 * BRIGHTEST_BOUNCE))).max(1.0).recip(), splat(simd, 1.0));
        let arriving = Lanes3::of(all * kept);
        for lane in lanes.iter() {
            let (samples, at) = (&mut self.samples[paths.sample[lane] as usize / LANES], paths.sample[lane] as usize);
            let sum = if samples.lit.contains(at % LANES) { &mut samples.soft } else { &mut samples.sharp };
            sum.set(at, sum.get(at) + arriving.get(lane));
        }
        if self.ledger.groups > 0 {
            self.note((lanes, &paths.sample), false, &[sun * kept, sky * kept, glow * kept].map(Lanes3::of));
        }
    }

    /// Sends the live paths on from the last hits, and queues those that survive.
    #[inline(always)]
    pub(super) fn scatter<S: Simd>(&mut self, simd: S, paths: &mut Paths, shading: &Shading<S>, depth: u32) {
        if paths.rays.live.is_empty() {
            return;
        }
        let [height, turn, lobe, roulette] = self.stage.sampler.draw(self.tile, 2 + 2 * depth, &paths.number);
        let local = shading.bsdf.sample(height.load(simd), turn.load(simd), lobe.load(simd));
        let mut direction = shading.basis.to_world(local).normalized();
        let (mut value, mut density) = shading.bsdf.reflect(local);
        if !self.gathered.special.is_empty() {
            let mut drawn = Lanes3::of(direction);
            self.each_fibre(|lane, fibre| drawn.set(lane, fibre.draw([height[lane], turn[lane], lobe[lane]])));
            direction = drawn.load(simd);
            (value, density) = self.reflect(simd, shading, direction, false);
        }
        let throughput = paths.throughput.load(simd) * value * density.max(1e-12).recip();
        let survival = if depth == 0 { splat(simd, 1.0) } else { survival(throughput) };
        let survives = roulette.load(simd).simd_lt(survival) & throughput.largest().simd_gt(0.0);
        paths.throughput = Lanes3::of(throughput * survival.max(1e-12).recip());
        paths.density = Lanes::of(density);
        let rays = &mut paths.rays;
        let (mut origin, scattered) = (shading.surfaces.position, LaneSet::of(density.simd_lt(SCATTERED_DENSITY)));
        if let Some((_, clearance)) = self.stage.stand_in {
            // A path that leaves the set for its stand-in has to start outside that.
            let leaves_set =
                LaneSet::of(fearless_simd::u32x16::load_array(simd, self.hits.object).simd_eq(Object::SET.0));
            let lifted = origin + shading.surfaces.normal * splat(simd, clearance);
            origin = Vectors::choose(leaves_set.and(scattered).without(rays.scattered).mask(simd), lifted, origin);
        }
        (rays.origin, rays.direction, rays.from) = (Lanes3::of(origin), Lanes3::of(direction), self.hits.object);
        rays.scattered.0 |= scattered.0;
        rays.live = rays.live.and(LaneSet::of(survives));
        self.next.add(paths);
    }
}

/// The chance that a path goes on: Russian roulette.
#[inline(always)]
fn survival<S: Simd>(throughput: Vectors<S>) -> Floats<S> {
    throughput.largest().sqrt().min(1.0)
}
