//! All the hair of one agent in one frame.

use fearless_simd::prelude::*;
use glam::Vec3;
use walla_geom::{Aabb, along_ramp};

use super::tufts::Tufts;
use super::{Groom, GroomLevel, Growth};
use crate::bvh::Stack;
use crate::lanes::LANES;

/// What the hairs of one guide share.
#[derive(Clone, Copy)]
pub(super) struct Lock {
    pub color: Vec3,
    /// Of the surface at its root.
    pub normal: Vec3,
    pub groom: u32,
    pub material: u32,
}

pub(crate) struct Coat {
    pub(super) tufts: Tufts,
    pub(super) locks: Vec<Lock>,
    /// How many hairs it has, and how many those stand for.
    pub hairs: [u64; 2],
}

/// A point of a hair.
pub(crate) struct HairPoint {
    /// On its axis, as the shutter opens, and how far it goes until that closes.
    pub position: Vec3,
    pub travel: Vec3,
    pub tangent: Vec3,
    pub radius: f32,
    pub color: Vec3,
    pub roughness: f32,
    /// Of the surface that it grows from.
    pub normal: Vec3,
    pub material: usize,
    /// Whether it is a tube of a preview.
    pub is_solid: bool,
}

impl Coat {
    /// A point of one of its hairs: its tuft times sixteen plus its lane, and the share of the way along that piece.
    pub fn point(&self, grooms: &[Groom], (slot, share): (u32, f32), frame: f64) -> HairPoint {
        let (tuft, lane) = (&self.tufts.all[slot as usize / LANES], slot as usize % LANES);
        let (lock, shade) = (self.locks[tuft.marks[lane] as usize >> 8], (tuft.marks[lane] & 255) as f32 / 255.0);
        let (Groom { ramp, variation, roughness, wet, show, growth, .. }, [from, to]) =
            (&grooms[lock.groom as usize], tuft.along);
        let (along, shade) =
            if *growth == Growth::Feathers { (shade, 0.5) } else { (from + (to - from) * share, shade) };
        HairPoint {
            position: tuft.start.get(lane) + tuft.span.get(lane) * share,
            travel: tuft.travel + self.tufts.drift,
            tangent: tuft.span.get(lane).normalize_or(lock.normal),
            radius: tuft.radius[lane],
            color: lock.color * along_ramp(ramp, along) * (1.0 + 3.0 * variation * (shade - 0.5)).max(0.0),
            roughness: roughness * (1.0 - 0.6 * wet.at(frame).clamp(0.0, 1.0)),
            normal: lock.normal,
            material: lock.material as usize,
            is_solid: *show != GroomLevel::Hairs,
        }
    }

    pub fn bounds(&self) -> Aabb {
        self.tufts.bounds
    }

    pub fn bytes(&self) -> usize {
        self.tufts.bytes() + size_of_val(&self.locks[..])
    }

    /// See [`Tufts::cross`].
    #[inline(always)]
    pub fn cross<S: Simd, const NEAREST: bool>(
        &self,
        simd: S,
        ray: ([Vec3; 3], f32),
        far: f32,
        stack: &mut Stack,
    ) -> Option<(f32, u32, f32)> {
        self.tufts.cross::<S, NEAREST>(simd, ray, far, stack)
    }
}
