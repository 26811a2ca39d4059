//! The camera over one shutter. Everything is traced about its position, so that far sets keep their precision.

use fearless_simd::prelude::*;
use glam::{DVec3, UVec2, Vec2, Vec3};
use walla_geom::Aabb;
use walla_scene::{Camera, View};

use crate::RenderSettings;
use crate::lanes::{Floats, Vectors};

/// The camera at one moment.
#[derive(Clone, Copy)]
struct Key {
    origin: Vec3,
    /// Toward the picture's middle, one metre ahead.
    ahead: Vec3,
    /// One pixel to the right there.
    right: Vec3,
    /// One pixel down.
    down: Vec3,
}

pub(crate) struct Lens {
    /// In the middle of the shutter.
    pub position: DVec3,
    /// As the shutter opens, in its middle, and as it closes.
    keys: [Key; 3],
    half_size: Vec2,
}

impl Lens {
    /// `frame` is the middle of the shutter, and `margin` the pixels that are rendered beyond each edge.
    pub fn new(camera: &Camera, frame: f64, settings: &RenderSettings, margin: [u32; 2]) -> Self {
        let views = [-0.5, 0.0, 0.5].map(|share| camera.view(frame + share * f64::from(settings.shutter)));
        let position = views[1].position;
        let key = |view: View| {
            let [low, high] = view.window(settings.size);
            let pixel = (high.x - low.x) / settings.size[0] as f32;
            Key {
                origin: (view.position - position).as_vec3(),
                ahead: view.rotation * low.midpoint(high).extend(-1.0),
                right: view.rotation * Vec3::X * pixel,
                down: view.rotation * Vec3::NEG_Y * pixel,
            }
        };
        let half_size = UVec2::from(settings.size).as_vec2() / 2.0 + UVec2::from(margin).as_vec2();
        Self { position, keys: views.map(key), half_size }
    }

    /// Whether all of its numbers are finite, and it sees more than a point.
    pub fn is_usable(&self) -> bool {
        self.keys.iter().all(|key| (key.origin + key.ahead + key.right + key.down).is_finite())
            && self.pixel_width() > 0.0
    }

    /// The width of a pixel one metre ahead.
    pub fn pixel_width(&self) -> f32 {
        self.keys[1].right.length()
    }

    /// The width of a pixel at the nearest point of a box. Out of view, where only shadows and reflections tell of
    /// it, that grows with the distance from the picture's edge.
    pub fn pixel_width_at(&self, bounds: Aabb) -> f32 {
        let (Key { ahead, right, down, .. }, pixel) = (self.keys[1], self.pixel_width());
        let (centre, radius) = (bounds.centre(), bounds.size().length() / 2.0);
        let depth = centre.dot(right.cross(down).normalize());
        let beyond = |side: Vec3, half: f32| {
            let (slope, off_middle) = (half * pixel, (centre - ahead * depth).dot(side) / pixel);
            (off_middle.abs() - slope * depth) / slope.hypot(1.0) - radius
        };
        let outside = beyond(right, self.half_size.x).max(beyond(down, self.half_size.y)).max(0.0);
        (Vec3::ZERO.clamp(bounds.min, bounds.max).length() + 4.0 * outside) * pixel
    }

    /// The origins and unit directions of rays through points of the picture, in pixels from its top left.
    #[inline(always)]
    pub fn rays<S: Simd>(&self, simd: S, x: Floats<S>, y: Floats<S>, time: Floats<S>) -> (Vectors<S>, Vectors<S>) {
        let (late, share) = (time.simd_gt(0.5), (time * 2.0 - 1.0).abs());
        let [open, middle, close] = &self.keys;
        macro_rules! now {
            ($part:ident) => {{
                let end = Vectors::choose(late, Vectors::splat(simd, close.$part), Vectors::splat(simd, open.$part));
                Vectors::splat(simd, middle.$part).lerp(end, share)
            }};
        }
        let through = now!(ahead) + now!(right) * (x - self.half_size.x) + now!(down) * (y - self.half_size.y);
        (now!(origin), through.normalized())
    }
}
