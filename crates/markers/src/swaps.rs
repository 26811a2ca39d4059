//! Finds where two markers have each other's labels, and gives them back.
//!
//! For a pair, each frame is swapped or not. The cheapest sequence is found whole: a frame costs how ill the two fit
//! their neighbours, and the way into it how far they jump.

use std::ops::Range;

use glam::Vec3;
use rayon::prelude::*;
use walla_base::series::runs;

use crate::cloud::{Cloud, is_seen, leeway, paces};
use crate::kinship::Kinship;
use crate::strays::SPIKE_SECONDS;

/// What it costs to begin or end a swap, and to begin or end a track.
const SWITCH: f32 = 10.0;
const BREAK: f32 = 14.0;
/// What a second of misfit costs, and how much of that a swap has to save to be worth keeping up.
const MISFIT: f32 = 200.0;
const DOUBT: f32 = 0.15;
/// A frame on which a marker fits worse than this is looked into.
const SUSPECT: f32 = 0.9;
const ROUNDS: usize = 16;

struct Evidence<'a> {
    cloud: &'a Cloud,
    kinship: &'a Kinship,
    fps: f32,
    paces: Vec<Vec<Vec3>>,
}

impl Evidence<'_> {
    /// What it costs for one track to go on as another at a frame.
    fn link(&self, from: usize, to: usize, frame: usize) -> f32 {
        let (step, paces) = (self.cloud.0[to][frame] - self.cloud.0[from][frame - 1], &self.paces);
        let pace = paces[from][frame - 1].midpoint(paces[to][(frame + 1).min(paces[to].len() - 1)]);
        let jump = step.distance(pace) / leeway(pace, self.fps);
        if is_seen(step) { 7.0 * libm::logf(1.0 + jump * jump) } else { BREAK }
    }

    /// What staying as they are costs on the way into a frame, and what changing does.
    fn links(&self, [a, b]: [usize; 2], frame: usize) -> [f32; 2] {
        [self.link(a, a, frame) + self.link(b, b, frame), self.link(a, b, frame) + self.link(b, a, frame) + SWITCH]
    }

    /// How much better a pair fits on a frame if it is swapped.
    fn gain(&self, [a, b]: [usize; 2], frame: usize) -> f32 {
        let place = |other: usize| if other == a || other == b { Vec3::NAN } else { self.cloud.0[other][frame] };
        let misfit = |marker: usize, track: usize| self.kinship.misfit(marker, self.cloud.0[track][frame], place);
        misfit(a, a) + misfit(b, b) - misfit(a, b) - misfit(b, a)
    }

    fn is_suspect(&self, marker: usize, frame: usize) -> bool {
        let (point, place) = (self.cloud.0[marker][frame], |other: usize| self.cloud.0[other][frame]);
        frame > 0 && self.link(marker, marker, frame) > BREAK || self.kinship.misfit(marker, point, place) > SUSPECT
    }

    /// What beginning or ending a swap of a pair costs at a frame. A take may begin or end in one.
    fn change(&self, pair: [usize; 2], frame: usize) -> f32 {
        if !(1..self.cloud.frames()).contains(&frame) {
            return SWITCH;
        }
        let [stay, change] = self.links(pair, frame);
        change - stay
    }

    fn saving(&self, pair: [usize; 2], frame: usize) -> f32 {
        (self.gain(pair, frame) - DOUBT) * MISFIT / self.fps
    }

    /// The best swaps of a pair, each with what it saves.
    fn best(&self, pair: [usize; 2]) -> Vec<(f32, [usize; 2], Range<usize>)> {
        let (mut costs, mut changed) = ([0.0, f32::INFINITY], Vec::with_capacity(self.cloud.frames()));
        for frame in 0..self.cloud.frames() {
            let change = self.change(pair, frame);
            changed.push([0, 1].map(|state| costs[1 - state] + change < costs[state]));
            costs = [0, 1].map(|state| costs[state].min(costs[1 - state] + change));
            costs[1] -= self.saving(pair, frame);
        }
        let (mut state, mut states) = (usize::from(costs[1] < costs[0]), vec![0; changed.len()]);

        for (own, changed) in states.iter_mut().zip(&changed).rev() {
            (*own, state) = (state, state ^ usize::from(changed[state]));
        }
        let saved = |frames: &Range<usize>| {
            frames.clone().map(|frame| self.saving(pair, frame)).sum::<f32>()
                - self.change(pair, frames.start)
                - self.change(pair, frames.end)
        };
        runs(states.len(), |frame| states[frame] == 1)
            .into_iter()
            .map(|frames| (saved(&frames), pair, frames))
            .collect()
    }

    /// The pairs that some frame speaks for, of which one is among `markers`.
    fn pairs(&self, markers: &[usize]) -> Vec<[usize; 2]> {
        let count = self.cloud.0.len();
        let frames = |marker| (0..self.cloud.frames()).map(|frame| self.is_suspect(marker, frame)).collect();
        let suspects: Vec<Vec<bool>> = (0..count).into_par_iter().map(frames).collect();
        let partners = |a: usize| {
            let (frames, suspects): (Vec<_>, _) =
                ((1..self.cloud.frames()).filter(|&frame| suspects[a][frame]).collect(), &suspects);
            let speaks = move |b: usize, frame: usize| {
                let is_drawn = || self.links([a, b], frame).is_sorted_by(|stay, change| stay > change);
                (suspects[b][frame] || !is_seen(self.cloud.0[b][frame]))
                    && (self.gain([a, b], frame) > 0.5 * SUSPECT || is_drawn())
            };
            let others = (0..count).filter(move |&b| b != a && (markers.contains(&a) || markers.contains(&b)));
            others.filter(move |&b| frames.iter().any(|&frame| speaks(b, frame))).map(move |b| [a.min(b), a.max(b)])
        };
        let mut pairs: Vec<_> = (0..count).into_par_iter().flat_map_iter(partners).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }
}

/// Gives each pair that it has mended, and the frames.
pub(crate) fn mend(cloud: &mut Cloud, kinship: &Kinship, fps: f32) -> Vec<([usize; 2], Range<usize>)> {
    let (mut all, mut open): (Vec<_>, Vec<_>) = (Vec::new(), (0..cloud.0.len()).collect());
    for _ in 0..ROUNDS {
        let evidence = Evidence { cloud, kinship, fps, paces: cloud.0.par_iter().map(|track| paces(track)).collect() };
        let mut found: Vec<_> =
            evidence.pairs(&open).into_par_iter().flat_map_iter(|pair| evidence.best(pair)).collect();
        // What is as brief as a spike is thrown out as one. It would be given to any marker that is not seen then.
        found.retain(|own| own.0 > SWITCH && own.2.len() as f32 > (SPIKE_SECONDS * fps).max(1.0));
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        open = found.iter().flat_map(|own| own.1).collect();
        for (at, (_, pair, frames)) in found.iter().enumerate() {
            // A lesser swap of either, or of their witnesses, may only be the shadow of a greater. It waits for the next round.
            let bears = |own: &usize| {
                pair.contains(own) || pair.iter().any(|&of| kinship.witnesses(of).iter().any(|tie| tie.other == *own))
            };
            let clashes = |(_, other, its): &(f32, [usize; 2], Range<usize>)| {
                other.iter().any(bears) && its.start <= frames.end && frames.start <= its.end
            };
            if let (false, Ok([a, b])) = (found[..at].iter().any(clashes), cloud.0.get_disjoint_mut(*pair)) {
                a[frames.clone()].swap_with_slice(&mut b[frames.clone()]);
                all.push((*pair, frames.clone()));
            }
        }
        if open.is_empty() {
            break;
        }
    }
    all
}
