//! Finds samples that are not their marker: spikes, which jump out and back, and ghosts, which have taken its label.

use std::ops::Range;

use glam::Vec3;
use walla_base::series::{quantile, runs};

use crate::cloud::{Cloud, centre, is_seen, leeway, paces};
use crate::kinship::Kinship;

/// No spike lasts longer. Seconds.
pub(crate) const SPIKE_SECONDS: f32 = 0.035;
/// A jump is at least so many times a track's usual unevenness.
const NOISES: f32 = 8.0;
/// A jump is an impact if two neighbours make this share of it too, or if it leaves its way by less than this share.
const SHARED: f32 = 0.25;
/// A ghost is further from its place than this many metres and spreads, by most of its witnesses.
const GHOST: (f32, f32) = (0.02, 4.0);
/// A long ghost widens its marker's spreads, so this many metres are too far whatever those are.
const FAR: f32 = 0.15;

/// A track's spikes, and its ghosts.
pub(crate) fn find(cloud: &Cloud, kinship: &Kinship, marker: usize, fps: f32) -> [Vec<Range<usize>>; 2] {
    let (track, paces) = (&cloud.0[marker], paces(&cloud.0[marker]));
    let uneven = |frame: usize| (track[frame] - track[frame - 1]).distance(paces[frame]);
    let noise = quantile((1..track.len()).map(uneven).filter(|own| !own.is_nan()), 0.5).unwrap_or_default();
    let jumps = |frame: usize| {
        (1..track.len()).contains(&frame) && uneven(frame) > leeway(paces[frame], fps).max(NOISES * noise)
    };
    let is_astray = |&frame: &usize| {
        let strains = kinship.strains(marker, track[frame], |other| cloud.0[other][frame]).take(4);
        let (far, all) = strains.fold((0, 0), |(far, all), own| {
            (far + usize::from(own.0 > GHOST.0 && own.1 > GHOST.1 || own.0 > FAR), all + 1)
        });
        all >= 2 && 2 * far > all
    };
    // A stamping foot stops short on its way, and jolts all its markers at once.
    let is_impact = |piece: &Range<usize>| {
        let ends = [piece.start.saturating_sub(1), piece.end.min(track.len() - 1)];
        let jolt = |of: usize| {
            centre(cloud.0[of][piece.clone()].iter().copied()) - cloud.0[of][ends[0]].midpoint(cloud.0[of][ends[1]])
        };
        let [from, way] = [track[ends[0]], track[ends[1]] - track[ends[0]]];
        let is_on_way = |own: &Vec3| {
            let along = ((own - from).dot(way) / way.length_squared()).clamp(0.0, 1.0);
            own.distance(from + way * along) < SHARED * way.length()
        };
        let shares = kinship.witnesses(marker).iter().take(4).map(|tie| jolt(tie.other).dot(jolt(marker)));
        track[piece.clone()].iter().all(is_on_way)
            || shares.filter(|&own| own > SHARED * jolt(marker).length_squared()).count() >= 2
    };
    let (mut spikes, mut ghosts) = (Vec::new(), Vec::new());
    for run in runs(track.len(), |frame| is_seen(track[frame])) {
        let cuts: Vec<_> =
            [run.start].into_iter().chain(run.clone().filter(|&frame| jumps(frame))).chain([run.end]).collect();
        for piece in cuts.windows(2).map(|ends| ends[0]..ends[1]) {
            if piece != run && piece.len() as f32 <= (SPIKE_SECONDS * fps).max(1.0) {
                spikes.extend(Some(piece).filter(|own| own.clone().any(|at| is_astray(&at)) || !is_impact(own)));
            } else if 2 * piece.clone().filter(is_astray).count() > piece.len() {
                ghosts.push(piece);
            }
        }
    }
    [spikes, ghosts]
}
