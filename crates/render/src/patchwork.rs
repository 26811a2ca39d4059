//! What covers much ground is cut into patches, which are traced as figures, and so are made only where rays go.

use glam::{DAffine3, Vec3};
use walla_base::Result;
use walla_geom::{Aabb, Mesh};

use crate::Model;

/// Patches that share one mesh at each level of detail. Like [`Figures`](crate::Figures), it must not use rayon.
pub trait Patchwork: Sync {
    /// What the shot calls it.
    fn name(&self) -> &str;

    /// Is called before anything else of a frame, with the middle of its shutter. This alone may use rayon.
    fn begin(&self, _frame: f64) -> Result<()> {
        Ok(())
    }

    /// How many patches there are.
    fn patch_count(&self) -> usize;

    /// Its materials and its levels.
    fn model(&self) -> Model;

    /// The tree over a patch's triangles is built on these points, so they have to lie about as a patch's do.
    fn mesh(&self, level: usize) -> Mesh;

    /// In the world, around every level of a patch. One that is empty is left out.
    fn bounds(&self, patch: usize, frame: f64) -> Aabb;

    /// What replaces a material's colour on a patch.
    fn color(&self, _patch: usize, _material: usize) -> Option<Vec3> {
        None
    }

    /// See [`Figures::clarity`](crate::Figures::clarity).
    fn clarity(&self) -> f32 {
        0.0
    }

    /// See [`Figures::foam`](crate::Figures::foam).
    fn foam(&self, _patch: usize) -> Vec<f32> {
        Vec::new()
    }

    /// Replaces the points and the normals with those of a (patch, level) at a frame, and gives world_from_patch.
    fn shape(&self, at: (usize, usize), frame: f64, points: &mut Vec<Vec3>, normals: &mut Vec<Vec3>) -> DAffine3;
}
