//! Which markers keep their distance from which. It needs no skeleton, so it serves props and faces too.

use glam::Vec3;
use rayon::prelude::*;
use walla_base::series::quantile;

use crate::cloud::{Cloud, is_seen, spread};

/// So many of the nearest markers are measured, over so many frames.
const NEAREST: usize = 20;
pub(crate) const GLANCES: usize = 400;
/// So many of the steadiest say whether a point can be a marker.
const WITNESSES: usize = 7;
/// No distance is taken to vary by less than this many metres, and this share of itself.
const LEAST_SPREAD: (f32, f32) = (0.0015, 0.015);
/// That share, where a pose is all that there is to go by.
const POSE_SPREAD: f32 = 0.07;

/// A marker's usual distance from another, and how much that varies. Metres.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tie {
    pub other: usize,
    pub length: f32,
    pub spread: f32,
}

/// Each marker's ties, the steadiest first.
pub(crate) struct Kinship(pub Vec<Vec<Tie>>);

impl Kinship {
    /// Ties markers of one subject. `owners` is beside the tracks.
    pub fn learn(cloud: &Cloud, owners: &[usize]) -> Self {
        Self::among(cloud, &|a, b| owners[a] == owners[b])
    }

    /// Ties only the markers that may be.
    pub fn among(cloud: &Cloud, may_tie: &(dyn Fn(usize, usize) -> bool + Sync)) -> Self {
        let least = if cloud.frames() < GLANCES / 8 { POSE_SPREAD } else { LEAST_SPREAD.1 };
        let lengths = |[a, b]: [usize; 2], most: usize| {
            spread(cloud.frames(), most)
                .map(move |at| cloud.0[a][at].distance(cloud.0[b][at]))
                .filter(|own| !own.is_nan())
        };
        let ties = |marker: usize| {
            let others = (0..cloud.0.len()).filter(|&other| other != marker && may_tie(marker, other));
            let roughly = |other| {
                quantile(lengths([marker, other], 24), 0.5).or_else(|| lengths([marker, other], GLANCES).next())
            };
            let mut near: Vec<_> = others.filter_map(|other| Some((roughly(other)?, other))).collect();
            near.sort_by(|a, b| a.0.total_cmp(&b.0));
            let tie = |&(_, other): &(f32, usize)| {
                let mut all: Vec<_> = lengths([marker, other], GLANCES).collect();
                all.sort_by(f32::total_cmp);
                let [low, length, high] =
                    [0.06, 0.5, 0.94].map(|share| all.get((share * all.len() as f32) as usize).copied());
                Some(Tie { other, length: length?, spread: (high? - low?) / 3.0 + LEAST_SPREAD.0 + least * length? })
            };
            let mut ties: Vec<_> = near.iter().take(NEAREST).filter_map(tie).collect();
            ties.sort_by(|a, b| a.spread.total_cmp(&b.spread));
            ties
        };
        Self((0..cloud.0.len()).into_par_iter().map(ties).collect())
    }

    pub fn witnesses(&self, marker: usize) -> &[Tie] {
        &self.0[marker][..self.0[marker].len().min(WITNESSES)]
    }

    /// For each witness that was seen, how much too near or too far a point is to be the marker, in metres and in spreads.
    pub fn strains(
        &self,
        marker: usize,
        point: Vec3,
        place: impl Fn(usize) -> Vec3,
    ) -> impl Iterator<Item = (f32, f32)> {
        self.witnesses(marker).iter().filter(move |_| is_seen(point)).filter_map(move |tie| {
            let error = (place(tie.other).distance(point) - tie.length).abs();
            (!error.is_nan()).then_some((error, error / tie.spread))
        })
    }

    /// Their mean cost, which is about 0.2 for the marker itself and 2 or more for another.
    pub fn misfit(&self, marker: usize, point: Vec3, place: impl Fn(usize) -> Vec3) -> f32 {
        let cost = |spreads: f32| 4.0 * spreads * spreads / (16.0 + spreads * spreads);
        let (sum, count) =
            self.strains(marker, point, place).fold((0.0, 0f32), |all, own| (all.0 + cost(own.1), all.1 + 1.0));
        sum / count.max(1.0)
    }
}
