//! Where rain lands: a ring that spreads, and a crown of droplets.

use std::f32::consts::TAU;

use glam::{IVec2, Vec2, Vec3};
use walla_base::math::{ease_between, plan, raised};
use walla_render::Sprite;

use super::Falling;

/// They are too small to see beyond this many metres.
const REACH: f32 = 12.0;
/// How long one lasts, in seconds.
const LIFE: f32 = 0.22;
const DROPLETS: u64 = 4;

impl Falling<'_> {
    /// Those about a camera. `ring` is the index of the rings' sheet.
    pub fn splashes(&self, camera: Vec3, ring: u16) -> Vec<Sprite> {
        let (fall, (frame, rate), mut all) = (self.fall, self.frame, Vec::new());
        let (each, reach) =
            ((0.2 * fall.splashes * fall.density.at(frame) * fall.speed * LIFE).min(400.0), REACH.min(fall.range));
        let cells = (0..(2 * reach as i32 + 2).pow(2)).map(|at| {
            plan(camera - reach).floor().as_ivec2()
                + IVec2::new(at % (2 * reach as i32 + 2), at / (2 * reach as i32 + 2))
        });
        for (cell, slot) in cells.flat_map(|cell| (0..each.round() as u64).map(move |slot| (cell, slot))) {
            let own = fall.random.named("splash").with(cell.x as u64).with(cell.y as u64).with(slot);
            let beat = frame / rate.fps() / f64::from(LIFE) + f64::from(own.unit());
            let (key, share) = (own.with(beat.floor() as i64 as u64), beat.rem_euclid(1.0) as f32);
            let spot = cell.as_vec2() + Vec2::new(key.unit(), key.with(1).unit());
            let position = raised(spot, self.roofs.top(spot));
            let opacity = (2.0 * fall.opacity).min(1.0) * ease_between(reach, 0.6 * reach, position.distance(camera));
            let plain = Sprite { position, color: fall.color, sheet: self.sheet, ..Sprite::default() };
            if opacity > 0.0 {
                all.push(Sprite {
                    radius: 0.008 + 0.05 * share.sqrt(),
                    opacity: 0.5 * opacity * (1.0 - share),
                    facing: Vec3::Y,
                    sheet: ring,
                    ..plain
                });
                all.extend((0..DROPLETS).map(|droplet| {
                    let (key, time) = (key.with(2 + droplet), share * LIFE);
                    let thrown = raised(
                        Vec2::from_angle(TAU * key.unit()) * key.with(1).between(0.15, 0.5),
                        key.with(2).between(0.6, 1.1),
                    );
                    let (position, velocity) =
                        (position + (thrown - Vec3::Y * 4.9 * time) * time, thrown - Vec3::Y * 9.8 * time);
                    Sprite { position, travel: velocity / rate.fps() as f32, radius: 1.2 * fall.size, opacity, ..plain }
                }));
            }
        }
        all
    }
}
