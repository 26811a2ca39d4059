//! The sun's deep shadows in one small block, for a GPU to shade a scene with.

use glam::{DVec3, Mat3, Mat4, UVec3, Vec3};
use rayon::prelude::*;
use walla_geom::Aabb;

use super::{DeepShadows, Sprite, through};

/// The share of the sun that reaches each cell of a block about all the sprites that cast shadows. Its rows run toward the sun. A
/// point outside it has the share of the nearest cell.
pub struct Shade {
    /// What the bounds are about.
    origin: DVec3,
    block_from_world: Mat3,
    bounds: Aabb,
    /// Of 255, along rows, then across them, then by layers.
    pub shares: Vec<u8>,
}

impl Shade {
    /// Cells along each axis.
    pub const SIZE: UVec3 = UVec3::new(24, 96, 96);

    /// The deep shadows are about `origin`.
    pub(super) fn new(sprites: &[Sprite], smoke: &DeepShadows, origin: DVec3, to_sun: Vec3) -> Option<Self> {
        let (across, up) = to_sun.any_orthonormal_pair();
        let world_from_block = Mat3::from_cols(to_sun, across, up);
        let block_from_world = world_from_block.transpose();
        let around = |own: &Sprite| {
            Aabb::around([block_from_world * (own.position.as_dvec3() - origin).as_vec3()]).grown(2.0 * own.radius)
        };
        let casting = sprites.iter().filter(|own| own.shadow * own.opacity * own.radius > 0.0);
        let bounds = casting.map(around).fold(Aabb::EMPTY, Aabb::union);
        let share = |at: u32| {
            let cell = UVec3::new(at, at / Self::SIZE.x, at / Self::SIZE.x / Self::SIZE.y) % Self::SIZE;
            let point = world_from_block * (bounds.min + bounds.size() * (cell.as_vec3() + 0.5) / Self::SIZE.as_vec3());
            // The edge is clear, but for the side that is away from the sun, so that only the shadow goes on for ever.
            let is_within = cell.y.min(cell.z) > 0 && cell.cmplt(Self::SIZE - 1).all();
            if is_within { (255.0 * through(smoke.to_sun(point)) + 0.5) as u8 } else { 255 }
        };
        (bounds.size().is_finite() && bounds.size().min_element() > 0.0).then(|| {
            let shares = (0..Self::SIZE.element_product()).into_par_iter().map(share).collect();
            Self { origin, block_from_world, bounds, shares }
        })
    }

    /// From the world about a camera, to the block from 0 to 1.
    pub fn block_from_near(&self, camera: DVec3) -> Mat4 {
        Mat4::from_scale(self.bounds.size().recip())
            * Mat4::from_translation(-self.bounds.min)
            * Mat4::from_mat3(self.block_from_world)
            * Mat4::from_translation((camera - self.origin).as_vec3())
    }
}
