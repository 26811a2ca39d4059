//! Fills gaps from rigid neighbours, and from the take's own motion.
//!
//! A marker's steadiest neighbours carry a frame of reference. Where the marker lies in that is learnt, as a Gaussian
//! process, from the moments when those neighbours stood most as they do in the gap, and from the gap's two ends.

use std::ops::Range;

use glam::Vec3;
use rayon::prelude::*;
use walla_anim::{Rigid, hermite};
use walla_base::linear::System;
use walla_base::series::runs;

use crate::cloud::{Cloud, is_seen, spread};
use crate::kinship::Kinship;
use crate::linear::rigid_fit;

const NEIGHBOURS: usize = 8;
/// So many moments are compared with so many of the gap, and so many of them are learnt from.
const SEARCHED: usize = 900;
const PROBES: usize = 12;
const LEARNT: usize = 100;
/// How far from each end of the gap samples are taken, in 120ths of a second.
const ENDS: [f32; 10] = [1.0, 2.0, 3.0, 5.0, 8.0, 12.0, 18.0, 26.0, 38.0, 55.0];
/// A shorter gap is filled from its ends alone. Seconds.
const BRIEF: f32 = 0.06;
/// With no neighbours, only a shorter gap is bridged. Seconds.
const LONGEST_BRIDGE: f32 = 0.5;
/// The parts of the kernel: the variance of the slopes; metres of change, over metres of the neighbours' change;
/// metres of drift, over seconds; and metres of noise.
const SLOPES: f32 = 0.1;
const BEND: (f32, f32) = (0.02, 0.1);
const DRIFT: (f32, f32) = (0.003, 0.2);
const NOISE: f32 = 0.0007;

/// The neighbours on one frame.
struct Moment {
    frame: usize,
    world_from_frame: Rigid,
    /// Where they lie in their own frame of reference, each weighted.
    shape: [f32; 3 * NEIGHBOURS],
}

impl Moment {
    fn apart(&self, other: &Self) -> f32 {
        self.shape.iter().zip(&other.shape).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    fn likeness(&self, other: &Self, fps: f32) -> f64 {
        let matern = |(size, reach): (f32, f32), away: f32| {
            let own = 3f32.sqrt() * away / reach;
            if own > 20.0 { 0.0 } else { f64::from(size * size) * f64::from(1.0 + own) * libm::exp(-f64::from(own)) }
        };
        let along: f64 = self.shape.iter().zip(&other.shape).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
        f64::from(SLOPES) * along
            + matern(BEND, self.apart(other).sqrt())
            + matern(DRIFT, self.frame.abs_diff(other.frame) as f32 / fps)
    }
}

struct Filler<'a> {
    /// As it was seen.
    seen: &'a Cloud,
    kinship: Kinship,
    fps: f32,
}

impl Filler<'_> {
    /// The neighbours that last through a gap, with their weights. One that was itself filled counts for less.
    fn neighbours(&self, filled: &Cloud, marker: usize, gap: &Range<usize>) -> Vec<(usize, f32)> {
        let lasts = |other: usize| filled.0[other][gap.clone()].iter().all(|&own| is_seen(own));
        let unseen = |other: usize| {
            self.seen.0[other][gap.clone()].iter().filter(|&&own| !is_seen(own)).count() as f32 / gap.len() as f32
        };
        let ties = self.kinship.0[marker].iter().filter(|tie| lasts(tie.other));
        let mut all: Vec<_> =
            ties.map(|tie| (tie.other, (tie.spread * (1.0 + unseen(tie.other).sqrt())).recip())).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all.iter().take(NEIGHBOURS).map(|own| (own.0, own.1 / all[0].1)).collect()
    }

    fn learnt(&self, filled: &Cloud, marker: usize, gap: &Range<usize>) -> Option<Vec<Vec3>> {
        let (neighbours, track, middle) =
            (self.neighbours(filled, marker, gap), &self.seen.0[marker], gap.start.midpoint(gap.end));
        let moment = |frame: usize| {
            let pairs =
                neighbours.iter().map(|&(other, weight)| (filled.0[other][middle], filled.0[other][frame], weight));
            pairs.clone().all(|pair| is_seen(pair.1)).then_some(())?;
            let world_from_frame = rigid_fit(pairs.clone().map(|(from, to, weight)| (from, to, weight * weight)))?;
            let (back, mut shape) = (world_from_frame.inverse(), [0.0; 3 * NEIGHBOURS]);
            for (room, (from, to, weight)) in shape.chunks_mut(3).zip(pairs) {
                ((back.point(to) - from) * weight.sqrt()).write_to_slice(room);
            }
            Some(Moment { frame, world_from_frame, shape })
        };
        let known = |frame: usize| track.get(frame).filter(|&&own| is_seen(own)).and_then(|_| moment(frame));
        let wanted = gap.clone().map(moment).collect::<Option<Vec<_>>>()?;

        let mut ends: Vec<_> = ENDS.iter().map(|own| (own * self.fps / 120.0).ceil() as usize).collect();
        ends.dedup();
        let ends = ends.into_iter().flat_map(|away| [gap.start.wrapping_sub(away), gap.end - 1 + away]);
        let mut lessons: Vec<_> = ends.filter_map(known).collect();
        if gap.len() as f32 > BRIEF * self.fps || lessons.len() < ENDS.len() / 2 {
            let others = spread(track.len(), SEARCHED).filter(|&frame| lessons.iter().all(|own| own.frame != frame));
            lessons.extend(most_like(others.filter_map(known).collect(), &wanted));
        }
        let local = |own: &Moment| own.world_from_frame.inverse().point(track[own.frame]);
        let mean = lessons.iter().map(local).reduce(|a, b| a + b)? / lessons.len() as f32;
        let mut system = System::new(lessons.len());
        for (at, own) in lessons.iter().enumerate() {
            system.row(at).iter_mut().zip(&lessons).for_each(|(value, other)| *value = own.likeness(other, self.fps));
            system.row(at)[at] += f64::from(NOISE * NOISE);
        }
        let factor = system.factored();
        let weights = [0, 1, 2].map(|axis| {
            let mut own: Vec<f64> = lessons.iter().map(|own| (local(own) - mean)[axis].into()).collect();
            factor.solve(&mut own);
            own
        });
        let guess = |own: &Moment| {
            let share = |(at, other)| {
                glam::DVec3::from(weights.each_ref().map(|all: &Vec<f64>| all[at])) * own.likeness(other, self.fps)
            };
            own.world_from_frame.point(mean + lessons.iter().enumerate().map(share).sum::<glam::DVec3>().as_vec3())
        };
        Some(wanted.iter().map(guess).collect()).filter(|all: &Vec<Vec3>| all.iter().all(|own| own.is_finite()))
    }

    /// A curve from one end of a gap to the other.
    fn bridged(&self, marker: usize, gap: &Range<usize>) -> Option<Vec<Vec3>> {
        let at = |frame: usize| self.seen.0[marker].get(frame).copied().filter(|&own| is_seen(own));
        let (from, to, length) = (at(gap.start.wrapping_sub(1))?, at(gap.end)?, gap.len() as f32 + 1.0);
        let (before, after) = (at(gap.start.wrapping_sub(2)).unwrap_or(from), at(gap.end + 1).unwrap_or(to));
        let point = |step: usize| hermite((from, from - before), (to, after - to), length, step as f32 / length);
        (gap.len() as f32 <= LONGEST_BRIDGE * self.fps).then(|| (1..=gap.len()).map(point).collect())
    }
}

/// The moments that are nearest to some of the gap's, each of which has its turn to choose.
fn most_like(all: Vec<Moment>, wanted: &[Moment]) -> Vec<Moment> {
    let mut ranks = vec![usize::MAX; all.len()];
    for probe in spread(wanted.len(), PROBES) {
        let mut order: Vec<_> = all.iter().map(|own| own.apart(&wanted[probe])).zip(0..).collect::<Vec<(f32, usize)>>();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        order.iter().enumerate().for_each(|(rank, own)| ranks[own.1] = ranks[own.1].min(rank));
    }
    let mut ranked: Vec<_> = ranks.into_iter().zip(all).collect();
    ranked.sort_by_key(|own| own.0);
    ranked.into_iter().take(LEARNT).map(|own| own.1).collect()
}

/// A cloud with its gaps filled, but for those that nothing bears on.
pub(crate) fn filled(seen: &Cloud, owners: &[usize], fps: f32) -> Cloud {
    let gaps_of = |(marker, track): (usize, &Vec<Vec3>)| {
        runs(track.len(), |at| !is_seen(track[at])).into_iter().map(move |gap| (marker, gap))
    };
    let (mut gaps, mut filled): (Vec<_>, _) = (seen.0.iter().enumerate().flat_map(gaps_of).collect(), seen.clone());
    if gaps.is_empty() {
        return filled;
    }
    gaps.sort_by_key(|own| own.1.len());
    let filler = Filler { seen, kinship: Kinship::learn(seen, owners), fps };
    // Short gaps go first, so that long ones have more neighbours. The second time round, all have all of theirs.
    for batch in gaps.chunks(gaps.len().div_ceil(16)).chain([&gaps[..]]) {
        let guess = |(marker, gap): &(usize, Range<usize>)| {
            filler.learnt(&filled, *marker, gap).or_else(|| filler.bridged(*marker, gap))
        };
        for ((marker, gap), guess) in batch.iter().zip(batch.par_iter().map(guess).collect::<Vec<_>>()) {
            guess.into_iter().for_each(|guess| filled.0[*marker][gap.clone()].copy_from_slice(&guess));
        }
    }
    filled
}
