//! Drops that land on agents near the camera, run down them, merge and drip.
//!
//! Each runs over the agent at rest, so its way is the same whatever the pose, and is then put on the pose by its triangle.

use glam::{DAffine3, Vec3};
use rayon::prelude::*;
use walla_base::math::ease_between;
use walla_base::{FrameRate, Interval, Random};
use walla_geom::{Triangles, running_areas, weights_at};
use walla_render::{Figures, Sprite};

use super::Roofs;

/// Seconds from one drop's landing to the next in its place in the list, and between its steps.
const LIFE: f32 = 4.0;
const STEP: f32 = 0.1;
/// It lets go where the surface faces down by more than this sine.
const OVERHANG: f32 = 0.75;
/// Only so many agents have any.
const NEAREST: usize = 24;
/// And only so many of those have trails.
const TRAILED: usize = 4;
/// A trail has dried after so many steps, and each of those is drawn as so many stains.
const TRAIL: (usize, usize) = (12, 4);

/// The drops on agents.
#[derive(Clone, Copy, Debug)]
pub struct Drops {
    /// On each square metre.
    pub density: f32,
    /// A drop's width, in metres.
    pub size: f32,
    /// How near the camera an agent has to be.
    pub reach: f32,
}

/// A drop on a mesh at rest.
#[derive(Clone, Debug)]
struct Bead {
    triangle: usize,
    point: Vec3,
    volume: f32,
    /// The seconds since it let go.
    fallen: f32,
    /// Its triangle and its point before each step.
    trail: Vec<(usize, Vec3)>,
}

impl Drops {
    /// Each drop on some triangles at a time, once those that touch have merged.
    fn beads(&self, surface: &Triangles, areas: &[f32], (key, seconds): (Random, f64)) -> Vec<Bead> {
        let total = areas.last().copied().unwrap_or(0.0);
        let bead = |slot: u64| {
            let beat = seconds / f64::from(LIFE) + f64::from(key.with(slot).unit());
            let (key, age) = (key.with(slot).with(beat.floor() as i64 as u64), beat.rem_euclid(1.0) as f32 * LIFE);
            let triangle = areas.partition_point(|&sum| sum < total * key.unit()).min(areas.len() - 1);
            let ([a, b, c], size) = (surface.corners(triangle), key.with(1).between(0.45, 1.3));
            let point = a.lerp(b.lerp(c, key.with(2).unit()), key.with(3).unit().sqrt());
            // It swells as it lands and soaks in at the last. Small ones cling, and large ones run.
            let mut own = Bead {
                triangle,
                point,
                volume: size.powi(3) * (8.0 * age).min(2.0 * (LIFE - age)).min(1.0),
                fallen: 0.0,
                trail: Vec::new(),
            };
            let (speed, mut left) = (0.25 * (size - 0.75).max(0.0), age);
            while left > 0.0 && speed > 0.0 {
                let ([a, b, c], time) = (surface.corners(own.triangle), left.min(STEP));
                let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
                if normal.y < -OVERHANG {
                    return Bead { fallen: left, ..own };
                }
                own.trail.push((own.triangle, own.point));
                let step = Vec3::NEG_Y.reject_from_normalized(normal) * speed * time;
                (own.triangle, own.point) =
                    surface.nearest(own.point + step, speed * STEP).unwrap_or((own.triangle, own.point));
                left -= STEP;
            }
            own
        };
        let mut all: Vec<_> = (0..(total * self.density) as u64).map(bead).collect();
        all.sort_by(|a, b| a.point.y.total_cmp(&b.point.y));
        for at in 0..all.len() {
            let (below, above) = all.split_at_mut(at + 1);
            let (own, radius) = (&mut below[at], |bead: &Bead| 0.5 * self.size * bead.volume.cbrt());
            for other in
                above.iter_mut().take_while(|other| other.point.y < own.point.y + 2.0 * self.size).collect::<Vec<_>>()
            {
                let is_one = own.fallen + other.fallen == 0.0
                    && own.volume > 0.0
                    && own.point.distance(other.point) < radius(own) + radius(other);
                own.volume += if is_one { std::mem::take(&mut other.volume) } else { 0.0 };
            }
        }
        all.retain(|own| own.volume > 0.0);
        all
    }

    /// Those of the first so many figures, which are the agents. The sheets are those of a bead and of a stain.
    pub fn sprites(
        &self,
        (figures, agents): (&dyn Figures, usize),
        (camera, roofs): (Vec3, &Roofs),
        (frame, rate): (f64, FrameRate),
        [sheet, stain]: [u16; 2],
    ) -> Vec<Sprite> {
        let (now, next) = (rate.time(frame), rate.time(frame + 0.25));
        let near = |agent: usize| {
            let figure = figures.figure(agent, Interval::at(now))?;
            let (away, top) = (
                camera.distance(camera.clamp(figure.bounds.min, figure.bounds.max)),
                figure.bounds.centre().with_y(figure.bounds.max.y),
            );
            (away < self.reach && roofs.is_open(top) && figures.fetch(agent, 0).is_ok()).then_some((
                away,
                agent,
                figure.model,
            ))
        };
        let mut near: Vec<_> = (0..agents).into_par_iter().filter_map(near).collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let on = |(rank, &(away, agent, model)): (usize, &(f32, usize, usize))| {
            let (triangles, rest) = walla_render::shown_triangles(figures, agent, model);
            let corners: Vec<_> = triangles.iter().map(|ids| ids.map(|id| rest[id as usize])).collect();
            let areas: Vec<_> = running_areas(&corners).into_iter().map(|doubled| 0.5 * doubled).collect();
            let surface = Triangles::new(corners);
            let poses: [(Vec<Vec3>, DAffine3); 2] = [now, next].map(|time| {
                let mut points = Vec::new();
                let placed = figures.deform(agent, time, 0, &mut points, &mut Vec::new());
                (points, placed)
            });
            let posed = |(triangle, point): (usize, Vec3)| {
                let weights = weights_at(surface.corners(triangle), point);
                let [here, there] = poses.each_ref().map(|(points, placed)| {
                    let [a, b, c] = triangles[triangle].map(|id| points[id as usize]);
                    placed.transform_point3((a * weights.x + b * weights.y + c * weights.z).as_dvec3()).as_vec3()
                });
                (here, (there - here) * 4.0)
            };
            let (mut all, opacity) = (Vec::new(), ease_between(self.reach, 0.7 * self.reach, away));
            for own in self.beads(&surface, &areas, (Random::new(agent as u64), frame / rate.fps())) {
                let ((mut here, travel), radius) =
                    (posed((own.triangle, own.point)), 0.5 * self.size * own.volume.cbrt());
                let (position, falling) =
                    (here - Vec3::Y * 4.9 * own.fallen * own.fallen, Vec3::Y * 9.8 * own.fallen / rate.fps() as f32);
                all.push(Sprite {
                    position,
                    travel: travel - falling,
                    radius,
                    color: Vec3::ONE,
                    opacity,
                    sheet,
                    ..Sprite::default()
                });
                for (step, &before) in own.trail.iter().rev().take(if rank < TRAILED { TRAIL.0 } else { 0 }).enumerate()
                {
                    let (from, wet) = (posed(before).0, 1.0 - (step as f32 + own.fallen / STEP) / TRAIL.0 as f32);
                    let places = (1..=TRAIL.1).map(|part| here.lerp(from, part as f32 / TRAIL.1 as f32));
                    let dark = Sprite {
                        travel,
                        radius: 1.5 * radius,
                        opacity: 0.3 * opacity * wet,
                        sheet: stain,
                        ..Sprite::default()
                    };
                    all.extend(places.filter(|_| wet > 0.0).map(|position| Sprite { position, ..dark }));
                    here = from;
                }
            }
            all.retain(|own| own.position.y > roofs.floor());
            all
        };
        near[..near.len().min(NEAREST)].par_iter().enumerate().flat_map_iter(on).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_run_down_a_wall_merge_and_drip_from_under_it() {
        let [a, b, c, d] = [[0.0, 0.0, 0.0], [0.3, 0.0, 0.0], [0.3, 0.3, 0.0], [0.0, 0.3, 0.0]].map(Vec3::from);
        let under = Vec3::new(0.0, -0.03, -0.1);
        let corners = vec![[a, b, c], [a, c, d], [b, a, a + under], [b, a + under, b + under]];
        let areas: Vec<_> = running_areas(&corners).into_iter().map(|own| 0.5 * own).collect();
        let beads = Drops { density: 5000.0, size: 0.006, reach: 1.0 }.beads(
            &Triangles::new(corners),
            &areas,
            (Random::new(1), 9.0),
        );
        let on_wall = |large: bool| {
            beads
                .iter()
                .filter(|own| own.triangle < 2 && (own.volume > 1.0) == large)
                .map(|own| own.point.y)
                .collect::<Vec<_>>()
        };
        let [small, large] =
            [false, true].map(|large| on_wall(large).iter().sum::<f32>() / on_wall(large).len() as f32);
        assert!(large < 0.8 * small, "{large} {small}");
        assert!(beads.len() < 580 && beads.iter().any(|own| own.volume > 1.3f32.powi(3)));
        assert!(beads.iter().filter(|own| own.fallen > 0.0).count() > 30);
    }
}
