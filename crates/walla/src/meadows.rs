//! Sows a shot's grass on its ground, and lets its crowd tread it.

use std::path::Path;
use std::sync::Arc;

use glam::{UVec2, Vec3};
use rayon::prelude::*;
use walla_base::math::plan;
use walla_base::{Diagnostic, FrameRange, Interval, Place, Result, files};
use walla_crowd::{AgentId, Crowd, Pose};
use walla_geom::linear_from_srgb;
use walla_scene::{Grass, Ground, Painting, Projection, Set, Tread};
use walla_shot::GrassPlan;

use crate::Shot;

/// Where everyone is gets noted this often. Seconds.
const TREADING: f64 = 0.125;
/// So many of those moments are loaded at once.
const LOADED: usize = 96;
/// Someone pushes grass aside over this share of their height around them, and over that if they are keyed, or fallen.
const ROOM: [f32; 2] = [0.26, 0.5];

impl Shot<'_> {
    fn painting(&self, grass: &GrassPlan, path: &Path) -> Result<Painting> {
        let fault = |error| Diagnostic::error(format!("cannot read this image: {error}")).at(Place::file(path));
        let image = walla_render::decode_image(&files::read(path)?).map_err(fault)?.into_rgb8();
        let linear: Vec<f32> = (0..=255u8).map(|level| linear_from_srgb(f32::from(level) / 255.0)).collect();
        let pixels = image.pixels().map(|pixel| Vec3::from(pixel.0.map(|level| linear[usize::from(level)]))).collect();
        let (look, size) = (&self.plan.look, UVec2::from(image.dimensions()));
        let camera = look.take.as_ref().unwrap_or(&look.travel);
        let projection =
            grass.frame.map_or(Projection::Above, |frame| Projection::Camera(camera.view(frame), look.render.size));
        Ok(Painting { size, pixels, projection })
    }

    /// Its grass over some frames, trodden by the crowd of a cache if there is one.
    pub(crate) fn meadows(&self, set: Option<&Set>, cache: Option<&Path>, frames: FrameRange) -> Result<Vec<Grass>> {
        if self.plan.grass.is_empty() {
            return Ok(Vec::new());
        }
        let ground = Arc::new(Ground::new(set));
        let sown = |plan: &GrassPlan| {
            let painting = plan.painting.as_ref().map(|path| self.painting(plan, path)).transpose()?;
            let grass = Grass::new(plan.sowing.clone(), painting, ground.clone(), &self.plan.weather);
            let bare = || Diagnostic::error("there is no ground here for grass to grow on").into();
            grass
                .and_then(|own| if own.patch_count() > 0 { Ok(own) } else { Err(bare()) })
                .map_err(|error| error.or_at(&plan.place))
        };
        let mut all = self.plan.grass.iter().map(sown).collect::<Result<Vec<_>>>()?;
        let Some(cache) = cache else { return Ok(all) };
        let (shot, fps) = (self.plan.direction.frames, self.plan.direction.rate.fps());
        let recovery = all.iter().map(|grass| f64::from(grass.sowing.recovery)).fold(0.0, f64::max);
        // The same moments are looked at whichever frames are asked for.
        let moments = shot.grown(fps as i32).iter().step_by((TREADING * fps).round().max(1.0) as usize);
        let matters = |&frame: &i32| {
            (-fps * (recovery + 1.0)..fps + f64::from(frames.last - frames.first))
                .contains(&f64::from(frame - frames.first))
        };
        let moments: Vec<i32> = moments.filter(matters).collect();
        let mut crowd = Crowd::open(cache, Some(FrameRange { first: frames.first, last: frames.first }))?;
        for some in moments.chunks(LOADED) {
            crowd.load(Some(FrameRange { first: some[0], last: some[some.len() - 1] }))?;
            let of = |agent: u32| {
                some.iter().filter_map(|&frame| tread(&crowd, AgentId(agent), frame.into(), &all)).collect::<Vec<_>>()
            };
            let treads: Vec<Tread> = (0..crowd.agents().len() as u32).into_par_iter().flat_map_iter(of).collect();
            all.iter_mut().for_each(|grass| treads.iter().for_each(|&tread| grass.tread(tread)));
        }
        Ok(all)
    }
}

fn tread(crowd: &Crowd, agent: AgentId, frame: f64, meadows: &[Grass]) -> Option<Tread> {
    let (rate, member) = (crowd.roster().clock.rate, crowd.member(agent));
    let (time, scale) = (rate.time(frame), crowd.roster().agents[agent.index()].scale);
    let position = crowd.root(agent, time).as_vec3();
    (crowd.is_present(agent, Interval::at(time)) && meadows.iter().any(|own| own.is_near(position))).then_some(())?;
    let is_keyed = crowd.sketch(agent, time, &mut Pose::default())?.is_keyed;
    let radius = (ROOM[usize::from(is_keyed)] * member.height).max(0.4 * member.footprint.size().z) * scale;
    let velocity = plan(crowd.root(agent, rate.time(frame + 1.0)).as_vec3() - position) * rate.fps() as f32;
    Some(Tread { frame, position, velocity, radius })
}
