//! Makes a frame: places the agents and the lights, and exposes each eye.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use fearless_simd::Level;
use glam::{DVec3, Vec3};
use walla_base::{Diagnostic, FrameRate, Interval, Result, simd};
use walla_scene::{Camera, Daylight, Set};

use crate::agents::Agents;
use crate::cache::Cache;
use crate::dome::Dome;
use crate::exposing::expose;
use crate::finish::Finisher;
use crate::forest::SeenWoods;
use crate::irradiance::{Irradiance, VIEWS};
use crate::lamps::{Emitter, Facet, Lamps, facets};
use crate::lanes::{LANES, LaneSet};
use crate::lens::Lens;
use crate::models::Models;
use crate::painting::Paintings;
use crate::paths::Stage;
use crate::plate::{Holdouts, Plate, Subject};
use crate::sampler::Sampler;
use crate::scenery::Scenery;
use crate::skin::Skins;
use crate::sky::SunAndSky;
use crate::sprites::{self, DeepShadows, LitSprites, Sprites};
use crate::stereo::Warp;
use crate::trace::{Hits, Object, Rays, Tracer, World};
use crate::{
    Bounce, Figures, Focus, Grade, Lighting, Pass, Picture, RenderSettings, SecondEye, Stats, Stereo, Styling, Watch,
};

/// For the pass `motion`, a shutter that is shut still looks this many frames apart.
const GLIMPSE: f32 = 0.125;

/// Renders frames of one set and one crowd, in any order. It keeps what they share: textures and trees.
pub struct Renderer<'a> {
    scenery: Scenery,
    models: Models<'a>,
    dome: Option<Dome>,
    paintings: Paintings,
    materials: Vec<String>,
    sampler: Sampler,
    /// The last that was made, and all that it was made from.
    irradiance: Mutex<Option<(String, Arc<Irradiance>)>>,
    /// The instruction set that it traces with: at first, the widest.
    pub level: Level,
}

/// One frame to render.
#[derive(Clone, Copy)]
pub struct Shooting<'a> {
    /// What it is seen through.
    pub camera: &'a Camera,
    /// What it is lit by.
    pub lighting: &'a Lighting,
    /// Whole or not, and their rate.
    pub frame: (f64, FrameRate),
    /// How it is made.
    pub settings: &'a RenderSettings,
    /// Unless all is sharp.
    pub focus: Option<Focus>,
    /// Unless there is one eye.
    pub stereo: Option<Stereo>,
    /// What is left out of the picture, and the plate that shows there, if there is one.
    pub holdouts: Option<(&'a Holdouts, Option<&'a Plate>)>,
    /// The passes, if there are any.
    pub watch: Option<&'a Watch>,
    /// What is laid over it, if anything is.
    pub sprites: Option<Sprites<'a>>,
}

impl<'a> Shooting<'a> {
    /// With one eye, and no passes.
    pub fn new(
        camera: &'a Camera,
        lighting: &'a Lighting,
        frame: (f64, FrameRate),
        settings: &'a RenderSettings,
    ) -> Self {
        Self {
            camera,
            lighting,
            frame,
            settings,
            focus: None,
            stereo: None,
            holdouts: None,
            watch: None,
            sprites: None,
        }
    }
}

fn check_finite(lighting: &Lighting, lens: &Lens, frame: f64) -> Result<()> {
    let Daylight { to_sun, sun, sun_angle, zenith, horizon } = lighting.daylight;
    if !(to_sun + sun + zenith + horizon + sun_angle).is_finite() || !lens.is_usable() {
        return Err(Diagnostic::error(format!("the camera or the light is not finite at frame {frame}")).into());
    }
    Ok(())
}

impl<'a> Renderer<'a> {
    /// With no set, the ground is a grey plane at y = 0. It fails if a texture cannot be read.
    pub fn new(set: Option<&Set>, figures: &'a dyn Figures) -> Result<Self> {
        Self::styled(set, figures, Styling::default())
    }

    /// The same, with what a shot adds for the picture alone.
    pub fn styled(set: Option<&Set>, figures: &'a dyn Figures, styling: Styling<'a>) -> Result<Self> {
        let mut finisher = Finisher::new(styling);
        Ok(Self {
            scenery: Scenery::new(set, &mut finisher)?,
            models: Models::new(figures, &mut finisher)?,
            dome: styling.sky.map(|id| Dome::new(&styling.images[id.0])).transpose()?,
            paintings: Paintings::new(&styling)?,
            materials: finisher.names,
            sampler: Sampler::new(),
            irradiance: Mutex::default(),
            level: simd::level(),
        })
    }

    /// The names of all its materials, which passes index.
    pub fn materials(&self) -> &[String] {
        &self.materials
    }

    /// The first groom that grows on no agent and no prop.
    pub fn idle_groom(&self) -> Option<usize> {
        self.models.barber.idle(self.models.figures)
    }

    /// The names of the materials of all that wears a groom.
    pub fn materials_beside(&self, groom: usize) -> impl Iterator<Item = &str> {
        let wearers = self.models.barber.wearers(groom, self.models.figures);
        wearers.flat_map(|(_, model)| model.materials.iter()).map(|material| material.name.as_str())
    }

    /// Overrules how some agents' levels of detail are chosen. The last grade that an agent has holds.
    pub fn grade(&mut self, grades: Vec<(Range<u32>, Grade)>) {
        self.models.grades = grades;
    }

    /// Renders a frame, whole or not, in daylight alone. See [`shoot`](Self::shoot).
    pub fn frame(
        &self,
        camera: &Camera,
        daylight: &Daylight,
        frame: f64,
        rate: FrameRate,
        settings: &RenderSettings,
    ) -> Result<Picture> {
        Ok(self.shoot(&Shooting::new(camera, &(*daylight).into(), (frame, rate), settings))?.swap_remove(0))
    }

    /// Renders a picture for each eye, on rayon's threads. It fails on settings that are out of range, and on a camera, a
    /// light or an agent that is not finite.
    pub fn shoot(&self, shooting: &Shooting) -> Result<Vec<Picture>> {
        let Shooting { camera, lighting, frame: (frame, rate), settings, stereo, holdouts, watch, .. } = *shooting;
        settings.check()?;
        let margin = settings.size.map(|side| (0.5 * camera.overscan * side as f32).round() as u32);
        let frame = frame + f64::from(camera.shutter_delay);
        let is_glimpse = settings.shutter == 0.0 && watch.is_some_and(|watch| watch.has(Pass::Motion));
        let open = if is_glimpse { GLIMPSE } else { settings.shutter };
        let mut lens = Lens::new(camera, (frame, open), settings.size, margin);
        lens.is_instant = is_glimpse;
        lens.focus(shooting.focus, stereo.map_or(1.0, |stereo| stereo.depth_of_field));
        check_finite(lighting, &lens, frame)?;
        let to_sun = lighting.daylight.to_sun;
        let [start, end] = [-0.5, 0.5].map(|side| rate.time(frame + side * f64::from(open)));
        let agents = Agents::new(&self.models, (Interval { start, end }, frame), &lens, settings)?;
        // Sprites are matted by the fragments. Strokes and a warped eye need depths.
        let is_warped = stereo.is_some_and(|own| own.second_eye != SecondEye::Traced);
        let depth = (is_warped || shooting.sprites.is_some_and(|own| own.brushwork.is_some())).then_some(Pass::Z);
        let mut deep = watch.cloned().or(shooting.sprites.map(|_| Watch::default()));
        deep.iter_mut()
            .for_each(|own| own.passes.extend(shooting.sprites.map(|_| Pass::Deep).into_iter().chain(depth)));
        let smoke =
            shooting.sprites.and_then(|own| DeepShadows::new(own.held, lens.position, to_sun.normalize_or(Vec3::Y)));
        let is_held = |agent: usize| holdouts.is_some_and(|(held, _)| held.figures.binary_search(&agent).is_ok());
        let is_held: Vec<bool> = agents.members.iter().map(|member| is_held(member.agent as usize)).collect();
        let (cache, lamps) = (Cache::new(&agents, settings.geometry_budget), self.lamps(shooting, lens.position));
        let size = [0, 1].map(|axis| settings.size[axis] + 2 * margin[axis]);
        let irradiance = lighting.bounce.cached.map(|frames| self.irradiance(shooting, frames));
        let stage = self.stage(shooting, (&cache, &lamps), lens, RenderSettings { size, ..*settings });
        let stage = Stage { smoke: smoke.as_ref(), watch: deep.as_ref(), ..stage };
        let blown = self.scenery.woods.as_ref().and_then(|woods| woods.blown(frame, open));
        let woods = stage.world.woods.map(|woods| SeenWoods { blown: blown.as_ref(), ..woods });
        let stage = Stage { world: World { woods, ..stage.world }, ..stage };
        let skins = Skins::new(&stage);
        let stage = Stage { skins: Some(&skins), irradiance: irradiance.as_deref(), ..stage };
        let held = holdouts.map(|(held, plate)| (stage.world.of_holdouts(held, &is_held), held, plate));
        let mut pictures = Vec::new();
        match stereo {
            None => pictures.push(expose(stage, held, margin, (false, None))?),
            Some(stereo) => {
                let [left, right] =
                    stereo.offsets().map(|offset| Stage { lens: lens.for_eye(offset, &stereo), ..stage });
                pictures.push(expose(left, held, margin, (is_warped, None))?);
                let depths = pictures[0].layers.as_ref().filter(|_| is_warped);
                let warp = depths.map(|layers| Warp::new(&stereo, &layers.depth, size[0] as usize, lens.pixel_width()));
                let mut second = expose(right, held, margin, (false, warp.as_ref().map(Warp::holes).as_deref()))?;
                warp.iter().for_each(|warp| warp.fill(&pictures[0], &mut second));
                pictures.push(second);
            }
        }
        for (eye, (picture, sprites)) in
            pictures.iter_mut().filter_map(|own| Some((own, shooting.sprites?))).enumerate()
        {
            let lens = stereo.map_or(lens, |stereo| lens.for_eye(stereo.offsets()[eye], &stereo));
            sprites::lay(&Stage { lens, ..stage }, &sprites, picture);
        }
        let stats = cache.finish()?;
        pictures.iter_mut().for_each(|own| {
            own.stats = Stats { camera_rays: own.stats.camera_rays, sprites: own.stats.sprites, ..stats }
        });
        Ok(pictures)
    }

    /// Lights the nearest so many of a frame's sprites as [`shoot`](Self::shoot) would, for something else to draw.
    pub fn light(&self, shooting: &Shooting, most: usize) -> Result<LitSprites> {
        let Shooting { camera, lighting, frame: (frame, rate), settings, .. } = *shooting;
        let (lens, sprites) =
            (Lens::new(camera, (frame, 0.0), settings.size, [0; 2]), shooting.sprites.unwrap_or_default());
        check_finite(lighting, &lens, frame)?;
        let agents = Agents::new(&self.models, (Interval::at(rate.time(frame)), frame), &lens, settings)?;
        let (cache, lamps) = (Cache::new(&agents, settings.geometry_budget), self.lamps(shooting, lens.position));
        let stage = self.stage(shooting, (&cache, &lamps), lens, *settings);
        let smoke = DeepShadows::new(sprites.held, lens.position, stage.light.daylight.to_sun);
        let lit = LitSprites::new(&Stage { smoke: smoke.as_ref(), ..stage }, &sprites, most);
        cache.finish().map(|_| lit)
    }

    fn world<'b>(&'b self, agents: &'b Agents<'b>, lens: &Lens) -> World<'b> {
        let (Scenery { set, woods, ground, .. }, camera) = (&self.scenery, lens.position);
        World {
            ground_height: (f64::from(ground.height) - camera.y) as f32,
            set: set.as_ref().map(|set| set.about(camera)),
            woods: woods.as_ref().map(|woods| SeenWoods {
                woods,
                blown: None,
                camera,
                pixel_width: lens.pixel_width(),
            }),
            agents,
            only: agents.clear.as_ref().map(|[others, _]| &others[..]),
        }
    }

    fn stage<'b>(
        &'b self,
        shooting: &Shooting<'b>,
        (cache, lamps): (&'b Cache<'b>, &'b Lamps),
        lens: Lens,
        settings: RenderSettings,
    ) -> Stage<'b> {
        Stage {
            level: self.level,
            settings,
            sampler: &self.sampler,
            lens,
            light: SunAndSky::new(shooting.lighting, self.dome.as_ref()),
            lighting: shooting.lighting,
            lamps,
            paintings: &self.paintings,
            ground: self.scenery.ground,
            world: self.world(cache.agents, &lens),
            stand_in: self.scenery.stand_in.as_ref().map(|(set, clearance)| (set.about(lens.position), *clearance)),
            cache,
            skins: None,
            smoke: None,
            irradiance: None,
            subject: Subject::Whole,
            watch: shooting.watch,
        }
    }

    fn lamps(&self, shooting: &Shooting, camera: DVec3) -> Lamps {
        let (figures, (frame, rate)) = (self.models.figures, shooting.frame);
        let time = rate.time(frame + f64::from(shooting.camera.shutter_delay));
        let about =
            |own: &Facet| Facet { corners: own.corners.map(|at| (at.as_dvec3() - camera).as_vec3()), ..own.clone() };
        let mut glowing: Vec<_> = self.scenery.facets.iter().map(about).collect();
        for (figure, model) in figures.lanterns() {
            let (finishes, mut points, mut first) = (&self.models.finishes[model], Vec::new(), 0);
            if finishes.iter().any(|finish| finish.glowing_area > 0.0) {
                let placed = figures.deform(figure, time, 0, &mut points, &mut Vec::new());
                for mesh in figures.parts(model, 0) {
                    let place = |id: usize| (placed.transform_point3(points[first + id].as_dvec3()) - camera).as_vec3();
                    glowing.extend(facets(&mesh, finishes, place));
                    first += mesh.positions.len();
                }
            }
        }
        let flames = figures.lamps(time).into_iter().map(|lamp| Emitter::flame(lamp, camera));
        let lights = shooting.lighting.lights.iter().map(|light| Emitter::of(light, camera));
        Lamps::new(flames.chain(lights).chain(glowing.into_iter().map(Emitter::facet)))
    }

    /// The cache of bounced light for the camera's path over some frames. It is made again only if the light has changed.
    fn irradiance(&self, shooting: &Shooting, [first, last]: [f64; 2]) -> Arc<Irradiance> {
        let (Shooting { camera, lighting, settings, watch, frame: (frame, rate), .. }, origin) =
            (*shooting, shooting.camera.view(first).position);
        let lamps = self.lamps(shooting, origin);
        let lit: Vec<_> = lamps.all.iter().map(|lamp| (lamp.centre, lamp.light)).collect();
        let key = format!("{:?}", (camera, lighting, settings, watch, lit));
        let kept = self.irradiance.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some((_, cache)) = kept.filter(|kept| kept.0 == key) {
            return cache;
        }
        let lens = |view: usize| {
            Lens::new(camera, (first + (last - first) * view as f64 / (VIEWS - 1) as f64, 0.0), settings.size, [0; 2])
                .about(origin)
        };
        let (lenses, nobody) = (
            Vec::from_iter((0..VIEWS).map(lens)),
            Agents::none(&self.models, (Interval::at(rate.time(frame)), frame), origin),
        );
        // Paths are tinted before they read it.
        let bounce = Bounce { tint: Vec3::ONE, ..lighting.bounce };
        let (cache, clear) = (Cache::new(&nobody, 0), Lighting { haze: None, bounce, ..lighting.clone() });
        let stage = self.stage(&Shooting { lighting: &clear, ..*shooting }, (&cache, &lamps), lenses[0], *settings);
        let made = Arc::new(Irradiance::new(&stage, &lenses));
        *self.irradiance.lock().unwrap_or_else(PoisonError::into_inner) = Some((key, made.clone()));
        made
    }
}

/// Gives the distance along each of some rays, which are origins and unit directions in the world, or infinity.
pub type Caster<'a> = &'a mut dyn FnMut(&[[Vec3; 2]]) -> Vec<f32>;

impl Renderer<'_> {
    /// Lets a benchmark trace its own rays, sixteen at a time as bounced light is, at full detail and with no blur.
    pub fn cast(&self, camera: &Camera, (frame, rate): (f64, FrameRate), work: impl FnOnce(Caster)) -> Result<Stats> {
        let settings = RenderSettings { detail: 0.0, shutter: 0.0, ..RenderSettings::default() };
        let lens = Lens::new(camera, (frame, 0.0), settings.size, [0; 2]);
        let agents = Agents::new(&self.models, (Interval::at(rate.time(frame)), frame), &lens, &settings)?;
        let (cache, eye) = (Cache::new(&agents, usize::MAX), lens.position.as_vec3());
        let mut tracer = Tracer::new(self.level, self.world(&agents, &lens), &cache);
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
