//! Droplets: about the particles that fly too loosely to have a surface, and from where others were struck. They are not
//! simulated, and those that would have gone through a wall are left out.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use walla_base::math::ease_between;
use walla_base::{Random, Result};
use walla_geom::Aabb;
use walla_render::Sprite;
use walla_scene::Weather;

use super::{Flowing, Parcel, stray};

/// For each loose particle, and for each burst.
const DROPLETS: [f32; 2] = [10.0, 12.0];
/// The least and the greatest radius of one, and how far those of a loose particle are strewn, in sizes.
const RADII: [f32; 2] = [0.05, 0.26];
const STREWN: f32 = 1.5;
/// A particle bursts if it is jolted by the first of these, and throws no faster than the second. Metres a second.
const BLOWS: [f32; 2] = [0.55, 2.6];
/// One that is denser than this has liquid over it, even on a floor, and throws none.
const EXPOSED: f32 = 0.78;

/// Droplets that leave one point together, and are gone when they have fallen back to its height.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Burst {
    position: Vec3,
    /// Along the ground. They all have it.
    drift: Vec3,
    /// Of the fastest, beside that.
    speed: f32,
    /// In seconds.
    age: f32,
}

impl Burst {
    /// That of a particle, after a step in which it was jolted by some metres a second.
    pub fn after(own: &Parcel, jolt: f32, seconds: f32) -> Option<Self> {
        let aged = own.burst.map(|burst| Self { age: burst.age + seconds, ..burst });
        let is_struck = jolt > BLOWS[0] && own.density < EXPOSED;
        let (speed, drift) = ((0.8 + jolt).min(BLOWS[1]), 0.5 * own.velocity.with_y(0.0));
        aged.filter(|burst| burst.age * Weather::GRAVITY < 2.0 * burst.speed).or(is_struck.then_some(Self {
            position: own.position,
            drift,
            speed,
            age: 0.0,
        }))
    }

    /// Where one of its droplets is, and its velocity, unless it is down.
    fn droplet(&self, key: Random) -> Option<[Vec3; 2]> {
        let thrown = self.drift + (0.55 * stray(key) + 0.45 * Vec3::Y) * self.speed;
        let fall = Vec3::NEG_Y * (Weather::GRAVITY * self.age);
        let travel = (thrown + 0.5 * fall) * self.age;
        (travel.y > 0.0).then_some([self.position + travel, thrown + fall])
    }
}

impl Flowing {
    /// Its droplets at a frame, drawn with a round sheet.
    pub fn spray(&self, frame: i32, sheet: u16) -> Result<Vec<Sprite>> {
        let [about, thrown] = DROPLETS.map(|count| (count * self.liquid.spray).round() as u64);
        let color = Vec3::splat(0.95).lerp(self.liquid.material.color, self.liquid.opacity);
        let sprite = |key: Random, [position, velocity]: [Vec3; 2], opacity: f32| Sprite {
            position,
            travel: velocity / self.rate.fps() as f32,
            radius: self.size * (RADII[0] + (RADII[1] - RADII[0]) * key.unit() * key.unit()),
            color,
            opacity,
            sheet,
            ..Sprite::default()
        };
        let (parcels, mut all) = ((self.supply)(frame)?.1, Vec::new());
        let walls = self.bed.walls(frame.into(), Aabb::around(parcels.iter().map(|own| own.position)).grown(1.0));
        let is_free = |from: Vec3, to: &Sprite| {
            let (way, far) = (to.position - from).normalize_and_length();
            walls.cast(from, way, far + to.radius).is_none()
        };
        for own in parcels {
            let key = Random::new(own.id.into());
            let loose = ease_between(0.5, 0.35, own.density).max(0.6 * own.foam * ease_between(0.95, 0.6, own.density));
            if !own.lies && loose > 0.02 {
                let strewn = STREWN * self.size * (0.4 + 0.3 * own.velocity.length()).min(1.5);
                let keys = (0..about).map(|droplet| key.with(droplet));
                let droplets = keys.map(|key| sprite(key, [own.position + stray(key) * strewn, own.velocity], loose));
                all.extend(droplets.filter(|droplet| is_free(own.position, droplet)));
            }
            if let Some(burst) = own.burst {
                let keys = (0..thrown).map(|droplet| key.with(burst.position.x.to_bits().into()).with(droplet));
                let droplets = keys.filter_map(|key| Some(sprite(key, burst.droplet(key)?, 1.0)));
                all.extend(droplets.filter(|droplet| is_free(burst.position, droplet)));
            }
        }
        Ok(all)
    }
}
