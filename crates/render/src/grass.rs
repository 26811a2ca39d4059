//! Grass as patches.

use glam::{DAffine3, Vec3};
use walla_geom::{Aabb, Mesh};
use walla_scene::Grass;

use crate::{Model, Patchwork};

/// For each level of detail: how far it strays for a blade's width of 1, a blade's segments, and how many blades one
/// stands for. That one is as many times as wide.
const LEVELS: [(f32, usize, usize); 5] = [(0.0, 4, 1), (0.06, 2, 1), (0.25, 1, 2), (0.6, 1, 4), (1.5, 1, 8)];

impl Patchwork for Grass {
    fn name(&self) -> &str {
        &self.sowing.name
    }

    fn patch_count(&self) -> usize {
        Grass::patch_count(self)
    }

    fn bounds(&self, patch: usize, frame: f64) -> Aabb {
        Grass::bounds(self, patch, frame)
    }

    fn color(&self, patch: usize, material: usize) -> Option<Vec3> {
        Some(Grass::color(self, patch, material))
    }

    fn model(&self) -> Model {
        let level_errors = LEVELS.map(|level| level.0 * self.sowing.width).into();
        Model { materials: vec![Grass::material(); self.blades_in_patch()], level_errors, wardrobe: Vec::new() }
    }

    fn mesh(&self, level: usize) -> Mesh {
        let (_, segments, stands_for) = LEVELS[level];
        let mut mesh = Grass::mesh(self, self.blades_in_patch().div_ceil(stands_for), segments);
        let (each, height) = (2 * segments + 1, self.sowing.height.high as f32);
        let point = |at: usize| {
            self.spot(at / each)
                + Vec3::new(0.01 * (at % 2) as f32, 0.3 * height * (at % each) as f32 / each as f32, 0.0)
        };
        mesh.positions = (0..mesh.positions.len()).map(point).collect();
        mesh
    }

    fn shape(
        &self,
        (patch, level): (usize, usize),
        frame: f64,
        points: &mut Vec<Vec3>,
        normals: &mut Vec<Vec3>,
    ) -> DAffine3 {
        let ((_, segments, stands_for), air) = (LEVELS[level], self.air(frame));
        let (count, each) = (self.blades_in_patch().div_ceil(stands_for), 2 * segments + 1);
        points.clear();
        normals.clear();
        normals.resize(count * each, Vec3::Y);
        let middle = self.bounds(patch, frame).centre();
        let kinds: Vec<_> =
            (0..Grass::KINDS).map(|kind| self.blade(kind, (segments, stands_for as f32), (frame, &air))).collect();
        // A blade that does not grow has no area.
        points.extend((0..count * each).map(|at| self.spot(at / each)));
        for blade in self.blades(patch, count, (frame, &air)) {
            for (at, &[point, normal]) in (blade.index * each..).zip(&kinds[blade.kind]) {
                (points[at], normals[at]) =
                    (blade.root - middle + blade.rotation * (point * blade.scale), blade.rotation * normal);
            }
        }
        DAffine3::from_translation(middle.as_dvec3())
    }
}
