//! Makes a frame: places the agents, traces the tiles on every thread, and denoises.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use fearless_simd::Level;
use glam::Vec3;
use rayon::prelude::*;
use walla_base::{Diagnostic, FrameRate, Interval, Result, simd};
use walla_scene::{Camera, Daylight, Lamp, Set};

use crate::agents::{Agents, Models};
use crate::cache::Cache;
use crate::denoise::denoise;
use crate::film::{SIDE, develop};
use crate::lanes::{LANES, LaneSet};
use crate::lens::Lens;
use crate::light::Light;
use crate::paths::{PathTracer, Stage};
use crate::plate::{Backing, Holdouts, Pass, Plate};
use crate::sampler::Sampler;
use crate::scenery::Scenery;
use crate::texture::Images;
use crate::tile::{self, Tile};
use crate::trace::{Hits, Object, Rays, Tracer, World};
use crate::{Figures, Grade, Picture, RenderSettings, Stats};

/// Renders frames of one set and one crowd, in any order. It keeps what they share: textures and trees.
pub struct Renderer<'a> {
    scenery: Scenery,
    models: Models<'a>,
    sampler: Sampler,
    pub(crate) level: Level,
}

impl<'a> Renderer<'a> {
    /// With no set, the ground is a grey plane at y = 0. It fails if a texture cannot be read.
    pub fn new(set: Option<&Set>, figures: &'a dyn Figures) -> Result<Self> {
        let mut images = Images::default();
        let (scenery, models) = (Scenery::new(set, &mut images)?, Models::new(figures, &mut images)?);
        Ok(Self { scenery, models, sampler: Sampler::new(), level: simd::level() })
    }

    /// Overrules how some agents' levels of detail are chosen. The last grade that an agent has holds.
    pub fn grade(&mut self, grades: Vec<(Range<u32>, Grade)>) {
        self.models.grades = grades;
    }

    /// Renders a frame, whole or not, on rayon's threads. It fails on settings that are out of range, and on a
    /// camera, a light or an agent that is not finite.
    pub fn frame(
        &self,
        camera: &Camera,
        daylight: &Daylight,
        frame: f64,
        rate: FrameRate,
        settings: &RenderSettings,
    ) -> Result<Picture> {
        self.frame_over(None, (camera, daylight), frame, rate, settings)
    }

    /// The same, over a plate if there is one.
    pub fn frame_over(
        &self,
        plate: Option<(&Plate, &Holdouts)>,
        (camera, daylight): (&Camera, &Daylight),
        frame: f64,
        rate: FrameRate,
        settings: &RenderSettings,
    ) -> Result<Picture> {
        settings.check()?;
        let margin = settings.size.map(|side| (0.5 * camera.overscan * side as f32).round() as u32);
        let frame = frame + f64::from(camera.shutter_delay);
        let lens = Lens::new(camera, frame, settings, margin);
        let Daylight { to_sun, sun, sun_angle, zenith, horizon } = *daylight;
        if !(to_sun + sun + zenith + horizon + sun_angle).is_finite() || !lens.is_usable() {
            return Err(Diagnostic::error(format!("the camera or the light is not finite at frame {frame}")).into());
        }
        let half = f64::from(settings.shutter) / 2.0;
        let shutter = Interval { start: rate.time(frame - half), end: rate.time(frame + half) };
        let agents = Agents::new(&self.models, shutter, &lens, settings)?;
        let is_held = |agent: usize| plate.is_some_and(|(_, holdouts)| holdouts.figures.binary_search(&agent).is_ok());
        let is_held: Vec<bool> = agents.members.iter().map(|member| is_held(member.agent as usize)).collect();
        let cache = Cache::new(&agents, settings.geometry_budget);
        let ground = self.scenery.ground;
        let ground_height = (f64::from(ground.height) - lens.position.y) as f32;
        let world = World { ground_height, set: self.scenery.set_about(lens.position), agents: &agents, only: None };
        let full = RenderSettings { size: [0, 1].map(|axis| settings.size[axis] + 2 * margin[axis]), ..*settings };
        let (level, light, rays) = (self.level, &Light::new(daylight), AtomicU64::new(0));
        let about = |lamp: Lamp| Lamp { position: (lamp.position.as_dvec3() - lens.position).as_vec3(), ..lamp };
        let lamps = self.models.figures.lamps(rate.time(frame)).into_iter().map(about);
        let lamps: &[Lamp] =
            &lamps.filter(|own| own.position.is_finite() && own.light.element_sum() > 0.0).collect::<Vec<_>>();
        let expose = |world, pass, gain: f32| {
            let stage =
                Stage { level, settings: &full, sampler: &self.sampler, lens: &lens, light, lamps, ground, pass };
            let mut pixels = light_of(&stage, &rays, || PathTracer::new(stage, Tracer::new(level, world, &cache)));
            pixels.iter_mut().for_each(|color| *color = (*color * gain).max(Vec3::ZERO));
            pixels
        };
        let gain = settings.exposure.exp2();
        let (pixels, backing) = match plate {
            None => (expose(world, Pass::Whole, gain), None),
            Some((plate, holdouts)) => {
                let held = World { set: world.set.filter(|_| holdouts.set), only: Some(&is_held), ..world };
                let lights = [&expose(world, Pass::Shadowed(held), 1.0)[..], &expose(held, Pass::Whole, 1.0)];
                let backing =
                    Backing::new(&expose(world, Pass::Matte(held), 1.0), lights, plate.fitted(settings.size, margin));
                (expose(world, Pass::Crowd(held), gain), Some(backing))
            }
        };
        Ok(Picture {
            size: settings.size,
            margin,
            pixels,
            backing,
            stats: Stats { camera_rays: rays.into_inner(), ..cache.finish()? },
        })
    }
}

/// Gives the distance along each of some rays, which are origins and unit directions in the world, or infinity.
pub type Caster<'a> = &'a mut dyn FnMut(&[[Vec3; 2]]) -> Vec<f32>;

impl Renderer<'_> {
    /// Lets a benchmark trace its own rays, sixteen at a time as bounced light is, at full detail and with no blur.
    pub fn cast(&self, camera: &Camera, (frame, rate): (f64, FrameRate), work: impl FnOnce(Caster)) -> Result<Stats> {
        let settings = RenderSettings { detail: 0.0, shutter: 0.0, ..RenderSettings::default() };
        let (lens, now) = (Lens::new(camera, frame, &settings, [0; 2]), rate.time(frame));
        let agents = Agents::new(&self.models, Interval { start: now, end: now }, &lens, &settings)?;
        let (cache, eye) = (Cache::new(&agents, usize::MAX), lens.position.as_vec3());
        let (ground_height, set) = (self.scenery.ground.height - eye.y, self.scenery.set_about(lens.position));
        let mut tracer = Tracer::new(self.level, World { ground_height, set, agents: &agents, only: None }, &cache);
        let (mut rays, mut hits) = (Rays { from: [Object::NOTHING.0; LANES], ..Rays::default() }, Hits::default());
        work(&mut |all| {
            let mut distances = Vec::with_capacity(all.len());
            for batch in all.chunks(LANES) {
                for (lane, &[origin, direction]) in batch.iter().enumerate() {
                    rays.origin.set(lane, origin - eye);
                    rays.direction.set(lane, direction);
                }
                rays.live = LaneSet::first(batch.len());
                tracer.nearest(&rays, false, &mut hits);
                let distance =
                    |lane| if hits.found.contains(lane) { hits.crossings.distance[lane] } else { f32::INFINITY };
                distances.extend((0..batch.len()).map(distance));
            }
            distances
        });
        cache.finish()
    }
}

/// The light at each pixel, denoised if the settings say so.
fn light_of<'a>(stage: &Stage, rays: &AtomicU64, tracer: impl Fn() -> PathTracer<'a> + Sync) -> Vec<Vec3> {
    let size = stage.settings.size.map(|side| side as usize);
    let tiles = trace_tiles(stage.settings, tracer);
    rays.fetch_add(tiles.iter().map(|tile| tile.rays).sum(), Ordering::Relaxed);
    let exposures = develop(tiles.iter().map(|tile| &tile.film), size);
    let across = size[0].div_ceil(SIDE);
    let sums = |[x, y]: [usize; 2]| tiles[y / SIDE * across + x / SIDE].sums[y % SIDE * SIDE + x % SIDE];
    match stage.settings.denoise && !matches!(stage.pass, Pass::Matte(_)) {
        true => denoise(stage.level, size, &exposures, sums, stage.lens.pixel_width()),
        false => exposures.iter().map(|exposure| exposure.light()).collect(),
    }
}

/// Every tile, in reading order. Threads take them along a Z curve, so that they all work in one part of the picture
/// and share the agents in the cache.
fn trace_tiles<'a>(settings: &RenderSettings, tracer: impl Fn() -> PathTracer<'a> + Sync) -> Vec<Tile> {
    let [across, down] = settings.size.map(|side| (side as usize).div_ceil(SIDE));
    let (next, mut order) = (AtomicUsize::new(0), Vec::from_iter(0..across * down));
    let spread = |at: usize| (0..16).fold(0u64, |sum, bit| sum | (at as u64 >> bit & 1) << (2 * bit));
    order.sort_by_cached_key(|index| spread(index % across) | spread(index / across) << 1);
    let work = |_| {
        let mut tracer = tracer();
        let taken = std::iter::from_fn(|| order.get(next.fetch_add(1, Ordering::Relaxed)).copied());
        let corner = move |index: usize| [index % across * SIDE, index / across * SIDE];
        let render = move |index| (index, tile::render(&mut tracer, settings, corner(index)));
        taken.map(render)
    };
    let mut tiles: Vec<_> = (0..rayon::current_num_threads()).into_par_iter().flat_map_iter(work).collect();
    tiles.sort_unstable_by_key(|&(index, _)| index);
    tiles.into_iter().map(|(_, tile)| tile).collect()
}
