//! Gives points that have no labels to the markers that lack them.

use std::collections::BTreeSet;
use std::ops::Range;

use glam::Vec3;
use walla_base::series::quantile;

use crate::body::{PARTS, TRUNK_PARTS};
use crate::cloud::{Cloud, count_seen, is_seen, leeway, spread};
use crate::kinship::Kinship;
use crate::linear::rigid_fit;
use crate::seed::Pattern;

/// The labelled pose is looked for on so many frames.
const SEARCHED: usize = 16;
/// A find that keeps its shape better than the first is taken at once, and one that is worse than the second is none.
const SEEDS: (f32, f32) = (0.12, 0.6);
/// A marker that was lost takes a point within so many metres of where its neighbours carry it, and of this misfit.
const FOUND_WITHIN: (f32, f32) = (0.2, 2.5);
/// A marker that has just been found may be going this fast. Metres a second.
const UNKNOWN_PACE: f32 = 4.0;

/// Labels are checked over so many seconds either side of the pose, in turn: further off, more has gone wrong.
const UNTANGLING: [f32; 3] = [2.0, 6.0, 90.0];

/// Pairs markers with points, the cheapest first, and each once.
pub(crate) fn pair_off(mut offers: Vec<(f32, usize, usize)>, mut paired: impl FnMut(usize, usize)) {
    offers.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut markers, mut points) = (BTreeSet::new(), BTreeSet::new());
    for (_, marker, point) in offers {
        if !markers.contains(&marker) && points.insert(point) {
            markers.insert(marker);
            paired(marker, point);
        }
    }
}

/// What is known of the markers that points are given to.
pub(crate) struct Labeller<'a> {
    /// Each marker's subject.
    pub owners: &'a [usize],
    /// The joint that each is worn on, where that is known.
    pub bones: &'a [Option<usize>],
    /// Each marker in a labelled pose, or NaN. It is empty if there is no such pose.
    pub pose: &'a [Vec3],
    pub fps: f32,
}

impl Labeller<'_> {
    /// Moves samples from `loose` into the gaps of `cloud`.
    pub fn label(&self, cloud: &mut Cloud, loose: &Cloud, known: Option<&Kinship>) {
        let mut spare: Vec<Vec<Vec3>> = (0..loose.frames())
            .map(|frame| loose.frame(frame).into_iter().filter(|&own| is_seen(own)).collect())
            .collect();
        for owner in self.owners.iter().collect::<BTreeSet<_>>() {
            let markers: Vec<_> = (0..self.owners.len()).filter(|&marker| self.owners[marker] == *owner).collect();
            let first = self.seed(cloud, &markers, &mut spare);

            if let Some(kinship) = known {
                self.follow(cloud, (&markers, first), &mut spare, kinship);
                continue;
            }
            // A first pass by the pose alone shows which distances really hold.
            let (posed, mut trial) = (Cloud(self.pose.iter().map(|&point| vec![point]).collect()), cloud.clone());
            let kinship = Kinship::among(if self.pose.is_empty() { cloud } else { &posed }, &|a, b| self.may_tie(a, b));
            self.follow(&mut trial, (&markers, first), &mut spare.clone(), &kinship);
            for reach in UNTANGLING.map(|seconds| (seconds * self.fps) as usize) {
                let frames = first.saturating_sub(reach)..(first + reach).min(spare.len());
                self.untangle(&mut trial, &markers, frames).into_iter().for_each(|[a, b]| cloud.0.swap(a, b));
            }
            self.follow(cloud, (&markers, first), &mut spare, &Kinship::learn(&trial, self.owners));
        }
    }

    /// Two points that are close in one pose may get each other's labels, and motion shows that. Exchanges whole tracks
    /// that then keep the pose's distances to their own bones much better, and gives those pairs.
    fn untangle(&self, cloud: &mut Cloud, markers: &[usize], frames: Range<usize>) -> Vec<[usize; 2]> {
        let pairs = markers.iter().flat_map(|&a| markers.iter().filter(move |&&b| a < b).map(move |&b| [a, b]));
        let mut exchanged = Vec::new();
        for pair @ [a, b] in pairs.filter(|&[a, b]| !self.pose.is_empty() && self.bones[a] != self.bones[b]) {
            let strain = |marker: usize, track: usize| {
                let mates =
                    markers.iter().filter(|&&own| !pair.contains(&own) && self.bones[own] == self.bones[marker]);
                let errors = mates.flat_map(|&mate| {
                    let (length, tracks) = (self.pose[marker].distance(self.pose[mate]), &cloud.0);
                    spread(frames.len(), 2 * SEARCHED)
                        .map(|at| frames.start + at)
                        .map(move |at| (tracks[track][at].distance(tracks[mate][at]) - length).abs())
                });
                quantile(errors.filter(|own| !own.is_nan()), 0.75).unwrap_or(f32::NAN)
            };
            if strain(a, b) + strain(b, a) + 0.01 < 0.5 * (strain(a, a) + strain(b, b)) {
                cloud.0.swap(a, b);
                exchanged.push(pair);
            }
        }
        exchanged
    }

    /// In one pose, a hand that hangs by a hip looks as firmly tied to that as to its own arm.
    fn may_tie(&self, a: usize, b: usize) -> bool {
        let above = |joint: usize| {
            std::iter::successors(Some(joint), |&own| PARTS[own].parent).take(if joint < TRUNK_PARTS { 3 } else { 2 })
        };
        let meet = |(a, b): (usize, usize)| above(a).any(|own| own == b) || above(b).any(|own| own == a);
        self.owners[a] == self.owners[b] && self.bones[a].zip(self.bones[b]).is_none_or(meet)
    }

    /// The frame to start from. If none has half of a subject's labels, the pose is found among the spare points.
    fn seed(&self, cloud: &mut Cloud, markers: &[usize], spare: &mut [Vec<Vec3>]) -> usize {
        let fullest = cloud.fullest(markers);
        let posed: Vec<_> =
            markers.iter().copied().filter(|&marker| self.pose.get(marker).is_some_and(|&own| is_seen(own))).collect();
        if posed.len() < 3 || 2 * count_seen(&cloud.some(&posed, fullest)) > posed.len() {
            return fullest;
        }
        let (pattern, mut best) = (
            Pattern::new(posed.iter().map(|&marker| self.pose[marker]).collect(), |a, b| {
                self.may_tie(posed[a], posed[b])
            }),
            (SEEDS.1, fullest, Vec::new()),
        );
        for frame in spread(spare.len(), SEARCHED) {
            let (strain, found) = pattern.find(&spare[frame]);
            best = if strain < best.0 { (strain, frame, found) } else { best };
            if best.0 < SEEDS.0 {
                break;
            }
        }
        let (_, frame, found) = best;
        spare[frame].retain(|point| !found.contains(point));
        posed
            .iter()
            .zip(found)
            .filter(|own| is_seen(own.1))
            .for_each(|(&marker, point)| cloud.0[marker][frame] = point);
        frame
    }

    /// Goes from a frame to the end, and then to the start.
    fn follow(
        &self,
        cloud: &mut Cloud,
        (markers, first): (&[usize], usize),
        spare: &mut [Vec<Vec3>],
        kinship: &Kinship,
    ) {
        let orders: [Vec<usize>; 2] = [(first..spare.len()).collect(), (0..=first).rev().collect()];
        for order in orders {
            let mut last_seen = vec![None; self.owners.len()];
            for (step, &frame) in order.iter().enumerate() {
                let before = [1, 2].map(|back| step.checked_sub(back).map(|step| order[step]));
                self.carry_on(cloud, (markers, frame), &mut spare[frame], |cloud, marker, point| {
                    let [last, earlier] = before.map(|frame| frame.map_or(Vec3::NAN, |frame| cloud.0[marker][frame]));
                    let (pace, doubt) =
                        if is_seen(earlier) { (last - earlier, 0.0) } else { (Vec3::ZERO, UNKNOWN_PACE / self.fps) };
                    let miss = point.distance(last + pace);
                    (miss < 3.0 * leeway(pace, self.fps) + doubt).then_some(miss)
                });
                self.carry_on(cloud, (markers, frame), &mut spare[frame], |cloud, marker, point| {
                    let place = |other: usize| cloud.0[other][frame];
                    let misfit = kinship.misfit(marker, point, place);
                    (misfit < FOUND_WITHIN.1).then_some(())?;
                    let then = |other: usize| {
                        last_seen[marker].map_or(self.pose.get(other).copied().unwrap_or(Vec3::NAN), |frame: usize| {
                            cloud.0[other][frame]
                        })
                    };
                    let pairs = kinship
                        .witnesses(marker)
                        .iter()
                        .map(|tie| (then(tie.other), place(tie.other), tie.spread.powi(-2)));
                    let miss = rigid_fit(pairs)?.point(then(marker)).distance(point) / FOUND_WITHIN.0;
                    (miss + misfit / FOUND_WITHIN.1 < 1.0).then_some(miss + misfit)
                });
                markers
                    .iter()
                    .filter(|&&marker| is_seen(cloud.0[marker][frame]))
                    .for_each(|&marker| last_seen[marker] = Some(frame));
            }
        }
    }

    /// Gives the markers that a frame lacks the spare points that cost least.
    fn carry_on(
        &self,
        cloud: &mut Cloud,
        (markers, frame): (&[usize], usize),
        spare: &mut Vec<Vec3>,
        cost: impl Fn(&Cloud, usize, Vec3) -> Option<f32>,
    ) {
        let lacking = markers.iter().filter(|&&marker| !is_seen(cloud.0[marker][frame]));
        let pairs = lacking.flat_map(|&marker| (0..spare.len()).map(move |point| (marker, point)));
        let offers =
            pairs.filter_map(|(marker, point)| Some((cost(cloud, marker, spare[point])?, marker, point))).collect();
        pair_off(offers, |marker, point| cloud.0[marker][frame] = std::mem::replace(&mut spare[point], Vec3::NAN));
        spare.retain(|&point| is_seen(point));
    }
}
