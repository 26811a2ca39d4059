//! Flyers: each keeps a lane of its own along a path in the air, and plays one cycle from a time of its own.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use walla_base::math::{direction_of, heading_of, plan, raised, wrap_angle};
use walla_base::series::{rates, smooth};
use walla_base::{Random, Spread};
use walla_crowd::{Carriage, Clock, RootKey, Stretch};
use walla_geom::Path;

use crate::Pool;

/// Turning each lane by this from the last fills a disc evenly, as a sunflower's seeds do. Radians.
const GOLDEN_ANGLE: f32 = 2.399_963;
/// Unless the shot says, a flock is so wide that each has a cube of this many wingspans.
const SPANS_APART: f32 = 2.2;
/// How far a flyer strays from its lane, as a share of the flock's width, and at most in wingspans.
const STRAY: (f32, f32) = (0.08, 0.7);
/// The seconds that it takes to stray to and fro.
const STRAY_SECONDS: (f32, f32) = (3.5, 8.0);
/// The bell that rounds the corners of a path's pieces. Seconds.
const PATH_SIGMA: f32 = 0.15;

/// How a group flies.
#[derive(Clone, Debug)]
pub struct Flight {
    /// The middle of the flock's way.
    pub path: Path,
    /// The width that it spreads over, and twice the height.
    pub width: Option<f32>,
    /// How much of the path it is strung along on the first frame.
    pub length: Option<f32>,
    /// Metres a second.
    pub speed: Spread,
    /// The cycles that agents draw from.
    pub clips: Option<Pool>,
    /// How fast they play.
    pub rate: Spread,
}

impl Flight {
    /// The track of one among `count` flyers of some wingspan, between two keys.
    pub(crate) fn track(
        &self,
        (index, count): (u32, u32),
        (span, random): (f32, Random),
        clock: &Clock,
        (first_key, last_key): (i32, i32),
    ) -> (Stretch, Carriage) {
        let width = self.width.unwrap_or(SPANS_APART * span * libm::cbrtf(count as f32 - 1.0));
        let length = self.length.unwrap_or(if self.path.is_closed() { self.path.length() } else { 2.0 * width });
        let (random, step) = (random.named("flight"), clock.key_seconds());
        // Steps of the root of 2 spread the starts evenly, and keep them unrelated to the lanes.
        let start = length * (f64::from(index) * std::f64::consts::SQRT_2).fract() as f32;
        let lane = direction_of(GOLDEN_ANGLE * index as f32) * (index as f32 / count as f32).sqrt() * 0.5 * width;
        let (speed, stray) = (self.speed.draw(random.named("speed")) as f32, (STRAY.0 * width).min(STRAY.1 * span));
        let strayed = |axis: u64, seconds: f32| {
            let period = random.with(axis).between(STRAY_SECONDS.0, STRAY_SECONDS.1);
            stray * libm::sinf(TAU * (seconds / period + random.with(axis + 2).unit()))
        };
        let mut ahead = plan(self.path.direction(start)).normalize_or(Vec2::Y);
        let point = |key: i32| {
            let seconds = key as f32 * step;
            let along = start + speed * seconds;
            // Where the path goes straight up, the lanes keep the way that they had.
            ahead = (plan(self.path.direction(along)) + 0.05 * ahead).normalize_or(ahead);
            let offset = lane + Vec2::new(strayed(0, seconds), strayed(1, seconds));
            self.path.at(along) + raised(ahead.perp() * offset.x, 0.5 * offset.y)
        };
        let points: Vec<Vec3> = smooth(&(first_key..=last_key).map(point).collect::<Vec<_>>(), PATH_SIGMA / step);
        let mut heading = heading_of(plan(self.path.direction(start + speed * first_key as f32 * step)));
        let key = |(&point, velocity): (&Vec3, Vec3)| {
            // One that hovers or climbs steeply only drifts sideways, and does not turn for that.
            let way = plan(velocity) + direction_of(heading) * (1.5 - plan(velocity).length()).max(0.0) * 20.0;
            heading += wrap_angle(heading_of(way) - heading);
            RootKey::new(point, heading)
        };
        let keys = points.iter().zip(rates(&points, step)).map(key).collect();
        (Stretch { first_key, keys, ..Stretch::default() }, Carriage::flying())
    }
}
