//! A spill as the renderer has it. Patches share one mesh, and a surface is new on each frame, so a patch is a row of loose quads.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use glam::{DAffine3, Vec3};
use walla_base::limits::Limit;
use walla_base::{FrameRate, Result};
use walla_geom::{Aabb, Mesh, MeshPiece};
use walla_render::{Model, Patchwork};

use super::surface::quads_of;
use super::{Bed, Liquid, Parcel, Surface};

/// In a patch.
const QUADS: usize = 512;
const PATCHES: usize = 16_384;
const SURFACE: Limit = Limit { most: (QUADS * PATCHES) as u64, of: "faces of one spill" };

/// Gives the particles of the nearest frame to one that there is, and which that is.
type Supply = Box<dyn Fn(i32) -> Result<(i32, Vec<Parcel>)> + Send + Sync>;

/// A spill that has been simulated.
pub struct Flowing {
    /// How it looks.
    pub liquid: Liquid,
    pub(super) size: f32,
    pub(super) rate: FrameRate,
    pub(super) supply: Supply,
    pub(super) bed: Arc<Bed>,
    shown: RwLock<Shown>,
}

/// The frame that is being rendered.
#[derive(Default)]
struct Shown {
    frame: Option<i32>,
    surface: Surface,
    /// Along a Z curve, so that those of a patch, and of a part of one, lie together.
    quads: Vec<[u32; 4]>,
}

/// A number that orders cells along a Z curve.
fn along_curve(cell: glam::UVec3) -> u64 {
    let spread = |own: u32| (0..21).map(|bit| u64::from(own >> bit & 1) << (3 * bit)).sum::<u64>();
    spread(cell.x) | spread(cell.z) << 1 | spread(cell.y) << 2
}

impl Shown {
    /// The points of a patch. The last is filled up with quads of no size.
    fn points(&self, patch: usize) -> impl Iterator<Item = usize> {
        let own = self.quads.chunks(QUADS).nth(patch).unwrap_or_default().as_flattened();
        own.iter().chain(own.last().into_iter().cycle()).take(4 * QUADS).map(|&at| at as usize)
    }

    /// Where a point is at about its frame.
    fn position(&self, point: usize, frame: f64, rate: FrameRate) -> Vec3 {
        let seconds = self.frame.map_or(0.0, |own| (frame - f64::from(own)) / rate.fps()) as f32;
        self.surface.mesh.positions[point] + self.surface.velocities[point] * seconds
    }
}

impl Flowing {
    /// For particles of a size.
    pub fn new((liquid, size): (Liquid, f32), bed: Arc<Bed>, rate: FrameRate, supply: Supply) -> Self {
        Self { liquid, size, rate, supply, bed, shown: RwLock::default() }
    }

    /// Its mesh at a frame.
    pub fn surface(&self, frame: i32) -> Result<Surface> {
        Ok(Surface::new((&(self.supply)(frame)?.1, self.size), &self.liquid, (&self.bed, frame)))
    }

    fn shown(&self) -> RwLockReadGuard<'_, Shown> {
        self.shown.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Patchwork for Flowing {
    fn name(&self) -> &str {
        &self.liquid.material.name
    }

    fn begin(&self, frame: f64) -> Result<()> {
        let (frame, parcels) = (self.supply)(frame.round() as i32)?;
        if self.shown().frame != Some(frame) {
            let surface = Surface::new((&parcels, self.size), &self.liquid, (&self.bed, frame));
            let (mesh, least) = (&surface.mesh, surface.mesh.bounds().min);
            let mut quads: Vec<_> = quads_of(mesh).collect();
            SURFACE.check(quads.len() as u64)?;
            quads.sort_by_cached_key(|own| {
                along_curve(((mesh.positions[own[0] as usize] - least) / self.size).as_uvec3())
            });
            *self.shown.write().unwrap_or_else(PoisonError::into_inner) = Shown { frame: Some(frame), surface, quads };
        }
        Ok(())
    }

    fn patch_count(&self) -> usize {
        PATCHES
    }

    fn model(&self) -> Model {
        Model { materials: vec![self.liquid.material.clone()], level_errors: vec![0.0], wardrobe: Vec::new() }
    }

    fn mesh(&self, _level: usize) -> Mesh {
        let corners =
            |at: usize| [Vec3::ZERO, Vec3::Z, Vec3::X + Vec3::Z, Vec3::X].map(|own| own + Vec3::X * at as f32);
        Mesh {
            positions: (0..QUADS).flat_map(corners).collect(),
            normals: vec![Vec3::Y; 4 * QUADS],
            triangles: (0..4 * QUADS as u32)
                .step_by(4)
                .flat_map(|at| [[at, at + 1, at + 2], [at, at + 2, at + 3]])
                .collect(),
            pieces: vec![MeshPiece { triangles: 0..2 * QUADS as u32, material: 0 }],
            ..Mesh::default()
        }
    }

    fn bounds(&self, patch: usize, frame: f64) -> Aabb {
        let shown = self.shown();
        Aabb::around(shown.points(patch).map(|at| shown.position(at, frame, self.rate))).grown(1e-4)
    }

    fn clarity(&self) -> f32 {
        1.0 - self.liquid.opacity
    }

    fn foam(&self, patch: usize) -> Vec<f32> {
        let shown = self.shown();
        shown.points(patch).map(|at| shown.surface.foam[at]).collect()
    }

    fn shape(
        &self,
        (patch, _): (usize, usize),
        frame: f64,
        points: &mut Vec<Vec3>,
        normals: &mut Vec<Vec3>,
    ) -> DAffine3 {
        let shown = self.shown();
        *points = shown.points(patch).map(|at| shown.position(at, frame, self.rate)).collect();
        *normals = shown.points(patch).map(|at| shown.surface.mesh.normals[at]).collect();
        DAffine3::IDENTITY
    }
}
