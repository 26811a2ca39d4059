//! A mesh as it is seen from 36 sides, for copies that are far away. A card holds which triangle each of its texels sees,
//! and how deep, so a ray that meets it is shaded as the mesh is, with no search.

use std::f32::consts::TAU;

use fearless_simd::dispatch;
use glam::{Vec2, Vec3};
use rayon::prelude::*;
use walla_geom::Aabb;

use crate::bvh::{Crossing, Stack};
use crate::still::Still;

const AROUND: usize = 12;
/// Degrees above the level of each ring of views, and the sines between the rings.
const RINGS: [f32; 3] = [0.0, 30.0, 65.0];
const BETWEEN: [f32; 2] = [0.26, 0.74];
#[derive(Clone, Copy)]
struct Texel {
    slot: u32,
    /// Toward the viewer, in 32,767ths of the radius.
    depth: i16,
    weights: [u8; 2],
}

const NOTHING: Texel = Texel { slot: u32::MAX, depth: 0, weights: [0; 2] };

pub(crate) struct Cards {
    bounds: Aabb,
    centre: Vec3,
    radius: f32,
    side: usize,
    /// Each one's way to the right, up, and toward its viewer.
    views: Vec<([Vec3; 3], Vec<Texel>)>,
}

impl Cards {
    /// `pixels` is the most that a copy is across when it uses them.
    pub fn new(still: &Still, bounds: Aabb, pixels: f32) -> Self {
        let (centre, radius, side) =
            (bounds.centre(), 0.5 * bounds.size().length(), (1.5 * pixels).clamp(32.0, 512.0) as usize);
        let view = |view: usize| {
            let (round, up) = (TAU * (view % AROUND) as f32 / AROUND as f32, RINGS[view / AROUND].to_radians());
            let back = Vec3::new(round.sin() * up.cos(), up.sin(), round.cos() * up.cos());
            let (right, mut stack) = (Vec3::Y.cross(back).normalize(), Stack::default());
            let texel = |at: usize| {
                let spot = (Vec2::new((at % side) as f32, (at / side) as f32) + 0.5) * (2.0 / side as f32) - 1.0;
                let ray = [centre + (right * spot.x + back.cross(right) * spot.y + back) * radius, -back];
                let seen = dispatch!(walla_base::simd::level(), simd => still.cross::<_, true>(simd, ray, 2.0 * radius, &mut stack));
                seen.map_or(NOTHING, |(distance, Crossing { slot, weights })| Texel {
                    slot,
                    depth: ((1.0 - distance / radius) * 32767.0) as i16,
                    weights: weights.map(|weight| (weight * 255.0) as u8),
                })
            };
            ([right, back.cross(right), back], (0..side * side).map(texel).collect())
        };
        Self {
            bounds: bounds.grown(0.01 * radius),
            centre,
            radius,
            side,
            views: (0..AROUND * RINGS.len()).into_par_iter().map(view).collect(),
        }
    }

    /// Of the ball around the mesh.
    pub fn width(&self) -> f32 {
        2.0 * self.radius
    }

    /// Whether they can stand for the mesh to a ray from a point. From among its leaves they let a third too much light in.
    pub fn serve(&self, origin: Vec3) -> bool {
        !self.bounds.contains(origin)
    }

    /// What a ray meets before `far`. `fade` is even, and mixes two views where one gives way to the next.
    #[inline]
    pub fn cross(&self, [origin, direction]: [Vec3; 2], fade: f32, far: f32) -> Option<(f32, Crossing)> {
        let from = (origin - self.centre) / self.radius;
        // No view looks up. The one from where the ray is going tells as well whether it gets there.
        let back = if direction.y > BETWEEN[0] { direction } else { -direction };
        let round = back.x.atan2(back.z) * (AROUND as f32 / TAU) + 0.5 + 0.3 * ((fade * 16.0).fract() - 0.5);
        let ring = BETWEEN.iter().filter(|&&sine| back.y > sine).count();
        let ([right, up, back], texels) = &self.views[ring * AROUND + (round + AROUND as f32) as usize % AROUND];
        let pace = direction.dot(*back);
        let to_plane = -from.dot(*back) / pace;
        let point = from + direction * to_plane;
        let spot = (Vec2::new(point.dot(*right), point.dot(*up)) + 1.0) * (0.5 * self.side as f32);
        let inside = Some(spot).filter(|at| at.min_element() >= 0.0 && at.max_element() < self.side as f32)?;
        let Texel { slot, depth, weights } = texels[inside.y as usize * self.side + inside.x as usize];
        let distance = to_plane + f32::from(depth) / 32767.0 / pace;
        (slot != NOTHING.slot && distance > 0.0 && distance * self.radius < far)
            .then(|| (distance * self.radius, Crossing { slot, weights: weights.map(|own| f32::from(own) / 255.0) }))
    }
}
