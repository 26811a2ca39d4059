//! The light that falls on the set, but for the sun's own, kept in cells that are fixed in the world.
//!
//! A bounce ray that hits the set reads it and ends. It is made for the camera's whole path and without the crowd, from
//! seeds that no frame changes, so it is the same on every frame of which the lights are. Its points are those that paths
//! from the camera reach, so the far side of a wall lends none of its light.

use foldhash::HashMap;
use glam::{DVec3, IVec3, Vec3};
use walla_base::Random;
use walla_geom::Aabb;

use crate::RenderSettings;
use crate::lens::Lens;
use crate::paths::{Probe, Probing, Stage};

/// The camera is looked through at so many frames, along so many paths each.
pub(crate) const VIEWS: usize = 9;
const SCOUTS: u32 = 12_288;
/// A cell's side near the camera's path, and the distance from that at which it first doubles. Metres.
const CELL: (f32, f32) = (0.4, 8.0);
/// A cell that fewer paths reach is left out, and one keeps no more points than the second.
const POINTS: [usize; 2] = [2, 16];

/// A place, a size, and which of six ways its surfaces face.
type Cell = (IVec3, u8, u8);

pub(crate) struct Irradiance {
    origin: DVec3,
    /// Around the camera's path, about the origin.
    path: Aabb,
    cells: HashMap<Cell, usize>,
    /// For each cell, what a white surface would send back of each channel.
    light: Vec<Vec3>,
    channels: usize,
}

impl Irradiance {
    /// The stage has no agents, and the lenses are about its camera.
    pub fn new(stage: &Stage, lenses: &[Lens]) -> Self {
        let (key, channels) = (Random::new(stage.settings.seed).named("bounce"), stage.channels());
        let path = Aabb::around(lenses.iter().map(Lens::origin));
        let mut all =
            Self { origin: stage.lens.position, path, cells: HashMap::default(), light: Vec::new(), channels };
        let mut cells: Vec<Vec<Probe>> = Vec::new();
        for visit in
            lenses.iter().zip(0..).flat_map(|(&lens, view)| Stage { lens, ..*stage }.scout(key.with(view), SCOUTS))
        {
            let at = *all.cells.entry(all.cell(visit.position, visit.normal)).or_insert(cells.len());
            cells.resize_with(cells.len().max(at + 1), Vec::new);
            if cells[at].len() < POINTS[1] {
                cells[at].push(visit);
            }
        }
        all.cells.retain(|_, at| cells[*at].len() >= POINTS[0]);
        cells.iter_mut().filter(|points| points.len() < POINTS[0]).for_each(Vec::clear);
        let paths = (stage.settings.samples / 4).next_power_of_two().clamp(4, 64);
        let probes: Vec<_> = cells.iter().flatten().map(|&probe| Probe { paths, ..probe }).collect();
        let settings = RenderSettings { bounces: stage.settings.bounces.saturating_sub(1), ..stage.settings };
        let light = Stage { settings, ..*stage }.probe(key, &probes, Probing::AllButSun);
        let mut lights = light.chunks(channels);
        for points in &cells {
            let own: Vec<_> = lights.by_ref().take(points.len()).collect();
            let mean = |channel: usize| own.iter().map(|light| light[channel] / own.len() as f32).sum::<Vec3>();
            all.light.extend((0..channels).map(mean));
        }
        all
    }

    #[inline]
    fn cell(&self, point: Vec3, normal: Vec3) -> Cell {
        let away = point.distance(point.clamp(self.path.min, self.path.max));
        let (level, axis) = ((1 + (away / CELL.1).min(1e6) as u32).ilog2(), normal.abs().max_position());
        // Off the round numbers at which walls and floors stand.
        let place = (point / (CELL.0 * (1 << level) as f32) + 0.371).floor().as_ivec3();
        (place, level as u8, 2 * axis as u8 + u8::from(normal[axis] < 0.0))
    }

    /// Each channel at a point about a camera, if paths reached there.
    #[inline]
    pub fn at(&self, camera: DVec3, point: Vec3, normal: Vec3) -> Option<&[Vec3]> {
        let at = self.cells.get(&self.cell(point + (camera - self.origin).as_vec3(), normal))?;
        Some(&self.light[at * self.channels..][..self.channels])
    }
}
