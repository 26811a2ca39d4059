//! Light under the skin, in two passes (Jensen and Buhler, 2002). First a cloud of points on each near agent is lit. Then
//! that light is gathered through a hierarchy, once for each node of a lattice on the triangles, which camera rays read.

use foldhash::HashMap;
use glam::Vec3;
use rayon::prelude::*;
use walla_base::Random;
use walla_base::math::ease_between;
use walla_geom::Aabb;

use crate::agents::PoseId;
use crate::bvh::Crossing;
use crate::halves::halve;
use crate::lens::Lens;
use crate::paths::{Probe, Probing, Stage};
use crate::refine::curved;
use crate::shape::Placed;
use crate::texturing::mixed;
use crate::trace::Object;

/// Scattering fades in as its reach grows between these many pixels.
const SHOWN: [f32; 2] = [0.35, 0.7];
/// Points are this many pixels apart, or this share of the reach if that is more.
const SPACING: (f32, f32) = (1.6, 0.3);
/// Light from further than this many reaches is under a hundredth of the whole.
const FURTHEST: f32 = 13.0;
/// A group of points counts as one from this many of its radii away.
const OPENING: f32 = 2.5;
const MOST_CUTS: usize = 96;

/// The share of scattering that shows where a pixel is so many metres wide.
pub(crate) fn shown(reach: Vec3, pixel: f32) -> f32 {
    ease_between(SHOWN[0], SHOWN[1], reach.max_element() / pixel)
}

/// The share of light that leaves at a distance from where it entered, for each square metre, less a constant factor
/// (Christensen and Burley, 2015).
pub(crate) fn profile(distance: f32, reach: Vec3) -> Vec3 {
    let slow = (reach.recip() * (-distance / 3.0)).map(f32::exp);
    (slow * slow * slow + slow) / distance
}

/// A triangle of skin, which is cut so many times along each side.
struct Plot {
    slot: usize,
    corners: [Vec3; 3],
    normals: [Vec3; 3],
    reach: Vec3,
    cuts: usize,
    /// Its small triangles' area over that of the spacing.
    fullness: f32,
}

impl Plot {
    /// The weights at so many cuts along its second and third sides.
    fn weights(&self, v: f32, w: f32) -> Vec3 {
        Vec3::new(self.cuts as f32 - v - w, v, w) / self.cuts as f32
    }

    fn nodes(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..=self.cuts).flat_map(|w| (0..=self.cuts - w).map(move |v| (v, w)))
    }

    /// The weights at the middle of each small triangle.
    fn middles(&self) -> impl Iterator<Item = Vec3> {
        let both = move |(v, w): (usize, usize)| {
            (1..=2).filter(move |third| v + w + third <= self.cuts).map(move |third| (v, w, third))
        };
        self.nodes()
            .flat_map(both)
            .map(|(v, w, third)| self.weights(v as f32 + third as f32 / 3.0, w as f32 + third as f32 / 3.0))
    }
}

/// Some points, as one. They are in depth-first order.
struct Group {
    centre: Vec3,
    radius: f32,
    area: f32,
    /// The next group that is not within it.
    skip: usize,
}

/// Lit points, and groups of them.
pub(crate) struct Cloud {
    groups: Vec<Group>,
    /// For each group, each channel's irradiance times its area.
    light: Vec<Vec3>,
    channels: usize,
}

impl Cloud {
    /// Each point has its area, and so many channels of irradiance.
    pub fn new(points: &[(Vec3, f32)], light: &[Vec3], channels: usize) -> Self {
        let mut cloud = Self { groups: Vec::new(), light: Vec::new(), channels };
        if !points.is_empty() {
            cloud.grow(&mut points.iter().copied().zip(light.chunks(channels)).collect::<Vec<_>>());
        }
        cloud
    }

    fn grow(&mut self, points: &mut [((Vec3, f32), &[Vec3])]) {
        let (at, area) = (self.groups.len(), points.iter().map(|own| own.0.1).sum::<f32>());
        let centre = points.iter().map(|own| own.0.0 * (own.0.1 / area)).sum();
        let radius = 0.5 * Aabb::around(points.iter().map(|own| own.0.0)).size().length();
        self.groups.push(Group { centre, radius, area, skip: 0 });
        self.light
            .extend((0..self.channels).map(|channel| points.iter().map(|own| own.1[channel] * own.0.1).sum::<Vec3>()));
        if points.len() > 1 {
            let (first, second) = halve(points, points.len() / 2, &|own| own.0.0);
            self.grow(first);
            self.grow(second);
        }
        self.groups[at].skip = self.groups.len();
    }

    /// Appends the mean of each channel about a point, weighted by the profile. Even light stays as it is, on any shape.
    pub fn gather(&self, point: Vec3, reach: Vec3, out: &mut Vec<Vec3>) {
        let (first, furthest) = (out.len(), FURTHEST * reach.max_element());
        out.resize(first + self.channels, Vec3::ZERO);
        let (mut at, mut total) = (0, Vec3::splat(1e-30));
        while let Some(group) = self.groups.get(at) {
            let squared = group.centre.distance_squared(point);
            if squared < (OPENING * group.radius).powi(2) {
                at += 1;
                continue;
            }
            // The mean of one over the distance across a disc of its area.
            let softened = squared + group.area / (4.0 * std::f32::consts::PI);
            if squared < furthest * furthest + group.area {
                let weight = profile(softened.sqrt(), reach);
                let lights = out[first..].iter_mut().zip(&self.light[at * self.channels..]);
                lights.for_each(|(sum, light)| *sum += weight * light);
                total += weight * group.area;
            }
            at = group.skip;
        }
        out[first..].iter_mut().for_each(|sum| *sum /= total);
    }
}

/// The gathered light of one pose.
struct Lattices {
    /// By slot: where a triangle's nodes begin, and its cuts, or zero.
    plots: Vec<(u32, u8)>,
    light: Vec<Vec3>,
}

/// The skins of one frame.
#[derive(Default)]
pub(crate) struct Skins {
    poses: HashMap<PoseId, Lattices>,
    channels: usize,
}

impl Skins {
    pub fn new(stage: &Stage) -> Self {
        let (agents, channels) = (stage.world.agents, stage.channels());
        let of_pose = |&id: &PoseId| {
            let plots = stage.tracer().pins.get(id).map(|placed| plots(placed, &stage.lens))?;
            let most = stage.settings.samples.next_power_of_two().clamp(16, 64) as f32;
            let each = || plots.iter().flat_map(|plot| plot.middles().map(move |weights| (plot, weights)));
            let probe = |(plot, weights): (&Plot, Vec3)| {
                let (point, normal) =
                    (curved(plot.corners, plot.normals, weights), mixed(plot.normals, weights).normalize_or(Vec3::Y));
                let position = point + normal * (1e-5 * (1.0 + point.length()));
                let paths = ((most * plot.fullness).clamp(2.0, most) as u32).next_power_of_two();
                Probe { position, normal, from: Object::agent(id), paths }
            };
            let key = Random::new(stage.settings.seed).with(agents.members[id.member as usize].agent.into());
            let light = stage.probe(key, &each().map(probe).collect::<Vec<_>>(), Probing::Direct);
            let area = |Plot { corners: [a, b, c], cuts, .. }: &Plot| {
                0.5 * (b - a).cross(c - a).length() / (cuts * cuts) as f32
            };
            let points: Vec<_> = each().map(|(plot, weights)| (mixed(plot.corners, weights), area(plot))).collect();
            Some((id, Lattices::new(&plots, &Cloud::new(&points, &light, channels))))
        };
        Self {
            poses: agents.scattering.par_iter().filter_map(of_pose).collect::<Vec<_>>().into_iter().collect(),
            channels,
        }
    }

    pub fn has(&self, id: PoseId, slot: u32) -> bool {
        self.poses.get(&id).and_then(|own| own.plots.get(slot as usize)).is_some_and(|plot| plot.1 > 0)
    }

    /// What a white surface would send back of each channel, at a crossing that it [has](Self::has).
    pub fn light(&self, id: PoseId, Crossing { slot, weights }: Crossing) -> impl Iterator<Item = Vec3> {
        let Lattices { plots, light } = &self.poses[&id];
        let (first, cuts) = (plots[slot as usize].0 as usize, usize::from(plots[slot as usize].1));
        let [v, w] = weights.map(|weight| (weight * cuts as f32).max(0.0));
        let row = (w as usize).min(cuts - 1);
        let column = (v as usize).min(cuts - 1 - row);
        let (v, w) = ((v - column as f32).min(1.0), (w - row as f32).min(1.0));
        let corners = match v + w > 1.0 && column + row + 2 <= cuts {
            true => [(1, 1, v + w - 1.0), (1, 0, 1.0 - w), (0, 1, 1.0 - v)],
            false => [(0, 0, (1.0 - v - w).max(0.0)), (1, 0, v), (0, 1, w)],
        };
        let node = move |v: usize, w: usize| (first + w * (2 * cuts + 3 - w) / 2 + v) * self.channels;
        let channel =
            move |at: usize| corners.iter().map(|own| light[node(column + own.0, row + own.1) + at] * own.2).sum();
        (0..self.channels).map(channel)
    }
}

impl Lattices {
    fn new(plots: &[Plot], cloud: &Cloud) -> Self {
        let (mut places, mut count) = (vec![(0, 0); plots.last().map_or(0, |plot| plot.slot + 1)], 0);
        for plot in plots {
            places[plot.slot] = (count as u32, plot.cuts as u8);
            count += (plot.cuts + 1) * (plot.cuts + 2) / 2;
        }
        let gathered = |plot: &Plot| {
            let mut light = Vec::new();
            for (v, w) in plot.nodes() {
                cloud.gather(mixed(plot.corners, plot.weights(v as f32, w as f32)), plot.reach, &mut light);
            }
            light
        };
        Self { plots: places, light: plots.par_iter().flat_map_iter(gathered).collect() }
    }
}

/// The triangles of a pose that scatter, and are in the picture or just outside it, in the middle of the shutter.
fn plots(placed: Placed, lens: &Lens) -> Vec<Plot> {
    let of_patch = |index: usize| {
        let (patch, shape, first) = placed.patch(index);
        patch.slots().filter_map(move |slot| {
            let face = shape.faces[patch.triangle(slot)];
            let reach = shape.finishes[face.finish as usize].subsurface()?.reach;
            let corners @ [a, b, c] =
                patch.corners(slot, 0.5).map(|corner| corner + placed.anchor + placed.drift * 0.5);
            let around = Aabb::around(corners).grown(FURTHEST * reach.max_element() + placed.drift.length());
            let (pixel, doubled) = (lens.pixel_width_at(Aabb::around(corners)), (b - a).cross(c - a));
            (lens.sees(around) && doubled.length() > 1e-12).then_some(())?;
            let spacing = (SPACING.0 * pixel).max(SPACING.1 * reach.max_element());
            let size = doubled.length().sqrt().max(0.5 * a.distance(b).max(b.distance(c)).max(c.distance(a)));
            let cuts = ((size / spacing).ceil() as usize).clamp(1, MOST_CUTS);
            // A channel that reached no point at all would be black.
            let reach = reach.max(Vec3::splat(0.03 * spacing));
            let normals =
                face.vertices.map(|id| placed.pose.normals[first + id as usize].normalize_or(doubled.normalize()));
            let fullness = doubled.length() / (cuts as f32 * spacing).powi(2);
            Some(Plot { slot: slot as usize, corners, normals, reach, cuts, fullness })
        })
    };
    (0..placed.patch_count()).flat_map(of_patch).collect()
}
