//! Ties the vertices of a garment to the skin around them, once. Any change to that skin then moves them: by its mean
//! there, and by the growth and the turn that fit it best, which keep a brim or a hem in proportion. That is linear in
//! the change, so the garment's morphs add up and blend exactly as the body's do.

use std::collections::HashSet;

use glam::{IVec3, Mat3, Vec3};
use walla_geom::BoxTree;

use crate::{Skin, SkinnedMesh};

/// A vertex listens to the skin within this much more than twice its distance from it. Metres, as are the next.
const LEAST_REACH: f32 = 0.015;
/// The skin is sampled this finely, then half as finely and so on, so that any reach holds a few dozen samples.
const FINEST_SPACING: f32 = 0.006;
const SPACINGS: usize = 7;
const SPACINGS_IN_REACH: f32 = 3.5;
/// What skin counts for that moves with none of a vertex's joints, such as the ribs beside a sleeve.
const STRANGER: f32 = 0.01;
/// A prop that is this far from the skin on the whole keeps its shape.
const ALOOF: f32 = 0.1;

/// How much of their weights two vertices have in common, from 0 to 1.
pub(super) fn overlap((skin, vertex): (&Skin, usize), (other, at): (&Skin, usize)) -> f32 {
    let shared = |(joint, weight)| other.of(at).find(|own| own.0 == joint).map_or(0.0, |own| own.1.min(weight));
    skin.of(vertex).map(shared).sum()
}

/// The skin that garments are tied to.
pub(super) struct Surface<'a> {
    pub points: &'a [Vec3],
    pub normals: &'a [Vec3],
    weights: &'a Skin,
    /// The size of its body over an adult's, which lengths here go by.
    pub size: f32,
    /// For each spacing, the vertices that stand for the rest.
    samples: Vec<(Vec<u32>, BoxTree)>,
}

impl<'a> Surface<'a> {
    pub fn new([points, normals]: [&'a [Vec3]; 2], weights: &'a Skin, size: f32) -> Self {
        let sampled = |level: usize| {
            let (spacing, mut taken) = (FINEST_SPACING * size * (1 << level) as f32, HashSet::<IVec3>::new());
            let is_first = |&at: &u32| taken.insert((points[at as usize] / spacing).round().as_ivec3());
            let chosen: Vec<u32> = (0..points.len() as u32).filter(is_first).collect();
            let tree = BoxTree::of_points(chosen.iter().map(|&at| points[at as usize]));
            (chosen, tree)
        };
        Self { points, normals, weights, size, samples: (0..SPACINGS).map(sampled).collect() }
    }

    /// The nearest of the finest samples, and its distance.
    fn nearest(&self, point: Vec3) -> (usize, f32) {
        let (chosen, tree) = &self.samples[0];
        let (item, distance) = tree.nearest(point, |item| self.points[chosen[item] as usize]);
        (chosen[item] as usize, distance)
    }

    /// Adds the vertices within reach of a point, with weights that sum to 1.
    fn taps(&self, point: Vec3, reach: f32, own: (&Skin, usize), taps: &mut Vec<(u32, f32)>) {
        let fits = |level: &usize| reach <= SPACINGS_IN_REACH * FINEST_SPACING * self.size * (1 << level) as f32;
        let (level, first) = ((0..SPACINGS).find(fits).unwrap_or(SPACINGS - 1), taps.len());
        let (chosen, tree) = &self.samples[level];
        tree.near(point, reach * reach, |item| {
            let at = chosen[item] as usize;
            let left = 1.0 - self.points[at].distance_squared(point) / (reach * reach);
            if left > 0.0 {
                let alike = overlap(own, (self.weights, at));
                taps.push((chosen[item], left * left * left * (alike * alike + STRANGER)));
            }
            reach * reach
        });
        taps.extend((taps.len() == first).then(|| (self.nearest(point).0 as u32, 1.0)));
        let whole: f32 = taps[first..].iter().map(|tap| tap.1).sum();
        taps[first..].iter_mut().for_each(|tap| tap.1 /= whole);
    }
}

/// One neighbourhood of skin.
struct Patch {
    taps: std::ops::Range<usize>,
    centre: Vec3,
    /// One over the mean squared distance from the centre, and the inverse of the inertia about it.
    spread: f32,
    inertia: Mat3,
}

/// What a change does to a neighbourhood.
#[derive(Clone, Copy, Default)]
struct Move {
    shift: Vec3,
    growth: f32,
    spin: Vec3,
}

impl Move {
    /// The change in a vector.
    fn of(self, vector: Vec3) -> Vec3 {
        vector * self.growth + self.spin.cross(vector)
    }
}

pub(super) struct Binding<'a> {
    surface: &'a Surface<'a>,
    points: &'a [Vec3],
    /// One for each vertex, or one for them all.
    patches: Vec<Patch>,
    taps: Vec<(u32, f32)>,
    /// For each vertex of the skin, whether any tap has it.
    heard: Vec<bool>,
}

impl<'a> Binding<'a> {
    pub fn new(surface: &'a Surface, SkinnedMesh { mesh, skin, .. }: &'a SkinnedMesh) -> Self {
        let points = &mesh.positions[..];
        let distances: Vec<f32> = points.iter().map(|&point| surface.nearest(point).1).collect();
        let is_rigid = skin.influences == 1 && skin.joints.iter().all(|&joint| joint == skin.joints[0]);
        let is_aloof = distances.iter().sum::<f32>() > ALOOF * surface.size * points.len() as f32;
        let held =
            (0..points.len()).min_by(|&a, &b| distances[a].total_cmp(&distances[b])).filter(|_| is_rigid && is_aloof);
        let (least, vertices) = held.map_or((LEAST_REACH, 0..points.len()), |grip| (ALOOF, grip..grip + 1));
        let mut taps = Vec::new();
        let patch = |vertex: usize| {
            let (first, reach) = (taps.len(), least * surface.size + 2.0 * distances[vertex]);
            surface.taps(points[vertex], reach, (skin, vertex), &mut taps);
            let own = || taps[first..].iter().map(|&(at, weight)| (surface.points[at as usize], weight));
            let centre: Vec3 = own().map(|(point, weight)| point * weight).sum();
            // A neighbourhood of next to no size says nothing of growth or of turning.
            let (mut squared, mut outer) = (1e-4 * reach * reach, Mat3::ZERO);
            for (arm, weight) in own().map(|(point, weight)| (point - centre, weight)) {
                squared += weight * arm.length_squared();
                outer += Mat3::from_cols(arm * arm.x, arm * arm.y, arm * arm.z) * weight;
            }
            let inertia = (Mat3::IDENTITY * (1.02 * squared) - outer) * squared.recip();
            Patch {
                taps: first..taps.len(),
                centre,
                spread: squared.recip(),
                inertia: inertia.inverse() * squared.recip(),
            }
        };
        let patches = vertices.map(patch).collect();
        let mut heard = vec![false; surface.points.len()];
        taps.iter().for_each(|&(at, _)| heard[at as usize] = true);
        Self { surface, points, patches, taps, heard }
    }

    /// Whether a vertex of the skin moves it at all.
    pub fn hears(&self, vertex: usize) -> bool {
        self.heard[vertex]
    }

    fn patch(&self, vertex: usize) -> usize {
        vertex.min(self.patches.len() - 1)
    }

    fn moves(&self, change: &[Vec3]) -> Vec<Move> {
        let fitted = |patch: &Patch| {
            let mut sums = Move::default();
            for &(at, weight) in &self.taps[patch.taps.clone()] {
                let (arm, moved) = (self.surface.points[at as usize] - patch.centre, change[at as usize] * weight);
                sums = Move {
                    shift: sums.shift + moved,
                    growth: sums.growth + arm.dot(moved),
                    spin: sums.spin + arm.cross(moved),
                };
            }
            Move { growth: sums.growth * patch.spread, spin: patch.inertia * sums.spin, ..sums }
        };
        self.patches.iter().map(fitted).collect()
    }

    /// The garment on a skin of another shape.
    pub fn refit(&self, skin: &[Vec3]) -> Refit<'_> {
        let change: Vec<_> = skin.iter().zip(self.surface.points).map(|(new, old)| new - old).collect();
        Refit { binding: self, moves: self.moves(&change) }
    }

    /// How far a vertex is from the skin.
    pub fn distance(&self, vertex: usize) -> f32 {
        self.surface.nearest(self.points[vertex]).1
    }

    /// How far a vertex is over the nearest skin, or less than 0 if it is under that.
    pub fn height(&self, vertex: usize) -> f32 {
        let nearest = self.surface.nearest(self.points[vertex]).0;
        (self.points[vertex] - self.surface.points[nearest]).dot(self.surface.normals[nearest])
    }

    /// The way out of the skin under a vertex, and its height over that.
    pub fn footing(&self, vertex: usize) -> (Vec3, f32) {
        let patch = &self.patches[self.patch(vertex)];
        let normals =
            self.taps[patch.taps.clone()].iter().map(|&(at, weight)| self.surface.normals[at as usize] * weight);
        let way = normals.sum::<Vec3>().normalize_or(Vec3::Y);
        (way, (self.points[vertex] - patch.centre).dot(way))
    }
}

/// A garment on one body.
pub(super) struct Refit<'a> {
    binding: &'a Binding<'a>,
    moves: Vec<Move>,
}

impl Refit<'_> {
    fn offsets<'a>(&'a self, moves: &'a [Move]) -> impl Iterator<Item = Vec3> {
        self.binding.points.iter().enumerate().map(|(vertex, point)| {
            let at = self.binding.patch(vertex);
            moves[at].shift + moves[at].of(point - self.binding.patches[at].centre)
        })
    }

    /// How far each vertex is from where it was modelled.
    pub fn change(&self) -> Vec<Vec3> {
        self.offsets(&self.moves).collect()
    }

    /// An offset of a vertex as it was modelled, as one on this body.
    pub fn turned(&self, vertex: usize, offset: Vec3) -> Vec3 {
        offset + self.moves[self.binding.patch(vertex)].of(offset)
    }

    /// How far each vertex moves with a morph of this body's skin.
    pub fn follow(&self, morph: &[Vec3]) -> Vec<Vec3> {
        self.offsets(&self.binding.moves(morph)).collect()
    }
}
