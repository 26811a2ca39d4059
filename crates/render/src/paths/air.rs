//! What lies between the camera and its first hits: haze, and what is painted over them and over the sky.

use fearless_simd::dispatch;
use glam::Vec3;

use super::PathTracer;
use super::draws::HAZE_DRAWS;
use crate::Haze;
use crate::haze::{Air, HAZE_REACH};
use crate::lanes::{LANES, LaneSet, Lanes, Lanes3};
use crate::lighting::{SKY, SUN};
use crate::trace::{Hits, Object, Rays};

/// What haze does to sixteen camera rays.
#[derive(Default)]
pub(super) struct Veil {
    /// The share of what is behind it that shows.
    pub through: Lanes,
    /// The light that it adds, by group.
    added: [[(usize, Vec3); 3]; LANES],
}

impl PathTracer<'_> {
    /// The haze before the last hits. `lanes` are those that it counts for.
    #[inline(never)]
    pub(super) fn veil(&mut self, haze: &Haze, (rays, lanes): (&Rays, LaneSet), numbers: &[u32; LANES]) -> Veil {
        let (stage, mut veil) = (self.stage, Veil { through: Lanes([1.0; LANES]), ..Veil::default() });
        let [along, pick, angle, _] = stage.sampler.draw(self.tile, HAZE_DRAWS, numbers);
        let airs: [Air; LANES] = std::array::from_fn(|lane| {
            let far = if self.hits.found.contains(lane) { self.hits.crossings.distance[lane] } else { HAZE_REACH };
            Air::new(haze, stage.lens.position.y as f32, [rays.origin.get(lane), rays.direction.get(lane)], far)
        });
        let (daylight, mut shadows) = (stage.light.daylight, Hits::default());
        if haze.has_shafts && daylight.sun != Vec3::ZERO {
            let mut to_sun = Rays { scattered: lanes, live: lanes, ..*rays };
            for lane in lanes.iter() {
                to_sun.origin.set(lane, airs[lane].point(along[lane]));
                to_sun.direction.set(lane, daylight.to_sun);
            }
            self.tracer.any(&to_sun, false, &mut shadows);
        }
        for lane in lanes.iter() {
            let (air, through) = (&airs[lane], airs[lane].through_all());
            let scattered = haze.color * (1.0 - through);
            let sun = if shadows.found.contains(lane) { Vec3::ZERO } else { daylight.sun * air.phase(daylight.to_sun) };
            let (ray, pick) = ([air.origin, air.direction], pick[lane]);
            let lamp = dispatch!(stage.level, simd => stage.lamps.draw_for_air(simd, ray, air.far, pick));
            let glow = lamp.map(|(lamp, chance)| (lamp.group, air.glow(lamp, angle[lane]) * haze.color / chance));
            veil.through[lane] = through;
            veil.added[lane] =
                [(SKY, scattered * stage.light.ambient()), (SUN, scattered * sun), glow.unwrap_or_default()];
        }
        veil
    }

    #[inline(never)]
    pub(super) fn credit_veil(&mut self, batch: usize, veil: &Veil) {
        for (lane, added) in veil.added.iter().enumerate() {
            let sample = batch * LANES + lane;
            let Some(kept) = self.hazes.get_mut(sample) else {
                added.iter().for_each(|&(group, light)| self.credit_sharp(sample, group, light));
                continue;
            };
            *kept = added.iter().map(|own| own.1).sum::<Vec3>().extend(1.0 - veil.through[lane]);
            added.iter().for_each(|&(group, light)| self.ledger.add(sample, group, false, light));
        }
    }

    /// The paint on the last hits, and the share of each that is left bare.
    #[inline(never)]
    pub(super) fn painted(&self, positions: &Lanes3) -> (Lanes3, Lanes) {
        let (mut paints, mut bare) = (Lanes3::default(), Lanes([1.0; LANES]));
        for lane in
            self.hits.found.iter().filter(|&lane| self.stage.world.figure(Object(self.hits.object[lane])).is_none())
        {
            let paint = self.stage.paintings.at(self.stage.lens.position + positions.get(lane).as_dvec3());
            paints.set(lane, paint.truncate());
            bare[lane] = 1.0 - paint.w;
        }
        (paints, bare)
    }

    /// The sky as camera rays see it, with any paintings over it.
    #[inline(never)]
    pub(super) fn painted_sky(&self, rays: &Rays, mut sky: Lanes3) -> Lanes3 {
        for lane in rays.live.iter() {
            let paint = self.stage.paintings.at(self.stage.lens.position + rays.direction.get(lane).as_dvec3() * 1e9);
            sky.set(lane, sky.get(lane) * (1.0 - paint.w) + paint.truncate());
        }
        sky
    }
}
