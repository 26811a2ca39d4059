//! The light that comes straight to a hit from lamps, from the sky's image, and from under its skin.
//!
//! Few shots have any, so none of this is inlined into the loop that all shots run.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::draws::{DOME_DRAWS, LAMP_DRAWS};
use super::{PathTracer, Paths, SCATTERED_DENSITY, Shading, dim};
use crate::lamps::{MEETING_DENSITY, Way, facet_density};
use crate::lanes::{LANES, LaneSet, Lanes, Lanes3};
use crate::lighting::SKY;
use crate::sky::share;
use crate::special::Special;
use crate::sprites::through;
use crate::trace::{HORIZON, Object, Rays};

/// A way to a light that has been drawn for one hit.
#[derive(Clone, Copy)]
struct Drawn {
    way: Way,
    group: usize,
    casts_shadows: bool,
    /// A bounce that is drawn with more density than this would see it too.
    seen_from: f32,
}

impl PathTracer<'_> {
    /// Credits the live paths with one lamp each, which stands for all, and one way to the sky's image.
    #[inline(never)]
    pub(super) fn lamplight<S: Simd>(&mut self, simd: S, paths: &Paths, shading: &Shading<S>, depth: u32) {
        simd.vectorize(
            #[inline(always)]
            || {
                if !self.stage.lamps.is_empty() {
                    let drawn = self.toward_lamps(simd, paths, shading, depth);
                    self.receive(simd, (paths, depth), shading, &drawn);
                }
                if self.stage.light.has_dome() {
                    let numbers = self.stage.sampler.draw(self.tile, DOME_DRAWS + depth, &paths.number);
                    let drawn = std::array::from_fn(|lane| {
                        let direction = self.stage.light.toward_dome(numbers.each_ref().map(|own| own[lane]))?;
                        let (radiance, density) = self.stage.light.dome(direction)?;
                        let way =
                            Way { direction, distance: HORIZON, light: radiance / density, density: Some(density) };
                        (density > 0.0).then_some(Drawn { way, group: SKY, casts_shadows: true, seen_from: 0.0 })
                    });
                    self.receive(simd, (paths, depth), shading, &drawn);
                }
            },
        );
    }

    #[inline(always)]
    fn toward_lamps<S: Simd>(
        &self,
        simd: S,
        paths: &Paths,
        shading: &Shading<S>,
        depth: u32,
    ) -> [Option<Drawn>; LANES] {
        let (stage, mut all) = (&self.stage, [None; LANES]);
        let [pick, u, v, finer] = stage.sampler.draw(self.tile, LAMP_DRAWS + depth, &paths.number);
        let (positions, normals) = (Lanes3::of(shading.surfaces.position), Lanes3::of(shading.surfaces.normal));
        for lane in paths.rays.live.iter() {
            let normal = if self.gathered.fibres.contains(lane) { Vec3::ZERO } else { normals.get(lane) };
            let numbers = [pick[lane] + (finer[lane] - 0.5) / 65536.0, u[lane], v[lane]];
            let Some((lamp, way)) = stage.lamps.draw(simd, [positions.get(lane), normal], numbers) else { continue };
            let seen_from = match (lamp.is_facet(), lamp.is_met) {
                // The last rays of a path only look for the sky.
                _ if depth >= stage.settings.bounces => f32::INFINITY,
                (true, _) if stage.stand_in.is_some() => SCATTERED_DENSITY,
                (true, _) => 0.0,
                (_, true) => MEETING_DENSITY,
                _ => f32::INFINITY,
            };
            let is_linked =
                lamp.link.as_ref().is_none_or(|link| link.has(stage.world.figure(Object(self.hits.object[lane]))));
            all[lane] =
                is_linked.then_some(Drawn { way, group: lamp.group, casts_shadows: lamp.casts_shadows, seen_from });
        }
        all
    }

    #[inline(always)]
    fn receive<S: Simd>(
        &mut self,
        simd: S,
        (paths, depth): (&Paths, u32),
        shading: &Shading<S>,
        drawn: &[Option<Drawn>; LANES],
    ) {
        let each = || paths.rays.live.iter().filter_map(|lane| Some((lane, drawn[lane].as_ref()?)));
        let (mut directions, mut far, mut shadowed) = (Lanes3::default(), Lanes::default(), LaneSet(0));
        for (lane, Drawn { way, casts_shadows, .. }) in each() {
            directions.set(lane, way.direction);
            (far[lane], shadowed.0) = (way.distance, shadowed.0 | u32::from(*casts_shadows) << lane);
        }
        let (value, density) = self.reflect(simd, shading, directions.load(simd), true);
        let rays = self.shadow_rays(&paths.rays, shading, directions.load(simd), value);
        self.tracer.any_within(&Rays { live: rays.live.and(shadowed), ..rays }, &far, &mut self.shadows);
        let (values, densities, lit) = (Lanes3::of(value), Lanes::of(density), rays.live.without(self.shadows.found));
        for (lane, Drawn { way, group, seen_from, .. }) in each().filter(|own| lit.contains(own.0)) {
            let weight =
                way.density.filter(|_| densities[lane] > *seen_from).map_or(1.0, |own| share(own, densities[lane]));
            let smoke = self.stage.smoke.filter(|_| shadowed.contains(lane));
            let left =
                smoke.map_or(1.0, |own| through(own.along([rays.origin.get(lane), way.direction], way.distance)));
            let light = values.get(lane) * way.light * paths.throughput.get(lane) * weight * left;
            self.credit(paths.sample[lane], *group, if depth > 0 { dim(light) } else { light });
        }
    }

    /// Credits glossy rays with the lamps that they pass through before their hits.
    #[inline(never)]
    pub(super) fn meet_lamps(&mut self, paths: &Paths, depth: u32) {
        let (lamps, rays) = (self.stage.lamps, &paths.rays);
        for lane in rays.live.iter().filter(|&lane| paths.density[lane] > MEETING_DENSITY) {
            let far = if self.hits.found.contains(lane) { self.hits.crossings.distance[lane] } else { HORIZON };
            for (lamp, radiance, density) in lamps.met([rays.origin.get(lane), rays.direction.get(lane)], far) {
                if lamp.link.as_ref().is_none_or(|link| link.has(self.stage.world.figure(Object(rays.from[lane])))) {
                    let light = radiance * paths.throughput.get(lane) * share(paths.density[lane], density);
                    self.credit(paths.sample[lane], lamp.group, if depth > 1 { dim(light) } else { light });
                }
            }
        }
    }

    /// For each of the last hits, the share of its glow that was not counted when it was drawn as a lamp.
    #[inline(never)]
    pub(super) fn glow_shares(&self, paths: &Paths) -> Lanes {
        Lanes(std::array::from_fn(|lane| match self.gathered.facet(lane).filter(|_| self.hits.found.contains(lane)) {
            Some((normal, area)) => {
                let (distance, cosine) =
                    (self.hits.crossings.distance[lane], normal.dot(paths.rays.direction.get(lane)));
                share(paths.density[lane], facet_density(distance, cosine, area))
            }
            None => 1.0,
        }))
    }

    /// Credits first hits with the light that comes up through their skin. `diffuse` is each one's colour as it is seen.
    #[inline(never)]
    pub(super) fn light_from_under(&mut self, batch: usize, diffuse: &Lanes3) {
        for lane in self.gathered.special.iter() {
            if let (Special::Skin(share), Some(skins)) = (self.gathered.specials[lane], self.stage.skins) {
                let lights = skins.light(Object(self.hits.object[lane]).pose(), self.hits.crossings.get(lane));
                for (group, light) in lights.enumerate() {
                    self.credit_sharp(batch * LANES + lane, group, light * diffuse.get(lane) * share);
                }
            }
        }
    }
}
