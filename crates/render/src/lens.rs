//! The camera over one shutter. Everything is traced about its position, so that far sets keep their precision.

use fearless_simd::prelude::*;
use glam::{DVec3, UVec2, Vec2, Vec3};
use walla_geom::Aabb;
use walla_scene::{Camera, View};

use crate::Stereo;
use crate::lanes::{Floats, Vectors, on_circle};

/// What is sharp.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Focus {
    /// Along the camera's axis, in metres.
    pub distance: f32,
    /// The focal length over the lens's width.
    pub f_stop: f32,
}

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

impl Key {
    /// A point's pixels to the right of the picture's middle and down from it, and its depth.
    fn project(&self, point: Vec3) -> Vec3 {
        let depth = (point - self.origin).dot(self.right.cross(self.down)) / self.right.length_squared();
        let off = ((point - self.origin) / depth - self.ahead) / self.right.length_squared();
        Vec3::new(off.dot(self.right), off.dot(self.down), depth)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Lens {
    /// In the middle of the shutter.
    pub position: DVec3,
    /// As the shutter opens, in its middle, and as it closes.
    keys: [Key; 3],
    half_size: Vec2,
    /// Frames from the first key to the last.
    open: f32,
    /// Whether all rays leave in the middle of those.
    pub is_instant: bool,
    /// In metres, as are the next two.
    focal_length: f32,
    /// Zero if all is sharp.
    pub radius: f32,
    sharp_at: f32,
    /// From this eye to where highlights are seen from.
    pub to_shared_eye: Option<Vec3>,
}

impl Lens {
    /// `frame` is the middle of a shutter that is `open` for so many, and `margin` the pixels that are rendered beyond each edge.
    pub fn new(camera: &Camera, (frame, open): (f64, f32), size: [u32; 2], margin: [u32; 2]) -> Self {
        let views = [-0.5, 0.0, 0.5].map(|share| camera.view(frame + share * f64::from(open)));
        let position = views[1].position;
        let key = |view: View| {
            let [low, high] = view.window(size);
            let pixel = (high.x - low.x) / size[0] as f32;
            Key {
                origin: (view.position - position).as_vec3(),
                ahead: view.rotation * low.midpoint(high).extend(-1.0),
                right: view.rotation * Vec3::X * pixel,
                down: view.rotation * Vec3::NEG_Y * pixel,
            }
        };
        let half_size = UVec2::from(size).as_vec2() / 2.0 + UVec2::from(margin).as_vec2();
        let (keys, focal_length) = (views.map(key), views[1].optics.focal_length / 1000.0);
        Self {
            position,
            keys,
            half_size,
            open,
            is_instant: false,
            focal_length,
            radius: 0.0,
            sharp_at: 1.0,
            to_shared_eye: None,
        }
    }

    /// Opens it. `share` multiplies its width.
    pub fn focus(&mut self, focus: Option<Focus>, share: f32) {
        (self.radius, self.sharp_at) =
            focus.map_or((0.0, 1.0), |own| (0.5 * share * self.focal_length / own.f_stop, own.distance));
    }

    /// The same, traced about another point.
    pub fn about(self, position: DVec3) -> Self {
        let step = (self.position - position).as_vec3();
        Self { position, keys: self.keys.map(|key| Key { origin: key.origin + step, ..key }), ..self }
    }

    /// An eye so far to its right, whose picture is shifted to meet its own where they converge.
    pub fn for_eye(self, offset: f32, stereo: &Stereo) -> Self {
        let step = |key: &Key| key.right.normalize() * offset;
        let moved = |key: Key| Key {
            origin: key.origin + step(&key),
            ahead: key.ahead - step(&key) / stereo.convergence,
            ..key
        };
        let back = Some(-step(&self.keys[1]) * stereo.shared_highlights).filter(|back| *back != Vec3::ZERO);
        Self { keys: self.keys.map(moved), to_shared_eye: back, ..self }
    }

    /// Where it is in the middle of the shutter.
    pub fn origin(&self) -> Vec3 {
        self.keys[1].origin
    }

    /// How far a point is ahead of it.
    pub fn depth(&self, point: Vec3) -> f32 {
        self.keys[1].project(point).z
    }

    /// A point's pixels from the picture's top left, and its depth, in the middle of the shutter.
    #[inline]
    pub fn on_picture(&self, point: Vec3) -> Vec3 {
        self.keys[1].project(point) + self.half_size.extend(0.0)
    }

    /// The unit direction through a point of the picture.
    pub fn through(&self, pixel: Vec2) -> Vec3 {
        let (Key { ahead, right, down, .. }, off) = (self.keys[1], pixel - self.half_size);
        (ahead + right * off.x + down * off.y).normalize()
    }

    /// A direction as its parts to the right, up, and toward the camera.
    pub fn toward(&self, way: Vec3) -> Vec3 {
        let [right, up] = [self.keys[1].right, -self.keys[1].down].map(Vec3::normalize);
        Vec3::new(way.dot(right), way.dot(up), way.dot(right.cross(up)))
    }

    pub fn half_size(&self) -> Vec2 {
        self.half_size
    }

    /// The pixels that a point crosses while the shutter is open, if it goes so far in a frame.
    pub fn streak(&self, point: Vec3, travel: Vec3) -> Vec2 {
        let (open, flip) = (if self.is_instant { 0.0 } else { self.open }, Vec2::new(1.0, -1.0));
        (self.motion(point - travel * (0.5 * open), travel * open) * open * flip).clamp_length_max(self.half_size.x)
    }

    /// The radius in pixels of a point at some depth.
    pub fn blur_at(&self, depth: f32) -> f32 {
        self.radius * (depth.recip() - self.sharp_at.recip()).abs() / self.pixel_width()
    }

    /// The pixels a frame, to the right and up, by which a point moves that starts somewhere as the shutter opens.
    pub fn motion(&self, start: Vec3, travel: Vec3) -> Vec2 {
        let [from, to] = [self.keys[0].project(start), self.keys[2].project(start + travel)];
        let is_seen = self.open > 0.0 && from.z > 0.0 && to.z > 0.0;
        if is_seen { Vec2::new(to.x - from.x, from.y - to.y) / self.open } else { Vec2::ZERO }
    }

    /// Whether any of a box may be in the picture, or within a sixth of it, which another eye or a wide lens may see.
    pub fn sees(&self, bounds: Aabb) -> bool {
        let (at, radius) = (self.keys[1].project(bounds.centre()), 0.5 * bounds.size().length());
        let reach = self.half_size * 1.33 + 1.5 * radius / (self.pixel_width() * (at.z - radius));
        at.z > -radius && (at.z <= radius || at.truncate().abs().cmplt(reach).all())
    }

    /// Rays through the lens's middle, as they would leave other points of it, from two even numbers.
    #[inline(always)]
    pub fn defocus<S: Simd>(
        &self,
        simd: S,
        [origin, direction]: [Vectors<S>; 2],
        [ring, turn]: [Floats<S>; 2],
    ) -> (Vectors<S>, Vectors<S>) {
        let ([right, down], (cos, sin)) =
            ([self.keys[1].right, self.keys[1].down].map(Vec3::normalize), on_circle(turn));
        let aside =
            (Vectors::splat(simd, right) * cos + Vectors::splat(simd, down) * sin) * (ring.sqrt() * self.radius);
        let sharp = direction * (direction.dot(Vectors::splat(simd, right.cross(down))).recip() * self.sharp_at);
        (origin + aside, (sharp - aside).normalized())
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
