//! Sows a shot's grass on its ground, and lets its crowd tread it.

use std::path::Path;
use std::sync::Arc;

use glam::{UVec2, Vec3};
use walla_base::{Diagnostic, Result};
use walla_geom::linear_from_srgb;
use walla_scene::{Grass, Ground, Painting, Projection, Set};
use walla_shot::GrassPlan;

use super::traffic::Traffic;
use crate::Shot;

impl Shot<'_> {
    fn painting(&self, grass: &GrassPlan, path: &Path) -> Result<Painting> {
        let image = walla_geom::images::read(path, "this image")?.into_rgb8();
        let linear: Vec<f32> = (0..=255u8).map(|level| linear_from_srgb(f32::from(level) / 255.0)).collect();
        let pixels = image.pixels().map(|pixel| Vec3::from(pixel.0.map(|level| linear[usize::from(level)]))).collect();
        let (look, size) = (&self.plan.look, UVec2::from(image.dimensions()));
        let camera = look.take.as_ref().unwrap_or(&look.travel);
        let projection =
            grass.frame.map_or(Projection::Above, |frame| Projection::Camera(camera.view(frame), look.render.size));
        Ok(Painting { size, pixels, projection })
    }

    /// Its grass as some traffic treads it.
    pub(crate) fn meadows(&self, set: Option<&Set>, traffic: Traffic) -> Result<Vec<Grass>> {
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
        let recovery = all.iter().map(|grass| grass.sowing.recovery).fold(0.0, f32::max);
        let extents: Vec<_> = all.iter().map(Grass::extent).collect();
        self.treads(traffic, (recovery, &extents), &mut |tread| all.iter_mut().for_each(|grass| grass.tread(tread)))?;
        Ok(all)
    }
}
