//! How a shot is seen: its camera, its light and its render settings. None of it reaches the simulation.

use walla_base::math::{direction_of, heading_of, plan, raised};
use walla_base::{Keyed, Place};
use walla_render::RenderSettings;
use walla_scene::{Camera, Daylight};
use walla_sim::Direction;

use crate::camera::framed;
use crate::file::{RenderTable, ShotFile};
use crate::resolver::Resolver;
use crate::values::{At, KeyedNumber, Maybe};
use crate::{
    DeliveryPlan, Denoiser, LightingPlan, LodPlan, MeshPlan, MountPlan, OpticsPlan, PlatePlan, ScatterPlan, Source,
    StylingPlan,
};

/// A shot's camera, light and render settings.
#[derive(Clone, Debug)]
pub struct Look {
    /// The camera as it is keyed, before any mount is found.
    pub travel: Camera,
    /// Where the groups start, if nothing fixes the camera's place, so that it may move to see them. Otherwise none.
    pub framed: Vec<walla_geom::Aabb>,
    /// What the camera rides on.
    pub mount: Option<MountPlan>,
    /// The recorded camera that pictures have in place of those.
    pub take: Option<Camera>,
    /// What stands behind the crowd.
    pub plate: Option<PlatePlan>,
    /// How frames are rendered.
    pub render: RenderSettings,
    /// Whose levels of detail are overruled.
    pub lods: Vec<LodPlan>,
    /// Whether an EXR goes beside each PNG.
    pub exr: bool,
    /// What that holds.
    pub delivery: DeliveryPlan,
    /// What smooths the noise.
    pub denoiser: Denoiser,
    /// The camera's focus and its eyes.
    pub optics: OpticsPlan,
    /// The lights, the haze and the bounce light.
    pub lighting: LightingPlan,
    /// What bounce light meets in place of the set, and its clearance.
    pub stand_in: Option<(MeshPlan, f32)>,
    /// Materials, hair and paintings.
    pub styling: StylingPlan,
    /// Copies over the ground.
    pub scatter: Vec<ScatterPlan>,
    /// What those name by their indices.
    pub images: Vec<Source>,
    /// Where the light is keyed to change, if it is.
    pub keyed_light: Option<Place>,
    /// The light before its keyed changes.
    daylight: Daylight,
    /// In degrees.
    elevation: Keyed<f32>,
    azimuth: Keyed<f32>,
    sun_strength: Keyed<f32>,
    sky_strength: Keyed<f32>,
}

impl Look {
    /// The light at a frame.
    pub fn daylight(&self, frame: f64) -> Daylight {
        let up = direction_of(self.elevation.at(frame).to_radians());
        let (sun, sky) = (self.sun_strength.at(frame).max(0.0), self.sky_strength.at(frame).max(0.0));
        Daylight {
            to_sun: raised(
                direction_of(self.azimuth.at(frame).to_radians() + self.lighting.sun_turn(frame)) * up.y,
                up.x,
            ),
            sun: self.daylight.sun * sun,
            zenith: self.daylight.zenith * sky,
            horizon: self.daylight.horizon * sky,
            ..self.daylight
        }
    }
}

impl Resolver<'_> {
    pub fn look(&mut self, file: &ShotFile, direction: &Direction) -> Look {
        let (sun, sky) = (file.sun.clone().unwrap_or_default(), file.sky.clone().unwrap_or_default());
        let usual = Daylight::default();
        let daylight = Daylight {
            sun: self.tint(&sun.color).map_or(usual.sun, |tint| tint * usual.sun.max_element()),
            zenith: self.tint(&sky.color).unwrap_or(usual.zenith),
            horizon: self.tint(&sky.horizon).unwrap_or(usual.horizon),
            sun_angle: self.number(&sun.size, "size", 0.0..=90.0).map_or(usual.sun_angle, f32::to_radians),
            ..usual
        };
        let changes = |typed: &&At<KeyedNumber>| matches!(&typed.value, KeyedNumber::Keyed(all) if all.keys.windows(2).any(|pair| pair[0].1 != pair[1].1));
        let keyed = [&sun.elevation, &sun.azimuth, &sun.strength, &sky.strength].into_iter().flatten().find(changes);
        let table = file.camera.clone().unwrap_or_default();
        let (camera, shutter) = self.camera(&table, direction);
        let mut render = RenderSettings::default();
        render.shutter = shutter.unwrap_or(render.shutter);
        let is_centred = file.render.as_ref().is_some_and(|table| table.shutter.is_some());
        let travel = Camera { shutter_delay: if is_centred { 0.0 } else { camera.shutter_delay }, ..camera };
        let (take, typed) =
            (self.taken(&table, &travel), file.render.as_ref().map(|own| own.value.clone()).unwrap_or_default());
        let (seen_through, render) = (take.as_ref().unwrap_or(&travel), self.render(&typed, render));
        let (lighting, stand_in) = self.lighting(file, direction.frames);
        let (delivery, denoiser) = self.delivery(&typed, lighting.groups.clone());
        let styling = self.styling_plan(file, (seen_through, render.size), direction.frames.first);
        let is_displaced = typed.subdivide.is_none() && styling.surfaces.iter().any(|own| own.0.displacement.is_some());
        // One head of hair in close-up takes a hundred megabytes.
        let is_hairy = typed.geometry_budget.is_none() && !styling.grooms.is_empty();
        let geometry_budget = if is_hairy { 4 * render.geometry_budget } else { render.geometry_budget };
        Look {
            optics: self.optics(&table, seen_through),
            keyed_light: keyed.map(|typed| self.sources.place(&typed.span)),
            framed: framed(&table, direction),
            mount: self.mount(&table),
            take,
            travel,
            render: RenderSettings {
                subdivide: if is_displaced { 2 } else { render.subdivide },
                geometry_budget,
                ..render
            },
            lods: file.render.iter().flat_map(|table| &table.lod).filter_map(|table| self.lod(table)).collect(),
            plate: self.plate(file, &table, direction.rate),
            exr: typed.exr == Some(true) || !typed.passes.is_empty(),
            delivery,
            denoiser,
            lighting,
            stand_in,
            styling,
            scatter: Vec::new(),
            images: Vec::new(),
            daylight,
            elevation: self.changing(&sun.elevation, "elevation", -90.0..=90.0, usual.to_sun.y.asin().to_degrees()),
            azimuth: self.changing(
                &sun.azimuth,
                "azimuth",
                -3600.0..=3600.0,
                heading_of(plan(usual.to_sun)).to_degrees(),
            ),
            sun_strength: self.changing(
                &sun.strength,
                "strength",
                0.0..=1e4,
                f32::from(file.sun.is_some() || sky.image.is_none()),
            ),
            sky_strength: self.changing(&sky.strength, "strength", 0.0..=1e4, 1.0),
        }
    }

    fn render(&mut self, table: &RenderTable, usual: RenderSettings) -> RenderSettings {
        let mut settings = RenderSettings {
            denoise: table.denoise.unwrap_or(true),
            shows_levels: table.show_lod.unwrap_or(false),
            ..usual
        };
        self.setting(&mut settings, &table.subdivide, |all, steps| all.subdivide = steps);
        self.setting(&mut settings, &table.noise, |all, noise| all.noise = noise);
        self.setting(&mut settings, &table.size, |all, size| all.size = size);
        self.setting(&mut settings, &table.samples, |all, samples| all.samples = samples);
        self.setting(&mut settings, &table.bounces, |all, bounces| all.bounces = bounces);
        self.setting(&mut settings, &table.shutter, |all, open| {
            all.shutter = if open > 2.0 { open / 360.0 } else { open }
        });
        self.setting(&mut settings, &table.exposure, |all, exposure| all.exposure = exposure);
        self.setting(&mut settings, &table.detail, |all, detail| all.detail = detail);
        let megabytes = self.number(&table.geometry_budget, "geometry_budget", 0.0..=1e7);
        settings.geometry_budget =
            megabytes.map_or(settings.geometry_budget, |megabytes| (megabytes * f64::from(1 << 20)) as usize);
        settings
    }

    /// Changes one setting, if the renderer takes it.
    fn setting<T: Copy>(
        &mut self,
        settings: &mut RenderSettings,
        typed: &Maybe<T>,
        change: impl Fn(&mut RenderSettings, T),
    ) {
        let Some(typed) = typed else { return };
        let mut changed = *settings;
        change(&mut changed, typed.value);
        *settings = self.keep(changed.check(), &typed.span).map_or(*settings, |()| changed);
    }
}
