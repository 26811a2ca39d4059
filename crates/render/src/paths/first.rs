//! From the camera to the first hits.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::draws::LENS_DRAW;
use super::liquids::Wading;
use super::shading::Sunlight;
use super::{PathTracer, Paths, Requests, Samples, Stage};
use crate::film;
use crate::lanes::{LANES, LaneSet, Lanes, Lanes3, Vectors, rest, splat};
use crate::plate::Subject;
use crate::surface::Surfaces;
use crate::trace::{Object, Rays};

/// A metal smoother than this shows an image, which the denoiser must leave alone.
const MIRROR_ROUGHNESS: f32 = 0.25;
/// No shadow's edge counts as narrower than this many metres.
const LEAST_EDGE: f32 = 1e-4;
/// The endless ground fades into the sky over this sine of the angle under the horizon.
const HAZE: f32 = 0.025;

impl PathTracer<'_> {
    /// Takes rays from the camera to their first hits.
    #[inline(always)]
    pub(super) fn start<S: Simd>(&mut self, simd: S, batch: usize, requests: &Requests) {
        let Stage { sampler, ref lens, paintings, lighting, watch, .. } = self.stage;
        let [x, y, time, fade] = sampler.draw(self.tile, 0, &requests.ray_number);
        let time = if lens.is_instant { Lanes([0.5; LANES]) } else { time };
        let (x, y) = (x.load(simd), y.load(simd));
        let [(x, across), (y, down)] = match self.stage.settings.uses_oidn {
            true => [film::drawn(x), film::drawn(y)],
            false => [(x, film::weights(x)), (y, film::weights(y))],
        };
        let (x, y, weights) = (x + requests.pixel[0].load(simd), y + requests.pixel[1].load(simd), [across, down]);
        let (mut origin, mut direction) = lens.rays(simd, x, y, time.load(simd));
        if lens.radius > 0.0 {
            let [ring, turn, ..] = sampler.draw(self.tile, LENS_DRAW, &requests.ray_number);
            (origin, direction) = lens.defocus(simd, [origin, direction], [ring.load(simd), turn.load(simd)]);
        }
        let mut rays = Rays {
            origin: Lanes3::of(origin),
            direction: Lanes3::of(direction),
            time,
            fade,
            from: [Object::NOTHING.0; LANES],
            scattered: LaneSet(0),
            live: requests.live,
        };
        let wading =
            if self.tracer.world.agents.clear.is_some() { self.wade((batch, requests), &mut rays) } else { None };
        let tint = wading.as_ref().map_or(Vectors::splat(simd, Vec3::ONE), |own| own.tint.load(simd));
        let (direction, Stage { light, subject, .. }) = (rays.direction.load(simd), &self.stage);
        let (zero, sun_angle) = (Vectors::splat(simd, Vec3::ZERO), light.daylight.sun_angle);
        let (is_matte, has_sky) =
            (matches!(subject, Subject::Matte(_)), matches!(subject, Subject::Whole | Subject::Shadowed(_)));
        let (mut sky, disc) = (light.sky(simd, direction), if has_sky { light.sun(simd, direction) } else { zero });
        if light.has_dome() {
            sky = light.dome_along(&rays.direction, rays.live, None).load(simd);
        }
        if !paintings.is_empty() {
            sky = self.painted_sky(&rays, Lanes3::of(sky)).load(simd);
        }
        self.look(batch, &mut rays, wading.as_ref());
        let (found, sample) = (self.hits.found, std::array::from_fn(|lane| (batch * LANES + lane) as u32));
        if is_matte {
            let white = Vectors::choose(found.mask(simd), Vectors::splat(simd, Vec3::ONE), zero);
            self.samples[batch] = Samples { sharp: Lanes3::of(white), weights, ..Samples::default() };
            return;
        }
        let (mut veil, mut through, veiled) = (None, splat(simd, 1.0), if has_sky { rays.live } else { found });
        if let Some(haze) = lighting.haze.as_ref().filter(|_| !veiled.is_empty()) {
            through = veil.insert(self.veil(haze, (&rays, veiled), &requests.ray_number)).through.load(simd);
        }
        let (sky, disc) = (sky * tint, disc * tint);
        let (mut sun, mut seen_sky, mut glow) = (disc * through, if has_sky { sky * through } else { zero }, zero);
        if found.is_empty() {
            self.samples[batch] = Samples { sharp: Lanes3::of(sun + seen_sky), weights, ..Samples::default() };
        } else {
            let shading = self.shade(simd, &rays);
            let Surfaces { position, normal, emission, roughness, metallic, on_ground, .. } = shading.surfaces;
            let mirrors = LaneSet::of(metallic.simd_gt(0.5) & roughness.simd_lt(MIRROR_ROUGHNESS));
            let mirrors = LaneSet(mirrors.0 | self.gathered.glassy.0).and(found);
            let low = rest(direction.y.abs() * (1.0 / HAZE)).max(0.0);
            let clear = on_ground.mask(simd).select(rest(low * low), splat(simd, 1.0)) * through;
            if let Some(watch) = watch {
                self.sight(
                    watch,
                    (batch, &rays, &requests.ray_number),
                    &[position, normal, shading.bsdf.albedo].map(Lanes3::of),
                );
            }
            let Sunlight { unshadowed, seen } = self.sunlight(simd, &rays, &shading, (0, &requests.ray_number));
            let edge = (self.shadows.crossings.distance.load(simd) * sun_angle).max(LEAST_EDGE);
            let (lit, is_hit) = (found.without(mirrors), found.mask(simd));
            seen_sky = Vectors::choose(is_hit, sky * (through - clear), seen_sky);
            let clear = tint * clear;
            sun = Vectors::choose(is_hit, seen * clear, sun);
            glow = Vectors::choose(is_hit, emission * clear, zero);
            self.samples[batch] = Samples {
                sharp: Lanes3::of(sun + seen_sky + glow),
                soft: Lanes3::default(),
                albedo: Lanes3::of(Vectors::choose(lit.mask(simd), shading.bsdf.albedo * clear, zero)),
                normal: Lanes3::of(Vectors::choose(lit.mask(simd), normal, zero)),
                position: Lanes3::of(Vectors::choose(lit.mask(simd), position, zero)),
                sun: Lanes3::of(Vectors::choose(lit.mask(simd), unshadowed * clear, zero)),
                shadow: Lanes::of(self.shadows.found.mask(simd).select(edge.recip(), splat(simd, 0.0))),
                lit,
                weights,
            };
            let mut paths = Paths {
                rays: Rays { live: LaneSet(lit.and(requests.bouncing).0 | mirrors.0), ..rays },
                throughput: Lanes3::of(clear),
                density: Lanes::default(),
                number: requests.path_number,
                sample,
            };
            mirrors.iter().for_each(|lane| paths.number[lane] = requests.ray_number[lane]);
            if !self.gathered.special.is_empty() {
                self.light_from_under(batch, &Lanes3::of(shading.bsdf.diffuse * clear));
            }
            if self.stage.has_lamplight() {
                self.lamplight(simd, &paths, &shading, 0);
            }
            self.scatter(simd, &mut paths, &shading, 0);
        }
        if self.ledger.groups > 0 {
            self.note((rays.live, &sample), true, &[sun, seen_sky, glow].map(Lanes3::of));
        }
        if let Some(veil) = &veil {
            self.credit_veil(batch, veil);
        }
    }

    /// Finds what camera rays see of the subject.
    fn look(&mut self, batch: usize, rays: &mut Rays, wading: Option<&Wading>) {
        let whole = self.tracer.world;
        if let Subject::Shadowed(holdouts) = self.stage.subject {
            self.tracer.world = holdouts;
        }
        self.tracer.nearest(rays, true, &mut self.hits);
        self.tracer.world = whole;
        wading.iter().for_each(|own| own.mend(rays, &mut self.hits));
        if let Subject::Crowd(holdouts) | Subject::Matte(holdouts) = &self.stage.subject {
            let hidden = self.hits.found.iter().filter(|&lane| holdouts.has(Object(self.hits.object[lane])));
            let hidden = LaneSet(hidden.map(|lane| 1 << lane).sum());
            self.hits.found = self.hits.found.without(hidden);
            self.sight_holdouts(batch, rays, hidden);
        }
    }
}
