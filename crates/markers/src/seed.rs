//! Finds a labelled pose among points that have no labels.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};

use crate::cloud::is_seen;
use crate::labels::pair_off;
use crate::linear::{plain_fit, rigid_fit};

const HEADINGS: usize = 16;
/// So many placings of the whole pose are bent to the points, in so many steps.
const TRIED: usize = 4;
const STEPS: usize = 40;
/// How near a point has to be to draw a marker, at the first step and at the last. Shares of the pose's size.
const REACH: (f32, f32) = (0.1, 0.012);
/// So many of the nearest markers are taken to move together.
const PATCH: usize = 6;

/// One subject's markers in the labelled pose.
pub(crate) struct Pattern {
    points: Vec<Vec3>,
    size: f32,
    /// For each marker, the nearest ones, itself included.
    patches: Vec<Vec<usize>>,
}

impl Pattern {
    /// All of the points were seen.
    pub fn new(points: Vec<Vec3>, may_tie: impl Fn(usize, usize) -> bool) -> Self {
        let patch = |(marker, from): (usize, &Vec3)| {
            let mut all: Vec<_> = (0..points.len()).filter(|&other| may_tie(marker, other)).collect();
            all.sort_by(|&a, &b| points[a].distance(*from).total_cmp(&points[b].distance(*from)));
            all.into_iter().take(PATCH).collect()
        };
        let size = walla_geom::Aabb::around(points.iter().copied()).size().max_element();
        Self { patches: points.iter().enumerate().map(patch).collect(), size, points }
    }

    /// Each marker's place among some points, or NaN, and how far that is from keeping the pose's shape: up to 1.
    pub fn find(&self, cloud: &[Vec3]) -> (f32, Vec<Vec3>) {
        let top = self.points.iter().copied().max_by(|a, b| a.y.total_cmp(&b.y)).unwrap_or_default();
        let placed = |(anchor, heading): (Vec3, usize)| {
            let turn = Quat::from_rotation_y(TAU * heading as f32 / HEADINGS as f32);
            self.points.iter().map(move |&own| anchor + turn * (own - top))
        };
        let miss = |own: Vec3| {
            cloud.iter().map(|other| other.distance_squared(own)).fold((REACH.0 * self.size).powi(2), f32::min)
        };
        let best_anchor = |heading: usize| {
            let each = cloud
                .iter()
                .map(|&anchor| (placed((anchor, heading)).step_by(2).map(miss).sum::<f32>(), (anchor, heading)));
            each.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut placings: Vec<_> = (0..HEADINGS).filter_map(best_anchor).collect();
        placings.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Someone's back is much like their front, so the best placing is tried the other way round too.
        let about = placings.first().and_then(|best| best_anchor((best.1.1 + HEADINGS / 2) % HEADINGS));
        let found =
            placings.into_iter().take(TRIED).chain(about).map(|own| self.settled(placed(own.1).collect(), cloud));
        found.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((1.0, vec![Vec3::NAN; self.points.len()]))
    }

    /// Draws the markers to the points, ever more choosily, while each patch stays rigid.
    fn settled(&self, mut places: Vec<Vec3>, cloud: &[Vec3]) -> (f32, Vec<Vec3>) {
        let is_near = |own: &&Vec3| places.iter().any(|place| place.distance(**own) < 0.5 * self.size);
        let cloud: Vec<_> = cloud.iter().filter(is_near).copied().collect();
        for step in 0..STEPS {
            let reach = self.size * REACH.0 * libm::powf(REACH.1 / REACH.0, step as f32 / (STEPS - 1) as f32);
            let pulls = pulls(&places, &cloud, reach);
            let fit =
                |patch: &Vec<usize>| rigid_fit(patch.iter().map(|&at| (self.points[at], pulls[at].0, pulls[at].1)));
            let mut sums = vec![(Vec3::ZERO, 0.0); places.len()];
            for (patch, fit) in self.patches.iter().filter_map(|patch| Some((patch, fit(patch)?))) {
                patch.iter().for_each(|&at| sums[at] = (sums[at].0 + fit.point(self.points[at]), sums[at].1 + 1.0));
            }
            places.iter_mut().zip(sums).filter(|own| own.1.1 > 0.0).for_each(|(place, sum)| *place = sum.0 / sum.1);
        }
        let pairs = (0..places.len()).flat_map(|marker| (0..cloud.len()).map(move |point| (marker, point)));
        let pairs = pairs.map(|(marker, point)| (places[marker].distance(cloud[point]), marker, point));
        let mut found = vec![Vec3::NAN; places.len()];
        pair_off(pairs.filter(|own| own.0 < REACH.0 * self.size).collect(), |marker, point| {
            found[marker] = cloud[point]
        });
        self.untangled(found)
    }

    /// Exchanges neighbours for as long as that keeps the shape better.
    fn untangled(&self, mut found: Vec<Vec3>) -> (f32, Vec<Vec3>) {
        let strain = |found: &[Vec3], patch: &Vec<usize>| {
            let [from, to] = [&self.points[..], found].map(|all| patch.iter().map(|&at| all[at]).collect::<Vec<_>>());
            let fit = plain_fit(&from, &to);
            let error = |(&from, &to): (&Vec3, &Vec3)| {
                fit.filter(|_| is_seen(to))
                    .map_or(1.0, |fit| (fit.point(from).distance(to) / (0.05 * self.size)).min(1.0))
            };
            from.iter().zip(&to).map(error).sum::<f32>() / patch.len() as f32
        };
        for _ in 0..3 {
            for (a, b) in (0..found.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                if found[a].distance(found[b]) > 2.0 * REACH.0 * self.size {
                    continue;
                }
                let touched = || self.patches.iter().filter(|patch| patch.contains(&a) || patch.contains(&b));
                let before: f32 = touched().map(|patch| strain(&found, patch)).sum();
                found.swap(a, b);
                if touched().map(|patch| strain(&found, patch)).sum::<f32>() >= before {
                    found.swap(a, b);
                }
            }
        }
        (self.patches.iter().map(|patch| strain(&found, patch)).sum::<f32>() / found.len() as f32, found)
    }
}

/// Where the points draw each marker, and how surely. No point draws more than one in all.
fn pulls(places: &[Vec3], cloud: &[Vec3], reach: f32) -> Vec<(Vec3, f32)> {
    /// The share that is left for having no partner.
    const ALONE: f32 = 0.01;
    let row = |place: &Vec3| {
        cloud.iter().map(|own| libm::expf(-0.5 * own.distance_squared(*place) / (reach * reach))).collect()
    };
    let (likeness, mut taken): (Vec<Vec<f32>>, _) = (places.iter().map(row).collect(), vec![1.0; cloud.len()]);
    let share = |row: &[f32], taken: &[f32]| (ALONE + row.iter().zip(taken).map(|(a, b)| a / b).sum::<f32>()).recip();
    for _ in 0..12 {
        let shares: Vec<_> = likeness.iter().map(|row| share(row, &taken)).collect();
        for (point, own) in taken.iter_mut().enumerate() {
            *own = ALONE + likeness.iter().zip(&shares).map(|(row, share)| row[point] * share).sum::<f32>();
        }
    }
    let pull = |(row, &place): (&Vec<f32>, &Vec3)| {
        let share = share(row, &taken);
        let weights = row.iter().zip(&taken).map(|(own, taken)| own * share / taken);
        let (sum, all) = weights
            .zip(cloud)
            .fold((place * ALONE, ALONE), |all, (weight, &own)| (all.0 + own * weight, all.1 + weight));
        (sum / all, all)
    };
    likeness.iter().zip(places).map(pull).collect()
}
