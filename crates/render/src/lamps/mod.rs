//! Lights that have a place: flames, the shot's own, and triangles that glow. Each hit draws one, which stands for all.

mod emitter;
mod glowing;
mod tree;

use fearless_simd::prelude::*;
use glam::Vec3;

use crate::lanes::LANES;

pub(crate) use emitter::{Emitter, Facet, Way, facet_density};
pub(crate) use glowing::{facets, note_glowing};
use tree::{LampTree, Receiver};

/// A direction that was drawn with less density than this does not look for lights: they look for it.
pub(crate) const MEETING_DENSITY: f32 = 1.0;

/// The lamps of one frame, about its camera.
pub(crate) struct Lamps {
    pub all: Vec<Emitter>,
    tree: LampTree,
    /// Those that glossy rays look for.
    met: Vec<usize>,
}

impl Lamps {
    pub fn new(all: impl IntoIterator<Item = Emitter>) -> Self {
        let mut all: Vec<_> = all.into_iter().filter(Emitter::is_lit).collect();
        let mut met: Vec<_> = (0..all.len()).filter(|&at| all[at].can_be_met()).collect();
        // Each is tried by every glossy ray, and the largest are those whose reflections would be noisiest without.
        met.sort_by(|&a, &b| all[b].radius.total_cmp(&all[a].radius));
        met.truncate(LANES);
        met.iter().for_each(|&at| all[at].is_met = true);
        Self { tree: LampTree::new(&all), all, met }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Draws a lamp by about how much light it gives a point, and a way toward it. The light is over the chance of both.
    /// A `normal` of zero takes light from all around. The three numbers are even.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &self,
        simd: S,
        [point, normal]: [Vec3; 2],
        [pick, u, v]: [f32; 3],
    ) -> Option<(&Emitter, Way)> {
        let (at, chance) = self.tree.pick(simd, Receiver::Surface([point, normal]), pick)?;
        let way = self.all[at].toward(point, [u, v])?;
        Some((&self.all[at], Way { light: way.light / chance, ..way }))
    }

    /// Draws a lamp by about how much it makes the air glow along a ray before `far`, and gives the chance that it had.
    #[inline(always)]
    pub fn draw_for_air<S: Simd>(&self, simd: S, ray: [Vec3; 2], far: f32, pick: f32) -> Option<(&Emitter, f32)> {
        self.tree.pick(simd, Receiver::Air(ray, far), pick).map(|(at, chance)| (&self.all[at], chance))
    }

    /// The lamps that a ray passes through before `far`, with each one's radiance and the density of that way to it.
    pub fn met(&self, [origin, direction]: [Vec3; 2], far: f32) -> impl Iterator<Item = (&Emitter, Vec3, f32)> {
        self.met.iter().filter_map(move |&at| {
            let (radiance, density) = self.all[at].meet([origin, direction], far)?;
            Some((&self.all[at], radiance, density))
        })
    }

    pub fn can_be_met(&self) -> bool {
        !self.met.is_empty()
    }
}
