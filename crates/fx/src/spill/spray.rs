//! Droplets, about the particles that fly too loosely to have a surface.

use glam::Vec3;
use walla_base::math::ease_between;
use walla_base::{Random, Result};
use walla_render::Sprite;

use super::{Flowing, Parcel};

/// For each particle.
const DROPLETS: f32 = 10.0;
/// The least and the greatest radius of one, and how far they are strewn, in sizes.
const RADII: [f32; 2] = [0.05, 0.24];
const STREWN: f32 = 1.5;

impl Flowing {
    /// Its droplets at a frame, drawn with a round sheet.
    pub fn spray(&self, frame: i32, sheet: u16) -> Result<Vec<Sprite>> {
        let (liquid, count) = (&self.liquid, (DROPLETS * self.liquid.spray).round() as u64);
        let color = Vec3::splat(0.9).lerp(liquid.material.color, liquid.opacity);
        let droplets = |own: Parcel| {
            let loose = ease_between(0.5, 0.35, own.density).max(0.5 * own.foam * ease_between(0.9, 0.5, own.density));
            let (opacity, speed) = (if own.lies { 0.0 } else { 0.9 * loose }, own.velocity.length());
            (0..if opacity > 0.02 { count } else { 0 }).map(move |droplet| {
                let key = Random::new(own.id.into()).with(droplet);
                let stray = Vec3::from([0, 1, 2].map(|axis| key.with(axis).between(-1.0, 1.0)));
                let (strewn, large) = (STREWN * self.size * (0.4 + 0.3 * speed).min(1.5), key.unit() * key.unit());
                Sprite {
                    position: own.position + stray * strewn,
                    travel: own.velocity / self.rate.fps() as f32,
                    radius: self.size * (RADII[0] + (RADII[1] - RADII[0]) * large),
                    color,
                    opacity,
                    sheet,
                    ..Sprite::default()
                }
            })
        };
        Ok((self.supply)(frame)?.1.into_iter().flat_map(droplets).collect())
    }
}
